import math

import numpy as np
import pytest

from npuscope.dtypes import DType
from npuscope.operators.adjacent_difference.tiling import adjacent_difference_tiling
from npuscope.operators.hans_pdf.tiling import hans_tiling
from npuscope.operators.ones_like.tiling import ones_like_tiling
from npuscope.operators.reduce_var_empty.tiling import reduce_var_tiling

UB_A2, UB_950 = 196_608, 253_952


@pytest.fixture
def vector(upstream_json):
    def find(operator):
        (found,) = [
            each for each in upstream_json("tiling_vectors.json")["vectors"] if each["operator"] == operator
        ]
        return found, math.prod(found["input_shape"]), DType.parse(found["dtype"]).size

    return find


def test_hans_matches_upstreams_test(vector):
    case, size, width = vector("hans_encode")
    fixed, var = (case["other_shapes"][name][0] * width for name in ("fixed", "var"))
    tiling = hans_tiling(size, case["core_count"], fixed, var, case["attrs"]["statistic"])
    assert list(tiling.items()) == list(case["expected"].items())


def test_ones_like_matches_upstreams_test(vector):
    case, size, width = vector("ones_like")
    tiling = ones_like_tiling(size, width, case["core_count"], case["ub_size"])
    assert list(tiling.items()) == list(case["expected"].items())


def test_adjacent_difference_matches_upstreams_test(vector):
    case, size, width = vector("adjacent_difference")
    out_width = DType.parse(case["attrs"]["y_dtype"]).size
    tiling = adjacent_difference_tiling(size, width, out_width, case["core_count"], case["ub_size"])
    assert list(tiling.items()) == list(case["expected"].items())


def test_hans_gives_spare_blocks_to_the_last_core():
    tiling = hans_tiling(100_032, 48)  # 1563 blocks, and values enough for three cores
    assert list(tiling.values())[:3] == [3, 521, 521]
    assert list(hans_tiling(100_032, 2).values())[:3] == [2, 781, 782]


def test_ones_like_splits_former_and_tail_cores():
    assert list(ones_like_tiling(3019 * 3019, 4, 48, UB_A2).values()) == [
        *(25, 189_883, 8, 24_576, 17_851),
        *(23, 189_882, 8, 24_576, 17_850),
    ]


@pytest.mark.parametrize(
    ("outputs", "width", "chunk", "chunks", "chunks_per_core", "blocks"),
    [
        (10, 4, 10, 1, 1, 1),
        (1000, 4, 64, 16, 1, 16),
        (100_000, 2, 3072, 33, 1, 33),
        (16_777_216, 4, 29_696, 565, 9, 63),
    ],
)
def test_reduce_var_matches_upstreams_compiled_tiling(outputs, width, chunk, chunks, chunks_per_core, blocks):
    used, tiling = reduce_var_tiling(outputs, width, 64, UB_950, mean=True)
    split = tiling["reduceOpTiling"]
    found = [split[name] for name in ("ubFactorA", "factorATotalCnt", "factorACntPerCore", "basicBlock")]
    assert (*found, used) == (chunk, chunks, chunks_per_core, 118_784, blocks)


def test_reduce_var_chunks_cover_the_output_and_fit_the_buffer():
    generator = np.random.default_rng(0)
    for _ in range(500):
        outputs = int(2 ** generator.uniform(0, 28))
        width, cores = int(generator.choice([2, 4])), int(generator.integers(1, 65))
        blocks, tiling = reduce_var_tiling(outputs, width, cores, UB_950, mean=False)
        split = tiling["reduceOpTiling"]
        assert split["factorATotalCnt"] == math.ceil(outputs / split["ubFactorA"])
        assert split["ubFactorA"] * width <= split["basicBlock"]
        assert blocks <= cores
        assert (blocks - 1) < split["factorATotalCnt"] / split["factorACntPerCore"] <= blocks


def test_reduce_var_launches_every_core_for_an_empty_output():
    blocks, tiling = reduce_var_tiling(0, 4, 64, UB_950, mean=True)
    assert blocks == 64
    assert set(tiling["reduceOpTiling"].values()) == {0}
