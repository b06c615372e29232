"""What a cache keeps of a file, to tell whether it has been written since."""

import os
from typing import NamedTuple


class Stamp(NamedTuple):
    path: str
    state: tuple[int, ...] | None
    """None while there is no such file."""

    @property
    def is_current(self) -> bool:
        return self == stamp(self.path)


def stamp(path: str | os.PathLike[str]) -> Stamp:
    """Take it before reading the file. It changes even if a copy keeps the old size and time."""
    try:
        status = os.stat(path)
    except OSError:
        return Stamp(os.fspath(path), None)
    return Stamp(os.fspath(path), (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
