// The 950's own part of cube_intrinsics.h, whose macros it uses.
#pragma once

template <typename C, typename A, typename B>
void mad_mx(C* c, const A* a, const B* b, NPUSCOPE_PRODUCT) {
    NPUSCOPE_MAD(A, B, MX, 0);
}

// The word has the number of matrices and then, in blocks, the strides of a row, a strip and a matrix.
inline void set_mte2_nz_para(uint64_t word) { npuscope::modes().nz_layout = word; }
template <typename T, typename... Given>
void copy_gm_to_cbuf_multi_nd2nz(T* dst, const T* src, int sid, Given... given) {
    npuscope::copy_to_nz(npuscope::Op::ND_TO_NZ, dst, src, given...);
}
template <typename T, typename... Given>
void copy_gm_to_cbuf_multi_dn2nz(T* dst, const T* src, int sid, Given... given) {
    npuscope::copy_to_nz(npuscope::Op::DN_TO_NZ, dst, src, given...);
}

inline void copy_gm_to_cbuf_v2(void* dst, const void* src, int sid, uint32_t bursts, uint32_t blocks,
                               uint8_t padding, int l2_control, uint64_t src_stride, uint32_t dst_stride) {
    // Huawei's reference gives the strides no unit.
    NPUSCOPE_REFUSE_IF(padding || bursts > 1, "copy_gm_to_cbuf_v2 with pad_func_mode or n_burst > 1");
    if (npuscope::ON_CUBE)
        AscendC::DataCopy(NPUSCOPE_TENSOR(L1, dst), npuscope::tensor_in_gm(src, l2_control),
                          AscendC::DataCopyParams(bursts, blocks, 0, 0));
}

// Its strides are from start to start, in bytes. Bursts that follow one another in L1 are not padded to
// blocks.
template <typename T>
void copy_gm_to_cbuf_align_v2(T* dst, const T* src, int sid, uint32_t bursts, uint32_t bytes, uint8_t left,
                              uint8_t right, bool pads, int l2_control, int64_t src_stride,
                              int64_t dst_stride) {
    using Element = std::conditional_t<sizeof(T) == 1, uint8_t, T>;
    using namespace AscendC;
    auto to = NPUSCOPE_TENSOR(L1, (Element*)dst);
    auto from = npuscope::tensor_in_gm((Element*)src, l2_control);
    int64_t padded = npuscope::whole_blocks(bytes + (left + right) * sizeof(T));
    bool is_compact = bursts > 1 && dst_stride == bytes && padded != bytes && !left && !right;
    DataCopyExtParams params(bursts, bytes, bursts > 1 ? src_stride - bytes : 0,
                             bursts > 1 && !is_compact ? (dst_stride - padded) / npuscope::BLOCK : 0, 0);
    if (is_compact) DataCopyPad<Element, PaddingMode::Compact>(to, from, params, {});
    else DataCopyPad(to, from, params, {false, left, right, Element()});
}

inline void copy_ubuf_to_cbuf(void* dst, const void* src, int sid, NPUSCOPE_BURSTS) {
    NPUSCOPE_COPY(NPUSCOPE_TENSOR(L1, dst), npuscope::tensor_at((const uint8_t*)src));
}
inline void copy_cbuf_to_ubuf(void* dst, const void* src, bool sub_block, NPUSCOPE_BURSTS) {
    npuscope::copy<uint8_t>(npuscope::Op::MOVE, AscendC::DataCopyParams(bursts, length, src_gap, dst_gap))
        .on(npuscope::ub_offset(uint64_t(dst)), NPUSCOPE_IN(L1, src))
        .in_mode(sub_block)
        .issue();
}

// The scales of a matrix lie at a sixteenth of its address.
#define NPUSCOPE_DEFINE(name, MEMORY)                                                                        \
    template <typename T>                                                                                    \
    void load_cbuf_to_##name(T* dst, const T* src, uint16_t m_start, uint16_t k_start, uint8_t m, uint8_t k, \
                             int16_t src_stride, uint16_t dst_stride, bool transposes) {                     \
        npuscope::load_2d(                                                                                   \
            npuscope::dtype_of<T>(), NPUSCOPE_IN(MEMORY, dst), NPUSCOPE_IN(L1, src),                         \
            AscendC::LoadData2DParamsV2(m_start, k_start, m, k, src_stride, dst_stride, transposes, 0));     \
    }                                                                                                        \
    template <typename... Given>                                                                             \
    void load_cbuf_to_##name##_s4(void* dst, const void* src, Given... given) {                              \
        load_cbuf_to_##name((fp4x2_e2m1_t*)dst, (const fp4x2_e2m1_t*)src, given...);                         \
    }                                                                                                        \
    template <typename... Given>                                                                             \
    void load_cbuf_to_##name##_mx(uint64_t dst, const void* src, Given... given) {                           \
        npuscope::load_scales(npuscope::in(npuscope::Memory::MEMORY, dst, 16), NPUSCOPE_IN(L1, src),         \
                              AscendC::LoadData2DMxParams(given...));                                        \
    }
NPUSCOPE_DEFINE(ca, L0A)
NPUSCOPE_DEFINE(cb, L0B)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_STAGES                                                                                     \
    uint8_t clips, uint8_t unit_flag, uint64_t quant, uint8_t relu, bool splits, bool to_rows,              \
        uint64_t quant_after, uint8_t relu_after, bool clips_after, bool merges_loops, uint8_t elementwise, \
        bool dequantises, bool merges_more_loops, bool pads_c0, bool winograd, bool broadcasts,             \
        bool to_columns
#define NPUSCOPE_ISSUE(target, ...)                                                                        \
    NPUSCOPE_REFUSE_IF(clips || quant_after || relu_after || clips_after || merges_loops || elementwise || \
                           dequantises || merges_more_loops || pads_c0 || winograd || broadcasts,          \
                       "clip_relu_pre, quant_post, relu_post, eltwise_op, c0_pad_en, broadcast_en");       \
    npuscope::Fix{n,          m,         dst_stride,                                                       \
                  src_stride, unit_flag, QuantMode_t(quant),                                               \
                  relu,       splits,    AscendC::CO2Layout(to_columns ? 2 : to_rows),                     \
                  __VA_ARGS__}                                                                             \
        .issue(target, NPUSCOPE_TENSOR(L0C, src))
template <typename T, typename U>
void copy_matrix_cc_to_gm(T* dst, const U* src, NPUSCOPE_FIX, uint8_t l2_control, NPUSCOPE_STAGES) {
    NPUSCOPE_ISSUE(npuscope::tensor_in_gm(dst, l2_control), 0, 0);
}
template <typename T, typename U>
void copy_matrix_cc_to_cbuf(T* dst, const U* src, NPUSCOPE_FIX, uint8_t l2_control, NPUSCOPE_STAGES) {
    NPUSCOPE_ISSUE(NPUSCOPE_TENSOR(L1, dst), 0, 0);
}
template <typename T, typename U>
void copy_matrix_cc_to_ub(T* dst, const U* src, NPUSCOPE_FIX, uint8_t dual, bool sub_block, NPUSCOPE_STAGES) {
    NPUSCOPE_ISSUE(npuscope::tensor_at(dst), dual, sub_block);
}
#undef NPUSCOPE_ISSUE
#undef NPUSCOPE_STAGES
