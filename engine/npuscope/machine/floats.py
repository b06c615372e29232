"""Rounding, and the bits of the float types. A float64 holds every value of each of them exactly."""

import math

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.isa import RoundMode
from npuscope.support.jit import inlined

_MAGNITUDE = (1 << 63) - 1
_INFINITY = 0x7FF << 52


@inlined
def bits_of(number: float) -> int:
    return np.float64(number).view(np.int64)  # type: ignore[return-value]


@inlined
def float_of(bits: int) -> float:
    return np.int64(bits).view(np.float64)


@inlined
def power_of_two(exponent: int) -> float:
    return float_of((exponent + 1023) << 52)


@inlined
def format_of(dtype: int) -> tuple[int, int]:
    """The fraction bits and the exponent bias of float16, bfloat16 or float32."""
    if dtype == DType.FLOAT16:
        return 10, 15
    return (7 if dtype == DType.BFLOAT16 else 23), 127


@inlined
def largest(dtype: int) -> float:
    fraction, bias = format_of(dtype)
    return (2.0 - power_of_two(-fraction)) * power_of_two(bias)


@inlined
def from_16_bits(bits: int, fraction: int, bias: int) -> float:
    """Without branches, so that loops over it vectorise."""
    magnitude = bits & 0x7FFF
    rebias = (1023 - bias) << 52
    widened = (magnitude << (52 - fraction)) + rebias
    subnormal = bits_of(float_of(widened + (1 << 52)) - power_of_two(1 - bias))
    widened = subnormal if magnitude < (1 << fraction) else widened
    widened = widened | _INFINITY if magnitude >= ((2 * bias + 1) << fraction) else widened
    return float_of(widened | ((bits & 0x8000) << 48))


@inlined
def to_16_bits(number: float, fraction: int, bias: int) -> int:
    """Rounds to nearest, ties to even, without branches."""
    bits = bits_of(number)
    magnitude = bits & _MAGNITUDE
    dropped = 52 - fraction
    rounded = magnitude + (1 << (dropped - 1)) - 1 + ((magnitude >> dropped) & 1)
    narrowed = (rounded - ((1023 - bias) << 52)) >> dropped
    # Adding a number whose last place is the smallest subnormal makes the processor do the rounding.
    anchor = power_of_two(dropped + 1 - bias)
    subnormal = bits_of(float_of(magnitude) + anchor) - bits_of(anchor)
    infinity = (2 * bias + 1) << fraction
    narrowed = subnormal if magnitude < ((1024 - bias) << 52) else narrowed
    narrowed = infinity if magnitude >= ((1024 + bias) << 52) else narrowed
    narrowed = infinity | (1 << (fraction - 1)) if magnitude > _INFINITY else narrowed
    return narrowed | ((bits >> 48) & 0x8000)


@inlined
def round_whole(number: float, mode: int) -> float:
    if mode == RoundMode.CAST_FLOOR:
        return np.floor(number)
    if mode == RoundMode.CAST_CEIL:
        return np.ceil(number)
    if mode <= RoundMode.CAST_RINT:
        return np.rint(number)
    whole = np.trunc(number)
    if mode == RoundMode.CAST_ROUND:
        away = abs(number - whole) >= 0.5
    else:
        away = mode == RoundMode.CAST_ODD and whole != number and np.trunc(whole / 2) * 2 == whole
    return whole + math.copysign(1.0, number) if away else whole


@inlined
def round_to(number: float, dtype: int, mode: int) -> float:
    """The value of a narrower float type that a rounding mode picks."""
    if dtype == DType.FLOAT64 or not math.isfinite(number):
        return number
    fraction, bias = format_of(dtype)
    exponent = ((bits_of(number) & _MAGNITUDE) >> 52) - 1023
    last_place = power_of_two(max(exponent, 1 - bias) - fraction)
    rounded = round_whole(number / last_place, mode) * last_place
    if abs(rounded) <= largest(dtype):
        return rounded
    towards_zero = RoundMode.CAST_FLOOR if number > 0 else RoundMode.CAST_CEIL
    stays_finite = mode == towards_zero or mode >= RoundMode.CAST_TRUNC
    return math.copysign(largest(dtype) if stays_finite else math.inf, number)


@inlined
def decode_float(bits: int, dtype: int) -> float:
    if dtype == DType.FLOAT64:
        return float_of(bits)
    if dtype == DType.FLOAT32:
        return np.float64(np.uint32(bits & 0xFFFFFFFF).view(np.float32))
    fraction, bias = format_of(dtype)
    return from_16_bits(bits, fraction, bias)


@inlined
def encode_float(number: float, dtype: int, mode: int) -> int:
    rounded = round_to(number, dtype, mode)
    if dtype == DType.FLOAT64:
        return bits_of(rounded)
    if dtype == DType.FLOAT32:
        return np.int64(np.float32(rounded).view(np.uint32))  # type: ignore[return-value]
    fraction, bias = format_of(dtype)
    return to_16_bits(rounded, fraction, bias)
