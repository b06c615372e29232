"""The launches in C++: unit tests of the tiling and the shape inference, and examples of calls."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from npuscope.dtypes import DType
from npuscope.formats.shapes import Shape
from npuscope.frontends.cpp.types import BY_GRAPH_NUMBER, GRAPH_NUMBERS
from npuscope.recipes.folder.cases.case import (
    Case,
    Origin,
    Tensor,
    Unusable,
    attributes_of,
    by_position,
    numbers_in,
)
from npuscope.recipes.folder.cases.expressions import Call, Name
from npuscope.recipes.folder.cases.following import calls_by_test
from npuscope.recipes.folder.definition import FORMATS, ND, Definition, Port

Parts = tuple[dict[str, list[Tensor]], dict[str, Any]]
"""A launch's tensors and attributes."""

_ACL_NAMES = {"DT_FLOAT32": "DT_FLOAT", "DT_BFLOAT16": "DT_BF16"}
_AFFIXES = re.compile(r"(optional|tensor|list|ref|out|output|input|array|scalar|value)+$")


def cases_in_code(code: str, file: str, origin: Origin, definition: Definition) -> Iterator[Case]:
    for line, calls in calls_by_test(code):
        for read in (_described, _faked, _called, _in_a_graph):
            with suppress(Unusable):
                tensors, attributes = read(calls, definition)
                yield Case(f"{file}:{line}", origin, tensors, attributes_of(definition, attributes))
                break


def _first(calls: Sequence[Call], name: str) -> Call:
    for call in calls:
        if re.fullmatch(name, call.name):
            return call
    raise Unusable


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _shape(value: Any) -> Shape:
    """A storage shape is two lists, of which the second is the tensor's in memory."""
    while isinstance(value, list) and value and isinstance(value[-1], list):
        value = value[-1]
    if not isinstance(value, list):
        raise Unusable
    return tuple(value)


def _dtype(value: Any) -> DType | None:
    name = re.sub(r"^ACL_", "DT_", value) if isinstance(value, Name) else ""
    if not name.startswith("DT_") or name == "DT_UNDEFINED":
        return None
    if (number := GRAPH_NUMBERS.get(_ACL_NAMES.get(name, name))) not in BY_GRAPH_NUMBER:
        raise Unusable
    return BY_GRAPH_NUMBER[number]


def _format(value: Any) -> int:
    name = re.fullmatch(r"(?:ACL_)?FORMAT_(\w+)", value) if isinstance(value, Name) else None
    if name and name[1] not in FORMATS:
        raise Unusable
    return FORMATS[name[1]] if name else ND


def _constant(tensor: Tensor, value: Any) -> Tensor:
    numbers = numbers_in(value)
    if numbers is None or len(numbers) < tensor.size:
        return tensor
    return replace(tensor, values=numbers[: tensor.size], is_constant=True)


def _named_attributes(pairs: Any, definition: Definition) -> dict[str, Any]:
    """A tiling reads them by position, so tests get away with any names."""
    pairs = [each for each in _listed(pairs) if len(_listed(each)) == 2 and isinstance(each[0], str)]
    names = [attribute.name for attribute in definition.attributes]
    values = [_plain(value) for _, value in pairs]
    given = [name for name, _ in pairs]
    return dict(zip(given if set(given) <= set(names) else names, values, strict=False))


def _plain(value: Any) -> Any:
    """A dtype is an attribute's number."""
    if isinstance(value, Name):
        return GRAPH_NUMBERS.get(re.sub(r"^ACL_", "DT_", value))
    return value


def _outputs(ports: Sequence[Port], make: Any, counts: Sequence[int] = ()) -> dict[str, list[Tensor]]:
    """Tests often leave them blank, and the shape inference gives them anyway."""
    try:
        return by_position(ports, make(), counts)
    except Unusable:
        return {}


def _described(calls: Sequence[Call], definition: Definition) -> Parts:
    """`TilingContextPara(name, inputs, outputs, ...)`. A tensor is `{shape, dtype, format, true, data}`."""

    def tensors(side: Any) -> list[Tensor | None]:
        if len(_listed(side)) == 1 and all(isinstance(each, list) for each in _listed(side[0])):
            # The list has a second pair of braces.
            side = side[0]
        described = [[*_listed(each), None, None, None, None, None] for each in _listed(side)]
        return [_constant(Tensor(_shape(x[0]), _dtype(x[1]), _format(x[2])), x[4]) for x in described]

    arguments: list[Any] = [*_first(calls, r"\w+ContextPara"), None, None, None]
    _, inputs, outputs, *rest = arguments
    counts = [each for each in rest if _listed(each) and all(type(count) is int for count in each)] + [[], []]
    pairs: list[Any] = next((each for each in rest if _listed(each) and isinstance(each[0], list)), [])
    named = _outputs(definition.outputs, lambda: tensors(outputs), counts[1])
    named |= by_position(definition.inputs, tensors(inputs), counts[0])
    return named, _named_attributes(pairs, definition)


def _faked(calls: Sequence[Call], definition: Definition) -> Parts:
    """A context that is built up by `InputShapes(...)`, `NodeInputTd(index, dtype, format)` and so on."""

    def argument(name: str, index: int = 0) -> list[Any]:
        return next((_listed(x[index]) for x in calls if x.name == name and len(x) > index), [])

    def tensors(side: str) -> list[Tensor | None]:
        kinds = {
            x[0]: x for x in reversed(calls) if x.name == f"Node{side}Td" and len(x) > 2 and type(x[0]) is int
        }
        return [
            None
            if shape is None
            else Tensor(_shape(shape), _dtype(kinds[at][1]), _format(kinds[at][2]))
            if at in kinds
            else Tensor(_shape(shape))
            for at, shape in enumerate(argument(f"{side}Shapes"))
        ]

    _first(calls, "InputShapes")
    inputs = tensors("Input")
    for index, _, data, *_ in (x for x in calls if x.name == "SetConstInput" and len(x) > 2):
        if type(index) is int and 0 <= index < len(inputs) and (tensor := inputs[index]):
            inputs[index] = _constant(tensor, data)
    counts = [count for count in argument("IrInstanceNum") if type(count) is int]
    if 0 in counts and len(counts) == len(inputs):
        inputs, counts = [each if count else None for each, count in zip(inputs, counts, strict=True)], []
    named = _outputs(definition.outputs, lambda: tensors("Output"))
    named |= by_position(definition.inputs, inputs, counts)
    return named, _named_attributes(argument("NodeAttrs"), definition)


def _created(value: Any) -> list[Tensor] | None:
    """The tensor of `CreateAclTensor(data, shape, &address, dtype, &tensor)`, or a list of those."""
    if not isinstance(value, Call) or "Tensor" not in value.name or len(value) < 2:
        return None
    if value.name == "aclCreateTensorList":
        return [tensor for each in _listed(value[0]) for tensor in _created(each) or ()]
    dtype = next(filter(lambda each: each is not None, map(_dtype, value)), None)
    layout = next((each for each in map(_format, value) if each != ND), ND)
    tensor = Tensor(_shape(value[0 if value.name == "aclCreateTensor" else 1]), dtype, layout)
    data = numbers_in(value[0]) if value.name != "aclCreateTensor" else None
    if not data or dtype is None or (dtype.size == 2 and dtype.is_float):
        # 16-bit floats are often written as their bits.
        return [tensor]
    if dtype.is_float:
        return [
            replace(tensor, bounds=(min(data), max(data)) if len(set(data)) > 1 or tensor.size == 1 else None)
        ]
    return [replace(tensor, values=data if len(data) == tensor.size else None, bounds=(min(data), max(data)))]


def _key(name: str) -> str:
    plain = name.replace("_", "").lower()
    return _AFFIXES.sub("", plain) or plain


def _called(calls: Sequence[Call], definition: Definition) -> Parts:
    """`aclnnOpGetWorkspaceSize(...)`. Arguments go to the definition's names if alike, or else in order."""
    call = _first(calls, r"aclnn\w+GetWorkspaceSize")
    tensors: dict[str, list[Tensor]] = {}
    attributes: dict[str, Any] = {}
    ports, kinds = list(definition.ports.values()), {each.name: each.kind for each in definition.attributes}
    by_key = {_key(name): name for name in (*kinds, *(port.name for port in reversed(ports)))}

    def place(name: str, value: Any) -> None:
        value = value[0] if isinstance(value, Call) and value and _created(value) is None else value
        if name in kinds:
            attributes[name] = _plain(value)
        elif created := _created(value):
            tensors[name] = created
        else:
            numbers = numbers_in(value)
            tensors[name] = [_constant(Tensor((len(numbers),)), numbers)] if numbers else []

    unnamed = []
    for value, written in zip(call[:-2], call.written, strict=False):
        name = by_key.get(_key(written[-1])) if written else None
        if name and name not in (*tensors, *attributes) and (name not in kinds or not _created(value)):
            place(name, value)
        else:
            unnamed.append(value)
    for value in unnamed:
        free = [port for port in ports if port.name not in tensors]
        if value is None or _created(value):
            later = sum(bool(_created(each)) for each in unnamed[_index(unnamed, value) :])
            is_output = value is not None and later <= sum(port.is_output for port in free)
            needed = [x.name for x in free if not x.is_output and not x.is_optional and not x.is_small]
            spare = [
                x.name for x in free if x.is_output == is_output and (value is not None or x.is_optional)
            ]
            names = spare if value is None else [*needed, *spare]
        else:
            names = [name for name, kind in kinds.items() if name not in attributes and _suits(kind, value)]
            names += [port.name for port in free if not port.is_output]
        if names:
            place(names[0], value)
    # An aclnn call makes a negative axis positive before the operator sees it.
    rank = len(next((each[0].shape for port in ports if (each := tensors.get(port.name))), ()))
    for name in ("dim", "axis"):
        if type(attributes.get(name)) is int and -rank <= attributes[name] < 0:
            attributes[name] += rank
    return {name: each for name, each in tensors.items() if each}, attributes


def _index(values: Sequence[Any], value: Any) -> int:
    return next(index for index, each in enumerate(values) if each is value)


def _suits(kind: str, value: Any) -> bool:
    value = _plain(value[0] if isinstance(value, Call) and value else value)
    if isinstance(value, list):
        return kind.endswith("]")
    return kind in {bool: ("bool",), int: ("int", "float"), float: ("float",), str: ("string",)}.get(
        type(value), ()
    )


def _in_a_graph(calls: Sequence[Call], definition: Definition) -> Parts:
    """A graph example: `ADD_INPUT(number, name, dtype, shape)` and `ADD_INPUT_ATTR(name, value)`."""
    _first(calls, r"ADD_\w*INPUT\w*")
    tensors: dict[str, list[Tensor]] = {}
    attributes = {
        x.name.removeprefix("set_attr_"): _plain(x[0]) for x in calls if x.name.startswith("set_attr_") and x
    }
    for call in (each for each in calls if each.name.startswith("ADD_") and len(each) > 1):
        words = ["".join(each) for each in call.written]
        lists = [each for each in call if isinstance(each, list)]
        if "ATTR" in call.name:
            attributes[words[0]] = _plain(call[1])
        elif lists and (name := next((word for word in words[:2] if word in definition.ports), None)):
            tensor = Tensor(_shape(lists[0]), next((x for x in map(_dtype, call) if x is not None), None))
            tensors.setdefault(name, [_constant(tensor, lists[1]) if len(lists) > 1 else tensor])
    return tensors, attributes
