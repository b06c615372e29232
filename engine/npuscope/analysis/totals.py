"""Adds up the work and time of any grouping of rows, in one pass.

The timeline keeps busy and waiting time only by core, to stay small. This shares it out among the rows by
the scheduler's own accounting, so that every grouping adds up to the same totals.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.bins import Window
from npuscope.analysis.bookmarks import bookmarks_for, open_core
from npuscope.analysis.clock import Queues, clock_forms, issuing_time, new_queues, resumes
from npuscope.analysis.work import COUNTS, core_rows, form_lines, form_work
from npuscope.machine.architecture import PIPE_SLOTS, Pipe
from npuscope.machine.trace import Trace
from npuscope.record import Record
from npuscope.support import spill
from npuscope.support.jit import compiled, inlined
from npuscope.timing.chip import Chip
from npuscope.timing.costs import chip_rates, form_costs
from npuscope.timing.state import Kind
from npuscope.timing.timeline import Cause

Totals = NDArray[Any]
"""One record for each group. `counts` is by COUNTS, and `busy` and `wait` by pipe."""

ALWAYS = (-np.inf, np.inf)

_COUNTS = len(COUNTS)
_SCALAR, _BY_ATOMIC = int(Pipe.SCALAR), int(Cause.ATOMIC)
_TOTAL = np.dtype(
    [
        ("counts", np.int64, _COUNTS),
        *((name, np.float64, PIPE_SLOTS) for name in ("busy", "wait")),
        *((name, np.float64) for name in ("atomic_wait_us", "start_up_us", "start_us", "end_us")),
        *((name, np.int64) for name in ("first_row", "last_row")),
    ]
)


def add_up(
    run: Record,
    key: NDArray[np.int32],
    group_of_key: NDArray[np.int32],
    groups: int,
    core: int | None = None,
    window: Window = ALWAYS,
    only: NDArray[np.int64] | None = None,
) -> Totals:
    """Totals of one core, or of all. `key` has an entry for each of their rows, which `group_of_key` maps.

    Time counts as far as it lies in `window`, and a row's work if the row starts there. Of all the cores,
    `only` some may count.
    """
    trace, timeline, chip = run.trace, run.timeline, run.chip
    # A table of them takes as much again.
    spill.require_memory(2 * groups * _TOTAL.itemsize, len(trace))
    totals = np.zeros(groups, _TOTAL)
    cores = range(trace.cores) if core is None else range(core, core + 1)
    counts = np.ones(len(cores), np.bool_) if only is None else np.isin(cores, only)
    _add_up(
        totals,
        group_of_key,
        key,
        _form_figures(trace, chip),
        chip_rates(chip, trace),
        (trace.form, trace.scalar_ops, trace.float_ops),
        (timeline.ready, timeline.start, timeline.end, timeline.cause),
        trace.first_row[cores.start : cores.stop + 1],
        timeline.core_start[cores.start : cores.stop],
        counts,
        new_queues(chip),
        (float(window[0]), float(window[1])),
        bookmarks_for(run, window),
    )
    return totals


def add_up_by_line(
    run: Record,
    core: int | None = None,
    rows: NDArray[np.int64] | None = None,
    window: Window = ALWAYS,
    only: NDArray[np.int64] | None = None,
) -> tuple[list[tuple[str, int]], Totals]:
    """Each (file, line) with its totals: of all cores, of one, or of some `rows` of that one."""
    trace = run.trace
    places, line_of_form = form_lines(trace)
    own = core_rows(trace, core)
    key = trace.form[own]
    if rows is not None:
        # Other rows go to a spare group, since the scalar pipe must still be followed through them.
        key = spill.zeros(len(key), key.dtype, len(trace))
        key.fill(len(line_of_form))
        key[rows - own.start] = trace.form[rows]
    group_of_key = np.append(line_of_form, np.int32(len(places)))
    return places, add_up(run, key, group_of_key, len(places) + 1, core, window, only)[:-1]


def _form_figures(trace: Trace, chip: Chip) -> NDArray[Any]:
    costs = form_costs(trace, chip)
    own = [("copies", np.int16), ("counts", np.int64, _COUNTS), ("busy", np.float64)]
    figures = clock_forms(trace, costs, own)
    figures["counts"] = np.stack(list(form_work(trace).values()), axis=1)
    figures["busy"] = costs["busy"]
    figures["copies"] = np.isin(costs["kind"], (Kind.READ, Kind.WRITE))
    return figures


@inlined
def _inside(window: Window, begin: float, end: float) -> float:
    """The share of a stretch of time that lies in the window."""
    if window[0] <= begin and end <= window[1]:
        return 1.0
    overlap = min(end, window[1]) - max(begin, window[0])
    return overlap / (end - begin) if overlap > 0 else 0.0


@compiled
def _add_up(
    totals: Totals,
    group_of_key: NDArray[np.int32],
    key: NDArray[np.int32],
    forms: NDArray[Any],
    chip: NDArray[Any],
    trace: Any,
    timeline: Any,
    first_row: NDArray[np.int64],
    core_start: NDArray[np.float64],
    counts: NDArray[np.bool_],
    queues: Queues,
    window: Window,
    marks: Any,
) -> None:
    form, scalar_ops, float_ops = trace
    ready, start, end, cause = timeline
    rates, (_, _, copied_until) = chip[0], queues
    for core in range(len(core_start)):
        if not counts[core]:
            continue
        first, clock, set_up = first_row[core], core_start[core], rates.core_start
        mark = open_core(marks, queues, first, first_row[core + 1], window[0])
        if mark >= 0:
            first, clock, set_up = mark * marks[0], marks[1][mark], 0.0
        for row in range(first, first_row[core + 1]):
            if clock > window[1]:
                break
            total, each = totals[group_of_key[key[row - first_row[0]]]], forms[form[row]]
            if window[0] <= start[row] <= window[1]:
                if total.counts[0] == 0:
                    total.first_row, total.start_us = row, start[row]
                total.last_row = row
                total.start_us, total.end_us = min(total.start_us, start[row]), max(total.end_us, end[row])
                for column in range(_COUNTS):
                    total.counts[column] += each.counts[column]

            issuing, pipe = set_up + issuing_time(each, rates, scalar_ops[row], float_ops[row]), each.pipe
            issued = clock + issuing
            total.busy[_SCALAR] += issuing * _inside(window, clock, issued)
            if set_up:
                total.start_up_us += set_up * _inside(window, clock, clock + set_up)
            clock, set_up = resumes(queues, each, rates, issued, end[row]), 0.0
            waited = (start[row] - ready[row]) * _inside(window, ready[row], start[row])
            total.wait[pipe] += waited
            if pipe == _SCALAR:
                worked = (end[row] - start[row]) * _inside(window, start[row], end[row])
                (total.wait if each.syncs_all else total.busy)[_SCALAR] += worked
                continue

            total.wait[_SCALAR] += max(clock - issued, 0.0) * _inside(window, issued, clock)
            if each.copies:
                # Copies on one pipe overlap, and the time that two share counts once.
                alone = max(start[row], copied_until[pipe])
                total.busy[pipe] += (end[row] - alone) * _inside(window, alone, end[row])
                copied_until[pipe] = end[row]
                if cause[row] == _BY_ATOMIC:
                    total.atomic_wait_us += waited
            else:
                total.busy[pipe] += each.busy * _inside(window, start[row], end[row])
