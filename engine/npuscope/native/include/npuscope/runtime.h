// What a kernel's library needs from runtime.cpp.
#pragma once

#include "npuscope/machine.h"

namespace npuscope {

// Lines are renumbered before compiling, so that one number names both a file and a line.
struct Site {
    int line;
    constexpr explicit Site(int number) : line(number) {}
};

struct Result {
    int64_t value, bytes;
};

// What the API remembers of a core. The machine holds the rest.
struct CoreState {
    int64_t block, blocks;
    char* ub;
    int64_t ub_usable_bytes, ub_top;
    uint8_t* workspace;
    int64_t system_workspace_bytes;
    int64_t options;  // added to every call
    int vector_scopes;
    bool pipe_ended;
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
void npuscope_print(const char* format, ...);
[[noreturn]] void npuscope_trap(int line, const char* kind, const char* message);
[[noreturn]] void npuscope_fail(int line, const char* condition, const char* note);
}
#pragma GCC visibility pop

#define NPUSCOPE_HERE ::npuscope::Site at = ::npuscope::Site(__builtin_LINE())
