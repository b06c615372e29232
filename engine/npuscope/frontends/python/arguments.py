"""Checks what a launch gives for a kernel's parameters."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np

from npuscope import language as asc
from npuscope.dtypes import DType
from npuscope.frontends.parameters import Parameter, as_real, is_whole_in, limits_of, require_given
from npuscope.frontends.python import bounds
from npuscope.frontends.python.builder import Builder
from npuscope.frontends.python.library import Converter
from npuscope.frontends.python.parameters import PLAIN_TYPES, struct_facts
from npuscope.frontends.python.values import Class
from npuscope.frontends.words import tr_later, worded
from npuscope.support.errors import InputError, did_you_mean, shown
from npuscope.support.integers import signed_word
from npuscope.support.translation import marked, tr

_WIDER = marked(
    " As in pyasc, a plain int has 32 bits. For 64, pass a numpy.int64, or declare the parameter "
    "or its Struct field as asc.int64."
)


@dataclass(frozen=True)
class Pointer:
    tensor: int | None
    dtype: DType


@dataclass(frozen=True)
class Constant:
    spelling: str
    """Tells 1 from 1.0 and True, which are equal as keys."""
    value: Any = field(compare=False)


@dataclass(frozen=True)
class StructValue:
    struct: Class
    members: tuple[tuple[str, Any], ...]


class Arguments:
    """A launch's arguments, split into what the bytecode depends on and the values of its scalars."""

    def __init__(self, owner: str, parameters: tuple[Parameter, ...], given: Mapping[str, Any]) -> None:
        self.scalars: list[int] = []
        """As their registers hold them."""
        self._tensors: list[DType] = []
        self.types = self._each(owner, parameters, given)
        """For each parameter, its name and a Pointer, a Constant, a StructValue or a scalar's DType."""

    def _each(
        self, owner: str, parameters: tuple[Parameter, ...], given: Mapping[str, Any]
    ) -> tuple[Any, ...]:
        names = [each.name for each in parameters]
        for name in given:
            if name not in names:
                hint = did_you_mean(str(name), names)
                raise InputError(
                    tr("{owner} has no {name}.{hint}", owner=worded(owner), name=name, hint=hint)
                )
        require_given(owner, parameters, given)
        return tuple((each.name, self._one(each, given.get(each.name, each.default))) for each in parameters)

    def _one(self, parameter: Parameter, value: Any) -> Any:
        name, kind = parameter.name, parameter.kind
        if not parameter.annotated and isinstance(value, asc.Struct):
            struct = Converter().convert(type(value))
            return self._one(Parameter(name, **struct_facts(struct, Builder())), value)
        if kind == "constant":
            constant = _constant(parameter, value)
            return Constant(repr(constant), constant)
        if parameter.struct:
            return self._record(parameter, parameter.struct, value)
        if kind == "tensor" and isinstance(value, np.ndarray):
            self._tensors.append(DType.parse(value.dtype))
            return Pointer(len(self._tensors) - 1, self._tensors[-1])
        if kind == "tensor" and value is None:
            # An absent tensor is usually an optional twin of the one before it.
            return Pointer(None, self._tensors[-1] if self._tensors else DType.UINT8)
        if kind == "tensor" and parameter.annotated:
            raise InputError(
                tr(
                    "{name} is a tensor: give a NumPy array or None, not {kind}.",
                    name=name,
                    kind=type(value).__name__,
                )
            )
        return self._scalar(parameter, value)

    def _record(self, parameter: Parameter, struct: Class, value: Any) -> StructValue:
        if value is None and not parameter.required:
            value = {}
        if not isinstance(value, Mapping):
            if not hasattr(value, "__dict__") or isinstance(value, np.ndarray):
                raise InputError(
                    tr(
                        "{parameter} is a {struct}: give one, or a dict of its fields.",
                        parameter=parameter.name,
                        struct=struct.name,
                    )
                )
            value = vars(value)
        # A host's tiling may hold more than the kernel reads. While a field is left out, that may be a typo.
        if all(each.name in value for each in parameter.fields):
            value = {each.name: value[each.name] for each in parameter.fields}
        owner = tr_later("{name}, a {struct},", name=parameter.name, struct=struct.name)
        return StructValue(struct, self._each(owner, parameter.fields, value))

    def _scalar(self, parameter: Parameter, value: Any) -> DType:
        dtype = parameter.dtype
        if isinstance(value, np.generic) and value.dtype.kind in "biufV":
            dtype, value = _type_of_numpy_scalar(dtype, DType.parse(value.dtype)), value.item()
        if not isinstance(value, int | float):
            raise InputError(
                tr(
                    "{parameter} is a scalar: give a number, not {kind}.",
                    parameter=parameter.name,
                    kind=type(value).__name__,
                )
            )
        if dtype is None:
            dtype = next(plain for kind, plain in PLAIN_TYPES.items() if isinstance(value, kind))
        self.scalars.append(_register_of(parameter.name, value, dtype))
        return dtype


def _type_of_numpy_scalar(declared: DType | None, own: DType) -> DType:
    """As in pyasc, a NumPy scalar brings its own type to a plain `int` or `float`."""
    if declared is None:
        return own
    is_plain = declared in (DType.INT32, DType.FLOAT32) and declared.is_float == own.is_float
    return own if is_plain and own is not DType.FLOAT64 else declared


def _register_of(name: str, value: float, dtype: DType) -> int:
    """What a register holds for a scalar: the integer, or the bits of the float as a float64."""
    if dtype.is_float:
        return int(as_real(value, dtype).astype(np.float64).view(np.int64))
    if not is_whole_in(dtype, value):
        low, high = limits_of(dtype)
        hint = tr(_WIDER) if dtype is DType.INT32 and isinstance(value, int) else ""
        raise InputError(
            tr(
                "{name} must be a whole number from {low:,} to {high:,}.{hint}",
                name=name,
                low=low,
                high=high,
                hint=hint,
            )
        )
    return signed_word(int(value))


def _constant(parameter: Parameter, value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, DType | np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        return asc.DataType(value)
    if isinstance(value, tuple | list) and len(value) <= bounds.SEQUENCE_ITEMS:
        return tuple(_constant(Parameter(parameter.name, "constant"), each) for each in value)
    if isinstance(value, int) and value.bit_length() > bounds.INTEGER_BITS:
        raise InputError(
            tr(
                "{parameter} has more than {bits} bits.",
                parameter=parameter.name,
                bits=bounds.INTEGER_BITS,
            )
        )
    dtype = parameter.dtype
    if dtype in (DType.INT32, DType.INT64) and isinstance(value, float) and value.is_integer():
        return int(value)
    if dtype is not None and not isinstance(value, int | float if dtype.is_float else int):
        wanted = tr("a number") if dtype.is_float else tr("a whole number")
        raise InputError(
            tr(
                "{name} must be {expected}, not {value}.",
                name=parameter.name,
                expected=wanted,
                value=shown(value),
            )
        )
    if not isinstance(value, int | float | str | Enum | asc.DataType | None):
        raise InputError(
            tr(
                "{parameter} is a constant: give a number or a dtype, not {kind}.",
                parameter=parameter.name,
                kind=type(value).__name__,
            )
        )
    return value
