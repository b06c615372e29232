// DataCopy and DataCopyPad.
#pragma once

#include "npuscope/tensors.h"

namespace npuscope {

// The last argument of a copy is a count of elements, or either struct of bursts.
template <typename T, typename Extent>
Record copy(Site at, Op op, const Extent& extent) {
    Record record = typed<T>(at, op);
    if constexpr (std::is_integral_v<Extent>) record.count = extent;
    else {
        bool is_wide = std::is_same_v<Extent, AscendC::DataCopyExtParams>;
        record.span = int64_t(is_wide ? Span::WIDE_BURSTS : Span::BURSTS);
        record.bursts = NPUSCOPE_GIVEN(extent, blockCount), record.length = NPUSCOPE_GIVEN(extent, blockLen);
        record.src_gap = NPUSCOPE_GIVEN(extent, srcStride);
        record.dst_gap = NPUSCOPE_GIVEN(extent, dstStride);
    }
    return record;
}

template <typename T, typename U, typename Extent>
Record load(Site at, Op op, const LocalTensor<T>& dst, const GlobalTensor<U>& src, const Extent& extent) {
    static_assert(sizeof(T) == sizeof(U),
                  NPUSCOPE_TR("Both tensors of a copy must have the same element type."));
    Record record = copy<T>(at, op, extent);
    return record.on(dst.address).pointing(src.pointer).with(Option::BYPASS_L2, src.bypasses_reads);
}

template <typename T, typename U, typename Extent>
Record store(Site at, Op op, const GlobalTensor<T>& dst, const LocalTensor<U>& src, const Extent& extent) {
    static_assert(sizeof(T) == sizeof(U),
                  NPUSCOPE_TR("Both tensors of a copy must have the same element type."));
    Record record = copy<T>(at, op, extent);
    return record.on(0, src.address).pointing(dst.pointer).with(Option::BYPASS_L2, dst.bypasses_writes);
}

template <typename T>
Record& padded(Record&& record, const AscendC::DataCopyPadExtParams<T>& pad) {
    record.left_pad = NPUSCOPE_GIVEN(pad, leftPadding), record.right_pad = NPUSCOPE_GIVEN(pad, rightPadding);
    return record.scalar(pad.paddingValue).with(Option::PAD, pad.isPad);
}

}  // namespace npuscope

namespace AscendC {

enum class PaddingMode : uint8_t { Normal, Compact };

#define NPUSCOPE_DATA_COPY(Extent)                                                                       \
    template <typename T, typename U>                                                                    \
    void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<U>& src, Extent extent, NPUSCOPE_HERE) { \
        npuscope::load(at, npuscope::Op::LOAD, dst, src, extent).issue();                                \
    }                                                                                                    \
    template <typename T, typename U>                                                                    \
    void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<U>& src, Extent extent, NPUSCOPE_HERE) { \
        npuscope::store(at, npuscope::Op::STORE, dst, src, extent).issue();                              \
    }                                                                                                    \
    template <typename T>                                                                                \
    void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, Extent extent, NPUSCOPE_HERE) {  \
        npuscope::copy<T>(at, npuscope::Op::MOVE, extent).on(dst.address, src.address).issue();          \
    }
NPUSCOPE_DATA_COPY(int64_t)
NPUSCOPE_DATA_COPY(const DataCopyParams&)
#undef NPUSCOPE_DATA_COPY

#define NPUSCOPE_DATA_COPY_PAD(Params, Pad)                                                       \
    template <typename T, PaddingMode mode = PaddingMode::Normal, typename U>                     \
    void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<U>& src, const Params& params, \
                     const Pad& pad, NPUSCOPE_HERE) {                                             \
        npuscope::padded(npuscope::load(at, npuscope::Op::LOAD_PAD, dst, src, params), pad)       \
            .with(npuscope::Option::COMPACT, mode == PaddingMode::Compact)                        \
            .issue();                                                                             \
    }                                                                                             \
    template <typename T, PaddingMode mode = PaddingMode::Normal>                                 \
    void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& params, \
                     NPUSCOPE_HERE) {                                                             \
        npuscope::store(at, npuscope::Op::STORE_PAD, dst, src, params)                            \
            .with(npuscope::Option::COMPACT, mode == PaddingMode::Compact)                        \
            .issue();                                                                             \
    }
NPUSCOPE_DATA_COPY_PAD(DataCopyParams, DataCopyPadParams)
NPUSCOPE_DATA_COPY_PAD(DataCopyExtParams, DataCopyPadExtParams<T>)
#undef NPUSCOPE_DATA_COPY_PAD

}  // namespace AscendC
