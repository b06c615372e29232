// SIMT's calls on the 16-bit floats, and on pairs of them.
#pragma once

#include "npuscope/simt_casts.h"
#include "npuscope/simt_maths.h"

#define NPUSCOPE_NARROW npuscope::Float16<F>
#define NPUSCOPE_PAIR npuscope::simt::Two<npuscope::Float16<F>>

namespace npuscope::simt {

#define NPUSCOPE_PAIR_OPERATOR(op)                                                                          \
    template <int F> NPUSCOPE_PAIR operator op(NPUSCOPE_PAIR a, NPUSCOPE_PAIR b) { return {a.x op b.x, a.y op b.y}; } \
    template <int F> NPUSCOPE_PAIR& operator op##=(NPUSCOPE_PAIR & a, NPUSCOPE_PAIR b) { return a = a op b; }
NPUSCOPE_PAIR_OPERATOR(+) NPUSCOPE_PAIR_OPERATOR(-) NPUSCOPE_PAIR_OPERATOR(*) NPUSCOPE_PAIR_OPERATOR(/)

template <typename T> Two<T> larger(Two<T> a, Two<T> b) { return {larger(a.x, b.x), larger(a.y, b.y)}; }
template <typename T> Two<T> smaller(Two<T> a, Two<T> b) { return {smaller(a.x, b.x), smaller(a.y, b.y)}; }

}  // namespace npuscope::simt

#define NPUSCOPE_HALF_OF_ONE(name, pair_name, result)                                      \
    template <int F> NPUSCOPE_NARROW name(NPUSCOPE_NARROW given) { float x = given; return result; } \
    template <int F> NPUSCOPE_PAIR pair_name(NPUSCOPE_PAIR a) { return {name(a.x), name(a.y)}; }
#define NPUSCOPE_HALF_MATHS(name) NPUSCOPE_HALF_OF_ONE(h##name, h2##name, name##f(x))
NPUSCOPE_HALF_MATHS(cos) NPUSCOPE_HALF_MATHS(sin) NPUSCOPE_HALF_MATHS(tanh) NPUSCOPE_HALF_MATHS(exp)
NPUSCOPE_HALF_MATHS(exp2) NPUSCOPE_HALF_MATHS(exp10) NPUSCOPE_HALF_MATHS(log) NPUSCOPE_HALF_MATHS(log2)
NPUSCOPE_HALF_MATHS(log10) NPUSCOPE_HALF_MATHS(sqrt) NPUSCOPE_HALF_MATHS(rsqrt) NPUSCOPE_HALF_MATHS(floor)
NPUSCOPE_HALF_MATHS(rint) NPUSCOPE_HALF_MATHS(ceil) NPUSCOPE_HALF_MATHS(trunc)
NPUSCOPE_HALF_OF_ONE(hrcp, h2rcp, 1 / x)
NPUSCOPE_HALF_OF_ONE(__habs, __habsx2, fabsf(x))
NPUSCOPE_HALF_OF_ONE(__hneg, __hnegx2, -x)

#define NPUSCOPE_HALF_OF_TWO(name, pair_name, result)                                               \
    template <int F> NPUSCOPE_NARROW name(NPUSCOPE_NARROW a, npuscope::Same<NPUSCOPE_NARROW> b) { return result; } \
    template <int F> NPUSCOPE_PAIR pair_name(NPUSCOPE_PAIR a, NPUSCOPE_PAIR b) { return {name(a.x, b.x), name(a.y, b.y)}; }
NPUSCOPE_HALF_OF_TWO(__hadd, __haddx2, a + b) NPUSCOPE_HALF_OF_TWO(__hsub, __hsubx2, a - b)
NPUSCOPE_HALF_OF_TWO(__hmul, __hmulx2, a * b) NPUSCOPE_HALF_OF_TWO(__hdiv, __hdivx2, a / b)
NPUSCOPE_HALF_OF_TWO(__hmax, __hmaxx2, npuscope::simt::larger(a, b))
NPUSCOPE_HALF_OF_TWO(__hmin, __hminx2, npuscope::simt::smaller(a, b))
NPUSCOPE_HALF_OF_TWO(__hmax_nan, __hmaxx2_nan, a != a ? a : b != b ? b : __hmax(a, b))
NPUSCOPE_HALF_OF_TWO(__hmin_nan, __hminx2_nan, a != a ? a : b != b ? b : __hmin(a, b))

template <int F>
NPUSCOPE_NARROW __hfma(NPUSCOPE_NARROW a, npuscope::Same<NPUSCOPE_NARROW> b, npuscope::Same<NPUSCOPE_NARROW> c) {
    return double(float(a)) * float(b) + float(c);
}
template <int F>
NPUSCOPE_NARROW __hfma_relu(NPUSCOPE_NARROW a, NPUSCOPE_NARROW b, NPUSCOPE_NARROW c) {
    return __hmax_nan(__hfma(a, b, c), 0);
}
template <int F>
NPUSCOPE_PAIR __hfmax2(NPUSCOPE_PAIR a, NPUSCOPE_PAIR b, NPUSCOPE_PAIR c) {
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
template <int F>
NPUSCOPE_PAIR __hfmax2_relu(NPUSCOPE_PAIR a, NPUSCOPE_PAIR b, NPUSCOPE_PAIR c) {
    return {__hfma_relu(a.x, b.x, c.x), __hfma_relu(a.y, b.y, c.y)};
}
template <int F>
NPUSCOPE_PAIR __hcmadd(NPUSCOPE_PAIR a, NPUSCOPE_PAIR b, NPUSCOPE_PAIR c) {
    return {__hfma(-a.y, b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};
}

template <int F> bool __hisnan(NPUSCOPE_NARROW a) { return a != a; }
template <int F> bool __hisinf(NPUSCOPE_NARROW a) { return __builtin_isinf(float(a)); }
template <int F> NPUSCOPE_PAIR __isnanx2(NPUSCOPE_PAIR a) { return {int(a.x != a.x), int(a.y != a.y)}; }

#define NPUSCOPE_HALF_TEST(name, result)                                                                    \
    template <int F> bool __h##name(NPUSCOPE_NARROW a, npuscope::Same<NPUSCOPE_NARROW> b) { return result; } \
    template <int F> bool __hb##name##x2(NPUSCOPE_PAIR a, NPUSCOPE_PAIR b) {                                \
        return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                                  \
    }                                                                                                       \
    template <int F> NPUSCOPE_PAIR __h##name##x2(NPUSCOPE_PAIR a, NPUSCOPE_PAIR b) {                        \
        return {int(__h##name(a.x, b.x)), int(__h##name(a.y, b.y))};                                        \
    }                                                                                                       \
    template <int F> unsigned __h##name##x2_mask(NPUSCOPE_PAIR a, NPUSCOPE_PAIR b) {                        \
        return 0xFFFFu * __h##name(a.x, b.x) | 0xFFFF0000u * __h##name(a.y, b.y);                           \
    }
// With a NaN, those that end in `u` are true and the others false.
#define NPUSCOPE_HALF_TESTS(name, op)                        \
    NPUSCOPE_HALF_TEST(name, a == a && b == b && a op b)     \
    NPUSCOPE_HALF_TEST(name##u, a != a || b != b || a op b)
NPUSCOPE_HALF_TESTS(eq, ==) NPUSCOPE_HALF_TESTS(ne, !=) NPUSCOPE_HALF_TESTS(le, <=)
NPUSCOPE_HALF_TESTS(ge, >=) NPUSCOPE_HALF_TESTS(lt, <) NPUSCOPE_HALF_TESTS(gt, >)

template <int F> float __low2float(NPUSCOPE_PAIR a) { return a.x; }
template <int F> float __high2float(NPUSCOPE_PAIR a) { return a.y; }
template <int F> NPUSCOPE_PAIR __lowhigh2highlow(NPUSCOPE_PAIR a) { return {a.y, a.x}; }

#define NPUSCOPE_PAIRS(name, T, Pair)                                                                 \
    inline T __ushort_as_##name(unsigned short bits) { return __builtin_bit_cast(T, bits); }          \
    inline Pair make_##name##2(T x, T y) { return {x, y}; }                                           \
    inline Pair __halves2##name##2(T x, T y) { return {x, y}; }                                       \
    inline Pair __floats2##name##2_rn(float x, float y) { return __float22##name##2_rn(float2{x, y}); } \
    inline float2 __##name##22float2(Pair a) { return {a.x, a.y}; }                                   \
    inline T __low2##name(Pair a) { return a.x; }                                                     \
    inline T __high2##name(Pair a) { return a.y; }                                                    \
    inline Pair __low2##name##2(Pair a) { return {a.x, a.x}; }                                        \
    inline Pair __high2##name##2(Pair a) { return {a.y, a.y}; }                                       \
    inline Pair __lows2##name##2(Pair a, Pair b) { return {a.x, b.x}; }                               \
    inline Pair __highs2##name##2(Pair a, Pair b) { return {a.y, b.y}; }
NPUSCOPE_PAIRS(half, half, half2) NPUSCOPE_PAIRS(bfloat16, bfloat16_t, bfloat16x2_t)
inline bfloat16x2_t __bfloat162bfloat162(bfloat16_t x) { return {x, x}; }
inline bfloat16x2_t __float2bfloat162_rn(float x) { return __floats2bfloat162_rn(x, x); }

#define ASCRT_INF_FP16 __ushort_as_half(0x7C00)
#define ASCRT_MAX_NORMAL_FP16 __ushort_as_half(0x7BFF)
#define ASCRT_MIN_DENORM_FP16 __ushort_as_half(1)
#define ASCRT_NAN_FP16 __ushort_as_half(0x7FFF)
#define ASCRT_NEG_ZERO_FP16 half(-0.0f)
#define ASCRT_ONE_FP16 half(1)
#define ASCRT_ZERO_FP16 half(0)
#define ASCRT_INF_BF16 __ushort_as_bfloat16(0x7F80)
#define ASCRT_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7F7F)
#define ASCRT_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define ASCRT_NAN_BF16 __ushort_as_bfloat16(0x7FFF)
#define ASCRT_NEG_ZERO_BF16 bfloat16_t(-0.0f)
#define ASCRT_ONE_BF16 bfloat16_t(1)
#define ASCRT_ZERO_BF16 bfloat16_t(0)
