"""Fills C++ values from Python's, by the layouts that the compiled kernel reports of itself."""

import ctypes
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.frontends.parameters import as_real, is_whole_in, limits_of
from npuscope.support.errors import InputError, did_you_mean
from npuscope.support.translation import tr


class _Shape(IntEnum):
    """As in launch.h."""

    NUMBER = 0
    ARRAY = 1
    STRUCT = 2
    END = 3
    POINTER = 4
    DEFAULTS = 5


_NOTE = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_char_p, ctypes.c_int64, ctypes.c_int64)


class _Note(NamedTuple):
    shape: int
    name: str
    place: int
    """A field's offset, or the address of the defaults."""
    detail: int
    """A number's dtype, an array's length, or else a size in bytes."""


@dataclass(frozen=True)
class Layout:
    name: str
    dtype: np.dtype[Any]
    is_pointer: bool
    defaults: bytes

    def packed(self, owner: str, value: Any) -> bytes:
        """Fields that `value` leaves out keep the struct's defaults, or else are zero."""
        content = bytearray(self.defaults or self.dtype.itemsize)
        if isinstance(value, bytes) and self.dtype.names is not None:
            return value.ljust(len(content), b"\0")
        _fill(np.frombuffer(content, self.dtype).reshape(()), owner, value)
        return bytes(content)

    def unpacked(self, content: bytes) -> Any:
        return _python(np.frombuffer(content.ljust(self.dtype.itemsize, b"\0"), self.dtype, 1).reshape(()))


def _python(value: NDArray[Any]) -> Any:
    if value.ndim:
        return [_python(value[index, ...]) for index in range(len(value))]
    if value.dtype.names is None:
        return value.item()
    return {name: _python(value[name]) for name in value.dtype.names}


def layouts_of(library: ctypes.CDLL) -> list[Layout]:
    """The entry's parameters, and then the structs that the build listed."""
    collected: list[_Note] = []
    library.npuscope_describe(
        _NOTE(lambda shape, name, *rest: collected.append(_Note(shape, name.decode(), *rest)))
    )
    notes, layouts, defaults = iter(collected), [], b""
    for note in notes:
        if note.shape == _Shape.DEFAULTS:
            defaults = ctypes.string_at(note.place, note.detail)
        else:
            layouts.append(Layout(note.name, _dtype(note, notes), note.shape == _Shape.POINTER, defaults))
            defaults = b""
    return layouts


def _dtype(note: _Note, notes: Iterator[_Note]) -> np.dtype[Any]:
    """An array's note is followed by its element's, and a struct's by those of its fields."""
    if note.shape == _Shape.NUMBER:
        return DType(note.detail).numpy
    if note.shape == _Shape.ARRAY:
        return np.dtype((_dtype(next(notes), notes), (note.detail,)))
    if note.shape != _Shape.STRUCT:
        return np.dtype(np.uint64)
    fields = []
    while (field := next(notes)).shape != _Shape.END:
        fields.append((field, _dtype(field, notes)))
    fields.sort(key=lambda each: each[0].place)
    return np.dtype(
        {
            "names": [field.name for field, _ in fields],
            "formats": [dtype for _, dtype in fields],
            "offsets": [field.place for field, _ in fields],
            "itemsize": note.detail,
        }
    )


def _fill(target: NDArray[Any], name: str, value: Any) -> None:
    if target.ndim:
        if not isinstance(value, Sequence | np.ndarray) or isinstance(value, str) or np.isscalar(value):
            raise InputError(
                tr("{name} is an array: give a list of up to {count} values.", name=name, count=len(target))
            )
        if len(value) > len(target):
            raise InputError(
                tr(
                    "{name} holds {count} values, not {given}.",
                    name=name,
                    count=len(target),
                    given=len(value),
                )
            )
        for index, each in enumerate(value):
            _fill(target[index, ...], f"{name}[{index}]", each)
    elif (fields := target.dtype.names) is not None:
        if not isinstance(value, Mapping):
            raise InputError(
                tr(
                    "{name} is a struct: give a dict of its fields, {fields}.",
                    name=name,
                    fields=", ".join(fields),
                )
            )
        # A host's tiling may hold more than the kernel reads. While a field is left out, that may be a typo.
        unknown = [str(each) for each in value if each not in fields]
        if unknown and not all(field in value for field in fields):
            hint = did_you_mean(unknown[0], fields) or tr(" It has {names}.", names=", ".join(fields))
            raise InputError(tr("{owner} has no field {name}.{hint}", owner=name, name=unknown[0], hint=hint))
        for field in fields:
            if field in value:
                _fill(target[field], f"{name}.{field}", value[field])
    else:
        _fill_number(target, name, value.item() if isinstance(value, np.generic) else value)


def _fill_number(target: NDArray[Any], name: str, value: Any) -> None:
    dtype = DType.parse(target.dtype)
    if not isinstance(value, int | float):
        raise InputError(
            tr(
                "{name} is a {dtype}: give a number, not {kind}.",
                name=name,
                dtype=dtype,
                kind=type(value).__name__,
            )
        )
    if dtype.is_float:
        target[...] = as_real(value, dtype)
    elif is_whole_in(dtype, value):
        target[...] = int(value)
    else:
        low, high = limits_of(dtype)
        raise InputError(
            tr(
                "{name} must be a whole number from {low:,} to {high:,}, not {value!r:.40}.",
                name=name,
                low=low,
                high=high,
                value=value,
            )
        )
