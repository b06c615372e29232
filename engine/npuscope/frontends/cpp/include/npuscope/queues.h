// TPipe, queues and buffers.
#pragma once

#include "npuscope/tensors.h"

namespace AscendC {

using TEventID = int8_t;

// The bits of `mask` concern only the Cube core's queues.
template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
struct TQueBind {
    static constexpr TPosition position = src == TPosition::GM ? dst : src;
    static constexpr npuscope::Position kind = src == TPosition::GM   ? npuscope::Position::VECIN
                                               : dst == TPosition::GM ? npuscope::Position::VECOUT
                                               : src == dst           ? npuscope::Position::VECCALC
                                                                      : npuscope::Position::VECIN_VECOUT;
    int64_t handle = 0;

    template <typename T>
    LocalTensor<T> AllocTensor(NPUSCOPE_HERE) {
        static_assert(depth != 0, NPUSCOPE_TR("A queue of depth 0 takes AllocTensor(tensor)."));
        return {call(at, npuscope::Op::ALLOC_TENSOR), position};
    }
    template <typename T>
    void AllocTensor(LocalTensor<T>& tensor, NPUSCOPE_HERE) {
        static_assert(depth == 0, NPUSCOPE_TR("Only a queue of depth 0 takes AllocTensor(tensor)."));
        tensor = {call(at, npuscope::Op::ALLOC_TENSOR), position};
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
        static_assert(depth != 0, NPUSCOPE_TR("A queue of depth 0 takes DeQue(tensor)."));
        return {call(at, npuscope::Op::DEQUE), position};
    }
    template <typename T>
    void DeQue(LocalTensor<T>& tensor, NPUSCOPE_HERE) {
        static_assert(depth == 0, NPUSCOPE_TR("Only a queue of depth 0 takes DeQue(tensor)."));
        npuscope::Record(at, npuscope::Op::DEQUE).on(tensor.address, handle).counted(1).issue();
    }
    template <TPosition from, TPosition to, typename T>
    LocalTensor<T> DeQue(NPUSCOPE_HERE) {
        return {call(at, npuscope::Op::DEQUE, 0, event(from, to)), position};
    }

    int32_t GetTensorCountInQue(NPUSCOPE_HERE) {
        static_assert(depth != 0, NPUSCOPE_TR("A queue of depth 0 does not count its tensors."));
        return call(at, npuscope::Op::COUNT_QUEUED).value;
    }
    bool HasTensorInQue(NPUSCOPE_HERE) { return GetTensorCountInQue(at) > 0; }
    bool VacantInQue(NPUSCOPE_HERE) { return GetTensorCountInQue(at) < depth; }
    bool HasIdleBuffer(NPUSCOPE_HERE) { return call(at, npuscope::Op::COUNT_IDLE).value > 0; }
    void FreeAllEvent(NPUSCOPE_HERE) { call(at, npuscope::Op::FREE_EVENTS); }

private:
    static constexpr int64_t event(TPosition from, TPosition to) {
        if (from == TPosition::GM) return int64_t(HardEvent::MTE2_V);
        return int64_t(to == TPosition::GM ? HardEvent::V_MTE3 : HardEvent::MTE2_MTE3);
    }
    npuscope::Result call(npuscope::Site at, npuscope::Op op, npuscope::Operand tensor = 0,
                          int64_t chosen_event = 0) {
        return npuscope::Record(at, op).on(tensor, handle).in_mode(chosen_event).issue();
    }
};

template <TPosition position, int32_t depth, auto mask = 0>
struct TQue : TQueBind<position == TPosition::VECIN ? TPosition::GM : position,
                       position == TPosition::VECOUT ? TPosition::GM : position, depth, mask> {};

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
        return {{npuscope::Address(place.value).moved(offset).word, npuscope::bytes_of<T>(elements)}, position};
    }

    // A TBuf takes a queue's calls too, and on the chip they order nothing.
    template <typename T> LocalTensor<T> AllocTensor() const { return Get<T>(); }
    template <typename T> LocalTensor<T> DeQue() const { return Get<T>(); }
    template <typename T> void EnQue(const LocalTensor<T>&) const {}
    template <typename T> void FreeTensor(const LocalTensor<T>&) const {}
};

struct TPipe {
    TPipe(NPUSCOPE_HERE) { Reset(at); }
    ~TPipe() {
        npuscope::PipeState& state = npuscope_core()->pipe;
        if (state == npuscope::PipeState::ALIVE) state = npuscope::PipeState::ENDED;
    }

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
        npuscope_core()->ub_top = 0, npuscope_core()->pipe = npuscope::PipeState::ALIVE;
    }
    void Init(NPUSCOPE_HERE) { Reset(at); }
    void Destroy(NPUSCOPE_HERE) {
        npuscope::Record(at, npuscope::Op::DESTROY_PIPE).issue();
        npuscope_core()->pipe = npuscope::PipeState::DESTROYED;
    }
};

// The UB that no buffer has taken.
template <typename T, TPosition position = TPosition::LCM>
bool PopStackBuffer(LocalTensor<T>& tensor, NPUSCOPE_HERE) {
    const npuscope::CoreState& core = *npuscope_core();
    constexpr int64_t kept_for_messages = __NPU_ARCH__ == 2201 ? 128 : 0;
    int64_t bytes = core.ub_usable_bytes - kept_for_messages - core.ub_top;
    if (bytes > 0) tensor = LocalTensor<T>(position, core.ub_top, npuscope::elements_in<T>(bytes), at);
    return bytes > 0;
}

}  // namespace AscendC

// A TPipe holds nothing, so any address will do.
inline AscendC::TPipe* GetTPipePtr() { return reinterpret_cast<AscendC::TPipe*>(npuscope_core()); }

namespace AscendC {
using ::GetTPipePtr;
}
