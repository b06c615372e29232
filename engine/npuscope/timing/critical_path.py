"""The chain of work and waits that decides a kernel's time."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.trace import ABSENT, Trace
from npuscope.support.jit import compiled
from npuscope.timing.timeline import Cause, Timeline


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


@dataclass(frozen=True, eq=False)
class CriticalPath:
    """Stretches in time order, each starting where the last ended, from zero to the task's `time_us`."""

    row: NDArray[np.int64]
    """The row that the stretch runs or leads up to; ABSENT after the last."""
    part: NDArray[np.uint8]
    start: NDArray[np.float64]
    end: NDArray[np.float64]

    @property
    def duration(self) -> NDArray[np.float64]:
        return self.end - self.start


@compiled
def _follow(blame: NDArray[np.int32], row: int, chain: NDArray[np.int64]) -> int:
    """Count the rows on the chain that ends at `row`, and put those that fit at the end of `chain`."""
    count = 0
    while row >= 0:
        count += 1
        if count <= len(chain):
            chain[len(chain) - count] = row
        row = blame[row]
    return count


def _last_row(trace: Trace, timeline: Timeline, core: int) -> int:
    """The row of a core that ended last, leaving out those that a deadlock kept from running."""
    rows = slice(trace.first_row[core], trace.first_row[core + 1])
    ran = (timeline.blame[rows] != ABSENT) | (timeline.cause[rows] == Cause.LAUNCH)
    if not ran.any():
        return ABSENT
    return int(rows.stop - 1 - np.argmax(np.where(ran, timeline.end[rows], -1.0)[::-1]))


def critical_rows(trace: Trace, timeline: Timeline) -> NDArray[np.int64]:
    """The rows met by following `blame` back from the one that ends last, in time order."""
    last = _last_row(trace, timeline, int(np.argmax(timeline.core_end)))
    rows = np.empty(_follow(timeline.blame, last, np.empty(0, np.int64)), np.int64)
    _follow(timeline.blame, last, rows)
    return rows


def critical_path(trace: Trace, timeline: Timeline) -> CriticalPath:
    rows = critical_rows(trace, timeline)
    start, cause = timeline.start[rows], timeline.cause[rows]
    # A row leaves the path when the next takes over, which a copy's successor does before its latency is out.
    end = np.minimum(timeline.end[rows], np.append(start[1:], np.inf))
    taken_over = np.append(0.0, end)[:-1]
    launched = np.where(cause == Cause.LAUNCH, timeline.core_start[trace.core_of(rows)], taken_over)
    lead_up = np.where(cause == Cause.FLAG, Part.HANDOFF, Part.SCALAR)

    edges = np.concatenate([[0.0], np.column_stack([launched, start, end]).ravel(), [timeline.time_us]])
    parts = np.column_stack(np.broadcast_arrays(Part.LAUNCH, lead_up, Part.WORK)).ravel()
    kept = np.diff(edges) > 0
    return CriticalPath(
        row=np.append(np.repeat(rows, 3), ABSENT)[kept],
        part=np.append(parts, Part.LAUNCH).astype(np.uint8)[kept],
        start=edges[:-1][kept],
        end=edges[1:][kept],
    )
