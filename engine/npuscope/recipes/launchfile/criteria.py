"""What a launch file holds its run to: tolerances, waivers, and which tensors are scratch."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from npuscope.checks.account import KINDS
from npuscope.criteria import Criteria, Tolerance, Waiver, read_tolerances
from npuscope.recipes.launchfile.scope import Scope
from npuscope.support.errors import InputError, did_you_mean
from npuscope.support.translation import tr


def read(
    scope: Scope, outputs: Sequence[str], arrays: Mapping[str, Any]
) -> tuple[Tolerance | None, Criteria]:
    """The shared tolerance, and the rest. `outputs` are those that the file declares."""
    document = scope.document
    with document.at("tolerance"):
        shared, own = read_tolerances(scope.value(dict(document.table("tolerance"))))
    known = outputs or scope.tensor_names
    # Without tensors, the source's main makes them, and their names are known only after the run.
    for name in own.keys() - set(known) if known else ():
        hint = did_you_mean(name, known) or tr(" There are {names}.", names=", ".join(known))
        raise document.error(
            ("tolerance", name),
            tr("There is no output {name} to have a tolerance.{hint}", name=name, hint=hint),
        )
    with document.at("waive"):
        waivers = tuple(map(_waiver, document.data.get("waive", [])))
    others = [name for name in scope.present_tensors if name not in outputs]
    scratch = frozenset(name for name in others if _is_scratch(scope.tensor(name), bool(outputs)))
    # An operator's tolerances go with its reference, and give way to the file's.
    is_operators = shared is None and not document.table("reference")
    usual = (
        scope.operator.criteria_for(scope.host()[0], arrays)
        if scope.operator and is_operators
        else Criteria()
    )
    return shared, replace(usual, tolerances={**usual.tolerances, **own}, scratch=scratch, waivers=waivers)


def _is_scratch(tensor: Mapping[str, Any], declares_outputs: bool) -> bool:
    """Beside declared outputs, a cleared tensor that the kernel writes is its flags or its partial sums."""
    return tensor.get("scratch", declares_outputs and tensor.get("fill") == 0)


def _waiver(given: Mapping[str, Any]) -> Waiver:
    kind = given.get("kind", "").strip().lower()
    if kind not in KINDS:
        raise InputError(
            tr(
                "A waiver needs a kind, one of {kinds}.{hint}",
                kinds=", ".join(KINDS),
                hint=did_you_mean(kind, KINDS),
            )
        )
    if not given.get("reason", "").strip():
        raise InputError(tr('A waiver needs a reason, as in reason = "Every core stores the same value."'))
    if given.get("line", 0) < 1 and not ("line" not in given and given.get("text", "").strip()):
        raise InputError(
            tr('A waiver names its line: by number, as in line = 42, or by some of its text = "...".')
        )
    return Waiver(**{**given, "kind": kind})
