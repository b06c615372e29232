// TBufPool, pools of the kernel's own, and LocalMemAllocator.
#pragma once

#include "npuscope/queues.h"
#include "npuscope/sync.h"

namespace npuscope {

struct Pool {
    int64_t start = 0, bytes = 0, top = 0, buffers = 0;

    void cover(int64_t first, int64_t length) { start = top = first, bytes = length; }
    void share(const Pool& other, int64_t length) {
        if (length > other.bytes)
            npuscope_trap("ub-overflow",
                          NPUSCOPE_TR("This pool is larger than the one whose memory it shares."));
        cover(other.start, other.bytes);
    }
    int64_t take(int64_t length) {
        if (top + length > start + bytes) {
            char message[400];
            __builtin_snprintf(
                message, sizeof(message),
                NPUSCOPE_TR("{requested} B are requested of a pool that has {available} B.", "%lld", "%lld"),
                (long long)(top + length - start), (long long)bytes);
            npuscope_trap("ub-overflow", message);
        }
        return (top += length) - length;
    }

    // Before the pool's first buffer since a Reset. Until then, the old ones still work.
    void reuse() {
        if (is_reset) call(FORGETS);
        is_reset = false;
    }
    Result place(Position position, int64_t queue, int64_t slot, int64_t address, int64_t length) {
        reuse();
        number = number ? number : ++modes().pools;
        Record record = Record(Op::PLACE_BUFFER)
                            .on(address_in(MEMORY_AT[int(position)], address), queue)
                            .in_mode(position)
                            .counted(slot);
        return record.scalar(number).set(&Call::length, length).issue();
    }
    void reset() {
        call(RESETS);
        if (!ON_A2) pipe_barrier(PIPE_MTE2), pipe_barrier(PIPE_MTE3);
        top = start, buffers = 0, is_reset = true;
    }
    void end() { call(FORGETS); }

private:
    enum Ending { FORGETS = 1, RESETS };
    void call(Ending how) const {
        if (number) Record(Op::RESET_POOL).scalar(number).counted(how).issue();
    }
    int64_t number = 0;
    bool is_reset = false;
};

}  // namespace npuscope

#define EXTERN_IMPL_BUFPOOL(Name, position, most)                           \
public:                                                                     \
    static constexpr ::AscendC::TPosition poolPos = position;               \
    static constexpr int32_t bufSize = most;                                \
    ::npuscope::Pool tBufPoolImpl;                                          \
    ~Name() { tBufPoolImpl.end(); }                                         \
    void Init() { tBufPoolImpl.cover(0, 0); }                               \
    void Reset() { tBufPoolImpl.reset(); }                                  \
    ::AscendC::TBufHandle GetBufHandle(uint8_t) { return nullptr; }         \
    void SetCurAddr(uint32_t address) { tBufPoolImpl.top = address; }       \
    uint32_t GetCurAddr() { return tBufPoolImpl.top; }                      \
    void SetCurBufSize(uint8_t buffers) { tBufPoolImpl.buffers = buffers; } \
    uint8_t GetCurBufSize() { return tBufPoolImpl.buffers; }

namespace AscendC {

template <TPosition position, uint32_t most = 4>
class TBufPool {
    EXTERN_IMPL_BUFPOOL(TBufPool, position, most)

    template <TPosition src, TPosition dst, int32_t depth, auto mask>
    bool InitBuffer(TQueBind<src, dst, depth, mask>& queue, int64_t buffers, int64_t length) {
        length = npuscope::whole_blocks(length);
        tBufPoolImpl.reuse();
        queue.InitStartBufHandle(nullptr, buffers, length);
        for (int64_t slot = 0; slot < buffers; ++slot)
            queue.InitBufHandle(this, slot, nullptr, tBufPoolImpl.take(length), length);
        return true;
    }
    template <TPosition where>
    bool InitBuffer(TBuf<where>& buffer, int64_t length) {
        length = npuscope::whole_blocks(length);
        return buffer.InitBufHandle(this, 0, nullptr, tBufPoolImpl.take(length), length), true;
    }
    template <typename Pool>
    bool InitBufPool(Pool& pool, int64_t length) {
        length = npuscope::whole_blocks(length);
        return pool.tBufPoolImpl.cover(tBufPoolImpl.take(length), length), true;
    }
    template <typename Pool, typename Shared>
    bool InitBufPool(Pool& pool, int64_t length, Shared& shared) {
        return pool.tBufPoolImpl.share(shared.tBufPoolImpl, length), true;
    }
};

template <Hardware memory = Hardware::UB>
struct LocalMemAllocator {
    template <TPosition position, typename T>
    LocalTensor<T> Alloc(int64_t elements) {
        static_assert(GetPhyType(position) == memory,
                      NPUSCOPE_TR("This position is not in the allocator's memory."));
        LocalTensor<T> tensor(position, top, elements);
        top += tensor.bytes;
        if (memory == Hardware::UB) npuscope_core()->ub_top = npuscope::whole_blocks(top);
        return tensor;
    }
    template <TPosition position, typename T, uint32_t elements>
    LocalTensor<T> Alloc() {
        return Alloc<position, T>(elements);
    }
    template <typename T>
    LocalTensor<T> Alloc(int64_t elements) {
        return Alloc<GetDefaultPosition(memory), T>(elements);
    }
    template <typename T, uint32_t elements>
    LocalTensor<T> Alloc() {
        return Alloc<T>(elements);
    }
    uint32_t GetCurAddr() const { return top; }

private:
    int64_t top = 0;
};

}  // namespace AscendC
