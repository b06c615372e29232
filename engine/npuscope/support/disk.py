"""Room on disk for long traces. Its files have no name, so they go with the process however that ends."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from npuscope.support.errors import InputError
from npuscope.support.translation import tr

FOLDER_VARIABLE = "NPUSCOPE_TRACE_DIR"

_LEFT_FREE = 256 << 20
_IN_MEMORY = re.compile(r"^\S+ \S+ (\d+):(\d+) .* - (?:tmpfs|ramfs) ", re.MULTILINE)


def folder() -> str:
    """The user's choice, or else a temporary folder that is not itself held in memory."""
    if chosen := os.environ.get(FOLDER_VARIABLE):
        return os.path.expanduser(chosen)
    mounts = Path("/proc/self/mountinfo").read_text(errors="replace")
    in_memory = {os.makedev(int(major), int(minor)) for major, minor in _IN_MEMORY.findall(mounts)}
    for usual in _usual_folders():
        with suppress(OSError):
            if os.stat(usual).st_dev not in in_memory and os.access(usual, os.W_OK):
                return usual
    raise InputError(
        tr(
            "A run this long keeps its trace on disk, and no temporary folder here is on one. Set {variable} "
            "to a folder on a disk, or use a smaller input.",
            variable=FOLDER_VARIABLE,
        )
    )


def require_room(nbytes: int) -> None:
    with refusals():
        free = max(shutil.disk_usage(folder()).free - _LEFT_FREE, 0)
    if nbytes > free:
        raise InputError(
            tr(
                "A run this long keeps its trace on disk. It needs at least {needed:,.1f} GB more in "
                "{folder}, which has {free:,.1f} GB to spare. Make room there, set {variable} to a folder on "
                "another disk, or use a smaller input.",
                needed=-(-nbytes // 10**8) / 10,
                folder=folder(),
                free=free // 10**8 / 10,
                variable=FOLDER_VARIABLE,
            )
        )


def new_file(nbytes: int = 0) -> IO[bytes]:
    """Of that many zeros. Their blocks are reserved: a mapped page that finds none kills the process."""
    require_room(nbytes)
    with refusals():
        file = tempfile.TemporaryFile(buffering=0, dir=folder(), prefix="npuscope-")  # noqa: SIM115
        try:
            if nbytes:
                os.posix_fallocate(file.fileno(), 0, nbytes)
        except OSError:
            file.close()
            raise
    return file


@contextmanager
def refusals() -> Iterator[None]:
    """Puts into words what the system refuses: a missing folder, a quota, a disk that has just filled."""
    try:
        yield
    except OSError as error:
        raise InputError(
            tr(
                "A run this long keeps its trace on disk, and {folder} cannot take it: {reason}. Set "
                "{variable} to a writable folder with room, or use a smaller input.",
                folder=folder(),
                reason=error.strerror,
                variable=FOLDER_VARIABLE,
            )
        ) from None


def _usual_folders() -> tuple[str, ...]:
    return tempfile.gettempdir(), "/var/tmp"
