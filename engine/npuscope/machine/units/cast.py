"""Cast: from the lanes A into OUT, as values that the destination type holds exactly."""

from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.floats import round_to, round_whole
from npuscope.machine.isa import Arch, RoundMode, Saturation
from npuscope.machine.state import CORE, LANES_A, LANES_B, LANES_OUT
from npuscope.machine.trace import FORM
from npuscope.machine.units.cast_small import cast_small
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


@inlined
def _as_double(integer: int, mode: int) -> float:
    size, dropped = np.uint64(abs(integer)), np.uint64(0)
    while size >> dropped >> np.uint64(53):
        dropped += np.uint64(1)
    kept, unit = np.int64(size >> dropped), np.float64(np.uint64(1) << dropped)
    # Rounding needs only the last bit that is kept, and what follows it.
    tail = (kept & 1) + np.float64(size - (np.uint64(kept) << dropped)) / unit
    sign = -1.0 if integer < 0 else 1.0
    return (sign * (kept & ~1) + round_whole(sign * tail, mode)) * unit


@routine(CORE, FORM, int)
def cast_lanes(core: Any, form: Any, count: int) -> int:
    source, target, mode = form.src_dtype, form.dtype, form.mode
    integers = view(core.scratch + LANES_A, count, np.int64)
    floats = view(core.scratch + LANES_A, count, np.float64)
    out_integers = view(core.scratch + LANES_OUT, count, np.int64)
    out_floats = view(core.scratch + LANES_OUT, count, np.float64)
    if max(source, target) > DType.FLOAT64:
        return cast_small(core, form, count)
    if target < DType.FLOAT16:
        lowest, highest = _limits(target)
        wraps = form.accepts & Saturation.CASTS_WRAP.value
        if source < DType.FLOAT16:
            for i in range(count):
                out_integers[i] = integers[i] if wraps else min(max(integers[i], lowest), highest)
            return 0
        for i in range(count):
            whole = round_whole(floats[i], mode) if floats[i] == floats[i] else 0.0
            out_integers[i] = highest if whole >= highest else lowest if whole <= lowest else np.int64(whole)
            if wraps and abs(whole) < np.inf:
                out_integers[i] = np.int64(whole - np.floor(whole / 2.0**64 + 0.5) * 2.0**64)
    elif target == DType.FLOAT64 and source == DType.INT64:
        for i in range(count):
            out_floats[i] = _as_double(integers[i], mode)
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
