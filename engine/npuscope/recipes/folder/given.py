"""Reads the tensors and attributes that a caller gives an operator folder, by its definition's names."""

from collections.abc import Collection, Mapping
from typing import Any

from npuscope.operators.inputs import read_array
from npuscope.recipes.folder.definition import Definition, Port
from npuscope.recipes.folder.knobs import MAX_LIST, attribute_knob_name
from npuscope.recipes.folder.operands import Data
from npuscope.support.errors import InputError, did_you_mean
from npuscope.support.translation import marked, tr, trp

_LACKS = {
    "input": marked("{operator} has no input {name}; it has {names}.{hint}"),
    "tensor": marked("{operator} has no tensor {name}; it has {names}.{hint}"),
    "attribute": marked("{operator} has no attribute {name}; it has {names}.{hint}"),
}


def input_named(definition: Definition, name: Any) -> Port:
    inputs = {port.name: port for port in definition.inputs}
    return inputs[_own_spelling(definition, "input", name, inputs)]


def tensor_settings(definition: Definition, what: str, value: Any) -> dict[str, Any]:
    """The knobs for a `shape` or a `dtype`: one for all inputs, or a dict by tensor."""
    if not isinstance(value, Mapping):
        return {what: value}
    return {
        f"{_own_spelling(definition, 'tensor', name, definition.ports)}.{what}": each
        for name, each in value.items()
    }


def attribute_settings(definition: Definition, values: Mapping[str, Any] | None) -> dict[str, Any]:
    if not isinstance(values, Mapping | None):
        raise InputError(tr("attrs must be a dict from the attributes' names to their values."))
    names = [attribute.name for attribute in definition.attributes]
    return {
        attribute_knob_name(_own_spelling(definition, "attribute", name, names)): value
        for name, value in (values or {}).items()
    }


def read_data(definition: Definition, data: Any) -> tuple[Data, dict[str, Any]]:
    """The arrays by input, and the knobs for inputs that are given as plain numbers."""
    arrays, settings = {}, {}
    for name, value in _by_input(definition, data).items():
        port = input_named(definition, name)
        if value is None:
            continue
        if port.is_list:
            listed = value if isinstance(value, list | tuple) else [value]
            if not 1 <= len(listed) <= MAX_LIST:
                raise InputError(tr("{name} takes a list of 1 to {most} arrays.", name=name, most=MAX_LIST))
            arrays[port.name] = [read_array(each) for each in listed]
        elif isinstance(value, int | float | list | tuple):
            # Python's numbers have no dtype, so they take the one that the definition gives.
            settings[f"{port.name}.values"] = value
            shape = read_array(list(value) if isinstance(value, tuple) else value).shape
            if len(shape) > 1:
                settings[f"{port.name}.shape"] = shape
        else:
            arrays[port.name] = [read_array(value)]
    return arrays, settings


def _by_input(definition: Definition, data: Any) -> Mapping[Any, Any]:
    """`data` is a dict, a tuple in the inputs' order, or the first input's alone."""
    if data is None:
        return {}
    if isinstance(data, Mapping):
        return data
    names = [port.name for port in definition.inputs]
    lists_arrays = isinstance(data, list) and data and all(hasattr(each, "shape") for each in data)
    takes_a_list = any(port.is_list for port in definition.inputs)
    values = data if isinstance(data, tuple) or (lists_arrays and not takes_a_list) else [data]
    if len(values) > len(names):
        raise InputError(
            tr(
                "{operator} has the inputs {names}, but is given {count}.",
                operator=definition.type,
                names=", ".join(names),
                count=len(values),
            )
        )
    return dict(zip(names, values, strict=False))


def _own_spelling(definition: Definition, kind: str, name: Any, names: Collection[str]) -> str:
    if name in names:
        return name
    alike = [each for each in names if each.lower() == str(name).strip().replace("-", "_").lower()]
    if len(alike) == 1:
        return alike[0]
    known, hint = ", ".join(names) or trp("nothing listed", "none"), did_you_mean(str(name), names)
    raise InputError(tr(_LACKS[kind], operator=definition.type, name=name, names=known, hint=hint))
