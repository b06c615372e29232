// y = a * tanh(x) + x, for float16 or float32, with double buffering and a ragged last tile.
#include "kernel_operator.h"

using namespace AscendC;

struct ResidualTiling {
    uint32_t length;
    uint32_t per_core;
    uint32_t tile;
    uint32_t buffers;
    float a;
};

template <typename T>
class Residual {
public:
    __aicore__ inline Residual(GM_ADDR x, GM_ADDR y, const ResidualTiling& tiling) : tiling(tiling) {
        xGm.SetGlobalBuffer((__gm__ T*)x);
        yGm.SetGlobalBuffer((__gm__ T*)y);
        pipe.InitBuffer(inQueue, tiling.buffers, tiling.tile * sizeof(T));
        pipe.InitBuffer(outQueue, tiling.buffers, tiling.tile * sizeof(T));
    }

    __aicore__ inline void Process() {
        uint32_t first = GetBlockIdx() * tiling.per_core;
        uint32_t end = min(first + tiling.per_core, tiling.length);
        for (uint32_t start = first; start < end; start += tiling.tile) {
            uint32_t count = min(tiling.tile, end - start);
            DataCopyExtParams burst{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
            CopyIn(start, burst);
            Compute(count);
            CopyOut(start, burst);
        }
    }

private:
    __aicore__ inline void CopyIn(uint32_t start, const DataCopyExtParams& burst) {
        LocalTensor<T> x = inQueue.AllocTensor<T>();
        DataCopyPad(x, xGm[start], burst, DataCopyPadExtParams<T>{});
        inQueue.EnQue(x);
    }

    __aicore__ inline void Compute(uint32_t count) {
        LocalTensor<T> x = inQueue.DeQue<T>();
        LocalTensor<T> y = outQueue.AllocTensor<T>();
        Tanh(y, x, count);
        Muls(y, y, static_cast<T>(tiling.a), count);
        Add(y, y, x, count);
        outQueue.EnQue(y);
        inQueue.FreeTensor(x);
    }

    __aicore__ inline void CopyOut(uint32_t start, const DataCopyExtParams& burst) {
        LocalTensor<T> y = outQueue.DeQue<T>();
        DataCopyPad(yGm[start], y, burst);
        outQueue.FreeTensor(y);
    }

    const ResidualTiling& tiling;
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inQueue;
    TQue<TPosition::VECOUT, 1> outQueue;
    GlobalTensor<T> xGm, yGm;
};

extern "C" __global__ __aicore__ void tanh_residual(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(ResidualTiling);
    GET_TILING_DATA(data, tiling);
    Residual<DTYPE_X>(x, y, data).Process();
}
