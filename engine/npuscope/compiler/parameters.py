"""A kernel's parameters, and the checking of what a launch gives for them."""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal

import numpy as np

from npuscope import asc
from npuscope.compiler import bounds
from npuscope.compiler.arithmetic import limits_of
from npuscope.compiler.builder import Builder
from npuscope.compiler.evaluator import Evaluator, defaults_of
from npuscope.compiler.library import Converter
from npuscope.compiler.values import Class, Foreign, Function, Member, Refusal
from npuscope.dtypes import DType
from npuscope.errors import InputError, SourceError, did_you_mean

_PLAIN: dict[Any, DType] = {bool: DType.BOOL, int: DType.INT64, float: DType.FLOAT32}


@dataclass(frozen=True)
class Parameter:
    """`dtype` is that of a scalar or constant whose annotation gives one. A struct has `fields`."""

    name: str
    kind: Literal["tensor", "scalar", "constant", "struct"]
    dtype: DType | None = None
    default: Any = None
    required: bool = True
    fields: tuple[Parameter, ...] = ()
    annotated: bool = True
    """Without an annotation, the argument decides what the parameter is."""
    struct: Class | None = field(default=None, repr=False)


def parameters_of(function: Function) -> tuple[Parameter, ...]:
    spec, evaluator = function.node.args, Evaluator(function.scope)
    annotations = {each.arg: each.annotation for each in (*spec.posonlyargs, *spec.args, *spec.kwonlyargs)}
    parameters = []
    try:
        if spec.vararg or spec.kwarg:
            raise Refusal("A kernel cannot have *args or **kwargs. Name each parameter.")
        for name, default in defaults_of(function).items():
            facts = _read_annotation(evaluator, function, annotations[name])
            if default:
                facts |= {"default": evaluator.known(evaluator.outside(function, default), "A default")}
            parameters.append(Parameter(name, required=not default, **facts))
    except Refusal as refusal:
        raise SourceError(str(refusal), function.scope.file, function.node.lineno) from None
    return tuple(parameters)


def _read_annotation(evaluator: Evaluator, function: Function, node: ast.expr | None) -> dict[str, Any]:
    match node:
        case ast.BinOp(op=ast.BitOr(), right=ast.Constant(value=None)):
            return _read_annotation(evaluator, function, node.left)
        case ast.Subscript():
            outer, inner = evaluator.outside(function, node.value), {}
            with contextlib.suppress(SourceError):
                inner = _read_annotation(evaluator, function, node.slice)
            if outer is asc.ConstExpr:
                return {"kind": "constant", "dtype": inner.get("dtype")}
            if inner and outer == Foreign("typing.Optional"):
                return inner
        case ast.Name() | ast.Attribute():
            meaning = evaluator.outside(function, node)
            if meaning is asc.GlobalAddress:
                return {"kind": "tensor"}
            if meaning is asc.ConstExpr or meaning is asc.DataType:
                return {"kind": "constant"}
            if isinstance(meaning, Class) and meaning.is_struct:
                return _struct_facts(meaning, evaluator.b)
            if isinstance(meaning, asc.DataType) and meaning != asc.int4:
                return {"kind": "scalar", "dtype": meaning.element}
            if meaning in (bool, int, float):
                return {"kind": "scalar", "dtype": _PLAIN[meaning]}
    return {"kind": "tensor", "annotated": False}


def _struct_facts(struct: Class, budget: Builder) -> dict[str, Any]:
    fields = []
    for name, member in struct.members.items():
        budget.spend(16)
        if isinstance(member, Member) and isinstance(member.type, Class):
            fields.append(Parameter(name, required=False, **_struct_facts(member.type, budget)))
        elif isinstance(member, Member) and isinstance(member.type, DType):
            fields.append(Parameter(name, "scalar", member.type, member.default, member.default is None))
    return {"kind": "struct", "fields": tuple(fields), "struct": struct}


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
class Record:
    struct: Class
    members: tuple[tuple[str, Any], ...]


class Arguments:
    """A launch's arguments, split into what the bytecode depends on and the values of its scalars."""

    def __init__(self, owner: str, parameters: tuple[Parameter, ...], given: Mapping[str, Any]) -> None:
        self.scalars: list[int] = []
        """As their registers hold them."""
        self._tensors: list[DType] = []
        self.types = self._each(owner, parameters, given)
        """For each parameter, a Pointer, a Constant, a Record or a scalar's DType."""

    def _each(
        self, owner: str, parameters: tuple[Parameter, ...], given: Mapping[str, Any]
    ) -> tuple[Any, ...]:
        names = [each.name for each in parameters]
        for name in given:
            if name not in names:
                raise InputError(f"{owner} has no {name}.{did_you_mean(str(name), names)}")
        if missing := [each.name for each in parameters if each.required and each.name not in given]:
            raise InputError(f"{owner} needs a value for {', '.join(missing)}.")
        return tuple((each.name, self._one(each, given.get(each.name, each.default))) for each in parameters)

    def _one(self, parameter: Parameter, value: Any) -> Any:
        name, kind = parameter.name, parameter.kind
        if not parameter.annotated and isinstance(value, asc.Struct):
            struct = Converter().convert(type(value))
            return self._one(Parameter(name, **_struct_facts(struct, Builder())), value)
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
            raise InputError(f"{name} is a tensor: give a NumPy array or None, not {type(value).__name__}.")
        return self._scalar(parameter, value)

    def _record(self, parameter: Parameter, struct: Class, value: Any) -> Record:
        if value is None and not parameter.required:
            value = {}
        if not isinstance(value, Mapping):
            if not hasattr(value, "__dict__") or isinstance(value, np.ndarray):
                raise InputError(f"{parameter.name} is a {struct.name}: give one, or a dict of its fields.")
            value = vars(value)
        # A host's tiling may hold more than the kernel reads. While a field is left out, that may be a typo.
        if all(each.name in value for each in parameter.fields):
            value = {each.name: value[each.name] for each in parameter.fields}
        return Record(struct, self._each(f"{parameter.name}, a {struct.name},", parameter.fields, value))

    def _scalar(self, parameter: Parameter, value: Any) -> DType:
        dtype = parameter.dtype
        # As in pyasc, a NumPy scalar brings its own type to a plain `int` or `float`.
        if isinstance(value, np.generic) and value.dtype.kind in "biufV":
            own = DType.parse(value.dtype)
            is_plain = dtype in (DType.INT64, DType.FLOAT32) and dtype.is_float == own.is_float
            dtype, value = (
                own if dtype is None or (is_plain and own is not DType.FLOAT64) else dtype,
                value.item(),
            )
        if not isinstance(value, int | float):
            raise InputError(f"{parameter.name} is a scalar: give a number, not {type(value).__name__}.")
        if dtype is None:
            dtype = (
                DType.BOOL
                if isinstance(value, bool)
                else DType.INT64
                if isinstance(value, int)
                else DType.FLOAT32
            )
        if dtype.is_float:
            with np.errstate(over="ignore"):
                real = np.float64(max(-1e308, min(value, 1e308)) if isinstance(value, int) else value)
                self.scalars.append(int(real.astype(dtype.numpy).astype(np.float64).view(np.int64)))
            return dtype
        low, high = limits_of(dtype)
        if not low <= value <= high or value != int(value):
            raise InputError(f"{parameter.name} must be a whole number from {low:,} to {high:,}.")
        self.scalars.append((int(value) + (1 << 63)) % (1 << 64) - (1 << 63))
        return dtype


def _constant(parameter: Parameter, value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, DType | np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        return asc.DataType(value)
    if isinstance(value, tuple | list) and len(value) <= bounds.SEQUENCE_ITEMS:
        return tuple(_constant(Parameter(parameter.name, "constant"), each) for each in value)
    if isinstance(value, int) and value.bit_length() > bounds.INTEGER_BITS:
        raise InputError(f"{parameter.name} has more than {bounds.INTEGER_BITS} bits.")
    if parameter.dtype is DType.INT64 and isinstance(value, float) and value.is_integer():
        return int(value)
    if parameter.dtype is not None and not isinstance(
        value, int | float if parameter.dtype.is_float else int
    ):
        wanted = "a number" if parameter.dtype.is_float else "a whole number"
        raise InputError(f"{parameter.name} must be {wanted}, not {value!r:.40}.")
    if not isinstance(value, int | float | str | Enum | asc.DataType | None):
        raise InputError(
            f"{parameter.name} is a constant: give a number or a dtype, not {type(value).__name__}."
        )
    return value
