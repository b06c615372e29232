"""Packs rows while a kernel runs, and unpacks them into the trace's columns.

Most rows have no address and three small numbers, and take one word. Any other is a mark and the row itself.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.state import ROW
from npuscope.machine.units.memory import move_bytes
from npuscope.support.jit import compiled, view

Columns = tuple[NDArray[Any], ...]
COLUMNS = {name: ROW[name] for name in ("form", "address", "value", "scalar_ops", "float_ops")}

_ROW_BYTES = ROW.itemsize
MOST_WORDS = 1 + _ROW_BYTES // 4
"""Of a packed row."""

_WHOLE_ROW = 1 << 31


def dense_of(columns: Columns) -> Columns:
    """Those that are written for every row. The others' pages of zeros cost nothing while they are not."""
    form, _, value, scalar_ops, _ = columns
    return form, value, scalar_ops


@compiled
def pack_rows(buffer: int, count: int, packed: int) -> int:
    """From one address to another. Returns the number of words."""
    rows, words, at = view(buffer, count, ROW), view(packed, count * MOST_WORDS, np.uint32), 0
    for index in range(count):
        row = rows[index]
        if row.address | row.float_ops | row.value >> 8 | row.scalar_ops >> 8 | row.form >> 15:
            words[at] = _WHOLE_ROW
            move_bytes(packed + 4 * at + 4, buffer + index * _ROW_BYTES, _ROW_BYTES)
            at += MOST_WORDS
        else:
            words[at] = row.form << 16 | row.scalar_ops << 8 | row.value
            at += 1
    return at


@compiled
def unpack_rows(packed: int, first: int, end: int, renumbered: NDArray[np.int32], columns: Columns) -> None:
    """Into columns of zeros."""
    form, address, value, scalar_ops, float_ops = columns
    for number in range(first, end):
        at, word = np.uint64(number), view(packed, 1, np.uint32)[0]
        if word == _WHOLE_ROW:
            row = view(packed + 4, 1, ROW)[0]
            form[at], value[at], scalar_ops[at] = renumbered[row.form], row.value, row.scalar_ops
            if row.address:
                address[at] = row.address
            if row.float_ops:
                float_ops[at] = row.float_ops
            packed += 4 * MOST_WORDS
        else:
            form[at], value[at], scalar_ops[at] = renumbered[word >> 16], word & 255, word >> 8 & 255
            packed += 4
