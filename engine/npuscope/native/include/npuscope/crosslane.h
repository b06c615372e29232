// Reductions, gathers and transposes.
#pragma once

#include "npuscope/elementwise.h"

namespace npuscope {

template <typename T, typename U>
void reduce_partly(Site at, Op op, const AscendC::LocalTensor<U>& dst, const AscendC::LocalTensor<T>& src,
                   Mask mask, bool sets_mask, int64_t repeats, int64_t dst_repeat, int64_t src_block,
                   int64_t src_repeat, AscendC::ReduceOrder order = AscendC::ReduceOrder::ORDER_VALUE_INDEX) {
    Record record =
        typed<T>(at, op).on(dst.address, src.address).masked(mask, repeats, sets_mask).in_mode(order);
    record.block_strides(0, src_block).repeat_strides(dst_repeat, src_repeat).issue();
}

template <typename T>
int64_t block_address(const AscendC::LocalTensor<T>& tensor) {
    return tensor.address;
}
inline int64_t block_address(uint64_t pointer) { return ub_offset(pointer); }

template <typename T, typename List>
void trans_data(Site at, const List* dst, const List* src, const AscendC::TransDataTo5HDParams& params) {
    for (int index = 0; index < 32; ++index) {
        int64_t address = block_address(index < 16 ? dst[index] : src[index - 16]);
        Record(at, Op::SET_ADDRESS).counted(index).set(&Call::address, address).issue();
    }
    Record record = typed<T>(at, Op::TRANS_DATA_TO_5HD).set(&Call::repeats, params.repeatTimes);
    record.repeat_strides(params.dstRepStride, params.srcRepStride).issue();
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
NPUSCOPE_DEFINE(WholeReduceSum, WHOLE_REDUCE_SUM)
NPUSCOPE_DEFINE(WholeReduceMax, WHOLE_REDUCE_MAX)
NPUSCOPE_DEFINE(WholeReduceMin, WHOLE_REDUCE_MIN)
#undef NPUSCOPE_DEFINE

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

#define NPUSCOPE_DEFINE(Name, SUM_, MAX_, MIN_)                                                           \
    template <ReduceType type, typename T, typename U, bool isSetMask = true>                             \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, npuscope::Mask mask, int64_t repeats, \
              NPUSCOPE_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, NPUSCOPE_HERE) {      \
        if (type == ReduceType::SUM) NPUSCOPE_ISSUE(SUM_);                                                \
        if (type == ReduceType::MAX) NPUSCOPE_ISSUE(MAX_, order);                                         \
        if (type == ReduceType::MIN) NPUSCOPE_ISSUE(MIN_, order);                                         \
    }
NPUSCOPE_DEFINE(ReduceRepeat, WHOLE_REDUCE_SUM, WHOLE_REDUCE_MAX, WHOLE_REDUCE_MIN)
NPUSCOPE_DEFINE(ReduceDataBlock, BLOCK_REDUCE_SUM, BLOCK_REDUCE_MAX, BLOCK_REDUCE_MIN)
#undef NPUSCOPE_DEFINE

template <ReduceType type, typename T, typename U, bool isSetMask = true>
void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, npuscope::Mask mask,
                    int64_t repeats, NPUSCOPE_STRIDES, NPUSCOPE_HERE) {
    static_assert(type == ReduceType::SUM, "ReducePairElem only sums.");
    NPUSCOPE_ISSUE(PAIR_REDUCE_SUM);
}

template <typename T, bool isSetMask = true>
void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats,
                     npuscope::Mask mask, int64_t, int64_t srcBlkStride, int64_t dstRepStride,
                     int64_t srcRepStride, NPUSCOPE_HERE) {
    NPUSCOPE_ISSUE(WHOLE_REDUCE_SUM);
}
#undef NPUSCOPE_ISSUE
#undef NPUSCOPE_STRIDES

#define NPUSCOPE_DEFINE(Name, OP)                                                                       \
    template <typename T, bool isSetMask = true>                                                        \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,         \
              int64_t count, bool index = false, NPUSCOPE_HERE) {                                       \
        auto record = NPUSCOPE_RECORD(T, OP).on(dst.address, src.address, work.address).counted(count); \
        record.with(npuscope::Option::WITH_INDEX, index).issue();                                       \
    }                                                                                                   \
    template <typename T>                                                                               \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,         \
              npuscope::Mask mask, int64_t repeats, int64_t srcRepStride, bool index = false,           \
              NPUSCOPE_HERE) {                                                                          \
        auto record =                                                                                   \
            NPUSCOPE_RECORD(T, OP).on(dst.address, src.address, work.address).masked(mask, repeats);    \
        record.repeat_strides(0, srcRepStride).with(npuscope::Option::WITH_INDEX, index).issue();       \
    }
NPUSCOPE_REDUCE(NPUSCOPE_DEFINE)
#undef NPUSCOPE_DEFINE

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

enum class GatherMaskMode { VERSION_V1, VERSION_V2 };

#define NPUSCOPE_DEFINE(templates, Pattern, operands)                                                       \
    template <NPUSCOPE_LIST templates, GatherMaskMode = GatherMaskMode::VERSION_V2>                         \
    void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, Pattern pattern, bool reduceMode, \
                    int64_t mask, const GatherMaskParams& params, uint64_t& kept, NPUSCOPE_HERE) {          \
        auto record = NPUSCOPE_RECORD(T, GATHER_MASK);                                                      \
        record.operands.counted(mask).with(npuscope::Option::REDUCE_MODE, reduceMode);                      \
        record.set(&npuscope::Call::repeats, params.repeatTimes).block_strides(0, params.src0BlockStride);  \
        kept = record.repeat_strides(0, params.src0RepeatStride, params.src1RepeatStride).issue().value;    \
    }
NPUSCOPE_DEFINE((typename T, typename U), const LocalTensor<U>&,
                on(dst.address, src.address, pattern.address))
NPUSCOPE_DEFINE((typename T), int64_t, on(dst.address, src.address).in_mode(pattern))
#undef NPUSCOPE_DEFINE

struct AscendCUtils {
    static uint64_t GetRsvdCnt(NPUSCOPE_HERE) {
        return npuscope::Record(at, npuscope::Op::GET_GATHERED).issue().value;
    }
    template <typename T>
    static void SetMask(int64_t length, NPUSCOPE_HERE) {
        SetVectorMask<T>(length, at);
    }
    template <typename T>
    static void SetMask(uint64_t high, uint64_t low, NPUSCOPE_HERE) {
        SetVectorMask<T>(high, low, at);
    }
    static void ResetMask(NPUSCOPE_HERE) { AscendC::ResetMask(at); }
};

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats,
          const BrcbRepeatParams& strides, NPUSCOPE_HERE) {
    auto record =
        NPUSCOPE_RECORD(T, BRCB).on(dst.address, src.address).set(&npuscope::Call::repeats, repeats);
    record.block_strides(strides.dstBlkStride).repeat_strides(strides.dstRepStride).issue();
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
