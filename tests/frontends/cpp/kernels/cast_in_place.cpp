#include "kernel_operator.h"
using namespace AscendC;

// Widens 256 halves to floats within one buffer.
extern "C" __global__ __aicore__ void widen(GM_ADDR x, GM_ADDR y) {
    GlobalTensor<half> in;
    GlobalTensor<float> out;
    in.SetGlobalBuffer((__gm__ half*)x);
    out.SetGlobalBuffer((__gm__ float*)y);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buf;
    pipe.InitBuffer(buf, 384 * sizeof(float));
    LocalTensor<float> wide = buf.Get<float>();
    LocalTensor<half> narrow = buf.Get<half>();
    DataCopy(narrow, in, 256);
    PipeBarrier<PIPE_ALL>();
    Cast(wide, narrow, RoundMode::CAST_NONE, 256);
    PipeBarrier<PIPE_ALL>();
    DataCopy(out, wide, 256);
}
