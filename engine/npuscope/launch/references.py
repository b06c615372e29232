"""A user's NumPy function that says what a kernel's outputs should be."""

from __future__ import annotations

import inspect
import os
import re
import sys
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.criteria import Tolerance, read_tolerances
from npuscope.dtypes import DType
from npuscope.formats.shapes import Arrays, Shape, shape_text
from npuscope.support.errors import InputError, did_you_mean, shown
from npuscope.support.files.python import read_python
from npuscope.support.translation import tr

Kinds = Mapping[str, tuple[Shape, DType]]
GivenReference = Callable[..., Any] | str | os.PathLike[str]
"""A function, or a Python file as `FILE` or `FILE:FUNCTION`."""

_MEMBER = re.compile(r"(.+)\[\d+\]")


@dataclass(frozen=True)
class Script:
    """Python text, and the function of it to call. It runs with all the user's rights."""

    code: str
    file: str
    name: str = "reference"

    def define(self) -> Callable[..., Any]:
        module: dict[str, Any] = {"__name__": "__reference__", "__file__": self.file}
        with _running(self.file):
            exec(compile(self.code, self.file, "exec", dont_inherit=True), module)
        own = [name for name, x in module.items() if inspect.isfunction(x) and x.__globals__ is module]
        if self.name not in own:
            hint = did_you_mean(self.name, own) or (
                tr(" Name it with function in [reference], or as {file}:FUNCTION.", file=self.file)
            )
            raise InputError(
                tr("{file} defines no function {name}.{hint}", file=self.file, name=self.name, hint=hint)
            )
        return module[self.name]


@dataclass(frozen=True)
class Function:
    """It is passed the inputs and the `values` that it names. A tensor list comes and goes as a list."""

    source: Script | Callable[..., Any]
    values: Mapping[str, Any]
    outputs: Kinds
    scratch: Collection[str] = ()
    """The outputs that a result without names leaves out."""
    in_place: Collection[str] = ()
    """Those that it may leave out, since they are inputs too."""

    def __call__(self, inputs: Arrays) -> Arrays:
        function = self.source.define() if isinstance(self.source, Script) else self.source
        offered = {**self.values, **_as_lists({name: array.copy() for name, array in inputs.items()})}
        wanted = inspect.signature(function).parameters.values()
        for each in wanted:
            if each.name not in offered and each.default is each.empty and each.kind is not each.VAR_KEYWORD:
                hint = did_you_mean(each.name, offered) or tr(" There are {names}.", names=", ".join(offered))
                raise InputError(
                    tr(
                        "The reference takes {name}, which the launch does not have.{hint}",
                        name=each.name,
                        hint=hint,
                    )
                )
        if not any(each.kind is each.VAR_KEYWORD for each in wanted):
            offered = {each.name: offered[each.name] for each in wanted if each.name in offered}
        file = function.__code__.co_filename if inspect.isfunction(function) else shown(function)
        with _running(file), np.errstate(all="ignore"):
            result = function(**offered)
        return {
            name: as_output(name, value, *self.outputs[name]) for name, value in self._named(result).items()
        }

    def _named(self, result: Any) -> Mapping[str, Any]:
        names = list(_as_lists({name: None for name in self.outputs if name not in self.scratch}))
        if result is not None and not isinstance(result, Mapping):
            arrays = result if isinstance(result, tuple) else (result,)
            given = names if len(arrays) == len(names) else [x for x in names if x not in self.in_place]
            result = dict(zip(given, arrays, strict=True)) if len(arrays) == len(given) else None
        named: dict[str, Any] = {}
        for name, value in (result or {}).items():
            is_list = f"{name}[0]" in self.outputs and isinstance(value, list | tuple)
            named |= {f"{name}[{n}]": each for n, each in enumerate(value)} if is_list else {name: value}
        if named and named.keys() <= self.outputs.keys():
            return named
        raise InputError(
            tr(
                "The reference must return the outputs ({names}): one array, a tuple in that order, or a "
                "dict by name.",
                names=", ".join(names) or tr("the kernel writes none"),
            )
        )


@dataclass(frozen=True)
class Expectation:
    """The reference and the tolerances that are given beside a kernel or a folder."""

    reference: GivenReference | Script | None = None
    tolerance: Tolerance | None = None
    tolerances: Mapping[str, Tolerance | None] = field(default_factory=dict)
    chooses_tolerance: bool = True

    @staticmethod
    def of(reference: GivenReference | None, tolerance: Mapping[str, Any] | None) -> Expectation:
        if not (reference is None or callable(reference) or isinstance(reference, str | os.PathLike)):
            raise InputError(
                tr(
                    "reference is a function or the path of a Python file, not {reference}.",
                    reference=shown(reference),
                )
            )
        expectation = Expectation(reference, *read_tolerances({} if tolerance is None else tolerance))
        # A missing file shows before anything is compiled.
        expectation.source()
        return expectation

    @property
    def file(self) -> Path | None:
        if not isinstance(self.reference, str | os.PathLike):
            return None
        return Path(os.path.expanduser(re.sub(r":\w+$", "", os.fspath(self.reference))))

    def source(self) -> Script | Callable[..., Any] | None:
        """A file is read as it is now."""
        if not isinstance(self.reference, str | os.PathLike):
            return self.reference
        assert self.file is not None
        named = re.search(r":(\w+)$", str(self.reference))
        return Script(read_python(self.file), str(self.file), named[1] if named else Script.name)

    def tolerances_for(self, outputs: Collection[str]) -> dict[str, Tolerance | None]:
        """That of a list goes for each of its tensors."""
        known = {*outputs, *map(_list_name, outputs)}
        for name in self.tolerances.keys() - known:
            hint = did_you_mean(name, known) or (
                tr(" The outputs are {outputs}.", outputs=", ".join(outputs))
                if outputs
                else tr(" The outputs are none.")
            )
            raise InputError(
                tr("A tolerance is given for {name}, which is not an output.{hint}", name=name, hint=hint)
            )
        listed = {x: self.tolerances[_list_name(x)] for x in outputs if _list_name(x) in self.tolerances}
        return listed | {name: each for name, each in self.tolerances.items() if name in outputs}


def as_output(name: str, value: Any, shape: Shape, dtype: DType) -> NDArray[Any]:
    """A reference may work in a wider type: its result is rounded once."""
    try:
        with np.errstate(all="ignore"):
            return np.asarray(value).astype(dtype.numpy, copy=False).reshape(shape)
    except (ValueError, TypeError, OverflowError):
        found = shape_text(value.shape) if isinstance(value, np.ndarray) else type(value).__name__
        raise InputError(
            tr(
                "The reference gives {found} for {name}, which is {shape} {dtype}.",
                found=found,
                name=name,
                shape=shape_text(shape),
                dtype=dtype,
            )
        ) from None


def _list_name(name: str) -> str:
    return member[1] if (member := _MEMBER.fullmatch(name)) else name


def _as_lists(tensors: Mapping[str, Any]) -> dict[str, Any]:
    """`x[0]`, `x[1]` and so on become the list `x`."""
    grouped: dict[str, Any] = {}
    for name, array in tensors.items():
        owner = _list_name(name)
        grouped[owner] = array if owner == name else [*grouped.get(owner, []), array]
    return grouped


@contextmanager
def _running(file: str) -> Iterator[None]:
    """What the code prints goes to standard error, since standard output may be JSON."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        lines = [x.lineno for x in traceback.extract_tb(error.__traceback__) if x.filename == file]
        place = f"{file}:{lines[-1]}" if lines else file
        raise InputError(
            tr(
                "The reference failed at {place}: {kind}: {error}",
                place=place,
                kind=type(error).__name__,
                error=error,
            )
        ) from error
