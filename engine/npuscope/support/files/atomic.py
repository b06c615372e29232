"""Writing files so that a reader sees the old ones or the new ones, and never a part."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from npuscope.support.errors import InputError, shown
from npuscope.support.files.drafts import draft_beside, written_whole
from npuscope.support.translation import tr

Writer = Callable[[BinaryIO], object]
"""Writes a file's contents."""


def as_path(path: str | os.PathLike[str]) -> Path:
    """A user's path, with `~` expanded."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in os.fsdecode(path):
        raise InputError(tr("Give a path, not {path}.", path=shown(path)))
    try:
        os.fsencode(path)
    except UnicodeEncodeError as error:
        raise InputError(
            tr(
                "Files here are named in {encoding}, which cannot spell {path!a}.",
                encoding=error.encoding,
                path=path,
            )
        ) from None
    return Path(os.path.expanduser(os.fsdecode(path)))


def names_folder(path: str | os.PathLike[str]) -> bool:
    return os.path.isdir(as_path(path)) or os.fsdecode(path).endswith(("/", os.sep))


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a path that `replacing` would, before the work that is to go there is done."""
    named = as_path(path)
    with refusals_explained(named):
        if names_folder(path):
            raise InputError(tr("Cannot write {named}: it names a folder. Name a file.", named=named))
        nearest = next(each for each in (named, *named.absolute().parents) if each.exists())
        if nearest != named and not nearest.is_dir():
            raise InputError(
                tr("Cannot write {named}: {nearest} is a file, not a folder.", named=named, nearest=nearest)
            )
        if not os.access(nearest, os.W_OK):
            if nearest == named:
                raise InputError(tr("Cannot write {named}: it is read-only.", named=named))
            raise InputError(
                tr("Cannot write {named}: {nearest} is read-only.", named=named, nearest=nearest)
            )


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` if the block succeeds. An OSError becomes an InputError.

    Missing folders are made. A link is written through, and a replaced file hands on its permissions.
    """
    check_writable(path)
    named = as_path(path)
    with refusals_explained(named):
        if named.exists() and not named.is_file():
            # A pipe or a device, such as /dev/stdout, must stay what it is.
            with named.open("wb") as file:
                yield file
            return
        target = Path(os.path.realpath(named))
        with draft_beside(target) as draft:
            with written_whole(draft) as file:
                yield file
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


@contextmanager
def refusals_explained(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write `path` into an InputError."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            tr("Cannot write {path}: {reason}.", path=path, reason=error.strerror or error)
        ) from None


def write_folder(path: Path, files: Mapping[str, Writer]) -> None:
    """Write all of `files` into a folder, or none. A folder that exists keeps its other files."""
    with refusals_explained(path):
        if path.is_dir():
            with ExitStack() as drafts:
                for name, write in files.items():
                    write(file := drafts.enter_context(replacing(path / name)))
                    # A full disk must show before any file is replaced.
                    file.flush()
            return
        if os.path.lexists(path):
            raise InputError(tr("Cannot write a folder at {path}: a file has that name.", path=path))
        check_writable(path)
        with draft_beside(path) as folder, ExitStack() as names:
            parts = {name: names.enter_context(draft_beside(path)) for name in files}
            with ExitStack() as drafts:
                for name, write in files.items():
                    write(drafts.enter_context(written_whole(parts[name])))
            folder.mkdir()
            for name, part in parts.items():
                part.rename(folder / name)
            folder.rename(path)
