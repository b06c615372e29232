"""What is being run, and a cache of runs that all sessions share."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from npuscope.errors import KernelFault
from npuscope.run import Run
from npuscope.timing.chip import Chip

Progress = Callable[[float], None]
Work = Callable[[Progress], Run]

_ABANDONED_AFTER_S = 2.0


@dataclass(frozen=True)
class Workload:
    """A launch that pages can show: a built-in operator's, or any other kernel's.

    `key` stands for all that decides the instructions, apart from the chip. One that depends on an upload
    holds something that no other session can make. `execute(progress)` runs in a thread of its own, so it
    must not call Streamlit.
    """

    key: Hashable
    chip: Chip
    l2: str
    execute: Work
    set_knobs: Callable[[Mapping[str, Any]], None] | None = None
    """How to change its knobs, unless each is the setting of its name."""

    @property
    def execution(self) -> Hashable:
        """Equal for workloads that differ only in timing."""
        return self.key, replace(self.chip.target, name="")


class _Abandoned(Exception):
    """Nobody is waiting for a run any more."""


class Job(threading.Thread):
    """A run in the making. It outlives a redraw of the page, and stops when nobody asks for it."""

    def __init__(self, work: Work) -> None:
        super().__init__(target=self._make, args=(work,), daemon=True)
        self.outcome: Future[Run] = Future()
        self.done_share = 0.0
        self.wanted_at = time.monotonic()

    def _make(self, work: Work) -> None:
        try:
            self.outcome.set_result(_analysed(work, self._advance))
        except _Abandoned:
            self.outcome.cancel()
        except Exception as error:
            self.outcome.set_exception(error)

    def _advance(self, share: float) -> None:
        self.done_share = share
        if time.monotonic() - self.wanted_at > _ABANDONED_AFTER_S:
            raise _Abandoned


class RunCache:
    """Runs by workload. The least recently used go once they take over `capacity` bytes; the newest stays."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._jobs: OrderedDict[tuple[Hashable, Chip, str], Job] = OrderedDict()
        self._lock = threading.Lock()

    def job(self, workload: Workload) -> Job:
        """The workload's job, started if need be. Ask again and again while waiting, or it is abandoned."""
        key = (workload.execution, workload.chip, workload.l2)
        with self._lock:
            job = self._jobs.get(key)
            if job is None or job.outcome.cancelled():
                job = self._jobs[key] = Job(self._retiming(workload) or workload.execute)
                job.start()
            job.wanted_at = time.monotonic()
            self._jobs.move_to_end(key)
            return job

    def trim(self) -> None:
        """Forget failures, so that they are tried again, and the runs that no longer fit."""
        with self._lock:
            taken = 0
            for key, job in reversed(list(self._jobs.items())):
                if job.outcome.done():
                    run, newest = _finished_run(job), not taken
                    taken += run_bytes(run) if run else 0
                    if run is None or (taken > self._capacity and not newest):
                        del self._jobs[key]

    def _retiming(self, workload: Workload) -> Work | None:
        for (execution, _, _), job in self._jobs.items():
            if execution == workload.execution and (run := _finished_run(job)):
                return partial(_retimed, run, workload)
        return None


def _retimed(run: Run, workload: Workload, _: Progress) -> Run:
    return replace(run.retime(workload.chip), l2=workload.l2)


def run_bytes(run: Run) -> int:
    """The memory that a run's arrays take, with an allowance for its tables."""
    columns = [*vars(run.trace).values(), *vars(run.timeline).values(), run.tile_map.group]
    arrays = [*columns, *run.inputs.values(), *run.outputs.values()]
    return (1 << 20) + sum(each.nbytes for each in arrays if isinstance(each, np.ndarray))


def _finished_run(job: Job) -> Run | None:
    outcome = job.outcome
    return (
        outcome.result() if outcome.done() and not outcome.cancelled() and not outcome.exception() else None
    )


def _analysed(work: Work, progress: Progress) -> Run:
    """A run with what every page needs already computed, so that the wait for it shows as progress."""
    try:
        run = work(progress)
    except KernelFault as fault:
        run = fault.run
    _ = run.verdict, run.tile_map
    return run
