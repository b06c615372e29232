// Mmad, and the modes in which it works.
#pragma once

#include "npuscope/cube_loads.h"

namespace npuscope {

// On the 950, the types of A and B say whether they have scales.
template <typename T>
constexpr bool has_scales =
    (is_half_byte<T> && !std::is_same_v<T, int4b_t>) || std::is_same_v<T, AscendC::mx_fp8_e4m3_t> ||
    std::is_same_v<T, AscendC::mx_fp8_e5m2_t>;

template <typename C, typename A, typename B>
void multiply(Product kind, Address c, Address a, Address b, Address bias, const AscendC::MmadParams& p) {
    if (has_scales<PrimT<A>>) kind = Product::MX;
    issue_on_cube(matrix(Op::MMAD, dtype_of<C>(), p.m, p.k, p.n, p.unitFlag, ON_A2 && p.kDirectionAlign,
                         p.cmatrixSource, p.cmatrixInitVal, !ON_A2 && p.disableGemv, dtype_of<B>(), kind)
                      .template reading<A>()
                      .on(c, a, b, p.cmatrixSource ? bias : Address{}));
}

}  // namespace npuscope

namespace AscendC {

// Without a tensor for it, the bias is at the start of its table.
#define NPUSCOPE_DEFINE(Name, KIND)                                                                   \
    template <typename T, typename U, typename S>                                                     \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter,      \
              const MmadParams& given) {                                                              \
        MmadParams p = given;                                                                         \
        p.cmatrixInitVal &= !p.isBias;                                                                \
        npuscope::multiply<T, U, S>(npuscope::Product::KIND, dst.address, fm.address, filter.address, \
                                    npuscope::address_in(npuscope::Memory::BIAS), p);                 \
    }                                                                                                 \
    template <typename T, typename U, typename S, typename V>                                         \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter,      \
              const LocalTensor<V>& bias, const MmadParams& given) {                                  \
        MmadParams p = given;                                                                         \
        p.cmatrixSource = npuscope::memory_of(bias.address) == npuscope::Memory::BIAS;                \
        p.cmatrixInitVal &= npuscope::ON_A2 || !p.isBias;                                             \
        npuscope::multiply<T, U, S>(npuscope::Product::KIND, dst.address, fm.address, filter.address, \
                                    bias.address, p);                                                 \
    }
NPUSCOPE_DEFINE(Mmad, DENSE)
NPUSCOPE_DEFINE(MmadMx, MX)
#undef NPUSCOPE_DEFINE

template <typename T = int32_t, typename U = int8_t>
void MmadWithSparse(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<U>& filter,
                    const MmadParams& p) {
    npuscope::multiply<T, U, U>(npuscope::Product::SPARSE, dst.address, fm.address, filter.address,
                                npuscope::address_in(npuscope::Memory::BIAS), p);
}

inline void SetHF32Mode(bool hf32Mode) { SetCtrlSpr<46, 46>(hf32Mode); }
inline void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
inline void SetHF32TransMode(bool hf32TransMode) { SetCtrlSpr<47, 47>(hf32TransMode); }
inline void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }
inline void SetMMLayoutTransform(bool mmLayoutMode) { SetCtrlSpr<51, 51>(mmLayoutMode); }
inline void SetMMRowMajor() { SetMMLayoutTransform(true); }
inline void SetMMColumnMajor() { SetMMLayoutTransform(false); }

}  // namespace AscendC
