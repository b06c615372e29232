#include "kernel_operator.h"
using namespace AscendC;

// The first stage leaves a counter mask and atomic stores on; the second starts from a clean state.
extern "C" __global__ __aicore__ void stages(GM_ADDR x, GM_ADDR total, GM_ADDR y) {
    InitSocState();
    GlobalTensor<float> in, sum, out;
    in.SetGlobalBuffer((__gm__ float*)x);
    sum.SetGlobalBuffer((__gm__ float*)total);
    out.SetGlobalBuffer((__gm__ float*)y);
    LocalTensor<float> tile(TPosition::VECCALC, 0, 64), head(TPosition::VECCALC, 256, 8);
    DataCopy(tile, in, 64);
    PipeBarrier<PIPE_ALL>();
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(8);
    Adds<float, false>(head, tile, 1.0f, MASK_PLACEHOLDER, 1, {1, 1, 8, 8});
    PipeBarrier<PIPE_ALL>();
    SetAtomicAdd<float>();
    DataCopy(sum, head, 8);
    PipeBarrier<PIPE_ALL>();
    InitSocState();
    Muls<float, false>(tile, tile, 2.0f, MASK_PLACEHOLDER, 1, {1, 1, 8, 8});
    PipeBarrier<PIPE_ALL>();
    DataCopy(out, tile, 64);
}
