"""Runs `Fp32ToBf16R` and `IsInteger` on all 2³² float32 inputs, and counts where they depart from IEEE 754.

The helpers are npuscope's own functions, compiled by numba. ml_dtypes and NumPy are the judges.
"""

import sys
import time
from collections import Counter
from typing import Any

import ml_dtypes
import numba
import numpy as np
from numpy.typing import NDArray

from npuscope.tileop.helpers import are_integer_bits, bf16_bits

PIECE = 1 << 16
EXPECTED = {
    "normal: inputs": 4_261_412_864,
    "normal: wrong": 0,
    "normal: rightly overflow to infinity": 65_536,
    "zero or infinity: inputs": 4,
    "zero or infinity: wrong": 0,
    "subnormal: inputs": 16_777_214,
    "subnormal: wrong": 16_711_678,
    "subnormal: flushed, should stay subnormal": 16_646_142,
    "subnormal: flushed, should become normal": 65_536,
    "NaN: inputs": 16_777_214,
    "NaN: wrong": 131_070,
    "NaN: become infinity": 131_070,
    "IsInteger: wrong": 0,
}

to_bf16 = numba.vectorize(["uint16(uint32)"])(bf16_bits)
is_integer = numba.vectorize(["boolean(uint32)"])(are_integer_bits)


def judge(bits: NDArray[np.uint32]) -> dict[str, Any]:
    """For each count, which of these inputs it includes. They share a sign and an exponent."""
    values = bits.view(np.float32)
    found, ieee = to_bf16(bits), values.astype(ml_dtypes.bfloat16).view(np.uint16)
    wrong, size, ieee_size = found != ieee, found & 0x7FFF, ieee & 0x7FFF
    counted = {"IsInteger: wrong": is_integer(bits) != (np.isfinite(values) & (np.trunc(values) == values))}
    exponent = int(bits[0]) >> 23 & 0xFF
    if 0 < exponent < 0xFF:
        return counted | {
            "normal: inputs": np.isfinite(values),
            "normal: wrong": wrong,
            "normal: rightly overflow to infinity": (size == 0x7F80) & ~wrong,
        }
    plain = bits & 0x7F_FFFF == 0
    counted |= {"zero or infinity: inputs": plain, "zero or infinity: wrong": plain & wrong}
    if exponent == 0:
        return counted | {
            "subnormal: inputs": ~plain,
            "subnormal: wrong": ~plain & wrong,
            "subnormal: flushed, should stay subnormal": wrong & (size == 0) & (ieee_size < 0x80),
            "subnormal: flushed, should become normal": wrong & (size == 0) & (ieee_size == 0x80),
        }
    # Any NaN is a right answer for a NaN.
    return counted | {
        "NaN: inputs": ~plain,
        "NaN: wrong": ~plain & (size <= 0x7F80),
        "NaN: become infinity": ~plain & (size == 0x7F80),
    }


def main() -> int:
    started, counts = time.perf_counter(), Counter[str]()
    low_bits = np.arange(PIECE, dtype=np.uint32)
    with np.errstate(all="ignore"):
        for first in range(0, 1 << 32, PIECE):
            counts.update({name: np.count_nonzero(mask) for name, mask in judge(first + low_bits).items()})
    print(f"{'':<44}{'counted':>15}{'documented':>15}")
    for name, expected in EXPECTED.items():
        print(
            f"{name:<44}{counts[name]:>15,}{expected:>15,} {'ok' if counts[name] == expected else 'DIFFERS'}"
        )
    print(f"{time.perf_counter() - started:.0f} s")
    return int(any(counts[name] != expected for name, expected in EXPECTED.items()))


if __name__ == "__main__":
    sys.exit(main())
