// TPipe, and the calls that use the UB which it has left.
#pragma once

#include "npuscope/copies.h"
#include "npuscope/cube_buffers.h"
#include "npuscope/elementwise.h"
#include "npuscope/pools.h"

namespace npuscope {
// Only so that `get<0>(tuple)` is read as a call, and finds the tuple's own.
template <size_t>
void get();
}  // namespace npuscope

namespace AscendC {

struct TPipe {
    TPipe() { Init(), npuscope::reset_950_modes(); }
    ~TPipe() {
        npuscope::give_back_l0_flags();
        npuscope::PipeState& state = npuscope_core()->pipe;
        if (state == npuscope::PipeState::ALIVE) state = npuscope::PipeState::ENDED;
    }

    template <TPosition src, TPosition dst, int32_t depth, auto mask>
    bool InitBuffer(TQueBind<src, dst, depth, mask>& queue, int64_t buffers, int64_t length) {
        using Queue = TQueBind<src, dst, depth, mask>;
        take_over();
        int64_t each = npuscope::whole_blocks(length);
        auto [first, is_placed] = npuscope::take<Queue::position>(buffers * each, Queue::scmBlockGroup);
        queue.make(buffers, length, is_placed), queue.first_byte = first;
        for (int64_t slot = 0; Queue::hands_over && slot < buffers; ++slot)
            npuscope::Handover::give_flag(first + slot * each);
        npuscope::Pool pool;
        for (int64_t slot = 0; is_placed && slot < buffers; ++slot)
            pool.place(queue.kind, queue.handle, slot, first + slot * each, each);
        return true;
    }
    template <TPosition position>
    bool InitBuffer(TBuf<position>& buffer, int64_t length) {
        take_over();
        npuscope::Position kind = npuscope::position_of(position);
        auto [first, is_placed] = npuscope::take<position == TPosition::TSCM ? TPosition::A1 : position>(
            npuscope::whole_blocks(length));
        npuscope::Record record(npuscope::Op::INIT_BUFFER);
        if (is_placed)
            buffer.place = npuscope::Pool().place(kind, 0, 0, first, npuscope::whole_blocks(length));
        else
            buffer.place = record.in_mode(position == TPosition::TSCM ? npuscope::Position::A1 : kind)
                               .set(&npuscope::Call::length, length)
                               .issue();
        return true;
    }
    // Each buffer has a tuple of its address and its length.
    template <TPosition src, TPosition dst, int32_t depth, auto mask, template <typename...> class Tuple,
              typename Address, typename Length, typename... Others>
    bool InitBuffer(TQueBind<src, dst, depth, mask>& queue, const Tuple<Address, Length>& first,
                    const Others&... others) {
        using npuscope::get;
        take_over();
        npuscope::Pool pool;
        int64_t slot = 0;
        queue.make(1 + sizeof...(others), get<1>(first), true);
        pool.place(queue.kind, queue.handle, slot++, get<0>(first), get<1>(first));
        (pool.place(queue.kind, queue.handle, slot++, get<0>(others), get<1>(others)), ...);
        return true;
    }
    template <typename Pool>
    bool InitBufPool(Pool& pool, int64_t length) {
        take_over();
        int64_t bytes = npuscope::whole_blocks(length);
        auto [first, is_placed] = npuscope::take<Pool::poolPos>(bytes);
        npuscope::Record record(npuscope::Op::INIT_POOL);
        record.in_mode(npuscope::position_of(Pool::poolPos)).set(&npuscope::Call::length, length);
        if (!is_placed) first = record.issue().value & npuscope::BYTE_BITS;
        pool.tBufPoolImpl.cover(first, bytes);
        return true;
    }
    template <typename Pool, typename Shared>
    bool InitBufPool(Pool& pool, int64_t length, Shared& shared) {
        return pool.tBufPoolImpl.share(shared.tBufPoolImpl, length), true;
    }
    template <TPosition position, typename T>
    LocalTensor<T> GetAbsAddr(int64_t offset, int64_t elements) const {
        return {position, offset, elements};
    }

    template <TPosition position>
    TBuffAddr GetAbsAddr(int32_t offset, int32_t length) const {
        return LocalTensor<uint8_t>(position, offset, length).address_;
    }
    void InitShareBufStart(uint32_t mode, uint32_t* shareLens, uint32_t, uint8_t subBlockIdx) {
        npuscope::start_sharing(shareLens, mode == 1 && subBlockIdx == 1);
    }
    void InitShareBufEnd() { npuscope::end_sharing(); }

    // Somewhere in GM to put what does not fit the UB.
    template <typename T>
    void InitSpmBuffer(const GlobalTensor<T>& workspace, int64_t) {
        npuscope::modes().spill = (uint8_t*)workspace.pointer;
    }
    template <typename T>
    void WriteSpmBuffer(const LocalTensor<T>& tensor, const DataCopyParams& params, int64_t offset = 0) {
        npuscope::flag_pair<HardEvent::V_MTE3>(), npuscope::flag_pair<HardEvent::MTE2_MTE3>();
        DataCopy(spilt<T>()[offset], tensor, params);
        npuscope::flag_pair<HardEvent::MTE3_V>(), npuscope::flag_pair<HardEvent::MTE3_MTE2>();
    }
    template <typename T>
    void ReadSpmBuffer(const LocalTensor<T>& tensor, const DataCopyParams& params, int64_t offset = 0) {
        npuscope::flag_pair<HardEvent::V_MTE2>();
        DataCopy(tensor, spilt<T>()[offset], params);
        npuscope::flag_pair<HardEvent::MTE2_V>(), npuscope::flag_pair<HardEvent::MTE2_MTE3>();
    }
    template <typename T>
    void WriteSpmBuffer(const LocalTensor<T>& tensor, int64_t count, int64_t offset = 0) {
        WriteSpmBuffer(
            tensor, DataCopyParams(1, DivCeil(npuscope::bytes_of<T>(count), npuscope::BLOCK), 0, 0), offset);
    }
    template <typename T>
    void ReadSpmBuffer(const LocalTensor<T>& tensor, int64_t count, int64_t offset = 0) {
        ReadSpmBuffer(tensor, DataCopyParams(1, DivCeil(npuscope::bytes_of<T>(count), npuscope::BLOCK), 0, 0),
                      offset);
    }

    MutexID AllocMutexID() { return AscendC::AllocMutexID(); }
    void ReleaseMutexID(MutexID id) { AscendC::ReleaseMutexID(id); }
    TEventID FetchEventID(HardEvent event) {
        return npuscope::Record(npuscope::Op::FETCH_EVENT).in_mode(event).issue().value;
    }
    template <HardEvent event>
    TEventID FetchEventID() {
        return FetchEventID(event);
    }
    template <HardEvent event>
    TEventID AllocEventID() {
        return npuscope::Record(npuscope::Op::ALLOC_EVENT).in_mode(event).issue().value;
    }
    template <HardEvent event>
    void ReleaseEventID(int64_t id) {
        npuscope::Record(npuscope::Op::RELEASE_EVENT).in_mode(event).counted(id).issue();
    }

    void Reset() {
        npuscope::Record(npuscope::Op::RESET_PIPE).issue();
        npuscope_core()->ub_top = 0, npuscope_core()->pipe = npuscope::PipeState::ALIVE;
        if (npuscope_core()->tops.is_used) npuscope_core()->tops = {};
        npuscope::reset_load_registers();
    }
    void Init() { Reset(), npuscope::take_l0_flags(); }
    void Destroy() {
        npuscope::give_back_l0_flags();
        npuscope::Record(npuscope::Op::DESTROY_PIPE).issue();
        npuscope_core()->pipe = npuscope::PipeState::DESTROYED;
    }
    void DestroyWithoutPipeAll() {
        npuscope::give_back_l0_flags();
        npuscope::Record(npuscope::Op::RESET_POOL).issue();
        npuscope_core()->pipe = npuscope::PipeState::DESTROYED;
    }

private:
    // A pipe that was made before another was destroyed still has the whole UB.
    void take_over() {
        if (npuscope_core()->pipe == npuscope::PipeState::DESTROYED) Reset();
    }
    template <typename T>
    static GlobalTensor<T> spilt() {
        return {{(PrimT<T>*)npuscope::modes().spill}};
    }
};

inline void InitShareBufStart(TPipe* tpipe, uint32_t mode, uint32_t* shareLens, uint32_t lens,
                              uint8_t subBlockIdx) {
    tpipe->InitShareBufStart(mode, shareLens, lens, subBlockIdx);
}
inline void InitShareBufEnd(TPipe* tpipe) { tpipe->InitShareBufEnd(); }

template <typename T>
uint64_t GetAbsAddr(TPipe*, const LocalTensor<T>& tensor) {
    return tensor.address_.bufferAddr;
}

// The UB that no buffer has taken.
template <typename T, TPosition position = TPosition::LCM>
bool PopStackBuffer(LocalTensor<T>& tensor) {
    const npuscope::CoreState& core = *npuscope_core();
    constexpr int64_t kept_for_messages = __NPU_ARCH__ == 2201 ? 128 : 0;
    int64_t bytes = core.ub_usable_bytes - kept_for_messages - core.ub_top;
    if (bytes > 0) tensor = LocalTensor<T>(position, core.ub_top, npuscope::elements_in<T>(bytes));
    return bytes > 0;
}

// It goes through the free UB, and leaves it to the caller to wait for MTE3.
template <typename T>
void InitOutput(const GlobalTensor<T>& dst, int64_t count, npuscope::Same<T> value = 0) {
    LocalTensor<T> filled;
    if (!PopStackBuffer(filled))
        npuscope_trap("ub-overflow", NPUSCOPE_TR("No UB is left to fill GM from. Do it before InitBuffer."));
    int64_t chunk = ::min(filled.GetSize(), npuscope::elements_in<T>(255 * npuscope::BLOCK));
    Duplicate(filled, value, chunk);
    npuscope::flag_pair<HardEvent::V_MTE3>();
    for (int64_t done = 0, all = uint32_t(count); done < all; done += chunk)
        DataCopyPad(dst[done], filled,
                    DataCopyExtParams(1, npuscope::bytes_of<T>(::min(all - done, chunk)), 0, 0, 0));
}

}  // namespace AscendC

// A TPipe holds nothing, so any address will do.
inline AscendC::TPipe* GetTPipePtr() { return reinterpret_cast<AscendC::TPipe*>(npuscope_core()); }

namespace AscendC {
using ::GetTPipePtr;
}
