"""A stretch of time summed up by pipe and by line, as the tables of a whole run are."""

from typing import Any

import numpy as np

from npuscope.analysis.tiles import tile_map
from npuscope.analysis.totals import ALWAYS, add_up_by_line
from npuscope.analysis.work import COUNTS
from npuscope.live.question import Question
from npuscope.machine.architecture import Pipe
from npuscope.record import Record


def sums(run: Record, asked: Question) -> dict[str, Any]:
    """Of one core, one of its tiles, or all cores: their mean times and their whole counts.

    `busy` and `wait` are by line and pipe. A core's start-up belongs to no line.
    """
    trace, core = run.trace, asked.core
    rows = (
        None
        if core is None or asked.tile is None
        else tile_map(run).rows(trace, core, min(asked.tile, len(trace)))
    )
    _, totals = add_up_by_line(run, core, rows, asked.window if asked.end else ALWAYS)
    cores = trace.cores if core is None else 1
    busy = totals["busy"].copy()
    busy[:, Pipe.SCALAR] = np.maximum(busy[:, Pipe.SCALAR] - totals["start_up_us"], 0)
    return {
        "busy": busy / cores,
        "wait": totals["wait"] / cores,
        "issues": totals["counts"][:, 0].astype(np.float64),
        "startUp": totals["start_up_us"].sum() / cores,
        "counts": dict(zip(COUNTS, totals["counts"].sum(axis=0).tolist(), strict=True)),
    }
