"""The kernel that a launch file names or holds."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from npuscope.dtypes import DType
from npuscope.frontends import cpp
from npuscope.frontends import python as compiler
from npuscope.frontends.cpp.types import cpp_name
from npuscope.frontends.python.bounds import SOURCE_CHARACTERS
from npuscope.launch import kernel as launch
from npuscope.recipes.launchfile.scope import Scope
from npuscope.support.errors import InputError
from npuscope.support.files.names import legible
from npuscope.support.files.python import read_python
from npuscope.support.files.text import read_text
from npuscope.support.translation import tr


def is_cpp(name: str) -> bool:
    return name.lower().endswith(cpp.SUFFIXES)


def is_kernel(name: str) -> bool:
    return name.lower().endswith(".py") or is_cpp(name)


def source_name(scope: Scope) -> str:
    return scope.document.data.get("source", f"{scope.operator.name}.py" if scope.operator else "kernel.py")


def source_text(scope: Scope) -> str:
    data = scope.document.data
    if "code" in data:
        return data["code"]
    if "source" not in data and scope.operator:
        return scope.operator.kernel_file.with_name(scope.host()[1].kernel).read_text("utf-8")
    with scope.document.at("source"):
        return read_source(scope.access.path(data["source"]))


def read_source(path: Path) -> str:
    if is_cpp(path.name) and os.path.isfile(path) and os.access(path, os.R_OK):
        return read_text(path)
    return read_python(path, SOURCE_CHARACTERS)


def load_kernel(scope: Scope) -> launch.Kernel:
    document, name = scope.document, source_name(scope)
    if is_cpp(name):
        return _load_cpp(scope, name)
    for key in ("auto_sync", "define", "include"):
        if key in document.data:
            raise document.error(
                (key,), tr("{key} is for Ascend C sources, and {name} is Python.", key=key, name=name)
            )
    text = source_text(scope)
    with document.at("entry"):
        return launch.Kernel(compiler.parse(text, legible(name), document.data.get("entry")))


def _load_cpp(scope: Scope, name: str) -> launch.Kernel:
    document, access = scope.document, scope.access
    if access.folder is None and not access.compiles:
        raise document.error(("source",), tr("Ascend C runs as native code, so only npuscope app offers it."))
    with document.at("include"):
        include = [access.path(folder) for folder in document.data.get("include", [])]
    with document.at("define"):
        define = {macro: _macro(scope, value) for macro, value in document.table("define").items()}
    from npuscope.frontends.cpp.source import CppSource  # A Python kernel does without the C++ front end.

    with document.at("source"):
        # Text that stands in for a file may still include that file's neighbours.
        path = (access.find(name) or Path(name)) if "code" in document.data else access.path(name)
        entry, code = document.data.get("entry"), document.data.get("code")
        auto_sync = document.data.get("auto_sync", True)
        return launch.Kernel(CppSource(path, entry, include, define, auto_sync=auto_sync, text=code))


def _macro(scope: Scope, written: Any) -> str:
    if isinstance(written, str):
        return written
    value = scope.value(written["value"]) if isinstance(written, Mapping) and written else written
    if isinstance(value, str):
        return cpp_name(DType.parse(value))
    if not isinstance(value, int | float):
        raise InputError(tr("A macro's value is a number or a dtype."))
    return str(int(value) if isinstance(value, bool) else value)
