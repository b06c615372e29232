// Copies that Huawei builds from several of DataCopyPad: of slices, and to and from the NZ format.
#pragma once

#include "npuscope/copies.h"
#include "npuscope/cube_record.h"
#include "npuscope/scalars.h"

namespace AscendC {

struct SliceInfo {
    uint32_t startIndex, endIndex, stride, burstLen, shapeValue;
    SliceInfo() : SliceInfo(0, npuscope::BLOCK - 1, 0, npuscope::BLOCK) {}
    SliceInfo(uint32_t start, uint32_t end, uint32_t gap, uint32_t blocks, uint32_t length = 0)
        : startIndex(start), endIndex(end), stride(gap), burstLen(blocks), shapeValue(length) {}
};

struct Nd2NzParams {
    template <typename Wide>
    using On950 = std::conditional_t<npuscope::ON_A2, uint16_t, Wide>;
    uint16_t ndNum, nValue;
    On950<uint32_t> dValue;
    On950<uint64_t> srcNdMatrixStride, srcDValue;
    uint16_t dstNzC0Stride, dstNzNStride;
    On950<uint32_t> dstNzMatrixStride;
    Nd2NzParams() : Nd2NzParams(0, 0, 0, 0, 0, 0, 0, 0) {}
    Nd2NzParams(int64_t matrices, int64_t rows, int64_t columns, int64_t src_matrix, int64_t src_row,
                int64_t dst_strip, int64_t dst_row, int64_t dst_matrix)
        : ndNum(matrices),
          nValue(rows),
          dValue(columns),
          srcNdMatrixStride(src_matrix),
          srcDValue(src_row),
          dstNzC0Stride(dst_strip),
          dstNzNStride(dst_row),
          dstNzMatrixStride(dst_matrix) {}
};

struct Nz2NdParamsFull {
    uint16_t ndNum, nValue, dValue, srcNdMatrixStride, srcNStride, dstDStride, dstNdMatrixStride;
    Nz2NdParamsFull() : Nz2NdParamsFull(1, 0, 0, 1, 0, 0, 1) {}
    Nz2NdParamsFull(uint16_t matrices, uint16_t rows, uint16_t columns, uint16_t src_matrix,
                    uint16_t src_strip, uint16_t dst_row, uint16_t dst_matrix)
        : ndNum(matrices),
          nValue(rows),
          dValue(columns),
          srcNdMatrixStride(src_matrix),
          srcNStride(src_strip),
          dstDStride(dst_row),
          dstNdMatrixStride(dst_matrix) {}
};

}  // namespace AscendC

namespace npuscope {

// The rows of a slice: all its axes but the first.
struct SlicedRows {
    const AscendC::SliceInfo* axes;
    AscendC::ShapeInfo shape;
    uint32_t rank;
    bool has_lengths;

    int64_t along(uint32_t axis, int64_t width = 1) const {
        const AscendC::SliceInfo& slice = axes[axis];
        return (int64_t(slice.endIndex) - slice.startIndex + 1 + slice.stride) /
               ::max(width + slice.stride, 1);
    }
    int64_t count() const {
        int64_t rows = 1;
        for (uint32_t axis = 1; axis < rank; ++axis) rows *= ::max(along(axis), 0);
        return rows;
    }
    int64_t start_of(int64_t row) const {
        int64_t start = axes[0].startIndex, pitch = 1;
        for (uint32_t axis = 1; axis < rank; row /= along(axis++)) {
            pitch *= has_lengths ? axes[axis - 1].shapeValue : shape.shape[axis - 1];
            start += pitch * (axes[axis].startIndex + row % along(axis) * (1 + axes[axis].stride));
        }
        return start;
    }
};

template <typename T, typename Target, typename Source>
void copy_slices(const Target& dst, const Source& src, const AscendC::SliceInfo* to,
                 const AscendC::SliceInfo* from, uint32_t rank) {
    constexpr bool loads = std::is_same_v<Target, LocalTensor<T>>;
    SlicedRows targets{to, dst.GetShapeInfo(), rank, from[0].shapeValue != 0};
    SlicedRows sources{from, src.GetShapeInfo(), rank, from[0].shapeValue != 0};
    if (rank < 1 || rank > AscendC::K_MAX_DIM || targets.count() != sources.count())
        npuscope_trap("misuse",
                      NPUSCOPE_TR("The two slices of a copy must have 1 to 8 axes, and as many rows."));
    int64_t length = from[0].burstLen * BLOCK, src_gap = bytes_of<T>(from[0].stride),
            dst_gap = bytes_of<T>(to[0].stride);
    (loads ? dst_gap : src_gap) /= BLOCK;
    AscendC::DataCopyExtParams params(sources.along(0, elements_in<T>(length)), length, src_gap, dst_gap, 0);
    for (int64_t row = 0; row < sources.count(); ++row) {
        if constexpr (loads) DataCopyPad(dst[targets.start_of(row)], src[sources.start_of(row)], params, {});
        else DataCopyPad(dst[targets.start_of(row)], src[sources.start_of(row)], params);
    }
}

constexpr int64_t MOST_BURSTS = 4095;

template <typename T>
Record to_nz(const AscendC::Nd2NzParams& p) {
    return matrix(Op::ND_TO_NZ, dtype_in_pairs<T>(), p.ndNum, p.nValue, p.dValue, p.srcNdMatrixStride,
                  p.srcDValue, p.dstNzC0Stride, p.dstNzNStride, p.dstNzMatrixStride);
}

template <typename T>
void copy_to_l1(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const AscendC::Nd2NzParams& p,
                int32_t room = -1) {
    if (goes_by_message(dst.address))
        messenger.copy_to_nz((void*)dst.GetPhyAddr(), (void*)src.pointer, sizeof(PrimT<T>), p, room);
    else from(to_nz<T>(p), dst.address, src).issue();
}

}  // namespace npuscope

namespace AscendC {

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const SliceInfo* to,
              const SliceInfo* from, uint32_t rank = 1) {
    npuscope::copy_slices<T>(dst, src, to, from, rank);
}
template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const SliceInfo* to,
              const SliceInfo* from, uint32_t rank = 1) {
    npuscope::copy_slices<T>(dst, src, to, from, rank);
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Nd2NzParams& params) {
    if (npuscope::REACHES_L1 || !npuscope::goes_by_message(dst.address))
        return void(npuscope::to_nz<T>(params).on(dst.address, src.address).issue());
    int32_t room = -1;
    int64_t elements = params.nValue * params.dValue;
    // Huawei's header asks for a byte of room for each element.
    GlobalTensor<T> staged = npuscope::room_in_gm<T>(elements, room);
    DataCopy(staged, src, elements), npuscope::copy_to_l1(dst, staged, params, room);
}

template <typename T, typename Params>
void DataCopyPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Params& params,
                 const Nd2NzParams& to_nz) {
    if (npuscope::ON_CUBE) return;
    if (!npuscope::goes_by_message(dst.address))
        npuscope_trap(
            "misuse",
            NPUSCOPE_TR("This copy goes by a message to the Cube core, so it needs REGIST_MATMUL_OBJ."));
    int32_t room = -1;
    GlobalTensor<T> staged = npuscope::room_in_gm<T>(to_nz.nValue * to_nz.dValue, room);
    DataCopyPad(staged, src, params), npuscope::copy_to_l1(dst, staged, to_nz, room);
}

// To the UB goes a strip of columns at a time: a block wide, or for float two. The last is filled up with
// zeros.
template <typename T, bool enableSmallC0 = false>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params) {
    NPUSCOPE_REFUSE_IF(enableSmallC0, "enableSmallC0");
    if (npuscope::memory_of(dst.address) != npuscope::Memory::UB)
        return npuscope::copy_to_l1(dst, src, params);
    constexpr int64_t size = sizeof(T), block = npuscope::BLOCK / size,
                      strip = std::is_same_v<T, float> ? 16 : block;
    for (int64_t matrix = 0; matrix < params.ndNum; ++matrix) {
        for (int64_t column = 0; column < params.dValue; column += strip) {
            int64_t width = ::min(params.dValue - column, strip), blocks = (width + block - 1) / block;
            for (int64_t row = 0; row < params.nValue; row += npuscope::MOST_BURSTS) {
                int64_t place = column / strip * params.dstNzC0Stride + row * params.dstNzNStride;
                DataCopyExtParams rows(::min(params.nValue - row, npuscope::MOST_BURSTS), width * size,
                                       (params.srcDValue - width) * size, params.dstNzNStride - blocks, 0);
                DataCopyPad(dst[matrix * params.dstNzMatrixStride + place * block],
                            src[matrix * params.srcNdMatrixStride + row * params.srcDValue + column], rows,
                            {true, 0, blocks * block - width, T()});
            }
        }
    }
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& params) {
    constexpr int64_t size = sizeof(T), strip = 16;
    for (int64_t matrix = 0; matrix < params.ndNum; ++matrix) {
        for (int64_t column = 0; column < params.dValue; column += strip) {
            int64_t width = ::min(params.dValue - column, strip);
            for (int64_t row = 0; row < params.nValue; row += npuscope::MOST_BURSTS) {
                DataCopyExtParams rows(::min(params.nValue - row, npuscope::MOST_BURSTS), width * size, 0,
                                       (params.dstDStride - width) * size, 0);
                DataCopyPad(dst[matrix * params.dstNdMatrixStride + row * params.dstDStride + column],
                            src[(matrix * params.srcNdMatrixStride * strip + row) * strip +
                                column * params.srcNStride],
                            rows);
            }
        }
    }
}

}  // namespace AscendC
