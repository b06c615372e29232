"""The system tests in `tests/st/`: a table with a row for each launch, whose cells are Python literals."""

import ast
import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from npuscope.criteria import Tolerance
from npuscope.dtypes import DType
from npuscope.formats import sheets
from npuscope.recipes.folder.cases.case import (
    Case,
    Origin,
    Tensor,
    Unusable,
    attributes_of,
    by_position,
    numbers_in,
)
from npuscope.recipes.folder.definition import FORMATS, Definition, Port
from npuscope.support.errors import InputError

_MOST_ROWS = 300
_TAME = 1e4
"""Tests also try values that overflow, which are no fair first run."""


def cases_in_table(text: str, file: str, definition: Definition) -> Iterator[Case]:
    lines = io.StringIO(text, newline="")
    with suppress(csv.Error):
        header = next((each for each in sheets.headers(lines) if "input_shapes" in each.names), None)
        if header is None:
            return
        for line, cells in islice(sheets.rows(lines, header), _MOST_ROWS):
            row = dict(zip(header.names, cells, strict=False))
            is_off = str(row.get("is_enabled")).lower() == "false" or _cell(row, "is_enabled") == 0
            # A cell may hold anything.
            with suppress(Unusable, InputError, TypeError, ValueError, LookupError, AttributeError):
                if not is_off and _cell(row, "input_shapes") is not None:
                    yield _case(row, f"{file}:{line}", definition)


def _cell(row: Mapping[str, Any], column: str) -> Any:
    text = re.sub(r"""float\(["']?-?\w+["']?\)|(?<!['"\w])-?(inf|nan)\b""", "None", row.get(column) or "")
    try:
        return ast.literal_eval(text.strip())
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return None


def _case(row: Mapping[str, Any], place: str, definition: Definition) -> Case:
    given = _cell(row, "attributes") if (row.get("attributes") or "").strip() else {}
    if not isinstance(given, dict):
        raise Unusable
    tensors = _side(row, "output", definition.outputs) | _side(row, "input", definition.inputs)
    for port in definition.inputs:
        # The values of a constant input are among the attributes.
        if (values := numbers_in(given.get(port.name))) is not None and port.name in tensors:
            tensor = tensors[port.name][0]
            if len(values) in (1, tensor.size):
                tensors[port.name] = [replace(tensor, values=values, is_constant=True)]
    relative, share, *_ = (*(numbers_in(_cell(row, "precision_tolerances")) or ()), 0, 0)
    absolute, *_ = numbers_in(_cell(row, "absolute_precision")) or (0,)
    attributes = attributes_of(definition, given)
    return Case(place, Origin.SYSTEM_TEST, tensors, attributes, Tolerance(relative, absolute), share)


def _side(row: Mapping[str, Any], side: str, ports: Sequence[Port]) -> dict[str, list[Tensor]]:
    """A list's tensors are in one nested tuple, or follow each other."""
    shapes = _cell(row, f"{side}_shapes")
    shapes = shapes if isinstance(shapes, list | tuple) else ()
    columns = [_cell(row, f"{side}_{what}") for what in ("dtypes", "formats", "data_ranges")]
    if columns[2] and not isinstance(columns[2][0], list | tuple):
        columns[2] = [columns[2]]
    tensors, counts = list[Tensor | None](), []
    for index, shape in enumerate(shapes):
        members = shape if shape and isinstance(shape[0], list | tuple) else [shape]
        dtypes, formats, bounds = (_entry(column, index) for column in columns)
        is_nested = isinstance(_entry(bounds, 0), list | tuple)
        counts.append(len(members))
        tensors += [
            None
            if member is None
            else _tensor(
                member, _entry(dtypes, at), _entry(formats, at), _entry(bounds, at) if is_nested else bounds
            )
            for at, member in enumerate(members)
        ]
    return by_position(ports, tensors, counts)


def _entry(column: Any, index: int) -> Any:
    """The last one goes for all that follow."""
    if not isinstance(column, list | tuple):
        return column
    return column[min(index, len(column) - 1)] if column else None


def _tensor(shape: Sequence[int], dtype: Any, format: Any, bounds: Any) -> Tensor:
    element = DType.parse(dtype) if dtype else None
    tensor = Tensor(tuple(shape), element, FORMATS[format or "ND"])
    numbers = numbers_in(bounds[:2]) if isinstance(bounds, list | tuple) else None
    if not numbers or not all(map(math.isfinite, numbers)):
        return tensor
    low, high = min(numbers), max(numbers)
    if (
        element is not None
        and element.is_float
        and (max(-low, high) > _TAME or (low == high and tensor.size > 1))
    ):
        return replace(tensor, bounds=(0.5, 2.0) if low > 0 else None)
    return replace(tensor, bounds=(low, high))
