"""Where compiled routines are kept, under which key, and how a damaged one is noticed.

numba's own cache notices changes only in the file that defines a function, so the cache folder is
named after a hash of that file, and of all that it imports from npuscope.
"""

import hashlib
import io
import re
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching

from npuscope.support import IMPORTED_AT
from npuscope.support.resources import cache_root

_PACKAGE = Path(__file__).parents[1]
# Parsing the files in earnest would slow every start.
_IMPORT = re.compile(
    r"^(?:from npuscope((?:\.\w+)*) import (\([^)]*\)|.*)|import npuscope((?:\.\w+)+))", re.MULTILINE
)
_NO_SAY = [Path(__file__).with_stem(name) for name in ("jit_builds", "jit_cache", "translation")]
"""Files that cannot change what is compiled."""
_CHECKSUM_BYTES = 4


def cache_for(function: Callable[..., Any]) -> Any:
    """What numba loads the compiled function from, and saves it to."""
    folder = _cache_folder(function.__module__)
    if folder is None:
        return caching.NullCache()
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return _Cache(function)
    finally:
        numba.config.CACHE_DIR = previous


def sources_of(module: str) -> set[Path]:
    """The file of an npuscope module, and every npuscope file that it takes a name from, at any remove."""
    found, waiting = set[Path](), {_file_of(module.removeprefix("npuscope"))}
    while waiting:
        if (path := waiting.pop()) and path not in found and path not in _NO_SAY:
            found.add(path)
            waiting |= _imports(path)
    return found


@cache
def _imports(path: Path) -> frozenset[Path | None]:
    files = set()
    for package, names, module in _IMPORT.findall(re.sub("#.*", "", path.read_text("utf-8"))):
        if module:
            files.add(_file_of(module))
        for name in re.findall(r"(\w+|\*)(?: as \w+)?", names):
            files.add(_file_of(f"{package}.{name}") or _file_of(package))
    return frozenset(files)


@cache
def _file_of(module: str) -> Path | None:
    """`module` is the rest of a name after `npuscope`."""
    path = _PACKAGE.joinpath(*module.split("."))
    return next(filter(Path.is_file, [path / "__init__.py", path.with_suffix(".py")]), None)


@cache
def _cache_folder(module: str) -> Path | None:
    """None if a file was edited while this process ran: its hash may not be that of the code in memory."""
    sources = sorted(sources_of(module))
    digest = hashlib.sha256(f"{numba.__version__} {np.__version__} {numba.config.BOUNDSCHECK}".encode())
    for path in sources:
        digest.update(path.read_bytes())
    if any(IMPORTED_AT < path.stat().st_mtime <= time.time() for path in sources):
        return None
    return cache_root(numba.config.CACHE_DIR) / f"{module}-{digest.hexdigest()[:16]}"


class _CheckedFiles(caching.IndexDataCacheFile):
    """Each file ends in a checksum, which pickle never reaches. A file that fails it counts as missing."""

    def load(self, key: Any) -> Any:
        # A new index uses the old one's file names again, so the data says whose it is.
        stored = super().load(key)
        return stored[1] if stored and stored[0] == key else None

    def save(self, key: Any, data: Any) -> None:
        # On a full disk the routine still runs, and is compiled again next time.
        with suppress(OSError):
            super().save(key, (key, data))

    def _load_index(self) -> Any:
        return super()._load_index() if _is_whole(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_whole(self._data_path(name)) else None

    @contextmanager
    def _open_for_write(self, filepath: str) -> Iterator[io.BytesIO]:
        yield (content := io.BytesIO())
        with super()._open_for_write(filepath) as file:
            file.write(content.getvalue() + _checksum(content.getvalue()))


class _ByContents(caching.UserProvidedCacheLocator):
    """The folder's name says all there is to say of the source, so every copy of npuscope shares it."""

    @classmethod
    def get_suitable_cache_subpath(cls, py_file: str) -> str:
        return "code"

    def get_source_stamp(self) -> str:
        return ""


class _Locating(caching.CompileResultCacheImpl):
    _locator_classes = (_ByContents, *caching.CompileResultCacheImpl._locator_classes)


class _Cache(caching.FunctionCache):
    _impl_class = _Locating

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)
        self.stem = Path(self.cache_path, self._impl.filename_base)
        """How the path of each of this function's files begins."""

    def files(self) -> list[Path]:
        """Those with machine code."""
        return [path for path in self.stem.parent.glob("*.nbc") if path.name.startswith(self.stem.name)]


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content, 1).to_bytes(_CHECKSUM_BYTES)


def _is_whole(path: str) -> bool:
    try:
        content = Path(path).read_bytes()
    except OSError:
        return False
    return content[-_CHECKSUM_BYTES:] == _checksum(content[:-_CHECKSUM_BYTES])
