"""The critical path, with a source line, a pipe and a cause for each stretch of it."""

from collections.abc import Iterator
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
from npuscope.support import spill
from npuscope.support.translation import marked
from npuscope.timing.critical_path import Part
from npuscope.timing.timeline import Bound, Cause, Timeline

PLACES = (*(Pipe(number).key for number in range(PIPE_SLOTS)), "launch")
"""Where a stretch is spent: on a pipe, or on the launch."""
OUTSIDE = PIPE_SLOTS

CAUSES = {
    "launch": marked("Dispatching the task, starting a core, and reporting the end"),
    "issue": marked("The scalar pipe had not yet reached the next instruction"),
    "pipe busy": marked("The next instruction queued behind it on the same pipe"),
    "queue full": marked("The scalar pipe stood at a full instruction queue"),
    "flag": marked("Another pipe waited for it at a flag"),
    "barrier": marked("A barrier waited for it"),
    "auto-sync": marked("The scalar pipe waited for its result"),
    "SyncAll": marked("Other cores waited for it at SyncAll"),
    "atomic": marked("Another core's atomic copy waited for the same addresses"),
    "polling": marked("Another core polled global memory for it"),
    "cross-core flag": marked("Another core waited for it at a cross-core flag"),
    "unit flag": marked("The Cube or Fixpipe waited for it to hand over L0C, by unitFlag"),
    "kernel end": marked("It was the last work before the kernel's end"),
    "cold start": marked(
        "The cores fetched the kernel into instruction caches that other kernels had filled"
    ),
    "page walk": marked("The copy was the first to a page that the TLB lacked"),
    "part of a block": marked("The copy's bursts cover only part of a 32-byte block"),
    "part of a line": marked("The copy's bursts write only part of an L2 line"),
    "crowding": marked("The copy's latency grew under the load of other cores"),
}
"""In the order of Cause, and then the rest."""
_KERNEL_END, _COLD_START = len(Cause), len(Cause) + 1
SLOWED_BY = {
    Bound.PAGE_WALK: "page walk",
    Bound.RAGGED_READ: "part of a block",
    Bound.RAGGED_WRITE: "part of a block",
    Bound.SCATTERED_WRITE: "part of a line",
    Bound.CROWDING: "crowding",
}
"""A copy that one of these decided has it for its cause, whoever waited."""
_CAUSE_OF_BOUND = np.array(
    [list(CAUSES).index(SLOWED_BY[each]) if each in SLOWED_BY else ABSENT for each in Bound]
)


@dataclass(frozen=True, eq=False)
class Stretches:
    """In time order, from zero to the task's end. `line` indexes `lines`; it and `core` may be ABSENT."""

    start: NDArray[np.float64]
    end: NDArray[np.float64]
    core: NDArray[np.int32]
    place: NDArray[np.int8]
    cause: NDArray[np.int8]
    line: NDArray[np.int32]
    lines: list[tuple[str, int]]


_COLUMNS = {"start": "f8", "end": "f8", "core": "i4", "place": "i1", "cause": "i1", "line": "i4"}


def stretches(run: Record) -> Stretches:
    tapes = {name: spill.Tape(dtype) for name, dtype in _COLUMNS.items()}
    for piece in _in_pieces(run):
        for name, tape in tapes.items():
            tape.append(getattr(piece, name), len(run.trace))
    return Stretches(**{name: tape.whole() for name, tape in tapes.items()}, lines=form_lines(run.trace)[0])


def _in_pieces(run: Record) -> Iterator[Stretches]:
    trace, (lines, line_of_form) = run.trace, form_lines(run.trace)
    for path in path_with_start_up(run):
        inside = ~path.outside
        rows, part = path.row[inside], path.part[inside]
        form, held_up = trace.form[rows], _why_it_waited(trace, run.timeline, path.waiter[inside])
        slowed = _CAUSE_OF_BOUND[run.timeline.bound[rows]]
        held_up = np.where((slowed >= 0) & (held_up != Cause.ATOMIC), slowed, held_up)
        cause = np.where(part == Part.HANDOFF, run.timeline.cause[rows], Cause.ISSUE)
        cause = np.where(part == Part.WORK, held_up, cause)
        place = np.where(part == Part.SCALAR, Pipe.SCALAR, trace.forms["pipe"][form])
        causes = _spread(cause, inside, np.int8(Cause.LAUNCH))
        causes[path.part == Part.COLD_START] = _COLD_START
        yield Stretches(
            start=path.start,
            end=path.end,
            core=_spread(trace.core_of(rows), inside, np.int32(ABSENT)),
            place=_spread(place, inside, np.int8(OUTSIDE)),
            cause=causes,
            line=_spread(line_of_form[form], inside, np.int32(ABSENT)),
            lines=lines,
        )


def _spread(values: Any, inside: NDArray[np.bool_], outside: np.integer) -> NDArray[Any]:
    column = np.full(len(inside), outside)
    column[inside] = values
    return column


def _why_it_waited(trace: Trace, timeline: Timeline, waiters: NDArray[np.int64]) -> NDArray[np.int64]:
    op = trace.forms["op"][trace.form[waiters]]
    cause = timeline.cause[waiters].astype(np.int64)
    winds_up = (op == Op.PIPE_BARRIER) & (trace.value[waiters] == Op.DESTROY_PIPE)
    cause[(cause == Cause.BARRIER) & ((op == Op.EXIT) | winds_up)] = _KERNEL_END
    cause[(cause == Cause.BARRIER) & (op == Op.SYNC_ALL)] = Cause.SYNC_ALL
    of_sync_all = np.isin(op, (Op.PIPE_BARRIER, Op.CROSS_WAIT)) & (trace.value[waiters] == Op.SYNC_ALL)
    cause[of_sync_all & np.isin(cause, (Cause.BARRIER, Cause.CROSS_FLAG))] = Cause.SYNC_ALL
    cause[waiters == ABSENT] = _KERNEL_END
    return cause


@remembered
def path_table(run: Record) -> pd.DataFrame:
    """The path's time for each line, pipe and cause, longest first. It adds up to the task's time."""
    lines = form_lines(run.trace)[0]
    shape = (len(lines) + 1, len(PLACES), len(CAUSES))
    times = np.zeros(np.prod(shape))
    for path in _in_pieces(run):
        cells = np.ravel_multi_index((path.line + 1, path.place, path.cause), shape)
        times += np.bincount(cells, path.end - path.start, len(times))
    order = np.argsort(-times, kind="stable")[: np.count_nonzero(times)]
    line, place, cause = np.unravel_index(order, shape)
    places = [lines[each - 1] if each else ("", None) for each in line]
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
