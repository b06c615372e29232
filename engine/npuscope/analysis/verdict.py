"""What bounds a run's time, in one sentence."""

from dataclasses import dataclass, field

import numpy as np

from npuscope.analysis.atomics import atomic_waits
from npuscope.analysis.places import lines_words
from npuscope.analysis.start_up import launch_time, start_up_by_line
from npuscope.analysis.summary import time_range
from npuscope.analysis.totals import add_up_by_line
from npuscope.analysis.wording import counted, format_percent, format_range, format_time
from npuscope.machine.architecture import PIPES, Pipe
from npuscope.machine.trace import Trace
from npuscope.record import Record, remembered
from npuscope.support.translation import marked, tr
from npuscope.timing.timeline import STARTUPS, Timeline

_TITLES = {
    **{pipe.key: pipe.bound for pipe in PIPES},
    "atomic": marked("Atomic-bound"),
    "launch": marked("Launch-bound"),
}
_MOST_LINES = 3
_LEAST_SHARE = 0.1
"""A line is named if it has this share of the bounding time."""


@dataclass(frozen=True)
class Verdict:
    """`share` of `time_us` goes to `lines`, each a (file, line).

    `bound` is a pipe, "atomic" for waits at atomic copies, or "launch", which has no lines.
    """

    bound: str
    share: float
    time_us: float
    lines: tuple[tuple[str, int], ...]
    startup: str
    range_us: tuple[float, float]
    files: tuple[str, ...] = field(default=(), repr=False, compare=False)
    """All the kernel's."""

    def __str__(self) -> str:
        likely, startup = format_range(*self.range_us), tr(STARTUPS[self.startup])
        return tr("{cause} ({range} {startup})", cause=self._cause, range=likely, startup=startup)

    @property
    def _cause(self) -> str:
        fields = {
            "bound": tr(_TITLES[self.bound]),
            "share": format_percent(self.share),
            "time": format_time(self.time_us),
        }
        if not self.lines:
            return tr("{bound}: {share} of {time} goes to starting the task and its cores", **fields)
        if self.bound == "atomic":
            return tr(
                "{bound}: {share} of {time} goes to waiting for other cores at {places}",
                places=self._places,
                **fields,
            )
        return tr("{bound}: {share} of {time} goes to {places}", places=self._places, **fields)

    @property
    def _places(self) -> str:
        if len(self.lines) > _MOST_LINES:
            return counted(len(self.lines), "different line")
        return lines_words(self.files or [file for file, _ in self.lines], self.lines)


@remembered
def verdict(run: Record) -> Verdict:
    """The largest of: a pipe's busy time on any core, a core's atomic waits, and the launch.

    Where blocks run in waves, the mean over the chip's cores stands in for the largest.
    """
    trace, timeline, chip = run.trace, run.timeline, run.chip
    in_waves = trace.cores > chip.cores
    candidates: list[int | None]
    if in_waves:
        candidates = [None]
    else:
        busy = timeline.busy.copy()
        busy[:, Pipe.SCALAR] -= chip.core_start_ns / 1e3
        candidates = [int(np.argmax(busy.max(axis=1))), _longest_atomic_wait(trace, timeline)]

    by_line = {}
    for core in dict.fromkeys(candidates):
        places, totals = add_up_by_line(run, core)
        totals["busy"][:, Pipe.SCALAR] -= start_up_by_line(trace, chip, core)
        spent = {pipe.key: totals["busy"][:, pipe] for pipe in PIPES} | {"atomic": totals["atomic_wait_us"]}
        for bound, times in spent.items():
            by_line[bound, core] = times / (chip.cores if in_waves else 1)
    bound, core = max(by_line, key=lambda each: by_line[each].sum())
    times, time_us = by_line[bound, core], float(timeline.time_us)
    doubt = run.startup, time_range(run)
    if (launch_us := launch_time(run)) >= times.sum():
        return Verdict("launch", min(launch_us / time_us, 1.0) if time_us else 1.0, time_us, (), *doubt)
    top = np.argsort(-times, kind="stable")[:_MOST_LINES]
    top = top[times[top] >= min(_LEAST_SHARE * times.sum(), times[top[0]])]
    if times[top].sum() < times.sum() / 2:
        top = np.flatnonzero(times)
    share = min(float(times[top].sum()) / time_us, 1.0)
    lines = tuple(places[line] for line in np.sort(top))
    return Verdict(bound, share, time_us, lines, *doubt, tuple(trace.sources))


def _longest_atomic_wait(trace: Trace, timeline: Timeline) -> int:
    rows, waits = atomic_waits(trace, timeline)
    return int(np.argmax(np.bincount(trace.core_of(rows), waits, trace.cores)))


def bound_title(bound: str) -> str:
    """Such as `Load-bound`."""
    return tr(_TITLES[bound])
