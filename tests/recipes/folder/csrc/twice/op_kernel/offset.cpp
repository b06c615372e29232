#include "kernel_operator.h"

#define DECLARE(T)                                                                                    \
    extern "C" __global__ __aicore__ void offset_##T(GM_ADDR x, GM_ADDR y, uint32_t count, float by) { \
        for (uint32_t at = 0; at < count; ++at) ((__gm__ T*)y)[at] = ((__gm__ T*)x)[at] + by;         \
    }

DECLARE(float)
