#include "kernel_operator.h"

__global__ __aicore__ void fill_kernel(__gm__ void* y, int64_t value) { *(__gm__ int64_t*)y = value; }

namespace demo {

void fill_impl(void* stream, void* y, int64_t value) { fill_kernel<<<1, nullptr, stream>>>(y, value); }

}  // namespace demo
