// Calls that make and combine mask registers, under their old names (MaskAnd...) and their new ones.
#pragma once

#include "npuscope/register_types.h"

namespace npuscope {

// The mask of a pair of registers is that of its halves.
template <typename T, int registers>
constexpr DType masked_as = moved_as<T>(sizeof(T) / (sizeof(T) == 8 || is_complex<T> ? registers : 1));

inline Predicate mask_of_pattern(DType lane, AscendC::Reg::MaskPattern pattern) {
    Predicate mask;
    Record(Op::CREATE_MASK, lane).on(mask.number).in_mode(pattern).issue();
    return mask;
}

template <typename R>
void mask_from_register(Predicate& dst, R& src, int part) {
    lanewise(Record(Op::MASK_FROM_REGISTER, part_of<R>).in_mode(part), dst, src, {}, {});
}

}  // namespace npuscope

namespace AscendC::Reg {

template <typename T, MaskPattern pattern = MaskPattern::ALL, const RegTrait& regTrait = RegTraitNumOne>
MaskReg CreateMask() {
    return npuscope::mask_of_pattern(npuscope::masked_as<T, regTrait.REG_NUM>, pattern);
}

template <typename T, const RegTrait& regTrait = RegTraitNumOne>
MaskReg UpdateMask(uint32_t& count) {
    MaskReg mask;
    constexpr npuscope::DType lane = npuscope::masked_as<T, regTrait.REG_NUM>;
    count = npuscope::Record(npuscope::Op::UPDATE_MASK, lane).on(mask.number).scalar(count).issue().value;
    return mask;
}

template <typename T>
MaskReg MoveMask() {
    MaskReg mask;
    NPUSCOPE_RECORD(T, MOVE_MASK).on(mask.number).with(npuscope::Option::KEEP_MASK).issue();
    return mask;
}

template <typename T = DefaultType, int16_t offset, typename U>
void MaskGenWithRegTensor(MaskReg& dst, U& src) {
    npuscope::mask_from_register(dst, src, offset);
}

#define NPUSCOPE_DEFINE(Name, OP)                                                            \
    template <HighLowPart part = HighLowPart::LOWEST>                                        \
    void Name(MaskReg& dst, MaskReg& src) {                                                  \
        npuscope::Record(npuscope::Op::OP).on(dst.number, src.number).in_mode(part).issue(); \
    }
NPUSCOPE_DEFINE(MaskPack, MASK_PACK)
NPUSCOPE_DEFINE(Pack, MASK_PACK)
NPUSCOPE_DEFINE(MaskUnPack, MASK_UNPACK)
NPUSCOPE_DEFINE(UnPack, MASK_UNPACK)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(Name, OP, DTYPE)                                                                 \
    inline void Name(MaskReg& dst, MaskReg& a, MaskReg& b, const MaskReg& mask) {                        \
        npuscope::lanewise(npuscope::Record(npuscope::Op::OP, npuscope::DType::DTYPE), dst, a, b, mask); \
    }
NPUSCOPE_DEFINE(MaskAnd, MASK_AND, BOOL)
NPUSCOPE_DEFINE(And, MASK_AND, BOOL)
NPUSCOPE_DEFINE(MaskOr, MASK_OR, BOOL)
NPUSCOPE_DEFINE(Or, MASK_OR, BOOL)
NPUSCOPE_DEFINE(MaskXor, MASK_XOR, BOOL)
NPUSCOPE_DEFINE(Xor, MASK_XOR, BOOL)
NPUSCOPE_DEFINE(MaskSel, MASK_SELECT, UINT8)
NPUSCOPE_DEFINE(Select, MASK_SELECT, UINT8)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(Not, Move)                                                                      \
    inline void Not(MaskReg& dst, MaskReg& src, const MaskReg& mask) {                                  \
        npuscope::Record(npuscope::Op::MASK_NOT).on(dst.number, src.number, 0, mask.number).issue();    \
    }                                                                                                   \
    inline void Move(MaskReg& dst, MaskReg& src, const MaskReg& mask) { MaskAnd(dst, src, src, mask); } \
    inline void Move(MaskReg& dst, MaskReg& src) { dst = src; }
NPUSCOPE_DEFINE(MaskNot, MaskMov)
NPUSCOPE_DEFINE(Not, Move)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(Name, OP)                                                                 \
    template <typename T>                                                                         \
    void Name(MaskReg& dst0, MaskReg& dst1, MaskReg& src0, MaskReg& src1) {                       \
        npuscope::Record record(npuscope::Op::OP, npuscope::unsigned_of(sizeof(T)));              \
        npuscope::issue_halves(record, dst0.number, dst1.number, src0.number, src1.number, true); \
    }
NPUSCOPE_DEFINE(MaskInterleave, MASK_INTERLEAVE)
NPUSCOPE_DEFINE(Interleave, MASK_INTERLEAVE)
NPUSCOPE_DEFINE(MaskDeInterleave, MASK_DEINTERLEAVE)
NPUSCOPE_DEFINE(DeInterleave, MASK_DEINTERLEAVE)
#undef NPUSCOPE_DEFINE

}  // namespace AscendC::Reg
