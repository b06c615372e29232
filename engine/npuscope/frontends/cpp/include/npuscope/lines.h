// What the build puts into the kernel's own code, so that no call needs an argument to say where it is written.
// Lines are renumbered before compiling: one number names both a file and a line.
#pragma once

#include "npuscope/runtime.h"

// The cleanup of the variable that `enter` initialises. A constexpr function may have that, but no destructor.
constexpr void npuscope_frame_ends(const bool*) noexcept {
    if (!__builtin_is_constant_evaluated()) npuscope_leave();
}

namespace npuscope {

// At the top of each function.
constexpr bool enter(int line) noexcept {
    if (!__builtin_is_constant_evaluated()) npuscope_enter(line);
    return true;
}

// Before each statement, with an estimate of its arithmetic.
constexpr void work(int line, int integer_ops, int float_ops) noexcept {
    if (!__builtin_is_constant_evaluated()) npuscope_work(line, integer_ops, float_ops);
}

// Before a statement whose arithmetic is counted elsewhere.
constexpr bool reach(int line) noexcept {
    if (!__builtin_is_constant_evaluated()) npuscope_reach(line);
    return false;
}

// A call on a later line than its statement's first becomes `(OnLine(line), call)`.
struct OnLine {
    int before;
    constexpr explicit OnLine(int line) : before(__builtin_is_constant_evaluated() ? 0 : npuscope_reach(line)) {}
    template <typename T>
    constexpr T operator,(T&& result) const {
        reach(before);
        return static_cast<T&&>(result);
    }
};

}  // namespace npuscope
