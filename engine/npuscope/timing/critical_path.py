"""The chain of work and waits that decides a kernel's time."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.isa import Op
from npuscope.machine.trace import ABSENT, Trace
from npuscope.support import spill
from npuscope.support.jit import compiled
from npuscope.timing.timeline import Cause, Timeline

_SETS = (Op.SET_FLAG, Op.CROSS_SET)


class Part(IntEnum):
    """What a stretch of the path was spent on."""

    LAUNCH = 0
    """Outside the cores: dispatching blocks, or reporting the end."""
    SCALAR = 1
    """The scalar pipe working its way up to the row, from the row of the stretch before."""
    HANDOFF = 2
    """A flag on its way to the pipe that waits for it."""
    WORK = 3
    """The row itself."""
    COLD_START = 4
    """The cores fetching the kernel into their cold caches."""


@dataclass(frozen=True, eq=False)
class PathPiece:
    """Stretches in time order, each starting where the last ended."""

    row: NDArray[np.int64]
    """The row that the stretch runs or leads up to; ABSENT after the last."""
    waiter: NDArray[np.int64]
    """The next row on the path that is no SetFlag, which only passes a wait on; or ABSENT."""
    part: NDArray[np.uint8]
    start: NDArray[np.float64]
    end: NDArray[np.float64]

    @property
    def outside(self) -> NDArray[np.bool_]:
        """Whether each stretch belongs to the launch, and to no line."""
        return np.asarray((self.part == Part.LAUNCH) | (self.part == Part.COLD_START))

    @property
    def duration(self) -> NDArray[np.float64]:
        return self.end - self.start


@compiled
def _follow(blame: NDArray[np.int32], row: int, chain: NDArray[np.int64]) -> int:
    """Fill `chain` from its end with the rows that lead to `row`, and return where they begin."""
    at = len(chain)
    while row >= 0 and at:
        at -= 1
        chain[at], row = row, blame[row]
    return at


def _chain_to(timeline: Timeline, row: int) -> NDArray[np.int64]:
    """At most a piece of the rows met by following `blame` back from `row`, in time order."""
    chain = np.empty(min(spill.PIECE, len(timeline.blame)), np.int64)
    return chain[_follow(timeline.blame, row, chain) :]


def _last_row(trace: Trace, timeline: Timeline, core: int) -> int:
    """The row of a core that ended last, leaving out those that a deadlock kept from running."""
    last = 0.0, ABSENT
    for rows in spill.pieces(*trace.first_row[core : core + 2]):
        ran = (timeline.blame[rows] != ABSENT) | (timeline.cause[rows] == Cause.LAUNCH)
        if ran.any():
            row = int(rows.stop - 1 - np.argmax(np.where(ran, timeline.end[rows], -1.0)[::-1]))
            last = max(last, (timeline.end[row], row))
    return last[1]


def critical_path(trace: Trace, timeline: Timeline) -> Iterator[PathPiece]:
    """From zero to the task's `time_us`. It comes in pieces, since it can be as long as the trace."""
    waits = ~np.isin(trace.forms["op"], _SETS)
    row, follower, waiter = _last_row(trace, timeline, int(np.argmax(timeline.core_end))), ABSENT, ABSENT
    later = []
    while len(rows := _chain_to(timeline, row)) and timeline.blame[rows[0]] >= 0:
        later.append((row, follower, waiter))
        waiters = np.append(rows[waits[trace.form[rows]]], waiter)
        row, follower, waiter = int(timeline.blame[rows[0]]), int(rows[0]), int(waiters[0])
    yield _piece(trace, timeline, rows, follower, waiter)
    for row, follower, waiter in reversed(later):
        yield _piece(trace, timeline, _chain_to(timeline, row), follower, waiter)


def _piece(
    trace: Trace, timeline: Timeline, rows: NDArray[np.int64], follower: int, waiter: int
) -> PathPiece:
    """`follower` is the row after `rows`, and `waiter` that of the last of them."""
    start, cause = timeline.start[rows], timeline.cause[rows]
    # A row leaves the path when the next takes over, which a copy's successor does before its latency is out.
    end = np.minimum(
        timeline.end[rows], np.append(start[1:], timeline.start[follower] if follower >= 0 else np.inf)
    )
    before = timeline.blame[rows[0]] if len(rows) else ABSENT
    since = min(timeline.end[before], start[0]) if before >= 0 else 0.0
    taken_over = np.append(since, end)[:-1]
    launched = np.where(cause == Cause.LAUNCH, timeline.core_start[trace.core_of(rows)], taken_over)
    lead_up = np.where((cause == Cause.FLAG) | (cause == Cause.CROSS_FLAG), Part.HANDOFF, Part.SCALAR)
    until = end[-1] if follower >= 0 else timeline.time_us
    edges = np.concatenate([[since], np.column_stack([launched, start, end]).ravel(), [until]])
    parts = np.append(np.column_stack(np.broadcast_arrays(Part.LAUNCH, lead_up, Part.WORK)), Part.LAUNCH)
    owners = np.arange(len(parts)) // 3
    if before < 0 and len(rows):
        edges = np.insert(edges, 1, max(edges[1] - timeline.cold_us, 0.0))
        parts, owners = np.insert(parts, 1, Part.COLD_START), np.insert(owners, 1, 0)
    waits = ~np.isin(trace.forms["op"], _SETS)[trace.form[rows]]
    waiters = np.append(rows[waits], waiter)[np.cumsum(waits)]
    kept = np.flatnonzero(np.diff(edges) > 0)
    return PathPiece(
        row=np.append(rows, ABSENT)[owners[kept]],
        waiter=np.append(waiters, ABSENT)[owners[kept]],
        part=parts.astype(np.uint8)[kept],
        start=edges[kept],
        end=edges[kept + 1],
    )
