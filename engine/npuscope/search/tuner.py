"""Looks for the knob values that make a launch fastest without changing what it computes."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from npuscope.analysis.wording import format_time, listed
from npuscope.recipe import Recipe
from npuscope.recipes.targets import Target, as_recipe, with_shape
from npuscope.run import Run
from npuscope.search.axes import present_value, read_axis, suggested_values
from npuscope.search.grid import Axes, point_count
from npuscope.search.trials import Trial, Trials
from npuscope.search.workers import run_tasks
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits
from npuscope.support.translation import tr
from npuscope.timing.timeline import check_l2, check_startup

Knobs = Iterable[str] | Mapping[str, Iterable[Any] | str | None]

_WHOLE_GRID = 200
"""Combinations up to which all are tried."""
_FEW_CHOICES = 8
"""Combinations of the other knobs up to which all are tried with each move of a whole-number knob."""


@dataclass(frozen=True, eq=False, repr=False)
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

    def __repr__(self) -> str:
        return f"<Tuning: {self}>"

    def __str__(self) -> str:
        changes = [f"{name} = {value}" for name, value in self.best.items() if value != self.original[name]]
        if not changes:
            return tr(
                "No other setting that was tried beats the original's {time}",
                time=format_time(self.best_us),
            )
        before, after = format_time(self.original_us), format_time(self.best_us)
        return tr(
            "With {changes}, the time goes from {before} to {after} ({speedup:.2f}×)",
            changes=listed(changes),
            before=before,
            after=after,
            speedup=self.speedup,
        )


def tunable_knobs(recipe: Recipe[Run]) -> list[str]:
    """The knobs that may change how the work is done, and are not known to change what it is."""
    left_alone = (*recipe.size_knobs(), *recipe.unused_knobs())
    return [
        knob.name
        for knob in recipe.knobs()
        if knob.is_tunable
        and knob.name not in left_alone
        and (knob.kind in ("choice", "bool") or (knob.kind == "int" and present_value(recipe, knob)))
    ]


def tune(
    target: Target,
    /,
    knobs: Knobs | None = None,
    *,
    shapes: Iterable[Any] | None = None,
    executor: Executor | None = None,
    limits: Limits | None = None,
    strict: bool = False,
    **settings: Any,
) -> Tuning:
    """The fastest verified setting of an operator, launch file or operator folder, for one shape or several.

    `knobs` names what may change, with or without the values to try. `settings` is the original, as for
    `profile`.
    """
    recipe = as_recipe(target, **settings)
    return tune_recipe(recipe, knobs, shapes=shapes, executor=executor, limits=limits, strict=strict)


def tune_recipe(
    recipe: Recipe[Run],
    knobs: Knobs | None,
    *,
    shapes: Iterable[Any] | None = None,
    executor: Executor | None = None,
    limits: Limits | None = None,
    strict: bool = False,
    on_run: Callable[[int], None] | None = None,
) -> Tuning:
    """`on_run` is told the number of runs so far. How many there will be is not known beforehand."""
    check_l2(recipe.l2)
    check_startup(recipe.startup)
    cases, described = _cases(recipe, shapes), {knob.name: knob for knob in recipe.knobs()}
    axes, suggested = {}, []
    for spelling, given in _values_by_knob(recipe, knobs).items():
        name, values = read_axis(recipe, spelling, given)
        if name not in described:
            raise InputError(
                tr("The tuner changes knobs, and {name} is not one. Use a sweep for it.", name=name)
            )
        axes[name] = values
        if given is None:
            suggested.append(name)
    if not axes or not cases:
        raise InputError(tr("Tuning {recipe} needs at least one knob and one shape.", recipe=recipe.name))
    numbers = [name for name in axes if described[name].kind == "int"]
    choices = {name: values for name, values in axes.items() if name not in numbers}

    present = {name: present_value(recipe, described[name]) for name in axes}
    trials = Trials(
        cases, present, partial(run_tasks, executor=executor, limits=limits, strict=strict), on_run
    )
    best = _descend(trials, axes, choices)

    unbounded = [name for name in numbers if described[name].high is None and best.settings[name]]
    # Suggested values lie around the original, so the best may be at their edge.
    for name in (name for name in unbounded if name in suggested):
        around = {name: suggested_values(recipe.changed({name: best.settings[name]}), name)}
        best = trials.improve(best, around | choices if point_count(choices) <= _FEW_CHOICES else around)
    largest = {name: most for name in unbounded if (most := trials.largest(best, name)) is not None}
    best = trials.improve(best, {name: [best.settings[name], most] for name, most in largest.items()})

    if best.error:
        reason = trials.original.error
        raise InputError(
            tr("No setting that was tried is free of errors. The original's: {reason}", reason=reason)
        )
    return Tuning(
        present, trials.original.time_us, dict(best.settings), best.time_us, largest, trials.table()
    )


def _cases(recipe: Recipe[Run], shapes: Iterable[Any] | None) -> list[Recipe[Run]]:
    if shapes is None:
        return [recipe]
    if isinstance(shapes, str) or not isinstance(shapes, Iterable):
        raise InputError(
            tr('shapes must be a list of shapes, such as ["64x64", (4096,)], not {shapes!r}.', shapes=shapes)
        )
    return [with_shape(recipe, shape) for shape in shapes]


def _values_by_knob(recipe: Recipe[Run], knobs: Knobs | None) -> Mapping[str, Iterable[Any] | str | None]:
    """None where the values are left to the tuner."""
    if knobs is None:
        return dict.fromkeys(tunable_knobs(recipe))
    if isinstance(knobs, Mapping):
        return knobs
    if not isinstance(knobs, Iterable):
        raise InputError(
            tr('knobs must be a list of names, such as ["tile"], or a dict, not {knobs!r}.', knobs=knobs)
        )
    return dict.fromkeys([knobs] if isinstance(knobs, str) else map(str, knobs))


def _descend(trials: Trials, axes: Axes, choices: Axes) -> Trial:
    """Try a small grid whole. In a large one move a knob at a time, until none helps."""
    best = trials.original
    if point_count(axes) <= _WHOLE_GRID:
        return trials.improve(best, axes)
    if point_count(choices) <= _FEW_CHOICES:
        moves = [{name: values, **choices} for name, values in axes.items() if name not in choices]
    else:
        moves = [{name: values} for name, values in axes.items()]
    while True:
        before = best
        for move in moves:
            best = trials.improve(best, move)
        if best is before:
            return best
