// What only Huawei's Matmul library asks of the basic API.
#pragma once

#if __NPU_ARCH__ != 2201
#include "npuscope/c_api_copies.h"

inline void copy_ubuf_to_gm_align_v2(void* dst, const void* src, int sid, int64_t bursts, int64_t bytes,
                                     uint8_t cache_mode, int64_t dst_stride, int64_t src_stride) {
    asc_copy_ub2gm_align((uint8_t*)dst, (const uint8_t*)src, bursts, bytes, cache_mode, dst_stride, src_stride);
}

namespace AscendC {

template <typename Queue>
uint64_t GetTQueHeadAddr(const Queue& queue) {
    return queue.first_byte;
}

}  // namespace AscendC
#endif
