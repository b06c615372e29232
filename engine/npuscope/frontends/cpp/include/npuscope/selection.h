// Compare, Select, and the compare mask register.
#pragma once

#include "npuscope/elementwise.h"

namespace npuscope {

inline AscendC::SELMODE mode_of_tensors(AscendC::SELMODE mode) {
    if (mode == AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE)
        npuscope_trap("misuse", NPUSCOPE_TR("Select in VSEL_TENSOR_SCALAR_MODE takes a scalar for src1."));
    return mode;
}

// The 950 does not read the mode of a Select with a scalar.
inline AscendC::SELMODE mode_of_scalar(AscendC::SELMODE mode) {
    if (__NPU_ARCH__ == 2201 && mode != AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE)
        npuscope_trap("misuse", NPUSCOPE_TR("Select with a scalar for src1 needs VSEL_TENSOR_SCALAR_MODE."));
    return AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE;
}

template <const AscendC::BinaryConfig& config, typename A, typename B>
Record select_with_scalar(Address dst, Address bits, const A& a, const B& b, AscendC::SELMODE mode) {
    return with_scalar<config>(Op::SELECT, dst, a, b)
        .set(&Call::src2, bits.word)
        .in_mode(mode_of_scalar(mode));
}

template <const AscendC::BinaryConfig&>
struct Config;

// For the Select whose scalar comes first, or that is told which of its tensors holds it.
template <typename A, typename B, const AscendC::BinaryConfig& config>
using IfFlexible =
    std::enable_if_t<is_tensor<B> &&
                         (!is_tensor<A> ||
                          !std::is_same_v<Config<config>, Config<AscendC::DEFAULT_BINARY_CONFIG>>),
                     int>;

// Without a config, two tensors and VSEL_TENSOR_SCALAR_MODE mean on the 950 that the second holds the scalar.
template <typename T>
Record select_among(Address dst, Address bits, const LocalTensor<T>& a, const LocalTensor<T>& b,
                    AscendC::SELMODE mode) {
    if (!ON_A2 && mode == AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE)
        return select_with_scalar<AscendC::DEFAULT_BINARY_CONFIG>(dst, bits, a, b, mode);
    return typed<T>(Op::SELECT).on(dst, a.address, b.address, bits).in_mode(mode_of_tensors(mode));
}

// The 950 keeps the compare mask in scalar variables, and drains its pipes around them.
inline void copy_compare_mask(Record record) {
    if (__NPU_ARCH__ != 2201) pipe_barrier(PIPE_ALL);
    record.set(&Call::span, int64_t(Span::BURSTS)).issue();
    if (__NPU_ARCH__ != 2201) pipe_barrier(PIPE_ALL);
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
                   NPUSCOPE_COMPARE.counted(isSetMask ? 0 : npuscope::Mask(mask).low), isSetMask)
#undef NPUSCOPE_COMPARE
#undef NPUSCOPE_OPERANDS

#define NPUSCOPE_NAMED typename = BinaryDefaultType, typename = BinaryDefaultType
#define NPUSCOPE_DEDUCED \
    const BinaryConfig &config = DEFAULT_BINARY_CONFIG, typename T, typename A, typename B

// The 950's count form takes isSetMask, and does not read it.
#define NPUSCOPE_OPERANDS const LocalTensor<T>&dst, const A &a, const B &b, CMPMODE mode
#define NPUSCOPE_COMPARE \
    npuscope::with_scalar<config>(npuscope::Op::COMPARE_SCALAR, dst.address, a, b).in_mode(mode)
#define NPUSCOPE_DEFINE(Name)                                                                              \
    template <NPUSCOPE_NAMED, bool isSetMask = true, NPUSCOPE_DEDUCED>                                     \
    void Name(NPUSCOPE_OPERANDS, int64_t count) {                                                          \
        if constexpr (npuscope::ON_A2) NPUSCOPE_SETS_ITS_MASK(Name);                                       \
        NPUSCOPE_COMPARE.counted(count).issue();                                                           \
    }                                                                                                      \
    NPUSCOPE_MASK_FORM(Name, UnaryRepeatParams, (NPUSCOPE_NAMED, bool isSetMask = true, NPUSCOPE_DEDUCED), \
                       (NPUSCOPE_OPERANDS), NPUSCOPE_COMPARE, isSetMask)
NPUSCOPE_DEFINE(CompareScalar)
NPUSCOPE_DEFINE(Compares)
#undef NPUSCOPE_DEFINE
#undef NPUSCOPE_COMPARE
#undef NPUSCOPE_OPERANDS

// Both chips set the mask of a Select that is given one, whatever isSetMask says.
#define NPUSCOPE_OPERANDS(A, B) \
    const LocalTensor<T>&dst, const LocalTensor<U>&bits, const A &a, const B &b, SELMODE mode
#define NPUSCOPE_DEFINE(B, record)                                                                  \
    NPUSCOPE_COUNT_FORM(Select, NPUSCOPE_TEMPLATES, (NPUSCOPE_OPERANDS(LocalTensor<T>, B)), record) \
    NPUSCOPE_MASK_FORM(Select, BinaryRepeatParams, NPUSCOPE_TEMPLATES,                              \
                       (NPUSCOPE_OPERANDS(LocalTensor<T>, B)), record, true)
NPUSCOPE_DEFINE(LocalTensor<T>, npuscope::select_among(dst.address, bits.address, a, b, mode))
NPUSCOPE_DEFINE(PrimT<T>,
                npuscope::select_with_scalar<DEFAULT_BINARY_CONFIG>(dst.address, bits.address, a, b, mode))
#undef NPUSCOPE_DEFINE
#define NPUSCOPE_SELECT npuscope::select_with_scalar<config>(dst.address, bits.address, a, b, mode)
NPUSCOPE_COUNTED(Select,
                 (NPUSCOPE_NAMED, NPUSCOPE_DEDUCED, typename U, npuscope::IfFlexible<A, B, config> = 0),
                 (NPUSCOPE_OPERANDS(A, B)), NPUSCOPE_SELECT)
NPUSCOPE_MASK_FORM(Select, BinaryRepeatParams,
                   (NPUSCOPE_NAMED, bool = true, NPUSCOPE_DEDUCED, typename U,
                    npuscope::IfFlexible<A, B, config> = 0),
                   (NPUSCOPE_OPERANDS(A, B)), NPUSCOPE_SELECT, true)
#undef NPUSCOPE_SELECT
#undef NPUSCOPE_OPERANDS
#undef NPUSCOPE_DEDUCED
#undef NPUSCOPE_NAMED
#undef NPUSCOPE_TEMPLATES

template <typename T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, npuscope::Mask mask,
             const BinaryRepeatParams& strides) {
    auto record = NPUSCOPE_RECORD(T, COMPARE).on(0, src0.address, src1.address).in_mode(mode);
    npuscope::issue_strided(record.masked(mask, 1, isSetMask).with(npuscope::Option::CMP_MASK), strides);
}

template <typename T>
void GetCmpMask(const LocalTensor<T>& dst) {
    npuscope::copy_compare_mask(NPUSCOPE_RECORD(uint8_t, GET_CMP_MASK).on(dst.address));
}
template <typename T>
void SetCmpMask(const LocalTensor<T>& src) {
    npuscope::copy_compare_mask(NPUSCOPE_RECORD(uint8_t, SET_CMP_MASK).on(0, src.address));
}

// The compare mask holds the bits themselves in mode 0, the scalar in mode 1, and the bits' address in
// mode 2.
template <typename T, SELMODE mode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            int64_t repeats, const BinaryRepeatParams& strides) {
    auto record = NPUSCOPE_RECORD(T, SELECT).on(dst.address, src0.address, src1.address);
    npuscope::select_by_register(record, npuscope::mode_of_tensors(mode), repeats, strides);
}
template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            int64_t repeats, const BinaryRepeatParams& strides) {
    auto record = NPUSCOPE_RECORD(T, SELECT).on(dst.address, src0.address, 0, bits.address);
    npuscope::select_by_register(record, SELMODE::VSEL_TENSOR_SCALAR_MODE, repeats, strides);
}

}  // namespace AscendC
