"""Casts of the floats of 8 and 4 bits. ml_dtypes is the judge of those that it has."""

import ml_dtypes
import numpy as np
import pytest

from machine_bench import A5, assert_same, call, on_ub
from npuscope.dtypes import DType
from npuscope.machine.isa import Op, RoundMode, Saturation
from npuscope.machine.numerics import cast
from npuscope.machine.small_floats import FIRST, VALUES

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

EVERY_BFLOAT = np.arange(1 << 16, dtype=np.uint16).view(ml_dtypes.bfloat16)
HIFLOATS = VALUES[DType.HIFLOAT8 - FIRST]


def on_tensors(values, source, target, mode, control=0):
    """The bytes that 64 elements become."""
    ub = np.zeros(1024, np.uint8)
    ub[: values.nbytes] = values.view(np.uint8)
    instruction = call(Op.CAST, target, src_dtype=source, dst=512, src0=0, count=64, mode=mode)
    after, execution = on_ub(ub, call(Op.SET_SATURATION, value=control), instruction, target=A5)
    assert execution.fault is None
    return after[512:][: 8 * target.bits]


@pytest.mark.parametrize("dtype", [DType.FLOAT8_E4M3FN, DType.FLOAT8_E5M2])
def test_float8_rounds_and_overflows_as_ml_dtypes_does(dtype):
    wide = EVERY_BFLOAT.astype(np.float32).view(np.uint32)
    near = np.concatenate([wide - 1, wide, wide + 1]).view(np.float32)
    small = cast(near, dtype, RoundMode.CAST_RINT)
    assert_same(cast(small, DType.FLOAT32, RoundMode.CAST_NONE), near.astype(dtype.numpy).astype(np.float32))


@pytest.mark.parametrize(
    ("control", "expected"),
    [
        (0, [np.nan, np.nan, np.nan]),
        (Saturation.FLOATS, [448, -448, 0]),
        (Saturation.FLOATS | Saturation.KEEPS_NAN, [448, -448, np.nan]),
        (Saturation.BY_CALL, [448, -448, 0]),
    ],
)
def test_the_control_register_decides_on_saturation(control, expected):
    given = np.array([500, -np.inf, np.nan], np.float32)
    codes = on_tensors(given, DType.FLOAT32, DType.FLOAT8_E4M3FN, RoundMode.CAST_RINT, control)
    np.testing.assert_array_equal(codes[:3].view(ml_dtypes.float8_e4m3fn).astype(float), expected)


def test_casts_to_integers_may_wrap():
    given = np.array([257, -1, np.inf, np.nan], np.float16)
    wrapped = on_tensors(given, DType.FLOAT16, DType.UINT8, RoundMode.CAST_RINT, Saturation.CASTS_WRAP)
    assert wrapped[:4].tolist() == [1, 255, 255, 0]


def test_e8m0_is_the_exponent_of_a_bfloat16():
    codes = cast(EVERY_BFLOAT, DType.FLOAT8_E8M0FNU, RoundMode.CAST_NONE)
    exponents = EVERY_BFLOAT.view(np.uint16) >> 7 & 255
    assert_same(codes.view(np.uint8), exponents.astype(np.uint8))
    back = cast(codes, DType.BFLOAT16, RoundMode.CAST_NONE)
    assert_same(back.view(np.uint16)[exponents < 255], exponents[exponents < 255] << 7)


@pytest.mark.parametrize(
    ("mode", "whole"),
    [(RoundMode.CAST_FLOOR, np.floor), (RoundMode.CAST_CEIL, np.ceil), (RoundMode.CAST_RINT, np.rint)],
)
def test_e1m2_counts_quarters(mode, whole):
    given = (np.arange(-32, 32) / 16).astype(ml_dtypes.bfloat16)
    codes = on_tensors(given, DType.BFLOAT16, DType.FLOAT4_E1M2, mode)
    back = on_tensors(codes, DType.FLOAT4_E1M2, DType.BFLOAT16, RoundMode.CAST_NONE).view(ml_dtypes.bfloat16)
    assert back.astype(float).tolist() == (whole(4 * given.astype(float)).clip(-7, 7) / 4).tolist()


def test_hifloat8_has_the_values_of_huaweis_reference():
    assert HIFLOATS[[0b0001000, 0b0101110, 1, 0x6E, 0xEF]].tolist() == [1, 14, 2.0**-22, 32768, -np.inf]
    finite = np.flatnonzero(np.isfinite(HIFLOATS))
    assert len(set(HIFLOATS[finite])) == 253
    assert_same(
        cast(HIFLOATS[finite].astype("f4"), DType.HIFLOAT8, RoundMode.CAST_ROUND), finite.astype("u1")
    )


@pytest.mark.parametrize(
    ("mode", "given", "expected"),
    [
        (RoundMode.CAST_ROUND, [1.0625, -18, 2.0**-23, 2.0**-24, 40960], [1.125, -20, 2.0**-22, 0, np.inf]),
        # 17 lies a quarter of the way to 20, and the last bits set the threshold below or above that.
        (RoundMode.CAST_HYBRID, [1.0625, 17 + 2.0**-19, 17 + 2.0**-6], [1.125, 20, 16]),
    ],
)
def test_hifloat8_rounds(mode, given, expected):
    assert HIFLOATS[cast(np.array(given, np.float32), DType.HIFLOAT8, mode)].tolist() == expected
