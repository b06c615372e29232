"""What `profile` takes, and how it refuses the rest."""

import math
import re
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from npuscope import InputError, Limits, chip, profile
from npuscope.operators import OPERATORS

ZEROS = np.zeros(32_768, np.float32)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("hans", {}, "Did you mean hans_pdf"),
        ("hans_pdf", {"dtype": "float64"}, "nearest dtype that works is float32"),
        ("add", {"dtype": "bfloat16"}, "nearest dtype that works is float16"),
        ("ones_like", {"dtype": "int64"}, "nearest dtype that works is int32"),
        ("adjacent_difference", {"dtype": "bool"}, "nearest dtype that works is uint8"),
        ("hans_pdf", {"shape": 1000}, "at least 32,768.*nearest shape that works is 32768"),
        ("hans_pdf", {"shape": 40_001}, "first 40,000 would do.*nearest shape that works is 40000"),
        ("reduce_var_empty", {"shape": (4, 5)}, "nearest shape that works is 4x5x0"),
        ("reduce_var_empty", {"dims": [3]}, "from -3 to 2"),
        ("reduce_var_empty", {"dims": [0, 1, 1, 2]}, "at most 3 axes"),
        ("reduce_var_empty", {"dims": [1, 1]}, "none twice"),
        ("reduce_var_empty", {"dims": [1, -2]}, "none twice"),
        ("reduce_var_empty", {"dims": "a"}, "list of axis numbers"),
        ("hans_pdf", {"chip": "950pr"}, "not built for.*910b1"),
        ("ones_like", {"chip": "950pr"}, "not built for.*910b1"),
        ("adjacent_difference", {"chip": "910b2"}, "not built for.*950pr"),
        ("reduce_var_empty", {"chip": "910b2"}, "not built for.*950pr"),
        ("add", {"cores": 0}, "cores must be a whole number from 1 to 48"),
        ("add", {"cores": 41, "chip": "910b3"}, "from 1 to 40"),
        ("add", {"cores": 2.5}, "whole number"),
        ("add", {"cores": True}, "whole number"),
        ("add", {"tiles": 3}, "Did you mean tile"),
        ("add", {"tile": 10**6}, "largest tile that fits is 8192"),
        ("add", {"buffers": 3}, "one of 1, 2"),
        ("adjacent_difference", {"out_dtype": "int8"}, "one of int32, int64"),
        ("scatter_add", {"overlap": math.nan}, "from 0.0 to 1.0"),
        ("scatter_add", {"alpha": 0.4, "dtype": "int16"}, "whole number for int16"),
        ("add", {"shape": (3, -1)}, "whole numbers from 0 up"),
        ("add", {"shape": (3.5,)}, "whole numbers from 0 up"),
        ("add", {"shape": (1,) * 70}, "axes"),
        ("add", {"shape": (0, 10**30)}, "limit"),
        ("add", {"seed": -1}, "seed"),
        ("add", {"limits": 5}, "Limits"),
        ("add", {"l2": "hot"}, "cold"),
        ("add", {"data": ZEROS}, r"data=\(x, y\)"),
        ("add", {"data": (ZEROS, ZEROS[:5])}, "x is 32768 float32 and y is 5 float32"),
        ("hans_pdf", {"data": (ZEROS, ZEROS)}, "one array"),
        ("hans_pdf", {"data": "weights.npy"}, "NumPy array, not str"),
        ("hans_pdf", {"data": [[1.0], [1.0, 2.0]]}, "cannot be read"),
        ("hans_pdf", {"data": ZEROS.astype(object)}, "object"),
        ("hans_pdf", {"data": ZEROS.view("V2")}, "bfloat16"),
        ("hans_pdf", {"data": ZEROS, "dtype": "float16"}, "contradict"),
    ],
)
def test_refusals(name, arguments, message):
    with pytest.raises(InputError, match=message):
        profile(name, **arguments)


def test_the_nearest_hans_shape_works_and_is_near():
    hans, generator = OPERATORS["hans_pdf"], np.random.default_rng(0)
    for _ in range(300):
        shape = tuple(generator.integers(0, 700, generator.integers(0, 4)).tolist())
        nearest = hans.nearest_shape(shape)
        assert hans.shape_problem(nearest) is None
        assert (nearest == shape) == (hans.shape_problem(shape) is None)
    assert hans.nearest_shape((1000, 1001)) == (1000, 1000)
    assert [hans.usable_prefix(size) for size in (32_767, 32_768, 40_063)] == [None, 32_768, 40_000]


def test_the_largest_tile_that_a_refusal_names_fits():
    with pytest.raises(InputError) as refusal:
        profile("add", tile=50_000, dtype="float16", buffers=1)
    largest = int(re.findall(r"\d+", str(refusal.value))[-1])
    assert profile("add", shape=10**5, cores=1, tile=largest, dtype="float16", buffers=1).findings.empty


def test_knobs_read_text_as_typed():
    knobs = {"dims": "(0, −2)", "keepdim": "Yes", "is_mean_out": "off", "fill": " -inf ", "cores": "3"}
    assert profile(" Reduce-Var-Empty", shape="2x0x3", **knobs).knobs == {
        "cores": 3,
        "dims": (0, -2),
        "keepdim": True,
        "is_mean_out": False,
        "fill": -math.inf,
    }
    assert profile("add", shape=9, tile=np.int64(8), buffers=1.0, cores=2.0).knobs == {
        "cores": 2,
        "tile": 8,
        "buffers": 1,
    }
    assert profile("adjacent_difference", shape=9, out_dtype=np.int64).knobs["out_dtype"] == "int64"


def test_seeds():
    first, again, other = (profile("add", shape=99, seed=seed).inputs for seed in (5, 5, 9))
    assert np.array_equal(first["x"], again["x"])
    assert not np.array_equal(first["x"], other["x"])
    assert not np.array_equal(first["x"], first["y"])


def test_cores_bound_the_tiling():
    run = profile("hans_pdf", shape=(8, 32_768), cores=3)
    assert run.tiling["processCoreDim"] == run.summary()["cores"] == 3
    assert profile("ones_like", chip=chip("910b3").replace(cores=5)).summary()["cores"] == 5


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("ones_like", {"shape": (10**6, 10**6)}, "bytes of tensors"),
        ("reduce_var_empty", {"shape": (10**6, 0, 10**6)}, "bytes of tensors"),
        ("adjacent_difference", {"shape": 10**9, "dtype": "int8"}, "bytes of tensors"),
        ("hans_pdf", {"shape": 2**31 - 2**20}, "instructions"),
        ("hans_pdf", {"data": np.broadcast_to(np.float16(-1), (2**15, 2**16 - 64))}, "instructions"),
        ("add", {"shape": 10**8, "tile": 1}, "instructions"),
        ("scatter_add", {"shape": (10**8, 1, 1)}, "instructions"),
    ],
)
def test_limits_hold_before_memory_is_taken(name, arguments, message):
    profile("add", shape=1)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            profile(name, **arguments)
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "knobs"), [("hans_pdf", {}), ("add", {"tile": 64}), ("scatter_add", {"tile_rows": 2})]
)
def test_estimates_refuse_what_is_too_long_and_nothing_else(name, knobs):
    length = len(profile(name, **knobs).trace)
    assert profile(name, limits=Limits(instructions=length), **knobs).verified
    with pytest.raises(InputError, match="instructions"):
        profile(name, limits=Limits(instructions=int(0.7 * length)), **knobs)


def test_strict_makes_the_overfilled_ub_an_error():
    findings = profile("adjacent_difference", shape=60_000, cores=1, strict=True).findings
    assert findings[["kind", "severity"]].values.tolist() == [["ub-overflow", "error"]]


@pytest.mark.parametrize("dtype", ["bool", "float32"])
def test_an_output_left_unwritten_does_not_verify(monkeypatch, dtype):
    ones_like = OPERATORS["ones_like"]
    plan = ones_like.plan
    monkeypatch.setattr(ones_like, "plan", lambda job: replace(plan(job), blocks=1))
    assert profile("ones_like", shape=10_000, dtype=dtype).verified is False
