"""The headers' calls, against NumPy."""

# A case is one line of C++ beside its reference.
# ruff: noqa: E501
import ml_dtypes
import numpy as np
import pytest
from scipy import special

from npuscope.analysis.summary import figure_shares
from npuscope.timing.estimates import estimated_shares

N = 256

FRAME = """
template <typename T, typename Work>
__aicore__ inline void each(GlobalTensor<float> x, GlobalTensor<float>& y, Work work) {
    TPipe pipe;
    TBuf<> buffers[4];
    for (auto& buffer : buffers) pipe.InitBuffer(buffer, 4096);
    auto a = buffers[0].Get<T>(256), b = buffers[1].Get<T>(256), d = buffers[2].Get<T>(256), t = buffers[3].Get<T>();
    DataCopy(a, x, 256), DataCopy(b, x[256], 256), Duplicate(d, 0, 256), PipeBarrier<PIPE_ALL>();
    work(d, a, b, t, t.template ReinterpretCast<uint8_t>(), t.template ReinterpretCast<uint32_t>());
    PipeBarrier<PIPE_ALL>(), DataCopy(y, d, 256);
    y = y[256];
}
using F = LocalTensor<float>;
__global__ __aicore__ void k(float* in, float* out) {
    GlobalTensor<float> x{in}, y{out};
    %s
}
"""
CASE = "each<float>(x, y, [](F d, F a, F b, F t, LocalTensor<uint8_t> bits, LocalTensor<uint32_t> words) { %s; });"


def every_other(a):
    return np.where(np.arange(N) % 2 == 0, a, 0)


def top(a):
    return -np.sort(-a[:64])


ON_BOTH = {
    "Sub(d, a, b, 256)": lambda a, b: a - b,
    "uint64_t m[2] = {0x5555555555555555, 0}; Max(d, a, b, m, 4, {1, 1, 1, 8, 8, 8})": lambda a, b: every_other(np.maximum(a, b)),
    "Muls(d, a, 2, 10, 1, {})": lambda a, b: 2 * a[:10],
    "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(70); Abs<float, false>(d, a, MASK_PLACEHOLDER, 1, {}); SetMaskNorm()": lambda a, b: abs(a[:70]),
    "Axpy(d, a, 3.0f, 256); MulAddDst(d, a, b, 256)": lambda a, b: 3 * a + a * b,
    "auto h = t.ReinterpretCast<half>(); Cast(h, a, RoundMode::CAST_NONE, 256); Cast(d, h, RoundMode::CAST_NONE, 256)": lambda a, b: a.astype(np.float16),
    "Compare(bits, a, b, CMPMODE::LT, 256); Select(d, bits, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 256)": np.minimum,
    "Compares(bits, a, 0, CMPMODE::GT, 256); Select(d, bits, a, 9.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 256)": lambda a, b: np.where(a > 0, a, 9),
    "Compare(a, b, CMPMODE::GT, 64, {}); Select<float, SELMODE::VSEL_CMPMASK_SPR>(d, a, b, 1, {})": lambda a, b: np.maximum(a, b)[:64],
    "ReduceMax(d, a, t, 200)": lambda a, b: [a[:200].max()],
    "WholeReduceSum(d, a, 64, 4, 1, 1, 8)": lambda a, b: a.reshape(4, 64).sum(1),
    "ReduceRepeat<ReduceType::MAX>(d, a, 64, 4, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE)": lambda a, b: a.reshape(4, 64).max(1),
    "SwiGLU(d, a, b, 2.0f, bits)": lambda a, b: a * b * special.expit(2 * b),
    "GeGLU(d, a, b)": lambda a, b: a * b / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (b + 0.044715 * b**3))),
    "BlockReduceMin(d, a, 4, 64, 1, 1, 8)": lambda a, b: a.reshape(32, 8).min(1),
    "uint64_t n; GatherMask(d, a, 2, false, 0, {1, 4, 8, 0}, n); d(128) = n": lambda a, b: [*a[1::2], 128],
    "ArithProgression(t.ReinterpretCast<int>(), 1020, -4, 256); Gather(d, a, words, 0, 256)": lambda a, b: a[::-1],
    "Brcb(d, a, 4, {1, 8})": lambda a, b: a[:32].repeat(8),
    "DataCopy(d, a, {2, 1, 1, 0})": lambda a, b: [*a[:8], *a[16:24]],
    "Sin(d, a)": lambda a, b: np.sin(a),
    "Erf<float, false>(d, a, bits, 100)": lambda a, b: special.erf(a[:100]),
    "Floor(d, a, bits)": lambda a, b: np.floor(a),
    "Power(d, 2.0f, a, bits, 256)": lambda a, b: 2**a,
    "Fmod(d, a, b)": np.fmod,
    "Swish(d, a, 256, 1.5f)": lambda a, b: a * special.expit(1.5 * a),
    "uint32_t to[] = {5, 7}, from[] = {5, 1}; Broadcast<float, 2, 1>(d, a, to, from)": lambda a, b: a[:5].repeat(7),
    "uint32_t to[] = {5, 7}, from[] = {1, 7}; BroadCast<float, 2, 0>(d, a, to, from, bits)": lambda a, b: np.tile(a[:7], 5),
    "Sum(d, a, {2, 128, 100})": lambda a, b: a.reshape(2, 128)[:, :100].sum(1),
    "Mean(d, a, bits, MeanParams{8, 32, 30})": lambda a, b: a.reshape(8, 32)[:, :30].mean(1),
    "uint32_t shape[] = {8, 32}; ReduceMax<float, Pattern::Reduce::RA>(d, a, bits, shape, true)": lambda a, b: a.reshape(8, 32).max(0),
    "CreateVecIndex(t.ReinterpretCast<int>(), 0, 64); Sort<float, true>(t[256], a, words, b, 2); Extract(d, words, t[256], 2)": lambda a, b: top(a),
    "Duplicate(words, 0, 64); Sort32(t[256], a, words, 2); uint16_t n[4] = {32, 32}; "
    "MrgSort(t[512], {t[256], t[320], t, t}, {n, false, 3, 1}); Extract(d, words, t[512], 2)": lambda a, b: top(a),
}  # fmt: skip

REGISTERS = "using namespace Reg; auto p = (float*)a.GetPhyAddr(), q = (float*)d.GetPhyAddr(); RegTensor<float> r, s; "
ON_THE_950 = {
    REGISTERS + "__VEC_SCOPE__ { for (uint32_t left = 150; left;) { MaskReg m = UpdateMask<float>(left); "
    "LoadAlign<float, PostLiteral::POST_MODE_UPDATE>(r, p, 64); Exp(s, r, m); Adds(s, s, 1, m); "
    "StoreAlign<float, PostLiteral::POST_MODE_UPDATE>(q, s, 64, m); } }": lambda a, b: np.exp(a[:150]) + 1,
    REGISTERS + "__VEC_SCOPE__ { MaskReg all = CreateMask<float>(), m; LoadAlign<float, LoadDist::DIST_BRC_B32>(s, p + 3); "
    "LoadAlign(r, p); Compare<float, CMPMODE::GT>(m, r, s, all); Select(r, r, s, m); StoreAlign(q, r, all); }": lambda a, b: np.maximum(a[:64], a[3]),
}  # fmt: skip


@pytest.mark.parametrize(
    ("chip", "cases"), [("910b1", ON_BOTH), ("950pr", ON_BOTH | ON_THE_950)], ids=["a2", "950"]
)
def test_calls(load, each_compiler, chip, cases):
    x, y = (
        np.random.default_rng(0).normal(size=(2, N)).astype(np.float32),
        np.ones((len(cases), N), np.float32),
    )
    run = load(FRAME % "\n".join(CASE % case for case in cases)).launch(x, y, chip=chip)
    for found, (case, reference) in zip(y, cases.items(), strict=True):
        expected = np.asarray(reference(*x), np.float32)
        np.testing.assert_allclose(found, np.pad(expected, (0, N - len(expected))), 1e-5, 1e-6, err_msg=case)
    assert run.findings.query("severity == 'error'")["message"].tolist() == []
    assert estimated_shares(figure_shares(run), run.chip)["ops.library"] > 0


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_narrow_floats_round_as_numpys_do(load, each_compiler, dtype):
    kernel = load("""
        template <typename T>
        __global__ void k(const T* a, const T* b, const float* x, T* y, float* wide, int count) {
            static_assert(sizeof(T) == 2 && T(0.5) + 1 == 1.5f && std::is_same_v<decltype(T() * 1.0f), float>);
            for (int i = 0; i < count; ++i, y += 5) {
                y[0] = x[i], y[1] = a[i] + b[i], y[2] = a[i] * b[i], y[3] = a[i] / b[i], y[4] = -a[i];
                wide[i] = a[i];
            }
        }""")
    rng = np.random.default_rng(0)
    a = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    b = rng.permutation(a)
    with np.errstate(all="ignore"):
        # Halfway between neighbours, and a step to either side.
        halfway = (a.astype(np.float64) + np.roll(a, -1).astype(np.float64)) / 2
        x = (halfway.astype(np.float32).view(np.int32) + rng.integers(-1, 2, len(a), np.int32)).view(
            np.float32
        )
        x[:3] = 65520, 1e38, 1e-30
        expected = np.stack([x.astype(dtype), a + b, a * b, a / b, -a], axis=1).astype(np.float32)
        y, wide = np.zeros(expected.shape, dtype), np.zeros(len(a), np.float32)
        kernel.launch(a, b, x, y, wide, len(a))
        np.testing.assert_array_equal(y.astype(np.float32), expected)
        np.testing.assert_array_equal(wide, a.astype(np.float32))
        assert np.array_equal(
            np.signbit(y.astype(np.float32))[expected == 0], np.signbit(expected[expected == 0])
        )


def test_printf_and_dump_tensor(load, capsys):
    run = load("""
        #include <cstdio>
        __global__ void k(int16_t* x) {
            if (GetBlockIdx()) printf("second\\n");
            else {
                AscendC::printf("%s %5.2f %lu %x %d%% %s\\n", "值", half(1.5), 1ull << 40, 255, -1, 7);
                DumpTensor(GlobalTensor<int16_t>{x}, 5, 3);
            }
        }""").launch(np.int16([1, -2, 3, 4]), cores=2)
    dump = "DumpTensor: desc=5, core=0, data_type=int16, position=GM\n[1, -2, 3]\n"
    assert run.printed == capsys.readouterr().out == f"值  1.50 1099511627776 ff -1% 7\n{dump}second\n"


def test_some_cores_meet_through_gm(load):
    y = np.zeros(64, np.int32)
    load("""
        __global__ void k(int32_t* y, GM_ADDR workspace) {
            if (GetBlockIdx() >= 3) return;
            GlobalTensor<int32_t> out{y}, flags{(int32_t*)workspace};
            if (GetBlockIdx() == 2) InitGlobalMemory(out[48], 9, 5);
            SyncAll(flags, LocalTensor<int32_t>(TPosition::VECCALC, 1024, 64), 3);
            out.SetValue(16 * GetBlockIdx(), out.GetValue(56));
        }""").launch(y, cores=4)
    assert y[:48:16].tolist() == [5, 5, 5] and y[48:].tolist() == [5] * 9 + [0] * 7
