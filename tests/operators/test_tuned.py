"""The tuned variants: exact, clean in the checker, and faster."""

import ml_dtypes
import numpy as np
import pytest

from npuscope import InputError, chip, open_launch, profile
from npuscope.formats.models import list_model
from npuscope.hans.counting import read_counting
from npuscope.operators import OPERATORS

RAGGED = 2 * 32_768 + 3 * 64
TOP_BYTES = {
    "zeros": np.zeros(RAGGED),
    "all ones, a NaN": np.full(RAGGED, 0xFF),
    "every symbol": np.arange(RAGGED) % 256,
    "random": np.random.default_rng(0).integers(0, 256, RAGGED),
    "NaNs and infinities": np.resize([0x7F, 0xFF, 0x7C, 0x7E, 0xFC, 0x80, 0], RAGGED),
    "rare ones first": np.minimum(np.arange(RAGGED) % 8192, 255),
    "one outlier": np.where(np.arange(RAGGED) == 20_001, 0xF3, 0x3C),
    "an outlier at the end": np.where(np.arange(RAGGED) == RAGGED - 1, 0, 0x3C),
}


def with_top_bytes(symbols, dtype):
    width = np.dtype(dtype).itemsize
    raw = np.random.default_rng(1).integers(0, 256, (len(symbols), width), np.uint8)
    raw[:, -1] = symbols
    return raw.view(dtype).ravel()


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float16, np.float32])
@pytest.mark.parametrize("case", TOP_BYTES)
def test_hans_is_exact_and_clean(case, dtype):
    symbols = TOP_BYTES[case].astype(np.uint8)
    run = profile("hans_pdf", with_top_bytes(symbols, dtype), variant="tuned", strict=True)
    assert np.array_equal(run.outputs["pdf"], np.bincount(symbols, minlength=256))
    assert run.findings.empty


@pytest.mark.parametrize("operator", ["hans_pdf", "adjacent_difference"])
def test_the_tile_follows_a_small_ub(operator):
    small = chip(OPERATORS[operator].default_chip).replace(ub_bytes=32_768)
    run = profile(operator, shape=RAGGED, chip=small, cores=2, variant="tuned", strict=True)
    assert run.verified
    assert run.findings.empty


@pytest.mark.parametrize("tensor", ["self_attn.k_proj", "mlp.up_proj"])
def test_hans_is_six_times_faster_on_real_weights(tensor):
    try:
        weights = list_model("HuggingFaceTB/SmolLM2-135M-Instruct")[f"model.layers.0.{tensor}.weight"].read()
    except InputError as error:
        pytest.skip(str(error))
    upstream, tuned = (profile("hans_pdf", weights, variant=each) for each in ("upstream", "tuned"))
    assert tuned.verified
    assert upstream.time_us > 6 * tuned.time_us


def test_every_tuned_pass_is_read_back_from_the_trace():
    run = profile("hans_pdf", shape=2 * 515 * 64, variant="tuned")
    counting, halves = read_counting(run), (run.inputs["x"].view(np.uint16) >> 8).reshape(2, -1)
    distinct = [len(set(tile)) for half in halves for tile in np.split(half, [16_384, 32_768])]
    assert counting.passes.tolist() == counting.distinct.tolist() == distinct
    assert np.array_equal(counting.added, [np.bincount(half, minlength=256) for half in halves])
    assert np.array_equal(counting.counted([run.time_us])[0][0], run.outputs["pdf"])


@pytest.mark.parametrize("out_dtype", ["int32", "int64"])
@pytest.mark.parametrize("dtype", OPERATORS["adjacent_difference"].dtypes, ids=str)
def test_adjacent_difference_is_exact_and_clean(dtype, out_dtype):
    generator = np.random.default_rng(2)
    values = [0.0, -0.0, np.nan, np.inf, 1] if dtype.is_float else [0, 1, np.iinfo(dtype.numpy).max]
    for size in (0, 1, 2, 257, 40_003):
        x = generator.choice(np.array(values, dtype.numpy), size)
        run = profile("adjacent_difference", x, out_dtype=out_dtype, cores=2, variant="tuned", strict=True)
        with np.errstate(invalid="ignore"):
            assert run.outputs["y"].tolist() == [0, *(x[1:] != x[:-1])][:size]
        assert run.findings.empty


@pytest.mark.parametrize("size", [1000, 1 << 20])
def test_adjacent_difference_is_faster(size):
    upstream, tuned = (profile("adjacent_difference", shape=size, variant=x) for x in ("upstream", "tuned"))
    assert tuned.time_us < upstream.time_us


def test_an_operator_with_one_kernel_says_so():
    assert profile("add", shape=8, variant="upstream").verified
    with pytest.raises(InputError, match="no tuned variant"):
        profile("add", shape=8, variant="tuned")


def test_a_launch_file_takes_the_variant_s_kernel(tmp_path):
    file = tmp_path / "launch.toml"
    file.write_text('version = 1\noperator = "hans_pdf"\n[tensors.x]\nshape = [32768]\ndtype = "bf16"\n')
    launch = open_launch(file)
    tuned = launch.changed({"variant": "tuned"}).run()
    assert tuned.verified
    assert launch.run().time_us > 6 * tuned.time_us


def test_a_launch_file_with_its_own_source_has_no_variant(tmp_path):
    (tmp_path / "mine.py").write_text(OPERATORS["hans_pdf"].kernel_file.read_text("utf-8"), "utf-8")
    tensor = 'tensors.x = { shape = [65536], dtype = "bfloat16" }'
    (tmp_path / "mine.toml").write_text(f'version = 1\nsource = "mine.py"\noperator = "hans_pdf"\n{tensor}\n')
    launch = open_launch(tmp_path / "mine.toml")
    assert [knob.name for knob in launch.knobs()] == ["cores"]
    assert launch.run().verified
