// Reductions, gathers and transposes.
#pragma once

#include "npuscope/selection.h"

namespace npuscope {

template <typename T, typename U>
void reduce_partly(Site at, Op op, const LocalTensor<U>& dst, const LocalTensor<T>& src, Mask mask,
                   bool sets_mask, int64_t repeats, int64_t dst_repeat, int64_t src_block, int64_t src_repeat,
                   AscendC::ReduceOrder order = AscendC::ReduceOrder::ORDER_VALUE_INDEX) {
    static_assert(std::is_same_v<T, U>,
                  NPUSCOPE_TR("A reduction's dst and src must have the same element type."));
    Record record =
        typed<T>(at, op).on(dst.address, src.address).masked(mask, repeats, sets_mask).in_mode(order);
    record.block_strides(0, src_block).repeat_strides(dst_repeat, src_repeat).issue();
}

inline uint64_t gather_mask(Record& record, bool counts, int64_t mask,
                            const AscendC::GatherMaskParams& params) {
    record.counted(mask).with(Option::REDUCE_MODE, counts);
    record.set(&Call::repeats, NPUSCOPE_GIVEN(params, repeatTimes));
    record.block_strides(0, NPUSCOPE_GIVEN(params, src0BlockStride));
    record.repeat_strides(0, NPUSCOPE_GIVEN(params, src0RepeatStride),
                          NPUSCOPE_GIVEN(params, src1RepeatStride));
    return record.issue().value;
}

template <typename T>
int64_t block_address(const LocalTensor<T>& tensor) {
    return tensor.address;
}
inline int64_t block_address(uint64_t pointer) { return ub_offset(pointer); }

template <typename T, typename List>
void trans_data(Site at, const List* dst, const List* src, const AscendC::TransDataTo5HDParams& params) {
    for (int index = 0; index < 32; ++index) {
        int64_t address = block_address(index < 16 ? dst[index] : src[index - 16]);
        Record(at, Op::SET_ADDRESS).counted(index).set(&Call::address, address).issue();
    }
    // The chip reads dstHighHalf and srcHighHalf only for 8-bit elements, which the machine refuses.
    Record record = typed<T>(at, Op::TRANS_DATA_TO_5HD);
    record.set(&Call::repeats, NPUSCOPE_GIVEN(params, repeatTimes));
    record.repeat_strides(NPUSCOPE_GIVEN(params, dstRepStride), NPUSCOPE_GIVEN(params, srcRepStride)).issue();
}

}  // namespace npuscope

namespace AscendC {

#define NPUSCOPE_STRIDES int64_t dstRepStride, int64_t srcBlkStride, int64_t srcRepStride
#define NPUSCOPE_ISSUE(OP, ...)                                                                     \
    npuscope::reduce_partly(at, npuscope::Op::OP, dst, src, mask, isSetMask, repeats, dstRepStride, \
                            srcBlkStride, srcRepStride, ##__VA_ARGS__)

#define NPUSCOPE_DEFINE(Name, OP)                                                                         \
    template <typename T, bool isSetMask = true>                                                          \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, npuscope::Mask mask, int64_t repeats, \
              NPUSCOPE_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, NPUSCOPE_HERE) {      \
        NPUSCOPE_ISSUE(OP, order);                                                                        \
    }
NPUSCOPE_DEFINE(WholeReduceMax, WHOLE_REDUCE_MAX)
NPUSCOPE_DEFINE(WholeReduceMin, WHOLE_REDUCE_MIN)
#undef NPUSCOPE_DEFINE

template <typename T, bool isSetMask = true>
void WholeReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, npuscope::Mask mask,
                    int64_t repeats, NPUSCOPE_STRIDES, NPUSCOPE_HERE) {
    NPUSCOPE_ISSUE(WHOLE_REDUCE_SUM);
}

#define NPUSCOPE_DEFINE(Name, OP)                                                                         \
    template <typename T, bool isSetMask = true>                                                          \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, npuscope::Mask mask, \
              NPUSCOPE_STRIDES, NPUSCOPE_HERE) {                                                          \
        NPUSCOPE_ISSUE(OP);                                                                               \
    }
NPUSCOPE_DEFINE(BlockReduceSum, BLOCK_REDUCE_SUM)
NPUSCOPE_DEFINE(BlockReduceMax, BLOCK_REDUCE_MAX)
NPUSCOPE_DEFINE(BlockReduceMin, BLOCK_REDUCE_MIN)
NPUSCOPE_DEFINE(PairReduceSum, PAIR_REDUCE_SUM)
#undef NPUSCOPE_DEFINE

// The names of CANN 9.1.
enum class ReduceType { SUM, MAX, MIN };

template <ReduceType type, typename T, typename U, bool isSetMask = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, npuscope::Mask mask, int64_t repeats,
                  NPUSCOPE_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, NPUSCOPE_HERE) {
    if (type == ReduceType::SUM) NPUSCOPE_ISSUE(WHOLE_REDUCE_SUM);
    if (type == ReduceType::MAX) NPUSCOPE_ISSUE(WHOLE_REDUCE_MAX, order);
    if (type == ReduceType::MIN) NPUSCOPE_ISSUE(WHOLE_REDUCE_MIN, order);
}

template <ReduceType type, typename T, typename U, bool isSetMask = true>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, npuscope::Mask mask,
                     int64_t repeats, NPUSCOPE_STRIDES, NPUSCOPE_HERE) {
    if (type == ReduceType::SUM) NPUSCOPE_ISSUE(BLOCK_REDUCE_SUM);
    if (type == ReduceType::MAX) NPUSCOPE_ISSUE(BLOCK_REDUCE_MAX);
    if (type == ReduceType::MIN) NPUSCOPE_ISSUE(BLOCK_REDUCE_MIN);
}

template <ReduceType type, typename T, typename U, bool isSetMask = true>
void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, npuscope::Mask mask,
                    int64_t repeats, NPUSCOPE_STRIDES, NPUSCOPE_HERE) {
    static_assert(type == ReduceType::SUM, NPUSCOPE_TR("ReducePairElem only sums."));
    NPUSCOPE_ISSUE(PAIR_REDUCE_SUM);
}

// The unnamed dstBlkStride means nothing to the chip.
template <typename T, bool isSetMask = true>
void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats,
                     npuscope::Mask mask, int64_t, int64_t srcBlkStride, int64_t dstRepStride,
                     int64_t srcRepStride, NPUSCOPE_HERE) {
    NPUSCOPE_ISSUE(WHOLE_REDUCE_SUM);
}
#undef NPUSCOPE_ISSUE
#undef NPUSCOPE_STRIDES

#define NPUSCOPE_OPERANDS const LocalTensor<T>&dst, const LocalTensor<T>&src, const LocalTensor<T>&work
#define NPUSCOPE_REDUCTION(OP) NPUSCOPE_RECORD(T, OP).on(dst.address, src.address, work.address)
#define NPUSCOPE_DEFINE(Name, OP)                                                                   \
    template <typename T, bool isSetMask = true>                                                    \
    void Name(NPUSCOPE_OPERANDS, int64_t count, bool index = false, NPUSCOPE_HERE) {                \
        NPUSCOPE_SETS_ITS_MASK(Name);                                                               \
        NPUSCOPE_REDUCTION(OP).counted(count).with(npuscope::Option::WITH_INDEX, index).issue();    \
    }                                                                                               \
    template <typename T>                                                                           \
    void Name(NPUSCOPE_OPERANDS, npuscope::Mask mask, int64_t repeats, int64_t srcRepStride,        \
              bool index = false, NPUSCOPE_HERE) {                                                  \
        auto record = NPUSCOPE_REDUCTION(OP).masked(mask, repeats).repeat_strides(0, srcRepStride); \
        record.with(npuscope::Option::WITH_INDEX, index).issue();                                   \
    }
NPUSCOPE_DEFINE(ReduceMax, REDUCE_MAX)
NPUSCOPE_DEFINE(ReduceMin, REDUCE_MIN)
#undef NPUSCOPE_DEFINE

template <typename T, bool isSetMask = true>
void ReduceSum(NPUSCOPE_OPERANDS, int64_t count, NPUSCOPE_HERE) {
    NPUSCOPE_REDUCTION(REDUCE_SUM).counted(count).with(npuscope::Option::KEEP_MASK, !isSetMask).issue();
}
template <typename T>
void ReduceSum(NPUSCOPE_OPERANDS, npuscope::Mask mask, int64_t repeats, int64_t srcRepStride, NPUSCOPE_HERE) {
    NPUSCOPE_REDUCTION(REDUCE_SUM).masked(mask, repeats).repeat_strides(0, srcRepStride).issue();
}
#undef NPUSCOPE_REDUCTION
#undef NPUSCOPE_OPERANDS

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
            int64_t base, int64_t count, NPUSCOPE_HERE) {
    auto record = NPUSCOPE_RECORD(T, GATHER).on(dst.address, src.address, offsets.address);
    record.set(&npuscope::Call::length, base).counted(count).issue();
}
template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
            int64_t base, npuscope::Mask mask, int64_t repeats, int64_t dstRepStride, NPUSCOPE_HERE) {
    auto record = NPUSCOPE_RECORD(T, GATHER).on(dst.address, src.address, offsets.address);
    record.set(&npuscope::Call::length, base).masked(mask, repeats).repeat_strides(dstRepStride).issue();
}

// Neither chip reads it.
enum class GatherMaskMode { VERSION_V1, VERSION_V2 };

// The 910B takes the width of the lanes from the pattern.
template <typename T, typename U, GatherMaskMode = GatherMaskMode::VERSION_V2>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern,
                bool reduceMode, int64_t mask, const GatherMaskParams& params, uint64_t& kept,
                NPUSCOPE_HERE) {
    static_assert(sizeof(T) == sizeof(U) || (__NPU_ARCH__ == 2201 && sizeof(U) > 1),
                  NPUSCOPE_TR("GatherMask needs a pattern whose elements are as wide as those of src."));
    using Lane = std::conditional_t<sizeof(T) == sizeof(U), T, U>;
    auto record = NPUSCOPE_RECORD(Lane, GATHER_MASK).on(dst.address, src.address, pattern.address);
    kept = npuscope::gather_mask(record, reduceMode, mask, params);
}
template <typename T, GatherMaskMode = GatherMaskMode::VERSION_V2>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t pattern, bool reduceMode,
                int64_t mask, const GatherMaskParams& params, uint64_t& kept, NPUSCOPE_HERE) {
    if (!pattern)
        npuscope_trap(at.line, "misuse", NPUSCOPE_TR("GatherMask has the built-in patterns 1 to 7, not 0."));
    auto record = NPUSCOPE_RECORD(T, GATHER_MASK).on(dst.address, src.address).in_mode(pattern);
    kept = npuscope::gather_mask(record, reduceMode, mask, params);
}

struct AscendCUtils {
    static int64_t GetRsvdCnt(NPUSCOPE_HERE) {
        return npuscope::Record(at, npuscope::Op::GET_GATHERED).issue().value;
    }
    template <typename T, bool isSetMask = true>
    static void SetMask(int64_t length, NPUSCOPE_HERE) {
        if (isSetMask) SetVectorMask<T>(length, at);
    }
    template <typename T, bool isSetMask = true>
    static void SetMask(uint64_t high, uint64_t low, NPUSCOPE_HERE) {
        if (isSetMask) SetVectorMask<T>(high, low, at);
    }
    template <bool isSetMask = true>
    static void ResetMask(NPUSCOPE_HERE) {
        if (isSetMask) AscendC::ResetMask(at);
    }
};

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats,
          const BrcbRepeatParams& strides, NPUSCOPE_HERE) {
    auto record =
        NPUSCOPE_RECORD(T, BRCB).on(dst.address, src.address).set(&npuscope::Call::repeats, repeats);
    record.block_strides(NPUSCOPE_GIVEN(strides, dstBlkStride));
    record.repeat_strides(NPUSCOPE_GIVEN(strides, dstRepStride)).issue();
}

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, NPUSCOPE_HERE) {
    NPUSCOPE_RECORD(T, TRANSPOSE).on(dst.address, src.address).issue();
}

constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;

template <typename T>
void TransDataTo5HD(const LocalTensor<T>* dst, const LocalTensor<T>* src, const TransDataTo5HDParams& params,
                    NPUSCOPE_HERE) {
    npuscope::trans_data<T>(at, dst, src, params);
}
template <typename T>
void TransDataTo5HD(const uint64_t* dst, const uint64_t* src, const TransDataTo5HDParams& params,
                    NPUSCOPE_HERE) {
    npuscope::trans_data<T>(at, dst, src, params);
}

}  // namespace AscendC
