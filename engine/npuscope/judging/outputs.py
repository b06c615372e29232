"""Whether a run's outputs are what its reference gives, or what another run gave."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.wording import counted, listed
from npuscope.judging import stores, verify
from npuscope.judging.waivers import Waivers
from npuscope.machine.trace import Finding
from npuscope.record import Record, remembered
from npuscope.support.translation import tr, trn

Output = Literal["right", "wrong", "partial", "unchecked", "stopped"]
"""`partial` is right as far as a reference goes that leaves some outputs out."""
_MOST_NAMES = 4


def output_state(run: Record) -> Output:
    """It needs no checker. A run that was cut short is not judged by its output."""
    if not run.finished:
        return "stopped"
    if run.reference is None:
        return "unchecked"
    return {True: "right", False: "wrong", None: "partial"}[verified(run)]  # type: ignore[return-value]


def output_in_words(run: Record, lucky: bool = False) -> str:
    """A clause, such as `y matches, and the reference leaves out scale`. A `lucky` run has a race."""
    caveat = tr(" here, but may not be on a device") if lucky else ""
    match output_state(run):
        case "stopped":
            return tr("the kernel does not finish")
        case "unchecked":
            return tr("the output has no reference")
        case "right":
            return tr("the output is right{caveat}", caveat=caveat)
        case "partial":
            return trn(
                "{names} matches{caveat}, and the reference leaves out {others}",
                "{names} match{caveat}, and the reference leaves out {others}",
                len(run.expected),
                names=_names(list(run.expected)),
                caveat=caveat,
                others=_names(uncompared(run)),
            )
    if wrong_outputs(run):
        return tr("the output is wrong")
    return tr("the kernel overwrites its input {names}", names=_names(spoilt_inputs(run)))


@remembered
def verified(run: Record) -> bool | None:
    if run.reference is None:
        return None
    if wrong_outputs(run) or spoilt_inputs(run):
        return False
    return None if uncompared(run) else True


def uncompared(run: Record) -> list[str]:
    """The outputs that the reference leaves out."""
    exempt = {*run.expected, *run.criteria.scratch, *run.overwritten}
    return [name for name, array in run.outputs.items() if array.size and name not in exempt]


@remembered
def wrong_outputs(run: Record) -> tuple[str, ...]:
    return tuple(
        name
        for name, expected in run.expected.items()
        if not verify.alike(run.outputs[name], expected) or wrong_elements(run, name, expected).any()
    )


def wrong_elements(run: Record, name: str, expected: NDArray[Any]) -> NDArray[np.bool_]:
    """Those beyond the output's tolerance, and those never written, whatever their junk is close to."""
    actual = run.outputs[name]
    differ = verify.mismatches(actual, expected, tolerance_of(run, name, expected))
    return differ | stores.left_as_junk(run.trace, name, actual)


def tolerance_of(run: Record, name: str, expected: NDArray[Any]) -> verify.Tolerance | None:
    """The output's own, else the run's, else a chosen one where the run allows that. None is bit for bit."""
    if name in run.criteria.tolerances:
        return run.criteria.tolerances[name]
    if run.tolerance is None and run.criteria.chooses_tolerance:
        return verify.suitable_tolerance(np.asarray(expected))
    return run.tolerance


def overwrites(run: Record) -> list[Finding]:
    """Without a reference, nothing says that the kernel is not meant to work in place."""
    is_error = run.reference is not None or run.trace.strict
    return [replace(each, severity="error" if is_error else "warning") for each in _overwritten(run).values()]


def spoilt_inputs(run: Record) -> list[str]:
    if not run.overwritten:
        return []
    waivers = Waivers(run.criteria.waivers, run.trace.sources)
    return [name for name, finding in _overwritten(run).items() if waivers.reason(finding) is None]


def _overwritten(run: Record) -> dict[str, Finding]:
    """A tensor that the reference gives is meant to change."""
    return {
        name: x for name, x in run.overwritten.items() if name not in run.outputs or name not in run.expected
    }


def changed_outputs(before: Record, after: Record) -> dict[str, str]:
    """A sentence for each output of `before` that `after` moves beyond its tolerance, on the same inputs."""
    changes = {}
    for name, old in before.outputs.items():
        if name in after.criteria.scratch:
            continue
        if (new := after.outputs.get(name)) is None:
            changes[name] = tr("{name} is no longer written.", name=name)
        elif not verify.alike(new, old):
            changes[name] = tr(
                "{name} was {was}, and is now {now}.",
                name=name,
                was=verify.kind_of(old),
                now=verify.kind_of(new),
            )
        elif (moved := _moved(before, after, name)).any():
            first = int(moved.argmax())
            was, now = (verify.value_text(each.flat[first]) for each in (old, new))
            place = verify.element_name(name, new.shape, first)
            changes[name] = tr(
                "{name} has changed in {moved:,} of {elements}, first at {place}: from {was} to {now}.",
                name=name,
                moved=int(moved.sum()),
                elements=counted(new.size, "element"),
                place=place,
                was=was,
                now=now,
            )
    return changes


def _moved(before: Record, after: Record, name: str) -> NDArray[np.bool_]:
    old, new = before.outputs[name], after.outputs[name]
    was_junk, is_junk = (stores.left_as_junk(run.trace, name, run.outputs[name]) for run in (before, after))
    moved = verify.mismatches(new, old, tolerance_of(after, name, old)) | (was_junk != is_junk)
    # What neither run writes has no value to keep.
    return moved & ~(is_junk & stores.never_stored(before.trace, name, old)) if is_junk.any() else moved


def _names(names: list[str]) -> str:
    more = len(names) - _MOST_NAMES
    return listed([*names[:_MOST_NAMES], tr("{rest:,} more", rest=more)] if more > 1 else names)
