"""The scalar pipe's clock at every so many rows, so that a pass over a stretch of time can start near it."""

from typing import Any

import numpy as np

from npuscope.analysis.bins import Window
from npuscope.analysis.clock import Queues, clock_forms, issuing_time, new_queues, resumes, start_core
from npuscope.analysis.work import core_rows
from npuscope.machine.architecture import PIPE_SLOTS
from npuscope.record import Record, remembered
from npuscope.support.jit import compiled, inlined
from npuscope.timing.costs import chip_rates, form_costs

Bookmarks = tuple[int, Any, Any, Any, Any]
"""The rows from one to the next. Then for each: the clock, when the core's earlier rows are all over, and the
two parts of `Queues` that the clock depends on."""

_LEAST_STRIDE = 2048
_MOST_BYTES = 16 << 20


def bookmarks_for(run: Record, window: Window) -> Bookmarks:
    """A window that starts with the run needs none."""
    return _bookmarks(run) if window[0] > 0 else _blank(run, _LEAST_STRIDE, 0)


def rows_near(run: Record, core: int, window: Window) -> slice:
    """A stretch of a core's rows that has all those that wait or work in `window`."""
    own = core_rows(run.trace, core)
    if own.stop - own.start <= _LEAST_STRIDE or (window[0] <= 0 and window[1] >= run.time_us):
        return own
    stride, clock, over, _, _ = _bookmarks(run)
    marks = slice(own.start // stride + 1, (own.stop - 1) // stride + 1)
    first = marks.start - 1 + int(np.searchsorted(over[marks], window[0]))
    end = marks.start + int(np.searchsorted(clock[marks], window[1], "right"))
    return slice(max(first * stride, own.start), min(end * stride, own.stop))


@inlined
def open_core(marks: Any, queues: Queues, first: int, end: int, time: float) -> int:
    """Start on a core. Gives its last bookmark whose earlier rows are over by `time`, or -1."""
    stride, _, over, ends, next_place = marks
    start_core(queues)
    low, high, found = first // stride + 1, min((end - 1) // stride + 1, len(over)), -1
    while low < high:
        middle = (low + high) // 2
        if over[middle] < time:
            found, low = middle, middle + 1
        else:
            high = middle
    if found >= 0:
        _copy_queues(ends[found], next_place[found], queues[0], queues[1])
    return found


@inlined
def _copy_queues(ends: Any, next_place: Any, to_ends: Any, to_next_place: Any) -> None:
    for pipe in range(PIPE_SLOTS):
        to_next_place[pipe] = next_place[pipe]
        for place in range(ends.shape[1]):
            to_ends[pipe, place] = ends[pipe, place]


def _blank(run: Record, stride: int, count: int) -> Bookmarks:
    ends = np.zeros((count, PIPE_SLOTS, run.chip.queue_depth))
    return stride, np.zeros(count), np.zeros(count), ends, np.zeros((count, PIPE_SLOTS), np.int64)


@remembered
def _bookmarks(run: Record) -> Bookmarks:
    trace, timeline, chip = run.trace, run.timeline, run.chip
    queues = new_queues(chip)
    stride = max(_LEAST_STRIDE, len(trace) * queues[0].nbytes // _MOST_BYTES)
    marks = _blank(run, stride, len(trace) // stride + 1)
    _mark(
        marks,
        clock_forms(trace, form_costs(trace, chip), []),
        chip_rates(chip, trace),
        (trace.form, trace.scalar_ops, trace.float_ops, timeline.end),
        (trace.first_row, timeline.core_start),
        queues,
    )
    return marks


@compiled
def _mark(marks: Any, forms: Any, chip: Any, rows: Any, cores: Any, queues: Queues) -> None:
    stride, clocks, overs, ends, next_place = marks
    form, scalar_ops, float_ops, end = rows
    (first_row, core_start), rates, mark = cores, chip[0], 0
    for core in range(len(core_start)):
        start_core(queues)
        clock, set_up, over = core_start[core], rates.core_start, 0.0
        for row in range(first_row[core], first_row[core + 1]):
            if row == mark * stride:
                clocks[mark], overs[mark] = clock, over
                _copy_queues(queues[0], queues[1], ends[mark], next_place[mark])
                mark += 1
            each = forms[form[row]]
            issued = clock + set_up + issuing_time(each, rates, scalar_ops[row], float_ops[row])
            clock, set_up = resumes(queues, each, rates, issued, end[row]), 0.0
            over = max(over, end[row], clock)
