// Scalar helpers and constants that kernels expect from the API and from op_kernel/*_util.h.
#pragma once

#include <limits>

#include "npuscope/constants.h"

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

template <int bit>
int64_t GetBitCount(uint64_t word) {
    return ScalarGetCountOfValue<bit>(word);
}
template <int bit>
int64_t GetSFFValue(uint64_t word) {
    return ScalarGetSFFValue<bit>(word);
}
inline int64_t CountLeadingZero(uint64_t word) { return ScalarCountLeadingZero(word); }
// It is -1 if all bits are alike.
inline int64_t CountBitsCntSameAsSignBit(int64_t word) {
    return word == 0 || word == -1 ? -1 : __builtin_clrsbll(word);
}

// x / divisor is (the high half of x * magic, plus x) >> shift.
template <typename T>
void GetUintDivMagicAndShift(T& magic, T& shift, npuscope::Same<T> divisor) {
    static_assert(std::is_unsigned_v<T> && sizeof(T) >= 4,
                  NPUSCOPE_TR("GetUintDivMagicAndShift takes uint32_t or uint64_t."));
    shift = divisor > 1 ? 64 - __builtin_clzll(divisor - 1) : 0;
    magic = divisor ? (((__uint128_t(1) << shift) - divisor) << 8 * sizeof(T)) / divisor + 1 : 0;
}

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

template <typename From, typename To, RoundMode mode>
To Cast(From given) {
    return ScalarCast<From, To, mode>(given);
}
inline bfloat16_t Cast(const float& number) { return ToBfloat16(number); }
template <typename From, typename To = float, typename = std::enable_if_t<std::is_class_v<From>>>
constexpr To Cast(From number) {
    return static_cast<To>(number);
}

template <typename T>
struct Complex {
    using EleType = T;
    T real = 0, imag = 0;
    constexpr Complex() = default;
    constexpr Complex(T x, T y) : real(x), imag(y) {}
    template <typename U, typename = std::enable_if_t<std::is_convertible_v<U, float>>>
    constexpr Complex(U x) : real(T(x)) {}
    constexpr bool operator==(const Complex& other) const { return real == other.real && imag == other.imag; }
};

template <typename... Types>
struct Tuple {};
template <typename T, int... sizes>
constexpr bool SupportBytes() {
    return ((sizeof(T) == sizes) || ...);
}
template <typename A, typename B>
struct IsSameType : std::is_same<A, B> {};
template <bool choice, typename A, typename B>
struct Conditional : std::conditional<choice, A, B> {};
template <typename T, typename... Choices>
constexpr bool SupportType() {
    return (std::is_same_v<T, Choices> || ...);
}

}  // namespace AscendC

using complex32 = AscendC::Complex<half>;
using complex64 = AscendC::Complex<float>;

namespace npuscope {
template <typename T>
constexpr bool is_complex = std::is_same_v<T, complex32> || std::is_same_v<T, complex64>;
}
