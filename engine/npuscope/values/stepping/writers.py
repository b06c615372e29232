"""Which instruction last wrote each byte of a core's memories. It follows from the trace alone."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.checks.operands import footprints
from npuscope.checks.walks.tables import Use
from npuscope.machine.trace import ABSENT, Trace

Rows = NDArray[np.int64]

_PIECE = 1 << 17
_SHORT = 32
"""Ranges of up to this many bytes are marked all at once, and longer ones each by itself."""


class Writers:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        touched = footprints(trace)
        uses = touched.operands["uses"]
        chosen = np.flatnonzero((uses & Use.WRITES > 0) & (uses & Use.RACES > 0))
        self._operands, self._ranges = touched.operands[chosen], touched.ranges
        self._first = np.searchsorted(chosen, touched.first)
        form = np.repeat(np.arange(len(trace.forms)), np.diff(self._first))
        self._by_address, self._by_value = np.zeros((2, len(trace.forms)), bool)
        self._by_address[form] = self._operands["by_address"] > 0
        self._by_value[form] = self._operands["by_value"] > 0

    def after(self, earlier: Rows, first: int, end: int) -> NDArray[np.int32]:
        """By byte, the last of `earlier` and of the rows from `first` up to `end` to write it, or ABSENT."""
        rows = earlier
        for start in range(first, end, _PIECE):
            rows = self._not_repeated(np.concatenate([rows, np.arange(start, min(start + _PIECE, end))]))
        is_cube = self._trace.mix.is_cube(self._trace.core_of(first))
        writer = np.full(self._trace.local_bytes if is_cube else self._trace.ub_bytes, ABSENT, np.int32)
        self.mark(writer, rows)
        return writer

    def mark(self, writer: NDArray[np.int32], rows: Rows) -> None:
        """Enter `rows` in `writer`, where it has no later row."""
        trace, form = self._trace, self._trace.form[rows]
        of_row, operand = _expanded(self._first[form], self._first[form + 1])
        rows, operands = rows[of_row], self._operands[operand]
        base = operands["base"] + operands["by_address"] * trace.address[rows]
        longer = operands["by_value"] * trace.value[rows]
        # In pieces, since one masked instruction may have thousands of ranges.
        pieces = np.cumsum(operands["end"] - operands["first"]) // _PIECE
        for piece in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(pieces)) + 1):
            index, each = _expanded(operands["first"][piece], operands["end"][piece])
            index = piece[index]
            starts = base[index] + self._ranges[each, 0]
            ends = np.minimum(base[index] + self._ranges[each, 1] + longer[index], len(writer))
            _mark_ranges(writer, starts, np.maximum(ends, starts), rows[index].astype(np.int32))

    def _not_repeated(self, rows: Rows) -> Rows:
        """Of rising `rows`, those that write bytes that no later one writes in just the same way."""
        trace, form = self._trace, self._trace.form[rows]
        last = np.full(len(trace.forms), ABSENT)
        last[form] = rows
        varies = self._by_address | self._by_value
        fixed = last[(last >= 0) & (np.diff(self._first) > 0) & ~varies]
        rows = rows[varies[form]][::-1]
        form = trace.form[rows]
        detail = np.where(self._by_address[form], trace.address[rows], trace.value[rows])
        _, latest = np.unique(detail * len(trace.forms) + form, return_index=True)
        return np.sort(np.concatenate([fixed, rows[latest]]))


def surviving(writer: NDArray[np.int32]) -> Rows:
    """The rows that `writer` names: all that it takes to work it out again."""
    rows = np.unique(writer[np.flatnonzero(np.diff(writer, prepend=ABSENT))])
    return rows[rows >= 0].astype(np.int64)


def _expanded(firsts: NDArray[Any], ends: NDArray[Any]) -> tuple[Rows, Rows]:
    """Every number of every range, after the index of its range."""
    lengths = ends - firsts
    index = np.repeat(np.arange(len(lengths)), lengths)
    return index, np.arange(len(index)) + (ends - np.cumsum(lengths))[index]


def _mark_ranges(writer: NDArray[np.int32], starts: Rows, ends: Rows, rows: NDArray[np.int32]) -> None:
    short = ends - starts <= _SHORT
    index, byte = _expanded(starts[short], ends[short])
    np.maximum.at(writer, byte, rows[short][index])
    for start, end, row in np.column_stack([starts, ends, rows])[~short].tolist():
        np.maximum(writer[start:end], row, out=writer[start:end])
