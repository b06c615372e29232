"""The named buffers of UB, and how many bytes they reserve."""

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.trace import Trace
from npuscope.support.jit import compiled


def reserved_bytes(trace: Trace) -> NDArray[np.int64]:
    """For each core, the most UB that is reserved at once."""
    core, _, reserved = reservations(trace)
    most = np.zeros(trace.cores, np.int64)
    np.maximum.at(most, core, reserved)
    return most


def reservations(trace: Trace) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """Each time a buffer is taken or given up: the core, the row, and the bytes reserved from then on.

    Tensors at fixed addresses may overlap, and a byte counts once.
    """
    buffers = trace.buffers
    edges = np.unique([buffers["address"], buffers["address"] + buffers["bytes"]])
    first = np.searchsorted(edges, buffers["address"])
    end = np.searchsorted(edges, buffers["address"] + buffers["bytes"])
    row = np.concatenate([buffers["first_row"], np.maximum(buffers["end_row"], buffers["first_row"] + 1)])
    core = np.tile(buffers["core"], 2)
    change = np.repeat([1, -1], len(buffers))
    order = np.lexsort((change, row, core))
    buffer = order % max(len(buffers), 1)
    reserved = np.empty(len(order), np.int64)
    _sweep(edges, first[buffer], end[buffer], change[order], np.zeros(len(edges), np.int64), reserved)
    return core[order], row[order], reserved


@compiled
def _sweep(
    edges: NDArray[np.int64],
    first: NDArray[np.int64],
    end: NDArray[np.int64],
    change: NDArray[np.int64],
    holders: NDArray[np.int64],
    reserved: NDArray[np.int64],
) -> None:
    total = 0
    for event in range(len(change)):
        for piece in range(first[event], end[event]):
            before = holders[piece]
            holders[piece] += change[event]
            if before == 0 or holders[piece] == 0:
                total += change[event] * (edges[piece + 1] - edges[piece])
        reserved[event] = total
