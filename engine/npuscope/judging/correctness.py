"""Whether a run is correct, and if not why. Every verb, page, report and search asks here."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.wording import counted, listed
from npuscope.judging import stores, verify
from npuscope.judging.waivers import Waivers
from npuscope.machine.trace import Finding

if TYPE_CHECKING:
    from npuscope.run import Run

Output = Literal["right", "wrong", "partial", "unchecked", "stopped"]
"""`partial` is right as far as a reference goes that leaves some outputs out."""

_MOST_NAMES = 4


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


def judge(run: Run) -> Correctness:
    errors = run.findings[run.findings["severity"] == "error"].to_dict("records")
    problems = [f"{each['file']}:{each['line']}: {each['message']}" for each in errors]
    output = output_state(run)
    if output == "wrong":
        problems += [f"The output {name} differs from the reference." for name in run.wrong_outputs]
    found = _findings_in_words(run)
    if output == "unchecked":
        return Correctness(output, tuple(problems), found)
    joint = ", but" if output == "wrong" and not errors else ";"
    lucky = output in ("right", "partial") and any(each["kind"] == "race" for each in errors)
    caveat = " here, but may not be on a device" if lucky else ""
    return Correctness(output, tuple(problems), f"{found}{joint} {output_in_words(run, caveat)}")


def output_state(run: Run) -> Output:
    """It needs no checker. A run that was cut short is not judged by its output."""
    if not run.finished:
        return "stopped"
    if run.reference is None:
        return "unchecked"
    return {True: "right", False: "wrong", None: "partial"}[run.verified]  # type: ignore[return-value]


def output_in_words(run: Run, caveat: str = "") -> str:
    """A clause, such as `y is right, and the reference leaves out scale`."""
    match output_state(run):
        case "stopped":
            return "the kernel does not finish"
        case "unchecked":
            return "the output has no reference"
        case "right":
            return f"the output is right{caveat}"
        case "partial":
            compared = f"{_names(list(run.expected))} {'matches' if len(run.expected) == 1 else 'match'}"
            return f"{compared}{caveat}, and the reference leaves out {_names(uncompared(run))}"
    if run.wrong_outputs:
        return "the output is wrong"
    return f"the kernel overwrites its input {_names(spoilt_inputs(run))}"


def verified(run: Run) -> bool | None:
    if run.reference is None:
        return None
    if run.wrong_outputs or spoilt_inputs(run):
        return False
    return None if uncompared(run) else True


def uncompared(run: Run) -> list[str]:
    """The outputs that the reference leaves out."""
    exempt = {*run.expected, *run.criteria.scratch, *run.overwritten}
    return [name for name, array in run.outputs.items() if array.size and name not in exempt]


def wrong_outputs(run: Run) -> tuple[str, ...]:
    return tuple(
        name
        for name, expected in run.expected.items()
        if not verify.alike(run.outputs[name], expected) or wrong_elements(run, name, expected).any()
    )


def wrong_elements(run: Run, name: str, expected: NDArray[Any]) -> NDArray[np.bool_]:
    """Those beyond the output's tolerance, and those never written, whatever their junk is close to."""
    actual = run.outputs[name]
    differ = verify.mismatches(actual, expected, tolerance_of(run, name, expected))
    return differ | stores.left_as_junk(run.trace, name, actual)


def tolerance_of(run: Run, name: str, expected: NDArray[Any]) -> verify.Tolerance | None:
    """The output's own, else the run's, else a chosen one where the run allows that. None is bit for bit."""
    if name in run.criteria.tolerances:
        return run.criteria.tolerances[name]
    if run.tolerance is None and run.criteria.chooses_tolerance:
        return verify.suitable_tolerance(np.asarray(expected))
    return run.tolerance


def overwrites(run: Run) -> list[Finding]:
    """Without a reference, nothing says that the kernel is not meant to work in place."""
    is_error = run.reference is not None or run.trace.strict
    return [replace(each, severity="error" if is_error else "warning") for each in _overwritten(run).values()]


def spoilt_inputs(run: Run) -> list[str]:
    if not run.overwritten:
        return []
    waivers = Waivers(run.criteria.waivers, run.trace.sources)
    return [name for name, finding in _overwritten(run).items() if waivers.reason(finding) is None]


def _overwritten(run: Run) -> dict[str, Finding]:
    """A tensor that the reference gives is meant to change."""
    return {
        name: x for name, x in run.overwritten.items() if name not in run.outputs or name not in run.expected
    }


def changed_outputs(before: Run, after: Run) -> dict[str, str]:
    """A sentence for each output of `before` that `after` moves beyond its tolerance, on the same inputs."""
    changes = {}
    for name, old in before.outputs.items():
        if name in after.criteria.scratch:
            continue
        if (new := after.outputs.get(name)) is None:
            changes[name] = f"{name} is no longer written."
        elif not verify.alike(new, old):
            changes[name] = f"{name} was {verify.kind_of(old)}, and is now {verify.kind_of(new)}."
        elif (moved := _moved(before, after, name)).any():
            first = int(moved.argmax())
            changes[name] = (
                f"{name} has changed in {int(moved.sum()):,} of {counted(new.size, 'element')}, first at "
                f"{verify.element_name(name, new.shape, first)}: from {verify.value_text(old.flat[first])} "
                f"to {verify.value_text(new.flat[first])}."
            )
    return changes


def _moved(before: Run, after: Run, name: str) -> NDArray[np.bool_]:
    old, new = before.outputs[name], after.outputs[name]
    was_junk, is_junk = (stores.left_as_junk(run.trace, name, run.outputs[name]) for run in (before, after))
    moved = verify.mismatches(new, old, tolerance_of(after, name, old)) | (was_junk != is_junk)
    # What neither run writes has no value to keep.
    return moved & ~(is_junk & stores.never_stored(before.trace, name, old)) if is_junk.any() else moved


def _findings_in_words(run: Run) -> str:
    waived = run.findings["waived"].notna()
    severities = run.findings["severity"][~waived].tolist()
    counts = [counted(n, name) for name in ("error", "warning", "note") if (n := severities.count(name))]
    counts += [counted(int(waived.sum()), "waived finding")] if waived.any() else []
    if not counts:
        return "No findings"
    return listed(counts) if "error" in severities else f"No errors, {listed(counts)}"


def _names(names: list[str]) -> str:
    more = len(names) - _MOST_NAMES
    return listed([*names[:_MOST_NAMES], f"{more:,} more"] if more > 1 else names)
