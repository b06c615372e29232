"""The scheduler's working state, as flat arrays that compiled code can use. All times are microseconds."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.timing.timeline import Bound

PENDING = 0x80
"""Set in a row's `cause` until its end is known."""
NOBODY = -1

LINE_SHIFT = 9
LINE = 1 << LINE_SHIFT
"""Bytes of an L2 line."""
PAGE_SHIFT = 21
"""Tensors are taken to lie in huge pages of 2 MiB, which aclrtMalloc prefers."""
SCALAR_LINE_SHIFT = 6
SCALAR_LINES = 512
"""The scalar unit's data cache: 32 KiB in lines of 64 bytes."""


class Kind(IntEnum):
    """How the scheduler treats a row."""

    WORK = 0
    SET = 1
    WAIT = 2
    BARRIER = 3
    READ = 4
    WRITE = 5
    UB_ACCESS = 6
    GM_ACCESS = 7
    CLEAN_CACHE = 8
    DRAIN = 9
    SYNC_ALL = 10


class Line(IntEnum):
    """What L2 holds of a line."""

    ABSENT = 0
    CLEAN = 1
    DIRTY = 2


class Queue(IntEnum):
    """The event heaps: one for events at known times, and one for each resource that cores share."""

    TIMED = 0
    HBM = Bound.HBM
    L2_READ = Bound.L2_READ
    L2_WRITE = Bound.L2_WRITE


def _record(floats: str, integers: str) -> np.dtype[Any]:
    fields = [(name, "f8") for name in floats.split()] + [(name, "i8") for name in integers.split()]
    return np.dtype(fields, align=True)


COST = _record(
    "issue duration latency busy scale interval bursts rows miss hit l2 shared scattered overlap",
    "kind pipe flag blocks_scalar",
)
"""A form: the scalar time to issue it, its time on its pipe and from then to its result, the part that the
profiler counts, and the factor on its source line. A wait for other cores has no `flag`.

A copy takes `rows` longer than its bytes, and at least `interval` and `bursts`. `miss` and `hit` are the
core's time for a byte, `l2` is L2's, and `shared` the factor on a read that another core is making. With
unitFlag, an instruction may start `overlap` before the end of what it waits for."""

RATES = _record(
    "scalar_op float_op gm_access flag first_launch block_launch core_start"
    " hbm cross_flag miss_latency hit_latency write_latency"
    " atomic mixed_write_cost pure_write_cost request_bytes misaligned_bytes"
    " page_walk crowding ragged_read ragged_write",
    "depth alignment write_back_bytes auto_sync pipes block_cores",
)
"""A chip's figures in the scheduler's units: bandwidths are microseconds a byte."""

CORE = _record("clock", "block row end_row blame cause held_by at_sync polling polled awake evicted idle")
"""A physical core. Its scalar pipe has reached `row` at `clock`, running freely since the row `blame`.
`evicted` counts the dirty bytes that its reads pushed out of L2 and that are not yet written back.
It is `polling` for so many rows of other cores, the last being `polled`. The first core of a block counts how
many of that block's are `idle`."""

LANE = _record(
    "free done busy_until transfer_end latency",
    "issued taken free_row done_row copy parts reading ticket waits_for releasing",
)
"""One pipe of one core. It can start a row at `free`, and all that it started is complete at `done`.
`copy` is the row that it is transferring, which still needs `parts` shared resources."""

FLAG = _record("", "raised oldest")
SERVER = _record("at served", "count")
"""A shared resource. Up to the time `at`, a job present from the start would have been `served` so long."""
EVENT = _record("key", "lane")
TALLY = _record("", "cursor hbm_reads tickets awake")


class Rows(NamedTuple):
    """The trace's columns, what they cost, and the timeline's columns."""

    first_row: NDArray[np.int64]
    form: NDArray[np.int32]
    address: NDArray[np.int64]
    scalar_ops: NDArray[np.uint32]
    float_ops: NDArray[np.uint32]
    forms: NDArray[Any]
    views: NDArray[Any]
    costs: NDArray[Any]
    polls: NDArray[np.int64]
    writers: NDArray[np.int64]
    ready: NDArray[np.float64]
    start: NDArray[np.float64]
    end: NDArray[np.float64]
    blame: NDArray[np.int32]
    cause: NDArray[np.uint8]
    bound: NDArray[np.uint8]


class Cores(NamedTuple):
    """Physical cores and their pipes (lane `PIPE_SLOTS * core + pipe`), then results by block."""

    cores: NDArray[Any]
    lanes: NDArray[Any]
    queues: NDArray[np.int32]
    """By lane, a ring of the rows issued to it. Its length is a power of two."""
    flags: NDArray[Any]
    scalar_cache: NDArray[np.int64]
    awake: NDArray[np.int64]
    """A stack of the cores that may be able to go on."""
    placed: NDArray[np.int32]
    core_start: NDArray[np.float64]
    core_end: NDArray[np.float64]
    busy: NDArray[np.float64]
    waiting: NDArray[np.float64]


class Memory(NamedTuple):
    """What the cores share."""

    servers: NDArray[Any]
    events: NDArray[Any]
    """By Queue, a binary heap."""
    first_line: NDArray[np.int64]
    """By tensor. Line 0 stands for whatever L2 held before the launch."""
    lines: NDArray[np.uint8]
    residents: NDArray[np.int32]
    """The lines in L2, a ring with the oldest at the tally's `cursor`."""
    first_page: NDArray[np.int64]
    """By tensor."""
    walked: NDArray[np.bool_]
    """By page: whether the TLB has it."""
