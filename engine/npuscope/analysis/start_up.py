"""The time that goes to starting the task and its cores, for which no line is to blame."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from npuscope.analysis.work import form_lines
from npuscope.machine.trace import Trace
from npuscope.record import Record
from npuscope.timing.chip import Chip
from npuscope.timing.critical_path import Part, PathPiece, critical_path
from npuscope.timing.timeline import Cause


def path_with_start_up(run: Record) -> Iterator[PathPiece]:
    """The critical path, with a core's set-up as part of the launch, apart from the kernel's scalar work."""
    return (_with_start_up(run, piece) for piece in critical_path(run.trace, run.timeline))


def _with_start_up(run: Record, path: PathPiece) -> PathPiece:
    scalar = np.flatnonzero(path.part == Part.SCALAR)
    firsts = scalar[run.timeline.cause[path.row[scalar]] == Cause.LAUNCH]
    set_up = np.minimum(path.start[firsts] + run.chip.core_start_ns / 1e3, path.end[firsts])
    start = np.insert(path.start, firsts + 1, set_up)
    end = np.insert(path.end, firsts, set_up)
    row, waiter = (np.insert(column, firsts, column[firsts]) for column in (path.row, path.waiter))
    part, kept = np.insert(path.part, firsts, Part.LAUNCH), end > start
    return PathPiece(row[kept], waiter[kept], part[kept], start[kept], end[kept])


def launch_time(run: Record) -> float:
    """The part of the critical path that dispatches the task, starts cores and reports the end."""
    return float(sum(path.duration[path.outside].sum() for path in path_with_start_up(run)))


def start_up_by_line(
    trace: Trace, chip: Chip, core: int | None = None, rows: NDArray[np.int64] | None = None
) -> NDArray[np.float64]:
    """The set-up that `add_up_by_line` counts as Scalar time of the line with a core's first instruction."""
    places, line_of_form = form_lines(trace)
    edges = trace.first_row if core is None else trace.first_row[core : core + 2]
    firsts = edges[:-1][np.diff(edges) > 0]
    if rows is not None:
        firsts = np.intersect1d(firsts, rows)
    return np.bincount(line_of_form[trace.form[firsts]], minlength=len(places)) * chip.core_start_ns / 1e3


def without_start_up(lines: pd.DataFrame) -> pd.DataFrame:
    """A table like `Run.lines`, with only the time that each line itself takes."""
    own = {name: (lines[name] - lines["start_up_us"]).clip(lower=0) for name in ("busy_us", "scalar_busy_us")}
    return lines.assign(**own)
