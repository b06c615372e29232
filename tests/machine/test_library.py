import numpy as np
import pytest
from scipy import special

from machine_bench import A2, A5, UB, assert_same, bits_of, call, on_ub, random_values
from npuscope.dtypes import DType
from npuscope.machine.footprint import local_accesses
from npuscope.machine.isa import MATH_OF_TWO, Family, Op, Operands

DST, SRC0, SRC1 = 0, 16384, 24576

FUNCTIONS = {
    **{op: getattr(np, op.name.lower()) for op in (Op.SIN, Op.COS, Op.TAN, Op.SINH, Op.COSH, Op.TANH)},
    **{
        op: getattr(np, f"arc{op.name[1:].lower()}")
        for op in (Op.ASIN, Op.ACOS, Op.ATAN, Op.ASINH, Op.ACOSH, Op.ATANH)
    },
    **{op: getattr(np, op.name.lower()) for op in (Op.LOG2, Op.LOG10, Op.FLOOR, Op.CEIL, Op.TRUNC)},
    Op.ERF: special.erf,
    Op.ERFC: special.erfc,
    Op.LGAMMA: lambda x: np.where(np.isinf(x), np.inf, special.gammaln(x)),
    Op.SIGMOID: special.expit,
    Op.SILU: lambda x: x * special.expit(x),
    Op.GELU: lambda x: x * special.expit(np.sqrt(8 / np.pi) * (x + 0.044715 * x**3)),
    Op.SIGN: lambda x: np.sign(np.nan_to_num(x)) + 0.0,
    Op.ROUND: np.rint,
    Op.FRAC: lambda x: x - np.trunc(x),
    Op.POWER: np.power,
    Op.FMOD: np.fmod,
    Op.HYPOT: np.hypot,
    Op.COMPOSED_XOR: np.bitwise_xor,
}


def test_every_function_has_a_reference():
    assert {op for op in Op if op.family is Family.MATH} == set(FUNCTIONS)


@pytest.mark.parametrize("op", FUNCTIONS)
def test_functions(op):
    for dtype in sorted(op.dtypes[A5.arch]):
        rng, count = np.random.default_rng([op, dtype]), 777
        ub = random_values(rng, dtype, UB // dtype.size)
        if op is Op.POWER and not dtype.is_float:
            ub = np.abs(ub) % 40
        a, b, scalar = ub[SRC0 // dtype.size :][:count], ub[SRC1 // dtype.size :][:count], dtype.numpy.type(3)
        cases = {Operands.TENSORS: (a,)}
        if op in MATH_OF_TWO:
            cases = dict(zip(Operands, [(a, b), (a, scalar), (scalar, a)], strict=True))
        for mode, operands in cases.items():
            fields = {
                "src0": SRC0,
                "src1": SRC1,
                "value": bits_of(scalar, dtype),
                "mode": mode,
                "count": count,
            }
            after, _ = on_ub(ub.view(np.uint8), call(op, dtype, dst=DST, **fields), target=A5)
            expected = ub.copy()
            with np.errstate(all="ignore"):
                wide = [np.asarray(each, np.float64 if dtype.is_float else None) for each in operands]
                expected[:count] = FUNCTIONS[op](*wide)
            assert_same(after.view(dtype.numpy), expected, ulps=int(dtype.is_float and not op.exact))


@pytest.mark.parametrize(("rows", "times", "length"), [(1, 5, 13), (7, 9, 1), (3, 4, 5)])
@pytest.mark.parametrize("dtype", [DType.INT8, DType.FLOAT32])
def test_broadcast(dtype, rows, times, length):
    ub = random_values(np.random.default_rng(0), dtype, UB // dtype.size)
    record = call(Op.BROADCAST, dtype, src0=SRC0, bursts=rows, repeats=times, length=length)
    after, execution = on_ub(ub.view(np.uint8), record)
    source, expected = ub[SRC0 // dtype.size :][: rows * length].reshape(rows, 1, length), ub.copy()
    expected[: rows * times * length] = np.broadcast_to(source, (rows, times, length)).ravel()
    assert_same(after.view(dtype.numpy), expected)
    read, written = local_accesses(execution.trace, execution.trace.form[1])
    assert (read.ends[0] - SRC0, written.ends[0]) == (source.nbytes, source.nbytes * times)


def pairs_of(dtype):
    return np.dtype({"names": ["score", "index"], "formats": [dtype.numpy, "u4"], "offsets": [0, 4]})


@pytest.mark.parametrize(("op", "group"), [(Op.SORT32, 32), (Op.SORT, 640)])
@pytest.mark.parametrize("dtype", [DType.FLOAT16, DType.FLOAT32])
def test_sorting_descends_and_keeps_ties_in_order(dtype, op, group):
    rng, ub = np.random.default_rng(1), np.zeros(UB, np.uint8)
    scores = ub[SRC0:].view(dtype.numpy)[:640]
    scores[:] = rng.choice([-np.inf, -2.5, -0.0, 0.0, np.inf, *rng.normal(size=50)], 640)
    indices = ub[SRC1:].view(np.uint32)[:640]
    indices[:] = rng.integers(0, 1 << 32, 640)
    after, _ = on_ub(ub, call(op, dtype, src0=SRC0, src1=SRC1, count=640))
    order = (
        np.argsort(-scores.reshape(-1, group), kind="stable") + np.arange(0, 640, group)[:, None]
    ).ravel()
    pairs = after.view(pairs_of(dtype))[:640]
    assert_same(pairs["score"].copy(), scores[order])
    assert np.array_equal(pairs["index"], indices[order])


@pytest.mark.parametrize("first_at", [SRC0, DST])
def test_merging_two_lists(first_at):
    rng, ub = np.random.default_rng(2), np.zeros(UB, np.uint8)
    pairs = ub.view(pairs_of(DType.FLOAT32))
    lists = pairs[first_at // 8 :][:37], pairs[SRC1 // 8 :][:50]
    for number, each in enumerate(lists):
        each["score"], each["index"] = (
            -np.sort(rng.integers(-9, 9, len(each))),
            100 * number + np.arange(len(each)),
        )
    both = np.concatenate(lists)
    after, _ = on_ub(
        ub, call(Op.MRG_SORT, DType.FLOAT32, src0=first_at, src1=SRC1, count=37, length=50), target=A2
    )
    assert after.view(pairs.dtype)[:87].tolist() == both[np.argsort(-both["score"], kind="stable")].tolist()
