"""Where a verb writes. It replaces its own earlier output, and any other file only with --force."""

import argparse
import os
import re
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

from npuscope.frontends import cpp as native
from npuscope.support.errors import InputError
from npuscope.support.files.atomic import as_path, refusals_explained

IsOwn = Callable[[Path], bool]

_SOURCE_ENDINGS = (".py", ".toml", ".h", ".npy", ".safetensors", *native.SUFFIXES)
_HEAD = 4096
_PARQUET_FOOTER = 1 << 20
_TRACE = re.compile(rb'\{"displayTimeUnit":[^{]*"predicted":true')
_TABLE_STARTS = (
    *(b"row,core,tile,pipe,op,", b"core,tile,start_us,end_us,", b"core,start_us,end_us,tiles,"),
    *(b"file,line,source,busy_us,", b"row,core,file,line,tensor,", b"kind,severity,file,line,other_line,"),
    *(
        b"output,core,tile,tail,",
        b"file,line,pipe,cause,",
        b"file,line,kind,count,",
        b"rule,file,line,evidence,",
    ),
)


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace a file that this command did not write")


def is_same_file(path: str, other: str) -> bool:
    try:
        return os.path.samefile(os.path.expanduser(path), os.path.expanduser(other))
    except OSError:
        return False


def spare_sources(output: str, sources: Iterable[str]) -> None:
    """One slip of the shell's completion must not cost the kernel or its data, even with --force."""
    # A launch file names further files, which are known here only by their endings.
    if os.path.isfile(os.path.expanduser(output)) and (
        output.lower().endswith(_SOURCE_ENDINGS) or any(is_same_file(source, output) for source in sources)
    ):
        raise InputError(f"Writing {output} would destroy what a run is made from. Name another file.")


def spare_others(output: str | Path, force: bool, what: str, is_own: IsOwn) -> None:
    """`what` is the kind of file that `is_own` recognises, such as `a report`."""
    path = as_path(output)
    with refusals_explained(path):
        if not force and path.is_file() and path.stat().st_size and not is_own(path):
            raise InputError(
                f"{output} exists, and is not {what} from npuscope. Name another file, or add --force to "
                "replace it."
            )


def starts_with_text(mark: bytes) -> IsOwn:
    """Recognises a file that has `mark` near its start."""
    return lambda path: mark in _head(path)


def is_saved_run(path: Path) -> bool:
    head = _head(path)
    return head.startswith(b"PK") and b"run.json" in head[:64]


def is_export(path: Path) -> bool:
    if _head(path).startswith(b"PK"):
        try:
            with zipfile.ZipFile(path) as archive:
                return all(_is_exported(name, archive.open(name).read(_HEAD)) for name in archive.namelist())
        except (zipfile.BadZipFile, RuntimeError, NotImplementedError, EOFError):
            return False
    with path.open("rb") as file:
        if file.read(4) == b"PAR1":
            file.seek(max(path.stat().st_size - _PARQUET_FOOTER, 0))
            return b"predicted_by" in file.read()
    return _is_exported("", _head(path))


def _is_exported(member: str, head: bytes) -> bool:
    from npuscope.output.export.msprof import MARK_COLUMN
    from npuscope.output.export.tables import TABLES

    if head.startswith(b"PAR1"):
        return member.removesuffix(".parquet") in TABLES
    is_table = head.replace(b'"', b"").startswith(_TABLE_STARTS)
    return is_table or bool(_TRACE.match(head)) or MARK_COLUMN.encode() in head.partition(b"\n")[0]


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD)
