// The 950's SIMT API: launches, indices, barriers, warp calls and atomics.
// The build leaves every simt*.h out of a kernel that has no use for them, so they include no system header.
#pragma once

#include "npuscope/cores.h"
#include "npuscope/launch.h"
#include "npuscope/simt_float8.h"
#include "npuscope/simt_halves.h"
#include "npuscope/simt_maths.h"

using dim3 = npuscope::Dim3;
namespace cce {
using ::dim3;
}
static constexpr const dim3 &threadIdx = npuscope_thread.thread, &blockDim = npuscope_thread.threads;
static constexpr const dim3 &blockIdx = npuscope_thread.block, &gridDim = npuscope_thread.blocks;
constexpr int32_t warpSize = npuscope::WARP;

namespace npuscope::simt {

template <typename Body>
void run(dim3 threads, dim3 blocks, Body body) {
    npuscope_run_threads(threads, blocks, [](void* self) { (*static_cast<Body*>(self))(); }, &body);
}

// `kernel<<<blocks, threads, dynamic UB, stream>>>`
template <typename Kernel, typename Bytes, typename Stream>
auto launcher(Kernel kernel, const char* name, dim3 blocks, dim3 threads, Bytes, Stream stream) {
    auto block = [=](auto&... arguments) { run(threads, blocks, [&] { kernel(arguments...); }); };
    return npuscope::launcher(block, name, blocks.count(), 0, stream);
}

// The scalar pipe reads the arguments, once.
template <auto function, typename... Arguments>
void call(dim3 threads, Arguments&&... arguments) {
    auto start = [=](auto... given) {
        run(threads, get_block_num() * get_subblockdim(), [&] { function(given...); });
    };
    start(static_cast<Arguments&&>(arguments)...);
}

template <typename T>
using Plain = Same<std::remove_cv_t<T>>;

// Outside threads the scalar unit does it. Where that takes two steps, no other core runs between them.
template <typename T, typename Change>
T update_as_scalar(T* place, Atomic kind, Change change) {
    if constexpr (std::is_same_v<T, float> || (std::is_integral_v<T> && sizeof(T) >= 4)) {
        if (kind == Atomic::ADD) return AscendC::AtomicAdd(place, change(0));
        T old = AscendC::AtomicAdd(place, 0), now = change(old);
        if (kind == Atomic::MAX) return AscendC::AtomicMax(place, now);
        if (kind == Atomic::MIN) return AscendC::AtomicMin(place, now);
        return bits_of(now) == bits_of(old) ? old : AscendC::AtomicExch(place, now);
    }
    npuscope_trap("misuse", NPUSCOPE_TR("This call is for SIMT threads. Make it inside a SIMT function."));
}

template <typename T, typename Change>
Plain<T> update(T* place, Atomic kind, Change change) {
    if (!npuscope_update(place, sizeof(T), kind))
        return update_as_scalar(const_cast<Plain<T>*>(place), kind, change);
    Untraced untraced;
    Plain<T> old = *const_cast<Plain<T>*>(place);
    Plain<T> now = *const_cast<Plain<T>*>(place) = change(old);
    if (bits_of(now) != bits_of(old)) ++npuscope_thread.changes;
    return old;
}

// A lane that is not active gives junk.
template <typename T>
T shuffled(T value, int from) {
    const Gathered* lanes = npuscope_gather(bits_of(value));
    return from_bits<T>(lanes->has(from) ? lanes->values[from] : 0xA5A5A5A5A5A5A5A5);
}

// Neighbours first, as a tree.
template <typename T, typename Combine>
T reduced(T value, Combine combine) {
    Gathered lanes = *npuscope_gather(bits_of(value));
    for (int step = 1; step < WARP; step *= 2) {
        for (int lane = 0; lane < WARP; lane += 2 * step) {
            if (!lanes.has(lane + step)) continue;
            uint64_t &own = lanes.values[lane], other = lanes.values[lane + step];
            own = lanes.has(lane) ? bits_of(T(combine(from_bits<T>(own), from_bits<T>(other)))) : other;
            lanes.active |= 1u << lane;
        }
    }
    return from_bits<T>(lanes.values[0]);
}

inline int checked_width(int width) {
    if (width < 1 || width > WARP || width & (width - 1))
        npuscope_trap("misuse", NPUSCOPE_TR("The width of a shuffle must be 1, 2, 4, 8, 16 or 32."));
    return width;
}

}  // namespace npuscope::simt

template <auto function, typename... Arguments>
void asc_vf_call(dim3 threads, Arguments&&... arguments) {
    npuscope::simt::call<function>(threads, static_cast<Arguments&&>(arguments)...);
}

inline void asc_syncthreads() { npuscope_thread_barrier(); }
inline void __syncthreads() { asc_syncthreads(); }
inline void __sync_workitems() { asc_syncthreads(); }
inline void asc_threadfence() { npuscope_thread_fence(); }
inline void __threadfence() { asc_threadfence(); }

// Threads see every store at once here, so these have nothing to do.
inline void asc_threadfence_block() {}
inline void asc_nop() {}
inline void asc_dcci_entire(const volatile void*) {}
template <typename... None> void asc_dcci_single(const volatile void*, None...) {}
template <typename... None> void __builtin_cce_dcci(const volatile void*, int, int, None...) {}
template <typename T> npuscope::simt::Plain<T> asc_ldcg(T* place) { return *place; }
template <typename T> npuscope::simt::Plain<T> asc_ldca(T* place) { return *place; }
template <typename T> void asc_stcg(T* place, npuscope::simt::Plain<T> value) { *place = value; }
template <typename T> void asc_stwt(T* place, npuscope::simt::Plain<T> value) { *place = value; }

inline unsigned __isGlobal(const void* place) { return npuscope_memory_of(place) == npuscope::Memory::GM; }
inline unsigned __isUbuf(const void* place) { return npuscope_memory_of(place) == npuscope::Memory::UB; }
inline unsigned __isLocal(const void* place) { return npuscope_memory_of(place) == npuscope::Memory::NONE; }

// A UB address counts from the UB's start. The reference gives what a null pointer becomes.
inline size_t __cvta_generic_to_global(const void* place) { return size_t(place); }
inline size_t __cvta_generic_to_local(const void* place) { return place ? size_t(place) : 0xFFF00000; }
inline size_t __cvta_generic_to_ubuf(const void* place) {
    return place ? (const char*)place - npuscope_core()->ub : 0xFFF80000;
}
inline void* __cvta_global_to_generic(size_t address) { return (void*)address; }
inline void* __cvta_local_to_generic(size_t address) { return (void*)address; }
inline void* __cvta_ubuf_to_generic(size_t address) { return npuscope_core()->ub + address; }

inline uint64_t __cce_simt_get_CLOCK64() { return npuscope::clock(); }
[[noreturn]] inline void __trap() { npuscope_trap("misuse", NPUSCOPE_TR("The kernel called Trap.")); }

inline int32_t laneid() { return npuscope_thread.lane; }
inline int32_t lanemask_eq() { return 1u << laneid(); }
inline int32_t lanemask_lt() { return lanemask_eq() - 1u; }
inline int32_t lanemask_le() { return lanemask_lt() | lanemask_eq(); }
inline int32_t lanemask_ge() { return ~lanemask_lt(); }
inline int32_t lanemask_gt() { return ~lanemask_le(); }

inline uint32_t asc_ballot(int32_t predicate) {
    const npuscope::Gathered* lanes = npuscope_gather(predicate != 0);
    uint32_t votes = 0;
    for (int lane = 0; lane < warpSize; ++lane) votes |= uint32_t(lanes->values[lane] & 1) << lane;
    return votes & lanes->active;
}
inline uint32_t asc_activemask() { return npuscope_gather(0)->active; }
inline int32_t asc_any(int32_t predicate) { return asc_ballot(predicate) != 0; }
inline int32_t asc_all(int32_t predicate) { return asc_ballot(!predicate) == 0; }

// `from` is the lane to read, given the thread's `lane` and the `first` of its group.
#define NPUSCOPE_SHUFFLE(name, Name, Argument, from)                                                    \
    template <typename T>                                                                               \
    T asc_##name(T value, Argument by, int32_t width = warpSize) {                                      \
        int64_t lane = laneid(), first = lane & -npuscope::simt::checked_width(width);                  \
        return npuscope::simt::shuffled(value, from);                                                   \
    }                                                                                                   \
    template <typename T>                                                                               \
    T __##name(T value, Argument by, int32_t width = warpSize) { return asc_##name(value, by, width); } \
    namespace AscendC::Simt {                                                                           \
    template <typename T>                                                                               \
    T Name(T value, Argument by, int32_t width = warpSize) { return asc_##name(value, by, width); }     \
    }
NPUSCOPE_SHUFFLE(shfl, WarpShflSync, int32_t, first + (by & (width - 1)))
NPUSCOPE_SHUFFLE(shfl_up, WarpShflUpSync, uint32_t, lane - by < first ? lane : lane - by)
NPUSCOPE_SHUFFLE(shfl_down, WarpShflDownSync, uint32_t, lane + by < first + width ? lane + by : lane)
NPUSCOPE_SHUFFLE(shfl_xor, WarpShflXorSync, int32_t, (lane ^ (by & 31)) < first + width ? lane ^ (by & 31) : lane)

#define NPUSCOPE_WARP_REDUCE(name, Name, result)                                                          \
    template <typename T>                                                                                 \
    T asc_reduce_##name(T value) { return npuscope::simt::reduced(value, [](T a, T b) { return result; }); } \
    namespace AscendC::Simt {                                                                             \
    template <typename T>                                                                                 \
    T WarpReduce##Name##Sync(T value) { return asc_reduce_##name(value); }                                \
    }
NPUSCOPE_WARP_REDUCE(add, Add, a + b)
NPUSCOPE_WARP_REDUCE(max, Max, npuscope::simt::larger(a, b))
NPUSCOPE_WARP_REDUCE(min, Min, npuscope::simt::smaller(a, b))

#define NPUSCOPE_THREAD_ATOMIC(name, Name, KIND, result)                                          \
    template <typename T, typename V = npuscope::simt::Plain<T>>                                  \
    V asc_atomic_##name(T* place, npuscope::Same<V> value) {                                      \
        return npuscope::simt::update(place, npuscope::Atomic::KIND, [=](V old) { return result; }); \
    }                                                                                             \
    template <typename T>                                                                         \
    auto atomic##Name(T* place, npuscope::simt::Plain<T> value) { return asc_atomic_##name(place, value); } \
    namespace AscendC::Simt {                                                                     \
    template <typename T>                                                                         \
    auto Atomic##Name(T* place, npuscope::simt::Plain<T> value) { return asc_atomic_##name(place, value); } \
    }
NPUSCOPE_THREAD_ATOMIC(add, Add, ADD, old + value)
NPUSCOPE_THREAD_ATOMIC(sub, Sub, ADD, old - value)
NPUSCOPE_THREAD_ATOMIC(max, Max, MAX, npuscope::simt::larger(old, value))
NPUSCOPE_THREAD_ATOMIC(min, Min, MIN, npuscope::simt::smaller(old, value))
NPUSCOPE_THREAD_ATOMIC(exch, Exch, EXCHANGE, value)
NPUSCOPE_THREAD_ATOMIC(inc, Inc, EXCHANGE, old >= value ? 0 : old + 1)
NPUSCOPE_THREAD_ATOMIC(dec, Dec, EXCHANGE, old == 0 || old > value ? value : old - 1)
NPUSCOPE_THREAD_ATOMIC(and, And, EXCHANGE, old & value)
NPUSCOPE_THREAD_ATOMIC(or, Or, EXCHANGE, old | value)
NPUSCOPE_THREAD_ATOMIC(xor, Xor, EXCHANGE, old ^ value)

template <typename T, typename V = npuscope::simt::Plain<T>>
V asc_atomic_cas(T* place, npuscope::Same<V> expected, npuscope::Same<V> value) {
    auto swapped = [=](V old) { return npuscope::bits_of(old) == npuscope::bits_of(expected) ? value : old; };
    return npuscope::simt::update(place, npuscope::Atomic::EXCHANGE, swapped);
}

namespace AscendC::Simt {

using Dim3 = ::dim3;
using AscendC::printf;
using AscendC::PRINTF;

template <auto function, typename... Arguments>
void VF_CALL(Dim3 threads, Arguments&&... arguments) {
    npuscope::simt::call<function>(threads, static_cast<Arguments&&>(arguments)...);
}

constexpr int32_t GetWarpSize() { return warpSize; }
template <int32_t axis = 0>
uint32_t GetThreadNum() { return axis == 0 ? blockDim.x : axis == 1 ? blockDim.y : blockDim.z; }
template <int32_t axis = 0>
uint32_t GetThreadIdx() { return axis == 0 ? threadIdx.x : axis == 1 ? threadIdx.y : threadIdx.z; }
inline uint32_t GetBlockIdx() { return AscendC::GetBlockIdx(); }
inline uint32_t GetBlockNum() { return npuscope_core()->blocks; }

inline void ThreadBarrier() { asc_syncthreads(); }
inline void ThreadFence() { asc_threadfence(); }
inline int32_t WarpAllSync(int32_t predicate) { return asc_all(predicate); }
inline int32_t WarpAnySync(int32_t predicate) { return asc_any(predicate); }
inline uint32_t WarpBallotSync(int32_t predicate) { return asc_ballot(predicate); }
inline uint32_t WarpActiveMask() { return asc_activemask(); }

template <typename T, typename V = npuscope::simt::Plain<T>>
V AtomicCas(T* place, npuscope::Same<V> expected, npuscope::Same<V> value) {
    return asc_atomic_cas(place, expected, value);
}

}  // namespace AscendC::Simt
