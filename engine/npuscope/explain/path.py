"""The critical path, with a source line, a pipe and a cause for each stretch of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from npuscope.analysis.start_up import path_with_start_up
from npuscope.analysis.work import form_lines
from npuscope.machine.architecture import PIPE_SLOTS, Pipe
from npuscope.machine.isa import Op
from npuscope.machine.trace import ABSENT, Trace
from npuscope.record import Record, remembered
from npuscope.timing.critical_path import Part, critical_rows
from npuscope.timing.timeline import Cause, Timeline

PLACES = (*(Pipe(number).key for number in range(PIPE_SLOTS)), "launch")
"""Where a stretch is spent: on a pipe, or on the launch."""
OUTSIDE = PIPE_SLOTS

CAUSES = {
    "launch": "Dispatching the task, starting a core, and reporting the end",
    "issue": "The scalar pipe had not yet reached the next instruction",
    "pipe busy": "The next instruction queued behind it on the same pipe",
    "queue full": "The scalar pipe stood at a full instruction queue",
    "flag": "Another pipe waited for it at a flag",
    "barrier": "A barrier waited for it",
    "auto-sync": "The scalar pipe waited for its result",
    "SyncAll": "Other cores waited for it at SyncAll",
    "atomic": "Another core's atomic copy waited for the same addresses",
    "polling": "Another core polled global memory for it",
    "kernel end": "It was the last work before the kernel's end",
}
"""In the order of Cause, with one more."""
_KERNEL_END = len(Cause)


@dataclass(frozen=True, eq=False)
class Stretches:
    """In time order, from zero to the task's end. `line` indexes `lines`; it and `core` may be ABSENT."""

    start: NDArray[np.float64]
    end: NDArray[np.float64]
    core: NDArray[np.int64]
    place: NDArray[np.int64]
    cause: NDArray[np.int64]
    line: NDArray[np.int64]
    lines: list[tuple[str, int]]


def stretches(run: Record) -> Stretches:
    trace, timeline = run.trace, run.timeline
    path, chain = path_with_start_up(run), critical_rows(trace, timeline)
    lines, line_of_form = form_lines(trace)
    inside = path.part != Part.LAUNCH
    rows, part = path.row[inside], path.part[inside]
    form = trace.form[rows]
    order = np.argsort(chain)
    held_up = _held_up(trace, timeline, chain)[order[np.searchsorted(chain, rows, sorter=order)]]
    cause = np.select([part == Part.WORK, part == Part.HANDOFF], [held_up, Cause.FLAG], Cause.ISSUE)

    def spread(values: Any, outside: int) -> NDArray[np.int64]:
        column = np.full(len(inside), outside, np.int64)
        column[inside] = values
        return column

    return Stretches(
        start=path.start,
        end=path.end,
        core=spread(trace.core_of(rows), ABSENT),
        place=spread(np.where(part == Part.SCALAR, Pipe.SCALAR, trace.forms["pipe"][form]), OUTSIDE),
        cause=spread(cause, Cause.LAUNCH),
        line=spread(line_of_form[form], ABSENT),
        lines=lines,
    )


def _held_up(trace: Trace, timeline: Timeline, chain: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each row of the chain, why the next one waited for it. A SetFlag only passes a wait on."""
    op = trace.forms["op"][trace.form[chain]]
    cause = timeline.cause[chain].astype(np.int64)
    winds_up = (op == Op.PIPE_BARRIER) & (trace.value[chain] == Op.DESTROY_PIPE)
    cause[(cause == Cause.BARRIER) & ((op == Op.EXIT) | winds_up)] = _KERNEL_END
    cause[(cause == Cause.BARRIER) & (op == Op.SYNC_ALL)] = Cause.SYNC_ALL
    waiters = np.flatnonzero(op != Op.SET_FLAG)
    return np.append(cause[waiters], _KERNEL_END)[np.searchsorted(waiters, np.arange(len(chain)), "right")]


@remembered
def path_table(run: Record) -> pd.DataFrame:
    """The path's time for each line, pipe and cause, longest first. It adds up to the task's time."""
    path = stretches(run)
    shape = (len(path.lines) + 1, len(PLACES), len(CAUSES))
    cells = np.ravel_multi_index((path.line + 1, path.place, path.cause), shape)
    times = np.bincount(cells, path.end - path.start)
    order = np.argsort(-times, kind="stable")[: np.count_nonzero(times)]
    line, place, cause = np.unravel_index(order, shape)
    places = [path.lines[each - 1] if each else ("", None) for each in line]
    return pd.DataFrame(
        {
            "file": [file for file, _ in places],
            "line": pd.array([number for _, number in places], "Int64"),
            "pipe": np.array(PLACES)[place],
            "cause": np.array(list(CAUSES))[cause],
            "time_us": times[order],
            "share": times[order] / (run.timeline.time_us or 1),
            "source": [source_text(run.trace, *each) for each in places],
        }
    )


def source_text(trace: Trace, file: str, line: int | None) -> str:
    lines = trace.sources.get(file, "").split("\n")
    return lines[line - 1].strip() if line and line <= len(lines) else ""
