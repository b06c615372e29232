// TPipe, queues and buffers.
#pragma once

#include "npuscope/tensors.h"

namespace AscendC {

using TEventID = int8_t;

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
struct TQueBind {
    static constexpr TPosition position = src == TPosition::GM ? dst : src;
    static constexpr npuscope::Position kind = src == TPosition::VECIN && dst == TPosition::VECOUT
                                                   ? npuscope::Position::VECIN_VECOUT
                                                   : npuscope::position_of(position);
    int64_t handle = 0;

    template <typename T>
    LocalTensor<T> AllocTensor(NPUSCOPE_HERE) {
        return {call(at, npuscope::Op::ALLOC_TENSOR), position};
    }
    template <typename T>
    void AllocTensor(LocalTensor<T>& tensor, NPUSCOPE_HERE) {
        tensor = AllocTensor<T>(at);
    }
    template <typename T>
    void FreeTensor(const LocalTensor<T>& tensor, NPUSCOPE_HERE) {
        call(at, npuscope::Op::FREE_TENSOR, tensor.address);
    }

    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor, NPUSCOPE_HERE) {
        return call(at, npuscope::Op::ENQUE, tensor.address), true;
    }
    template <TPosition from, TPosition to, typename T>
    bool EnQue(const LocalTensor<T>& tensor, NPUSCOPE_HERE) {
        return call(at, npuscope::Op::ENQUE, tensor.address, event(from, to)), true;
    }
    template <typename T>
    LocalTensor<T> DeQue(NPUSCOPE_HERE) {
        return {call(at, npuscope::Op::DEQUE), position};
    }
    template <typename T>
    void DeQue(LocalTensor<T>& tensor, NPUSCOPE_HERE) {
        tensor = DeQue<T>(at);
    }
    template <TPosition from, TPosition to, typename T>
    LocalTensor<T> DeQue(NPUSCOPE_HERE) {
        return {call(at, npuscope::Op::DEQUE, 0, event(from, to)), position};
    }

    int32_t GetTensorCountInQue(NPUSCOPE_HERE) { return call(at, npuscope::Op::COUNT_QUEUED).value; }
    bool HasTensorInQue(NPUSCOPE_HERE) { return GetTensorCountInQue(at) > 0; }
    bool VacantInQue(NPUSCOPE_HERE) { return GetTensorCountInQue(at) < depth; }
    bool HasIdleBuffer(NPUSCOPE_HERE) { return call(at, npuscope::Op::COUNT_IDLE).value > 0; }
    void FreeAllEvent() {}

private:
    static constexpr int64_t event(TPosition from, TPosition to) {
        if (from == TPosition::GM) return int64_t(HardEvent::MTE2_V);
        return int64_t(to == TPosition::GM ? HardEvent::V_MTE3 : HardEvent::MTE2_MTE3);
    }
    npuscope::Result call(npuscope::Site at, npuscope::Op op, int64_t tensor = 0, int64_t chosen_event = 0) {
        return npuscope::Record(at, op).on(tensor, handle).in_mode(chosen_event).issue();
    }
};

template <TPosition position, int32_t depth, auto mask = 0>
struct TQue : TQueBind<position == TPosition::VECIN ? TPosition::GM : position,
                       position == TPosition::VECIN ? position : TPosition::GM, depth, mask> {};

template <TPosition position = TPosition::LCM>
struct TBuf {
    npuscope::Result place{-npuscope::BLOCK, 0};

    template <typename T>
    LocalTensor<T> Get() const {
        return {place, position};
    }
    template <typename T>
    LocalTensor<T> Get(int64_t elements) const {
        return GetWithOffset<T>(elements, 0);
    }
    template <typename T>
    LocalTensor<T> GetWithOffset(int64_t elements, int64_t offset) const {
        return {{place.value + offset, npuscope::bytes_of<T>(elements)}, position};
    }

    // A TBuf takes a queue's calls too, and they order nothing.
    template <typename T> LocalTensor<T> AllocTensor() const { return Get<T>(); }
    template <typename T> LocalTensor<T> DeQue() const { return Get<T>(); }
    template <typename T> void EnQue(const LocalTensor<T>&) const {}
    template <typename T> void FreeTensor(const LocalTensor<T>&) const {}
};

struct TPipe {
    // The kernel's end drains every pipe, so a destructor's work is left until another TPipe needs the UB.
    TPipe(NPUSCOPE_HERE) {
        if (npuscope_core()->pipe_ended) Destroy(at), Reset(at);
    }
    ~TPipe() { npuscope_core()->pipe_ended = true; }

    template <TPosition src, TPosition dst, int32_t depth, auto mask>
    bool InitBuffer(TQueBind<src, dst, depth, mask>& queue, int64_t buffers, int64_t length, NPUSCOPE_HERE) {
        npuscope::Record record(at, npuscope::Op::INIT_QUEUE);
        record.in_mode(queue.kind).counted(buffers).set(&npuscope::Call::repeats, depth);
        queue.handle = record.set(&npuscope::Call::length, length).issue().value;
        npuscope_core()->ub_top += buffers * npuscope::whole_blocks(length);
        return true;
    }
    template <TPosition position>
    bool InitBuffer(TBuf<position>& buffer, int64_t length, NPUSCOPE_HERE) {
        npuscope::Record record(at, npuscope::Op::INIT_BUFFER);
        buffer.place =
            record.in_mode(npuscope::position_of(position)).set(&npuscope::Call::length, length).issue();
        npuscope_core()->ub_top += buffer.place.bytes;
        return true;
    }

    TEventID FetchEventID(HardEvent event, NPUSCOPE_HERE) {
        return npuscope::Record(at, npuscope::Op::FETCH_EVENT).in_mode(event).issue().value;
    }
    template <HardEvent event>
    TEventID FetchEventID(NPUSCOPE_HERE) {
        return FetchEventID(event, at);
    }
    template <HardEvent event>
    TEventID AllocEventID(NPUSCOPE_HERE) {
        return npuscope::Record(at, npuscope::Op::ALLOC_EVENT).in_mode(event).issue().value;
    }
    template <HardEvent event>
    void ReleaseEventID(int64_t id, NPUSCOPE_HERE) {
        npuscope::Record(at, npuscope::Op::RELEASE_EVENT).in_mode(event).counted(id).issue();
    }

    void Reset(NPUSCOPE_HERE) {
        npuscope::Record(at, npuscope::Op::RESET_PIPE).issue();
        npuscope_core()->ub_top = npuscope_core()->pipe_ended = 0;
    }
    void Init(NPUSCOPE_HERE) { Reset(at); }
    void Destroy(NPUSCOPE_HERE) {
        npuscope::Record(at, npuscope::Op::DESTROY_PIPE).issue();
        npuscope_core()->pipe_ended = true;
    }
};

// The UB that no buffer has taken.
template <typename T, TPosition position = TPosition::LCM>
bool PopStackBuffer(LocalTensor<T>& tensor, NPUSCOPE_HERE) {
    const npuscope::CoreState& core = *npuscope_core();
    int64_t bytes = core.ub_usable_bytes - core.ub_top;
    if (bytes > 0) tensor = LocalTensor<T>(position, core.ub_top, npuscope::elements_in<T>(bytes), at);
    return bytes > 0;
}

}  // namespace AscendC

// A TPipe holds nothing, so any address will do.
inline AscendC::TPipe* GetTPipePtr() { return reinterpret_cast<AscendC::TPipe*>(npuscope_core()); }

namespace AscendC {
using ::GetTPipePtr;
}
