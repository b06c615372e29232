// Arithmetic on complex registers, from that on their real and imaginary parts.
#pragma once

#include "npuscope/register_shuffles.h"

namespace npuscope {

template <typename R>
struct Parts {
    using Part = AscendC::Reg::RegTensor<typename LaneOf<R>::EleType>;
    static constexpr DType dtype = part_of<Part>;
    Part real, imag;

    Parts() = default;
    explicit Parts(R& whole) {
        for (int index = 0; index < 2; ++index) {
            Register& source = whole.reg[R::REG_NUM > 1 ? index : 0];
            Record take = R::REG_NUM > 1 ? glue(Op::COPY, dtype) : on_registers(Op::DEINTERLEAVE, dtype).in_mode(index);
            lanewise(take, index ? imag : real, source, source, {});
        }
    }
    static Predicate mask_for(const Predicate& given) {
        Predicate mask = given;
        if (R::REG_NUM == 1) AscendC::Reg::MaskPack(mask, mask);
        return mask;
    }
};

// Smith's method, which divides by the larger part first.
template <auto mode, typename P>
void divide_complex(P& out, P& x, P& y, Predicate& mask) {
    using namespace AscendC::Reg;
    typename P::Part c, d, large, small, first, second, ratio, scale, one;
    MaskReg by_real, is_zero;
    Abs(c, y.real, mask), Abs(d, y.imag, mask);
    Compare<DefaultType, AscendC::CMPMODE::GE>(by_real, c, d, mask);
    Select(large, y.real, y.imag, by_real), Select(small, y.imag, y.real, by_real);
    Select(first, x.real, x.imag, by_real), Select(second, x.imag, x.real, by_real);
    Compares(is_zero, large, 0, mask);
    Div<DefaultType, mode>(ratio, small, large, mask);
    Mul(scale, small, ratio, mask), Add(scale, large, scale, mask);
    Duplicate(one, 1), Div<DefaultType, mode>(scale, one, scale, mask);
    Mul(out.real, second, ratio, mask), Add(out.real, first, out.real, mask), Mul(out.real, out.real, scale, mask);
    Mul(first, first, ratio, mask), Sub(large, second, first, mask), Sub(small, first, second, mask);
    Select(out.imag, large, small, by_real), Mul(out.imag, out.imag, scale, mask);
    Div<DefaultType, mode>(c, x.real, c, mask), Div<DefaultType, mode>(d, x.imag, d, mask);
    Select(out.real, c, out.real, is_zero), Select(out.imag, d, out.imag, is_zero);
}

template <Op op, auto mode, typename R>
void complex_arithmetic(R& dst, R& a, R& b, const Predicate& given) {
    using namespace AscendC::Reg;
    Parts<R> x(a), y(b), out;
    Predicate mask = Parts<R>::mask_for(given);
    if constexpr (op == Op::DIV) {
        divide_complex<mode>(out, x, y, mask);
    } else if constexpr (op == Op::MUL) {
        typename Parts<R>::Part term;
        Mul(out.real, x.real, y.real, mask), Mul(term, x.imag, y.imag, mask), Sub(out.real, out.real, term, mask);
        Mul(out.imag, x.real, y.imag, mask), Mul(term, x.imag, y.real, mask), Add(out.imag, out.imag, term, mask);
    } else {
        static_assert(mode != MaskMergeMode::MERGING, NPUSCOPE_TR("Complex arithmetic is never MERGING."));
        of_two_registers<op, mode>(out.real, x.real, y.real, mask);
        of_two_registers<op, mode>(out.imag, x.imag, y.imag, mask);
    }
    if (R::REG_NUM == 1) return lanewise(on_registers(Op::INTERLEAVE, out.dtype), dst, out.real, out.imag, {});
    lanewise(glue(Op::COPY, out.dtype), dst.reg[0], out.real, {}, {});
    lanewise(glue(Op::COPY, out.dtype), dst.reg[R::REG_NUM - 1], out.imag, {}, {});
}

template <Op op, auto mode, typename R>
void complex_with_scalar(R& dst, R& src, LaneOf<R> scalar, const Predicate& mask) {
    R spread;
    AscendC::Reg::Duplicate(spread, scalar);
    complex_arithmetic<op, mode>(dst, src, spread, mask);
}

}  // namespace npuscope

namespace AscendC::Reg {

template <typename T = DefaultType, typename U = DefaultType, NPUSCOPE_ZEROING(MaskMergeMode), typename S, typename V>
void Abs(S& dst, V& src, const MaskReg& given) {
    npuscope::Parts<V> x(src);
    MaskReg mask = npuscope::Parts<V>::mask_for(given);
    Mul(x.real, x.real, x.real, mask), Mul(x.imag, x.imag, x.imag, mask), Add(x.real, x.real, x.imag, mask);
    Sqrt<T, mode>(dst, x.real, mask);
}

}  // namespace AscendC::Reg
