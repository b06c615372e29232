// The device compiler's own functions, but for its vector instructions. Its flags and barriers are in sync.h.
#pragma once

#include "npuscope/cores.h"
#include "npuscope/debug.h"
#include "npuscope/selection.h"

namespace npuscope {

template <int64_t (*read)()>
struct Builtin {
    operator int64_t() const { return read(); }
};

}  // namespace npuscope

constexpr npuscope::Builtin<get_block_idx> block_idx;
constexpr npuscope::Builtin<get_block_num> block_num;

inline void set_mask_count() { AscendC::SetMaskCount(); }
inline void set_mask_norm() { AscendC::SetMaskNorm(); }
inline void set_vector_mask(uint64_t high, uint64_t low) { AscendC::SetVectorMask<half>(high, low); }

#define NPUSCOPE_DEFINE(name, call) \
    inline void set_atomic_##name() { AscendC::call(); }
NPUSCOPE_DEFINE(f32, SetAtomicType<float>)
NPUSCOPE_DEFINE(f16, SetAtomicType<half>)
NPUSCOPE_DEFINE(bf16, SetAtomicType<bfloat16_t>)
NPUSCOPE_DEFINE(s8, SetAtomicType<int8_t>)
NPUSCOPE_DEFINE(s16, SetAtomicType<int16_t>)
NPUSCOPE_DEFINE(s32, SetAtomicType<int32_t>)
// To the machine, bool means "keep the type".
NPUSCOPE_DEFINE(add, SetAtomicAdd<bool>)
NPUSCOPE_DEFINE(max, SetAtomicMax<bool>)
NPUSCOPE_DEFINE(min, SetAtomicMin<bool>)
NPUSCOPE_DEFINE(none, SetAtomicNone)
#undef NPUSCOPE_DEFINE

inline int64_t get_sys_cnt() { return AscendC::GetSystemCycle(); }
inline uint64_t get_imm(uint64_t offset) { return uint64_t(npuscope_core()->ub) + offset; }
inline int64_t get_ctrl() { return npuscope::control(); }
inline void set_ctrl(uint64_t word) { npuscope::set_control(word); }
inline int64_t get_rsvd_cnt() { return AscendC::AscendCUtils::GetRsvdCnt(); }
inline int64_t get_acc_val() { return npuscope::modes().sum; }
inline int64_t get_max_min_cnt() { return npuscope::modes().extreme; }
inline int64_t get_vms4_sr() { return npuscope::modes().merged; }
inline void set_mov_pad_val(uint64_t bits) { AscendC::SetPadValue(bits); }
inline void set_pad_val_outtoub(uint64_t bits) { set_mov_pad_val(bits); }
inline void set_cmpmask(const void* bits) { AscendC::SetCmpMask(npuscope::tensor_at((const uint8_t*)bits)); }
inline void get_cmpmask(void* bits) { AscendC::GetCmpMask(npuscope::tensor_at((const uint8_t*)bits)); }
// A word is a scale with its offset and sign, or the address of a table of those in blocks.
template <typename T>
void set_deqscale(T given) {
    if constexpr (std::is_integral_v<T>) npuscope::modes().dequant = given;
    else AscendC::SetDeqScale(given);
}

inline uint64_t sbitset0(uint64_t word, int bit) { return word & ~(1ull << bit); }
inline uint64_t sbitset1(uint64_t word, int bit) { return word | 1ull << bit; }
inline int64_t bcnt0(uint64_t word) { return AscendC::GetBitCount<0>(word); }
inline int64_t bcnt1(uint64_t word) { return AscendC::GetBitCount<1>(word); }
inline int64_t sff0(uint64_t word) { return AscendC::GetSFFValue<0>(word); }
inline int64_t sff1(uint64_t word) { return AscendC::GetSFFValue<1>(word); }
inline int64_t clz(uint64_t word) { return AscendC::CountLeadingZero(word); }
inline int64_t sflbits(int64_t word) { return AscendC::CountBitsCntSameAsSignBit(word); }

enum cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };
inline void dcci(const volatile void* pointer, int lines, int with = CACHELINE_OUT) {
    if (with != CACHELINE_UB)
        npuscope::Record(npuscope::Op::CLEAN_CACHE).in_mode(lines).pointing(pointer).issue();
}
inline void dsb(mem_dsb_t memory) {
    if (memory == DSB_ALL || memory == DSB_UB) AscendC::DataSyncBarrier<AscendC::MemDsbT::UB>();
}
inline void dc_preload(const volatile void*, int64_t) {}  // it changes no value
#define PRELOAD(length) ::AscendC::ICachePreLoad(length)
template <typename T>
T ld_dev(T* pointer, int16_t bytes) {
    return AscendC::ReadGmByPassDCache((T*)((char*)pointer + bytes));
}
template <typename T>
void st_dev(npuscope::Same<T> value, T* pointer, int16_t bytes) {
    AscendC::WriteGmByPassDCache((T*)((char*)pointer + bytes), value);
}

// The word has the mode from bit 4, and the flag from bit 8.
inline void ffts_cross_core_sync(pipe_t pipe, uint64_t word) {
    npuscope::set_cross_core(word >> 4 & 3, pipe, word >> 8 & 15);
}
inline void wait_flag_dev(pipe_t pipe, int64_t flag) { npuscope::wait_cross_core(0, pipe, flag); }
inline void wait_flag_dev(int64_t flag) { wait_flag_dev(PIPE_S, flag); }
inline void set_intra_block(pipe_t pipe, int64_t flag) { npuscope::set_cross_core(4, pipe, flag); }
inline void wait_intra_block(pipe_t pipe, int64_t flag) { npuscope::wait_cross_core(4, pipe, flag); }
inline void set_ffts_base_addr(uint64_t) {}  // where the chip counts those flags

namespace AscendC {
constexpr uint16_t SYNC_AIC_FLAG = 11, SYNC_AIV_FLAG = 12, SYNC_AIC_AIV_FLAG = 13, SYNC_AIV_ONLY_ALL = 14;
constexpr uint16_t GetffstMsg(uint16_t mode, uint16_t flag) { return 1 | (mode & 3) << 4 | (flag & 15) << 8; }
}  // namespace AscendC

namespace npuscope {
template <typename T>
LocalTensor<T> local_as(const void* pointer) {
    return tensor_at((const T*)pointer);
}
}  // namespace npuscope

// The third argument of each is a stream id, which a kernel leaves at 0.
#define NPUSCOPE_BLOCKS int, int64_t bursts, int64_t blocks, int64_t src_gap, int64_t dst_gap
#define NPUSCOPE_DEFINE(name, Target, Source)                                         \
    inline void name(void* dst, const void* src, NPUSCOPE_BLOCKS) {                   \
        AscendC::DataCopy(Target(dst), Source(src),                                   \
                          AscendC::DataCopyParams(bursts, blocks, src_gap, dst_gap)); \
    }
#define NPUSCOPE_GM(pointer) \
    AscendC::GlobalTensor<uint8_t> { (uint8_t*)pointer }
NPUSCOPE_DEFINE(copy_gm_to_ubuf, npuscope::local_as<uint8_t>, NPUSCOPE_GM)
NPUSCOPE_DEFINE(copy_ubuf_to_gm, NPUSCOPE_GM, npuscope::local_as<uint8_t>)
NPUSCOPE_DEFINE(copy_ubuf_to_ubuf, npuscope::local_as<uint8_t>, npuscope::local_as<uint8_t>)
#undef NPUSCOPE_GM
#undef NPUSCOPE_DEFINE
#undef NPUSCOPE_BLOCKS

#define NPUSCOPE_BYTES \
    int, int64_t bursts, int64_t bytes, int64_t left, int64_t right, int64_t src_gap, int64_t dst_gap
#define NPUSCOPE_DEFINE(bits, T)                                                             \
    inline void copy_gm_to_ubuf_align_b##bits(void* dst, const void* src, NPUSCOPE_BYTES) {  \
        AscendC::DataCopyPad(npuscope::local_as<T>(dst), AscendC::GlobalTensor<T>{(T*)src},  \
                             {bursts, bytes, src_gap, dst_gap, 0}, {false, left, right, 0}); \
    }                                                                                        \
    inline void copy_ubuf_to_gm_align_b##bits(void* dst, const void* src, NPUSCOPE_BYTES) {  \
        AscendC::DataCopyPad(AscendC::GlobalTensor<T>{(T*)dst}, npuscope::local_as<T>(src),  \
                             {bursts, bytes, src_gap, dst_gap, 0});                          \
    }
NPUSCOPE_DEFINE(8, uint8_t)
NPUSCOPE_DEFINE(16, uint16_t)
NPUSCOPE_DEFINE(32, uint32_t)
#undef NPUSCOPE_DEFINE
#undef NPUSCOPE_BYTES
