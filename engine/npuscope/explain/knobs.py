"""Which of a run's knobs, turned alone, give the same result sooner. Each value tried is a whole run."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from npuscope.judging.correctness import judge
from npuscope.judging.outputs import changed_outputs
from npuscope.judging.verify import matches
from npuscope.recipe import Knob
from npuscope.record import Record
from npuscope.support.errors import Error
from npuscope.support.limits import Limits

_MOST_DOUBLINGS = 10
_MOST_CHOICES = 8
_LEAST_STEP = 0.99
"""A number is doubled or halved for as long as that brings the time below this share."""


class Trial(NamedTuple):
    knob: Knob
    value: Any
    run: Record


Attempt = Callable[[Knob, Any], Trial | None]
"""Runs with one knob changed. None if that fails, does another job, or gains time with an error."""


def best_trials(
    run: Record, limits: Limits | None, trying: Callable[[str], object] | None, tried: Callable[[Trial], None]
) -> Iterator[Trial]:
    """For each knob that can shorten the run, its best value.

    `trying` is told each setting before its run, and `tried` is given each run that does the same job.
    """
    recipe = run.recipe
    if recipe is None:
        return

    def attempt(knob: Knob, value: Any) -> Trial | None:
        if trying:
            trying(f"{knob.name} = {value}")
        try:
            other = recipe.changed({knob.name: value}).run(limits=limits)
        except Error:
            return None
        if not _same_job(run, other):
            return None
        tried(trial := Trial(knob, value, other))
        return trial if other.time_us >= run.time_us or judge(other).passed else None

    for knob, now in _tunable(run):
        search = _climb if _is_number(knob) else _choose
        if best := search(run, knob, now, attempt):
            yield best


def neighbours(run: Record) -> Iterator[tuple[str, Any]]:
    """The settings one step from the run's own, which are those that `best_trials` starts with."""
    for knob, now in _tunable(run):
        values = [_scaled(knob, now, x) for x in (0.5, 2)] if _is_number(knob) else _other_choices(knob, now)
        yield from ((knob.name, value) for value in values if value != now)


def _tunable(run: Record) -> Iterator[tuple[Knob, Any]]:
    """Each knob that may change the time and not the job, with its value."""
    if (recipe := run.recipe) is None:
        return
    left_alone = (*recipe.size_knobs(), *recipe.unused_knobs())
    for knob in (each for each in recipe.knobs() if each.is_tunable):
        now = run.knobs.get(knob.name)
        if now is not None and knob.name not in left_alone and knob.kind in ("int", "choice", "bool"):
            yield knob, now


def _is_number(knob: Knob) -> bool:
    return knob.kind == "int" and not knob.choices


def _other_choices(knob: Knob, now: Any) -> list[Any]:
    return [value for value in knob.choices or (False, True) if value != now][:_MOST_CHOICES]


def _scaled(knob: Knob, value: int, factor: float) -> int:
    return int(np.clip(value * factor, knob.low or 1, knob.high or np.inf))


def _choose(run: Record, knob: Knob, now: Any, attempt: Attempt) -> Trial | None:
    trials = (attempt(knob, value) for value in _other_choices(knob, now))
    faster = (trial for trial in trials if trial and trial.run.time_us < run.time_us)
    return min(faster, key=lambda trial: trial.run.time_us, default=None)


def _climb(run: Record, knob: Knob, now: int, attempt: Attempt) -> Trial | None:
    """Double the number for as long as that gains, or else halve it."""
    best = None
    for factor in (2, 0.5):
        value, time_us = now, run.time_us
        for _ in range(_MOST_DOUBLINGS):
            previous, value = value, _scaled(knob, value, factor)
            trial = attempt(knob, value) if value != previous else None
            if trial is None or trial.run.time_us > _LEAST_STEP * time_us:
                break
            best, time_us = trial, trial.run.time_us
        if best:
            break
    return best


def _same_job(run: Record, other: Record) -> bool:
    """A knob that changes the inputs or the outputs is part of the problem, not of its tuning."""
    inputs = (name for name in run.stated_inputs if name in other.inputs)
    return not changed_outputs(run, other) and all(matches(other.inputs[x], run.inputs[x]) for x in inputs)
