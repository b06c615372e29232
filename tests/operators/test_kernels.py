"""Each kernel against NumPy, across dtypes and awkward shapes. Expected values are worked out here."""

import math

import ml_dtypes
import numpy as np
import pytest

from npuscope import profile
from npuscope.dtypes import DType
from npuscope.operators import OPERATORS
from representative import REPRESENTATIVE

EVERY_DTYPE = [(name, str(dtype)) for name in REPRESENTATIVE for dtype in OPERATORS[name].dtypes]
AWKWARD_SHAPE = {"hans_pdf": (1027, 64), "reduce_var_empty": (37, 0, 271)}
SHAPES = [(), (1,), (0,), (3, 0, 5), (1, 1, 1), (7, 5), (2, 3, 1, 5, 7), (2, 1, 2, 3, 2, 1, 3, 2, 5)]


def around(*boundaries):
    return sorted({boundary + step for boundary in boundaries for step in (-1, 0, 1)})


def random_bits(shape, dtype, seed=0):
    """Every kind of value: NaN, infinities and subnormals too."""
    dtype = DType.parse(dtype).numpy
    raw = np.random.default_rng(seed).bytes(math.prod(shape) * dtype.itemsize)
    return np.frombuffer(raw, dtype).reshape(shape)


def clean(run):
    assert run.verified
    # All of HANS's cores clear the PDF, which the checker mentions.
    found = run.findings[~run.findings.message.str.contains("store the same bytes")]
    assert set(found.severity) <= {"note"}, found.message.tolist()
    return run


@pytest.mark.parametrize(("name", "dtype"), EVERY_DTYPE)
def test_every_dtype(name, dtype):
    clean(profile(name, shape=AWKWARD_SHAPE.get(name, (53, 3, 131)), dtype=dtype))


@pytest.mark.parametrize("name", OPERATORS)
def test_defaults(name):
    run = clean(profile(name))
    assert tuple(run.outputs) == OPERATORS[name].outputs
    assert run.time_us > 0


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", ["add", "ones_like", "adjacent_difference", "scatter_add"])
def test_any_rank_scalars_and_empty_tensors(name, shape):
    run = clean(profile(name, shape=shape, dtype="float16"))
    if name != "scatter_add":
        assert [output.shape for output in run.outputs.values()] == [shape]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize("blocks", [512, 513, 514, 575, 576, 577, 1023, 1024, 1025, 1027, 1537])
def test_hans_counts_every_bit_pattern(dtype, blocks):
    x = random_bits((blocks * 64,), dtype)
    top = x.view(f"u{x.itemsize}") >> (8 * x.itemsize - 8)
    assert np.array_equal(clean(profile("hans_pdf", x)).outputs["pdf"], np.bincount(top, minlength=256))


@pytest.mark.parametrize("buffers", [1, 2])
@pytest.mark.parametrize("length", around(16, 128, 200, 3 * 16, 3 * 208, 3 * 400))
def test_add_around_boundaries(length, buffers):
    x, y = random_bits((2, length), "int16", seed=length)
    run = clean(profile("add", (x, y), cores=3, tile=200, buffers=buffers))
    assert np.array_equal(run.outputs["z"], x + y)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_add_on_the_950_with_special_values(dtype):
    x, y = random_bits((2, 20_001), dtype)
    clean(profile("add", (x, y), chip="950pr"))


@pytest.mark.parametrize("dtype", ["int8", "bool", "bfloat16", "float32"])
def test_ones_like_around_boundaries(dtype):
    width = DType.parse(dtype).size
    for length in around(*(size // width for size in (32, 256, 4096, 3 * 4096, 3 * 98_304, 6 * 98_304))):
        y = clean(profile("ones_like", shape=length, dtype=dtype, cores=3)).outputs["y"]
        assert y.tobytes() == np.ones(length, y.dtype).tobytes()


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_reduce_var_around_boundaries(dtype):
    for length in [1, *around(8, 16, 64, 128, 33 * 256, 64 * 512), 100_000, 2 * 118_784 + 1]:
        for cores in (2, 64):
            run = clean(profile("reduce_var_empty", shape=(length, 0), dtype=dtype, cores=cores))
            for output in run.outputs.values():
                assert output.shape == (length,)
                assert np.isnan(output).all()


@pytest.mark.parametrize(
    ("knobs", "shape"),
    [
        ({}, (2, 3)),
        ({"dims": 1}, (2, 3)),
        ({"dims": [-2, 0]}, (3,)),
        ({"dims": "1, 2", "keepdim": True}, (2, 1, 1)),
        ({"dims": ()}, ()),
        ({"dims": [2]}, (2, 0)),
    ],
)
def test_reduce_var_output_shapes(knobs, shape):
    run = clean(profile("reduce_var_empty", shape=(2, 0, 3), **knobs))
    assert [output.shape for output in run.outputs.values()] == [shape, shape]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize("fill", [0.1, -0.0, 1e6, 1e39, -math.inf])
def test_reduce_var_fill_and_no_mean(dtype, fill):
    run = clean(profile("reduce_var_empty", shape=(0, 99), dtype=dtype, fill=fill, is_mean_out=False))
    with np.errstate(over="ignore"):
        assert run.outputs["var"].tobytes() == np.full(99, fill).astype(run.outputs["var"].dtype).tobytes()
    assert list(run.outputs) == ["var"]


@pytest.mark.parametrize("out_dtype", ["int32", "int64"])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "int64"])
def test_adjacent_difference_around_boundaries(dtype, out_dtype):
    lanes = 256 // np.dtype(dtype).itemsize
    for length in around(2, lanes // 8, lanes // 2, lanes, 2 * lanes - 1, 3 * lanes, 9 * lanes, 5000):
        # Neighbours differ, if at all, in their highest or their lowest bit.
        choices = np.array([0, 1, 1 << (2048 // lanes - 1)], np.uint64).astype(dtype)
        x = np.random.default_rng(length).choice(choices, length)
        y = clean(profile("adjacent_difference", x, cores=3, out_dtype=out_dtype)).outputs["y"]
        assert y.dtype == out_dtype
        assert y.tolist() == [0, *(np.diff(x) != 0)]


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32])
def test_adjacent_difference_compares_values_not_bits(dtype):
    tiny = ml_dtypes.finfo(dtype).smallest_subnormal
    x = np.array([np.nan, np.nan, 0.0, -0.0, tiny, np.inf, np.inf, -np.inf], dtype)
    assert clean(profile("adjacent_difference", x)).outputs["y"].tolist() == [0, 1, 1, 0, 1, 1, 0, 1]


@pytest.mark.parametrize(
    ("dtype", "out_dtype", "excess"),
    [
        *[("float32", "int32", 32), ("int16", "int64", 64), ("int32", "int64", 64), ("int64", "int64", 96)],
        *[("int8", "int32", 0), ("int8", "int64", 0), ("float16", "int32", 0), ("int64", "int32", 0)],
    ],
)
def test_adjacent_difference_warns_where_upstream_overfills_the_ub(dtype, out_dtype, excess):
    run = profile("adjacent_difference", shape=60_000, dtype=dtype, out_dtype=out_dtype, cores=1)
    assert run.verified
    assert max(0, run.summary()["ub_reserved_bytes"] - 253_952) == excess
    found = set(zip(run.findings.kind, run.findings.severity, strict=True)) - {("misuse", "note")}
    assert found == ({("ub-overflow", "warning")} if excess else set())


@pytest.mark.parametrize("dtype", ["int8", "int16", "bfloat16", "float32"])
@pytest.mark.parametrize("columns", [1, *around(16, 64, 128, 256)])
def test_scatter_add_masks_every_width(dtype, columns):
    x = np.random.default_rng(columns).integers(-5, 6, (4, 9, columns))
    run = clean(profile("scatter_add", x.astype(DType.parse(dtype).numpy), alpha=3, tile_rows=4))
    assert np.array_equal(run.outputs["y"], 3 * x.sum(axis=0, keepdims=True))


@pytest.mark.parametrize(("overlap", "cores_per_slab"), [(0, 1), (0.3, 3), (1, 7)])
def test_scatter_add_is_a_scatter_along_the_first_axis(overlap, cores_per_slab):
    x = random_bits((20, 3, 70), "int32")
    run = clean(profile("scatter_add", x, cores=8, overlap=overlap))  # seven slabs of three
    index = np.arange(20) // 3 // cores_per_slab * 3 + np.arange(20) % 3
    expected = np.zeros((index.max() + 1, 3, 70), np.int32)
    np.add.at(expected, index, x)
    assert np.array_equal(run.outputs["y"][: len(expected)], expected)
    assert not run.outputs["y"][len(expected) :].any()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize("alpha", [0.3, -100, 1e-39])
def test_scatter_add_on_every_kind_of_float(dtype, alpha):
    clean(profile("scatter_add", random_bits((6, 40, 90), dtype), alpha=alpha))


def test_scatter_add_contention_follows_the_overlap():
    waits = [profile("scatter_add", overlap=overlap).summary()["atomic_wait_us"] for overlap in (0, 0.2, 1)]
    assert 0 == waits[0] < waits[1] < waits[2]


@pytest.mark.parametrize("name", ["hans_pdf", "add", "adjacent_difference", "scatter_add"])
def test_byte_order_and_layout_change_nothing(name):
    x = np.random.default_rng(0).integers(-2, 3, (256, 128)).astype(np.float32)
    read_only = x.copy()
    read_only.flags.writeable = False
    unaligned = np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(x.shape)
    strided, backwards = np.repeat(x, 2, axis=1)[:, ::2], x[::-1].copy()[::-1]

    def result(tensor):
        run = clean(profile(name, (tensor,) * len(OPERATORS[name].inputs)))
        return run.time_us, [output.tobytes() for output in run.outputs.values()]

    expected = result(x)
    for variant in (x.astype(">f4"), np.asfortranarray(x), strided, backwards, read_only, unaligned):
        assert result(variant) == expected


def upstream_cases(groups, largest):
    """(operator, shape, dtype, knobs) for upstream's test shapes that its header takes."""
    for group in groups:
        for case in group["cases"]:
            shape, attributes = case.get("shape", [case.get("elements")]), case.get("attrs", {})
            name = {"hans_encode": "hans_pdf", "reduce_var": "reduce_var_empty"}.get(group["operator"])
            name, knobs = name or group["operator"], {}
            if name == "adjacent_difference":
                knobs = {"out_dtype": case["output_dtypes"][0]}
            elif name == "reduce_var_empty":
                # Emptying a reduced axis sends the case to the header, with the same output.
                knobs = {"dims": attributes.get("dim", [2]), "keepdim": True}
                shape = [0 if axis == knobs["dims"][0] else length for axis, length in enumerate(shape)]
            if math.prod(shape) <= largest and case.get("kernel_supports_dtype", True):
                yield name, shape, case["dtype"], knobs


def test_upstreams_shapes(upstream_json):
    cases = list(upstream_cases(upstream_json("shapes.json")["groups"], largest=3_000_000))
    assert len(cases) > 50
    for name, shape, dtype, knobs in cases:
        assert profile(name, shape=shape, dtype=dtype, **knobs).verified, (name, shape, dtype)
