// How much scratch space the kernel library's functions ask for. The sizes are estimates.
#pragma once

#include <tuple>

#include "npuscope_host/graph.h"

namespace npuscope_host {

// Some float32 copies of the tensor at most, and as many repeats at least.
inline void scratch_bytes(uint32_t copies, const ge::Shape& shape, uint32_t& most, uint32_t& least) {
    least = copies * 256;
    most = copies * ((shape.GetShapeSize() + 63) / 64 * 256);
    if (most < least) most = least;
}

// Every query has a shape among its first two arguments, and ends with the two results.
template <typename... Arguments>
void answer_scratch_query(uint32_t copies, Arguments&... arguments) {
    auto all = std::tie(arguments...);
    constexpr size_t count = sizeof...(Arguments);
    constexpr size_t shape = !std::is_convertible_v<decltype(std::get<0>(all)), const ge::Shape&>;
    scratch_bytes(copies, std::get<shape>(all), std::get<count - 2>(all), std::get<count - 1>(all));
}

}  // namespace npuscope_host

#define NPUSCOPE_SCRATCH(Name, copies)                                                                     \
    template <typename... Arguments>                                                                       \
    void Get##Name##MaxMinTmpSize(Arguments&&... arguments) {                                              \
        ::npuscope_host::answer_scratch_query(copies, arguments...);                                            \
    }                                                                                                      \
    inline void Get##Name##TmpBufferFactorSize(uint32_t element_bytes, uint32_t& live, uint32_t& extra) { \
        live = copies * 4 / element_bytes, extra = 0;                                                      \
    }

namespace AscendC {

enum class ReducePattern { AR, RA, R, ARA, ARAR };

NPUSCOPE_SCRATCH(Acos, 2) NPUSCOPE_SCRATCH(Acosh, 1) NPUSCOPE_SCRATCH(Asin, 2) NPUSCOPE_SCRATCH(Asinh, 3)
NPUSCOPE_SCRATCH(Atan, 5) NPUSCOPE_SCRATCH(Atanh, 1) NPUSCOPE_SCRATCH(BroadCast, 1) NPUSCOPE_SCRATCH(Ceil, 1)
NPUSCOPE_SCRATCH(Clamp, 1) NPUSCOPE_SCRATCH(Cos, 3) NPUSCOPE_SCRATCH(Cosh, 2) NPUSCOPE_SCRATCH(Erf, 3)
NPUSCOPE_SCRATCH(Erfc, 7) NPUSCOPE_SCRATCH(Exp, 3) NPUSCOPE_SCRATCH(Floor, 1) NPUSCOPE_SCRATCH(Fmod, 3)
NPUSCOPE_SCRATCH(Frac, 1) NPUSCOPE_SCRATCH(Gelu, 3) NPUSCOPE_SCRATCH(Log, 1) NPUSCOPE_SCRATCH(Log2, 1)
NPUSCOPE_SCRATCH(Log10, 1) NPUSCOPE_SCRATCH(Power, 4) NPUSCOPE_SCRATCH(ReduceMax, 1)
NPUSCOPE_SCRATCH(ReduceMean, 1) NPUSCOPE_SCRATCH(ReduceMin, 1) NPUSCOPE_SCRATCH(ReduceProd, 1)
NPUSCOPE_SCRATCH(ReduceSum, 1) NPUSCOPE_SCRATCH(Sigmoid, 1) NPUSCOPE_SCRATCH(Sign, 3) NPUSCOPE_SCRATCH(Sin, 3)
NPUSCOPE_SCRATCH(Sinh, 1) NPUSCOPE_SCRATCH(Tan, 4) NPUSCOPE_SCRATCH(Tanh, 1) NPUSCOPE_SCRATCH(Trunc, 1)
NPUSCOPE_SCRATCH(Xor, 1)

}  // namespace AscendC
