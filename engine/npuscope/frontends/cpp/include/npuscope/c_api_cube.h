// The C API's calls for the Cube core. Most are an intrinsic without its stream id.
#pragma once

#include "npuscope/c_api.h"
#include "npuscope/cube_intrinsics.h"

namespace npuscope {

// For the Tensor API: see locations.py.
template <bool is_known = false>
struct UnknownLocation {
    static_assert(is_known, NPUSCOPE_TR("npuscope cannot tell which memory this pointer is in. Name it, as in "
                                        "MakeMemPtr<Location::L1>(pointer)."));
};

}  // namespace npuscope

union asc_load3d_v2_config {
    uint64_t config = 1 << 16;
    struct {
        uint64_t rpt_stride : 16, rpt_time : 8, rpt_mode : 1;
    };
};
union asc_l13d_fmatrix_config {
    uint64_t config = 0;
    struct {
        uint16_t l1_height, l1_width;
        uint8_t padding_left_size, padding_right_size, padding_top_size, padding_bottom_size;
    };
};
union asc_fill_value_config {
    uint64_t config = 0;
    struct {
        uint16_t repeat, blk_num, dst_gap;
    };
};

#define NPUSCOPE_CALL(name, ...)                         \
    template <typename T, typename U, typename... Given> \
    void asc_##name(T dst, U src, Given... given) {      \
        __VA_ARGS__;                                     \
    }                                                    \
    template <typename... Given>                         \
    void asc_##name##_sync(Given... given) {             \
        asc_##name(given...), asc_sync();                \
    }

inline void asc_set_l13d_rpt(const asc_load3d_v2_config& word) { set_l3d_rpt(word.config); }
inline void asc_set_l13d_fmatrix(const asc_l13d_fmatrix_config& word) { set_fmatrix(word.config); }
inline void asc_set_l13d_fmatrix_b(const asc_l13d_fmatrix_config& word) { set_fmatrix_b(word.config); }
inline void asc_set_l0c_copy_prequant(uint64_t word) { set_quant_pre(word); }
inline void asc_set_l0c2gm_config(uint8_t relu_pre, uint8_t quant_pre, bool enable_unit_flag) {
    set_fpc(npuscope::packed<8>(relu_pre, quant_pre) | uint64_t(enable_unit_flag) << 63);
}

NPUSCOPE_CALL(fill_l1, create_cbuf_matrix(dst, given.config..., src))
NPUSCOPE_CALL(fill_l0a, create_ca_matrix(dst, given.config..., src))
NPUSCOPE_CALL(fill_l0b, create_cb_matrix(dst, given.config..., src))
NPUSCOPE_CALL(mmad, mad(dst, src, given...))
NPUSCOPE_CALL(copy_l12bt, copy_cbuf_to_bt(uint64_t(dst), src, given...))
NPUSCOPE_CALL(copy_l12fb, copy_cbuf_to_fbuf(dst, src, given...))

#if __NPU_ARCH__ == 2201

inline void asc_set_l13d_size(uint64_t word) { set_l1_3d_size(word); }
template <typename T>
void asc_set_l13d_padding(T value) {
    set_padding(npuscope::bits_of(value));
}
inline void asc_set_l0c_copy_params(uint16_t count, uint16_t src_stride, uint16_t dst_stride) {
    npuscope::set_matrices(count, src_stride, dst_stride);
}
inline void asc_set_mmad_direction_m() { AscendC::SetMMColumnMajor(); }
inline void asc_set_mmad_direction_n() { AscendC::SetMMRowMajor(); }
inline void asc_enable_hf32() { AscendC::SetHF32Mode(true); }
inline void asc_set_fp32_mode() { AscendC::SetHF32Mode(false); }
inline void asc_enable_hf32_trans(uint32_t mode) { AscendC::SetHF32TransMode(bool(mode)); }

NPUSCOPE_CALL(mmad_s4, mad_s4(dst, src, given...))
NPUSCOPE_CALL(mmad_sparse, mad_sp(dst, src, given...))
// With a type, it counts fractals; without one, blocks, or with one argument bytes.
NPUSCOPE_CALL(copy_gm2l1, if constexpr (sizeof...(given) == 1)
                              copy_gm_to_cbuf(dst, src, 0, 1, (given / npuscope::BLOCK)..., 0, 0);
              else if constexpr (std::is_void_v<std::remove_pointer_t<T>>)
                  copy_gm_to_cbuf(dst, src, 0, given...);
              else load_gm_to_cbuf(dst, src, given..., 0))
NPUSCOPE_CALL(copy_gm2l1_nd2nz,
              if constexpr (sizeof(*dst) == 1) copy_gm_to_cbuf_multi_nd2nz_b8(dst, src, 0, given...);
              else if constexpr (sizeof(*dst) == 2) copy_gm_to_cbuf_multi_nd2nz_b16(dst, src, 0, given...);
              else copy_gm_to_cbuf_multi_nd2nz_b32s(dst, src, 0, given...))
#define NPUSCOPE_DEFINE(side)                                                                              \
    NPUSCOPE_CALL(copy_gm2l0##side, load_gm_to_c##side(dst, src, given..., 0))                             \
    NPUSCOPE_CALL(copy_l12l0##side##_trans, load_cbuf_to_c##side##_transpose(dst, src, given...))          \
    NPUSCOPE_CALL(copy_l12l0##side,                                                                        \
                  if constexpr (sizeof...(given) == 4) load_cbuf_to_c##side(dst, src, given..., 0, false); \
                  else img2colv2_cbuf_to_c##side(dst, src, given...))
NPUSCOPE_DEFINE(a)
NPUSCOPE_DEFINE(b)
#undef NPUSCOPE_DEFINE
NPUSCOPE_CALL(copy_l0c2gm, copy_matrix_cc_to_gm(dst, src, 0, given...))
NPUSCOPE_CALL(copy_l0c2l1, copy_matrix_cc_to_cbuf(dst, src, 0, given...))

#else

inline void asc_set_gm2l1_nz_para(uint64_t word) { set_mte2_nz_para(word); }
inline void asc_set_l0c2gm_channel_para(uint64_t word) { set_channel_para(word); }
inline void asc_set_l0c2gm_nz2nd(uint64_t count, uint64_t src_stride, uint64_t dst_stride) {
    npuscope::set_matrices(count, src_stride, dst_stride);
}
NPUSCOPE_ALIAS(sync_intra_arrive, set_intra_block)
NPUSCOPE_ALIAS(sync_intra_wait, wait_intra_block)

NPUSCOPE_CALL(mmad_mx, mad_mx(dst, src, given...))
inline void asc_copy_gm2l1(void* dst, const void* src, uint32_t bursts, uint32_t blocks, uint8_t padding,
                           uint64_t src_stride, uint32_t dst_stride) {
    copy_gm_to_cbuf_v2(dst, src, 0, bursts, blocks, padding, 0, src_stride, dst_stride);
}
NPUSCOPE_CALL(copy_gm2l1_align, copy_gm_to_cbuf_align_v2(dst, src, 0, given...))
NPUSCOPE_CALL(copy_gm2l1_nd2nz, copy_gm_to_cbuf_multi_nd2nz(dst, src, 0, given...))
NPUSCOPE_CALL(copy_gm2l1_dn2nz, copy_gm_to_cbuf_multi_dn2nz(dst, src, 0, given...))
NPUSCOPE_CALL(copy_l12gm, copy_cbuf_to_gm(dst, src, 0, given...))
NPUSCOPE_CALL(copy_l12ub, copy_cbuf_to_ubuf(dst, src, given...))
NPUSCOPE_CALL(copy_ub2l1, copy_ubuf_to_cbuf(dst, src, 0, given...))
#define NPUSCOPE_DEFINE(side)                                                                   \
    NPUSCOPE_CALL(copy_l12l0##side, load_cbuf_to_c##side(dst, src, given..., false))            \
    NPUSCOPE_CALL(copy_l12l0##side##_transpose, load_cbuf_to_c##side(dst, src, given..., true)) \
    NPUSCOPE_CALL(copy_l12l0##side##_mx, load_cbuf_to_c##side##_mx(dst, src, given...))
NPUSCOPE_DEFINE(a)
NPUSCOPE_DEFINE(b)
#undef NPUSCOPE_DEFINE
template <typename T>
void asc_copy_l12l0b_trans(T* dst, const T* src, uint16_t start, uint8_t repeats, uint16_t src_stride,
                           uint16_t dst_gap, uint16_t dst_fractal_gap, uint16_t src_fractal_gap) {
    load_cbuf_to_cb_transpose(dst, src, start, repeats, src_stride, dst_gap, inc, dst_fractal_gap,
                              src_fractal_gap);
}

// The arguments that differ by target follow the strides.
#define NPUSCOPE_DEFINE(name, intrinsic, ...)                                                               \
    template <typename T, typename U>                                                                       \
    void asc_copy_l0c2##name(T* dst, const U* src, uint16_t n, uint16_t m, uint32_t dst_stride,             \
                             uint16_t src_stride, NPUSCOPE_OWN(uint8_t), uint8_t clips, uint8_t unit_flag,  \
                             uint64_t quant, uint8_t relu, bool splits, bool to_rows, uint64_t quant_after, \
                             uint8_t relu_after, bool clips_after, uint8_t elementwise, bool dequantises,   \
                             bool pads_c0, bool broadcasts, bool to_columns) {                              \
        intrinsic(dst, src, 0, n, m, dst_stride, src_stride, NPUSCOPE_OWN(), clips, unit_flag, quant, relu, \
                  splits, to_rows, quant_after, relu_after, clips_after, false, elementwise, dequantises,   \
                  false, pads_c0, false, broadcasts, to_columns);                                           \
    }
#define NPUSCOPE_OWN(type) type l2_control
NPUSCOPE_DEFINE(gm, copy_matrix_cc_to_gm)
NPUSCOPE_DEFINE(l1, copy_matrix_cc_to_cbuf)
#undef NPUSCOPE_OWN
#define NPUSCOPE_OWN(type) type dual, type sub_block
NPUSCOPE_DEFINE(ub, copy_matrix_cc_to_ub)
#undef NPUSCOPE_OWN
#undef NPUSCOPE_DEFINE

#endif

#undef NPUSCOPE_CALL
