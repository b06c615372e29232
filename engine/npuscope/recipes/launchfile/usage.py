"""Which parameters of a launch file nothing reads, whatever values the others have."""

import re
from collections.abc import Mapping
from typing import Any

from npuscope.recipes.launchfile import sources
from npuscope.recipes.launchfile.reference import reference_text
from npuscope.recipes.launchfile.scope import Scope

_ARITHMETIC = ("cores", "define", "tensors", "scalars", "tolerance")


def unused_parameters(scope: Scope) -> tuple[str, ...]:
    data = scope.document.data
    used = _words([data.get(key) for key in _ARITHMETIC]) | _words(reference_text(scope))
    used |= {knob.name for knob in scope.operator.knobs} if scope.operator else set()
    used |= set() if "cores" in data else {"cores"}
    if _unreached(scope, used):
        used |= _taken(sources.load_kernel(scope).source.parameters, scope.document.table("scalars"))
    return _unreached(scope, used)


def _unreached(scope: Scope, used: set[str]) -> tuple[str, ...]:
    left = dict(scope.parameters)
    while reached := [left.pop(name) for name in used & left.keys()]:
        used = _words([each["default"] if isinstance(each, Mapping) else each for each in reached])
    return tuple(left)


def _taken(parameters: Any, scalars: Mapping[str, Any]) -> set[str]:
    """The kernel's scalars and fields that [scalars] leaves to a parameter."""
    names = set()
    for each in parameters:
        if each.fields and isinstance(inner := scalars.get(each.name, {}), Mapping):
            names |= _taken(each.fields, inner)
        elif each.name not in scalars:
            names.add(each.name)
    return names


def _words(written: Any) -> set[str]:
    if isinstance(written, Mapping | list):
        return set().union(*map(_words, written.values() if isinstance(written, Mapping) else written))
    return set(re.findall(r"\w+", written)) if isinstance(written, str) else set()
