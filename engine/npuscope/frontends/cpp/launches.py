"""A `main` may launch many times. One launch is the run, and the findings of the others are added to it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from npuscope.judging.findings import all_findings, deadlock
from npuscope.machine.driver import Execution
from npuscope.machine.trace import Finding, Trace
from npuscope.timing.chip import Chip
from npuscope.timing.schedule import schedule


class Launch(NamedTuple):
    number: int
    kernel: str
    execution: Execution


@dataclass(frozen=True)
class MainExecution(Execution):
    others: tuple[Launch, ...] = ()


def signature(trace: Trace) -> bytes:
    """Equal for launches that issue the same instructions on the same memory."""
    digest = hashlib.sha256(repr((trace.sites, trace.findings, [x.junk for x in trace.tensors])).encode())
    for array in (trace.first_row, trace.form, trace.address, trace.value, trace.forms, *trace.bodies):
        digest.update(np.ascontiguousarray(array).view(np.uint8).data)
    return digest.digest()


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
            message = f"In launch {number}, of {kernel}: {each.message}"
            told = Finding(each.kind, each.severity, each.file, each.line, message, each.count, other_line)
            found.setdefault((each.kind, each.severity, each.file, each.line, each.other_line), told)
    return replace(trace, sources=sources, findings=(*trace.findings, *found.values()))
