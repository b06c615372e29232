"""Cross-core flags are counters: those that are left above zero, and those that run over."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.work import rows_of
from npuscope.checks.subject import Paired, Subject, by_cause, grouped
from npuscope.machine.cube import CrossMode
from npuscope.machine.isa import Op
from npuscope.machine.trace import Severity, Trace
from npuscope.support.translation import marked, tr
from npuscope.timing.timeline import Timeline

MOST_COUNTED = 15
_LEFT_SET = marked(
    "The cross-core flag {flag} is still set at kernel end. Add a CrossCoreWaitFlag for it on each core that "
    "gets it, or skip the last CrossCoreSetFlag."
)
_NEVER_TAKEN = marked(
    "The cross-core flag {flag} is set {count:,} times with no CrossCoreWaitFlag. Its counter holds {most}, "
    "and the chip stops beyond that. Wait for each."
)


def flags_left_set(subject: Subject) -> list[Paired]:
    trace, found = subject.trace, []
    sets = rows_of(trace, trace.forms["op"] == Op.CROSS_SET)
    awaited = np.sort(trace.handoffs[:, 1])
    waits = np.searchsorted(awaited, sets, "right") - np.searchsorted(awaited, sets)
    left = sets[waits < _receivers(trace, sets)]
    forms = trace.forms[["mode", "flag"]][trace.form[left]]
    for group in grouped(trace.core_of(left), forms["mode"], forms["flag"]):
        runs_over = len(group) > MOST_COUNTED
        names = {"flag": forms["flag"][group[0]], "count": len(group), "most": MOST_COUNTED}
        message = tr(_NEVER_TAKEN, **names) if runs_over else tr(_LEFT_SET, flag=names["flag"])
        kind, row = "misuse" if runs_over else "leftover", int(left[group[0]])
        found.append(
            (kind, subject.finding(kind, "error" if runs_over else "warning", row, message, len(group)))
        )
    return by_cause(found)


def _receivers(trace: Trace, sets: NDArray[np.int64]) -> NDArray[Any]:
    mix, mode = trace.mix, trace.forms["mode"][trace.form[sets]]
    is_cube = mix.is_cube(trace.core_of(sets))
    own, other = np.where(is_cube, mix.cubes, mix.vectors), np.where(is_cube, mix.vectors, mix.cubes)
    return np.select(
        [mode == CrossMode.ALL_OF_A_KIND, mode == CrossMode.VECTOR_PAIR, mode == CrossMode.BLOCK],
        [own * trace.blocks, own * ~is_cube, other],
        np.minimum(other, 1),
    )


def overrun_counters(trace: Trace, timeline: Timeline) -> list[Paired]:
    """How far one core gets ahead of another is a matter of time, so this goes by the predicted times."""
    edges = trace.handoffs[trace.forms["op"][trace.form[trace.handoffs[:, 0]]] == Op.CROSS_WAIT]
    if len(edges) <= MOST_COUNTED or len(timeline.stuck):
        return []
    return by_cause([(None, each) for each in _overruns(Subject(trace), timeline, edges)])


def _overruns(subject: Subject, timeline: Timeline, edges: NDArray[np.int64]) -> Iterator[Paired]:
    trace = subject.trace
    waits, firsts = np.unique(edges[:, 0], return_index=True)
    raised = np.maximum.reduceat(timeline.end[edges[:, 1]], firsts)
    forms = trace.forms[["mode", "flag"]][trace.form[waits]]
    for group in grouped(trace.core_of(waits), forms["mode"] == CrossMode.ONE_TO_ONE, forms["flag"]):
        held = (
            np.arange(len(group))
            + 1
            - np.searchsorted(np.sort(timeline.end[waits[group]]), raised[group], "right")
        )
        if (over := held > MOST_COUNTED).any():
            wait, signal = edges[firsts[group[over.argmax()]]].tolist()
            message = tr(
                "By the predicted times, the cross-core flag {flag} gets {count:,} sets ahead of the "
                "CrossCoreWaitFlag on {line}. Its counter holds {most}, and the chip stops beyond that. Make "
                "the sender wait for a flag in return.",
                flag=forms["flag"][group[0]],
                count=held.max(),
                line=subject.line(wait),
                most=MOST_COUNTED,
            )
            severity: Severity = "error" if trace.strict else "warning"
            yield subject.finding("misuse", severity, signal, message, over.sum(), other_row=wait)
