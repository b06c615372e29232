// What TPipe does for a Cube core: where it puts buffers that the machine would not, and its flags for L0.
#pragma once

#include "npuscope/queues.h"
#include "npuscope/sync.h"

namespace npuscope {

struct Taken {
    int64_t first;
    bool is_placed;  // otherwise it is where the machine's own count is too
};

// TSCM comes from the top of L1, and there each vector core has a part of its own unless they are a group.
template <TPosition position>
Taken take(int64_t bytes, bool is_for_group = false) {
    CoreState& core = *npuscope_core();
    Tops& tops = core.tops;
    constexpr Memory memory = memory_at(position);
    if constexpr (memory == Memory::UB) return {(core.ub_top += bytes) - bytes, false};
    if (ON_CUBE) npuscope_issue_on_cube(nullptr);
    tops.is_used = true;
    if (position != TPosition::TSCM) {
        int64_t &top = tops.bytes[int(memory)], variables = core.variable_bytes[int(memory)];
        top = ::max(top, variables) + bytes;
        return {top - bytes, tops.shares || variables};
    }
    constexpr int64_t kept_for_messages = ON_A2 ? 128 : 0;
    int64_t parts = is_for_group || ON_CUBE ? 1 : core.vectors;
    tops.tscm_bytes += parts * bytes;
    int64_t first = core.memory_bytes[int(Memory::L1)] - kept_for_messages - tops.tscm_bytes;
    return {first + (is_for_group ? 0 : core.sub_block * bytes), true};
}

constexpr Memory SHARED_MEMORIES[] = {Memory::L1, Memory::L0C};

// Every Matmul object starts its buffers where the first did. `lengths` has what they may take of the two
// memories.
inline void start_sharing(const uint32_t* lengths, bool takes_upper_half) {
    Tops& tops = npuscope_core()->tops;
    for (int which : {0, 1}) {
        int64_t& top = tops.bytes[int(SHARED_MEMORIES[which])];
        auto& [start, end] = tops.shared[which];
        if (tops.shares) end = std::exchange(top, start);
        else start = top, end = top + lengths[which];
        top += takes_upper_half ? lengths[which] / 2 : 0;
    }
    for (Memory memory : {Memory::L0A, Memory::L0B, Memory::BIAS}) tops.bytes[int(memory)] = 0;
    tops.is_used = tops.shares = true;
}
inline void end_sharing() {
    Tops& tops = npuscope_core()->tops;
    for (int which : {0, 1}) tops.bytes[int(SHARED_MEMORIES[which])] = tops.shared[which].end;
}

// Matmul counts on these: they say that both halves of L0A and L0B, and the bias table, start free.
constexpr int L0_FLAGS = 3;

inline void take_l0_flags() {
    if (!ON_CUBE) return;
    bool are_set = std::exchange(modes().holds_l0_flags, true);
    for (int id = 0; id < L0_FLAGS; ++id) {
        Record(Op::ALLOC_EVENT).in_mode(AscendC::HardEvent::M_MTE1).issue();
        if (!are_set) flag(Op::SET_FLAG, AscendC::HardEvent::M_MTE1, id);
    }
}
inline void give_back_l0_flags() {
    if (!ON_CUBE || !std::exchange(modes().holds_l0_flags, false)) return;
    for (int id = 0; id < L0_FLAGS; ++id) flag(Op::WAIT_FLAG, AscendC::HardEvent::M_MTE1, id);
}

}  // namespace npuscope
