// What the build puts into the kernel's own code, so that no call needs an argument to say where it is written.
// Lines are renumbered before compiling: one number names both a file and a line.
#pragma once

#include "npuscope/runtime.h"

// The cleanup of the variable that `enter` initialises. A constexpr function may have that, but no destructor.
constexpr void npuscope_frame_ends(const bool*) noexcept {
    if (!__builtin_is_constant_evaluated()) npuscope_leave();
}

namespace npuscope {

// At the top of each function. Scalar work is counted from one marker to the next.
constexpr bool enter(int line, int marker) noexcept {
    if (!__builtin_is_constant_evaluated()) npuscope_enter(line, marker);
    return true;
}

// Before each statement of a function's outermost block.
constexpr void work(int line, int marker) noexcept {
    if (!__builtin_is_constant_evaluated()) npuscope_work(line, marker);
}

// The same before any other, and in a loop's condition: these tell which way the code has gone.
constexpr bool branch(int line, int marker) noexcept {
    if (!__builtin_is_constant_evaluated()) npuscope_work(line, marker);
    return false;
}

// A call on a later line than its statement's first becomes `(OnLine(line), call)`.
struct OnLine {
    int before;
    constexpr explicit OnLine(int line) : before(__builtin_is_constant_evaluated() ? 0 : npuscope_reach(line)) {}
    template <typename T>
    constexpr T operator,(T&& result) const {
        if (!__builtin_is_constant_evaluated()) npuscope_reach(before);
        return static_cast<T&&>(result);
    }
};

}  // namespace npuscope
