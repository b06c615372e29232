// Scalar helpers and constants that kernels expect from the API and from op_kernel/*_util.h.
#pragma once

#include <limits>

#include "npuscope/record.h"

#define likely(condition) (!!(condition))
#define unlikely(condition) (!!(condition))

// The device compiler knows these without a header. As templates they give way to <cmath> and <algorithm>.
template <typename A, typename B>
constexpr std::common_type_t<A, B> min(const A& a, const B& b) {
    return b < a ? b : a;
}
template <typename A, typename B>
constexpr std::common_type_t<A, B> max(const A& a, const B& b) {
    return a < b ? b : a;
}
template <typename T, typename... None, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
constexpr T abs(T number, None...) {
    return number <= 0 ? 0 - number : number;
}
template <typename T, typename... None, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
float sqrt(T number, None...) {
    return __builtin_sqrtf(number);
}

namespace AscendC {

constexpr uint16_t ONE_BLK_SIZE = npuscope::BLOCK;
constexpr int32_t ONE_REPEAT_BYTE_SIZE = npuscope::REPEAT, ONE_BYTE_BIT_SIZE = 8, MAX_REPEAT_TIMES = 255;
constexpr int32_t DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8, HALF_DEFAULT_REPEAT_STRIDE = 4;
constexpr uint64_t FULL_MASK = ~0ull;
constexpr uint32_t TOTAL_UB_SIZE = (__NPU_ARCH__ == 2201 ? 192 : 248) * 1024;
constexpr uint32_t VECTOR_REG_WIDTH = npuscope::REPEAT;

constexpr int16_t GetDataBlockSizeInBytes() { return npuscope::BLOCK; }
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
constexpr uint32_t GetVecLen() { return npuscope::REPEAT; }

constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return b ? (a + b - 1) / b : 0; }
constexpr uint32_t ConstCeil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b ? (a + b - 1) / b : 0; }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }

template <typename T>
constexpr float ToFloat(const T& number) {
    return static_cast<float>(number);
}
constexpr bfloat16_t ToBfloat16(float number) {
    return number == number ? bfloat16_t(number) : __builtin_bit_cast(bfloat16_t, uint16_t(0x7FFF));
}
template <typename T>
uint64_t GetScalarBitcodeValue(T number) {
    return npuscope::bits_of(number);
}
template <typename T, typename U>
U GetScalarBitcodeValue(T number) {
    return npuscope::from_bits<U>(npuscope::bits_of(number));
}

template <int bit>
int64_t ScalarGetCountOfValue(uint64_t word) {
    static_assert(bit == 0 || bit == 1, NPUSCOPE_TR("ScalarGetCountOfValue counts 0 or 1."));
    return __builtin_popcountll(bit ? word : ~word);
}
template <int bit>
int64_t ScalarGetSFFValue(uint64_t word) {
    static_assert(bit == 0 || bit == 1, NPUSCOPE_TR("ScalarGetSFFValue looks for 0 or 1."));
    return __builtin_ffsll(bit ? word : ~word) - 1;
}
inline int64_t ScalarCountLeadingZero(uint64_t word) { return word ? __builtin_clzll(word) : 64; }

template <typename From, typename To, RoundMode mode>
To ScalarCast(From given) {
    constexpr bool to_whole = mode >= RoundMode::CAST_RINT && mode <= RoundMode::CAST_ROUND;
    constexpr bool to_odd = mode == RoundMode::CAST_ODD;
    static_assert((std::is_same_v<To, half> && to_odd) || (std::is_same_v<To, int32_t> && to_whole),
                  NPUSCOPE_TR("ScalarCast gives half with CAST_ODD, or int32_t with CAST_RINT, CAST_FLOOR, "
                              "CAST_CEIL or CAST_ROUND. The chip returns 0 for any other."));
    float number = given;
    if constexpr (std::is_integral_v<To>) {
        double whole = mode == RoundMode::CAST_FLOOR   ? __builtin_floor(number)
                       : mode == RoundMode::CAST_CEIL  ? __builtin_ceil(number)
                       : mode == RoundMode::CAST_ROUND ? __builtin_round(number)
                                                       : __builtin_rint(number);
        using Limits = std::numeric_limits<To>;
        return whole != whole ? 0 : whole >= Limits::max() ? Limits::max() : To(::max(whole, Limits::min()));
    } else {
        To nearest = number;
        if (number != number || float(nearest) == number) return nearest;
        nearest.bits = (nearest.bits - (::abs(float(nearest)) > ::abs(number))) | 1;
        return nearest;
    }
}

template <typename A, typename B>
struct IsSameType : std::is_same<A, B> {};
template <bool choice, typename A, typename B>
struct Conditional : std::conditional<choice, A, B> {};
template <typename T, typename... Choices>
constexpr bool SupportType() {
    return (std::is_same_v<T, Choices> || ...);
}

namespace Std {
using ::abs, ::max, ::min, ::sqrt;
using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
using std::conditional, std::conditional_t, std::enable_if, std::enable_if_t;
using std::is_floating_point, std::is_floating_point_v, std::is_integral, std::is_integral_v;
using std::is_same, std::is_same_v, std::remove_cv, std::remove_cv_t;
}  // namespace Std

}  // namespace AscendC

namespace Ops::Base {

constexpr uint32_t GetUbBlockSize() { return npuscope::BLOCK; }
constexpr uint32_t GetVRegSize() { return npuscope::REPEAT; }
template <typename T> constexpr T FloorDiv(T a, T b) { return b ? a / b : a; }
template <typename T> constexpr T CeilDiv(T a, T b) { return b ? (a + b - 1) / b : a; }
template <typename T> constexpr T FloorAlign(T a, T b) { return b ? a / b * b : 0; }
template <typename T> constexpr T CeilAlign(T a, T b) { return CeilDiv(a, b) * b; }

}  // namespace Ops::Base
