"""Accesses through raw pointers are instructions, and meet every check."""

import numpy as np
import pytest

import npuscope
from npuscope.machine.replay import Replay

KERNEL = """
struct Pair { int32_t first, second, third; };
extern "C" __global__ __aicore__ void k(GM_ADDR x, GM_ADDR y, int which) {
    __gm__ int32_t *in = (__gm__ int32_t*)x, *out = (__gm__ int32_t*)y;
    GlobalTensor<int32_t> outGm;
    outGm.SetGlobalBuffer(out);
    TPipe pipe;
    TBuf<> firstBuf, secondBuf;
    pipe.InitBuffer(firstBuf, 32);
    pipe.InitBuffer(secondBuf, 32);
    LocalTensor<int32_t> tile = firstBuf.Get<int32_t>();
    __ubuf__ int32_t* ub = (__ubuf__ int32_t*)tile.GetPhyAddr();
    if (which == 0) {
        for (int i = 0; i < 8; ++i) ub[i] = in[i];
        *(__ubuf__ Pair*)ub = *(__gm__ Pair*)(in + 8);
        auto kept = tile(7);
        tile(7) += 100;
        ub[6] += kept;
        DataCopy(outGm, tile, 8);
    }
    if (which == 1) out[0] = ub[3];  // junk
    if (which == 2) ub[9] = 1;  // stray
    if (which == 3) out[8] = 1;  // outside
    if (which == 4) out[0] = GetBlockIdx();  // race
    if (which == 5) {
        volatile __gm__ int32_t* flag = out;
        if (GetBlockIdx() == 1) *flag = 1;
        while (*flag != 1) {}  // stale
    }
}
"""


def launch(kernel, which, cores=1):
    try:
        return kernel.launch(np.arange(16, dtype=np.int32), np.zeros(8, np.int32), which=which, cores=cores)
    except npuscope.KernelFault as fault:
        return fault.run


def test_pointers_and_element_references_are_traced(load, each_compiler):
    run = launch(load(KERNEL), 0)
    expected = [8, 9, 10, 3, 4, 5, 13, 107]
    assert run.outputs["y"].tolist() == expected and run.findings.empty
    replay = Replay(run.trace)
    replay.run_to(len(run.trace))
    assert replay.gm(1).view(np.int32).tolist() == expected


@pytest.mark.parametrize(
    ("which", "cores", "kind", "mark"),
    [
        (1, 1, "uninitialised", "junk"),
        (2, 1, "out-of-bounds", "stray"),
        (3, 1, "out-of-bounds", "outside"),
        (4, 2, "race", "race"),
        (5, 2, "race", "stale"),
    ],
)
def test_a_fault_through_a_pointer_is_found(load, errors, which, cores, kind, mark):
    assert (kind, mark) in errors(launch(load(KERNEL), which, cores))


def test_a_pointer_inside_a_vector_function(load):
    kernel = load("""
extern "C" __global__ __aicore__ void k(GM_ADDR y) {
    GlobalTensor<float> out;
    out.SetGlobalBuffer((__gm__ float*)y);
    LocalTensor<float> tile(TPosition::VECCALC, 0, 8);
    __ubuf__ float* ub = (__ubuf__ float*)tile.GetPhyAddr();
    __VEC_SCOPE__ {
        for (int i = 0; i < 8; ++i) ub[i] = i ? ub[i - 1] + 2 : 1;
    }
    PipeBarrier<PIPE_ALL>();
    DataCopy(out, tile, 8);
}""")
    run = kernel.launch(np.zeros(8, np.float32), chip="950pr")
    assert run.outputs["y"].tolist() == list(range(1, 17, 2)) and run.findings.empty
