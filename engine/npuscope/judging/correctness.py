"""Whether a run is correct, and if not why. Every verb, page, report and search asks here."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from npuscope.analysis.wording import counted, listed
from npuscope.judging.findings import finding_table
from npuscope.judging.outputs import Output, output_in_words, output_state, wrong_outputs
from npuscope.machine.trace import SEVERITIES
from npuscope.record import Record, remembered
from npuscope.support.translation import marked, tr


@dataclass(frozen=True)
class Correctness:
    output: Output
    problems: tuple[str, ...]
    """A sentence for each reason why the run fails: errors that are not waived, then wrong outputs."""
    summary: str
    """Such as `2 errors and 1 warning; the output is wrong`."""

    @property
    def passed(self) -> bool:
        return not self.problems

    def __str__(self) -> str:
        return self.summary


@remembered
def judge(run: Record) -> Correctness:
    findings = finding_table(run)
    errors = findings[findings["severity"] == "error"].to_dict("records")
    problems = [f"{each['file']}:{each['line']}: {each['message']}" for each in errors]
    output = output_state(run)
    if output == "wrong":
        problems += [
            tr("The output {name} differs from the reference.", name=name) for name in wrong_outputs(run)
        ]
    found = _in_words(findings)
    if output == "unchecked":
        return Correctness(output, tuple(problems), found)
    lucky = output in ("right", "partial") and any(each["kind"] == "race" for each in errors)
    both = (
        marked("{findings}, but {output}")
        if output == "wrong" and not errors
        else marked("{findings}; {output}")
    )
    return Correctness(output, tuple(problems), tr(both, findings=found, output=output_in_words(run, lucky)))


def count_of(severity: str, count: int) -> str:
    """Such as `2 errors`."""
    if severity == "error":
        return counted(count, "error")
    return counted(count, "warning") if severity == "warning" else counted(count, "note")


def _in_words(findings: pd.DataFrame) -> str:
    waived = findings["waived"].notna()
    severities = findings["severity"][~waived].tolist()
    counts = [count_of(name, n) for name in SEVERITIES if (n := severities.count(name))]
    counts += [counted(int(waived.sum()), "waived finding")] if waived.any() else []
    if not counts:
        return tr("No findings")
    return listed(counts) if "error" in severities else tr("No errors, {counts}", counts=listed(counts))
