"""Bytes of each memory over time, as the samples of a trace's counters."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.bins import bin_edges
from npuscope.analysis.buffers import memories_of, reservations
from npuscope.analysis.liveness import liveness
from npuscope.machine.architecture import Memory
from npuscope.output.export.cut import Cut
from npuscope.output.export.lanes import nanosecond_window, nanoseconds

Samples = tuple[NDArray[np.int64], NDArray[np.int64]]
"""Rising times in nanoseconds, and the bytes from each on."""

_MOST_BINS = 1000
_MOST_FOLLOWED = 1024
"""Live bytes are worked out block by block, and left out of a cut that has more blocks than this."""


class Counters:
    def __init__(self, cut: Cut) -> None:
        self._cut, self._trace, self._timeline = cut, cut.run.trace, cut.run.timeline
        self._changes = cache(self._changes_in)

    def of(self, blocks: NDArray[np.int64]) -> Iterator[tuple[str, Samples]]:
        """Each counter of the physical core that runs `blocks`, one after another."""
        for memory in memories_of(self._trace, blocks[0]):
            block, time, reserved = self._changes(memory)
            mine = np.isin(block, blocks)
            times = np.minimum.accumulate(time[mine][::-1])[::-1]
            yield f"{memory.title} reserved", self._samples(blocks, times, reserved[mine])
            if len(self._cut.live_cores) <= _MOST_FOLLOWED:
                live = np.concatenate([self._live(each, memory) for each in blocks], axis=1)
                yield f"{memory.title} live", self._samples(blocks, *live)

    def _changes_in(self, memory: Memory) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.int64]]:
        block, rows, reserved = reservations(self._trace, memory)
        return block, self._reached(block, rows), reserved

    def _reached(self, blocks: NDArray[np.int64], rows: NDArray[np.int64]) -> NDArray[np.float64]:
        """When the first instruction starts, from each row up to its block's next change."""
        trace, timeline = self._trace, self._timeline
        times = timeline.core_end[blocks]
        inside = rows < trace.first_row[blocks + 1]
        if inside.any():
            cuts = np.union1d(rows[inside], trace.first_row[trace.first_row < len(trace)])
            times[inside] = np.minimum.reduceat(timeline.start, cuts)[np.searchsorted(cuts, rows[inside])]
        return np.where(rows <= trace.first_row[blocks], timeline.core_start[blocks], times)

    def _live(self, block: int, memory: Memory) -> NDArray[np.float64]:
        """The mean of each bin, as on the Memory page."""
        trace, timeline, (low, high) = self._trace, self._timeline, self._cut.span
        window = max(low, timeline.core_start[block]), min(high, timeline.core_end[block])
        bins = int(np.clip(2 * (trace.first_row[block + 1] - trace.first_row[block]), 1, _MOST_BINS))
        live = liveness(trace, timeline, block, window, bins, memory).live.sum(axis=0)
        return np.stack([bin_edges(window, bins), np.append(live, 0)])

    def _samples(self, blocks: NDArray[np.int64], times: NDArray[np.float64], counts: NDArray) -> Samples:
        """Within the window, closed by a zero, without repeats, and never at 0, which Insight drops."""
        low, high = nanosecond_window(self._cut.span)
        first = max(low, 1, int(nanoseconds(self._timeline.core_start[blocks]).min()))
        last = max(first, min(high, int(nanoseconds(self._timeline.core_end[blocks]).max())))
        when = np.concatenate([[first], np.clip(nanoseconds(times), first, last), [last]])
        level = np.concatenate([[0], np.rint(counts), [0]]).astype(np.int64)
        final = np.append(when[1:] > when[:-1], True)
        when, level = when[final], level[final]
        news = np.diff(level, prepend=-1) != 0
        return when[news], level[news]
