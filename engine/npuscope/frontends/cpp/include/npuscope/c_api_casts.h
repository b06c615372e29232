// The C API's casts between registers. A name says the types, the rounding, `_sat`, and from `_v2` the layout.
#pragma once

#include "npuscope/register_intrinsics.h"

#define NPUSCOPE_CAST(name, From, To, MODE, SAT, LAYOUT)                                          \
    template <typename R>                                                                         \
    void name(AscendC::Reg::RegTensor<To>& dst, R&& src, const vector_bool& mask) {               \
        using namespace AscendC::Reg;                                                             \
        RegTensor<From>& lanes = src;                                                             \
        npuscope::cast_register<RegLayout::LAYOUT, SatMode::SAT, false, AscendC::RoundMode::CAST_##MODE>(dst, lanes, mask); \
    }
#define NPUSCOPE_IN_1(name, ...) NPUSCOPE_CAST(name, __VA_ARGS__, ZERO)
#define NPUSCOPE_IN_2(name, ...) NPUSCOPE_IN_1(name, __VA_ARGS__) NPUSCOPE_CAST(name##_v2, __VA_ARGS__, ONE)
#define NPUSCOPE_IN_4(name, ...) \
    NPUSCOPE_IN_2(name, __VA_ARGS__) NPUSCOPE_CAST(name##_v3, __VA_ARGS__, TWO) NPUSCOPE_CAST(name##_v4, __VA_ARGS__, THREE)

#define NPUSCOPE_PLAIN(name, layouts, ...) NPUSCOPE_IN_##layouts(name, __VA_ARGS__, UNKNOWN)
#define NPUSCOPE_SATURATING(name, layouts, ...) \
    NPUSCOPE_IN_##layouts(name, __VA_ARGS__, NO_SAT) NPUSCOPE_IN_##layouts(name##_sat, __VA_ARGS__, SAT)
#define NPUSCOPE_ROUNDING(KIND, name, ...)                                                            \
    NPUSCOPE_##KIND(name##_rn, __VA_ARGS__, RINT) NPUSCOPE_##KIND(name##_rna, __VA_ARGS__, ROUND)     \
    NPUSCOPE_##KIND(name##_rd, __VA_ARGS__, FLOOR) NPUSCOPE_##KIND(name##_ru, __VA_ARGS__, CEIL)      \
    NPUSCOPE_##KIND(name##_rz, __VA_ARGS__, TRUNC)

NPUSCOPE_ROUNDING(SATURATING, asc_float2half, 2, float, half)
NPUSCOPE_SATURATING(asc_float2half_ro, 2, float, half, ODD)
NPUSCOPE_ROUNDING(SATURATING, asc_float2bfloat16, 2, float, bfloat16_t)
NPUSCOPE_ROUNDING(SATURATING, asc_float2int16, 2, float, int16_t)
NPUSCOPE_ROUNDING(SATURATING, asc_float2int32, 1, float, int32_t)
NPUSCOPE_ROUNDING(SATURATING, asc_float2int64, 2, float, int64_t)
NPUSCOPE_SATURATING(asc_float2e4m3_rn, 4, float, fp8_e4m3fn_t, RINT)
NPUSCOPE_SATURATING(asc_float2e5m2_rn, 4, float, fp8_e5m2_t, RINT)
NPUSCOPE_SATURATING(asc_float2hif8_rna, 4, float, hifloat8_t, ROUND)
NPUSCOPE_SATURATING(asc_float2hif8_rh, 4, float, hifloat8_t, HYBRID)

NPUSCOPE_PLAIN(asc_half2float, 2, half, float, NONE)
NPUSCOPE_ROUNDING(PLAIN, asc_half2bfloat16, 1, half, bfloat16_t)
NPUSCOPE_ROUNDING(SATURATING, asc_half2int4x2, 4, half, int4x2_t)
NPUSCOPE_ROUNDING(SATURATING, asc_half2int8, 2, half, int8_t)
NPUSCOPE_ROUNDING(SATURATING, asc_half2uint8, 2, half, uint8_t)
NPUSCOPE_ROUNDING(SATURATING, asc_half2int16, 1, half, int16_t)
NPUSCOPE_ROUNDING(PLAIN, asc_half2int32, 2, half, int32_t)
NPUSCOPE_SATURATING(asc_half2hif8_rna, 2, half, hifloat8_t, ROUND)
NPUSCOPE_SATURATING(asc_half2hif8_rh, 2, half, hifloat8_t, HYBRID)

NPUSCOPE_PLAIN(asc_bfloat162float, 2, bfloat16_t, float, NONE)
NPUSCOPE_ROUNDING(SATURATING, asc_bfloat162half, 1, bfloat16_t, half)
NPUSCOPE_ROUNDING(SATURATING, asc_bfloat162int32, 2, bfloat16_t, int32_t)
NPUSCOPE_ROUNDING(PLAIN, asc_bfloat162e2m1x2, 4, bfloat16_t, fp4x2_e2m1_t)
NPUSCOPE_ROUNDING(PLAIN, asc_bfloat162e1m2x2, 4, bfloat16_t, fp4x2_e1m2_t)

NPUSCOPE_PLAIN(asc_e4m32float, 4, fp8_e4m3fn_t, float, NONE)
NPUSCOPE_PLAIN(asc_e5m22float, 4, fp8_e5m2_t, float, NONE)
NPUSCOPE_PLAIN(asc_hif82float, 4, hifloat8_t, float, NONE)
NPUSCOPE_PLAIN(asc_hif82half, 2, hifloat8_t, half, NONE)
NPUSCOPE_PLAIN(asc_e2m1x22bfloat16, 4, fp4x2_e2m1_t, bfloat16_t, NONE)
NPUSCOPE_PLAIN(asc_e1m2x22bfloat16, 4, fp4x2_e1m2_t, bfloat16_t, NONE)

NPUSCOPE_PLAIN(asc_int4x22half, 4, int4x2_t, half, NONE)
NPUSCOPE_PLAIN(asc_int4x22bfloat16, 4, int4x2_t, bfloat16_t, NONE)
NPUSCOPE_PLAIN(asc_int4x22int16, 4, int4x2_t, int16_t, NONE)
NPUSCOPE_PLAIN(asc_int82half, 2, int8_t, half, NONE)
NPUSCOPE_PLAIN(asc_int82int16, 2, int8_t, int16_t, NONE)
NPUSCOPE_PLAIN(asc_int82int32, 4, int8_t, int32_t, NONE)
NPUSCOPE_PLAIN(asc_uint82half, 2, uint8_t, half, NONE)
NPUSCOPE_PLAIN(asc_uint82uint16, 2, uint8_t, uint16_t, NONE)
NPUSCOPE_PLAIN(asc_uint82uint32, 4, uint8_t, uint32_t, NONE)

NPUSCOPE_ROUNDING(PLAIN, asc_int162half, 1, int16_t, half)
NPUSCOPE_PLAIN(asc_int162float, 2, int16_t, float, NONE)
NPUSCOPE_PLAIN(asc_int162int32, 2, int16_t, int32_t, NONE)
NPUSCOPE_PLAIN(asc_int162uint32, 2, int16_t, uint32_t, NONE)
NPUSCOPE_SATURATING(asc_int162uint8, 2, int16_t, uint8_t, NONE)
NPUSCOPE_PLAIN(asc_uint162uint32, 2, uint16_t, uint32_t, NONE)
NPUSCOPE_SATURATING(asc_uint162uint8, 2, uint16_t, uint8_t, NONE)

NPUSCOPE_ROUNDING(PLAIN, asc_int322float, 1, int32_t, float)
NPUSCOPE_PLAIN(asc_int322int64, 2, int32_t, int64_t, NONE)
NPUSCOPE_SATURATING(asc_int322int16, 2, int32_t, int16_t, NONE)
NPUSCOPE_SATURATING(asc_int322uint16, 2, int32_t, uint16_t, NONE)
NPUSCOPE_SATURATING(asc_int322uint8, 4, int32_t, uint8_t, NONE)
NPUSCOPE_SATURATING(asc_uint322int16, 2, uint32_t, int16_t, NONE)
NPUSCOPE_SATURATING(asc_uint322uint16, 2, uint32_t, uint16_t, NONE)
NPUSCOPE_SATURATING(asc_uint322uint8, 4, uint32_t, uint8_t, NONE)
NPUSCOPE_ROUNDING(PLAIN, asc_int642float, 2, int64_t, float)
NPUSCOPE_SATURATING(asc_int642int32, 2, int64_t, int32_t, NONE)

#undef NPUSCOPE_ROUNDING
#undef NPUSCOPE_SATURATING
#undef NPUSCOPE_PLAIN
#undef NPUSCOPE_IN_4
#undef NPUSCOPE_IN_2
#undef NPUSCOPE_IN_1
#undef NPUSCOPE_CAST
