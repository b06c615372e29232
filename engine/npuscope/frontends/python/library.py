"""What a kernel can import, and how the Python objects found there become compile-time values.

Nothing is ever imported on behalf of kernel source: it reaches only the modules named here.
"""

import ast
import inspect
import math
from collections import ChainMap
from enum import Enum
from functools import cache, lru_cache
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from npuscope import language as asc
from npuscope import tileop
from npuscope.frontends.python.lowering import is_built_in
from npuscope.frontends.python.unsupported import why_not
from npuscope.frontends.python.values import Class, Foreign, Function, Member, Refusal, Unusable, describe
from npuscope.language.intrinsic import Marked, jit
from npuscope.support.translation import marked

_PACKAGES: dict[str, ModuleType] = {"asc": asc, "npuscope.asc": asc, "npuscope.tileop": tileop}
_FACADES = {"npuscope.asc": asc, "npuscope.asc.adv": asc.adv, "npuscope.asc.reg": asc.reg}
_INSIDE = ("npuscope.asc.", f"{asc.__name__}.", f"{tileop.__name__}.")
_PYASC_PATHS = {"language", "core", "basic", "fwk", "dtype", "struct", "types", "tensor", "KnownTypes"}
"""pyasc's subpackages, whose contents are all at the top of `asc`."""
_ALSO_IN_ASC: dict[str, Any] = {"jit": jit, "runtime": Foreign("asc.runtime"), "lib": Foreign("asc.lib")}
_ALSO_IN_ASC |= dict.fromkeys(_PYASC_PATHS, asc)
_MATH = ("e", "inf", "nan", "pi", "ceil", "floor", "gcd", "exp", "log", "log2", "sqrt", "prod")


def imported(dotted: str) -> Any:
    """What an import of this dotted name binds."""
    root, *path = dotted.split(".")
    value = math if root == "math" else _package(root)
    for name in path:
        value = attribute(value, name) if isinstance(value, ModuleType | Foreign) else Foreign(dotted)
    return value


def _package(name: str) -> Any:
    return _PACKAGES.get(name) or Foreign(name)


def exports(module: ModuleType) -> list[str]:
    if module is math:
        return list(_MATH)
    public = {name: value for name, value in vars(module).items() if not name.startswith("_")}
    if module is asc:
        return ["adv", "reg", "jit", *(name for name, x in public.items() if not isinstance(x, ModuleType))]
    return list(vars(module).get("__all__", public))


def attribute(module: ModuleType | Foreign, name: str) -> Any:
    if isinstance(module, Foreign):
        return False if name == "TYPE_CHECKING" else _package(f"{module.name}.{name}")
    if module is asc and name in _ALSO_IN_ASC:
        return _ALSO_IN_ASC[name]
    if name in (supported := exports(module)):
        return _LIBRARY.convert(getattr(module, name))
    if module is asc:
        supported += [f"adv.{each}" for each in exports(asc.adv)]
    raise Refusal(why_not(describe(module).removeprefix("npuscope."), name, supported))


class Converter:
    """Reads live Python objects, without calling them."""

    def __init__(self) -> None:
        self._classes: dict[type, Class] = {}

    def convert(self, value: Any) -> Any:
        if isinstance(value, Marked):
            value = value.function
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, int | float | str | Enum | asc.DataType | range):
            return value
        if isinstance(value, tuple | list):
            return tuple(map(self.convert, value))
        if isinstance(value, dict):
            return {key: self.convert(each) for key, each in value.items()}
        if isinstance(value, ModuleType):
            is_known = value is math or f"{value.__name__}.".startswith(_INSIDE)
            return _FACADES.get(value.__name__, value) if is_known else Foreign(value.__name__)
        if is_built_in(value) or (isinstance(value, type) and issubclass(value, Enum)):
            return value
        if isinstance(value, asc.StructField):
            return Member(self.convert(value.struct_cls), None)
        if isinstance(value, asc.Field):
            return Member(value.dtype.element, value.default)
        if isinstance(value, staticmethod | property):
            return self.convert(value.fget if isinstance(value, property) else value.__func__)
        module = getattr(value, "__module__", None) or ""
        if isinstance(value, FunctionType | type) and module.startswith(_INSIDE):
            # A wrapper of ours only checks what Python callers give.
            return _LIBRARY._definition(inspect.unwrap(value))
        if isinstance(value, FunctionType | type) and self is not _LIBRARY:
            return self._definition(value)
        return Foreign(f"{module}.{getattr(value, '__name__', type(value).__name__)}".lstrip("."))

    def _definition(self, value: Any) -> Any:
        return self._class(value) if isinstance(value, type) else self._function(value)

    def _class(self, cls: type) -> Class:
        if cls not in self._classes:
            base = None if cls.__base__ in (None, object, asc.Struct) else self.convert(cls.__base__)
            base = base if isinstance(base, Class) else None
            members = dict(base.members) if base else {}
            self._classes[cls] = Class(cls.__name__, members, base, issubclass(cls, asc.Struct))
            for name, value in vars(cls).items():
                if name == "__init__" or not (name.startswith("__") or name == "struct_fields"):
                    members[name] = self.convert(value)
        return self._classes[cls]

    def _function(self, function: FunctionType) -> Function | Unusable:
        code = function.__code__
        try:
            text = "".join(inspect.findsource(code)[0])
            node = _definitions(text)[code.co_firstlineno, code.co_name]
        except (OSError, SyntaxError, KeyError):
            return Unusable(
                marked(
                    "{name} has no source that Python can find. Define it with def, in a file or a notebook."
                )
            )
        return Function(node, _LiveScope(function, text, self))


_LIBRARY = Converter()


@lru_cache(maxsize=32)
def _definitions(text: str) -> dict[tuple[int, str], ast.FunctionDef]:
    functions = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef))
    return {((x.decorator_list[0] if x.decorator_list else x).lineno, x.name): x for x in functions}


class _LiveScope:
    """The globals and closure of a Python function."""

    def __init__(self, function: FunctionType, text: str, converter: Converter) -> None:
        self.file = function.__code__.co_filename
        self.text = text
        self.is_library = converter is _LIBRARY
        self._function = function
        self._converter = converter
        self._cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        self._found = cache(self._look_up)

    def find(self, name: str, before: int | None = None) -> Any:
        return self._found(name)

    def names(self) -> list[str]:
        return [*self._cells, *self._function.__globals__]

    def _look_up(self, name: str) -> Any:
        # A local class that only an annotation names is not in the closure.
        annotated = {x.__name__: x for x in self._function.__annotations__.values() if isinstance(x, type)}
        if name not in self._cells:
            return self._converter.convert(ChainMap(self._function.__globals__, annotated)[name])
        try:
            return self._converter.convert(self._cells[name].cell_contents)
        except ValueError:
            raise KeyError(name) from None
