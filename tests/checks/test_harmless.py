"""What breaks a rule and still gives the right result is a warning, beside a twin that does harm."""

import numpy as np
import pytest

import npuscope

BUFFERS = "a, b, out = loaded(x, f32, 32), loaded(x, f32, 32), filled(f32, 64, 0.0)\ndrain()\n"
IN_FUNCTION = """with reg.vector_function():
    r, s = reg.RegTensor(f32), reg.RegTensor(f32)
    every, half = reg.create_mask(f32), reg.create_mask(f32, reg.MaskPattern.H)
    reg.duplicate(r, 1.0)
    {}
""".format
STORE_LOAD = "reg.local_mem_bar(reg.MemType.VEC_STORE, reg.MemType.VEC_LOAD)"


def severities(run, kind):
    return run.findings.severity[run.findings.kind == kind].tolist()


@pytest.mark.parametrize(
    ("work", "harmless", "harmful"),
    [
        ("asc.duplicate(a, 1.0, 40)", "emit(y, b[8:], 24)", "emit(y, b, 1)"),
        ("asc.duplicate(a, 1.0, 40)", "asc.duplicate(b, 2.0, 8); emit(y, b, 32)", "b.get_value(7)"),
        ("asc.add(out, a, b, 40)", "emit(y, out, 32)", "emit(y, out, 33)"),
        ("asc.block_reduce_sum(out, a, 1, 64, 1, 1, 8)", "emit(y, out, 4)", "emit(y, out, 5)"),
        ("asc.brcb(out, a[24:], 1, asc.BrcbRepeatParams()); asc.abs(out, a, 33)", "", "emit(y, out, 64)"),
        ("asc.reduce_sum(out, a, scratch(f32, 8), 33)", "emit(y, out[8:], 8)", "emit(y, out, 1)"),
        ("asc.gather_mask(a[16:], out, 1, False, 0, asc.GatherMaskParams(1, 1, 8, 0))", "emit(y, b[16:], 16)",
         "emit(y, b[8:], 8)"),
        (IN_FUNCTION("reg.store_aligned(a, r, every)"), "emit(y, a, 32)", "emit(y, b, 32)"),
        (IN_FUNCTION(f"reg.store_aligned(a, r, every); {STORE_LOAD}; reg.load_aligned(s, b); "
                     "reg.store_aligned(out, s, half)"), "emit(y, out[32:], 32)", "emit(y, out, 1)"),
        (IN_FUNCTION("for i in range(2): reg.load_aligned(r, a[32 * i:]); "
                     "reg.store_aligned(out[32 * i:], r, half)"),
         "emit(y, out, 32)", "emit(y, out, 33)"),
    ],
)  # fmt: skip
def test_an_overrun_is_an_error_where_a_result_depends_on_it(body, work, harmless, harmful):
    chip = "950pr" if "reg." in work else "910b1"
    fine, wrong = (
        severities(body(f"{BUFFERS}{work}\n{use}", chip=chip), "out-of-bounds") for use in (harmless, harmful)
    )
    assert set(fine) == {"warning"}
    assert "error" in wrong


def test_each_overrun_is_judged_alone(body, marks):
    """The second hides the first where they mix, and the third does no harm."""
    text = f"""{BUFFERS}spare = filled(f32, 64, 0.0)
asc.abs(out, a, 40)  # a
asc.add(out, out, b, 40)  # b
asc.abs(spare, a, 40)  # c
emit(y, out, 64)"""
    found = [each[1:3] for each in marks(body(text)) if each[0] == "out-of-bounds"]
    assert found == [("error", "a"), ("error", "b"), ("warning", "c")]


@pytest.mark.parametrize(("after", "expected"), [("", "warning"), ("scratch(f32, 8)", "error")])
def test_the_last_buffer_may_run_into_free_ub(body, after, expected):
    text = f"t = scratch(f32, 32)\nasc.duplicate(t, 1.0, 64)\nemit(y, t, 64)\n{after}"
    assert severities(body(text), "out-of-bounds") == [expected] * 2
    assert severities(body(text, strict=True), "out-of-bounds") == ["error"] * 2


@pytest.mark.parametrize(("used", "expected"), [(8, "warning"), (9, "error")])
def test_an_overlap_that_comes_of_an_overrun_is_judged_with_it(body, used, expected):
    text = f"a, out = loaded(x, f32, 8), scratch(f32, 16)\nasc.abs(out, a, 16)\nemit(y, out, {used})"
    run = body(text, size=used)
    assert severities(run, "misuse") == severities(run, "out-of-bounds") == [expected]


@pytest.mark.parametrize(("used", "expected"), [(8, "warning"), (9, "error")])
def test_an_overlap_spoils_only_the_results_of_what_it_overwrites(body, used, expected):
    text = (
        f"t = loaded(x, f32, 128)\nasc.block_reduce_sum(t[64:], t, 2, 64, 1, 1, 8)\nemit(y, t[64:], {used})"
    )
    assert severities(body(text, size=used), "misuse") == [expected]


@pytest.mark.parametrize(("mask", "expected"), [("ALLF", []), ("H", ["error"])])
def test_a_load_that_nothing_is_stored_from_has_no_race(body, mask, expected):
    steps = "reg.store_aligned(out, r, every); reg.load_aligned(s, out); reg.abs(s, s, every); "
    steps += f"reg.store_aligned(a, s, reg.create_mask(f32, reg.MaskPattern.{mask}))"
    assert severities(body(BUFFERS + IN_FUNCTION(steps), chip="950pr"), "race") == expected


@pytest.mark.parametrize(("count", "expected"), [(8, "warning"), (9, "error")])
def test_scalar_code_may_read_the_filler_of_a_load(body, count, expected):
    text = "t = scratch(f32, 16)\nasc.data_copy_pad(t, x, exactly(5, f32), asc.DataCopyPadExtParams(f32))\n"
    run = body(f"{text}for i in range({count}): t.get_value(i)")
    assert severities(run, "uninitialised") == [expected]


@pytest.mark.parametrize(("depth", "expected"), [(1, "warning"), (2, "error")])
def test_a_queue_of_depth_1_gives_its_tensor_again(body, depth, expected):
    run = body(f"""
        queue = asc.TQue(OUT, {depth})
        asc.TPipe().init_buffer(queue, 1, 256)
        t = queue.alloc_tensor(f32)
        asc.duplicate(t, 3.0, 64)
        queue.enque(t)
        queue.deque(f32)
        asc.data_copy(y, queue.deque(f32), 64)
        queue.free_tensor(t)
    """)
    assert severities(run, "misuse") == [expected]
    assert depth > 1 or (run.outputs["y"] == 3).all()


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("reg.abs(s, r, half)", []),
        ("reg.store_aligned(a, r, half)", []),
        ("reg.abs(s, r, half); reg.abs(s, r, every)", ["error"]),
        ("reg.abs(s, r, reg.create_mask(f32, reg.MaskPattern.M4))", ["error"]),
    ],
)
def test_lanes_that_are_loaded_and_masked_off_have_no_race(body, use, expected):
    text = BUFFERS + IN_FUNCTION(f"reg.load_aligned(r, out); {use}") + "asc.data_copy(out[32:], x, 32)"
    assert severities(body(text, chip="950pr"), "race") == expected


@pytest.mark.parametrize(("chip", "expected"), [("910b1", "error"), ("950pr", "warning")])
def test_the_950_reads_a_whole_repeat_before_it_writes(body, chip, expected):
    run = body("t = loaded(x, f32, 72)\nasc.abs(t, t[8:], 64)\nemit(y, t, 64)", chip=chip)
    assert severities(run, "misuse") == [expected]
    assert np.array_equal(run.outputs["y"], np.arange(8, 72))


@pytest.mark.parametrize(
    ("work", "expected"),
    [
        ("asc.duplicate(t, 0.0, 64)  # b", [("warning", "b")]),
        ("asc.duplicate(t, 1.0, 64)  # b", [("error", "b")]),
        (
            "asc.duplicate(t, 0.0, 64)  # b\nasc.duplicate(t, 1.0, 64)  # c",
            [("error", "c"), ("warning", "b")],
        ),
    ],
)
def test_a_fill_that_changes_nothing_does_no_harm(body, marks, work, expected):
    text = f"t = filled(f32, 64, 0.0)\ndrain()\nasc.data_copy(y, t, 64)\n{work}"
    assert [each[1:3] for each in marks(body(text))] == expected


@pytest.mark.parametrize(("second", "expected"), [("a", "warning"), ("out", "error")])
def test_a_vector_write_does_not_overtake_a_read(body, second, expected):
    text = f"{BUFFERS}asc.abs(out, a, 32)\nasc.duplicate({second}, 5.0, 32)"
    assert severities(body(text, auto_sync=False), "race") == [expected]


@pytest.mark.parametrize(
    ("work", "expected"),
    [
        ("{store}(0, 1.0); {vector}", "warning"),
        ("{vector}; {store}(0, 1.0)", "error"),
        ("\nfor i in range(2):\n    {vector}; {store}(8 * i, 1.0)", "error"),
    ],
)
def test_a_set_value_has_landed_once_later_work_has_ended(body, work, expected):
    work = work.format(store="out.set_value", vector="asc.abs(b, a, 32); asc.pipe_barrier(asc.PipeID.PIPE_V)")
    text = (
        f"{BUFFERS}{work}\nasc.set_flag(E.V_MTE3, 0); asc.wait_flag(E.V_MTE3, 0)\nasc.data_copy(y, out, 64)"
    )
    assert severities(body(text, auto_sync=False), "race") == [expected]


KERNEL = """#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void best(GM_ADDR x, GM_ADDR y, int known, int wanted, int fenced) {
    GlobalTensor<float> in, out;
    in.SetGlobalBuffer((__gm__ float*)x), out.SetGlobalBuffer((__gm__ float*)y);
    TPipe first, pipe;
    TBuf<TPosition::VECCALC> gone, all, one, other;
    first.InitBuffer(gone, 160 << 10);
    first.Destroy();
    pipe.InitBuffer(all, 160 << 10), pipe.InitBuffer(one, 32), pipe.InitBuffer(other, 32);
    LocalTensor<float> scores = all.Get<float>(), groups = scores[256], merged = scores[512];
    LocalTensor<uint32_t> indices = all.Get<uint32_t>()[128];
    DataCopy(scores, in, 64);
    PipeBarrier<PIPE_ALL>();
    for (int i = 0; i < known; ++i) indices.SetValue(i % 2 * 32 + 31 - i / 2, i);
    if (fenced) DataSyncBarrier<MemDsbT::UB>();
    Sort32(groups, scores, indices, 2);
    PipeBarrier<PIPE_V>();
    uint16_t lengths[4] = {32, 32, 0, 0};
    MrgSortSrcList<float> lists(groups, groups[64], groups, groups);
    MrgSort(merged, lists, MrgSort4Info(lengths, false, 3, 1));
    PipeBarrier<PIPE_ALL>();
    DataCopy(out, merged, 2 * wanted);

    one.Get<float>().SetValue(0, 1), other.Get<float>().SetValue(0, 2);
    PipeBarrier<PIPE_ALL>();
    __ubuf__ float* a = (__ubuf__ float*)one.Get<float>().GetPhyAddr();
    __ubuf__ float* b = (__ubuf__ float*)other.Get<float>().GetPhyAddr();
    __VEC_SCOPE__ {
        Reg::RegTensor<float> sum;
        Reg::Duplicate(sum, a[0] + b[0]);
    }
}
"""


def test_what_only_ascend_c_has(tmp_path):
    """Junk indices go with their scores, DataSyncBarrier orders stores, and each pipe has the whole UB."""
    (path := tmp_path / "best.cpp").write_text(KERNEL, "utf-8")
    kernel, x = npuscope.load(path, auto_sync=False), np.tile(np.arange(32, dtype=np.float32), 2)

    def found(known, wanted, fenced):
        run = kernel.launch(x, np.zeros(2 * wanted, np.float32), known, wanted, fenced, chip="950pr")
        return run.findings.kind[run.findings.severity != "note"].tolist()

    assert [found(8, 8, 1), found(7, 8, 1), found(8, 8, 0)] == [[], ["uninitialised"], ["race"]]


@pytest.mark.parametrize(("chooser", "races"), [("chosen", []), ("half", ["error"])])
def test_a_store_that_a_load_decides_through_a_mask_comes_after_it(body, chooser, races):
    work = IN_FUNCTION(
        "chosen, t = reg.create_mask(f32), reg.RegTensor(f32); reg.load_aligned(s, out); "
        "reg.compare_scalar(chosen, s, 0.0, asc.CMPMODE.GT, every); "
        f"reg.select(t, r, r, {chooser}); reg.store_aligned(out, t, every)"
    )
    assert severities(body(f"{BUFFERS}{work}", chip="950pr"), "race") == races
