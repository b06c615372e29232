"""One pass of a 950 vector function: what each register operation read and wrote, found by replaying it."""

import itertools
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.isa import BLOCK, OPS, REGISTERS, REPEAT, CompareMode, Family, Op
from npuscope.machine.state import Unit
from npuscope.machine.trace import Site, Trace
from npuscope.values.stepping.history import History

Role = Literal["source", "mask", "result"]

_MASK_OPS = (Op.MASK_PACK, Op.MASK_UNPACK, Op.MASK_AND, Op.MASK_OR, Op.MASK_XOR, Op.MASK_NOT)
_WRITES_MASK = (*_MASK_OPS, Op.CREATE_MASK, Op.UPDATE_MASK, Op.COMPARE, Op.COMPARE_SCALAR)


@dataclass(frozen=True, eq=False)
class Operand:
    """A register as one operation saw it. A mask has a bool for each of its 256 bits, one to a byte."""

    role: Role
    name: str
    values: NDArray[Any]
    is_mask: bool
    active: NDArray[np.bool_]
    """By lane: whether the operation's mask let it through."""


@dataclass(frozen=True, eq=False)
class Step:
    """A register operation. `address` is in UB, for a load or a store."""

    label: str
    site: Site
    address: int | None
    operands: tuple[Operand, ...]

    @property
    def outcome(self) -> Operand | None:
        """What it wrote: a register, or for a store the register that went to UB."""
        by_role = {operand.role: operand for operand in reversed(self.operands)}
        return by_role.get("result") or by_role.get("source")


def pass_bounds(trace: Trace, row: int) -> list[int]:
    """Where each pass of the function at `row` begins, among its steps, and where the last one ends.

    A pass ends when an operation comes round again, so the first one includes what precedes the loop.
    """
    body = trace.bodies[trace.forms["body"][trace.form[row]]]
    bounds = [0]
    seen: set[int] = set()
    for index, form in enumerate(body["form"].tolist()):
        if form in seen:
            bounds.append(index)
            seen.clear()
        seen.add(form)
    return [*bounds, len(body)]


def replay_steps(trace: Trace, row: int, first: int, end: int, history: History | None = None) -> list[Step]:
    """The steps from `first` up to `end` of the function at `row`."""
    history = history or History(trace)
    steps = []
    before = np.zeros((REGISTERS, REPEAT), np.uint8)
    for index, (step, registers) in enumerate(itertools.islice(history.step_function(row), end)):
        if index >= first:
            steps.append(_step(trace, step, before, registers))
        if index >= first - 1:
            before = registers.copy()
    return steps


def _step(trace: Trace, step: Any, before: NDArray[np.uint8], after: NDArray[np.uint8]) -> Step:
    form = trace.forms[step["form"]]
    op, dtype = OPS[form["op"]], DType(form["dtype"])
    source_dtype = DType(form["src_dtype"])
    governs = form["src2"] >= 0 and op is not Op.SELECT
    width = max(dtype.size, source_dtype.size)
    enabled = np.repeat(before[form["src2"], ::width] != 0, width) if governs else np.ones(REPEAT, bool)

    def mask(role: Role, field: str, registers: NDArray[np.uint8]) -> Operand:
        return Operand(role, f"p{form[field]}", registers[form[field]] != 0, True, np.ones(REPEAT, bool))

    def vector(role: Role, field: str, registers: NDArray[np.uint8], kind: DType) -> Operand:
        values = registers[form[field]].copy().view(np.uint8 if kind is DType.INT4 else kind.numpy)
        return Operand(role, f"v{form[field]}", values, False, enabled[:: values.itemsize])

    operands = []
    for field in ("src0", "src1") if op.family is not Family.REGISTER or op in _MASK_OPS else ("src0",):
        if form[field] >= 0:
            operands.append(
                mask("source", field, before)
                if op in _MASK_OPS
                else vector("source", field, before, source_dtype)
            )
    if form["reads_dst"]:
        operands.append(vector("source", "dst", before, dtype))
    if form["src2"] >= 0:
        operands.append(mask("mask", "src2", before))
    if op is Op.LOAD_UNALIGNED_PRE:
        block = after[form["src1"], :BLOCK].copy().view(dtype.numpy)
        operands.append(Operand("result", f"u{form['src1']}", block, False, np.ones(len(block), bool)))
    elif form["dst"] >= 0:
        operands.append(
            mask("result", "dst", after) if op in _WRITES_MASK else vector("result", "dst", after, dtype)
        )

    label = f"{op.label} {CompareMode(form['mode']).name}" if op.family is Family.COMPARE else op.label
    address = int(step["address"]) if form["unit"] == Unit.REGISTER_MEMORY else None
    return Step(label, trace.sites[form["site"]], address, tuple(operands))
