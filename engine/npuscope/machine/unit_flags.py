"""With unitFlag, Mmad and Fixpipe hand L0C to each other 512 bytes at a time, and need no SetFlag."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.cube import FRACTAL
from npuscope.machine.isa import Op
from npuscope.machine.picking import picked
from npuscope.machine.trace import ABSENT, Trace
from npuscope.machine.views import DST, SRC0
from npuscope.support.jit import compiled

HOLDS, HANDS_OVER = 2, 3


@compiled
def _follow(
    rows: NDArray[np.int64],
    firsts: NDArray[np.int64],
    forms: NDArray[Any],
    form: NDArray[np.int32],
    views: NDArray[Any],
    last: NDArray[np.int64],
    awaited: NDArray[np.int64],
) -> None:
    """`last` has, for writing and for reading, the row that last handed each piece of L0C over."""
    for index in range(len(rows)):
        row = rows[index]
        writes = int(forms[form[row]].op == Op.MMAD)
        view, latest = views[form[row], DST if writes else SRC0], ABSENT
        for round_ in range(view.rounds):
            start = view.start + round_ * view.pitch
            for piece in range(start // FRACTAL, (start + view.length + FRACTAL - 1) // FRACTAL):
                latest = max(latest, last[1 - writes, piece])
                if forms[form[row]].unit_flag == HANDS_OVER:
                    last[writes, piece] = row
        awaited[index] = latest if latest >= firsts[index] else ABSENT


def unit_flag_waits(trace: Trace) -> NDArray[np.int64]:
    """(row, the row of the other pipe that it waits for), sorted."""
    flagged = trace.forms["unit_flag"] > 0
    if not flagged.any():
        return np.empty((0, 2), np.int64)
    rows = np.ascontiguousarray(picked(trace, flagged), np.int64)
    last, awaited = np.full((2, trace.space.nbytes // FRACTAL), ABSENT), np.empty(len(rows), np.int64)
    firsts = trace.first_row[trace.core_of(rows)]
    _follow(rows, firsts, trace.forms, np.ascontiguousarray(trace.form), trace.views, last, awaited)
    return np.column_stack([rows, awaited])[awaited != ABSENT]
