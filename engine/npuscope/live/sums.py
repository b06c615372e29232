"""A stretch of time summed up by pipe and by line, as the tables of a whole run are."""

from typing import Any

import numpy as np

from npuscope.analysis.cores import core_groups, cores_behind, group_of
from npuscope.analysis.tiles import tile_map
from npuscope.analysis.totals import ALWAYS, add_up_by_line
from npuscope.analysis.work import COUNTS, form_lines
from npuscope.live.question import Question
from npuscope.machine.architecture import Pipe
from npuscope.record import Record


def sums(run: Record, asked: Question) -> dict[str, Any]:
    """Of one core, one of its tiles, or all cores: their mean times and their whole counts.

    `busy` and `wait` are by line and pipe. A core's start-up belongs to no line, but `kinds` has it: the
    times by pipe of each kind of core that is covered.
    """
    trace, core = run.trace, asked.core
    rows = (
        None
        if core is None or asked.tile is None
        else tile_map(run).rows(trace, core, min(asked.tile, len(trace)))
    )
    groups, window = (
        core_groups(run) if core is None else [group_of(run, core)],
        asked.window if asked.end else ALWAYS,
    )
    by_kind = [add_up_by_line(run, core, rows, window, group.cores)[1] for group in groups]
    busy, wait, counts, start_up = (
        np.sum([totals[name] for totals in by_kind], axis=0)
        for name in ("busy", "wait", "counts", "start_up_us")
    )
    busy[:, Pipe.SCALAR] = np.maximum(busy[:, Pipe.SCALAR] - start_up, 0)
    cores = cores_behind(run, form_lines(trace)[1], len(busy))[:, None] if core is None else 1
    return {
        "busy": busy / cores,
        "wait": wait / cores,
        "issues": counts[:, 0].astype(np.float64),
        "kinds": [
            {"isCube": group.is_cube}
            | {
                name: totals[name].sum(axis=0) / (len(group.cores) if core is None else 1)
                for name in ("busy", "wait")
            }
            for group, totals in zip(groups, by_kind, strict=True)
        ],
        "counts": dict(zip(COUNTS, counts.sum(axis=0).tolist(), strict=True)),
    }
