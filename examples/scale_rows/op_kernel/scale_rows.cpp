#include "kernel_operator.h"
#include "scale_rows_tiling.h"

using namespace AscendC;

template <bool hasScale>
__global__ __aicore__ void scale_rows(GM_ADDR x, GM_ADDR scale, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    using T = DTYPE_X;
    REGISTER_TILING_DEFAULT(ScaleRowsTiling);
    GET_TILING_DATA(plan, tiling);
    const uint32_t rowBytes = plan.columns * sizeof(T), paddedBytes = plan.paddedColumns * sizeof(T);
    const DataCopyPadExtParams<T> zeros{true, 0, uint8_t(plan.paddedColumns - plan.columns), T(0)};

    GlobalTensor<T> xGm, scaleGm, yGm;
    xGm.SetGlobalBuffer((__gm__ T*)x);
    yGm.SetGlobalBuffer((__gm__ T*)y);
    TPipe pipe;
    TQue<TPosition::VECIN, 2> inputs;
    TQue<TPosition::VECOUT, 2> outputs;
    TQue<TPosition::VECIN, 1> scales;
    pipe.InitBuffer(inputs, 2, plan.rowsPerTile * paddedBytes);
    pipe.InitBuffer(outputs, 2, plan.rowsPerTile * paddedBytes);

    LocalTensor<T> factors;
    if constexpr (hasScale) {
        scaleGm.SetGlobalBuffer((__gm__ T*)scale);
        pipe.InitBuffer(scales, 1, paddedBytes);
        factors = scales.AllocTensor<T>();
        DataCopyPad(factors, scaleGm, DataCopyExtParams{1, rowBytes, 0, 0, 0}, zeros);
        scales.EnQue(factors);
        factors = scales.DeQue<T>();
    }

    const int64_t first = GetBlockIdx() * plan.rowsPerCore;
    const int64_t end = first + plan.rowsPerCore < plan.rows ? first + plan.rowsPerCore : plan.rows;
    for (int64_t row = first; row < end; row += plan.rowsPerTile) {
        const uint16_t count = end - row < plan.rowsPerTile ? end - row : plan.rowsPerTile;
        const DataCopyExtParams rows{count, rowBytes, 0, 0, 0};

        LocalTensor<T> tile = inputs.AllocTensor<T>();
        DataCopyPad(tile, xGm[row * plan.columns], rows, zeros);
        inputs.EnQue(tile);

        tile = inputs.DeQue<T>();
        LocalTensor<T> result = outputs.AllocTensor<T>();
        Muls(result, tile, T(plan.alpha), count * plan.paddedColumns);
        if constexpr (hasScale) {
            PipeBarrier<PIPE_V>();
            for (uint32_t at = 0; at < count * plan.paddedColumns; at += plan.paddedColumns) {
                Mul(result[at], result[at], factors, plan.columns);
            }
        }
        inputs.FreeTensor(tile);
        outputs.EnQue(result);

        result = outputs.DeQue<T>();
        DataCopyPad(yGm[row * plan.columns], result, rows);
        outputs.FreeTensor(result);
    }
    if constexpr (hasScale) scales.FreeTensor(factors);
}
