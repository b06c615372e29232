"""Sorts the tensors of a finished launch into inputs, outputs and inputs that the kernel has overwritten."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.wording import counted
from npuscope.formats.shapes import Arrays
from npuscope.frontends.parameters import names_workspace
from npuscope.judging import stores, verify
from npuscope.machine.trace import ABSENT, Finding, Tensor, Trace
from npuscope.support.translation import tr


class Roles(NamedTuple):
    inputs: Arrays
    outputs: Arrays
    overwritten: dict[str, Finding]


def with_junk(trace: Trace, given: Arrays, junk: Collection[str]) -> Trace:
    """Junk are the tensors named, under any of their names, and a workspace that the launch made itself."""
    arrays = {id(given[name]) for name in junk if name in given}

    def is_junk(name: str) -> bool:
        return id(given[name]) in arrays if name in given else names_workspace(name)

    tensors = (replace(each, junk=True) if is_junk(each.name) else each for each in trace.tensors)
    return replace(trace, tensors=tuple(tensors))


def roles(
    trace: Trace, given: Arrays, final: Arrays, outputs: Sequence[str] | None, scratch: Collection[str]
) -> Roles:
    """`outputs` are those declared; by default, all that the kernel writes."""
    # A workspace that the caller gave only the size of is neither input nor output.
    tensors = [tensor for tensor in trace.tensors if tensor.name in given]
    names = [tensor.name for tensor in tensors if tensor.written] if outputs is None else list(outputs)
    inputs = {
        tensor.name: _as_given(tensor, given[tensor.name])
        for tensor in tensors
        if tensor.initial is not None or tensor.name not in names
    }
    accounted = {id(given[name]) for name in (*names, *scratch) if name in given}
    overwritten = {}
    for name in (tensor.name for tensor in tensors if tensor.written):
        if id(given[name]) in accounted:
            continue
        accounted.add(id(given[name]))
        role = stores.role_of_written(trace, name)
        if role == "output":
            names.append(name)
        elif role == "input" and (changed := verify.mismatches(final[name], inputs[name])).any():
            overwritten[name] = _overwriting(trace, name, changed)
    return Roles(inputs, {name: final[name] for name in names}, overwritten)


def changed_in_place(trace: Trace, found: Roles, scratch: Collection[str]) -> dict[str, Finding]:
    """Where no outputs are declared, these are overwritten inputs unless the reference gives them too."""
    changes = {}
    for name, before in found.inputs.items():
        # A cleared tensor holds flags or sums, and no data.
        if name in found.outputs and name not in scratch and before.any():
            is_input = not trace.tensors[stores.tensor_number(trace, name)].junk
            changed = verify.mismatches(found.outputs[name], before)
            if is_input and changed.any() and stores.role_of_written(trace, name) == "input":
                changes[name] = _overwriting(trace, name, changed)
    return changes


def _as_given(tensor: Tensor, given: NDArray[Any]) -> NDArray[Any]:
    """The trace's own copy where it has one, so that later changes to the caller's array do not show."""
    if tensor.initial is None:
        return given
    return tensor.initial[: tensor.nbytes].view(tensor.dtype.numpy).reshape(tensor.shape)


def _overwriting(trace: Trace, name: str, changed: NDArray[np.bool_]) -> Finding:
    rows = stores.accesses(trace, name, stores=True)
    row = int(rows[0]) if len(rows) else ABSENT
    site = trace.site_of(row) if len(rows) else trace.sites[0]
    message = tr(
        "The kernel changes {elements} of its input {name}, starting with {first}. If that "
        "is meant, make {name} an output, or waive this.",
        elements=counted(int(changed.sum()), "element"),
        name=name,
        first=verify.element_name(name, changed.shape, int(changed.argmax())),
    )
    return Finding("misuse", "error", site.file, site.line, message, max(len(rows), 1), row=row)
