"""A sweep: every combination of a few axes, run on an executor."""

import itertools
import math
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from npuscope.analysis.buffers import RESERVED_KEYS
from npuscope.machine.architecture import EVERY_PIPE, VECTOR_ONLY
from npuscope.recipe import Recipe
from npuscope.recipes.targets import Target, as_recipe
from npuscope.run import Run
from npuscope.search.axes import MAX_POINTS, Settings, only_retimes, read_axis
from npuscope.search.points import Point
from npuscope.search.workers import Task, run_tasks
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits, Progress, check_progress
from npuscope.support.translation import tr
from npuscope.timing.timeline import check_l2, check_startup

Axes = Mapping[str, Sequence[Any]]

_SUMMARY_COLUMNS = (
    "time_us", "time_low_us", "time_high_us", "instructions", "bytes_in", "bytes_out", "vector_repeats",
    "mask_utilisation", "atomic_wait_us", "ub_reserved_bytes",
)  # fmt: skip

_CUBE_COLUMNS = ("multiply_adds", "cube_utilisation", "fractal_utilisation", *RESERVED_KEYS[1:])

_RETIMES_A_TASK = 8


def sweep(
    target: Target,
    axes: Mapping[str, Iterable[Any] | str | None],
    /,
    *,
    executor: Executor | None = None,
    limits: Limits | None = None,
    strict: bool = False,
    progress: Progress | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Run an operator, launch file or operator folder at every combination of the values in `axes`.

    An axis is a knob, `"chip"`, or a figure such as `"chip.hbm_gb_s"`. `settings` fixes the rest, as for
    `profile`. The result has a row for each point; one that failed has the reason in `error`.
    """
    check_progress(progress)
    recipe = as_recipe(target, **settings)
    grid = read_axes(recipe, axes)
    points = []
    for point in sweep_points(recipe, grid, executor, limits, strict):
        points.append(point)
        if progress:
            progress(len(points) / point_count(grid))
    return point_table(grid, points)


def read_axes(
    recipe: Recipe[Run], axes: Mapping[str, Iterable[Any] | str | None]
) -> dict[str, tuple[Any, ...]]:
    if not isinstance(axes, Mapping) or not axes:
        raise InputError(tr('Say what to vary, such as {"tile": [1024, 2048]}.'))
    grid = dict(read_axis(recipe, name, values) for name, values in axes.items())
    if point_count(grid) > MAX_POINTS:
        raise InputError(
            tr(
                "A sweep has at most {most:,} points, not {count:,}.",
                most=MAX_POINTS,
                count=point_count(grid),
            )
        )
    return grid


def point_count(axes: Axes) -> int:
    return math.prod(map(len, axes.values()))


def combinations(axes: Axes) -> Iterator[dict[str, Any]]:
    return (dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values()))


def sweep_points(
    recipe: Recipe[Run], axes: Axes, executor: Executor | None, limits: Limits | None, strict: bool = False
) -> Generator[Point, None, None]:
    """The points as they finish. Closing the iterator stops the sweep."""
    check_l2(recipe.l2)
    check_startup(recipe.startup)
    speeds = {name: values for name, values in axes.items() if only_retimes(name)}
    others = {name: values for name, values in axes.items() if name not in speeds}

    run = partial(run_tasks, executor=executor, limits=limits, strict=strict)
    of_the_problem = _problem_knobs(recipe)
    problems = {name: values for name, values in others.items() if name in of_the_problem}
    tunings = {name: values for name, values in others.items() if name not in problems}

    def original(problem: Settings) -> Point:
        ((_, (point,)),) = run([Task(recipe, [problem])])
        return point

    present = original({}) if others else None

    def tasks() -> Iterator[Task]:
        for problem in combinations(problems):
            # Another size or dtype has another output, so its tunings are held to an original of its own.
            held_to = (original(problem) if tunings else None) if problem else present
            for tuning in combinations(tunings):
                remaining = (problem | tuning | speed for speed in combinations(speeds))
                while batch := list(itertools.islice(remaining, _RETIMES_A_TASK)):
                    yield Task(recipe, batch, held_to)

    for task, points in run(tasks()):
        for point in points:
            is_other = present and problems and (task.original or point).outputs != present.outputs
            yield replace(point, same_output=False) if is_other else point


def _problem_knobs(recipe: Recipe[Run]) -> set[str]:
    """Those that say what to compute, and not how."""
    return set(recipe.size_knobs()) | {
        knob.name for knob in recipe.knobs() if not knob.is_tunable or knob.kind in ("float", "dtype", "axes")
    }


def point_table(axes: Axes, points: Iterable[Point]) -> pd.DataFrame:
    """A row for each point, in the order of the axes' values. `cores_used` may be below the knob `cores`."""
    places = {name: {value: place for place, value in enumerate(values)} for name, values in axes.items()}
    rows = [
        {
            **{name: point.summary.get(name) for name in _SUMMARY_COLUMNS + _CUBE_COLUMNS},
            "cores_used": point.summary.get("cores"),
            **{f"{pipe}_busy_us": busy for pipe, busy in point.summary.get("busy_us", {}).items()},
            **point.settings,
            "verified": point.verified,
            "same_output": point.same_output,
            "error": point.error,
        }
        for point in sorted(points, key=lambda each: [places[name][each.settings[name]] for name in axes])
    ]
    pipes = [pipe for pipe in EVERY_PIPE if any(f"{pipe.key}_busy_us" in row for row in rows)]
    busy = [f"{pipe.key}_busy_us" for pipe in pipes or VECTOR_ONLY.pipes]
    of_cubes = _CUBE_COLUMNS * any(row["multiply_adds"] is not None for row in rows)
    measured = [name for name in (*_SUMMARY_COLUMNS, *of_cubes, "cores_used", *busy) if name not in axes]
    table = pd.DataFrame(rows, columns=[*axes, *measured, "verified", "same_output", "error"])
    return table.astype(dict.fromkeys(measured, float) | {"same_output": bool})
