// Reductions and histograms on registers.
#pragma once

#include "npuscope/register_shuffles.h"

namespace npuscope {

inline void reduce_pair(Op op, DType dtype, Numbers dst, Numbers src, int mask) {
    Halves lanes(src), masks = Halves::of_mask(mask), result;
    Register &first = lanes.of[0], &second = lanes.of[1];
    for (int half = 0; half < 2; ++half)
        lanewise(on_registers(op, dtype), lanes.of[half], lanes.of[half], {}, masks.of[half]);
    if (op == Op::REDUCE_SUM) {
        lanewise(on_registers(Op::ADD, dtype), result.of[0], first, second, {});
    } else {
        Register a, b, wins, both;
        lanewise(glue(Op::DUPLICATE_LANE, dtype), a, first, {}, {});
        lanewise(glue(Op::DUPLICATE_LANE, dtype), b, second, {}, {});
        int better = int(op == Op::REDUCE_MAX ? AscendC::CMPMODE::GT : AscendC::CMPMODE::LT);
        lanewise(on_registers(Op::COMPARE, dtype).in_mode(better), wins, b, a, {});
        // Lane 1 has the index, which in the second half counts from 32.
        lanewise(glue(Op::CREATE_MASK, dtype, int(AscendC::Reg::MaskPattern::VL2)), both, {}, {}, {});
        lanewise(glue(Op::CREATE_VEC_INDEX, DType::INT64), a, {}, {}, {});
        lanewise(glue(Op::AXPY, dtype).scalar(32).with(Option::MERGE), second, a, {}, both);
        lanewise(on_registers(Op::SELECT, dtype), result.of[0], second, first, wins);
    }
    lanewise(glue(Op::DUPLICATE, dtype), result.of[1], {}, {}, {});
    result.split_into(dst);
}

template <Op op, auto mode, typename S, typename V>
void reduce_register(S& dst, const V& src, const Predicate& mask) {
    using T = LaneOf<V>;
    constexpr bool widens = (op == Op::REDUCE_SUM || op == Op::SUM_BLOCKS) && std::is_integral_v<T> && sizeof(T) == 2;
    static_assert(sizeof(LaneOf<S>) == (widens ? 4 : sizeof(T)),
                  NPUSCOPE_TR("A sum of 16-bit integers has 32 bits. Any other reduction keeps its type."));
    Record record = arithmetic<widens && op == Op::REDUCE_SUM ? Op::SUM_WIDENED : op, mode, V>();
    if (V::REG_NUM > 1) reduce_pair(op, dtype_of<T>(), dst, src, mask.number);
    else lanewise(record, dst, src, {}, mask);
}

template <AscendC::ReduceType type, Op sum, Op max, Op min>
constexpr Op reduction = type == AscendC::ReduceType::SUM ? sum : type == AscendC::ReduceType::MAX ? max : min;

}  // namespace npuscope

namespace AscendC::Reg {

using AscendC::ReduceType;
enum class PairReduce { SUM };
enum class HistogramsBinType { BIN0, BIN1 };
enum class HistogramsType { FREQUENCY, ACCUMULATE };

#define NPUSCOPE_DEFINE(Name, OP)                                                    \
    template <typename T = DefaultType, NPUSCOPE_ZEROING(MaskMergeMode), typename U> \
    void Name(U& dst, const U& src, const MaskReg& mask) {                           \
        npuscope::reduce_register<npuscope::Op::OP, mode>(dst, src, mask);           \
    }
NPUSCOPE_DEFINE(ReduceMax, REDUCE_MAX)
NPUSCOPE_DEFINE(ReduceMin, REDUCE_MIN)
NPUSCOPE_DEFINE(ReduceSumWithDataBlock, SUM_BLOCKS)
NPUSCOPE_DEFINE(ReduceMaxWithDataBlock, MAX_OF_BLOCKS)
NPUSCOPE_DEFINE(ReduceMinWithDataBlock, MIN_OF_BLOCKS)
NPUSCOPE_DEFINE(PairReduceSum, SUM_PAIRS)
#undef NPUSCOPE_DEFINE

template <typename T = DefaultType, typename U = DefaultType, NPUSCOPE_ZEROING(MaskMergeMode), typename S, typename V>
void ReduceSum(S& dst, const V& src, const MaskReg& mask) {
    npuscope::reduce_register<npuscope::Op::REDUCE_SUM, mode>(dst, src, mask);
}

#define NPUSCOPE_DEFINE(Name, SUM_OP, MAX_OP, MIN_OP)                                                                   \
    template <ReduceType type = ReduceType::SUM, typename T = DefaultType, typename U = DefaultType,                    \
              NPUSCOPE_ZEROING(MaskMergeMode), typename S, typename V>                                                  \
    void Name(S& dst, const V& src, const MaskReg& mask) {                                                              \
        using npuscope::Op;                                                                                             \
        npuscope::reduce_register<npuscope::reduction<type, Op::SUM_OP, Op::MAX_OP, Op::MIN_OP>, mode>(dst, src, mask); \
    }
NPUSCOPE_DEFINE(Reduce, REDUCE_SUM, REDUCE_MAX, REDUCE_MIN)
NPUSCOPE_DEFINE(ReduceDataBlock, SUM_BLOCKS, MAX_OF_BLOCKS, MIN_OF_BLOCKS)
#undef NPUSCOPE_DEFINE

template <ReduceType type, typename T, MaskMergeMode mode, typename U>
void ReduceDataBlock(U& dst, const U& src, const MaskReg& mask) {
    ReduceDataBlock<type, T, T, mode>(dst, src, mask);
}

template <PairReduce = PairReduce::SUM, typename T = DefaultType, NPUSCOPE_ZEROING(MaskMergeMode), typename U>
void PairReduceElem(U& dst, const U& src, const MaskReg& mask) {
    PairReduceSum<T, mode>(dst, src, mask);
}

template <typename T = DefaultType, typename U = DefaultType, HistogramsBinType bin, HistogramsType type, typename S,
          typename V>
void Histograms(V& dst, S& src, const MaskReg& mask) {
    npuscope::lanewise(NPUSCOPE_ON(HISTOGRAM, S).in_mode(int(bin) | 2 * int(type)), dst, src, {}, mask);
}

}  // namespace AscendC::Reg
