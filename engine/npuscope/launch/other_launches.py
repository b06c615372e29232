"""The findings of a `main`'s other launches, which are added to the one that is the run."""

from collections.abc import Sequence
from dataclasses import replace

from npuscope.frontends.cpp.launches import Launch
from npuscope.judging.findings import all_findings, deadlock
from npuscope.machine.trace import Finding, Trace
from npuscope.support.translation import tr
from npuscope.timing.chip import Chip
from npuscope.timing.schedule import schedule


def with_other_launches(trace: Trace, others: Sequence[Launch], chip: Chip, l2: str) -> Trace:
    """A cause that several launches share is reported for the first."""
    if not others:
        return trace
    found: dict[tuple[object, ...], Finding] = {}
    sources = dict(trace.sources)
    for number, kernel, execution in others:
        other = execution.trace
        sources |= other.sources
        for each in all_findings(other, deadlock(other, schedule(other, chip, l2)), (), stopped=False):
            # Its rows are those of another trace, and a plain finding's two lines are in one file.
            other_line = each.other_line if getattr(each, "other_file", None) in (None, each.file) else None
            message = tr(
                "In launch {number}, of {kernel}: {message}",
                number=number,
                kernel=kernel,
                message=each.message,
            )
            told = Finding(each.kind, each.severity, each.file, each.line, message, each.count, other_line)
            found.setdefault((each.kind, each.severity, each.file, each.line, each.other_line), told)
    return replace(trace, sources=sources, findings=(*trace.findings, *found.values()))
