"""The rarer calls of the basic API against NumPy, and their way through everything that reads a trace."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

import npuscope
from npuscope.machine.isa import Op
from npuscope.values.stepping import words
from npuscope.values.stepping.history import History
from npuscope.values.stepping.operands import operand_groups
from npuscope.values.stepping.places import Buffers

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

KERNELS = Path(__file__).parent / "kernels"
X = (np.random.default_rng(0).permutation(512).astype(np.float32) - 255.5) / 8
A, B = X.reshape(2, 256)
HA, HB, SHORTS = A.astype(np.float16), B.astype(np.float16), np.rint(A).astype(np.int16)
P, Q = A.view(np.complex64), B.view(np.complex64)


def floats(values):
    return np.array(values, np.float32)


def in_half_blocks(values, upper):
    blocks = np.zeros((values.size // 16, 2, 16), values.dtype)
    blocks[:, int(upper)] = values.reshape(-1, 16)
    return blocks


def merged():
    """Of three sorted lists, up to the element with which the first of them ends."""
    last = A[:96].reshape(3, 32).min(axis=1).max()
    order = np.argsort(-A[:96])
    return order[A[order] >= last]


def bilinear():
    blocks = HA.reshape(16, 16)[::-1].reshape(2, 128)
    return blocks[1] * HB[1] + blocks[0] * HB[0]


ANSWERS = {
    "SubRelu": np.maximum(A - B, 0),
    "operator": A * B,
    "AddReluCast": np.maximum(A + B, 0).astype(np.float16),
    "MulCast": np.rint(HA * HB).clip(-128, 127).astype(np.int8),
    "AddDeqRelu": np.maximum(SHORTS * -0.5, 0).astype(np.float16) + np.float16(0),
    "CastDequant": in_half_blocks((SHORTS * 3 - 7).astype(np.int8), upper=True),
    "CastDequant by table": in_half_blocks(
        ((SHORTS.reshape(-1, 16) * np.arange(16)).clip(-256, 255) + 100).clip(0, 255).astype(np.uint8),
        upper=False,
    ),
    "saturated": (A * 4096).clip(-65504, 65504).astype(np.float16),
    "Lowest": np.full(256, np.finfo(np.float32).min),
    "Gatherb": A.reshape(32, 8)[::-1],
    "Bilinear": bilinear(),
    "TransDataTo5HD": in_half_blocks(A.view(np.uint8).reshape(-1, 32)[:16, :16].T.copy(), upper=True),
    "NCHW2NHWC": A.reshape(2, 4, 32).transpose(0, 2, 1),
    "MrgSort": np.stack([A[merged()].view(np.uint32), merged().astype(np.uint32)], axis=1),
    "taken": floats(np.bincount(merged() // 32, minlength=4)),
    "GetAccVal": floats([A[:64].sum()]),
    "slices": X.reshape(8, 64)[1:6:2, np.r_[3:11, 24:32]],
    "ND2NZ": np.pad(X[:128].reshape(4, 32)[:, :28], ((0, 0), (0, 4))).reshape(4, 2, 16).transpose(1, 0, 2),
    "pools": np.maximum(A, 0),
}
OWN_ANSWERS = {
    "910b1": {
        "vadd": (A + B)[:100],
        "vconv": np.floor(A).astype(np.int32),
        "vsel": np.where(A > 0, A, B)[:64],
        "vreducev2": A[1:10:2],
        "copy_gm_to_ubuf": A[1:9],
        "MaxMinCount": floats([A.max(), A.argmax()]),
    },
    "950pr": {
        "scalar first": 1 - A,
        "scalar in a tensor": B[3] / A,
        "Duplicate": np.full(256, B[5]),
        "Select": np.where(A > 0, np.float32(7), B),
        "subnormals": A * np.float32(1e-40) / A,
        "MulsCast": (A / 2).astype(np.float16),
        "ExpSub": np.ones(256, np.float32),
        "wide sums": SHORTS.reshape(2, 128).sum(axis=1, dtype=np.int32),
        "saturated integers": (SHORTS.astype(int) * 4096).clip(-32768, 32767).astype(np.int16),
        "NDDMA transposes": X[:384].reshape(3, 4, 32)[:, :, :20].transpose(0, 2, 1),
        "NDDMA pads": np.pad(X.reshape(8, 64)[:3, :5], ((1, 2), (2, 1)), constant_values=9),
        "NDDMA repeats edges": np.pad(X.reshape(8, 64)[:3, :5], ((1, 2), (2, 1)), "edge"),
        "loops": X.reshape(2, 16, 16)[:, :3, :8],
        "atomics": floats([5, 7, 7, 20]),
        "Mutex": A + B,
        "Interleave": np.pad(np.column_stack([A[:126], B[:126]]).reshape(2, 126), ((0, 0), (0, 2))),
        "DeInterleave": np.pad(np.r_[A[:126], B[:126]].reshape(126, 2).T, ((0, 0), (0, 2))),
        "DeInterleave of one": HA.reshape(128, 2).T,
        "isPad alone": np.pad(A[:16].reshape(2, 8)[:, :5], ((0, 0), (0, 3)), constant_values=9),
        "Scatter": np.pad(A[:100, None], ((0, 0), (1, 0))),
        "Mull": np.pad(
            (np.arange(100) * 8 * 0xF0000001).view(np.uint32).reshape(100, 2).T, ((0, 0), (0, 28))
        ),
        "Scatter of bytes": np.pad(A.view(np.uint8)[:200, None], ((0, 0), (1, 2))),
        "Scatter by lanes": np.pad(np.stack([HA[:100], HA[16:116]])[..., None], ((0, 0), (0, 28), (0, 1))),
        "Scatter in counter mode": np.r_[A[:64], A[128:134]],
        "Scatter by bits": np.r_[
            0, (A.view(np.int64)[:64].reshape(2, 32) * np.isin(range(32), (0, 2))).ravel()
        ],
        "complex Mul": (P * Q)[:100],
        "complex operator": P - Q,
        "complex scalar first": np.complex64(1 + 2j) - P[:100],
        "complex scalar in a tensor": P[:100] * Q[3],
        "complex Abs": np.sqrt(P.real**2 + P.imag**2)[:100],
        "complex Cast": HA[:200],
        "Not of floats": ~A.view(np.int32),
        "intrinsics": np.r_[7, -np.floor(A[1:8]), np.floor(A[8:64])].astype(np.int32),
    },
}


@cache
def bench(chip):
    out = np.zeros((len(ANSWERS | OWN_ANSWERS[chip]), 1024), np.uint8)
    return npuscope.load(KERNELS / "basic_api.cpp").launch(X, out, cores=1, chip=chip), out


@pytest.mark.parametrize("chip", OWN_ANSWERS)
def test_each_call_gives_numpys_answer_and_no_finding(chip):
    run, out = bench(chip)
    answers = ANSWERS | OWN_ANSWERS[chip]
    assert run.printed.splitlines() == list(answers)
    rows = zip(answers.items(), out, strict=True)
    assert [
        name for (name, answer), row in rows if row.tobytes() != answer.tobytes().ljust(1024, b"\0")
    ] == []
    assert run.findings["message"].tolist() == []


@pytest.mark.parametrize("chip", OWN_ANSWERS)
def test_a_saved_run_has_the_same_instructions(chip, tmp_path):
    run, _ = bench(chip)
    run.save(tmp_path / "run.npuscope")
    opened = npuscope.open_run(tmp_path / "run.npuscope")
    assert np.array_equal(opened.trace.views, run.trace.views)
    assert np.array_equal(opened.trace.forms, run.trace.forms)


@pytest.mark.parametrize("chip", OWN_ANSWERS)
def test_the_stepper_tells_of_each_kind_of_instruction(chip):
    trace = bench(chip)[0].trace
    history, kinds = History(trace), np.column_stack([trace.forms["op"], trace.forms["options"]])
    for row in np.unique(kinds[trace.form], axis=0, return_index=True)[1].tolist():
        moment = history.at(row)
        groups = operand_groups(moment, Buffers(trace, row))
        assert words.sentence(moment, groups)
        assert bool(groups) >= bool((moment.before.data != moment.after.data).any())
        words.amounts(moment)


@pytest.mark.parametrize(
    ("name", "byte", "origin"),
    [
        ("Gatherb", 8, "x[250]"),
        ("NCHW2NHWC", 4, "x[32]"),
        ("NDDMA transposes", 4, "x[32]"),
        ("CastDequant", 49, "x[17]"),
        ("Interleave", 12, "x[257]"),
    ],
)
def test_a_result_is_traced_to_its_element(name, byte, origin):
    row = list(ANSWERS | OWN_ANSWERS["950pr"]).index(name)
    assert origin in bench("950pr")[0].explain("out", (row, byte)).to_string()


def test_a_mutex_sets_its_flag_where_it_is_unlocked():
    trace = bench("950pr")[0].trace
    ops = trace.forms["op"][trace.form]
    first = np.flatnonzero(trace.value == Op.UNLOCK)[0]
    assert ops[first - 1 : first + 4].tolist() == [Op.LOAD, Op.SET_FLAG, Op.WAIT_FLAG, Op.ADD, Op.SET_FLAG]


def test_interleave_refuses_what_the_reference_forbids(load):
    kernel = load("""
__global__ __aicore__ void k(int32_t dst, int32_t count) {
    LocalTensor<float> t(TPosition::VECCALC, 0, 512);
    Duplicate(t, 1.0f, 512);
    Interleave(t[dst], t[384], t, t[64], count);
}""")
    for dst, count, problem in (
        (128, 63, "even count"),
        (129, 64, "multiple of 32"),
        (96, 64, "over a source"),
    ):
        with pytest.raises(npuscope.KernelFault, match=problem):
            kernel.launch(dst, count, cores=1, chip="950pr")


def test_a_group_barrier_makes_one_group_wait_for_another_round_after_round(load):
    kernel = load("""
__global__ __aicore__ void k(GM_ADDR counters, int32_t* passed, int32_t* sums) {
    TPipe pipe;
    GroupBarrier<PipeMode::MTE3_MODE> barrier(counters, 2, 3);
    int64_t core = GetBlockIdx();
    LocalTensor<int32_t> t(TPosition::VECCALC, 0, 16);
    GlobalTensor<int32_t> from, to;
    for (int round = 0; round < 2; ++round) {
        from.SetGlobalBuffer(passed + 16 * round), to.SetGlobalBuffer(sums + 16 * (3 * round + core));
        if (core >= 3) {
            Duplicate(t, int32_t(10 * round + core), 8), PipeBarrier<PIPE_ALL>();
            DataCopy(from[8 * (core - 3)], t, 8), barrier.Arrive(core - 3), PipeBarrier<PIPE_ALL>();
        } else {
            barrier.Wait(core), DataCopy(t, from, 16), PipeBarrier<PIPE_ALL>();
            DataCopy(to, t, 16), PipeBarrier<PIPE_ALL>();
        }
    }
}""")
    sums = np.zeros((2, 3, 2, 8), np.int32)
    run = kernel.launch(np.zeros(3 * 512, np.uint8), np.zeros(32, np.int32), sums, cores=5)
    assert (sums == np.array([[3, 4], [13, 14]])[:, None, :, None]).all()
    assert run.findings.query("severity == 'error'")["message"].tolist() == []


def test_a_fault_names_its_queue(load):
    kernel = load("""
__global__ __aicore__ void k() {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> tiles;
    pipe.InitBuffer(tiles, 1, 32);
    tiles.DeQue<float>();
}""")
    with pytest.raises(npuscope.KernelFault, match="The call is on tiles"):
        kernel.launch()


def test_a_tensor_list_may_number_its_entries(load):
    kernel = load("""
__global__ __aicore__ void k() {
    uint64_t list[] = {40, 1, 8, 1ull << 32 | 1, 8, 0, 0};
    printf("%u", ListTensorDesc(list).GetSize());
}""")
    assert kernel.launch().printed.strip() == "2"
