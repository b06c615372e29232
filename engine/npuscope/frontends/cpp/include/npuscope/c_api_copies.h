// The C API's copies between GM and the UB, and within the UB.
#pragma once

#include "npuscope/c_api.h"
#include "npuscope/copies_nd.h"

#define NPUSCOPE_IN_BLOCKS(name, call)                                                                  \
    inline void asc_##name(void* dst, const void* src, int64_t bursts, int64_t blocks, int64_t src_gap, \
                           int64_t dst_gap) {                                                           \
        call(dst, src, 0, bursts, blocks, src_gap, dst_gap);                                            \
    }                                                                                                   \
    inline void asc_##name(void* dst, const void* src, uint32_t bytes) {                                \
        call(dst, src, 0, 1, bytes / npuscope::BLOCK, 0, 0);                                            \
    }
NPUSCOPE_IN_BLOCKS(copy_ub2ub, copy_ubuf_to_ubuf)

#if __NPU_ARCH__ == 2201

NPUSCOPE_IN_BLOCKS(copy_gm2ub, copy_gm_to_ubuf)
NPUSCOPE_IN_BLOCKS(copy_ub2gm, copy_ubuf_to_gm)

#define NPUSCOPE_DEFINE(name, call)                                                                   \
    template <typename T>                                                                             \
    void asc_##name(T* dst, const T* src, int64_t bursts, int64_t bytes, int64_t left, int64_t right, \
                    int64_t src_gap, int64_t dst_gap) {                                               \
        auto copy = sizeof(T) == 1 ? call##_b8 : sizeof(T) == 2 ? call##_b16 : call##_b32;            \
        copy(dst, src, 0, bursts, bytes, left, right, src_gap, dst_gap);                              \
    }                                                                                                 \
    template <typename T>                                                                             \
    void asc_##name(T* dst, const T* src, uint32_t bytes) {                                           \
        asc_##name(dst, src, 1, bytes, 0, 0, 0, 0);                                                   \
    }
NPUSCOPE_DEFINE(copy_gm2ub_align, copy_gm_to_ubuf_align)
NPUSCOPE_DEFINE(copy_ub2gm_align, copy_ubuf_to_gm_align)
#undef NPUSCOPE_DEFINE

#else

enum class asc_load_l2_cache_mode : uint8_t {
    NORMAL_FIRST_VICTIM,
    NORMAL_LAST_VICTIM,
    NORMAL_PERSISTENT,
    NOTALLOC_KEEP = 4,
    NOTALLOC_CLEAN,
    NOTALLOC_DROP
};
enum class asc_store_l2_cache_mode : uint8_t {
    NORMAL_FIRST_VICTIM,
    NORMAL_LAST_VICTIM,
    NORMAL_PERSISTENT,
    NOTALLOC_CLEAN = 4
};

namespace npuscope {

// The 950's strides go from start to start, in bytes. `filled` is what a burst takes of the UB.
struct StridedBursts {
    int64_t count, bytes, filled, gm_stride, ub_stride;

    bool is_compact() const { return count > 1 && ub_stride == bytes && filled == bytes && bytes % BLOCK; }
    int64_t gm_gap() const { return count > 1 ? gm_stride - bytes : 0; }
    int64_t ub_gap() const {
        if (count < 2 || is_compact()) return 0;
        if (ub_stride % BLOCK)
            npuscope_trap(
                "misaligned",
                NPUSCOPE_TR(
                    "A copy's stride in the UB must be the length of a burst, or a multiple of 32 B."));
        return ub_stride / BLOCK - (filled + BLOCK - 1) / BLOCK;
    }
    // Mode 1 lets the bursts overlap.
    void issue(Record record) const { issue_copy(record.in_mode(1).with(Option::COMPACT, is_compact())); }
};

template <typename T, typename Mode>
GlobalTensor<T> global_at(const T* pointer, Mode cache_mode) {
    bool bypasses = int(cache_mode) & 4;
    return {(T*)pointer, 0, bypasses, bypasses};
}

}  // namespace npuscope

template <typename T, typename Mode>
void asc_copy_gm2ub_align(T* dst, const T* src, int64_t count, int64_t bytes, int64_t left, int64_t right,
                          bool pads_with_constant, Mode cache_mode, int64_t src_stride, int64_t dst_stride) {
    using namespace npuscope;
    if (!pads_with_constant && (left || right))
        npuscope_trap(
            "misuse",
            NPUSCOPE_TR("npuscope pads left and right only with a constant. Set enable_constant_pad."));
    StridedBursts bursts{count, bytes, bytes + (left + right) * int64_t(sizeof(T)), src_stride, dst_stride};
    // The constant fills the last block too.
    if (pads_with_constant && !left && !right && !bursts.is_compact())
        right = (-bytes & (BLOCK - 1)) / sizeof(T);
    AscendC::DataCopyExtParams params(count, bytes, bursts.gm_gap(), bursts.ub_gap(), 0);
    Record record = load(Op::LOAD_PAD, tensor_at(dst), global_at(src, cache_mode), params);
    record.left_pad = left, record.right_pad = right;
    bursts.issue(record);
}
template <typename T, typename Mode>
void asc_copy_ub2gm_align(T* dst, const T* src, int64_t count, int64_t bytes, Mode cache_mode,
                          int64_t dst_stride, int64_t src_stride) {
    using namespace npuscope;
    StridedBursts bursts{count, bytes, bytes, dst_stride, src_stride};
    AscendC::DataCopyExtParams params(count, bytes, bursts.ub_gap(), bursts.gm_gap(), 0);
    Record record = store(Op::STORE_PAD, global_at(dst, cache_mode), tensor_at((T*)src), params);
    bursts.issue(record);
}
template <typename T>
void asc_copy_gm2ub_align(T* dst, const T* src, uint32_t bytes) {
    asc_copy_gm2ub_align(dst, src, 1, bytes, 0, 0, false, 0, 0, 0);
}
template <typename T>
void asc_copy_ub2gm_align(T* dst, const T* src, uint32_t bytes) {
    asc_copy_ub2gm_align(dst, src, 1, bytes, 0, 0, 0);
}

inline void asc_copy_gm2ub(void* dst, const void* src, int64_t count, int64_t bytes, int64_t src_stride,
                           int64_t dst_stride) {
    asc_copy_gm2ub_align((uint8_t*)dst, (uint8_t*)src, count, bytes, 0, 0, false, 0, src_stride, dst_stride);
}
inline void asc_copy_ub2gm(void* dst, const void* src, int64_t count, int64_t bytes, int64_t dst_stride,
                           int64_t src_stride) {
    asc_copy_ub2gm_align((uint8_t*)dst, (uint8_t*)src, count, bytes, 0, dst_stride, src_stride);
}
inline void asc_copy_gm2ub(void* dst, const void* src, uint32_t bytes) {
    asc_copy_gm2ub(dst, src, 1, bytes, 0, 0);
}
inline void asc_copy_ub2gm(void* dst, const void* src, uint32_t bytes) {
    asc_copy_ub2gm(dst, src, 1, bytes, 0, 0);
}

inline void asc_set_gm2ub_pad(uint32_t bits) { set_pad_val_outtoub(bits); }

#define NPUSCOPE_DEFINE(name, WAY)                                                   \
    inline void asc_set_##name##_loop_size(uint64_t inner, uint64_t outer) {         \
        auto& loops = npuscope::modes().loops[int(AscendC::DataCopyMVType::WAY)];    \
        loops[0].size = inner, loops[1].size = outer;                                \
        npuscope::modes().has_loops[int(AscendC::DataCopyMVType::WAY)] = true;       \
    }                                                                                \
    NPUSCOPE_STRIDES(asc_set_##name##_loop1_stride, WAY, 0) NPUSCOPE_STRIDES(asc_set_##name##_loop2_stride, WAY, 1)
#define NPUSCOPE_STRIDES(name, WAY, level)                                              \
    inline void name(uint64_t src_stride, uint64_t dst_stride) {                        \
        auto& loop = npuscope::modes().loops[int(AscendC::DataCopyMVType::WAY)][level]; \
        loop.src_stride = src_stride, loop.dst_stride = dst_stride;                     \
    }
NPUSCOPE_DEFINE(gm2ub, OUT_TO_UB)
NPUSCOPE_DEFINE(ub2gm, UB_TO_OUT)
#undef NPUSCOPE_STRIDES
#undef NPUSCOPE_DEFINE

union asc_ndim_pad_count_config {
    uint64_t config = 0;
    struct {
        uint8_t loop1_lp_count, loop1_rp_count, loop2_lp_count, loop2_rp_count;
        uint8_t loop3_lp_count, loop3_rp_count, loop4_lp_count, loop4_rp_count;
    };
};

namespace npuscope {

// The special registers that asc_ndim_copy_gm2ub reads. Each core has its own.
inline AscendC::NdDmaParams<int64_t, Box::MOST_AXES> nd_registers;
inline PerCore nd_registers_per_core{&nd_registers, sizeof(nd_registers)};

}  // namespace npuscope

#define NPUSCOPE_DEFINE(axis)                                                            \
    inline void asc_set_ndim_loop##axis##_stride(uint64_t dst_stride, uint64_t src_stride) { \
        npuscope::nd_registers.loopInfo.loopDstStride[axis] = dst_stride & 0xFFFFF;      \
        npuscope::nd_registers.loopInfo.loopSrcStride[axis] = src_stride;                \
    }
NPUSCOPE_DEFINE(0) NPUSCOPE_DEFINE(1) NPUSCOPE_DEFINE(2) NPUSCOPE_DEFINE(3) NPUSCOPE_DEFINE(4)
#undef NPUSCOPE_DEFINE

inline void asc_set_ndim_pad_count(const asc_ndim_pad_count_config& counts) {
    for (int axis = 1; axis < npuscope::Box::MOST_AXES; ++axis) {
        npuscope::nd_registers.loopInfo.loopLpSize[axis] = counts.config >> (16 * axis - 16);
        npuscope::nd_registers.loopInfo.loopRpSize[axis] = counts.config >> (16 * axis - 8);
    }
}
template <typename T>
void asc_set_ndim_pad_value(T value) {
    npuscope::nd_registers.constantValue = npuscope::bits_of(value);
}
inline void asc_ndim_copy_dci() { AscendC::NdDmaDci(); }

template <typename T, typename Mode>
void asc_ndim_copy_gm2ub(T* dst, const T* src, uint32_t size0, uint32_t size1, uint32_t size2, uint32_t size3,
                         uint32_t size4, uint8_t left, uint8_t right, bool pads_with_constant, Mode cache_mode) {
    using namespace npuscope;
    const uint32_t sizes[] = {size0, size1, size2, size3, size4};
    AscendC::NdDmaParams<T, Box::MOST_AXES> params{nd_registers.loopInfo, from_bits<T>(nd_registers.constantValue)};
    for (int axis = 0; axis < Box::MOST_AXES; ++axis) params.loopInfo.loopSize[axis] = sizes[axis];
    params.loopInfo.loopLpSize[0] = left, params.loopInfo.loopRpSize[0] = right;
    copy_boxes(tensor_at(dst), global_at(src, cache_mode), params, {!pads_with_constant});
}

#endif
#undef NPUSCOPE_IN_BLOCKS

NPUSCOPE_WITH_SYNC(copy_gm2ub)
NPUSCOPE_WITH_SYNC(copy_ub2gm)
NPUSCOPE_WITH_SYNC(copy_ub2ub)
NPUSCOPE_WITH_SYNC(copy_gm2ub_align)
NPUSCOPE_WITH_SYNC(copy_ub2gm_align)
