// Queues and buffers.
#pragma once

#include <utility>

#include "npuscope/handovers.h"
#include "npuscope/tensors.h"

namespace AscendC {

using TEventID = int8_t;
constexpr TEventID INVALID_TEVENTID = -1;

// None of these changes what a queue orders.
struct TQueConfig {
    bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
    uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false, enableLoopQueue = false;
};

}  // namespace AscendC

namespace npuscope {

using AscendC::TPosition;

// The two ends of a TQue.
constexpr TPosition source_of(TPosition own) {
    switch (own) {
        case TPosition::VECIN:
        case TPosition::A1:
        case TPosition::B1:
        case TPosition::C1:
            return TPosition::GM;
        case TPosition::A2:
            return TPosition::A1;
        case TPosition::B2:
        case TPosition::C2PIPE2GM:
            return TPosition::B1;
        case TPosition::C2:
            return TPosition::C1;
        default:
            return own;
    }
}
constexpr TPosition target_of(TPosition own) {
    return own == TPosition::VECOUT ? TPosition::GM : own == TPosition::CO1 ? TPosition::CO2 : own;
}

// The pipes that fill and that read a queue which has an end on the Cube core.
constexpr std::pair<pipe_t, pipe_t> pipes_between(Memory source, Memory target) {
    if (source == Memory::L0C) return {PIPE_M, PIPE_FIX};
    pipe_t filler = source == Memory::GM ? PIPE_MTE2 : source == Memory::UB ? PIPE_MTE3 : PIPE_MTE1;
    if (target == Memory::L1) return {source == target ? PIPE_MTE2 : filler, PIPE_MTE1};
    return {filler, target == Memory::UB ? PIPE_V : target == Memory::FIXPIPE ? PIPE_FIX : PIPE_M};
}

constexpr bool is_block_group(int mask) { return mask & 4; }
constexpr bool is_block_group(const AscendC::TQueConfig* config) { return config->scmBlockGroup; }

}  // namespace npuscope

namespace AscendC {

// `mask` is the bits of a TQueConfig, or the address of one.
template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
struct TQueBind {
    static constexpr TPosition srcPosition = src, dstPosition = dst;
    static constexpr bool scmBlockGroup = npuscope::is_block_group(mask);
    static constexpr npuscope::Memory source = npuscope::memory_at(src), target = npuscope::memory_at(dst);
    static constexpr bool is_for_cube = source >= npuscope::Memory::L1 || target >= npuscope::Memory::L1;
    static constexpr TPosition position =
        src == TPosition::GM || (is_for_cube && target != npuscope::Memory::GM) ? dst : src;
    static constexpr npuscope::Position kind = is_for_cube            ? npuscope::position_of(position)
                                               : src == TPosition::GM ? npuscope::Position::VECIN
                                               : dst == TPosition::GM ? npuscope::Position::VECOUT
                                               : src == dst           ? npuscope::Position::VECCALC
                                                                      : npuscope::Position::VECIN_VECOUT;
    static constexpr bool hands_over = npuscope::HANDS_OVER && dst == TPosition::TSCM && src != TPosition::GM;
    int64_t handle = 0, buffer_bytes = 0, first_byte = 0;

    void make(int64_t buffers, int64_t length, bool is_placed) {
        npuscope::position_of(position);
        npuscope::Record record(npuscope::Op::INIT_QUEUE);
        record.in_mode(kind).counted(buffers).set(&npuscope::Call::repeats, depth);
        if constexpr (is_for_cube) {
            constexpr auto pipes = npuscope::pipes_between(source, target);
            record.left_pad = pipes.first + 1, record.right_pad = pipes.second + 1;
        }
        handle = record.set(&npuscope::Call::length, length)
                     .with(npuscope::Option::PLACED, is_placed)
                     .issue()
                     .value;
        buffer_bytes = npuscope::whole_blocks(length);
    }
    void InitStartBufHandle(TBufHandle, int64_t buffers, int64_t length) { make(buffers, length, true); }
    template <typename Pool>
    void InitBufHandle(Pool* pool, int64_t slot, TBufHandle, int64_t address, int64_t length) {
        pool->tBufPoolImpl.place(kind, handle, slot, address, length);
    }

    template <typename T>
    LocalTensor<T> AllocTensor() {
        static_assert(depth != 0, NPUSCOPE_TR("A queue of depth 0 takes AllocTensor(tensor)."));
        LocalTensor<T> tensor{call(npuscope::Op::ALLOC_TENSOR), position};
        if constexpr (hands_over) npuscope::Handover(tensor.GetBufferHandle()).take_back();
        return tensor;
    }
    template <typename T>
    void AllocTensor(LocalTensor<T>& tensor) {
        static_assert(depth == 0, NPUSCOPE_TR("Only a queue of depth 0 takes AllocTensor(tensor)."));
        tensor = {call(npuscope::Op::ALLOC_TENSOR), position};
    }
    template <typename T>
    void FreeTensor(const LocalTensor<T>& tensor) {
        call(npuscope::Op::FREE_TENSOR, tensor.address);
    }

    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor) {
        if constexpr (hands_over) npuscope::Handover(tensor.GetBufferHandle()).give();
        return call(npuscope::Op::ENQUE, tensor.address), true;
    }
    template <TPosition from, TPosition to, typename T>
    bool EnQue(const LocalTensor<T>& tensor) {
        return call(npuscope::Op::ENQUE, tensor.address, event(from, to)), true;
    }
    template <typename T>
    LocalTensor<T> DeQue() {
        static_assert(depth != 0, NPUSCOPE_TR("A queue of depth 0 takes DeQue(tensor)."));
        return {call(npuscope::Op::DEQUE), position};
    }
    template <typename T>
    void DeQue(LocalTensor<T>& tensor) {
        static_assert(depth == 0, NPUSCOPE_TR("Only a queue of depth 0 takes DeQue(tensor)."));
        npuscope::Record(npuscope::Op::DEQUE).on(tensor.address, handle).counted(1).issue();
    }
    template <TPosition from, TPosition to, typename T>
    LocalTensor<T> DeQue() {
        return {call(npuscope::Op::DEQUE, 0, event(from, to)), position};
    }

    TBufHandle AllocBuffer() { return TBufHandle(call(npuscope::Op::ALLOC_TENSOR).value); }
    TBufHandle DeQue() { return TBufHandle(call(npuscope::Op::DEQUE).value); }
    bool EnQue(TBufHandle buffer) { return call(npuscope::Op::ENQUE, int64_t(buffer)), true; }
    void FreeBuffer(TBufHandle buffer) { call(npuscope::Op::FREE_TENSOR, int64_t(buffer)); }
    TBuffAddr GetBufferAddr(TBufHandle buffer) const { return {buffer, uint32_t(buffer_bytes), position}; }

    int32_t GetTensorCountInQue() {
        static_assert(depth != 0, NPUSCOPE_TR("A queue of depth 0 does not count its tensors."));
        return call(npuscope::Op::COUNT_QUEUED).value;
    }
    bool HasTensorInQue() { return GetTensorCountInQue() > 0; }
    bool VacantInQue() { return GetTensorCountInQue() < depth; }
    bool HasIdleBuffer() { return call(npuscope::Op::COUNT_IDLE).value > 0; }
    void FreeAllEvent() {
        if (handle) call(npuscope::Op::FREE_EVENTS);
    }

private:
    // The 950 gives each end a pipe of its own.
    static constexpr pipe_t pipe_at(TPosition end, TPosition other) {
        if (end == TPosition::GM) return other == TPosition::VECIN ? PIPE_MTE2 : PIPE_MTE3;
        if (end == TPosition::VECCALC || other == TPosition::GM) return PIPE_V;
        return end == TPosition::VECIN ? PIPE_MTE2 : PIPE_MTE3;
    }
    static constexpr int64_t event(TPosition from, TPosition to) {
        int64_t own = npuscope::event(pipe_at(from, to), pipe_at(to, from));
        if (!npuscope::ON_A2 && own >= 0) return own;
        if (from == TPosition::GM) return int64_t(HardEvent::MTE2_V);
        return int64_t(to == TPosition::GM ? HardEvent::V_MTE3 : HardEvent::MTE2_MTE3);
    }
    npuscope::Result call(npuscope::Op op, npuscope::Operand tensor = 0, int64_t chosen_event = 0) {
        return npuscope::Record(op).on(tensor, handle).in_mode(chosen_event).issue();
    }
};

template <TPosition position, int32_t depth, auto mask = 0>
struct TQue : TQueBind<npuscope::source_of(position), npuscope::target_of(position), depth, mask> {};

template <TPosition position, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<position, TPosition::TSCM, depth, mask>;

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
        return {{npuscope::Address{place.value}.moved(offset).word, npuscope::bytes_of<T>(elements)},
                position};
    }

    void InitStartBufHandle(TBufHandle, int64_t, int64_t) {}
    template <typename Pool>
    void InitBufHandle(Pool* pool, int64_t, TBufHandle, int64_t address, int64_t length) {
        place = pool->tBufPoolImpl.place(npuscope::position_of(position), 0, 0, address, length);
    }

    // A TBuf takes a queue's calls too, and on the chip they order nothing.
    template <typename T> LocalTensor<T> AllocTensor() const { return Get<T>(); }
    template <typename T> LocalTensor<T> DeQue() const { return Get<T>(); }
    template <typename T> void EnQue(const LocalTensor<T>&) const {}
    template <typename T> void FreeTensor(const LocalTensor<T>&) const {}
};

}  // namespace AscendC
