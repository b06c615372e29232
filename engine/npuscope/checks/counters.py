"""Cross-core flags are counters: those that are left above zero, and those that run over."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.work import rows_of
from npuscope.checks.subject import Paired, Subject, by_cause, grouped
from npuscope.machine.cube import CrossMode
from npuscope.machine.isa import Op
from npuscope.machine.trace import Severity, Trace
from npuscope.support.translation import tr
from npuscope.timing.timeline import Timeline

MOST_COUNTED = 15


def flags_left_set(subject: Subject) -> list[Paired]:
    """Only sets that no core waits for: Matmul itself sends both vector cores what only one of them takes."""
    trace, found = subject.trace, []
    left = np.setdiff1d(rows_of(trace, trace.forms["op"] == Op.CROSS_SET), trace.handoffs[:, 1])
    for group in grouped(trace.form[left]):
        row = int(left[group[0]])
        message = tr(
            "The cross-core flag {flag} is still set at kernel end. Add a CrossCoreWaitFlag for it, or "
            "skip the last CrossCoreSetFlag.",
            flag=subject.form(row)["flag"],
        )
        if not trace.site_of(row).library:
            found.append((None, subject.finding("leftover", "warning", row, message, len(group))))
    return by_cause(found)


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
