// The device compiler's own functions for the Cube core. `sid` is a stream id, which a kernel leaves at 0.
#pragma once

#include "npuscope/copies_sliced.h"
#include "npuscope/cube.h"
#include "npuscope/fixpipe.h"

enum addr_cal_mode_t { inc, dec };
enum QuantMode_post { NoConv };

namespace npuscope {

template <typename T>
using Pointee = std::conditional_t<std::is_void_v<T>, uint8_t, std::remove_cv_t<T>>;

template <typename T>
LocalTensor<Pointee<T>> tensor_in(Memory memory, T* pointer) {
    return {{in(memory, pointer).word, 0}, AscendC::TPosition::MAX};
}

// Of the 950's choices for L2, the bit 2 is in those that keep nothing there.
template <typename T>
GlobalTensor<Pointee<T>> tensor_in_gm(T* pointer, int l2_control = 0) {
    return {{(Pointee<T>*)pointer}, 0, bool(l2_control & 4), bool(l2_control & 4)};
}

template <typename T>
void copy_to_nz(Op op, T* dst, const T* src, int64_t src_stride, int l2_control, uint16_t rows,
                uint32_t columns, int64_t src_matrix, bool small_c0) {
    NPUSCOPE_REFUSE_IF(small_c0, "enableSmallC0");
    constexpr int64_t size = sizeof(T);
    auto part = [](int number) { return uint16_t(modes().nz_layout >> 16 * number); };
    issue_on_cube(from(matrix(op, dtype_in_pairs<T>(), part(0), rows, columns, src_matrix / size,
                              src_stride / size, part(2), part(1), part(3) * BLOCK / size),
                       in(Memory::L1, dst), tensor_in_gm(src, l2_control)));
}

// The bias may ride in the upper half of the result's address.
template <typename C, typename A, typename B>
void mad(Product kind, C* c, const void* a, const void* b, uint64_t bias, uint16_t m, uint16_t k, uint16_t n,
         uint8_t unit_flag, bool mode, bool from_bias, bool from_zero) {
    AscendC::MmadParams p(m, n, k, unit_flag, from_bias, from_zero);
    p.kDirectionAlign = p.disableGemv = mode;
    uint64_t word = uint64_t(c), ub = uint64_t(npuscope_core()->ub);
    // Half a word may be what is left of a pointer that get_imm made.
    auto half_word = [&](uint32_t low) { return uint32_t(low - ub) >> 20 ? low : uint32_t(low - ub); };
    if (word >> 32 && word - ub >= 1 << 20) bias += half_word(word >> 32), word = half_word(word);
    multiply<C, A, B>(kind, in(Memory::L0C, word), in(Memory::L0A, a), in(Memory::L0B, b), in(Memory::BIAS, bias), p);
}

}  // namespace npuscope

#define NPUSCOPE_IN(MEMORY, pointer) npuscope::in(npuscope::Memory::MEMORY, pointer)
#define NPUSCOPE_TENSOR(MEMORY, pointer) npuscope::tensor_in(npuscope::Memory::MEMORY, pointer)

#define NPUSCOPE_DEFINE(name, REGISTER) \
    inline void set_##name(uint64_t word) { npuscope::set_register(npuscope::CubeRegister::REGISTER, word); }
NPUSCOPE_DEFINE(fmatrix, FMATRIX)
NPUSCOPE_DEFINE(fmatrix_b, FMATRIX_B)
NPUSCOPE_DEFINE(padding, PADDING)
NPUSCOPE_DEFINE(l3d_rpt, L3D_RPT)
NPUSCOPE_DEFINE(l1_3d_size, L1_3D_SIZE)
NPUSCOPE_DEFINE(nd_para, ND_PARA)
NPUSCOPE_DEFINE(loop3_para, ND_PARA)
NPUSCOPE_DEFINE(channel_para, CHANNEL_PARA)
NPUSCOPE_DEFINE(quant_pre, QUANT_PRE)
NPUSCOPE_DEFINE(fpc, FPC)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_BURSTS uint16_t bursts, uint16_t length, uint16_t src_gap, uint16_t dst_gap
#define NPUSCOPE_COPY(dst, src) \
    AscendC::DataCopy(dst, src, AscendC::DataCopyParams(bursts, length, src_gap, dst_gap))
inline void copy_gm_to_cbuf(void* dst, const void* src, int sid, NPUSCOPE_BURSTS, pad_t padding = PAD_NONE) {
    NPUSCOPE_REFUSE_IF(padding != PAD_NONE, "pad_t");
    if (npuscope::ON_CUBE) NPUSCOPE_COPY(NPUSCOPE_TENSOR(L1, dst), npuscope::tensor_in_gm(src));
}
inline void copy_cbuf_to_gm(void* dst, const void* src, int sid, NPUSCOPE_BURSTS) {
    NPUSCOPE_COPY(npuscope::tensor_in_gm(dst), NPUSCOPE_TENSOR(L1, src));
}
template <typename T>
void copy_cbuf_to_bt(uint64_t dst, T* src, bool widens, NPUSCOPE_BURSTS) {
    using Narrow = std::conditional_t<std::is_same_v<std::remove_cv_t<T>, bfloat16_t>, bfloat16_t, half>;
    if (widens) NPUSCOPE_COPY(NPUSCOPE_TENSOR(BIAS, (float*)dst), NPUSCOPE_TENSOR(L1, (Narrow*)src));
    else NPUSCOPE_COPY(NPUSCOPE_TENSOR(BIAS, (float*)dst), NPUSCOPE_TENSOR(L1, (float*)src));
}
// The 950's instruction counts in halves of DataCopy's unit.
inline void copy_cbuf_to_fbuf(void* dst, const void* src, NPUSCOPE_BURSTS) {
    NPUSCOPE_REFUSE_IF(!npuscope::ON_A2 && bursts > 1 && (length | dst_gap) & 1,
                       "copy_cbuf_to_fbuf in odd bursts");
    if (!npuscope::ON_A2) length = (length + 1) / 2, dst_gap /= 2;
    NPUSCOPE_COPY(NPUSCOPE_TENSOR(FIXPIPE, (uint64_t*)dst), NPUSCOPE_TENSOR(L1, (uint64_t*)src));
}

// The word has the repeats, the blocks of each and the gap, in 16 bits each.
#define NPUSCOPE_DEFINE(name, MEMORY)                                                         \
    template <typename T, typename U>                                                         \
    void create_##name##_matrix(T* dst, int64_t word, U value) {                              \
        using Pattern = std::conditional_t<sizeof(U) == 2, U, uint32_t>;                      \
        npuscope::fill_matrix(NPUSCOPE_IN(MEMORY, dst), uint16_t(word), uint16_t(word >> 16), \
                              uint16_t(word >> 32), Pattern(value));                          \
    }                                                                                         \
    inline void create_##name##_matrix_bf16(void* dst, int64_t word, bfloat16_t value) {      \
        create_##name##_matrix(dst, word, value);                                             \
    }
NPUSCOPE_DEFINE(cbuf, L1)
NPUSCOPE_DEFINE(ca, L0A)
NPUSCOPE_DEFINE(cb, L0B)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(name, MEMORY)                                                                     \
    template <typename T>                                                                                 \
    void img2colv2_cbuf_to_##name(T* dst, const T* src, uint16_t k, uint16_t m, uint16_t k_start,         \
                                  uint16_t m_start, uint8_t stride_w, uint8_t stride_h, uint8_t filter_w, \
                                  uint8_t filter_h, uint8_t dilation_w, uint8_t dilation_h, bool wide,    \
                                  bool tall, bool transposes, bool right_matrix, uint16_t channels) {     \
        npuscope::load_3d(                                                                                \
            npuscope::dtype_of<T>(), NPUSCOPE_IN(MEMORY, dst), NPUSCOPE_IN(L1, src),                      \
            {channels, transposes, false, wide, tall, right_matrix,                                       \
             npuscope::packed<16>(k, m, k_start, m_start),                                                \
             npuscope::packed<8>(stride_w, stride_h, filter_w, filter_h, dilation_w, dilation_h)});       \
    }                                                                                                     \
    template <typename T>                                                                                 \
    void load_cbuf_to_##name##_transpose(T* dst, const T* src, uint16_t start, uint8_t repeats,           \
                                         uint16_t src_stride, uint16_t dst_gap, bool descends,            \
                                         uint16_t dst_fractal_gap, uint16_t src_fractal_gap = 0) {        \
        npuscope::issue_on_cube(npuscope::matrix(npuscope::Op::LOAD_TRANSPOSED, npuscope::dtype_of<T>(),  \
                                                 start, repeats, src_stride, dst_gap, dst_fractal_gap,    \
                                                 src_fractal_gap, descends, !npuscope::ON_A2)             \
                                    .on(NPUSCOPE_IN(MEMORY, dst), NPUSCOPE_IN(L1, src)));                 \
    }
NPUSCOPE_DEFINE(ca, L0A)
NPUSCOPE_DEFINE(cb, L0B)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_PRODUCT \
    uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag, bool mode, bool from_bias, bool from_zero
#define NPUSCOPE_MAD(A, B, KIND, bias)                                                                  \
    npuscope::mad<C, A, B>(npuscope::Product::KIND, c, a, b, bias, m, k, n, unit_flag, mode, from_bias, \
                           from_zero)
// `mode` is kDirectionAlign on the 910B, and disableGemv on the 950.
template <typename C, typename A, typename B>
void mad(C* c, const A* a, const B* b, NPUSCOPE_PRODUCT) {
    NPUSCOPE_MAD(A, B, DENSE, 0);
}
template <typename C, typename A, typename B>
void mad(C* c, const A* a, const B* b, uint64_t bias, NPUSCOPE_PRODUCT) {
    NPUSCOPE_MAD(A, B, DENSE, bias);
}

#define NPUSCOPE_FIX int sid, uint16_t n, uint16_t m, uint32_t dst_stride, uint16_t src_stride

#if __NPU_ARCH__ == 2201

template <typename C>
void mad_s4(C* c, const void* a, const void* b, NPUSCOPE_PRODUCT) {
    NPUSCOPE_MAD(int4b_t, int4b_t, DENSE, 0);
}
template <typename C>
void mad_sp(C* c, const int8_t* a, const int8_t* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag,
            bool from_bias, bool from_zero, bool mode = false) {
    NPUSCOPE_MAD(int8_t, int8_t, SPARSE, 0);
}

#define NPUSCOPE_DEFINE(name, T)                                                                  \
    inline void copy_gm_to_cbuf_multi_nd2nz_##name(                                               \
        void* dst, const void* src, int sid, uint16_t matrices, uint16_t rows, uint16_t columns,  \
        uint16_t src_matrix, uint16_t src_row, uint16_t strip, uint16_t row, uint16_t matrix) {   \
        npuscope::copy_to_l1(NPUSCOPE_TENSOR(L1, (T*)dst), npuscope::tensor_in_gm((T*)src),       \
                             {matrices, rows, columns, src_matrix, src_row, strip, row, matrix}); \
    }
NPUSCOPE_DEFINE(b8, int8_t)
NPUSCOPE_DEFINE(b16, half)
NPUSCOPE_DEFINE(b32s, float)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_FRACTALS uint16_t start, uint8_t repeats, uint16_t src_stride, uint16_t dst_gap, int sid
#define NPUSCOPE_LOAD(MEMORY, src, transposes)                                                          \
    npuscope::issue_on_cube(                                                                            \
        npuscope::from(npuscope::matrix(npuscope::Op::LOAD_2D, npuscope::dtype_of<T>(), start, repeats, \
                                        src_stride, dst_gap, transposes, way == dec),                   \
                       NPUSCOPE_IN(MEMORY, dst), src))
#define NPUSCOPE_DEFINE(name, MEMORY)                                                            \
    template <typename T>                                                                        \
    void load_gm_to_##name(T* dst, const T* src, NPUSCOPE_FRACTALS, addr_cal_mode_t way = inc) { \
        NPUSCOPE_LOAD(MEMORY, npuscope::tensor_in_gm(src), false);                               \
    }                                                                                            \
    template <typename T>                                                                        \
    void load_cbuf_to_##name(T* dst, const T* src, NPUSCOPE_FRACTALS, bool transposes,           \
                             addr_cal_mode_t way = inc) {                                        \
        NPUSCOPE_LOAD(MEMORY, NPUSCOPE_IN(L1, src), transposes);                                 \
    }
NPUSCOPE_DEFINE(cbuf, L1)
NPUSCOPE_DEFINE(ca, L0A)
NPUSCOPE_DEFINE(cb, L0B)
#undef NPUSCOPE_DEFINE
#undef NPUSCOPE_LOAD
#undef NPUSCOPE_FRACTALS

#define NPUSCOPE_DEFINE(name, target)                                                                    \
    template <typename T, typename U>                                                                    \
    void copy_matrix_cc_to_##name(T* dst, const U* src, NPUSCOPE_FIX, uint8_t unit_flag, uint64_t quant, \
                                  uint8_t relu, bool splits, bool to_rows) {                             \
        npuscope::Fix{n,          m,         dst_stride,                                                 \
                      src_stride, unit_flag, QuantMode_t(quant),                                         \
                      relu,       splits,    AscendC::CO2Layout(to_rows)}                                \
            .issue(target, NPUSCOPE_TENSOR(L0C, src));                                                   \
    }
NPUSCOPE_DEFINE(gm, npuscope::tensor_in_gm(dst))
NPUSCOPE_DEFINE(cbuf, NPUSCOPE_TENSOR(L1, dst))
#undef NPUSCOPE_DEFINE

#else
#include "npuscope/cube_intrinsics_950.h"
#endif

#undef NPUSCOPE_FIX
#undef NPUSCOPE_MAD
#undef NPUSCOPE_PRODUCT
#undef NPUSCOPE_COPY
#undef NPUSCOPE_BURSTS
#undef NPUSCOPE_TENSOR
#undef NPUSCOPE_IN
