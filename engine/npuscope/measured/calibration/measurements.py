"""Tables of measured times, whose rows say what was run. `docs/accuracy.md` lists the columns."""

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os.path import expanduser
from pathlib import Path

from npuscope.dtypes import DType
from npuscope.formats.shapes import parse_shape
from npuscope.measured.calibration import sheet
from npuscope.support.errors import Error, InputError
from npuscope.support.resources import app_root
from npuscope.timing import profile_file
from npuscope.timing.chip import Chip
from npuscope.timing.timeline import L2_STATES

PIPE_TIMES = ("scalar_us", "vector_us", "mte2_us", "mte3_us")
TIMES = ("task_us", "core_us", *PIPE_TIMES)
_WORKLOAD = ("chip", "kernel", "dtype", "shape", "cores", "l2", "settings", "fraction")
COLUMNS = ("id", *_WORKLOAD, *TIMES, "family", "notes", "source")
MAX_ROWS = 2000
QUICK_ELEMENTS = 1 << 23
PREDICTED_SUFFIX = "_npuscope_predicted"
"""Ends the name of a task that npuscope exported, since a spreadsheet may drop the column that says so."""

# Mostly msprof's names, so that its columns can be pasted in.
_ALIASES = {
    **dict.fromkeys(["time_us", "duration_us", "task_duration_us"], "task_us"),
    **dict.fromkeys(["aiv_us", "aiv_time_us"], "core_us"),
    **dict.fromkeys(["vec_us", "aiv_vec_time_us"], "vector_us"),
    **{f"aiv_{pipe}_time_us": f"{pipe}_us" for pipe in ("scalar", "mte2", "mte3")},
    **dict.fromkeys(["blocks", "block_dim", "block_num"], "cores"),
    "operator": "kernel",
    "knobs": "settings",
}
_SETTING = re.compile(r"(\w+)\s*=\s*((?:[^\s;,\[(]|\[[^\]]*\]|\([^)]*\))+)[\s;,]*")


@dataclass(frozen=True, eq=False)
class Measurement:
    """One row. `kernel` is a built-in name, or a file from `table`'s folder, as docs/accuracy.md lists."""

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
    """Those of TIMES that were measured."""
    family: str
    notes: str
    source: str

    @property
    def is_quick(self) -> bool:
        return math.prod(self.shape or ()) <= QUICK_ELEMENTS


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
    rows = sheet.read_rows(table, COLUMNS, _ALIASES, key="kernel", also=("predicted_by", "op_name"))
    if not 0 < len(rows) <= MAX_ROWS:
        raise InputError(
            f"{table.name} must have from 1 to {MAX_ROWS:,} rows of measurements, not {len(rows):,}."
        )
    try:
        mark = sheet.decimal_mark(row.get(name, "") for row in rows.values() for name in (*TIMES, "fraction"))
    except InputError as error:
        raise InputError(f"In {table.name}, {error}") from None
    measurements = []
    for line, row in rows.items():
        with located(table, line):
            measurements.append(_measurement(table, line, row, chip, mark))
    return measurements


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


def _measurement(
    table: Path, line: int, row: Mapping[str, str], chip: Chip | None, mark: str | None
) -> Measurement:
    if "predicted_by" in row or any(cell.lower().endswith(PREDICTED_SUFFIX) for cell in row.values()):
        raise InputError("these times were predicted by npuscope, not measured. Give those of a device.")
    if "kernel" not in row:
        raise InputError("kernel is empty. Name an operator or a kernel file, or delete the row.")
    if "chip" in row:
        chip = profile_file.find(row["chip"], table.parent)
    if chip is None:
        raise InputError("the row names no chip. Add a chip column, or give --chip.")
    times = {name: sheet.number(row[name], name, mark) for name in TIMES if name in row}
    if not any(times.values()) or times.get("task_us") == 0:
        raise InputError(f"the row needs a time above zero, in microseconds, under {', '.join(TIMES)}.")
    l2 = row.get("l2", "cold").lower()
    if l2 not in L2_STATES:
        raise InputError(f"l2 must be one of {', '.join(L2_STATES)}, not {row['l2']!r}.")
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
    )


def _cores(cell: str, mark: str | None) -> int:
    cores = sheet.number(cell, "cores", mark)
    if cores < 1 or not cores.is_integer():
        raise InputError(f"cores must be a whole number from 1, not {cell!r}.")
    return int(cores)


def _fraction(cell: str, mark: str | None) -> float:
    top, slash, bottom = cell.partition("/")
    part, whole = sheet.number(top, "fraction", mark), sheet.number(bottom, "fraction", mark) if slash else 1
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
