"""Carries a run out again with a shadow for each byte, to see where junk gets out."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.checks.operands import ub_cells
from npuscope.checks.subject import Subject
from npuscope.checks.walks.junk import FRESH, SOUND, Shadow, SideTables, walk_junk
from npuscope.checks.walks.tables import Footprints
from npuscope.machine.memories import CoreMemory, GlobalMemory
from npuscope.machine.shadows.lanes import UB
from npuscope.machine.shadows.rows import LEAK
from npuscope.machine.state import UB_SLACK
from npuscope.machine.trace import ABSENT, STEP


class Sources(NamedTuple):
    """Of junk. See `Shadow` and `SideTables`."""

    fresh: NDArray[np.uint16]
    filler: NDArray[np.uint16]
    in_gm: Sequence[NDArray[np.uint16] | None]
    is_scratch: Sequence[bool]


class Shadowing:
    def __init__(self, subject: Subject, touched: Footprints) -> None:
        trace = subject.trace
        self._subject, self._touched = subject, touched
        self._cells = ub_cells(trace, touched, subject.rows, by_element=True)
        self.first_step = np.cumsum([0, *map(len, trace.bodies)])
        self.step_taints = np.zeros((self.first_step[-1], 2), np.int32)

    def leaks(self, sources: Sources) -> Iterator[NDArray[Any]]:
        """What `walk_junk` has found so far: at the start, and after each of the machine's turns."""
        trace, rows, cells = self._subject.trace, self._subject.rows, self._cells
        tables = self._touched, cells, self._side_tables(sources)
        found = np.zeros((len(trace.forms), 2, 2), LEAK)
        found["row"] = ABSENT
        yield found
        memory = GlobalMemory.at_start(trace.tensors)
        running: dict[int, tuple[CoreMemory, NDArray[np.uint16], NDArray[np.uint8]]] = {}
        idle: list[NDArray[np.uint16]] = []
        for block, first, end in trace.turns.tolist():
            if block not in running:
                running[block] = (
                    CoreMemory.replaying(trace, block, memory),
                    idle.pop() if idle else np.zeros(UB + trace.ub_bytes + UB_SLACK, np.uint16),
                    np.full(len(cells.starts), FRESH if sources.fresh.any() else SOUND, np.uint8),
                )
            core, shadows, states = running[block]
            shadow = Shadow(shadows.ctypes.data, states, sources.fresh, sources.filler)
            walk_junk(core.record, trace.forms, trace.views, rows, first, end, *tables, shadow, found)
            if end == trace.first_row[block + 1]:
                idle.append(running.pop(block)[1])
            yield found

    def _side_tables(self, sources: Sources) -> SideTables:
        trace = self._subject.trace
        tainted_before = np.cumsum(np.append(0, self.step_taints[:, 0] > 0))
        return SideTables(
            steps=np.concatenate([np.empty(0, STEP), *trace.bodies]),
            first_step=self.first_step,
            step_taints=self.step_taints,
            has_taints=np.diff(tainted_before[self.first_step]) > 0,
            address_lists=np.array(trace.address_lists, np.int64).reshape(-1, 32),
            tensor_bytes=np.array([tensor.nbytes for tensor in trace.tensors], np.int64),
            tensor_shadows=np.array([0 if x is None else x.ctypes.data for x in sources.in_gm], np.int64),
            is_scratch=np.array(sources.is_scratch, np.int64),
        )
