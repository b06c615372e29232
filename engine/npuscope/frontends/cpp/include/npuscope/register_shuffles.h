// Calls that fill registers, and that move lanes between them.
#pragma once

#include "npuscope/register_arithmetic.h"

namespace npuscope {

template <auto mode, typename R, typename S>
void fill_register(R& dst, S scalar, Numbers mask) {
    using T = LaneOf<R>;
    // Huawei's code takes the first byte of whatever is given for a small float.
    constexpr bool is_raw = is_small_float<T> || std::is_same_v<T, int4x2_t>;
    constexpr DType part = std::is_same_v<T, double> && R::REG_NUM == 1 ? DType::UINT64 : part_of<R>;
    Record record = on_registers(Op::DUPLICATE, part).set(&Call::options, options_of<Op::DUPLICATE, mode>());
    uint64_t bits = bits_of(static_cast<std::conditional_t<is_raw, S, T>>(scalar));
    for (int index = 0; index < R::REG_NUM; ++index)
        lanewise(record.scalar(bits >> index * 4 * sizeof(T)), dst.reg[index], {}, {}, mask);
}

}  // namespace npuscope

namespace AscendC::Reg {

enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };
enum class GatherMaskMode { NO_STORE_REG, STORE_REG };

#define NPUSCOPE_ON(OP, R) npuscope::on_registers(npuscope::Op::OP, npuscope::part_of<R>)

#define NPUSCOPE_DEFINE(Name)                                                                                \
    template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, typename U>             \
    void Name(U& dst, U& src, const MaskReg& mask) {                                                         \
        constexpr int64_t options = npuscope::options_of<npuscope::Op::COPY, mode>();                        \
        npuscope::partwise(NPUSCOPE_ON(COPY, U).set(&npuscope::Call::options, options), dst, src, {}, mask); \
    }                                                                                                        \
    template <typename T = DefaultType, typename U>                                                          \
    void Name(U& dst, U& src) {                                                                              \
        dst = src;                                                                                           \
    }
NPUSCOPE_DEFINE(Copy)
NPUSCOPE_DEFINE(Move)
#undef NPUSCOPE_DEFINE

template <typename T = DefaultType, typename U>
void Select(U& dst, U& a, U& b, const MaskReg& mask) {
    constexpr npuscope::DType part = npuscope::part_of<U>;
    constexpr bool is_number = part != npuscope::DType::BOOL && part < npuscope::DType::FLOAT64;
    constexpr npuscope::DType dtype = is_number ? part : npuscope::unsigned_of(sizeof(typename U::ActualT));
    npuscope::partwise(npuscope::on_registers(npuscope::Op::SELECT, dtype), dst, a, b, mask);
}

template <typename T = DefaultType, typename U, typename S>
void Duplicate(S& dst, U scalar) {
    npuscope::fill_register<MaskMergeMode::ZEROING>(dst, scalar, {});
}
template <typename T = DefaultType, NPUSCOPE_ZEROING(MaskMergeMode), typename U, typename S>
void Duplicate(S& dst, U scalar, const MaskReg& mask) {
    npuscope::fill_register<mode>(dst, scalar, mask);
}
template <typename T = DefaultType, HighLowPart pos = HighLowPart::LOWEST, NPUSCOPE_ZEROING(MaskMergeMode), typename S>
void Duplicate(S& dst, S& src, const MaskReg& mask) {
    npuscope::Record record = NPUSCOPE_ON(DUPLICATE_LANE, S).in_mode(pos);
    npuscope::partwise(record.with(npuscope::Option::MERGE, mode == MaskMergeMode::MERGING), dst, src, {}, mask);
}

template <typename T = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, typename U, typename S>
void Arange(S& dst, U scalar) {
    using Lane = typename S::ActualT;
    if constexpr (S::REG_NUM == 1) {
        // For 64 bits in one register, Huawei's code does not pass the order on.
        npuscope::Record record = NPUSCOPE_ON(CREATE_VEC_INDEX, S).in_mode(sizeof(Lane) < 8 ? int(order) : 0);
        npuscope::lanewise(record.scalar(static_cast<Lane>(scalar)), dst, {}, {}, {});
    } else {
        RegTensor<int32_t> steps;
        Arange<int32_t, order>(steps, 0);
        npuscope::Record record = npuscope::arithmetic<npuscope::Op::ADDS, MaskMergeMode::ZEROING, S>();
        npuscope::lanewise(record.scalar(static_cast<Lane>(scalar)), dst, steps, {}, {});
    }
}

#define NPUSCOPE_DEFINE(Name, OP)                                                                    \
    template <typename T = DefaultType, typename U>                                                  \
    void Name(U& dst0, U& dst1, U& src0, U& src1) {                                                  \
        for (int part = 0; part < U::REG_NUM; ++part)                                                \
            npuscope::issue_halves(NPUSCOPE_ON(OP, U), dst0.reg[part].number, dst1.reg[part].number, \
                                   src0.reg[part].number, src1.reg[part].number);                    \
    }
NPUSCOPE_DEFINE(Interleave, INTERLEAVE)
NPUSCOPE_DEFINE(DeInterleave, DEINTERLEAVE)
#undef NPUSCOPE_DEFINE

template <typename T = DefaultType, typename U = DefaultType, HighLowPart part = HighLowPart::LOWEST, typename S,
          typename V>
void Pack(S& dst, V& src) {
    static_assert(2 * sizeof(typename S::ActualT) == sizeof(typename V::ActualT),
                  NPUSCOPE_TR("{call} is between types of which one is twice as wide as the other.", "Pack"));
    npuscope::Record record = V::REG_NUM > 1 ? NPUSCOPE_ON(COPY, S) : NPUSCOPE_ON(PACK, S).in_mode(part);
    npuscope::lanewise(record, dst, src.reg[0], {}, {});
}

template <typename T = DefaultType, typename U = DefaultType, HighLowPart part = HighLowPart::LOWEST, typename S,
          typename V>
void UnPack(S& dst, V& src) {
    using From = typename V::ActualT;
    static_assert(sizeof(typename S::ActualT) == 2 * sizeof(From),
                  NPUSCOPE_TR("{call} is between types of which one is twice as wide as the other.", "UnPack"));
    if constexpr (S::REG_NUM > 1) {
        npuscope::lanewise(NPUSCOPE_ON(COPY, V), dst.reg[0], src, {}, {});
        if (std::is_signed_v<From>) npuscope::lanewise(NPUSCOPE_ON(SHIFT_RIGHT, V).scalar(31), dst.reg[1], dst.reg[0], {}, {});
        else npuscope::lanewise(NPUSCOPE_ON(DUPLICATE, V), dst.reg[1], {}, {}, {});
    } else {
        npuscope::lanewise(NPUSCOPE_ON(UNPACK, S).in_mode(part), dst, src, {}, {});
        npuscope::Record extend_sign = npuscope::glue(npuscope::Op::CAST, npuscope::part_of<S>);
        if (std::is_signed_v<From>) npuscope::lanewise(extend_sign.reading<From>(), dst, dst, {}, {});
    }
}

template <typename T = DefaultType, typename U = DefaultType, typename S, typename V>
void Gather(S& dst, S& src, V& index) {
    static_assert(sizeof(typename S::ActualT) == sizeof(typename V::ActualT) && S::REG_NUM == 1,
                  NPUSCOPE_TR("These indices do not have the width that {call} needs.", "Gather"));
    npuscope::lanewise(NPUSCOPE_ON(GATHER_LANES, S), dst, src, index, {});
}

#define NPUSCOPE_DEFINE(Squeeze, Unsqueeze)                                                              \
    template <typename T = DefaultType, GatherMaskMode store = GatherMaskMode::NO_STORE_REG, typename U> \
    void Squeeze(U& dst, U& src, const MaskReg& mask) {                                                  \
        npuscope::Record record(npuscope::Op::SQUEEZE, npuscope::dtype_of<typename U::ActualT>());       \
        int64_t bytes = record.on(dst.reg[0].number, src.reg[0].number, 0, mask.number).issue().value;   \
        if (store == GatherMaskMode::STORE_REG) npuscope::modes().squeezed = bytes;                      \
    }                                                                                                    \
    template <typename T = DefaultType, typename U>                                                      \
    void Unsqueeze(U& dst, const MaskReg& mask) {                                                        \
        npuscope::lanewise(NPUSCOPE_ON(UNSQUEEZE, U), dst, {}, {}, mask);                                \
    }
NPUSCOPE_DEFINE(Squeeze, Unsqueeze)
NPUSCOPE_DEFINE(GatherMask, PrefixSum)
#undef NPUSCOPE_DEFINE

template <SpecialPurposeReg>
void ClearSpr() {
    npuscope::modes().ar = 0;
}
template <SpecialPurposeReg>
int64_t GetSpr() {
    return npuscope::modes().ar;
}

}  // namespace AscendC::Reg

namespace AscendC {
using Reg::ClearSpr;
using Reg::GetSpr;
}  // namespace AscendC
