// Flags, barriers, and the core's mode registers.
#pragma once

#include "npuscope/queues.h"
#include "npuscope/tiling.h"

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

inline int64_t GetBlockIdx(NPUSCOPE_HERE) { return npuscope::one_core_a_block(at).block; }
inline int64_t GetBlockNum(NPUSCOPE_HERE) { return npuscope::one_core_a_block(at).blocks; }
inline int64_t GetSubBlockIdx() { return 0; }
inline int64_t GetSubBlockNum() { return 1; }
inline int64_t GetTaskRation() { return 1; }
inline int64_t GetTaskRatio() { return 1; }
inline void Barrier() {}               // holds back only the compiler
inline void ICachePreLoad(int64_t) {}  // fetches code sooner, and changes no value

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

// Scalar accesses complete in order here, which is all that this asks for.
enum class MemDsbT { ALL, DDR, UB, SEQ };
template <MemDsbT>
void DataSyncBarrier() {}

template <typename T, CacheLine lines, DcciDst with = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor, NPUSCOPE_HERE) {
    static_assert(with == DcciDst::CACHELINE_OUT || with == DcciDst::CACHELINE_ALL,
                  NPUSCOPE_TR("npuscope has DataCacheCleanAndInvalid only for CACHELINE_OUT and "
                              "CACHELINE_ALL."));
    NPUSCOPE_RECORD(T, CLEAN_CACHE).in_mode(lines).pointing(tensor.pointer).issue();
}

template <bool isAIVOnly = true>
void SyncAll(NPUSCOPE_HERE) {
    if (!isAIVOnly && npuscope::one_core_a_block(at).kernel_type != KERNEL_TYPE_MIX_AIC_1_1) {
        npuscope_trap(at.line, "deadlock",
                      NPUSCOPE_TR("SyncAll<false> waits for Cube cores, which a vector kernel lacks. Use "
                                  "SyncAll<true>."));
    }
    npuscope::Record(at, npuscope::Op::SYNC_ALL).issue();
}

// Each core counts its arrivals in its own block of `gm`, and polls the others'. Where all take part, one
// SyncAll stands for the polling. With one vector core a block, isAIVOnly changes nothing.
template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& gm, const LocalTensor<int32_t>& ub, int64_t cores = 0,
             NPUSCOPE_HERE) {
    int64_t block = GetBlockIdx(at), blocks = GetBlockNum(at);
    if (cores > blocks)
        npuscope_trap(at.line, "deadlock",
                      NPUSCOPE_TR("This SyncAll waits for more usedCores than the launch has."));
    constexpr int64_t lanes = npuscope::BLOCK / sizeof(int32_t);
    auto copy = [&](npuscope::Op op, int64_t core) {
        auto record = npuscope::typed<int32_t>(at, op).counted(lanes);
        if (op == npuscope::Op::LOAD) record.on(ub[core * lanes].address);
        else record.on(0, ub[core * lanes].address);
        pipe_barrier(PIPE_ALL, at);
        record.pointing(gm.GetPhyAddr(core * lanes)).issue();
        pipe_barrier(PIPE_ALL, at);
        return ub.GetValue(core * lanes, at);
    };
    bool all = cores == 0 || cores == blocks;
    if (all) SyncAll(at);
    int32_t arrivals = copy(npuscope::Op::LOAD, block) + 1;
    ub.SetValue(block * lanes, arrivals, at);
    copy(npuscope::Op::STORE, block);
    for (int64_t core = 0; core < cores && !all; ++core) {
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
    NPUSCOPE_RECORD(T, SET_ATOMIC_TYPE).issue();
}
inline void SetAtomicNone(NPUSCOPE_HERE) { npuscope::Record(at, npuscope::Op::SET_ATOMIC).issue(); }
inline void DisableDmaAtomic(NPUSCOPE_HERE) { SetAtomicNone(at); }

constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};

inline void SetMaskCount(NPUSCOPE_HERE) { npuscope::Record(at, npuscope::Op::SET_MASK_COUNT).issue(); }
inline void SetMaskNorm(NPUSCOPE_HERE) { npuscope::Record(at, npuscope::Op::SET_MASK_NORM).issue(); }
inline void ResetMask(NPUSCOPE_HERE) { npuscope::Record(at, npuscope::Op::RESET_MASK).issue(); }
template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int64_t length, NPUSCOPE_HERE) {
    NPUSCOPE_RECORD(T, SET_VECTOR_MASK).masked(length, 0).in_mode(mode).issue();
}
// The two words are stored as they are, in either mode.
template <typename T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low, NPUSCOPE_HERE) {
    const uint64_t words[] = {low, high};
    NPUSCOPE_RECORD(T, SET_VECTOR_MASK).masked(words, 0).issue();
}

inline void SetDeqScale(half scale, NPUSCOPE_HERE) {
    NPUSCOPE_RECORD(half, SET_DEQ_SCALE).scalar(scale).issue();
}
// Neither chip reads the position.
template <typename T, TPosition = TPosition::MAX>
void SetPadValue(T value, NPUSCOPE_HERE) {
    NPUSCOPE_RECORD(T, SET_PAD_VALUE).scalar(value).issue();
}

inline void InitSocState(NPUSCOPE_HERE) {
    SetAtomicNone(at), SetMaskNorm(at), ResetMask(at);
    if (__NPU_ARCH__ != 2201) SetDeqScale(1, at);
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
