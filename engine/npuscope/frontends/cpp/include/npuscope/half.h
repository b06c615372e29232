// The two 16-bit floats. Conversions and arithmetic round once, to nearest even, and keep subnormals.
#pragma once

#include <cstdint>
#include <type_traits>

namespace npuscope {

template <int Fraction>
struct Float16 {
    static constexpr int bias = (1 << (14 - Fraction)) - 1;
    static constexpr uint16_t infinity = 0x7FFF >> Fraction << Fraction;

    uint16_t bits;

    Float16() = default;
    template <typename T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0>
    constexpr Float16(T number) : bits(encode(static_cast<double>(number))) {}
    template <int Other>
    constexpr explicit Float16(Float16<Other> number) : bits(encode(static_cast<float>(number))) {}

    constexpr operator float() const {
        uint32_t sign = uint32_t(bits & 0x8000) << 16, magnitude = bits & 0x7FFF;
        uint32_t shifted = magnitude << (23 - Fraction);
        if (bias == 127) return __builtin_bit_cast(float, sign | shifted);
        if (magnitude >= infinity) return __builtin_bit_cast(float, sign | shifted | 0x7F800000u);
        return __builtin_bit_cast(float, sign | shifted) * 0x1p112f;
    }

    // As a built-in type can be, it is read and written through a pointer to volatile. These are templates so
    // that the type stays trivially copyable.
    template <int Same, std::enable_if_t<Same == Fraction, int> = 0>
    Float16(const volatile Float16<Same>& other) : bits(other.bits) {}
    template <typename = void>
    void operator=(Float16 other) volatile { bits = other.bits; }
    operator float() const volatile { return float(__builtin_bit_cast(Float16, uint16_t(bits))); }

    constexpr Float16 operator+() const { return *this; }
    constexpr Float16 operator-() const { return __builtin_bit_cast(Float16, uint16_t(bits ^ 0x8000)); }
    template <typename T> constexpr Float16& operator+=(T other) { return *this = *this + other; }
    template <typename T> constexpr Float16& operator-=(T other) { return *this = *this - other; }
    template <typename T> constexpr Float16& operator*=(T other) { return *this = *this * other; }
    template <typename T> constexpr Float16& operator/=(T other) { return *this = *this / other; }

private:
    static constexpr uint16_t encode(double number) {
        uint64_t word = __builtin_bit_cast(uint64_t, number), fraction = word & ((1ull << 52) - 1);
        uint16_t sign = (word >> 48) & 0x8000;
        int exponent = int((word >> 52) & 0x7FF) - 1023 + bias;
        if (number != number) return sign | infinity | 1 << (Fraction - 1) | fraction >> (52 - Fraction);
        if (exponent > 2 * bias) return sign | infinity;
        int dropped = 52 - Fraction + (exponent < 1 ? 1 - exponent : 0);
        if (dropped > 53) return sign;
        uint64_t whole = fraction | 1ull << 52;
        uint64_t kept = (whole + (1ull << (dropped - 1)) - 1 + ((whole >> dropped) & 1)) >> dropped;
        // The leading bit, and any carry out of it, adds to the exponent.
        return sign | (kept + (exponent < 1 ? 0 : uint64_t(exponent - 1) << Fraction));
    }
};

// With another of its kind or an integer the result stays narrow; with a float, the built-in operator
// applies.
#define NPUSCOPE_OPERATOR(op)                                                      \
    template <int F>                                                               \
    constexpr Float16<F> operator op(Float16<F> a, Float16<F> b) {                 \
        return double(float(a)) op double(float(b));                               \
    }                                                                              \
    template <int F, typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0> \
    constexpr Float16<F> operator op(Float16<F> a, T b) {                          \
        return a op Float16<F>(b);                                                 \
    }                                                                              \
    template <int F, typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0> \
    constexpr Float16<F> operator op(T a, Float16<F> b) {                          \
        return Float16<F>(a) op b;                                                 \
    }
NPUSCOPE_OPERATOR(+)
NPUSCOPE_OPERATOR(-)
NPUSCOPE_OPERATOR(*)
NPUSCOPE_OPERATOR(/)
#undef NPUSCOPE_OPERATOR

}  // namespace npuscope

using half = npuscope::Float16<10>;
using bfloat16_t = npuscope::Float16<7>;
// Kernels test for it with #ifndef.
#define bfloat16_t bfloat16_t
#define __bf16 bfloat16_t
using float16_t = half;
using float32_t = float;
