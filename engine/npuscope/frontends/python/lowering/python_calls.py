"""The built-ins of Python, and the functions of `math`, that kernels may call."""

import ast
import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

from npuscope import language as asc
from npuscope.dtypes import DType
from npuscope.frontends.python import bounds, flow
from npuscope.frontends.python.arithmetic import binary, choose, compare, convert, negate, truth
from npuscope.frontends.python.builder import Builder
from npuscope.frontends.python.bytecode import FLOAT_COST, Code
from npuscope.frontends.python.lowering.dispatch import fold, lowers
from npuscope.frontends.python.values import Counting, Number, Refusal, Scalar, describe, is_a, is_number
from npuscope.frontends.words import tr_later
from npuscope.support.translation import tr

_CONVERSIONS = (bool, float, int, list, tuple)
_FUNCTIONS = (abs, enumerate, len, max, min, range, reversed, round, sum, zip)
PYTHON_BUILT_INS = {each.__name__: each for each in (*_CONVERSIONS, *_FUNCTIONS)}
_MOST_DIGITS = 400
"""More than any constant has. Rounding to a place far past them would take Python very long."""


def items_of(b: Builder, value: Any) -> Sequence[Any]:
    """The items of a sequence whose length is known at compile time."""
    if isinstance(value, Counting):
        if not (isinstance(value.start, int) and isinstance(value.stop, int) and isinstance(value.step, int)):
            raise Refusal(tr("This range must be known at compile time. Mark its bounds with asc.ConstExpr."))
        value = range(value.start, value.stop, value.step)
    if not isinstance(value, tuple | range | dict):
        raise Refusal(tr("A range or a sequence is needed here, not {value}.", value=describe(value)))
    if isinstance(value, range) and value[bounds.SEQUENCE_ITEMS :]:
        raise Refusal(
            tr(
                "At most {most:,} passes can be unrolled. Use a plain `for` over range.",
                most=bounds.SEQUENCE_ITEMS,
            )
        )
    b.spend(len(value))
    return tuple(value)


# Built-ins have no typed signature to bind arguments against, so these stand in.
def one_value(value: Any, /) -> None: ...
def _many(*values: Any) -> None: ...
def _one_number(value: float, /) -> None: ...
def _items_from(value: Any, /, start: int = 0) -> None: ...
def _added_to(value: Any, /, start: float = 0) -> None: ...
def _rounding(number: float, ndigits: int | None = None) -> None: ...
def _bounds(start: int, stop: int | None = None, step: int = 1, /) -> None: ...


@lowers(range, like=_bounds)
def _range(b: Builder, start: Any, stop: Any, step: Any) -> Counting:
    given = (0, start, 1) if stop is None else (start, stop, step)
    start, stop, step = (x if isinstance(x, Scalar) else convert(b, x, DType.INT64) for x in given)
    if step == 0:
        raise Refusal(tr("The step of a range must not be zero."))
    if isinstance(step, Scalar):
        moves, stands = flow.branch(b, truth(b, step))
        flow.join(b, stands)
        b.emit(Code.TRAP, message=tr_later("The step of this range is zero."))
        flow.join(b, moves)
    return Counting(start, stop, step)


def _numbers(values: Sequence[Any]) -> Sequence[Any]:
    if not values or not all(map(is_number, values)):
        raise Refusal(
            tr("This takes numbers, and at least one. For tensors, use the call of that name in asc.")
        )
    return values


def extreme(b: Builder, op: type[ast.AST], values: tuple[Any, ...]) -> Number:
    """`min` for ast.Lt, and `max` for ast.Gt."""
    numbers = _numbers(items_of(b, values[0]) if len(values) == 1 else values)
    return reduce(lambda best, other: choose(b, compare(b, op, other, best), other, best), numbers)


@lowers(abs, like=_one_number)
def _abs(b: Builder, value: Number) -> Number:
    if not isinstance(value, Scalar):
        return abs(value)
    if value.dtype.is_float:
        return b.compute(value.dtype, Code.AND, value, (1 << 63) - 1, cost=FLOAT_COST)
    return choose(b, compare(b, ast.Lt, value, 0), negate(b, value), value)


@lowers(int, like=_one_number)
def _int(b: Builder, value: Number) -> Number:
    return convert(b, value, DType.INT64) if isinstance(value, Scalar) else fold(int, [value], {})


@lowers(round, like=_rounding)
def _round(b: Builder, number: Number, ndigits: Any) -> Number:
    if isinstance(ndigits, int):
        ndigits = max(-_MOST_DIGITS, min(ndigits, _MOST_DIGITS))
    return fold(round, [number] if ndigits is None else [number, ndigits], {})


@lowers(len, like=one_value)
def _len(b: Builder, value: Any) -> int:
    if is_a(value, asc.BaseTensor):
        raise Refusal(tr("len does not take a tensor. Call its get_size."))
    return b.read(value, "length") if is_a(value, asc.Array) else len(items_of(b, value))


@lowers(enumerate, like=_items_from)
def _enumerate(b: Builder, value: Any, start: Number) -> tuple[Any, ...]:
    return tuple((binary(b, ast.Add, start, index), item) for index, item in enumerate(items_of(b, value)))


@lowers(float, like=one_value)
def as_float(b: Builder, value: Any) -> Number:
    if isinstance(value, Scalar):
        return value if value.dtype.is_float else convert(b, value, DType.FLOAT32)
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise Refusal(tr("{value} cannot be converted to a float.", value=describe(value))) from None


@lowers(math.sqrt, like=_one_number)
def _sqrt(b: Builder, value: Number) -> Number:
    real = as_float(b, value)
    if not isinstance(real, Scalar):
        return math.sqrt(real) if real >= 0 else math.nan
    return convert(b, b.compute(DType.FLOAT64, Code.FLOAT_SQRT, real, cost=FLOAT_COST), real.dtype)


def _total(b: Builder, op: type[ast.AST], value: Any, start: Number) -> Number:
    return reduce(lambda total, item: binary(b, op, total, item), _numbers((start, *items_of(b, value))))


lowers(bool, like=_one_number)(truth)
lowers(min, like=_many)(lambda b, values: extreme(b, ast.Lt, values))
lowers(max, like=_many)(lambda b, values: extreme(b, ast.Gt, values))
lowers(sum, like=_added_to)(lambda b, value, start: _total(b, ast.Add, value, start))
lowers(math.prod, like=one_value)(lambda b, value: _total(b, ast.Mult, value, 1))
lowers(tuple, list, like=one_value)(lambda b, value: items_of(b, value))
lowers(reversed, like=one_value)(lambda b, value: items_of(b, value)[::-1])
lowers(zip, like=_many)(lambda b, values: tuple(zip(*(items_of(b, x) for x in values), strict=False)))
