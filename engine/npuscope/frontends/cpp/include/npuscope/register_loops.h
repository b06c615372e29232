// The 950's calls on tensors that are a loop over registers, as in Huawei's own library.
#pragma once

#include "npuscope/registers.h"

namespace AscendC {

template <typename T>
void Mull(const LocalTensor<T>& low, const LocalTensor<T>& high, const LocalTensor<T>& src0,
          const LocalTensor<T>& src1, uint32_t count) {
    npuscope::VectorScope scope;
    Reg::RegTensor<T> a, b, lows, highs;
    for (int64_t at = 0; count; at += npuscope::REPEAT / sizeof(T)) {
        Reg::MaskReg mask = Reg::UpdateMask<T>(count);
        Reg::LoadAlign(a, (T*)src0.GetPhyAddr() + at), Reg::LoadAlign(b, (T*)src1.GetPhyAddr() + at);
        Reg::Mull(lows, highs, a, b, mask);
        Reg::StoreAlign((T*)low.GetPhyAddr() + at, lows, mask),
            Reg::StoreAlign((T*)high.GetPhyAddr() + at, highs, mask);
    }
}

// `offsets` and `base` count bytes.
template <typename T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
             uint32_t base, uint32_t count) {
    static_assert(sizeof(T) == 4,
                  NPUSCOPE_TR("npuscope has Scatter on tensors only for 32-bit elements. Use Reg::Scatter."));
    npuscope::VectorScope scope;
    Reg::RegTensor<T> values;
    Reg::RegTensor<uint32_t> indices;
    for (int64_t at = 0; count; at += npuscope::REPEAT / sizeof(T)) {
        Reg::MaskReg mask = Reg::UpdateMask<T>(count);
        Reg::LoadAlign(values, (T*)src.GetPhyAddr() + at),
            Reg::LoadAlign(indices, (uint32_t*)offsets.GetPhyAddr() + at);
        Reg::ShiftRights(indices, indices, int16_t(2), mask);
        Reg::Scatter((T*)dst.GetPhyAddr() + base / sizeof(T), values, indices, mask);
    }
}

}  // namespace AscendC
