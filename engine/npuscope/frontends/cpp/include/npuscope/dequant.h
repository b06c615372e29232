// CastDequant, and the DEQSCALE register that it reads.
#pragma once

#include "npuscope/elementwise.h"

namespace npuscope {

inline int64_t dequant_word(float scale, int16_t offset, bool is_signed) {
    return bits_of(scale) | int64_t(offset & 0x1FF) << 37 | int64_t(is_signed) << 46;
}

// With a table, the register has its address.
template <typename T, typename U>
Record dequantising(const LocalTensor<T>& dst, const LocalTensor<U>& src, bool has_table, bool upper_half) {
    if (std::is_same_v<PrimT<U>, int32_t>)
        return typed<T>(Op::CAST).template reading<U>().on(dst.address, src.address);
    Record record = typed<T>(Op::CAST_DEQUANT).template reading<U>().with(Option::UPPER_HALF, upper_half);
    if (has_table) return record.on(dst.address, src.address, modes().dequant).with(Option::SCALAR_IN_UB);
    return record.on(dst.address, src.address).scalar(modes().dequant);
}

}  // namespace npuscope

namespace AscendC {

constexpr uint8_t VDEQ_TENSOR_SIZE = 16;

struct VdeqInfo {
    float vdeqScale[VDEQ_TENSOR_SIZE] = {};
    int16_t vdeqOffset[VDEQ_TENSOR_SIZE] = {};
    bool vdeqSignMode[VDEQ_TENSOR_SIZE] = {};
    VdeqInfo() {}
    VdeqInfo(const float* scales, const int16_t* offsets, const bool* signs) {
        for (int lane = 0; lane < VDEQ_TENSOR_SIZE; ++lane)
            vdeqScale[lane] = scales[lane], vdeqOffset[lane] = offsets[lane],
            vdeqSignMode[lane] = signs[lane];
    }
};

inline void SetDeqScale(float scale, int16_t offset, bool is_signed) {
    npuscope::modes().dequant = npuscope::dequant_word(scale, offset, is_signed);
}
template <typename T>
void SetDeqScale(const LocalTensor<T>& table, const VdeqInfo& info) {
    for (int lane = 0; lane < VDEQ_TENSOR_SIZE; ++lane)
        table.SetValue(lane, npuscope::dequant_word(info.vdeqScale[lane], info.vdeqOffset[lane],
                                                    info.vdeqSignMode[lane]));
    npuscope::flag_pair<HardEvent::S_V>();
    npuscope::modes().dequant = table.address.word;
}

#define NPUSCOPE_DEFINE(Name)                                                                         \
    NPUSCOPE_COUNTED(Name, (typename T, typename U, bool isVecDeq = true, bool halfBlock = true),     \
                     (const LocalTensor<T>& dst, const LocalTensor<U>& src),                          \
                     npuscope::dequantising(dst, src, isVecDeq, halfBlock))                           \
    NPUSCOPE_MASK_FORM(                                                                               \
        Name, UnaryRepeatParams,                                                                      \
        (typename T, typename U, bool isSetMask = true, bool isVecDeq = true, bool halfBlock = true), \
        (const LocalTensor<T>& dst, const LocalTensor<U>& src),                                       \
        npuscope::dequantising(dst, src, isVecDeq, halfBlock), isSetMask)
NPUSCOPE_DEFINE(CastDequant)
NPUSCOPE_DEFINE(CastDeq)
#undef NPUSCOPE_DEFINE

}  // namespace AscendC
