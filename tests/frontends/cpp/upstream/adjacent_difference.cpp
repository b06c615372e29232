#include "kernel_operator.h"

struct AdjacentDifferenceTilingData {
    int64_t totalSize, tilingNum, coreNum;
};

#include "adjacent_difference_kernel.h"

template <size_t bytes>
using Integer = std::conditional_t<bytes <= 2, std::conditional_t<bytes == 1, int8_t, int16_t>,
                                   std::conditional_t<bytes == 4, int32_t, int64_t>>;

extern "C" __global__ __aicore__ void adjacent_difference(GM_ADDR x, GM_ADDR y, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    TPipe pipe;
    AdjacentDifferenceKernel<Integer<sizeof(DTYPE_X)>, DTYPE_X, DTYPE_Y> op(&pipe);
    op.Init(x, y, nullptr, &data);
    op.Process();
}
