// Loads and stores of registers at any address, which go through an unaligned register.
#pragma once

#include "npuscope/register_memory.h"

namespace npuscope {

// The unaligned register is left with the block that lies `step` bytes on.
inline void load_unaligned(DType dtype, int dst, Unaligned& carry, const volatile void* src, int64_t step = REPEAT) {
    on_memory(Op::LOAD_UNALIGNED, dtype, src).on(dst, 0, carry.number).scalar(step < REPEAT ? REPEAT - step : 0).issue();
}

inline void store_unaligned(DType dtype, void* dst, int src, Unaligned& carry, int64_t elements) {
    on_memory(Op::STORE_UNALIGNED, dtype, dst).on(0, src, carry.number, NO_MASK).scalar(elements).issue();
}

template <typename T, typename R>
void load_run(R& dst, Unaligned& carry, T* src, int64_t bytes) {
    if (R::REG_NUM == 1) return load_unaligned(part_of<R>, dst.reg[0].number, carry, src, bytes);
    Halves lanes;
    load_unaligned(moved_as<T>(), lanes.of[0].number, carry, src, bytes);
    if (bytes > REPEAT) load_unaligned(moved_as<T>(), lanes.of[1].number, carry, past(src, REPEAT), bytes - REPEAT);
    else lanewise(glue(Op::COPY, moved_as<T>()), lanes.of[1], lanes.of[0], {}, {});
    lanes.split_into(dst, Op::DEINTERLEAVE, part_of<R>);
}

template <typename T, typename R>
void store_run(T* dst, R& src, Unaligned& carry, int64_t elements) {
    if (R::REG_NUM == 1) return store_unaligned(moved_as<T>(), dst, src.reg[0].number, carry, elements);
    constexpr int64_t most = REPEAT / sizeof(T);
    Halves lanes(src, part_of<R>);
    store_unaligned(moved_as<T>(), dst, lanes.of[0].number, carry, elements < most ? elements : most);
    if (elements > most) store_unaligned(moved_as<T>(), dst + most, lanes.of[1].number, carry, elements - most);
}

template <typename T>
void end_run(T* end, Unaligned& carry) {
    on_memory(Op::STORE_UNALIGNED_POST, moved_as<T>(), end).on(0, 0, carry.number).issue();
}

}  // namespace npuscope

namespace AscendC::Reg {

#define NPUSCOPE_POST PostLiteral post = PostLiteral::POST_MODE_UPDATE
#define NPUSCOPE_DEFINE(LoadPre, Load, Store, StorePost)                                                     \
    template <typename T>                                                                                    \
    void LoadPre(UnalignReg& carry, T* src, AddrReg offset = {}) {                                           \
        npuscope::on_memory(npuscope::Op::LOAD_UNALIGNED_PRE, npuscope::moved_as<T>(), NPUSCOPE_OFFSET(src)) \
            .on(0, 0, carry.number)                                                                          \
            .issue();                                                                                        \
    }                                                                                                        \
    template <typename T = DefaultType, typename U>                                                          \
    void Load(U& dst, UnalignReg& carry, T* src) {                                                           \
        npuscope::load_run(dst, carry, src, U::REG_NUM * npuscope::REPEAT);                                  \
    }                                                                                                        \
    template <typename T = DefaultType, NPUSCOPE_POST, typename U>                                           \
    void Load(U& dst, UnalignReg& carry, T*& src, uint32_t step) {                                           \
        static_assert(post == PostLiteral::POST_MODE_UPDATE,                                                 \
                      NPUSCOPE_TR("{call} has no POST_MODE_NORMAL.", #Load));                                \
        npuscope::load_run(dst, carry, NPUSCOPE_STEPPED(src, step), step * sizeof(T));                       \
    }                                                                                                        \
    template <typename T = DefaultType, typename U>                                                          \
    void Load(U& dst, UnalignReg& carry, T*& src, AddrReg& offset, uint32_t step) {                          \
        npuscope::load_run(dst, carry, NPUSCOPE_OFFSET(src), npuscope::REPEAT);                              \
        offset.bytes += step * sizeof(T);                                                                    \
    }                                                                                                        \
    template <typename T = DefaultType, NPUSCOPE_POST, typename U>                                           \
    void Store(T*& dst, U& src, UnalignReg& carry, uint32_t step) {                                          \
        static_assert(post == PostLiteral::POST_MODE_UPDATE,                                                 \
                      NPUSCOPE_TR("{call} has no POST_MODE_NORMAL.", #Store));                               \
        npuscope::store_run(NPUSCOPE_STEPPED(dst, step), src, carry, step);                                  \
    }                                                                                                        \
    template <typename T, NPUSCOPE_POST>                                                                     \
    void StorePost(T*& dst, UnalignReg& carry, int32_t step) {                                               \
        npuscope::end_run(NPUSCOPE_STEPPED(dst, step), carry);                                               \
    }                                                                                                        \
    template <typename T = DefaultType, NPUSCOPE_POST, typename U>                                           \
    void Store(T*& dst, U& src, UnalignReg& carry, AddrReg& offset) {                                        \
        npuscope::store_run(NPUSCOPE_OFFSET(dst), src, carry, offset.step / sizeof(T));                      \
        offset.bytes += offset.step;                                                                         \
    }                                                                                                        \
    template <typename T>                                                                                    \
    void StorePost(T*& dst, UnalignReg& carry, AddrReg& offset) {                                            \
        npuscope::end_run(NPUSCOPE_OFFSET(dst), carry);                                                      \
    }                                                                                                        \
    template <typename T = DefaultType, NPUSCOPE_POST, typename U>                                           \
    void Store(T* dst, U& src, UnalignReg& carry) {                                                          \
        npuscope::Modes& modes = npuscope::modes();                                                          \
        npuscope::store_run(npuscope::past(dst, modes.ar), src, carry, modes.squeezed / sizeof(T));          \
        if (post == PostLiteral::POST_MODE_UPDATE) modes.ar += modes.squeezed;                               \
    }                                                                                                        \
    template <typename T>                                                                                    \
    void StorePost(T* dst, UnalignReg& carry) {                                                              \
        npuscope::end_run(npuscope::past(dst, npuscope::modes().ar), carry);                                 \
    }                                                                                                        \
    template <typename T>                                                                                    \
    void Store(T*& dst, MaskReg& mask, UnalignReg& carry) {                                                  \
        constexpr int64_t bytes = npuscope::BLOCK / sizeof(T);                                               \
        npuscope::Register bits;                                                                             \
        npuscope::lanewise(npuscope::glue(npuscope::Op::MASK_BITS, npuscope::unsigned_of(sizeof(T))), bits,  \
                           {}, {}, mask);                                                                    \
        npuscope::store_unaligned(npuscope::DType::UINT8, dst, bits.number, carry, bytes);                   \
        dst = npuscope::past(dst, bytes);                                                                    \
    }
NPUSCOPE_DEFINE(DataCopyUnAlignPre, DataCopyUnAlign, DataCopyUnAlign, DataCopyUnAlignPost)
NPUSCOPE_DEFINE(LoadUnAlignPre, LoadUnAlign, StoreUnAlign, StoreUnAlignPost)
#undef NPUSCOPE_DEFINE
#undef NPUSCOPE_POST

template <typename T = DefaultType, typename U>
void Load(U& dst, T* src) {
    UnalignReg carry;
    LoadUnAlignPre(carry, src);
    LoadUnAlign(dst, carry, src);
}

template <typename T = DefaultType, typename U>
void Store(T* dst, U& src, uint32_t count = npuscope::REPEAT / sizeof(T)) {
    UnalignReg carry;
    StoreUnAlign(dst, src, carry, count);
    StoreUnAlignPost(dst, carry, 0);
}

}  // namespace AscendC::Reg
