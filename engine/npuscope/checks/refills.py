"""Races with a Duplicate that only writes what is there already, as two InitOutput calls in a row have."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.wording import sentences
from npuscope.checks import pipes
from npuscope.checks.subject import Paired, Subject
from npuscope.checks.walks.tables import Hazard
from npuscope.dtypes import DType
from npuscope.machine.footprint import local_accesses
from npuscope.machine.isa import Op
from npuscope.machine.replay import Replay
from npuscope.machine.trace import Trace
from npuscope.support.translation import tr

_MOST_COMPARED = 8192


def with_refills_excused(subject: Subject, walked: pipes.PipeWalk, races: list[Paired]) -> list[Paired]:
    """The races are looked for again without those rows, which may have hidden others."""
    if not len(rows := _idle_fills(subject.trace, walked)):
        return races
    left = list(pipes.local_races(subject, pipes.walk(subject, skipped=rows, echoes=walked.echoes)))
    standing = {(each.file, each.line, each.other_file, each.other_line) for each in left}
    excuse = tr("The Duplicate only writes what is there already, so the result is right.")
    return left + [
        replace(each, severity="warning", message=sentences(each.message, excuse))
        for each in races
        if (each.file, each.line, each.other_file, each.other_line) not in standing
    ]


def _idle_fills(trace: Trace, walked: pipes.PipeWalk) -> NDArray[np.int64]:
    """The Duplicate rows that change no byte of any access that they race with."""
    if len(walked.events) > _MOST_COMPARED:
        return np.empty(0, np.int64)
    events = walked.events[pipes.is_race(walked.events)]
    pairs = np.column_stack([events["later"], events["earlier"]])
    pairs[events["hazard"] == Hazard.RAW] = pairs[events["hazard"] == Hazard.RAW, ::-1]
    pairs = pairs[trace.forms["op"][trace.form[pairs[:, 0]]] == Op.DUPLICATE]
    if not len(pairs):
        return pairs[:, 0]
    replay, busy = Replay(trace), set[int]()
    for row, other in pairs[np.lexsort((pairs[:, 0], trace.turn_of(pairs[:, 0])))].tolist():
        if trace.form[row] not in busy and _changes(trace, replay, row, other):
            busy.add(trace.form[row])
    return pairs[~np.isin(trace.form[pairs[:, 0]], list(busy)), 0]


def _changes(trace: Trace, replay: Replay, row: int, other: int) -> bool:
    shared = np.flatnonzero(_touched(trace, row) & _touched(trace, other))
    element = trace.value[row, None].view(np.uint8)[: DType(trace.forms["dtype"][trace.form[row]]).size]
    replay.run_to(row)
    return bool((replay.ub(int(trace.core_of(row)))[shared] != element[shared % len(element)]).any())


def _touched(trace: Trace, row: int) -> NDArray[np.bool_]:
    touched = np.zeros(trace.ub_bytes, bool)
    for access in local_accesses(trace, trace.form[row], row):
        for start, end in zip(access.starts.tolist(), access.ends.tolist(), strict=True):
            touched[start:end] = True
    return touched
