import numpy as np
import pytest

from npuscope import InputError
from npuscope.dtypes import DType
from npuscope.tileop.rounding import helper_departures, round_every_way
from npuscope.tileop.typed import parse_numbers


@pytest.mark.parametrize(
    ("text", "bits"),
    [
        (" 1 ", [0x3F80_0000]),
        ("−0", [0x8000_0000]),
        ("+.5F", [0x3F00_0000]),
        ("1 / 3", [0x3EAA_AAAB]),
        ("2^-149, 2**3", [1, 0x4100_0000]),
        ("[1,2,4]", [0x3F80_0000, 0x4000_0000, 0x4080_0000]),
        ("NaN; -Inf\tπ", [0x7FC0_0000, 0xFF80_0000, 0x4049_0FDB]),
        ("0X7F80_0001 0b11", [0x7F80_0001, 3]),
        ("1E999 1e-999", [0x7F80_0000, 0]),
        # Just above a tie, and too close to it for a double to tell.
        ("1.00000005960464477539062500001", [0x3F80_0001]),
        ("1.000000059604644775390625", [0x3F80_0000]),
    ],
)
def test_typed_numbers(text, bits):
    assert parse_numbers(text, DType.FLOAT32).view(np.uint32).tolist() == bits


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "Type a number"),
        ("1,5", "comma"),
        ("1,000,000", "comma"),
        ("1.234,5", "comma"),
        ("one", "not a number"),
        ("-", "not a number"),
        ("1/0", "not a number"),
        ("1e99999999", "not a number"),
        ("0x1FFFF", "16 bits"),
        ("1 " * 20_000, "file"),
    ],
    ids=lambda value: value[:12],
)
def test_text_that_is_no_number(text, message):
    with pytest.raises(InputError, match=message):
        parse_numbers(text, DType.FLOAT16)


def test_errors_of_a_tie_in_last_places():
    rounded = round_every_way(np.float32([1 + 2**-8, -1 - 2**-8]), DType.BFLOAT16)
    assert {way.name: way.ulps.tolist() for way in rounded} == {
        "CAST_NONE": [-0.5, 0.5],
        "CAST_RINT": [-0.5, 0.5],
        "CAST_ROUND": [0.5, -0.5],
        "CAST_FLOOR": [-0.5, -0.5],
        "CAST_CEIL": [0.5, 0.5],
        "CAST_TRUNC": [-0.5, 0.5],
        "CAST_ODD": [0.5, -0.5],
        "Fp32ToBf16R": [-0.5, 0.5],
    }


def test_values_out_of_range_have_no_last_place():
    nearest = round_every_way(np.float32([2**-25, 65_520, np.inf, np.nan]), DType.FLOAT16)[1]
    np.testing.assert_array_equal(nearest.errors, [-(2**-25), np.inf, 0, 0])
    np.testing.assert_array_equal(nearest.ulps, [-0.5, np.nan, np.nan, np.nan])


def test_departures_are_the_flushed_subnormals_and_lost_nans():
    values = np.uint32([0x3F80_8000, 0x0001_0000, 1, 0x7F80_0001, 0x7F81_0000, 0x7F80_0000]).view(np.float32)
    assert helper_departures(round_every_way(values, DType.BFLOAT16)).tolist() == [1, 3]
    assert helper_departures(round_every_way(values, DType.FLOAT16)).size == 0
