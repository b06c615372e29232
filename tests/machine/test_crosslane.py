"""Reductions, gathers and transposes against NumPy."""

from functools import reduce

import numpy as np
import pytest

from machine_bench import A2, A5, UB, Coverage, assert_same, call, on_ub, random_values
from npuscope.dtypes import DType
from npuscope.machine.call import Option, Span
from npuscope.machine.isa import Op, ReduceOrder
from npuscope.machine.replay import Replay

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SRC0, SRC1 = 8192, 16384
FLOATS = [DType.FLOAT16, DType.FLOAT32]


def tree_sum(values):
    """Over the last axis, padded with zeros to a power of two."""
    padding = (1 << (values.shape[-1] - 1).bit_length()) - values.shape[-1]
    values = np.concatenate([values, np.zeros((*values.shape[:-1], padding), values.dtype)], axis=-1)
    return values[..., 0] if values.shape[-1] == 1 else tree_sum(values[..., ::2] + values[..., 1::2])


def numbers(rng, dtype):
    """With ties, and sums that round."""
    return (
        rng.choice(rng.normal(0, 100, 300), UB // dtype.size)
        .astype(np.int64 if not dtype.is_float else float)
        .astype(dtype.numpy)
    )


@pytest.mark.parametrize("target", [A2, A5], ids=["a2", "950"])
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("op", [op for op in Op if op.name.startswith(("WHOLE_", "BLOCK_", "PAIR_"))])
def test_partial_reductions(op, dtype, target):
    rng = np.random.default_rng([op, dtype])
    lanes, kind = 256 // dtype.size, op.name[-3:]
    groups = {"WHOLE": 1, "BLOCK": 8, "PAIR": lanes // 2}[op.name.split("_")[0]]
    for order in ReduceOrder:
        ub, stride = numbers(rng, dtype), int(rng.integers(1, 4))
        cover = Coverage(rng, lanes, Span(rng.integers(1, 3)))
        values = ub[cover.operand("src0", SRC0, dtype.bits)]
        after, _ = on_ub(
            ub.view(np.uint8), call(op, dtype, mode=order, dst_repeat=stride, **cover.fields), target=target
        )

        filler = dtype.numpy.type({"SUM": 0, "MAX": -np.inf, "MIN": np.inf}[kind])
        values = np.where(cover.active, values, filler).reshape(cover.repeats, groups, -1)
        results = {"SUM": tree_sum, "MAX": lambda v: v.max(-1), "MIN": lambda v: v.min(-1)}[kind](values)
        taken = cover.active.reshape(values.shape).any(-1) | (target is A5)
        for repeat in range(cover.repeats):
            if groups > 1 or kind == "SUM" or order is ReduceOrder.ORDER_ONLY_VALUE:
                np.copyto(ub[repeat * stride * groups :][:groups], results[repeat], where=taken[repeat])
                continue
            index = (np.argmax if kind == "MAX" else np.argmin)(values[repeat, 0])
            if order is ReduceOrder.ORDER_ONLY_INDEX:
                ub.view(np.uint32)[repeat * stride] = index
            else:
                ub[2 * repeat * stride + order] = results[repeat, 0]
                ub.view(f"u{dtype.size}")[2 * repeat * stride + 1 - order] = index
        assert_same(after.view(dtype.numpy), ub)


def whole_cases(op):
    return [(dtype, target) for target in (A2, A5) for dtype in sorted(op.dtypes[target.arch])]


@pytest.mark.parametrize(("dtype", "target"), whole_cases(Op.REDUCE_SUM))
def test_reduce_sum_adds_in_each_chips_order(dtype, target):
    rng = np.random.default_rng(dtype)
    for _ in range(12):
        ub, cover = numbers(rng, dtype), Coverage(rng, 256 // dtype.size)
        values = np.where(
            cover.active, ub[cover.operand("src0", SRC0, dtype.bits, block=1)], dtype.numpy.type(0)
        )
        after, _ = on_ub(
            ub.view(np.uint8), call(Op.REDUCE_SUM, dtype, src1=SRC1, **cover.fields), target=target
        )
        if cover.span is Span.COUNT and target is A2:
            expected = reduce(np.add, tree_sum(values))
        elif cover.span is Span.COUNT and cover.repeats <= 4:
            expected = tree_sum(tree_sum(values.T))
        else:
            expected = tree_sum(tree_sum(values))
        assert after.view(dtype.numpy)[0] == expected


@pytest.mark.parametrize(("dtype", "target"), whole_cases(Op.REDUCE_MAX))
@pytest.mark.parametrize(("op", "find"), [(Op.REDUCE_MAX, np.argmax), (Op.REDUCE_MIN, np.argmin)])
def test_reduce_max_and_min_give_the_first_extreme(op, find, dtype, target):
    rng = np.random.default_rng(dtype)
    for make in [numbers] * 4 + [lambda rng, dtype: random_values(rng, dtype, UB // dtype.size)]:
        ub, cover = make(rng, dtype), Coverage(rng, 256 // dtype.size)
        places = cover.operand("src0", SRC0, dtype.bits, block=1).ravel()
        values = ub[places]
        record = call(op, dtype, src1=SRC1, options=Option.WITH_INDEX, **cover.fields)
        after, _ = on_ub(ub.view(np.uint8), record, target=target)
        index = np.flatnonzero(cover.active)[find(values[cover.active.ravel()])]
        assert_same(after.view(dtype.numpy)[:1], values[index : index + 1])
        assert after.view(f"u{dtype.size}")[1] == places[index] - places[0]


@pytest.mark.parametrize("dtype", [DType.UINT8, DType.FLOAT16, DType.UINT32])
@pytest.mark.parametrize("pattern", range(8))
@pytest.mark.parametrize("reduce_mode", [False, True])
def test_gather_mask(dtype, pattern, reduce_mode):
    rng = np.random.default_rng([dtype, pattern])
    ub = rng.integers(0, 256, UB, np.uint8)
    mask, repeats, block, stride, pattern_stride = (
        int(rng.integers(*edges)) for edges in [(1, 300), (1, 4), (0, 3), (0, 12), (0, 3)]
    )
    record = call(
        Op.GATHER_MASK, dtype, mode=pattern, src0=SRC0, src1=SRC1, count=mask, repeats=repeats,
        src0_block=block,
        src0_repeat=stride, src1_repeat=pattern_stride,
        options=Option.REDUCE_MODE * reduce_mode,
    )  # fmt: skip
    after, execution = on_ub(ub, record, target=A5)

    per_block, elements = 32 // dtype.size, ub.view(f"u{dtype.size}")
    r, j = np.indices((repeats, mask if reduce_mode else 8 * per_block))
    bits = np.unpackbits(ub[SRC1:], bitorder="little")[256 * r * pattern_stride + j] == 1
    keep = [bits, j % 2 == 0, j % 2 == 1, *(j % 4 == k for k in range(4)), j >= 0][pattern]
    kept = elements[SRC0 // dtype.size + (r * stride + j // per_block * block) * per_block + j % per_block][
        keep
    ]
    elements[: len(kept)] = kept
    assert_same(after, ub)
    trace = execution.trace
    assert trace.value[1] == len(kept)
    assert trace.forms[trace.form[1]]["repeats"] == repeats * -(-j.shape[1] * dtype.size // 256)


@pytest.mark.parametrize("dtype", [DType.INT8, DType.FLOAT16, DType.FLOAT32, DType.INT64])
def test_gather_and_brcb(dtype):
    rng = np.random.default_rng(dtype)
    ub = rng.integers(0, 256, UB, np.uint8)
    indices = rng.integers(0, 500, 333)
    ub[SRC1:].view(np.uint32)[:333] = indices * dtype.size
    expected = ub.view(f"u{dtype.size}").copy()
    source = expected[SRC0 // dtype.size :]
    after, _ = on_ub(ub, call(Op.GATHER, dtype, src0=SRC0, src1=SRC1, length=64, count=333), target=A5)
    expected[:333] = source[64 // dtype.size + indices]
    assert_same(after, expected.view(np.uint8))

    after, _ = on_ub(after, call(Op.BRCB, dtype, src0=SRC0, repeats=3, dst_block=2, dst_repeat=20), target=A5)
    blocks = np.add.outer(20 * np.arange(3), 2 * np.arange(8)).ravel()
    expected.reshape(-1, 32 // dtype.size)[blocks] = source[:24, None]
    assert_same(after, expected.view(np.uint8))


def test_transpose_in_place():
    matrix = np.arange(256, dtype=np.uint16).reshape(16, 16)
    after, _ = on_ub(matrix.ravel().view(np.uint8), call(Op.TRANSPOSE, DType.UINT16))
    assert_same(after.view(np.uint16), matrix.T.ravel())


@pytest.mark.parametrize("dtype", [DType.UINT16, DType.UINT32])
@pytest.mark.parametrize("repeats", [1, 3])
def test_trans_data_to_5hd(dtype, repeats):
    rng = np.random.default_rng(repeats)
    ub = rng.integers(0, 256, UB, np.uint8)
    targets, sources = rng.permutation(16), SRC0 // 32 + 4 * rng.permutation(16)
    listing = [
        call(Op.SET_ADDRESS, count=n, address=32 * block) for n, block in enumerate([*targets, *sources])
    ]
    record = call(Op.TRANS_DATA_TO_5HD, dtype, repeats=repeats, dst_repeat=16, src0_repeat=1)
    after, execution = on_ub(ub, *listing, record)
    blocks = ub.copy().view(dtype.numpy).reshape(-1, 32 // dtype.size)
    for repeat in [1] if repeats == 1 else range(repeats):
        blocks[targets + 16 * repeat] = blocks[sources + repeat].T.reshape(16, -1)
    assert_same(after, blocks.ravel().view(np.uint8))
    replay = Replay(execution.trace)
    replay.run_to(len(execution.trace))
    assert_same(replay.gm(0), after)
