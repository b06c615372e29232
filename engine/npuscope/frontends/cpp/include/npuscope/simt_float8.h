// SIMT's pairs of 8-bit floats. They round as Cast does on registers: see machine/units/cast_small.py.
#pragma once

#include "npuscope/simt_casts.h"

using float8_e4m3x2_t = npuscope::simt::Two<fp8_e4m3fn_t>;
using float8_e5m2x2_t = npuscope::simt::Two<fp8_e5m2_t>;
using hifloat8x2_t = npuscope::simt::Two<hifloat8_t>;

enum __asc_fp8_interpretation_t { __ASC_E4M3, __ASC_E5M2 };
enum __asc_saturation_t { __ASC_NOSAT, __ASC_SATFINITE };
using __asc_fp8x2_storage_t = unsigned short;

#define NPUSCOPE_TO_HIFLOAT(name, From)                                                                         \
    NPUSCOPE_CONVERSION(name##_rna, From, hifloat8_t, CAST_ROUND, false)                                        \
    NPUSCOPE_CONVERSION(name##_rna_sat, From, hifloat8_t, CAST_ROUND, true)                                     \
    NPUSCOPE_CONVERSION(name##_rh, From, hifloat8_t, CAST_HYBRID, false)                                        \
    NPUSCOPE_CONVERSION(name##_rh_sat, From, hifloat8_t, CAST_HYBRID, true)
NPUSCOPE_TO_HIFLOAT(__float22hif82, float2) NPUSCOPE_TO_HIFLOAT(__half22hif82, half2)
NPUSCOPE_CONVERSION(__hif822float2, hifloat8x2_t, float, CAST_RINT, false)
NPUSCOPE_CONVERSION(__hif822half2, hifloat8x2_t, half, CAST_RINT, false)
NPUSCOPE_CONVERSION(__e4m3x22float2, float8_e4m3x2_t, float, CAST_RINT, false)
NPUSCOPE_CONVERSION(__e5m2x22float2, float8_e5m2x2_t, float, CAST_RINT, false)

template <typename Packed = __asc_fp8x2_storage_t>
Packed __asc_cvt_float2_to_fp8x2(npuscope::Same<float2> given, __asc_saturation_t saturates,
                                 __asc_fp8_interpretation_t kind) {
    auto packed = [&](auto type) {
        auto pair = npuscope::simt::converted<decltype(type)>(given, AscendC::RoundMode::CAST_RINT, saturates);
        return Packed(pair.x.data | pair.y.data << 8);
    };
    return kind == __ASC_E4M3 ? packed(fp8_e4m3fn_t()) : packed(fp8_e5m2_t());
}
