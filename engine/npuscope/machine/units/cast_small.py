"""Casts from and to the floats of 8 and 4 bits, whose lanes hold their codes."""

from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.floats import bits_of, encode_float
from npuscope.machine.isa import RoundMode, Saturation
from npuscope.machine.small_floats import CODES, FIRST, LAST, NAN, OVERFLOW, STEPS, VALUES
from npuscope.machine.state import CORE, LANES_A, LANES_OUT
from npuscope.machine.trace import FORM
from npuscope.support.jit import inlined, routine, view


@inlined
def _hybrid_rounds_up(size: float, share: float, source: int) -> bool:
    """Far from 1, the source's lowest bits stand in for a random threshold."""
    if 0.125 <= size < 16:
        return share >= 0.5
    if size < 2.0**-23:
        return False
    if source == DType.FLOAT16:
        return np.int64(4 * share) >= 2 * (encode_float(size, source, 0) & 1) + 1  # type: ignore[return-value]
    return np.int64(16384 * share) >= (bits_of(size) >> 29) & 16383  # type: ignore[return-value]


@inlined
def _step_of(number: float, form: Any) -> int:
    """The place in STEPS that a number rounds to."""
    row, size, mode = form.dtype - FIRST, abs(number), form.mode
    low, high = 0, LAST[row] + 1
    if size >= STEPS[row, high]:
        return high
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if STEPS[row, middle] <= size else (low, middle)
    share = (size - STEPS[row, low]) / (STEPS[row, high] - STEPS[row, low])
    if mode == RoundMode.CAST_HYBRID:
        up = _hybrid_rounds_up(size, share, form.src_dtype)
    elif mode == RoundMode.CAST_FLOOR or mode == RoundMode.CAST_CEIL:
        up = share > 0 and (number < 0) == (mode == RoundMode.CAST_FLOOR)
    else:
        tie_goes_up = mode == RoundMode.CAST_ROUND or low & 1 == 1
        up = mode != RoundMode.CAST_TRUNC and (share > 0.5 or (share == 0.5 and tie_goes_up))
    return high if up else low


@inlined
def _code_of(number: float, form: Any) -> int:
    """`accepts` has the bits of Saturation that apply."""
    row, saturates = form.dtype - FIRST, form.accepts & Saturation.FLOATS.value
    if form.dtype == DType.FLOAT8_E8M0FNU:
        # Huawei's code keeps the exponent field of the bfloat16.
        return min(max(((bits_of(number) >> 52) & 2047) - (1023 - 127), 0), 255)
    if number != number:
        return 0 if saturates and not form.accepts & Saturation.KEEPS_NAN.value else NAN[row]
    step = _step_of(number, form)
    code = np.int64(CODES[row, min(step, LAST[row])]) if saturates or step <= LAST[row] else OVERFLOW[row]
    is_negative = bits_of(number) < 0 and (code != 0 or form.dtype != DType.HIFLOAT8)
    return code | is_negative * (8 if form.dtype >= DType.FLOAT4_E2M1 else 128)  # type: ignore[return-value]


@routine(CORE, FORM, int)
def cast_small(core: Any, form: Any, count: int) -> int:
    if form.dtype >= FIRST:
        numbers = view(core.scratch + LANES_A, count, np.float64)
        codes = view(core.scratch + LANES_OUT, count, np.int64)
        for i in range(count):
            codes[i] = _code_of(numbers[i], form)
        return 0
    codes = view(core.scratch + LANES_A, count, np.int64)
    numbers = view(core.scratch + LANES_OUT, count, np.float64)
    for i in range(count):
        # Huawei's code makes the code an exponent field, so the smallest E8M0 becomes zero.
        vanishes = form.src_dtype == DType.FLOAT8_E8M0FNU and codes[i] == 0
        numbers[i] = 0.0 if vanishes else VALUES[form.src_dtype - FIRST, codes[i] & 255]
    return 0
