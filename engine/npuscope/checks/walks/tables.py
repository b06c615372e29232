"""The records that the walks read and fill, and the index from an address to its cell.

A cell is a stretch of bytes inside which no access begins or ends, so one state stands for all of them.
"""

from enum import IntEnum, IntFlag
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.units.memory import count_bits
from npuscope.support.jit import compiled, inlined


class Use(IntFlag):
    """What an operand does, and which checks look at it."""

    WRITES = 1
    RACES = 2
    BOUNDS = 4
    JUNK = 8
    SPOILS = 16
    """It is left holding junk, as a reduction's work tensor is."""
    PEER = 32
    """It is in the memory of another core of the block."""


class Hazard(IntEnum):
    RAW = 0
    WAR = 1
    WAW = 2
    SET_TWICE = 3
    LEFT_SET = 4
    STALE = 5


WRITES, RACES, BOUNDS, JUNK, SPOILS, PEER = map(int, Use)
RAW, WAR, WAW, SET_TWICE, LEFT_SET, STALE = map(int, Hazard)
HEAD_START = 8
"""Added to a hazard with a scalar store, if work that was issued after that store is known to be complete."""

_OPERAND_FIELDS = ("uses", "site", "base", "first", "end", "by_address", "by_value", "taint")
OPERAND = np.dtype([(name, np.int32) for name in _OPERAND_FIELDS])
"""`ranges[first:end]` past `base`. A row moves them by its address, or lengthens them by its value.

Unless `taint` is zero, it is the shadow that they have after the row."""

EVENT = np.dtype([("address", np.int64), ("hazard", np.int32), ("later", np.int32), ("earlier", np.int32)])


class Cells(NamedTuple):
    edges: NDArray[np.uint64]
    """A bit for each byte, set where a cell begins."""
    before: NDArray[np.int32]
    """The cells that begin before each word of `edges`."""
    starts: NDArray[np.int64]
    """Each cell's first byte, and then the end of the last."""


class Footprints(NamedTuple):
    """What every form touches locally. Form `f` has the operands `first[f]` up to `first[f + 1]`."""

    first: NDArray[np.int32]
    operands: NDArray[Any]
    ranges: NDArray[np.int32]


class Rows(NamedTuple):
    form: NDArray[np.int32]
    address: NDArray[np.int64]
    value: NDArray[np.int64]


@inlined
def cut(edges: NDArray[np.uint64], address: int) -> None:
    edges[address >> 6] |= np.uint64(1) << np.uint64(address & 63)


@inlined
def cell_at(cells: Cells, address: int) -> int:
    word = np.uint64(address) >> np.uint64(6)
    return cells.before[word] + count_bits(cells.edges[word] << np.uint64(63 - (address & 63))) - 1


@inlined
def bytes_at(touched: Footprints, operand: Any, piece: int, rows: Rows, row: int) -> tuple[int, int]:
    start, end = operand.base + touched.ranges[piece, 0], operand.base + touched.ranges[piece, 1]
    if operand.by_address:
        return start + rows.address[row], end + rows.address[row]
    return start, end + operand.by_value * rows.value[row] if operand.by_value else end


@inlined
def record(events: NDArray[Any], count: int, hazard: int, later: int, earlier: int, address: int) -> int:
    """Events past the end of the array are only counted."""
    if count < len(events):
        event = events[count]
        event.hazard, event.later, event.earlier, event.address = hazard, later, earlier, address
    return count + 1


def no_edges(nbytes: int) -> NDArray[np.uint64]:
    edges = np.zeros(nbytes // 64 + 1, np.uint64)
    for address in (0, nbytes):
        cut(edges, address)
    return edges


def index_cells(edges: NDArray[np.uint64]) -> Cells:
    count = int(np.bitwise_count(edges).sum(dtype=np.int64))
    cells = Cells(edges, np.empty(len(edges), np.int32), np.empty(count, np.int64))
    _index(cells)
    return cells


@compiled
def _index(cells: Cells) -> None:
    count, one = 0, np.uint64(1)
    for word in range(len(cells.edges)):
        cells.before[word], bits = count, cells.edges[word]
        while bits:
            cells.starts[count] = 64 * word + count_bits(~bits & (bits - one))
            bits &= bits - one
            count += 1


@compiled
def cut_local(edges: NDArray[np.uint64], touched: Footprints, rows: Rows, varies: NDArray[np.bool_]) -> None:
    """Only the forms that `varies` marks are cut row by row. GetValue needs no cell of its own."""
    for operand in touched.operands:
        if not operand.by_address:
            for piece in range(operand.first, operand.end):
                cut(edges, operand.base + touched.ranges[piece, 0])
                cut(edges, operand.base + touched.ranges[piece, 1])
    for row in range(len(rows.form)):
        form = rows.form[row]
        if varies[form]:
            for index in range(touched.first[form], touched.first[form + 1]):
                operand = touched.operands[index]
                start, end = bytes_at(touched, operand, operand.first, rows, row)
                cut(edges, start)
                cut(edges, end)
