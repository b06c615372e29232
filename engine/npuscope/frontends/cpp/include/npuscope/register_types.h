// The 950's registers. A register object holds only its number; the machine holds its bytes.
#pragma once

#include "npuscope/crosslane.h"
#include "npuscope/precision.h"
#include "npuscope/scalars.h"

namespace npuscope {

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

constexpr DType unsigned_of(int bytes) { return DType(int(DType::UINT8) + __builtin_ctz(bytes)); }

// The dtype under which T is moved in elements of so many bytes.
template <typename T>
constexpr DType moved_as(int bytes = sizeof(T)) {
    bool is_packed = dtype_of<T>() == DType::INT4 || dtype_of<T>() >= DType::FLOAT4_E2M1;
    return is_packed || bytes != sizeof(T) ? unsigned_of(bytes) : dtype_of<T>();
}

inline Record on_registers(Op op, DType dtype) {
    return Record(op, dtype).set(&Call::span, int64_t(Span::PREDICATE));
}

// A step that the chip does not take by itself, and that costs nothing.
inline Record glue(Op op, DType dtype, int part = 0) {
    return on_registers(op, dtype).in_mode(part).with(Option::CONTINUED);
}

// A compiler gives a parameter that is passed by value the register of its argument.
template <typename T>
struct Vector : Register {
    Vector() = default;
    Vector(Vector&&) = default;
    Vector(const Vector& other) { glue(Op::COPY, moved_as<T>()).on(number, other.number, 0, NO_MASK).issue(); }
    Vector& operator=(const Vector& other) {
        on_registers(Op::COPY, moved_as<T>()).on(number, other.number, 0, NO_MASK).issue();
        return *this;
    }
};

inline void copy_mask(int dst, int src, bool is_free) {
    Record(Op::MASK_OR).on(dst, src, src, NO_MASK).with(Option::CONTINUED, is_free).issue();
}

struct Predicate : Register {
    Predicate() = default;
    Predicate(Predicate&&) = default;
    Predicate& operator=(Predicate&&) = default;
    Predicate(const Predicate& other) { copy_mask(number, other.number, true); }
    Predicate& operator=(const Predicate& other) { return copy_mask(number, other.number, false), *this; }
};

struct Unaligned : Register {};

// In bytes. `step` is the stride of the innermost loop.
struct Offset {
    uint32_t bytes = 0, step = 0;
};

}  // namespace npuscope

namespace AscendC {

enum class SpecialPurposeReg { AR };

namespace Reg {

enum class HighLowPart { LOWEST, HIGHEST };
enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };

struct DefaultType {};

struct RegTrait {
    int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne = {1}, RegTraitNumTwo = {2};

template <typename Element>
struct TypeGet {
    using T = npuscope::Vector<Element>;
};

// Of two registers, the first has the low halves or the real parts.
template <typename T, const RegTrait& regTrait = RegTraitNumOne>
struct RegTensor {
    using ActualT = T;
    using RegType = npuscope::Vector<T>;
    static constexpr RegTrait trait = regTrait;
    static constexpr int REG_NUM = regTrait.REG_NUM;

    RegType reg[REG_NUM];

    RegTensor() {}
    operator RegType&() { return reg[0]; }
};

template <typename T, const RegTrait& other = RegTraitNumOne>
constexpr bool CheckRegTrait() {
    return T::REG_NUM == other.REG_NUM;
}

using MaskReg = npuscope::Predicate;
using UnalignReg = npuscope::Unaligned;
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;
using AddrReg = npuscope::Offset;

}  // namespace Reg
}  // namespace AscendC

namespace npuscope {

template <typename R>
using LaneOf = typename R::ActualT;

// The dtype that each of a RegTensor's registers holds.
template <typename R>
constexpr DType part_of = moved_as<LaneOf<R>>(sizeof(LaneOf<R>) / R::REG_NUM);

// The registers of an operand, or -1.
struct Numbers {
    int low = -1, high = -1;
    Numbers() = default;
    Numbers(const Register& single) : low(single.number) {}
    template <typename R, int count = R::REG_NUM>
    Numbers(const R& tensor) : low(tensor.reg[0].number), high(count > 1 ? tensor.reg[count - 1].number : -1) {}
};

// Issues an instruction with two results, of which the first may overwrite a source of the second.
inline void issue_both(Record first, const Record& second, bool is_mask = false) {
    int64_t target = first.dst;
    if (target != second.src0 && target != second.src1 && target != second.src2) {
        first.issue(), second.issue();
        return;
    }
    Register spare;
    first.set(&Call::dst, spare.number).issue(), second.issue();
    if (is_mask) copy_mask(target, spare.number, true);
    else glue(Op::COPY, DType(first.dtype)).on(target, spare.number, 0, NO_MASK).issue();
}

inline void issue_halves(Record record, int first, int second, int a, int b, bool is_mask = false) {
    Record other = record;
    issue_both(record.in_mode(0).on(first, a, b, NO_MASK), other.in_mode(1).on(second, a, b, NO_MASK), is_mask);
}

// An operand of 64 lanes of 64 bits as the machine takes it: two registers of 32 whole lanes.
struct Halves {
    Register of[2];
    Halves() = default;
    explicit Halves(Numbers given, DType part = DType::UINT32) {
        for (int half = 0; half < 2 && given.low >= 0; ++half) {
            Record spread = given.high < 0 ? glue(Op::UNPACK, DType::UINT64, half) : glue(Op::INTERLEAVE, part, half);
            spread.on(of[half].number, given.low, given.high, NO_MASK).issue();
        }
    }
    static Halves of_mask(int mask) {
        Halves masks;
        for (int half = 0; half < 2 && mask >= 0; ++half)
            glue(Op::MASK_UNPACK, DType::BOOL, half).on(masks.of[half].number, mask).issue();
        return masks;
    }
    void split_into(Numbers target, Op op = Op::DEINTERLEAVE, DType part = DType::UINT32) const {
        for (int half = 0; half < 2; ++half) {
            int number = half ? target.high : target.low;
            if (number >= 0) glue(op, part, half).on(number, of[0].number, of[1].number, NO_MASK).issue();
        }
    }
};

inline void issue_on_halves(Record& record, Numbers dst, Numbers a, Numbers b, int mask) {
    Op op = Op(record.op);
    bool reads_dst = record.options & int64_t(Option::MERGE) || op == Op::AXPY || op == Op::MUL_ADD_DST;
    Halves target(reads_dst ? dst : Numbers()), first(a), second(b), masks = Halves::of_mask(mask);
    for (int half = 0; half < 2; ++half) {
        int64_t enabled = mask < 0 ? NO_MASK : masks.of[half].number;
        record.on(target.of[half].number, first.of[half].number, second.of[half].number, enabled).issue();
    }
    bool compares = op == Op::COMPARE || op == Op::COMPARE_SCALAR;
    target.split_into(dst, compares ? Op::MASK_DEINTERLEAVE : Op::DEINTERLEAVE);
}

inline void lanewise(Record record, Numbers dst, Numbers a, Numbers b, Numbers mask) {
    if ((dst.high & a.high & b.high) >= 0) issue_on_halves(record, dst, a, b, mask.low);
    else record.on(dst.low, a.low, b.low, mask.low).issue();
}

// For what treats the registers of a pair alike.
inline void partwise(Record record, Numbers dst, Numbers a, Numbers b, Numbers mask) {
    record.on(dst.low, a.low, b.low, mask.low).issue();
    if (dst.high >= 0) record.on(dst.high, a.high, b.high, mask.low).issue();
}

}  // namespace npuscope
