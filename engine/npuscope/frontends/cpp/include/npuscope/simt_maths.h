// SIMT's maths, by its C names and in AscendC::Simt. As templates, the C names give way to <cmath>.
#pragma once

#include "npuscope/simt_casts.h"
#include "npuscope/simt_special.h"

#define NPUSCOPE_C(Result, name, ...) template <typename... None> Result name(__VA_ARGS__, None...)

#define NPUSCOPE_OF_ONE(name, Name, result)                                    \
    NPUSCOPE_C(float, name, float x) { return result; }                        \
    namespace AscendC::Simt {                                                  \
    template <typename T> T Name(T x) { return T(::name(float(x))); }          \
    }
#define NPUSCOPE_OF_TWO(name, Name, result)                                                     \
    NPUSCOPE_C(float, name, float x, float y) { return result; }                                \
    namespace AscendC::Simt {                                                                   \
    template <typename T> T Name(T x, npuscope::Same<T> y) { return T(::name(float(x), float(y))); } \
    }
#define NPUSCOPE_LIBM(name, Name) NPUSCOPE_OF_ONE(name, Name, __builtin_##name(x))
#define NPUSCOPE_LIBM_2(name, Name) NPUSCOPE_OF_TWO(name, Name, __builtin_##name(x, y))

NPUSCOPE_LIBM(truncf, Trunc) NPUSCOPE_LIBM(roundf, Round) NPUSCOPE_LIBM(rintf, Rint) NPUSCOPE_LIBM(floorf, Floor)
NPUSCOPE_LIBM(ceilf, Ceil) NPUSCOPE_LIBM(nearbyintf, NearbyInt) NPUSCOPE_LIBM(sqrtf, Sqrt) NPUSCOPE_LIBM(cbrtf, Cbrt)
NPUSCOPE_LIBM(logf, Log) NPUSCOPE_LIBM(log2f, Log2) NPUSCOPE_LIBM(log10f, Log10) NPUSCOPE_LIBM(log1pf, Log1p)
NPUSCOPE_LIBM(logbf, Logb) NPUSCOPE_LIBM(expf, Exp) NPUSCOPE_LIBM(exp2f, Exp2) NPUSCOPE_LIBM(expm1f, Expm1)
NPUSCOPE_LIBM(sinf, Sin) NPUSCOPE_LIBM(cosf, Cos) NPUSCOPE_LIBM(tanf, Tan) NPUSCOPE_LIBM(asinf, Asin)
NPUSCOPE_LIBM(acosf, Acos) NPUSCOPE_LIBM(atanf, Atan) NPUSCOPE_LIBM(sinhf, Sinh) NPUSCOPE_LIBM(coshf, Cosh)
NPUSCOPE_LIBM(tanhf, Tanh) NPUSCOPE_LIBM(asinhf, Asinh) NPUSCOPE_LIBM(acoshf, Acosh) NPUSCOPE_LIBM(atanhf, Atanh)
NPUSCOPE_LIBM(erff, Erf) NPUSCOPE_LIBM(erfcf, Erfc) NPUSCOPE_LIBM(tgammaf, Tgamma) NPUSCOPE_LIBM(lgammaf, Lgamma)
NPUSCOPE_LIBM_2(fdimf, Fdim) NPUSCOPE_LIBM_2(fmodf, Mod) NPUSCOPE_LIBM_2(remainderf, Remainder)
NPUSCOPE_LIBM_2(copysignf, CopySign) NPUSCOPE_LIBM_2(nextafterf, NextAfter) NPUSCOPE_LIBM_2(atan2f, Atan2)
NPUSCOPE_LIBM_2(hypotf, Hypot) NPUSCOPE_LIBM_2(powf, Pow)

// Not every compiler has these built in, and their own names must stay free.
namespace npuscope::simt {
float bessel_j(int, float) noexcept __asm__("jnf");
float bessel_y(int, float) noexcept __asm__("ynf");
}

NPUSCOPE_OF_ONE(j0f, J0, npuscope::simt::bessel_j(0, x)) NPUSCOPE_OF_ONE(j1f, J1, npuscope::simt::bessel_j(1, x))
NPUSCOPE_OF_ONE(y0f, Y0, npuscope::simt::bessel_y(0, x)) NPUSCOPE_OF_ONE(y1f, Y1, npuscope::simt::bessel_y(1, x))
NPUSCOPE_OF_ONE(rsqrtf, Rsqrt, 1 / __builtin_sqrt(x)) NPUSCOPE_OF_ONE(rcbrtf, Rcbrt, 1 / __builtin_cbrt(x))
NPUSCOPE_OF_ONE(exp10f, Exp10, __builtin_pow(10, x))
NPUSCOPE_OF_ONE(sinpif, Sinpi, npuscope::simt::sinpi(x)) NPUSCOPE_OF_ONE(cospif, Cospi, npuscope::simt::cospi(x))
NPUSCOPE_OF_ONE(tanpif, Tanpi, npuscope::simt::sinpi(x) / npuscope::simt::cospi(x))
NPUSCOPE_OF_ONE(erfinvf, Erfinv, npuscope::simt::erfinv(x)) NPUSCOPE_OF_ONE(erfcxf, Erfcx, npuscope::simt::erfcx(x))
NPUSCOPE_OF_ONE(erfcinvf, Erfcinv, npuscope::simt::erfcinv(x))
NPUSCOPE_OF_ONE(normcdff, Normcdf, __builtin_erfc(-x / npuscope::simt::ROOT_2) / 2)
NPUSCOPE_OF_ONE(cyl_bessel_i0f, CylBesselI0, npuscope::simt::bessel_i(0, x))
NPUSCOPE_OF_ONE(cyl_bessel_i1f, CylBesselI1, npuscope::simt::bessel_i(1, x))
NPUSCOPE_OF_TWO(rhypotf, Rhypot, 1 / __builtin_hypot(x, y))

NPUSCOPE_C(float, normcdfinvf, float x) { return -npuscope::simt::ROOT_2 * npuscope::simt::erfcinv(2.0 * x); }
NPUSCOPE_C(float, fabsf, float x) { return __builtin_fabsf(x); }
NPUSCOPE_C(float, fmaf, float x, float y, float z) { return __builtin_fmaf(x, y, z); }
NPUSCOPE_C(float, fmaxf, float x, float y) { return npuscope::simt::larger(x, y); }
NPUSCOPE_C(float, fminf, float x, float y) { return npuscope::simt::smaller(x, y); }
NPUSCOPE_C(float, fdividef, float x, float y) { return x / y; }
NPUSCOPE_C(float, ldexpf, float x, int n) { return __builtin_ldexpf(x, n); }
NPUSCOPE_C(float, scalbnf, float x, int n) { return __builtin_scalbnf(x, n); }
NPUSCOPE_C(float, scalblnf, float x, long n) { return __builtin_scalblnf(x, n); }
NPUSCOPE_C(float, jnf, int n, float x) { return npuscope::simt::bessel_j(n, x); }
NPUSCOPE_C(float, ynf, int n, float x) { return npuscope::simt::bessel_y(n, x); }
NPUSCOPE_C(float, norm3df, float a, float b, float c) { return npuscope::simt::norm(a, b, c); }
NPUSCOPE_C(float, rnorm3df, float a, float b, float c) { return 1 / npuscope::simt::norm(a, b, c); }
NPUSCOPE_C(float, norm4df, float a, float b, float c, float d) { return npuscope::simt::norm(a, b, c, d); }
NPUSCOPE_C(float, rnorm4df, float a, float b, float c, float d) { return 1 / npuscope::simt::norm(a, b, c, d); }
NPUSCOPE_C(float, normf, int n, const float* parts) { return npuscope::simt::norm_of(n, parts); }
NPUSCOPE_C(float, rnormf, int n, const float* parts) { return 1 / npuscope::simt::norm_of(n, parts); }
NPUSCOPE_C(int, ilogbf, float x) { return __builtin_ilogbf(x); }
NPUSCOPE_C(long, lrintf, float x) { return __float2ll_rn(x); }
NPUSCOPE_C(long, lroundf, float x) { return __float2ll_rna(x); }
NPUSCOPE_C(long long, llrintf, float x) { return __float2ll_rn(x); }
NPUSCOPE_C(long long, llroundf, float x) { return __float2ll_rna(x); }
NPUSCOPE_C(bool, isnan, float x) { return x != x; }
NPUSCOPE_C(bool, isinf, float x) { return __builtin_isinf(x); }
NPUSCOPE_C(bool, isfinite, float x) { return __builtin_isfinite(x); }
NPUSCOPE_C(int, signbit, float x) { return __builtin_signbit(x) != 0; }
NPUSCOPE_C(long, labs, long x) { return x < 0 ? -x : x; }
NPUSCOPE_C(long long, llabs, long long x) { return x < 0 ? -x : x; }

// The build gives a kernel these whatever it includes: see simt.py.
namespace npuscope::simt {
inline void sincosf(float x, float* sine, float* cosine) { *sine = __builtin_sinf(x), *cosine = __builtin_cosf(x); }
inline void sincospif(float x, float* sine, float* cosine) { *sine = sinpi(x), *cosine = cospi(x); }
inline float modff(float x, float* whole) {
    float own, rest = __builtin_modff(x, &own);
    return *whole = own, rest;
}
inline float frexpf(float x, int* exponent) {
    int own;
    float rest = __builtin_frexpf(x, &own);
    return *exponent = own, rest;
}
inline float remquof(float x, float y, int* quotient) {
    int own = 0;
    float rest = __builtin_remquof(x, y, &own);
    return *quotient = own, rest;
}
}  // namespace npuscope::simt

inline float __fdividef(float x, float y) { return x / y; }
inline float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }

inline long long llmax(long long x, long long y) { return x < y ? y : x; }
inline long long llmin(long long x, long long y) { return y < x ? y : x; }
inline unsigned long long ullmax(unsigned long long x, unsigned long long y) { return x < y ? y : x; }
inline unsigned long long ullmin(unsigned long long x, unsigned long long y) { return y < x ? y : x; }
inline unsigned umax(unsigned x, unsigned y) { return x < y ? y : x; }
inline unsigned umin(unsigned x, unsigned y) { return y < x ? y : x; }
inline int __mulhi(int x, int y) { return int64_t(x) * y >> 32; }
inline unsigned __umulhi(unsigned x, unsigned y) { return uint64_t(x) * y >> 32; }
inline long long __mul64hi(long long x, long long y) { return __int128(x) * y >> 64; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) { return __uint128_t(x) * y >> 64; }
inline long long __mul_i32toi64(int x, int y) { return int64_t(x) * y; }
inline unsigned long long __mul_i32toi64(unsigned x, unsigned y) { return uint64_t(x) * y; }
inline int __mul24(int x, int y) { return (x << 8 >> 8) * (y << 8 >> 8); }
inline unsigned __umul24(unsigned x, unsigned y) { return (x & 0xFFFFFF) * (y & 0xFFFFFF); }
inline unsigned __sad(int x, int y, unsigned z) { return (x < y ? y - x : x - y) + z; }
inline unsigned __usad(unsigned x, unsigned y, unsigned z) { return (x < y ? y - x : x - y) + z; }
inline int __hadd(int x, int y) { return (int64_t(x) + y) >> 1; }
inline int __rhadd(int x, int y) { return (int64_t(x) + y + 1) >> 1; }
inline unsigned __uhadd(unsigned x, unsigned y) { return (uint64_t(x) + y) >> 1; }
inline unsigned __urhadd(unsigned x, unsigned y) { return (uint64_t(x) + y + 1) >> 1; }
template <typename T> int __popc(T x) { return __builtin_popcountll(std::make_unsigned_t<T>(x)); }
template <typename T> int __ffs(T x) { return __builtin_ffsll(x); }
template <typename T>
int __clz(T x) {
    return x ? __builtin_clzll(std::make_unsigned_t<T>(x)) - 64 + 8 * sizeof(T) : 8 * sizeof(T);
}
template <typename T>
T __brev(T x) {
    T reversed = 0;
    for (size_t bit = 0; bit < 8 * sizeof(T); ++bit) reversed = reversed << 1 | (x >> bit & 1);
    return reversed;
}
inline unsigned __byte_perm(unsigned x, unsigned y, unsigned picks) {
    unsigned picked = 0;
    for (int byte = 0; byte < 4; ++byte) picked |= ((uint64_t(y) << 32 | x) >> 8 * (picks >> 4 * byte & 7) & 0xFF) << 8 * byte;
    return picked;
}

namespace AscendC::Simt {

template <typename T> T Abs(T x) { return x <= T(0) ? T(T(0) - x) : x; }
template <typename T> T Max(T x, npuscope::Same<T> y) { return npuscope::simt::larger(x, y); }
template <typename T> T Min(T x, npuscope::Same<T> y) { return npuscope::simt::smaller(x, y); }
template <typename T> bool IsNan(T x) { return x != x; }
template <typename T> bool IsInf(T x) { return __builtin_isinf(float(x)); }
template <typename T> bool IsFinite(T x) { return __builtin_isfinite(float(x)); }
template <typename T> int Ilogb(T x) { return ::ilogbf(x); }
template <typename T> T Brev(T x) { return __brev(x); }
template <typename T> int32_t Clz(T x) { return __clz(x); }
template <typename T> int32_t Popc(T x) { return __popc(x); }
template <typename T> int32_t Ffs(T x) { return __ffs(x); }
template <typename T> T BytePerm(T x, T y, T picks) { return __byte_perm(x, y, picks); }
template <typename T> void Sincos(T x, T& sine, T& cosine) { sine = Sin(x), cosine = Cos(x); }
template <typename T> void Sincospi(T x, T& sine, T& cosine) { sine = Sinpi(x), cosine = Cospi(x); }
template <typename T> T Norm3d(T a, T b, T c) { return norm3df(a, b, c); }
template <typename T> T Rnorm3d(T a, T b, T c) { return rnorm3df(a, b, c); }
template <typename T> T Norm4d(T a, T b, T c, T d) { return norm4df(a, b, c, d); }
template <typename T> T Rnorm4d(T a, T b, T c, T d) { return rnorm4df(a, b, c, d); }
template <typename N, typename T> T Norm(N n, T* parts) { return normf(n, parts); }
template <typename N, typename T> T Rnorm(N n, T* parts) { return rnormf(n, parts); }
template <typename N, typename T> T Jn(N n, T x) { return ::jnf(n, x); }
template <typename N, typename T> T Yn(N n, T x) { return ::ynf(n, x); }
template <typename T, typename N> T Ldexp(T x, N n) { return ::scalblnf(x, n); }
template <typename T, typename N> T ScaLbn(T x, N n) { return ::scalblnf(x, n); }
template <typename T, typename N> T Frexp(T x, N& exponent) { return npuscope::simt::frexpf(x, &exponent); }
template <typename T, typename N> T RemQuo(T x, T y, N* quotient) { return npuscope::simt::remquof(x, y, quotient); }

template <typename T>
T Fma(T x, T y, T z) {
    if constexpr (std::is_same_v<T, float>) return __builtin_fmaf(x, y, z);
    else return __hfma(x, y, z);
}
template <typename T>
T MulHi(T x, T y) {
    return std::conditional_t<std::is_signed_v<T>, __int128, __uint128_t>(x) * y >> 8 * sizeof(T);
}
template <typename T>
T UintDiv(T dividend, npuscope::Same<T> magic, npuscope::Same<T> shift) {
    return T(dividend + MulHi(dividend, magic)) >> shift;
}

}  // namespace AscendC::Simt

#define ASCRT_INF_F __builtin_inff()
#define ASCRT_NAN_F __int_as_float(0x7FFFFFFF)
#define ASCRT_MIN_DENORM_F 0x1p-149f
#define ASCRT_MAX_NORMAL_F 0x1.fffffep127f
#define ASCRT_NORM_HUGE_F ASCRT_MAX_NORMAL_F
#define ASCRT_NEG_ZERO_F (-0.0f)
#define ASCRT_ZERO_F 0.0f
#define ASCRT_ONE_F 1.0f
#define ASCRT_THIRD_F (1.0f / 3)
#define ASCRT_SQRT_TWO_F float(::npuscope::simt::ROOT_2)
#define ASCRT_SQRT_HALF_F (ASCRT_SQRT_TWO_F / 2)
#define ASCRT_SQRT_HALF_HI_F ASCRT_SQRT_HALF_F
#define ASCRT_SQRT_HALF_LO_F float(::npuscope::simt::ROOT_2 / 2 - ASCRT_SQRT_HALF_F)
#define ASCRT_PI_F float(::npuscope::simt::PI)
#define ASCRT_PIO2_F (ASCRT_PI_F / 2)
#define ASCRT_PIO4_F (ASCRT_PI_F / 4)
#define ASCRT_3PIO4_F float(0.75 * ::npuscope::simt::PI)
#define ASCRT_2_OVER_PI_F float(2 / ::npuscope::simt::PI)
#define ASCRT_SQRT_2_OVER_PI_F 0.7978845608f
#define ASCRT_L2E_F 1.4426950409f
#define ASCRT_L2T_F 3.3219280949f
#define ASCRT_LG2_F 0.3010299957f
#define ASCRT_LGE_F 0.4342944819f
#define ASCRT_LN2_F 0.6931471806f
#define ASCRT_LNT_F 2.3025850930f
#define ASCRT_LNPI_F 1.1447298858f
#define ASCRT_TWO_TO_M126_F 0x1p-126f
#define ASCRT_TWO_TO_126_F 0x1p126f
#define ASCRT_TWO_TO_23_F 0x1p23f
#define ASCRT_TWO_TO_24_F 0x1p24f
#define ASCRT_TWO_TO_31_F 0x1p31f
#define ASCRT_TWO_TO_32_F 0x1p32f
#define ASCRT_PIO8_F (ASCRT_PI_F / 8)
#define ASCRT_2OPI_F ASCRT_2_OVER_PI_F
#define ASCRT_SCALAR_LN2_F ASCRT_LN2_F
#define ASCRT_MINUS_PIO2_HI_F (-ASCRT_PIO2_F)
#define ASCRT_MINUS_PIO2_LO_F float(ASCRT_PIO2_F - ::npuscope::simt::PI / 2)
#define ASCRT_TRIG_PLOSS_F 105615.0f
#define ASCRT_REMQUO_BITS_F 3u
#define ASCRT_REMQUO_MASK_F 7u
#define ASCRT_NEG_SIGN_BIT_U (1u << 31)
#define ASCRT_EXP_BIT_FLOAT_U (0xFFu << 23)
#define ASCRT_MAN_BIT_FLOAT_U ((1u << 23) - 1)
#define ASCRT_INF_U ASCRT_EXP_BIT_FLOAT_U
#define ASCRT_INT32_INF_S int(ASCRT_INF_U)
#define ASCRT_MIN_VAL_S ASCRT_NEG_SIGN_BIT_U
#define ASCRT_MAX_VAL_S int(~ASCRT_NEG_SIGN_BIT_U)
