"""Template arguments, defaults, field types and side effects of the basic calls, as Huawei's source has them."""

# A case is one line of C++ beside its reference.
# ruff: noqa: E501
import numpy as np
import pytest

import npuscope
from npuscope.machine.replay import Replay
from npuscope.values.stepping.history import History
from npuscope.values.stepping.operands import operand_groups
from npuscope.values.stepping.places import Buffers
from npuscope.values.stepping.words import sentence

N = 256
A2, A5 = "910b1", "950pr"

FRAME = """
using F = LocalTensor<float>;
#define CASE(...) each(x, y, [](F d, F a, F b, F t) { __VA_ARGS__; });
#define SYNC PipeBarrier<PIPE_ALL>()
#define COUNTER(n) SetMaskCount(), SetVectorMask<float, MaskMode::COUNTER>(n)
// Copies `a` under whatever the mask register holds.
#define PROBE SYNC, Adds<float, false>(d, a, 0, MASK_PLACEHOLDER, 1, {})
struct Own { float blockLen; int* srcStride; uint16_t blockCount; };
template <typename Work>
__aicore__ inline void each(GlobalTensor<float> x, GlobalTensor<float>& y, Work work) {
    TPipe pipe;
    TBuf<> buffers[4];
    for (auto& buffer : buffers) pipe.InitBuffer(buffer, 2048);
    auto a = buffers[0].Get<float>(), b = buffers[1].Get<float>(), d = buffers[2].Get<float>(), t = buffers[3].Get<float>();
    DataCopy(a, x, 256), DataCopy(b, x[256], 256), Duplicate(d, 0, 256), Duplicate(t, 0, 512), SYNC;
    work(d, a, b, t);
    InitSocState(), SYNC, DataCopy(y, d, 256), SYNC;
    y = y[256];
}
__global__ __aicore__ void k(float* in, float* out) {
    GlobalTensor<float> x, y;
    x.SetGlobalBuffer(in), y.SetGlobalBuffer(out);
%s
}
"""
FIRST_LINE = 3 + FRAME.lstrip().split("\n").index("%s")
X = np.random.default_rng(0).permutation(2 * N).reshape(2, N).astype(np.float32) + 1
a, b = X
LANE = np.arange(64)


def lanes(chosen):
    return np.where(chosen, a[:64], 0)


def bits(truths):
    return np.packbits(truths, bitorder="little").view(np.uint16)


def index(number):
    return np.int32(number).view(np.float32)


# A pair is the 910B's result and the 950's; None leaves a chip out.
RESULTS = {
    "COUNTER(200); Adds<float, false>(d, a, 3.0f, 1); SYNC; Muls<float, float, false>(d, d, 2.0f, 1)": (2 * (a[:200] + 3), 2 * (a[:1] + 3)),
    "SetVectorMask<float>(0, 5); Maxs<float, false>(d, a, 0.0f, 200)": (lanes((LANE == 0) | (LANE == 2)), a[:200]),
    "COUNTER(100); ReduceSum<float, false>(d, a, t, 1)": ([a[:100].sum()], a[:1]),
    "SetVectorMask<float>(7); ReduceSum<float, false>(d, a, t, 30)": ([a[:7].sum()], [a[:30].sum()]),
    "SetVectorMask<float, MaskMode::COUNTER>(5); SetMaskCount(); PROBE": a[:5],
    "SetMaskCount(); SetVectorMask<float>(5); PROBE": a[:31],
    "SetMaskCount(); Adds(d, a, 0, 100, 1, {})": (None, a[:100]),
    "COUNTER(8); InitSocState(); PROBE": a[:64],
    "SetAtomicAdd<float>(); InitSocState(); PROBE": a[:64],
    "SetDeqScale(half(2)); InitSocState(); auto i = t.ReinterpretCast<int>(); auto h = b.ReinterpretCast<half>(); "
    "Duplicate(i, 3, 8); SYNC; Cast(h, i, RoundMode::CAST_NONE, 8); SYNC; Cast(d, h, RoundMode::CAST_NONE, 8); SetDeqScale(half(1))": ([6] * 8, [3] * 8),
    "SetVectorMask<float>(3); AscendCUtils::SetMask<float, false>(9); PROBE": a[:3],
    # What a call leaves in the mask register.
    "SetVectorMask<float>(3); Abs(t, a, 64); PROBE": (a[:64], a[:3]),
    "SetVectorMask<float>(3); Abs(t, a, 9, 1, {}); PROBE": (a[:9], a[:3]),
    "uint64_t m[2] = {7, 0}; Abs(t, a, m, 1, {}); PROBE": a[:3],
    "SetVectorMask<float>(3); Brcb(t, a, 1, {}); PROBE": (a[:64], a[:3]),
    "SetVectorMask<float>(3); Compare(t.ReinterpretCast<uint8_t>(), a, b, CMPMODE::LT, 9, 1, {}); PROBE": a[:3],
    "Gather(b, a, t.ReinterpretCast<uint32_t>(), 0, 70); PROBE": (a[:6], a[:64]),
    "CreateVecIndex(t, 0, 20); PROBE": (a[:4], a[:64]),
    "ReduceMax(b, a, t, 20); PROBE": (a[:20], a[:64]),
    "ReduceMax(b, a, t, 70); PROBE": (a[:2], a[:64]),
    "ReduceMin(b, a, t, 256, true); PROBE": (lanes((LANE < 8) & (LANE % 2 == 0)), a[:64]),
    "ReduceSum(b, a, t, 64, 3, 8); PROBE": (a[:2], a[:64]),
    "uint64_t n; GatherMask(t, a, 2, true, 6, {1, 1, 8, 0}, n); PROBE": (lanes((LANE == 1) | (LANE == 2)), lanes(LANE % 2)),
    # Copy counts by repeat, and its block strides start at 0.
    "COUNTER(20); Copy<float, false>(d, a, MASK_PLACEHOLDER, 2, {1, 1, 4, 8})": [*a[:20], *[0] * 12, *a[64:84]],
    "COUNTER(70); Copy<float, false>(d, a, MASK_PLACEHOLDER, 3, {1, 1, 9, 0})": np.tile([*a[:70], 0, 0], 3),
    "COUNTER(72); Copy<float, false>(d, a, MASK_PLACEHOLDER, 3, {1, 0, 9, 1})": np.tile(a[:24].reshape(3, 8), 9).ravel(),
    "COUNTER(72); Copy<float, false>(d, a, MASK_PLACEHOLDER, 2, {2, 1, 1, 9})": a[:144].reshape(2, 9, 8).swapaxes(0, 1).ravel(),
    "COUNTER(128); Copy<float, false>(d, a, MASK_PLACEHOLDER, 1, {1, 0, 0, 0})": np.tile(a[:8], 16),
    "CopyRepeatParams p; p.dstStride = 1; Copy(d, a, 64, 1, p)": np.tile(a[:8], 8),
    "SetVectorMask<float>(3); Select<float, float, false>(d, t, b, a, SELMODE::VSEL_TENSOR_TENSOR_MODE, 9, 1, {})": a[:9],
    "SetVectorMask<float>(3); Compare<float, float, false>(t, a, a, CMPMODE::EQ, 6, 1, {}); SYNC; d(0) = t.ReinterpretCast<uint8_t>().GetValue(0)": ([255], [63]),
    "Brcb(d, a, 1, {0, 8})": (None, a[:8].repeat(8)),
    "Duplicate(t[128], 9, 1); SYNC; ReduceMax(d, t, b, 64, 2, 16, true)": [9, index(128)],
    "ReduceMax(t, a, a, 256); SYNC; Adds(d, a, 0, 256)": (None, a),
    # The compare mask.
    "Compare(a, b, CMPMODE::GT, 40, {}); SYNC; ResetMask(); Select<float, SELMODE::VSEL_CMPMASK_SPR>(d, a, b, 1, {})": np.where((a > b)[:64] & (LANE < 40), a[:64], b[:64]),
    "Compare(a, b, CMPMODE::GT, 64, {}); SYNC; GetCmpMask(t); SYNC; for (int i = 0; i < 4; ++i) d(i) = t.ReinterpretCast<uint16_t>().GetValue(i)": bits((a > b)[:64]),
    "SetCmpMask(a[4]); SYNC; GetCmpMask(d[4])": [0, 0, 0, 0, *a[4:8]],
    "SetCmpMask(b); SYNC; Select(d, t, a, 2, {})": [b[0]] * 128,
    "Compare(t[8].ReinterpretCast<uint8_t>(), a, b, CMPMODE::GT, 256); Duplicate(t.ReinterpretCast<uint32_t>(), uint32_t(t[8].GetPhyAddr()), 8); "
    "SYNC; SetCmpMask(t); SYNC; Select<float, SELMODE::VSEL_TENSOR_TENSOR_MODE>(d, a, b, 4, {})": np.maximum(a, b),
    "SetCmpMask(a); SYNC; Select(b, t, a, 7.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64); SYNC; GetCmpMask(d)": ([7] * 4, a[:4]),
    # Fields have the device's types.
    "DataCopyParams p{2, 4, 0, 0}; d(0) = 1u - p.blockCount > 5; auto n = p.blockLen; n -= 5; d(1) = n; uint16_t& r = p.srcGap; r = 9; d(2) = p.srcStride": [1, 65535, 9],
    "d(0) = sizeof(DataCopyParams); d(1) = sizeof(UnaryRepeatParams); d(2) = sizeof(BinaryRepeatParams); d(3) = sizeof(DataCopyExtParams)": ([8, 16, 12, 20], [8, 16, 12, 32]),
    "DataCopyParams p{1, 65537, 0, 0}; d(8) = p.blockLen; p.blockLen = 1; DataCopy(d, a, p)": [*a[:8], 1],
    "Own own; own.blockLen = 1.5; own.srcStride = nullptr; own.blockCount = {3}; own.blockCount *= 1.5; d(0) = own.blockLen + own.blockCount": [5.5],
    # Overlaps that are allowed.
    "Add(a, a, a[64], 64); SYNC; Adds(d, a, 0, 64)": a[:64] + a[64:128],
    "Adds(a, a[64], 0, 192); SYNC; Adds(d, a, 0, 192)": a[64:],
    "Add(d, a, d, 64, 4, {1, 1, 1, 0, 8, 0})": a.reshape(4, 64).sum(0),
    "Add(a, a, a[8], 8, 16, {1, 1, 1, 2, 2, 2}); SYNC; Adds(d, a, 0, 8)": a[:8] + a[8:16],
    "auto h = a.ReinterpretCast<half>(); Cast(h, a, RoundMode::CAST_NONE, 256); SYNC; Cast(d, h, RoundMode::CAST_NONE, 256)": a,
    "auto h = d.ReinterpretCast<half>()[256]; Cast(h, a, RoundMode::CAST_NONE, 256); SYNC; Cast(d, h, RoundMode::CAST_NONE, 256)": a,
    "WholeReduceSum(a, a, 64, 4, 1, 1, 8); SYNC; Adds(d, a, 0, 4)": a.reshape(4, 64).sum(1),
}  # fmt: skip

ERRORS = {
    "Cast(a, a.ReinterpretCast<half>(), RoundMode::CAST_NONE, 256)": ("misuse", "yet to read"),
    "Cast(a, a.ReinterpretCast<half>(), RoundMode::CAST_NONE, 64)": ("misuse", "partly overlaps"),
    "Adds(d[64], d, 1, 128)": ("misuse", "yet to read"),
    "Adds(a, a[8], 1, 64)": ("misuse", "partly overlaps"),
    "Mul(a, b, a, 64, 1, {1, 1, 0, 8, 8, 8})": ("misuse", "partly overlaps"),
    "Sub(d, d, a, 64, 4, {1, 1, 1, 0, 0, 8})": ("misuse", "yet to read"),
    "Div(d, a, d, 64, 4, {1, 1, 1, 0, 8, 0})": ("misuse", "yet to read"),
    "Axpy(a, a.ReinterpretCast<half>()[64], 1, 64)": ("misuse", "does not allow"),
    "Brcb(a, a, 1, {})": ("misuse", "does not allow"),
    "Gather(a, a, t.ReinterpretCast<uint32_t>(), 0, 64)": ("misuse", "does not allow"),
    "auto w = t.ReinterpretCast<uint32_t>(); Duplicate(w, 256, 64); SYNC; Gather(d[64], d, w, 0, 64)": ("misuse", "own destination"),
    "Sin(a, a[64], 128)": ("misuse", "does not allow"),
    "uint64_t n; GatherMask(a[8], a, 7, false, 0, {1, 2, 8, 0}, n)": ("misuse", "yet to read"),
    "WholeReduceSum(d[64], d, 64, 2, 1, 1, 8)": ("misuse", "yet to read"),
    "DataCopy(a[8], a, 128)": ("misuse", "yet to read"),
    "auto h = a.ReinterpretCast<half>(); Transpose(h[16], h)": ("misuse", "partly overlaps"),
    "F to[16], from[16]; for (int i = 0; i < 16; ++i) to[i] = a[8 * i + 8], from[i] = a[8 * i]; TransDataTo5HD(to, from, {})": ("misuse", "partly overlaps"),
    "DataCopy(d, a, {1, 65540, 0, 0})": ("truncated", "blockLen 65540 does not fit 16 bits and became 4"),
    "DataCopyParams p; p.blockLen = 65539; auto q = p; DataCopy(d, a, q)": ("truncated", "blockLen 65539"),
    "BinaryRepeatParams p; p.src1RepStride += 256; Add(d, a, b, 64, 2, p)": ("truncated", "src1RepStride 264"),
    "SetMaskCount(); Adds(d, a, 0, 5, 1, {})": ("misuse", "31 elements"),
    "SetMaskCount(); ReduceMax(d, a, t, 100)": ("misuse", "Call SetMaskNorm"),
    "Brcb(d, a, 1, {0, 8})": ("misuse", "dstBlkStride of 0"),
    "Cast(t.ReinterpretCast<int4b_t>(), a.ReinterpretCast<half>(), RoundMode::CAST_NONE, 7)": ("misuse", "even count"),
}  # fmt: skip


def launch(load, cases, chip):
    y = np.ones((len(cases), N), np.float32)
    run = load(FRAME % "\n".join(f"CASE({case})" for case in cases)).launch(X, y, chip=chip)
    return run, y


@pytest.mark.parametrize("chip", [A2, A5])
def test_results(load, chip, tmp_path):
    cases = {case: each[chip == A5] if isinstance(each, tuple) else each for case, each in RESULTS.items()}
    cases = {case: np.asarray(each, np.float32) for case, each in cases.items() if each is not None}
    run, y = launch(load, cases, chip)
    for found, (case, expected) in zip(y, cases.items(), strict=True):
        np.testing.assert_array_equal(found, np.pad(expected, (0, N - len(expected))), case)
    assert run.findings.query("severity == 'error'")["message"].tolist() == []

    run.save(tmp_path / "run.npuscope")
    trace = npuscope.open_run(tmp_path / "run.npuscope").trace
    (replay := Replay(trace)).run_to(len(trace))
    assert replay.gm(1).tobytes() == y.tobytes()

    history = History(trace)
    for row in np.unique(trace.form, return_index=True)[1].tolist():
        moment = history.at(row)
        assert sentence(moment, operand_groups(moment, Buffers(trace, row)))


def test_errors(load):
    errors = launch(load, ERRORS, A2)[0].findings.query("severity == 'error'")
    for line, (case, (kind, words)) in enumerate(ERRORS.items(), FIRST_LINE):
        messages = errors[(errors["line"] == line) & (errors["kind"] == kind)]["message"]
        assert any(words in message for message in messages), case


def test_what_cannot_be_carried_out_does_not_compile(load):
    refused = {
        "Add<float, false>(d, a, b, 8)": "form of Add has no isSetMask",
        "Duplicate<float, false>(d, 0, 8)": "form of Duplicate has no isSetMask",
        "ScalarCast<float, int, RoundMode::CAST_TRUNC>(1.5f)": "ScalarCast gives",
        "ReduceRepeat<ReduceType::SUM>(d, a.ReinterpretCast<half>(), 64, 1, 1, 1, 8)": "same element type",
    }  # fmt: skip
    with pytest.raises(npuscope.SourceError) as raised:
        launch(load, refused, A2)
    assert [words for words in refused.values() if words not in str(raised.value)] == []


def test_what_cannot_be_carried_out_stops_the_kernel(load):
    refused = {
        "SyncAll<false>()": "waits for Cube cores",
        "Select(a, a, a, a, SELMODE::VSEL_TENSOR_SCALAR_MODE, 8)": "takes a scalar",
        "Select(a, a, a, 1.0f, SELMODE::VSEL_CMPMASK_SPR, 8)": "needs VSEL_TENSOR_SCALAR_MODE",
        "uint64_t n; GatherMask(a, a, 0, false, 0, {}, n)": "patterns 1 to 7",
        "SetMaskCount(); Abs(a, a, 64, 1, {})": "give the count as the array",
    }
    choices = "\n".join(f"if (choice == {number}) {{ {case}; }}" for number, case in enumerate(refused))
    kernel = load(
        f"__global__ void k(int choice) {{ LocalTensor<float> a(TPosition::VECCALC, 0, 64); {choices} }}"
    )
    for number, words in enumerate(refused.values()):
        with pytest.raises(npuscope.KernelFault, match=words):
            kernel.launch(number)


@pytest.mark.parametrize(("chip", "racing"), [(A2, [2, 3]), (A5, [0, 1, 2, 3])])
def test_some_reductions_wait_for_their_own_result(load, chip, racing):
    calls = ["ReduceMax(d, a, t, 256)", "ReduceSum(d, a, t, 64, 4, 8)", "ReduceMin(d, a, t, 64, true)", "WholeReduceSum(d, a, 64, 1, 1, 1, 8)", "ReduceSum(d, a, t, 256)"]  # fmt: skip
    kernel = load(
        FRAME % "\n".join(f"CASE({call}; b.SetValue(0, d.GetValue(0)))" for call in calls), auto_sync=False
    )
    findings = kernel.launch(X, np.ones((len(calls), N), np.float32), chip=chip).findings
    assert sorted(set(findings.query("kind == 'race'")["line"] - FIRST_LINE)) == racing


def test_the_compare_mask_leaves_the_whole_ub_to_the_kernel(load):
    kernel = load("""
        __global__ void k(float* in, float* out, int bytes) {
            GlobalTensor<float> x, y;
            x.SetGlobalBuffer(in), y.SetGlobalBuffer(out);
            TPipe pipe;
            TBuf<> all;
            pipe.InitBuffer(all, bytes);
            auto a = all.Get<float>()[bytes / 4 - 128], b = a[64];
            DataCopy(a, x, 128), PipeBarrier<PIPE_ALL>();
            Compare(a, b, CMPMODE::GT, 64, {}), PipeBarrier<PIPE_V>();
            Select<float, SELMODE::VSEL_CMPMASK_SPR>(a, a, b, 1, {}), PipeBarrier<PIPE_ALL>();
            DataCopy(y, a, 128);
        }""")
    y = np.zeros(128, np.float32)
    run = kernel.launch(X, y, 192 * 1024 - 256, chip=A2)
    np.testing.assert_array_equal(y, [*np.maximum(a[:64], a[64:128]), *a[64:128]])
    assert "error" not in set(run.findings["severity"])


def test_a_soft_sync_all_counts_in_its_workspace_and_pads_are_32_bits(load):
    kernel = load("""
        __global__ void k(int* counts, int64_t* wide) {
            GlobalTensor<int> gm;
            GlobalTensor<int64_t> x;
            gm.SetGlobalBuffer(counts), x.SetGlobalBuffer(wide + 4 * GetBlockIdx());
            LocalTensor<int> ub(TPosition::VECCALC, 0, 24);
            SyncAll(gm, ub), SyncAll(gm, ub);
            LocalTensor<int64_t> tile(TPosition::VECCALC, 128, 4);
            DataCopyPad(tile, x, DataCopyExtParams{1, 8, 0, 0, 0}, {true, 0, 3, 1}), PipeBarrier<PIPE_ALL>();
            DataCopy(x, tile, 4);
        }""")
    counts, wide = np.zeros((3, 8), np.int32), np.full((3, 4), 7, np.int64)
    run = kernel.launch(counts, wide, cores=3)
    assert counts[:, 0].tolist() == [2, 2, 2]
    assert wide.tolist() == [[7, *[0x100000001] * 3]] * 3
    assert "error" not in set(run.findings["severity"])
