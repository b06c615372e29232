// Which core this is, and how it waits for the others.
#pragma once

#include "npuscope/copies.h"
#include "npuscope/elementwise.h"
#include "npuscope/tiling.h"

namespace npuscope {

// Polls a block of GM until it has `awaited`, and then stores `next` there.
inline void pass_turn(const GlobalTensor<int32_t>& gm, const LocalTensor<int32_t>& ub, int32_t awaited,
                      int32_t next) {
    if (ON_CUBE) return;
    pipe_barrier(PIPE_ALL);
    do {
        DataCopy(ub, gm, 8), flag_pair<AscendC::HardEvent::MTE2_S>();
    } while (ub.GetValue(0) != awaited);
    ub.SetValue(0, next), flag_pair<AscendC::HardEvent::S_MTE3>();
    DataCopy(gm, ub, 8), pipe_barrier(PIPE_ALL);
}

inline void set_cross_core(int mode, pipe_t pipe, int flag) {
    Record(Op::CROSS_SET).in_mode(mode).counted(flag).set(&Call::repeats, pipe).issue();
}
inline void wait_cross_core(int mode, pipe_t pipe, int flag) {
    Record(Op::CROSS_WAIT).in_mode(mode).counted(flag).set(&Call::repeats, ON_A2 ? PIPE_S : pipe).issue();
}

// The 950's header leaves out a flag on any other pipe.
constexpr bool takes_flags(pipe_t pipe) {
    bool is_of_cube = pipe == PIPE_MTE1 || pipe == PIPE_M || pipe == PIPE_FIX;
    return ON_A2 || pipe == PIPE_S || pipe == PIPE_MTE2 || (pipe != PIPE_ALL && is_of_cube == ON_CUBE);
}

}  // namespace npuscope

inline int64_t get_block_idx() { return npuscope_core()->block; }
inline int64_t get_block_num() { return npuscope_core()->blocks; }
inline int64_t get_subblockid() { return npuscope_core()->sub_block; }
inline int64_t get_subblockdim() { return npuscope::ON_CUBE ? 1 : npuscope_core()->vectors; }

namespace AscendC {

// Vector cores are counted across the blocks.
inline int64_t GetBlockIdx() { return get_block_idx() * get_subblockdim() + get_subblockid(); }
inline int64_t GetBlockIdxImpl() { return GetBlockIdx(); }
inline int64_t GetBlockNum() { return get_block_num(); }
inline int64_t GetSubBlockIdx() { return get_subblockid(); }
inline int64_t GetSubBlockIdxImpl() { return get_subblockid(); }
inline int64_t GetSubBlockNum() { return get_subblockdim(); }
inline int64_t GetTaskRation() { return get_subblockdim(); }
inline int64_t GetTaskRationImpl() { return get_subblockdim(); }
inline int64_t GetTaskRatio() { return get_subblockdim(); }

// Whichever pipes the 950 is given, all of them wait here.
struct SyncAllConfig {
    pipe_t triggerPipe, waitPipe;
};
constexpr SyncAllConfig DEFAULT_SYNC_ALL_CONFIG{PIPE_ALL, PIPE_ALL};

template <bool isAIVOnly = true, const SyncAllConfig& = DEFAULT_SYNC_ALL_CONFIG>
void SyncAll() {
    if (!isAIVOnly && !npuscope_core()->cubes) {
        npuscope_trap("deadlock",
                      NPUSCOPE_TR("SyncAll<false> waits for Cube cores, which a vector kernel lacks. Use "
                                  "SyncAll<true>."));
    }
    npuscope::Record(npuscope::Op::SYNC_ALL).in_mode(!isAIVOnly).issue();
}

// Each vector core counts its arrivals in its own block of `gm`, and polls the others'. Where all take part,
// one SyncAll stands for the polling.
template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& gm, const LocalTensor<int32_t>& ub, int64_t cores = 0) {
    if (npuscope::ON_CUBE) return;
    int64_t block = isAIVOnly ? get_block_idx() : GetBlockIdx(), blocks = GetBlockNum() * GetTaskRation();
    if (isAIVOnly && !cores) cores = GetBlockNum();
    if (cores > blocks)
        npuscope_trap("deadlock", NPUSCOPE_TR("This SyncAll waits for more usedCores than the launch has."));
    constexpr int64_t lanes = npuscope::BLOCK / sizeof(int32_t);
    auto copy = [&](npuscope::Op op, int64_t core) {
        auto record = npuscope::typed<int32_t>(op).counted(lanes);
        if (op == npuscope::Op::LOAD) record.on(ub[core * lanes].address);
        else record.on(0, ub[core * lanes].address);
        pipe_barrier(PIPE_ALL);
        record.pointing(gm.GetPhyAddr(core * lanes)).issue();
        pipe_barrier(PIPE_ALL);
        return ub.GetValue(core * lanes);
    };
    bool all = cores == 0 || cores == blocks;
    if (all) SyncAll();
    int32_t arrivals = copy(npuscope::Op::LOAD, block) + 1;
    ub.SetValue(block * lanes, arrivals);
    copy(npuscope::Op::STORE, block);
    for (int64_t core = 0; core < cores && !all; ++core) {
        while (copy(npuscope::Op::LOAD, core) < arrivals) {}
    }
}

template <uint8_t mode, pipe_t pipe>
void CrossCoreSetFlag(uint16_t flag) {
    if (npuscope::takes_flags(pipe)) npuscope::set_cross_core(mode, pipe, mode == 4 ? flag : flag & 15);
}
template <uint8_t mode = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t flag) {
    if (npuscope::takes_flags(pipe)) npuscope::wait_cross_core(mode, pipe, flag);
}
template <pipe_t pipe>
void NotifyEvent(uint16_t flag) {
    CrossCoreSetFlag<2, pipe>(flag);
}
template <pipe_t pipe = PIPE_S>
void WaitEvent(uint16_t flag) {
    CrossCoreWaitFlag<0, pipe>(flag);
}

// Each core has a block of `gm` for each event.
#define NPUSCOPE_DEFINE(Name, awaited)                                                                  \
    template <bool isAIVOnly = true>                                                                    \
    void Name(const GlobalTensor<int32_t>& gm, const LocalTensor<int32_t>& ub, int32_t block,           \
              int32_t event) {                                                                          \
        npuscope::pass_turn(gm[8 * (GetBlockNum() * (isAIVOnly ? 1 : 2) * event + block)], ub, awaited, \
                            !awaited);                                                                  \
    }
NPUSCOPE_DEFINE(IBSet, 0)
NPUSCOPE_DEFINE(IBWait, 1)
#undef NPUSCOPE_DEFINE

// Cores take turns in order. Each that has had its turn has the number of the round in its block of `gm`, and
// `ub` has this core's own round after its copy of those blocks.
inline void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>& gm, const LocalTensor<int32_t>& ub) {
    if (npuscope::ON_CUBE) return;
    int64_t lanes = 8 * GetBlockNum();
    pipe_barrier(PIPE_ALL);
    if (GetBlockIdx() == 0)
        Duplicate(ub, 0, lanes), npuscope::flag_pair<HardEvent::V_MTE3>(), DataCopy(gm, ub, lanes);
    ub.SetValue(lanes, 1), pipe_barrier(PIPE_ALL);
}
inline void WaitPreBlock(const GlobalTensor<int32_t>& gm, const LocalTensor<int32_t>& ub) {
    if (npuscope::ON_CUBE) return;
    int64_t blocks = GetBlockNum(), own = GetBlockIdx(), agreeing = 0;
    pipe_barrier(PIPE_ALL);
    while (agreeing < blocks) {
        DataCopy(ub, gm, 8 * blocks), npuscope::flag_pair<HardEvent::MTE2_S>();
        int32_t round = ub.GetValue(8 * blocks);
        for (agreeing = 0; agreeing < blocks && ub.GetValue(8 * agreeing) == (agreeing < own ? round : 0);)
            ++agreeing;
        npuscope::flag_pair<HardEvent::S_MTE2>();
    }
    pipe_barrier(PIPE_ALL);
}
inline void NotifyNextBlock(const GlobalTensor<int32_t>& gm, const LocalTensor<int32_t>& ub) {
    if (npuscope::ON_CUBE) return;
    int64_t lanes = 8 * GetBlockNum(), own = 8 * GetBlockIdx();
    pipe_barrier(PIPE_ALL);
    int32_t round = ub.GetValue(lanes);
    bool is_last = own + 8 == lanes;
    int64_t first = is_last ? 0 : own, count = is_last ? lanes : 8;
    npuscope::flag_pair<HardEvent::S_V>(), Duplicate(ub[first], is_last ? 0 : round, count);
    npuscope::flag_pair<HardEvent::V_MTE3>(), DataCopy(gm[first], ub[first], count);
    ub.SetValue(lanes, round + 1), pipe_barrier(PIPE_ALL);
}

// These act only where several kernels are fused into one.
template <pipe_t = PIPE_MTE3, pipe_t = PIPE_FIX, bool = false>
void SetNextTaskStart() {}
template <bool = false>
void WaitPreTaskEnd() {}

enum class EngineType : int32_t { AIC = 1, AIV = 2 };
template <EngineType engine, auto function, typename... Arguments>
void Async(Arguments... arguments) {
    if constexpr (engine == EngineType(g_coreType)) function(arguments...);
}

}  // namespace AscendC
