// The parameter structs. Their fields are wider than the device's, so that the machine sees what would wrap.
#pragma once

#include "npuscope/record.h"

namespace npuscope {
template <typename T>
constexpr T& operator->*(T& field, Field) {
    return field;
}
}  // namespace npuscope

namespace AscendC {

struct DataCopyParams {
    int64_t blockCount, blockLen;
    union {
        int64_t srcStride, srcGap;
    };
    union {
        int64_t dstStride, dstGap;
    };
    constexpr DataCopyParams() : DataCopyParams(1, 0, 0, 0) {}
    constexpr DataCopyParams(int64_t count, int64_t length, int64_t src, int64_t dst)
        : blockCount(count), blockLen(length), srcStride(src), dstStride(dst) {}
};

struct DataCopyExtParams {
    int64_t blockCount, blockLen, srcStride, dstStride, rsv;
    constexpr DataCopyExtParams() : DataCopyExtParams(1, 0, 0, 0, 0) {}
    constexpr DataCopyExtParams(int64_t count, int64_t length, int64_t src, int64_t dst, int64_t reserved)
        : blockCount(count), blockLen(length), srcStride(src), dstStride(dst), rsv(reserved) {}
};

template <typename T>
struct DataCopyPadExtParams {
    bool isPad = false;
    int64_t leftPadding = 0, rightPadding = 0;
    T paddingValue{};
    constexpr DataCopyPadExtParams() {}
    constexpr DataCopyPadExtParams(bool pads, int64_t left, int64_t right, T value)
        : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(value) {}
};

struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
    using DataCopyPadExtParams::DataCopyPadExtParams;
};

struct UnaryRepeatParams {
    int64_t dstBlkStride = 1, srcBlkStride = 1, dstRepStride = 8, srcRepStride = 8, blockNumber = 8;
    bool repeatStrideMode = false, strideSizeMode = false, halfBlock = false;
    constexpr UnaryRepeatParams() {}
    constexpr UnaryRepeatParams(int64_t dstBlock, int64_t srcBlock, int64_t dstRepeat, int64_t srcRepeat)
        : dstBlkStride(dstBlock), srcBlkStride(srcBlock), dstRepStride(dstRepeat), srcRepStride(srcRepeat) {}
};

struct BinaryRepeatParams {
    int64_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
    int64_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8, blockNumber = 8;
    bool repeatStrideMode = false, strideSizeMode = false;
    constexpr BinaryRepeatParams() {}
    constexpr BinaryRepeatParams(int64_t dstBlock, int64_t src0Block, int64_t src1Block, int64_t dstRepeat,
                                 int64_t src0Repeat, int64_t src1Repeat)
        : dstBlkStride(dstBlock),
          src0BlkStride(src0Block),
          src1BlkStride(src1Block),
          dstRepStride(dstRepeat),
          src0RepStride(src0Repeat),
          src1RepStride(src1Repeat) {}
};

struct CopyRepeatParams {
    int64_t dstStride = 1, srcStride = 1, dstRepeatSize = 8, srcRepeatSize = 8;
    constexpr CopyRepeatParams() {}
    constexpr CopyRepeatParams(int64_t dstBlock, int64_t srcBlock, int64_t dstRepeat, int64_t srcRepeat)
        : dstStride(dstBlock), srcStride(srcBlock), dstRepeatSize(dstRepeat), srcRepeatSize(srcRepeat) {}
};

struct GatherMaskParams {
    int64_t src0BlockStride = 1, repeatTimes = 0, src0RepeatStride = 8, src1RepeatStride = 8;
    constexpr GatherMaskParams() {}
    constexpr GatherMaskParams(int64_t src0Block, int64_t times, int64_t src0Repeat, int64_t src1Repeat)
        : src0BlockStride(src0Block),
          repeatTimes(times),
          src0RepeatStride(src0Repeat),
          src1RepeatStride(src1Repeat) {}
};

struct BrcbRepeatParams {
    int64_t dstBlkStride = 1, dstRepStride = 8;
    constexpr BrcbRepeatParams() {}
    constexpr BrcbRepeatParams(int64_t dstBlock, int64_t dstRepeat)
        : dstBlkStride(dstBlock), dstRepStride(dstRepeat) {}
};

struct TransDataTo5HDParams {
    bool dstHighHalf = false, srcHighHalf = false;
    int64_t repeatTimes = 1, dstRepStride = 0, srcRepStride = 0;
    constexpr TransDataTo5HDParams() {}
    constexpr TransDataTo5HDParams(bool dstHigh, bool srcHigh, int64_t times, int64_t dstRepeat,
                                   int64_t srcRepeat)
        : dstHighHalf(dstHigh),
          srcHighHalf(srcHigh),
          repeatTimes(times),
          dstRepStride(dstRepeat),
          srcRepStride(srcRepeat) {}
};

}  // namespace AscendC
