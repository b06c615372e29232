"""The rows that one core has issued so far."""

from bisect import bisect_right
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.state import ROW
from npuscope.machine.units.packing import COLUMNS, MOST_WORDS, Columns, pack_rows, unpack_rows
from npuscope.support.spill import Tape


class IssuedRows:
    """The latest are in `buffer`, which the machine fills. Earlier ones are packed, on the launch's tape."""

    def __init__(self, tape: Tape) -> None:
        self.buffer: NDArray[Any] = np.empty(0, ROW)
        self._tape = tape
        self._parts: list[int] = []
        self._edges = [0]
        """The first row of each part, and then that of the buffer."""

    @property
    def packed(self) -> int:
        return self._edges[-1]

    def pack(self, end: int, room: int, of_launch: int) -> None:
        """Pack those up to `end`, and leave a buffer with `room`. All cores have issued `of_launch`."""
        if count := end - self.packed:
            words = np.empty(count * MOST_WORDS, np.uint32)
            used = pack_rows(self.buffer.ctypes.data, count, words.ctypes.data)
            self._parts.append(self._tape.append(words[:used].copy(), of_launch))
            self._edges.append(end)
        if room != len(self.buffer):
            self.buffer = np.empty(room, ROW)

    def between(self, first: int, end: int, forms: int) -> NDArray[Any]:
        """`forms` is how many the decoder has."""
        found = [self.buffer[:0]]
        for index in range(bisect_right(self._edges, first) - 1, len(self._edges)):
            if (start := self._edges[index]) >= end:
                break
            found.append(self._unpacked(index, forms)[max(first - start, 0) : end - start])
        return np.concatenate(found)

    def rewind(self, end: int, forms: int) -> None:
        """Make the buffer that which holds the row `end`."""
        if end < self.packed:
            index = bisect_right(self._edges, end) - 1
            self.buffer = self._unpacked(index, forms)
            del self._parts[index:], self._edges[index + 1 :]

    def unpack_into(self, columns: Columns, first: int, renumbered: NDArray[np.int32]) -> None:
        """All that are packed, from the row `first` of the columns on."""
        for part, start, end in zip(self._parts, self._edges, self._edges[1:], strict=False):
            words = self._tape.part(part)
            unpack_rows(words.ctypes.data, first + start, first + end, renumbered, columns)

    def _unpacked(self, index: int, forms: int) -> NDArray[Any]:
        if index == len(self._parts):
            return self.buffer
        words, count = self._tape.part(self._parts[index]), self._edges[index + 1] - self._edges[index]
        columns = tuple(np.zeros(count, dtype) for dtype in COLUMNS.values())
        unpack_rows(words.ctypes.data, 0, count, np.arange(forms, dtype=np.int32), columns)
        rows = np.empty(count, ROW)
        for name, column in zip(COLUMNS, columns, strict=True):
            rows[name] = column
        return rows
