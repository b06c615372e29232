"""What each elementwise operation computes: from the lanes A, B and C (the old destination) into OUT."""

import math
from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.call import Option
from npuscope.machine.floats import bits_of, float_of, format_of, largest, power_of_two, round_whole
from npuscope.machine.isa import Op
from npuscope.machine.state import ACTIVE, CORE, LANES_A, LANES_B, LANES_C, LANES_OUT, STAGE, Outcome
from npuscope.machine.trace import FORM
from npuscope.machine.units.cast import cast_lanes
from npuscope.machine.units.convert import round_lanes
from npuscope.machine.units.library import apply_function
from npuscope.machine.units.memory import move_bytes, shift_in_zeros, size_of
from npuscope.support.jit import inlined, routine, view

_SIGN = -(1 << 63)


@inlined
def maximum(a: float, b: float) -> float:
    """NaN propagates, and +0 is above -0."""
    larger = float_of(bits_of(a) & bits_of(b)) if a == b else b
    return a if (a > b) | (a != a) else larger


@inlined
def order_bias(dtype: int) -> int:
    """XOR this into integer lanes to compare them: uint64 does not fit an int64's order."""
    return _SIGN if dtype == DType.UINT64 else 0


@inlined
def _rarer_float(op: int, a: float, b: float, c: float) -> float:
    if op == Op.EXP:
        return math.exp(a)
    if op == Op.LN:
        return math.log(a)
    if op == Op.SQRT:
        return math.sqrt(a)
    if op == Op.RSQRT:
        return 1.0 / math.sqrt(a)
    if op == Op.RECIPROCAL:
        return 1.0 / a
    if op == Op.ABS:
        return abs(a)
    if op == Op.NEG:
        return -a
    if op == Op.LEAKY_RELU:
        return a if a >= 0 else a * b
    return a * c + b


@routine(int, int, int)
def float_arithmetic(scratch: int, op: int, count: int) -> int:
    a, b = view(scratch + LANES_A, count, np.float64), view(scratch + LANES_B, count, np.float64)
    c, out = view(scratch + LANES_C, count, np.float64), view(scratch + LANES_OUT, count, np.float64)
    if op == Op.ADD:
        for i in range(count):
            out[i] = a[i] + b[i]
    elif op == Op.SUB:
        for i in range(count):
            out[i] = a[i] - b[i]
    elif op == Op.MUL:
        for i in range(count):
            out[i] = a[i] * b[i]
    elif op == Op.DIV:
        for i in range(count):
            out[i] = a[i] / b[i]
    elif op == Op.MAX:
        for i in range(count):
            out[i] = maximum(a[i], b[i])
    elif op == Op.MIN:
        for i in range(count):
            out[i] = -maximum(-a[i], -b[i])
    elif op == Op.MUL_ADD_DST:
        for i in range(count):
            out[i] = a[i] * b[i] + c[i]
    else:
        for i in range(count):
            out[i] = _rarer_float(op, a[i], b[i], c[i])
    return 0


@inlined
def divide_towards_zero(a: Any, b: Any) -> Any:
    quotient = np.int64(np.uint64(abs(a)) // np.uint64(abs(b)))
    return -quotient if (a < 0) != (b < 0) else quotient


@inlined
def _divide(a: int, b: int, dtype: int) -> int:
    """Division by zero is assumed to give all ones."""
    if b == 0:
        return -1
    if dtype == DType.UINT64:
        return np.int64(np.uint64(a) // np.uint64(b))  # type: ignore[return-value]
    return divide_towards_zero(a, b)


@inlined
def _rarer_integer(op: int, a: int, b: int, c: int, dtype: int) -> int:
    bias = order_bias(dtype)
    if op == Op.MAX:
        return max(a ^ bias, b ^ bias) ^ bias
    if op == Op.MIN:
        return min(a ^ bias, b ^ bias) ^ bias
    if op == Op.AND:
        return a & b
    if op == Op.OR:
        return a | b
    if op == Op.XOR:
        return a ^ b
    if op == Op.NOT:
        return ~a
    if op == Op.ABS:
        return abs(a)
    if op == Op.NEG:
        return -a
    if op == Op.DIV:
        return _divide(a, b, dtype)
    if op == Op.RECIPROCAL:
        return _divide(1, a, dtype)
    return a * b + c if op == Op.MUL_ADD_DST else a * c + b


@routine(int, int, int, int)
def integer_arithmetic(scratch: int, op: int, count: int, dtype: int) -> int:
    a, b = view(scratch + LANES_A, count, np.int64), view(scratch + LANES_B, count, np.int64)
    c, out = view(scratch + LANES_C, count, np.int64), view(scratch + LANES_OUT, count, np.int64)
    if op == Op.ADD:
        for i in range(count):
            out[i] = a[i] + b[i]
    elif op == Op.SUB:
        for i in range(count):
            out[i] = a[i] - b[i]
    elif op == Op.MUL:
        for i in range(count):
            out[i] = a[i] * b[i]
    else:
        for i in range(count):
            out[i] = _rarer_integer(op, a[i], b[i], c[i], dtype)
    return 0


@inlined
def _shift(scratch: int, form: Any, count: int) -> int:
    a, out = view(scratch + LANES_A, count, np.int64), view(scratch + LANES_OUT, count, np.int64)
    active = view(scratch + ACTIVE, count, np.uint8)
    distances, signed = view(scratch + LANES_B, count, np.int64), form.dtype >= DType.INT4
    if form.arithmetic == Op.SHIFT_LEFT:
        # Huawei describes a signed shift both as keeping the sign bit and as a plain shift.
        sign = 1 << (8 * size_of(form.dtype) - 1) if signed else 0
        disputed = 0
        for i in range(count):
            plain = a[i] << (distances[i] & 63) if 0 <= distances[i] < 64 else 0
            out[i] = (plain & ~sign) | (a[i] & sign)
            disputed |= (plain ^ out[i]) * active[i]
        return Outcome.NOTICE.value if disputed else Outcome.FINE.value
    rounds = form.options & Option.ROUND.value
    for i in range(count):
        within = 0 <= distances[i] < 64
        distance = distances[i] if within else 63
        round_up = 1 if rounds and distance > 0 else 0
        if signed:
            out[i] = (a[i] >> distance) + ((a[i] >> (distance - round_up)) & round_up)
        else:
            out[i] = shift_in_zeros(a[i], distance) if within else 0
    return Outcome.FINE.value


@inlined
def _compare(scratch: int, form: Any, count: int) -> None:
    """`accepts` has a bit for each outcome that gives 1: less, equal, greater, unordered."""
    out = view(scratch + LANES_OUT, count, np.int64)
    accepts = form.accepts
    if form.dtype >= DType.FLOAT16:
        x, y = view(scratch + LANES_A, count, np.float64), view(scratch + LANES_B, count, np.float64)
        for i in range(count):
            outcome = 1 if x[i] < y[i] else 2 if x[i] == y[i] else 4 if x[i] > y[i] else 8
            out[i] = outcome & accepts != 0
    else:
        a, b = view(scratch + LANES_A, count, np.int64), view(scratch + LANES_B, count, np.int64)
        bias = order_bias(form.dtype)
        for i in range(count):
            outcome = 1 if a[i] ^ bias < b[i] ^ bias else 2 if a[i] == b[i] else 4
            out[i] = outcome & accepts != 0


@routine(int, int, int)
def _flush_subnormals(lanes: int, count: int, dtype: int) -> int:
    values = view(lanes, count, np.float64)
    smallest = power_of_two(1 - format_of(dtype)[1])
    for i in range(count):
        values[i] = values[i] * 0.0 if abs(values[i]) < smallest else values[i]
    return 0


@inlined
def _saturate(scratch: int, form: Any, count: int) -> None:
    if form.dtype >= DType.FLOAT16:
        values, limit = view(scratch + LANES_OUT, count, np.float64), largest(form.dtype)
        for i in range(count):
            values[i] = 0.0 if values[i] != values[i] else min(max(values[i], -limit), limit)
        return
    out, signed = view(scratch + LANES_OUT, count, np.int64), form.dtype >= DType.INT4
    highest = (1 << (8 * size_of(form.dtype) - signed)) - 1
    # The product of two uint32 may itself have wrapped.
    wraps = not signed and form.arithmetic == Op.MUL
    for i in range(count):
        out[i] = highest if wraps and out[i] < 0 else min(max(out[i], ~highest * signed), highest)


@inlined
def _later_steps(core: Any, form: Any, count: int) -> None:
    """Of a compound instruction. AddDeqRelu has its scale in C."""
    scratch = core.scratch
    round_lanes(scratch + LANES_OUT, scratch + STAGE, count, form.src_dtype if form.casts else form.dtype)
    if form.casts:
        move_bytes(scratch + LANES_A, scratch + LANES_OUT, 8 * count)
        if form.op == Op.ADD_DEQ_RELU:
            move_bytes(scratch + LANES_B, scratch + LANES_C, 8)
        cast_lanes(core, form, count)
    reals, integers = view(scratch + LANES_OUT, count, np.float64), view(scratch + LANES_OUT, count, np.int64)
    for i in range(count if form.then else 0):
        if form.dtype >= DType.FLOAT16:
            x = reals[i]
            reals[i] = (
                maximum(x, 0.0) if form.then == Op.RELU else abs(x) if form.then == Op.ABS else math.exp(x)
            )
        elif form.dtype >= DType.INT4:
            integers[i] = max(integers[i], 0) if form.then == Op.RELU else abs(integers[i])


@routine(CORE, FORM, int)
def compute(core: Any, form: Any, count: int) -> int:
    scratch, op = core.scratch, form.arithmetic
    outcome = Outcome.FINE.value
    if form.flush:
        _flush_subnormals(scratch + LANES_A, count, form.dtype)
        _flush_subnormals(scratch + LANES_B, count, form.dtype)
    if op == Op.COPY or op == Op.DUPLICATE:
        move_bytes(scratch + LANES_OUT, scratch + (LANES_A if op == Op.COPY else LANES_B), 8 * count)
    elif op == Op.SELECT:
        a, b = view(scratch + LANES_A, count, np.int64), view(scratch + LANES_B, count, np.int64)
        picks, out = view(scratch + LANES_C, count, np.int64), view(scratch + LANES_OUT, count, np.int64)
        for i in range(count):
            out[i] = b[i] ^ ((a[i] ^ b[i]) & -(picks[i] & 1))
    elif op == Op.COMPARE:
        _compare(scratch, form, count)
    elif op == Op.CAST:
        cast_lanes(core, form, count)
    elif op == Op.SHIFT_LEFT or op == Op.SHIFT_RIGHT:
        outcome = _shift(scratch, form, count)
    elif op == Op.TRUNCATE:
        given, whole = (
            view(scratch + LANES_A, count, np.float64),
            view(scratch + LANES_OUT, count, np.float64),
        )
        for i in range(count):
            whole[i] = round_whole(given[i], form.mode)
    elif op >= Op.SIN:
        apply_function(scratch, form, count)
    elif form.src_dtype >= DType.FLOAT16:
        float_arithmetic(scratch, op, count)
    else:
        integer_arithmetic(scratch, op, count, form.src_dtype)
    if form.then or form.casts:
        _later_steps(core, form, count)
    if form.flush:
        _flush_subnormals(scratch + LANES_OUT, count, form.dtype)
    if form.saturate:
        _saturate(scratch, form, count)
    return outcome
