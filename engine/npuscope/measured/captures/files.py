"""The CSV files of a capture, wherever they lie: on their own, in a folder, in a zip or in memory."""

import os
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from npuscope.analysis.wording import format_bytes
from npuscope.support.errors import InputError
from npuscope.support.files.atomic import as_path
from npuscope.support.files.names import natural_key
from npuscope.support.translation import marked, tr

KINDS = marked(
    "op_summary*.csv, kernel_details.csv, or msprof op's OpBasicInfo.csv with its PipeUtilization.csv"
)
CAPTURE_NAME = re.compile(
    r"(op_summary|kernel_details|opbasicinfo|pipeutilization|^memory(?![a-z]|_record)).*\.csv$", re.IGNORECASE
)
REPORT_NAME = re.compile(r"\.(npu-|nc)?rep$")
_REPORT_MAGIC = (b"cann-rep", b"npu-rep")
_MOST_ENTRIES = 200_000
_AMOUNTS = {
    "rows": marked("{count:,} rows"),
    "operators": marked("{count:,} operators"),
    "files": marked("{count:,} files"),
}


class Bounds(NamedTuple):
    """The most that one capture may hold, all its files together and unzipped."""

    bytes: int = 2 << 30
    rows: int = 5_000_000
    operators: int = 200_000
    files: int = 3000

    def exceeded(self, limit: str) -> InputError:
        most = (
            format_bytes(self.bytes) if limit == "bytes" else tr(_AMOUNTS[limit], count=getattr(self, limit))
        )
        return InputError(
            tr(
                "The capture is past the limit of {most}. Give one rank or a few slices, or profile "
                "fewer steps.",
                most=most,
            )
        )


class File(NamedTuple):
    path: PurePosixPath
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def name(self) -> str:
        return self.path.name

    def refuse_report(self) -> None:
        """Huawei has published no specification of this container, and its layout is still changing."""
        with self.open() as stream:
            is_report = stream.read(8).startswith(_REPORT_MAGIC)
        if is_report or REPORT_NAME.search(self.name):
            raise InputError(
                tr(
                    "{name} is a report container of msprof op, which packs several files into one, "
                    "and npuscope does not unpack it. Give the CSV files themselves: OpBasicInfo.csv, "
                    "PipeUtilization.csv and Memory.csv, or their OPPROF folder.",
                    name=self.name,
                )
            )


Source = str | os.PathLike[str] | File


def gather(sources: Iterable[Source], bounds: Bounds, archives: ExitStack) -> list[File]:
    """Each file once, with slices in their order. Zips stay open as long as `archives`."""
    files = []
    for source in sources:
        try:
            files += _files_of(source, archives)
        except OSError as error:
            raise InputError(
                tr(
                    "Cannot read {filename}: {strerror}.",
                    filename=error.filename or source,
                    strerror=error.strerror,
                )
            ) from None
    if len(files) > bounds.files:
        raise bounds.exceeded("files")
    if sum(file.size for file in files) > bounds.bytes:
        raise bounds.exceeded("bytes")
    return sorted(files, key=lambda file: natural_key(str(file.path)))


def _files_of(source: Source, archives: ExitStack) -> list[File]:
    if isinstance(source, File):
        return [source]
    if (path := as_path(source)).is_dir():
        return _captures_among(_walk(path), str(path))
    if path.exists() and not path.is_file():
        raise InputError(
            tr("{path} is not a regular file. Save the capture to a file, and give that.", path=path)
        )
    file = _on_disk(path)
    stream = archives.enter_context(file.open())
    if stream.read(2) == b"PK" or file.name.lower().endswith(".zip"):
        return _captures_among(_unzip(file, stream), file.name)
    stream.close()
    return [file]


def _is_wanted(name: str) -> bool:
    """A report is found only so that a folder that holds nothing else is told why it is refused."""
    return bool(CAPTURE_NAME.search(name) or REPORT_NAME.search(name))


def _on_disk(path: Path) -> File:
    return File(PurePosixPath(path.absolute().as_posix()), path.stat().st_size, lambda: path.open("rb"))


def _walk(folder: Path) -> Iterator[File]:
    def refuse(error: OSError) -> None:
        raise error

    seen = 0
    for parent, folders, names in os.walk(folder, onerror=refuse):
        if (seen := seen + len(folders) + len(names)) > _MOST_ENTRIES:
            raise InputError(
                tr(
                    "{folder} holds over {most_entries:,} files. Give the capture's own folder.",
                    folder=folder,
                    most_entries=_MOST_ENTRIES,
                )
            )
        paths = (Path(parent, name) for name in names if _is_wanted(name))
        yield from map(_on_disk, filter(Path.is_file, paths))


def _unzip(file: File, stream: IO[bytes]) -> list[File]:
    try:
        archive = zipfile.ZipFile(stream)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise InputError(
            tr("{file} is a damaged zip. Make it again, or give the CSV files.", file=file.name)
        ) from None
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        raise InputError(
            tr("{file} is a workbook. Save its sheet as CSV UTF-8, and give that file.", file=file.name)
        )
    paths = {entry: PurePosixPath(entry.filename.replace("\\", "/")) for entry in archive.infolist()}
    return [
        File(file.path / str(path).lstrip("/"), entry.file_size, partial(archive.open, entry))
        for entry, path in paths.items()
        if _is_wanted(path.name)
    ]


def _captures_among(found: Iterable[File], place: str) -> list[File]:
    # macOS and office programs keep hidden files under the names of the real ones.
    files = [file for file in found if not file.name.startswith((".", "~$"))]
    # The PyTorch profiler writes kernel_details.csv from the op_summary in a PROF_ folder beside its own.
    profiles = {file.path.parent.parent for file in files if file.name == "kernel_details.csv"}
    files = [file for file in files if not _is_raw_copy(file.path, profiles)]
    if not files:
        raise InputError(
            tr("{place} holds no capture. It should hold {kinds}.", place=place, kinds=tr(KINDS))
        )
    return files


def _is_raw_copy(path: PurePosixPath, profiles: set[PurePosixPath]) -> bool:
    return path.name.startswith("op_summary") and any(
        folder.name.startswith("PROF_") and folder.parent in profiles for folder in path.parents
    )
