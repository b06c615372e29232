"""Copies, padding and atomics against NumPy."""

import numpy as np
import pytest

from machine_bench import A2, A5, UB, assert_same, bits_of, call, load, on_ub, random_values, run, store
from npuscope.dtypes import DType
from npuscope.machine.call import Option, Span, gm_address
from npuscope.machine.isa import Atomic, Op

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

GM = gm_address(1)


def two_memories(seed):
    rng = np.random.default_rng(seed)
    return rng, rng.integers(0, 256, UB, np.uint8), rng.integers(0, 256, UB, np.uint8)


@pytest.mark.parametrize("op", [Op.LOAD, Op.STORE, Op.MOVE])
@pytest.mark.parametrize("seed", range(4))
def test_block_copies_leave_gaps(op, seed):
    rng, ub, gm = two_memories(seed)
    bursts, length, src_gap, dst_gap = rng.integers([1, 1, 0, 0], 6).tolist()
    fields = {"bursts": bursts, "length": length, "src_gap": src_gap, "dst_gap": dst_gap}
    record = call(op, DType.INT16, span=Span.BURSTS, address=GM + 6, dst=64, src0=8192, **fields)
    after, execution = on_ub(ub, record, gm=gm)
    source, target = gm[6:] if op is Op.LOAD else ub[8192:], gm[6:] if op is Op.STORE else ub[64:]
    for burst in range(bursts):
        target[32 * burst * (length + dst_gap) :][: 32 * length] = source[32 * burst * (length + src_gap) :][
            : 32 * length
        ]
    assert_same(after, ub)
    assert_same(execution.arrays["gm"], gm)


@pytest.mark.parametrize("dtype", [DType.UINT8, DType.UINT16, DType.UINT32, DType.UINT64])
@pytest.mark.parametrize("seed", range(6))
def test_padded_copies(dtype, seed):
    rng, ub, gm = two_memories([seed, dtype])
    bursts, count, gm_gap, ub_gap = rng.integers([1, 1, 0, 0], [5, 70, 40, 3]).tolist()
    left, right = (rng.integers(0, 4, 2) * (seed % 2)).tolist()
    length = count * dtype.size
    shared = {"span": Span.WIDE_BURSTS, "bursts": bursts, "length": length}
    padding = {"left_pad": left, "right_pad": right, "value": 77, "options": Option.PAD}
    after, execution = on_ub(
        ub,
        call(Op.LOAD_PAD, dtype, address=GM + 3, src_gap=gm_gap, dst_gap=ub_gap, **shared, **padding),
        call(Op.STORE_PAD, dtype, address=GM + 9001, src0=8192, src_gap=ub_gap, dst_gap=gm_gap, **shared),
        gm=gm,
    )
    for burst in range(bursts):
        data = gm[3 + burst * (length + gm_gap) :][:length].copy().view(dtype.numpy)
        after_data = right + -(left + count + right) % (32 // dtype.size)
        # 64-bit elements are padded as pairs of 32-bit ones.
        words, pads = (data.view(np.uint32), 2) if dtype.size == 8 else (data, 1)
        filler = 77 if left or right else words[0]
        filled = np.pad(words, (pads * left, pads * after_data), constant_values=filler).view(np.uint8)
        ub[burst * (len(filled) + 32 * ub_gap) :][: len(filled)] = filled
        row = ub[8192 + burst * (length + -length % 32 + 32 * ub_gap) :][:length]
        gm[9001 + burst * (length + gm_gap) :][:length] = row
    assert_same(after, ub)
    assert_same(execution.arrays["gm"], gm)


def test_compact_mode_packs_bursts_and_takes_a_negative_gap():
    _, ub, gm = two_memories(0)
    fields = {"span": Span.WIDE_BURSTS, "bursts": 3, "length": 6, "src_gap": -4, "value": 9}
    record = call(Op.LOAD_PAD, DType.UINT8, address=GM, options=Option.COMPACT | Option.PAD, **fields)
    ub_after, _ = on_ub(ub, record, target=A5, gm=gm)
    assert ub_after[:33].tolist() == [*gm[0:6], *gm[2:8], *gm[4:10], *[9] * 14, ub[32]]
    assert "no compact DataCopyPad" in on_ub(ub, record, gm=gm)[1].fault.message


@pytest.mark.parametrize(("count", "moved"), [(4, 0), (12, 8), (16, 16)])
def test_a_counted_copy_rounds_down(count, moved):
    _, ub, gm = two_memories(0)
    after, execution = on_ub(ub, call(Op.LOAD, DType.FLOAT32, address=GM, count=count), gm=gm)
    assert_same(after, np.concatenate([gm[: 4 * moved], ub[4 * moved :]]))
    assert [finding.kind for finding in execution.trace.findings] == ["truncated"] * (moved != count)


@pytest.mark.parametrize("dtype", sorted(Op.SET_ATOMIC.dtypes[A2.arch]))
@pytest.mark.parametrize(
    ("mode", "combine"), [(Atomic.ADD, np.add), (Atomic.MAX, np.maximum), (Atomic.MIN, np.minimum)]
)
def test_atomics_apply_in_core_order_with_the_modes_type(dtype, mode, combine):
    rng = np.random.default_rng(dtype)
    parts, total = random_values(rng, dtype, 4 * 1024).reshape(4, -1), random_values(rng, dtype, 1024)

    def program(block):
        yield load(0, total.nbytes, offset=block * total.nbytes)
        yield call(Op.SET_ATOMIC, dtype, mode=mode)
        yield store(1, total.nbytes)
        yield call(Op.SET_ATOMIC, mode=Atomic.NONE)

    result = run(program, blocks=4, parts=parts, total=total).arrays["total"]
    for part in parts:
        total = combine(total, part)
    zero = dtype.numpy.type(0)
    assert_same(result + zero, total + zero)


@pytest.mark.parametrize("dtype", [DType.INT8, DType.FLOAT16, DType.FLOAT32, DType.INT64])
def test_scalar_access(dtype):
    def program(block):
        bits = yield call(Op.GET_GM_VALUE, dtype, address=gm_address(0, dtype.size))
        assert bits % (1 << 64) == bits_of(-2, dtype)
        yield call(Op.SET_VALUE, dtype, address=40, value=bits)
        bits = yield call(Op.GET_VALUE, dtype, address=40)
        yield call(Op.SET_GM_VALUE, dtype, address=gm_address(0), value=bits)

    assert run(program, x=np.array([1, -2, 3], dtype.numpy)).arrays["x"].tolist() == [-2, -2, 3]


def test_byte_order_layout_and_shared_arguments():
    def program(block):
        yield load(0, 64)
        yield store(1, 32, src=32)

    x = np.arange(16, dtype=">i4").reshape(4, 4).T
    execution = run(program, x=x, same=x)
    assert execution.arrays["x"].tolist() == [*x[2:].tolist(), *x[2:].tolist()]
    assert execution.trace.tensors[0].initial.view("<i4").tolist() == x.ravel().tolist()
