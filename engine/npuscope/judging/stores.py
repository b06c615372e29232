"""What a kernel did to one GM tensor: which elements it stored to, and whether it read them first."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.work import rows_of
from npuscope.frontends.parameters import JUNK_BYTE
from npuscope.machine.trace import Trace, split_gm
from npuscope.machine.views import ADDRESS, gm_reach, joined


def tensor_number(trace: Trace, name: str) -> int:
    """The trace names a tensor that is passed twice by its first name."""
    named = next(tensor for tensor in trace.tensors if tensor.name == name)
    return next(
        number
        for number, tensor in enumerate(trace.tensors)
        if tensor is named or (named.initial is not None and tensor.initial is named.initial)
    )


def accesses(trace: Trace, name: str, *, stores: bool) -> NDArray[np.int64]:
    """The rows that store to a tensor, or else those that load from it."""
    rows = rows_of(trace, (gm_reach(trace.views) > 0) & ((trace.forms["writes_gm"] > 0) == stores))
    return rows[split_gm(trace.address[rows])[0] == tensor_number(trace, name)]


def role_of_written(trace: Trace, name: str) -> Literal["input", "output", "scratch"]:
    """An input is read before it is written, scratch after, and an output never."""
    if trace.tensors[tensor_number(trace, name)].initial is None:
        return "output"
    loads, stores = (accesses(trace, name, stores=each) for each in (False, True))
    if not len(loads) or not len(stores):
        return "input"
    return "input" if _first_made(trace, loads) < _first_made(trace, stores) else "scratch"


def _first_made(trace: Trace, rows: NDArray[np.int64]) -> tuple[int, int]:
    """The turn and the row of the earliest of some sorted rows."""
    firsts = np.append(rows, len(trace))[np.searchsorted(rows, trace.turns[:, 1])]
    turn = int(np.argmax(firsts < trace.turns[:, 2]))
    return turn, int(firsts[turn])


def never_stored(trace: Trace, name: str, array: NDArray[Any]) -> NDArray[np.bool_]:
    """The elements of a tensor, whose final contents are `array`, that no instruction stores any byte of."""
    rows = accesses(trace, name, stores=True)
    in_gm = joined(trace.views[:, ADDRESS])
    bursts, pitch, length = (in_gm[name][trace.form[rows]] for name in ("rounds", "pitch", "length"))
    within = np.arange(bursts.sum()) - np.repeat(np.cumsum(bursts) - bursts, bursts)
    starts = np.repeat(split_gm(trace.address[rows])[1], bursts) + within * np.repeat(pitch, bursts)
    ends = -(-(starts + np.repeat(length, bursts)) // array.itemsize)
    order = np.argsort(starts, kind="stable")
    # A gap runs from the furthest end so far to the next start.
    gap_ends = np.append(starts[order] // array.itemsize, array.size).clip(0, array.size)
    gap_starts = np.append(0, np.maximum.accumulate(ends[order])).clip(0, gap_ends)
    edges = np.stack([gap_starts, gap_ends], axis=1)[gap_starts < gap_ends].ravel()
    stretches = np.diff(np.r_[0, edges, array.size])
    return np.repeat(np.arange(len(stretches)) % 2 == 1, stretches).reshape(array.shape)


def left_as_junk(trace: Trace, name: str, array: NDArray[Any]) -> NDArray[np.bool_]:
    """The elements that hold the junk that the tensor started with."""
    none = np.zeros(array.shape, bool)
    if not trace.tensors[tensor_number(trace, name)].junk:
        return none
    gaps = never_stored(trace, name, array)
    # If a gap holds anything else, the kernel stores in a way that the trace does not show.
    return gaps if gaps.any() and (array[gaps].view(np.uint8) == JUNK_BYTE).all() else none
