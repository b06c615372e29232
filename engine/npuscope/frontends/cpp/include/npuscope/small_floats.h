// The 950's floats of 8 and 4 bits. Huawei's headers make them plain bytes on the 910B.
#pragma once

#include <cstdint>
#include <type_traits>

#include "npuscope/machine.h"

namespace npuscope {

template <DType type>
struct SmallFloat {
    static constexpr DType dtype = type;
    static constexpr int codes = type >= DType::FLOAT4_E2M1 ? 16 : 256;

    uint8_t data;

    SmallFloat() = default;
    // The nearest value, and of two the one with an even code.
    template <typename T, std::enable_if_t<std::is_convertible_v<T, double>, int> = 0>
    constexpr SmallFloat(T given) : data(0) {
        double number = given;
        for (int code = 1; code < codes; ++code) {
            double gap = __builtin_fabs(value(code) - number), best = __builtin_fabs(value(data) - number);
            bool is_same = value(code) == number || (number != number && value(code) != value(code));
            if (gap < best || (gap == best && data & 1) || (is_same && best != 0)) data = code;
        }
    }
    constexpr operator float() const { return value(data); }

private:
    static constexpr float value(int code) {
        return __builtin_bit_cast(float, SMALL_FLOATS[int(type) - int(DType::FLOAT8_E4M3FN)][code]);
    }
};

template <typename T, typename = void>
constexpr bool is_small_float = false;
template <typename T>
constexpr bool is_small_float<T, std::enable_if_t<std::is_base_of_v<SmallFloat<T::dtype>, T>>> = true;

template <DType type>
using OnThisChip = std::conditional_t<__NPU_ARCH__ == 2201, uint8_t, SmallFloat<type>>;

}  // namespace npuscope

using fp8_e4m3fn_t = npuscope::OnThisChip<npuscope::DType::FLOAT8_E4M3FN>;
using fp8_e5m2_t = npuscope::OnThisChip<npuscope::DType::FLOAT8_E5M2>;
using fp8_e8m0_t = npuscope::OnThisChip<npuscope::DType::FLOAT8_E8M0FNU>;
using hifloat8_t = npuscope::OnThisChip<npuscope::DType::HIFLOAT8>;
using fp4x2_e2m1_t = npuscope::OnThisChip<npuscope::DType::FLOAT4_E2M1>;
using fp4x2_e1m2_t = npuscope::OnThisChip<npuscope::DType::FLOAT4_E1M2>;
using float8_e4m3_t = fp8_e4m3fn_t;
using float8_e5m2_t = fp8_e5m2_t;
using float8_e8m0_t = fp8_e8m0_t;
using float4_e2m1x2_t = fp4x2_e2m1_t;
using float4_e1m2x2_t = fp4x2_e1m2_t;

struct int4x2_t {
    uint8_t data;
};

namespace AscendC {
using ::fp4x2_e1m2_t;
using ::fp4x2_e2m1_t;
using ::fp8_e4m3fn_t;
using ::fp8_e5m2_t;
using ::fp8_e8m0_t;
using ::int4x2_t;
// In L0A and L0B, these say that the matrix has scales.
struct mx_fp8_e4m3_t : npuscope::SmallFloat<npuscope::DType::FLOAT8_E4M3FN> {};
struct mx_fp8_e5m2_t : npuscope::SmallFloat<npuscope::DType::FLOAT8_E5M2> {};
struct mx_fp8_e8m0_t : npuscope::SmallFloat<npuscope::DType::FLOAT8_E8M0FNU> {};
}  // namespace AscendC
