// What a kernel's library needs from runtime.cpp.
#pragma once

#include <stddef.h>

#include "npuscope/machine.h"
#include "npuscope/words.h"

namespace npuscope {

// Lines are renumbered before compiling, so that one number names both a file and a line.
struct Site {
    int line;
    constexpr explicit Site(int number) : line(number) {}
};

struct Result {
    int64_t value, bytes;
};

enum class PipeState { NONE, ALIVE, ENDED, DESTROYED };

// What the API remembers of a core. The machine holds the rest.
struct CoreState {
    int64_t block, blocks;
    char* ub;
    int64_t ub_usable_bytes, ub_top;
    uint8_t* workspace;
    int64_t system_workspace_bytes;
    int64_t options;  // added to every call
    int vector_scopes, untraced;
    PipeState pipe;  // an ENDED one is destroyed before the next call, since the kernel's end does the same
    uint64_t registers_taken[REGISTERS / 64];
    int64_t wrapped[32];  // by field name, the last value that did not fit: see params.h
    int kernel_type;      // see tiling.h
    bool kernel_type_is_keyed;
};

}  // namespace npuscope

#pragma GCC visibility push(default)
extern "C" {
npuscope::CoreState* npuscope_core();
npuscope::Result npuscope_issue(const npuscope::Call* call);
void npuscope_work(int line, int integer_ops, int float_ops);
// Says that the kernel has taken a pointer into the buffer that this UB address names.
void npuscope_expose(int64_t address);
// Gives each core its own copy of a variable; with no bytes, forgets the variable.
void npuscope_keep_per_core(const volatile void* variable, size_t bytes);
void npuscope_print(const char* format, ...);
[[noreturn]] void npuscope_trap(int line, const char* kind, const char* message);
[[noreturn]] void npuscope_fail(int line, const char* condition, const char* note);
}
#pragma GCC visibility pop

#define NPUSCOPE_HERE ::npuscope::Site at = ::npuscope::Site(__builtin_LINE())
