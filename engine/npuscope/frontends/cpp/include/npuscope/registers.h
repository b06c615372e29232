// The 950's register API. A register object holds only its number; the machine holds its bytes.
#pragma once

#include "npuscope/crosslane.h"

namespace npuscope {

struct VectorScope {
    Site start;
    explicit VectorScope(Site at) : start(at) {
        if (npuscope_core()->vector_scopes++ == 0) Record(at, Op::BEGIN_FUNCTION).issue();
    }
    ~VectorScope() {
        if (--npuscope_core()->vector_scopes == 0) Record(start, Op::VECTOR_FUNCTION).issue();
    }
};

// Takes the lowest free number, so that each pass of a loop names the same registers.
struct Register {
    int number = 0;
    Register() {
        uint64_t* taken = npuscope_core()->registers_taken;
        while (number < REGISTERS && taken[number / 64] >> number % 64 & 1) ++number;
        if (number < REGISTERS) taken[number / 64] |= 1ull << number % 64;
    }
    Register(Register&& other) : number(other.number) { other.number = REGISTERS; }
    void operator=(Register&& other) {
        int old = number;
        number = other.number, other.number = old;
    }
    ~Register() {
        if (number < REGISTERS) npuscope_core()->registers_taken[number / 64] &= ~(1ull << number % 64);
    }
};

// The element type of a call: the one that it names, or else that of its register.
template <typename Named, typename Own>
using Lane = std::conditional_t<std::is_void_v<Named>, Own, Named>;

template <typename T>
Record on_registers(Site at, Op op) {
    return typed<T>(at, op).set(&Call::span, int64_t(Span::PREDICATE));
}

template <Op op, auto mode>
constexpr bool merges() {
    constexpr bool merging = mode == decltype(mode)::MERGING;
    constexpr bool either = op == Op::ADD || op == Op::MAX || op == Op::MIN || op == Op::DUPLICATE;
    static_assert(merging || op != Op::COPY,
                  NPUSCOPE_TR("Move with a mask has only MaskMergeMode::MERGING."));
    static_assert(!merging || either || op == Op::COPY,
                  NPUSCOPE_TR("Only Add, Max, Min, Duplicate, Cast and Move have MaskMergeMode::MERGING."));
    return merging;
}

}  // namespace npuscope

#define __VEC_SCOPE__ if (::npuscope::VectorScope npuscope_scope{::npuscope::Site(__builtin_LINE())}; true)

namespace AscendC::Reg {

enum class HighLowPart { LOWEST, HIGHEST };
enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };
enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};

struct RegTrait {};
constexpr RegTrait RegTraitNumOne;

template <typename T, const RegTrait& = RegTraitNumOne>
struct RegTensor : npuscope::Register {
    using ActualT = T;
    RegTensor() = default;
    RegTensor(RegTensor&&) = default;
    RegTensor(const RegTensor& other, NPUSCOPE_HERE) { assign(other, at); }
    void operator=(const RegTensor& other) { assign(other, npuscope::Site(0)); }

private:
    void assign(const RegTensor& other, npuscope::Site at) {
        npuscope::on_registers<T>(at, npuscope::Op::COPY)
            .on(number, other.number, 0, npuscope::NO_MASK)
            .issue();
    }
};

struct MaskReg : npuscope::Register {
    MaskReg() = default;
    MaskReg(MaskReg&&) = default;
    MaskReg& operator=(MaskReg&&) = default;
    MaskReg(const MaskReg& other, NPUSCOPE_HERE) { assign(other, at); }
    void operator=(const MaskReg& other) { assign(other, npuscope::Site(0)); }

private:
    void assign(const MaskReg& other, npuscope::Site at) {
        npuscope::Record(at, npuscope::Op::MASK_OR)
            .on(number, other.number, other.number, npuscope::NO_MASK)
            .issue();
    }
};

struct UnalignReg : npuscope::Register {};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

template <typename T, MaskPattern pattern = MaskPattern::ALL, const RegTrait& = RegTraitNumOne>
MaskReg CreateMask(NPUSCOPE_HERE) {
    MaskReg mask;
    NPUSCOPE_RECORD(T, CREATE_MASK).on(mask.number).in_mode(pattern).issue();
    return mask;
}
template <typename T, const RegTrait& = RegTraitNumOne>
MaskReg UpdateMask(uint32_t& count, NPUSCOPE_HERE) {
    MaskReg mask;
    count = NPUSCOPE_RECORD(T, UPDATE_MASK).on(mask.number).scalar(count).issue().value;
    return mask;
}

#define NPUSCOPE_DEFINE(Name, OP)                                                                \
    template <HighLowPart part = HighLowPart::LOWEST>                                            \
    void Name(MaskReg& dst, const MaskReg& src, NPUSCOPE_HERE) {                                 \
        npuscope::Record(at, npuscope::Op::OP).on(dst.number, src.number).in_mode(part).issue(); \
    }
NPUSCOPE_DEFINE(MaskPack, MASK_PACK)
NPUSCOPE_DEFINE(Pack, MASK_PACK)
NPUSCOPE_DEFINE(MaskUnPack, MASK_UNPACK)
NPUSCOPE_DEFINE(UnPack, MASK_UNPACK)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(Name, OP)                                                                            \
    inline void Name(MaskReg& dst, const MaskReg& a, const MaskReg& b, const MaskReg& mask, NPUSCOPE_HERE) { \
        npuscope::Record(at, npuscope::Op::OP).on(dst.number, a.number, b.number, mask.number).issue();      \
    }
NPUSCOPE_DEFINE(MaskAnd, MASK_AND)
NPUSCOPE_DEFINE(And, MASK_AND)
NPUSCOPE_DEFINE(MaskOr, MASK_OR)
NPUSCOPE_DEFINE(Or, MASK_OR)
NPUSCOPE_DEFINE(MaskXor, MASK_XOR)
NPUSCOPE_DEFINE(Xor, MASK_XOR)
#undef NPUSCOPE_DEFINE
inline void MaskNot(MaskReg& dst, const MaskReg& src, const MaskReg& mask, NPUSCOPE_HERE) {
    npuscope::Record(at, npuscope::Op::MASK_NOT).on(dst.number, src.number, 0, mask.number).issue();
}
inline void Not(MaskReg& dst, const MaskReg& src, const MaskReg& mask, NPUSCOPE_HERE) {
    MaskNot(dst, src, mask, at);
}

#define NPUSCOPE_MERGE MaskMergeMode merge = MaskMergeMode::ZEROING
#define NPUSCOPE_LANES(OP) npuscope::on_registers<npuscope::Lane<T, U>>(at, npuscope::Op::OP)
#define NPUSCOPE_MERGED(OP) \
    NPUSCOPE_LANES(OP).with(npuscope::Option::MERGE, npuscope::merges<npuscope::Op::OP, merge>())
#define NPUSCOPE_SCALAR scalar(static_cast<npuscope::Lane<T, U>>(scalar))

#define NPUSCOPE_DEFINE(Name, OP)                                                               \
    template <typename T = void, NPUSCOPE_MERGE, typename U>                                    \
    void Name(RegTensor<U>& dst, const RegTensor<U>& src, const MaskReg& mask, NPUSCOPE_HERE) { \
        NPUSCOPE_MERGED(OP).on(dst.number, src.number, 0, mask.number).issue();                 \
    }
NPUSCOPE_UNARY(NPUSCOPE_DEFINE)
NPUSCOPE_DEFINE(Log, LN)
NPUSCOPE_DEFINE(ReduceMax, REDUCE_MAX)
NPUSCOPE_DEFINE(ReduceMin, REDUCE_MIN)
#undef NPUSCOPE_DEFINE

template <typename T = void, typename Source = void, NPUSCOPE_MERGE, typename U, typename V>
void ReduceSum(RegTensor<U>& dst, const RegTensor<V>& src, const MaskReg& mask, NPUSCOPE_HERE) {
    static_assert(std::is_same_v<U, V>,
                  NPUSCOPE_TR("npuscope does not have the ReduceSum on registers that widens."));
    NPUSCOPE_MERGED(REDUCE_SUM).on(dst.number, src.number, 0, mask.number).issue();
}

#define NPUSCOPE_DEFINE(Name)                                                                   \
    template <typename T = void, MaskMergeMode merge = MaskMergeMode::MERGING, typename U>      \
    void Name(RegTensor<U>& dst, const RegTensor<U>& src, const MaskReg& mask, NPUSCOPE_HERE) { \
        NPUSCOPE_MERGED(COPY).on(dst.number, src.number, 0, mask.number).issue();               \
    }                                                                                           \
    template <typename T = void, typename U>                                                    \
    void Name(RegTensor<U>& dst, const RegTensor<U>& src, NPUSCOPE_HERE) {                      \
        NPUSCOPE_LANES(COPY).on(dst.number, src.number, 0, npuscope::NO_MASK).issue();          \
    }
NPUSCOPE_DEFINE(Copy)
NPUSCOPE_DEFINE(Move)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(Name, OP)                                                                   \
    template <typename T = void, NPUSCOPE_MERGE, typename U>                                        \
    void Name(RegTensor<U>& dst, const RegTensor<U>& a, const RegTensor<U>& b, const MaskReg& mask, \
              NPUSCOPE_HERE) {                                                                      \
        NPUSCOPE_MERGED(OP).on(dst.number, a.number, b.number, mask.number).issue();                \
    }
NPUSCOPE_BINARY(NPUSCOPE_DEFINE)
NPUSCOPE_DEFINE(Xor, XOR)
NPUSCOPE_DEFINE(MulAddDst, MUL_ADD_DST)
NPUSCOPE_DEFINE(FusedMulDstAdd, FUSED_MUL_ADD)
NPUSCOPE_DEFINE(MulDstAdd, FUSED_MUL_ADD)
NPUSCOPE_DEFINE(Select, SELECT)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(Name, OP)                                                               \
    template <typename T = void, typename S = void, NPUSCOPE_MERGE, typename U, typename Given> \
    void Name(RegTensor<U>& dst, const RegTensor<U>& src, Given scalar, const MaskReg& mask,    \
              NPUSCOPE_HERE) {                                                                  \
        NPUSCOPE_MERGED(OP).on(dst.number, src.number, 0, mask.number).NPUSCOPE_SCALAR.issue(); \
    }
NPUSCOPE_DEFINE(Adds, ADDS)
NPUSCOPE_DEFINE(Muls, MULS)
NPUSCOPE_DEFINE(Maxs, MAXS)
NPUSCOPE_DEFINE(Mins, MINS)
NPUSCOPE_DEFINE(LeakyRelu, LEAKY_RELU)
NPUSCOPE_DEFINE(Axpy, AXPY)
NPUSCOPE_DEFINE(ShiftLefts, SHIFT_LEFT)
NPUSCOPE_DEFINE(ShiftRights, SHIFT_RIGHT)
#undef NPUSCOPE_DEFINE

template <typename T = void, NPUSCOPE_MERGE, typename U, typename S>
void Duplicate(RegTensor<U>& dst, const S& scalar, const MaskReg& mask, NPUSCOPE_HERE) {
    static_assert(!std::is_base_of_v<npuscope::Register, S>,
                  NPUSCOPE_TR("npuscope does not have the Duplicate that spreads one lane of a register."));
    NPUSCOPE_MERGED(DUPLICATE).on(dst.number, 0, 0, mask.number).NPUSCOPE_SCALAR.issue();
}
template <typename T = void, typename S, typename U>
void Duplicate(RegTensor<U>& dst, S scalar, NPUSCOPE_HERE) {
    NPUSCOPE_LANES(DUPLICATE).on(dst.number, 0, 0, npuscope::NO_MASK).NPUSCOPE_SCALAR.issue();
}
template <typename T = void, IndexOrder order = IndexOrder::INCREASE_ORDER, typename S, typename U>
void Arange(RegTensor<U>& dst, S scalar, NPUSCOPE_HERE) {
    static_assert(order == IndexOrder::INCREASE_ORDER,
                  NPUSCOPE_TR("npuscope does not have Arange's DECREASE_ORDER."));
    NPUSCOPE_LANES(CREATE_VEC_INDEX).on(dst.number, 0, 0, npuscope::NO_MASK).NPUSCOPE_SCALAR.issue();
}

template <typename T = void, CMPMODE mode = CMPMODE::EQ, typename U>
void Compare(MaskReg& dst, const RegTensor<U>& a, const RegTensor<U>& b, const MaskReg& mask, NPUSCOPE_HERE) {
    NPUSCOPE_LANES(COMPARE).on(dst.number, a.number, b.number, mask.number).in_mode(mode).issue();
}
#define NPUSCOPE_DEFINE(Name)                                                                        \
    template <typename T = void, CMPMODE mode = CMPMODE::EQ, typename U, typename S>                 \
    void Name(MaskReg& dst, const RegTensor<U>& src, S scalar, const MaskReg& mask, NPUSCOPE_HERE) { \
        NPUSCOPE_LANES(COMPARE_SCALAR)                                                               \
            .on(dst.number, src.number, 0, mask.number)                                              \
            .in_mode(mode)                                                                           \
            .NPUSCOPE_SCALAR.issue();                                                                \
    }
NPUSCOPE_DEFINE(CompareScalar)
NPUSCOPE_DEFINE(Compares)
#undef NPUSCOPE_DEFINE

using AscendC::ReduceType;

template <ReduceType type = ReduceType::SUM, typename T = void, typename Source = void, NPUSCOPE_MERGE,
          typename U, typename V>
void Reduce(RegTensor<U>& dst, const RegTensor<V>& src, const MaskReg& mask, NPUSCOPE_HERE) {
    if constexpr (type == ReduceType::SUM) ReduceSum<T, Source, merge>(dst, src, mask, at);
    if constexpr (type == ReduceType::MAX) ReduceMax<T, merge>(dst, src, mask, at);
    if constexpr (type == ReduceType::MIN) ReduceMin<T, merge>(dst, src, mask, at);
}
#undef NPUSCOPE_SCALAR
#undef NPUSCOPE_MERGED
#undef NPUSCOPE_LANES
#undef NPUSCOPE_MERGE

// The chip reads satMode only once SetCtrlSpr has cleared bit 60. Until then the core's own mode decides.
template <typename T, typename U, const CastTrait& trait>
void Cast(RegTensor<T>& dst, const RegTensor<U>& src, const MaskReg& mask, NPUSCOPE_HERE) {
    constexpr int places = sizeof(T) > sizeof(U) ? sizeof(T) / sizeof(U) : sizeof(U) / sizeof(T);
    constexpr int layout = places == 1 || trait.layoutMode == RegLayout::UNKNOWN ? 0 : int(trait.layoutMode);
    constexpr bool merges = trait.mrgMode == MaskMergeMode::MERGING;
    static_assert(layout < places,
                  NPUSCOPE_TR("Between these two widths a Cast has only RegLayout::ZERO and ONE."));
    static_assert(!merges || layout == 0, NPUSCOPE_TR("A Cast is MERGING only with RegLayout::ZERO."));
    auto record = npuscope::on_registers<T>(at, npuscope::Op::CAST).with(npuscope::Option::MERGE, merges);
    record.template reading<U>().on(dst.number, src.number, 0, mask.number);
    record.in_mode(trait.roundMode == RoundMode::UNKNOWN ? RoundMode::CAST_NONE : trait.roundMode);
    record.counted(layout).issue();
}

}  // namespace AscendC::Reg

#include "npuscope/register_memory.h"

namespace AscendC {

namespace MicroAPI = Reg;

template <auto function, typename... Arguments>
void VF_CALL(Arguments&&... arguments) {
    npuscope::VectorScope scope{npuscope::Site(0)};
    function(static_cast<Arguments&&>(arguments)...);
}

}  // namespace AscendC

template <auto function, typename... Arguments>
void asc_vf_call(Arguments&&... arguments) {
    AscendC::VF_CALL<function>(static_cast<Arguments&&>(arguments)...);
}
