"""Arrays that are files, and the one thread that keeps their pages from piling up in this process.

A mapped page counts as the process's memory from its first use. Taking it away loses nothing: it stays in
the system's cache or on disk, and comes back when it is next used. So no reader has to know of any of this.
"""

import mmap
import os
import threading
import time
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from npuscope.support import disk

MOST_RESIDENT = 320 << 20

_TIMES_WHILE_FILLING = 3
"""Scheduling works in seven huge pages for each core at once, and all of those must fit."""
_LOOK_SECONDS = 0.002
"""Picking a few rows out of every page maps a gigabyte in 7 ms."""


class _Mapping(mmap.mmap):
    file: IO[bytes]


_mappings: weakref.WeakSet[_Mapping] = weakref.WeakSet()
_being_filled: set[_Mapping] = set()
_lock = threading.Lock()
_watcher: threading.Thread | None = None


def mapped(file: IO[bytes], dtype: DTypeLike) -> NDArray[Any]:
    """The whole of a file, which is closed when the last view of the array has gone."""
    global _watcher
    with disk.refusals():
        mapping = _Mapping(file.fileno(), 0)
    mapping.file = file
    weakref.finalize(mapping, file.close)
    with _lock:
        _mappings.add(mapping)
        if _watcher is None or not _watcher.is_alive():
            _watcher = threading.Thread(target=_watch, name="npuscope pages", daemon=True)
            _watcher.start()
    return np.frombuffer(mapping, dtype)


def file_of(array: NDArray[Any]) -> IO[bytes] | None:
    """The file that holds an array, or the array that this is a view of."""
    mapping = _mapping_of(array)
    return None if mapping is None else mapping.file


@contextmanager
def filling(arrays: Iterable[NDArray[Any]]) -> Iterator[None]:
    """Those that are files take huge pages meanwhile, at a third of the cost. Later readers would take
    these faster than they can be given back."""

    def advise(advice: str) -> None:
        for mapping in mappings:
            with suppress(OSError):  # A system may have no huge pages.
                mapping.madvise(getattr(mmap, advice))

    mappings = {mapping for mapping in map(_mapping_of, arrays) if mapping is not None}
    _being_filled.update(mappings)
    advise("MADV_HUGEPAGE")
    try:
        yield
    finally:
        advise("MADV_NOHUGEPAGE")
        _being_filled.difference_update(mappings)


def _mapping_of(array: NDArray[Any]) -> _Mapping | None:
    holder: Any = array
    while isinstance(holder, np.ndarray | memoryview):
        holder = holder.obj if isinstance(holder, memoryview) else holder.base
    return holder if isinstance(holder, _Mapping) else None


def _watch() -> None:
    with open("/proc/self/statm", "rb", buffering=0) as sizes:

        def resident() -> int:
            """Of all files, libraries among them."""
            return int(os.pread(sizes.fileno(), 256, 0).split()[2]) * mmap.PAGESIZE

        others = resident()
        while not _retires():
            if (ours := resident() - others) > MOST_RESIDENT:
                if not _being_filled:
                    _give_back()
                    others = resident()
                elif ours > _TIMES_WHILE_FILLING * MOST_RESIDENT:
                    _give_back()
            time.sleep(_LOOK_SECONDS)


def _give_back() -> None:
    # Whoever drops a file last waits for its deletion, which can take seconds. That must not be this thread.
    with _lock:
        mappings = list(map(weakref.proxy, _mappings))
    for mapping in mappings:
        with suppress(ReferenceError):
            mapping.madvise(mmap.MADV_DONTNEED)


def _retires() -> bool:
    global _watcher
    with _lock:
        if not _mappings:
            _watcher = None
        return _watcher is None
