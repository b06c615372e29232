// How exactly the 950 works out Div, Exp and their kin. Results here are correctly rounded, so all that a
// choice changes is whether subnormals are kept.
#pragma once

#define NPUSCOPE_DEFINE(Name, DEFAULT, ...)        \
    enum class Name##Algo{INTRINSIC, __VA_ARGS__}; \
    struct Name##Config {                          \
        Name##Algo algo = Name##Algo::INTRINSIC;   \
    };                                             \
    constexpr Name##Config DEFAULT;

namespace AscendC {

NPUSCOPE_DEFINE(Exp, DEFAULT_EXP_CONFIG, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
NPUSCOPE_DEFINE(Ln, DEFAULT_LN_CONFIG, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
NPUSCOPE_DEFINE(Log, DEFAULT_Log_CONFIG, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
NPUSCOPE_DEFINE(Log2, DEFAULT_Log2_CONFIG, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
NPUSCOPE_DEFINE(Log10, DEFAULT_Log10_CONFIG, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
NPUSCOPE_DEFINE(Reciprocal, DEFAULT_RECIPROCAL_CONFIG, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
NPUSCOPE_DEFINE(Div, DEFAULT_DIV_CONFIG, DIFF_COMPENSATION, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_TRUE,
                PRECISION_0ULP_FTZ_FALSE, PRECISION_1ULP_FTZ_FALSE)
NPUSCOPE_DEFINE(Sqrt, DEFAULT_SQRT_CONFIG, FAST_INVERSE, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE,
                PRECISION_1ULP_FTZ_FALSE)
NPUSCOPE_DEFINE(Rsqrt, DEFAULT_RSQRT_CONFIG, FAST_INVERSE, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE,
                PRECISION_1ULP_FTZ_FALSE)

}  // namespace AscendC

#undef NPUSCOPE_DEFINE

namespace npuscope {

template <typename Algo>
constexpr bool keeps_subnormals(Algo algo) {
    return algo > Algo::PRECISION_1ULP_FTZ_TRUE;
}
constexpr bool keeps_subnormals(AscendC::DivAlgo algo) {
    return algo >= AscendC::DivAlgo::PRECISION_0ULP_FTZ_FALSE;
}

}  // namespace npuscope
