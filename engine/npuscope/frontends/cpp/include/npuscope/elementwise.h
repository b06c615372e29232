// Arithmetic, fills and Cast on UB tensors, each in its count form and its mask forms.
#pragma once

#include "npuscope/modes.h"
#include "npuscope/precision.h"
#include "npuscope/scalars.h"

namespace AscendC {

// Of two tensors, the one whose first element is the scalar.
struct BinaryConfig {
    int8_t scalarTensorIndex = 1;
};
constexpr BinaryConfig DEFAULT_BINARY_CONFIG;
struct BinaryDefaultType {};

}  // namespace AscendC

namespace npuscope {

template <typename T>
constexpr bool is_tensor = false;
template <typename T>
constexpr bool is_tensor<LocalTensor<T>> = true;

template <typename T>
Record arithmetic(Op op) {
    static_assert(!is_complex<T> || !ON_A2, NPUSCOPE_TR("Complex tensors need an Ascend 950, such as the 950pr."));
    constexpr DType dtype = dtype_of<T>();
    if (op != Op::NOT || ON_A2) return Record(op, dtype);
    return Record(op, dtype == DType::FLOAT16 ? DType::UINT16 : dtype == DType::FLOAT32 ? DType::UINT32 : dtype);
}

template <typename T>
Record of_one(Op op, Address dst, const LocalTensor<T>& src) {
    return arithmetic<T>(op).on(dst, src.address);
}
template <typename T, typename U>
Record of_two(Op op, const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1) {
    Record record = arithmetic<T>(op).on(dst.address, src0.address, src1.address);
    return std::is_same_v<T, U> ? record : record.reading<U>();
}

// On the 950 the scalar may come first, and may be an element of a tensor.
template <const AscendC::BinaryConfig& config, typename A, typename B>
Record with_scalar(Op op, Address dst, const A& a, const B& b) {
    if constexpr (!is_tensor<A> || (is_tensor<B> && config.scalarTensorIndex == 0)) {
        static_assert(is_tensor<B>, NPUSCOPE_TR("One of the two sources must be a tensor."));
        return with_scalar<AscendC::DEFAULT_BINARY_CONFIG>(op, dst, b, a).with(Option::SCALAR_FIRST);
    } else if constexpr (is_tensor<B>) {
        return of_one(op, dst, a).set(&Call::src1, b.address.word).with(Option::SCALAR_IN_UB);
    } else {
        return of_one(op, dst, a).scalar(static_cast<typename A::PrimType>(b));
    }
}

template <typename T>
void issue_counted(const LocalTensor<T>&, Record record, int64_t count) {
    issue_counted<PrimT<T>>(record, count);
}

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

#define NPUSCOPE_SETS_ITS_MASK(Name)                                                               \
    static_assert(isSetMask,                                                                       \
                  NPUSCOPE_TR("This form of {call} has no isSetMask: it always sets the mask "     \
                              "itself. Leave the argument out, or use a mask form that takes it.", \
                              #Name))

// The forms of a call: its template parameters, its leading parameters, and the record that they make.
#define NPUSCOPE_COUNTED(Name, templates, parameters, ...)                            \
    template <NPUSCOPE_LIST templates, typename Count, npuscope::IfNumber<Count> = 0> \
    void Name(NPUSCOPE_LIST parameters, const Count& count) {                         \
        npuscope::issue_counted(dst, __VA_ARGS__, count);                             \
    }
#define NPUSCOPE_COUNT_FORM(Name, templates, parameters, record)                      \
    template <NPUSCOPE_LIST templates, typename Count, npuscope::IfNumber<Count> = 0> \
    void Name(NPUSCOPE_LIST parameters, const Count& count) {                         \
        NPUSCOPE_SETS_ITS_MASK(Name);                                                 \
        npuscope::issue_counted(dst, record, count);                                  \
    }
#define NPUSCOPE_MASK_FORM(Name, Strides, templates, parameters, record, sets_mask)            \
    template <NPUSCOPE_LIST templates, typename Lanes = uint64_t, typename Repeats>            \
    void Name(NPUSCOPE_LIST parameters, Lanes mask, Repeats repeats, const Strides& strides) { \
        static_assert(!npuscope::is_complex<T>, NPUSCOPE_TR("Complex tensors take only the count form.")); \
        npuscope::issue_strided(record.masked(mask, repeats, sets_mask), strides);             \
    }
#define NPUSCOPE_FORMS(Name, Strides, templates, parameters, record) \
    NPUSCOPE_COUNT_FORM(Name, templates, parameters, record)         \
    NPUSCOPE_MASK_FORM(Name, Strides, templates, parameters, record, isSetMask)

#define NPUSCOPE_ONE_SOURCE const LocalTensor<T>&dst, const LocalTensor<T>&src
#define NPUSCOPE_TWO_SOURCES(Source) \
    const LocalTensor<T>&dst, const LocalTensor<Source>&src0, const LocalTensor<Source>&src1
#define NPUSCOPE_OF_ONE(OP) npuscope::of_one(npuscope::Op::OP, dst.address, src)
#define NPUSCOPE_OF_TWO(OP) npuscope::of_two(npuscope::Op::OP, dst, src0, src1)

namespace AscendC {

#define NPUSCOPE_DEFINE(Name, OP)                                                                       \
    NPUSCOPE_FORMS(Name, UnaryRepeatParams, (typename T, bool isSetMask = true), (NPUSCOPE_ONE_SOURCE), \
                   NPUSCOPE_OF_ONE(OP))
NPUSCOPE_UNARY(NPUSCOPE_DEFINE)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(Name, OP)                                                                            \
    NPUSCOPE_FORMS(Name, BinaryRepeatParams, (typename T, bool isSetMask = true), (NPUSCOPE_TWO_SOURCES(T)), \
                   NPUSCOPE_OF_TWO(OP))
NPUSCOPE_BINARY(NPUSCOPE_DEFINE)
NPUSCOPE_DEFINE(AddRelu, ADD_RELU)
NPUSCOPE_DEFINE(SubRelu, SUB_RELU)
NPUSCOPE_DEFINE(MulAddRelu, MUL_ADD_RELU)
NPUSCOPE_DEFINE(FusedMulAddRelu, MUL_ADD_RELU)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(Name, Strides, parameters, record)                                       \
    NPUSCOPE_COUNTED(                                                                            \
        Name, (typename T, const Name##Config& config), parameters,                              \
        record.with(npuscope::Option::KEEP_SUBNORMALS, npuscope::keeps_subnormals(config.algo))) \
    NPUSCOPE_MASK_FORM(                                                                          \
        Name, Strides, (typename T, bool isSetMask, const Name##Config& config), parameters,     \
        record.with(npuscope::Option::KEEP_SUBNORMALS, npuscope::keeps_subnormals(config.algo)), isSetMask)
NPUSCOPE_DEFINE(Exp, UnaryRepeatParams, (NPUSCOPE_ONE_SOURCE), NPUSCOPE_OF_ONE(EXP))
NPUSCOPE_DEFINE(Ln, UnaryRepeatParams, (NPUSCOPE_ONE_SOURCE), NPUSCOPE_OF_ONE(LN))
NPUSCOPE_DEFINE(Sqrt, UnaryRepeatParams, (NPUSCOPE_ONE_SOURCE), NPUSCOPE_OF_ONE(SQRT))
NPUSCOPE_DEFINE(Rsqrt, UnaryRepeatParams, (NPUSCOPE_ONE_SOURCE), NPUSCOPE_OF_ONE(RSQRT))
NPUSCOPE_DEFINE(Reciprocal, UnaryRepeatParams, (NPUSCOPE_ONE_SOURCE), NPUSCOPE_OF_ONE(RECIPROCAL))
NPUSCOPE_DEFINE(Div, BinaryRepeatParams, (NPUSCOPE_TWO_SOURCES(T)), NPUSCOPE_OF_TWO(DIV))
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(Name, OP)                                                             \
    NPUSCOPE_FORMS(Name, BinaryRepeatParams, (typename T, typename U, bool isSetMask = true), \
                   (NPUSCOPE_TWO_SOURCES(U)), NPUSCOPE_OF_TWO(OP))
NPUSCOPE_DEFINE(MulAddDst, MUL_ADD_DST)
NPUSCOPE_DEFINE(AddReluCast, ADD_RELU_CAST)
NPUSCOPE_DEFINE(SubReluCast, SUB_RELU_CAST)
NPUSCOPE_DEFINE(MulCast, MUL_CAST)
NPUSCOPE_DEFINE(AddDeqRelu, ADD_DEQ_RELU)
#undef NPUSCOPE_DEFINE
NPUSCOPE_MASK_FORM(AddDeqRelu, BinaryRepeatParams, (bool isSetMask, typename T),
                   (NPUSCOPE_TWO_SOURCES(int32_t)), NPUSCOPE_OF_TWO(ADD_DEQ_RELU), isSetMask)

// The 950 alone has these, in the count form.
NPUSCOPE_COUNTED(Prelu, (typename T), (NPUSCOPE_TWO_SOURCES(T)), NPUSCOPE_OF_TWO(PRELU))
NPUSCOPE_COUNTED(AbsSub, (typename T), (NPUSCOPE_TWO_SOURCES(T)), NPUSCOPE_OF_TWO(ABS_SUB))
NPUSCOPE_COUNTED(FusedAbsSub, (typename T), (NPUSCOPE_TWO_SOURCES(T)), NPUSCOPE_OF_TWO(ABS_SUB))
NPUSCOPE_COUNTED(ExpSub, (typename T, typename U), (NPUSCOPE_TWO_SOURCES(U)), NPUSCOPE_OF_TWO(EXP_SUB))
NPUSCOPE_COUNTED(FusedExpSub, (typename T, typename U), (NPUSCOPE_TWO_SOURCES(U)), NPUSCOPE_OF_TWO(EXP_SUB))
NPUSCOPE_COUNTED(Truncate, (typename T, RoundMode mode), (NPUSCOPE_ONE_SOURCE),
                 NPUSCOPE_OF_ONE(TRUNCATE).in_mode(mode))
NPUSCOPE_COUNTED(ShiftLeft, (typename T, typename U), (NPUSCOPE_ONE_SOURCE, const LocalTensor<U>& distances),
                 NPUSCOPE_OF_ONE(SHIFT_LEFT_BY).set(&npuscope::Call::src1, distances.address.word))
NPUSCOPE_COUNTED(ShiftRight, (typename T, typename U), (NPUSCOPE_ONE_SOURCE, const LocalTensor<U>& distances),
                 NPUSCOPE_OF_ONE(SHIFT_RIGHT_BY).set(&npuscope::Call::src1, distances.address.word))

// Here the count form has isSetMask too. The scalar's type may be named before it.
#define NPUSCOPE_WITH_SCALAR_FORMS(Name, templates, parameters, record)                                 \
    NPUSCOPE_COUNTED(Name, templates, parameters, record.with(npuscope::Option::KEEP_MASK, !isSetMask)) \
    NPUSCOPE_MASK_FORM(Name, UnaryRepeatParams, templates, parameters, record, isSetMask)
#define NPUSCOPE_DEFINE(Name, OP)                                                                 \
    NPUSCOPE_WITH_SCALAR_FORMS(                                                                   \
        Name,                                                                                     \
        (typename = BinaryDefaultType, bool isSetMask = true,                                     \
         const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename T, typename A, typename B), \
        (const LocalTensor<T>& dst, const A& a, const B& b),                                      \
        npuscope::with_scalar<config>(npuscope::Op::OP, dst.address, a, b))                       \
    NPUSCOPE_WITH_SCALAR_FORMS(Name, (typename T, typename U, bool isSetMask = true),             \
                               (NPUSCOPE_ONE_SOURCE, const npuscope::Same<U>& scalar),            \
                               NPUSCOPE_OF_ONE(OP).scalar(static_cast<PrimT<T>>(scalar)))
NPUSCOPE_WITH_SCALAR(NPUSCOPE_DEFINE)
NPUSCOPE_DEFINE(Subs, SUBS)
NPUSCOPE_DEFINE(Divs, DIVS)
NPUSCOPE_DEFINE(Ands, ANDS)
NPUSCOPE_DEFINE(Ors, ORS)
#undef NPUSCOPE_DEFINE
#undef NPUSCOPE_WITH_SCALAR_FORMS

#define NPUSCOPE_DEFINE(Name)                                                                        \
    NPUSCOPE_COUNTED(                                                                                \
        Name,                                                                                        \
        (typename = BinaryDefaultType, typename = BinaryDefaultType,                                 \
         const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename A, typename B),                \
        (const LocalTensor<half>& dst, const A& a, const B& b),                                      \
        npuscope::with_scalar<config>(npuscope::Op::MULS_CAST, dst.address, a, b)                    \
            .template reading<typename std::conditional_t<npuscope::is_tensor<A>, A, B>::PrimType>() \
            .set(&npuscope::Call::dtype, int64_t(npuscope::DType::FLOAT16)))
NPUSCOPE_DEFINE(MulsCast)
NPUSCOPE_DEFINE(FusedMulsCast)
#undef NPUSCOPE_DEFINE

NPUSCOPE_FORMS(
    Axpy, UnaryRepeatParams, (typename T, typename U, bool isSetMask = true, typename S),
    (const LocalTensor<T>& dst, const LocalTensor<U>& src, const S& scalar),
    NPUSCOPE_RECORD(T, AXPY).template reading<U>().on(dst.address, src.address).scalar(PrimT<U>(scalar)))
NPUSCOPE_FORMS(Cast, UnaryRepeatParams, (typename T, typename U, bool isSetMask = true),
               (const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& mode),
               npuscope::arithmetic<T>(npuscope::Op::CAST)
                   .template reading<U>()
                   .on(dst.address, src.address)
                   .in_mode(mode))

template <typename T, bool isSetMask = true, typename S>
void ShiftRight(NPUSCOPE_ONE_SOURCE, S distance, npuscope::Mask mask, int64_t repeats,
                const UnaryRepeatParams& strides, bool rounds) {
    auto record = NPUSCOPE_OF_ONE(SHIFT_RIGHT).scalar(PrimT<T>(distance));
    npuscope::issue_strided(record.masked(mask, repeats, isSetMask).with(npuscope::Option::ROUND, rounds),
                            strides);
}
template <typename T, typename U, bool isSetMask = true>
void ShiftRight(NPUSCOPE_ONE_SOURCE, const npuscope::Same<U>& distance, npuscope::Mask mask, int64_t repeats,
                const UnaryRepeatParams& strides, bool rounds) {
    ShiftRight<T, isSetMask>(dst, src, distance, mask, repeats, strides, rounds);
}

// The chip does not read isSetMask here.
// A2 lacks this form, and kernels for it define their own.
#if __NPU_ARCH__ != 2201
template <typename T, bool isSetMask = true>
void Copy(NPUSCOPE_ONE_SOURCE, int64_t count) {
    NPUSCOPE_RECORD(T, COPY).on(dst.address, src.address).counted(count).issue();
}
#endif
template <typename T, bool isSetMask = true>
void Copy(NPUSCOPE_ONE_SOURCE, npuscope::Mask mask, int64_t repeats, const CopyRepeatParams& strides) {
    auto record = NPUSCOPE_RECORD(T, COPY).on(dst.address, src.address).masked(mask, repeats, isSetMask);
    record.block_strides(NPUSCOPE_GIVEN(strides, dstStride), NPUSCOPE_GIVEN(strides, srcStride));
    record.repeat_strides(NPUSCOPE_GIVEN(strides, dstRepeatSize), NPUSCOPE_GIVEN(strides, srcRepeatSize));
    record.issue();
}

#define NPUSCOPE_DEFINE(Name, OP)                                                                       \
    NPUSCOPE_COUNT_FORM(Name, (typename T, bool isSetMask = true, typename S),                          \
                        (const LocalTensor<T>& dst, const S& scalar),                                   \
                        NPUSCOPE_RECORD(T, OP).on(dst.address).scalar(static_cast<PrimT<T>>(scalar)))   \
    template <typename T, bool isSetMask = true, typename S>                                            \
    void Name(const LocalTensor<T>& dst, S scalar, npuscope::Mask mask, int64_t repeats, int64_t block, \
              int64_t repeat) {                                                                         \
        static_assert(isSetMask || npuscope::Op::OP == npuscope::Op::DUPLICATE,                         \
                      NPUSCOPE_TR("{call} has no isSetMask: it always sets the mask itself.", #Name));  \
        auto record = NPUSCOPE_RECORD(T, OP).on(dst.address).scalar(static_cast<PrimT<T>>(scalar));     \
        record.masked(mask, repeats, isSetMask).block_strides(block).repeat_strides(repeat).issue();    \
    }
NPUSCOPE_FILL(NPUSCOPE_DEFINE)
#undef NPUSCOPE_DEFINE
NPUSCOPE_COUNTED(
    Duplicate, (typename T), (NPUSCOPE_ONE_SOURCE),
    NPUSCOPE_RECORD(T, DUPLICATE).on(dst.address, 0, src.address).with(npuscope::Option::SCALAR_IN_UB))
template <typename T>
void DuplicateImpl(T* dst, const T& scalar, int32_t count) {
    Duplicate(npuscope::tensor_at(dst), scalar, count);
}

// `dst = a + b` covers the whole of dst, and `dst = a < b` the whole of a.
#define NPUSCOPE_DEFINE(symbol, OP, ...)                                                     \
    template <typename T>                                                                    \
    npuscope::Expression operator symbol(const LocalTensor<T>& a, const LocalTensor<T>& b) { \
        return {NPUSCOPE_RECORD(T, OP).on(0, a.address, b.address) __VA_ARGS__};             \
    }
#define NPUSCOPE_COMPARING(symbol, MODE) \
    NPUSCOPE_DEFINE(symbol, COMPARE, .in_mode(CMPMODE::MODE).counted(a.GetSize()))
NPUSCOPE_DEFINE(+, ADD)
NPUSCOPE_DEFINE(-, SUB)
NPUSCOPE_DEFINE(*, MUL)
NPUSCOPE_DEFINE(/, DIV)
NPUSCOPE_DEFINE(&, AND)
NPUSCOPE_DEFINE(|, OR)
NPUSCOPE_COMPARING(<, LT)
NPUSCOPE_COMPARING(>, GT)
NPUSCOPE_COMPARING(==, EQ) NPUSCOPE_COMPARING(<=, LE) NPUSCOPE_COMPARING(>=, GE) NPUSCOPE_COMPARING(!=, NE)
#undef NPUSCOPE_COMPARING
#undef NPUSCOPE_DEFINE

}  // namespace AscendC
