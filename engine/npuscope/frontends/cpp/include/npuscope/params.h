// The parameter structs, with the device's own field types. A value that wraps on its way into a field is
// noted on the side, and a call hands that to the machine in place of what the field kept.
#pragma once

#include "npuscope/record.h"

namespace npuscope {

template <typename T>
constexpr T stored(Field field, int64_t given) {
    if (!__builtin_is_constant_evaluated()) {
        int64_t& wrapped = npuscope_core()->wrapped[int(field)];
        if (T(given) != given) wrapped = given;
        else if (T(wrapped) == given) wrapped = 0;
    }
    return T(given);
}

template <typename T>
int64_t as_given(Field field, T kept) {
    int64_t wrapped = npuscope_core()->wrapped[int(field)];
    return T(wrapped) == kept ? wrapped : kept;
}

// fields.py makes `params.blockLen = n` into `params.blockLen ->* Field::blockLen = n`.
template <typename T>
struct Assigned {
    T& kept;
    Field field;
    template <typename V = T>
    constexpr T& operator=(const V& given) const {
        if constexpr (std::is_integral_v<V>) return kept = stored<T>(field, given);
        else return kept = stored<T>(field, static_cast<T>(given));
    }
    template <typename V> constexpr T& operator+=(const V& other) const { return *this = kept + other; }
    template <typename V> constexpr T& operator-=(const V& other) const { return *this = kept - other; }
    template <typename V> constexpr T& operator*=(const V& other) const { return *this = kept * other; }
};

// A struct of the kernel's own may have a member of the same name, and of any type.
template <typename T>
constexpr decltype(auto) operator->*(T& member, Field field) {
    if constexpr (std::is_same_v<T, uint8_t> || std::is_same_v<T, uint16_t> || std::is_same_v<T, uint32_t>)
        return Assigned<T>{member, field};
    else return member;
}

}  // namespace npuscope

#define NPUSCOPE_GIVEN(params, field) ::npuscope::as_given(::npuscope::Field::field, params.field)
#define NPUSCOPE_STORE(field, given) field(npuscope::stored<decltype(field)>(npuscope::Field::field, given))

namespace AscendC {

struct DataCopyParams {
    uint16_t blockCount, blockLen;
    union {
        uint16_t srcStride, srcGap;
    };
    union {
        uint16_t dstStride, dstGap;
    };
    constexpr DataCopyParams() : DataCopyParams(1, 0, 0, 0) {}
    constexpr DataCopyParams(int64_t count, int64_t length, int64_t src, int64_t dst)
        : NPUSCOPE_STORE(blockCount, count),
          NPUSCOPE_STORE(blockLen, length),
          NPUSCOPE_STORE(srcStride, src),
          NPUSCOPE_STORE(dstStride, dst) {}
};

struct DataCopyExtParams {
    uint16_t blockCount;
    uint32_t blockLen;
    std::conditional_t<__NPU_ARCH__ == 2201, uint32_t, int64_t> srcStride, dstStride;
    uint32_t rsv;  // reserved
    constexpr DataCopyExtParams() : DataCopyExtParams(1, 0, 0, 0, 0) {}
    constexpr DataCopyExtParams(int64_t count, int64_t length, int64_t src, int64_t dst, int64_t reserved)
        : NPUSCOPE_STORE(blockCount, count),
          NPUSCOPE_STORE(blockLen, length),
          NPUSCOPE_STORE(srcStride, src),
          NPUSCOPE_STORE(dstStride, dst),
          rsv(reserved) {}
};

template <typename T>
struct DataCopyPadExtParams {
    bool isPad;
    uint8_t leftPadding, rightPadding;
    T paddingValue;
    constexpr DataCopyPadExtParams() : DataCopyPadExtParams(false, 0, 0, T{}) {}
    constexpr DataCopyPadExtParams(bool pads, int64_t left, int64_t right, T value)
        : isPad(pads),
          NPUSCOPE_STORE(leftPadding, left),
          NPUSCOPE_STORE(rightPadding, right),
          paddingValue(value) {}
};

struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
    using DataCopyPadExtParams::DataCopyPadExtParams;
};

// In the structs below, these chips read only the strides and repeats that the constructor takes.
struct UnaryRepeatParams {
    uint32_t blockNumber = 8;
    uint16_t dstBlkStride, srcBlkStride;
    uint8_t dstRepStride, srcRepStride;
    bool repeatStrideMode = false, strideSizeMode = false, halfBlock;
    constexpr UnaryRepeatParams() : UnaryRepeatParams(1, 1, 8, 8) {}
    constexpr UnaryRepeatParams(int64_t dstBlock, int64_t srcBlock, int64_t dstRepeat, int64_t srcRepeat,
                                bool half_block = false)
        : NPUSCOPE_STORE(dstBlkStride, dstBlock),
          NPUSCOPE_STORE(srcBlkStride, srcBlock),
          NPUSCOPE_STORE(dstRepStride, dstRepeat),
          NPUSCOPE_STORE(srcRepStride, srcRepeat),
          halfBlock(half_block) {}
};

struct BinaryRepeatParams {
    uint32_t blockNumber = 8;
    uint8_t dstBlkStride, src0BlkStride, src1BlkStride, dstRepStride, src0RepStride, src1RepStride;
    bool repeatStrideMode = false, strideSizeMode = false;
    constexpr BinaryRepeatParams() : BinaryRepeatParams(1, 1, 1, 8, 8, 8) {}
    constexpr BinaryRepeatParams(int64_t dstBlock, int64_t src0Block, int64_t src1Block, int64_t dstRepeat,
                                 int64_t src0Repeat, int64_t src1Repeat)
        : NPUSCOPE_STORE(dstBlkStride, dstBlock),
          NPUSCOPE_STORE(src0BlkStride, src0Block),
          NPUSCOPE_STORE(src1BlkStride, src1Block),
          NPUSCOPE_STORE(dstRepStride, dstRepeat),
          NPUSCOPE_STORE(src0RepStride, src0Repeat),
          NPUSCOPE_STORE(src1RepStride, src1Repeat) {}
};

struct CopyRepeatParams {
    uint16_t dstStride, srcStride, dstRepeatSize, srcRepeatSize;
    constexpr CopyRepeatParams() : CopyRepeatParams(0, 0, 8, 8) {}
    constexpr CopyRepeatParams(int64_t dstBlock, int64_t srcBlock, int64_t dstRepeat, int64_t srcRepeat)
        : NPUSCOPE_STORE(dstStride, dstBlock),
          NPUSCOPE_STORE(srcStride, srcBlock),
          NPUSCOPE_STORE(dstRepeatSize, dstRepeat),
          NPUSCOPE_STORE(srcRepeatSize, srcRepeat) {}
};

struct GatherMaskParams {
    uint8_t src0BlockStride;
    uint16_t repeatTimes, src0RepeatStride;
    uint8_t src1RepeatStride;
    constexpr GatherMaskParams() : GatherMaskParams(1, 0, 8, 8) {}
    constexpr GatherMaskParams(int64_t src0Block, int64_t times, int64_t src0Repeat, int64_t src1Repeat)
        : NPUSCOPE_STORE(src0BlockStride, src0Block),
          NPUSCOPE_STORE(repeatTimes, times),
          NPUSCOPE_STORE(src0RepeatStride, src0Repeat),
          NPUSCOPE_STORE(src1RepeatStride, src1Repeat) {}
};

struct BrcbRepeatParams {
    uint32_t blockNumber = 8;
    uint16_t dstRepStride, dstBlkStride;
    uint8_t src0BlkStride = 1, src1BlkStride = 1, src0RepStride = 8, src1RepStride = 8;
    bool repeatStrideMode = false, strideSizeMode = false;
    constexpr BrcbRepeatParams() : BrcbRepeatParams(1, 8) {}
    constexpr BrcbRepeatParams(int64_t dstBlock, int64_t dstRepeat)
        : NPUSCOPE_STORE(dstRepStride, dstRepeat), NPUSCOPE_STORE(dstBlkStride, dstBlock) {}
};

struct TransDataTo5HDParams {
    bool dstHighHalf, srcHighHalf;
    uint8_t repeatTimes;
    uint16_t dstRepStride, srcRepStride;
    constexpr TransDataTo5HDParams() : TransDataTo5HDParams(false, false, 1, 0, 0) {}
    constexpr TransDataTo5HDParams(bool dstHigh, bool srcHigh, int64_t times, int64_t dstRepeat,
                                   int64_t srcRepeat)
        : dstHighHalf(dstHigh),
          srcHighHalf(srcHigh),
          NPUSCOPE_STORE(repeatTimes, times),
          NPUSCOPE_STORE(dstRepStride, dstRepeat),
          NPUSCOPE_STORE(srcRepStride, srcRepeat) {}
};

}  // namespace AscendC

#undef NPUSCOPE_STORE
