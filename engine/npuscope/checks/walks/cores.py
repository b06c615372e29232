"""The GM accesses that happens-before leaves unordered, between cores and between one core's pipes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.checks.walks.tables import RAW, STALE, WAR, WAW, Cells, cell_at, cut, record
from npuscope.machine.architecture import PIPE_SLOTS, Pipe
from npuscope.support.jit import compiled, inlined

COPY_READ, SCALAR_READ, ATOMIC, WRITE = range(4)
_SCALAR = int(Pipe.SCALAR)

ACCESS = np.dtype(
    [
        *((name, np.int64) for name in ("start", "pitch", "length")),
        *((name, np.int32) for name in ("rounds", "kind", "row", "site", "core", "pipe", "epoch")),
        # A SetValue is done only when the scalar cache is written back.
        *((name, np.int32) for name in ("done_row", "done_epoch")),
        # For an access through that cache, the row that next cleans its line; for any other, -1.
        ("cleaned_row", np.int32),
        # Set by the walk: whether it reads or updates bytes that no plain store has written.
        ("finds_unwritten", np.int32),
        # Where views hold its core and its pipe, and the views that its core has gained by polling.
        ("column", np.int32),
        ("lane", np.int32),
        ("views", np.int32, (2,)),
        ("clock", np.int32, (PIPE_SLOTS,)),
    ]
)
"""`start` counts through the written tensors laid end to end. `epoch` is the SyncAll calls before it."""


@compiled
def cut_gm(edges: NDArray[np.uint64], accesses: NDArray[Any]) -> None:
    for access in accesses:
        for burst in range(access.rounds):
            cut(edges, access.start + burst * access.pitch)
            cut(edges, access.start + burst * access.pitch + access.length)


@inlined
def _ordered(first: Any, second: Any, views: NDArray[np.int32], auto_sync: bool) -> bool:
    if first.done_epoch < second.epoch:
        return True
    if first.core == second.core:
        if first.cleaned_row >= 0 and second.cleaned_row >= 0:
            return True
        if second.pipe == _SCALAR and auto_sync and first.pipe != _SCALAR:
            return first.row < second.row
        if first.done_row <= (second.row if first.pipe == _SCALAR else second.clock[first.pipe]):
            return True
    column, lane = first.column, first.lane
    return first.done_row <= max(views[second.views[0], column, lane], views[second.views[1], column, lane])


@compiled
def walk_cores(
    accesses: NDArray[Any],
    line_loads: NDArray[Any],
    cells: Cells,
    last: NDArray[np.int32],
    views: NDArray[np.int32],
    reported: NDArray[np.int32],
    auto_sync: bool,
    events: NDArray[Any],
) -> int:
    """`last[cell]` has, for each kind but WRITE, the latest accesses of a few cores; and then the writer.

    `line_loads` has, for an access that sees its cache line as it was earlier, the one that loaded it.
    Returns the number of events, which name accesses and not rows.
    """
    width = (last.shape[1] - 1) // WRITE
    writer, count = WRITE * width, 0
    for index in range(len(accesses)):
        access = accesses[index]
        kind, load = access.kind, line_loads[index]
        for burst in range(access.rounds):
            start = access.start + burst * access.pitch
            cell = cell_at(cells, start)
            while cells.starts[cell] < start + access.length:
                access.finds_unwritten |= kind != WRITE and last[cell, writer] < 0
                for slot in range(ATOMIC * width if kind < ATOMIC else 0, writer + 1):
                    if last[cell, slot] < 0:
                        continue
                    other = accesses[last[cell, slot]]
                    if kind == other.kind == ATOMIC:
                        continue
                    hazard = RAW if kind < ATOMIC else WAR if other.kind < ATOMIC else WAW
                    if _ordered(other, access, views, auto_sync):
                        if load.row == access.row or _ordered(other, load, views, auto_sync):
                            continue
                        hazard = STALE
                    cause = 2 * other.site + (other.core == access.core)
                    if reported[cause] != index:
                        reported[cause] = index
                        count = record(events, count, hazard, index, last[cell, slot], cells.starts[cell])
                if kind == WRITE:
                    for slot in range(writer):
                        last[cell, slot] = -1
                    last[cell, writer] = index
                else:
                    moved = index
                    for slot in range(kind * width, (kind + 1) * width):
                        moved, last[cell, slot] = last[cell, slot], moved
                        if moved < 0 or accesses[moved].core == access.core:
                            break
                cell += 1
    return count
