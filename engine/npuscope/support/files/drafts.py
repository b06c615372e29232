"""The hidden name that a file has while it is written, kept so that a killed process leaves nothing."""

import os
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_NAME = ".npuscope-{}.part"
_OPEN_FILES = "/proc/self/fd"
_ABANDONED_SECONDS = 600


@contextmanager
def draft_beside(target: Path) -> Iterator[Path]:
    """A free name in the target's folder. What still has that name afterwards is removed."""
    target.parent.mkdir(parents=True, exist_ok=True)
    remove_abandoned(target.parent.glob(_NAME.format("[0-9a-f]" * 12)))
    draft = target.with_name(_NAME.format(secrets.token_hex(6)))
    try:
        yield draft
    finally:
        remove(draft)


@contextmanager
def written_whole(draft: Path) -> Iterator[BinaryIO]:
    """A new file, on disk when the block ends. Where the system can, it has no name until then."""
    with ExitStack() as stack:
        try:
            stack.callback(os.close, open_files := os.open(_OPEN_FILES, os.O_RDONLY))
            unnamed = os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
        except OSError:
            unnamed = None
        with draft.open("xb") if unnamed is None else open(unnamed, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if unnamed is not None:
                os.link(str(unnamed), draft, src_dir_fd=open_files)


def remove_abandoned(drafts: Iterable[Path]) -> None:
    """Those that have not been written for so long that their process must have been killed."""
    for draft in drafts:
        with suppress(OSError):
            if draft.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                remove(draft)


def remove(path: Path) -> None:
    """A file or a folder, if there is one and it can be removed."""
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
