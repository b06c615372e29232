"""The cache of what the C++ compiler has built. An entry counts only while it matches its checksum."""

import os
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from npuscope.frontends.cpp import worker
from npuscope.support.errors import InputError
from npuscope.support.files.drafts import remove, remove_abandoned
from npuscope.support.files.stamps import Stamp, stamp
from npuscope.support.resources import cache_root
from npuscope.support.translation import tr

_MOST_ENTRIES = 2000
_SEAL = ".crc"
_SCRATCH = "building-"


def entry(name: str, make: Callable[[Path], None]) -> Path:
    """The file or folder that `make` writes. It appears whole or not at all, and is made again if damaged."""
    path = cache_root() / "native" / name
    if _is_whole(path):
        with suppress(OSError):
            os.utime(_seal(path))
        return path
    if path.exists():
        # A worker that has the damaged library loaded would crash in the next kernel.
        worker.end_idle()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=path.parent) as scratch:
            make(Path(scratch, name))
            _install(Path(scratch, name), path)
    except OSError as error:
        raise InputError(
            tr(
                "Cannot write to {folder}: {reason}. Set XDG_CACHE_HOME to a writable folder.",
                folder=path.parent,
                reason=error.strerror,
            )
        ) from None
    # Another process may be doing the same.
    with suppress(OSError):
        _tidy(path.parent)
    return path


def _install(draft: Path, path: Path) -> None:
    with FileLock(path.parent / ".lock"):
        # Another process may have been quicker, and be using its own by now.
        if not _is_whole(path):
            remove(path)
            _seal(path).write_bytes(_checksums(draft))
            draft.replace(path)


def _seal(path: Path) -> Path:
    return path.with_name(path.name + _SEAL)


def _is_whole(path: Path) -> bool:
    try:
        return _seal(path).read_bytes() == _checksums(path)
    except OSError:
        return False


def _checksums(path: Path) -> bytes:
    """Empty files are left out, as stand-ins for headers are added later. An emptied one is missing."""
    files = sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
    sums = [(os.path.relpath(file, path), _checksum(stamp(file))) for file in files if file.stat().st_size]
    return ascii([path.is_dir(), *sums]).encode()


@lru_cache(maxsize=1024)
def _checksum(file: Stamp) -> tuple[int, bool]:
    return zlib.crc32(Path(file.path).read_bytes()), os.access(file.path, os.X_OK)


def _tidy(folder: Path) -> None:
    """Remove what killed builds have left, and the half that was used longest ago if there are too many."""
    remove_abandoned(folder.glob(f"{_SCRATCH}*"))
    seals = list(folder.glob(f"*{_SEAL}"))
    if len(seals) > _MOST_ENTRIES:
        for seal in sorted(seals, key=lambda seal: seal.stat().st_mtime)[: _MOST_ENTRIES // 2]:
            remove(seal.with_suffix(""))
            seal.unlink()
