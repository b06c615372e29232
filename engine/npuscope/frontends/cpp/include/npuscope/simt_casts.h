// SIMT's short vectors, and its conversions between numbers.
#pragma once

namespace npuscope::simt {

template <typename T> struct alignas(2 * sizeof(T)) Two { T x, y; };
template <typename T> struct Three { T x, y, z; };
template <typename T> struct alignas(4 * sizeof(T)) Four { T x, y, z, w; };

template <typename T>
constexpr bool is_narrow = std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;

using AscendC::RoundMode;

inline long double whole(long double number, RoundMode mode) {
    if (mode == RoundMode::CAST_FLOOR) return __builtin_floorl(number);
    if (mode == RoundMode::CAST_CEIL) return __builtin_ceill(number);
    if (mode == RoundMode::CAST_ROUND) return __builtin_roundl(number);
    return mode == RoundMode::CAST_TRUNC ? __builtin_truncl(number) : __builtin_rintl(number);
}

// To the type's own precision. A long double holds every 64-bit integer.
template <typename To>
To rounded(long double number, RoundMode mode, bool saturates) {
    constexpr int bits = std::is_same_v<To, half> ? 11 : is_narrow<To> ? 8 : 24;
    constexpr int top = std::is_same_v<To, half> ? 16 : 128;
    const long double largest = __builtin_ldexpl((1 << bits) - 1, top - bits), size = __builtin_fabsl(number);
    if (number != number) return To(saturates ? 0.0f : float(number));
    if (saturates && size > largest) return To(float(__builtin_copysignl(largest, number)));
    if (size == 0 || __builtin_isinf(number)) return To(float(number));
    int unit = ::max(__builtin_ilogbl(number), 2 - top) - bits + 1;
    long double units = __builtin_ldexpl(number, -unit), kept = whole(units, mode);
    if (mode == RoundMode::CAST_ODD && kept != units) kept = __builtin_copysignl(int64_t(::abs(units)) | 1, units);
    kept = __builtin_ldexpl(kept, unit);
    bool goes_inwards = mode == RoundMode::CAST_TRUNC || mode == RoundMode::CAST_ODD ||
                        mode == (number < 0 ? RoundMode::CAST_CEIL : RoundMode::CAST_FLOOR);
    if (::abs(kept) > largest) kept = __builtin_copysignl(goes_inwards ? largest : __builtin_infl(), number);
    return To(float(kept));
}

// Far from 1, the source's lowest bits stand in for a random threshold.
template <typename From>
bool hybrid_rounds_up(From given, double share) {
    float size = __builtin_fabsf(float(given));
    if (0.125f <= size && size < 16) return share >= 0.5;
    if (size < 0x1p-23f) return false;
    if constexpr (is_narrow<From>) return int(4 * share) >= 2 * (given.bits & 1) + 1;
    else return int(16384 * share) >= (__builtin_bit_cast(int32_t, size) & 16383);
}

template <typename To, typename From>
To to_float8(From given, RoundMode mode, bool saturates) {
    constexpr bool is_hifloat = To::dtype == DType::HIFLOAT8;
    auto with_code = [](int code) { return __builtin_bit_cast(To, uint8_t(code)); };
    float number = given, size = __builtin_fabsf(number);
    if (number != number) return with_code(saturates ? 0 : is_hifloat ? 0x80 : 0x7F);
    // The code past the largest number is infinity, or else NaN.
    constexpr int overflow = is_hifloat ? 0x6F : To::dtype == DType::FLOAT8_E5M2 ? 0x7C : 0x7F;
    constexpr float beyond = is_hifloat ? 49152 : To::dtype == DType::FLOAT8_E5M2 ? 65536 : 480;
    int low = 0, high = overflow;
    float below = 0, above = beyond;
    for (int code = 1; code < 128; ++code) {
        float value = with_code(code);
        if (value <= size && value > below && value < beyond) low = code, below = value;
        if (value > size && value < above) high = code, above = value;
    }
    double share = (double(size) - below) / (above - below);
    bool goes_up = share > 0.5 || (share == 0.5 && (mode == RoundMode::CAST_ROUND || low & 1));
    if (mode == RoundMode::CAST_HYBRID) goes_up = share >= 1 || hybrid_rounds_up(given, share);
    int code = goes_up && !(saturates && high == overflow) ? high : low;
    return with_code(code | (__builtin_signbit(number) && (code || !is_hifloat)) << 7);
}

// Between equal types, it rounds to a whole number. CTRL decides whether `wants_saturation` counts.
template <typename To, typename From>
To converted(From given, RoundMode mode, bool wants_saturation = false) {
    using Exact = std::conditional_t<is_narrow<From> || is_small_float<From>, float, From>;
    long double number = Exact(given);
    if constexpr (std::is_integral_v<To>) {
        using Limits = std::numeric_limits<To>;
        number = whole(number, mode);
        return number != number ? 0 : number >= Limits::max() ? Limits::max() : To(::max(number, Limits::min()));
    } else {
        constexpr bool is_same = std::is_same_v<To, From>;
        constexpr bool widens = std::is_same_v<From, half> && std::is_same_v<To, bfloat16_t>;
        int control = is_narrow<To> || is_small_float<To> ? npuscope_saturation() : 0;
        bool by_call = control & int(Saturation::BY_CALL) && !is_same && !widens;
        bool saturates = by_call ? wants_saturation : control & int(Saturation::FLOATS);
        if constexpr (is_small_float<To>) {
            return to_float8<To>(given, mode, saturates);
        } else {
            if (!is_same && !saturates && mode <= RoundMode::CAST_RINT && sizeof(From) <= 4) return To(Exact(given));
            return rounded<To>(is_same ? whole(number, mode) : number, mode, saturates);
        }
    }
}

template <typename To, typename From>
Two<To> converted(Two<From> given, RoundMode mode, bool wants_saturation = false) {
    return {converted<To>(given.x, mode, wants_saturation), converted<To>(given.y, mode, wants_saturation)};
}

}  // namespace npuscope::simt

#define NPUSCOPE_VECTORS(name, T)                                            \
    using name##2 = npuscope::simt::Two<T>;                                  \
    using name##3 = npuscope::simt::Three<T>;                                \
    using name##4 = npuscope::simt::Four<T>;                                 \
    template <typename... None> name##2 make_##name##2(T x, T y) { return {x, y}; }            \
    template <typename... None> name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }    \
    template <typename... None> name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
NPUSCOPE_VECTORS(char, signed char) NPUSCOPE_VECTORS(uchar, unsigned char)
NPUSCOPE_VECTORS(short, short) NPUSCOPE_VECTORS(ushort, unsigned short)
NPUSCOPE_VECTORS(int, int) NPUSCOPE_VECTORS(uint, unsigned)
NPUSCOPE_VECTORS(long, long) NPUSCOPE_VECTORS(ulong, unsigned long)
NPUSCOPE_VECTORS(longlong, long long) NPUSCOPE_VECTORS(ulonglong, unsigned long long)
NPUSCOPE_VECTORS(float, float)
using half2 = npuscope::simt::Two<half>;
using bfloat16x2_t = npuscope::simt::Two<bfloat16_t>;

// As templates, those that a kernel does not call cost its build little.
#define NPUSCOPE_CONVERSION(name, From, To, MODE, saturates)                                   \
    template <typename Result = To>                                                            \
    auto name(From given) {                                                                    \
        return npuscope::simt::converted<Result>(given, AscendC::RoundMode::MODE, saturates);  \
    }
#define NPUSCOPE_ROUNDINGS(name, end, From, To, saturates)              \
    NPUSCOPE_CONVERSION(name##_rn##end, From, To, CAST_RINT, saturates)  \
    NPUSCOPE_CONVERSION(name##_rz##end, From, To, CAST_TRUNC, saturates) \
    NPUSCOPE_CONVERSION(name##_rd##end, From, To, CAST_FLOOR, saturates) \
    NPUSCOPE_CONVERSION(name##_ru##end, From, To, CAST_CEIL, saturates)  \
    NPUSCOPE_CONVERSION(name##_rna##end, From, To, CAST_ROUND, saturates)
#define NPUSCOPE_CONVERSIONS(name, From, To) NPUSCOPE_ROUNDINGS(name, , From, To, false)
#define NPUSCOPE_NARROWINGS(name, From, To) \
    NPUSCOPE_CONVERSIONS(name, From, To) NPUSCOPE_ROUNDINGS(name, _sat, From, To, true)
#define NPUSCOPE_WITH_INTEGERS(name, T)                                                                       \
    NPUSCOPE_CONVERSIONS(__##name##2int, T, int) NPUSCOPE_CONVERSIONS(__##name##2uint, T, unsigned)           \
    NPUSCOPE_CONVERSIONS(__##name##2ll, T, long long) NPUSCOPE_CONVERSIONS(__##name##2ull, T, unsigned long long) \
    NPUSCOPE_CONVERSIONS(__int2##name, int, T) NPUSCOPE_CONVERSIONS(__uint2##name, unsigned, T)               \
    NPUSCOPE_CONVERSIONS(__ll2##name, long long, T) NPUSCOPE_CONVERSIONS(__ull2##name, unsigned long long, T) \
    NPUSCOPE_CONVERSIONS(__##name##2##name, T, T)
NPUSCOPE_WITH_INTEGERS(float, float) NPUSCOPE_WITH_INTEGERS(half, half) NPUSCOPE_WITH_INTEGERS(bfloat16, bfloat16_t)
NPUSCOPE_ROUNDINGS(__int2half, _sat, int, half, true) NPUSCOPE_ROUNDINGS(__uint2half, _sat, unsigned, half, true)
NPUSCOPE_NARROWINGS(__float2half, float, half) NPUSCOPE_NARROWINGS(__float22half2, float2, half)
NPUSCOPE_NARROWINGS(__float2bfloat16, float, bfloat16_t) NPUSCOPE_NARROWINGS(__float22bfloat162, float2, bfloat16_t)
NPUSCOPE_NARROWINGS(__bfloat162half, bfloat16_t, half) NPUSCOPE_CONVERSIONS(__half2bfloat16, half, bfloat16_t)
NPUSCOPE_CONVERSION(__float2half_ro, float, half, CAST_ODD, false)
NPUSCOPE_CONVERSION(__float2half_ro_sat, float, half, CAST_ODD, true)
NPUSCOPE_CONVERSION(__float22half2_ro, float2, half, CAST_ODD, false)
NPUSCOPE_CONVERSION(__float22half2_ro_sat, float2, half, CAST_ODD, true)
NPUSCOPE_CONVERSION(__float2half, float, half, CAST_RINT, false)
NPUSCOPE_CONVERSION(__float2bfloat16, float, bfloat16_t, CAST_RINT, false)

inline float __half2float(half number) { return number; }
inline float __bfloat162float(bfloat16_t number) { return number; }
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline int __float_as_int(float number) { return __builtin_bit_cast(int, number); }
inline unsigned __float_as_uint(float number) { return __builtin_bit_cast(unsigned, number); }

namespace AscendC::Simt {

enum class SatMode { NO_SAT, SAT };

template <typename To, typename From, RoundMode mode, SatMode saturation = SatMode::NO_SAT>
To Cast(From given) {
    return npuscope::simt::converted<To>(given, mode, saturation == SatMode::SAT);
}

}  // namespace AscendC::Simt
