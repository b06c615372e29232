// The 950's calls on tensors that are a loop over registers, as in Huawei's own library.
#pragma once

#include "npuscope/registers.h"

namespace npuscope {

// `pass` gets the number of its first element, and the mask of those that are left.
template <typename T, const AscendC::Reg::RegTrait& trait = AscendC::Reg::RegTraitNumOne, typename Pass>
void for_each_register(uint32_t count, Pass pass) {
    for (int64_t at = 0; count; at += trait.REG_NUM * REPEAT / sizeof(T)) {
        Predicate mask = AscendC::Reg::UpdateMask<T, trait>(count);
        pass(at, mask);
    }
}

template <typename T>
T* pointer_at(int64_t word) {
    return (T*)LocalTensor<T>({word, 0}, AscendC::TPosition::VECCALC).GetPhyAddr();
}

template <typename T>
void issue_on_complex(Record record) {
    using namespace AscendC::Reg;
    Op op = Op(record.op);
    if (op == Op::DUPLICATE || op == Op::SELECT) return void(record.issue());
    if (op == Op::CAST) {
        bool from_floats = DTYPE_BYTES[record.src_dtype] == sizeof(complex64);
        record.dtype = int64_t(dtype_of<typename T::EleType>());
        record.src_dtype = int64_t(from_floats ? DType::FLOAT32 : DType::FLOAT16);
        return void(record.counted(2 * record.count).issue());
    }
    auto is = [=](Op of_two, Op with_scalar) { return op == of_two || op == with_scalar; };
    bool has_scalar = op == Op::ADDS || op == Op::SUBS || op == Op::MULS || op == Op::DIVS;
    if (!has_scalar && (op < Op::ADD || op > Op::DIV))
        npuscope_trap("misuse", NPUSCOPE_TR("Complex tensors have Add, Sub, Mul and Div, also with a scalar, and Abs."));
    VectorScope scope;
    RegTensor<T, RegTraitNumTwo> own, other, result;
    if (record.options & int64_t(Option::SCALAR_IN_UB)) {
        UnalignReg carry;
        Predicate all = CreateMask<T, MaskPattern::ALL, RegTraitNumTwo>();
        LoadUnAlignPre(carry, pointer_at<T>(record.src1)), LoadUnAlign(other, carry, pointer_at<T>(record.src1));
        Duplicate(other, other, all);
    } else if (has_scalar) {
        Duplicate(other, from_bits<T>(record.value));
    }
    bool is_swapped = record.options & int64_t(Option::SCALAR_FIRST);
    auto &a = is_swapped ? other : own, &b = is_swapped ? own : other;
    for_each_register<T, RegTraitNumTwo>(record.count, [&](int64_t at, Predicate& mask) {
        LoadAlign(own, pointer_at<T>(record.src0) + at);
        if (!has_scalar) LoadAlign(other, pointer_at<T>(record.src1) + at);
        if (is(Op::ADD, Op::ADDS)) Add(result, a, b, mask);
        else if (is(Op::SUB, Op::SUBS)) Sub(result, a, b, mask);
        else if (is(Op::MUL, Op::MULS)) Mul(result, a, b, mask);
        else Div(result, a, b, mask);
        StoreAlign(pointer_at<T>(record.dst) + at, result, mask);
    });
}

// The lanes in which Scatter takes elements of T.
template <typename T>
using ScatterLane = std::conditional_t<sizeof(T) == 1, uint16_t, T>;

// One repeat. `offsets` count bytes.
template <typename T>
void scatter_register(T* dst, T* src, uint32_t* offsets, const Predicate& mask, const Predicate& all) {
    using namespace AscendC::Reg;
    RegTensor<T> values;
    RegTensor<uint32_t> indices, later;
    auto load_indices = [&](RegTensor<uint32_t>& target, uint32_t* source) {
        LoadAlign(target, source);
        if (sizeof(T) > 1) ShiftRights(target, target, __builtin_ctz(sizeof(T)), all);
    };
    load_indices(indices, offsets);
    LoadAlign<T, sizeof(T) == 1 ? LoadDist::DIST_UNPACK_B8 : LoadDist::DIST_NORM>(values, src);
    if constexpr (sizeof(T) > 2) {
        Scatter(dst, values, indices, mask);
    } else {
        RegTensor<uint16_t> narrow;
        load_indices(later, offsets + REPEAT / sizeof(uint32_t));
        lanewise(on_registers(Op::DEINTERLEAVE, DType::UINT16), narrow, indices, later, {});
        Scatter(dst, values, narrow, mask);
    }
}

// The lanes of one repeat that a mask argument enables. Bits go through the mask register.
template <typename T>
void set_mask_of_lanes(Mask lanes) {
    if (lanes.span == Span::BITS) AscendC::SetVectorMask<T>(lanes.high, lanes.low);
}
template <typename T>
Predicate mask_of_lanes(Mask lanes) {
    using namespace AscendC::Reg;
    uint32_t count = lanes.low;
    if (lanes.span == Span::LANES) return UpdateMask<T>(count);
    Predicate mask = MoveMask<std::conditional_t<sizeof(T) == 8, uint32_t, T>>();
    if (sizeof(T) == 8) MaskUnPack(mask, mask);
    return mask;
}

}  // namespace npuscope

namespace AscendC {

template <typename T>
void Mull(const LocalTensor<T>& low, const LocalTensor<T>& high, const LocalTensor<T>& src0,
          const LocalTensor<T>& src1, uint32_t count) {
    npuscope::VectorScope scope;
    Reg::RegTensor<T> a, b, lows, highs;
    npuscope::for_each_register<T>(count, [&](int64_t at, Reg::MaskReg& mask) {
        Reg::LoadAlign(a, (T*)src0.GetPhyAddr(at)), Reg::LoadAlign(b, (T*)src1.GetPhyAddr(at));
        Reg::Mull(lows, highs, a, b, mask);
        Reg::StoreAlign((T*)low.GetPhyAddr(at), lows, mask), Reg::StoreAlign((T*)high.GetPhyAddr(at), highs, mask);
    });
}

template <typename T, typename U, std::enable_if_t<std::is_same_v<U, Complex<T>>, int> = 0>
void Abs(const LocalTensor<T>& dst, const LocalTensor<U>& src, int32_t count) {
    npuscope::VectorScope scope;
    Reg::RegTensor<U, Reg::RegTraitNumTwo> numbers;
    Reg::RegTensor<T> lengths;
    npuscope::for_each_register<T>(count, [&](int64_t at, Reg::MaskReg& mask) {
        Reg::LoadAlign(numbers, (U*)src.GetPhyAddr(at)), Reg::Abs(lengths, numbers, mask);
        Reg::StoreAlign((T*)dst.GetPhyAddr(at), lengths, mask);
    });
}

// `offsets` and `base` count bytes.
template <typename T>
void Scatter(NPUSCOPE_ONE_SOURCE, const LocalTensor<uint32_t>& offsets, uint32_t base, uint32_t count) {
    npuscope::VectorScope scope;
    Reg::MaskReg all = Reg::CreateMask<uint32_t>();
    npuscope::for_each_register<npuscope::ScatterLane<T>>(count, [&](int64_t at, Reg::MaskReg& mask) {
        npuscope::scatter_register((T*)dst.GetPhyAddr(base / sizeof(T)), (T*)src.GetPhyAddr(at),
                                   (uint32_t*)offsets.GetPhyAddr(at), mask, all);
    });
}
template <typename T>
void Scatter(NPUSCOPE_ONE_SOURCE, const LocalTensor<uint32_t>& offsets, uint32_t base, npuscope::Mask lanes,
             uint8_t repeats, uint8_t srcRepStride) {
    static_assert(sizeof(T) > 1, NPUSCOPE_TR("Scatter takes 8-bit elements only with a count."));
    constexpr int64_t per_repeat = npuscope::REPEAT / sizeof(T);
    bool counts = Internal::IsCounterMode();
    if (!counts) npuscope::set_mask_of_lanes<T>(lanes);
    npuscope::VectorScope scope;
    Reg::MaskReg all = Reg::CreateMask<uint32_t>();
    auto repeat = [&](int64_t at, Reg::MaskReg& mask) {
        T* values = npuscope::past((T*)src.GetPhyAddr(), at / per_repeat * srcRepStride * npuscope::BLOCK);
        npuscope::scatter_register((T*)dst.GetPhyAddr(base / sizeof(T)), values, (uint32_t*)offsets.GetPhyAddr(at),
                                   mask, all);
    };
    if (counts) return npuscope::for_each_register<T>(lanes.low, repeat);
    Reg::MaskReg mask = npuscope::mask_of_lanes<T>(lanes);
    for (int64_t number = 0; number < repeats; ++number) repeat(number * per_repeat, mask);
}

}  // namespace AscendC
