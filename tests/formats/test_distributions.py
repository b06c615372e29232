import ml_dtypes
import numpy as np
import pytest
from scipy import stats

from npuscope import InputError, Limits
from npuscope.dtypes import TENSOR_DTYPES
from npuscope.formats.distributions import DISTRIBUTIONS, generate
from npuscope.formats.shapes import parse_shape, spelled_out


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_every_dtype_is_seeded_and_varied(distribution):
    for dtype in TENSOR_DTYPES:
        first, again, other = (generate((50, 40), dtype, distribution, seed) for seed in (3, 3, 4))
        assert (first.shape, first.dtype) == ((50, 40), dtype.numpy)
        assert first.tobytes() == again.tobytes()
        assert (first.tobytes() == other.tobytes()) == (distribution == "constant"), dtype


@pytest.mark.parametrize(
    ("distribution", "parameters", "expected"),
    [
        ("normal", {"mean": 3, "std": 0.5}, stats.norm(3, 0.5)),
        ("uniform", {"low": -2, "high": 6}, stats.uniform(-2, 8)),
        ("heavy_tailed", {"scale": 2, "freedom": 3}, stats.t(3, scale=2)),
    ],
)
def test_values_follow_their_distribution(distribution, parameters, expected):
    values = generate((300_000,), "float32", distribution, **parameters)
    assert stats.kstest(values, expected.cdf).statistic < 0.005


def test_relu_zeroes_what_is_below_zero():
    values = generate((100_000,), "float32", "relu", mean=1.0, std=1.0)
    assert values.min() == 0
    assert np.mean(values == 0) == pytest.approx(stats.norm.cdf(-1), abs=0.01)


def test_runs_have_their_mean_length():
    values = generate((200_000,), "float32", "runs", length=20)
    assert len(values) / np.count_nonzero(np.diff(values)) == pytest.approx(20, rel=0.05)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "int64", "uint64"])
def test_integers_saturate(dtype):
    bounds = np.iinfo(dtype)
    assert generate((1,), dtype, "constant", value=-1e30)[0] == bounds.min
    assert generate((1,), dtype, "constant", value=1e30)[0] >= bounds.max - (bounds.max >> 52)


def test_scalars_and_empty_tensors():
    assert generate((), "bf16", "constant", value=1.5) == ml_dtypes.bfloat16(1.5)
    assert generate((3, 0), "f16").shape == (3, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"distribution": "normel"}, "Did you mean normal"),
        ({"sigma": 1}, "takes mean and std"),
        ({"std": -1}, "from 0"),
        ({"std": float("nan")}, "from 0"),
        ({"seed": -1}, "seed"),
        ({"distribution": "uniform", "low": 2, "high": 1}, "must not be above"),
        ({"limits": Limits(tensor_bytes=39)}, "limit is 39"),
    ],
)
def test_bad_arguments_say_what_to_change(arguments, message):
    with pytest.raises(InputError, match=message):
        generate((10,), "float32", **arguments)


@pytest.mark.parametrize(
    "text",
    [
        "64x32",
        "64 X 32",
        "64 × 32",
        "(64, 32)",
        "[64,32]",
        "64*32",
        "64 32",
        "６４，３２",
        "torch.Size([64, 32])",
    ],
)
def test_shapes_as_people_type_them(text):
    assert parse_shape(text) == (64, 32)


def test_scalar_and_one_axis_shapes():
    assert [parse_shape(text) for text in ("()", "(5,)", "1_000", "4x0")] == [
        (),
        (5,),
        (1000,),
        (4, 0),
    ]


@pytest.mark.parametrize("text", ["-1", "4x", "1.5", "4xx4", "big", "1,048,576", "9" * 5000])
def test_what_is_no_shape_is_refused(text):
    with pytest.raises(InputError, match="not a shape"):
        parse_shape(text)


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("524,288", (524, 288)),
        (" 524,288, ", (524, 288)),
        ("５２４，２８８", (524, 288)),
        ("524\u202f288", (524, 288)),
        ("2,128,128", (2, 128, 128)),
        ("1,536x576", (1, 536, 576)),
        ("1,536 64", (1, 536, 64)),
        ("(64, 1,536)", (64, 1, 536)),
        ("", ()),
        (" ", ()),
    ],
)
def test_an_unclear_shape_is_refused_when_typed_and_keeps_its_meaning_when_stored(text, stored):
    with pytest.raises(InputError, match="two ways" if stored else "empty"):
        parse_shape(text)
    assert parse_shape(spelled_out(text)) == stored


def test_the_refusal_spells_both_readings():
    with pytest.raises(InputError, match="524288 for one axis, or 524x288 for 2"):
        parse_shape("524,288")


@pytest.mark.parametrize(
    "text", ["(524, 288)", "(524,288)", "[524,288]", "524, 288", "4096,4096", "4096,128", "32,3,224,224"]
)
def test_commas_that_can_only_part_axes(text):
    assert parse_shape(text) == tuple(int(each) for each in text.strip("()[]").split(","))
    assert spelled_out(text) == text
