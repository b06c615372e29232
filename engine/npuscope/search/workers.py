"""Hands points to an executor, by default a pool of warm processes, and collects them."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from dataclasses import replace
from typing import Any, NamedTuple

from npuscope.recipe import Recipe
from npuscope.run import Run
from npuscope.search.axes import Settings
from npuscope.search.points import Point, measure
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits, read_limits
from npuscope.support.processes import exit_with
from npuscope.support.translation import Language, speaking, spoken, tr

_IDLE_SECONDS = 600
_REMOTE_TASKS = 256


class Task(NamedTuple):
    """What a worker does in one go: one run, and a retiming for each further setting."""

    recipe: Recipe[Run]
    batch: Sequence[Settings]
    original: Point | None = None
    """The point whose outputs these should give, unless they are the original."""


def run_tasks(
    tasks: Iterable[Task], executor: Executor | None, limits: Limits | None, strict: bool
) -> Iterator[tuple[Task, list[Point]]]:
    """Only a few tasks are handed over at a time, so that memory stays flat and stopping is quick."""
    if executor is not None and not hasattr(executor, "submit"):
        raise InputError(
            tr("executor must be a concurrent.futures executor, not {kind}.", kind=type(executor).__name__)
        )
    limits = read_limits(limits)
    most = _REMOTE_TASKS if executor else 2 * (os.cpu_count() or 1)
    waiting = iter(tasks)
    running: dict[Future[list[Point]], Task] = {}
    try:
        while True:
            for task in itertools.islice(waiting, most - len(running)):
                # The local pool is asked for anew each time, which replaces one that has broken.
                future = (executor or _local_pool()).submit(_measure_in, spoken(), *task, limits, strict)
                running[future] = task
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                task = running.pop(future)
                yield task, _points_of(task, future)
    finally:
        for future in running:
            future.cancel()


def _measure_in(asked_in: Language, *arguments: Any) -> list[Point]:
    """A worker serves every visitor, so each task brings its language."""
    with speaking(asked_in):
        return measure(*arguments)


def _points_of(task: Task, future: Future[list[Point]]) -> list[Point]:
    try:
        points = future.result()
    except BrokenExecutor:
        reason = tr("A worker process died, perhaps for lack of memory.")
        return [Point(settings, error=reason) for settings in task.batch]
    # Points are looked up by their settings, and a NaN that comes back from a worker equals no other.
    return [replace(point, settings=settings) for point, settings in zip(points, task.batch, strict=True)]


def _local_pool() -> Executor:
    """A process for each core, kept warm. Unlike multiprocessing, loky never reruns the user's script."""
    from loky import get_reusable_executor  # Slow to import, and most runs need no pool.

    return get_reusable_executor(timeout=_IDLE_SECONDS, initializer=exit_with, initargs=(os.getpid(),))
