// Arithmetic, fills, Cast, Compare and Select on UB tensors, each in its count form and its mask forms.
#pragma once

#include "npuscope/sync.h"

namespace npuscope {

inline void issue_strided(Record& record, const AscendC::UnaryRepeatParams& params) {
    record.block_strides(params.dstBlkStride, params.srcBlkStride);
    record.repeat_strides(params.dstRepStride, params.srcRepStride).issue();
}

inline void issue_strided(Record& record, const AscendC::BinaryRepeatParams& params) {
    record.block_strides(params.dstBlkStride, params.src0BlkStride, params.src1BlkStride);
    record.repeat_strides(params.dstRepStride, params.src0RepStride, params.src1RepStride).issue();
}

// The machine has no compare-mask register, so the last block of UB stands in for it.
inline AscendC::LocalTensor<uint16_t> compare_mask(Site at) {
    int64_t last_block = npuscope_core()->ub_usable_bytes - BLOCK;
    if (npuscope_core()->ub_top > last_block) {
        npuscope_trap(at.line, "ub-overflow",
                      "npuscope keeps the compare mask in the last 32 B of UB. Leave them free.");
    }
    pipe_barrier(PIPE_V, at);
    return {AscendC::TPosition::VECCALC, last_block, BLOCK / 2, at};
}

}  // namespace npuscope

#define NPUSCOPE_LIST(...) __VA_ARGS__

// Both forms of a call: its template parameters, its leading parameters, and the record that they make.
#define NPUSCOPE_FORMS(Name, Strides, templates, parameters, record)                                  \
    template <NPUSCOPE_LIST templates>                                                                \
    void Name(NPUSCOPE_LIST parameters, int64_t count, NPUSCOPE_HERE) {                               \
        record.counted(count).issue();                                                                \
    }                                                                                                 \
    template <NPUSCOPE_LIST templates>                                                                \
    void Name(NPUSCOPE_LIST parameters, npuscope::Mask mask, int64_t repeats, const Strides& strides, \
              NPUSCOPE_HERE) {                                                                        \
        npuscope::issue_strided(record.masked(mask, repeats, isSetMask), strides);                    \
    }

#define NPUSCOPE_RECORD(T, OP) npuscope::typed<T>(at, npuscope::Op::OP)

namespace AscendC {

#define NPUSCOPE_DEFINE(Name, OP)                                                \
    NPUSCOPE_FORMS(Name, UnaryRepeatParams, (typename T, bool isSetMask = true), \
                   (const LocalTensor<T>& dst, const LocalTensor<T>& src),       \
                   NPUSCOPE_RECORD(T, OP).on(dst.address, src.address))
NPUSCOPE_UNARY(NPUSCOPE_DEFINE)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(Name, OP)                                                                       \
    NPUSCOPE_FORMS(Name, BinaryRepeatParams, (typename T, bool isSetMask = true),                       \
                   (const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1), \
                   NPUSCOPE_RECORD(T, OP).on(dst.address, src0.address, src1.address))
NPUSCOPE_BINARY(NPUSCOPE_DEFINE)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(Name, OP)                                                            \
    NPUSCOPE_FORMS(Name, UnaryRepeatParams, (typename T, bool isSetMask = true, typename S), \
                   (const LocalTensor<T>& dst, const LocalTensor<T>& src, S scalar),         \
                   NPUSCOPE_RECORD(T, OP).on(dst.address, src.address).scalar(static_cast<T>(scalar)))
NPUSCOPE_WITH_SCALAR(NPUSCOPE_DEFINE)
#undef NPUSCOPE_DEFINE

NPUSCOPE_FORMS(Axpy, UnaryRepeatParams, (typename T, typename U, bool isSetMask = true, typename S),
               (const LocalTensor<T>& dst, const LocalTensor<U>& src, S scalar),
               NPUSCOPE_RECORD(T, AXPY).template reading<U>().on(dst.address, src.address).scalar(U(scalar)))
NPUSCOPE_FORMS(
    MulAddDst, BinaryRepeatParams, (typename T, typename U, bool isSetMask = true),
    (const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1),
    NPUSCOPE_RECORD(T, MUL_ADD_DST).template reading<U>().on(dst.address, src0.address, src1.address))
NPUSCOPE_FORMS(Cast, UnaryRepeatParams, (typename T, typename U, bool isSetMask = true),
               (const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode),
               NPUSCOPE_RECORD(T, CAST).template reading<U>().on(dst.address, src.address).in_mode(mode))

template <typename T, bool isSetMask = true, typename S>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, S distance, npuscope::Mask mask,
                int64_t repeats, const UnaryRepeatParams& strides, bool rounds, NPUSCOPE_HERE) {
    auto record = NPUSCOPE_RECORD(T, SHIFT_RIGHT).on(dst.address, src.address).scalar(T(distance));
    npuscope::issue_strided(record.masked(mask, repeats, isSetMask).with(npuscope::Option::ROUND, rounds),
                            strides);
}

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, NPUSCOPE_HERE) {
    NPUSCOPE_RECORD(T, COPY).on(dst.address, src.address).counted(count).issue();
}
template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, npuscope::Mask mask, int64_t repeats,
          const CopyRepeatParams& strides, NPUSCOPE_HERE) {
    auto record = NPUSCOPE_RECORD(T, COPY).on(dst.address, src.address).masked(mask, repeats, isSetMask);
    record.block_strides(strides.dstStride, strides.srcStride);
    record.repeat_strides(strides.dstRepeatSize, strides.srcRepeatSize).issue();
}

#define NPUSCOPE_DEFINE(Name, OP)                                                                       \
    template <typename T, bool isSetMask = true, typename S>                                            \
    void Name(const LocalTensor<T>& dst, S scalar, int64_t count, NPUSCOPE_HERE) {                      \
        NPUSCOPE_RECORD(T, OP).on(dst.address).scalar(static_cast<T>(scalar)).counted(count).issue();   \
    }                                                                                                   \
    template <typename T, bool isSetMask = true, typename S>                                            \
    void Name(const LocalTensor<T>& dst, S scalar, npuscope::Mask mask, int64_t repeats, int64_t block, \
              int64_t repeat, NPUSCOPE_HERE) {                                                          \
        auto record = NPUSCOPE_RECORD(T, OP).on(dst.address).scalar(static_cast<T>(scalar));            \
        record.masked(mask, repeats, isSetMask).block_strides(block).repeat_strides(repeat).issue();    \
    }
NPUSCOPE_FILL(NPUSCOPE_DEFINE)
#undef NPUSCOPE_DEFINE

NPUSCOPE_FORMS(Compare, BinaryRepeatParams, (typename T, typename U, bool isSetMask = true),
               (const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                CMPMODE mode),
               NPUSCOPE_RECORD(T, COMPARE).on(dst.address, src0.address, src1.address).in_mode(mode))

#define NPUSCOPE_DEFINE(Name)                                                                 \
    NPUSCOPE_FORMS(                                                                           \
        Name, UnaryRepeatParams, (typename T, typename U, bool isSetMask = true, typename S), \
        (const LocalTensor<U>& dst, const LocalTensor<T>& src, S scalar, CMPMODE mode),       \
        NPUSCOPE_RECORD(T, COMPARE_SCALAR).on(dst.address, src.address).scalar(T(scalar)).in_mode(mode))
NPUSCOPE_DEFINE(CompareScalar)
NPUSCOPE_DEFINE(Compares)
#undef NPUSCOPE_DEFINE

NPUSCOPE_FORMS(
    Select, BinaryRepeatParams, (typename T, typename U, bool isSetMask = true),
    (const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
     const LocalTensor<T>& src1, SELMODE mode),
    NPUSCOPE_RECORD(T, SELECT).on(dst.address, src0.address, src1.address, bits.address).in_mode(mode))
NPUSCOPE_FORMS(
    Select, BinaryRepeatParams, (typename T, typename U, bool isSetMask = true),
    (const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
     npuscope::Same<T> scalar, SELMODE mode),
    NPUSCOPE_RECORD(T, SELECT).on(dst.address, src0.address, 0, bits.address).scalar(scalar).in_mode(mode))

template <typename T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, npuscope::Mask mask,
             const BinaryRepeatParams& strides, NPUSCOPE_HERE) {
    Compare<T, uint16_t, isSetMask>(npuscope::compare_mask(at), src0, src1, mode, mask, 1, strides, at);
}

// As copies between UB addresses, these leave the vector mask alone.
template <typename T>
void GetCmpMask(const LocalTensor<T>& dst, NPUSCOPE_HERE) {
    NPUSCOPE_RECORD(uint16_t, MOVE).on(dst.address, npuscope::compare_mask(at).address).counted(16).issue();
}
template <typename T>
void SetCmpMask(const LocalTensor<T>& src, NPUSCOPE_HERE) {
    NPUSCOPE_RECORD(uint16_t, MOVE).on(npuscope::compare_mask(at).address, src.address).counted(16).issue();
}

// The compare mask holds the bits themselves in mode 0, the scalar in mode 1, and the bits' address in
// mode 2.
template <typename T, SELMODE mode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            int64_t repeats, const BinaryRepeatParams& strides, NPUSCOPE_HERE) {
    auto bits = npuscope::compare_mask(at);
    if (mode != SELMODE::VSEL_CMPMASK_SPR) bits.address = npuscope::ub_offset(*(uint32_t*)bits.GetPhyAddr());
    Select<T, uint16_t, false>(dst, bits, src0, src1, mode, MASK_PLACEHOLDER, repeats, strides, at);
}
template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            int64_t repeats, const BinaryRepeatParams& strides, NPUSCOPE_HERE) {
    T scalar = *(T*)npuscope::compare_mask(at).GetPhyAddr();
    Select<T, U, false>(dst, bits, src0, scalar, SELMODE::VSEL_TENSOR_SCALAR_MODE, MASK_PLACEHOLDER, repeats,
                        strides, at);
}

}  // namespace AscendC
