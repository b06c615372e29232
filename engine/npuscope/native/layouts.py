"""Fills C++ values from Python's, by the layouts that the compiled kernel reports of itself."""

import ctypes
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.compiler.arithmetic import limits_of
from npuscope.dtypes import DType
from npuscope.errors import InputError, did_you_mean


class _Shape(IntEnum):
    """As in launch.h."""

    NUMBER = 0
    ARRAY = 1
    STRUCT = 2
    END = 3
    POINTER = 4
    DEFAULTS = 5


_NOTE = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_char_p, ctypes.c_int64, ctypes.c_int64)
_Note = tuple[int, str, int, int]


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
        _NOTE(lambda shape, name, *rest: collected.append((shape, name.decode(), *rest)))
    )
    notes, layouts, defaults = iter(collected), [], b""
    for note in notes:
        shape, name, address, size = note
        if shape == _Shape.DEFAULTS:
            defaults = ctypes.string_at(address, size)
        else:
            layouts.append(Layout(name, _dtype(note, notes), shape == _Shape.POINTER, defaults))
            defaults = b""
    return layouts


def _dtype(note: _Note, notes: Iterator[_Note]) -> np.dtype[Any]:
    shape, _, _, detail = note
    if shape == _Shape.ARRAY:
        return np.dtype((_dtype(next(notes), notes), (detail,)))
    if shape != _Shape.STRUCT:
        return DType(detail).numpy if shape == _Shape.NUMBER else np.dtype(np.uint64)
    fields = []
    while (field := next(notes))[0] != _Shape.END:
        fields.append((field[2], field[1], _dtype(field, notes)))
    fields.sort(key=lambda field: field[0])
    offsets, names, formats = (list(each) for each in zip(*fields, strict=True)) if fields else ([], [], [])
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": detail})


def _fill(target: NDArray[Any], name: str, value: Any) -> None:
    if target.ndim:
        if not isinstance(value, Sequence | np.ndarray) or isinstance(value, str) or np.isscalar(value):
            raise InputError(f"{name} is an array: give a list of up to {len(target)} values.")
        if len(value) > len(target):
            raise InputError(f"{name} holds {len(target)} values, not {len(value)}.")
        for index, each in enumerate(value):
            _fill(target[index, ...], f"{name}[{index}]", each)
    elif (fields := target.dtype.names) is not None:
        if not isinstance(value, Mapping):
            raise InputError(f"{name} is a struct: give a dict of its fields, {', '.join(fields)}.")
        # A host's tiling may hold more than the kernel reads. While a field is left out, that may be a typo.
        unknown = [str(each) for each in value if each not in fields]
        if unknown and not all(field in value for field in fields):
            hint = did_you_mean(unknown[0], fields) or f" It has {', '.join(fields)}."
            raise InputError(f"{name} has no field {unknown[0]}.{hint}")
        for field in fields:
            if field in value:
                _fill(target[field], f"{name}.{field}", value[field])
    else:
        _fill_number(target, name, value.item() if isinstance(value, np.generic) else value)


def _fill_number(target: NDArray[Any], name: str, value: Any) -> None:
    dtype = DType.parse(target.dtype)
    if not isinstance(value, int | float):
        raise InputError(f"{name} is a {dtype}: give a number, not {type(value).__name__}.")
    if dtype.is_float:
        with np.errstate(over="ignore"):
            target[...] = np.float64(max(-1e308, min(value, 1e308)) if isinstance(value, int) else value)
        return
    low, high = limits_of(dtype)
    if not low <= value <= high or value != int(value):
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r:.40}.")
    target[...] = int(value)
