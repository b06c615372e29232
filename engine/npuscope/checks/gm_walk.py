"""Walks the GM accesses of a run, for the pairs that nothing orders and the last store to each byte."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.checks.accesses import follow_handoffs, list_accesses
from npuscope.checks.pipes import PipeWalk
from npuscope.checks.scalar_cache import line_loads
from npuscope.checks.subject import Subject, all_events
from npuscope.checks.walks.cores import ATOMIC, WRITE, cut_gm, walk_cores
from npuscope.checks.walks.tables import Cells, index_cells, no_edges
from npuscope.machine.cache import CACHE_LINE
from npuscope.support.caches import cached_property

_MOST_SLOTS = 1 << 24


class GmWalk:
    """The accesses to the tensors that the kernel writes, in the order in which the machine made them."""

    def __init__(self, subject: Subject, pipes: PipeWalk) -> None:
        self.subject = subject
        trace = subject.trace
        room = [(tensor.nbytes // CACHE_LINE + 2) * CACHE_LINE * tensor.written for tensor in trace.tensors]
        self.bases = np.cumsum([0, *room])
        """Where each tensor starts, in the addresses that accesses and cells count."""
        accesses = list_accesses(subject, pipes, self.bases)
        self._views = follow_handoffs(trace, accesses)
        # A poll is itself the synchronisation: it is meant to meet the store that it waits for.
        polls = np.isin(accesses["site"], subject.line_of_form[trace.form[trace.handoffs[:, 0]]])
        self.accesses = accesses.compress(~polls | (accesses["kind"] >= ATOMIC)) if polls.any() else accesses
        self.line_loads = seen_at = line_loads(self.accesses)
        if seen_at is not self.accesses:
            # What a SetValue does to the rest of its line is asked apart.
            seen_at = np.where(self.accesses["kind"] == WRITE, self.accesses, seen_at)
        self.cells, self._last, self.events = self.walk(self.accesses, seen_at)

    def walk(
        self, accesses: NDArray[Any], seen_at: NDArray[Any]
    ) -> tuple[Cells, NDArray[np.int32], NDArray[Any]]:
        """The cells that the accesses cut GM into, the last accesses of each, and the unordered pairs."""
        edges = no_edges(int(self.bases[-1]))
        cut_gm(edges, accesses)
        cells = index_cells(edges)
        # Where only SyncAll orders cores, the last two cores to read a cell speak for all of them.
        width = max(2, min(self._views.shape[1], _MOST_SLOTS // len(cells.starts)))
        last = np.empty((len(cells.starts), WRITE * width + 1), np.int32)

        def attempt(events: NDArray[Any]) -> int:
            last.fill(-1)
            reported = np.full(2 * len(self.subject.lines), -1, np.int32)
            auto_sync = bool(self.subject.trace.auto_sync)
            return walk_cores(accesses, seen_at, cells, last, self._views, reported, auto_sync, events)

        return cells, last, all_events(self.subject.trace, attempt)

    def reads_junk(self) -> bool:
        """Whether anything reads, or adds to, bytes of a tensor that are still the junk it started as."""
        starts = self.accesses["start"][self.accesses["finds_unwritten"] > 0]
        found = np.unique(np.searchsorted(self.bases, starts, "right") - 1)
        return any(
            tensor.junk and tensor.initial is not None and (number in found or not tensor.written)
            for number, tensor in enumerate(self.subject.trace.tensors)
        )

    @cached_property
    def last_stores(self) -> NDArray[np.int64]:
        """By cell: the row that stored to it last, or -1."""
        width = self._last.shape[1] // WRITE
        plain, atomic = self._last[:, WRITE * width], self._last[:, ATOMIC * width]
        return np.append(self.accesses["row"], -1)[np.maximum(plain, atomic)]
