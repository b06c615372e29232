"""Writing a run to a file, and opening one that may be anything at all."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import IO, NamedTuple

from npuscope.output.saved import runs
from npuscope.output.saved.archive import ArchiveReader, ArchiveWriter
from npuscope.output.saved.chips import read_chip
from npuscope.output.saved.fields import Damaged, Fields, whole
from npuscope.output.saved.residency import read_l2_word
from npuscope.record import Record
from npuscope.support.errors import InputError
from npuscope.support.files.atomic import as_path
from npuscope.support.limits import Limits
from npuscope.support.translation import marked, tr
from npuscope.timing.chip import Chip

SUFFIX = ".npuscope"

_ZIP_START = b"PK\x03\x04"
_NOT_A_RUN = marked("{name} is not a saved run. Make one with Run.save, or with npuscope run --save.")
_EMPTY = marked(
    "{name} is empty, so it is not a saved run. Make one with Run.save, or with npuscope run --save."
)
_BROKEN_ZIP = (
    *(zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError),
    *(ValueError, OverflowError, NotImplementedError, RecursionError),
)
"""What zipfile and json raise for bytes that they cannot follow."""


def write_run(run: Record, file: IO[bytes]) -> None:
    archive = ArchiveWriter()
    archive.write(runs.pack_run(run, archive), file)


class Heading(NamedTuple):
    """What the manifest alone says of a run."""

    name: str
    chip: Chip
    l2: str
    startup: str
    is_built_in: bool
    unpacked_bytes: int


def read_heading(path: str | PathLike[str], name: str, limits: Limits) -> Heading:
    with opened_file(path) as file, opened_manifest(file, name, limits) as (stored, archive):
        chip, l2 = read_chip(stored.part("chip")), read_l2_word(stored)
        return Heading(
            stored.get("name", str),
            chip,
            l2,
            runs.read_startup(stored),
            stored.has("operator"),
            archive.unpacked_bytes,
        )


@contextmanager
def opened_file(path: str | PathLike[str]) -> Iterator[IO[bytes]]:
    found = as_path(path)
    try:
        if not found.is_file():
            raise InputError(
                tr(_NOT_A_RUN, name=path) if found.exists() else tr("There is no file {path}.", path=path)
            )
        with found.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(
            tr("{path} cannot be read: {strerror}.", path=path, strerror=error.strerror)
        ) from None


@contextmanager
def opened_manifest(file: IO[bytes], name: str, limits: Limits) -> Iterator[tuple[Fields, ArchiveReader]]:
    """Whatever is wrong with the file, here or in the block, becomes an InputError that names it."""
    file.seek(0)
    start = file.read(64)
    if start.startswith(b"version https://git-lfs"):
        raise InputError(
            tr("{name} is a Git LFS pointer. Fetch the run itself with git lfs pull.", name=name)
        )
    if not start.startswith(_ZIP_START):
        raise InputError(tr(_NOT_A_RUN if start else _EMPTY, name=name))
    try:
        archive = ArchiveReader(file, _most_bytes(limits))
        manifest = archive.manifest()
        if isinstance(manifest, dict) and manifest.get("format") == runs.FORMAT:
            yield _of_known_version(Fields(manifest, "run")), archive
            return
    except Damaged as problem:
        raise InputError(
            tr("{name} is damaged: {problem}. Save the run again.", name=name, problem=problem)
        ) from None
    except InputError as problem:
        raise InputError(tr("{name} cannot be opened. {problem}", name=name, problem=problem)) from None
    except _BROKEN_ZIP:
        raise InputError(
            tr("{name} is damaged or cut short. Copy it again, or save the run again.", name=name)
        ) from None
    raise InputError(tr(_NOT_A_RUN, name=name))


def _of_known_version(manifest: Fields) -> Fields:
    if (version := manifest.get("version", whole(1))) > (newest := runs.VERSION):
        raise InputError(
            tr(
                "Its format, version {version}, is newer than this npuscope reads ({newest}). Upgrade "
                "npuscope.",
                version=version,
                newest=newest,
            )
        )
    return manifest


def _most_bytes(limits: Limits) -> int:
    """Each tensor before, after and as expected; each row and its times; and room for the side tables."""
    return (
        3 * limits.tensor_bytes + 64 * limits.instructions + 512 * limits.distinct_instructions + (64 << 20)
    )


def is_saved_run(path: str) -> bool:
    """Whether a path is meant as a saved run: by its ending, or else by how the file starts."""
    if path.lower().endswith(SUFFIX):
        return True
    try:
        with opened_file(path) as file:
            return file.read(len(_ZIP_START)) == _ZIP_START
    except InputError:
        return False
