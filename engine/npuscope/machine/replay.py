"""Carries a trace out again, to get back the values that it does not keep."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.isa import REGISTERS, REPEAT, Op
from npuscope.machine.memories import CoreMemory, GlobalMemory
from npuscope.machine.state import Unit
from npuscope.machine.trace import Trace
from npuscope.machine.units.units import carry_out
from npuscope.support.jit import compiled


@compiled
def _replay(
    core: NDArray[Any], forms: NDArray[Any], form: Any, address: Any, value: Any, first: int, end: int
) -> int:
    """Stops early at a row that needs a side table, and returns the row that it reached."""
    for row in range(first, end):
        decoded = forms[form[row]]
        if decoded.body >= 0:
            return row
        carry_out(core[0], decoded, address[row], value[row])
    return end


def carry_out_rows(trace: Trace, core: CoreMemory, row: int, end: int) -> None:
    """Carry out the rows from `row` up to `end`, all of one core, on its memory."""
    columns = trace.form, trace.address, trace.value
    while (row := _replay(core.record, trace.forms, *columns, row, end)) < end:
        form = trace.forms[trace.form[row]]
        if form["unit"] == Unit.FUNCTION:
            body = trace.bodies[form["body"]]
            _replay(core.record, trace.forms, *_step_columns(trace, body), 0, len(body))
        else:
            core.state["addresses"] = trace.address_lists[form["body"]]
            listed = trace.forms[trace.form[row : row + 1]]
            listed["body"] = -1
            _replay(core.record, listed, np.zeros(1, np.int32), trace.address[row:], trace.value[row:], 0, 1)
        row += 1


def carry_out_steps(trace: Trace, core: CoreMemory, row: int) -> Iterator[tuple[Any, NDArray[np.uint8]]]:
    """Each step of the vector function at `row`, with the registers as that step leaves them."""
    body = trace.bodies[trace.forms["body"][trace.form[row]]]
    columns = _step_columns(trace, body)
    for index, step in enumerate(body):
        _replay(core.record, trace.forms, *columns, index, index + 1)
        yield step, core.registers.reshape(REGISTERS, REPEAT)


def _step_columns(trace: Trace, body: NDArray[Any]) -> tuple[Any, Any, Any]:
    """A store's step keeps its reach in bytes, where the unaligned store is given elements."""
    counted = trace.forms["op"][body["form"]] == Op.STORE_UNALIGNED
    return body["form"].copy(), body["address"].copy(), np.where(counted, body["active"], body["value"])


class Replay:
    """The machine's memories at any row of a trace. Going forward is cheap; going back starts again."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._position = (0, 0)
        self._restart()

    def run_to(self, row: int) -> None:
        """Carry out everything that the machine did before `row`. `len(trace)` means the whole run."""
        self._advance(row, row)

    def run_through(self, row: int) -> None:
        """Likewise, and then `row` itself."""
        self._advance(row, row + 1)

    def _advance(self, row: int, stop: int) -> None:
        turns = self._trace.turns
        within = np.flatnonzero((turns[:, 1] <= row) & (row < turns[:, 2]))
        goal = (int(within[0]), stop) if len(within) else (len(turns), 0)
        if goal < self._position or self._stepped:
            self._restart()
        turn, reached = self._position
        for index, (core, first, end) in enumerate(turns[turn : goal[0] + 1].tolist(), turn):
            start = max(first, reached) if index == turn else first
            carry_out_rows(self._trace, self._core(core), start, stop if index == goal[0] else end)
        self._position = goal

    def ub(self, core: int) -> NDArray[np.uint8]:
        return self._core(core).ub

    def local(self, core: int) -> NDArray[np.uint8]:
        """All its memories, by the addresses of `trace.space`."""
        return self._core(core).local

    def origins(self, core: int) -> NDArray[np.int64]:
        """Of the step just taken, if it moves lanes: see `units/register_shuffles.py`."""
        return self._core(core).origins

    def gm(self, tensor: int) -> NDArray[np.uint8]:
        """A tensor's bytes. Those that the run neither read nor has written yet are zero."""
        return self._memory.storage[tensor]

    def step_function(self, row: int) -> Iterator[tuple[Any, NDArray[np.uint8]]]:
        """Each step of the vector function at `row`, with the registers as that step leaves them."""
        self.run_to(row)
        self._stepped = True
        return carry_out_steps(self._trace, self._core(int(self._trace.core_of(row))), row)

    def _restart(self) -> None:
        self._memory = GlobalMemory.at_start(self._trace.tensors)
        self._cores: dict[int, CoreMemory] = {}
        self._position, self._stepped = (0, 0), False

    def _core(self, block: int) -> CoreMemory:
        if block not in self._cores:
            group, member = divmod(block, self._trace.mix.size)
            self._cores.update(
                enumerate(CoreMemory.replaying_block(self._trace, group, self._memory), block - member)
            )
        return self._cores[block]
