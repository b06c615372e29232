"""The Cube core's API, against NumPy."""

from pathlib import Path

import numpy as np
import pytest

import npuscope

M, K, N = 32, 64, 288
PLAIN, BIAS, RELU_TO_HALF, SCALED_COLUMNS, BY_3D, SHARED_L1, INTRINSICS = range(7)

pytestmark = pytest.mark.parametrize("chip", ["910b1", "950pr"])


@pytest.fixture(scope="module")
def kernel():
    return npuscope.load(Path(__file__).with_name("kernels") / "cube.cpp")


def operands(dtype=np.float16):
    """Small whole numbers, so that every sum is exact."""
    random = np.random.default_rng(0)
    return (random.integers(-4, 5, (rows, K)).astype(dtype) for rows in (M, N))


def launch(kernel, chip, way, a, b, extra=None, dtype=np.float32):
    # One set of macros, and so one build, serves every way.
    given = [a, b, np.zeros(8) if extra is None else extra, np.zeros((M, N), dtype)]
    run = kernel.launch(*(each.view(np.uint8) for each in given), way, chip=chip)
    assert run.findings.query("severity == 'error'").empty
    assert run.trace.mix == (1, 0)
    return run.outputs["c"].view(dtype)


@pytest.mark.parametrize("way", [PLAIN, BY_3D, SHARED_L1, INTRINSICS])
def test_a_product_is_numpys(kernel, chip, way):
    a, b = operands()
    np.testing.assert_array_equal(launch(kernel, chip, way, a, b), a @ b.T)


def test_both_compilers_build_it(kernel, chip, each_compiler):
    a, b = operands()
    np.testing.assert_array_equal(launch(kernel, chip, PLAIN, a, b), a @ b.T)


def test_a_bias_starts_the_sum(kernel, chip):
    (a, b), bias = operands(), np.arange(256, dtype=np.float32)
    # The 910B's L0A holds one row of fractals after another, so its second row starts at A's second strip.
    left = np.concatenate([a[:16, :16], a[:16, 16:32]]) if chip == "910b1" else a[:, :16]
    c = launch(kernel, chip, BIAS, a, b, bias)
    np.testing.assert_array_equal(c[:, :256], left @ b[:256, :16].T + bias)


def test_fixpipe_narrows_after_its_relu(kernel, chip):
    a, b = operands()
    c = launch(kernel, chip, RELU_TO_HALF, a, b, dtype=np.float16)
    np.testing.assert_array_equal(c, np.maximum(a @ b.T, 0))


def test_each_column_has_its_scale_past_what_the_fixpipe_buffer_holds(kernel, chip):
    (a, b), scales = operands(np.int8), np.float32(2) ** (np.arange(N, dtype=np.float32) % 7 - 3)
    c = launch(kernel, chip, SCALED_COLUMNS, a, b, scales.view(np.uint32).astype(np.uint64), np.float16)
    np.testing.assert_array_equal(c, a.astype(np.int32) @ b.T * scales)
