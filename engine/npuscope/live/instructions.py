"""Single instructions: those of a core in a short window, and one of them with what it waited for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.bins import Window
from npuscope.analysis.bookmarks import rows_near
from npuscope.analysis.cores import pipes_of
from npuscope.analysis.places import line_title
from npuscope.analysis.tiles import tile_map
from npuscope.analysis.work import form_lines, lines_to
from npuscope.charts.describe import Describer
from npuscope.explain.path import CAUSES, SLOWED_BY
from npuscope.live.question import Question
from npuscope.machine.isa import OPS, Family
from npuscope.record import Record
from npuscope.support.translation import marked, tr
from npuscope.timing.timeline import Bound, Cause

MOST_IN_A_LANE = 300
"""With more in view, a lane shows bins."""

_MOST_SEARCHED = 1 << 20
_MOST_PASSED_ON = 256
_WHY = {
    Cause.LAUNCH: marked("It waited only for its core to start and reach it."),
    Cause.ISSUE: marked("It started as soon as the scalar pipe reached it, after"),
    Cause.PIPE: marked("It queued on its pipe behind"),
    Cause.QUEUE_FULL: marked("It waited for room in a queue, behind"),
    Cause.FLAG: marked("It waited at a flag for"),
    Cause.BARRIER: marked("It waited at a barrier for"),
    Cause.AUTO_SYNC: marked("It waited for the result of"),
    Cause.SYNC_ALL: marked("It waited at SyncAll for the last core, and its"),
    Cause.ATOMIC: marked("It waited for the same addresses, held by"),
    Cause.POLL: marked("It waited for a value stored by"),
    Cause.CROSS_FLAG: marked("It waited at a cross-core flag for"),
    Cause.UNIT_FLAG: marked("It waited for L0C to be handed over by"),
}


def in_view(run: Record, core: int, window: Window) -> dict[str, Any]:
    """The rows of those `pipes` that have few, as columns. `kind` indexes `kinds`, and `wait` `waits`."""
    trace, timeline, tiles, describer = run.trace, run.timeline, tile_map(run), Describer(run)
    rows = _rows_in(run, core, window)
    pipe = trace.forms["pipe"].astype(np.int8)[trace.form[rows]]
    own = pipes_of(run, core)
    pipes = [each for each in own if len(rows) < _MOST_SEARCHED and (pipe == each).sum() <= MOST_IN_A_LANE]
    rows = rows[np.isin(pipe, pipes)]
    forms, kind = np.unique(trace.form[rows], return_inverse=True)
    blamed = timeline.blame[rows]
    alike = np.stack(
        [timeline.cause[rows], np.where(blamed < 0, -1, trace.form[blamed]), trace.core_of(blamed)]
    )
    _, examples, wait = np.unique(alike, axis=1, return_index=True, return_inverse=True)
    places = _places(run)
    return {
        "pipes": [int(each) for each in pipes],
        "row": rows.astype(np.float64),
        **{name: getattr(timeline, name)[rows] for name in ("ready", "start", "end")},
        "tile": tiles.tile[tiles.group[rows]],
        "contended": (timeline.cause[rows] == Cause.ATOMIC).astype(np.uint8),
        "crossed": (timeline.cause[rows] == Cause.CROSS_FLAG).astype(np.uint8),
        "kind": kind.astype(np.int32),
        "wait": wait.astype(np.int32),
        "kinds": [_kind(run, describer, int(form), places) for form in forms],
        "waits": [describer.wait(int(row), "{time}") for row in rows[examples]],
    }


def one(run: Record, asked: Question) -> dict[str, Any]:
    """The row that is asked for, or else the one on a pipe at the middle of the window. Empty if none is."""
    row = _row_at(run, asked) if asked.row is None else asked.row
    if row is None:
        return {}
    cause, culprit = _culprit(run, row)
    slowed = SLOWED_BY.get(Bound(run.timeline.bound[row]))
    return _facts(run, row) | {
        "why": tr(_WHY[cause if culprit >= 0 else Cause.LAUNCH]),
        "slowed": tr("{sentence}.", sentence=tr(CAUSES[slowed])) if slowed else None,
        "culprit": _facts(run, culprit) if culprit >= 0 else None,
        "stack": _stack(run, row),
    }


def _stack(run: Record, row: int) -> list[dict[str, Any]]:
    """From the entry inwards. A library's frame has no `file`, since its text is not at hand."""
    site, files = run.trace.site_of(row), run.trace.sources
    return [
        {
            "function": frame.function,
            "title": line_title(files, frame.file, frame.line),
            "file": frame.file if frame.file in files else None,
            "line": frame.line,
        }
        for frame in site.stack
    ]


def _rows_in(run: Record, core: int, window: Window) -> NDArray[np.int64]:
    """Of a stretch too long to search, the first are enough to tell that there are too many."""
    near = rows_near(run, core, window)
    if near.stop - near.start > _MOST_SEARCHED:
        return np.arange(near.start, near.start + _MOST_SEARCHED)
    return near.start + np.flatnonzero(run.timeline.in_window(near, window, waits=True))


def _row_at(run: Record, asked: Question) -> int | None:
    """Work counts before a wait, and then what is nearest."""
    trace, timeline, time = run.trace, run.timeline, sum(asked.window) / 2
    rows = _rows_in(run, asked.core or 0, asked.window)
    rows = rows[trace.forms["pipe"][trace.form[rows]] == asked.pipe]
    if not len(rows):
        return None
    distance = np.maximum(np.maximum(timeline.start[rows] - time, time - timeline.end[rows]), 0)
    works = (
        timeline.in_window(rows, asked.window)
        & ~np.array([_is_sync(op) for op in OPS])[trace.forms["op"][trace.form[rows]]]
    )
    return int(rows[np.lexsort((distance, ~works))[0]])


def _culprit(run: Record, row: int) -> tuple[Cause, int]:
    """The work that held a row, past the flags and barriers that only passed the wait on, and how it did."""
    trace, timeline = run.trace, run.timeline
    cause, culprit = Cause(timeline.cause[row]), int(timeline.blame[row])
    for _ in range(_MOST_PASSED_ON):
        if culprit < 0 or not _is_sync(OPS[trace.forms["op"][trace.form[culprit]]]):
            break
        if cause in (Cause.ISSUE, Cause.PIPE) and timeline.cause[culprit] != Cause.PIPE:
            cause = Cause(timeline.cause[culprit])
        culprit = int(timeline.blame[culprit])
    return cause, culprit


def _facts(run: Record, row: int) -> dict[str, Any]:
    trace, timeline, tiles = run.trace, run.timeline, tile_map(run)
    return _kind(run, Describer(run), int(trace.form[row]), _places(run)) | {
        "row": row,
        "core": trace.core_of(row),
        "tile": tiles.tile[tiles.group[row]],
        **{name: float(getattr(timeline, name)[row]) for name in ("ready", "start", "end")},
    }


def _places(run: Record) -> dict[tuple[str, int], int]:
    return {line: number for number, line in enumerate(form_lines(run.trace)[0])}


def _kind(run: Record, describer: Describer, form: int, places: dict[tuple[str, int], int]) -> dict[str, Any]:
    *callers, place = (places[line] for line in lines_to(run.trace.sites[run.trace.forms["site"][form]]))
    return {
        "name": describer.name(form),
        "amounts": describer.amounts(form),
        "pipe": run.trace.forms["pipe"][form],
        "place": place,
        "callers": callers,
        "syncs": _is_sync(OPS[run.trace.forms["op"][form]]),
    }


def _is_sync(op: Any) -> bool:
    return op.family is Family.SYNC
