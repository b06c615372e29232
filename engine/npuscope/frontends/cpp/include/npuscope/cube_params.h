// The parameter structs of the Cube core's loads and products, with the device's own field types.
#pragma once

#include "npuscope/record.h"

namespace npuscope {

// The 950 pads a matrix of small floats with a plain byte.
template <typename T>
using PadValue = std::conditional_t<is_small_float<T>, uint8_t, T>;

}  // namespace npuscope

namespace AscendC {

constexpr int32_t PAD_SIZE = 4;

struct LoadData2DParams {
    uint16_t startIndex = 0, dstGap = 0, srcStride = 0;
    bool ifTranspose = false;
    uint8_t repeatTimes = 0, sid = 0, addrMode = 0;
    LoadData2DParams() {}
    LoadData2DParams(uint16_t first, uint8_t times, uint16_t src, uint8_t stream, uint16_t gap,
                     bool transposes, uint8_t mode)
        : startIndex(first),
          dstGap(gap),
          srcStride(src),
          ifTranspose(transposes),
          repeatTimes(times),
          sid(stream),
          addrMode(mode) {}
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2DParamsV2 {
    uint32_t mStartPosition = 0, kStartPosition = 0;
    uint16_t mStep = 0, kStep = 0;
    int32_t srcStride = 0;
    uint16_t dstStride = 0;
    bool ifTranspose = false;
    uint8_t sid = 0;
    LoadData2DParamsV2() {}
    LoadData2DParamsV2(uint32_t m_start, uint32_t k_start, uint16_t m, uint16_t k, int32_t src, uint16_t dst,
                       bool transposes, uint8_t stream)
        : mStartPosition(m_start),
          kStartPosition(k_start),
          mStep(m),
          kStep(k),
          srcStride(src),
          dstStride(dst),
          ifTranspose(transposes),
          sid(stream) {}
};

struct LoadData2DMxParams {
    uint16_t xStartPosition = 0, yStartPosition = 0;
    uint8_t xStep = 0, yStep = 0;
    uint16_t srcStride = 0, dstStride = 0;
    LoadData2DMxParams() {}
    LoadData2DMxParams(uint16_t x_start, uint16_t y_start, uint8_t x, uint8_t y, uint16_t src, uint16_t dst)
        : xStartPosition(x_start),
          yStartPosition(y_start),
          xStep(x),
          yStep(y),
          srcStride(src),
          dstStride(dst) {}
};

struct LoadData2dTransposeParams {
    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0;
    uint8_t addrMode = 0;
    LoadData2dTransposeParams() {}
    LoadData2dTransposeParams(uint16_t first, uint8_t times, uint16_t src, uint16_t gap, uint16_t fractal_gap,
                              uint8_t mode = 0)
        : startIndex(first),
          repeatTimes(times),
          srcStride(src),
          dstGap(gap),
          dstFracGap(fractal_gap),
          addrMode(mode) {}
};

struct LoadData2dTransposeParamsV2 {
    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0, srcFracGap = 0;
    uint8_t addrMode = 0;
    LoadData2dTransposeParamsV2() {}
    LoadData2dTransposeParamsV2(uint16_t first, uint8_t times, uint16_t src, uint16_t gap,
                                uint16_t dst_fractal_gap, uint16_t src_fractal_gap, uint8_t mode = 0)
        : startIndex(first),
          repeatTimes(times),
          srcStride(src),
          dstGap(gap),
          dstFracGap(dst_fractal_gap),
          srcFracGap(src_fractal_gap),
          addrMode(mode) {}
};

template <typename T>
struct LoadData3DParamsV2 {
    uint8_t padList[PAD_SIZE] = {};
    uint16_t l1H = 0, l1W = 0, channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
    uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
    bool enTranspose = false, enSmallK = false;
    npuscope::PadValue<T> padValue{};
    bool filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
    LoadData3DParamsV2() {}
    LoadData3DParamsV2(const uint8_t pads[PAD_SIZE], uint16_t height, uint16_t width, uint16_t channels,
                       uint16_t k, uint16_t m, uint16_t k_start, uint16_t m_start, uint8_t stride_w,
                       uint8_t stride_h, uint8_t filter_w, uint8_t filter_h, uint8_t dilation_w,
                       uint8_t dilation_h, bool transposes, bool small_k, npuscope::PadValue<T> pad,
                       bool wide_filter = false, bool tall_filter = false, bool right_matrix = false)
        : padList{pads[0], pads[1], pads[2], pads[3]},
          l1H(height),
          l1W(width),
          channelSize(channels),
          kExtension(k),
          mExtension(m),
          kStartPt(k_start),
          mStartPt(m_start),
          strideW(stride_w),
          strideH(stride_h),
          filterW(filter_w),
          filterH(filter_h),
          dilationFilterW(dilation_w),
          dilationFilterH(dilation_h),
          enTranspose(transposes),
          enSmallK(small_k),
          padValue(pad),
          filterSizeW(wide_filter),
          filterSizeH(tall_filter),
          fMatrixCtrl(right_matrix) {}
};

// The two words pack the extensions and starts in 16 bits each, and the filter's six figures in 8.
struct LoadData3DParamsV2Pro {
    uint16_t channelSize = 0;
    bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
    uint64_t extConfig = 0, filterConfig = 0x010101010101;
    LoadData3DParamsV2Pro() {}
    LoadData3DParamsV2Pro(uint16_t channels, bool transposes, bool small_k, bool wide_filter,
                          bool tall_filter, bool right_matrix, uint64_t extent, uint64_t filter)
        : channelSize(channels),
          enTranspose(transposes),
          enSmallK(small_k),
          filterSizeW(wide_filter),
          filterSizeH(tall_filter),
          fMatrixCtrl(right_matrix),
          extConfig(extent),
          filterConfig(filter) {}
};

struct IsResetLoad3dConfig {
    bool isSetFMatrix, isSetPadding;
    constexpr IsResetLoad3dConfig(bool sets_matrix, bool sets_padding)
        : isSetFMatrix(sets_matrix), isSetPadding(sets_padding) {}
};
constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG{true, true};

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

struct LoadDataRepeatParam {
    uint16_t repeatStride = 0;
    uint8_t repeatTime = 1, repeatMode = 0, reserved = 0;
    LoadDataRepeatParam() {}
    LoadDataRepeatParam(uint16_t stride, uint8_t times, uint8_t mode)
        : repeatStride(stride), repeatTime(times), repeatMode(mode) {}
};

struct LoadDataRepeatParamWithStride {
    uint16_t repeatStride = 0;
    uint8_t repeatTime = 1, repeatMode = 0;
    uint16_t dstStride = 0;
    LoadDataRepeatParamWithStride() {}
    LoadDataRepeatParamWithStride(uint16_t stride, uint8_t times, uint8_t mode, uint16_t dst)
        : repeatStride(stride), repeatTime(times), repeatMode(mode), dstStride(dst) {}
};

template <typename T>
struct InitConstValueParams {
    uint16_t repeatTimes = 0, blockNum = 0, dstGap = 0;
    T initValue{};
    InitConstValueParams() {}
    InitConstValueParams(uint16_t times, uint16_t blocks, uint16_t gap, T value)
        : repeatTimes(times), blockNum(blocks), dstGap(gap), initValue(value) {}
    InitConstValueParams(uint16_t times, T value) : repeatTimes(times), initValue(value) {}
};

struct Dn2NzParams {
    uint16_t dnNum = 0, nValue = 0;
    uint32_t dValue = 0;
    uint64_t srcDnMatrixStride = 0, srcDValue = 0;
    uint16_t dstNzC0Stride = 0, dstNzNStride = 0;
    uint32_t dstNzMatrixStride = 0;
    Dn2NzParams() {}
    Dn2NzParams(uint16_t matrices, uint16_t rows, uint32_t columns, uint64_t src_matrix, uint64_t src_column,
                uint16_t dst_strip, uint16_t dst_row, uint32_t dst_matrix)
        : dnNum(matrices),
          nValue(rows),
          dValue(columns),
          srcDnMatrixStride(src_matrix),
          srcDValue(src_column),
          dstNzC0Stride(dst_strip),
          dstNzNStride(dst_row),
          dstNzMatrixStride(dst_matrix) {}
};

// These chips read neither fmOffset nor the three switches after it.
struct MmadParams {
    uint16_t m = 0, n = 0, k = 0;
    bool isBias = false;
    int32_t fmOffset = 0;
    bool enSsparse = false, enWinogradA = false, enWinogradB = false;
    uint8_t unitFlag = 0;
    bool kDirectionAlign = false, cmatrixSource = false, cmatrixInitVal = true, disableGemv = false;
    MmadParams() {}
    MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, bool accumulates, int32_t offset, bool sparse,
               bool winograd_a, bool winograd_b)
        : m(rows),
          n(columns),
          k(depth),
          isBias(accumulates),
          fmOffset(offset),
          enSsparse(sparse),
          enWinogradA(winograd_a),
          enWinogradB(winograd_b) {}
    MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t unit_flag, bool from_bias,
               bool from_zero)
        : m(rows),
          n(columns),
          k(depth),
          unitFlag(unit_flag),
          cmatrixSource(from_bias),
          cmatrixInitVal(from_zero) {}
};

enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };

}  // namespace AscendC
