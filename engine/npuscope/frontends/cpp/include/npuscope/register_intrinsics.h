// The 950 compiler's own names for registers and for what works on their lanes, which operators mix in.
#pragma once

#include "npuscope/debug.h"
#include "npuscope/registers.h"

#define NPUSCOPE_REGISTER_TYPES(X)                                                                     \
    X(s8, int8_t) X(s16, int16_t) X(s32, int32_t) X(s64, int64_t) X(u8, uint8_t) X(u16, uint16_t)      \
    X(u32, uint32_t) X(u64, uint64_t) X(f16, half) X(bf16, bfloat16_t) X(f32, float) X(s4x2, int4x2_t) \
    X(hif8, hifloat8_t) X(f8e4m3, fp8_e4m3fn_t) X(f8e5m2, fp8_e5m2_t) X(f8e8m0, fp8_e8m0_t)            \
    X(f4e2m1x2, fp4x2_e2m1_t) X(f4e1m2x2, fp4x2_e1m2_t)

// X(the compiler's name, the C API's, the C++ call)
#define NPUSCOPE_OF_ONE_REGISTER(X) \
    X(vabs, abs, Abs) X(vneg, neg, Neg) X(vrelu, relu, Relu) X(vexp, exp, Exp) X(vln, ln, Ln) X(vsqrt, sqrt, Sqrt) X(vnot, not, Not)
#define NPUSCOPE_OF_TWO_OPERANDS(X)                                                                     \
    X(vadd, add, Add) X(vsub, sub, Sub) X(vmul, mul, Mul) X(vdiv, div, Div) X(vmax, max, Max)           \
    X(vmin, min, Min) X(vand, and, And) X(vor, or, Or) X(vxor, xor, Xor) X(vprelu, prelu, Prelu)        \
    X(vmadd, madd, MulDstAdd) X(vabsdif, abs_sub, AbsSub) X(vshl, shiftleft, ShiftLeft)                 \
    X(vshr, shiftright, ShiftRight) X(vadds, add_scalar, Adds) X(vmuls, mul_scalar, Muls)               \
    X(vmaxs, max_scalar, Maxs) X(vmins, min_scalar, Mins) X(vlrelu, leakyrelu, LeakyRelu)               \
    X(vaxpy, axpy, Axpy) X(vshls, shiftleft_scalar, ShiftLefts) X(vshrs, shiftright_scalar, ShiftRights)

#define NPUSCOPE_DEFINE(name, T) using vector_##name = AscendC::Reg::RegTensor<T>;
NPUSCOPE_REGISTER_TYPES(NPUSCOPE_DEFINE)
#undef NPUSCOPE_DEFINE
using vector_bool = AscendC::Reg::MaskReg;
using vector_align = AscendC::Reg::UnalignReg;
using vector_address = AscendC::Reg::AddrReg;

inline constexpr struct PostUpdateType {
} POST_UPDATE;

#define NPUSCOPE_DEFINE(NAME) constexpr auto MODE_##NAME = AscendC::Reg::MaskMergeMode::NAME;
NPUSCOPE_DEFINE(UNKNOWN) NPUSCOPE_DEFINE(MERGING) NPUSCOPE_DEFINE(ZEROING)
#undef NPUSCOPE_DEFINE
#define NPUSCOPE_DEFINE(NAME) constexpr auto PAT_##NAME = AscendC::Reg::MaskPattern::NAME;
NPUSCOPE_DEFINE(ALL) NPUSCOPE_DEFINE(VL1) NPUSCOPE_DEFINE(VL2) NPUSCOPE_DEFINE(VL3) NPUSCOPE_DEFINE(VL4)
NPUSCOPE_DEFINE(VL8) NPUSCOPE_DEFINE(VL16) NPUSCOPE_DEFINE(VL32) NPUSCOPE_DEFINE(VL64) NPUSCOPE_DEFINE(VL128)
NPUSCOPE_DEFINE(M3) NPUSCOPE_DEFINE(M4) NPUSCOPE_DEFINE(H) NPUSCOPE_DEFINE(Q) NPUSCOPE_DEFINE(ALLF)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(bits)                                                                      \
    inline vector_bool plt_b##bits(uint32_t& count, PostUpdateType) {                              \
        return AscendC::Reg::UpdateMask<uint##bits##_t>(count);                                    \
    }                                                                                              \
    inline vector_bool pset_b##bits(AscendC::Reg::MaskPattern pattern) {                           \
        return npuscope::mask_of_pattern(npuscope::DType::UINT##bits, pattern);                    \
    }
NPUSCOPE_DEFINE(8) NPUSCOPE_DEFINE(16) NPUSCOPE_DEFINE(32)
#undef NPUSCOPE_DEFINE

// The low four bits are LocalMemBar's mode.
enum MEM_TYPE {
    VST_VLD = 1, VLD_VST = 2, VST_VST = 4, VV_ALL = 7,
    VS_ALL = 0x08, VST_LD = 0x18, VLD_ST = 0x28, VST_ST = 0x38, SV_ALL = 0x48, ST_VLD = 0x58,
    LD_VST = 0x68, ST_VST = 0x78, SS_ALL = 0x88, ST_LD = 0x98, LD_ST = 0xA8, ST_ST = 0xB8
};
inline void mem_bar(MEM_TYPE type) { npuscope::Record(npuscope::Op::LOCAL_MEM_BAR).in_mode(type & 15).issue(); }

namespace npuscope {

// `work` zeroes the lanes that are off. To merge, it gets a copy of dst, whose other lanes then go back.
template <typename R, typename Work>
void in_merge_mode(R& dst, const Predicate& mask, AscendC::Reg::MaskMergeMode mode, Work work) {
    if (mode != MODE_MERGING) return work(dst);
    R result = dst;
    work(result);
    lanewise(glue(Op::COPY, part_of<R>).with(Option::MERGE), dst, result, {}, mask);
}

}  // namespace npuscope

#define NPUSCOPE_MODE AscendC::Reg::MaskMergeMode mode = MODE_ZEROING
#define NPUSCOPE_DEFINE(name, _, Call)                                                             \
    template <typename R, typename A>                                                              \
    void name(R& dst, A&& a, const vector_bool& mask, NPUSCOPE_MODE) {                             \
        npuscope::in_merge_mode(dst, mask, mode, [&](R& to) { AscendC::Reg::Call(to, a, mask); }); \
    }
NPUSCOPE_OF_ONE_REGISTER(NPUSCOPE_DEFINE)
NPUSCOPE_DEFINE(vdup, , Duplicate)
#undef NPUSCOPE_DEFINE
#define NPUSCOPE_DEFINE(name, _, Call)                                                                \
    template <typename R, typename B>                                                                 \
    void name(R& dst, R& a, B&& b, const vector_bool& mask, NPUSCOPE_MODE) {                          \
        npuscope::in_merge_mode(dst, mask, mode, [&](R& to) { AscendC::Reg::Call(to, a, b, mask); }); \
    }
NPUSCOPE_OF_TWO_OPERANDS(NPUSCOPE_DEFINE)
#undef NPUSCOPE_DEFINE
#undef NPUSCOPE_MODE

template <typename R, typename S>
void vbr(R& dst, S scalar) {
    AscendC::Reg::Duplicate(dst, scalar);
}
template <typename R>
void vsel(R& dst, R& a, R& b, const vector_bool& mask) {
    AscendC::Reg::Select(dst, a, b, mask);
}

template <typename T, typename R, int = R::REG_NUM>
void asc_dump_reg(R& tensor, uint32_t label, uint32_t count) {
    using namespace npuscope;
    constexpr uint32_t PART = sizeof(LaneOf<R>) / R::REG_NUM, BYTES = R::REG_NUM * REPEAT;
    alignas(8) char bytes[BYTES];
    for (uint32_t part = 0; part < BYTES / PART; ++part) {
        int number = tensor.reg[part % R::REG_NUM].number % REGISTERS;
        const char* lanes = npuscope_core()->registers + number * REPEAT;
        __builtin_memcpy(bytes + part * PART, lanes + part / R::REG_NUM * PART, PART);
    }
    dump("REG", (const T*)bytes, label, count < BYTES / sizeof(T) ? count : BYTES / sizeof(T));
}
template <typename T, typename R, int = R::REG_NUM>
void asc_dump(R& tensor, uint32_t label, uint32_t count) {
    asc_dump_reg<T>(tensor, label, count);
}
