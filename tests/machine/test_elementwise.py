"""Every elementwise operation, dtype and form against NumPy."""

from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

from machine_bench import A2, A5, UB, Coverage, assert_same, bits_of, call, on_ub, random_values
from npuscope.dtypes import DType
from npuscope.machine.call import NO_MASK, Option, Span
from npuscope.machine.casts import CASTS
from npuscope.machine.decode.compound import CONVERSIONS
from npuscope.machine.footprint import local_accesses
from npuscope.machine.isa import CompareMode, Family, Op, RoundMode, SelectMode
from npuscope.machine.numerics import cast

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

DST, SRC0, SRC1, SRC2 = 0, 8192, 16384, 24576


def divide(a, b):
    if a.dtype.kind not in "iu":
        return a / b
    quotients = [int(Fraction(int(x), int(y))) if y else -1 for x, y in zip(a, b, strict=True)]
    return np.array([quotient % (1 << 64) for quotient in quotients], np.uint64)


def maximum(a, b):
    return np.where((a == 0) & (b == 0), a + b, np.maximum(a, b))


def minimum(a, b):
    return np.where((a == 0) & (b == 0), -(-a - b), np.minimum(a, b))


def shift_left(a, distance):
    sign = a.dtype.type(np.iinfo(a.dtype).min)
    return (a << distance) & ~sign | a & sign


STATEMENTS = {
    Op.COPY: lambda a, b, old: a,
    Op.ABS: lambda a, b, old: abs(a),
    Op.NEG: lambda a, b, old: -a,
    Op.EXP: lambda a, b, old: np.exp(a),
    Op.LN: lambda a, b, old: np.log(a),
    Op.SQRT: lambda a, b, old: np.sqrt(a),
    Op.RSQRT: lambda a, b, old: 1 / np.sqrt(a),
    Op.RECIPROCAL: lambda a, b, old: divide(np.ones_like(a), a),
    Op.RELU: lambda a, b, old: maximum(a, np.zeros_like(a)),
    Op.NOT: lambda a, b, old: ~a,
    Op.DIV: lambda a, b, old: divide(a, b),
    Op.SUB: lambda a, b, old: a - b,
    Op.AND: lambda a, b, old: a & b,
    Op.OR: lambda a, b, old: a | b,
    Op.XOR: lambda a, b, old: a ^ b,
    Op.FUSED_MUL_ADD: lambda a, b, old: a * old + b,
    Op.LEAKY_RELU: lambda a, b, old: np.where(a >= 0, a, a * b),
    Op.SHIFT_LEFT: lambda a, b, old: shift_left(a, b),
    Op.SHIFT_RIGHT: lambda a, b, old: a >> b,
    Op.DUPLICATE: lambda a, b, old: b,
    Op.TRUNCATE: lambda a, b, old: np.floor(a),
    Op.ADD_RELU: lambda a, b, old: maximum(a + b, np.zeros_like(a)),
    Op.SUB_RELU: lambda a, b, old: maximum(a - b, np.zeros_like(a)),
    Op.MUL_ADD_RELU: lambda a, b, old: maximum(a * old + b, np.zeros_like(a)),
    Op.PRELU: lambda a, b, old: np.where(a >= 0, a, a * b),
    Op.ABS_SUB: lambda a, b, old: abs(a - b),
    Op.EXP_SUB: lambda a, b, old: np.exp((a - b).astype(np.float32).astype(np.float64)),
    Op.SHIFT_LEFT_BY: lambda a, b, old: shift_left(a, b),
    Op.SHIFT_RIGHT_BY: lambda a, b, old: a >> b,
    Op.SUBS: lambda a, b, old: a - b,
    Op.DIVS: lambda a, b, old: divide(a, b),
    Op.ANDS: lambda a, b, old: a & b,
    Op.ORS: lambda a, b, old: a | b,
    **dict.fromkeys([Op.ADD, Op.ADDS], lambda a, b, old: a + b),
    **dict.fromkeys([Op.MUL, Op.MULS], lambda a, b, old: a * b),
    **dict.fromkeys([Op.MAX, Op.MAXS], lambda a, b, old: maximum(a, b)),
    **dict.fromkeys([Op.MIN, Op.MINS], lambda a, b, old: minimum(a, b)),
    **dict.fromkeys([Op.AXPY, Op.MUL_ADD_DST], lambda a, b, old: old + a * b),
}
COMPARISONS = dict(
    zip(
        CompareMode,
        [np.less, np.greater, np.equal, np.less_equal, np.greater_equal, np.not_equal],
        strict=True,
    )
)


def cases(*ops):
    return [
        pytest.param(op, dtype, target, id=f"{op.name}-{dtype}-{target.name}")
        for op in ops
        for target in (A2, A5)
        for dtype in sorted(op.dtypes[target.arch])
        if not dtype.is_small_float
    ]


def expected_lanes(op, dtype, a, b, old):
    """Exact operations in the dtype's own NumPy arithmetic, and the others in float64."""
    if dtype.is_float and not op.exact:
        a, b, old = (lanes.astype(np.float64) for lanes in (a, b, old))
    return STATEMENTS[op](a, b, old).astype(dtype.numpy)


def mode_of(op):
    return RoundMode.CAST_FLOOR if op is Op.TRUNCATE else 0


def random_scalar(rng, op, dtype):
    shifts = op in (Op.SHIFT_LEFT, Op.SHIFT_RIGHT)
    return dtype.numpy.type(rng.integers(0, dtype.bits + 1)) if shifts else random_values(rng, dtype, 1)[0]


def test_every_arithmetic_operation_has_a_statement():
    families = (Family.UNARY, Family.BINARY, Family.WITH_SCALAR, Family.FILL)
    assert {op for op in Op if op.family in families} - {*STATEMENTS, *CONVERSIONS} == {
        Op.CREATE_VEC_INDEX,
        Op.PAD_PIECE,
    }


@pytest.mark.parametrize(("op", "dtype", "target"), cases(*STATEMENTS))
def test_arithmetic(op, dtype, target):
    if target is A2 and op in (Op.AND, Op.OR) and dtype.size == 4:
        return check_counts_16_bit_lanes(op, dtype)
    rng = np.random.default_rng([op, dtype])
    for span in [Span.COUNT] if dtype.size in (1, 8) else [Span.COUNT, Span.LANES, Span.BITS]:
        ub, scalar = random_values(rng, dtype, UB // dtype.size), random_scalar(rng, op, dtype)
        cover = Coverage(rng, 256 // dtype.size, span)
        dst, src0, src1 = (
            cover.operand(name, base, dtype.bits)[cover.active]
            for name, base in (("dst", DST), ("src0", SRC0), ("src1", SRC1))
        )
        b = ub[src1] if op.family is Family.BINARY else np.full(len(dst), scalar)
        value = bits_of(scalar, dtype) if op.family in (Family.WITH_SCALAR, Family.FILL) else 0
        record = call(
            op, dtype, value=value, mode=mode_of(op), options=Option.KEEP_SUBNORMALS, **cover.fields
        )
        after, execution = on_ub(ub.view(np.uint8), record, target=target)

        expected = ub.copy()
        expected[dst] = expected_lanes(op, dtype, ub[src0], b, ub[dst])
        assert_same(after.view(dtype.numpy), expected, ulps=int(dtype.is_float and not op.exact))
        trace = execution.trace
        form = trace.forms[trace.form[1]]
        assert (form["repeats"], form["active_lanes"]) == (cover.repeats, len(dst))
        written = local_accesses(trace, trace.form[1])[-1]
        covered = np.concatenate(
            [np.arange(*edges) for edges in zip(written.starts, written.ends, strict=True)]
        )
        assert sorted(covered[:: dtype.size] // dtype.size) == sorted(dst)


def check_counts_16_bit_lanes(op, dtype):
    ub = random_values(np.random.default_rng(0), dtype, UB // 4)
    after, execution = on_ub(ub.view(np.uint8), call(op, dtype, dst=DST, src0=SRC0, src1=SRC1, count=64))
    ub[:32] = STATEMENTS[op](ub[SRC0 // 4 :][:32], ub[SRC1 // 4 :][:32], None)
    assert_same(after.view(dtype.numpy), ub)
    assert [finding.kind for finding in execution.trace.findings] == ["truncated"]


@pytest.mark.parametrize(
    ("op", "dtype", "target"), [case for case in cases(*STATEMENTS) if case.values[2] is A5]
)
def test_arithmetic_on_registers(op, dtype, target):
    rng = np.random.default_rng([op, dtype])
    lanes = 256 // dtype.size
    for options in (0, Option.MERGE):
        ub, scalar = random_values(rng, dtype, 3 * lanes), random_scalar(rng, op, dtype)
        count = int(rng.integers(1, lanes + 9))
        value = bits_of(scalar, dtype) if op.family in (Family.WITH_SCALAR, Family.FILL) else 0
        operands = {"span": Span.PREDICATE, "dst": 0, "src0": 1, "src1": 2, "src2": 3}
        after, _ = on_ub(
            ub.view(np.uint8),
            call(Op.BEGIN_FUNCTION),
            *(call(Op.LOAD_ALIGNED, dtype, dst=number, address=256 * number) for number in range(3)),
            call(Op.UPDATE_MASK, dtype, dst=3, value=count),
            call(
                op, dtype, value=value, mode=mode_of(op), options=options | Option.KEEP_SUBNORMALS, **operands
            ),
            call(Op.STORE_ALIGNED, dtype, src0=0, src2=NO_MASK),
            call(Op.VECTOR_FUNCTION),
            target=target,
        )
        old, a, b = ub.reshape(3, lanes)
        computed = expected_lanes(
            op, dtype, a, b if op.family is Family.BINARY else np.full(lanes, scalar), old
        )
        expected = np.where(np.arange(lanes) < count, computed, old if options else np.zeros_like(old))
        assert_same(after.view(dtype.numpy)[:lanes], expected, ulps=int(dtype.is_float and not op.exact))


@pytest.mark.parametrize(("op", "dtype", "target"), cases(Op.COMPARE, Op.COMPARE_SCALAR))
def test_compare(op, dtype, target):
    rng = np.random.default_rng([op, dtype])
    for mode in (
        [CompareMode.EQ] if (target, dtype) == (A2, DType.INT32) else [*CompareMode, *[CompareMode.EQ] * 6]
    ):
        ub, scalar = random_values(rng, dtype, UB // dtype.size), random_values(rng, dtype, 1)[0]
        span = Span.COUNT if dtype.size == 1 else None
        cover = Coverage(rng, 256 // dtype.size, span, whole_repeats=target is A2)
        a, b = ub[cover.operand("src0", SRC0, dtype.bits)], ub[cover.operand("src1", SRC1, dtype.bits)]
        b = b if op is Op.COMPARE else scalar
        record = call(op, dtype, mode=mode, dst=DST, value=bits_of(scalar, dtype), **cover.fields)
        after, _ = on_ub(ub.view(np.uint8), record, target=target)

        truths = COMPARISONS[mode](a, b) & cover.active
        if target is A2:
            truths &= (a == a) & (b == b)
        expected = ub.view(np.uint8).copy()
        expected[: truths.size // 8] = np.packbits(truths, bitorder="little")
        assert_same(after, expected)


@pytest.mark.parametrize("dtype", [DType.FLOAT16, DType.BFLOAT16, DType.FLOAT32])
@pytest.mark.parametrize("scalar", [0.0, -0.0, np.nan, np.inf, 1.0])
def test_equality_with_special_scalars(dtype, scalar):
    values = np.resize(np.array([0.0, -0.0, np.nan, np.inf, -np.inf, 1, -1]).astype(dtype.numpy), 256)
    record = call(
        Op.COMPARE_SCALAR, dtype, mode=CompareMode.EQ, dst=1024, count=256, value=bits_of(scalar, dtype)
    )
    after, _ = on_ub(np.resize(values.view(np.uint8), 2048), record, target=A5)
    assert_same(after[1024:1056], np.packbits(values == scalar, bitorder="little"))


@pytest.mark.parametrize(("op", "dtype", "target"), cases(Op.SELECT))
@pytest.mark.parametrize("mode", SelectMode)
def test_select(op, dtype, target, mode):
    rng = np.random.default_rng([mode, dtype])
    for _ in range(3):
        ub, scalar = random_values(rng, dtype, UB // dtype.size), random_values(rng, dtype, 1)[0]
        cover = Coverage(rng, 256 // dtype.size, Span.COUNT if dtype.size == 1 else None)
        dst, src0, src1 = (
            cover.operand(name, base, dtype.bits)
            for name, base in (("dst", DST), ("src0", SRC0), ("src1", SRC1))
        )
        record = call(op, dtype, mode=mode, src2=SRC2, value=bits_of(scalar, dtype), **cover.fields)
        after, _ = on_ub(ub.view(np.uint8), record, target=target)

        picks = np.unpackbits(ub.view(np.uint8)[SRC2:], bitorder="little")[: dst.size].reshape(dst.shape)
        picks = picks[0] if mode is SelectMode.VSEL_CMPMASK_SPR else picks
        chosen = np.where(picks, ub[src0], scalar if mode is SelectMode.VSEL_TENSOR_SCALAR_MODE else ub[src1])
        ub[dst[cover.active]] = chosen[cover.active]
        assert_same(after, ub.view(np.uint8))


def pick(exact, below, above, mode, below_is_even):
    """Which of two neighbours a mode rounds to."""
    towards_zero, away = (below, above) if exact > 0 else (above, below)
    if below == exact:
        return below
    if mode in (RoundMode.CAST_FLOOR, RoundMode.CAST_CEIL, RoundMode.CAST_TRUNC):
        return {RoundMode.CAST_FLOOR: below, RoundMode.CAST_CEIL: above}.get(mode, towards_zero)
    if mode is RoundMode.CAST_ODD:
        return above if below_is_even else below
    if exact - below != above - exact:
        return below if exact - below < above - exact else above
    return away if mode is RoundMode.CAST_ROUND else below if below_is_even else above


def cast_one(value, source, target, mode, on_a2):
    """By exact fractions."""
    number = float(value) if source.is_float else int(value)
    to_whole = not target.is_float or source is target
    limits = (ml_dtypes.finfo if target.is_float else ml_dtypes.iinfo)(target.numpy)
    if not np.isfinite(float(number)) and target.is_float:
        return number
    if not np.isfinite(float(number)):
        return 0 if number != number else int(limits.max if number > 0 else limits.min)
    exact = Fraction(number)
    step = Fraction(1)
    if not to_whole:
        exponent = int(abs(exact) * 2**200).bit_length() - 201
        step = Fraction(2) ** (max(exponent, limits.minexp) - limits.nmant)
    steps = exact // step
    rounded = pick(exact, steps * step, (steps + 1) * step, mode, steps % 2 == 0)
    if not target.is_float:
        return min(max(int(rounded), int(limits.min)), int(limits.max))
    if abs(rounded) > float(limits.max):
        inward = RoundMode.CAST_FLOOR if number > 0 else RoundMode.CAST_CEIL
        rounded = float(limits.max) if mode in (inward, RoundMode.CAST_TRUNC, RoundMode.CAST_ODD) else np.inf
    return 0.0 if on_a2 and source is target and number == 0 else np.copysign(float(rounded), number)


def elements(ub, dtype):
    if dtype is not DType.INT4:
        return ub.view(dtype.numpy).copy()
    return np.stack([ub.view(np.int8) << 4 >> 4, ub.view(np.int8) >> 4], axis=1).ravel()


@pytest.mark.parametrize(
    ("chip", "source", "target"),
    [
        pytest.param(chip, *pair, id=f"{pair[0]}-{pair[1]}-{chip.name}")
        for chip in (A2, A5)
        for pair in CASTS[chip.arch]
        if not max(pair).is_small_float
    ],
)
def test_cast(chip, source, target):
    rng = np.random.default_rng([source, target])
    for mode in CASTS[chip.arch][source, target]:
        ub = random_values(rng, DType.UINT8 if source is DType.INT4 else source, UB // source.size).view(
            np.uint8
        )
        cover = Coverage(rng, 256 // max(source.size, target.size))
        dst, src = cover.operand("dst", DST, target.bits), cover.operand("src0", SRC0, source.bits)
        after, _ = on_ub(ub, call(Op.CAST, target, src_dtype=source, mode=mode, **cover.fields), target=chip)

        mode = RoundMode.CAST_RINT if (source, target) == (DType.INT32, DType.FLOAT16) else mode
        expected = elements(ub, target)
        values = elements(ub, source)[src[cover.active]]
        expected[dst[cover.active]] = [cast_one(value, source, target, mode, chip is A2) for value in values]
        assert_same(elements(after, target), expected)


@pytest.mark.parametrize("dtype", [DType.FLOAT16, DType.BFLOAT16])
def test_16_bit_floats_convert_as_numpy_does(dtype):
    every = np.arange(1 << 16, dtype=np.uint16).view(dtype.numpy)
    wide = every.astype(np.float32)
    assert_same(cast(every, DType.FLOAT32, RoundMode.CAST_NONE), wide)
    ties = ((wide[:-1].astype(np.float64) + wide[1:]) / 2).astype(np.float32).view(np.uint32)
    near = np.concatenate([ties - 1, ties, ties + 1]).view(np.float32)
    assert_same(cast(near, dtype, RoundMode.CAST_RINT), near.astype(dtype.numpy))


def test_the_950_flushes_subnormals_in_division_and_the_a2_keeps_them():
    ub = np.resize(np.array([2.0**-127, 2.0**-126, 1, 4], np.float32), 128)
    ub[64:] = np.resize([0.25, 4, 1, 1], 64)
    record = call(Op.DIV, DType.FLOAT32, src1=256, count=2)
    assert on_ub(ub.view(np.uint8), record)[0].view(np.float32)[:2].tolist() == [2.0**-125, 2.0**-128]
    assert on_ub(ub.view(np.uint8), record, target=A5)[0].view(np.float32)[:2].tolist() == [0, 0]


def test_saturation_mode_clamps_float16():
    ub = np.resize(np.array([60000, -60000, np.nan, 1], np.float16), 128).view(np.uint8)
    after, _ = on_ub(ub, call(Op.SET_SATURATION, value=1), call(Op.ADD, DType.FLOAT16, count=4))
    assert after.view(np.float16)[:4].tolist() == [65504, -65504, 0, 2]


def test_shift_right_can_round_on_the_910b_only():
    ub = np.resize(np.array([5, 6, 7, -6], np.int16), 128).view(np.uint8)
    shift = call(Op.SHIFT_RIGHT, DType.INT16, value=2, count=4, options=Option.ROUND)
    assert on_ub(ub, shift)[0].view(np.int16)[:4].tolist() == [1, 2, 2, -1]
    assert on_ub(ub, shift, target=A5)[0].view(np.int16)[:4].tolist() == [1, 1, 1, -2]


def test_axpy_takes_float16_into_float32_and_cast_applies_the_deq_scale():
    ub = np.zeros(512, np.uint8)
    ub[:8].view(np.float32)[:], ub[256:260].view(np.float16)[:] = [1, 2], [3, 4]
    half = bits_of(0.5, DType.FLOAT16)
    axpy = call(Op.AXPY, DType.FLOAT32, src_dtype=DType.FLOAT16, src0=256, value=half, count=2)
    assert on_ub(ub, axpy)[0].view(np.float32)[:2].tolist() == [2.5, 4]
    ub[:8].view(np.int32)[:] = [6, -1]
    dequantise = call(Op.CAST, DType.FLOAT16, src_dtype=DType.INT32, dst=256, count=2)
    assert on_ub(ub, call(Op.SET_DEQ_SCALE, value=half), dequantise)[0][256:260].view(
        np.float16
    ).tolist() == [3, -0.5]


@pytest.mark.parametrize(("op", "dtype", "target"), cases(Op.CREATE_VEC_INDEX))
def test_create_vec_index(op, dtype, target):
    after, _ = on_ub(
        np.zeros(UB, np.uint8), call(op, dtype, value=bits_of(-7, dtype), count=1000), target=target
    )
    assert_same(after.view(dtype.numpy)[:1001], np.append(np.arange(-7, 993), 0).astype(dtype.numpy))


def test_a_float16_index_accumulates_rounding():
    after, _ = on_ub(np.zeros(UB, np.uint8), call(Op.CREATE_VEC_INDEX, DType.FLOAT16, count=16384))
    expected = np.arange(128, dtype=np.float16) + np.zeros((128, 1), np.float16)
    for repeat in range(1, 128):
        expected[repeat] = expected[repeat - 1] + np.float16(128)
    assert (expected.ravel() != np.arange(16384).astype(np.float16)).any()
    assert_same(after.view(np.float16), expected.ravel())


def test_repeats_run_in_order_so_that_a_zero_stride_accumulates():
    ub = np.arange(5 * 64, dtype=np.float32)
    strides = {"dst_block": 1, "src0_block": 1, "src1_block": 1, "src0_repeat": 8}
    record = call(Op.ADD, DType.FLOAT32, span=Span.LANES, mask_low=64, repeats=4, src0=256, **strides)
    assert_same(on_ub(ub.view(np.uint8), record)[0].view(np.float32)[:64], ub.reshape(5, 64).sum(axis=0))
