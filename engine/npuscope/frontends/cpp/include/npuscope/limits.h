// NumericLimits.
#pragma once

#include "npuscope/elementwise.h"

namespace npuscope {

// The float of a type with these bits, as its fraction is 10, 7 or 23 bits long.
template <typename T>
constexpr T float_with(uint16_t as_half, uint16_t as_bfloat, uint32_t as_float) {
    if constexpr (sizeof(T) == 4) return __builtin_bit_cast(T, as_float);
    else return __builtin_bit_cast(T, std::is_same_v<T, half> ? as_half : as_bfloat);
}

}  // namespace npuscope

namespace AscendC {

template <typename T>
struct NumericLimits {
#define NPUSCOPE_DEFINE(Name, of_integer, ...)                                            \
    static constexpr T Name() {                                                           \
        if constexpr (std::is_integral_v<T>) return std::numeric_limits<T>::of_integer(); \
        else return npuscope::float_with<T>(__VA_ARGS__);                                 \
    }                                                                                     \
    static void Name(const LocalTensor<T>& dst, uint32_t count) { Duplicate(dst, Name(), count); }
    NPUSCOPE_DEFINE(Max, max, 0x7BFF, 0x7F7F, 0x7F7FFFFF)
    NPUSCOPE_DEFINE(Lowest, lowest, 0xFBFF, 0xFF7F, 0xFF7FFFFF)
    NPUSCOPE_DEFINE(Min, min, 0x0400, 0x0080, 0x00800000)
    NPUSCOPE_DEFINE(Infinity, infinity, 0x7C00, 0x7F80, 0x7F800000)
    NPUSCOPE_DEFINE(NegativeInfinity, infinity, 0xFC00, 0xFF80, 0xFF800000)
    NPUSCOPE_DEFINE(QuietNaN, quiet_NaN, 0x7E00, 0x7FC0, 0x7FC00000)
    NPUSCOPE_DEFINE(SignalingNaN, signaling_NaN, 0x7D00, 0x7FA0, 0x7FA00000)
    NPUSCOPE_DEFINE(DeNormMin, denorm_min, 1, 1, 1)
#undef NPUSCOPE_DEFINE
};

}  // namespace AscendC
