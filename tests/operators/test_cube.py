"""The operators that use the Cube, against float64 NumPy that is written here."""

from functools import partial
from unittest import mock

import numpy as np
import pytest

from npuscope import InputError, open_run, profile
from npuscope.dtypes import DType
from npuscope.machine.architecture import Mix
from npuscope.machine.isa import Op
from npuscope.operators import OPERATORS, profiling

CHIPS = ["910b1", "950pr"]
ROUNDING = {"float16": 2.0**-11, "bfloat16": 2.0**-8, "float32": 2.0**-20}


def clean(run):
    assert run.verified and run.findings.message.tolist() == []
    return run.outputs["y"].astype(float)


def doubles(run, *names):
    return (run.inputs[name].astype(float) for name in names)


def drawn_knobs(rng, name):
    return {
        knob.name: knob.choices[rng.integers(len(knob.choices))]
        for knob in OPERATORS[name].knobs
        if knob.choices
    }


@pytest.mark.parametrize("on", CHIPS)
@pytest.mark.parametrize("seed", range(6))
def test_a_product_of_any_shape_in_any_tiles(on, seed):
    rng, dtype = np.random.default_rng(seed), list(ROUNDING)[seed % 3]
    m, k, n = rng.integers(1, 400, 3).tolist()
    knobs = drawn_knobs(rng, "matmul") | {"transpose_weight": seed % 2 == 1, "bias": seed < 4}
    knobs["tile_m"] = min(knobs["tile_m"], 128)
    run = profile("matmul", shape=(m, k), n=n, dtype=dtype, chip=on, cores=3, **knobs)
    x, weight = doubles(run, "x", "weight")
    expected = x @ (weight.T if seed % 2 else weight) + (next(doubles(run, "bias")) if seed < 4 else 0)
    np.testing.assert_allclose(clean(run), expected, rtol=1.01 * ROUNDING[dtype], atol=1e-5)


@pytest.mark.parametrize(
    ("shape", "n", "transposed"), [((1, 1), 1, False), ((2, 3), 66_000, False), ((2, 66_000), 3, True)]
)
def test_one_element_and_rows_too_far_apart_for_one_copy(shape, n, transposed):
    run = profile("matmul", shape=shape, n=n, transpose_weight=transposed)
    x, weight = doubles(run, "x", "weight")
    np.testing.assert_allclose(clean(run), x @ (weight.T if transposed else weight), rtol=1e-3, atol=1e-5)


def test_full_tiles_keep_the_cube_busy_and_a_single_row_most_cores():
    run = profile("matmul", shape=(256, 2048), n=512, cores=1)
    forms = run.trace.forms[run.trace.form]
    products = forms[forms["op"] == Op.MMAD]
    assert {(*each,) for each in products[["m", "n", "k"]].tolist()} == {(128, 256, 64)}
    assert len(products) == 2 * 2 * 32 and run.trace.mix == Mix(1, 0)
    at_peak_us = 256 * 2048 * 512 / run.chip.cube_macs / run.chip.mhz
    assert at_peak_us < run.time_us < 1.6 * at_peak_us
    assert profile("matmul", shape=(256, 2048), n=512, cores=1, buffers=1).time_us > 1.5 * run.time_us
    assert profile("matmul", shape=(1, 64), n=1536).trace.blocks == 24


def test_threads_share_later_tiles_out_and_change_nothing():
    def run_with(threads):
        with mock.patch.object(profiling, "run_kernel", partial(profiling.run_kernel, threads=threads)):
            return profile("matmul", shape=(384, 512), n=768, cores=3)

    alone, shared = run_with(1), run_with(3)
    assert np.array_equal(clean(alone), clean(shared))
    assert np.array_equal(alone.trace.turns, shared.trace.turns) and len(alone.trace.turns) > 4 * 3


def attended(q, k, v, causal):
    k, v = (np.repeat(each, q.shape[2] // each.shape[2], 2) for each in (k, v))
    scores = np.einsum("bqhd,bkhd->bhqk", q, k, optimize=True) / np.sqrt(q.shape[3])
    ahead = np.arange(k.shape[1]) - np.arange(k.shape[1] - q.shape[1], k.shape[1])[:, None]
    weights = np.exp(scores - scores.max(3, keepdims=True)) * ((ahead <= 0) | (not causal))
    return np.einsum("bhqk,bkhd->bqhd", weights / weights.sum(3, keepdims=True), v, optimize=True)


@pytest.mark.parametrize("on", CHIPS)
@pytest.mark.parametrize(
    ("shape", "kv_heads", "kv_length", "causal"),
    [
        ((1, 200, 2, 64), 2, 200, True),
        ((2, 129, 2, 80), 1, 700, True),
        ((1, 77, 3, 96), 3, 50, False),
        ((1, 131, 1, 128), 1, 577, False),
        ((3, 1, 6, 128), 2, 601, True),
        ((1, 1, 1, 1), 1, 1, True),
        ((1, 70, 1, 250), 1, 141, True),
    ],
    ids=str,
)
def test_attention_of_any_shape_in_any_tiles(on, shape, kv_heads, kv_length, causal):
    rng, dtype = np.random.default_rng([*shape, len(on)]), "bfloat16" if kv_length % 2 else "float16"
    knobs = {"kv_heads": kv_heads, "kv_length": kv_length, "causal": causal, "cores": 2}
    for tiles in ({}, drawn_knobs(rng, "flash_attention")):
        run = profile("flash_attention", shape=shape, dtype=dtype, chip=on, **knobs, **tiles)
        expected = attended(*doubles(run, *"qkv"), causal)
        np.testing.assert_allclose(clean(run), expected, rtol=ROUNDING[dtype], atol=2 * ROUNDING[dtype])


def test_attention_follows_a_largest_score_that_keeps_rising():
    rng = np.random.default_rng(0)
    q, v = np.full((1, 20, 1, 16), 4, np.float16), rng.standard_normal((1, 300, 1, 16)).astype(np.float16)
    k = np.broadcast_to(np.linspace(-30, 30, 300, dtype=np.float16)[:, None, None], v.shape)
    run = profile("flash_attention", {"q": q, "k": k, "v": v}, kv_length=300, tile_kv=64)
    np.testing.assert_allclose(clean(run), attended(*doubles(run, *"qkv"), True), atol=4e-3)


def test_looking_ahead_overlaps_the_two_kinds_of_core():
    in_turn, ahead = (
        profile("flash_attention", shape=(1, 512, 2, 128), cores=1, lookahead=steps) for steps in (0, 1)
    )
    assert ahead.time_us < 0.75 * in_turn.time_us


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("matmul", {"shape": (300, 1000), "n": 700}),
        ("matmul", {"shape": (1, 2048), "n": 512}),
        ("flash_attention", {"shape": (1, 700, 2, 128)}),
        ("flash_attention", {"shape": (1, 256, 2, 64), "tile_kv": 128, "tile_q": 32, "causal": False}),
        ("flash_attention", {"shape": (4, 1, 8, 64), "kv_heads": 2, "kv_length": 2000}),
    ],
)
def test_the_estimate_of_instructions_and_portability(name, settings):
    run, operator = profile(name, **settings), OPERATORS[name]
    job = operator.job(settings["shape"], DType.FLOAT16, run.chip, run.knobs)
    assert operator.estimate_instructions(job, operator.plan(job), None) == pytest.approx(len(run.trace), 0.2)
    assert not run.beyond_pyasc


def test_a_saved_run_of_a_mixed_kernel_runs_again(tmp_path):
    run = profile("flash_attention", shape=(1, 40, 2, 64))
    run.save(tmp_path / "run.npuscope")
    opened = open_run(tmp_path / "run.npuscope")
    assert opened.trace.mix == Mix(1, 2) and set(run.inputs) == set("qkv")
    assert np.array_equal(clean(opened.recipe.changed({"lookahead": 0}).run()), clean(run))


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("matmul", {"shape": (4, 0)}, "nearest shape that works is 4x1"),
        ("matmul", {"tile_m": 256, "cores": 1}, "256 × 256 does not fit"),
        ("matmul", {"cores": 25}, "from 1 to 24"),
        ("matmul", {"shape": (2, 10**6)}, "bytes of tensors"),
        ("flash_attention", {"shape": (512, 1024)}, "nearest shape that works is 1x512x16x64"),
        ("flash_attention", {"kv_heads": 3}, "must divide the 16 heads"),
        ("flash_attention", {"kv_length": 511}, "at least the 512 queries"),
        ("flash_attention", {"shape": (1, 10**7, 1, 16)}, "would issue about"),
    ],
)
def test_refusals(name, settings, words):
    with pytest.raises(InputError, match=words):
        profile(name, **settings)


@pytest.mark.parametrize("shape", [(0, 4, 2, 64), (2, 0, 2, 64)])
def test_attention_of_nothing(shape):
    assert clean(profile("flash_attention", shape=shape)).shape == shape
