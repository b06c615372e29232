"""The accesses to shared memory that happens-before leaves unordered, on one core or on two."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.checks.walks.handoffs import Views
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
        # Where views hold its core and its pipe, and its place in `Views.seen`.
        *((name, np.int32) for name in ("block", "column", "lane", "timed")),
        # A read stands for the earlier ones of its party.
        ("party", np.int32),
        # Whether the compiler makes it wait for its core's other pipes.
        ("auto_sync", np.int32),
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
def _ordered(first: Any, second: Any, views: Views) -> bool:
    if first.done_epoch < second.epoch:
        return True
    if first.core == second.core:
        if first.cleaned_row >= 0 and second.cleaned_row >= 0:
            return True
        if second.auto_sync and first.pipe != _SCALAR:
            return first.row < second.row
        if first.done_row <= (second.row if first.pipe == _SCALAR else second.clock[first.pipe]):
            return True
    known = -1
    for chain in range(views.seen.shape[1]):
        view = views.seen[second.timed, chain]
        known = max(known, views.far[views.far_of[view], first.column, first.lane])
        if first.block == second.block:
            known = max(known, views.near[view, first.lane])
    return first.done_row <= known


@compiled
def walk_cores(
    accesses: NDArray[Any],
    line_loads: NDArray[Any],
    cells: Cells,
    last: NDArray[np.int32],
    views: Views,
    reported: NDArray[np.int32],
    events: NDArray[Any],
) -> int:
    """`last[cell]` has, for each kind but WRITE, the latest accesses of a few parties; and then the writer.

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
                    if _ordered(other, access, views):
                        if load.row == access.row or _ordered(other, load, views):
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
                        if moved < 0 or accesses[moved].party == access.party:
                            break
                cell += 1
    return count
