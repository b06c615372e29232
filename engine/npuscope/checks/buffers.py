"""Operands that leave their buffer, lie in none, or use a queue's tensor after it was freed."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from npuscope.analysis.wording import sentences
from npuscope.checks.overruns import Overrun, harmless, overlaps_behind
from npuscope.checks.pipes import is_flag
from npuscope.checks.subject import Paired, Subject, by_cause
from npuscope.checks.walks.bounds import BREACH, FREED, NO_BUFFER, Layout, walk_buffers
from npuscope.checks.walks.tables import Use
from npuscope.machine.architecture import Memory
from npuscope.machine.isa import BLOCK
from npuscope.machine.trace import Trace
from npuscope.support.translation import tr

_STRAYED = ("out-of-bounds", "error")
_SYSTEM_BYTES = 8192
"""At the top of UB."""


class _Breach(NamedTuple):
    finding: Paired
    rule: int
    writes: bool
    overrun: Overrun
    end: int

    @property
    def place(self) -> tuple[str, int]:
        return self.finding.file, self.finding.line

    @property
    def cause(self) -> Hashable:
        return self.rule, self.writes

    @property
    def suspect(self) -> Hashable:
        """What is judged as one."""
        return self.cause, self.place, self.finding.other_file, self.finding.other_line


def misplaced_operands(subject: Subject, lenient: bool) -> list[Paired]:
    """If `lenient`, an overrun that does no harm in this run is a warning."""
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
        owners=np.full(trace.local_bytes // BLOCK + 1, -1, np.int32),
        freed_at=np.full(len(buffers), -1, np.int64),
        passed=np.full(len(trace.forms), -1, np.int64),
    )
    breaches = np.zeros((len(subject.touched.operands), FREED + 1), BREACH)
    walk_buffers(subject.rows, subject.touched, is_flag(trace.forms["op"]), layout, breaches)
    described = list(_described(subject, breaches))
    excuses = _excuses(subject, described) if lenient else {}
    found = by_cause([(each.cause, _excused(each.finding, excuses.get(each.suspect))) for each in described])
    # The machine has told of operands that strayed from their tensor's buffer, wherever they landed.
    told = {(each.file, each.line) for each in trace.findings if (each.kind, each.severity) == _STRAYED}
    found = [each for each in found if each.kind != "out-of-bounds" or (each.file, each.line) not in told]
    return found + list(_second_opinions(subject, described, excuses))


def _excuses(subject: Subject, described: list[_Breach]) -> dict[Hashable, str]:
    """Why each suspect that does no harm does none."""
    trace, suspects = subject.trace, dict[Hashable, list[_Breach]]()
    for each in described:
        if each.rule != FREED:
            suspects.setdefault(each.suspect, []).append(each)
    tops = np.zeros(len(Memory), np.int64)
    ends = trace.buffers["address"] + trace.buffers["bytes"]
    np.maximum.at(tops, trace.space.memory_at(trace.buffers["address"]), ends)

    def is_in_the_open(breach: _Breach) -> bool:
        memory = trace.space.memory_at(breach.end - 1)
        is_the_system_s = memory == Memory.UB and breach.end > trace.ub_bytes - _SYSTEM_BYTES
        return bool(tops[memory] <= breach.overrun.limit and not is_the_system_s)

    in_the_open = {
        key: own
        for key, own in suspects.items()
        if all(map(is_in_the_open, own))
        and not subject.touched.operands["by_address"][[each.overrun.operand for each in own]].any()
    }
    # Overruns all come from the last buffer, but strays of different lines may land on one another.
    owners = {own[0].rule == NO_BUFFER and own[0].place for own in in_the_open.values()}
    unused = tr("No buffer lies there, so it does no harm until one does.")
    excuses = dict.fromkeys(in_the_open if len(owners) == 1 else (), unused)
    rest = {key: [each.overrun for each in own] for key, own in suspects.items() if key not in excuses}
    rest |= {told: own for told in trace.findings if (own := overlaps_behind(subject, told))}
    return excuses | dict.fromkeys(
        harmless(subject, rest), tr("No result of this run depends on those bytes.")
    )


def _excused(finding: Paired, excuse: str | None) -> Paired:
    return (
        replace(finding, severity="warning", message=sentences(finding.message, excuse))
        if excuse
        else finding
    )


def _second_opinions(
    subject: Subject, described: list[_Breach], excuses: Mapping[Hashable, str]
) -> Iterator[Paired]:
    """On the machine's errors about overlaps, and about strays that lie in no buffer."""
    for told in subject.trace.findings:
        excuse = excuses.get(told)
        own = [each for each in described if each.place == (told.file, told.line) and each.rule != FREED]
        if (told.kind, told.severity) == _STRAYED and all(each.suspect in excuses for each in own):
            same = (each for each in own if each.rule == NO_BUFFER and each.finding.row == told.row)
            excuse = next((excuses[each.suspect] for each in same), None)
        if excuse:
            yield _excused(Paired(**asdict(told), replaces=told), excuse)


def _needs_no_buffer(trace: Trace, row: int, start: int) -> bool:
    """A kernel may go by bare addresses in one of its memories.

    Matmul keeps its messages in the system's UB, and uses L1 that only a vector core has reserved.
    """
    memory = trace.space.memory_at(start)
    is_matmul_s = memory == Memory.L1 or (memory == Memory.UB and start >= trace.ub_bytes - _SYSTEM_BYTES)
    if is_matmul_s and trace.mix.size > 1 and trace.site_of(row).library:
        return True
    return memory not in trace.space.memory_at(trace.buffers["address"])


def _described(subject: Subject, breaches: Any) -> Iterator[_Breach]:
    for index, rule in np.argwhere(breaches["count"]).tolist():
        count, row, number, start, end, freed_row = breaches[index, rule].item()
        if rule == NO_BUFFER and _needs_no_buffer(subject.trace, row, start):
            continue
        operand, buffer = subject.touched.operands[index], subject.trace.buffers[number]
        writes, site = bool(operand["uses"] & Use.WRITES), int(operand["site"])
        call, verb = subject.label(row), tr("writes") if writes else tr("reads")
        name = subject.buffer_name(buffer)
        limit = start if rule == NO_BUFFER else int(buffer["address"] + buffer["bytes"])
        if rule == NO_BUFFER:
            message = tr(
                "{call} {verb} {place}, which lies in no buffer. Check the tensor's offset.",
                call=call,
                verb=verb,
                place=subject.bare_place(start),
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
        form = int(subject.trace.form[row])
        yield _Breach(found, rule, writes, Overrun(index, form, limit), end)
