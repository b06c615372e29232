// The 910B's vector instructions as its compiler names them. They take raw pointers, and obey the mask
// register.
#pragma once

#include "npuscope/crosslane.h"
#include "npuscope/dequant.h"
#include "npuscope/intrinsics.h"
#include "npuscope/sort_intrinsics.h"

namespace npuscope {

inline int64_t offset_of(const void* pointer) { return ub_offset(uint64_t(pointer)); }

template <typename T, typename Source = T>
Record raw(Op op, const void* dst, const void* src0, const void* src1, int64_t repeats) {
    Record record =
        typed<T>(op).on(offset_of(dst), offset_of(src0), offset_of(src1)).masked(0, repeats, false);
    return std::is_same_v<T, Source> ? record : record.reading<Source>();
}

}  // namespace npuscope

#define NPUSCOPE_STRIDES_OF_ONE \
    int64_t repeats, int64_t dst_block, int64_t src_block, int64_t dst_repeat, int64_t src_repeat
#define NPUSCOPE_STRIDES_OF_TWO                                                                     \
    int64_t repeats, int64_t dst_block, int64_t src0_block, int64_t src1_block, int64_t dst_repeat, \
        int64_t src0_repeat, int64_t src1_repeat
#define NPUSCOPE_ISSUE_ONE block_strides(dst_block, src_block).repeat_strides(dst_repeat, src_repeat).issue()
#define NPUSCOPE_ISSUE_TWO                                    \
    block_strides(dst_block, src0_block, src1_block)          \
        .repeat_strides(dst_repeat, src0_repeat, src1_repeat) \
        .issue()

#define NPUSCOPE_DEFINE(name, OP)                                                          \
    template <typename T>                                                                  \
    void name(T* dst, const T* src, NPUSCOPE_STRIDES_OF_ONE) {                             \
        npuscope::raw<T>(npuscope::Op::OP, dst, src, nullptr, repeats).NPUSCOPE_ISSUE_ONE; \
    }
NPUSCOPE_DEFINE(vabs, ABS)
NPUSCOPE_DEFINE(vexp, EXP)
NPUSCOPE_DEFINE(vln, LN)
NPUSCOPE_DEFINE(vnot, NOT)
NPUSCOPE_DEFINE(vrec, RECIPROCAL)
NPUSCOPE_DEFINE(vrelu, RELU)
NPUSCOPE_DEFINE(vrsqrt, RSQRT)
NPUSCOPE_DEFINE(vsqrt, SQRT)
NPUSCOPE_DEFINE(vcopy, COPY)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(name, OP)                                                            \
    template <typename T, typename U>                                                        \
    void name(T* dst, const U* src0, const U* src1, NPUSCOPE_STRIDES_OF_TWO, bool = false) { \
        npuscope::raw<T, U>(npuscope::Op::OP, dst, src0, src1, repeats).NPUSCOPE_ISSUE_TWO;  \
    }
NPUSCOPE_DEFINE(vadd, ADD)
NPUSCOPE_DEFINE(vsub, SUB)
NPUSCOPE_DEFINE(vmul, MUL)
NPUSCOPE_DEFINE(vdiv, DIV)
NPUSCOPE_DEFINE(vmax, MAX)
NPUSCOPE_DEFINE(vmin, MIN)
NPUSCOPE_DEFINE(vand, AND)
NPUSCOPE_DEFINE(vor, OR)
NPUSCOPE_DEFINE(vmla, MUL_ADD_DST)
NPUSCOPE_DEFINE(vmadd, FUSED_MUL_ADD)
NPUSCOPE_DEFINE(vmaddrelu, MUL_ADD_RELU)
NPUSCOPE_DEFINE(vaddrelu, ADD_RELU)
NPUSCOPE_DEFINE(vsubrelu, SUB_RELU)
NPUSCOPE_DEFINE(vmulconv_f162s8, MUL_CAST)
NPUSCOPE_DEFINE(vmulconv_f162u8, MUL_CAST)
NPUSCOPE_DEFINE(vaddreluconv_f162s8, ADD_RELU_CAST)
NPUSCOPE_DEFINE(vsubreluconv_f162s8, SUB_RELU_CAST)
NPUSCOPE_DEFINE(vaddreluconv_s162s8, ADD_RELU_CAST)
NPUSCOPE_DEFINE(vsubreluconv_s162s8, SUB_RELU_CAST)
NPUSCOPE_DEFINE(vaddreluconv_f322f16, ADD_RELU_CAST)
NPUSCOPE_DEFINE(vsubreluconv_f322f16, SUB_RELU_CAST)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(name, OP)                                                                       \
    template <typename T, typename U>                                                                   \
    void name(T* dst, const U* src, npuscope::Same<U> scalar, NPUSCOPE_STRIDES_OF_ONE,                  \
              bool rounds = false) {                                                                    \
        auto record = npuscope::raw<T, U>(npuscope::Op::OP, dst, src, nullptr, repeats).scalar(scalar); \
        record.with(npuscope::Option::ROUND, rounds).NPUSCOPE_ISSUE_ONE;                                \
    }
NPUSCOPE_DEFINE(vadds, ADDS)
NPUSCOPE_DEFINE(vmuls, MULS)
NPUSCOPE_DEFINE(vmaxs, MAXS)
NPUSCOPE_DEFINE(vmins, MINS)
NPUSCOPE_DEFINE(vlrelu, LEAKY_RELU)
NPUSCOPE_DEFINE(vaxpy, AXPY)
NPUSCOPE_DEFINE(vshl, SHIFT_LEFT)
NPUSCOPE_DEFINE(vshr, SHIFT_RIGHT)
#undef NPUSCOPE_DEFINE

template <typename T>
void vector_dup(T* dst, npuscope::Same<T> scalar, NPUSCOPE_STRIDES_OF_ONE) {
    npuscope::raw<T>(npuscope::Op::DUPLICATE, dst, nullptr, nullptr, repeats)
        .scalar(scalar)
        .NPUSCOPE_ISSUE_ONE;
}

namespace npuscope {

template <typename To, typename From, AscendC::RoundMode mode>
void convert(void* dst, const void* src, NPUSCOPE_STRIDES_OF_ONE) {
    raw<To>(Op::CAST, dst, src, nullptr, repeats).template reading<From>().in_mode(mode).NPUSCOPE_ISSUE_ONE;
}

template <bool has_table, bool upper_half, typename T>
void convert_scaled(T* dst, const int16_t* src, NPUSCOPE_STRIDES_OF_ONE) {
    Record record = dequantising(tensor_at(dst), tensor_at(src), has_table, upper_half);
    record.src1 *= BLOCK;
    record.masked(0, repeats, false).NPUSCOPE_ISSUE_ONE;
}

}  // namespace npuscope

// X(from, to, From, To, the C API's from and to). Those that round have a letter for each mode.
#define NPUSCOPE_EXACT_CASTS(X)                                                               \
    X(f16, f32, half, float, half, float)                                                     \
    X(bf16, f32, bfloat16_t, float, bfloat16, float)                                          \
    X(s4, f16, int4b_t, half, int4, half)                                                     \
    X(s8, f16, int8_t, half, int8, half) X(u8, f16, uint8_t, half, uint8, half)               \
        X(s16, f32, int16_t, float, int16, float) X(s32, s16, int32_t, int16_t, int32, int16) \
            X(s32, s64, int32_t, int64_t, int32, int64) X(s64, s32, int64_t, int32_t, int64, int32)
#define NPUSCOPE_ROUNDING_CASTS(X)                                                                        \
    X(f32, f16, float, half, float, half)                                                                 \
    X(f32, bf16, float, bfloat16_t, float, bfloat16)                                                      \
    X(f32, f32, float, float, float, float)                                                               \
    X(f32, s16, float, int16_t, float, int16) X(f32, s32, float, int32_t, float, int32)                   \
        X(f32, s64, float, int64_t, float, int64) X(f16, s4, half, int4b_t, half, int4)                   \
            X(f16, s8, half, int8_t, half, int8) X(f16, u8, half, uint8_t, half, uint8)                   \
                X(f16, s16, half, int16_t, half, int16) X(f16, s32, half, int32_t, half, int32)           \
                    X(bf16, s32, bfloat16_t, int32_t, bfloat16, int32)                                    \
                        X(s16, f16, int16_t, half, int16, half) X(s32, f32, int32_t, float, int32, float) \
                            X(s64, f32, int64_t, float, int64, float)

#define NPUSCOPE_CONVERSION(To, From, MODE) ::npuscope::convert<To, From, ::AscendC::RoundMode::CAST_##MODE>
#define NPUSCOPE_ONE(name, From, To, MODE) \
    template <typename... Given> void name(Given... given) { NPUSCOPE_CONVERSION(To, From, MODE)(given...); }
#define NPUSCOPE_EXACT(from, to, From, To, ...) NPUSCOPE_ONE(vconv_##from##2##to, From, To, NONE)
#define NPUSCOPE_ROUNDING(from, to, From, To, ...)        \
    NPUSCOPE_EXACT(from, to, From, To)                    \
    NPUSCOPE_ONE(vconv_##from##2##to##r, From, To, RINT)  \
    NPUSCOPE_ONE(vconv_##from##2##to##a, From, To, ROUND) \
    NPUSCOPE_ONE(vconv_##from##2##to##f, From, To, FLOOR) \
    NPUSCOPE_ONE(vconv_##from##2##to##c, From, To, CEIL)  \
    NPUSCOPE_ONE(vconv_##from##2##to##z, From, To, TRUNC)
NPUSCOPE_EXACT_CASTS(NPUSCOPE_EXACT)
NPUSCOPE_ROUNDING_CASTS(NPUSCOPE_ROUNDING)
NPUSCOPE_ONE(vconv_f322f16o, float, half, ODD)
NPUSCOPE_ONE(vconv_deq, int32_t, half, NONE)
#undef NPUSCOPE_ROUNDING
#undef NPUSCOPE_EXACT
#undef NPUSCOPE_ONE

#define NPUSCOPE_DEFINE(name, has_table, upper_half)               \
    template <typename... Given> void name(Given... given) {       \
        npuscope::convert_scaled<has_table, upper_half>(given...); \
    }
NPUSCOPE_DEFINE(vconv_deqs162b8l, false, false)
NPUSCOPE_DEFINE(vconv_deqs162b8h, false, true)
NPUSCOPE_DEFINE(vconv_vdeqs162b8l, true, false)
NPUSCOPE_DEFINE(vconv_vdeqs162b8h, true, true)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_COMPARING(OP, MODE, ...) \
    npuscope::raw<T>(npuscope::Op::OP, __VA_ARGS__, repeats).in_mode(AscendC::CMPMODE::MODE)
#define NPUSCOPE_DEFINE(name, MODE)                                                                    \
    template <typename T>                                                                              \
    void vcmp_##name(const T* src0, const T* src1, NPUSCOPE_STRIDES_OF_TWO) {                          \
        NPUSCOPE_COMPARING(COMPARE, MODE, nullptr, src0, src1)                                         \
            .with(npuscope::Option::CMP_MASK)                                                          \
            .NPUSCOPE_ISSUE_TWO;                                                                       \
    }                                                                                                  \
    template <typename T>                                                                              \
    void vcmpv_##name(void* dst, const T* src0, const T* src1, NPUSCOPE_STRIDES_OF_TWO) {              \
        NPUSCOPE_COMPARING(COMPARE, MODE, dst, src0, src1).NPUSCOPE_ISSUE_TWO;                         \
    }                                                                                                  \
    template <typename T>                                                                              \
    void vcmpvs_##name(void* dst, const T* src, npuscope::Same<T> scalar, NPUSCOPE_STRIDES_OF_ONE) {   \
        NPUSCOPE_COMPARING(COMPARE_SCALAR, MODE, dst, src, nullptr).scalar(scalar).NPUSCOPE_ISSUE_ONE; \
    }
NPUSCOPE_DEFINE(lt, LT)
NPUSCOPE_DEFINE(gt, GT)
NPUSCOPE_DEFINE(eq, EQ)
NPUSCOPE_DEFINE(le, LE)
NPUSCOPE_DEFINE(ge, GE)
NPUSCOPE_DEFINE(ne, NE)
#undef NPUSCOPE_DEFINE
#undef NPUSCOPE_COMPARING

// In mode 1, src1 has the bits.
template <typename T>
void vsel(T* dst, const T* src0, const void* src1, NPUSCOPE_STRIDES_OF_TWO, int mode = 0) {
    auto record = npuscope::raw<T>(npuscope::Op::SELECT, dst, src0, src1, repeats).in_mode(mode);
    if (mode == 1) record.src2 = record.src1, record.src1 = 0;
    record.with(npuscope::Option::CMP_MASK).NPUSCOPE_ISSUE_TWO;
}

enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

#define NPUSCOPE_DEFINE(name, OP)                                                                        \
    template <typename T>                                                                                \
    void name(T* dst, const T* src, int64_t repeats, int64_t dst_repeat, int64_t src_block,              \
              int64_t src_repeat, int mode = 0) {                                                        \
        if (mode && npuscope::Op::OP == npuscope::Op::WHOLE_REDUCE_SUM)                                  \
            npuscope_trap(                                                                               \
                "misuse",                                                                                \
                NPUSCOPE_TR("npuscope does not have the vcadd that only accumulates. Use ReduceSum."));  \
        npuscope::reduce_partly(npuscope::Op::OP, npuscope::tensor_at(dst), npuscope::tensor_at(src), 0, \
                                false, repeats, dst_repeat, src_block, src_repeat,                       \
                                AscendC::ReduceOrder(mode));                                             \
    }
NPUSCOPE_DEFINE(vcadd, WHOLE_REDUCE_SUM)
NPUSCOPE_DEFINE(vcmax, WHOLE_REDUCE_MAX)
NPUSCOPE_DEFINE(vcmin, WHOLE_REDUCE_MIN)
NPUSCOPE_DEFINE(vcgadd, BLOCK_REDUCE_SUM)
NPUSCOPE_DEFINE(vcgmax, BLOCK_REDUCE_MAX)
NPUSCOPE_DEFINE(vcgmin, BLOCK_REDUCE_MIN)
NPUSCOPE_DEFINE(vcpadd, PAIR_REDUCE_SUM)
namespace AscendC {
NPUSCOPE_DEFINE(BlockReduceSumIntrinsicsImpl, BLOCK_REDUCE_SUM)
NPUSCOPE_DEFINE(BlockReduceMaxIntrinsicsImpl, BLOCK_REDUCE_MAX)
NPUSCOPE_DEFINE(BlockReduceMinIntrinsicsImpl, BLOCK_REDUCE_MIN)
}  // namespace AscendC
#undef NPUSCOPE_DEFINE

template <typename T>
void vbrcb(T* dst, const T* src, int64_t dst_block, int64_t dst_repeat, int64_t repeats) {
    npuscope::raw<T>(npuscope::Op::BRCB, dst, src, nullptr, repeats)
        .block_strides(dst_block)
        .repeat_strides(dst_repeat)
        .issue();
}
template <typename T>
void vgather(T* dst, const uint32_t* offsets, uint64_t table, int64_t dst_repeat, int64_t repeats) {
    npuscope::raw<T>(npuscope::Op::GATHER, dst, (void*)table, offsets, repeats)
        .repeat_strides(dst_repeat)
        .issue();
}
template <typename T>
void vgatherb(T* dst, const uint32_t* offsets, uint64_t table, uint16_t dst_repeat, uint8_t dst_block,
              int64_t repeats) {
    AscendC::GatherRepeatParams strides(dst_block, 0);
    strides.dstRepStride = dst_repeat;
    Gatherb(npuscope::tensor_at(dst), npuscope::tensor_at((T*)table), npuscope::tensor_at(offsets), repeats,
            strides);
}
template <typename T>
void vreducev2(T* dst, const T* src, const void* pattern, int64_t repeats, int64_t src_block, int built_in,
               int64_t src_repeat, int64_t pattern_repeat) {
    auto record =
        npuscope::raw<T>(npuscope::Op::GATHER_MASK, dst, src, built_in ? nullptr : pattern, repeats);
    record.in_mode(built_in)
        .block_strides(0, src_block)
        .repeat_strides(0, src_repeat, pattern_repeat)
        .issue();
}

#undef NPUSCOPE_ISSUE_TWO
#undef NPUSCOPE_ISSUE_ONE
