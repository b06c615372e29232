// The 950's SSBUF, in which the scalar pipes of a block leave messages for one another. Here it is one more
// tensor in GM, which they reach round their caches.
#pragma once

#include "npuscope/launch.h"

namespace npuscope {

constexpr int64_t MOST_SSBUFS = 64;

// Only a kernel that uses it has the tensor.
template <typename Byte>
inline auto& ssbufs = gm_array<Byte[MOST_SSBUFS * SSBUF_BYTES]>("SSBUF", {});

// spaces.py makes this of a cast to `__ssbuf__`. A small number is a byte of the block's own.
template <typename Pointer, typename Given>
Pointer ssbuf_cast(Given given) {
    if (uint64_t(given) >= SSBUF_BYTES) return Pointer(given);
    CoreState& core = *npuscope_core();
    core.ssbuf = ssbufs<Dependent<Given, uint8_t>> + core.block % MOST_SSBUFS * SSBUF_BYTES;
    return Pointer(core.ssbuf + uint64_t(given));
}

// The same for a cast in brackets.
struct InSsbuf {
    void* pointer;
    template <typename Given>
    explicit InSsbuf(Given given) : pointer(ssbuf_cast<void*>(given)) {}
    template <typename T>
    explicit operator T*() const {
        return static_cast<T*>(pointer);
    }
};

}  // namespace npuscope

namespace AscendC {

template <typename Number = uint64_t>
void* GetSsbufBaseAddr() {
    return npuscope::ssbuf_cast<void*>(Number());
}

}  // namespace AscendC
