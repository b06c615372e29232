"""What bounds a run's time, in one sentence."""

from dataclasses import dataclass, field

import numpy as np

from npuscope.analysis.atomics import atomic_waits
from npuscope.analysis.cores import core_groups
from npuscope.analysis.places import lines_words
from npuscope.analysis.start_up import launch_time
from npuscope.analysis.summary import time_range
from npuscope.analysis.totals import add_up_by_line
from npuscope.analysis.wording import counted, format_percent, format_range, format_time
from npuscope.machine.architecture import EVERY_PIPE, Pipe
from npuscope.machine.trace import Trace
from npuscope.record import Record, remembered
from npuscope.support.translation import marked, tr
from npuscope.timing.timeline import STARTUPS, Timeline

_TITLES = {
    **{pipe.key: pipe.bound for pipe in EVERY_PIPE},
    "atomic": marked("Atomic-bound"),
    "launch": marked("Launch-bound"),
}
_ON_KIND = {"cube": marked("{bound} on the Cube cores"), "vector": marked("{bound} on the vector cores")}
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
    kind: str = ""
    """"cube" or "vector", where blocks have both kinds of core and the bound does not say which is meant."""

    def __str__(self) -> str:
        likely, startup = format_range(*self.range_us), tr(STARTUPS[self.startup])
        return tr("{cause} ({range} {startup})", cause=self._cause, range=likely, startup=startup)

    @property
    def _cause(self) -> str:
        title = tr(_TITLES[self.bound])
        fields = {
            "bound": tr(_ON_KIND[self.kind], bound=title) if self.kind else title,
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

    Where blocks run in waves, the mean over the chip's cores of a kind stands in for the largest.
    """
    trace, timeline, chip = run.trace, run.timeline, run.chip
    groups, in_waves = core_groups(run), trace.blocks > trace.mix.at_once(chip.cores)
    candidates: list[tuple[int, int | None]]
    if in_waves:
        candidates = [(number, None) for number in range(len(groups))]
    else:
        busy = timeline.busy.copy()
        busy[:, Pipe.SCALAR] -= chip.core_start_ns / 1e3
        cores = int(np.argmax(busy.max(axis=1))), _longest_atomic_wait(trace, timeline)
        candidates = [(0 if trace.mix.is_cube(core) else -1, core) for core in cores]

    by_line = {}
    for number, core in dict.fromkeys(candidates):
        places, totals = add_up_by_line(run, core, only=groups[number].cores)
        totals["busy"][:, Pipe.SCALAR] -= totals["start_up_us"]
        spent = {pipe.key: totals["busy"][:, pipe] for pipe in groups[number].pipes}
        for bound, times in (spent | {"atomic": totals["atomic_wait_us"]}).items():
            by_line[bound, number, core] = times / (groups[number].on_chip if in_waves else 1)
    bound, number, core = max(by_line, key=lambda each: by_line[each].sum())
    times, time_us = by_line[bound, number, core], float(timeline.time_us)
    doubt = run.startup, time_range(run)
    if (launch_us := launch_time(run)) >= times.sum():
        return Verdict("launch", min(launch_us / time_us, 1.0) if time_us else 1.0, time_us, (), *doubt)
    top = np.argsort(-times, kind="stable")[:_MOST_LINES]
    top = top[times[top] >= min(_LEAST_SHARE * times.sum(), times[top[0]])]
    if times[top].sum() < times.sum() / 2:
        top = np.flatnonzero(times)
    share = min(float(times[top].sum()) / time_us, 1.0)
    lines = tuple(places[line] for line in np.sort(top))
    is_shared = len(groups) > 1 and all(bound in (pipe.key for pipe in each.kind.pipes) for each in groups)
    kind = groups[number].kind.name if is_shared else ""
    return Verdict(bound, share, time_us, lines, *doubt, tuple(trace.sources), kind)


def _longest_atomic_wait(trace: Trace, timeline: Timeline) -> int:
    rows, waits = atomic_waits(trace, timeline)
    return int(np.argmax(np.bincount(trace.core_of(rows), waits, trace.cores)))


def bound_title(bound: str) -> str:
    """Such as `Load-bound`."""
    return tr(_TITLES[bound])
