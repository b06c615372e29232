// What a sample's `main` may ask about the library's scratch. Ours take any size that holds a block for
// each of their temporaries.
#pragma once

#include <vector>

#include "tiling/platform/platform_ascendc.h"

namespace ge {

struct Shape {
    std::vector<int64_t> lengths;
    Shape(const std::vector<int64_t>& given = {}) : lengths(given) {}
};

}  // namespace ge

namespace npuscope {

// The two results are the last arguments that can be written to.
template <typename... Arguments>
void scratch_bytes(Arguments&&... arguments) {
    uint32_t* results[2] = {};
    auto note = [&](auto&& argument) {
        if constexpr (std::is_same_v<decltype(argument), uint32_t&>)
            results[0] = results[1], results[1] = &argument;
    };
    (note(static_cast<Arguments&&>(arguments)), ...);
    *results[0] = *results[1] = 4096;
}

}  // namespace npuscope

namespace AscendC {

#define NPUSCOPE_DEFINE(Name, ...)                                       \
    template <typename... Arguments>                                     \
    void Get##Name##MaxMinTmpSize(Arguments&&... arguments) {            \
        npuscope::scratch_bytes(static_cast<Arguments&&>(arguments)...); \
    }
NPUSCOPE_MATH(NPUSCOPE_DEFINE)
NPUSCOPE_DEFINE(Axpy)
NPUSCOPE_DEFINE(Clamp)
NPUSCOPE_DEFINE(Exp)
NPUSCOPE_DEFINE(Fmod)
NPUSCOPE_DEFINE(GeGLU)
NPUSCOPE_DEFINE(Hypot)
NPUSCOPE_DEFINE(Log)
NPUSCOPE_DEFINE(Mean)
NPUSCOPE_DEFINE(Power)
NPUSCOPE_DEFINE(Sum)
NPUSCOPE_DEFINE(SwiGLU)
NPUSCOPE_DEFINE(Xor)
#undef NPUSCOPE_DEFINE

}  // namespace AscendC
