"""What the scheduler records: when each row of a trace ran, and what it waited for."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.support.errors import InputError, shown
from npuscope.support.translation import marked, tr
from npuscope.timing.residency import Residency

L2_STATES = ("cold", "warm", "dirty")
STARTUPS = {"model": marked("in a model"), "loop": marked("in a loop")}
"""What ran just before: other kernels, so that instruction caches and TLBs are cold, or this one."""


def check_l2(l2: Any) -> None:
    if not isinstance(l2, Residency) and (not isinstance(l2, str) or l2 not in L2_STATES):
        raise InputError(
            tr("l2 must be one of {states}, not {l2}.", states=", ".join(L2_STATES), l2=shown(l2))
        )


def check_startup(startup: Any) -> None:
    if not isinstance(startup, str) or startup not in STARTUPS:
        raise InputError(tr("startup must be model or loop, not {startup}.", startup=shown(startup)))


class Cause(IntEnum):
    """Why a row did not start sooner. `Timeline.blame` names the row that held it."""

    LAUNCH = 0
    """The core had not started."""
    ISSUE = 1
    """The scalar pipe had not reached it."""
    PIPE = 2
    """Its pipe was still on an earlier instruction."""
    QUEUE_FULL = 3
    FLAG = 4
    BARRIER = 5
    AUTO_SYNC = 6
    """A wait that the compiler, or the call itself, puts between the scalar pipe and another."""
    SYNC_ALL = 7
    ATOMIC = 8
    """Another core's atomic copy held the same addresses."""
    POLL = 9
    CROSS_FLAG = 10
    UNIT_FLAG = 11
    """An Mmad or a Fixpipe waited for the other's first fractals, and so starts before that ends."""


class Bound(IntEnum):
    """What decided how long a copy's transfer took."""

    NONE = 0
    HBM = 1
    L2_READ = 2
    L2_WRITE = 3
    READ_MISS = 4
    """This and the next three: the core's own bandwidth, for lines that L2 lacks or holds."""
    READ_HIT = 5
    WRITE_MISS = 6
    WRITE_HIT = 7
    INTERVAL = 8
    """The least time between copies."""
    BURSTS = 9
    RAGGED_READ = 10
    """This and the next: bursts that cover part of a 32-byte block."""
    RAGGED_WRITE = 11
    SCATTERED_WRITE = 12
    """Bursts that cover part of an L2 line, with gaps between them."""
    PAGE_WALK = 13
    CROWDING = 14
    """Latency, under the load of other cores' reads."""


@dataclass(frozen=True, eq=False)
class Timeline:
    """Times are predicted microseconds from the start of the task. Columns line up with the trace's rows.

    A row waits from `ready` to `start` and works from `start` to `end`. A WaitFlag, a barrier and a SyncAll
    therefore start when their wait is over. Copies on one pipe overlap, each starting during the latency of
    the one before, and a SetFlag on MTE2 starts when earlier reads are complete, after later ones may have.
    """

    ready: NDArray[np.float64]
    """When the row was issued and its pipe could have taken it."""
    start: NDArray[np.float64]
    end: NDArray[np.float64]
    blame: NDArray[np.int32]
    """The row that decided `start`, or -1."""
    cause: NDArray[np.uint8]
    core_start: NDArray[np.float64]
    core_end: NDArray[np.float64]
    busy: NDArray[np.float64]
    """By core and Pipe: time at work, as Huawei's profiler counts it. Scalar includes issuing every row."""
    waiting: NDArray[np.float64]
    """By core and Pipe: time held by a flag, a barrier, a full queue, SyncAll or an atomic."""
    time_us: float
    """Task duration, launch included."""
    stuck: NDArray[np.int64]
    """In a deadlock, the row on which each blocked pipe stands. Rows that never ran sit at `core_end`."""
    bound: NDArray[np.uint8]
    """A Bound for each row; NONE for all but copies."""
    placed: NDArray[np.int32]
    """By block: the physical core that ran it, or -1 if it never started."""
    cold_us: float = 0.0
    """How long each core fetched code into its cold caches, up to the `core_start` of its first block."""
    left: Residency | None = None
    """What L2 holds at the end, if a Residency said what it held at the start."""

    @property
    def on_core(self) -> NDArray[np.float64]:
        """By block: its time on the core as a profiler counts it, with the cold start of a core's first."""
        lengths = self.core_end - self.core_start
        lengths[np.unique(self.placed, return_index=True)[1]] += self.cold_us
        return lengths

    def in_window(self, rows: Any, window: tuple[float, float], waits: bool = False) -> NDArray[np.bool_]:
        """Whether each of `rows` works within a stretch of time or, with `waits`, at least waits there."""
        return (self.end[rows] >= window[0]) & ((self.ready if waits else self.start)[rows] <= window[1])
