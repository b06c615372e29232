"""Small kernels that rely on one argument or side effect, under the default checks."""

from pathlib import Path

import numpy as np

import npuscope


def errors_of(name, *arguments):
    run = npuscope.load(Path(__file__).with_name("kernels") / f"{name}.cpp").launch(*arguments)
    return set(run.findings.query("severity == 'error'")["kind"])


def test_a_count_form_can_work_under_the_kernels_mask():
    x, y = np.arange(200, dtype=np.float32), np.zeros(200, np.float32)
    assert errors_of("count_form_keeps_mask", x, y) == set()
    np.testing.assert_array_equal(y, 2 * (x + 3))


def test_init_soc_state_clears_the_mask_and_atomics():
    x, total, y = np.arange(64, dtype=np.float32), np.full(8, 10, np.float32), np.full(64, 500, np.float32)
    assert errors_of("init_soc_state", x, total, y) == set()
    np.testing.assert_array_equal(y, 2 * x)
    np.testing.assert_array_equal(total, x[:8] + 11)


def test_arithmetic_on_a_field_is_unsigned():
    x, y = np.arange(1, 65, dtype=np.float32).reshape(8, 8), np.zeros((8, 8), np.float32)
    assert errors_of("wide_fields", x, y, 3) == set()
    np.testing.assert_array_equal(y, x * np.c_[[1, 1, -1, -1, -1, 1, 1, 1]])


def test_widening_in_place_is_an_error():
    assert "misuse" in errors_of("cast_in_place", np.arange(256, dtype=np.float16), np.zeros(256, np.float32))
