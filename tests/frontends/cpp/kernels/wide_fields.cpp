#include "kernel_operator.h"
using namespace AscendC;

// Loads 8 rows in two bursts, and negates the `rows` rows from row number blockCount on.
extern "C" __global__ __aicore__ void negate_some(GM_ADDR x, GM_ADDR y, uint32_t rows) {
    GlobalTensor<float> in, out;
    in.SetGlobalBuffer((__gm__ float*)x);
    out.SetGlobalBuffer((__gm__ float*)y);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buf;
    pipe.InitBuffer(buf, 64 * sizeof(float));
    LocalTensor<float> tile = buf.Get<float>();
    DataCopyParams bursts{2, 4, 0, 0};
    DataCopy(tile, in, bursts);
    PipeBarrier<PIPE_ALL>();
    for (uint32_t row = 0; row < 8; ++row) {
        bool chosen = row - bursts.blockCount < rows;
        if (chosen) Muls(tile[row * 8], tile[row * 8], -1.0f, 8);
    }
    PipeBarrier<PIPE_ALL>();
    DataCopy(out, tile, 64);
}
