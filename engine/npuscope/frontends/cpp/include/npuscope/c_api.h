// The C API's copies, synchronisation and scalar calls.
#pragma once

#include "npuscope/intrinsics.h"

#define ASC_IS_AIV constexpr(true)
#define ASC_IS_AIC constexpr(false)

#define NPUSCOPE_ALIAS(name, call) \
    template <typename... Given> auto asc_##name(Given... given) { return call(given...); }
#define NPUSCOPE_WITH_SYNC(name) \
    template <typename... Given> void asc_##name##_sync(Given... given) { asc_##name(given...), asc_sync(); }

inline void asc_init() { set_atomic_none(), set_mask_norm(), set_vector_mask(-1, -1); }

NPUSCOPE_ALIAS(get_block_idx, get_block_idx)
NPUSCOPE_ALIAS(get_block_num, get_block_num)
NPUSCOPE_ALIAS(get_sub_block_id, get_subblockid)
NPUSCOPE_ALIAS(get_sub_block_num, get_subblockdim)
NPUSCOPE_ALIAS(get_system_cycle, get_sys_cnt)
NPUSCOPE_ALIAS(get_phy_buf_addr, get_imm)
NPUSCOPE_ALIAS(get_ctrl, get_ctrl)
NPUSCOPE_ALIAS(set_ctrl, set_ctrl)
NPUSCOPE_ALIAS(clz, clz)
NPUSCOPE_ALIAS(ffs, sff1)
NPUSCOPE_ALIAS(ffz, sff0)
NPUSCOPE_ALIAS(popc, bcnt1)
NPUSCOPE_ALIAS(zero_bits_cnt, bcnt0)
NPUSCOPE_ALIAS(sflbits, sflbits)
NPUSCOPE_ALIAS(set_nthbit, sbitset1)
NPUSCOPE_ALIAS(clear_nthbit, sbitset0)
NPUSCOPE_ALIAS(set_copy_pad_val, AscendC::SetPadValue)
NPUSCOPE_ALIAS(set_atomic_none, set_atomic_none)
NPUSCOPE_ALIAS(sync_notify, set_flag)
NPUSCOPE_ALIAS(sync_wait, wait_flag)
NPUSCOPE_ALIAS(sync_pipe, pipe_barrier)
NPUSCOPE_ALIAS(sync_data_barrier, dsb)

#define NPUSCOPE_DEFINE(name, type)                                                    \
    inline void asc_set_atomic_add_##name() { set_atomic_add(), set_atomic_##type(); } \
    inline void asc_set_atomic_max_##name() { set_atomic_max(), set_atomic_##type(); } \
    inline void asc_set_atomic_min_##name() { set_atomic_min(), set_atomic_##type(); }
NPUSCOPE_DEFINE(float, f32)
NPUSCOPE_DEFINE(float16, f16)
NPUSCOPE_DEFINE(bfloat, bf16)
NPUSCOPE_DEFINE(int, s32)
NPUSCOPE_DEFINE(int16, s16)
NPUSCOPE_DEFINE(int8, s8)
#undef NPUSCOPE_DEFINE

inline void asc_dcci_single(void* pointer) { dcci(pointer, SINGLE_CACHE_LINE); }
inline void asc_dcci_entire_out() { dcci(nullptr, ENTIRE_DATA_CACHE, CACHELINE_OUT); }
inline void asc_dcci_entire_all() { dcci(nullptr, ENTIRE_DATA_CACHE, CACHELINE_ALL); }

namespace npuscope {

inline void release_others(pipe_t source, pipe_t other, int id) {
    set_flag(source, other, id), set_flag(source, PIPE_V, id);
    wait_flag(source, other, id), wait_flag(source, PIPE_V, id), pipe_barrier(source);
}

}  // namespace npuscope

inline void asc_sync() { pipe_barrier(PIPE_ALL); }
inline void asc_sync_vec() { asc_sync(); }
inline void asc_sync_mte2(int id) { npuscope::release_others(PIPE_MTE2, PIPE_MTE3, id); }
inline void asc_sync_mte3(int id) { npuscope::release_others(PIPE_MTE3, PIPE_MTE2, id); }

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
        static_assert(sizeof(T) <= 4);                                                                \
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

constexpr uint32_t asc_get_vf_len() { return npuscope::REPEAT; }
inline void asc_lock(pipe_t pipe, uint8_t id) { npuscope::use_mutex(npuscope::Op::LOCK, pipe, id); }
inline void asc_unlock(pipe_t pipe, uint8_t id) { npuscope::use_mutex(npuscope::Op::UNLOCK, pipe, id); }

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
    issue_copy(record.with(Option::COMPACT, bursts.is_compact()));
}
template <typename T, typename Mode>
void asc_copy_ub2gm_align(T* dst, const T* src, int64_t count, int64_t bytes, Mode cache_mode,
                          int64_t dst_stride, int64_t src_stride) {
    using namespace npuscope;
    StridedBursts bursts{count, bytes, bytes, dst_stride, src_stride};
    AscendC::DataCopyExtParams params(count, bytes, bursts.ub_gap(), bursts.gm_gap(), 0);
    Record record = store(Op::STORE_PAD, global_at(dst, cache_mode), tensor_at((T*)src), params);
    issue_copy(record.with(Option::COMPACT, bursts.is_compact()));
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

#endif
#undef NPUSCOPE_IN_BLOCKS

NPUSCOPE_WITH_SYNC(copy_gm2ub)
NPUSCOPE_WITH_SYNC(copy_ub2gm)
NPUSCOPE_WITH_SYNC(copy_ub2ub)
NPUSCOPE_WITH_SYNC(copy_gm2ub_align)
NPUSCOPE_WITH_SYNC(copy_ub2gm_align)
