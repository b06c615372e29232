// What a kernel's library needs from runtime.cpp.
#pragma once

#include <stddef.h>

#include "npuscope/machine.h"
#include "npuscope/words.h"

namespace npuscope {

struct Result {
    int64_t value, bytes;
};

constexpr uint64_t SSBUF_BYTES = 3 << 10;
constexpr int64_t BYPASSED = 1;  // the mode of a scalar access that goes round the cache

enum class PipeState { NONE, ALIVE, ENDED, DESTROYED };

// Special registers, and what Huawei's headers keep for each core.
struct Modes {
    struct Loop {
        int64_t size, src_stride, dst_stride;
    } loops[2][2];  // by DataCopyMVType, then inner and outer
    bool has_loops[2];
    uint64_t control_changes;  // the bits of CTRL that are not as a kernel finds them
    uint16_t store_atomic_type;
    int64_t cycle_readings;
    int64_t dequant, sum, extreme, merged;
    uint64_t address_lists[8 * 8];
    uint32_t mutexes_taken, mutexes_locked;
    int64_t pools;
    int64_t ar, squeezed;  // in bytes: what the stores after Squeeze have written, and what the last one kept
    uint8_t* spill;
    uint64_t load_repeats, nz_layout;
    bool holds_l0_flags;  // see TPipe
};

constexpr int TSCM_FLAGS = 12;

// Where TPipe would put the next buffer of each of the Cube's memories, which go by Memory.
struct Tops {
    int64_t bytes[MEMORIES], tscm_bytes;
    struct {
        int64_t start, end;
    } shared[2];  // of L1 and L0C: see InitShareBufStart
    bool is_used, shares;
    int32_t tscm_starts[TSCM_FLAGS], tscm_buffers, tscm_given;  // see handovers.h
};

// What the API remembers of a core. The machine holds the rest.
struct CoreState {
    int64_t number, block, blocks, sub_block;
    int64_t cubes, vectors;                       // of a block
    const int64_t *memory_starts, *memory_bytes;  // by Memory; the starts count from `ub`
    char *ub, *registers;
    int64_t ub_usable_bytes, ub_top;
    uint8_t *workspace, *ssbuf;
    int64_t system_workspace_bytes;
    int64_t options;  // added to every call
    int vector_scopes, untraced;
    PipeState pipe;  // an ENDED one is destroyed before the next call, since the kernel's end does the same
    uint64_t registers_taken[REGISTERS / 64];
    int64_t wrapped[32];  // by field name, the last value that did not fit: see params.h
    Tops tops;
    int64_t variable_bytes[MEMORIES];  // those of the Cube's memories lie below the buffers
    Modes modes;
};

}  // namespace npuscope

#pragma GCC visibility push(default)
extern "C" {
npuscope::CoreState* npuscope_core() noexcept;
npuscope::Result npuscope_issue(const npuscope::Call* call) noexcept;
npuscope::Result npuscope_issue_on_cube(const npuscope::Call* call) noexcept;
// These keep the call stack, which gives each call its site: see stacks.h.
void npuscope_enter(int line, int marker) noexcept;
void npuscope_leave() noexcept;
void npuscope_work(int line, int marker) noexcept;
// Returns the line before.
int npuscope_reach(int line) noexcept;
// The site of a call made now.
int64_t npuscope_site() noexcept;
// Says that the kernel has taken a pointer into the buffer that this UB address names.
void npuscope_expose(int64_t address) noexcept;
// Gives each core its own copy of a variable; with no bytes, forgets the variable.
void npuscope_keep_per_core(const volatile void* variable, size_t bytes) noexcept;
// Makes a tensor of an array in the kernel's own code, while that loads. gm_arrays.py sets it.
extern void* (*npuscope_place_in_gm)(const char* name, const void* values, size_t bytes, int64_t dtype);
void npuscope_print(const char* format, ...) noexcept;
[[noreturn]] void npuscope_trap(const char* kind, const char* message) noexcept;
[[noreturn]] void npuscope_fail(const char* condition, const char* note) noexcept;
}
#pragma GCC visibility pop
