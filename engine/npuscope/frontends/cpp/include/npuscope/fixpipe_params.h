// The parameter structs of the copies out of L0C.
#pragma once

#include "npuscope/record.h"

namespace AscendC {

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };

struct FixpipeConfig {
    CO2Layout format;
    bool isToUB;
    constexpr FixpipeConfig(CO2Layout layout, bool to_ub = false, bool = false)
        : format(layout), isToUB(to_ub) {}
};
constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ}, CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR},
    CFG_COLUMN_MAJOR{CO2Layout::COLUMN_MAJOR};

struct FixpipeParamsV220 {
    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    QuantMode_t quantPre = QuantMode_t::NoQuant;
    uint64_t deqScalar = 0;
    uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
    bool reluEn = false;
    uint8_t unitFlag = 0;
    bool isChannelSplit = false;
    FixpipeParamsV220() {}
    FixpipeParamsV220(uint16_t n, uint16_t m, uint16_t src, uint32_t dst, bool relu)
        : nSize(n), mSize(m), srcStride(src), dstStride(dst), reluEn(relu) {}
    FixpipeParamsV220(uint16_t n, uint16_t m, uint16_t src, uint32_t dst, bool relu, QuantMode_t quant,
                      int64_t scale, uint16_t matrices, uint16_t src_matrix, uint16_t dst_matrix,
                      uint8_t unit_flag, bool splits = false)
        : nSize(n),
          mSize(m),
          srcStride(src),
          dstStride(dst),
          quantPre(quant),
          deqScalar(scale),
          ndNum(matrices),
          srcNdStride(src_matrix),
          dstNdStride(dst_matrix),
          reluEn(relu),
          unitFlag(unit_flag),
          isChannelSplit(splits) {}
};
using FixpipeParamsM300 = FixpipeParamsV220;
using FixpipeParamsM310 = FixpipeParamsV220;

struct DataCopyCO12DstParams {
    uint8_t sid = 0;
    uint16_t nSize = 0, mSize = 0;
    uint32_t dstStride = 0;
    uint16_t srcStride = 0;
    uint8_t unitFlag = 0, clipReluPre = 0, eltWiseOp = 0;
    QuantMode_t quantPre = QuantMode_t::NoQuant;
    uint8_t reluPre = 0;
    bool channelSplit = false, nz2ndEn = false;
    DataCopyCO12DstParams() {}
    DataCopyCO12DstParams(uint16_t n, uint16_t m, uint32_t dst, uint16_t src, QuantMode_t quant, uint8_t relu,
                          bool splits, bool to_rows)
        : nSize(n),
          mSize(m),
          dstStride(dst),
          srcStride(src),
          quantPre(quant),
          reluPre(relu),
          channelSplit(splits),
          nz2ndEn(to_rows) {}
};

#if __NPU_ARCH__ == 2201

struct QuantParams {
    QuantMode_t quantPre;
    uint64_t deqScalar;
    QuantParams(QuantMode_t quant = QuantMode_t::NoQuant, uint64_t scale = 0)
        : quantPre(quant), deqScalar(scale) {}
};

struct Nz2NdParams {
    bool nz2ndEn = false;
    uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0, originalNSize = 0;
    Nz2NdParams() {}
    Nz2NdParams(bool to_rows, uint16_t matrices, uint16_t src_matrix, uint16_t dst_matrix, uint16_t n)
        : nz2ndEn(to_rows),
          ndNum(matrices),
          srcNdStride(src_matrix),
          dstNdStride(dst_matrix),
          originalNSize(n) {}
};

// The older form, which counts bursts of 16 columns and the gaps between them.
template <typename T = int32_t>
struct FixpipeParams {
    uint16_t cburstNum = 1, burstLen = 1;
    uint32_t dstStride = 0;
    uint16_t srcStride = 0;
    QuantParams quantParams;
    bool reluEn = false;
    Nz2NdParams nz2ndParams;
    uint8_t unitFlag = 0;
    FixpipeParams() {}
    FixpipeParams(uint16_t bursts, uint16_t length, uint16_t src_gap, uint32_t dst_gap)
        : cburstNum(bursts), burstLen(length), dstStride(dst_gap), srcStride(src_gap) {}
};

#else

struct Nz2NdParams {
    uint16_t ndNum = 1, srcNdStride = 0;
    uint32_t dstNdStride = 0;
    Nz2NdParams() {}
    Nz2NdParams(uint16_t matrices, uint16_t src_matrix, uint32_t dst_matrix)
        : ndNum(matrices), srcNdStride(src_matrix), dstNdStride(dst_matrix) {}
};

#endif

struct Nz2DnParams {
    uint16_t dnNum = 1, srcNzMatrixStride = 0;
    uint32_t dstDnMatrixStride = 0;
    uint16_t srcNzC0Stride = 0;
    Nz2DnParams() {}
    Nz2DnParams(uint16_t matrices, uint16_t src_matrix, uint32_t dst_matrix, uint16_t src_row)
        : dnNum(matrices),
          srcNzMatrixStride(src_matrix),
          dstDnMatrixStride(dst_matrix),
          srcNzC0Stride(src_row) {}
};

template <CO2Layout format>
struct TransformParams {
    using PARAMS =
        std::conditional_t<format == CO2Layout::NZ, uint8_t,
                           std::conditional_t<format == CO2Layout::ROW_MAJOR, Nz2NdParams, Nz2DnParams>>;
};

enum class ReluMode : uint8_t { NO_RELU, NORMAL_RELU, SCALAR_RELU, VECTOR_RELU };
enum class ClipReluMode : uint8_t { NOCLIP_RELU, CLIP_RELU };

// The 950 reads none of the first four fields.
template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsArch3510 {
    ReluMode preReluMode = ReluMode::NO_RELU;
    ClipReluMode preClipReluMode = ClipReluMode::NOCLIP_RELU;
    uint64_t reluScalar = 0, vectorRelu = 0;
    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    QuantMode_t quantPre = QuantMode_t::NoQuant;
    uint64_t deqScalar = 0;
    bool reluEn = false;
    uint8_t unitFlag = 0, dualDstCtl = 0;
    bool subBlockId = false;
    typename TransformParams<format>::PARAMS params{};
    bool isChannelSplit = false;
    FixpipeParamsArch3510() {}
    FixpipeParamsArch3510(uint16_t n, uint16_t m, uint16_t src, uint32_t dst)
        : nSize(n), mSize(m), srcStride(src), dstStride(dst) {}
};
template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsC310 : FixpipeParamsArch3510<format> {
    using FixpipeParamsArch3510<format>::FixpipeParamsArch3510;
};

}  // namespace AscendC
