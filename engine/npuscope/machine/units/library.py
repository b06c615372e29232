"""What the calls of Huawei's library compute: functions of lanes, Broadcast, sorting, and junk in scratch."""

import math
from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.call import Option
from npuscope.machine.isa import PAIR, Op, Operands
from npuscope.machine.state import CORE, LANES_A, LANES_B, LANES_OUT, Outcome
from npuscope.machine.trace import FORM
from npuscope.machine.units.memory import move_bytes, size_of, ub_at
from npuscope.support.jit import inlined, routine, view

_GELU_SCALE = 2 * math.sqrt(2 / math.pi)


@inlined
def _function(op: int, x: float, y: float) -> Any:
    if op == Op.SIN:
        return math.sin(x)
    if op == Op.COS:
        return math.cos(x)
    if op == Op.TAN:
        return math.tan(x)
    if op == Op.ASIN:
        return math.asin(x)
    if op == Op.ACOS:
        return math.acos(x)
    if op == Op.ATAN:
        return math.atan(x)
    if op == Op.SINH:
        return math.sinh(x)
    if op == Op.COSH:
        return math.cosh(x)
    if op == Op.TANH:
        return math.tanh(x)
    if op == Op.ASINH:
        return math.asinh(x)
    if op == Op.ACOSH:
        return math.acosh(x)
    if op == Op.ATANH:
        return math.atanh(x)
    if op == Op.ERF:
        return math.erf(x)
    if op == Op.ERFC:
        return math.erfc(x)
    if op == Op.LGAMMA:
        return math.lgamma(x)
    if op == Op.LOG2:
        return math.log2(x)
    if op == Op.LOG10:
        return math.log10(x)
    if op == Op.SIGMOID or op == Op.SILU or op == Op.GELU:
        # Gelu is the tanh approximation, written as a sigmoid.
        exponent = _GELU_SCALE * (x + 0.044715 * x * x * x) if op == Op.GELU else x
        return (1.0 if op == Op.SIGMOID else x) / (1.0 + math.exp(-exponent))
    if op == Op.SIGN:
        return 1.0 if x > 0 else -1.0 if x < 0 else 0.0
    if op == Op.FLOOR:
        return np.floor(x)
    if op == Op.CEIL:
        return np.ceil(x)
    if op == Op.ROUND:
        return np.rint(x)
    if op == Op.TRUNC or op == Op.FRAC:
        return np.trunc(x) if op == Op.TRUNC else x - np.trunc(x)
    if op == Op.POWER:
        return math.pow(x, y)
    return np.fmod(x, y) if op == Op.FMOD else math.hypot(x, y)


@inlined
def _integer_power(base: int, exponent: int) -> int:
    """It wraps. A negative exponent gives the quotient towards zero."""
    if exponent < 0:
        return (base if exponent & 1 else 1) if abs(base) == 1 else 0
    power = 1
    while exponent:
        power, base, exponent = power * base if exponent & 1 else power, base * base, exponent >> 1
    return power


@routine(int, FORM, int)
def apply_function(scratch: int, form: Any, count: int) -> int:
    first, second = (LANES_B, LANES_A) if form.mode == Operands.SCALAR_TENSOR else (LANES_A, LANES_B)
    if form.dtype >= DType.FLOAT16:
        x, y = view(scratch + first, count, np.float64), view(scratch + second, count, np.float64)
        reals = view(scratch + LANES_OUT, count, np.float64)
        for i in range(count):
            reals[i] = _function(form.arithmetic, x[i], y[i])
    else:
        a, b = view(scratch + first, count, np.int64), view(scratch + second, count, np.int64)
        integers = view(scratch + LANES_OUT, count, np.int64)
        for i in range(count):
            integers[i] = _integer_power(a[i], b[i])
    return 0


@inlined
def _fill_with_junk(core: Any, start: int, nbytes: int) -> None:
    spoilt = view(ub_at(core, start, nbytes), nbytes, np.uint8)
    for byte in range(nbytes):
        spoilt[byte] = 0xCD


@routine(CORE, FORM)
def spoil_scratch(core: Any, form: Any) -> int:
    """What the library leaves there is unspecified, so a kernel that relies on it must go wrong."""
    for offset in range(0, form.src2_bytes, form.scratch_pitch):
        _fill_with_junk(core, form.src2 + offset, form.scratch_piece)
    if form.options & Option.REUSE_SOURCE.value:
        _fill_with_junk(core, form.src0, form.src0_bytes)
    return Outcome.FINE.value


@inlined
def sort_rank(word: int, size: int) -> int:
    """A number that orders the scores in the low bytes of words, with both zeros equal."""
    sign = 1 << (8 * size - 1)
    return -(word & (sign - 1)) if word & sign else word & (sign - 1)


@inlined
def score_at(core: Any, form: Any, index: int, size: int) -> int:
    return view(ub_at(core, form.src0 + index * size, size), 1, np.uint32)[0] & ((1 << 8 * size) - 1)


@inlined
def _sort(core: Any, form: Any, first: int, count: int, size: int) -> None:
    """Descending and stable: a Shell sort of each rank with its place, in the destination itself."""
    pairs = view(ub_at(core, form.dst + first * PAIR, count * PAIR), count, np.int64)
    for i in range(count):
        pairs[i] = -sort_rank(score_at(core, form, first + i, size), size) << 32 | i
    gap = count
    while gap > 1:
        gap = max(gap * 5 // 11, 1)
        for i in range(gap, count):
            key, at = pairs[i], i
            while at >= gap and pairs[at - gap] > key:
                pairs[at], at = pairs[at - gap], at - gap
            pairs[at] = key
    indices = view(ub_at(core, form.src1 + 4 * first, 4 * count), count, np.int32)
    for i in range(count):
        place = pairs[i] & 0xFFFFFFFF
        pairs[i] = np.int64(indices[place]) << 32 | score_at(core, form, first + place, size)


@inlined
def _merge(core: Any, form: Any, size: int) -> None:
    """From the back, so that the first list may already be in the destination."""
    left, right = form.src0_bytes // PAIR, form.src1_bytes // PAIR
    first = view(ub_at(core, max(form.src0, 0), form.src0_bytes), left, np.int64)
    second = view(ub_at(core, max(form.src1, 0), form.src1_bytes), right, np.int64)
    merged = view(ub_at(core, form.dst, form.dst_bytes), left + right, np.int64)
    while left or right:
        if not right or (left and sort_rank(first[left - 1], size) < sort_rank(second[right - 1], size)):
            left -= 1
            merged[left + right] = first[left]
        else:
            right -= 1
            merged[left + right] = second[right]


@routine(CORE, FORM)
def rearrange(core: Any, form: Any) -> int:
    size = size_of(form.dtype)
    if form.op == Op.BROADCAST:
        row = form.round_lanes * size
        for copy in range(form.dst_bytes // row):
            source = ub_at(core, form.src0 + copy // form.rounds * row, row)
            move_bytes(ub_at(core, form.dst + copy * row, row), source, row)
    elif form.op == Op.MRG_SORT:
        _merge(core, form, size)
    else:
        for first in range(0, form.active_lanes, form.round_lanes):
            _sort(core, form, first, min(form.round_lanes, form.active_lanes - first), size)
    return Outcome.FINE.value
