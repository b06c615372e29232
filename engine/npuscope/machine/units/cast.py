"""Cast: from the lanes A into OUT, as values that the destination type holds exactly."""

from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.floats import round_to, round_whole
from npuscope.machine.isa import Arch, RoundMode
from npuscope.machine.state import CORE, LANES_A, LANES_B, LANES_OUT
from npuscope.machine.trace import FORM
from npuscope.machine.units.memory import move_bytes, shift_in_zeros, size_of
from npuscope.support.jit import inlined, routine, view


@inlined
def _limits(dtype: int) -> tuple[int, int]:
    bits = 4 if dtype == DType.INT4 else 8 * size_of(dtype)
    if dtype >= DType.INT4 or bits == 64:
        highest = shift_in_zeros(-1, 65 - bits)
        return (~highest if dtype >= DType.INT4 else 0), highest
    return 0, (1 << bits) - 1


@inlined
def _with_sticky_bit(integer: int) -> float:
    """Rounded to odd, so that rounding it again to a narrower type is the same as rounding once."""
    if -(1 << 53) <= integer <= 1 << 53:
        return np.float64(integer)
    return np.float64((integer & ~2047) | (2048 if integer & 2047 else 0))


@routine(CORE, FORM, int)
def cast_lanes(core: Any, form: Any, count: int) -> int:
    source, target, mode = form.src_dtype, form.dtype, form.mode
    integers = view(core.scratch + LANES_A, count, np.int64)
    floats = view(core.scratch + LANES_A, count, np.float64)
    out_integers = view(core.scratch + LANES_OUT, count, np.int64)
    out_floats = view(core.scratch + LANES_OUT, count, np.float64)
    if target < DType.FLOAT16:
        lowest, highest = _limits(target)
        if source < DType.FLOAT16:
            for i in range(count):
                out_integers[i] = min(max(integers[i], lowest), highest)
            return 0
        for i in range(count):
            whole = round_whole(floats[i], mode) if floats[i] == floats[i] else 0.0
            out_integers[i] = highest if whole >= highest else lowest if whole <= lowest else np.int64(whole)
    elif source == target:
        zero = 0.0 if core.arch == Arch.A2 else -0.0
        for i in range(count):
            out_floats[i] = round_whole(floats[i], mode) if floats[i] != 0 else floats[i] + zero
    else:
        if source >= DType.FLOAT16:
            move_bytes(core.scratch + LANES_OUT, core.scratch + LANES_A, 8 * count)
        else:
            dequantises = source == DType.INT32 and target == DType.FLOAT16
            scale = view(core.scratch + LANES_B, 1, np.float64)[0] if dequantises else 1.0
            for i in range(count):
                out_floats[i] = _with_sticky_bit(integers[i]) * scale
        # Storing the lanes rounds to nearest even by itself.
        if mode > RoundMode.CAST_RINT:
            for i in range(count):
                out_floats[i] = round_to(out_floats[i], target, mode)
    return 0
