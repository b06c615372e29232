"""What a launch file's outputs should be: from a NumPy function, a built-in operator, or files."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from npuscope.formats.shapes import Arrays
from npuscope.launch.references import Function, Kinds, Script, as_output
from npuscope.recipes.launchfile import schema, tensors
from npuscope.recipes.launchfile.scope import Scope
from npuscope.record import Reference
from npuscope.support.files.python import read_python
from npuscope.support.limits import Limits
from npuscope.support.translation import tr


def reference_text(scope: Scope) -> str | None:
    """The reference's Python, if there is one and it can be had."""
    table = scope.document.table("reference")
    if "code" in table or not table:
        return table.get("code")
    with scope.document.at("reference", "file"):
        path = scope.access.find(table["file"])
        return None if path is None else read_python(path, schema.CHARACTERS)


def script_of(scope: Scope) -> Script | None:
    """The reference, if there is one and it may run."""
    table, code = scope.document.table("reference"), reference_text(scope)
    if code is None or (scope.access.folder is None and code not in scope.access.trusted):
        return None
    return Script(code, table.get("file", "reference.py"), table.get("function", Script.name))


def reference_of(
    scope: Scope, outputs: Sequence[str], offered: Mapping[str, Any], limits: Limits
) -> Reference | None:
    """`offered` is what a function may ask for, beside the inputs. Files have the last word."""
    document, access = scope.document, scope.access
    kinds = {name: scope.kind(name) for name in outputs}
    table = document.table("reference")
    if table and not outputs:
        raise document.error(("reference",), tr("A reference needs a tensor with output = true."))
    worked_out: Reference | None = None
    if script := script_of(scope):
        worked_out = Function(script, offered, kinds)
    elif scope.operator and not table:
        worked_out = partial(_of_operator, partial(scope.operator.reference, scope.host()[0]), kinds)
    stored = {}
    for name, (shape, dtype) in kinds.items():
        if file := scope.tensor(name).get("expected"):
            with document.at("tensors", name, "expected"):
                stored[name] = as_output(name, tensors.read(file, access, shape, dtype, limits), shape, dtype)
    return partial(_with_stored, stored, worked_out) if stored else worked_out


def _of_operator(reference: Reference, outputs: Kinds, inputs: Arrays) -> Arrays:
    """The file may give an output another shape or dtype than its operator does, or leave it out."""
    results = reference(inputs)
    return {name: as_output(name, results[name], *outputs[name]) for name in results if name in outputs}


def _with_stored(stored: Arrays, others: Reference | None, inputs: Arrays) -> Arrays:
    """Outputs that files give, over those that `others` works out."""
    return {**(others(inputs) if others else {}), **stored}
