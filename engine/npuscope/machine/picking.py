"""Picks the rows of some forms out of a trace, with no memory for each of the rest."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.trace import Trace
from npuscope.support import spill
from npuscope.support.jit import compiled


def picked_pieces(
    trace: Trace, chosen_forms: NDArray[np.bool_], among: slice = slice(None)
) -> Iterator[NDArray[np.int64]]:
    """In order, and none of them empty."""
    if not chosen_forms.any():
        return
    chosen, (first, end, _) = np.ascontiguousarray(chosen_forms), among.indices(len(trace))
    found = np.empty(min(spill.PIECE, end - first), np.int64)
    for piece in spill.pieces(first, end):
        if count := _pick(trace.form[piece], chosen, piece.start, found):
            yield found[:count].copy()


def picked(trace: Trace, chosen_forms: NDArray[np.bool_], among: slice = slice(None)) -> NDArray[np.int64]:
    return spill.joined(picked_pieces(trace, chosen_forms, among), np.int64, len(trace))


@compiled
def _pick(form: NDArray[np.int32], chosen: NDArray[np.bool_], first: int, found: NDArray[np.int64]) -> int:
    count = 0
    for index in range(len(form)):
        if chosen[np.uint32(form[index])]:
            found[count], count = first + index, count + 1
    return count
