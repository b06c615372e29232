// The C API's synchronisation, scalar calls, sorts and transposes, which both chips have.
#pragma once

#include "npuscope/intrinsics.h"
#include "npuscope/sort_intrinsics.h"

#define ASC_IS_AIV ASCEND_IS_AIV
#define ASC_IS_AIC ASCEND_IS_AIC
#define ASC_IS_NOT_AIV ASCEND_IS_AIC
#define ASC_IS_NOT_AIC ASCEND_IS_AIV

constexpr uint16_t ASC_C_API_DATABLOCK_NUM = 8, ASC_C_API_ONE_DATABLOCK_SIZE = npuscope::BLOCK;
constexpr uint8_t ASC_C_API_MRGSORT_ELEMENT_LEN = AscendC::MRG_SORT_ELEMENT_LEN;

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
NPUSCOPE_ALIAS(sync_inter_wait, wait_flag_dev)
NPUSCOPE_ALIAS(sync_subblock_wait, wait_flag_dev)
NPUSCOPE_ALIAS(sync_block_wait, wait_flag_dev)
NPUSCOPE_ALIAS(set_ffts_base_addr, set_ffts_base_addr)
NPUSCOPE_ALIAS(store_dev, AscendC::WriteGmByPassDCache)
NPUSCOPE_ALIAS(get_icache_preload_status, AscendC::GetICachePreloadStatus)

inline void asc_sync_inter_arrive(pipe_t pipe, int64_t flag) { npuscope::set_cross_core(0, pipe, flag); }
inline void asc_sync_subblock_arrive(pipe_t pipe, int64_t flag) { npuscope::set_cross_core(1, pipe, flag); }
inline void asc_sync_block_arrive(pipe_t pipe, int64_t flag) { npuscope::set_cross_core(2, pipe, flag); }

#define NPUSCOPE_DEFINE(name, MODE) \
    inline int32_t name(float number) { return AscendC::ScalarCast<float, int32_t, AscendC::RoundMode::MODE>(number); }
NPUSCOPE_DEFINE(asc_float2int32_rn, CAST_RINT)
NPUSCOPE_DEFINE(asc_float2int32_rna, CAST_ROUND)
NPUSCOPE_DEFINE(asc_float2int32_rd, CAST_FLOOR)
NPUSCOPE_DEFINE(asc_float2int32_ru, CAST_CEIL)
#undef NPUSCOPE_DEFINE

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
inline void asc_dcci_entire_atomic() { dcci(nullptr, ENTIRE_DATA_CACHE, CACHELINE_ATOMIC); }
inline void asc_dcci_entire_ub() { dcci(nullptr, ENTIRE_DATA_CACHE, CACHELINE_UB); }
inline void asc_ub_dcci_single(void* pointer) { dcci(pointer, SINGLE_CACHE_LINE, CACHELINE_UB); }
inline void asc_icache_preload(const void*, int64_t length) { AscendC::ICachePreLoad(length); }
inline void asc_datacache_preload(uint64_t* pointer, int64_t offset) { AscendC::DataCachePreload({pointer}, offset); }

// As SetStoreAtomicConfig.
union asc_store_atomic_config {
    uint64_t config = 0;
    struct {
        uint64_t atomic_type : 3, atomic_op : 2;
    };
};
inline void asc_set_store_atomic_config_v1(uint16_t type, uint16_t) { npuscope::modes().store_atomic_type = type & 7; }
inline void asc_set_store_atomic_config_v2(uint16_t type, uint16_t op) { asc_set_store_atomic_config_v1(type, op); }
inline void asc_get_store_atomic_config(asc_store_atomic_config& found) { found.config = npuscope::modes().store_atomic_type; }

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

#define NPUSCOPE_STRIDED(name, call) NPUSCOPE_ALIAS(name, call) NPUSCOPE_WITH_SYNC(name)
NPUSCOPE_STRIDED(bitsort, vbitsort)
NPUSCOPE_STRIDED(mrgsort4, vmrgsort4)
NPUSCOPE_STRIDED(transpose, vtranspose)
NPUSCOPE_STRIDED(transto5hd_b8, scatter_vnchwconv_b8)
NPUSCOPE_STRIDED(transto5hd_b16, scatter_vnchwconv_b16)
NPUSCOPE_STRIDED(transto5hd_b32, scatter_vnchwconv_b32)

inline void asc_get_vms4_sr(uint16_t* taken) { AscendC::GetMrgSortResult(taken[0], taken[1], taken[2], taken[3]); }
template <typename T>
void asc_set_va_reg(ub_addr8_t which, T* const* blocks) {
    set_va_reg_sb(which, (const uint64_t*)blocks);
}

#if __NPU_ARCH__ != 2201
constexpr uint32_t asc_get_vf_len() { return npuscope::REPEAT; }

enum ascMutexExecuteMode { ASC_LOCK_BLOCK, ASC_LOCK_NON_BLOCK };
#define NPUSCOPE_DEFINE(name, OP)                                                                    \
    inline void name(pipe_t pipe, uint8_t id, ascMutexExecuteMode mode = ASC_LOCK_BLOCK) {           \
        if (mode != ASC_LOCK_BLOCK)                                                                  \
            npuscope_trap("misuse", NPUSCOPE_TR("npuscope has locks only with ASC_LOCK_BLOCK."));    \
        npuscope::use_mutex(npuscope::Op::OP, pipe, id);                                             \
    }
NPUSCOPE_DEFINE(asc_lock, LOCK)
NPUSCOPE_DEFINE(asc_unlock, UNLOCK)
#undef NPUSCOPE_DEFINE
#endif
