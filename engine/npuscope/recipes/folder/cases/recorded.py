"""The launches in a project's Python tests, which call the operator through `torch.ops`."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from npuscope.dtypes import DType
from npuscope.frontends.cpp import toolchain
from npuscope.recipes.folder.cases.bindings import Binding, bindings_of
from npuscope.recipes.folder.cases.case import Case, Origin, Tensor, Unusable
from npuscope.recipes.folder.cases.resizing import ENOUGH_ELEMENTS, QUICK_ELEMENTS
from npuscope.recipes.folder.definition import Definition
from npuscope.support.errors import InputError
from npuscope.support.files.stamps import stamp
from npuscope.support.limits import Limits

_PROGRAM = Path(__file__).with_name("pytests")
_MOST_FILES = 4
_SECONDS = 30


def python_tests(root: Path, operator: str) -> Iterator[tuple[Path, Binding]]:
    """They are in a folder of tests beside the bindings, or beside the folder of those."""
    for binding in bindings_of(root, operator):
        call = re.compile(rb"\bops\.\w+\.%s(\.default)?\(" % re.escape(binding.name).encode())
        paths = (path for top in binding.file.parents[:2] for path in sorted(top.glob("test*/**/test*.py")))
        calling = [path for path in paths if path.is_file() and call.search(path.read_bytes())]
        yield from ((path, binding) for path in calling[:_MOST_FILES])


def cases_in_python(root: Path, definition: Definition) -> Iterator[Case]:
    for path, binding in python_tests(root, definition.type):
        file = re.sub(r"\s", "_", os.path.relpath(path, root))
        for line in _calls(path, binding.name):
            with suppress(Unusable, InputError, ValueError):
                call = json.loads(line)
                named = {name: _value(each) for name, each in call["named"].items()}
                tensors, attributes = binding.parts(definition, _value(call["arguments"]), named)
                yield Case(f"{file}:{call['line']}", Origin.PYTHON_TEST, tensors, attributes)


def _calls(test: Path, operator: str) -> list[str]:
    """The test runs in a process of its own, and again only when it or a neighbour has changed."""
    numbers = (Limits().process_bytes, _SECONDS, ENOUGH_ELEMENTS, QUICK_ELEMENTS)
    command = [sys.executable, "-B", "-m", _PROGRAM.name, str(test), operator, *map(str, numbers)]

    def make(path: Path) -> None:
        own = {"PYTHONPATH": str(_PROGRAM.parent), "PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"}
        with path.open("wb") as calls:
            subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                stdout=calls,
                stderr=subprocess.DEVNULL,
                cwd=path.parent,
                env=os.environ | own,
            )

    read = [stamp(path) for folder in (test.parent, _PROGRAM) for path in sorted(folder.glob("*.py"))]
    return toolchain.cached(f"{command} {read}", ".calls", make).read_text("utf-8").splitlines()


def _value(described: Any) -> Any:
    if isinstance(described, list):
        return list(map(_value, described))
    if not isinstance(described, dict):
        return described
    values, bounds = (tuple(described.get(what, ())) or None for what in ("values", "bounds"))
    return Tensor(tuple(described["shape"]), DType.parse(described["dtype"]), values=values, bounds=bounds)
