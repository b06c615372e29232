"""Scalar calls: those of `asc`, and the few of Python's that kernels may use."""

import ast
import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

from npuscope import asc
from npuscope.compiler import bounds, flow
from npuscope.compiler.arithmetic import (
    binary,
    choose,
    compare,
    convert,
    from_bits,
    limits_of,
    negate,
    to_bits,
    to_integer,
    truth,
    type_of,
    typed,
)
from npuscope.compiler.builder import Builder
from npuscope.compiler.bytecode import BLOCK_COUNT, BLOCK_INDEX, FLOAT_COST, Code
from npuscope.compiler.lowering.dispatch import lowers
from npuscope.compiler.values import (
    Class,
    Counting,
    Member,
    Number,
    Refusal,
    Scalar,
    describe,
    is_a,
    is_number,
)
from npuscope.dtypes import DType
from npuscope.machine.isa import RoundMode

PYTHON_BUILT_INS = {
    each.__name__: each
    for each in (
        abs,
        bool,
        enumerate,
        float,
        int,
        len,
        list,
        max,
        min,
        range,
        reversed,
        round,
        sum,
        tuple,
        zip,
    )
}


def items_of(b: Builder, value: Any) -> Sequence[Any]:
    """The items of a sequence whose length is known at compile time."""
    if isinstance(value, Counting):
        if not (isinstance(value.start, int) and isinstance(value.stop, int) and isinstance(value.step, int)):
            raise Refusal("This range must be known at compile time. Mark its bounds with asc.ConstExpr.")
        value = range(value.start, value.stop, value.step)
    if not isinstance(value, tuple | range | dict):
        raise Refusal(f"A range or a sequence is needed here, not {describe(value)}.")
    if isinstance(value, range) and value[bounds.SEQUENCE_ITEMS :]:
        raise Refusal(
            f"At most {bounds.SEQUENCE_ITEMS:,} passes can be unrolled. Use a plain `for` over range."
        )
    b.spend(len(value))
    return tuple(value)


def _one(value: Any, /) -> None: ...
def _many(*values: Any) -> None: ...
def _one_number(value: float, /) -> None: ...
def _bounds(start: int, stop: int | None = None, step: int = 1, /) -> None: ...


@lowers(range, like=_bounds)
def _range(b: Builder, start: Any, stop: Any, step: Any) -> Counting:
    start, stop, step = (
        convert(b, x, DType.INT64) for x in ((0, start, 1) if stop is None else (start, stop, step))
    )
    if step == 0:
        raise Refusal("The step of a range must not be zero.")
    if isinstance(step, Scalar):
        moves, stands = flow.branch(b, truth(b, step))
        flow.join(b, stands)
        b.emit(Code.TRAP, message="The step of this range is zero.")
        flow.join(b, moves)
    return Counting(start, stop, step)


def _numbers(values: Sequence[Any]) -> Sequence[Any]:
    if not values or not all(map(is_number, values)):
        raise Refusal("This takes numbers, and at least one. For tensors, use the call of that name in asc.")
    return values


def _extreme(b: Builder, op: type[ast.AST], values: tuple[Any, ...]) -> Number:
    numbers = _numbers(items_of(b, values[0]) if len(values) == 1 else values)
    return reduce(lambda best, other: choose(b, compare(b, op, other, best), other, best), numbers)


@lowers(abs, like=_one_number)
def _abs(b: Builder, value: Number) -> Number:
    if not isinstance(value, Scalar):
        return abs(value)
    if value.dtype.is_float:
        return Scalar(b.compute(Code.AND, value, (1 << 63) - 1, cost=FLOAT_COST), value.dtype)
    return choose(b, compare(b, ast.Lt, value, 0), negate(b, value), value)


@lowers(int, like=_one_number)
def _int(b: Builder, value: Number) -> Number:
    return int(value) if isinstance(value, int) else convert(b, value, DType.INT64)


@lowers(float, like=_one)
def _float(b: Builder, value: Any) -> Number:
    if isinstance(value, Scalar):
        return value if value.dtype.is_float else convert(b, value, DType.FLOAT32)
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise Refusal(f"{describe(value)} cannot be converted to a float.") from None


@lowers(math.sqrt, like=_one_number)
def _sqrt(b: Builder, value: Number) -> Number:
    real = _float(b, value)
    if not isinstance(real, Scalar):
        return math.sqrt(real) if real >= 0 else math.nan
    return convert(b, Scalar(b.compute(Code.FLOAT_SQRT, real, cost=FLOAT_COST), DType.FLOAT64), real.dtype)


@lowers(asc.bit_cast)
def _bit_cast(b: Builder, value: Number, dtype: asc.DataType) -> Scalar:
    bits = typed(b, to_bits(b, value, type_of(value)), DType.parse(f"uint{8 * dtype.sizeof()}"))
    return typed(b, from_bits(b, bits, dtype.element), dtype.element)


@lowers(asc.scalar_cast)
def _scalar_cast(b: Builder, value_in: Number, dtype: asc.DataType, round_mode: RoundMode) -> Scalar:
    value = _float(b, value_in)
    real, target = typed(b, value, type_of(value)), dtype.element
    if target is DType.FLOAT64:
        return typed(b, real, target)
    if target.is_float:
        return from_bits(
            b, Scalar(b.compute(Code.ENCODE, real, target, round_mode, cost=FLOAT_COST), target), target
        )
    if target is DType.UINT64:
        return to_integer(b, typed(b, _extreme(b, ast.Gt, (real, 0)), real.dtype), target, round_mode)
    low, high = limits_of(target)
    mode = RoundMode.CAST_RINT if round_mode is RoundMode.CAST_NONE else round_mode
    whole = to_integer(b, real, target, mode)
    return typed(b, _extreme(b, ast.Lt, (_extreme(b, ast.Gt, (whole, low)), high)), target)


def ceildiv(value: int, other: int, /) -> None: ...
def logical_and(value: float, other: float, /) -> None: ...
def logical_or(value: float, other: float, /) -> None: ...


@lowers(ceildiv)
def _ceildiv(b: Builder, value: Number, other: Number) -> Number:
    if not isinstance(value, Scalar) and not isinstance(other, Scalar):
        return negate(b, binary(b, ast.FloorDiv, -value, other))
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


@lowers(asc.Field)
def _field(b: Builder, dtype: asc.DataType, default: Any, name: Any, enum: Any) -> Member:
    if isinstance(default, Scalar) or dtype == asc.int4:
        raise Refusal("A Field has a dtype of whole bytes, and a plain number as its default.")
    return Member(dtype.element, default)


def _struct_field(struct_cls: Class, *, name: str | None = None) -> None: ...


@lowers(asc.StructField, like=_struct_field)
def _nested(b: Builder, struct_cls: Class, name: Any) -> Member:
    if not struct_cls.is_struct:
        raise Refusal(f"StructField takes a subclass of asc.Struct, which {struct_cls.name} is not.")
    return Member(struct_cls, None)


@lowers(asc.trap)
def _trap(b: Builder) -> None:
    b.emit(Code.TRAP, message="The kernel called trap().")


def _fold(b: Builder, op: type[ast.AST], value: Any, start: int) -> Number:
    return reduce(lambda total, item: binary(b, op, total, item), _numbers((start, *items_of(b, value))))


lowers(asc.get_block_idx)(lambda b: Scalar(BLOCK_INDEX, DType.INT64))
lowers(asc.get_block_num)(lambda b: Scalar(BLOCK_COUNT, DType.INT64))
lowers(asc.number)(lambda b, value, dtype: typed(b, value, dtype.element))
lowers(asc.ConstExpr, like=_one)(lambda b, value: value)
lowers(logical_and)(lambda b, value, other: binary(b, ast.BitAnd, truth(b, value), truth(b, other)))
lowers(logical_or)(lambda b, value, other: binary(b, ast.BitOr, truth(b, value), truth(b, other)))
lowers(bool, like=_one_number)(truth)
lowers(min, like=_many)(lambda b, values: _extreme(b, ast.Lt, values))
lowers(max, like=_many)(lambda b, values: _extreme(b, ast.Gt, values))
lowers(sum, like=_one)(lambda b, value: _fold(b, ast.Add, value, 0))
lowers(math.prod, like=_one)(lambda b, value: _fold(b, ast.Mult, value, 1))
lowers(len, like=_one)(
    lambda b, value: b.read(value, "length") if is_a(value, asc.Array) else len(items_of(b, value))
)
lowers(tuple, list, like=_one)(lambda b, value: items_of(b, value))
lowers(reversed, like=_one)(lambda b, value: items_of(b, value)[::-1])
lowers(enumerate, like=_one)(lambda b, value: tuple(enumerate(items_of(b, value))))
lowers(zip, like=_many)(lambda b, values: tuple(zip(*(items_of(b, x) for x in values), strict=False)))
