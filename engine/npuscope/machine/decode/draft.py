"""A call on its way to becoming a form, and the rules that every family shares."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from types import SimpleNamespace
from typing import Any, TypeVar

from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.architecture import Memory, Pipe
from npuscope.machine.call import KEY_FIELDS, Option, Span
from npuscope.machine.cube import GIVEN
from npuscope.machine.frontend import Target, Trap
from npuscope.machine.homes import byte_of, memory_of, strays, tag_of
from npuscope.machine.isa import ALSO_ON_REGISTERS, BLOCK, Arch, Op, Saturation
from npuscope.machine.state import STATE_BYTES, Unit
from npuscope.machine.trace import ABSENT, FORM_FIELDS, Severity
from npuscope.machine.views import ADDRESS, OPERANDS, UNUSED, Role, Trait, View
from npuscope.support.integers import ceil_div
from npuscope.support.translation import marked, tr, trp

Member = TypeVar("Member", bound=IntEnum)

ALL_LANES = (1 << 128) - 1
_IN_FORM = OPERANDS[:ADDRESS]
_BLANK = dict.fromkeys(FORM_FIELDS, 0) | dict.fromkeys((*_IN_FORM, "body"), ABSENT)


@dataclass(frozen=True)
class Remark:
    """A finding that holds for every issue of a call. Remarks of one site and `cause` are one finding."""

    kind: str
    severity: Severity
    cause: str
    message: str
    stray: int = 0
    """An address outside its home. The message is then a verb, to be finished with the buffers' names."""


@dataclass(frozen=True)
class MaskState:
    counter_mode: bool
    bits: int


def round_up(nbytes: int) -> int:
    """To whole blocks."""
    return ceil_div(nbytes, BLOCK) * BLOCK


def access_by(op: Op, writes: bool) -> str:
    """How a message about an access starts."""
    return tr("{op} writes", op=op.label) if writes else tr("{op} reads", op=op.label)


def member(kind: type[Member], number: int, what: str) -> Member:
    try:
        return kind(number)
    except ValueError:
        raise Trap("misuse", tr("{number} is not a valid {what}.", number=number, what=tr(what))) from None


class Draft:
    """`call` and `state` say what was asked; decoding fills `form`, `views`, `remarks` and `mask_after`."""

    def __init__(self, key: Sequence[int], target: Target) -> None:
        self.call = call = SimpleNamespace(**dict(zip(KEY_FIELDS, key, strict=True)))
        self.state = SimpleNamespace(**dict(zip(STATE_BYTES, call.state.to_bytes(8, "little"), strict=True)))
        self.target = target
        self._homes: dict[str, int] = {}
        for operand in _IN_FORM:
            address = getattr(call, operand)
            setattr(call, operand, byte := byte_of(address))
            self._homes[operand] = address - byte
        self.op = member(Op, call.op, marked("operation"))
        self.dtype = member(DType, call.dtype, marked("dtype"))
        self.remarks: list[Remark] = []
        self.mask_after: MaskState | None = None
        # What two calls take from the core beside their record: see `Decoder`.
        self.addresses: tuple[int, ...] = ()
        self.body: NDArray[Any] | None = None
        self.body_forms: NDArray[Any] | None = None
        self.body_views: NDArray[Any] | None = None
        self.views = dict.fromkeys(OPERANDS, UNUSED)
        self.form = form = SimpleNamespace(**_BLANK)
        form.site, form.op, form.mode, form.options, form.span = (
            call.site, self.op, call.mode, call.options, call.span,
        )  # fmt: skip
        if target.arch is Arch.A5:
            # The 950's ShiftRight takes roundEn, and does not pass it on to the register call.
            form.options &= ~Option.ROUND
        form.dtype = form.src_dtype = form.read_as = form.write_as = self.dtype
        form.pipe, form.unit, form.arithmetic = Pipe.SCALAR, Unit.NONE, self.op
        form.queue_calls, form.buffer_inits = self.state.queue_calls, self.state.buffer_inits
        form.state_writes, form.control = self.state.state_writes, self.state.saturate

    def has(self, option: Option) -> bool:
        return bool(self.call.options & option)

    def memory(self, operand: str) -> Memory:
        return memory_of(getattr(self.call, operand))

    def require_in(self, operand: str, *memories: Memory) -> Memory:
        if (memory := self.memory(operand)) not in memories:
            message = tr(
                "{op} is given a tensor in {memory}, where it needs one in {wanted}. Check its TPosition.",
                op=self.op.label,
                memory=tr(memory.title),
                wanted=tr(memories[0].title),
            )
            raise Trap("misuse", message)
        return memory

    def keep_call(self) -> None:
        """For what reaches the Cube's memories. A saved run decodes it again from this."""
        self.form.pieces = 1
        for name in GIVEN:
            setattr(self.form, f"given_{name}", getattr(self.call, name))

    def forget_home(self, operand: str) -> None:
        self._homes[operand] = 0

    def saturates(self, what: Saturation) -> bool:
        return bool(self.state.saturate & what)

    def remark(self, kind: str, severity: Severity, cause: str, message: str) -> None:
        self.remarks.append(Remark(kind, severity, cause, message))

    def lacks(self, what: str, hint: str = "") -> Trap:
        return Trap(
            "misuse", tr("The {chip} has no {what}.{hint}", chip=self.target.name, what=what, hint=hint)
        )

    def require_dtype(self) -> None:
        allowed = self.op.dtypes[self.target.arch]
        if self.call.span == Span.PREDICATE:
            allowed |= ALSO_ON_REGISTERS.get(self.op, frozenset())
        keeps_type = self.op is Op.SET_ATOMIC and self.dtype is DType.BOOL
        if self.dtype in allowed or (allowed and keeps_type):
            return
        typed = tr("{op} for {dtype}", op=self.op.label, dtype=self.dtype)
        if not allowed:
            what = self.op.label if self.dtype is DType.BOOL else typed
            raise self.lacks(what, tr(" It needs an Ascend 950, such as the 950pr."))
        names = trp("list", ", ").join(str(dtype) for dtype in sorted(allowed))
        raise self.lacks(typed, tr(" There it takes {names}.", names=names))

    def wrapped(self, field: str, bits: int, name: str, advice: str = "") -> int:
        """An argument as it arrives in an unsigned field of the device's."""
        given: int = getattr(self.call, field)
        kept = given & ((1 << bits) - 1)
        if kept != given:
            message = tr(
                "{name} {given} does not fit {bits} bits and became {kept}{advice}.",
                name=name,
                given=given,
                bits=bits,
                kept=kept,
                advice=tr(advice),
            )
            self.remark("truncated", "error", field, message)
        return kept

    def describe(
        self,
        operand: str,
        memory: Memory,
        start: int,
        nbytes: int = 0,
        *,
        role: Role = Role.DATA,
        traits: int = 0,
        dtype: DType | None = None,
        rounds: int = 1,
        pitch: int | None = None,
        length: int | None = None,
        lanes: int | None = None,
        bits: int = 0,
        block: int = 1,
        lead: int = 0,
        per_value: int = 0,
    ) -> None:
        """Give an operand its View: by default one round of the call's dtype, which only `dst` writes."""
        dtype = self.dtype if dtype is None else dtype
        bits = bits or (1 if traits & Trait.PACKED else dtype.bits)
        if length is None:
            length = nbytes if lanes is None else ceil_div(lanes * bits, 8)
        if operand == "dst":
            traits |= Trait.WRITES | Trait.READS * self.form.reads_dst
        elif not traits & Trait.WRITES:
            traits |= Trait.READS
        pitch, lanes = length if pitch is None else pitch, 8 * length // bits if lanes is None else lanes
        shape = rounds, pitch, length, lanes, bits, block, lead, per_value
        self.views[operand] = View(memory, role, traits, dtype, start, nbytes, *shape)

    def mark(self, operand: str, traits: int = 0, **fields: int) -> None:
        """Add to the view of an operand, if it has one."""
        if (view := self.views[operand]).memory:
            self.views[operand] = view._replace(traits=view.traits | traits, **fields)

    def outside(self, memory: Memory, byte: int, nbytes: int, writes: bool) -> Trap:
        message = tr(
            "{access} {memory} bytes {start} to {end}, but the {memory} of the {chip} has {size}. Check its "
            "length, offset and strides.",
            access=access_by(self.op, writes),
            memory=tr(memory.title),
            start=byte,
            end=byte + nbytes,
            chip=self.target.name,
            size=self.target.space.sizes[memory],
        )
        return Trap("out-of-bounds", message)

    def place(
        self, operand: str, nbytes: int, alignment: int = BLOCK, start: int | None = None, **shape: Any
    ) -> None:
        """Record that an operand covers `nbytes`, and check that it may. `shape` is for `describe`."""
        given = getattr(self.call, operand)
        start = given if start is None else start
        if nbytes <= 0:
            return
        writes, tag, memory, local = operand == "dst", 0, Memory.UB, start
        if not 0 <= start <= self.target.ub_bytes - nbytes:
            if not self.form.pieces:
                self.require_in(operand, Memory.UB)
            space, tag, memory = self.target.space, tag_of(start), memory_of(start)
            if not 0 <= start - tag <= space.sizes[memory] - nbytes:
                raise self.outside(memory, start - tag, nbytes, writes)
            local = space.starts[memory] + start - tag
        if strays(address := self._homes[operand] + start - tag) and tag == tag_of(given):
            self.remarks.append(
                Remark("out-of-bounds", "error", operand, access_by(self.op, writes), address + tag)
            )
        if start % alignment:
            message = tr(
                "{access} {memory} at byte {start}, which is {excess} past a {alignment}-byte boundary. "
                "Offset the tensor by a multiple of {alignment} bytes.",
                access=access_by(self.op, writes),
                memory=tr(memory.title),
                start=start - tag,
                excess=start % alignment,
                alignment=alignment,
            )
            self.remark("misaligned", "error", operand, message)
        setattr(self.form, operand, local)
        setattr(self.form, f"{operand}_bytes", nbytes)
        self.describe(operand, memory, local, nbytes, **shape)
