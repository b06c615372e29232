// The C API's vector calls on the 910B. One that takes a count runs in counter mode, with no gaps.
#pragma once

#include "npuscope/c_api.h"
#include "npuscope/vector_intrinsics.h"

namespace npuscope {

// The blocks that a repeat takes of T, in a call between T and Other.
template <typename T, typename Other>
constexpr int64_t blocks_beside() {
    return bytes_of<T>(64) < bytes_of<Other>(64) ? 8 * bytes_of<T>(64) / bytes_of<Other>(64) : 8;
}

template <typename T>
T negated(T value) {
    if constexpr (std::is_integral_v<T>) return -value;
    else return T(0 - float(value));
}

}  // namespace npuscope

#define NPUSCOPE_COUNTED(...) \
    { set_mask_count(), set_vector_mask(0, count), __VA_ARGS__, set_mask_norm(); }
#define NPUSCOPE_ONE repeats, dst_block, src_block, dst_repeat, src_repeat
#define NPUSCOPE_TWO repeats, dst_block, src0_block, src1_block, dst_repeat, src0_repeat, src1_repeat

NPUSCOPE_ALIAS(set_mask_count, set_mask_count)
NPUSCOPE_ALIAS(set_mask_norm, set_mask_norm)
NPUSCOPE_ALIAS(set_vector_mask, set_vector_mask)
NPUSCOPE_ALIAS(set_cmp_mask, set_cmpmask)
NPUSCOPE_ALIAS(get_cmp_mask, get_cmpmask)
NPUSCOPE_ALIAS(get_rsvd_count, get_rsvd_cnt)
NPUSCOPE_STRIDED(brcb, vbrcb)
NPUSCOPE_ALIAS(get_acc_val, get_acc_val)

#define NPUSCOPE_DEFINE(name)                                                              \
    template <typename T>                                                                  \
    void name(T& value, uint32_t& index) {                                                 \
        value = npuscope::from_bits<T>(get_max_min_cnt()), index = get_max_min_cnt() >> 32; \
    }
NPUSCOPE_DEFINE(asc_get_reduce_max_cnt)
NPUSCOPE_DEFINE(asc_get_reduce_min_cnt)
#undef NPUSCOPE_DEFINE

template <typename T>
void asc_gather(T* dst, const T* src, const uint32_t* offsets, int64_t dst_repeat, int64_t repeats) {
    vgather(dst, offsets, uint64_t(src), dst_repeat, repeats);
}
template <typename T>
void asc_gather(T* dst, const T* src, const uint32_t* offsets, uint32_t count)
    NPUSCOPE_COUNTED(asc_gather(dst, src, offsets, 8, 1))
NPUSCOPE_WITH_SYNC(gather)
template <typename T>
void asc_gather_datablock(T* dst, const T* src, const uint32_t* offsets, int64_t dst_repeat, int64_t dst_block,
                          int64_t repeats) {
    vgatherb(dst, offsets, uint64_t(src), dst_repeat, dst_block, repeats);
}
NPUSCOPE_WITH_SYNC(gather_datablock)

template <typename T>
void asc_reduce(T* dst, const T* src, const void* pattern, int64_t repeats, int64_t src_block, int built_in,
                int64_t src_repeat, int64_t pattern_repeat) {
    vreducev2(dst, src, pattern, repeats, src_block, built_in, src_repeat, pattern_repeat);
}
template <typename T>
void asc_reduce(T* dst, const T* src, const void* pattern, uint32_t count)
    NPUSCOPE_COUNTED(asc_reduce(dst, src, pattern, 1, 1, 0, 8, 8))
NPUSCOPE_WITH_SYNC(reduce)

constexpr uint8_t ASC_VDEQ_SIZE = AscendC::VDEQ_TENSOR_SIZE;
inline void asc_set_deq_scale(half scale) { AscendC::SetDeqScale(scale); }
inline void asc_set_deq_scale(float scale, int16_t offset, bool is_signed) { AscendC::SetDeqScale(scale, offset, is_signed); }
inline void asc_set_deq_scale(uint64_t* table, const float* scales, const int16_t* offsets, const bool* signs) {
    for (int lane = 0; lane < ASC_VDEQ_SIZE; ++lane)
        npuscope::tensor_at(table).SetValue(lane, npuscope::dequant_word(scales[lane], offsets[lane], signs[lane]));
    set_deqscale(npuscope::offset_of(table) / npuscope::BLOCK);
}

#define NPUSCOPE_DEFINE(name, call, blocks)                                                             \
    template <typename T, typename U>                                                                   \
    void asc_##name(T* dst, const U* src, NPUSCOPE_STRIDES_OF_ONE) {                                    \
        call(dst, src, NPUSCOPE_ONE);                                                                   \
    }                                                                                                   \
    template <typename T, typename U>                                                                   \
    void asc_##name(T* dst, const U* src, uint32_t count) NPUSCOPE_COUNTED(call(dst, src, 1, 1, 1, blocks, 8)) \
    NPUSCOPE_WITH_SYNC(name)
NPUSCOPE_DEFINE(deq_int322half, vconv_deq, 4)
NPUSCOPE_DEFINE(deq_int162b8_l, vconv_deqs162b8l, 8)
NPUSCOPE_DEFINE(deq_int162b8_h, vconv_deqs162b8h, 8)
NPUSCOPE_DEFINE(vdeq_int162b8_l, vconv_vdeqs162b8l, 8)
NPUSCOPE_DEFINE(vdeq_int162b8_h, vconv_vdeqs162b8h, 8)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(name, call)                                                                       \
    template <typename T>                                                                                 \
    void asc_##name(T* dst, const T* src, NPUSCOPE_STRIDES_OF_ONE) {                                      \
        call(dst, src, NPUSCOPE_ONE);                                                                     \
    }                                                                                                     \
    template <typename T>                                                                                 \
    void asc_##name(T* dst, const T* src, uint32_t count) NPUSCOPE_COUNTED(call(dst, src, 1, 1, 1, 8, 8)) \
    NPUSCOPE_WITH_SYNC(name)
NPUSCOPE_DEFINE(abs, vabs)
NPUSCOPE_DEFINE(exp, vexp)
NPUSCOPE_DEFINE(log, vln)
NPUSCOPE_DEFINE(not, vnot)
NPUSCOPE_DEFINE(rcp, vrec)
NPUSCOPE_DEFINE(relu, vrelu)
NPUSCOPE_DEFINE(rsqrt, vrsqrt)
NPUSCOPE_DEFINE(sqrt, vsqrt)
NPUSCOPE_DEFINE(copy, vcopy)
#undef NPUSCOPE_DEFINE

// `call` is for operands of one type, and `converting` for the others.
#define NPUSCOPE_DEFINE(name, call, converting)                                                        \
    template <typename T, typename U>                                                                  \
    void asc_##name(T* dst, const U* src0, const U* src1, NPUSCOPE_STRIDES_OF_TWO) {                   \
        if constexpr (std::is_same_v<T, U>) call(dst, src0, src1, NPUSCOPE_TWO);                       \
        else converting(dst, src0, src1, NPUSCOPE_TWO);                                                \
    }                                                                                                  \
    template <typename T, typename U>                                                                  \
    void asc_##name(T* dst, const U* src0, const U* src1, uint32_t count)                              \
        NPUSCOPE_COUNTED(asc_##name(dst, src0, src1, 1, 1, 1, 1, npuscope::blocks_beside<T, U>(),      \
                                    npuscope::blocks_beside<U, T>(), npuscope::blocks_beside<U, T>())) \
    NPUSCOPE_WITH_SYNC(name)
#define NPUSCOPE_PLAIN(name, call) NPUSCOPE_DEFINE(name, call, call)
NPUSCOPE_PLAIN(add, vadd)
NPUSCOPE_PLAIN(sub, vsub)
NPUSCOPE_PLAIN(mul, vmul)
NPUSCOPE_PLAIN(div, vdiv)
NPUSCOPE_PLAIN(max, vmax)
NPUSCOPE_PLAIN(min, vmin)
NPUSCOPE_PLAIN(and, vand)
NPUSCOPE_PLAIN(or, vor)
NPUSCOPE_PLAIN(fma, vmla)
NPUSCOPE_PLAIN(mul_add, vmadd)
NPUSCOPE_PLAIN(mul_add_relu, vmaddrelu)
NPUSCOPE_PLAIN(select, vsel)
NPUSCOPE_PLAIN(mul_cast_half2int8, vmulconv_f162s8)
NPUSCOPE_PLAIN(mul_cast_half2uint8, vmulconv_f162u8)
NPUSCOPE_DEFINE(add_relu, vaddrelu, vaddreluconv_f322f16)
NPUSCOPE_DEFINE(sub_relu, vsubrelu, vsubreluconv_f322f16)
#undef NPUSCOPE_PLAIN
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(name, call, operand, rounds)                                               \
    template <typename T, typename U>                                                              \
    void asc_##name(T* dst, const U* src, npuscope::Same<U> value, NPUSCOPE_STRIDES_OF_ONE) {      \
        call(dst, src, operand, NPUSCOPE_ONE, rounds);                                             \
    }                                                                                              \
    template <typename T, typename U>                                                              \
    void asc_##name(T* dst, const U* src, npuscope::Same<U> value, uint32_t count)                 \
        NPUSCOPE_COUNTED(asc_##name(dst, src, value, 1, 1, 1, 8, npuscope::blocks_beside<U, T>())) \
    NPUSCOPE_WITH_SYNC(name)
NPUSCOPE_DEFINE(add_scalar, vadds, value, false)
NPUSCOPE_DEFINE(sub_scalar, vadds, npuscope::negated(value), false)
NPUSCOPE_DEFINE(mul_scalar, vmuls, value, false)
NPUSCOPE_DEFINE(max_scalar, vmaxs, value, false)
NPUSCOPE_DEFINE(min_scalar, vmins, value, false)
NPUSCOPE_DEFINE(leakyrelu, vlrelu, value, false)
NPUSCOPE_DEFINE(axpy, vaxpy, value, false)
NPUSCOPE_DEFINE(shiftleft, vshl, value, false)
NPUSCOPE_DEFINE(shiftright, vshr, value, false)
NPUSCOPE_DEFINE(shiftright_round, vshr, value, true)
#undef NPUSCOPE_DEFINE

template <typename T>
void asc_duplicate(T* dst, npuscope::Same<T> value, int64_t repeats, int64_t dst_block, int64_t dst_repeat) {
    vector_dup(dst, value, repeats, dst_block, 1, dst_repeat, 0);
}
template <typename T>
void asc_duplicate(T* dst, npuscope::Same<T> value, uint32_t count)
    NPUSCOPE_COUNTED(asc_duplicate(dst, value, 1, 1, 8))
NPUSCOPE_WITH_SYNC(duplicate)

#define NPUSCOPE_DEFINE(name)                                                              \
    template <typename T>                                                                  \
    void asc_##name(const T* src0, const T* src1, NPUSCOPE_STRIDES_OF_TWO) {               \
        vcmp_##name(src0, src1, NPUSCOPE_TWO);                                             \
    }                                                                                      \
    template <typename T>                                                                  \
    void asc_##name(uint8_t* dst, const T* src0, const T* src1, NPUSCOPE_STRIDES_OF_TWO) { \
        vcmpv_##name(dst, src0, src1, NPUSCOPE_TWO);                                       \
    }                                                                                      \
    NPUSCOPE_WITH_SYNC(name)                                                               \
    NPUSCOPE_STRIDED(name##_scalar, vcmpvs_##name)
NPUSCOPE_DEFINE(lt)
NPUSCOPE_DEFINE(gt)
NPUSCOPE_DEFINE(eq)
NPUSCOPE_DEFINE(le)
NPUSCOPE_DEFINE(ge)
NPUSCOPE_DEFINE(ne)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(name, call, order)                                                        \
    template <typename T>                                                                         \
    void asc_##name(T* dst, const T* src, int64_t repeats, int64_t dst_repeat, int64_t src_block, \
                    int64_t src_repeat) {                                                         \
        call(dst, src, repeats, dst_repeat, src_block, src_repeat, order);                        \
    }                                                                                             \
    template <typename T>                                                                         \
    void asc_##name(T* dst, const T* src, uint32_t count)                                         \
        NPUSCOPE_COUNTED(call(dst, src, 1, 1, 1, 8, order))                                       \
    NPUSCOPE_WITH_SYNC(name)
#define NPUSCOPE_EXTREME(name)                                                 \
    NPUSCOPE_DEFINE(datablock_reduce_##name, vcg##name, 0)                     \
    NPUSCOPE_DEFINE(repeat_reduce_##name##_value_index, vc##name, VALUE_INDEX) \
    NPUSCOPE_DEFINE(repeat_reduce_##name##_index_value, vc##name, INDEX_VALUE) \
    NPUSCOPE_DEFINE(repeat_reduce_##name##_only_value, vc##name, ONLY_VALUE)   \
    NPUSCOPE_DEFINE(repeat_reduce_##name##_only_index, vc##name, ONLY_INDEX)
NPUSCOPE_DEFINE(datablock_reduce_sum, vcgadd, 0)
NPUSCOPE_DEFINE(repeat_reduce_sum, vcadd, 0)
NPUSCOPE_DEFINE(pair_reduce_sum, vcpadd, 0)
NPUSCOPE_EXTREME(max)
NPUSCOPE_EXTREME(min)
#undef NPUSCOPE_EXTREME
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(name, From, To, MODE)                                                         \
    inline void asc_##name(void* dst, const void* src, NPUSCOPE_STRIDES_OF_ONE) {                     \
        NPUSCOPE_CONVERSION(To, From, MODE)(dst, src, NPUSCOPE_ONE);                                  \
    }                                                                                                 \
    inline void asc_##name(void* dst, const void* src, uint32_t count) NPUSCOPE_COUNTED(asc_##name(   \
        dst, src, 1, 1, 1, npuscope::blocks_beside<To, From>(), npuscope::blocks_beside<From, To>())) \
    NPUSCOPE_WITH_SYNC(name)
#define NPUSCOPE_EXACT(f, t, From, To, from, to) NPUSCOPE_DEFINE(from##2##to, From, To, NONE)
#define NPUSCOPE_ROUNDING(f, t, From, To, from, to)     \
    NPUSCOPE_DEFINE(from##2##to, From, To, NONE)        \
    NPUSCOPE_DEFINE(from##2##to##_rn, From, To, RINT)   \
    NPUSCOPE_DEFINE(from##2##to##_rna, From, To, ROUND) \
    NPUSCOPE_DEFINE(from##2##to##_rd, From, To, FLOOR)  \
    NPUSCOPE_DEFINE(from##2##to##_ru, From, To, CEIL)   \
    NPUSCOPE_DEFINE(from##2##to##_rz, From, To, TRUNC)
NPUSCOPE_EXACT_CASTS(NPUSCOPE_EXACT)
NPUSCOPE_ROUNDING_CASTS(NPUSCOPE_ROUNDING)
NPUSCOPE_DEFINE(float2half_ro, float, half, ODD)
#undef NPUSCOPE_ROUNDING
#undef NPUSCOPE_EXACT
#undef NPUSCOPE_DEFINE

#undef NPUSCOPE_TWO
#undef NPUSCOPE_ONE
#undef NPUSCOPE_COUNTED
