// Compare, Select, and the compare mask register.
#pragma once

#include "npuscope/elementwise.h"

namespace npuscope {

inline AscendC::SELMODE mode_of_tensors(Site at, AscendC::SELMODE mode) {
    if (mode == AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE)
        npuscope_trap(at.line, "misuse",
                      NPUSCOPE_TR("Select in VSEL_TENSOR_SCALAR_MODE takes a scalar for src1."));
    return mode;
}

// The 950 does not read the mode of a Select with a scalar.
inline AscendC::SELMODE mode_of_scalar(Site at, AscendC::SELMODE mode) {
    if (__NPU_ARCH__ == 2201 && mode != AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE)
        npuscope_trap(at.line, "misuse",
                      NPUSCOPE_TR("Select with a scalar for src1 needs VSEL_TENSOR_SCALAR_MODE."));
    return AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE;
}

// The 950 keeps the compare mask in scalar variables, and drains its pipes around them.
inline void copy_compare_mask(Site at, Record record) {
    if (__NPU_ARCH__ != 2201) pipe_barrier(PIPE_ALL, at);
    record.set(&Call::span, int64_t(Span::BURSTS)).issue();
    if (__NPU_ARCH__ != 2201) pipe_barrier(PIPE_ALL, at);
}

inline void select_by_register(Record record, AscendC::SELMODE mode, int64_t repeats,
                               const AscendC::BinaryRepeatParams& strides) {
    record.in_mode(mode).with(Option::CMP_MASK);
    issue_strided(record.masked(AscendC::MASK_PLACEHOLDER, repeats, false), strides);
}

}  // namespace npuscope

namespace AscendC {

#define NPUSCOPE_TEMPLATES (typename T, typename U, bool isSetMask = true)
#define NPUSCOPE_OPERANDS \
    (const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode)
#define NPUSCOPE_COMPARE NPUSCOPE_RECORD(T, COMPARE).on(dst.address, src0.address, src1.address).in_mode(mode)
NPUSCOPE_COUNT_FORM(Compare, NPUSCOPE_TEMPLATES, NPUSCOPE_OPERANDS, NPUSCOPE_COMPARE)
NPUSCOPE_MASK_FORM(Compare, BinaryRepeatParams, NPUSCOPE_TEMPLATES, NPUSCOPE_OPERANDS,
                   NPUSCOPE_COMPARE.counted(isSetMask ? 0 : mask.low), isSetMask)
#undef NPUSCOPE_COMPARE
#undef NPUSCOPE_OPERANDS

// The 950's count form takes isSetMask, and does not read it.
#define NPUSCOPE_DEFINE(Name)                                                                              \
    template <typename T, typename U, bool isSetMask = true, typename S>                                   \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, S scalar, CMPMODE mode, int64_t count, \
              NPUSCOPE_HERE) {                                                                             \
        if constexpr (__NPU_ARCH__ == 2201) NPUSCOPE_SETS_ITS_MASK(Name);                                  \
        auto record = NPUSCOPE_RECORD(T, COMPARE_SCALAR).on(dst.address, src.address).scalar(T(scalar));   \
        record.in_mode(mode).counted(count).issue();                                                       \
    }                                                                                                      \
    NPUSCOPE_MASK_FORM(                                                                                    \
        Name, UnaryRepeatParams, (typename T, typename U, bool isSetMask = true, typename S),              \
        (const LocalTensor<U>& dst, const LocalTensor<T>& src, S scalar, CMPMODE mode),                    \
        NPUSCOPE_RECORD(T, COMPARE_SCALAR).on(dst.address, src.address).scalar(T(scalar)).in_mode(mode),   \
        isSetMask)
NPUSCOPE_DEFINE(CompareScalar)
NPUSCOPE_DEFINE(Compares)
#undef NPUSCOPE_DEFINE

// Both chips set the mask of a Select that is given one, whatever isSetMask says.
#define NPUSCOPE_DEFINE(Second, record)                                                                     \
    NPUSCOPE_COUNT_FORM(Select, NPUSCOPE_TEMPLATES,                                                         \
                        (const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, \
                         Second src1, SELMODE mode),                                                        \
                        record)                                                                             \
    NPUSCOPE_MASK_FORM(Select, BinaryRepeatParams, NPUSCOPE_TEMPLATES,                                      \
                       (const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,  \
                        Second src1, SELMODE mode),                                                         \
                       record, true)
NPUSCOPE_DEFINE(const LocalTensor<T>&, NPUSCOPE_RECORD(T, SELECT)
                                           .on(dst.address, src0.address, src1.address, bits.address)
                                           .in_mode(npuscope::mode_of_tensors(at, mode)))
NPUSCOPE_DEFINE(npuscope::Same<T>, NPUSCOPE_RECORD(T, SELECT)
                                       .on(dst.address, src0.address, 0, bits.address)
                                       .scalar(src1)
                                       .in_mode(npuscope::mode_of_scalar(at, mode)))
#undef NPUSCOPE_DEFINE
#undef NPUSCOPE_TEMPLATES

template <typename T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, npuscope::Mask mask,
             const BinaryRepeatParams& strides, NPUSCOPE_HERE) {
    auto record = NPUSCOPE_RECORD(T, COMPARE).on(0, src0.address, src1.address).in_mode(mode);
    npuscope::issue_strided(record.masked(mask, 1, isSetMask).with(npuscope::Option::CMP_MASK), strides);
}

template <typename T>
void GetCmpMask(const LocalTensor<T>& dst, NPUSCOPE_HERE) {
    npuscope::copy_compare_mask(at, NPUSCOPE_RECORD(uint8_t, GET_CMP_MASK).on(dst.address));
}
template <typename T>
void SetCmpMask(const LocalTensor<T>& src, NPUSCOPE_HERE) {
    npuscope::copy_compare_mask(at, NPUSCOPE_RECORD(uint8_t, SET_CMP_MASK).on(0, src.address));
}

// The compare mask holds the bits themselves in mode 0, the scalar in mode 1, and the bits' address in
// mode 2.
template <typename T, SELMODE mode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            int64_t repeats, const BinaryRepeatParams& strides, NPUSCOPE_HERE) {
    auto record = NPUSCOPE_RECORD(T, SELECT).on(dst.address, src0.address, src1.address);
    npuscope::select_by_register(record, npuscope::mode_of_tensors(at, mode), repeats, strides);
}
template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            int64_t repeats, const BinaryRepeatParams& strides, NPUSCOPE_HERE) {
    auto record = NPUSCOPE_RECORD(T, SELECT).on(dst.address, src0.address, 0, bits.address);
    npuscope::select_by_register(record, SELMODE::VSEL_TENSOR_SCALAR_MODE, repeats, strides);
}

}  // namespace AscendC
