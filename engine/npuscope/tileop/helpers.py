"""The header's functions, in the part of Python that the kernel compiler also reads.

The bit-level ones have no branches, so that the same code serves a number, a NumPy array and a kernel.
"""

from collections.abc import Sequence
from typing import Any

from npuscope import language as asc
from npuscope.support.errors import InputError
from npuscope.support.translation import tr
from npuscope.tileop.arguments import check_axes, check_lanes, check_mode, checked_by
from npuscope.tileop.constants import BF16_FP32_MAN_LEN, MASK_LEN, CastMode

_TASK_EVENT = 7
_ATOMIC_DTYPES = (asc.float32, asc.float16, asc.bfloat16, asc.int32, asc.int16, asc.int8)
_ROUND_MODES = tuple(asc.RoundMode[mode.name] for mode in CastMode)


@checked_by(check_mode)
def round_mode(mode: CastMode) -> asc.RoundMode:
    """The RoundMode, for `asc.cast`, that rounds as a CastMode does."""
    return _ROUND_MODES[mode]


def fp32_to_bf16_r(value: Any) -> Any:
    """`Fp32ToBf16R`: the nearest bfloat16, ties to even.

    Unlike IEEE 754, subnormals become zero, and a NaN with no payload in its upper half becomes infinity.
    """
    return asc.bit_cast(bf16_bits(_float32_bits(value)), asc.bfloat16)


def bf16_to_fp32(value: Any) -> Any:
    """`Bf16ToFp32`: exact, for a bfloat16 `value`."""
    bits = asc.number(asc.bit_cast(asc.number(value, asc.bfloat16), asc.uint16), asc.uint32)
    return asc.bit_cast(bits << BF16_FP32_MAN_LEN, asc.float32)


def is_integer(value: Any) -> Any:
    """`IsInteger`: whether a float32 is finite and whole."""
    return are_integer_bits(_float32_bits(value))


def _float32_bits(value: Any) -> Any:
    return asc.bit_cast(asc.number(value, asc.float32), asc.uint32)


def bf16_bits(bits: Any) -> Any:
    """`fp32_to_bf16_r`, from bits to bits."""
    exponent = (bits >> 23) & 0xFF
    upper, lower = bits >> BF16_FP32_MAN_LEN, bits & 0xFFFF
    rounds_up = (lower + (upper & 1) > 0x8000) & (exponent != 0xFF)
    return (upper + rounds_up) * (exponent != 0) | (upper & 0x8000)


def are_integer_bits(bits: Any) -> Any:
    """`is_integer`, of the float32 with these bits."""
    exponent = (bits >> 23) & 0xFF
    # From 1 (exponent 127) up, each step of the exponent moves one fraction bit before the point.
    after_point = bits & (0x7F_FFFF >> ((exponent + 1) & 31))
    whole = (exponent >= 150) | ((exponent >= 127) & (after_point == 0))
    return (whole & (exponent != 0xFF)) | (bits & 0x7FFF_FFFF == 0)


@checked_by(check_lanes)
def continuous_mask(lanes: int) -> tuple[int, int]:
    """The high and the low word that `SetContinuousMask` loads: the first `lanes` bits, for 0 to 127.

    For 128 upstream shifts by 64, which C++ leaves undefined. As on x86-64, only 64 lanes come out.
    """
    partial_word = (1 << (int(lanes) & 63)) - 1
    if lanes < MASK_LEN:
        return 0, partial_word
    return partial_word, 0xFFFF_FFFF_FFFF_FFFF


def set_continuous_mask(lanes: int) -> None:
    """`SetContinuousMask`: load the mask register, for calls with `is_set_mask=False`."""
    high, low = continuous_mask(lanes)
    asc.set_vector_mask(high, low, asc.uint16)


@checked_by(check_axes)
def calc_linear_offset(shape: Sequence[int], index: Sequence[int]) -> int:
    """`CalcLinearOffset`: the row-major offset of `index`, for two to five axes. It wraps at 2³².

    As upstream, it checks no bounds and does not use the length of the first axis.
    """
    if len(shape) != len(index) or not 2 <= len(shape) <= 5:
        raise InputError(tr("calc_linear_offset takes a shape and an index with the same two to five axes."))
    offset = 0
    for axis in asc.static_range(len(shape)):
        offset = (offset * int(shape[axis]) + int(index[axis])) & 0xFFFF_FFFF
    return offset


def set_atomic_addition(dtype: asc.DataType) -> None:
    """`SetAtomicAddition`: make later stores add. For a dtype without atomics, the last type set stays."""
    if dtype in _ATOMIC_DTYPES:
        asc.set_atomic_type(dtype)
    asc.set_atomic_add()


def wait_task_fin() -> None:
    """`WAIT_TASK_FIN`: hold the program until its stores have landed."""
    asc.set_flag(asc.HardEvent.MTE3_S, _TASK_EVENT)
    asc.wait_flag(asc.HardEvent.MTE3_S, _TASK_EVENT)


def wait_pre_task() -> None:
    """`WAIT_PRE_TASK`: hold later loads until earlier stores have landed."""
    asc.set_flag(asc.HardEvent.MTE3_MTE2, _TASK_EVENT)
    asc.wait_flag(asc.HardEvent.MTE3_MTE2, _TASK_EVENT)
