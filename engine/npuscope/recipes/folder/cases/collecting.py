"""Finds the files of an operator's folder that hold cases, and reads them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from npuscope.recipes.folder.cases.case import Case, Origin
from npuscope.recipes.folder.cases.programs import cases_in_code
from npuscope.recipes.folder.cases.readme import cases_in_readme
from npuscope.recipes.folder.cases.recorded import cases_in_python, python_tests
from npuscope.recipes.folder.cases.tables import cases_in_table
from npuscope.recipes.folder.definition import Definition
from npuscope.recipes.folder.files import code_of, text_of
from npuscope.recipes.folder.knobs import MAX_LIST

_PLACES = {
    Origin.SYSTEM_TEST: ("tests/st/**/*.csv",),
    Origin.TILING_TEST: ("tests/ut/**/*[Tt]iling*.cpp",),
    Origin.EXAMPLE: ("examples/**/*.cpp",),
    Origin.INFERENCE_TEST: ("tests/ut/**/*[Ii]nfer*.cpp",),
    Origin.README: ("README.md",),
}
_MOST_FILES = 8
_MOST_BYTES = 2 << 20


def has_cases(root: Path, definition: Definition) -> bool:
    tests = (_files(root, origin) for origin in _PLACES if origin is not Origin.README)
    return (
        any(tests) or any(python_tests(root, definition.type)) or any(_read(root, Origin.README, definition))
    )


def _files(root: Path, origin: Origin) -> list[Path]:
    paths = sorted(path for pattern in _PLACES[origin] for path in root.glob(pattern) if path.is_file())
    return [path for path in paths if path.stat().st_size <= _MOST_BYTES][:_MOST_FILES]


def cases_of(root: Path, origin: Origin, definition: Definition) -> list[Case]:
    """Those that give every input that the operator needs, without repeats."""
    needed = {port.name for port in definition.inputs if not (port.is_optional or port.is_small)}
    distinct: dict[str, Case] = {}
    for case in (_with_counts(each, definition) for each in _read(root, origin, definition)):
        if needed <= case.tensors.keys():
            distinct.setdefault(repr(replace(case, place="")), case)
    return list(distinct.values())


def _with_counts(case: Case, definition: Definition) -> Case:
    """The attribute `N` is the length of the lists. Examples leave it out, and tilings' tests the tensors."""
    lists = [port.name for port in definition.inputs if port.is_list and port.name in case.tensors]
    if not lists or not any(each.name == "N" and each.kind == "int" for each in definition.attributes):
        return case
    count = case.attributes.get("N", len(case.tensors[lists[0]]))
    longer = {x: [*case.tensors[x]] * count for x in lists if len(case.tensors[x]) == 1 < count <= MAX_LIST}
    return replace(case, tensors={**case.tensors, **longer}, attributes={**case.attributes, "N": count})


def _read(root: Path, origin: Origin, definition: Definition) -> Iterator[Case]:
    if origin is Origin.PYTHON_TEST:
        yield from cases_in_python(root, definition)
        return
    for path in _files(root, origin):
        file = re.sub(r"\s", "_", path.relative_to(root).as_posix())
        if origin is Origin.SYSTEM_TEST:
            yield from cases_in_table(text_of(path), file, definition)
        elif origin is Origin.README:
            yield from cases_in_readme(text_of(path), file, definition)
        else:
            yield from cases_in_code(code_of(path), file, origin, definition)
