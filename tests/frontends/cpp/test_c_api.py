"""The C API's calls against NumPy."""

from pathlib import Path

import numpy as np
import pytest

import npuscope

A, B = ((np.random.default_rng(0).permutation(512).astype(np.float32) - 255.5) / 8).reshape(2, 256)
BY_SCORE = np.argsort(-A[:64]).astype(np.uint32)
SHARED = {
    "sorted": np.column_stack([A[BY_SCORE].view(np.uint32), BY_SCORE]),
    "padded": np.pad(np.pad(A.reshape(32, 8)[:3, :5], ((0, 0), (1, 2)), constant_values=9), ((0, 0), (0, 8))),
    "bursts": A.reshape(16, 16)[:3, :8],
}
ANSWERS = {
    "910b1": {
        "add": (A + B)[:200],
        "masked": (A - B).reshape(4, 64)[:2, :8],
        "sub_scalar": A - 3,
        "sqrt": np.sqrt(abs(A)),
        "narrower": A.astype(np.float16),
        "wider": A,
        "floor": np.floor(A).astype(np.int32),
        "add_relu": np.maximum(A + B, 0).astype(np.float16),
        "maxima": A.reshape(4, 64).max(axis=1),
        "sums": A.reshape(32, 8).sum(axis=1),
        "select": np.maximum(A, B)[:64],
        "duplicate": np.full(3, 5, np.float32),
        "gather": A[:200:2],
        "reduce": A[1:10:2],
        "deq": (2 * np.rint(A[:16]) + 100).astype(np.uint8),
    },
    "950pr": {
        "tail": np.pad(A[:5], (0, 3), constant_values=9),
        "compact": A.reshape(32, 8)[:8, :3],
        "overlapping": np.r_[A[:8], A[16:24], A[32:48]],
        "loops": A.reshape(2, 8, 16)[:, :3, :8],
        "ndim": np.pad(A.reshape(16, 16)[:3, :5].T, ((1, 0), (0, 1)), constant_values=9),
        "address registers": A[:48].reshape(3, 2, 8).swapaxes(0, 1),
        "narrowed": np.column_stack([np.floor(A[::2]), (A[1::2] * 4096).clip(-32768, 32767)]).astype(
            np.int16
        ),
        "positives": A[A > 0],
        "distributed": np.r_[
            np.column_stack([np.full(64, A[5]), np.tile(A[8:16], 8)]).ravel(),
            np.floor(A[63::-1]),
            np.floor(A[:64].max(keepdims=True)),
        ],
        "spread": np.pad(A.reshape(16, 16)[:4, :3], ((0, 0), (0, 1))),
    },
}


@pytest.mark.parametrize("chip", ANSWERS)
def test_each_call_gives_numpys_answer_and_no_error(chip):
    answers = SHARED | ANSWERS[chip]
    x, out = np.r_[A, B, np.zeros(512, np.float32)], np.zeros((len(answers), 256), np.float32)
    run = npuscope.load(Path(__file__).parent / "kernels" / "c_api.cpp").launch(x, out, cores=1, chip=chip)
    assert run.printed.splitlines() == list(answers)
    rows = zip(answers.items(), out, strict=True)
    assert [
        name for (name, answer), row in rows if row.tobytes() != answer.tobytes().ljust(1024, b"\0")
    ] == []
    assert run.findings.query("severity == 'error'")["message"].tolist() == []


def test_registers_are_dumped_and_the_scalar_unit_updates_gm(load):
    kernel = load("""
__simd_vf__ void show() {
    Reg::RegTensor<int32_t> narrow;
    Reg::RegTensor<int64_t, Reg::RegTraitNumTwo> wide;
    Reg::Arange(narrow, -1), asc_dump_reg<int32_t>(narrow, 5, 3);
    Reg::Duplicate(wide, (int64_t(1) << 32) + 2), asc_dump<int64_t>(wide, 6, 2);
}
__global__ __aicore__ void k(uint32_t* y) {
    uint32_t core = GetBlockIdx();
    if (!core) asc_vf_call<show>();
    asc_atomic_sub(y, 2), asc_atomic_max(y + 1, 10 * core), asc_atomic_or(y + 2, 16 << core);
    asc_atomic_inc(y + 3, 10), asc_atomic_cas(y + 4, 9, 1), asc_atomic_min(y + 5, 5 + core);
}""")
    y = np.full(6, 9, np.uint32)
    run = kernel.launch(y, cores=3, chip="950pr")
    assert y.tolist() == [3, 20, 9 + 16 + 32 + 64, 1, 1, 5]
    assert run.printed.splitlines()[1::2] == ["[-1, 0, 1]", "[4294967298, 4294967298]"]
    assert run.findings.query("severity == 'error'")["message"].tolist() == []
