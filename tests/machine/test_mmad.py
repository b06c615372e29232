"""Mmad and Fixpipe, against NumPy."""

import ml_dtypes
import numpy as np
import pytest

from cube_bench import (
    A2,
    A5,
    BIAS,
    FIXPIPE,
    L0A,
    L0B,
    L0C,
    L1,
    cube,
    held,
    nibbles,
    nz,
    register,
    run,
    small_numbers,
    tiled,
    to_l0,
    zn,
    zz,
)
from machine_bench import assert_same, call, load
from npuscope.dtypes import DType
from npuscope.machine.architecture import Memory
from npuscope.machine.cube import Arrangement, CubeRegister, Product, Quant
from npuscope.machine.isa import Atomic, Op

F16, F32, I8, I32 = DType.FLOAT16, DType.FLOAT32, DType.INT8, DType.INT32


def mmad(dtype, m, k, n, **parameters):
    fields = {"src_dtype": dtype, "src1": L0B, "src2": BIAS}
    parameters = {"from_zero": 1, "b_dtype": dtype} | parameters
    return cube(Op.MMAD, F32 if dtype.is_float else I32, L0C, L0A, fields, m=m, k=k, n=n, **parameters)


def fixpipe(source, dtype, m, n, dst=(2,), **parameters):
    parameters = {
        "layout": Arrangement.ROW_MAJOR,
        "dst_stride": n,
        "src_stride": -(-m // 16) * 16,
    } | parameters
    return cube(Op.FIXPIPE, dtype, dst, L0C, {"src_dtype": source}, m=m, n=n, **parameters)


def multiplied(left, right, calls, result, target=A2, **more):
    """`left` and `right` are the bytes of L0A and L0B."""
    loads = [*to_l0(L0A, 0, left.nbytes), *to_l0(L0B, 1, right.nbytes)]
    execution = run([*loads, *calls], target, a=left, b=right, c=result, **more)
    assert execution.trace.findings == ()
    return execution.arrays["c"]


@pytest.mark.parametrize(
    ("target", "dtype"),
    [(target, dtype) for target in (A2, A5) for dtype in (I8, F16, DType.BFLOAT16, F32)]
    + [(A5, DType.FLOAT8_E4M3FN)],
)
def test_a_product_of_any_size_takes_only_its_own_k(target, dtype):
    rng, sums = np.random.default_rng(0), F32 if dtype.is_float else I32
    for m, k, n in rng.integers(2, 90, (4, 3)).tolist():
        deep = -(-k * dtype.size // 32) * 32 // dtype.size
        a, b = small_numbers(rng, (m, deep), dtype), small_numbers(rng, (deep, n), dtype)
        calls = [mmad(dtype, m, k, n), mmad(dtype, m, k, n, from_zero=0), fixpipe(sums, sums, m, n)]
        found = multiplied(
            (zz if target is A2 else nz)(a), zn(b), calls, np.zeros((m, n), sums.numpy), target
        )
        np.testing.assert_array_equal(found, 2 * a[:, :k].astype(float) @ b[:k].astype(float))


def test_every_float16_is_widened_exactly():
    values = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    for part in np.split(values, 64):
        b = np.zeros((16, 1024), np.float16)
        b[0] = part
        calls = [mmad(F16, 1, 1, 1024), fixpipe(F32, F32, 1, 1024)]
        found = multiplied(np.ones(256, np.float16), zn(b), calls, np.zeros(1024, np.float32))
        np.testing.assert_array_equal(found, part.astype(np.float32))


def test_sums_of_bytes_are_exact_past_what_float32_holds():
    a, b = np.full((16, 4064), 127, np.int8), np.full((4064, 16), -127, np.int8)
    a[:, 0] = 2
    found = multiplied(
        zz(a), zn(b), [mmad(I8, 16, 4064, 16), fixpipe(I32, I32, 16, 16)], np.zeros((16, 16), "i4")
    )
    np.testing.assert_array_equal(found, a.astype(int) @ b.astype(int))


def test_int4():
    rng = np.random.default_rng(1)
    a, b = small_numbers(rng, (32, 128), I8), small_numbers(rng, (128, 48), I8)
    left, right = nibbles(tiled(a, 16, 64, "Z")), nibbles(tiled(b.T, 16, 64, "N"))
    calls = [mmad(DType.INT4, 32, 128, 48), fixpipe(I32, I32, 32, 48)]
    np.testing.assert_array_equal(multiplied(left, right, calls, np.zeros((32, 48), "i4")), a.astype(int) @ b)


def test_one_row_is_read_straight_and_a_bias_starts_the_sum():
    rng = np.random.default_rng(2)
    a, b, bias = small_numbers(rng, 256, F16), small_numbers(rng, (256, 32), F16), small_numbers(rng, 32, F32)
    calls = [load(3, 128, L1), call(Op.MOVE, F32, dst=BIAS, src0=L1, count=32)]
    calls += [mmad(F16, 1, 256, 32, from_zero=0, from_bias=1), fixpipe(F32, F32, 1, 32)]
    found = multiplied(a, zn(b), calls, np.zeros(32, "f4"), bias=bias)
    np.testing.assert_array_equal(found, a.astype(float) @ b + bias)


@pytest.mark.parametrize(("target", "step"), [(A2, 2.0**-11), (A5, 2.0**-10)])
@pytest.mark.parametrize(("ties_to_zero", "steps"), [(0, [0, 0, 1, 2]), (1, [0, 0, 1, 1])])
def test_hf32_rounds_the_operands(target, step, ties_to_zero, steps):
    b = np.zeros((8, 16), np.float32)
    b[0, :4] = 1 + step * np.array([0.25, 0.5, 0.75, 1.5])
    calls = [register(CubeRegister.HF32, 1), register(CubeRegister.HF32_TIES_TO_ZERO, ties_to_zero)]
    calls += [mmad(F32, 1, 8, 16), fixpipe(F32, F32, 1, 4)]
    found = multiplied(np.ones(128, np.float32), zn(b), calls, np.zeros(4, "f4"), target)
    assert ((found - 1) / step).tolist() == steps


def test_sparse_weights_pick_two_of_each_four():
    rng = np.random.default_rng(3)
    a, kept = small_numbers(rng, (32, 128), I8), small_numbers(rng, (64, 32), I8)
    places = np.sort(rng.permuted(np.tile(np.arange(4), (32, 32, 1)), axis=2)[..., :2])
    dense = np.zeros((32, 32, 4), int)
    np.put_along_axis(dense, places, kept.T.reshape(32, 32, 2), axis=2)
    codes = zn((places - [0, 1]).reshape(32, 64).T.astype(np.uint8)).reshape(-1, 4)
    indices = (codes << np.arange(0, 8, 2)).sum(axis=1).astype(np.uint8)
    calls = [load(1, kept.nbytes, L1), load(3, indices.nbytes, L1 + 4096)]
    calls += [cube(Op.LOAD_SPARSE, I8, L0B, L1, {"src1": L1 + 4096}, repeats=4)]
    calls += [mmad(I8, 32, 128, 32, kind=Product.SPARSE), fixpipe(I32, I32, 32, 32)]
    found = multiplied(zz(a), zn(kept), calls, np.zeros((32, 32), "i4"), indices=indices)
    np.testing.assert_array_equal(found, a @ dense.reshape(32, 128).T)


def test_mx_scales_each_32_elements():
    rng, dtype = np.random.default_rng(4), DType.FLOAT8_E4M3FN
    a, b = small_numbers(rng, (32, 128), dtype), small_numbers(rng, (128, 32), dtype)
    powers = rng.integers(-2, 3, (2, 32, 4))
    codes = np.concatenate([tiled((each + 127).astype(np.uint8), 16, 2, "Z") for each in powers])
    steps = dict.fromkeys(("x_step", "y_step", "src_stride", "dst_stride"), 2)
    calls = [load(3, codes.nbytes, L1)]
    calls += [
        cube(Op.LOAD_SCALES, DType.FLOAT8_E8M0FNU, to, L1, x_start=2 * (to == L0B), **steps)
        for to in (L0A, L0B)
    ]
    calls += [mmad(dtype, 32, 128, 32, kind=Product.MX), fixpipe(F32, F32, 32, 32)]
    left, right = (
        x.astype(float) * np.repeat(2.0**each, 32, 1) for x, each in zip((a, b.T), powers, strict=True)
    )
    np.testing.assert_array_equal(
        multiplied(nz(a), zn(b), calls, np.zeros((32, 32), "f4"), A5, s=codes), left @ right.T
    )


def sent_out(dtype, calls, result, target=A2, **more):
    """The exact product of 32 × 48 in L0C, and what the calls make of `result`."""
    rng = np.random.default_rng(5)
    a, b = small_numbers(rng, (32, 64), dtype), small_numbers(rng, (64, 48), dtype)
    left = (zz if target is A2 else nz)(a)
    return a.astype(float) @ b.astype(float), multiplied(
        left, zn(b), [mmad(dtype, 32, 64, 48), *calls], result, target, **more
    )


def test_fixpipe_rounds_rectifies_and_adds_atomically():
    calls = [call(Op.SET_ATOMIC, DType.BFLOAT16, mode=Atomic.ADD)]
    calls += [fixpipe(F32, DType.BFLOAT16, 32, 48, quant=Quant.F322BF16, relu=1), call(Op.SET_ATOMIC, mode=0)]
    product, found = sent_out(F16, calls, np.ones((32, 48), ml_dtypes.bfloat16))
    assert_same(found, np.maximum(product, 0).astype(found.dtype) + found.dtype.type(1))


@pytest.mark.parametrize(("split", "width"), [(0, 16), (1, 8)])
def test_fixpipe_keeps_fractals_or_splits_them(split, width):
    calls = [fixpipe(F32, F32, 32, 48, layout=Arrangement.NZ, dst_stride=4 * width, channel_split=split)]
    product, found = sent_out(F16, calls, np.zeros(32 * 48, "f4"))
    np.testing.assert_array_equal(found, tiled(product, 16, width, "N"))


def test_bytes_are_scaled_offset_and_merged_in_pairs_of_fractals():
    word = int(np.float32(0.375).view("u4")) | (-5 & 511) << 37 | 1 << 46
    calls = [
        register(CubeRegister.QUANT_PRE, word),
        fixpipe(I32, I8, 32, 48, layout=0, dst_stride=32, quant=Quant.REQ8),
    ]
    product, found = sent_out(I8, calls, np.zeros(32 * 48, "i1"))
    whole = np.clip(np.rint(product * 0.375) - 5, -128, 127)
    np.testing.assert_array_equal(found, np.concatenate([whole[:, :32].ravel(), whole[:, 32:].ravel()]))


def test_each_column_has_a_scale_of_19_bits():
    scales = np.random.default_rng(6).random(48, np.float32)
    calls = [load(3, 384, L1), call(Op.MOVE, DType.UINT64, dst=FIXPIPE + 256, src0=L1, count=48)]
    calls += [register(CubeRegister.FPC, 2 << 8), fixpipe(I32, F16, 32, 48, quant=Quant.VDEQF16)]
    product, found = sent_out(I8, calls, np.zeros((32, 48), "f2"), scales=scales.view("u4").astype("u8"))
    assert_same(found, (product.astype("f4") * (scales.view("u4") >> 13 << 13).view("f4")).astype("f2"))


def test_several_matrices_go_out_in_one_call():
    calls = [register(CubeRegister.ND_PARA, 3 | 2 << 16 | 512 << 32), fixpipe(F32, F32, 32, 16)]
    product, found = sent_out(F16, calls, np.zeros((3, 32, 16), "f4"))
    np.testing.assert_array_equal(found, np.split(product, 3, axis=1))


def test_the_950_writes_columns():
    calls = [register(CubeRegister.CHANNEL_PARA, 1 << 48), fixpipe(F32, F32, 32, 48, layout=2, dst_stride=32)]
    product, found = sent_out(F16, calls, np.zeros((48, 32), "f4"), A5)
    np.testing.assert_array_equal(found, product.T)


def test_a_result_goes_back_to_l1():
    x = np.ones(256, np.float16)
    calls = [*to_l0(L0A, 0, 512), *to_l0(L0B, 0, 512), mmad(F16, 16, 16, 16)]
    calls += [fixpipe(F32, F16, 16, 16, L1, layout=0, quant=Quant.F322F16)]
    assert (held(run(calls, x=x), Memory.L1, x.dtype, 256) == 16).all()


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        (mmad(F16, 16, 16, 16, b_dtype=DType.BFLOAT16), "no Mmad of float16 and bfloat16"),
        (mmad(F16, 256, 16, 256), "writes L0C bytes 0 to 262144"),
        (mmad(DType.FLOAT8_E5M2, 16, 64, 16, kind=Product.MX), "no MmadMx"),
        (fixpipe(F32, F16, 16, 16, (0,)), "cannot turn float32 into float16 in the mode NoQuant"),
        (fixpipe(F32, F32, 16, 16, 0), "no Fixpipe from L0C to UB"),
    ],
)
def test_a_wrong_call_is_named(wrong, words):
    assert words in run([wrong], x=np.zeros(4096, np.uint8)).fault.message
