// Tiling keys that encode a kernel's template arguments. templates.py reads the marks that these leave.
#pragma once

#include "npuscope/record.h"

#define ASCENDC_TPL_ARGS_DECL(op, ...) __npuscope_key__(__VA_ARGS__)
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) (bits, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_DECL(name, ...) (1, plain)
#define ASCENDC_TPL_DTYPE_DECL(name, ...) (8, plain)
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) (8, plain, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_DECL(name, ...) (8, plain)
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) (8, plain, npuscope_kernel_type)

// A selection matters here only if it names its own tiling struct or kernel type.
#define ASCENDC_TPL_SEL(...) __npuscope_selections__(__VA_ARGS__)
#define ASCENDC_TPL_ARGS_SEL(...) (__VA_ARGS__)
#define ASCENDC_TPL_UINT_SEL(name, ...) (name, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_SEL(name, ...) (name, ASCENDC_TPL_UI_LIST, __VA_ARGS__)
#define ASCENDC_TPL_DTYPE_SEL ASCENDC_TPL_BOOL_SEL
#define ASCENDC_TPL_FORMAT_SEL ASCENDC_TPL_BOOL_SEL
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL ASCENDC_TPL_BOOL_SEL
#define ASCENDC_TPL_DATATYPE_SEL ASCENDC_TPL_BOOL_SEL
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) (struct, __VA_ARGS__)
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) (npuscope_kernel_type, __VA_ARGS__)
#define ASCENDC_TPL_DETERMINISTIC_SEL(...)

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_AICORE 8
#define ASCENDC_TPL_VECTORCORE 9
#define ASCENDC_TPL_MIX_AICORE 10
#define ASCENDC_TPL_MIX_VECTOR_CORE 11
#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8

#define FORMAT_NCHW 0
#define FORMAT_NHWC 1
#define FORMAT_ND 2
#define FORMAT_NC1HWC0 3
#define FORMAT_FRACTAL_Z 4
#define FORMAT_C1HWNC0 9
#define FORMAT_NC1HWC0_C04 12
#define FORMAT_FRACTAL_Z_C04 13
#define FORMAT_CHWN 14
#define FORMAT_HWCN 16
#define FORMAT_C1HWNCoC0 25
#define FORMAT_NDHWC 27
#define FORMAT_FRACTAL_ZZ 28
#define FORMAT_FRACTAL_NZ 29
#define FORMAT_NCDHW 30
#define FORMAT_DHWCN 31
#define FORMAT_NDC1HWC0 32
#define FORMAT_FRACTAL_Z_3D 33
#define FORMAT_CN 34
#define FORMAT_NC 35
#define FORMAT_DHWNC 36
#define FORMAT_NCL 47
#define FORMAT_MAX 255

template <int number>
struct TypeFromId;
#define NPUSCOPE_DEFINE(number, T) template <> struct TypeFromId<number> { using type = T; };
NPUSCOPE_DEFINE(DT_FLOAT, float) NPUSCOPE_DEFINE(DT_FLOAT16, half) NPUSCOPE_DEFINE(DT_BF16, bfloat16_t)
NPUSCOPE_DEFINE(DT_INT8, int8_t) NPUSCOPE_DEFINE(DT_INT16, int16_t) NPUSCOPE_DEFINE(DT_INT32, int32_t)
NPUSCOPE_DEFINE(DT_UINT8, uint8_t) NPUSCOPE_DEFINE(DT_UINT16, uint16_t) NPUSCOPE_DEFINE(DT_UINT32, uint32_t)
NPUSCOPE_DEFINE(DT_INT64, int64_t) NPUSCOPE_DEFINE(DT_UINT64, uint64_t) NPUSCOPE_DEFINE(DT_DOUBLE, double)
NPUSCOPE_DEFINE(DT_BOOL, bool) NPUSCOPE_DEFINE(DT_INT4, int4b_t) NPUSCOPE_DEFINE(DT_HIFLOAT8, hifloat8_t)
NPUSCOPE_DEFINE(DT_FLOAT8_E4M3FN, fp8_e4m3fn_t) NPUSCOPE_DEFINE(DT_FLOAT8_E5M2, fp8_e5m2_t)
NPUSCOPE_DEFINE(DT_FLOAT8_E8M0, fp8_e8m0_t) NPUSCOPE_DEFINE(DT_FLOAT4_E2M1, fp4x2_e2m1_t)
NPUSCOPE_DEFINE(DT_FLOAT4_E1M2, fp4x2_e1m2_t)
#undef NPUSCOPE_DEFINE
