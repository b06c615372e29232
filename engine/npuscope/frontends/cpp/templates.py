"""Picks an entry's template arguments: by name, from the tiling key, or from the tensors' dtypes."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count, takewhile
from numbers import Integral
from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.frontends.cpp.outline import Declared, Entry, Outline
from npuscope.frontends.cpp.types import BY_GRAPH_NUMBER, cpp_name
from npuscope.frontends.words import worded
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

_EXPRESSION = re.compile(r"[\w:<>,\-. ]+")
_KERNEL_TYPE = "npuscope_kernel_type"


def is_type(parameter: Declared) -> bool:
    return parameter.type in ("typename", "class")


def spelled(name: str, value: Any) -> str:
    """A dtype or a number in C++. Any other text is taken for C++ already."""
    if isinstance(value, bool | np.bool_):
        return str(bool(value)).lower()
    if isinstance(value, Integral | float | np.floating) and not isinstance(value, DType):
        return str(value)
    with suppress(InputError):
        return cpp_name(DType.parse(value)) if value is not None else "1"
    if not isinstance(value, str):
        raise InputError(
            tr(
                "{name} takes a number, a dtype or C++ text, not {kind}.",
                name=worded(name),
                kind=type(value).__name__,
            )
        )
    return value


def _number(text: str) -> int:
    try:
        return int(text.strip("() ").rstrip("uUlL"), 0)
    except ValueError:
        raise InputError(
            tr(
                "ASCENDC_TPL_ARGS_DECL has {text} where a plain number is needed to read a tiling key. "
                "Give the template arguments by name.",
                text=text,
            )
        ) from None


def _choice(kind: str, values: list[str], index: int) -> str | None:
    """The key holds an index into a list, into some ranges, or into ranges and then a list."""
    if kind != "ASCENDC_TPL_UI_LIST":
        ranges = _number(values[0])
        for low, high in zip(values[1 : 2 * ranges : 2], values[2 : 2 * ranges + 1 : 2], strict=False):
            if index <= _number(high) - _number(low):
                return str(_number(low) + index)
            index -= _number(high) - _number(low) + 1
        values = values[2 * ranges + 1 :]
    return values[index] if index < len(values) else None


def _key_fields(outline: Outline) -> list[list[str]]:
    """For each parameter that ASCENDC_TPL_ARGS_DECL lists: its bits, its kind and its values."""
    unit, fields = outline.unit, next(iter(outline.marks("key")), [])
    return [
        [unit.text(part.start, part.stop) for part in unit.split(field.start + 1, field.stop - 1)]
        for field in fields
        if field
    ]


def _from_key(outline: Outline, key: int) -> Iterator[str]:
    """Where nothing declares the key's fields, the key is the first argument."""
    if not outline.marks("key"):
        yield str(key)
    rest = key
    for bits, kind, *values in _key_fields(outline):
        rest, index = divmod(rest, 1 << _number(bits))
        value = str(index) if kind == "plain" else _choice(kind, values, index)
        if value is None:
            raise InputError(
                tr("The tiling key {key} picks no value that ASCENDC_TPL_ARGS_DECL lists.", key=key)
            )
        yield value


def selected_struct(outline: Outline, key: int) -> list[str]:
    """The words of the tiling struct that ASCENDC_TPL_SEL names for this key, if it names one."""
    return _selected(outline, key, "struct")


def selected_kernel_type(outline: Outline, key: int) -> str:
    """Its number, which is a field of the key or else goes with the key's selection. Or nothing."""
    places = [at for at, field in enumerate(_key_fields(outline)) if field[-1] == _KERNEL_TYPE]
    if places:
        return list(_from_key(outline, key))[places[0]]
    return _plain("".join(_selected(outline, key, _KERNEL_TYPE)))


def _selected(outline: Outline, key: int, tag: str) -> list[str]:
    unit = outline.unit
    for selection in (each for mark in outline.marks("selections") for each in mark if each):
        inside = unit.split(selection.start + 1, selection.stop - 1)
        fields = [unit.split(field.start + 1, field.stop - 1) for field in inside if field]
        tagged = [field for field in fields if unit.tokens[field[0].start] == tag]
        choices = (
            [unit.text(each.start, each.stop) for each in field[1:]]
            for field in fields
            if unit.tokens[field[0].start] not in ("struct", _KERNEL_TYPE)
        )
        if tagged and all(map(_is_chosen, _from_key(outline, key), choices)):
            return unit.tokens[tagged[0][1].start : tagged[0][-1].stop]
    return []


def _is_chosen(value: str, choices: list[str]) -> bool:
    kind, *values = choices
    # A dtype that follows a tensor may be any.
    if any(each.startswith(("ASCENDC_TPL_INPUT", "ASCENDC_TPL_OUTPUT")) for each in values):
        return True
    listed = takewhile(bool, (_choice(kind, values, index) for index in count()))
    return _plain(value) in (_plain(each or "") for each in listed)


def _plain(number: str) -> str:
    return {"true": "1", "false": "0"}.get(number, number.strip("() ").rstrip("uUlL"))


def _dtype_for(parameter: Declared, entry: Entry, field: list[str], dtypes: Mapping[str, DType]) -> DType:
    """That of the tensor which the parameter is declared with, or else of the first."""
    names = [each.name for each in entry.parameters if each.type == f"{parameter.name} *"]
    for value in field:
        if declared := re.fullmatch(r"ASCENDC_TPL_INPUT \( (\d+) \)", value):
            names += [each.name for each in entry.parameters[int(declared[1]) :][:1]]
    names += [name for name in dtypes if parameter.name.upper().endswith(f"_{name.upper()}")]
    return next(dtypes[name] for name in (*names, *dtypes) if name in dtypes)


def template_arguments(
    outline: Outline, entry: Entry, given: Mapping[str, Any], key: int | None, dtypes: Mapping[str, DType]
) -> list[str]:
    all_given = all(each.name in given for each in entry.templates)
    keyed = [] if key is None or all_given else list(_from_key(outline, key))
    fields, arguments = _key_fields(outline), []
    for index, parameter in enumerate(entry.templates):
        field = fields[index] if index < len(fields) else []
        if parameter.name in given:
            value = spelled(parameter.name, given[parameter.name])
            if not _EXPRESSION.fullmatch(value):
                raise InputError(
                    tr(
                        "{parameter} takes a number, a dtype or a C++ name, not {value!r}.",
                        parameter=parameter.name,
                        value=value,
                    )
                )
        elif index < len(keyed) and (fields or not is_type(parameter)):
            value = keyed[index]
        elif parameter.default is not None:
            value = parameter.default
        elif is_type(parameter) and dtypes:
            value = cpp_name(_dtype_for(parameter, entry, field, dtypes))
        elif fields:
            raise InputError(
                tr(
                    "{entry} needs a value for its template parameter {parameter}, or the tiling_key "
                    "that picks it.",
                    entry=entry.name,
                    parameter=parameter.name,
                )
            )
        else:
            raise InputError(
                tr(
                    "{entry} needs a value for its template parameter {parameter}.",
                    entry=entry.name,
                    parameter=parameter.name,
                )
            )
        if is_type(parameter) and value.isdigit():
            if int(value) not in BY_GRAPH_NUMBER:
                raise InputError(
                    tr(
                        "{parameter} is a type, and npuscope has no dtype numbered {value}.",
                        parameter=parameter.name,
                        value=value,
                    )
                )
            value = cpp_name(BY_GRAPH_NUMBER[int(value)])
        arguments.append(value)
    return arguments
