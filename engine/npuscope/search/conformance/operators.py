"""Runs an operator folder as it is, and compares its outputs with a reference if it has one."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from npuscope.criteria import Tolerance
from npuscope.dtypes import DType
from npuscope.judging import verify
from npuscope.launch.references import Function, Script
from npuscope.recipes.folder import open_folder
from npuscope.recipes.folder.cases.case import Case
from npuscope.recipes.folder.golden import GOLDEN, Asset
from npuscope.recipes.folder.settling import Settled
from npuscope.run import Run
from npuscope.search.conformance.obvious import obvious_reference
from npuscope.search.conformance.trials import Outcome, Settings, Trial, judged
from npuscope.support.errors import InputError
from npuscope.support.files.python import read_python


def run_operator(trial: Trial, settings: Settings) -> Outcome:
    target = f"{trial.folder}:{trial.variant}" if trial.variant else trial.folder
    folder = open_folder(target, chip=settings.chips[trial.arch], cann=settings.cann)
    for name, knobs in settings.knobs.items():
        folder = folder.changed(knobs) if f"/{trial.title}".endswith(f"/{name}") else folder
    run = folder.run(limits=settings.limits)
    outcome = replace(judged(run), case=str(run.knobs.get("case", "")))
    settled, references = folder.settled(settings.limits), dict[str, Callable[..., Any]]()
    if (golden := trial.folder / GOLDEN).is_file():
        references[str(GOLDEN)] = Asset(Script(read_python(golden), str(golden)), settled.node, trial.arch)
    if obvious := obvious_reference(settled.node):
        references["NumPy"] = obvious
    why_none = ""
    for name, reference in references.items():
        try:
            difference = _difference(run, settled, reference)
        except InputError as error:
            why_none = why_none or str(error)
            continue
        message = outcome.message or difference
        return replace(outcome, check="differs" if difference else "agrees", message=message, reference=name)
    return replace(outcome, message=outcome.message or why_none)


def _difference(run: Run, settled: Settled, reference: Callable[..., Any]) -> str:
    """In words; empty if there is none. A reference may also give the inputs that change in place."""
    definition = settled.node.definition
    offered = {port.name: None for port in definition.inputs} | dict(settled.node.attributes)
    kinds = {name: (array.shape, DType.parse(array.dtype)) for name, array in run.outputs.items()}
    has_floats = any(DType.parse(array.dtype).is_float for array in run.inputs.values())
    for name, expected in Function(reference, offered, kinds)(run.inputs).items():
        actual = run.outputs[name]
        wrong = verify.mismatches(actual, expected, _tolerance(expected, settled.case, has_floats))
        if wrong.sum() > (settled.case.wrong_share if settled.case else 0) * wrong.size:
            first = int(wrong.argmax())
            ours, theirs = (verify.value_text(each.flat[first]) for each in (actual, expected))
            place = verify.element_name(name, actual.shape, first)
            return f"{wrong.sum():,} of {wrong.size:,} elements differ. {place} is {ours}, and not {theirs}."
    return ""


def _tolerance(expected: Any, case: Case | None, has_floats: bool) -> Tolerance | None:
    """The wider of the usual one and the case's. A float that is quantised may round to either side."""
    usual = verify.suitable_tolerance(expected)
    if usual is None:
        return Tolerance(0, 1) if has_floats and expected.dtype == np.int8 else None
    own = (case and case.tolerance) or usual
    return Tolerance(max(usual.rtol, own.rtol), max(usual.atol, own.atol))
