"""Looks for the knob values that make a launch fastest without changing what it computes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from npuscope.analysis.wording import format_time, listed
from npuscope.errors import InputError
from npuscope.limits import Limits
from npuscope.recipe import Recipe
from npuscope.sweeps.axes import Settings, present_value, read_axis, suggested_values
from npuscope.sweeps.grid import Axes, combinations, point_count, run_tasks
from npuscope.sweeps.points import Point
from npuscope.sweeps.targets import Target, as_recipe, with_shape

_WHOLE_GRID = 200
"""Combinations up to which all are tried; beyond it, one whole-number knob moves at a time."""
_FEW_CHOICES = 8
_TILE_UNIT = 16
_DOUBLINGS = 16
_WORTH_A_CHANGE = 0.999


@dataclass(frozen=True, eq=False)
class Tuning:
    """Times are predicted, and summed over the shapes."""

    original: dict[str, Any]
    original_us: float
    best: dict[str, Any]
    """The fastest setting that has no error and gives the same result on every shape."""
    best_us: float
    largest: dict[str, int]
    """For each knob that sizes UB buffers, the most that fits with the other knobs at their best."""
    trials: pd.DataFrame
    """Every setting tried, fastest first, and those with an `error` last."""

    @property
    def speedup(self) -> float:
        return self.original_us / self.best_us

    def __str__(self) -> str:
        changes = [f"{name} = {value}" for name, value in self.best.items() if value != self.original[name]]
        if not changes:
            return f"No other setting that was tried beats the original's {format_time(self.best_us)}"
        times = f"{format_time(self.original_us)} to {format_time(self.best_us)}"
        return f"With {listed(changes)}, the time goes from {times} ({self.speedup:.2f}×)"


@dataclass(frozen=True)
class _Trial:
    settings: Settings
    time_us: float
    error: str
    fits: bool
    ub_bytes: int


class _Search:
    def __init__(
        self, cases: Sequence[Recipe], run: Callable[..., Any], progress: Callable[[int], None] | None
    ) -> None:
        self._cases = cases
        self._run = run
        self._progress = progress
        self._runs = 0
        self._answers: list[int] = []
        self.trials: dict[tuple[Any, ...], _Trial] = {}

    def start(self, original: Settings) -> _Trial:
        """Every later trial is held to this one's results."""
        (points,) = self._points([original]).values()
        if failed := next((point for point in points if not point.summary), None):
            raise InputError(
                f"The tuner starts from a setting that runs, and this one does not. {failed.error}"
            )
        self._answers = [point.answer for point in points]
        trial = self.trials[tuple(original.values())] = self._trial(original, points)
        return trial

    def attempt(self, candidates: Iterable[Settings]) -> list[_Trial]:
        wanted = {tuple(settings.values()): settings for settings in candidates}
        new = [settings for key, settings in wanted.items() if key not in self.trials]
        for key, points in self._points(new).items():
            self.trials[key] = self._trial(wanted[key], points)
        return [self.trials[key] for key in wanted]

    def improve(self, best: _Trial, axes: Axes) -> _Trial:
        sound = [
            trial
            for trial in self.attempt({**best.settings, **each} for each in combinations(axes))
            if not trial.error
        ]
        fastest = min(sound, key=lambda trial: trial.time_us, default=best)
        return fastest if best.error or fastest.time_us < _WORTH_A_CHANGE * best.time_us else best

    def largest(self, base: _Trial, name: str) -> int | None:
        """Double the knob until it no longer fits, then bisect. None if the UB is not what limits it."""
        value, reserved, grew = base.settings[name], base.ub_bytes, False
        for _ in range(_DOUBLINGS):
            (trial,) = self.attempt([{**base.settings, name: 2 * value}])
            if not trial.fits:
                break
            if trial.ub_bytes and trial.ub_bytes <= reserved:
                return None
            value, reserved, grew = 2 * value, trial.ub_bytes, True
        else:
            return None
        if not grew and not 0 < self.attempt([{**base.settings, name: value // 2}])[0].ub_bytes < reserved:
            return None
        unit, too_large = math.gcd(value, _TILE_UNIT), 2 * value
        while too_large - value > unit:
            middle = (value + too_large) // (2 * unit) * unit
            (trial,) = self.attempt([{**base.settings, name: middle}])
            value, too_large = (middle, too_large) if trial.fits else (value, middle)
        return int(value)

    def _points(self, candidates: Sequence[Settings]) -> dict[tuple[Any, ...], list[Point]]:
        """For each candidate, a point for each case."""
        found: dict[tuple[Any, ...], dict[Recipe, Point]] = {tuple(each.values()): {} for each in candidates}
        for (case, (settings,)), (point,) in self._run(
            (case, [each]) for each in candidates for case in self._cases
        ):
            found[tuple(settings.values())][case] = point
            self._runs += 1
            if self._progress:
                self._progress(self._runs)
        return {key: [points[case] for case in self._cases] for key, points in found.items()}

    def _trial(self, settings: Settings, points: Sequence[Point]) -> _Trial:
        error = next((point.error for point in points if point.error), "")
        if not error and [point.answer for point in points] != self._answers:
            error = "It computes something other than the original does."
        reserved = max(point.summary.get("ub_reserved_bytes", 0) for point in points)
        return _Trial(
            settings,
            sum(point.time_us for point in points),
            error,
            all(point.fits for point in points),
            reserved,
        )


def tunable_knobs(recipe: Recipe) -> list[str]:
    """The knobs that may change how the work is done, and are not known to change what it is."""
    sizes = recipe.size_knobs()
    return [
        knob.name
        for knob in recipe.knobs()
        if knob.is_tunable
        and knob.name not in sizes
        and (knob.kind in ("choice", "bool") or (knob.kind == "int" and present_value(recipe, knob)))
    ]


def tune(
    target: Target,
    knobs: Iterable[str] | Mapping[str, Iterable[Any] | str | None] | None = None,
    *,
    shapes: Iterable[Any] | None = None,
    executor: Executor | None = None,
    limits: Limits | None = None,
    strict: bool = False,
    progress: Callable[[int], None] | None = None,
    **settings: Any,
) -> Tuning:
    """The fastest verified setting of an operator, launch file or operator folder, for one shape or several.

    `knobs` names what may change, with or without the values to try. `settings` is the original, as for
    `profile`. `progress` is called with the number of runs so far.
    """
    recipe = as_recipe(target, **settings)
    cases = [recipe] if shapes is None else [with_shape(recipe, shape) for shape in shapes]
    names = tunable_knobs(recipe) if knobs is None else [knobs] if isinstance(knobs, str) else knobs
    if not names or not cases:
        raise InputError(f"Tuning {recipe.name} needs at least one knob and one shape.")
    given = names if isinstance(names, Mapping) else dict.fromkeys(names)
    axes = dict(read_axis(recipe, name, values) for name, values in given.items())
    described = {knob.name: knob for knob in recipe.knobs()}
    for name in axes.keys() - described.keys():
        raise InputError(f"The tuner changes knobs, and {name} is not one. Use a sweep for it.")

    search = _Search(cases, partial(run_tasks, executor=executor, limits=limits, strict=strict), progress)
    original = search.start({name: present_value(recipe, described[name]) for name in axes})
    numbers = [name for name in axes if described[name].kind == "int"]
    best = _descend(search, original, axes, numbers)
    unbounded = [name for name in numbers if described[name].high is None and best.settings[name]]
    choices = {name: values for name, values in axes.items() if name not in numbers}
    # Suggested values lie around the original, so the best may be at their edge.
    for name in [name for name in unbounded if given.get(name) is None]:
        around = {name: suggested_values(recipe.changed({name: best.settings[name]}), name)}
        best = search.improve(best, around | choices if point_count(choices) <= _FEW_CHOICES else around)
    largest: dict[str, int] = {}
    for name in unbounded:
        if (most := search.largest(best, name)) is not None:
            largest[name] = most
    best = search.improve(best, {name: [best.settings[name], most] for name, most in largest.items()})
    if best.error:
        raise InputError(f"No setting that was tried is free of errors. The original's: {original.error}")
    return Tuning(
        dict(original.settings), original.time_us, dict(best.settings), best.time_us, largest, _table(search)
    )


def _descend(search: _Search, best: _Trial, axes: Axes, numbers: Sequence[str]) -> _Trial:
    if point_count(axes) <= _WHOLE_GRID:
        return search.improve(best, axes)
    choices = {name: values for name, values in axes.items() if name not in numbers}
    moves = (
        [{name: axes[name], **choices} for name in numbers] if point_count(choices) <= _FEW_CHOICES else []
    )
    while True:
        before = best
        for move in moves or [{name: values} for name, values in axes.items()]:
            best = search.improve(best, move)
        if best is before:
            return best


def _table(search: _Search) -> pd.DataFrame:
    trials = sorted(
        search.trials.values(),
        key=lambda trial: (bool(trial.error), np.nan_to_num(trial.time_us, nan=np.inf)),
    )
    return pd.DataFrame(
        [{**trial.settings, "time_us": trial.time_us, "error": trial.error} for trial in trials]
    )
