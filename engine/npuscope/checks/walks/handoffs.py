"""What a core learns of other cores' progress, by each poll and each cross-core flag that it waits for.

A view has, for each core and lane, the last row that is known to be complete. Most flags stay within their
block, so a view has its own copy only of that block's part, and shares the rest with other views.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.architecture import PIPE_SLOTS
from npuscope.support.jit import compiled, inlined

SIGNALS = PIPE_SLOTS
"""The lane of the copies that polls wait for. Seeing one land says nothing of the copies before it."""
LANES = SIGNALS + 1
"""Of one core: its pipes, and then that."""

EDGE = np.dtype(
    [
        *((name, np.int32) for name in ("makes", "previous", "is_near", "source", "column", "member")),
        ("complete", np.int32, (LANES,)),
    ]
)
"""One set or store that a wait needed. The wait `makes` a view, from the `previous` one of its core. The rest
is about the sender: whether it is of the same block, its place in `Views.seen`, and where views hold it."""


class Views(NamedTuple):
    """View 0, part 0 of `far` and its column 0 show nothing."""

    seen: NDArray[np.int32]
    """For each row that has a clock, the views that its core had gained when it started."""
    near: NDArray[np.int32]
    """By view, and by the lanes of the cores of its own block."""
    far_of: NDArray[np.int32]
    far: NDArray[np.int32]
    """By a view's `far_of`, a block's column, and the lanes of that block's cores."""


@inlined
def _raise_to(rows: NDArray[np.int32], first: int, others: NDArray[np.int32]) -> None:
    for lane in range(len(others)):
        rows[first + lane] = max(rows[first + lane], others[lane])


@inlined
def _raise_far(far: NDArray[np.int32], part: int, other: int) -> None:
    for column in range(far.shape[1]):
        _raise_to(far[part, column], 0, far[other, column])


@compiled
def merge_views(edges: NDArray[Any], views: Views) -> bool:
    """The edges are in the machine's order. Returns whether `far` had room."""
    near, far_of, far = views.near, views.far_of, views.far
    new, first = 1, 0
    while first < len(edges):
        view, previous, end = edges[first].makes, edges[first].previous, first
        newest, is_shared = far_of[previous], True
        _raise_to(near[view], 0, near[previous])
        while end < len(edges) and edges[end].makes == view:
            edge = edges[end]
            is_shared &= edge.is_near != 0
            if edge.is_near:
                _raise_to(near[view], edge.member * LANES, edge.complete)
            for other in views.seen[edge.source]:
                if edge.is_near:
                    _raise_to(near[view], 0, near[other])
                is_shared &= far_of[other] == 0 or newest == 0 or far_of[other] == newest
                newest = max(newest, far_of[other])
            end += 1
        far_of[view] = newest
        if not is_shared:
            if new == len(far):
                return False
            _raise_far(far, new, far_of[previous])
            for index in range(first, end):
                edge = edges[index]
                if not edge.is_near:
                    _raise_to(far[new, edge.column], edge.member * LANES, edge.complete)
                for other in views.seen[edge.source]:
                    if far_of[other]:
                        _raise_far(far, new, far_of[other])
                    if not edge.is_near:
                        _raise_to(far[new, edge.column], 0, near[other])
            adds = False
            for column in range(far.shape[1]):
                for lane in range(far.shape[2]):
                    adds |= far[new, column, lane] != far[newest, column, lane]
            if adds:
                far_of[view], new = new, new + 1
            for column in range(0 if adds else far.shape[1]):
                for lane in range(far.shape[2]):
                    far[new, column, lane] = -1
        first = end
    return True
