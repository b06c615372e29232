#include "kernel_operator.h"
using namespace AscendC;

// One counter mask serves two calls, whose own count is a dummy.
extern "C" __global__ __aicore__ void affine(GM_ADDR x, GM_ADDR y) {
    GlobalTensor<float> in, out;
    in.SetGlobalBuffer((__gm__ float*)x);
    out.SetGlobalBuffer((__gm__ float*)y);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buf;
    pipe.InitBuffer(buf, 200 * sizeof(float));
    LocalTensor<float> tile = buf.Get<float>();
    DataCopy(tile, in, 200);
    PipeBarrier<PIPE_ALL>();
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(200);
    Adds<float, false>(tile, tile, 3.0f, 1);
    PipeBarrier<PIPE_V>();
    Muls<float, false>(tile, tile, 2.0f, 1);
    SetMaskNorm();
    ResetMask();
    PipeBarrier<PIPE_ALL>();
    DataCopy(out, tile, 200);
}
