// What only Huawei's Matmul library asks of the basic API.
#pragma once

#include "npuscope/copies_nd.h"

namespace npuscope {

// See cann/tree.py.
template <typename T>
uint64_t as_sent(const LocalTensor<T>& tensor) {
    return tensor.address_.bufferAddr;
}
template <typename T>
auto as_sent(const GlobalTensor<T>& tensor) {
    return tensor.pointer;
}

}  // namespace npuscope

#if __NPU_ARCH__ != 2201

// The strides go from start to start, in bytes. Mode 1 lets the bursts overlap.
inline void copy_ubuf_to_gm_align_v2(void* dst, const void* src, int sid, int64_t bursts, int64_t bytes,
                                     uint8_t cache_mode, int64_t dst_stride, int64_t src_stride) {
    using namespace npuscope;
    int64_t several = bursts > 1, ub_gap = src_stride / BLOCK - whole_blocks(bytes) / BLOCK;
    AscendC::DataCopyExtParams params(bursts, bytes, several * ub_gap, several * (dst_stride - bytes), 0);
    GlobalTensor<uint8_t> target{{(uint8_t*)dst}, 0, false, bool(cache_mode & 4)};
    issue_copy(store(Op::STORE_PAD, target, tensor_at((const uint8_t*)src), params).in_mode(1));
}

namespace AscendC {

template <typename Queue>
uint64_t GetTQueHeadAddr(const Queue& queue) {
    return queue.first_byte;
}

}  // namespace AscendC
#endif
