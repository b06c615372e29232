"""Predictions beside measurements, and how far apart they are."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from npuscope.machine.architecture import Pipe
from npuscope.machine.isa import Op
from npuscope.machine.picking import picked
from npuscope.machine.trace import Trace, split_gm
from npuscope.measured.calibration.measurements import (
    CUBE_PIPES,
    CUBE_TIMES,
    PIPE_TIMES,
    ROW_TIMES,
    TITLES,
    Measurement,
    builtin_table,
)
from npuscope.output.profiler import COUNTED_PIPES
from npuscope.timing.chip import Chip
from npuscope.timing.cube import peak_products
from npuscope.timing.doubt import LEANING_COLUMNS, Doubt, leanings, published_doubt
from npuscope.timing.estimates import shares_by_figures
from npuscope.timing.schedule import schedule
from npuscope.timing.timeline import Timeline

LEAST_PIPE_US = 0.03
"""Shorter pipe times are mostly the profiler's own noise."""
LEAST_CHANGE = 1.1
"""Two rows of one kernel differ for certain when their times are in this ratio."""
_OF_VECTOR_CORES = [Pipe.VECTOR, Pipe.MTE3]
_ROWS_FOR_A_RANGE = 30
"""With fewer left out of the fit, the published rows' doubt is used."""


class Score(NamedTuple):
    """A figure of merit. Errors and shares are fractions; it is met when `value` is at most `target`."""

    name: str
    value: float
    target: float
    rows: int

    @property
    def met(self) -> bool:
        return bool(self.value <= self.target)


def timeline_times(timeline: Timeline) -> NDArray[np.float64]:
    """By TIMES, as a profiler would report them."""
    core = np.mean(timeline.on_core)
    return np.array([timeline.time_us, core, *timeline.busy.mean(axis=0)[COUNTED_PIPES]])


def _row_times(trace: Trace, timeline: Timeline) -> NDArray[np.float64]:
    is_cube = trace.mix.is_cube(np.arange(trace.cores))
    leading = is_cube == is_cube[0]
    busy = timeline.busy[leading].mean(axis=0)
    if trace.mix.cubes and trace.mix.vectors:
        busy[_OF_VECTOR_CORES] = timeline.busy[~leading].mean(axis=0)[_OF_VECTOR_CORES]
    return np.array([timeline.time_us, timeline.on_core[leading].mean(), *busy[COUNTED_PIPES + CUBE_PIPES]])


def predict(row: Measurement, trace: Trace, chip: Chip) -> NDArray[np.float64]:
    """Its ROW_TIMES. Where it ran a fraction, all but the launch and the cores' start is scaled up."""
    timeline, set_up = schedule(trace, chip, row.l2, row.startup), chip.core_start_ns / 1e3
    times, start = _row_times(trace, timeline), set_up + timeline.cold_us
    fixed = np.zeros(len(times))
    fixed[:3] = times[0] - times[1] + start, start, set_up
    return fixed + (times - fixed) / row.fraction


def leanings_of(row: Measurement, trace: Trace) -> NDArray[np.float64]:
    timeline = schedule(trace, row.chip, row.l2, row.startup)
    return leanings(shares_by_figures(trace, timeline, row.chip), row.chip)


def plain_roofline_us(row: Measurement, trace: Trace) -> float:
    """What a prediction has to beat: the products at the Cube's peak, or each tensor once at HBM's rating."""
    if not trace.mix.cubes:
        return np.nan
    forms, chip = trace.forms, row.chip
    issued = np.bincount(trace.form, minlength=len(forms)) * (forms["op"] == Op.MMAD)
    cycles = issued @ (forms["m"] * forms["k"] * forms["n"] / peak_products(forms, chip))
    copies = picked(trace, forms["gm_bytes"] > 0)
    moved = np.bincount(
        split_gm(trace.address[copies])[0], forms["gm_bytes"][trace.form[copies]], len(trace.tensors)
    )
    nbytes = np.minimum(moved, [tensor.nbytes for tensor in trace.tensors]).sum()
    return float(
        max(cycles / trace.mix.at_once(chip.cores) / chip.mhz, nbytes / chip.hbm_gb_s / 1e3) / row.fraction
    )


def measured(rows: Sequence[Measurement]) -> NDArray[np.float64]:
    """By row and ROW_TIMES; NaN where nothing that counts was measured."""
    return above_noise(np.array([[row.times.get(name, np.nan) for name in ROW_TIMES] for row in rows]))


def above_noise(times: NDArray[np.float64]) -> NDArray[np.float64]:
    """The last axis goes by ROW_TIMES, or by the first of them."""
    least = [
        LEAST_PIPE_US if name in PIPE_TIMES | CUBE_TIMES else 1e-9 for name in ROW_TIMES[: times.shape[-1]]
    ]
    return np.where(times >= least, times, np.nan)


def error_table(
    rows: Sequence[Measurement],
    predicted: Any,
    left_out: Any = None,
    leaned_on: Any = None,
    roofline: Any = None,
) -> pd.DataFrame:
    """For each of ROW_TIMES the columns NAME, predicted_NAME and the signed NAME error, as in `task_error`.

    `left_out` holds task times from fits without the row's family, and `leaned_on` each row's `leanings_of`.
    With both, `range` is the share by which the device may be slower, judged by the other families.
    `roofline` has each row's `plain_roofline_us`.
    """
    labels = ("id", "kernel", "folder", "cores", "family", "l2", "startup", "fraction", "notes", "source")
    table = pd.DataFrame({name: [getattr(row, name) for row in rows] for name in labels})
    table.insert(1, "chip", [row.chip.name for row in rows])
    for name, truth, guess in zip(ROW_TIMES, measured(rows).T, np.transpose(predicted), strict=True):
        table[name], table[f"predicted_{name}"] = truth, guess
        table[error_column(name)] = guess / truth - 1
    if left_out is not None:
        table["left_out_task_us"] = left_out
        table["left_out_error"] = table["left_out_task_us"] / table["task_us"] - 1
    if roofline is not None:
        table["roofline_error"] = roofline / table["task_us"] - 1
    if leaned_on is not None:
        table[LEANING_COLUMNS] = np.round(leaned_on, 4)
        on_cube = table.index.isin(products(table).index)
        for kind in (False, True):
            table.loc[on_cube == kind, "range"] = _ranges(table[on_cube == kind], kind)
    return table


def _ranges(table: pd.DataFrame, on_cube: bool) -> NDArray[np.float64]:
    leaned_on = table[LEANING_COLUMNS].to_numpy()
    ranges = published_doubt(on_cube).factor(leaned_on) - 1
    if "left_out_error" not in table:
        return ranges
    known = table["left_out_error"].notna()
    for family in table["family"].unique():
        own = table["family"] == family
        if (others := known & ~own).sum() >= _ROWS_FOR_A_RANGE:
            doubt = Doubt.of(leaned_on[others], table["left_out_error"][others].to_numpy())
            ranges[own] = doubt.factor(leaned_on[own]) - 1
    return ranges


def split(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Of the rows that leave the Cube idle: those of operator folders, and the rest."""
    vector = table.drop(products(table).index)
    is_operator = vector["folder"] != ""
    return vector[is_operator], vector[~is_operator]


def products(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that use the Cube."""
    return table[table["predicted_cube_us"] > 0]


def in_range(table: pd.DataFrame) -> pd.Series:
    """Whether the range holds the device's time, by a fit without the row's family where there is one."""
    errors = table["left_out_error" if "left_out_error" in table else "task_error"]
    return pd.Series(np.abs(np.log1p(errors)) <= np.log1p(table["range"]))[errors.notna()]


def error_column(time: str) -> str:
    return time.replace("_us", "_error")


def published() -> pd.DataFrame:
    """The error table of the built-in profiles, as `npuscope validate --leave-out --output` wrote it."""
    return pd.read_csv(builtin_table("errors"), dtype={"id": str, "chip": str}).fillna({"folder": ""})


def scores(table: pd.DataFrame) -> list[Score]:
    """How an error table stands against the project's targets. Those that it has no rows for are left out."""
    operators, samples = split(table)
    found = (*_operator_scores(operators), *_product_scores(products(table)), *_sample_scores(samples))
    return [score for score in found if score.rows]


def _product_scores(table: pd.DataFrame) -> list[Score]:
    left_out = "left_out_error" in table
    errors = table["left_out_error" if left_out else "task_error"].dropna()
    name = "Matrix products left out of the fit" if left_out else "Matrix products"
    found = [Score(f"{name}, median error", errors.abs().median(), 0.1, len(errors))]
    if "roofline_error" in table:
        plain = table["roofline_error"].abs().median()
        found.append(
            Score("The same, against a plain roofline's", found[0].value, round(plain, 3), len(errors))
        )
    return found


def _operator_scores(table: pd.DataFrame) -> list[Score]:
    left_out = "left_out_error" in table
    errors = table["left_out_error" if left_out else "task_error"].dropna()
    name, rows = "Operators left out of the fit" if left_out else "Operators", len(errors)
    found = [
        Score(f"{name}, median error", errors.abs().median(), 0.08, rows),
        Score(f"{name}, nine in ten within", float(errors.abs().quantile(0.9)), 0.25, rows),
        Score(f"{name}, worst ratio less one", np.expm1(np.abs(np.log1p(errors)).max()), 0.5, rows),
        Score(f"{name}, size of the median signed error", abs(errors.median()), 0.03, rows),
    ]
    if "range" in table:
        found.append(Score("Operators outside their range", 1 - float(in_range(table).mean()), 0.2, rows))
        found.append(Score("Operators' range, median width either way", table["range"].median(), 0.2, rows))
    return found


def _sample_scores(table: pd.DataFrame) -> list[Score]:
    task = table["task_error"].abs().dropna()
    found = [
        Score("Task time, median error", task.median(), 0.04, len(task)),
        Score("Task time, rows beyond 12 %", (task > 0.12).mean(), 0.1, len(task)),
        Score("Task time, worst error", task.max(), 0.3, len(task)),
    ]
    for name in PIPE_TIMES:
        errors = table[error_column(name)].abs().dropna()
        found.append(Score(f"{TITLES[name]} busy time, median error", errors.median(), 0.15, len(errors)))
    agree = list(changes(table).values())
    found.append(
        Score("Changes predicted the wrong way", agree.count(False) / max(len(agree), 1), 0, len(agree))
    )
    if "left_out_error" in table:
        errors = table["left_out_error"].abs().dropna()
        found.append(Score("Family left out of the fit, median error", errors.median(), 0.1, len(errors)))
    return found


def changes(table: pd.DataFrame) -> dict[tuple[int, int], bool]:
    """For each pair of rows of one kernel on one chip that clearly differ: whether the prediction follows."""
    has_task = table["task_us"].notna()
    truth = table["task_us"].where(has_task, table["vector_us"]).to_numpy()
    guess = table["predicted_task_us"].where(has_task, table["predicted_vector_us"]).to_numpy()
    return {
        (a, b): bool(np.sign(guess[a] - guess[b]) == np.sign(truth[a] - truth[b]))
        for group in table.groupby([table["chip"], table["kernel"], has_task]).indices.values()
        for a, b in combinations(map(int, group), 2)
        if truth[a] > truth[b] * LEAST_CHANGE or truth[b] > truth[a] * LEAST_CHANGE
    }


def by_family(table: pd.DataFrame) -> pd.DataFrame:
    """Rows, and the median and worst error on task time; also with the family left out, where known."""
    columns = [name for name in ("task_error", "left_out_error") if name in table]
    timed = table[table["task_us"].notna()]
    errors = timed[columns].abs().groupby(timed["family"], sort=False)
    medians, worst = errors.median().add_prefix("median_"), errors.max().add_prefix("worst_")
    ordered = [f"{kind}_{name}" for name in columns for kind in ("median", "worst")]
    return pd.concat([errors.size().rename("rows"), medians.join(worst)[ordered]], axis=1).reset_index()
