"""Which cores a kernel starts, and how the two kinds wait for one another."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import npuscope
from npuscope.checks.checker import check
from npuscope.frontends.cpp import build
from npuscope.machine.architecture import Memory
from npuscope.machine.isa import Op
from npuscope.machine.trace import Frame
from npuscope.machine.views import DST

USES_L1 = "TPipe pipe; TBuf<TPosition::A1> l1; pipe.InitBuffer(l1, 512);"
USES_UB = "TBuf<TPosition::VECCALC> ub; pipe.InitBuffer(ub, 512);"


def errors_of(run):
    return run.findings.query("severity == 'error'")["kind"].tolist()


@pytest.mark.parametrize(
    ("attribute", "body", "mix"),
    [
        ("__aicore__", "", (0, 1)),
        ("__cube__", "", (1, 0)),
        ("__vector__", USES_L1, (0, 1)),
        ("__aicore__", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);", (1, 1)),
        ("__aicore__", USES_L1, (1, 0)),
        ("__aicore__", USES_L1 + USES_UB, (1, 2)),
        ("__aicore__", f"\n#ifdef __DAV_C220_CUBE__\n{USES_L1}\n#endif\n", (1, 0)),
        ("__aicore__", f"if constexpr (false) {{ {USES_L1} }}", (0, 1)),
    ],
)
def test_the_cores_are_those_named_or_else_those_needed(load, attribute, body, mix):
    assert load(f"__global__ {attribute} void k() {{ {body} }}").launch().trace.mix == mix


def test_a_tiling_keys_own_type_overrides_the_default(load):
    kernel = load("""
        constexpr int OTHER = 2;
        __global__ __aicore__ void k() {
            KERNEL_TASK_TYPE(OTHER, KERNEL_TYPE_AIC_ONLY);
            KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
            if (TILING_KEY_IS(1) || TILING_KEY_IS(2)) PipeBarrier<PIPE_ALL>();
        }""")
    assert [kernel.launch(tiling_key=key).trace.mix for key in (1, 2)] == [(0, 1), (1, 0)]


def test_a_selection_of_template_arguments_names_its_type(load):
    kernel = load("""
        ASCENDC_TPL_ARGS_DECL(K, ASCENDC_TPL_BOOL_DECL(big, 0, 1));
        ASCENDC_TPL_SEL(
            ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY),
                                 ASCENDC_TPL_BOOL_SEL(big, 0)),
            ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIC_ONLY),
                                 ASCENDC_TPL_BOOL_SEL(big, 1)));
        template <bool big> __global__ __aicore__ void k() {}""")
    assert [kernel.launch(tiling_key=key).trace.mix for key in (0, 1)] == [(0, 1), (1, 0)]


def test_a_mix_that_no_chip_has_is_refused(load):
    with pytest.raises(npuscope.SourceError, match=r"__mix__ takes"):
        load("__global__ __mix__(2, 1) void k() {}").launch()


def test_a_misspelt_kernel_type_is_refused(load):
    with pytest.raises(npuscope.SourceError, match="Did you mean KERNEL_TYPE_AIC_ONLY"):
        load("__global__ void k() { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLYY); }").launch()


def test_a_vector_kernel_is_built_once_whatever_its_names(load, monkeypatch):
    builds, real = [], build.build
    monkeypatch.setattr(build, "build", lambda *given: builds.append(given) or real(*given))
    load("""
        #ifdef __DAV_C220_VEC__
        __aicore__ void LoadData(int A1) { PipeBarrier<PIPE_ALL>(); }
        #endif
        __global__ __aicore__ void k() { if ASCEND_IS_AIV LoadData(1); }""").launch()
    assert len(builds) == 1


def test_each_core_knows_its_place(load, each_compiler):
    y = np.zeros((6, 16), np.int32)
    load("""
        __global__ __mix__(1, 2) void k(int32_t* y) {
            int32_t* own = y + 16 * (3 * get_block_idx() + (g_coreType == AIV) + GetSubBlockIdx());
            own[0] = GetBlockIdx(), own[1] = GetBlockNum(), own[2] = GetTaskRation();
            if ASCEND_IS_AIC own[3] = 1;
        }""").launch(y, cores=2)
    assert y[:, :4].tolist() == [
        *([0, 2, 1, 1], [0, 2, 2, 0], [1, 2, 2, 0]),
        *([1, 2, 1, 1], [2, 2, 2, 0], [3, 2, 2, 0]),
    ]


HANDOVER = """
__global__ __mix__(1, 2) void k(GM_ADDR x, GM_ADDR between, GM_ADDR y, int sets, int waits) {
    GlobalTensor<float> in, staged, out;
    in.SetGlobalBuffer((__gm__ float*)x), staged.SetGlobalBuffer((__gm__ float*)between);
    out.SetGlobalBuffer((__gm__ float*)y);
    LocalTensor<float> l1(TPosition::A1, 0, 128), ub(TPosition::VECCALC, 0, 64);
    // Each kind of core skips the other's calls.
    DataCopy(l1, in[128 * GetBlockIdx()], 128), PipeBarrier<PIPE_ALL>();
    DataCopy(staged[128 * GetBlockIdx()], l1, 128);
    if ASCEND_IS_AIC {
        if (sets) CrossCoreSetFlag<2, PIPE_MTE3>(3);
    } else if (waits) CrossCoreWaitFlag(3);
    DataCopy(ub, staged[64 * GetBlockIdx()], 64), PipeBarrier<PIPE_ALL>();
    Adds(ub, ub, 1.0f, 64), PipeBarrier<PIPE_ALL>();
    DataCopy(out[64 * GetBlockIdx()], ub, 64);
}"""


def test_a_flag_hands_a_result_to_the_vector_cores(load):
    kernel, x = load(HANDOVER), np.arange(256, dtype=np.float32)

    def launch(sets, waits):
        return kernel.launch(x, np.zeros_like(x), np.zeros_like(x), sets, waits, cores=2)

    run = launch(1, 1)
    np.testing.assert_array_equal(run.outputs["y"], x + 1)
    assert not errors_of(run)
    assert "race" in errors_of(launch(0, 0))
    with pytest.raises(npuscope.KernelFault) as raised:
        launch(0, 1)
    assert errors_of(raised.value.run) == ["deadlock"]


SERVER = """
__global__ __mix__(1, 2) void k(int32_t* boxes, int32_t* y, int senders, int delay) {
    auto read = [](int32_t* box) { return dcci(box, SINGLE_CACHE_LINE), *(volatile int32_t*)box; };
    if ASCEND_IS_AIC {
        int32_t sum = 0;
        for (int left = 3; left;) {
            for (int box = 0; box < 2; ++box) {
                int32_t given = read(boxes + 16 * box);
                if (given && left >> box & 1) sum += given, left ^= 1 << box;
            }
        }
        *y = sum;
    } else if (GetSubBlockIdx() < senders) {
        LocalTensor<int32_t> ub(TPosition::VECCALC, 0, 4096);
        GlobalTensor<int32_t> box;
        box.SetGlobalBuffer(boxes + 16 * GetSubBlockIdx());
        for (int turn = 0; turn <= delay; ++turn)
            Duplicate(ub, 20 + int(GetSubBlockIdx()), 4096), PipeBarrier<PIPE_ALL>();
        DataCopy(box, ub, 8);
    }
}"""


def test_a_cube_core_that_polls_waits_as_long_as_its_senders_take(load):
    kernel = load(SERVER)
    soon, late = (
        kernel.launch(np.zeros(32, np.int32), np.zeros(8, np.int32), 2, delay) for delay in (0, 500)
    )
    assert late.outputs["y"][0] == 41
    assert not errors_of(late)
    assert late.time_us > 3 * soon.time_us
    assert late.trace.first_row[1] == soon.trace.first_row[1] < 40


def test_a_poll_that_nothing_answers_is_a_deadlock(load):
    with pytest.raises(npuscope.KernelFault) as raised:
        load(SERVER).launch(np.zeros(32, np.int32), np.zeros(8, np.int32), 1, 0)
    assert errors_of(raised.value.run)[0] == "deadlock"


@pytest.mark.parametrize(("word", "errors"), [("while", []), ("if", ["race"])])
def test_the_scalar_pipe_polls_while_another_waits_for_a_flag(load, word, errors):
    run = load(f"""
        __global__ __mix__(1, 1) void k(int32_t* busy) {{
            if ASCEND_IS_AIC {{
                WriteGmByPassDCache(busy, 0);
                CrossCoreSetFlag<4, PIPE_FIX>(1);
            }} else {{
                CrossCoreWaitFlag<4, PIPE_V>(1);
                {word} (ReadGmByPassDCache(busy)) {{}}
            }}
        }}""").launch(np.ones(16, np.int32), chip="950pr")
    assert errors_of(run) == errors
    in_library = [replace(site, library=(Frame("kfc.h", 1, "Post"),)) for site in run.trace.sites]
    assert not check(replace(run.trace, sites=in_library))


def test_a_main_launches_kernels_of_each_kind(load, each_compiler):
    run = load("""
        #include "acl/acl.h"
        __gm__ int32_t table[1] = {7};
        template <int step> __global__ __mix__(1, 2) void both(int32_t* y) {
            y[16 * (g_coreType == AIC ? 0 : 1 + GetSubBlockIdx())] += step * table[0];
        }
        __global__ __vector__ void one(int32_t* y) { y[0] += 1; }
        template <int step> void launch(int32_t* y) { both<step><<<1, nullptr, nullptr>>>(y); }
        int main() {
            int32_t *y, got[48] = {};
            aclrtMalloc((void**)&y, sizeof(got), ACL_MEM_MALLOC_HUGE_FIRST);
            aclrtMemcpy(y, sizeof(got), got, sizeof(got), ACL_MEMCPY_HOST_TO_DEVICE);
            launch<10>(y), launch<100>(y);
            one<<<1, nullptr, nullptr>>>(y);
            aclrtMemcpy(got, sizeof(got), y, sizeof(got), ACL_MEMCPY_DEVICE_TO_HOST);
            printf("%d %d %d", got[0], got[16], got[32]);
        }""").launch()
    assert (run.printed, run.trace.mix) == ("771 770 770", (1, 2))


def test_a_marked_workspace_starts_after_the_systems_part(load):
    kernel = load("""
        __global__ __mix__(1, 1) void k(int64_t* y, __kfc_workspace__ GM_ADDR workspace) {
            if ASCEND_IS_AIC return;
            y[0] = workspace - GetSysWorkSpacePtr(), y[1] = GetUserWorkspace(nullptr) - workspace;
        }""")
    assert kernel.launch(np.ones(2, np.int64), 64).outputs["y"].tolist() == [16 << 20, 0]
    with pytest.raises(npuscope.InputError, match="the system's"):
        kernel.launch(np.ones(2, np.int64), np.zeros(64, np.uint8))


def test_a_vector_core_fills_l1_by_a_message_to_the_cube_core(each_compiler):
    x = np.arange(128, dtype=np.float32)
    run = npuscope.load(Path(__file__).with_name("kernels") / "messages.cpp").launch(x, np.zeros_like(x))
    np.testing.assert_array_equal(run.outputs["y"], 2 * x)
    assert (run.trace.mix, errors_of(run)) == ((1, 2), [])


def test_each_block_has_an_ssbuf_of_its_own(load, each_compiler):
    run = load("""
        __global__ __mix__(1, 1) void k(int32_t* y) {
            if ASCEND_IS_AIV {
                reinterpret_cast<__ssbuf__ int32_t*>(0)[2] = 40 + GetBlockIdx();
                CrossCoreSetFlag<4, PIPE_S>(1);
            } else {
                CrossCoreWaitFlag<4, PIPE_S>(1);
                y[16 * GetBlockIdx()] = *(__ssbuf__ int32_t*)8;
            }
        }""").launch(np.zeros(32, np.int32), cores=2, chip="950pr")
    assert (run.outputs["y"][::16].tolist(), errors_of(run)) == ([40, 41], [])


def test_a_buffer_placed_past_the_end_of_l1_is_a_fault_only_when_used(load):
    kernel = load("""
        __global__ __cube__ void k(GM_ADDR x, bool uses) {
            TPipe pipe;
            uint32_t shares[] = {512 << 10, 0};
            pipe.InitShareBufStart(0, shares, 2, 0);
            TBuf<TPosition::A1> whole, more;
            pipe.InitBuffer(whole, 512 << 10), pipe.InitBuffer(more, 512);
            if (uses) DataCopy(more.Get<uint8_t>(), GlobalTensor<uint8_t>{x}, 512);
        }""")
    x = np.zeros(512, np.uint8)
    assert kernel.launch(x, False).findings[["kind", "severity"]].values.tolist() == [
        ["ub-overflow", "warning"]
    ]
    with pytest.raises(npuscope.KernelFault, match="L1"):
        kernel.launch(x, True)


def test_a_copy_counts_floats_of_four_bits_singly(load):
    x = np.arange(64, dtype=np.uint8)
    run = load("""
        __global__ __cube__ void k(GM_ADDR x, GM_ADDR y) {
            GlobalTensor<fp4x2_e1m2_t> in, out;
            in.SetGlobalBuffer((fp4x2_e1m2_t*)x), out.SetGlobalBuffer((fp4x2_e1m2_t*)y);
            LocalTensor<fp4x2_e1m2_t> l1(TPosition::A1, 0, 64);
            DataCopy(l1, in[64], 64), PipeBarrier<PIPE_ALL>(), DataCopy(out, l1, 64);
        }""").launch(x, np.zeros(32, np.uint8), chip="950pr")
    np.testing.assert_array_equal(run.outputs["y"], x[32:])


@pytest.mark.parametrize("base", ["0", "get_imm(0)"])
def test_scales_go_to_a_sixteenth_of_their_matrix_s_address(load, base):
    trace = (
        load(f"""
        __global__ __cube__ void k() {{
            __cbuf__ uint8_t scales[64];
            __ca__ uint8_t first[1024];
            __ca__ uint8_t second[1024];
            load_cbuf_to_ca_mx({base} + uint64_t(second) / 16, scales, 0, 0, 1, 1, 1, 1);
        }}""")
        .launch(chip="950pr")
        .trace
    )
    (start,) = trace.views["start"][trace.forms["op"] == Op.LOAD_SCALES, DST]
    assert trace.space.locate(start) == (Memory.SCALES_A, 64)
