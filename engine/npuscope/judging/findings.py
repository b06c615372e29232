"""The table of findings, and the account of a deadlock."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from npuscope.analysis.cores import cores_words
from npuscope.analysis.places import line_words
from npuscope.analysis.wording import sentences
from npuscope.checks.checker import check
from npuscope.checks.counters import overrun_counters
from npuscope.judging.outputs import overwrites
from npuscope.judging.waivers import Waivers
from npuscope.machine.architecture import Pipe, event_name
from npuscope.machine.isa import OPS, Op
from npuscope.machine.trace import ABSENT, SEVERITIES, Finding, Trace
from npuscope.record import Record, remembered
from npuscope.support.translation import tr
from npuscope.timing.timeline import Timeline

_COLUMNS = {
    "kind": "str",
    "severity": "str",
    "file": "str",
    "line": "int64",
    "other_line": "Int64",
    "count": "int64",
    "message": "str",
    "row": "int64",
    "other_file": "string",
    "other_row": "int64",
    "waived": "string",
}
_MOST_CLAUSES = 8


def all_findings(
    trace: Trace, fault: Finding | None, outputs: Collection[str], stopped: bool
) -> list[Finding]:
    """What stopped the kernel, and what the machine and the checker noticed.

    `stopped` says that the fault cut the trace short, as a deadlock on a flag does not.
    """
    checked = check(trace, outputs, faulted=stopped, stuck=fault is not None)
    # Two calls of one helper may each give the same finding.
    kept: dict[Finding, Finding] = {}
    for each in dict.fromkeys([*([fault] if fault else []), *trace.findings]):
        first = kept.get(cause := replace(each, count=1, row=ABSENT))
        kept[cause] = (
            replace(first, count=first.count + each.count) if first and first != fault else first or each
        )
    revised = {replace(each.replaces, count=1, row=ABSENT) for each in checked if each.replaces}
    return list(dict.fromkeys([*(each for cause, each in kept.items() if cause not in revised), *checked]))


@remembered
def finding_table(run: Record) -> pd.DataFrame:
    """Errors first. A waived finding is a note, and comes last. What stops the kernel cannot be waived."""
    fault, waivers = stopped_by(run), Waivers(run.criteria.waivers, run.trace.sources)
    found = all_findings(run.trace, fault, run.outputs, stopped=run.fault is not None) + overwrites(run)
    found += overrun_counters(run.trace, run.timeline) if fault is None else []

    def row(finding: Finding) -> dict[str, Any]:
        fields = {"other_file": None, "other_row": ABSENT, "waived": None} | asdict(finding)
        if finding == fault:
            return fields
        if (reason := waivers.reason(finding)) is None:
            return fields | {"message": sentences(finding.message, waivers.hint(finding))}
        return fields | {"severity": "note", "waived": reason}

    rows = sorted(map(row, found), key=lambda x: (SEVERITIES.index(x["severity"]), x["waived"] is not None))
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def standing(finding: Mapping[Any, Any]) -> str:
    """The severity of a row of the table, or `waived`."""
    return finding["severity"] if pd.isna(finding["waived"]) else "waived"


def stopped_by(run: Record) -> Finding | None:
    return run.fault or deadlock(run.trace, run.timeline)


def deadlock(trace: Trace, timeline: Timeline) -> Finding | None:
    """What each pipe is stuck on, if any is. The line is that of the first wait for a flag."""
    stuck = np.sort(timeline.stuck)
    if not len(stuck):
        return None
    # A barrier or a full queue is stuck only because some flag is, so flags lead.
    stuck = stuck[np.argsort(trace.forms["op"][trace.form[stuck]] != Op.WAIT_FLAG, kind="stable")]
    cores_of: dict[str, list[int]] = {}
    for _, rows in pd.Series(stuck).groupby(trace.form[stuck], sort=False):
        clause = _stuck_on(trace, trace.form[rows.iloc[0]])
        cores_of.setdefault(clause, []).extend(trace.core_of(rows.to_numpy()))
    clauses = [
        tr("On {cores}, {clause}.", cores=cores_words(trace, cores), clause=clause)
        for clause, cores in cores_of.items()
    ]
    if len(clauses) > _MOST_CLAUSES:
        clauses[_MOST_CLAUSES:] = [
            tr("{count:,} more waits are stuck too.", count=len(clauses) - _MOST_CLAUSES)
        ]
    first = int(stuck[0])
    site = trace.site_of(first)
    if trace.forms["op"][trace.form[first]] == Op.WAIT_FLAG:
        clauses.append(tr("Each WaitFlag needs an earlier SetFlag of the same event and id."))
    message = sentences(tr("The kernel deadlocks."), *clauses)
    count = len(np.unique(trace.core_of(stuck)))
    return Finding("deadlock", "error", site.file, site.line, message, count=count, row=first)


def _stuck_on(trace: Trace, index: int) -> str:
    form = trace.forms[index]
    op, pipe, site = OPS[form["op"]], Pipe(form["pipe"]).title, trace.sites[form["site"]]
    line = line_words(trace.sources, site.file, site.line)
    if op is Op.WAIT_FLAG and site.name:
        return tr(
            "the {pipe} pipe waits at {line} for a buffer of {queue}", pipe=pipe, line=line, queue=site.name
        )
    if op is Op.WAIT_FLAG:
        event = event_name(form["source"], form["target"])
        return tr(
            "the {pipe} pipe waits at {line} for flag {event} {flag}",
            pipe=pipe,
            line=line,
            event=event,
            flag=form["flag"],
        )
    if op is Op.CROSS_WAIT:
        return tr(
            "the {pipe} pipe waits at {line} for the cross-core flag {flag}",
            pipe=pipe,
            line=line,
            flag=form["flag"],
        )
    if op is Op.SYNC_ALL:
        return tr("SyncAll at {line} waits for every pipe of every core", line=line)
    if op is Op.EXIT:
        return tr("the Scalar pipe waits at the kernel's end for the other pipes")
    if op is Op.PIPE_BARRIER and form["target"] == Pipe.ALL:
        return tr("the Scalar pipe waits at the barrier on {line} for the other pipes", line=line)
    return tr("the {pipe} pipe cannot start the {op} at {line}", pipe=pipe, op=op.label, line=line)
