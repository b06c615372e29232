"""A sweep: every combination of a few axes, run on an executor."""

from __future__ import annotations

import itertools
import math
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from typing import Any

import pandas as pd

from npuscope.errors import InputError
from npuscope.limits import Limits
from npuscope.recipe import Recipe
from npuscope.sweeps.axes import MAX_POINTS, Settings, only_retimes, read_axis
from npuscope.sweeps.points import Point, measure
from npuscope.sweeps.targets import Target, as_recipe

Axes = Mapping[str, Sequence[Any]]
Task = tuple[Recipe, Sequence[Settings]]

FIGURES = (
    "time_us", "instructions", "bytes_in", "bytes_out", "vector_repeats", "mask_utilisation",
    "atomic_wait_us", "ub_reserved_bytes",
)  # fmt: skip

_RETIMES_A_TASK = 8
_IDLE_SECONDS = 600
_REMOTE_TASKS = 256


def sweep(
    target: Target,
    axes: Mapping[str, Iterable[Any] | str | None],
    *,
    executor: Executor | None = None,
    limits: Limits | None = None,
    strict: bool = False,
    progress: Callable[[float], None] | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Run an operator, launch file or operator folder at every combination of the values in `axes`.

    An axis is a knob, `"chip"`, or a figure such as `"chip.hbm_gb_s"`. `settings` fixes the rest, as for
    `profile`. The result has a row for each point; one that failed has the reason in `error`.
    """
    recipe = as_recipe(target, **settings)
    grid = read_axes(recipe, axes)
    points = []
    for point in sweep_points(recipe, grid, executor, limits, strict):
        points.append(point)
        if progress:
            progress(len(points) / point_count(grid))
    return point_table(grid, points)


def read_axes(recipe: Recipe, axes: Mapping[str, Iterable[Any] | str | None]) -> dict[str, tuple[Any, ...]]:
    if not isinstance(axes, Mapping) or not axes:
        raise InputError('Say what to vary, such as {"tile": [1024, 2048]}.')
    grid = dict(read_axis(recipe, name, values) for name, values in axes.items())
    if point_count(grid) > MAX_POINTS:
        raise InputError(f"A sweep has at most {MAX_POINTS:,} points, not {point_count(grid):,}.")
    return grid


def point_count(axes: Axes) -> int:
    return math.prod(map(len, axes.values()))


def combinations(axes: Axes) -> Iterator[dict[str, Any]]:
    return (dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values()))


def sweep_points(
    recipe: Recipe, axes: Axes, executor: Executor | None, limits: Limits | None, strict: bool = False
) -> Generator[Point, None, None]:
    """The points as they finish. Closing the iterator stops the sweep."""
    speeds = {name: values for name, values in axes.items() if only_retimes(name)}
    others = {name: values for name, values in axes.items() if name not in speeds}

    def tasks() -> Iterator[Task]:
        for fixed in combinations(others):
            remaining = combinations(speeds)
            while batch := [fixed | speed for speed in itertools.islice(remaining, _RETIMES_A_TASK)]:
                yield recipe, batch

    for _, points in run_tasks(tasks(), executor, limits, strict):
        yield from points


def run_tasks(
    tasks: Iterable[Task], executor: Executor | None, limits: Limits | None, strict: bool
) -> Iterator[tuple[Task, list[Point]]]:
    """Only a few tasks are handed over at a time, so that memory stays flat and stopping is quick."""
    most = _REMOTE_TASKS if executor else 2 * (os.cpu_count() or 1)
    waiting, running = iter(tasks), dict[Future[list[Point]], Task]()
    try:
        while True:
            for task in itertools.islice(waiting, most - len(running)):
                running[(executor or _local_pool()).submit(measure, *task, limits or Limits(), strict)] = task
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                task = running.pop(future)
                try:
                    points = future.result()
                except BrokenExecutor:
                    reason = "A worker process died, perhaps for lack of memory."
                    points = [Point(settings, error=reason) for settings in task[1]]
                yield task, points
    finally:
        for future in running:
            future.cancel()


def _local_pool() -> Executor:
    """A process for each core, kept warm. Unlike multiprocessing, loky never reruns the user's script."""
    from loky import get_reusable_executor

    return get_reusable_executor(timeout=_IDLE_SECONDS)


def point_table(axes: Axes, points: Iterable[Point]) -> pd.DataFrame:
    """A row for each point, in the order of the axes' values. `cores_used` may be below the knob `cores`."""
    places = {name: {value: place for place, value in enumerate(values)} for name, values in axes.items()}
    rows = [
        {
            **{name: point.summary.get(name) for name in FIGURES},
            "cores_used": point.summary.get("cores"),
            **{f"{pipe}_busy_us": busy for pipe, busy in point.summary.get("busy_us", {}).items()},
            **point.settings,
            "verified": point.verified,
            "error": point.error,
        }
        for point in sorted(points, key=lambda each: [places[name][each.settings[name]] for name in axes])
    ]
    busy = [f"{pipe}_busy_us" for pipe in ("scalar", "vector", "mte2", "mte3")]
    measured = [name for name in (*FIGURES, "cores_used", *busy) if name not in axes]
    return pd.DataFrame(rows, columns=[*axes, *measured, "verified", "error"]).astype(
        dict.fromkeys(measured, float)
    )
