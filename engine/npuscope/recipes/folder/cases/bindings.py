"""How a project binds an operator to `torch.ops`, and so what a call from Python gives the operator."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from npuscope.dtypes import DType
from npuscope.recipes.folder.cases.case import Tensor, Unusable, attributes_of
from npuscope.recipes.folder.cases.expressions import TOKEN, Call, Name, closing, split
from npuscope.recipes.folder.cases.following import File
from npuscope.recipes.folder.cases.programs import Parts
from npuscope.recipes.folder.definition import Definition
from npuscope.recipes.folder.files import code_of
from npuscope.recipes.folder.functions import functions_in

_LEVELS = 4
"""How far above an operator's folder its bindings may be."""
_ATEN_DTYPES = {
    **{"Half": "f16", "BFloat16": "bf16", "Float": "f32", "Double": "f64", "Bool": "bool"},
    **{"Byte": "u8", "Char": "i8", "Short": "i16", "Int": "i32", "Long": "i64"},
}
_BOUND = "bound_by_npuscope"


@dataclass(frozen=True)
class Binding:
    file: Path
    name: str
    """Under `torch.ops`."""
    schema: str
    code: str
    """C++ that has the function `entry`, unless that is the operator itself."""
    entry: str

    def parts(self, definition: Definition, arguments: Sequence[Any], named: Mapping[str, Any]) -> Parts:
        """What a call with these gives the operator."""
        defaults = dict(self._parameters())
        given = dict(zip((x for x in defaults if x not in named), arguments, strict=False)) | dict(named)
        if len(given) != len(arguments) + len(named) or not given.keys() <= defaults.keys():
            raise Unusable
        values = [given[name] if name in given else _literal(text) for name, text in defaults.items()]
        if self.entry == definition.type:
            return _as_parameters(definition, values)
        for call in self._follower.calls_of(self.entry, values):
            if call.name == definition.type:
                return _as_parameters(definition, call)
            if call and isinstance(call[0], Name) and re.fullmatch(_aclnn(definition.type), call[0]):
                return _as_aclnn(definition, call[1:])
        raise Unusable

    @cached_property
    def _follower(self) -> "_Follower":
        return _Follower(self.code)

    def _parameters(self) -> Iterator[tuple[str, str]]:
        """Each with its default, as it is written."""
        tokens = [each[0] for each in TOKEN.finditer(self.schema.partition("->")[0])]
        for part in split(tokens[2:-1]):
            declared, *default = split(part, "=") or [["*"]]
            if declared[-1:] not in ([], ["*"]):
                yield declared[-1], "".join(default[0]) if default else ""


def bindings_of(root: Path, operator: str) -> Iterator[Binding]:
    """`operator` is a function on tensors, or the type that has `aclnn` before it in the bindings."""
    for path in (path for folder in root.parents[:_LEVELS] for path in sorted(folder.glob("*.cpp"))):
        if not path.is_file() or not re.search(rb'\.\s*impl\s*\(\s*"', path.read_bytes()):
            continue
        code = code_of(path)
        headers = (path.parent / name for name in re.findall(r'#\s*include\s*"(.+)"', code))
        homes = {operator: ""}
        for file in (path, *filter(Path.is_file, headers)):
            if re.search(_aclnn(operator), code_of(file)):
                calling = (each for each in functions_in(file) if re.search(_aclnn(operator), each.text))
                homes |= {each.name: code_of(file) for each in calling}
        schemas = {
            text.partition("(")[0].strip(): text
            for first, *_ in _registrations(code, "def")
            for text in ["".join(token[1:-1] for token in first)]
        }
        for first, *_, last in (each for each in _registrations(code, "impl") if len(each) > 1):
            name, target = first[0][1:-1], next((word for word in last if word in homes), None)
            if target and name in schemas and last[0] == "[":
                function = " ".join(["auto", _BOUND, *last[closing(last, 0) + 1 :]])
                yield Binding(path, name, schemas[name], f"{homes[target]}\n{function}", _BOUND)
            elif target and name in schemas:
                yield Binding(path, name, schemas[name], homes[target], target)


def _aclnn(operator: str) -> str:
    return rf"\baclnn{re.escape(operator)}(V\d)?\b"


def _registrations(code: str, method: str) -> Iterator[list[list[str]]]:
    """The arguments of each `.def("...")` or `.impl("...", ...)`."""
    for start in re.finditer(rf'\.\s*{method}\s*(?=\(\s*")', code):
        tokens, depth = [], 0
        for token in TOKEN.finditer(code, start.end()):
            tokens.append(token[0])
            if not (depth := depth + (token[0] == "(") - (token[0] == ")")):
                break
        yield split(tokens[1:-1])


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (SyntaxError, ValueError):
        if not text:
            raise Unusable from None
        return None


class _Follower(File):
    """It also knows what ATen says of a tensor's shape and dtype. A tensor serves as its own options."""

    def _answer(self, name: str, arguments: list[Any], owner: Any) -> Any:
        first = arguments[0] if arguments else None
        if owner is not None and name in ("has_value", "defined"):
            return not isinstance(owner, Name)
        if owner is None and name == "value_or_else":
            return first
        if (
            name == "dtype"
            and isinstance(first, Name)
            and (known := _ATEN_DTYPES.get(first.removeprefix("k")))
        ):
            return Tensor((), DType.parse(known))
        if owner is None and name in ("empty", "zeros", "empty_like", "zeros_like") and first is not None:
            shape = first.shape if isinstance(first, Tensor) else first
            dtype = next((each.dtype for each in reversed(arguments) if isinstance(each, Tensor)), None)
            is_known = isinstance(shape, list | tuple) and all(type(length) is int for length in shape)
            return Tensor(tuple(shape), dtype, bounds=(0, 0)) if is_known else None
        if isinstance(owner, Tensor):
            shape = list(owner.shape)
            strides = [replace(owner, shape=owner.shape[axis + 1 :]).size for axis in range(len(shape))]
            facts = {"sizes": shape, "strides": strides, "dim": len(shape), "numel": owner.size}
            if name in ("size", "stride") and type(first) is int and -len(shape) <= first < len(shape):
                return (shape if name == "size" else strides)[first]
            return facts.get(name, NotImplemented)
        return NotImplemented


def _tensors(value: Any) -> list[Tensor]:
    is_list = isinstance(value, list) and not isinstance(value, Call)
    return [each for each in (value if is_list else [value]) if isinstance(each, Tensor)]


def _as_parameters(definition: Definition, values: Sequence[Any]) -> Parts:
    named = dict(zip(definition.parameters, values, strict=False))
    tensors = {port.name: own for port in definition.inputs if (own := _tensors(named.get(port.name)))}
    return tensors, attributes_of(definition, named)


def _as_aclnn(definition: Definition, values: Sequence[Any]) -> Parts:
    """It takes the inputs, the attributes, and the outputs that are not changed in place."""
    count, ports = len(definition.inputs), list(definition.ports)
    middle = values[count : len(values) - len(ports) + count]
    given = zip(ports, [*values[:count], *values[count + len(middle) :]], strict=False)
    attributes = {
        attribute.name: value
        for attribute, value in zip(definition.attributes, middle, strict=False)
        if not isinstance(value, Name | Call)
    }
    return {name: own for name, x in given if (own := _tensors(x))}, attributes_of(definition, attributes)
