// Flags, barriers and mutexes, which order the pipes of one core; and its caches.
#pragma once

#include "npuscope/tensors.h"

enum event_t : int { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

inline void set_flag(pipe_t source, pipe_t target, int64_t id) {
    npuscope::Record(npuscope::Op::SET_FLAG).in_mode(npuscope::event(source, target)).counted(id).issue();
}
inline void wait_flag(pipe_t source, pipe_t target, int64_t id) {
    npuscope::Record(npuscope::Op::WAIT_FLAG).in_mode(npuscope::event(source, target)).counted(id).issue();
}
inline void pipe_barrier(pipe_t pipe) { npuscope::Record(npuscope::Op::PIPE_BARRIER).in_mode(pipe).issue(); }

namespace npuscope {

inline void flag(Op op, AscendC::HardEvent event, int64_t id) {
    Record(op).in_mode(event).counted(id).issue();
}

template <AscendC::HardEvent event>
void flag_pair() {
    int64_t id = Record(Op::FETCH_EVENT).in_mode(event).issue().value;
    flag(Op::SET_FLAG, event, id), flag(Op::WAIT_FLAG, event, id);
}

// The 910B's calls do nothing.
inline void use_mutex(Op op, pipe_t pipe, uint8_t id) {
    if (ON_A2) return;
    Record(op).in_mode(pipe).counted(id).issue();
    if (bool(modes().mutexes_locked >> id & 1) == (op == Op::LOCK))
        npuscope_trap("misuse",
                      NPUSCOPE_TR("Lock and Unlock of one mutex must take turns, starting with Lock."));
    modes().mutexes_locked ^= 1u << id;
}

}  // namespace npuscope

namespace AscendC {

inline void Barrier() {}  // holds back only the compiler

template <HardEvent event>
void SetFlag(int64_t id) {
    npuscope::flag(npuscope::Op::SET_FLAG, event, id);
}
template <HardEvent event>
void WaitFlag(int64_t id) {
    npuscope::flag(npuscope::Op::WAIT_FLAG, event, id);
}
template <pipe_t pipe>
void PipeBarrier() {
    pipe_barrier(pipe);
}
template <int count = 1>
void Nop() {
    if (!npuscope::ON_A2 && count > 0) pipe_barrier(PIPE_ALL);
}

template <pipe_t source, pipe_t target>
struct TQueSync {
    void SetFlag(int64_t id) { set_flag(source, target, id); }
    void WaitFlag(int64_t id) { wait_flag(source, target, id); }
};

using MutexID = uint8_t;

struct Mutex {
    template <pipe_t pipe>
    static void Lock(MutexID id) {
        npuscope::use_mutex(npuscope::Op::LOCK, pipe, id);
    }
    template <pipe_t pipe>
    static void Unlock(MutexID id) {
        npuscope::use_mutex(npuscope::Op::UNLOCK, pipe, id);
    }
};

inline MutexID AllocMutexID() {
    constexpr int for_kernels = 28;
    uint32_t& taken = npuscope::modes().mutexes_taken;
    int id = __builtin_ctz(~taken);
    if (id >= for_kernels)
        npuscope_trap("misuse", NPUSCOPE_TR("All 28 mutexes are taken. Call ReleaseMutexID for some."));
    taken |= npuscope::ON_A2 ? 0 : 1u << id;
    return id;
}
inline void ReleaseMutexID(MutexID id) { npuscope::modes().mutexes_taken &= ~(1u << id % 32); }

enum class CacheLine { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

// Nothing starts until the scalar stores to UB have landed. Those to GM complete in order here anyway.
enum class MemDsbT { ALL, DDR, UB, SEQ };
template <MemDsbT memory>
void DataSyncBarrier() {
    if (memory != MemDsbT::ALL && memory != MemDsbT::UB) return;
    npuscope::flag_pair<HardEvent::S_V>();
    npuscope::flag_pair<HardEvent::S_MTE2>(), npuscope::flag_pair<HardEvent::S_MTE3>();
}

template <typename T, CacheLine lines, DcciDst with = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor) {
    if (with != DcciDst::CACHELINE_UB)
        NPUSCOPE_RECORD(T, CLEAN_CACHE).in_mode(lines).pointing(tensor.pointer).issue();
}
// Scalar accesses to the UB go through no cache here.
template <typename T, CacheLine lines, DcciDst with>
void DataCacheCleanAndInvalid(const LocalTensor<T>&) {
    if (lines == CacheLine::ENTIRE_DATA_CACHE) DataCacheCleanAndInvalid<T, lines, with>(GlobalTensor<T>());
}

// These fetch sooner or again, and change no value.
inline void ICachePreLoad(int64_t) {}
inline int64_t GetICachePreloadStatus() { return 0; }
template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t>&, T) {}
inline void NdDmaDci() {}

}  // namespace AscendC
