"""The scalar calls of `asc`, the methods of a run-time number, and the fields of a Struct."""

import ast
from typing import Any

from npuscope import language as asc
from npuscope.dtypes import DType
from npuscope.frontends.parameters import limits_of
from npuscope.frontends.python.arithmetic import (
    as_in_pyasc,
    binary,
    compare,
    from_bits,
    negate,
    to_bits,
    to_integer,
    truth,
    type_of,
    typed,
)
from npuscope.frontends.python.builder import Builder
from npuscope.frontends.python.bytecode import BLOCK_COUNT, BLOCK_INDEX, FLOAT_COST, Code
from npuscope.frontends.python.lowering.dispatch import lowers
from npuscope.frontends.python.lowering.python_calls import as_float, extreme, one_value
from npuscope.frontends.python.values import Class, Member, Number, Refusal, Scalar
from npuscope.frontends.words import tr_later
from npuscope.machine.isa import RoundMode
from npuscope.support.translation import tr


@lowers(asc.bit_cast)
def _bit_cast(b: Builder, value: Number, dtype: asc.DataType) -> Scalar:
    bits = typed(b, to_bits(b, value, type_of(value)), dtype.element.unsigned)
    return typed(b, from_bits(b, bits, dtype.element), dtype.element)


@lowers(asc.scalar_cast)
def _scalar_cast(b: Builder, value_in: Number, dtype: asc.DataType, round_mode: RoundMode) -> Scalar:
    value = as_float(b, value_in)
    real, target = typed(b, value, type_of(value)), dtype.element
    if target is DType.FLOAT64:
        return typed(b, real, target)
    if target.is_float:
        return from_bits(b, b.compute(target, Code.ENCODE, real, target, round_mode, cost=FLOAT_COST), target)
    if target is DType.UINT64:
        return to_integer(b, typed(b, extreme(b, ast.Gt, (real, 0)), real.dtype), target, round_mode)
    low, high = limits_of(target)
    mode = RoundMode.CAST_RINT if round_mode is RoundMode.CAST_NONE else round_mode
    whole = to_integer(b, real, target, mode)
    return typed(b, extreme(b, ast.Lt, (extreme(b, ast.Gt, (whole, low)), high)), target)


def ceildiv(value: int, other: int, /) -> None: ...
def logical_and(value: float, other: float, /) -> None: ...
def logical_or(value: float, other: float, /) -> None: ...


@lowers(ceildiv)
def _ceildiv(b: Builder, value: Number, other: Number) -> Number:
    if not isinstance(value, Scalar) and not isinstance(other, Scalar):
        return negate(b, binary(b, ast.FloorDiv, -value, other))
    value, other = as_in_pyasc(b, value, other)
    rest = binary(b, ast.Mod, value, other)
    same_sign = compare(b, ast.Eq, compare(b, ast.Lt, rest, 0), compare(b, ast.Lt, other, 0))
    return binary(
        b, ast.Add, binary(b, ast.FloorDiv, value, other), binary(b, ast.BitAnd, truth(b, rest), same_sign)
    )


NUMBER_METHODS = {
    "cast": asc.number,
    "ceildiv": ceildiv,
    "logical_and": logical_and,
    "logical_or": logical_or,
}
"""pyasc's methods of a run-time scalar."""


@lowers(asc.static_assert)
def _static_assert(b: Builder, test: Number, message: str | None) -> None:
    if isinstance(test, Scalar):
        raise Refusal(tr("static_assert takes a compile-time constant. At run time, use assert."))
    if not test:
        raise Refusal(tr("The assertion failed: {text}", text=message or "static_assert"))


@lowers(asc.Field)
def _field(b: Builder, dtype: asc.DataType, default: Any, name: Any, enum: Any) -> Member:
    if isinstance(default, Scalar) or dtype == asc.int4:
        raise Refusal(tr("A Field has a dtype of whole bytes, and a plain number as its default."))
    return Member(dtype.element, default)


def _struct_field(struct_cls: Class, *, name: str | None = None) -> None: ...


@lowers(asc.StructField, like=_struct_field)
def _nested(b: Builder, struct_cls: Class, name: Any) -> Member:
    if not struct_cls.is_struct:
        raise Refusal(
            tr(
                "StructField takes a subclass of asc.Struct, which {name} is not.",
                name=struct_cls.name,
            )
        )
    return Member(struct_cls, None)


@lowers(asc.trap)
def _trap(b: Builder) -> None:
    b.emit(Code.TRAP, message=tr_later("The kernel called trap()."))


lowers(asc.get_block_idx)(lambda b: Scalar(BLOCK_INDEX, DType.INT32))
lowers(asc.get_block_num)(lambda b: Scalar(BLOCK_COUNT, DType.INT32))
lowers(asc.number)(lambda b, value, dtype: typed(b, value, dtype.element))
lowers(asc.ConstExpr, like=one_value)(lambda b, value: value)
lowers(logical_and)(lambda b, value, other: binary(b, ast.BitAnd, truth(b, value), truth(b, other)))
lowers(logical_or)(lambda b, value, other: binary(b, ast.BitOr, truth(b, value), truth(b, other)))
