import ml_dtypes
import numpy as np
import pytest

from npuscope.analysis import wording
from npuscope.judging.verify import matches


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (wording.format_time(0.84), "840 ns"),
        (wording.format_time(999.7), "1 ms"),
        (wording.format_time(1620), "1.62 ms"),
        (wording.format_bytes(17920), "17.5 KiB"),
        (wording.format_count(4_720_000), "4.72 M"),
        (wording.format_percent(0.99999), "99.9 %"),
        (wording.format_percent(1e-7), "< 0.1 %"),
        (wording.format_rate(1.21e6, 1), "1.21 TB/s"),
        (wording.numbered("line", [43, 41]), "lines 41 and 43"),
        (wording.numbered("core", [9, *range(8)]), "cores 0–7 and 9"),
        (wording.numbered("core", range(0, 20, 2), most=2), "cores 0, 2 and 8 more"),
    ],
)
def test_wording(text, expected):
    assert text == expected


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32])
def test_any_nan_matches_but_a_zeros_sign_counts(dtype):
    values = np.array([np.nan, 0.0, 1.0], dtype)
    assert matches(values, np.array([-np.nan, 0.0, 1.0], dtype))
    assert not matches(values, np.array([np.nan, -0.0, 1.0], dtype))
    assert not matches(values, np.array([2.0, 0.0, 1.0], dtype))


def test_shape_and_dtype_count_but_byte_order_does_not():
    values = np.arange(4, dtype="<i4")
    assert matches(values, values.astype(">i4"))
    assert not matches(values, values.reshape(2, 2))
    assert not matches(values, values.astype(np.uint32))
