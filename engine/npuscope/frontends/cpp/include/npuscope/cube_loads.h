// LoadData and Fill, which bring matrices into L1, L0A and L0B, and the registers that they read.
#pragma once

#include "npuscope/cube_record.h"
#include "npuscope/modes.h"

namespace npuscope {

template <typename Source>
void load_2d(DType type, Address dst, const Source& src, const AscendC::LoadData2DParams& p) {
    // Only the way from GM to L1 can go backwards, and only those out of L1 can transpose.
    constexpr bool from_gm = is_global<Source>;
    bool descends = from_gm && memory_of(dst) == Memory::L1 && p.addrMode;
    bool transposes = !from_gm && type != DType::INT4 && p.ifTranspose;
    issue_on_cube(from(
        matrix(Op::LOAD_2D, type, p.startIndex, p.repeatTimes, p.srcStride, p.dstGap, transposes, descends),
        dst, src));
}

template <typename Source>
void load_2d(DType type, Address dst, const Source& src, const AscendC::LoadData2DParamsV2& p) {
    issue_on_cube(from(matrix(Op::LOAD_2D_V2, type, p.mStartPosition, p.kStartPosition, p.mStep, p.kStep,
                              p.srcStride, p.dstStride, p.ifTranspose && !is_global<Source>),
                       dst, src));
}

inline void load_scales(Address matrix_there, Address scales, const AscendC::LoadData2DMxParams& p) {
    issue_on_cube(matrix(Op::LOAD_SCALES, DType::FLOAT8_E8M0FNU, p.xStartPosition, p.yStartPosition, p.xStep,
                         p.yStep, p.srcStride, p.dstStride)
                      .on(matrix_there, scales));
}

inline void load_3d(DType type, Address dst, Address src, const AscendC::LoadData3DParamsV2Pro& p) {
    auto extent = [&](int part) { return uint16_t(p.extConfig >> 16 * part); };
    auto filter = [&](int part) { return uint8_t(p.filterConfig >> 8 * part); };
    issue_on_cube(matrix(Op::LOAD_3D, type, extent(0), extent(1), extent(2), extent(3), filter(0), filter(1),
                         filter(2) + 256 * p.filterSizeW, filter(3) + 256 * p.filterSizeH, filter(4),
                         filter(5), p.enTranspose, p.channelSize)
                      .in_mode(p.fMatrixCtrl)
                      .on(dst, src));
}

template <int bits, typename... Parts>
constexpr uint64_t packed(Parts... parts) {
    uint64_t word = 0;
    int shift = -bits;
    return ((word |= (uint64_t(parts) & ((1ull << bits) - 1)) << (shift += bits)), ...);
}

template <typename T>
AscendC::LoadData3DParamsV2Pro packed(const AscendC::LoadData3DParamsV2<T>& p) {
    return {p.channelSize,
            p.enTranspose,
            p.enSmallK,
            p.filterSizeW,
            p.filterSizeH,
            p.fMatrixCtrl,
            packed<16>(p.kExtension, p.mExtension, p.kStartPt, p.mStartPt),
            packed<8>(p.strideW, p.strideH, p.filterW, p.filterH, p.dilationFilterW, p.dilationFilterH)};
}

template <typename T>
void fill_matrix(Address dst, int64_t repeats, int64_t blocks, int64_t gap, T value) {
    issue_on_cube(matrix(Op::FILL_MATRIX, dtype_of<T>(), repeats, blocks, gap).on(dst).scalar(value));
}

}  // namespace npuscope

namespace AscendC {

inline void SetFmatrix(uint16_t l1H, uint16_t l1W, const uint8_t padList[4], const FmatrixMode& fmatrixMode) {
    using npuscope::CubeRegister, npuscope::packed;
    npuscope::set_register(
        fmatrixMode == FmatrixMode::FMATRIX_LEFT ? CubeRegister::FMATRIX : CubeRegister::FMATRIX_B,
        packed<16>(l1W, l1H) | packed<8>(padList[0], padList[1], padList[2], padList[3]) << 32);
}

// A byte is given twice, and the 950 keeps only 16 bits.
template <typename T>
void SetLoadDataPaddingValue(const T padValue) {
    uint64_t bits = npuscope::bits_of(padValue);
    if (sizeof(T) != 2 && sizeof(T) != 4) bits = npuscope::packed<8>(bits, bits);
    npuscope::set_register(npuscope::CubeRegister::PADDING, npuscope::ON_A2 ? bits : uint16_t(bits));
}

inline void SetLoadDataBoundary(uint32_t boundaryValue) {
    npuscope::set_register(npuscope::CubeRegister::L1_3D_SIZE, boundaryValue);
}

// On the 950 the register also has the stride in L0, so each LoadData sets it anew.
inline void SetLoadDataRepeat(const LoadDataRepeatParam& p) {
    uint64_t word = p.repeatStride | npuscope::packed<8>(p.repeatTime, p.repeatMode) << 16;
    if (npuscope::ON_A2) npuscope::set_register(npuscope::CubeRegister::L3D_RPT, word);
    else npuscope::modes().load_repeats = word;
}

#define NPUSCOPE_DEFINE(Source, Params)                                               \
    template <typename T>                                                             \
    void LoadData(const LocalTensor<T>& dst, const Source<T>& src, const Params& p) { \
        npuscope::load_2d(npuscope::dtype_of<T>(), dst.address, src, p);              \
    }
NPUSCOPE_DEFINE(LocalTensor, LoadData2DParams)
NPUSCOPE_DEFINE(GlobalTensor, LoadData2DParams)
NPUSCOPE_DEFINE(LocalTensor, LoadData2DParamsV2)
NPUSCOPE_DEFINE(GlobalTensor, LoadData2DParamsV2)
#undef NPUSCOPE_DEFINE

template <typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2Pro& p) {
    npuscope::load_3d(npuscope::dtype_of<T>(), dst.address, src.address, p);
}

template <typename T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG,
          typename U = PrimT<T>>
void LoadDataWithStride(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                        const LoadData3DParamsV2<U>& p) {
    if (config.isSetFMatrix) SetFmatrix(p.l1H, p.l1W, p.padList, FmatrixMode::FMATRIX_LEFT);
    if (config.isSetPadding) SetLoadDataPaddingValue(p.padValue);
    LoadData(dst, src, npuscope::packed(p));
}

template <typename T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG,
          typename U = PrimT<T>>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& p) {
    if (!npuscope::ON_A2) {
        uint64_t stride = ((p.enTranspose ? p.kExtension : p.mExtension) + 15) / 16;
        npuscope::set_register(npuscope::CubeRegister::L3D_RPT,
                               npuscope::modes().load_repeats | stride << 32);
    }
    LoadDataWithStride<T, config>(dst, src, p);
}
template <const IsResetLoad3dConfig& config>
void LoadData(const LocalTensor<bfloat16_t>& dst, const LocalTensor<bfloat16_t>& src,
              const LoadData3DParamsV2<bfloat16_t>& p) {
    LoadData<bfloat16_t, config>(dst, src, p);
}

// Neither chip's header passes addrMode on.
template <typename T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParams& p) {
    npuscope::issue_on_cube(npuscope::matrix(npuscope::Op::LOAD_TRANSPOSED, npuscope::dtype_of<T>(),
                                             p.startIndex, p.repeatTimes, p.srcStride, p.dstGap, p.dstFracGap)
                                .on(dst.address, src.address));
}

template <typename T = int8_t, typename U = uint8_t>
void LoadDataWithSparse(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& idx,
                        const LoadData2dParams& p) {
    npuscope::issue_on_cube(
        npuscope::matrix(npuscope::Op::LOAD_SPARSE, npuscope::dtype_of<T>(), p.startIndex, p.repeatTimes)
            .on(dst.address, src.address, idx.address));
}

template <typename T, typename U = PrimT<T>>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<U>& p) {
    npuscope::fill_matrix(dst.address, p.repeatTimes, p.blockNum, p.dstGap, p.initValue);
}
template <typename T, typename U = PrimT<T>>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<U>& p) {
    Fill(dst, p);
}

#if __NPU_ARCH__ != 2201

inline void SetLoadDataRepeatWithStride(const LoadDataRepeatParamWithStride& p) {
    using npuscope::packed;
    npuscope::set_register(npuscope::CubeRegister::L3D_RPT,
                           packed<16>(p.repeatStride, packed<8>(p.repeatTime, p.repeatMode), p.dstStride));
}

template <typename T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParamsV2& p) {
    npuscope::issue_on_cube(npuscope::matrix(npuscope::Op::LOAD_TRANSPOSED, npuscope::dtype_of<T>(),
                                             p.startIndex, p.repeatTimes, p.srcStride, p.dstGap, p.dstFracGap,
                                             p.srcFracGap, false, true)
                                .on(dst.address, src.address));
}

template <typename T, typename U = T>
void LoadData(const LocalTensor<U>& dst, const LocalTensor<T>& src, const LocalTensor<fp8_e8m0_t>& srcMx,
              const LoadData2DParamsV2& p, const LoadData2DMxParams& scales) {
    npuscope::load_2d(npuscope::dtype_of<T>(), dst.address, src, p);
    npuscope::load_scales(dst.address, srcMx.address, scales);
}

template <typename T, bool enableSmallC0 = false>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Dn2NzParams& p) {
    NPUSCOPE_REFUSE_IF(enableSmallC0, "enableSmallC0");
    npuscope::issue_on_cube(
        npuscope::from(npuscope::matrix(npuscope::Op::DN_TO_NZ, npuscope::dtype_in_pairs<T>(), p.dnNum,
                                        p.nValue, p.dValue, p.srcDnMatrixStride, p.srcDValue, p.dstNzC0Stride,
                                        p.dstNzNStride, p.dstNzMatrixStride),
                       dst.address, src));
}

#endif

}  // namespace AscendC
