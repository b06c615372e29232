"""Fit a chip's figures to measurements. Kernels run once; every trial only reschedules their traces.

The fit works on logarithms, with a loss that discounts outliers, and each figure is pulled
towards a prior value, so that what the rows do not decide stays where the documents put it.
"""

import dataclasses
import math
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import least_squares

from npuscope.machine.trace import Trace
from npuscope.measured.calibration.accuracy import error_table, measured, predict
from npuscope.measured.calibration.measurements import ROW_TIMES, Measurement
from npuscope.support.errors import InputError
from npuscope.support.translation import tr
from npuscope.timing.chip import CUBE_FIGURES, FIGURES, Chip, Evidence

TOLERANCE = np.array([0.03, 0.1, 0.25, 0.08, 0.15, 0.15, 0.05, 0.15, 0.3])
"""By ROW_TIMES: the relative error that weighs as much as a figure's being PRIOR_SPREAD from its prior."""
FOLDER_TOLERANCE = TOLERANCE * [1.5, 1, 1, 1, 2, 3, 1, 1, 2]
"""For a production operator, which the device may have run in another version, and beside other traffic."""
PRIOR_SPREAD = 0.3
GUESSED = (
    *("cold_core_ns", "page_walk_ns", "crowding_ns", "atomic_ns"),
    *("ragged_read_cycles", "scattered_write_cycles"),
    *("cube_l2_gb_s", "cube_burst_cycles", "l1_copy_cycles", "cube_cold_core_ns"),
)
"""Fitted figures whose prior is a round guess, for want of a published value."""
GUESS_SPREAD = 1.0
LOOSE_SPREAD = 2.0
"""For a prior that is only a guess, and may be off several times over."""
OUTLIER = 3.0
"""Tolerances beyond which an error pulls less and less, since no figure can cure a missing mechanism."""
STEP = 0.08
"""Of the finite differences. Contending cores make times jitter by tenths of a percent, so it is wide."""
LEAST_INFLUENCE = 0.05
"""A row bears on a figure if one of its times moves by this share of the figure's relative change."""
MOST_TRIALS = 14
MOST_JACOBIANS = 4
"""Each costs as much as eight trials, and by then the figures are close; later steps reuse the last."""
LONGEST_FOR_LEAVING_OUT, LONGEST_PRODUCT_FOR_LEAVING_OUT = 3_000_000, 1_000_000
"""Instructions. Rescheduling a longer row would take most of the time of every family's fit."""

Traced = tuple[Measurement, Trace]


@dataclass(frozen=True)
class Fit:
    """The figures that the rows bear on, their priors, and how many rows bear on each."""

    values: Mapping[str, float]
    priors: Mapping[str, float]
    rows: Mapping[str, int]

    def applied_to(self, chip: Chip, source: str) -> Chip:
        evidence = dict(chip.evidence) | {
            name: Evidence("fitted", source, self.priors[name], self.rows[name] == 1) for name in self.values
        }
        return dataclasses.replace(chip.replace(**self.values), evidence=tuple(evidence.items()))


def published_priors(chip: Chip) -> dict[str, float]:
    """The chip's fitted figures, each with the published value that it is pulled towards."""
    return {
        name: getattr(chip, name) if evidence.prior is None else evidence.prior
        for name, evidence in chip.evidence
        if evidence.grade == "fitted" and name in FIGURES and not FIGURES[name].whole
    }


def current_priors(chip: Chip) -> dict[str, float]:
    """Every figure that a fit may move, at its present value."""
    return {
        name: getattr(chip, name)
        for name, evidence in chip.evidence
        if evidence.grade != "documented"
        and name in FIGURES
        and name not in ("mhz", "hbm_gb_s")
        and not FIGURES[name].whole
    }


class Trials:
    """Reschedules traced rows with other figures. It remembers, since related fits begin alike."""

    def __init__(self, traced: Sequence[Traced], on_trial: Callable[[], None] = lambda: None) -> None:
        self.traced = traced
        self.on_trial = on_trial
        self.truth = measured([row for row, _ in traced])
        self.tolerance = np.array([FOLDER_TOLERANCE if row.folder else TOLERANCE for row, _ in traced])
        self._known: dict[tuple[int, tuple[tuple[str, float], ...]], NDArray[np.float64]] = {}

    def times(self, figures: Mapping[str, float], rows: Sequence[int]) -> NDArray[np.float64]:
        """By row and ROW_TIMES."""
        self.on_trial()
        setting = tuple(figures.items())
        new = [index for index in rows if (index, setting) not in self._known]
        chips = {chip: chip.replace(**figures) for chip in {self.traced[index][0].chip for index in new}}

        def work(index: int) -> None:
            row, trace = self.traced[index]
            self._known[index, setting] = predict(row, trace, chips[row.chip])

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(work, new))
        return np.reshape([self._known[index, setting] for index in rows], (len(rows), len(ROW_TIMES)))

    def log_errors(self, figures: Mapping[str, float], rows: Sequence[int]) -> NDArray[np.float64]:
        """Zero where nothing was measured."""
        return np.nan_to_num(np.log(np.maximum(self.times(figures, rows), 1e-6) / self.truth[list(rows)]))

    def slopes(self, figures: Mapping[str, float], name: str, rows: Sequence[int]) -> NDArray[np.float64]:
        """How the logarithms of the rows' times move with that of one figure."""
        step = STEP if figures[name] * math.exp(STEP) <= FIGURES[name].high else -STEP
        moved = {**figures, name: figures[name] * math.exp(step)}
        return (self.log_errors(moved, rows) - self.log_errors(figures, rows)) / step


def fit(
    trials: Trials,
    priors: Mapping[str, float],
    rows: Sequence[int] | None = None,
    loose: Collection[str] = (),
) -> Fit:
    """Fit the figures named in `priors`, starting from those values. The rows' chips all share the result.

    The figures in `loose` are barely pulled back.
    """
    rows = range(len(trials.traced)) if rows is None else rows
    priors = {name: value for name, value in priors.items() if value > 0}
    influence = {name: np.abs(trials.slopes(priors, name, rows)).max(axis=1) for name in priors}
    for name in influence.keys() & GUESSED:
        # A guess may be several times too low, and then bears on rows that it barely moves at first.
        influence[name] *= GUESS_SPREAD / PRIOR_SPREAD
    counts = {name: int((influence[name] >= LEAST_INFLUENCE).sum()) for name in priors}
    names = [name for name in priors if counts[name]]
    if not names:
        return Fit({}, {}, {})
    centre = np.array([priors[name] for name in names])
    low = np.maximum([FIGURES[name].low for name in names], centre / 1000)
    high = np.array([FIGURES[name].high for name in names])
    spread = np.array(
        [
            LOOSE_SPREAD if name in loose else GUESS_SPREAD if name in GUESSED else PRIOR_SPREAD
            for name in names
        ]
    )
    tolerance = trials.tolerance[list(rows)]
    jacobians: list[NDArray[np.float64]] = []

    def figures(shift: NDArray[np.float64]) -> dict[str, float]:
        return priors | dict(zip(names, np.clip(centre * np.exp(shift), low, high).tolist(), strict=True))

    def residuals(shift: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.append(shift / spread, trials.log_errors(figures(shift), rows) / tolerance)

    def jacobian(shift: NDArray[np.float64]) -> NDArray[np.float64]:
        if len(jacobians) < MOST_JACOBIANS:
            slopes = np.zeros((len(names), len(rows), len(ROW_TIMES)))
            for name, found in zip(names, slopes, strict=True):
                bearing = influence[name] >= LEAST_INFLUENCE / 2
                found[bearing] = trials.slopes(figures(shift), name, list(compress(rows, bearing)))
            jacobians.append(np.vstack([np.diag(1 / spread), (slopes / tolerance).reshape(len(names), -1).T]))
        return jacobians[-1].copy()

    def loss(squares: NDArray[np.float64]) -> NDArray[np.float64]:
        """Cauchy's loss for measurements and plain squares for priors, with slopes. Curvature is left out."""
        damping = 1 + squares / OUTLIER**2
        terms = np.array([OUTLIER**2 * np.log(damping), 1 / damping, 0 * damping])
        terms[:, : len(names)] = np.broadcast_arrays(squares[: len(names)], 1.0, 0.0)
        return terms

    bounds = (np.log(low / centre), np.log(high / centre))
    best = least_squares(residuals, 0 * centre, jacobian, bounds, loss=loss, ftol=1e-4, max_nfev=MOST_TRIALS)
    return Fit(
        values={name: float(f"{figures(best.x)[name]:.4g}") for name in names},
        priors={name: priors[name] for name in names},
        rows={name: counts[name] for name in names},
    )


def left_out_times(trials: Trials) -> NDArray[np.float64]:
    """Each row's task time by a fit, from the published priors, to its architecture's other families.

    The Cube's figures are fitted apart, to the rows that use it, and those rows move no other figure. They
    come from few kernels, so each is left out with those of its two operands' shapes.
    """
    rows = [row for row, _ in trials.traced]
    kinds = [(row.chip.arch, bool(trace.mix.cubes)) for row, trace in trials.traced]
    times = np.empty(len(rows))
    groups = [
        tuple(each.shape for each in row.inputs[:2] if each) if trace.mix.cubes and row.inputs else row.family
        for row, trace in trials.traced
    ]
    for kind, group in dict.fromkeys(zip(kinds, groups, strict=True)):
        same = [index for index in range(len(rows)) if kinds[index] == kind]
        held = [index for index in same if groups[index] == group]
        priors = published_priors(rows[held[0]].chip)
        priors = {name: value for name, value in priors.items() if (name in CUBE_FIGURES) == kind[1]}
        others = [index for index in same if index not in held]
        longest = LONGEST_PRODUCT_FOR_LEAVING_OUT if kind[1] else LONGEST_FOR_LEAVING_OUT
        short = [index for index in others if len(trials.traced[index][1]) <= longest]
        found = fit(trials, priors, short or others)
        times[held] = trials.times({**priors, **found.values}, held)[:, 0]
    return times


class Tailored(NamedTuple):
    """A profile fitted to rows of measurements, with its error tables on them before and after."""

    chip: Chip
    fit: Fit
    before: pd.DataFrame
    after: pd.DataFrame


def tailor(
    base: Chip, trials: Trials, priors: Mapping[str, float], name: str, only: Sequence[str] = ()
) -> Tailored:
    """Fit the figures of `priors`, or `only` some. Those, and estimates, are barely pulled back."""
    priors = {figure: priors.get(figure, getattr(base, figure)) for figure in only} or priors
    guesses = [figure for figure, evidence in base.evidence if evidence.grade == "estimated"]
    found = fit(trials, priors, loose=[*guesses, *only])
    if not found.values:
        raise InputError(
            tr("No row's time depends on {figures}.", figures=", ".join(only) or tr("any figure to fit"))
        )
    rows = [row for row, _ in trials.traced]
    before, after = (
        error_table(rows, [predict(row, trace, row.chip.replace(**values)) for row, trace in trials.traced])
        for values in ({}, found.values)
    )
    chip = found.applied_to(base, f"Fitted to {rows[0].table.name}")
    return Tailored(
        dataclasses.replace(chip, name=name, title=f"{base.title}, calibrated"), found, before, after
    )
