"""Tables of measured times, whose rows say what was run. `docs/captures.md` lists the columns."""

import difflib
import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os.path import expanduser
from pathlib import Path, PurePath
from typing import NamedTuple

from npuscope.dtypes import DType
from npuscope.formats import sheets
from npuscope.formats.decimals import decimal_mark, number
from npuscope.formats.shapes import parse_shape
from npuscope.machine.architecture import CUBE_CORE
from npuscope.output.profiler import BLOCK_COLUMNS, COUNTED_PIPES, PREDICTED_SUFFIX, TIME_COLUMNS
from npuscope.support.errors import Error, InputError
from npuscope.support.files.text import unreadable_explained
from npuscope.support.resources import app_root
from npuscope.support.translation import marked
from npuscope.timing import profile_file
from npuscope.timing.chip import Chip
from npuscope.timing.timeline import check_l2, check_startup

PIPE_TIMES = {f"{pipe.key}_us": pipe.title for pipe in COUNTED_PIPES}
TITLES = {"task_us": marked("Task"), "core_us": marked("On the core")} | PIPE_TIMES
TIMES = tuple(TITLES)
"""What a task on vector cores has."""
CUBE_PIPES = [pipe for pipe in CUBE_CORE.pipes if pipe not in COUNTED_PIPES]
CUBE_TIMES = {f"{pipe.key}_us": pipe.title for pipe in CUBE_PIPES}
ROW_TITLES = TITLES | CUBE_TIMES
ROW_TIMES = tuple(ROW_TITLES)
"""In a launch with Cube cores, each is theirs, but those of the vector pipe and of MTE3."""
_WORKLOAD = ("chip", "kernel", "dtype", "shape", "cores", "l2", "startup", "settings", "fraction")
FOLDER_COLUMNS = ("folder", "input_shapes", "input_dtypes")
COLUMNS = ("id", *_WORKLOAD, *FOLDER_COLUMNS, *ROW_TIMES, "family", "notes", "source")
_READ = (*COLUMNS, "predicted_by", "op_name")
MAX_ROWS = 2000
QUICK_ELEMENTS = 1 << 23

_MAX_BYTES = 4 << 20
# With the profilers' names, so that their columns can be pasted in.
_ALIASES = {
    **{theirs: ours for ours, spellings in TIME_COLUMNS.items() for theirs in spellings},
    **dict.fromkeys(["blocks", *BLOCK_COLUMNS], "cores"),
    "time_us": "task_us",
    "aiv_us": "core_us",
    "vec_us": "vector_us",
    "mac_us": "cube_us",
    "fixpipe_us": "fix_us",
    **{f"{CUBE_CORE.column(pipe)}_time_us": f"{pipe.key}_us" for pipe in CUBE_PIPES},
    "operator": "kernel",
    **dict.fromkeys(["knobs", "attrs"], "settings"),
    "source_folder": "folder",
    "input_data_types": "input_dtypes",
}
_SETTING = re.compile(r"([\w.]+)\s*=\s*((?:[^\s;,\[(]|\[[^\]]*\]|\([^)]*\))+)[\s;,]*")


class Input(NamedTuple):
    shape: tuple[int, ...]
    dtype: DType


class Checkouts(NamedTuple):
    """Where rows' operator folders are looked for, and Huawei's library for them."""

    roots: tuple[Path, ...] = ()
    cann: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Measurement:
    """One row. `kernel` is a built-in name, or a file from `table`'s folder, as docs/captures.md lists."""

    table: Path
    line: int
    id: str
    chip: Chip
    kernel: str
    dtype: DType | None
    shape: tuple[int, ...] | None
    cores: int | None
    l2: str
    settings: Mapping[str, str]
    fraction: float
    """The share of the measured work that the row describes; predictions are scaled up from it."""
    times: Mapping[str, float]
    """Those of ROW_TIMES that were measured."""
    family: str
    notes: str
    source: str
    startup: str = "model"
    folder: str = ""
    """An operator folder, from one of the `checkouts`. With one, `kernel` is only a label."""
    inputs: tuple[Input | None, ...] = ()
    """Those of a folder's operator, in order. None stands for one that is left out."""
    checkouts: Checkouts = field(default_factory=Checkouts)

    @property
    def is_quick(self) -> bool:
        shapes = [self.shape or (), *(each.shape for each in self.inputs if each)]
        return max(map(math.prod, shapes)) <= QUICK_ELEMENTS

    @property
    def folder_path(self) -> Path | None:
        """None if no checkout has it. The table's own folder is tried last."""
        paths = (root / expanduser(self.folder) for root in (*self.checkouts.roots, self.table.parent))
        return next((path for path in paths if os.path.isdir(str(path).partition(":")[0])), None)


def builtin_table(name: str = "kernels") -> Path:
    return app_root() / "profiles" / "measurements" / f"{name}.csv"


@contextmanager
def located(table: Path, line: int) -> Iterator[None]:
    """Say which row an error comes from. One that was never in a table has line 0."""
    try:
        yield
    except Error as error:
        raise InputError(f"{table.name}, line {line}: {error}" if line else str(error)) from error


def read_measurements(path: str | os.PathLike[str], chip: Chip | None = None) -> list[Measurement]:
    """The rows of a table. `chip` is that of rows that name none."""
    table = Path(expanduser(path))
    rows = _read_rows(table)
    if not 0 < len(rows) <= MAX_ROWS:
        raise InputError(
            f"{table.name} must have from 1 to {MAX_ROWS:,} rows of measurements, not {len(rows):,}."
        )
    mark = decimal_mark(
        table.name, (row.get(name, "") for row in rows.values() for name in (*ROW_TIMES, "fraction"))
    )
    measurements = []
    for line, row in rows.items():
        with located(table, line):
            measurements.append(_measurement(table, line, row, chip, mark))
    return measurements


def with_checkouts(rows: Sequence[Measurement], checkouts: Checkouts) -> list[Measurement]:
    return [replace(row, checkouts=checkouts) for row in rows]


def published_rows(checkouts: Checkouts, chip: Chip | None = None) -> list[Measurement]:
    """The production operators that the checkouts hold, and the samples that we can rebuild."""
    tables = (read_measurements(builtin_table(name), chip) for name in ("operators", "matmul"))
    operators = with_checkouts([row for table in tables for row in table], checkouts)
    found = [row for row in operators if row.folder_path]
    if checkouts.roots and not found:
        raise InputError(
            f"No published operator, such as {operators[0].folder}, is in {checkouts.roots[0]}. Give "
            "--folder a checkout of ops-nn or ops-transformer, or name a table of your own."
        )
    return [*found, *read_measurements(builtin_table(), chip)]


def rows_like(chip: Chip, rows: Sequence[Measurement]) -> list[Measurement]:
    """The rows of chips with this one's architecture, core count and clock, to be predicted with it."""
    kept = [
        replace(row, chip=chip)
        for row in rows
        if (row.chip.arch, row.chip.cores, row.chip.mhz) == (chip.arch, chip.cores, chip.mhz)
    ]
    if not kept:
        raise InputError(
            f"No row of {rows[0].table.name} is of a chip like {chip.name}, with {chip.cores} cores at "
            f"{chip.mhz:g} MHz. Choose another chip, or leave the rows' chip column empty."
        )
    return kept


def _read_rows(path: Path) -> dict[int, dict[str, str]]:
    """By line number, the cells that are not blank. The header names `kernel` or `folder`, and more."""
    with unreadable_explained(path):
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(
                f"{path.name} is over {_MAX_BYTES >> 20} MiB, too much for a table of measurements."
            )
        with sheets.opened(path.name, lambda: path.open("rb")) as text:
            lines = iter(text.readlines())
    try:
        for header in sheets.headers(lines):
            names = [_ALIASES.get(name, name) for name in header.names]
            if {"kernel", "folder"} & set(names) and len(set(names) & set(COLUMNS)) > 1:
                _check_header(path, names)
                return dict(_filled_rows(path, lines, header, names))
    except sheets.MALFORMED as error:
        raise InputError(f"{path.name} is not a CSV file: {error}.") from None
    raise InputError(f"{path.name} has no header with a kernel column. The columns are {', '.join(COLUMNS)}.")


def _check_header(path: Path, names: list[str]) -> None:
    absent = [column for column in COLUMNS if column not in names]
    for name in names:
        if name in COLUMNS and names.count(name) > 1:
            raise InputError(f"{path.name} has two {name} columns. Keep one.")
        if name not in COLUMNS and (near := difflib.get_close_matches(name, absent, 1, 0.85)):
            raise InputError(f"{path.name} has a column {name}. Did you mean {near[0]}?")


def _filled_rows(
    path: Path, lines: Iterator[str], header: sheets.Header, names: list[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    for line, cells in sheets.rows(lines, header):
        if any(cells[len(names) :]):
            raise InputError(
                f"{path.name}, line {line} has more cells than the header. Put quotes round a cell "
                f"that contains {header.separator!r}."
            )
        row = {name: cell for name, cell in zip(names, cells, strict=False) if name in _READ}
        if filled := {name: cell for name, cell in row.items() if cell.lower() not in sheets.BLANKS}:
            yield line, filled


def _measurement(
    table: Path, line: int, row: Mapping[str, str], chip: Chip | None, mark: str | None
) -> Measurement:
    if "predicted_by" in row or any(cell.lower().endswith(PREDICTED_SUFFIX) for cell in row.values()):
        raise InputError("these times were predicted by npuscope, not measured. Give those of a device.")
    if "folder" in row:
        row = {"kernel": PurePath(row["folder"]).name, "notes": _described(row), **row}
    if "kernel" not in row:
        raise InputError("kernel is empty. Name an operator or a kernel file, or delete the row.")
    if "chip" in row:
        chip = profile_file.find(re.sub(r" \(.*\)$", "", row["chip"]), table.parent)
    if chip is None:
        raise InputError("the row names no chip. Add a chip column, or give --chip.")
    times = {name: number(row[name], name, mark) for name in ROW_TIMES if name in row}
    if not any(times.values()) or times.get("task_us") == 0:
        raise InputError(f"the row needs a time above zero, in microseconds, under {', '.join(TIMES)}.")
    l2, startup = row.get("l2", "cold").lower(), row.get("startup", "model").lower()
    check_l2(l2)
    check_startup(startup)
    return Measurement(
        table=table,
        line=line,
        id=row.get("id", row["kernel"]),
        chip=chip,
        kernel=row["kernel"],
        dtype=DType.parse(row["dtype"]) if "dtype" in row else None,
        shape=parse_shape(row["shape"]) if "shape" in row else None,
        cores=_cores(row["cores"], mark) if "cores" in row else None,
        l2=l2,
        settings=_settings(row.get("settings", "")),
        fraction=_fraction(row.get("fraction", "1"), mark),
        times=times,
        family=row.get("family", row["kernel"]),
        notes=row.get("notes", ""),
        source=row.get("source", ""),
        startup=startup,
        folder=row.get("folder", ""),
        inputs=_inputs(row) if "folder" in row else (),
    )


def _described(row: Mapping[str, str]) -> str:
    first = (row.get(name, "").partition(";")[0] for name in FOLDER_COLUMNS)
    return " ".join(filter(None, first))


def _inputs(row: Mapping[str, str]) -> tuple[Input | None, ...]:
    shapes, dtypes = (row.get(name, "").strip('"').rstrip("; ").split(";") for name in FOLDER_COLUMNS[1:])
    if [bool(each.strip()) for each in shapes] != [bool(each.strip()) for each in dtypes]:
        raise InputError(
            "input_shapes and input_dtypes must name the same inputs, as in 8x64;64 and f16;f16."
        )
    return tuple(
        Input(parse_shape(shape), DType.parse(dtype.strip())) if shape.strip() else None
        for shape, dtype in zip(shapes, dtypes, strict=True)
    )


def _cores(cell: str, mark: str | None) -> int:
    cores = number(cell, "cores", mark)
    if cores < 1 or not cores.is_integer():
        raise InputError(f"cores must be a whole number from 1, not {cell!r}.")
    return int(cores)


def _fraction(cell: str, mark: str | None) -> float:
    top, slash, bottom = cell.partition("/")
    part, whole = number(top, "fraction", mark), number(bottom, "fraction", mark) if slash else 1
    if not 0 < 1e-9 * whole <= part <= whole:
        raise InputError(f"fraction must be above 0 and at most 1, as in 1/16, not {cell!r}.")
    return part / whole


def _settings(cell: str) -> dict[str, str]:
    settings, place = {}, 0
    while place < len(cell):
        found = _SETTING.match(cell, place)
        if not found:
            raise InputError(f"settings takes NAME=VALUE pairs between spaces, not {cell[place:][:40]!r}.")
        if found[1] in settings:
            raise InputError(f"settings gives {found[1]} twice.")
        settings[found[1]], place = found[2], found.end()
    return settings
