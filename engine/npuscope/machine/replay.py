"""Carries a trace out again, to get back the values that it does not keep."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.jit import compiled
from npuscope.machine.isa import REGISTERS, REPEAT, Op
from npuscope.machine.memories import CoreMemory, GlobalMemory
from npuscope.machine.native.units import carry_out
from npuscope.machine.state import Unit
from npuscope.machine.trace import Trace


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


class Replay:
    """The machine's memories at any row of a trace. Going forward is cheap; going back starts again."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._listed = trace.forms.copy()
        self._listed["body"] = -1
        self._position = (0, 0)
        self._restart()

    def run_to(self, row: int) -> None:
        """Carry out everything that the machine did before `row`. `len(trace)` means the whole run."""
        turns = self._trace.turns
        within = np.flatnonzero((turns[:, 1] <= row) & (row < turns[:, 2]))
        goal = (int(within[0]), row) if len(within) else (len(turns), 0)
        if goal < self._position or self._stepped:
            self._restart()
        turn, reached = self._position
        for index, (core, first, end) in enumerate(turns[turn : goal[0] + 1].tolist(), turn):
            self._run(core, max(first, reached) if index == turn else first, row if index == goal[0] else end)
        self._position = goal

    def ub(self, core: int) -> NDArray[np.uint8]:
        return self._core(core).ub

    def gm(self, tensor: int) -> NDArray[np.uint8]:
        """A tensor's bytes. Those that the run neither read nor has written yet are zero."""
        return self._memory.storage[tensor]

    def step_function(self, row: int) -> Iterator[tuple[Any, NDArray[np.uint8]]]:
        """Each step of the vector function at `row`, with the registers as that step leaves them."""
        self.run_to(row)
        self._stepped = True
        trace = self._trace
        core, body = self._core(int(trace.core_of(row))), trace.bodies[trace.forms["body"][trace.form[row]]]
        columns = self._step_columns(body)
        for index, step in enumerate(body):
            _replay(core.record, trace.forms, *columns, index, index + 1)
            yield step, core.registers.reshape(REGISTERS, REPEAT)

    def _restart(self) -> None:
        self._memory = GlobalMemory.at_start(self._trace.tensors)
        self._cores: dict[int, CoreMemory] = {}
        self._position, self._stepped = (0, 0), False

    def _core(self, block: int) -> CoreMemory:
        if block not in self._cores:
            self._cores[block] = CoreMemory(block, self._trace.arch, self._trace.ub_bytes, self._memory)
        return self._cores[block]

    def _step_columns(self, body: NDArray[Any]) -> tuple[Any, Any, Any]:
        """A store's step keeps its reach in bytes, where the unaligned store is given elements."""
        counted = self._trace.forms["op"][body["form"]] == Op.STORE_UNALIGNED
        return body["form"].copy(), body["address"].copy(), np.where(counted, body["active"], body["value"])

    def _run(self, block: int, row: int, end: int) -> None:
        trace, core = self._trace, self._core(block)
        columns = trace.form, trace.address, trace.value
        while (row := _replay(core.record, trace.forms, *columns, row, end)) < end:
            form = trace.forms[trace.form[row]]
            if form["unit"] == Unit.FUNCTION:
                body = trace.bodies[form["body"]]
                _replay(core.record, trace.forms, *self._step_columns(body), 0, len(body))
            else:
                core.state["addresses"] = trace.address_lists[form["body"]]
                _replay(core.record, self._listed, *columns, row, row + 1)
            row += 1
