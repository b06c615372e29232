"""Lays one physical core's instructions out as slices, in the whole nanoseconds that trace viewers keep.

Perfetto drops a slice that partly overlaps another on its lane, and takes an end before a begin of the same
time. So copies and Mmads, which overlap on their pipe, are drawn end to end. All else is drawn end to end as
well, at least a nanosecond long, and lies either within one of those or between them.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.architecture import PIPE_SLOTS
from npuscope.machine.isa import FLAG_IDS, Op
from npuscope.output.export.cut import Cut, row_pieces
from npuscope.timing.costs import kinds
from npuscope.timing.cube import is_cube_work
from npuscope.timing.state import Kind
from npuscope.timing.timeline import Cause

Rows = NDArray[np.int64]

_CHANNELS = PIPE_SLOTS * PIPE_SLOTS * FLAG_IDS
_HOLDING = (Cause.FLAG, Cause.SYNC_ALL, Cause.BARRIER)


@dataclass(frozen=True, eq=False)
class Lane:
    """Slices in the order that they end, copies first."""

    rows: Rows
    begin: NDArray[np.int64]
    end: NDArray[np.int64]
    whole: NDArray[np.bool_]
    """Whether the slice ends where its instruction does, and not at the edge of the window or the run."""

    def __getitem__(self, kept: slice | NDArray[np.bool_]) -> Lane:
        return Lane(self.rows[kept], self.begin[kept], self.end[kept], self.whole[kept])


class Layout:
    def __init__(self, cut: Cut) -> None:
        self._cut, self._trace, self._timeline = cut, cut.run.trace, cut.run.timeline
        forms = self._trace.forms
        self._kind, self._pipe = kinds(forms).astype(np.int8), forms["pipe"].astype(np.int8)
        self._overlaps = np.isin(self._kind, (Kind.READ, Kind.WRITE)) | is_cube_work(forms)
        self._is_flag = np.isin(forms["op"], (Op.SET_FLAG, Op.WAIT_FLAG))
        channel = (forms["source"] * PIPE_SLOTS + forms["target"]) * FLAG_IDS + forms["flag"]
        self._code = (2 * channel + (forms["op"] == Op.WAIT_FLAG)).astype(np.int16) * self._is_flag
        stuck = self._timeline.stuck
        self.stuck = stuck[np.isin(self._timeline.cause[stuck], _HOLDING)]
        """The waits of a deadlock, which are drawn from when their core stops to the end of the run."""

    def lanes(self, cores: Rows) -> list[Lane]:
        """By Pipe, for the blocks that one physical core runs."""
        parts: list[list[Rows]] = [[np.empty(0, np.int64)] for _ in range(PIPE_SLOTS)]
        for piece in row_pieces(self._trace.first_row, cores):
            rows = piece[self._is_drawn(piece)]
            pipe = self._pipe[self._trace.form[rows]]
            for number, part in enumerate(parts):
                part.append(rows[pipe == number])
        return [self._lane(np.concatenate(parts.pop(0))) for _ in range(PIPE_SLOTS)]

    def handovers(self, cores: Rows) -> tuple[Rows, Rows]:
        """The drawn sets and waits that go together: a flag's nth wait in a block takes its nth set."""
        trace, none = self._trace, np.empty(0, np.int64)
        rows, tickets = ([none], [none]), ([none], [none])
        seen, last_block = np.zeros(2 * _CHANNELS, np.int64), -1
        for piece in row_pieces(trace.first_row, cores):
            if not len(flags := piece[self._is_flag[trace.form[piece]]]):
                continue
            block, code = trace.core_of(flags), self._code[trace.form[flags]]
            key = block * len(seen) + code
            nth = _ranks(key) + seen[code] * (block == last_block)
            seen = seen * (block[-1] == last_block) + np.bincount(code[block == block[-1]], None, len(seen))
            last_block = block[-1]
            drawn = self._is_drawn(flags)
            for waits in (0, 1):
                kept = drawn & (code & 1 == waits)
                rows[waits].append(flags[kept])
                tickets[waits].append(key[kept] >> 1 << 32 | nth[kept])
        set_tickets, wait_tickets = map(np.concatenate, tickets)
        _, of_sets, of_waits = np.intersect1d(set_tickets, wait_tickets, True, return_indices=True)
        return np.concatenate(rows[0])[of_sets], np.concatenate(rows[1])[of_waits]

    def _is_drawn(self, rows: Rows) -> NDArray[np.bool_]:
        timeline, drawn = self._timeline, self._cut.holds(rows)
        if len(timeline.stuck):
            stopped = timeline.core_end[self._trace.core_of(rows)]
            never_ran = (timeline.ready[rows] >= stopped) & (timeline.blame[rows] < 0)
            drawn &= ~never_ran | (timeline.cause[rows] == Cause.LAUNCH)
            drawn |= np.isin(rows, self.stuck) & (stopped < self._cut.span[1])
        return drawn

    def _lane(self, rows: Rows) -> Lane:
        copies = self._overlaps[self._trace.form[rows]]
        copy_rows, copy_begin, copy_end = self._end_to_end(rows[copies])
        other_rows, begin, end = self._end_to_end(rows[~copies])
        if len(copy_rows):
            edges = np.concatenate([[0], np.stack([copy_begin, copy_end], axis=1).ravel()])
            np.maximum(begin, edges[np.searchsorted(edges, end) - 1], out=begin)
        rows, begin, end = map(
            np.concatenate, [(copy_rows, other_rows), (copy_begin, begin), (copy_end, end)]
        )
        whole = ~np.isin(rows, self.stuck)
        if self._cut.window is None:
            return Lane(rows, begin, end, whole)
        low, high = nanosecond_window(self._cut.window)
        whole &= end <= high
        begin, end = np.maximum(begin, low), np.minimum(end, high)
        return Lane(rows, begin, end, whole)[begin < end]

    def _end_to_end(self, rows: Rows) -> tuple[Rows, NDArray[np.int64], NDArray[np.int64]]:
        timeline = self._timeline
        ends = timeline.end[rows]
        ends[np.isin(rows, self.stuck)] = timeline.time_us
        order = np.argsort(ends, kind="stable")
        rows, end = rows[order], nanoseconds(ends[order])
        del ends, order
        kind = self._kind[self._trace.form[rows]]
        shows_wait = (kind == Kind.WAIT) | (kind == Kind.SYNC_ALL)
        begin = nanoseconds(np.where(shows_wait, timeline.ready[rows], timeline.start[rows]))
        # Each slice ends at least a nanosecond after it begins, and after the one before ends.
        place = np.arange(len(rows))
        end = np.maximum.accumulate(np.maximum(end, begin + 1) - place) + place
        np.maximum(begin[1:], end[:-1], out=begin[1:])
        return rows, begin, end


def nanoseconds(microseconds: NDArray[np.float64]) -> NDArray[np.int64]:
    return np.rint(microseconds * 1000).astype(np.int64)


def nanosecond_window(window: tuple[float, float]) -> tuple[int, int]:
    low = math.floor(round(window[0] * 1000, 3))
    return low, max(math.ceil(round(window[1] * 1000, 3)), low + 1)


def _ranks(key: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each key, how many equal ones come before it."""
    order = np.argsort(key, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(key)) - np.searchsorted(key[order], key[order])
    return ranks
