// SIMT's cooperative groups. A group is the whole block, or else some lanes of the thread's own warp.
#pragma once

#include "npuscope/simt.h"

namespace cooperative_groups {

enum class group_type : unsigned { thread_block_type, tiled_group_type, coalesced_group_type };

class thread_group {
public:
    // The group is part `part` of `parts` that its parent was split into.
    constexpr thread_group(group_type kind, uint32_t members, uint32_t number = 0, uint32_t count = 1)
        : type(kind), lanes(members), part(number), parts(count) {}

    group_type get_type() const { return type; }
    unsigned long long size() const { return is_block() ? blockDim.count() : __popc(lanes); }
    unsigned long long num_threads() const { return size(); }
    unsigned long long thread_rank() const {
        if (!is_block()) return __popc(lanes & lanemask_lt());
        return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    }
    // The chip's lanes run in step. Here they meet.
    void sync() const { is_block() ? asc_syncthreads() : void(asc_activemask()); }

    // The threads whose ranks share the caller's run of `width`.
    thread_group npuscope_tile(unsigned width, group_type kind) const {
        if (width < 1 || width > warpSize || width & (width - 1))
            npuscope_trap("misuse", NPUSCOPE_TR("A tile of threads must have 1, 2, 4, 8, 16 or 32 of them."));
        if (type == group_type::coalesced_group_type && size() <= width) return *this;
        uint32_t first = thread_rank() / width * width, members = 0;
        for (uint32_t rank = first; rank < first + width && rank < size(); ++rank) members |= 1u << lane_of(rank);
        return thread_group(kind, members, first / width, (size() + width - 1) / width);
    }

    // The threads that bring the same answer as the caller.
    thread_group npuscope_half(bool answer) const {
        uint32_t yes = asc_ballot(answer) & lanes, members = answer ? yes : lanes & ~yes;
        bool is_split = members != lanes;
        return thread_group(group_type::coalesced_group_type, members, is_split && answer, 1 + is_split);
    }

protected:
    group_type type;
    uint32_t lanes, part, parts;

    bool is_block() const { return type == group_type::thread_block_type; }
    int lane_of(uint32_t rank) const {
        if (is_block()) return rank % warpSize;
        uint32_t rest = lanes;
        while (rank--) rest &= rest - 1;
        return __ffs(rest) - 1;
    }
};

struct thread_block : thread_group {
    constexpr thread_block() : thread_group(group_type::thread_block_type, ~0u) {}
    static void sync() { asc_syncthreads(); }
    static unsigned thread_rank() { return thread_block().thread_group::thread_rank(); }
    static unsigned num_threads() { return blockDim.count(); }
    static unsigned size() { return num_threads(); }
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 dim_threads() { return blockDim; }
    static dim3 group_dim() { return blockDim; }
};

// What the groups within a warp can do. They name their threads by rank.
struct tiled_group : thread_group {
    explicit tiled_group(const thread_group& group) : thread_group(group) {}
    unsigned long long meta_group_rank() const { return part; }
    unsigned long long meta_group_size() const { return parts; }

    template <typename T> T shfl(T value, int rank) const { return from_rank(value, unsigned(rank) % size()); }
    template <typename T> T shfl_up(T value, unsigned by) const { return from_rank(value, thread_rank() - by); }
    template <typename T> T shfl_down(T value, unsigned by) const { return from_rank(value, thread_rank() + by); }

    int any(int predicate) const { return (asc_ballot(predicate) & lanes) != 0; }
    int all(int predicate) const { return (asc_ballot(predicate) & lanes) == lanes; }
    unsigned ballot(int predicate) const {
        unsigned votes = asc_ballot(predicate), packed = 0;
        for (unsigned rank = 0; rank < size(); ++rank) packed |= (votes >> lane_of(rank) & 1) << rank;
        return packed;
    }

protected:
    // Outside the group, the caller's own.
    template <typename T>
    T from_rank(T value, unsigned long long rank) const {
        return npuscope::simt::shuffled(value, rank < size() ? lane_of(rank) : laneid());
    }
};

struct coalesced_group : tiled_group {
    using tiled_group::tiled_group;
};

template <unsigned Size, typename Parent = void>
struct thread_block_tile : tiled_group {
    static_assert(Size && Size <= warpSize && !(Size & (Size - 1)),
                  NPUSCOPE_TR("A tile of threads must have 1, 2, 4, 8, 16 or 32 of them."));

    explicit thread_block_tile(const thread_group& parent)
        : tiled_group(parent.npuscope_tile(Size, group_type::tiled_group_type)) {}
    template <typename Other>
    thread_block_tile(const thread_block_tile<Size, Other>& tile) : tiled_group(tile) {}

    static constexpr unsigned long long size() { return Size; }
    static constexpr unsigned long long num_threads() { return Size; }
    static unsigned long long thread_rank() { return laneid() % Size; }
    template <typename T> T shfl_xor(T value, unsigned mask) const { return asc_shfl_xor(value, mask, Size); }
};

inline thread_block this_thread_block() { return {}; }
inline coalesced_group coalesced_threads() {
    return coalesced_group(thread_group(group_type::coalesced_group_type, asc_activemask()));
}

template <unsigned Size, typename Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
    return thread_block_tile<Size, Parent>(static_cast<const thread_group&>(parent));
}
inline thread_group tiled_partition(const thread_group& parent, unsigned width) {
    bool is_coalesced = parent.get_type() == group_type::coalesced_group_type;
    return parent.npuscope_tile(width, is_coalesced ? parent.get_type() : group_type::tiled_group_type);
}
inline coalesced_group tiled_partition(const coalesced_group& parent, unsigned width) {
    return coalesced_group(parent.npuscope_tile(width, parent.get_type()));
}
inline coalesced_group binary_partition(const tiled_group& parent, bool answer) {
    return coalesced_group(parent.npuscope_half(answer));
}

}  // namespace cooperative_groups
