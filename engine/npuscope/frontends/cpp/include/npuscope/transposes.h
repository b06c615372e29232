// Transposes.
#pragma once

#include "npuscope/copies_nd.h"

namespace npuscope {

template <typename T>
int64_t block_address(const LocalTensor<T>& tensor) {
    return tensor.address;
}
inline int64_t block_address(uint64_t pointer) { return ub_offset(pointer); }
inline int64_t block_address(const void* pointer) { return ub_offset(uint64_t(pointer)); }

template <typename T, typename List>
void trans_data(const List* dst, const List* src, const AscendC::TransDataTo5HDParams& params) {
    for (int index = 0; index < 32; ++index) {
        int64_t address = block_address(index < 16 ? dst[index] : src[index - 16]);
        address += sizeof(T) == 1 && (index < 16 ? params.dstHighHalf : params.srcHighHalf) ? BLOCK / 2 : 0;
        Record(Op::SET_ADDRESS).counted(index).set(&Call::address, address).issue();
    }
    Record record = typed<T>(Op::TRANS_DATA_TO_5HD);
    record.set(&Call::repeats, NPUSCOPE_GIVEN(params, repeatTimes));
    record.repeat_strides(NPUSCOPE_GIVEN(params, dstRepStride), NPUSCOPE_GIVEN(params, srcRepStride)).issue();
}

}  // namespace npuscope

namespace AscendC {

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
    NPUSCOPE_RECORD(T, TRANSPOSE).on(dst.address, src.address).issue();
}

constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;

template <typename T>
void TransDataTo5HD(const LocalTensor<T>* dst, const LocalTensor<T>* src,
                    const TransDataTo5HDParams& params) {
    npuscope::trans_data<T>(dst, src, params);
}
template <typename T>
void TransDataTo5HD(const uint64_t* dst, const uint64_t* src, const TransDataTo5HDParams& params) {
    npuscope::trans_data<T>(dst, src, params);
}

// The two lists are in the UB, and each entry is a byte's offset or a pointer.
template <typename T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                    const TransDataTo5HDParams& params) {
    uint64_t lists[2][NCHW_CONV_ADDR_LIST_SIZE];
    for (int index = 0; index < NCHW_CONV_ADDR_LIST_SIZE; ++index) {
        lists[0][index] = npuscope::peek<uint64_t>(dst[index].address);
        lists[1][index] = npuscope::peek<uint64_t>(src[index].address);
    }
    npuscope::trans_data<T>(lists[0], lists[1], params);
}
template <typename T>
void TransDataTo5HDImpl(T* const* dst, T* const* src, const TransDataTo5HDParams& params) {
    npuscope::trans_data<T>(dst, src, params);
}

// But for TRANSPOSE_ND2ND_B16 and the last two of the 910B, these are for the library's ConfusionTranspose.
enum class TransposeType : uint8_t {
    TRANSPOSE_TYPE_NONE,
    TRANSPOSE_NZ2ND_0213,
    TRANSPOSE_NZ2NZ_0213,
    TRANSPOSE_NZ2NZ_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITHOUT_N,
    TRANSPOSE_NZ2NZ_012_WITHOUT_N,
    TRANSPOSE_ND2ND_ONLY,
    TRANSPOSE_ND_UB_GM,
    TRANSPOSE_GRAD_ND_UB_GM,
    TRANSPOSE_ND2ND_B16,
    TRANSPOSE_NCHW2NHWC,
    TRANSPOSE_NHWC2NCHW,
    TRANSPOSE_ND2ND_021,
    TRANSPOSE_ND2ND_102,
    TRANSPOSE_ND2ND_210,
    TRANSPOSE_ND2NZ_WITH_INTLV
};

struct TransposeParamsExt {
    uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
    constexpr TransposeParamsExt() = default;
    constexpr TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
        : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}
};

// Huawei goes through the scratch. Here the elements move directly, and their time is an estimate.
template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&,
               const TransposeParamsExt& params) {
    TransposeType type = params.transposeType;
    if (type == TransposeType::TRANSPOSE_TYPE_NONE) return;
    if (type == TransposeType::TRANSPOSE_ND2ND_B16) return Transpose(dst, src);
    if (type != TransposeType::TRANSPOSE_NCHW2NHWC && type != TransposeType::TRANSPOSE_NHWC2NCHW) {
        npuscope_trap("misuse", NPUSCOPE_TR("Transpose takes TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC or "
                                            "TRANSPOSE_NHWC2NCHW."));
    }
    int64_t plane = params.hSize * params.wSize, image = plane * params.cSize;
    int64_t rows = type == TransposeType::TRANSPOSE_NCHW2NHWC ? params.cSize : plane,
            columns = rows ? image / rows : 0;
    npuscope::Box box{{{columns, 1, rows}, {rows, columns, 1}, {params.nSize, image, image}}, 3};
    box.issue(NPUSCOPE_RECORD(T, MOVE_PIECE).on(dst.address, src.address), sizeof(PrimT<T>));
}

}  // namespace AscendC
