"""Operands that leave their UB buffer, lie in none, or use a queue's tensor after it was freed."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from npuscope.checks.pipes import is_flag
from npuscope.checks.subject import Paired, Subject, by_cause
from npuscope.checks.walks.bounds import BREACH, FREED, NO_BUFFER, Layout, walk_buffers
from npuscope.checks.walks.tables import Use
from npuscope.machine.isa import BLOCK, Op
from npuscope.support.translation import tr

_STRAYED = ("out-of-bounds", "error")


def misplaced_operands(subject: Subject) -> list[Paired]:
    trace, buffers = subject.trace, subject.trace.buffers
    used = np.flatnonzero((buffers["end_row"] > buffers["first_row"]) & (buffers["bytes"] > 0))
    changes = np.concatenate(
        [
            np.column_stack([buffers[edge][used], used, np.full(len(used), opens)])
            for opens, edge in enumerate(("end_row", "first_row"))
        ]
    )
    layout = Layout(
        changes=changes[np.argsort(changes[:, 0], kind="stable")],
        extents=np.column_stack([buffers["address"], buffers["address"] + buffers["bytes"]]),
        owners=np.full(trace.ub_bytes // BLOCK + 1, -1, np.int32),
        freed_at=np.full(len(buffers), -1, np.int64),
        passed=np.full(len(trace.forms), -1, np.int64),
    )
    breaches = np.zeros((len(subject.touched.operands), FREED + 1), BREACH)
    calls = int(Op.FREE_TENSOR), int(Op.ALLOC_TENSOR)
    walk_buffers(subject.rows, subject.touched, is_flag(trace.forms["op"]), *calls, layout, breaches)
    # The machine has told of operands that strayed from their tensor's buffer, wherever they landed.
    told = {(each.file, each.line) for each in trace.findings if (each.kind, each.severity) == _STRAYED}
    found = by_cause(list(_described(subject, breaches)))
    return [
        each for each in found if (each.kind, each.severity) != _STRAYED or (each.file, each.line) not in told
    ]


def _described(subject: Subject, breaches: Any) -> Iterator[tuple[Any, Paired]]:
    for index, rule in np.argwhere(breaches["count"]).tolist():
        count, row, number, start, end, freed_row = breaches[index, rule].item()
        operand, buffer = subject.touched.operands[index], subject.trace.buffers[number]
        writes, site = bool(operand["uses"] & Use.WRITES), int(operand["site"])
        call, verb = subject.label(row), tr("writes") if writes else tr("reads")
        name = subject.buffer_name(buffer)
        if rule == NO_BUFFER:
            message = tr(
                "{call} {verb} UB byte {start}, which lies in no buffer. Check the tensor's offset.",
                call=call,
                verb=verb,
                start=start,
            )
            found = subject.finding("out-of-bounds", "error", row, message, count, site=site)
        elif rule == FREED:
            message = tr(
                "{call} {verb} {name} after FreeTensor on {line}, when the queue may hand it out "
                "again. Free it after its last use.",
                call=call,
                verb=verb,
                name=name,
                line=subject.line(freed_row),
            )
            found = subject.finding("misuse", "warning", row, message, count, site=site, other_row=freed_row)
        else:
            limit = int(buffer["address"] + buffer["bytes"])
            neighbour = subject.buffer_at(row, limit)
            into = "" if neighbour is None else tr(", into {buffer}", buffer=subject.buffer_name(neighbour))
            beyond = end - limit
            message = tr(
                "{call} {verb} {beyond} B past the end of {name}, which has {bytes} B{into}. Make "
                "the buffer larger, or check the call's length, offset and strides.",
                call=call,
                verb=verb,
                beyond=beyond,
                name=name,
                bytes=buffer["bytes"],
                into=into,
            )
            found = subject.finding(
                "out-of-bounds", "error", row, message, count, site=site, other_site=int(buffer["site"])
            )
        yield (rule, writes), found
