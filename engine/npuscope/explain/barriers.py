"""What each barrier costs, whether the checker needs it, and what would do in its place."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from npuscope.analysis.wording import format_time
from npuscope.analysis.work import form_lines, forms_of, rows_with_value
from npuscope.checks.checker import Synchronisation
from npuscope.checks.subject import Paired
from npuscope.explain import edits
from npuscope.explain.path import source_text
from npuscope.explain.sentences import Part
from npuscope.explain.what_if import time_of
from npuscope.machine.architecture import Pipe, event, event_name
from npuscope.machine.isa import FLAG_IDS, Op
from npuscope.machine.trace import Trace
from npuscope.record import Record, remembered
from npuscope.support.translation import tr

_COLUMNS = {
    "file": "str",
    "line": "int64",
    "kind": "str",
    "count": "int64",
    "cost_us": "float64",
    "without_us": "float64",
    "needed": "bool",
    "reason": "str",
    "narrower": "str",
    "narrower_us": "float64",
    "source": "str",
}
_WORTH_NARROWING = 0.01
"""Of the run's time. Looking for a narrower barrier takes another walk of the checker."""


@remembered
def barrier_table(run: Record) -> pd.DataFrame:
    """One row for each line with a barrier or a SyncAll, costliest first. Each is taken away alone."""
    trace = run.trace
    found = []
    if run.finished and (barriers := np.isin(trace.forms["op"], (Op.PIPE_BARRIER, Op.SYNC_ALL))).any():
        # Fixpipe issues a barrier of its own.
        barriers &= ~np.isin(trace.forms["site"], trace.forms["site"][trace.forms["op"] == Op.FIXPIPE])
        checker, (lines, line_of_form) = cache(lambda: Synchronisation(trace)), form_lines(trace)
        for line in np.unique(line_of_form[barriers]):
            # A TPipe's own barrier is not the kernel's to remove.
            if len(rows := rows_with_value(trace, barriers & (line_of_form == line), [0])):
                found.append(_judge(run, checker(), lines[line], rows))
    table = pd.DataFrame(found, columns=list(_COLUMNS)).astype(_COLUMNS)
    return table.sort_values("cost_us", ascending=False, kind="stable", ignore_index=True)


def cost_text(microseconds: float) -> str:
    """A dash where the kernel would be stuck without the barrier."""
    return "–" if np.isnan(microseconds) else format_time(round(microseconds, 3))


def gain_note(run: Record, without_us: float) -> str:
    """Why a barrier costs nothing, if the run is slower without it."""
    if not round(without_us - run.time_us, 3) > 0:
        return ""
    longer = cost_text(without_us - run.time_us)
    return tr(
        "Without it the run takes {time} longer, as work that it keeps in order then competes.", time=longer
    )


def _judge(run: Record, checker: Synchronisation, line: tuple[str, int], rows: edits.Rows) -> dict[str, Any]:
    trace = run.trace
    form = trace.forms[trace.form[rows[0]]]
    kind = "SyncAll" if form["op"] == Op.SYNC_ALL else f"PIPE_{Pipe(form['target']).word}"
    races = checker.races_without(line)
    without_us = time_of(run, edits.without(trace, rows))
    cost_us = np.maximum(run.time_us - without_us, 0.0)
    narrower, narrower_us = "", np.nan
    if races and kind == "PIPE_ALL" and cost_us > _WORTH_NARROWING * run.time_us:
        narrower, narrower_us = _narrowed(run, checker, rows, races)
    return {
        "file": line[0],
        "line": line[1],
        "kind": kind,
        "count": len(rows),
        "cost_us": cost_us,
        "without_us": without_us,
        "needed": bool(races),
        "reason": _first_sentence(races[0].message) if races else "",
        "narrower": narrower,
        "narrower_us": narrower_us,
        "source": source_text(trace, *line),
    }


def _first_sentence(message: str) -> str:
    return re.split(r"(?<=\.) |(?<=。)", message if message.endswith((".", "。")) else f"{message}.")[0]


def _narrowed(
    run: Record, checker: Synchronisation, rows: edits.Rows, races: list[Paired]
) -> tuple[str, float]:
    """Flags and one-pipe barriers for just the pipes that would race, if they are sound and gain."""
    trace = run.trace
    pairs = sorted({(_pipe(trace, race.other_row), _pipe(trace, race.row)) for race in races})
    sequences = {
        int(index): [each for pair in pairs for each in _ordering(trace.forms["site"][index], *pair)]
        for index in np.flatnonzero(forms_of(trace, rows))
    }
    changed = edits.replaced(trace, sequences)
    if not Synchronisation(changed).present <= checker.present:
        return "", np.nan
    names = [f"PIPE_{Pipe(a).word}" if a == b else Part.FLAG(event=event_name(a, b)) for a, b in pairs]
    time_us = time_of(run, changed)
    return (" and ".join(names), time_us) if time_us < run.time_us else ("", np.nan)


def _pipe(trace: Trace, row: int) -> int:
    return int(trace.forms["pipe"][trace.form[row]])


def _ordering(site: int, source: int, target: int) -> list[edits.Form]:
    if source == target:
        return [edits.new_form(site, Op.PIPE_BARRIER, source, {}, target=source)]
    flag = {"source": source, "target": target, "mode": event(source, target), "flag": FLAG_IDS - 1}
    halves = [(Op.SET_FLAG, source), (Op.WAIT_FLAG, target)]
    return [edits.new_form(site, op, pipe, {}, **flag) for op, pipe in halves]
