"""The named buffers of each memory, and how many bytes they reserve."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.architecture import Memory
from npuscope.machine.trace import Trace
from npuscope.support.jit import compiled

CUBE_FILLED = (Memory.L1, Memory.L0A, Memory.L0B, Memory.L0C, Memory.BIAS, Memory.FIXPIPE)
"""The Cube core's memories that a kernel shares out."""


def memories_of(trace: Trace, core: int) -> tuple[Memory, ...]:
    """Those of a core that are shown. The Cube's two small tables are, only if the kernel uses them."""
    if not trace.mix.is_cube(core):
        return (Memory.UB,)
    return tuple(each for each in CUBE_FILLED if each <= Memory.L0C or each in trace.views["memory"])


def buffers_in(trace: Trace, memory: Memory, core: int | None = None) -> NDArray[Any]:
    """With addresses that count from the start of that memory."""
    buffers = trace.buffers if core is None else trace.buffers[trace.buffers["core"] == core]
    if not trace.mix.cubes and memory is Memory.UB:
        return buffers
    buffers = buffers[trace.space.memory_at(buffers["address"]) == memory]
    buffers["address"] -= trace.space.starts[memory]
    return buffers


def reserved_figures(trace: Trace) -> dict[str, NDArray[np.int64]]:
    """`reserved_bytes` of the UB, and of the Cube's memories if the launch has any, under their keys."""
    memories = (Memory.UB, *CUBE_FILLED * trace.mix.cubes)
    return {reserved_key(memory): reserved_bytes(trace, memory) for memory in memories}


def reserved_key(memory: Memory) -> str:
    return f"{memory.name.lower()}_reserved_bytes"


RESERVED_KEYS = tuple(map(reserved_key, (Memory.UB, *CUBE_FILLED)))


def reserved_bytes(trace: Trace, memory: Memory = Memory.UB) -> NDArray[np.int64]:
    """For each core, the most of a memory that is reserved at once."""
    core, _, reserved = reservations(trace, memory)
    most = np.zeros(trace.cores, np.int64)
    np.maximum.at(most, core, reserved)
    return most


def reservations(
    trace: Trace, memory: Memory = Memory.UB
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """Each time a buffer is taken or given up: the core, the row, and the bytes reserved from then on.

    Tensors at fixed addresses may overlap, and a byte counts once.
    """
    buffers = buffers_in(trace, memory)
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
