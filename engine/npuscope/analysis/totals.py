"""Adds up the work and time of any grouping of rows, in one pass.

The timeline keeps busy and waiting time only by core, to stay small. This shares it out among the rows by
the scheduler's own accounting, so that every grouping adds up to the same totals.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.clock import Queues, clock_forms, issuing_time, new_queues, resumes, start_core
from npuscope.analysis.work import COUNTS, core_rows, form_lines, form_work
from npuscope.machine.architecture import PIPE_SLOTS, Pipe
from npuscope.machine.trace import Trace
from npuscope.record import Record
from npuscope.support.jit import compiled
from npuscope.timing.chip import Chip
from npuscope.timing.costs import chip_rates, form_costs
from npuscope.timing.state import Kind
from npuscope.timing.timeline import Cause

Totals = NDArray[Any]
"""One record for each group. `counts` is by COUNTS, and `busy` and `wait` by pipe."""

_COUNTS = len(COUNTS)
_SCALAR, _BY_ATOMIC = int(Pipe.SCALAR), int(Cause.ATOMIC)
_TOTAL = np.dtype(
    [
        ("counts", np.int64, _COUNTS),
        *((name, np.float64, PIPE_SLOTS) for name in ("busy", "wait")),
        *((name, np.float64) for name in ("atomic_wait_us", "start_us", "end_us")),
        *((name, np.int64) for name in ("first_row", "last_row")),
    ]
)


def add_up(
    run: Record, key: NDArray[np.int32], group_of_key: NDArray[np.int32], groups: int, core: int | None = None
) -> Totals:
    """Totals of one core, or of all. `key` has an entry for each of their rows, which `group_of_key` maps."""
    trace, timeline, chip = run.trace, run.timeline, run.chip
    totals = np.zeros(groups, _TOTAL)
    cores = range(trace.cores) if core is None else range(core, core + 1)
    _add_up(
        totals,
        group_of_key,
        key,
        _form_figures(trace, chip),
        chip_rates(chip, trace.auto_sync),
        (trace.form, trace.scalar_ops, trace.float_ops),
        (timeline.ready, timeline.start, timeline.end, timeline.cause),
        trace.first_row[cores.start : cores.stop + 1],
        timeline.core_start[cores.start : cores.stop],
        new_queues(chip),
    )
    return totals


def add_up_by_line(
    run: Record, core: int | None = None, rows: NDArray[np.int64] | None = None
) -> tuple[list[tuple[str, int]], Totals]:
    """Each (file, line) with its totals: of all cores, of one, or of some `rows` of that one."""
    trace = run.trace
    places, line_of_form = form_lines(trace)
    own = core_rows(trace, core)
    key = trace.form[own]
    if rows is not None:
        # Other rows go to a spare group, since the scalar pipe must still be followed through them.
        key = np.full_like(key, len(line_of_form))
        key[rows - own.start] = trace.form[rows]
    group_of_key = np.append(line_of_form, np.int32(len(places)))
    return places, add_up(run, key, group_of_key, len(places) + 1, core)[:-1]


def _form_figures(trace: Trace, chip: Chip) -> NDArray[Any]:
    costs = form_costs(trace, chip)
    own = [("copies", np.int16), ("counts", np.int64, _COUNTS), ("busy", np.float64)]
    figures = clock_forms(trace, costs, own)
    figures["counts"] = np.stack(list(form_work(trace).values()), axis=1)
    figures["busy"] = costs["busy"]
    figures["copies"] = np.isin(costs["kind"], (Kind.READ, Kind.WRITE))
    return figures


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
    queues: Queues,
) -> None:
    form, scalar_ops, float_ops = trace
    ready, start, end, cause = timeline
    rates, (_, _, copied_until) = chip[0], queues
    for core in range(len(core_start)):
        start_core(queues)
        clock, set_up = core_start[core], rates.core_start
        for row in range(first_row[core], first_row[core + 1]):
            total, each = totals[group_of_key[key[row - first_row[0]]]], forms[form[row]]
            if total.counts[0] == 0:
                total.first_row, total.start_us = row, start[row]
            total.last_row = row
            total.start_us, total.end_us = min(total.start_us, start[row]), max(total.end_us, end[row])
            for column in range(_COUNTS):
                total.counts[column] += each.counts[column]

            issuing, pipe = set_up + issuing_time(each, rates, scalar_ops[row], float_ops[row]), each.pipe
            issued = clock + issuing
            clock, set_up = resumes(queues, each, rates, issued, end[row]), 0.0
            total.busy[_SCALAR] += issuing
            total.wait[pipe] += start[row] - ready[row]
            if pipe == _SCALAR:
                (total.wait if each.syncs_all else total.busy)[_SCALAR] += end[row] - start[row]
                continue

            total.wait[_SCALAR] += max(clock - issued, 0.0)
            if each.copies:
                # Copies on one pipe overlap, and the time that two share counts once.
                total.busy[pipe] += end[row] - max(start[row], copied_until[pipe])
                copied_until[pipe] = end[row]
                if cause[row] == _BY_ATOMIC:
                    total.atomic_wait_us += start[row] - ready[row]
            else:
                total.busy[pipe] += each.busy
