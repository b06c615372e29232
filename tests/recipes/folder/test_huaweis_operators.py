"""Huawei's own Cube operators against NumPy. They run only where NPUSCOPE_TEST_CANN names the checkouts."""

import os
from pathlib import Path

import numpy as np
import pytest

from npuscope import open_folder

CHECKOUTS = Path(os.environ.get("NPUSCOPE_TEST_CANN", os.devnull))


def output_of(name, data, **options):
    if not (CHECKOUTS / name).is_dir():
        pytest.skip(f"NPUSCOPE_TEST_CANN names no folder that holds asc-devkit, opbase and {name}")
    run = open_folder(CHECKOUTS / name, data, cann=CHECKOUTS, **options).changed({"case": "none"}).run()
    assert run.findings.query("severity == 'error'").empty
    (output,) = run.outputs.values()
    return output.astype(np.float64)


def is_near(output, expected, share):
    return np.abs(output - expected).max() < share * np.abs(expected).max()


@pytest.mark.parametrize(("m", "k", "n"), [(512, 512, 512), (494, 257, 289)])
def test_mat_mul_v3(m, k, n):
    rng = np.random.default_rng(0)
    a, b, bias = (rng.standard_normal(shape).astype(np.float16) for shape in ((m, k), (k, n), n))
    y = output_of("ops-nn/matmul/mat_mul_v3", {"x1": a, "x2": b, "bias": bias}, dtype={"y": "f16"})
    assert is_near(y, a.astype(float) @ b.astype(float) + bias, 2**-10)


def test_quant_batch_matmul_v3():
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-128, 128, shape, np.int8) for shape in ((1024, 1024), (1024, 1536)))
    columns, rows = (rng.uniform(0.01, 0.02, length).astype(np.float32) for length in (1536, 1024))
    data = {"x1": a, "x2": b, "scale": columns, "pertoken_scale": rows}
    y = output_of("ops-nn/matmul/quant_batch_matmul_v3", data, dtype={"y": "bf16"}, attrs={"dtype": 27})
    assert is_near(y, a.astype(float) @ b.astype(float) * columns * rows[:, None], 2**-7)


def test_prompt_flash_attention():
    q, k, v = np.random.default_rng(0).standard_normal((3, 1, 4, 256, 128)).astype(np.float16)
    attrs = {"num_heads": 4, "input_layout": "BNSD", "scale_value": 128**-0.5, "next_tokens": 2**31 - 1}
    name = "ops-transformer/attention/prompt_flash_attention"
    y = output_of(name, {"query": q, "key": k, "value": v}, attrs=attrs)
    weights = np.exp(q.astype(float) @ k.astype(float).swapaxes(2, 3) * 128**-0.5)
    assert is_near(y, weights / weights.sum(-1, keepdims=True) @ v.astype(float), 2**-8)
