"""The 950's register calls against NumPy, and their way through everything that reads a trace."""

from functools import cache
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import npuscope
from npuscope.machine.isa import Op
from npuscope.values.registers import pass_bounds, replay_steps
from npuscope.values.stepping.history import History
from npuscope.values.stepping.operands import operand_groups
from npuscope.values.stepping.places import Buffers

ROW = 512
RNG = np.random.default_rng(0)
F = (RNG.permutation(128).astype(np.float32) - 63.5) / 4
H = ((RNG.permutation(256) - 128) / 16).astype(np.float16)
R, S = RNG.integers(0, 256, (2, ROW), np.uint8)
I32, I16 = RNG.permutation(128)[:64].astype(np.uint32), RNG.permutation(256)[:128].astype(np.uint16)
X = np.concatenate([each.view(np.uint8) for each in (F, H, R, S, I32, I16)])
R16, R32, R64, S32, S64 = R.view("i2"), R.view("i4"), R.view("i8"), S.view("i4"), S.view("i8")
BITS, MASK = np.unpackbits(R, bitorder="little"), np.unpackbits(S[:32], bitorder="little")
C = F.view(np.complex64)


def packed(*bits):
    return np.packbits(np.concatenate(bits), bitorder="little")


def first(values, count):
    return np.where(np.arange(len(values)) < count, values, 0).astype(values.dtype)


def placed(values, indices, length):
    result = np.zeros(length, values.dtype)
    result[indices] = values
    return result


def registers(*arrays):
    return np.frombuffer(b"".join(each.tobytes().ljust(256, b"\0") for each in arrays), np.uint8)


def mask_shuffles():
    other = np.arange(256) < 99
    woven = np.stack([MASK.reshape(-1, 2), other.reshape(-1, 2)], axis=1).ravel()
    return packed(np.where(np.arange(256) < 40, MASK, other), woven, MASK)


def there_and_back(small, wide):
    codes = small.view(np.uint8)
    if len(codes) == 128:
        codes = codes[::2] & 15 | codes[1::2] << 4
    return registers(codes.astype(np.uint32) << 24, small.astype(np.float32).astype(wide))


ANSWERS = {
    "US": R16[:64].repeat(2),
    "DS": R[::2],
    "BLK": np.tile(R[:32], 8),
    "E2B": R16[:8].repeat(16),
    "UNPACK4": R[:64].astype(np.uint32),
    "PACK4": R[:200:4],
    "DINTLV, INTLV": F.reshape(-1, 2)[:, ::-1],
    "AddrReg": F[:48].reshape(3, 2, 8).transpose(1, 0, 2),
    "blocks": F[:64].reshape(4, 2, 8).transpose(1, 0, 2),
    "short unaligned steps": H[3:66],
    "Load, Store": np.append(np.float32(0), F[5:14]),
    "Gather": F[I32[:60]],
    "Gather bytes": R[I16].astype(np.uint16),
    "GatherB": F.reshape(-1, 8)[I32[:8] >> 3],
    "Scatter": placed(F[:60], I32[:60], 128),
    "Scatter bytes": placed(R[:256:2], I16, 256),
    "mask distributions": packed(BITS[:128].repeat(2), BITS[:512:2], MASK[::2]),
    "mask, unaligned": packed(MASK[::4], MASK[::4]),
    "mask shuffles": mask_shuffles(),
    "MaskGenWithRegTensor": packed(BITS[192:256].repeat(4)),
    "MoveMask": packed(np.isin(np.arange(64), [0, 2, 63]).repeat(4)),
    "Interleave in place": H.reshape(2, -1).T,
    "DeInterleave": R.reshape(-1, 2).T,
    "Pack, UnPack": registers(np.append(np.zeros(64, "i2"), R16[:128:2]), R16[64:128].astype("i4")),
    "Gather lanes, Duplicate": registers(F[I32 % 64], np.where(np.arange(64) < 9, F[I32[0] % 64], F[:64])),
    "Squeeze": F[np.tile(MASK[::4], 2) > 0],
    "Unsqueeze, Arange": registers(
        (np.cumsum(MASK[::2]) - MASK[::2]).astype("i2"), np.arange(134, 6, -1, dtype="i2")
    ),
    "Histograms": registers(
        np.bincount(R[:200], minlength=256)[:128].astype("u2") + 1,
        np.bincount(R[:200], minlength=256).cumsum()[128:].astype("u2"),
    ),
    "blocks and pairs": registers(
        np.where(np.arange(64) < 50, F[:64], -np.inf).astype("f4").reshape(8, 8).max(axis=1),
        first(F[:64], 51).reshape(-1, 2).sum(axis=1),
    ),
    "wider sums": registers(R16[:100].sum(dtype="i4"), R16[:128].reshape(8, 16).sum(axis=1, dtype="i4")),
    "Mull": (R32[:64].astype("i8") * S32[:64]).view("i4").reshape(-1, 2).T,
    "carries": R64 + S64,
    "fused": registers(
        np.exp(-H[1:128:2].astype("f8")).astype("f4"), (F[:64] / 2).astype("f2").view("u2").astype("u4") << 16
    ),
    "the C API": np.where(F > 0, F * F, F)[:60],
    "Log2, subnormals": registers(np.full(99, 3, "f2"), np.full(64, 2.0**-131, "f4")),
    "64 bits": np.where(R64 < S64, R64 * S64, S64)[:50] - 3,
    "64-bit casts and indices": R32[:64] ^ S64[::-1],
    "64-bit reductions": np.array([R64.max(), R64.argmax(), 0, 0, R64.min(), R64.argmin(), 0, 0, R64.sum()]),
    "complex": registers(C[:32] * C[32:] + np.complex64(1 + 2j), C[:32] / C[32:]),
    "e4m3": there_and_back(F[:64].astype(ml_dtypes.float8_e4m3fn), np.float32),
    "int4": there_and_back(np.floor(H[:128]).astype(np.int8), np.float16),
    "e2m1": there_and_back(H[:128].astype(ml_dtypes.float4_e2m1fn), ml_dtypes.bfloat16),
    "SatMode": registers(R32[:64] & 0xFFFF, R32[:64].clip(-32768, 32767) & 0xFFFF),
}


@cache
def kernel():
    return npuscope.load(Path(__file__).parent / "kernels" / "register_api.cpp")


@cache
def bench():
    out = np.zeros((len(ANSWERS), ROW), np.uint8)
    return kernel().launch(X, out, len(out), 0, cores=1, chip="950pr"), out


def agrees(name, row):
    expected = np.frombuffer(ANSWERS[name].tobytes().ljust(ROW, b"\0"), np.uint8)
    if name == "complex":
        return np.allclose(row.view(np.complex64), expected.view(np.complex64), rtol=1e-6, atol=0)
    return np.array_equal(row, expected)


def test_each_call_gives_numpys_answer_and_no_finding():
    run, out = bench()
    names = list(ANSWERS)
    names.insert(names.index("Squeeze") + 1, str(ANSWERS["Squeeze"].nbytes))
    assert run.findings["message"].tolist() == []
    assert run.printed.splitlines() == names
    assert [name for name, row in zip(ANSWERS, out, strict=True) if not agrees(name, row)] == []


def test_a_saved_run_replays_to_the_same_bytes(tmp_path):
    run, out = bench()
    run.save(tmp_path / "run.npuscope")
    opened = npuscope.open_run(tmp_path / "run.npuscope")
    assert np.array_equal(opened.trace.forms, run.trace.forms)
    assert np.array_equal(opened.trace.views, run.trace.views)
    last_copy = np.flatnonzero(opened.trace.forms["op"][opened.trace.form] == Op.STORE)[-1]
    assert out.tobytes() in History(opened.trace).at(int(last_copy)).before.data.tobytes()


def test_the_stepper_shows_each_step():
    trace = bench()[0].trace
    history = History(trace)
    for row in np.flatnonzero(trace.forms["op"][trace.form] == Op.VECTOR_FUNCTION).tolist():
        assert operand_groups(history.at(row), Buffers(trace, row))
        for step in replay_steps(trace, row, 0, pass_bounds(trace, row)[-1], history):
            assert step.operands or step.label == "StoreUnAlignPost"
            assert all(len(each.values) == len(each.active) for each in step.operands), step.label


@pytest.mark.parametrize(
    ("name", "byte", "origin"),
    [
        ("Gather", 8, 4 * I32[2]),
        ("Scatter", 4 * I32[5], 20),
        ("Interleave in place", 258, ROW + 2 * 192),
        ("DeInterleave", 256 + 200, 2 * ROW + 401),
    ],
)
def test_a_result_is_traced_to_its_element(name, byte, origin):
    assert f"x[{origin}" in bench()[0].explain("out", (list(ANSWERS).index(name), int(byte))).to_string()


@pytest.mark.parametrize(("rows", "kinds"), [(1, []), (2, ["uninitialised"])])
def test_junk_follows_its_lanes(rows, kinds):
    run = kernel().launch(X, np.zeros((rows, ROW), np.uint8), rows, 1, cores=1, chip="950pr")
    assert run.findings["kind"].tolist() == kinds
