// Flags, barriers, and the core's mode registers.
#pragma once

#include "npuscope/queues.h"

enum event_t : int { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

inline void set_flag(pipe_t source, pipe_t target, int64_t id, NPUSCOPE_HERE) {
    npuscope::Record(at, npuscope::Op::SET_FLAG).in_mode(npuscope::event(source, target)).counted(id).issue();
}
inline void wait_flag(pipe_t source, pipe_t target, int64_t id, NPUSCOPE_HERE) {
    npuscope::Record(at, npuscope::Op::WAIT_FLAG)
        .in_mode(npuscope::event(source, target))
        .counted(id)
        .issue();
}
inline void pipe_barrier(pipe_t pipe, NPUSCOPE_HERE) {
    npuscope::Record(at, npuscope::Op::PIPE_BARRIER).in_mode(pipe).issue();
}

namespace AscendC {

inline int64_t GetBlockIdx() { return npuscope_core()->block; }
inline int64_t GetBlockNum() { return npuscope_core()->blocks; }
inline int64_t GetSubBlockIdx() { return 0; }
inline int64_t GetSubBlockNum() { return 1; }
inline int64_t GetTaskRation() { return 1; }
inline int64_t GetTaskRatio() { return 1; }
inline void InitSocState() {}
inline void Barrier() {}  // holds back only the compiler
inline void ICachePreLoad(int64_t) {}

template <HardEvent event>
void SetFlag(int64_t id, NPUSCOPE_HERE) {
    npuscope::Record(at, npuscope::Op::SET_FLAG).in_mode(event).counted(id).issue();
}
template <HardEvent event>
void WaitFlag(int64_t id, NPUSCOPE_HERE) {
    npuscope::Record(at, npuscope::Op::WAIT_FLAG).in_mode(event).counted(id).issue();
}
template <pipe_t pipe>
void PipeBarrier(NPUSCOPE_HERE) {
    pipe_barrier(pipe, at);
}

template <pipe_t source, pipe_t target>
struct TQueSync {
    void SetFlag(int64_t id, NPUSCOPE_HERE) { set_flag(source, target, id, at); }
    void WaitFlag(int64_t id, NPUSCOPE_HERE) { wait_flag(source, target, id, at); }
};

enum class CacheLine { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <typename T, CacheLine lines, DcciDst = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor, NPUSCOPE_HERE) {
    npuscope::typed<T>(at, npuscope::Op::CLEAN_CACHE).in_mode(lines).pointing(tensor.pointer).issue();
}

template <bool isAIVOnly = true>
void SyncAll(NPUSCOPE_HERE) {
    npuscope::Record(at, npuscope::Op::SYNC_ALL).issue();
}

// For some of the cores: each counts its arrivals in its own block of `gm`, and polls the others'.
template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& gm, const LocalTensor<int32_t>& ub, int64_t cores = 0,
             NPUSCOPE_HERE) {
    if (cores == 0 || cores == GetBlockNum()) return SyncAll(at);
    constexpr int64_t lanes = npuscope::BLOCK / sizeof(int32_t);
    auto copy = [&](npuscope::Op op, int64_t core) {
        auto record = npuscope::typed<int32_t>(at, op).counted(lanes);
        record.on(op == npuscope::Op::LOAD ? ub.address : 0, op == npuscope::Op::LOAD ? 0 : ub.address);
        pipe_barrier(PIPE_ALL, at);
        record.pointing(gm.GetPhyAddr(core * lanes)).issue();
        pipe_barrier(PIPE_ALL, at);
        return ub.GetValue(0, at);
    };
    int32_t arrivals = copy(npuscope::Op::LOAD, GetBlockIdx()) + 1;
    ub.SetValue(0, arrivals, at);
    copy(npuscope::Op::STORE, GetBlockIdx());
    for (int64_t core = 0; core < cores; ++core) {
        while (copy(npuscope::Op::LOAD, core) < arrivals) {}
    }
}

#define NPUSCOPE_ATOMIC(Name, MODE)                                                               \
    template <typename T>                                                                         \
    void Name(NPUSCOPE_HERE) {                                                                    \
        npuscope::typed<T>(at, npuscope::Op::SET_ATOMIC).in_mode(npuscope::Atomic::MODE).issue(); \
    }
NPUSCOPE_ATOMIC(SetAtomicAdd, ADD)
NPUSCOPE_ATOMIC(SetAtomicMax, MAX)
NPUSCOPE_ATOMIC(SetAtomicMin, MIN)
#undef NPUSCOPE_ATOMIC
template <typename T>
void SetAtomicType(NPUSCOPE_HERE) {
    npuscope::typed<T>(at, npuscope::Op::SET_ATOMIC_TYPE).issue();
}
inline void SetAtomicNone(NPUSCOPE_HERE) { npuscope::Record(at, npuscope::Op::SET_ATOMIC).issue(); }
inline void DisableDmaAtomic(NPUSCOPE_HERE) { SetAtomicNone(at); }

enum class MaskMode { NORMAL, COUNTER };
constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};

inline void SetMaskCount(NPUSCOPE_HERE) { npuscope::Record(at, npuscope::Op::SET_MASK_COUNT).issue(); }
inline void SetMaskNorm(NPUSCOPE_HERE) { npuscope::Record(at, npuscope::Op::SET_MASK_NORM).issue(); }
inline void ResetMask(NPUSCOPE_HERE) { npuscope::Record(at, npuscope::Op::RESET_MASK).issue(); }
template <typename T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(int64_t length, NPUSCOPE_HERE) {
    npuscope::typed<T>(at, npuscope::Op::SET_VECTOR_MASK).masked(length, 0).issue();
}
template <typename T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low, NPUSCOPE_HERE) {
    const uint64_t words[] = {low, high};
    npuscope::typed<T>(at, npuscope::Op::SET_VECTOR_MASK).masked(words, 0).issue();
}

inline void SetDeqScale(half scale, NPUSCOPE_HERE) {
    npuscope::typed<half>(at, npuscope::Op::SET_DEQ_SCALE).scalar(scale).issue();
}
template <typename T, TPosition = TPosition::MAX>
void SetPadValue(T value, NPUSCOPE_HERE) {
    npuscope::typed<T>(at, npuscope::Op::SET_PAD_VALUE).scalar(value).issue();
}

}  // namespace AscendC

namespace npuscope {

template <AscendC::HardEvent event>
void flag_pair(Site at) {
    int id = GetTPipePtr()->FetchEventID(event, at);
    AscendC::SetFlag<event>(id, at);
    AscendC::WaitFlag<event>(id, at);
}

}  // namespace npuscope
