#include "kernel_operator.h"

struct ReduceOpTilingData {
    uint64_t factorACntPerCore, factorATotalCnt, ubFactorA, outSize, basicBlock;
};

struct ReduceVarTilingData {
    ReduceOpTilingData reduceOpTiling;
    int64_t isMeanOut;
};

#include "reduce_var_empty.h"

__global__ __aicore__ void reduce_var_empty(GM_ADDR x, GM_ADDR var, GM_ADDR mean, ReduceVarTilingData tiling,
                                            float fill) {
    AscendC::TPipe pipe;
    ReduceOpTmpl::ReduceVarEmpty<DTYPE_VAR> op(fill);
    op.InitTiling(&tiling);
    op.Init(&pipe, x, var, mean);
    op.Process();
}
