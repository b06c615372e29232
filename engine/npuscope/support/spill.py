"""Arrays that grow with a trace: in memory for a short one, and in mapped files for a long one.

Either way they are plain arrays. What NumPy makes of one is in memory, so work on them in `pieces`.
"""

import os
import re
import sys
import threading
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from npuscope.support import disk
from npuscope.support.errors import InputError
from npuscope.support.mappings import mapped
from npuscope.support.translation import tr

LONG = 10_000_000
"""Rows, beyond which a trace goes to disk."""
PIECE = 1 << 18
WORTH_A_FILE = 8 << 20
"""Bytes. Smaller arrays stay in memory even for a long trace."""

ROW_BYTES = 62
"""In the trace, the timeline and the map of tiles."""


def is_long(rows: int) -> bool:
    """Only Linux both reserves a file's blocks and takes mapped pages back."""
    return rows > LONG and sys.platform == "linux"


def require_room(rows: int) -> None:
    """Refuse a run of so many rows that its disk cannot hold it."""
    if is_long(rows):
        disk.require_room(rows * ROW_BYTES)


def require_memory(nbytes: int, rows: int) -> None:
    """Refuse what cannot go to disk, if it would take more than there is. A short trace's always fits."""
    if is_long(rows) and nbytes > (free := _free_memory()):
        raise InputError(
            tr(
                "This analysis of so long a run needs about {needed:,.1f} GB of memory, and {free:,.1f} GB "
                "is free. Use a smaller input, or larger tiles.",
                needed=nbytes / 1e9,
                free=free / 1e9,
            )
        )


def _free_memory() -> int:
    return 1024 * int(re.findall(r"MemAvailable:\s+(\d+)", Path("/proc/meminfo").read_text())[0])


def zeros(count: int, dtype: DTypeLike, rows: int | None = None) -> NDArray[Any]:
    """For a trace of `rows`, by default `count`."""
    nbytes = count * np.dtype(dtype).itemsize
    if is_long(count if rows is None else rows) and nbytes > WORTH_A_FILE:
        return mapped(disk.new_file(nbytes), dtype)
    return np.zeros(count, dtype)


def copied(column: NDArray[Any]) -> NDArray[Any]:
    copy = zeros(len(column), column.dtype)
    copy[:] = column
    return copy


def pieces(first: int, end: int) -> Iterator[slice]:
    return (slice(at, min(at + PIECE, end)) for at in range(first, end, PIECE))


def joined(parts: Iterable[NDArray[Any]], dtype: DTypeLike, rows: int) -> NDArray[Any]:
    """`np.concatenate`, for a trace of `rows`."""
    tape = Tape(dtype)
    for part in parts:
        tape.append(part, rows)
    return tape.whole()


class Tape:
    """Parts of an array whose length is not known yet. Threads may share one."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._dtype = np.dtype(dtype)
        self._parts: list[NDArray[Any]] = []
        self._edges = [0]
        """In bytes."""
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def append(self, part: NDArray[Any], rows: int) -> int:
        """Returns the part's number. `rows` is the length of the trace, as far as it is known."""
        with self._lock:
            self._parts.append(np.ascontiguousarray(part, self._dtype))
            self._edges.append(self._edges[-1] + self._parts[-1].nbytes)
            if not self._file and is_long(rows) and self._edges[-1] > WORTH_A_FILE:
                self._file = disk.new_file()
                weakref.finalize(self, self._file.close)
            while self._file and self._parts:
                self._write(self._file, self._parts.pop(0))
            return len(self._edges) - 2

    def part(self, number: int) -> NDArray[Any]:
        with self._lock:
            if not self._file:
                return self._parts[number]
            first, end = self._edges[number : number + 2]
        return np.frombuffer(os.pread(self._file.fileno(), end - first, first), self._dtype)

    def whole(self) -> NDArray[Any]:
        if not self._file:
            return np.concatenate([np.empty(0, self._dtype), *self._parts])
        return mapped(os.fdopen(os.dup(self._file.fileno()), "r+b", buffering=0), self._dtype)

    @staticmethod
    def _write(file: IO[bytes], part: NDArray[Any]) -> None:
        rest = part.view(np.uint8).data
        with disk.refusals():
            while rest:
                rest = rest[file.write(rest) :]
