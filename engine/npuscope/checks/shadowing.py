"""Carries a run out again with a shadow for each byte, to see where junk gets out."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.checks.operands import local_cells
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
        self._cells = local_cells(trace, touched, subject.rows, by_element=True)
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
        size, nbytes = trace.mix.size, trace.local_bytes + UB_SLACK
        plane = np.zeros(nbytes if trace.mix.cubes else 0, np.uint8)
        turns_left = np.bincount(trace.turns[:, 0] // size)
        running: dict[int, tuple[list[CoreMemory], NDArray[np.uint16], NDArray[np.uint8]]] = {}
        idle: list[NDArray[np.uint16]] = []
        for core, first, end in trace.turns.tolist():
            block, member = divmod(core, size)
            if block not in running:
                running[block] = (
                    CoreMemory.replaying_block(trace, block, memory),
                    idle.pop() if idle else np.zeros((size, UB + nbytes), np.uint16),
                    np.full((size, len(cells.starts)), FRESH if sources.fresh.any() else SOUND, np.uint8),
                )
            cores, shadows, states = running[block]
            memories = shadows.ctypes.data + shadows.strides[0] * np.arange(size)
            shadow = Shadow(member, memories, states, plane.ctypes.data, sources.fresh, sources.filler)
            walk_junk(
                cores[member].record, trace.forms, trace.views, rows, first, end, *tables, shadow, found
            )
            turns_left[block] -= 1
            if not turns_left[block]:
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
            needs_values=trace.mix.vectors > 0,
        )
