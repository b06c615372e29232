"""The 950's register operations against NumPy."""

import numpy as np
import pytest

from machine_bench import A5, assert_same, call, on_ub, run
from npuscope.dtypes import DType
from npuscope.machine.call import NO_MASK, Span
from npuscope.machine.footprint import local_accesses
from npuscope.machine.isa import CompareMode, MaskPattern, Op, RoundMode
from npuscope.machine.replay import Replay

WIDTHS = [DType.UINT8, DType.UINT16, DType.UINT32, DType.UINT64]
UB = np.random.default_rng(0).integers(0, 256, 4096, np.uint8)


def function(*calls, ub=UB):
    """The UB and the registers after a vector function, and the trace."""
    after, execution = on_ub(ub, call(Op.BEGIN_FUNCTION), *calls, call(Op.VECTOR_FUNCTION), target=A5)
    assert execution.fault is None
    replay = Replay(execution.trace)
    *_, (_, registers) = replay.step_function(1)
    assert_same(replay.ub(0)[: len(ub)], after)
    return after, registers, execution.trace


def mask_of(lanes, dtype):
    mask = np.zeros(256, np.uint8)
    mask[:: dtype.size] = lanes
    return mask


def on_registers(op, dtype, **fields):
    return call(op, dtype, span=Span.PREDICATE, **fields)


@pytest.mark.parametrize("dtype", WIDTHS)
def test_mask_patterns(dtype):
    lane = np.arange(256 // dtype.size)
    patterns = {
        MaskPattern.ALL: lane >= 0,
        MaskPattern.ALLF: lane < 0,
        MaskPattern.VL3: lane < 3,
        MaskPattern.VL128: lane < 128,
        MaskPattern.H: lane < len(lane) / 2,
        MaskPattern.Q: lane < len(lane) / 4,
        MaskPattern.M3: lane % 3 == 0,
        MaskPattern.M4: lane % 4 == 0,
    }
    _, registers, _ = function(
        *(call(Op.CREATE_MASK, dtype, dst=pattern, mode=pattern) for pattern in patterns)
    )
    for pattern, lanes in patterns.items():
        assert_same(registers[pattern], mask_of(lanes, dtype))


@pytest.mark.parametrize("dtype", WIDTHS)
def test_update_mask_counts_down(dtype):
    lanes, remaining = 256 // dtype.size, []

    def program(block):
        yield call(Op.BEGIN_FUNCTION)
        remaining.append((yield call(Op.UPDATE_MASK, dtype, dst=0, value=lanes + 5)))
        remaining.append((yield call(Op.UPDATE_MASK, dtype, dst=1, value=5)))
        yield call(Op.VECTOR_FUNCTION)

    *_, (_, registers) = Replay(run(program, A5).trace).step_function(0)
    assert remaining == [5, 0]
    assert_same(registers[:2], np.stack([mask_of(1, dtype), mask_of(np.arange(lanes) < 5, dtype)]))


def test_mask_packing_and_logic():
    loads = [call(Op.LOAD_ALIGNED, DType.UINT8, dst=number, address=256 * number) for number in range(4)]
    compares = [
        on_registers(Op.COMPARE, DType.UINT8, dst=10 + n, src0=n, src1=3, src2=NO_MASK, mode=CompareMode.LT)
        for n in range(3)
    ]
    a, b, governing = (UB[:768].reshape(3, 256) < UB[768:1024]).astype(np.uint8)
    zeros = np.zeros(128, np.uint8)
    expected = {
        (Op.MASK_PACK, 0): np.concatenate([a[::2], zeros]),
        (Op.MASK_PACK, 1): np.concatenate([zeros, a[::2]]),
        (Op.MASK_UNPACK, 0): np.stack([a[:128], zeros], axis=1).ravel(),
        (Op.MASK_UNPACK, 1): np.stack([a[128:], zeros], axis=1).ravel(),
        (Op.MASK_AND, 0): a & b & governing,
        (Op.MASK_OR, 0): (a | b) & governing,
        (Op.MASK_XOR, 0): (a ^ b) & governing,
        (Op.MASK_NOT, 0): (1 - a) & governing,
    }
    calls = [
        call(op, mode=mode, dst=20 + n, src0=10, src1=11, src2=12) for n, (op, mode) in enumerate(expected)
    ]
    _, registers, _ = function(*loads, *compares, *calls)
    assert_same(registers[20:28], np.stack(list(expected.values())))


@pytest.mark.parametrize("dtype", [DType.INT8, DType.BFLOAT16, DType.FLOAT32, DType.UINT64])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_compare_select_and_masked_store(dtype):
    lanes = 256 // dtype.size
    after, registers, trace = function(
        call(Op.LOAD_ALIGNED, dtype, dst=0),
        call(Op.LOAD_ALIGNED, dtype, dst=1, address=256),
        call(Op.UPDATE_MASK, dtype, dst=2, value=lanes - 3),
        on_registers(Op.COMPARE, dtype, dst=3, src0=0, src1=1, src2=2, mode=CompareMode.GT),
        on_registers(Op.SELECT, dtype, dst=4, src0=0, src1=1, src2=3),
        call(Op.STORE_ALIGNED, dtype, src0=0, src2=3, address=512),
    )
    a, b, old = UB[:768].view(dtype.numpy).reshape(3, lanes)
    greater = (a > b) & (np.arange(lanes) < lanes - 3)
    assert_same(registers[3], mask_of(greater, dtype))
    assert_same(registers[4], np.where(greater, a, b).view(np.uint8))
    assert_same(after[512:768], np.where(greater, a, old).view(np.uint8))
    form = trace.forms[trace.form[1]]
    assert (form["repeats"], form["total_lanes"]) == (3, 3 * lanes)
    assert form["active_lanes"] == lanes - 3 + lanes + greater.sum()


def test_an_unaligned_load_takes_its_head_from_the_cached_block():
    _, registers, _ = function(
        call(Op.LOAD_UNALIGNED_PRE, DType.UINT8, src1=9, address=37),
        call(Op.LOAD_UNALIGNED, DType.UINT8, dst=0, src1=9, address=37),
        call(Op.LOAD_UNALIGNED, DType.UINT8, dst=1, src1=9, address=37 + 256),
        call(Op.LOAD_UNALIGNED, DType.UINT8, dst=2, src1=9, address=1029),
    )
    assert_same(registers[:2].ravel(), UB[37 : 37 + 512])
    assert_same(registers[2], np.concatenate([UB[549:576], UB[1056:1285]]))


def test_the_other_loads_and_stores():
    u16, halves = DType.UINT16, UB.view(np.uint16)
    after, registers, trace = function(
        call(Op.LOAD_BROADCAST, u16, dst=0, address=6),
        call(Op.LOAD_UNPACKED, u16, dst=1, address=32),
        call(Op.LOAD_BLOCKS, u16, dst=2, address=64, src0_block=3, src2=NO_MASK),
        call(Op.STORE_FIRST, u16, src0=2, address=1026),
        call(Op.STORE_PACKED, DType.UINT32, src0=1, address=1280, src2=NO_MASK),
        call(Op.STORE_BLOCKS, u16, src0=2, address=2048, dst_block=5, src2=NO_MASK),
        call(Op.STORE_UNALIGNED, u16, src0=2, src1=9, address=1538, value=21),
        call(Op.STORE_UNALIGNED_POST, u16, src1=9),
    )
    blocks = halves.reshape(-1, 16)[2:26:3]
    assert_same(registers[0].view(np.uint16), np.full(128, halves[3]))
    assert_same(registers[1].view(np.uint32), halves[16:80].astype(np.uint32))
    expected = halves.copy()
    expected[513], expected[640:704], expected[769:790] = blocks[0, 0], halves[16:80], blocks.ravel()[:21]
    expected.reshape(-1, 16)[64:104:5] = blocks
    assert_same(after.view(np.uint16), expected)
    written = local_accesses(trace, trace.form[1])[-1]
    assert (written.ends - written.starts).tolist() == [2, 128, 42, *[32] * 8]


@pytest.mark.parametrize("layout", [0, 1])
def test_a_cast_uses_every_other_narrow_lane(layout):
    halves = np.arange(-64, 64).astype(np.float16)
    shared = {"count": layout, "src2": NO_MASK}
    _, registers, _ = function(
        call(Op.LOAD_ALIGNED, DType.FLOAT16, dst=0),
        on_registers(Op.CAST, DType.FLOAT32, src_dtype=DType.FLOAT16, dst=1, src0=0, **shared),
        on_registers(
            Op.CAST, DType.INT16, src_dtype=DType.FLOAT32, dst=2, src0=1, mode=RoundMode.CAST_RINT, **shared
        ),
        ub=halves.view(np.uint8),
    )
    assert_same(registers[1].view(np.float32), halves[layout::2].astype(np.float32))
    assert_same(registers[2].view(np.int16), (halves * (np.arange(128) % 2 == layout)).astype(np.int16))


@pytest.mark.parametrize("dtype", [DType.FLOAT16, DType.FLOAT32, DType.INT32])
def test_reductions_and_arange(dtype):
    values = np.random.default_rng(1).integers(-20, 20, 256 // dtype.size).astype(dtype.numpy)
    reductions = [Op.REDUCE_SUM, Op.REDUCE_MAX, Op.REDUCE_MIN]
    _, registers, _ = function(
        call(Op.LOAD_ALIGNED, dtype, dst=9),
        call(Op.UPDATE_MASK, dtype, dst=8, value=50),
        *(on_registers(op, dtype, dst=n, src0=9, src2=8) for n, op in enumerate(reductions)),
        on_registers(Op.CREATE_VEC_INDEX, dtype, dst=3, src2=NO_MASK),
        ub=values.view(np.uint8),
    )
    taken = values[:50]
    assert registers[:3].view(dtype.numpy)[:, 0].tolist() == [taken.sum(), taken.max(), taken.min()]
    assert registers[:3].view(f"u{dtype.size}")[:, 1].tolist() == [0, taken.argmax(), taken.argmin()]
    assert_same(registers[3].view(dtype.numpy), np.arange(len(values)).astype(dtype.numpy))


def test_equal_functions_share_one_body():
    def program(block):
        for address in (0, 256, 0):
            yield call(Op.BEGIN_FUNCTION)
            yield call(Op.LOAD_ALIGNED, DType.UINT8, address=address)
            yield call(Op.VECTOR_FUNCTION)

    trace = run(program, A5, blocks=3).trace
    assert (len(trace), len(trace.bodies)) == (3 * 4, 2)
