"""A kernel's arguments, from a launch file's tensors, scalars and parameters."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.formats.distributions import generate
from npuscope.formats.shapes import Arrays
from npuscope.frontends.parameters import Parameter, names_workspace
from npuscope.operators.profiling import unwritten
from npuscope.recipes.launchfile import tensors
from npuscope.recipes.launchfile.schema import CONTENTS, Key
from npuscope.recipes.launchfile.scope import Scope
from npuscope.support.errors import InputError, did_you_mean
from npuscope.support.limits import Limits
from npuscope.support.translation import tr


def check_names(scope: Scope, signature: Sequence[Parameter]) -> None:
    """Every tensor and scalar of the file, and every tensor of its operator, is one of the kernel's."""
    document, names = scope.document, [each.name for each in signature]
    for table in ("tensors", "scalars"):
        for name in document.table(table):
            if name not in names:
                hint = did_you_mean(name, names) or tr(" It takes {names}.", names=", ".join(names))
                raise document.error(
                    (table, name), tr("The kernel has no parameter {name}.{hint}", name=name, hint=hint)
                )
    lacking = [name for name in operator_tensors(scope) if name not in names]
    if scope.operator and lacking:
        reason = tr(
            "{operator} has the tensor {lacking}, which this kernel does not take.",
            operator=scope.operator.name,
            lacking=lacking[0],
        )
        raise document.error(("operator",), reason)


def scalars(scope: Scope, signature: Sequence[Parameter]) -> dict[str, Any]:
    """Each from `[scalars]`, else the parameter of its name, else the operator's tiling."""
    others = [each for each in signature if each.name not in scope.tensor_names]
    return _fields(scope, ("scalars",), others, scope.document.table("scalars"), from_host(scope))


def from_host(scope: Scope) -> dict[str, Any]:
    plan = scope.host()[1] if scope.operator else None
    return {"tiling": plan.tiling, **plan.scalars} if plan else {}


def _fields(
    scope: Scope, key: Key, fields: Sequence[Parameter], written: Mapping[str, Any], hosted: Mapping[str, Any]
) -> dict[str, Any]:
    found: dict[str, Any] = {}
    names = [each.name for each in fields]
    for name in written:
        if name not in names:
            hint = did_you_mean(name, names) or tr(" It has {names}.", names=", ".join(names))
            raise scope.document.error(
                (*key, name),
                tr("{owner} has no field {name}.{hint}", owner=".".join(key[1:]), name=name, hint=hint),
            )
    for each in fields:
        name, here = each.name, (*key, each.name)
        if each.fields and isinstance(inner := written.get(name, {}), dict):
            found[name] = _fields(scope, here, each.fields, inner, hosted.get(name, {}))
        elif name in written:
            with scope.document.at(*here):
                found[name] = _typed(scope.value(written[name]))
        elif name in scope.parameters:
            found[name] = _typed(scope.parameter(name))
        elif name in hosted:
            found[name] = hosted[name]
        elif each.required:
            raise scope.document.error(here, _not_given(each, ".".join(here[1:])))
    return found


def _not_given(parameter: Parameter, path: str) -> str:
    if parameter.kind == "tensor" and parameter.annotated:
        return tr(
            "The kernel takes {path}. Add [tensors.{parameter}], with a shape and a dtype.",
            path=path,
            parameter=parameter.name,
        )
    return tr("The kernel takes {path}. Add it to [scalars].", path=path)


def _typed(value: Any) -> Any:
    """A kernel takes a dtype as such, and not by name."""
    if isinstance(value, dict):
        return {name: _typed(each) for name, each in value.items()}
    if isinstance(value, tuple):
        return tuple(map(_typed, value))
    return DType.parse(value).numpy if isinstance(value, str) else value


def operator_tensors(scope: Scope) -> tuple[str, ...]:
    """Those that a kernel must take, to stand in for the operator's own."""
    operator = scope.operator
    if operator is None:
        return ()
    prepared = [name for name in operator.prepares if name in scope.present_tensors]
    return (*(operator.inputs if operator.reads_data else ()), *prepared, *operator.outputs)


def output_names(scope: Scope) -> list[str]:
    implied = scope.operator.outputs if scope.operator else ()
    return [
        name
        for name in scope.present_tensors
        if scope.tensor(name).get("output", name in implied or "expected" in scope.tensor(name))
    ]


def starts_as_junk(scope: Scope, name: str) -> bool:
    """An output or a workspace without contents, unless the operator's host clears it."""
    tensor = scope.tensor(name)
    if any(key in tensor for key in CONTENTS if key != "null"):
        return False
    if name in output_names(scope):
        return not (scope.operator and scope.operator.accumulates)
    return tensor.get("scratch", names_workspace(name))


def arrays(scope: Scope, limits: Limits, given: Arrays) -> dict[str, NDArray[Any] | None]:
    """Every tensor's first contents. A null pointer is None, and `same_as` gives the very same array."""
    aliases = [name for name in scope.present_tensors if "same_as" in scope.tensor(name)]
    own = [name for name in scope.present_tensors if name not in aliases]
    needed = sum(math.prod(scope.shape(name)) * scope.dtype(name).size for name in own)
    if needed > limits.tensor_bytes:
        raise InputError(
            tr(
                "The tensors take {needed:,} bytes, and the limit is {limit:,}. Use smaller shapes.",
                needed=needed,
                limit=limits.tensor_bytes,
            )
        )
    made: dict[str, NDArray[Any] | None] = dict.fromkeys(scope.tensor_names)
    prepared = [name for name in own if name not in given and _is_prepared(scope, name)]
    for name in own:
        with scope.document.at("tensors", name):
            made[name] = given.get(name) if name in (*given, *prepared) else contents(scope, name, limits)
    for name in aliases:
        twin = scope.tensor(name)["same_as"]
        if twin not in own or scope.kind(name) != scope.kind(twin):
            reason = tr(
                "tensors.{name}.same_as must name a tensor that has contents of its own, and the same "
                "shape and dtype.",
                name=name,
            )
            raise scope.document.error(("tensors", name, "same_as"), reason)
        made[name] = made[twin]
    if scope.operator and prepared:
        present = {name: array for name, array in made.items() if array is not None}
        hosted = scope.operator.prepare(scope.host()[0], present)
        made |= {name: hosted[name] for name in prepared}
        made |= {name: made[scope.tensor(name)["same_as"]] for name in aliases}
    return made


def _is_prepared(scope: Scope, name: str) -> bool:
    """Whether the operator's host makes the tensor, as it does unless the file says what that holds."""
    operator = scope.operator
    if operator is None or name not in operator.prepares or scope.tensor(name).keys() & set(CONTENTS):
        return False
    return scope.kind(name) == operator.prepared_kinds(scope.host()[0])[name]


def contents(scope: Scope, name: str, limits: Limits) -> NDArray[Any]:
    tensor, shape, dtype, operator = scope.tensor(name), scope.shape(name), scope.dtype(name), scope.operator
    if "fill" in tensor:
        return tensors.filled(scope.value(tensor["fill"]), shape, dtype)
    if "values" in tensor:
        return tensors.listed(scope.value(tensor["values"]), shape, dtype)
    if "file" in tensor:
        stored = tensors.read(tensor["file"], scope.access, shape, dtype, limits)
        with np.errstate(all="ignore"):
            return stored.astype(dtype.numpy, copy=False)
    if starts_as_junk(scope, name):
        return unwritten(shape, dtype)
    if "random" not in tensor and name in output_names(scope):
        return tensors.filled(0, shape, dtype)
    random = tensor.get("random", operator.distribution if operator else "normal")
    settings = {"distribution": random} if isinstance(random, str) else dict(random)
    distribution = settings.pop("distribution", "normal").strip().lower()
    numbers = {"seed": scope.tensor_names.index(name)} | scope.value(settings)
    return generate(shape, dtype, distribution, limits=limits, **numbers)
