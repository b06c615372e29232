// Reductions.
#pragma once

#include "npuscope/selection.h"

namespace npuscope {

template <typename T, typename U>
void reduce_partly(Op op, const LocalTensor<U>& dst, const LocalTensor<T>& src, Mask mask, bool sets_mask,
                   int64_t repeats, int64_t dst_repeat, int64_t src_block, int64_t src_repeat,
                   AscendC::ReduceOrder order = AscendC::ReduceOrder::ORDER_VALUE_INDEX) {
    // The 950 sums 16-bit integers in 32 bits.
    constexpr bool widens = std::is_integral_v<T> && sizeof(T) == 2 && sizeof(U) == 4;
    static_assert(std::is_same_v<T, U> || widens,
                  NPUSCOPE_TR("A reduction's dst and src must have the same element type."));
    Record record = typed<T>(op).on(dst.address, src.address).masked(mask, repeats, sets_mask).in_mode(order);
    if (std::is_integral_v<T> && sizeof(T) == 2 && widens != (op == Op::WHOLE_REDUCE_SUM))
        npuscope_trap(
            "misuse",
            NPUSCOPE_TR("The sum of 16-bit integers needs a dst of 32-bit ones, and nothing else does."));
    int64_t found = record.block_strides(0, src_block).repeat_strides(dst_repeat, src_repeat).issue().value;
    if (op == Op::WHOLE_REDUCE_MAX || op == Op::WHOLE_REDUCE_MIN) modes().extreme = found;
}

}  // namespace npuscope

namespace AscendC {

#define NPUSCOPE_STRIDES int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride
#define NPUSCOPE_ISSUE(OP, ...)                                                                 \
    npuscope::reduce_partly(npuscope::Op::OP, dst, src, mask, isSetMask, repeats, dstRepStride, \
                            srcBlkStride, srcRepStride, ##__VA_ARGS__)

#define NPUSCOPE_DEFINE(Name, OP)                                                                \
    template <typename T, bool isSetMask = true, typename Lanes = int32_t>                       \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, Lanes mask, int32_t repeats, \
              NPUSCOPE_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {            \
        NPUSCOPE_ISSUE(OP, order);                                                               \
    }
NPUSCOPE_DEFINE(WholeReduceMax, WHOLE_REDUCE_MAX)
NPUSCOPE_DEFINE(WholeReduceMin, WHOLE_REDUCE_MIN)
#undef NPUSCOPE_DEFINE

template <typename T, bool isSetMask = true, typename Lanes = int32_t>
void WholeReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, Lanes mask, int32_t repeats,
                    NPUSCOPE_STRIDES) {
    NPUSCOPE_ISSUE(WHOLE_REDUCE_SUM);
}

#define NPUSCOPE_DEFINE(Name, OP)                                                                \
    template <typename T, bool isSetMask = true, typename Lanes = int32_t>                       \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, Lanes mask, \
              NPUSCOPE_STRIDES) {                                                                \
        NPUSCOPE_ISSUE(OP);                                                                      \
    }
NPUSCOPE_DEFINE(BlockReduceSum, BLOCK_REDUCE_SUM)
NPUSCOPE_DEFINE(BlockReduceMax, BLOCK_REDUCE_MAX)
NPUSCOPE_DEFINE(BlockReduceMin, BLOCK_REDUCE_MIN)
NPUSCOPE_DEFINE(PairReduceSum, PAIR_REDUCE_SUM)
#undef NPUSCOPE_DEFINE

// The names of CANN 9.1.
enum class ReduceType { NONE = -1, SUM, MAX, MIN };

template <ReduceType type, typename T, typename U, bool isSetMask = true, typename Lanes = int32_t>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, Lanes mask, int32_t repeats,
                  NPUSCOPE_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
    if (type == ReduceType::SUM) NPUSCOPE_ISSUE(WHOLE_REDUCE_SUM);
    if (type == ReduceType::MAX) NPUSCOPE_ISSUE(WHOLE_REDUCE_MAX, order);
    if (type == ReduceType::MIN) NPUSCOPE_ISSUE(WHOLE_REDUCE_MIN, order);
}

template <ReduceType type, typename T, typename U, bool isSetMask = true, typename Lanes = int32_t>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, Lanes mask, int32_t repeats,
                     NPUSCOPE_STRIDES) {
    if (type == ReduceType::SUM) NPUSCOPE_ISSUE(BLOCK_REDUCE_SUM);
    if (type == ReduceType::MAX) NPUSCOPE_ISSUE(BLOCK_REDUCE_MAX);
    if (type == ReduceType::MIN) NPUSCOPE_ISSUE(BLOCK_REDUCE_MIN);
}

template <ReduceType type, typename T, typename U, bool isSetMask = true, typename Lanes = int32_t>
void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, Lanes mask, int32_t repeats,
                    NPUSCOPE_STRIDES) {
    static_assert(type == ReduceType::SUM, NPUSCOPE_TR("ReducePairElem only sums."));
    NPUSCOPE_ISSUE(PAIR_REDUCE_SUM);
}

// The unnamed dstBlkStride means nothing to the chip.
template <typename T, bool isSetMask = true, typename Lanes = int32_t>
void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, Lanes mask,
                     int32_t, int32_t srcBlkStride, int32_t dstRepStride, int32_t srcRepStride) {
    NPUSCOPE_ISSUE(WHOLE_REDUCE_SUM);
}
#undef NPUSCOPE_ISSUE
#undef NPUSCOPE_STRIDES

#define NPUSCOPE_OPERANDS const LocalTensor<T>&dst, const LocalTensor<T>&src, const LocalTensor<T>&work
#define NPUSCOPE_REDUCTION(OP) NPUSCOPE_RECORD(T, OP).on(dst.address, src.address, work.address)
#define NPUSCOPE_DEFINE(Name, OP)                                                                      \
    template <typename T, bool isSetMask = true>                                                       \
    void Name(NPUSCOPE_OPERANDS, int64_t count, bool index = false) {                                  \
        NPUSCOPE_SETS_ITS_MASK(Name);                                                                  \
        auto record = NPUSCOPE_REDUCTION(OP).counted(count).with(npuscope::Option::WITH_INDEX, index); \
        npuscope::modes().extreme = record.issue().value;                                              \
    }                                                                                                  \
    template <typename T>                                                                              \
    void Name(NPUSCOPE_OPERANDS, npuscope::Mask mask, int64_t repeats, int64_t srcRepStride,           \
              bool index = false) {                                                                    \
        auto record = NPUSCOPE_REDUCTION(OP).masked(mask, repeats).repeat_strides(0, srcRepStride);    \
        npuscope::modes().extreme = record.with(npuscope::Option::WITH_INDEX, index).issue().value;    \
    }
NPUSCOPE_DEFINE(ReduceMax, REDUCE_MAX)
NPUSCOPE_DEFINE(ReduceMin, REDUCE_MIN)
#undef NPUSCOPE_DEFINE

template <typename T, bool isSetMask = true>
void ReduceSum(NPUSCOPE_OPERANDS, int64_t count) {
    auto record = NPUSCOPE_REDUCTION(REDUCE_SUM).counted(count).with(npuscope::Option::KEEP_MASK, !isSetMask);
    npuscope::modes().sum = record.issue().value;
}
template <typename T>
void ReduceSum(NPUSCOPE_OPERANDS, npuscope::Mask mask, int64_t repeats, int64_t srcRepStride) {
    NPUSCOPE_REDUCTION(REDUCE_SUM).masked(mask, repeats).repeat_strides(0, srcRepStride).issue();
}
#undef NPUSCOPE_REDUCTION
#undef NPUSCOPE_OPERANDS

// What the last reduction left in a special register. Without a type, the bits.
#define NPUSCOPE_DEFINE(Sum, Extreme)                                                         \
    template <typename T = int64_t>                                                           \
    T Sum() {                                                                                 \
        return npuscope::from_bits<T>(npuscope::modes().sum);                                 \
    }                                                                                         \
    template <typename T = void, typename Result>                                             \
    void Extreme(Result& value) {                                                             \
        value = npuscope::from_bits<Result>(npuscope::modes().extreme);                       \
    }                                                                                         \
    template <typename T = void, typename Result>                                             \
    void Extreme(Result& value, Result& index) {                                              \
        Extreme(value), index = npuscope::from_bits<Result>(npuscope::modes().extreme >> 32); \
    }
NPUSCOPE_DEFINE(GetAccVal, GetReduceMaxMinCount)
NPUSCOPE_DEFINE(GetReduceRepeatSumSpr, GetReduceRepeatMaxMinSpr)
#undef NPUSCOPE_DEFINE

}  // namespace AscendC
