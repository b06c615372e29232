"""Adds up the work and time of any grouping of rows, in one pass.

The timeline keeps busy and waiting time only by core, to stay small. This shares it out among the rows by
the scheduler's own accounting, so that every grouping adds up to the same totals.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.work import COUNTS, PIPES, core_rows, form_lines, form_work
from npuscope.jit import compiled
from npuscope.machine.isa import Op, Pipe
from npuscope.machine.trace import Trace
from npuscope.timing.chip import Chip
from npuscope.timing.costs import chip_rates, form_costs
from npuscope.timing.timeline import Cause, Timeline

Totals = NDArray[Any]
"""One record for each group. `counts` is by COUNTS, and `busy` and `wait` by pipe."""

_COUNTS, _PIPES = len(COUNTS), len(PIPES)
_SCALAR, _BY_ATOMIC = int(Pipe.SCALAR), int(Cause.ATOMIC)
_FORM = np.dtype(
    [
        ("counts", np.int64, _COUNTS),
        *((name, np.float64) for name in ("issue", "busy")),
        *((name, np.int16) for name in ("pipe", "copies", "syncs_all", "blocks_scalar")),
    ]
)
_TOTAL = np.dtype(
    [
        ("counts", np.int64, _COUNTS),
        *((name, np.float64, _PIPES) for name in ("busy", "wait")),
        *((name, np.float64) for name in ("atomic_wait_us", "start_us", "end_us")),
        *((name, np.int64) for name in ("first_row", "last_row")),
    ]
)


def add_up(
    trace: Trace,
    timeline: Timeline,
    chip: Chip,
    key: NDArray[np.int32],
    group_of_key: NDArray[np.int32],
    groups: int,
    core: int | None = None,
) -> Totals:
    """Totals of one core, or of all. `key` has an entry for each of their rows, which `group_of_key` maps."""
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
        np.empty((_PIPES, chip.queue_depth)),
        np.empty(_PIPES, np.int64),
        np.empty(_PIPES),
    )
    return totals


def add_up_by_line(
    trace: Trace,
    timeline: Timeline,
    chip: Chip,
    core: int | None = None,
    rows: NDArray[np.int64] | None = None,
) -> tuple[list[tuple[str, int]], Totals]:
    """Each (file, line) with its totals: of all cores, of one, or of some `rows` of that one."""
    places, line_of_form = form_lines(trace)
    own = core_rows(trace, core)
    key = trace.form[own]
    if rows is not None:
        # Other rows go to a spare group, since the scalar pipe must still be followed through them.
        key = np.full_like(key, len(line_of_form))
        key[rows - own.start] = trace.form[rows]
    group_of_key = np.append(line_of_form, np.int32(len(places)))
    return places, add_up(trace, timeline, chip, key, group_of_key, len(places) + 1, core)[:-1]


def _form_figures(trace: Trace, chip: Chip) -> NDArray[Any]:
    forms, costs = trace.forms, form_costs(trace, chip)
    figures = np.zeros(len(forms), _FORM)
    figures["counts"] = np.stack(list(form_work(trace).values()), axis=1)
    figures["issue"], figures["busy"] = costs["issue"], costs["busy"]
    figures["pipe"], figures["blocks_scalar"] = forms["pipe"], forms["blocks_scalar"]
    figures["copies"] = np.isin(forms["op"], (Op.LOAD, Op.LOAD_PAD, Op.STORE, Op.STORE_PAD))
    figures["syncs_all"] = forms["op"] == Op.SYNC_ALL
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
    queued_ends: NDArray[np.float64],
    next_place: NDArray[np.int64],
    copied_until: NDArray[np.float64],
) -> None:
    """`clock` follows the scalar pipe; `queued_ends` is a ring of the ends of each pipe's last rows."""
    form, scalar_ops, float_ops = trace
    ready, start, end, cause = timeline
    rates, depth = chip[0], queued_ends.shape[1]
    for core in range(len(core_start)):
        for pipe in range(_PIPES):
            next_place[pipe], copied_until[pipe] = 0, 0.0
            for place in range(depth):
                queued_ends[pipe, place] = 0.0
        clock, set_up = core_start[core], rates.core_start
        for row in range(first_row[core], first_row[core + 1]):
            total, each = totals[group_of_key[key[row - first_row[0]]]], forms[form[row]]
            if total.counts[0] == 0:
                total.first_row, total.start_us = row, start[row]
            total.last_row = row
            total.start_us, total.end_us = min(total.start_us, start[row]), max(total.end_us, end[row])
            for column in range(_COUNTS):
                total.counts[column] += each.counts[column]

            issuing = (
                set_up + each.issue + scalar_ops[row] * rates.scalar_op + float_ops[row] * rates.float_op
            )
            total.busy[_SCALAR] += issuing
            clock, set_up, pipe = clock + issuing, 0.0, each.pipe
            total.wait[pipe] += start[row] - ready[row]
            if pipe == _SCALAR:
                (total.wait if each.syncs_all else total.busy)[_SCALAR] += end[row] - start[row]
                clock = end[row]
                continue

            place = next_place[pipe]
            resume = end[row] + rates.flag if each.blocks_scalar else max(clock, queued_ends[pipe, place])
            total.wait[_SCALAR] += max(resume - clock, 0.0)
            clock, queued_ends[pipe, place] = resume, end[row]
            next_place[pipe] = place + 1 if place + 1 < depth else 0
            if each.copies:
                # Copies on one pipe overlap, and the time that two share counts once.
                total.busy[pipe] += end[row] - max(start[row], copied_until[pipe])
                copied_until[pipe] = end[row]
                if cause[row] == _BY_ATOMIC:
                    total.atomic_wait_us += start[row] - ready[row]
            else:
                total.busy[pipe] += each.busy
