// The device compiler's own functions for mode registers. Its flags and barriers are in sync.h.
#pragma once

#include "npuscope/sync.h"

inline int64_t get_block_idx() { return AscendC::GetBlockIdx(); }
inline int64_t get_block_num() { return AscendC::GetBlockNum(); }
inline int64_t get_subblockid() { return 0; }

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
inline void set_vector_mask(uint64_t high, uint64_t low) {
    AscendC::SetVectorMask<half>(high, low);
}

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
