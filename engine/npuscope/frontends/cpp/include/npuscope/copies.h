// DataCopy and DataCopyPad.
#pragma once

#include "npuscope/tensors.h"

namespace npuscope {

// The last argument of a copy, in any of its three forms.
struct Extent {
    Span span;
    int64_t count, bursts, length, src_gap, dst_gap;
    Extent(int64_t elements)
        : span(Span::COUNT), count(elements), bursts(0), length(0), src_gap(0), dst_gap(0) {}
    template <typename Params>
    Extent(Span form, const Params& params)
        : span(form),
          count(0),
          bursts(NPUSCOPE_GIVEN(params, blockCount)),
          length(NPUSCOPE_GIVEN(params, blockLen)),
          src_gap(NPUSCOPE_GIVEN(params, srcStride)),
          dst_gap(NPUSCOPE_GIVEN(params, dstStride)) {}
    Extent(const AscendC::DataCopyParams& params) : Extent(Span::BURSTS, params) {}
    Extent(const AscendC::DataCopyExtParams& params) : Extent(Span::WIDE_BURSTS, params) {}
};

inline Record copy(Site at, Op op, DType type, const Extent& extent) {
    Record record(at, op, type);
    record.span = int64_t(extent.span), record.count = extent.count, record.bursts = extent.bursts;
    record.length = extent.length, record.src_gap = extent.src_gap, record.dst_gap = extent.dst_gap;
    return record;
}

template <typename T, typename U>
Record load(Site at, Op op, const AscendC::LocalTensor<T>& dst, const AscendC::GlobalTensor<U>& src,
            Extent extent) {
    static_assert(sizeof(T) == sizeof(U), "Both tensors of a copy must have the same element type.");
    Record record = copy(at, op, dtype_of<T>(), extent);
    return record.on(dst.address).pointing(src.pointer).with(Option::BYPASS_L2, src.bypasses_reads);
}

template <typename T, typename U>
Record store(Site at, Op op, const AscendC::GlobalTensor<T>& dst, const AscendC::LocalTensor<U>& src,
             Extent extent) {
    static_assert(sizeof(T) == sizeof(U), "Both tensors of a copy must have the same element type.");
    Record record = copy(at, op, dtype_of<T>(), extent);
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
        auto record = npuscope::copy(at, npuscope::Op::MOVE, npuscope::dtype_of<T>(), extent);           \
        record.on(dst.address, src.address).issue();                                                     \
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
