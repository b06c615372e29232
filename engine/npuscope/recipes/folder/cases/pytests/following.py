"""Runs a file's tests as pytest or unittest would, or else its main program, until it has shown enough."""

import builtins
import inspect
import random
import sys
import tokenize
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

from . import packages
from .arrays import is_blank, is_float
from .packages import Ended
from .rewriting import GUIDE, tolerant
from .tensor import Tensor
from .unknown import UNKNOWN, NotKnown

_REAL = {*sys.stdlib_module_names, "numpy", "ml_dtypes"}
_MOST_ROUNDS = 1000
"""Of a loop and those inside it, without a call of the operator."""
_MOST_TRIES = 24
"""Of one test's parameters."""
_MOST_VALUES = 1 << 16


class Enough(BaseException):
    """No more calls are wanted."""


class Guide:
    """`note` is told each new call of the operator, and raises `Enough` when it has had that."""

    unknown = UNKNOWN

    def __init__(self, file: Path, operator: str, note: Callable[[dict[str, Any]], None]) -> None:
        self._file, self._note = file, note
        self._modules: dict[str, Any] = {
            "torch": packages.torch(operator, self._record),
            "pytest": packages.PYTEST,
        }
        self._seen: set[str] = set()
        self._long: set[tuple[str, int]] = set()
        self._rounds = self._last_call = 0

    def follow(self) -> None:
        for test in _tests(vars(self._load(self._file, "tested"))):
            _seed()
            with suppress(Ended, Exception, SystemExit):
                test()
        if not self._seen:
            _seed()
            self._load(self._file, "__main__")

    def end(self) -> NoReturn:
        raise Ended

    def loop(self, module: str, line: int) -> Iterator[None]:
        """Steps through a loop. A long one is taken for part of a reference: it fails, now and later."""
        start = self._rounds
        while (module, line) not in self._long and self._rounds - max(start, self._last_call) < _MOST_ROUNDS:
            self._rounds += 1
            yield
        self._long.add((module, line))
        raise NotKnown

    def _load(self, file: Path, name: str) -> ModuleType:
        module = sys.modules[name] = ModuleType(name)
        own = vars(builtins) | {"__import__": self._import, "print": lambda *given, **named: None}
        vars(module).update({"__file__": str(file), "__builtins__": own, GUIDE: self})
        with tokenize.open(file) as text, suppress(Ended, SystemExit):
            exec(tolerant(text.read(), str(file)), vars(module))
        return module

    def _import(
        self, name: str, scope: Any = None, local: Any = None, names: Any = (), level: int = 0
    ) -> Any:
        """Of other packages than Python's and NumPy, only the test's neighbours are read."""
        top, *inner = name.split(".")
        if top in _REAL and not level:
            return __import__(name, scope, local, names)
        if top not in self._modules and (neighbour := self._file.with_name(f"{top}.py")).is_file():
            self._modules[top] = UNKNOWN
            self._modules[top] = self._load(neighbour, f"tested_{top}")
        module = self._modules.get(top, UNKNOWN)
        for part in inner if names else ():
            module = getattr(module, part)
        return module

    def _record(self, arguments: Any, named: dict[str, Any]) -> None:
        self._last_call = self._rounds
        if (outline := repr([_outline(x) for x in (*arguments, *named.values())])) in self._seen:
            raise Ended
        lines = (at for frame, at in _callers() if frame.f_code.co_filename == str(self._file))
        call = {"line": next(lines), "arguments": _described(arguments)}
        call["named"] = {name: _described(value) for name, value in named.items()}
        self._seen.add(outline)
        self._note(call)


def _callers() -> Iterator[tuple[Any, int]]:
    frame = inspect.currentframe()
    while frame:
        yield frame, frame.f_lineno
        frame = frame.f_back


def _seed() -> None:
    random.seed(0)
    np.random.seed(0)


def _tests(names: dict[str, Any]) -> Iterator[Callable[[], Any]]:
    for name, value in list(names.items()):
        if name.startswith("test") and inspect.isfunction(value):
            yield from (partial(_call, value, chosen, names) for chosen in _parameters(value))
        elif name.startswith("Test") and inspect.isclass(value):
            for method, test in list(vars(value).items()):
                if method.startswith("test") and inspect.isfunction(test):
                    yield from (partial(_call_on, value, method, x, names) for x in _parameters(value, test))


def _parameters(*marked: Any) -> Iterator[dict[str, Any]]:
    """A draw from the combinations, as the first ones are alike and mostly the smallest."""
    choices, draw = (
        [rows for each in marked for rows in getattr(each, "choices", ()) if rows],
        random.Random(0),
    )
    for picks in dict.fromkeys(tuple(draw.randrange(len(x)) for x in choices) for _ in range(_MOST_TRIES)):
        yield {key: x for rows, pick in zip(choices, picks, strict=True) for key, x in rows[pick].items()}


def _call_on(owner: Any, method: str, chosen: dict[str, Any], names: dict[str, Any]) -> None:
    instance = owner()
    for name in ("setUpClass", "setup_class", "setUp", "setup_method", method):
        if hasattr(instance, name):
            _call(getattr(instance, name), chosen, names)


def _call(function: Any, chosen: dict[str, Any], names: dict[str, Any]) -> Any:
    """A parameter that is not among the `chosen` is a fixture."""

    def value(name: str) -> Any:
        if name in chosen or not inspect.isfunction(names.get(name)):
            return chosen.get(name, UNKNOWN)
        made = _call(names[name], chosen, names)
        return next(made) if inspect.isgenerator(made) else made

    parameters = inspect.signature(function).parameters.items()
    return function(**{name: value(name) for name, x in parameters if name in chosen or x.default is x.empty})


def _outline(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_outline, value))
    return (value.shape, value.dtype) if isinstance(value, Tensor) else value


def _described(value: Any) -> Any:
    """As JSON. Of floats, and of many integers, only the range is kept."""
    if isinstance(value, list | tuple):
        return list(map(_described, value))
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, int | float | str | None):
        return value
    if not isinstance(value, Tensor):
        # Such as a constant of the project's own package. The definition's default may serve.
        return None
    array = value.numpy()
    tensor = {"shape": array.shape, "dtype": array.dtype.name}
    if array.size and not is_blank(array):
        number = float if is_float(array.dtype) else int
        ends = number(array.min()), number(array.max())
        tensor |= {"bounds": ends} if np.isfinite(np.array(ends, float)).all() else {}
        if number is int and array.size <= _MOST_VALUES:
            tensor["values"] = list(map(int, array.flat))
    return tensor
