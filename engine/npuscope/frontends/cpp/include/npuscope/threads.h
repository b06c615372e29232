// What SIMT code needs from runtime.cpp. The 950's API is in simt.h.
#pragma once

#include <type_traits>

#include "npuscope/runtime.h"

// On either chip, since a file is read before its chip is known.
// Bounds only steer the device compiler's use of registers.
#define __launch_bounds__(...)
#define LAUNCH_BOUND(...)
#define __maxnreg__(...)
#define __simt_vf__ __aicore__
#define __simt_callee__ __aicore__
#define __callee__ __aicore__
#define __SIMT_DEVICE_FUNCTIONS_DECL__ __aicore__

namespace npuscope {

constexpr int WARP = 32, MOST_THREADS = 2048;

struct Dim3 {
    uint32_t x, y, z;
    constexpr Dim3(uint32_t width = 1, uint32_t height = 1, uint32_t depth = 1) : x(width), y(height), z(depth) {}
    constexpr uint64_t count() const { return uint64_t(x) * y * z; }
    constexpr Dim3 place_of(uint64_t number) const { return Dim3(number % x, number / x % y, number / x / y); }
};

// Of the running thread. One core's threads run at a time, and they take turns.
struct ThreadPlace {
    Dim3 thread, threads, block, blocks;
    int lane;
    uint64_t changes;  // to memory, by any thread
};

// What the active lanes of a warp brought to one call.
struct Gathered {
    uint64_t values[WARP];
    uint32_t active;
    constexpr bool has(int lane) const { return active >> lane & 1; }
};

}  // namespace npuscope

#pragma GCC visibility push(default)
extern "C" {
extern npuscope::ThreadPlace npuscope_thread;
void npuscope_run_threads(npuscope::Dim3 threads, npuscope::Dim3 blocks, void (*body)(void*), void* closure) noexcept;
void npuscope_thread_barrier() noexcept;
// Waits for the lanes that come to the same call. The answer lasts until the thread next waits.
const npuscope::Gathered* npuscope_gather(uint64_t value) noexcept;
// At the top of a loop, waits for the lanes that are still in its body.
void npuscope_converge(int last_line) noexcept;
// Comes before an atomic operation, which is then carried out untraced. False outside threads.
bool npuscope_update(const volatile void* place, size_t bytes, npuscope::Atomic kind) noexcept;
// Says that the threads synchronise through GM.
void npuscope_thread_fence() noexcept;
npuscope::Memory npuscope_memory_of(const volatile void* place) noexcept;
// The bits of Saturation.
int npuscope_saturation() noexcept;
// A variable declared `__ubuf__`, which is one for the whole core. With no bytes, the launch's dynamic UB.
void* npuscope_ub_variable(int number, size_t bytes) noexcept;
// The same for the Cube's memories, where an address is no pointer of the host's.
int64_t npuscope_cube_variable(npuscope::Position position, int number, size_t bytes) noexcept;
}
#pragma GCC visibility pop

namespace npuscope {

constexpr void converge(int last_line) noexcept {
    if (!__builtin_is_constant_evaluated()) npuscope_converge(last_line);
}

template <typename T>
T& ub_variable(int number) {
    constexpr bool is_dynamic = std::is_array_v<T> && !std::extent_v<T>;
    if constexpr (is_dynamic) return *static_cast<T*>(npuscope_ub_variable(-1, 0));
    else return *static_cast<T*>(npuscope_ub_variable(number, sizeof(T)));
}

template <typename T>
T& cube_variable(Position position, int number) {
    return *reinterpret_cast<T*>(npuscope_cube_variable(position, number, sizeof(T)));
}

}  // namespace npuscope
