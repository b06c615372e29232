// The functions of SIMT's maths that the C library lacks, in double precision.
#pragma once

namespace npuscope::simt {

constexpr double PI = 3.14159265358979323846, ROOT_2 = 1.41421356237309504880;

// Exact at the multiples of a half.
inline double sinpi(double x) {
    double turn = __builtin_remainder(x, 2), size = __builtin_fabs(turn);
    return __builtin_copysign(__builtin_sin(PI * (size > 0.5 ? 1 - size : size)), size == 1 ? x : turn);
}
inline double cospi(double x) { return sinpi(0.5 - __builtin_fabs(__builtin_remainder(x, 2))); }

inline double erfcx(double x) {
    if (x < 25) return __builtin_exp(x * x) * __builtin_erfc(x);
    double step = 0.5 / (x * x);
    return (1 - step * (1 - 3 * step * (1 - 5 * step))) / (x * __builtin_sqrt(PI));
}

// By Newton's method on the logarithm, which is concave, and so converges from above.
inline double erfcinv(double y) {
    if (y > 1) return -erfcinv(2 - y);
    if (!(y > 0)) return y == 0 ? __builtin_inf() : __builtin_nan("");
    double goal = __builtin_log(y), x = __builtin_sqrt(__builtin_fabs(goal));
    for (int pass = 0; pass < 7; ++pass) x += (__builtin_log(__builtin_erfc(x)) - goal) * erfcx(x) * __builtin_sqrt(PI) / 2;
    return x;
}
inline double erfinv(double y) {
    double size = __builtin_fabs(y);
    return size < 1e-5 ? y * __builtin_sqrt(PI) / 2 : __builtin_copysign(erfcinv(1 - size), y);
}

// The modified Bessel function of order 0 or 1, by its series. Past 100 no float holds it.
inline double bessel_i(int order, double x) {
    double term = order ? x / 2 : 1, sum = term;
    if (__builtin_fabs(x) > 100) return term * __builtin_inf();
    for (int k = 1; __builtin_fabs(term) > 1e-12 * __builtin_fabs(sum); ++k) sum += term *= x * x / (4 * k * (k + order));
    return x == x ? sum : x;
}

template <typename... Parts>
double norm(Parts... parts) {
    double length = 0;
    return ((length = __builtin_hypot(length, parts)), ...);
}
inline double norm_of(int count, const float* parts) {
    double length = 0;
    for (int index = 0; index < count; ++index) length = __builtin_hypot(length, parts[index]);
    return length;
}

// A number wins over a NaN, and +0 is above -0.
template <typename T>
T larger(T a, T b) {
    if constexpr (std::is_integral_v<T>) return a < b ? b : a;
    else return a != a || a < b || (a == b && __builtin_signbit(float(a))) ? b : a;
}
template <typename T>
T smaller(T a, T b) {
    if constexpr (std::is_integral_v<T>) return b < a ? b : a;
    else return a != a || b < a || (a == b && __builtin_signbit(float(b))) ? b : a;
}

}  // namespace npuscope::simt
