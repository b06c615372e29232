"""The values that the stepper shows, against NumPy."""

import json

import ml_dtypes
import numpy as np
import pytest

from machine_bench import UB, Coverage, assert_same, bits_of, call, load, on_ub, run
from npuscope.analysis.work import rows_of
from npuscope.charts.step import memory_map, value_table
from npuscope.dtypes import DType
from npuscope.machine.call import Option, Span, gm_address
from npuscope.machine.isa import Atomic, CompareMode, Op, ReduceOrder, SelectMode
from npuscope.values.stepping import words
from npuscope.values.stepping.history import History
from npuscope.values.stepping.operands import operand_groups
from npuscope.values.stepping.places import Buffers
from npuscope.values.stepping.strips import State, as_values
from npuscope.values.stepping.watching import likely_dtype, watched
from representative import REPRESENTATIVE

F32, I32 = DType.FLOAT32, DType.INT32


def every_cell(trace, strip):
    return strip.cells(trace, np.arange(strip.layout.length))


def test_every_operator_is_among_the_runs(named_run):
    names = [
        "hans bf16",
        "add f16",
        "ones_like i8",
        "reduce_var_empty",
        "adjacent_difference u8",
        "scatter_add",
    ]
    assert {named_run(name).name for name in names} == set(REPRESENTATIVE)


def test_the_copies_shown_lead_from_the_inputs_to_numpys_outputs(any_run, strips_at):
    """GM is kept here from what the stepper says alone: each load and each "before" must agree with it."""
    trace = any_run.trace
    held = {
        tensor.name: np.zeros(tensor.nbytes + 32, np.uint8)
        if tensor.initial is None
        else np.pad(tensor.initial, (0, 32))
        for tensor in trace.tensors
    }
    copies = rows_of(trace, trace.forms["gm_high"] > 0)
    for row in (row for _, first, end in trace.turns for row in copies[(first <= copies) & (copies < end)]):
        for strip in (strip for strip in strips_at(trace, row)[1].values() if strip.gm):
            cells, size = every_cell(trace, strip), strip.layout.dtype.size
            places = strip.gm.offsets(np.flatnonzero(cells.active))[:, None] + np.arange(size)
            shown = strip.values(trace).view(np.uint8).reshape(-1, size)
            if strip.role == "dst after":
                held[strip.gm.tensor.name][places] = shown
            assert np.array_equal(held[strip.gm.tensor.name][places], shown)
    assert any_run.verified and any_run.expected
    for name, output in any_run.outputs.items():
        assert held[name][:-32].tobytes() == output.tobytes()


def test_every_kind_of_instruction_shows_all_that_it_changes(any_run):
    trace, history = any_run.trace, History(any_run.trace)
    kinds = np.column_stack([trace.forms[name] for name in ("site", "op", "active_lanes", "gm_bytes")])
    for row in np.unique(kinds[trace.form], axis=0, return_index=True)[1].tolist():
        moment, buffers = history.at(row), Buffers(trace, row)
        groups = operand_groups(moment, buffers)
        shown = np.zeros(trace.ub_bytes, bool)
        for strip in (each for group in groups for each in group.strips if each.earlier is moment.before):
            cells = every_cell(trace, strip)
            shown[cells.address[cells.changed, None] + np.arange(max(strip.layout.bits // 8, 1))] = True
        if moment.form["op"] not in (Op.REDUCE_SUM, Op.REDUCE_MAX):  # Their work tensors are not shown.
            assert not (~shown & (moment.before.data != moment.after.data)).any()
        groups += [watched(moment, buffer, likely_dtype(moment, buffer)) for buffer in buffers.all[:2]]
        page = [words.sentence(moment, groups[:-2]), words.amounts(moment), memory_map(moment, buffers)]
        assert (
            len(json.dumps([*page, *(value_table(moment, buffers, each, None) for each in groups)])) < 200_000
        )


@pytest.mark.parametrize("seed", range(12))
def test_masks_and_strides(seed, strips_at):
    rng = np.random.default_rng(seed)
    dtype = [F32, DType.FLOAT16, I32][seed % 3]
    ub, cover = rng.integers(-99, 99, UB // dtype.size).astype(dtype.numpy), Coverage(rng, 256 // dtype.size)
    places = {"dst": 0, "src0": 8192, "src1": 16384}
    index = {name: cover.operand(name, base, dtype.bits) for name, base in places.items()}
    trace = on_ub(ub.view(np.uint8), call(Op.ADD, dtype, **cover.fields))[1].trace
    _, strips = strips_at(trace, 1)
    old, a, b = (ub[index[name][cover.active]] for name in places)
    for role, expected in {"src0": a, "src1": b, "dst before": old, "dst after": a + b}.items():
        assert_same(strips[role].values(trace), expected)
    cells = every_cell(trace, strips["dst after"])
    assert np.array_equal(cells.active, cover.active.ravel())
    assert np.array_equal(cells.changed[cells.active], old != a + b)


def test_padding_data_and_unwritten_bytes_are_told_apart(strips_at):
    """Two bursts of three int32, each padded with one 9 in front, a block apart in UB."""

    def program(block):
        bursts = {"bursts": 2, "length": 12, "src_gap": 8, "dst_gap": 1, "span": Span.WIDE_BURSTS}
        padded = {"left_pad": 1, "value": 9, "options": Option.PAD}
        yield call(Op.LOAD_PAD, I32, address=gm_address(0, 4), dst=0, **bursts, **padded)
        yield call(Op.ADDS, I32, dst=256, src0=0, count=18, value=100)

    trace = run(program, x=np.arange(12, dtype=np.int32).reshape(3, 4)).trace
    moment, strips = strips_at(trace, 0)
    assert (strips["src"].place, strips["src"].values(trace).tolist()) == ("x[1:9]", [1, 2, 3, 6, 7, 8])
    assert strips["dst after"].values(trace).tolist() == [9, 1, 2, 3, 9, 9, 9, 9, 9, 6, 7, 8, 9, 9, 9, 9]
    assert words.amounts(moment)[-1] == "40 B of padding"
    buffers = Buffers(trace, 0)
    table = value_table(moment, buffers, operand_groups(moment, buffers)[0], None)
    assert table["strips"][0]["cells"][9][:3] == ("6", "", "x[6] = x[1, 2] · 6 = 0x00000006")

    _, strips = strips_at(trace, 1)
    source, letters = (
        every_cell(trace, strips["src"]),
        {State.DATA: "d", State.PADDING: "p", State.UNWRITTEN: "u"},
    )
    assert "".join(letters[state] for state in source.state[:20]) == "pdddpppp" + "u" * 8 + "pddd"
    assert source.active.tolist() == [True] * 18 + [False] * 46
    assert source.writer[[0, 8]].tolist() == [0, -1]


def test_compare_select_gather_and_scalars(strips_at):
    x = np.random.default_rng(0).normal(size=64).astype(np.float32)
    picked = x > 0.5

    def program(block):
        yield load(0, 256)
        half = bits_of(0.5, F32)
        yield call(Op.COMPARE_SCALAR, F32, dst=256, src0=0, count=64, mode=CompareMode.GT, value=half)
        mode = SelectMode.VSEL_TENSOR_SCALAR_MODE
        yield call(Op.SELECT, F32, dst=512, src0=0, src2=256, count=64, mode=mode, value=half)
        kept = {"count": 64, "repeats": 1, "src0_block": 1, "options": Option.REDUCE_MODE}
        yield call(Op.GATHER_MASK, F32, dst=768, src0=0, src1=256, **kept)
        yield call(Op.REDUCE_MAX, F32, dst=1024, src0=0, src1=1280, count=60)
        yield call(Op.SET_VALUE, I32, address=1056, value=12)
        yield call(Op.GATHER, F32, dst=1536, src0=0, src1=1056, count=1)
        yield call(Op.GET_VALUE, F32, address=1536)
        yield call(Op.GET_GM_VALUE, F32, address=gm_address(0, 8))

    trace = run(program, x=x).trace
    results = [picked, np.where(picked, x, 0.5), x[picked], [x[:60].max()], [12], [x[3]]]
    for row, expected in enumerate(results, 1):
        assert np.array_equal(strips_at(trace, row)[1]["dst after"].values(trace), expected)
    assert np.array_equal(strips_at(trace, 2)[1]["mask"].values(trace), picked)
    assert np.array_equal(strips_at(trace, 3)[1]["pattern"].values(trace), picked)
    moments = [History(trace).at(row) for row in (1, 3, 7, 8)]
    assert [words.sentence(each, operand_groups(each, Buffers(trace, each.row))) for each in moments] == [
        f"CompareScalar GT is true in {picked.sum()} of 64 lanes",
        f"GatherMask keeps {picked.sum()} of 64 float32 in UB 0x300",
        f"GetValue reads {x[3]!s} from UB 0x600",
        f"GetValue reads {x[2]!s} from x[2]",
    ]
    assert "scalar 0.5" in words.amounts(moments[0])


def test_transposes_and_packed_halves(strips_at):
    x = np.arange(256, dtype=np.float16) % 15 - 7

    def program(block):
        yield load(0, 512)
        yield call(Op.TRANSPOSE, DType.FLOAT16, dst=512, src0=0)
        for index in range(32):
            yield call(
                Op.SET_ADDRESS, count=index, address=32 * index + 1024 if index < 16 else 32 * (index - 16)
            )
        yield call(Op.TRANS_DATA_TO_5HD, DType.FLOAT16, repeats=1)
        yield call(Op.CAST, DType.INT4, src_dtype=DType.FLOAT16, dst=2048, src0=0, count=256)
        yield call(Op.MOVE, DType.FLOAT16, dst=4096, src0=0, span=Span.BURSTS, bursts=2, length=1, src_gap=1)

    trace = run(program, x=x).trace
    turned = x.reshape(16, 16).T.ravel()
    for row, expected in enumerate([turned, turned, x, np.r_[x[:16], x[32:48]]], 1):
        assert np.array_equal(strips_at(trace, row)[1]["dst after"].values(trace), expected)


def test_values_and_their_indices_are_shown_apart(strips_at):
    x = np.random.default_rng(1).permutation(256).astype(np.float16)

    def program(block):
        yield load(0, 512)
        yield call(Op.CREATE_VEC_INDEX, I32, dst=512, count=32)
        yield call(Op.SORT32, DType.FLOAT16, dst=1024, src0=0, src1=512, count=32)
        order = ReduceOrder.ORDER_INDEX_VALUE
        yield call(Op.WHOLE_REDUCE_MAX, DType.FLOAT16, dst=2048, src0=0, count=256, mode=order)
        yield call(
            Op.REDUCE_MIN, DType.FLOAT16, dst=4096, src0=0, src1=4352, count=256, options=Option.WITH_INDEX
        )

    trace, rows = run(program, x=x).trace, x.reshape(2, 128)
    results = [(-np.sort(-x[:32]), np.argsort(-x[:32])), (rows.max(1), rows.argmax(1)), ([0], [x.argmin()])]
    for row, (values, indices) in enumerate(results, 2):
        _, strips = strips_at(trace, row)
        assert np.array_equal(strips["dst after"].values(trace), values)
        assert np.array_equal(strips["its index"].values(trace), indices)


def test_an_atomic_copy_shows_what_earlier_cores_added(strips_at):
    def program(block):
        yield call(Op.DUPLICATE, I32, dst=0, count=8, value=block + 1)
        yield call(Op.SET_ATOMIC, I32, mode=Atomic.ADD)
        yield call(Op.STORE, I32, address=gm_address(0), src0=0, count=8)

    trace = run(program, blocks=3, total=np.full(8, 100, np.int32)).trace
    _, strips = strips_at(trace, trace.first_row[2] + 1)
    assert {role: strip.values(trace)[0] for role, strip in strips.items()} == {
        "src": 3,
        "dst before": 103,
        "dst after": 106,
    }


def test_a_vector_function_shows_its_buffers(named_run, strips_at):
    traced = named_run("adjacent_difference f32")
    trace, x = traced.trace, traced.inputs["x"]
    _, strips = strips_at(trace, rows_of(trace, trace.forms["op"] == Op.VECTOR_FUNCTION)[0])
    assert np.array_equal(strips["src"].values(trace).view(x.dtype)[:500], x[:500])
    assert np.array_equal(strips["dst after"].values(trace)[:499], x[1:500] != x[:499])


@pytest.mark.parametrize("dtype", [DType.FLOAT16, DType.BFLOAT16, F32, DType.FLOAT64])
def test_floats_read_back_as_themselves(dtype):
    raw = np.random.default_rng(0).integers(0, 1 << dtype.bits, 500, np.uint64)
    with np.errstate(all="ignore"):
        read = np.array([float(text) for text in words.value_texts(raw, dtype)]).astype(dtype.numpy)
    assert_same(read, as_values(raw, dtype))


def test_values_are_written_briefly():
    raw = np.array([0.1, 1004, -0.0, 1e-10, np.inf], ml_dtypes.bfloat16).view(np.uint16).astype(np.uint64)
    assert words.value_texts(raw, DType.BFLOAT16) == ["0.1", "1004", "-0", "1e-10", "inf"]
    assert words.value_texts(raw[:1], DType.BFLOAT16, in_hex=True) == ["3DCD"]
