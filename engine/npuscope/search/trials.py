"""The settings that the tuner has tried, each on every shape, and the ways to try more."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from npuscope.analysis.buffers import RESERVED_KEYS
from npuscope.recipe import Recipe
from npuscope.run import Run
from npuscope.search.axes import Settings
from npuscope.search.grid import Axes, combinations
from npuscope.search.points import Point
from npuscope.search.workers import Task
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

RunTasks = Callable[[Iterable[Task]], Iterator[tuple[Task, list[Point]]]]
_Key = tuple[Any, ...]

_TILE_UNIT = 16
_DOUBLINGS = 16
_WORTH_A_CHANGE = 0.999
"""A setting replaces the best so far only if it takes less than this share of its time."""


@dataclass(frozen=True)
class Trial:
    """One setting on all shapes: the sum of their times, the first error and the most memory reserved."""

    settings: Settings
    time_us: float
    error: str
    fits: bool
    reserved_bytes: int


class Trials:
    """`cases` has a recipe for each shape. No setting runs twice."""

    def __init__(
        self,
        cases: Sequence[Recipe[Run]],
        original: Settings,
        run_tasks: RunTasks,
        on_run: Callable[[int], None] | None,
    ) -> None:
        self._cases, self._run_tasks, self._on_run = cases, run_tasks, on_run
        self._runs = 0
        self._originals: dict[Recipe[Run], Point] = {}
        points = self._measure([original])[_key(original)]
        if failed := next((point for point in points if not point.summary), None):
            raise InputError(
                tr(
                    "The tuner starts from a setting that runs, and this one does not. {error}",
                    error=failed.error,
                )
            )
        self._originals = dict(zip(cases, points, strict=True))
        self.original = self._judge(original, points)
        self._tried = {_key(original): self.original}

    def improve(self, best: Trial, axes: Axes) -> Trial:
        """The fastest of `best` and of its changes by every combination of `axes`."""
        trials = self._attempt({**best.settings, **change} for change in combinations(axes))
        sound = [trial for trial in trials if not trial.error]
        fastest = min(sound, key=lambda trial: trial.time_us, default=best)
        return fastest if best.error or fastest.time_us < _WORTH_A_CHANGE * best.time_us else best

    def largest(self, base: Trial, name: str) -> int | None:
        """Double the knob until it no longer fits, then bisect. None if memory is not what limits it."""

        def at(value: int) -> Trial:
            return self._attempt([{**base.settings, name: value}])[0]

        fitting, reserved = base.settings[name], base.reserved_bytes
        for _ in range(_DOUBLINGS):
            doubled = at(2 * fitting)
            if not doubled.fits:
                break
            if 0 < doubled.reserved_bytes <= reserved:
                return None
            fitting, reserved = 2 * fitting, doubled.reserved_bytes
        else:
            return None
        # If it could not be doubled even once, halving shows whether it sizes any buffer.
        if fitting == base.settings[name] and not 0 < at(fitting // 2).reserved_bytes < reserved:
            return None
        unit, too_large = math.gcd(fitting, _TILE_UNIT), 2 * fitting
        while too_large - fitting > unit:
            middle = (fitting + too_large) // (2 * unit) * unit
            if at(middle).fits:
                fitting = middle
            else:
                too_large = middle
        return int(fitting)

    def table(self) -> pd.DataFrame:
        """Fastest first, and those with an error last."""
        trials = sorted(
            self._tried.values(),
            key=lambda trial: (bool(trial.error), np.nan_to_num(trial.time_us, nan=np.inf)),
        )
        return pd.DataFrame(
            [{**each.settings, "time_us": each.time_us, "error": each.error} for each in trials]
        )

    def _attempt(self, candidates: Iterable[Settings]) -> list[Trial]:
        wanted = {_key(settings): settings for settings in candidates}
        new = [settings for key, settings in wanted.items() if key not in self._tried]
        for key, points in self._measure(new).items():
            self._tried[key] = self._judge(wanted[key], points)
        return [self._tried[key] for key in wanted]

    def _measure(self, candidates: Sequence[Settings]) -> dict[_Key, list[Point]]:
        """For each candidate, a point for each case."""
        found: dict[tuple[_Key, Recipe[Run]], Point] = {}
        tasks = (Task(case, [each], self._originals.get(case)) for each in candidates for case in self._cases)
        for task, (point,) in self._run_tasks(tasks):
            found[_key(point.settings), task.recipe] = point
            self._runs += 1
            if self._on_run:
                self._on_run(self._runs)
        return {key: [found[key, case] for case in self._cases] for key in map(_key, candidates)}

    def _judge(self, settings: Settings, points: Sequence[Point]) -> Trial:
        error = next((point.error for point in points if point.error), "")
        if not error and not all(point.same_output for point in points):
            error = tr("It computes something other than the original does.")
        return Trial(
            settings,
            time_us=sum(point.time_us for point in points),
            error=error,
            fits=all(point.fits for point in points),
            reserved_bytes=max(sum(point.summary.get(key, 0) for key in RESERVED_KEYS) for point in points),
        )


def _key(settings: Settings) -> _Key:
    """Every setting of one tuning has the same knobs in the same order."""
    return tuple(settings.values())
