// Arithmetic and comparisons on registers. Template parameters are Huawei's, since its library names them.
#pragma once

#include "npuscope/register_masks.h"

namespace AscendC::Reg {

#define NPUSCOPE_DEFINE(Name, ...)                      \
    struct Name##SpecificMode {                         \
        MaskMergeMode mrgMode = MaskMergeMode::ZEROING; \
        __VA_ARGS__                                     \
        Name##Algo algo = Name##Algo::INTRINSIC;        \
    };
NPUSCOPE_DEFINE(Exp)
NPUSCOPE_DEFINE(Ln)
NPUSCOPE_DEFINE(Log)
NPUSCOPE_DEFINE(Log2)
NPUSCOPE_DEFINE(Log10)
NPUSCOPE_DEFINE(Div, bool precisionMode = false;)
NPUSCOPE_DEFINE(Sqrt, bool precisionMode = false;)
#undef NPUSCOPE_DEFINE

}  // namespace AscendC::Reg

namespace npuscope {

// `mode` is a MaskMergeMode, or points to a SpecificMode.
template <Op op, auto mode>
constexpr int64_t options_of() {
    if constexpr (std::is_pointer_v<decltype(mode)>) {
        bool keeps = keeps_subnormals(mode->algo);
        if constexpr (op == Op::SQRT) keeps = keeps || mode->precisionMode;
        return options_of<op, mode->mrgMode>() | keeps * int64_t(Option::KEEP_SUBNORMALS);
    } else {
        constexpr bool merging = mode == AscendC::Reg::MaskMergeMode::MERGING;
        constexpr bool either = op == Op::ADD || op == Op::MAX || op == Op::MIN || op == Op::DUPLICATE;
        static_assert(merging || op != Op::COPY,
                      NPUSCOPE_TR("Move with a mask has only MaskMergeMode::MERGING."));
        static_assert(!merging || either || op == Op::COPY,
                      NPUSCOPE_TR("Only Add, Max, Min, Duplicate, Cast and Move have MaskMergeMode::MERGING."));
        return merging * int64_t(Option::MERGE);
    }
}

template <Op op, auto mode, typename R>
Record arithmetic() {
    using T = LaneOf<R>;
    static_assert(!is_complex<T>, NPUSCOPE_TR("On complex registers there are Add, Sub, Mul, Div, Adds, Muls and Abs."));
    constexpr bool on_bits = (op == Op::NOT && !std::is_integral_v<T>) ||
                             (std::is_same_v<T, bool> && (op == Op::AND || op == Op::OR || op == Op::XOR));
    Record record = on_registers(op, on_bits ? unsigned_of(sizeof(T)) : dtype_of<T>());
    return record.set(&Call::options, options_of<op, mode>());
}

// In register_complex.h.
template <Op op, auto mode, typename R>
void complex_arithmetic(R& dst, R& a, R& b, const Predicate& mask);
template <Op op, auto mode, typename R>
void complex_with_scalar(R& dst, R& src, LaneOf<R> scalar, const Predicate& mask);

template <Op op, auto mode, typename R>
void of_two_registers(R& dst, R& a, R& b, const Predicate& mask) {
    constexpr bool is_basic = op == Op::ADD || op == Op::SUB || op == Op::MUL || op == Op::DIV;
    if constexpr (is_complex<LaneOf<R>> && is_basic) complex_arithmetic<op, mode>(dst, a, b, mask);
    else lanewise(arithmetic<op, mode, R>(), dst, a, b, mask);
}

template <Op op, auto mode, typename R, typename S>
void with_scalar(R& dst, R& src, S scalar, const Predicate& mask) {
    using T = LaneOf<R>;
    if constexpr (is_complex<T> && (op == Op::ADDS || op == Op::MULS))
        complex_with_scalar<op == Op::ADDS ? Op::ADD : Op::MUL, mode>(dst, src, T(scalar), mask);
    else lanewise(arithmetic<op, mode, R>().scalar(static_cast<T>(scalar)), dst, src, {}, mask);
}

// The machine takes a carry that comes in from the register that it writes.
inline void add_with_carry(DType dtype, bool subtracts, int carry, int dst, int a, int b, Numbers in, int mask) {
    int mode = subtracts | 2 * (in.low >= 0);
    Record sum = Record(Op::ADD_WITH_CARRY, dtype).in_mode(mode), out = glue(Op::CARRY, dtype, mode);
    if (in.low < 0) return issue_both(sum.on(dst, a, b, mask), out.on(carry, a, b, mask));
    Register total, overflow;
    copy_mask(total.number, in.low, true), copy_mask(overflow.number, in.low, true);
    sum.on(total.number, a, b, mask).issue(), out.on(overflow.number, a, b, mask).issue();
    glue(Op::COPY, dtype).on(dst, total.number, 0, NO_MASK).issue();
    copy_mask(carry, overflow.number, true);
}

template <AscendC::Reg::RegLayout given, AscendC::Reg::SatMode saturation, bool merges, AscendC::RoundMode mode,
          typename S, typename V>
void cast_register(S& dst, V& src, const Predicate& mask) {
    using To = LaneOf<S>;
    using From = LaneOf<V>;
    using AscendC::RoundMode;
    constexpr bool in_pairs = moved_as<To>() != dtype_of<To>() || moved_as<From>() != dtype_of<From>();
    constexpr int places = in_pairs ? 4 : sizeof(To) > sizeof(From) ? sizeof(To) / sizeof(From) : sizeof(From) / sizeof(To);
    constexpr bool has_layout = places > 1 && S::REG_NUM == V::REG_NUM && given != AscendC::Reg::RegLayout::UNKNOWN;
    constexpr int layout = has_layout ? int(given) : 0;
    static_assert(layout < places,
                  NPUSCOPE_TR("Between these two widths a Cast has only RegLayout::ZERO and ONE."));
    static_assert(!merges || layout == 0, NPUSCOPE_TR("A Cast is MERGING only with RegLayout::ZERO."));
    Record record = on_registers(Op::CAST, dtype_of<To>()).with(Option::MERGE, merges);
    record.with(Option::NO_SATURATION, saturation == AscendC::Reg::SatMode::NO_SAT).template reading<From>();
    lanewise(record.in_mode(mode == RoundMode::UNKNOWN ? RoundMode::CAST_NONE : mode).counted(layout), dst, src, {}, mask);
}

// Huawei's Log2 and Log10 are Ln times a constant, in float32 for float16 too.
template <auto mode, typename R>
void scaled_logarithm(R& dst, R& src, float factor, const Predicate& mask) {
    constexpr bool widens = std::is_same_v<LaneOf<R>, half>;
    Record logarithm = arithmetic<Op::LN, mode, R>(), scale = on_registers(Op::MULS, DType::FLOAT32).scalar(factor);
    if constexpr (!widens) {
        lanewise(logarithm, dst, src, {}, mask), lanewise(scale, dst, dst, {}, mask);
    } else {
        Register parts[2];
        for (int layout = 0; layout < 2; ++layout) {
            Register& part = parts[layout];
            lanewise(on_registers(Op::CAST, DType::FLOAT32).reading<half>().counted(layout), part, src, {}, {});
            lanewise(logarithm.set(&Call::dtype, int64_t(DType::FLOAT32)), part, part, {}, {});
            lanewise(scale, part, part, {}, {});
            lanewise(on_registers(Op::CAST, DType::FLOAT16).reading<float>().counted(layout), part, part, {}, {});
        }
        lanewise(on_registers(Op::OR, DType::UINT16), dst, parts[0], parts[1], mask);
    }
}

}  // namespace npuscope

namespace AscendC::Reg {

#define NPUSCOPE_ZEROING(Kind) Kind mode = MaskMergeMode::ZEROING

#define NPUSCOPE_DEFINE(Name, OP, Kind)                                                            \
    template <typename T = DefaultType, NPUSCOPE_ZEROING(Kind), typename U>                        \
    void Name(U& dst, U& src, const MaskReg& mask) {                                               \
        npuscope::lanewise(npuscope::arithmetic<npuscope::Op::OP, mode, U>(), dst, src, {}, mask); \
    }
NPUSCOPE_DEFINE(Abs, ABS, MaskMergeMode)
NPUSCOPE_DEFINE(Relu, RELU, MaskMergeMode)
NPUSCOPE_DEFINE(Neg, NEG, MaskMergeMode)
NPUSCOPE_DEFINE(Not, NOT, MaskMergeMode)
NPUSCOPE_DEFINE(Exp, EXP, auto)
NPUSCOPE_DEFINE(Sqrt, SQRT, auto)
NPUSCOPE_DEFINE(Ln, LN, auto)
NPUSCOPE_DEFINE(Log, LN, auto)
#undef NPUSCOPE_DEFINE

template <typename T = DefaultType, NPUSCOPE_ZEROING(auto), typename U>
void Log2(U& dst, U& src, const MaskReg& mask) {
    npuscope::scaled_logarithm<mode>(dst, src, 1.4426950408889634f, mask);
}
template <typename T = DefaultType, NPUSCOPE_ZEROING(auto), typename U>
void Log10(U& dst, U& src, const MaskReg& mask) {
    npuscope::scaled_logarithm<mode>(dst, src, 0.4342944819032518f, mask);
}

#define NPUSCOPE_DEFINE(Name, OP, Kind)                                      \
    template <typename T = DefaultType, NPUSCOPE_ZEROING(Kind), typename U>  \
    void Name(U& dst, U& a, U& b, const MaskReg& mask) {                     \
        npuscope::of_two_registers<npuscope::Op::OP, mode>(dst, a, b, mask); \
    }
NPUSCOPE_DEFINE(Add, ADD, MaskMergeMode)
NPUSCOPE_DEFINE(Sub, SUB, MaskMergeMode)
NPUSCOPE_DEFINE(Mul, MUL, MaskMergeMode)
NPUSCOPE_DEFINE(Div, DIV, auto)
NPUSCOPE_DEFINE(Max, MAX, MaskMergeMode)
NPUSCOPE_DEFINE(Min, MIN, MaskMergeMode)
NPUSCOPE_DEFINE(And, AND, MaskMergeMode)
NPUSCOPE_DEFINE(Or, OR, MaskMergeMode)
NPUSCOPE_DEFINE(Xor, XOR, MaskMergeMode)
NPUSCOPE_DEFINE(Prelu, PRELU, MaskMergeMode)
NPUSCOPE_DEFINE(MulAddDst, MUL_ADD_DST, MaskMergeMode)
NPUSCOPE_DEFINE(Mula, MUL_ADD_DST, MaskMergeMode)
NPUSCOPE_DEFINE(MulDstAdd, FUSED_MUL_ADD, MaskMergeMode)
NPUSCOPE_DEFINE(FusedMulDstAdd, FUSED_MUL_ADD, MaskMergeMode)
NPUSCOPE_DEFINE(AbsSub, ABS_SUB, MaskMergeMode)
NPUSCOPE_DEFINE(FusedAbsSub, ABS_SUB, MaskMergeMode)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(Name, OP)                                                                              \
    template <typename T = DefaultType, typename U = DefaultType, NPUSCOPE_ZEROING(MaskMergeMode), typename S, \
              typename V>                                                                                      \
    void Name(S& dst, S& src, V& distance, const MaskReg& mask) {                                              \
        npuscope::lanewise(npuscope::arithmetic<npuscope::Op::OP, mode, S>(), dst, src, distance, mask);       \
    }
NPUSCOPE_DEFINE(ShiftLeft, SHIFT_LEFT_BY)
NPUSCOPE_DEFINE(ShiftRight, SHIFT_RIGHT_BY)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(Name, OP)                                                                \
    template <typename T = DefaultType, typename U, NPUSCOPE_ZEROING(MaskMergeMode), typename S> \
    void Name(S& dst, S& src, U scalar, const MaskReg& mask) {                                   \
        npuscope::with_scalar<npuscope::Op::OP, mode>(dst, src, scalar, mask);                   \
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

#define NPUSCOPE_DEFINE(ExpSub, MulsCast)                                                                 \
    template <typename T = DefaultType, typename U = DefaultType, RegLayout layout = RegLayout::ZERO,     \
              NPUSCOPE_ZEROING(MaskMergeMode), typename S, typename V>                                    \
    void ExpSub(S& dst, V& a, V& b, const MaskReg& mask) {                                                \
        npuscope::Record record = npuscope::arithmetic<npuscope::Op::EXP_SUB, mode, S>();                 \
        npuscope::lanewise(record.reading<typename V::ActualT>().counted(int(layout)), dst, a, b, mask);  \
    }                                                                                                     \
    template <typename T0 = DefaultType, typename T1 = DefaultType, typename T2,                          \
              RegLayout layout = RegLayout::ZERO, typename T3, typename T4>                               \
    void MulsCast(T3& dst, T4& src, T2 scalar, const MaskReg& mask) {                                     \
        npuscope::Record record = npuscope::on_registers(npuscope::Op::MULS_CAST, npuscope::part_of<T3>); \
        record.reading<typename T4::ActualT>().scalar(float(scalar)).counted(int(layout));                \
        npuscope::lanewise(record, dst, src, {}, mask);                                                   \
    }
NPUSCOPE_DEFINE(ExpSub, MulsCast)
NPUSCOPE_DEFINE(FusedExpSub, FusedMulsCast)
#undef NPUSCOPE_DEFINE

template <typename T = DefaultType, typename U>
void Mull(U& low, U& high, U& a, U& b, const MaskReg& mask) {
    int first = a.reg[0].number, second = b.reg[0].number;
    npuscope::issue_both(
        npuscope::Record(npuscope::Op::MUL_HIGH, npuscope::part_of<U>).on(high.reg[0].number, first, second, mask.number),
        npuscope::glue(npuscope::Op::MUL, npuscope::part_of<U>).on(low.reg[0].number, first, second, mask.number));
}

#define NPUSCOPE_DEFINE(Out, InAndOut, subtracts)                                                  \
    template <typename T = DefaultType, typename U>                                                \
    void Out(MaskReg& carry, U& dst, U& a, U& b, const MaskReg& mask) {                            \
        npuscope::add_with_carry(npuscope::part_of<U>, subtracts, carry.number, dst.reg[0].number, \
                                 a.reg[0].number, b.reg[0].number, {}, mask.number);               \
    }                                                                                              \
    template <typename T = DefaultType, typename U>                                                \
    void InAndOut(MaskReg& carry, U& dst, U& a, U& b, MaskReg& in, const MaskReg& mask) {          \
        npuscope::add_with_carry(npuscope::part_of<U>, subtracts, carry.number, dst.reg[0].number, \
                                 a.reg[0].number, b.reg[0].number, in, mask.number);               \
    }
NPUSCOPE_DEFINE(Add, AddC, false)
NPUSCOPE_DEFINE(AddCarryOut, AddCarryOuts, false)
NPUSCOPE_DEFINE(Sub, SubC, true)
NPUSCOPE_DEFINE(SubCarryOut, SubCarryOuts, true)
#undef NPUSCOPE_DEFINE

template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U>
void Compare(MaskReg& dst, U& a, U& b, const MaskReg& mask) {
    npuscope::Record record = npuscope::arithmetic<npuscope::Op::COMPARE, MaskMergeMode::ZEROING, U>();
    npuscope::lanewise(record.in_mode(mode), dst, a, b, mask);
}
#define NPUSCOPE_DEFINE(Name)                                                                                          \
    template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U, typename S>                            \
    void Name(MaskReg& dst, U& src, S scalar, const MaskReg& mask) {                                                   \
        npuscope::Record record = npuscope::arithmetic<npuscope::Op::COMPARE_SCALAR, MaskMergeMode::ZEROING, U>();     \
        npuscope::lanewise(record.in_mode(mode).scalar(static_cast<typename U::ActualT>(scalar)), dst, src, {}, mask); \
    }
NPUSCOPE_DEFINE(CompareScalar)
NPUSCOPE_DEFINE(Compares)
#undef NPUSCOPE_DEFINE

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};
inline constexpr CastTrait castTrait;

template <typename T = DefaultType, typename U = DefaultType, const CastTrait& trait = castTrait, typename S,
          typename V>
void Cast(S& dst, V& src, const MaskReg& mask) {
    constexpr bool merges = trait.mrgMode == MaskMergeMode::MERGING;
    npuscope::cast_register<trait.layoutMode, trait.satMode, merges, trait.roundMode>(dst, src, mask);
}

template <typename T = DefaultType, RoundMode roundMode = RoundMode::CAST_NONE, NPUSCOPE_ZEROING(MaskMergeMode),
          typename S>
void Truncate(S& dst, S& src, const MaskReg& mask) {
    npuscope::Record record = npuscope::arithmetic<npuscope::Op::TRUNCATE, mode, S>();
    record.in_mode(roundMode == RoundMode::CAST_NONE ? RoundMode::CAST_RINT : roundMode);
    npuscope::lanewise(record, dst, src, {}, mask);
}

}  // namespace AscendC::Reg
