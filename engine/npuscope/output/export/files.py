"""Which files an export has, and where they go."""

from __future__ import annotations

import os
import zipfile
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, cast

from npuscope.output.export.cut import Cores, Cut
from npuscope.output.export.msprof import msprof_files, spare_measurements
from npuscope.output.export.tables import RECORDED, TABLES, write_csv, write_parquet
from npuscope.output.export.trace import write_trace
from npuscope.record import Record
from npuscope.support.errors import InputError, did_you_mean, shown
from npuscope.support.files.atomic import Writer, as_path, names_folder, replacing, write_folder

FORMATS = ("trace", "msprof", "csv", "parquet")
_BY_SUFFIX = {".json": "trace", ".csv": "csv", ".parquet": "parquet"}
_NOT_FORMATS = {
    **dict.fromkeys(("json", "perfetto", "chrome", "insight"), "Use trace, for Insight and Perfetto alike."),
    "html": "npuscope report writes the HTML report.",
}


def export(
    run: Record,
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    table: str | None = None,
    cores: Cores = None,
    window: tuple[float | None, float | None] | None = None,
) -> None:
    """Write a run, or its part on `cores` during `window` (in µs), to a file, a folder or a zip file."""
    format, table = choose(path, format, table)
    files, target = contents(Cut.of(run, cores, window), format, table), as_path(path)
    if _suffix(path) == ".zip":
        with replacing(path) as file:
            write_zip(files, file)
    elif len(files) == 1 and not names_folder(path):
        with replacing(path) as file:
            (write,) = files.values()
            write(file)
    else:
        if format == "msprof":
            for name in files:
                spare_measurements(target / name)
        write_folder(target, files)


def choose(path: str | os.PathLike[str], format: str | None, table: str | None) -> tuple[str, str | None]:
    """The format and the one table, if any, that a path and a user's words come to."""
    implied = _BY_SUFFIX.get(_suffix(path))
    if format is None and implied is None:
        raise InputError(
            f"Name a format ({', '.join(FORMATS)}), or a file that ends in {', '.join(_BY_SUFFIX)}."
        )
    if advice := _NOT_FORMATS.get(_spelled(format)):
        raise InputError(f"There is no format {format!r}. {advice}")
    format = _among("format", implied if format is None else format, FORMATS)
    if implied not in (None, format):
        wanted = {"trace": "a .json file", "msprof": "a folder"}.get(format, f"a folder or a .{format} file")
        raise InputError(f"The format {format} writes {wanted}, not {as_path(path).name}.")
    if format in ("trace", "msprof"):
        if table is not None:
            raise InputError(f"A table is written as csv or parquet, not as {format}.")
    elif table is not None:
        table = _among("table", table, TABLES)
    elif implied:
        table = stem if (stem := _spelled(as_path(path).stem)) in TABLES else "instructions"
    return format, table


def contents(cut: Cut, format: str, table: str | None = None) -> dict[str, Writer]:
    """The files, by the names that they have in a folder."""
    if format == "trace":
        return {"trace.json": partial(write_trace, cut)}
    if format == "msprof":
        return msprof_files(cut)
    write = write_csv if format == "csv" else write_parquet
    return {f"{name}.{format}": partial(write, cut, name) for name in ([table] if table else RECORDED)}


def write_zip(files: Mapping[str, Writer], file: BinaryIO) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, write in files.items():
            with archive.open(name, "w", force_zip64=True) as member:
                write(cast(BinaryIO, member))


def _suffix(path: str | os.PathLike[str]) -> str:
    return "" if names_folder(path) else Path(path).suffix.lower()


def _spelled(word: Any) -> str:
    return str(word).strip().lower().replace("-", "_").replace(" ", "_")


def _among(kind: str, given: Any, choices: Collection[str]) -> str:
    if (word := _spelled(given)) not in choices:
        hint = did_you_mean(word, choices)
        raise InputError(f"There is no {kind} {shown(given)}. Use one of {', '.join(choices)}.{hint}")
    return word
