"""From a capture's tables to its tasks: one row for each launch on the vector or Cube cores."""

import os
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import union_categoricals

from npuscope.analysis.wording import counted, sentences
from npuscope.formats import sheets
from npuscope.frontends.words import tr_later
from npuscope.measured.calibration.measurements import TIMES
from npuscope.measured.captures.capture import Capture, reasons_of, title_of
from npuscope.measured.captures.clock import Clock, implied_clock, waves
from npuscope.measured.captures.files import CAPTURE_NAME, KINDS, REPORT_NAME, Bounds, File, Source, gather
from npuscope.measured.captures.ranking import CUBE_TIMES, RATIOS, TASK_COLUMNS, group_tasks, lacks_times
from npuscope.measured.captures.table import TEXTS, NotACapture, Table, find_header, read_table
from npuscope.output.profiler import PREDICTED_SUFFIX
from npuscope.support.errors import InputError
from npuscope.support.translation import marked, tr

_CORE_TIMES = list(TIMES[1:])
_CUBE_TYPES = r"matmul|conv\dd|gemm|attention"
_BINARY_NAME = re.compile(rf"\.(bin|db)$|{REPORT_NAME.pattern}")
_REPEATED = marked("a repeat of another file")


def open_capture(*paths: str | os.PathLike[str]) -> Capture:
    """Read what a device measured: `op_summary*.csv`, `kernel_details.csv` or the files of `msprof op`.

    Each path is such a file, or a folder or a zip that holds some. docs/captures.md says more.
    """
    return read_capture(paths, Bounds())


def is_capture(path: str) -> bool:
    """Whether a path is a capture, and not a table of measurements, which has a column of kernels."""
    whole = Path(os.path.expanduser(path))
    if os.path.isdir(whole) or zipfile.is_zipfile(whole) or REPORT_NAME.search(whole.name):
        return True
    try:
        with sheets.opened(whole.name, lambda: whole.open("rb")) as text:
            _, columns = find_header(whole.name, text)
            return "kernel" not in columns
    except (OSError, ValueError, InputError, *sheets.MALFORMED):
        return False


def read_capture(sources: Sequence[Source], bounds: Bounds) -> Capture:
    if not sources:
        raise InputError(tr("Name a capture: {kinds}.", kinds=tr(KINDS)))
    with ExitStack() as archives:
        tables, notes = _read_tables(gather(sources, bounds, archives), bounds)
    skipped = sum((table.skipped for table in tables), Counter[str]())
    parts = _without_repeats(_launches(tables, notes), skipped)
    tasks = _joined([_core_tasks(part, skipped) for part in parts])
    skipped = Counter(dict((+skipped).most_common()))
    names = tuple(table.file.name for table in sorted(tables, key=lambda table: table.is_by_core))
    if tasks.empty:
        reasons = [
            tr("{rows}: {reason}.", rows=counted(count, "row"), reason=reason)
            for reason, count in reasons_of(skipped).items()
        ]
        raise InputError(
            sentences(tr("{name} has no task of the vector or Cube cores.", name=title_of(names)), *reasons)
        )
    clock = implied_clock(_as_vector_cores(tasks))
    tasks = _per_block(tasks, clock)
    notes += _gaps(tasks)
    tasks = tasks[TASK_COLUMNS]
    return Capture(names, tasks, group_tasks(tasks, bounds), dict(skipped), tuple(notes), clock)


def _read_tables(files: Iterable[File], bounds: Bounds) -> tuple[list[Table], list[str]]:
    """Other files that come along, as from `*.csv`, are only named."""
    tables: list[Table] = []
    others: dict[str, InputError] = {}
    rows = 0
    for file in files:
        try:
            tables.append(read_table(file, bounds, rows))
            rows += len(tables[-1].rows)
        except InputError as error:
            is_other = isinstance(error, NotACapture) or _BINARY_NAME.search(file.name)
            if not is_other or CAPTURE_NAME.search(file.name):
                raise
            others[file.name] = error
    if not tables:
        raise next(iter(others.values()))
    if not others:
        return tables, []
    *first, last = list(others)[:8]
    names = tr_later("{others} and {last}", others=", ".join(first), last=last) if first else last
    return tables, [tr_later("Not read, as no capture: {files}.", files=names)]


def _launches(tables: Sequence[Table], notes: list[str]) -> list[pd.DataFrame]:
    """A frame for each table of tasks. Those of `msprof op` take the figures of the cores that ran them."""
    tasks = [table for table in tables if not table.is_by_core]
    by_folder, by_core = defaultdict(list), defaultdict(list)
    for table in tasks:
        if "unit" not in table.columns and "input_shapes" not in table.columns:
            by_folder[table.file.path.parent].append(table)
    for table in tables:
        if table.is_by_core:
            by_core[id(_owner(table, by_folder))].append(table)

    frames = []
    for table in tasks:
        rows, cores = table.rows.assign(counted_bytes=np.nan), by_core[id(table)]
        if cores and len(rows) == 1:
            rows = rows.assign(**_core_figures(cores, rows["mhz"].iloc[0]))
        elif cores:
            notes.append(
                tr_later(
                    "{file} lists several tasks, so its pipe times belong to none of them.",
                    file=table.file.name,
                )
            )
        is_marked = any("mark" in each.columns for each in (table, *cores))
        rows["predicted"] = is_marked | _matches(rows["name"], f"{PREDICTED_SUFFIX}$")
        if "unit" not in table.columns and _matches(rows["type"], "^(vector|cube|mix)$").all():
            # msprof op's Op Type names the unit.
            rows = rows.assign(unit=rows["type"], type=rows["unit"])
        frames.append(rows)
    return frames


def _owner(table: Table, by_folder: dict[Any, list[Table]]) -> Table:
    """The OpBasicInfo in a table's folder, or else the only one; of several, that with the nearest stamp."""
    near = by_folder.get(table.file.path.parent) or (
        next(iter(by_folder.values())) if len(by_folder) == 1 else []
    )
    if not near:
        raise InputError(
            tr(
                "{file} has the cores' figures, but not the task's name and duration. Give "
                "OpBasicInfo.csv with it, or the whole folder.",
                file=table.file.name,
            )
        )
    if len({_stamp(each.file) for each in near}) < len(near):
        one, other = (each.file.name for each in near[:2])
        raise InputError(
            tr(
                "{file} may belong to {one} or to {other}. Keep each kernel's files in a folder of "
                "their own, and give the folders or a zip of them.",
                file=table.file.name,
                one=one,
                other=other,
            )
        )
    return min(near, key=lambda each: abs(_stamp(each.file) - _stamp(table.file)))


def _stamp(file: File) -> int:
    return int(max(re.findall(r"\d{1,30}", file.name), key=len, default=0))


def _core_figures(tables: Sequence[Table], mhz: float) -> dict[str, Any]:
    """Mean times and ratios, and summed cycles and bytes, over the cores of each kind."""
    figures: dict[str, Any] = {}
    for table in tables:
        is_cube = _matches(table.rows["unit"], "cube")
        cubes, cores = table.rows[is_cube], table.rows[~is_cube]
        figures |= {name: cubes[name].mean() for name in CUBE_TIMES if cubes[name].notna().any()}
        if cubes["cube_cycles"].notna().any():
            figures["cube_cycles"] = cubes["cube_cycles"].sum()
        figures |= {name: cores[name].mean() for name in _CORE_TIMES + RATIOS if cores[name].notna().any()}
        if cores["cycles"].notna().any():
            figures["cycles"] = cores["cycles"].sum()
        if (moved := table.rows[["kib_in", "kib_out", "cube_kib_in", "cube_kib_out"]]).notna().any(axis=None):
            figures["counted_bytes"] = round(moved.sum().sum() * 1024)
        if not mhz > 0 and cores["core_us"].sum() > 0:
            figures["mhz"] = cores["cycles"].sum() / cores["core_us"].sum()
    return figures


def _without_repeats(parts: Sequence[pd.DataFrame], skipped: Counter[str]) -> list[pd.DataFrame]:
    """Exporting a capture twice, or in both formats, gives files of the same tasks."""
    kept: dict[object, pd.DataFrame] = {}
    for part in parts:
        # A single launch may well take just as long as another.
        key = (part["name"].iloc[0], part["task_us"].to_numpy().tobytes()) if len(part) > 1 else id(part)
        if kept.setdefault(key, part) is not part:
            skipped[_REPEATED] += len(part)
    return list(kept.values())


def _matches(column: pd.Series, pattern: str) -> NDArray[np.bool_]:
    found = column.cat.categories.str.contains(pattern.replace("(", "(?:"), case=False)
    return np.asarray(found, bool)[column.cat.codes]


def _core_tasks(rows: pd.DataFrame, skipped: Counter[str]) -> pd.DataFrame:
    unit = rows["unit"]
    is_vector, is_unknown = _matches(unit, "vector|aiv"), _matches(unit, "^$")
    is_core = _matches(unit, "^ai.?core$")
    # Older versions call every core AI_CORE. The counters tell, or else the operator's type.
    by_counters = ((rows["core_us"] > 0) | (rows["cycles"] > 0)) & ~(rows["cube_cycles"] > 0)
    by_type = ~_matches(rows["type"], _CUBE_TYPES) & ~is_vector.any()
    is_vector |= is_core & np.where(rows["core_us"].notna() | rows["cycles"].notna(), by_counters, by_type)
    is_cube = ~is_vector & (is_core | _matches(unit, "cube|mix"))
    reasons = {
        marked("communication between devices"): _matches(unit, "hccl|comm")
        | _matches(rows["name"], "^hcom_"),
        marked("work of the AI CPU"): _matches(unit, "cpu"),
        marked("work of another engine, such as DSA or DVPP"): ~is_vector & ~is_cube & ~is_unknown,
        marked("no operator is named, as in a row of totals"): _matches(
            rows["name"], "^(|totals?|sum|合计|总计)$"
        )
        & _matches(rows["type"], "^$"),
        marked("no duration"): ~(rows["task_us"].to_numpy() > 0),
    }
    kept = np.ones(len(rows), bool)
    for reason, applies in reasons.items():
        skipped[reason] += int((kept & applies).sum())
        kept &= ~applies
    return rows.assign(uses_cube=is_cube)[kept]


def _joined(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    filled = [part for part in parts if len(part)] or [parts[0]]
    numbers = pd.concat([part.drop(columns=list(TEXTS)) for part in filled], ignore_index=True)
    return numbers.assign(**{name: union_categoricals([part[name] for part in filled]) for name in TEXTS})


def _as_vector_cores(tasks: pd.DataFrame) -> pd.DataFrame:
    """For the clock and the waves, a Cube core's counters stand for the two vector cores that go with it."""
    theirs = {
        "cycles": 2 * tasks["cube_cycles"],
        "blocks": 2 * tasks["blocks"],
        "core_us": tasks["cube_core_us"],
    }
    return tasks.assign(**{name: tasks[name].mask(tasks["uses_cube"], each) for name, each in theirs.items()})


def _per_block(tasks: pd.DataFrame, clock: Clock | None) -> pd.DataFrame:
    """A core's times become a block's. Zeros for the whole core mean that it was not measured."""
    is_counted = (tasks["cycles"] > 0) | (tasks["core_us"] > 0) | (tasks[RATIOS] > 0).any(axis=1)
    tasks.loc[~is_counted, ["cycles", *RATIOS]] = np.nan
    # The profiler divides cycles by blocks to get times. Without blocks it has only the cycles and ratios.
    turns, has_cube_times = (
        waves(_as_vector_cores(tasks), clock),
        tasks["uses_cube"] & (tasks["cube_core_us"] != 0),
    )
    tasks[_CORE_TIMES] = tasks[_CORE_TIMES].div(turns.mask(tasks["core_us"] == 0), axis=0)
    tasks[CUBE_TIMES] = tasks[CUBE_TIMES].div(turns.where(has_cube_times), axis=0)
    return tasks.assign(blocks=tasks["blocks"].fillna(0).astype(int))


def _gaps(tasks: pd.DataFrame) -> list[str]:
    gaps = []
    if _matches(tasks["unit"], "^$").all():
        gaps.append(
            tr_later(
                "The capture does not say which unit ran a task, so Cube operators count as vector ones."
            )
        )
    if _matches(tasks["input_dtypes"], "^$").all() and tasks["counted_bytes"].isna().all():
        gaps.append(tr_later("It has no shapes or bytes. Profile at level 1, or add msprof op's Memory.csv."))
    if untimed := int((lacks_times(tasks) & (tasks["blocks"] == 0)).sum()):
        some = tr_later("1 task") if untimed == 1 else tr_later("{count} tasks", count=f"{untimed:,}")
        gaps.append(
            tr_later(
                "For {tasks} with a block count of 0, it has cycles and pipe ratios, "
                "but no times on the core.",
                tasks=some,
            )
        )
    elif tasks[["mte2_us", "mte2_ratio", "cube_us"]].isna().all(axis=None):
        gaps.append(tr_later("It has no pipe times. Profile with the metric group PipeUtilization."))
    if (streams := len(tasks[["device", "stream"]].dropna(subset="stream").drop_duplicates())) > 1:
        gaps.append(
            tr_later(
                "Its {streams} streams may have run at once, so the total is not the time that passed.",
                streams=f"{streams:,}",
            )
        )
    return gaps
