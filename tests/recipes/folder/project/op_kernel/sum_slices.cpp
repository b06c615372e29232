#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void sum_slices(GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR d, GM_ADDR e, GM_ADDR w, GM_ADDR t) {
    GET_TILING_DATA(plan, t);
    // As many kernels do, this finds the list's addresses by the offset in its first word.
    __gm__ uint64_t* addresses = (__gm__ uint64_t*)a + *(__gm__ uint64_t*)a / 8;
    GlobalTensor<DTYPE_PARTS> part, total, magnitude;
    total.SetGlobalBuffer((__gm__ float*)d);
    magnitude.SetGlobalBuffer((__gm__ float*)e);
    for (uint32_t at = 0; at < plan.length; ++at) {
        float sum = 0;
        for (int index = 0; index < plan.window.parts; ++index) {
            part.SetGlobalBuffer((__gm__ float*)addresses[index]);
            sum += plan.weights[index] * part.GetValue(plan.window.first + at);
        }
        total.SetValue(at, total.GetValue(at) + sum);
        if (TILING_KEY_IS(1)) magnitude.SetValue(at, sum);
        if (TILING_KEY_IS(2)) magnitude.SetValue(at, sum < 0 ? -sum : sum);
    }
}
