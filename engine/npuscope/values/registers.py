"""One pass of a 950 vector function: what each register operation read and wrote, found by replaying it."""

import itertools
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.isa import OPS, REGISTERS, REPEAT, CompareMode, Family
from npuscope.machine.trace import Site, Trace
from npuscope.machine.views import Role, Trait, View, views_of
from npuscope.values.stepping.history import History

Part = Literal["source", "mask", "result"]


@dataclass(frozen=True, eq=False)
class Operand:
    """A register as one operation saw it. A mask has a bool for each of its 256 bits, one to a byte."""

    role: Part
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
    op, (target, first, second, mask, in_ub) = OPS[form["op"]], views_of(trace, step["form"])
    width = max(DType(form[name]).size for name in ("dtype", "src_dtype"))
    width = REPEAT // int(form["lanes"]) if form["repeats"] else width
    enabled = np.ones(REPEAT, bool)
    if mask.role == Role.PREDICATE:
        enabled = np.repeat(before[mask.start, ::width] != 0, width)

    def shown(part: Part, view: View, registers: NDArray[np.uint8]) -> Operand:
        if view.has(Trait.PACKED):
            return Operand(part, f"p{view.start}", registers[view.start] != 0, True, np.ones(REPEAT, bool))
        values = registers[view.start, : view.length].copy().view(DType(view.dtype).numpy)
        name = f"{'u' if view.role == Role.CARRY else 'v'}{view.start}"
        return Operand(part, name, values, False, enabled[: view.length : values.itemsize])

    read = [view for view in (first, second, target) if view.has(Trait.READS) and view.role != Role.CARRY]
    operands = [shown("source", view, before) for view in read]
    operands += [shown("mask", mask, before)] if mask.memory else []
    operands += [shown("result", view, after) for view in (target, second) if view.has(Trait.WRITES)]

    label = f"{op.label} {CompareMode(form['mode']).name}" if op.family is Family.COMPARE else op.label
    address = int(step["address"]) if in_ub.memory else None
    return Step(label, trace.sites[form["site"]], address, tuple(operands))
