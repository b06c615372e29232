// Arithmetic, fills and Cast on UB tensors, each in its count form and its mask forms.
#pragma once

#include "npuscope/sync.h"

namespace npuscope {

inline void issue_strided(Record& record, const AscendC::UnaryRepeatParams& params) {
    record.block_strides(NPUSCOPE_GIVEN(params, dstBlkStride), NPUSCOPE_GIVEN(params, srcBlkStride));
    record.repeat_strides(NPUSCOPE_GIVEN(params, dstRepStride), NPUSCOPE_GIVEN(params, srcRepStride)).issue();
}

inline void issue_strided(Record& record, const AscendC::BinaryRepeatParams& params) {
    record.block_strides(NPUSCOPE_GIVEN(params, dstBlkStride), NPUSCOPE_GIVEN(params, src0BlkStride),
                         NPUSCOPE_GIVEN(params, src1BlkStride));
    record.repeat_strides(NPUSCOPE_GIVEN(params, dstRepStride), NPUSCOPE_GIVEN(params, src0RepStride),
                          NPUSCOPE_GIVEN(params, src1RepStride));
    record.issue();
}

}  // namespace npuscope

#define NPUSCOPE_LIST(...) __VA_ARGS__

#define NPUSCOPE_SETS_ITS_MASK(Name)                                                                          \
    static_assert(isSetMask, NPUSCOPE_TR("This form of {call} has no isSetMask: it always sets the mask "     \
                                         "itself. Leave the argument out, or use a mask form that takes it.", \
                                         #Name))

// The forms of a call: its template parameters, its leading parameters, and the record that they make.
#define NPUSCOPE_COUNT_FORM(Name, templates, parameters, record)        \
    template <NPUSCOPE_LIST templates>                                  \
    void Name(NPUSCOPE_LIST parameters, int64_t count, NPUSCOPE_HERE) { \
        NPUSCOPE_SETS_ITS_MASK(Name);                                   \
        record.counted(count).issue();                                  \
    }
#define NPUSCOPE_MASK_FORM(Name, Strides, templates, parameters, record, sets_mask)                   \
    template <NPUSCOPE_LIST templates>                                                                \
    void Name(NPUSCOPE_LIST parameters, npuscope::Mask mask, int64_t repeats, const Strides& strides, \
              NPUSCOPE_HERE) {                                                                        \
        npuscope::issue_strided(record.masked(mask, repeats, sets_mask), strides);                    \
    }
#define NPUSCOPE_FORMS(Name, Strides, templates, parameters, record) \
    NPUSCOPE_COUNT_FORM(Name, templates, parameters, record)         \
    NPUSCOPE_MASK_FORM(Name, Strides, templates, parameters, record, isSetMask)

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

// Here the count form has isSetMask too. The scalar's type may be named before it.
#define NPUSCOPE_WITH_SCALAR_FORMS(Name, OP, templates, Scalar)                                            \
    template <NPUSCOPE_LIST templates>                                                                     \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, Scalar scalar, int64_t count,          \
              NPUSCOPE_HERE) {                                                                             \
        auto record = NPUSCOPE_RECORD(T, OP).on(dst.address, src.address).scalar(static_cast<T>(scalar));  \
        record.counted(count).with(npuscope::Option::KEEP_MASK, !isSetMask).issue();                       \
    }                                                                                                      \
    NPUSCOPE_MASK_FORM(Name, UnaryRepeatParams, templates,                                                 \
                       (const LocalTensor<T>& dst, const LocalTensor<T>& src, Scalar scalar),              \
                       NPUSCOPE_RECORD(T, OP).on(dst.address, src.address).scalar(static_cast<T>(scalar)), \
                       isSetMask)
#define NPUSCOPE_DEFINE(Name, OP)                                                            \
    NPUSCOPE_WITH_SCALAR_FORMS(Name, OP, (typename T, bool isSetMask = true, typename S), S) \
    NPUSCOPE_WITH_SCALAR_FORMS(Name, OP, (typename T, typename U, bool isSetMask), npuscope::Same<U>)
NPUSCOPE_WITH_SCALAR(NPUSCOPE_DEFINE)
#undef NPUSCOPE_DEFINE
#undef NPUSCOPE_WITH_SCALAR_FORMS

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

// The chip does not read isSetMask here.
template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, NPUSCOPE_HERE) {
    NPUSCOPE_RECORD(T, COPY).on(dst.address, src.address).counted(count).issue();
}
template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, npuscope::Mask mask, int64_t repeats,
          const CopyRepeatParams& strides, NPUSCOPE_HERE) {
    auto record = NPUSCOPE_RECORD(T, COPY).on(dst.address, src.address).masked(mask, repeats, isSetMask);
    record.block_strides(NPUSCOPE_GIVEN(strides, dstStride), NPUSCOPE_GIVEN(strides, srcStride));
    record.repeat_strides(NPUSCOPE_GIVEN(strides, dstRepeatSize), NPUSCOPE_GIVEN(strides, srcRepeatSize));
    record.issue();
}

#define NPUSCOPE_DEFINE(Name, OP)                                                                       \
    NPUSCOPE_COUNT_FORM(Name, (typename T, bool isSetMask = true, typename S),                          \
                        (const LocalTensor<T>& dst, S scalar),                                          \
                        NPUSCOPE_RECORD(T, OP).on(dst.address).scalar(static_cast<T>(scalar)))          \
    template <typename T, bool isSetMask = true, typename S>                                            \
    void Name(const LocalTensor<T>& dst, S scalar, npuscope::Mask mask, int64_t repeats, int64_t block, \
              int64_t repeat, NPUSCOPE_HERE) {                                                          \
        static_assert(isSetMask || npuscope::Op::OP == npuscope::Op::DUPLICATE,                         \
                      NPUSCOPE_TR("{call} has no isSetMask: it always sets the mask itself.", #Name));  \
        auto record = NPUSCOPE_RECORD(T, OP).on(dst.address).scalar(static_cast<T>(scalar));            \
        record.masked(mask, repeats, isSetMask).block_strides(block).repeat_strides(repeat).issue();    \
    }
NPUSCOPE_FILL(NPUSCOPE_DEFINE)
#undef NPUSCOPE_DEFINE

}  // namespace AscendC
