"""Collects a kernel's operations, sharing repeated arithmetic and lifting it out of loops as C++ would."""

from __future__ import annotations

import struct
import time
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from npuscope.dtypes import DType
from npuscope.frontends.python import bounds
from npuscope.frontends.python.bytecode import DISCARD, FIRST_FREE, Code
from npuscope.frontends.python.values import Object, Refusal, Scalar, Unset
from npuscope.machine.architecture import VECTOR_ONLY, Memory, Mix
from npuscope.machine.isa import Op
from npuscope.machine.trace import Site
from npuscope.support.integers import signed_word
from npuscope.support.translation import tr

ARCH, IS_CUBE = FIRST_FREE, FIRST_FREE + 1
"""The registers in which a core finds its architecture and its kind."""

Cell: TypeAlias = tuple[Object, str]
Expression: TypeAlias = tuple[Code, int, int, int]
Block: TypeAlias = list[Any]
"""Operations, Labels and nested Blocks. A nested one can still grow after later code has been emitted."""


class NotOnlyVector(Exception):
    """A kernel that was taken for a vector kernel has asked for the Cube."""


class Label:
    """A place in a Block."""


@dataclass(eq=False, slots=True)
class Operation:
    code: Code
    dst: int = DISCARD
    a: int = DISCARD
    b: int = DISCARD
    c: int = DISCARD
    cost: int = 0
    """Before `costs` has optimised it. Our own bookkeeping has none."""
    site: int = 0
    target: Label | None = None
    fields: dict[str, int | Scalar] | None = None
    message: str = ""
    """Of a trap, from `tr_later`."""
    may_trap: bool = False

    @property
    def ends_kernel(self) -> bool:
        return self.code is Code.TRAP or (self.fields is not None and self.fields["op"] == Op.EXIT)

    def reads(self) -> list[int]:
        if self.fields is not None:
            return [value.register for value in self.fields.values() if isinstance(value, Scalar)]
        return [self.a, self.b, self.c, *([self.dst] if self.code is Code.STORE else [])]


@dataclass
class State:
    """What holds on one path: the value of each variable, and the arithmetic that is already done."""

    cells: dict[Cell, Any] = field(default_factory=dict)
    computed: dict[Expression, int] = field(default_factory=dict)

    def copy(self) -> State:
        return State(self.cells.copy(), self.computed.copy())

    def read(self, owner: Object, name: str) -> Any:
        return self.cells.get((owner, name), owner.members.get(name, Unset.MEMBER))


@dataclass(eq=False)
class Region:
    """A loop, or the whole kernel. Arithmetic that does not vary inside it goes to `before`."""

    depth: int
    before: Block
    parent: Region | None = None
    lifted: dict[Expression, int] = field(default_factory=dict)
    is_open: bool = True


class Builder:
    def __init__(self, mix: Mix | None = VECTOR_ONLY) -> None:
        """Without a `mix`, the kernel is taken for a vector kernel until it shows otherwise."""
        self.mix, self._mix_is_guessed = mix or VECTOR_ONLY, mix is None
        self.on_cube = False
        """Which kind of core the code is being compiled for."""
        self.memories: set[Memory] = set()
        """Those in which the kernel has tensors."""
        self.regions = [Region(0, [])]
        self.code: Block = [self.regions[0].before]
        self.aside: Block = []
        """What conditional jumps do on their way; it follows the kernel's end."""
        self.state = State()
        self.reachable = True
        self.contents = [0] * FIRST_FREE
        self.region_of: list[Region | None] = [self.regions[0]] * FIRST_FREE
        """Where each register is written; None for one that the C++ compiler would know."""
        self.origin: dict[int, Operation] = {}
        self.place = Site("", 0)
        self.sites: dict[Site, int] = {}
        self._site_of_line: dict[tuple[str, int], int] = {}
        self.variable = ""
        """The name that the value being computed is about to get."""
        self.auto_sync = True
        self.insert_sync: bool | None = None
        self.in_vector_function = False
        self.function_trackers: dict[int | Scalar, None] = {}
        self.vector_registers = 0
        self._constants: dict[int, int] = {}
        self._array_elements = 0
        self._work = self._checked = 0
        self._deadline = time.thread_time() + bounds.SECONDS
        self.in_composite = False
        """Whether calls are parts of a library call."""
        self.register(2)  # ARCH and IS_CUBE
        self.special_registers: dict[str, int] = {}
        self.ub_top, self.free_ub_bytes = self.register(), self.register()
        """Registers: where the UB that no buffer has taken starts, and how much of it a call may use."""
        self.contents[self.free_ub_bytes] = 1 << 20

    def spend(self, work: int = 1) -> None:
        self._work += work
        if self._work < self._checked + 256:
            return
        self._checked = self._work
        if self._work > bounds.WORK or time.thread_time() > self._deadline:
            raise Refusal(
                tr(
                    "The kernel is too large once its calls are inlined and its static loops unrolled "
                    "(the limit is {limit:,} steps). Use range instead of static_range, or fewer nested "
                    "calls.",
                    limit=bounds.WORK,
                )
            )

    def ask_for_cube(self) -> None:
        if self._mix_is_guessed:
            raise NotOnlyVector

    def site(self, name: str = "") -> int:
        site = replace(self.place, name=name) if name else self.place
        return self.sites.setdefault(site, len(self.sites))

    def _line_site(self) -> int:
        """Scalar work needs a site only to report a fault's line, so any on that line will do."""
        if (line := (self.place.file, self.place.line)) not in self._site_of_line:
            self._site_of_line[line] = self.site()
        return self._site_of_line[line]

    def read(self, owner: Object, name: str) -> Any:
        return self.state.read(owner, name)

    def write(self, owner: Object, /, **members: Any) -> None:
        for name, value in members.items():
            self.state.cells[owner, name] = value

    def register(self, count: int = 1) -> int:
        first = len(self.contents)
        self.contents += [0] * count
        self.region_of += [self.regions[-1]] * count
        return first

    def constant(self, value: int | float) -> int:
        if isinstance(value, float):
            (bits,) = struct.unpack("q", struct.pack("d", value))
        else:
            bits = as_int64(value)
        if bits not in self._constants:
            register = self._constants[bits] = self.register()
            self.contents[register] = bits
            self.region_of[register] = None
        return self._constants[bits]

    def operand(self, value: Scalar | int | float) -> int:
        return value.register if isinstance(value, Scalar) else self.constant(value)

    def array(self, length: int) -> int:
        self._array_elements += length
        if self._array_elements > bounds.ARRAY_ELEMENTS:
            raise Refusal(
                tr(
                    "Local arrays hold at most {most:,} elements in all. Use a TBuf.",
                    most=bounds.ARRAY_ELEMENTS,
                )
            )
        return self.register(length)

    def emit(
        self, code: Code, dst: int = DISCARD, *operands: Any, cost: int = 0, **details: Any
    ) -> Operation:
        self.spend()
        operation = Operation(code, dst, cost=cost, site=self._line_site(), **details)
        operation.a, operation.b, operation.c = self._operands(operands)
        self.code.append(operation)
        return operation

    def unseen(self, code: Code, *operands: Any) -> Scalar:
        """Our own bookkeeping, which costs the kernel nothing."""
        return Scalar(self.emit(code, self.register(), *operands).dst, DType.INT64)

    def compute(
        self, dtype: DType, code: Code, *operands: Any, cost: int = 1, may_trap: bool = False
    ) -> Scalar:
        """The result of an operation without side effects."""
        registers = self._operands(operands)
        expression = (code, *registers)
        varies = max(map(self._depth, registers[: len(operands)]))
        outside = self.regions[varies + 1] if varies + 1 < len(self.regions) and not may_trap else None
        known = self.state.computed if outside is None else outside.lifted
        found = known.get(expression) or self.state.computed.get(expression)
        if found is None:
            self.spend()
            found = known[expression] = self.register()
            operation = Operation(code, found, *registers, cost, self._line_site())
            operation.may_trap = may_trap
            self.origin[found] = operation
            if outside is None:
                self.code.append(operation)
            else:
                outside.before.append(operation)
                self.region_of[found] = outside.parent
        return Scalar(found, dtype)

    def _operands(self, operands: tuple[Any, ...]) -> tuple[int, int, int]:
        a, b, c, *_ = *map(self.operand, operands), DISCARD, DISCARD, DISCARD
        return a, b, c

    def _depth(self, register: int) -> int:
        region = self.region_of[register]
        while region is not None and not region.is_open:
            region = region.parent
        return -1 if region is None else region.depth


def as_int64(value: int) -> int:
    if not -(1 << 63) <= value < 1 << 64:
        raise Refusal(tr("A number of {bits} bits does not fit a 64-bit register.", bits=value.bit_length()))
    return signed_word(int(value))
