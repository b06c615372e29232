"""Scalar arithmetic: Python's on constants, and C's at run time."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from npuscope.dtypes import DType
from npuscope.frontends.parameters import limits_of
from npuscope.frontends.python import bounds
from npuscope.frontends.python.builder import Builder, as_int64
from npuscope.frontends.python.bytecode import FLOAT_COST, Code
from npuscope.frontends.python.values import Number, Refusal, Scalar, describe
from npuscope.machine.isa import RoundMode
from npuscope.support.translation import tr

Operator = type[ast.AST]

_BINARY: dict[Operator, tuple[str, Callable[[Any, Any], Any], Code | None, Code | None]] = {
    ast.Add: ("+", operator.add, Code.ADD, Code.FLOAT_ADD),
    ast.Sub: ("-", operator.sub, Code.SUB, Code.FLOAT_SUB),
    ast.Mult: ("*", operator.mul, Code.MUL, Code.FLOAT_MUL),
    ast.Div: ("/", operator.truediv, Code.DIVIDE, Code.FLOAT_DIVIDE),
    ast.FloorDiv: ("//", operator.floordiv, Code.DIVIDE, Code.FLOAT_DIVIDE),
    ast.Mod: ("%", operator.mod, Code.REMAINDER, None),
    ast.Pow: ("**", operator.pow, None, None),
    ast.LShift: ("<<", operator.lshift, Code.SHIFT_LEFT, None),
    ast.RShift: (">>", operator.rshift, Code.SHIFT_RIGHT, None),
    ast.BitAnd: ("&", operator.and_, Code.AND, None),
    ast.BitOr: ("|", operator.or_, Code.OR, None),
    ast.BitXor: ("^", operator.xor, Code.XOR, None),
}
_COMPARISONS: dict[Operator, tuple[Callable[[Any, Any], bool], Code, Code]] = {
    ast.Lt: (operator.lt, Code.LESS, Code.FLOAT_LESS),
    ast.LtE: (operator.le, Code.LESS_EQUAL, Code.FLOAT_LESS_EQUAL),
    ast.Eq: (operator.eq, Code.EQUAL, Code.FLOAT_EQUAL),
    ast.NotEq: (operator.ne, Code.NOT_EQUAL, Code.FLOAT_NOT_EQUAL),
}
_MIRRORED: dict[Operator, Operator] = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_UNSIGNED = {
    Code.DIVIDE: Code.DIVIDE_UNSIGNED,
    Code.REMAINDER: Code.REMAINDER_UNSIGNED,
    Code.SHIFT_RIGHT: Code.SHIFT_RIGHT_UNSIGNED,
}
_NEUTRAL = {Code.MUL: 1, Code.DIVIDE: 1} | dict.fromkeys(
    (Code.ADD, Code.SUB, Code.OR, Code.XOR, Code.SHIFT_LEFT, Code.SHIFT_RIGHT), 0
)
_COMMUTATIVE = (Code.ADD, Code.MUL, Code.AND, Code.OR, Code.XOR)
_STAY_IN_RANGE = (Code.AND, Code.OR, Code.XOR, Code.SHIFT_RIGHT, Code.REMAINDER)


def type_of(value: Number) -> DType:
    if isinstance(value, Scalar):
        return value.dtype
    if isinstance(value, bool):
        return DType.BOOL
    if isinstance(value, float):
        return DType.FLOAT32
    if _holds(DType.INT32, value):
        return DType.INT32
    return DType.INT64 if as_int64(value) == value else DType.UINT64


def wider(first: DType, second: DType) -> DType:
    """A float over an integer, then the more bits, then the unsigned."""
    if {first, second} == {DType.FLOAT16, DType.BFLOAT16}:
        return DType.FLOAT32
    return max(first, second, key=lambda t: (t.is_float, t is not DType.BOOL, t.size, not t.is_signed))


def covering(first: DType, second: DType) -> DType:
    """As `wider`, but a plain int keeps its sign beside a uint32."""
    return DType.INT64 if {first, second} == {DType.INT32, DType.UINT32} else wider(first, second)


def _holds(dtype: DType, value: float) -> bool:
    low, high = limits_of(dtype)
    return low <= value <= high


def as_in_pyasc(b: Builder, left: Number, right: Number) -> tuple[Number, Number]:
    """An operator's operands, both of the type of the first that is known only at run time.

    Pairs that pyasc refuses are left to widen, and one in which it would lose a fraction is refused.
    """
    first, other = (left, right) if isinstance(left, Scalar) else (right, left)
    if not isinstance(first, Scalar):
        return left, right
    dtype = first.dtype
    if isinstance(other, Scalar):
        converts = other.dtype.is_float == dtype.is_float or other.dtype.bits == dtype.bits
    else:
        converts = dtype.is_float or dtype is DType.BOOL or _holds(dtype, other)
    is_fraction = other.dtype.is_float if isinstance(other, Scalar) else other % 1 != 0
    if converts and is_fraction and not dtype.is_float:
        raise Refusal(
            tr(
                "pyasc works in the type of the first run-time operand, here {dtype}, and would cut "
                "{other} to a whole number. Write float(n) for the integer n, or start a sum at 0.0.",
                dtype=dtype,
                other=describe(other),
            )
        )
    return (convert(b, left, dtype), convert(b, right, dtype)) if converts else (left, right)


def _common_type(left: Number, right: Number) -> DType:
    """A constant takes the other side's type if it fits."""
    for typed, other in (left, right), (right, left):
        if isinstance(typed, Scalar) and not isinstance(other, Scalar):
            if typed.dtype.is_float or (isinstance(other, int) and _holds(typed.dtype, other)):
                return typed.dtype
            return covering(typed.dtype, type_of(other))
    return wider(type_of(left), type_of(right))


def convert(b: Builder, value: Number, dtype: DType) -> Number:
    """As a C cast. A constant integer stays a constant."""
    if dtype is DType.INT4:
        raise Refusal(tr("A scalar cannot be an int4. Reinterpret the tensor as int8."))
    if dtype is DType.BOOL:
        return truth(b, value)
    if not isinstance(value, Scalar):
        try:
            if dtype.is_float:
                return _rounded(b, float(value), dtype)
            low, high = limits_of(dtype)
            return (int(value) - low) % (high - low + 1) + low
        except (OverflowError, ValueError):
            raise Refusal(
                tr("{value} cannot be converted to {dtype}.", value=describe(value), dtype=dtype)
            ) from None
    if value.dtype is dtype:
        return value
    if dtype.is_float:
        if not value.dtype.is_float:
            value = b.compute(dtype, Code.TO_FLOAT, value, value.dtype is DType.UINT64, cost=FLOAT_COST)
        elif dtype.size > value.dtype.size:
            return Scalar(value.register, dtype)
        return _rounded(b, value, dtype)
    if value.dtype.is_float:
        return _wrapped(b, to_integer(b, value, dtype, RoundMode.CAST_TRUNC), dtype)
    (low, high), (least, most) = limits_of(dtype), limits_of(value.dtype)
    return Scalar(value.register, dtype) if low <= least and most <= high else _wrapped(b, value, dtype)


def typed(b: Builder, value: Number, dtype: DType) -> Scalar:
    converted = convert(b, value, dtype)
    return converted if isinstance(converted, Scalar) else Scalar(b.constant(converted), dtype)


def to_integer(b: Builder, value: Scalar, dtype: DType, mode: RoundMode) -> Scalar:
    is_u64 = dtype is DType.UINT64
    return b.compute(dtype if is_u64 else DType.INT64, Code.TO_INTEGER, value, is_u64, mode, cost=FLOAT_COST)


def _wrapped(b: Builder, value: Scalar, dtype: DType) -> Scalar:
    if dtype.bits == 64:
        return Scalar(value.register, dtype)
    if dtype.is_signed:
        return b.compute(dtype, Code.EXTEND_SIGN, value, 64 - dtype.bits, cost=0)
    return b.compute(dtype, Code.AND, value, limits_of(dtype)[1], cost=0)


def _rounded(b: Builder, value: Scalar | float, dtype: DType) -> Scalar:
    if dtype is DType.FLOAT64:
        return Scalar(b.operand(value), dtype)
    if dtype is DType.FLOAT32:
        return b.compute(dtype, Code.ROUND_FLOAT32, value, cost=0)
    return from_bits(b, b.compute(dtype, Code.ENCODE, value, dtype, RoundMode.CAST_RINT, cost=0), dtype)


def to_bits(b: Builder, value: Number, dtype: DType) -> Number:
    """The bits of `value` as a `dtype`, zero-extended."""
    value = convert(b, value, dtype)
    unsigned = dtype.unsigned
    if not dtype.is_float:
        return convert(b, value, unsigned)
    origin = b.origin.get(b.operand(value))
    if origin and origin.code is Code.DECODE and origin.b == b.constant(dtype):
        return Scalar(origin.a, unsigned)  # Keeps a NaN's payload.
    if dtype is DType.FLOAT64:
        return Scalar(b.operand(value), unsigned)
    return b.compute(unsigned, Code.ENCODE, value, dtype, RoundMode.CAST_RINT, cost=0)


def from_bits(b: Builder, bits: Scalar, dtype: DType) -> Scalar:
    """The `dtype` whose bits, zero-extended, are `bits`."""
    if dtype.is_float and dtype is not DType.FLOAT64:
        return b.compute(dtype, Code.DECODE, bits, dtype, cost=0)
    if dtype is DType.BOOL:
        return b.compute(dtype, Code.NOT_EQUAL, bits, 0, cost=0)
    return _wrapped(b, bits, dtype) if dtype.is_signed else Scalar(bits.register, dtype)


def binary(b: Builder, op: Operator, left: Number, right: Number) -> Number:
    if op not in _BINARY:
        raise Refusal(tr("The @ operator is not supported: npuscope models the vector unit, not the Cube."))
    symbol, fold, integer_code, float_code = _BINARY[op]
    if not isinstance(left, Scalar) and not isinstance(right, Scalar):
        return _fold(op, symbol, fold, left, right)
    dtype = _common_type(left, right)
    code = float_code if dtype.is_float else integer_code
    if code is None:
        raise Refusal(
            tr(
                "{symbol} is not supported between {left} and {right}.",
                symbol=symbol,
                left=describe(left),
                right=describe(right),
            )
        )
    if dtype.is_float:
        operands = convert(b, left, dtype), convert(b, right, dtype)
        return _rounded(b, b.compute(dtype, code, *operands, cost=FLOAT_COST), dtype)
    if op in (ast.LShift, ast.RShift):
        dtype = type_of(left) if isinstance(left, Scalar) else dtype
    if dtype is DType.BOOL and code not in (Code.AND, Code.OR, Code.XOR):
        dtype = DType.INT64
    left = convert(b, left, dtype)
    if op not in (ast.LShift, ast.RShift):
        right = convert(b, right, dtype)
    if code in _COMMUTATIVE and not isinstance(left, Scalar):
        left, right = right, left
    if right == _NEUTRAL.get(code):
        return left
    may_trap = code in (Code.DIVIDE, Code.REMAINDER) and (isinstance(right, Scalar) or right == 0)
    exact_code = _UNSIGNED.get(code, code) if dtype is DType.UINT64 else code
    result = b.compute(dtype, exact_code, left, right, may_trap=may_trap)
    return result if code in _STAY_IN_RANGE else _wrapped(b, result, dtype)


def _fold(op: Operator, symbol: str, fold: Callable[[Any, Any], Any], left: Any, right: Any) -> Number:
    grows = op is ast.LShift or (op is ast.Pow and isinstance(left, int) and abs(left) > 1)
    if grows and right > bounds.INTEGER_BITS:
        raise _too_big()
    try:
        result = fold(left, right)
    except ZeroDivisionError:
        raise Refusal(tr("This divides by zero.")) from None
    except (TypeError, ValueError, OverflowError):
        result = None
    if not isinstance(result, int | float):
        raise Refusal(
            tr(
                "{left} {symbol} {right} has no value.",
                left=describe(left),
                symbol=symbol,
                right=describe(right),
            )
        )
    if isinstance(result, int) and result.bit_length() > bounds.INTEGER_BITS:
        raise _too_big()
    return result


def _too_big() -> Refusal:
    return Refusal(tr("This constant grows past {bits} bits.", bits=bounds.INTEGER_BITS))


def negate(b: Builder, value: Number) -> Number:
    if isinstance(value, Scalar) and value.dtype.is_float:
        return b.compute(value.dtype, Code.XOR, value, 1 << 63, cost=FLOAT_COST)
    return binary(b, ast.Sub, 0, value) if isinstance(value, Scalar) else -value


def compare(b: Builder, op: Operator, left: Number, right: Number) -> Scalar | bool:
    if op in _MIRRORED:
        op, left, right = _MIRRORED[op], right, left
    fold, integer_code, float_code = _COMPARISONS[op]
    if not isinstance(left, Scalar) and not isinstance(right, Scalar):
        return fold(left, right)
    dtype = _common_type(left, right)
    operands = [convert(b, side, dtype) for side in (left, right)]
    if dtype.is_float:
        return b.compute(DType.BOOL, float_code, *operands, cost=FLOAT_COST)
    if dtype is DType.UINT64 and op in (ast.Lt, ast.LtE):
        operands = [b.compute(dtype, Code.XOR, side, 1 << 63, cost=0) for side in operands]
    return b.compute(DType.BOOL, integer_code, *operands)


def truth(b: Builder, value: Number) -> Scalar | bool:
    if isinstance(value, Scalar):
        return value if value.dtype is DType.BOOL else compare(b, ast.NotEq, value, 0)
    return bool(value)


def choose(b: Builder, condition: Scalar | bool, if_true: Number, if_false: Number) -> Number:
    """One of two numbers that are both computed already."""
    if not isinstance(condition, Scalar):
        return if_true if condition else if_false
    dtype = _common_type(if_true, if_false)
    options = convert(b, if_true, dtype), convert(b, if_false, dtype)
    return b.compute(dtype, Code.SELECT, condition, *options)


def offset(b: Builder, base: Number, index: Number, scale: int) -> Number:
    """`base + index * scale` in 64 bits: one operation, as an addressing mode would make it."""
    base, index = convert(b, base, DType.INT64), convert(b, index, DType.INT64)
    if isinstance(index, Scalar) or (index and isinstance(base, Scalar)):
        return b.compute(DType.INT64, Code.OFFSET, base, index, scale)
    return binary(b, ast.Add, base, convert(b, index * scale, DType.INT64))
