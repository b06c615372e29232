"""The 950's floats of 8 and 4 bits, as tables. Each has a row, by its number from FIRST."""

import math

import ml_dtypes
import numpy as np

from npuscope.dtypes import DType

FIRST = DType.FLOAT8_E4M3FN.value
_SMALL = [dtype for dtype in DType if dtype >= FIRST]
_HIFLOAT_NAN, _HIFLOAT_INFINITY = 0x80, 0x6F


def _hifloat(code: int) -> float:
    """After the sign, a prefix says how many bits the exponent has. The fraction has the rest."""
    sign, rest = -1 if code >> 7 else 1, code & 0x7F
    if rest == 0:
        return math.nan if code == _HIFLOAT_NAN else 0.0
    if rest == _HIFLOAT_INFINITY:
        return sign * math.inf
    if rest < 8:
        return sign * 2.0 ** (rest - 23)
    exponent_bits = 0 if rest < 16 else 1 if rest < 32 else 1 + (rest >> 5)
    fraction_bits = min(5 - exponent_bits, 3)
    exponent = 0
    if exponent_bits:
        # Its first bit is its sign, which stands in the place of a leading 1.
        field, leading = rest >> fraction_bits & ((1 << exponent_bits) - 1), 1 << (exponent_bits - 1)
        exponent = -field if field & leading else field | leading
    return sign * 2.0**exponent * (1 + rest % (1 << fraction_bits) / (1 << fraction_bits))


def _values(dtype: DType) -> list[float]:
    if dtype is DType.HIFLOAT8:
        return [_hifloat(code) for code in range(256)]
    if dtype is DType.FLOAT4_E1M2:
        return [math.copysign(code % 8 / 4, 7.5 - code % 16) for code in range(256)]
    kind = ml_dtypes.float4_e2m1fn if dtype is DType.FLOAT4_E2M1 else dtype.numpy
    codes = (np.arange(256) % (1 << dtype.bits)).astype(np.uint8)
    with np.errstate(invalid="ignore"):
        return list(codes.view(kind).astype(np.float64))


VALUES = np.array([_values(dtype) for dtype in _SMALL])
"""By row and code."""

STEPS = np.zeros((len(_SMALL), 256))
"""The finite magnitudes in rising order, and then the one that would come next, where rounding overflows."""
CODES = np.zeros((len(_SMALL), 256), np.uint8)
LAST = np.zeros(len(_SMALL), np.int64)
"""The place of the largest magnitude."""
for _row, _dtype in enumerate(_SMALL):
    _own = VALUES[_row, : 1 << _dtype.bits]
    _codes = np.flatnonzero(np.isfinite(_own) & ~np.signbit(_own))
    _codes, LAST[_row] = _codes[np.argsort(_own[_codes])], len(_codes) - 1
    CODES[_row, : len(_codes)], STEPS[_row, : len(_codes)] = _codes, _own[_codes]
    _largest, _before = _own[_codes[-1]], _own[_codes[-2]]
    STEPS[_row, len(_codes)] = 1.5 * _largest if _dtype is DType.HIFLOAT8 else 2 * _largest - _before

# E4M3 overflows to NaN. Those of 4 bits have neither that nor infinity.
OVERFLOW = np.array([0x7F, 0x7C, 0xFF, _HIFLOAT_INFINITY, 7, 7])
NAN = np.array([0x7F, 0x7F, 0xFF, _HIFLOAT_NAN, 0, 0])
