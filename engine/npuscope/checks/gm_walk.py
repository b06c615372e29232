"""Walks the GM accesses of a run, for the pairs that nothing orders and the last store to each byte."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.checks.accesses import list_accesses, walk_accesses
from npuscope.checks.handoffs import Handoffs
from npuscope.checks.pipes import PipeWalk
from npuscope.checks.scalar_cache import line_loads
from npuscope.checks.subject import Subject
from npuscope.checks.walks.cores import ATOMIC, WRITE
from npuscope.checks.walks.tables import Cells
from npuscope.machine.cache import CACHE_LINE
from npuscope.support.caches import cached_property


class GmWalk:
    """The accesses to the tensors that the kernel writes, in the order in which the machine made them."""

    def __init__(self, subject: Subject, pipes: PipeWalk) -> None:
        self.subject = subject
        trace = subject.trace
        room = [(tensor.nbytes // CACHE_LINE + 2) * CACHE_LINE * tensor.written for tensor in trace.tensors]
        self.bases = np.cumsum([0, *room])
        """Where each tensor starts, in the addresses that accesses and cells count."""
        accesses = list_accesses(subject, pipes, self.bases)
        self.handoffs = Handoffs(trace, pipes)
        self.handoffs.place(accesses)
        # A poll is itself the synchronisation: it is meant to meet the store that it waits for.
        self.accesses = (
            accesses.compress(~self._are_polls(accesses)) if len(self.handoffs.polls) else accesses
        )
        self.line_loads = seen_at = line_loads(self.accesses)
        if seen_at is not self.accesses:
            # What a SetValue does to the rest of its line is asked apart.
            seen_at = np.where(self.accesses["kind"] == WRITE, self.accesses, seen_at)
        self.cells, self._last, self.events = self.walk(self.accesses, seen_at)

    def walk(
        self, accesses: NDArray[Any], seen_at: NDArray[Any]
    ) -> tuple[Cells, NDArray[np.int32], NDArray[Any]]:
        """The cells that the accesses cut GM into, the last accesses of each, and the unordered pairs."""
        # Where only SyncAll orders blocks, a few readers speak for all: one of them is of another block.
        mix, handoffs = self.subject.trace.mix, self.handoffs
        parties = mix.size + 1 if mix.cubes else len(handoffs.far_blocks) + 1
        return walk_accesses(self.subject, accesses, seen_at, handoffs.views, int(self.bases[-1]), parties)

    def _are_polls(self, accesses: NDArray[Any]) -> NDArray[np.bool_]:
        """All the reads of a line that polls. One line may call a whole library, whose own lines count."""
        trace = self.subject.trace
        places = [(site.file, site.line, site.library) for site in trace.sites]
        polling = {
            places[site] for site in np.unique(trace.forms["site"][trace.form[self.handoffs.polls[:, 0]]])
        }
        is_polling = np.array([place in polling for place in places])[trace.forms["site"]]
        return np.asarray(is_polling[trace.form[accesses["row"]]] & (accesses["kind"] < ATOMIC))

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
