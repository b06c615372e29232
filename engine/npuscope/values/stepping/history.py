"""A core's memories around any row, in bounded memory, and in a time that follows the distance moved."""

import bisect
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.isa import Op
from npuscope.machine.memories import CoreMemory
from npuscope.machine.replay import carry_out_rows, carry_out_steps
from npuscope.machine.trace import Trace
from npuscope.machine.views import DST, View, views_of
from npuscope.values.stepping.arrivals import Arrivals
from npuscope.values.stepping.journal import JOURNAL_BYTES, Bytes, Journal, Tensors, copies_of, journal_around
from npuscope.values.stepping.writers import Rows, Writers, surviving

SNAPSHOTS = 20
_NEAR = 32
"""Rows that are carried out again rather than given a snapshot."""
_NO_ROWS = np.empty(0, np.int64)


class Local(NamedTuple):
    """A vector core's UB or a Cube core's local space, and by byte the row that last wrote it, or ABSENT."""

    data: Bytes
    writer: NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Moment:
    """One row being carried out.

    `far` is the bytes of a store to GM or to another core, before and after. A run does not keep what a
    tensor held that it never reads: then a copy has none, and a Fixpipe none before.
    """

    trace: Trace
    row: int
    before: Local
    after: Local
    far: tuple[Bytes, Bytes] | None

    @property
    def form(self) -> Any:
        return self.trace.forms[self.trace.form[self.row]]

    @property
    def views(self) -> list[View]:
        return views_of(self.trace, self.trace.form[self.row])


class _Snapshot(NamedTuple):
    local: Bytes
    registers: Bytes
    compare_mask: Bytes
    writers: Rows


@dataclass(eq=False)
class History:
    """Replays one core from its nearest snapshot. Threads may share it.

    The way to a row leaves snapshots at a half, a quarter and so on of the distance, so that they lie
    densest just behind the reader, and going back costs about as much as going forward.
    """

    trace: Trace
    journal_bytes: int = JOURNAL_BYTES

    def __post_init__(self) -> None:
        self._tensors, self._writers = Tensors(self.trace), Writers(self.trace)
        self._arrivals = Arrivals.of(self.trace)
        self._journal, self._loads = Journal(0, 0), list[int]()
        self._snapshots: dict[int, _Snapshot] = {}
        self._lock = threading.Lock()

    def at(self, row: int) -> Moment:
        with self._lock:
            core, writer = self._reach(row)
            trace, data, far = self.trace, core.local[: len(writer)], self._journal.stored.get(row)
            before = Local(data.copy(), self._arrivals.mark(trace, writer, row))
            self._carry_out(core, row, row + 1)
            self._writers.mark(writer, np.array([row]))
            if not far and trace.forms[["op", "writes_gm"]][trace.form[row]].item() == (Op.FIXPIPE, 1):
                far = np.empty(0, np.uint8), self._tensors.stored_by(core, row)
            return Moment(trace, row, before, Local(data, self._arrivals.mark(trace, writer, row)), far)

    def step_function(self, row: int) -> Iterator[tuple[Any, Bytes]]:
        """Each step of the vector function at `row`, with the registers as that step leaves them."""
        with self._lock:
            core, _ = self._reach(row)
        return carry_out_steps(self.trace, core, row)

    def _reach(self, row: int) -> tuple[CoreMemory, NDArray[np.int32]]:
        """The core's memory as `row` finds it, and the writer of each byte."""
        if not self._journal.first <= row < self._journal.end:
            self._open_journal(row)
        block, member = divmod(number := int(self.trace.core_of(row)), self.trace.mix.size)
        core = self._tensors.new_block(block)[member]
        position, writers = int(self.trace.first_row[number]), _NO_ROWS
        usable = [each for each in self._snapshots if max(position, self._journal.first) <= each <= row]
        if usable:
            position = max(usable)
            core.local[:], core.registers[:], core.compare_mask[:], writers = self._snapshots[position]
        while row - position > _NEAR:
            halfway = (position + row) // 2
            self._carry_out(core, position, halfway)
            writers, position = surviving(self._writers.after(writers, position, halfway)), halfway
            self._snapshots[position] = _Snapshot(*copies_of(core), writers)
            self._thin(row)
        self._carry_out(core, position, row)
        self._receive(core, row)
        return core, self._writers.after(writers, position, row)

    def _open_journal(self, row: int) -> None:
        journal = journal_around(self.trace, row, self.journal_bytes)
        self._snapshots.clear()
        if journal.opening:
            start = int(self.trace.first_row[self.trace.core_of(journal.first)])
            writers = surviving(self._writers.after(_NO_ROWS, start, journal.first))
            self._snapshots[journal.first] = _Snapshot(*journal.opening, writers)
        self._journal, self._loads = journal, sorted({*journal.loaded, *journal.arrived})

    def _carry_out(self, core: CoreMemory, row: int, end: int) -> None:
        trace, loads = self.trace, self._loads
        for load in loads[bisect.bisect_left(loads, row) : bisect.bisect_left(loads, end)]:
            carry_out_rows(trace, core, row, load)
            self._receive(core, row := load)
            if (loaded := self._journal.loaded.get(load)) is not None:
                start = trace.views["start"][trace.form[load], DST]
                core.local[start : start + len(loaded)], row = loaded, load + 1
        carry_out_rows(trace, core, row, end)

    def _receive(self, core: CoreMemory, row: int) -> None:
        for start, arrived in self._journal.arrived.get(row, ()):
            core.local[start : start + len(arrived)] = arrived

    def _thin(self, row: int) -> None:
        """Drop the snapshot that is least missed: the one closest behind another, for how far off it is."""
        if len(self._snapshots) > SNAPSHOTS:
            kept = np.array(sorted(self._snapshots))
            worth = np.diff(kept, prepend=0) / (np.abs(kept - row) + 1)
            worth[kept == self._journal.first] = np.inf
            del self._snapshots[int(kept[worth.argmin()])]
