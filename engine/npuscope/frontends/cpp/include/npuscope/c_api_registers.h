// The C API's arithmetic, comparisons and plain loads and stores on the 950's registers.
#pragma once

#include "npuscope/registers.h"

#define NPUSCOPE_DEFINE(T) using vector_##T = AscendC::Reg::RegTensor<T>;
NPUSCOPE_DEFINE(int8_t) NPUSCOPE_DEFINE(int16_t) NPUSCOPE_DEFINE(int32_t) NPUSCOPE_DEFINE(int64_t)
NPUSCOPE_DEFINE(uint8_t) NPUSCOPE_DEFINE(uint16_t) NPUSCOPE_DEFINE(uint32_t) NPUSCOPE_DEFINE(uint64_t)
NPUSCOPE_DEFINE(half) NPUSCOPE_DEFINE(bfloat16_t) NPUSCOPE_DEFINE(float)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(bits) \
    inline vector_bool asc_update_mask_b##bits(uint32_t& count) { return plt_b##bits(count, POST_UPDATE); }
NPUSCOPE_DEFINE(8) NPUSCOPE_DEFINE(16) NPUSCOPE_DEFINE(32)
#undef NPUSCOPE_DEFINE

// These take their arguments in the order of the C++ call.
#define NPUSCOPE_DEFINE(name, ...)                        \
    template <typename... Arguments>                      \
    void name(Arguments&&... arguments) {           \
        using namespace AscendC::Reg;                     \
        AscendC::Reg::__VA_ARGS__(arguments...);          \
    }
NPUSCOPE_DEFINE(asc_abs, Abs) NPUSCOPE_DEFINE(asc_neg, Neg) NPUSCOPE_DEFINE(asc_relu, Relu) NPUSCOPE_DEFINE(asc_exp, Exp)
NPUSCOPE_DEFINE(asc_ln, Ln) NPUSCOPE_DEFINE(asc_sqrt, Sqrt) NPUSCOPE_DEFINE(asc_not, Not) NPUSCOPE_DEFINE(asc_and, And)
NPUSCOPE_DEFINE(asc_or, Or) NPUSCOPE_DEFINE(asc_xor, Xor) NPUSCOPE_DEFINE(asc_add, Add) NPUSCOPE_DEFINE(asc_sub, Sub)
NPUSCOPE_DEFINE(asc_mul, Mul) NPUSCOPE_DEFINE(asc_div, Div) NPUSCOPE_DEFINE(asc_max, Max) NPUSCOPE_DEFINE(asc_min, Min)
NPUSCOPE_DEFINE(asc_addc, AddC) NPUSCOPE_DEFINE(asc_subc, SubC) NPUSCOPE_DEFINE(asc_mull, Mull)
NPUSCOPE_DEFINE(asc_add_scalar, Adds) NPUSCOPE_DEFINE(asc_mul_scalar, Muls) NPUSCOPE_DEFINE(asc_max_scalar, Maxs)
NPUSCOPE_DEFINE(asc_min_scalar, Mins) NPUSCOPE_DEFINE(asc_leakyrelu, LeakyRelu) NPUSCOPE_DEFINE(asc_prelu, Prelu)
NPUSCOPE_DEFINE(asc_axpy, Axpy) NPUSCOPE_DEFINE(asc_abs_sub, AbsSub) NPUSCOPE_DEFINE(asc_select, Select)
NPUSCOPE_DEFINE(asc_shiftleft, ShiftLeft) NPUSCOPE_DEFINE(asc_shiftleft_scalar, ShiftLefts)
NPUSCOPE_DEFINE(asc_shiftright, ShiftRight) NPUSCOPE_DEFINE(asc_shiftright_scalar, ShiftRights)
NPUSCOPE_DEFINE(asc_duplicate, Duplicate) NPUSCOPE_DEFINE(asc_duplicate_scalar, Duplicate) NPUSCOPE_DEFINE(asc_arange, Arange)
NPUSCOPE_DEFINE(asc_intlv, Interleave) NPUSCOPE_DEFINE(asc_deintlv, DeInterleave) NPUSCOPE_DEFINE(asc_gather, Gather)
NPUSCOPE_DEFINE(asc_reduce_sum, ReduceSum) NPUSCOPE_DEFINE(asc_reduce_max, ReduceMax) NPUSCOPE_DEFINE(asc_reduce_min, ReduceMin)
NPUSCOPE_DEFINE(asc_load, Load) NPUSCOPE_DEFINE(asc_store, Store)
#define NPUSCOPE_COMPARE(name, MODE)                                    \
    NPUSCOPE_DEFINE(name, Compare<DefaultType, AscendC::CMPMODE::MODE>) \
    NPUSCOPE_DEFINE(name##_scalar, Compares<DefaultType, AscendC::CMPMODE::MODE>)
NPUSCOPE_COMPARE(asc_eq, EQ) NPUSCOPE_COMPARE(asc_ne, NE) NPUSCOPE_COMPARE(asc_lt, LT)
NPUSCOPE_COMPARE(asc_le, LE) NPUSCOPE_COMPARE(asc_gt, GT) NPUSCOPE_COMPARE(asc_ge, GE)
#undef NPUSCOPE_COMPARE
#undef NPUSCOPE_DEFINE

template <typename T>
void asc_loadalign(AscendC::Reg::RegTensor<T>& dst, T* src) {
    AscendC::Reg::LoadAlign(dst, src);
}
template <typename T>
void asc_storealign(T* dst, AscendC::Reg::RegTensor<T>& src, const vector_bool& mask) {
    AscendC::Reg::StoreAlign(dst, src, mask);
}
