"""What register and library calls do besides giving their result, and the modes that they refuse."""

# ruff: noqa: E501
import numpy as np
import pytest

import npuscope

FRAME = """
using namespace Reg;
template <typename T> __aicore__ T* at(const LocalTensor<T>& tensor) { return (T*)tensor.GetPhyAddr(); }
__global__ __aicore__ void k(float* in, float* out, int which) {
    GlobalTensor<float> x, y;
    x.SetGlobalBuffer(in), y.SetGlobalBuffer(out);
    TPipe pipe;
    TBuf<> buffers[3];
    for (auto& buffer : buffers) pipe.InitBuffer(buffer, 2048);
    auto a = buffers[0].Get<float>(), d = buffers[1].Get<float>(), t = buffers[2].Get<float>(), shown = d;
    auto tb = t.ReinterpretCast<uint8_t>();
    auto ah = a.ReinterpretCast<half>(), dh = d.ReinterpretCast<half>();
    DataCopy(a, x, 512), DataCopy(d, x, 512), DataCopy(t, x, 512), PipeBarrier<PIPE_ALL>();
    %s
    PipeBarrier<PIPE_ALL>(), DataCopy(y, shown, 512);
}
"""
X = np.arange(1, 513, dtype=np.float32)


@pytest.fixture
def each_of(load):
    """Compiles the statements into one kernel, and yields the output and the errors of each alone."""

    def run(statements, chip, **options):
        kernel = load(
            FRAME % "\n".join(f"if (which == {i}) {{ {s}; }}" for i, s in enumerate(statements)), **options
        )
        for which in range(len(statements)):
            y = np.zeros_like(X)
            findings = kernel.launch(X.copy(), y, which, chip=chip).findings
            yield y, findings.query("severity == 'error'")

    return run


def spans(changed):
    edges = np.flatnonzero(np.diff(np.r_[0, changed, 0]))
    return [tuple(pair) for pair in edges.reshape(-1, 2).tolist()]


PATTERN = "uint32_t shape[] = {%d, %d}; Reduce%s<float, Pattern::Reduce::%s, %s>(d, a, tb, shape, true)"
SPOILT = {
    # The elements of `t`, or of `a`, that are junk afterwards: on the 910B, and on the 950.
    "shown = t; Tanh(d, a, tb, 64)": ([(0, 64)], []),
    "shown = t; Sin(d, a, tb, 64)": ([(0, 64), (160, 224), (320, 384)], []),
    "shown = t; Tan(d, a, tb, 64)": ([(0, 256)], []),
    "shown = t; Sigmoid(dh, ah, tb, 64)": ([(0, 32)], []),
    "shown = t; Floor(d, a, tb, 64)": ([], []),
    "shown = t; Floor(dh, ah, tb, 64)": ([(0, 64)], []),
    "shown = t; ClampMax(d, a, tb, 1.0f, 64)": ([], []),
    "shown = t; SwiGLU(dh, ah, ah, 1.0f, tb, 64)": ([(0, 64)], []),
    "shown = t; Sum(d, a, tb, {2, 256, 200})": ([(0, 4)], [(0, 4)]),
    "shown = t; Sum(d, a, tb, {2, 64, 60})": ([], []),
    "shown = t; uint32_t to[] = {4, 16}, from[] = {4, 1}; Broadcast<float, 2, 1>(d, a, to, from, tb)": ([(0, 32)], []),
    "shown = t; Sort<float, true>(d, a, a[256].ReinterpretCast<uint32_t>(), t, 2)": ([(0, 128)], [(0, 128)]),
    "shown = t; " + PATTERN % (8, 16, "Sum", "RA", "false"): ([(0, 64)], []),
    "shown = t; " + PATTERN % (8, 16, "Sum", "RA", "true"): ([], []),
    "shown = a; " + PATTERN % (8, 16, "Sum", "RA", "true"): ([(0, 64)], []),
    "shown = a; Sin<float, true>(d, a, tb, 64)": ([(0, 64)], []),
    "shown = a; Sin<float, false>(d, a, tb, 64)": ([], []),
    "shown = a; Gelu<float, true>(d, a, tb, 64)": ([], []),
    "shown = LocalTensor<float>(TPosition::VECCALC, 6144, 512); DataCopy(shown, x, 512); PipeBarrier<PIPE_ALL>(); Tanh(d, a, 64)": ([(0, 64)], []),
}  # fmt: skip
RESULTS = {
    # On the 910B rows are padded to whole blocks, whatever srcInnerPad says, and on the 950 they are not.
    PATTERN % (3, 5, "Sum", "AR", "false"): [X[: 3 * n].reshape(3, n)[:, :5].sum(1) for n in (8, 5)],
    PATTERN % (3, 100, "Max", "AR", "true"): [X[: 3 * n].reshape(3, n)[:, :100].max(1) for n in (104, 100)],
    PATTERN % (3, 5, "Min", "RA", "false"): [X[:5]] * 2,
    # In float16 this row's sum would be infinite.
    "Duplicate(ah, 1000, 128); Mean<half, float>(ah[512], ah, tb, {1, 128, 128}); Cast(d, ah[512], RoundMode::CAST_NONE, 1)": [[1000]] * 2,
    "Sum(t, a, tb[1024], {2, 64, 9}); Abs<float, false>(d, a[64], MASK_PLACEHOLDER, 1, {})": [X[64:128]] * 2,
    "Power(d, a[504], 2.0f)": [X[504:] ** 2] * 2,
}  # fmt: skip


@pytest.mark.parametrize(("column", "chip"), [(0, "910b1"), (1, "950pr")])
def test_library_calls_spoil_what_huaweis_would(each_of, column, chip):
    outcomes = each_of([*SPOILT, *RESULTS], chip)
    for (statement, expected), (y, errors) in zip(SPOILT.items(), outcomes, strict=False):
        assert spans(y != X) == expected[column], statement
        assert set(errors["kind"]) == ({"uninitialised"} if expected[column] else set()), statement
    for (statement, expected), (y, errors) in zip(RESULTS.items(), outcomes, strict=True):
        np.testing.assert_array_equal(y, [*expected[column], *X[len(expected[column]) :]], statement)
        assert errors.empty, statement


def test_misused_scratch_is_found(each_of):
    kinds = {
        "DataCopy(y, t, 64); Tanh(d, a, tb, 64)": {"race"},
        "Sin(d, a, tb, 64); Cos(d[64], a, tb, 64)": set(),
        "Sin(d, a, 64); Cos(d[64], a, 64)": set(),
        "tb.SetSize(64); Sin(d, a, tb, 64)": {"ub-overflow"},
        "Silu(d, d, 64)": {"misuse"},
        "Tanh(d, d, 64)": set(),
    }
    found = [set(errors["kind"]) for _, errors in each_of(list(kinds), "910b1", auto_sync=False)]
    assert dict(zip(kinds, found, strict=True)) == kinds


def test_a_run_with_scratch_reopens_the_same(load, tmp_path):
    statements = "Sin<float, true>(d, a, tb, 64); Sum(a, d, tb, {2, 256, 200}); Tan(d, d[64], 64); shown = t;"
    run = load(FRAME % statements).launch(X.copy(), X.copy(), 0)
    run.save(tmp_path / "scratch.npurun")
    assert np.array_equal(npuscope.open_run(tmp_path / "scratch.npurun").trace.forms, run.trace.forms)


def in_function(statements):
    return (
        "auto p = at(a), q = at(d); __VEC_SCOPE__ { RegTensor<float> r, s; UnalignReg u; "
        "auto &rh = (RegTensor<half>&)r, &sh = (RegTensor<half>&)s; "
        "MaskReg all = CreateMask<float>(), halves = CreateMask<half>(), head = CreateMask<float, MaskPattern::VL16>(); "
        f"LoadAlign(r, p); Duplicate(s, 7.0f); {statements}; }}"
    )


def cast(trait, operands):
    return f"static constexpr CastTrait how{{{trait}}}; Cast<{operands}; StoreAlign(q, s, all)"


def test_registers_merge_and_obey_masks_as_documented(each_of):
    lanes, high = np.arange(64), X[:64].view(np.float16)[1::2].astype(np.float32)
    narrowed = X[:64].astype(np.float16).view(np.uint16).astype(np.uint32)
    odd = "RegLayout::ONE, SatMode::UNKNOWN, MaskMergeMode::ZEROING, RoundMode::CAST_RINT"
    merging = "RegLayout::ZERO, SatMode::SAT, MaskMergeMode::MERGING, RoundMode::CAST_RINT"
    expected = {
        "Move(s, r, head); StoreAlign(q, s, all)": np.where(lanes < 16, X[:64], 7),
        "Move(s, r); StoreAlign(q, s, all)": X[:64],
        "Add(s, r, r, head); StoreAlign(q, s, all)": np.where(lanes < 16, 2 * X[:64], 0),
        cast(odd, "float, half, how>(s, rh, halves)"): high,
        cast(odd, "float, half, how>(s, rh, all)"): np.zeros(64),
        cast(merging, "half, float, how>(sh, r, halves)"): narrowed.view(np.float32),
        cast(merging, "half, float, how>(sh, r, all)"): (narrowed | np.float32(7).view(np.uint32)).view(np.float32),
        "StoreUnAlign(q, s, u, 3); StoreUnAlignPost<float, PostLiteral::POST_MODE_NORMAL>(q, u, 0); StoreUnAlign(q, r, u, 61)": np.r_[7, 7, 7, X[:61]],
    }  # fmt: skip
    outcomes = each_of(list(map(in_function, expected)), "950pr")
    for (statement, values), (y, errors) in zip(expected.items(), outcomes, strict=True):
        np.testing.assert_array_equal(y[:64], values, statement)
        assert errors["message"].tolist() == [], statement


def test_a_broken_run_of_unaligned_accesses_is_found(each_of):
    words = {
        "StoreUnAlign(q, r, u, 3)": "StoreUnAlignPost",
        "StoreUnAlign(q, r, u, 3); q += 20; StoreUnAlign(q, r, u, 3); StoreUnAlignPost(q, u, 0)": "StoreUnAlignPost",
        "StoreUnAlign(q, r, u, 3); q += 20; StoreUnAlignPost(q, u, 0)": "StoreUnAlignPost",
        "LoadUnAlign(r, u, p + 3)": "LoadUnAlignPre",
        "p += 3; LoadUnAlignPre(u, p); LoadUnAlign(r, u, p, 10); LoadUnAlign(r, u, p + 10)": "LoadUnAlignPre",
    }  # fmt: skip
    for call, (_, errors) in zip(
        words.values(), each_of(list(map(in_function, words)), "950pr"), strict=True
    ):
        assert errors["message"].str.contains(f"Call {call}").any()


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("Move<float, MaskMergeMode::ZEROING>(s, r, all)", "only MaskMergeMode::MERGING"),
        ("Mul<float, MaskMergeMode::MERGING>(s, r, r, all)", "Only Add, Max, Min"),
        (cast("RegLayout::TWO", "float, half, how>(s, rh, all)"), "only RegLayout::ZERO and ONE"),
        ("StoreUnAlign<float, PostLiteral::POST_MODE_NORMAL>(q, r, u, 3)", "no POST_MODE_NORMAL"),
    ],
)
def test_a_mode_that_the_chip_lacks_is_refused(each_of, statement, words):
    with pytest.raises(npuscope.SourceError, match=words):
        next(each_of([in_function(statement)], "950pr"))
