"""The table with which the README of a project from `msopgen` describes each of its operators."""

import re
from collections.abc import Iterator
from contextlib import suppress

from npuscope.dtypes import DType
from npuscope.recipes.folder.cases.case import Case, Origin, Tensor, Unusable
from npuscope.recipes.folder.definition import Definition
from npuscope.support.errors import InputError

_CELL = re.compile(r"<t[dh]\b[^<>]*>\s*([^<>]*)")
_SHAPE = re.compile(r"[\[(]?\d{1,12}(\s*[,*x]\s*\d{1,12})*[\])]?")


def cases_in_readme(text: str, file: str, definition: Definition) -> Iterator[Case]:
    """A row names the operator after `(OpType)`. The next ones give a tensor's name, shape and dtypes."""
    tables: dict[str, tuple[int, dict[str, list[Tensor]]]] = {}
    tensors: dict[str, list[Tensor]] = {}
    for line, row in enumerate(text.split("\n"), 1):
        cells = [cell.strip() for cell in _CELL.findall(row)]
        if len(cells) > 1 and "OpType" in cells[0]:
            tables[cells[1]] = line, (tensors := {})
        for name, shape, dtypes in zip(cells, cells[1:], cells[2:], strict=False):
            if name in definition.ports and _SHAPE.fullmatch(shape):
                with suppress(Unusable, InputError):
                    lengths = tuple(map(int, re.findall(r"\d+", shape)))
                    tensors[name] = [Tensor(lengths, DType.parse(dtypes.partition("/")[0]))]
    for name in (definition.type, definition.type.removesuffix("Custom")):
        if name in tables:
            yield Case(f"{file}:{tables[name][0]}", Origin.README, tables[name][1])
