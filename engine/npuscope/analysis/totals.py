"""Adds up the work and time of any grouping of rows, in one pass."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.work import COUNTS, PIPES, form_work
from npuscope.jit import compiled
from npuscope.machine.trace import Trace
from npuscope.timing.timeline import Cause, Timeline

Totals = NDArray[Any]
"""One record for each group. `counts` is by COUNTS, and `busy` and `wait` by pipe."""

_COUNTS = len(COUNTS)
_FORM = np.dtype([("counts", np.int64, _COUNTS), ("pipe", np.int64)])
_TOTAL = np.dtype(
    [
        ("counts", np.int64, _COUNTS),
        *((name, np.float64, len(PIPES)) for name in ("busy", "wait")),
        *((name, np.float64) for name in ("atomic_wait_us", "start_us", "end_us")),
        *((name, np.int64) for name in ("first_row", "last_row")),
    ]
)


def add_up(
    trace: Trace,
    timeline: Timeline,
    key: NDArray[np.int32],
    group_of_key: NDArray[np.int32],
    groups: int,
    rows: slice | NDArray[np.int64] = slice(None),
) -> Totals:
    """Row `r` counts towards group `group_of_key[key[r]]`. `first_row` and `last_row` count within `rows`."""
    forms = np.zeros(len(trace.forms), _FORM)
    forms["counts"] = np.stack(list(form_work(trace).values()), axis=1)
    forms["pipe"] = trace.forms["pipe"]
    totals = np.zeros(groups, _TOTAL)
    columns = (key, trace.form, timeline.ready, timeline.start, timeline.end, timeline.cause)
    _add_up(totals, group_of_key, forms, *(column[rows] for column in columns))
    return totals


@compiled
def _add_up(totals, group_of_key, forms, key, form, ready, start, end, cause):
    for row in range(len(form)):
        total, each = totals[group_of_key[key[row]]], forms[form[row]]
        if total.counts[0] == 0:
            total.first_row, total.start_us = row, start[row]
        total.last_row = row
        total.start_us = min(total.start_us, start[row])
        total.end_us = max(total.end_us, end[row])
        for column in range(_COUNTS):
            total.counts[column] += each.counts[column]
        total.busy[each.pipe] += end[row] - start[row]
        total.wait[each.pipe] += start[row] - ready[row]
        if cause[row] == Cause.ATOMIC:
            total.atomic_wait_us += start[row] - ready[row]
