"""The instructions that each port issues, against sequences worked out from upstream's source."""

import ml_dtypes
import numpy as np
import pytest

from npuscope import profile
from npuscope.hans.counting import read_counting
from npuscope.machine.architecture import Pipe
from npuscope.machine.isa import OPS

_PIPES = ("S", "V", "MTE2", "MTE3", "ALL")


def describe(form):
    op = OPS[form["op"]]
    if op.name in ("SET_FLAG", "WAIT_FLAG"):
        return f"{op.name[:-5].lower()} {_PIPES[form['source']]}_{_PIPES[form['target']]}"
    if op.name == "PIPE_BARRIER":
        return f"barrier {_PIPES[form['target']]}"
    if form["gm_bytes"]:
        return f"{'atomic ' * bool(form['atomic'])}{op.name.lower()} {form['gm_bytes']}"
    if form["pipe"] == Pipe.VECTOR and op.name != "VECTOR_FUNCTION":
        return f"{op.name.lower()} {form['active_lanes']}"
    return op.name.lower()


def issued(run, core=0):
    """A core's instructions, without the waits and the barrier with which every kernel may close."""
    trace = run.trace
    words = [describe(form) for form in trace.forms[trace.form[slice(*trace.first_row[core : core + 2])]]]
    while words and words[-1].split()[0] in ("exit", "barrier", "wait"):
        words.pop()
    return words


def test_hans_with_a_ragged_last_tile():
    x = np.full(32_768 + 64, 0x0200, np.uint16).view(ml_dtypes.bfloat16)
    one_pass = ["compare_scalar 4096", "barrier V", "gather_mask 4096", "barrier V", "set V_S", "wait V_S"]
    assert issued(profile("hans_pdf", x)) == [
        *["duplicate 256", "barrier ALL", "store_pad 1024", "barrier ALL", "sync_all"],
        *["load_pad 8192", "barrier ALL", "shift_right 4096", "barrier V", *one_pass * 3] * 8,
        "barrier ALL",
        *["load_pad 128", "barrier ALL", "shift_right 64", "barrier V", *["get_value"] * 64],
        "barrier ALL",
        *["set_value"] * 256,
        *["barrier ALL", "atomic store_pad 1024", "set V_MTE2", "set MTE3_V", "set V_MTE2", "sync_all"],
    ]


@pytest.mark.parametrize(("dtype", "width"), [("bfloat16", 2), ("float32", 4)])
def test_hans_totals(dtype, width):
    run = profile("hans_pdf", shape=(3, 32_768), dtype=dtype)
    x = run.inputs["x"]
    passes = ((x.view(f"u{width}") >> (8 * width - 8)).reshape(-1, 4096).max(axis=1) + 1).sum()
    summary = run.summary()
    assert (summary["cores"], summary["bytes_in"], summary["bytes_out"]) == (3, x.nbytes, 3 * 2 * 1024)
    assert summary["vector_repeats"] == 3 * 4 + (24 + 2 * passes) * 16 * width
    assert summary["ub_reserved_bytes"] == 8192 * width + 1536


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_hans_counting_is_read_back_from_the_trace(dtype):
    run = profile("hans_pdf", shape=(2 * 515 * 64,), dtype=dtype)
    x, counting = run.inputs["x"], read_counting(run)
    halves = (x.view(f"u{x.itemsize}") >> (8 * x.itemsize - 8)).reshape(2, -1)
    tiles = [tile for half in halves for tile in np.split(half, range(4096, len(half), 4096))]
    assert counting.distinct.tolist() == [len(set(tile)) for tile in tiles]
    assert counting.passes.tolist() == [0 if tile.nbytes % 256 else tile.max() + 1 for tile in tiles]
    assert np.array_equal(counting.added, [np.bincount(half, minlength=256) for half in halves])

    by_symbol, by_core = counting.counted([0, counting.tile_end_us[0], run.time_us])
    assert by_core[:, 0].tolist() == [0, 4096, 515 * 64]
    assert np.array_equal(by_symbol[-1], run.outputs["pdf"])
    first, second = np.sort(counting.landed_us)
    before, one, both = counting.landed([first - 1e-6, first, second])
    assert not before.any()
    assert np.array_equal(one, counting.added[counting.landed_us.argmin()])
    assert np.array_equal(both, run.outputs["pdf"])


def test_ones_like_former_and_tail_cores():
    run = profile("ones_like", shape=(2 * 98_304 + 65,), dtype="int8", cores=2)
    sync = ["set V_MTE3", "wait V_MTE3"]
    assert issued(run, 0) == ["duplicate 49152", *sync, "store 98304", *sync, "store_pad 33"]
    assert issued(run, 1) == ["duplicate 49152", *sync, "store 98304", *sync, "store 32"]


def test_reduce_var_fills_once_and_shortens_only_the_last_chunk():
    run = profile("reduce_var_empty", shape=(0, 130), dtype="float32", cores=2)
    opening = ["duplicate 64", "set V_MTE3", "wait V_MTE3"]
    assert issued(run, 0) == [*opening, *["store_pad 256"] * 4, "set MTE3_V"]
    assert issued(run, 1) == [*opening, *["store_pad 8"] * 2, "set MTE3_V"]
    assert run.summary()["ub_reserved_bytes"] == 2 * 118_784


def test_adjacent_difference_takes_one_tile_too_many():
    run = profile("adjacent_difference", shape=2**20, dtype="float32", out_dtype="int64")
    work = [
        [word for word in issued(run, core) if not word.startswith(("set", "wait", "barrier"))]
        for core in (0, 1)
    ]
    tile = ["load_pad 65536", "vector_function", "cast 16383", "store_pad 131064"]
    spare = ["load_pad 256", "vector_function", "cast 63", "store_pad 504"]
    assert work == [[*tile, *spare, "duplicate 2", "store_pad 8"], tile]


@pytest.mark.parametrize(
    ("dtype", "masks", "parts"),
    [
        ("int64", ["MASK_PACK"], 1),
        ("int32", [], 1),
        ("int16", ["MASK_UNPACK"] * 2, 2),
        ("int8", ["MASK_UNPACK"] * 6, 4),
    ],
)
def test_adjacent_difference_register_code(dtype, masks, parts):
    trace = profile("adjacent_difference", shape=9, dtype=dtype).trace
    (body,) = trace.bodies
    assert [OPS[op].name for op in trace.forms["op"][body["form"]]] == [
        *["CREATE_MASK", "DUPLICATE", "DUPLICATE"],
        *["UPDATE_MASK", "LOAD_ALIGNED", "LOAD_UNALIGNED_PRE", "LOAD_UNALIGNED", "COMPARE"],
        *[*masks, *["SELECT"] * parts, *masks, *["STORE_ALIGNED"] * parts],
    ]


def test_add_overlaps_its_pipes_with_two_buffers():
    single, double = (profile("add", shape=2**17, cores=1, buffers=buffers) for buffers in (1, 2))
    assert double.time_us < 0.85 * single.time_us
    for run in (single, double):
        summary = run.summary()
        assert (summary["bytes_in"], summary["bytes_out"], summary["vector_repeats"]) == (2**20, 2**19, 2**11)


def test_scatter_add_uses_partial_masks():
    run = profile("scatter_add", shape=(2, 10, 80), dtype="float32")
    assert run.summary()["mask_utilisation"] == pytest.approx(80 / 128)
    assert [word for word in issued(run) if "atomic" in word] == [
        "atomic store_pad 2560",
        "atomic store_pad 640",
    ]
