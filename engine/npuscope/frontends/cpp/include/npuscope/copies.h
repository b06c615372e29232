// DataCopy and DataCopyPad.
#pragma once

#include "npuscope/sync.h"

enum pad_t { PAD_NONE };

namespace AscendC {
struct Nd2NzParams;
}

namespace npuscope {

// The last argument of a copy is a count of elements, or either struct of bursts.
template <typename T, typename Extent>
Record copy(Op op, const Extent& extent) {
    constexpr bool goes_in_pairs = is_half_byte<T> && is_small_float<T>;
    Record record(op, goes_in_pairs ? DType::UINT8 : dtype_of<T>());
    if constexpr (std::is_integral_v<Extent>) record.count = goes_in_pairs ? extent / 2 : extent;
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
Record load(Op op, const LocalTensor<T>& dst, const GlobalTensor<U>& src, const Extent& extent) {
    static_assert(sizeof(PrimT<T>) == sizeof(PrimT<U>),
                  NPUSCOPE_TR("Both tensors of a copy must have the same element type."));
    Record record = copy<T>(op, extent);
    return record.on(dst.address).pointing(src.pointer).with(Option::BYPASS_L2, src.bypasses_reads);
}

template <typename T, typename U, typename Extent>
Record store(Op op, const GlobalTensor<T>& dst, const LocalTensor<U>& src, const Extent& extent) {
    static_assert(sizeof(PrimT<T>) == sizeof(PrimT<U>),
                  NPUSCOPE_TR("Both tensors of a copy must have the same element type."));
    Record record = copy<T>(op, extent);
    return record.on(0, src.address).pointing(dst.pointer).with(Option::BYPASS_L2, dst.bypasses_writes);
}

template <typename T>
Record& padded(Record&& record, const AscendC::DataCopyPadExtParams<T>& pad) {
    record.left_pad = NPUSCOPE_GIVEN(pad, leftPadding), record.right_pad = NPUSCOPE_GIVEN(pad, rightPadding);
    return record.scalar(pad.paddingValue).with(Option::PAD, pad.isPad);
}

// On the 950, a copy to or from GM goes round the loops of SetLoopModePara.
inline void issue_copy(Record record) {
    bool loads = record.op == int64_t(Op::LOAD) || record.op == int64_t(Op::LOAD_PAD);
    if (ON_A2 || ON_CUBE || !modes().has_loops[loads]) return void(record.issue());
    const auto& [inner, outer] = modes().loops[loads];
    int64_t& local = loads ? record.dst : record.src0;
    Address first_local{local};
    int64_t first_global = record.address;
    for (int64_t pass = 0; pass < outer.size * inner.size; ++pass) {
        int64_t from = pass / inner.size * outer.src_stride + pass % inner.size * inner.src_stride;
        int64_t to = pass / inner.size * outer.dst_stride + pass % inner.size * inner.dst_stride;
        local = first_local.moved(loads ? to : from).word,
        record.address = first_global + (loads ? from : to);
        record.with(Option::CONTINUED, pass).issue();
    }
}

// A vector core asks its Cube core to fill L1, by these functions of Huawei's library: see wrapper.py.
struct Messenger {
    void (*copy)(void* dst, void* src, const AscendC::DataCopyParams&, int32_t room);
    void (*copy_to_nz)(void* dst, void* src, uint8_t element_bytes, const AscendC::Nd2NzParams&,
                       int32_t room);
    uint8_t* (*take_room)(uint32_t bytes, int32_t& room);
};
inline Messenger messenger;
inline void send_by(Messenger functions) { messenger = functions; }

// The 950 has a way of its own from UB to L1, but for a block of two cores.
#if __NPU_ARCH__ == 2201 || __MIX_CORE_AIC_RATION__ == 1
constexpr bool REACHES_L1 = false;
#else
constexpr bool REACHES_L1 = true;
#endif

inline bool goes_by_message(Address dst) {
    return !ON_CUBE && memory_of(dst) == Memory::L1 && messenger.copy;
}

template <typename T, typename Extent>
AscendC::DataCopyParams bursts_of(const Extent& extent) {
    if constexpr (std::is_integral_v<Extent>) return {1, bytes_of<T>(extent) / BLOCK, 0, 0};
    else return extent;
}

// Room in the system's workspace, for what goes from UB to L1 by way of GM.
template <typename T>
GlobalTensor<T> room_in_gm(int64_t bytes, int32_t& room) {
    GlobalTensor<T> place{{(PrimT<T>*)messenger.take_room(bytes, room)}};
    return flag_pair<AscendC::HardEvent::V_MTE3>(), place;
}

template <typename T, typename U, typename Extent>
void copy_in(const LocalTensor<T>& dst, const GlobalTensor<U>& src, const Extent& extent) {
    if (goes_by_message(dst.address))
        messenger.copy((void*)dst.GetPhyAddr(), (void*)src.pointer, bursts_of<T>(extent), -1);
    else issue_copy(load(Op::LOAD, dst, src, extent));
}

template <typename T, typename U, typename Extent>
void move(const LocalTensor<T>& dst, const LocalTensor<U>& src, const Extent& extent, int sub_block = 0) {
    if (!REACHES_L1 && goes_by_message(dst.address)) {
        AscendC::DataCopyParams all = bursts_of<T>(extent),
                                out(all.blockCount, all.blockLen, all.srcStride, all.srcStride);
        int32_t room = -1;
        GlobalTensor<U> staged = room_in_gm<U>(all.blockCount * all.blockLen * BLOCK, room);
        store(Op::STORE, staged, src, out).issue();
        return messenger.copy((void*)dst.GetPhyAddr(), (void*)staged.pointer, all, room);
    }
    // Between local memories, Huawei's header counts floats of 4 bits in pairs.
    using Counted = std::conditional_t<is_half_byte<T> && is_small_float<T>, uint8_t, T>;
    Record record = copy<Counted>(Op::MOVE, extent).on(dst.address, src.address).in_mode(sub_block);
    (memory_of(src.address) == Memory::UB ? record : record.reading<U>()).issue();
}

}  // namespace npuscope

namespace AscendC {

enum class PaddingMode : uint8_t { Normal, Compact };

enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

struct LoopModeParams {
    uint32_t loop1Size, loop2Size;
    uint64_t loop1SrcStride, loop1DstStride, loop2SrcStride, loop2DstStride;
    LoopModeParams() : LoopModeParams(0, 0, 0, 0, 0, 0) {}
    LoopModeParams(uint32_t inner, uint32_t outer, uint64_t src1, uint64_t dst1, uint64_t src2, uint64_t dst2)
        : loop1Size(inner),
          loop2Size(outer),
          loop1SrcStride(src1),
          loop1DstStride(dst1),
          loop2SrcStride(src2),
          loop2DstStride(dst2) {}
};

inline void SetLoopModePara(const LoopModeParams& params, DataCopyMVType way) {
    if (npuscope::ON_A2)
        npuscope_trap("misuse", NPUSCOPE_TR("SetLoopModePara needs an Ascend 950, such as the 950pr."));
    auto& [inner, outer] = npuscope::modes().loops[int(way)];
    inner = {params.loop1Size, int64_t(params.loop1SrcStride), int64_t(params.loop1DstStride)};
    outer = {params.loop2Size, int64_t(params.loop2SrcStride), int64_t(params.loop2DstStride)};
    npuscope::modes().has_loops[int(way)] = true;
}
inline void ResetLoopModePara(DataCopyMVType way) { npuscope::modes().has_loops[int(way)] = false; }

#define NPUSCOPE_DATA_COPY(Extent)                                                             \
    template <typename T, typename U>                                                          \
    void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<U>& src, Extent extent) {      \
        npuscope::copy_in(dst, src, extent);                                                   \
    }                                                                                          \
    template <typename T, typename U>                                                          \
    void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<U>& src, Extent extent) {      \
        npuscope::issue_copy(npuscope::store(npuscope::Op::STORE, dst, src, extent));          \
    }                                                                                          \
    template <typename T>                                                                      \
    void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, Extent extent) {       \
        npuscope::move(dst, src, extent);                                                      \
    }                                                                                          \
    template <typename T, uint8_t subBlockId = 0>                                              \
    void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, Extent extent) { \
        npuscope::move(dst, src, extent, subBlockId);                                          \
    }
NPUSCOPE_DATA_COPY(int64_t)
NPUSCOPE_DATA_COPY(const DataCopyParams&)
#undef NPUSCOPE_DATA_COPY

// On its way to the bias table, a bias may widen.
template <typename T, typename U, std::enable_if_t<!std::is_same_v<T, U>, int> = 0>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params) {
    npuscope::move(dst, src, params);
}

// Only older chips read these.
enum class BlockMode : uint8_t {
    BLOCK_MODE_NORMAL, BLOCK_MODE_MATRIX, BLOCK_MODE_VECTOR, BLOCK_MODE_SMALL_CHANNEL, BLOCK_MODE_DEPTHWISE
};
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };
struct DataCopyEnhancedParams {
    BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
    DeqScale deqScale = DeqScale::DEQ_NONE;
    uint64_t deqValue = 0;
    uint8_t sidStoreMode = 0;
    bool isRelu = false;
    pad_t padMode = PAD_NONE;
    uint64_t padValue = 0, deqTensorAddr = 0;
};
template <typename T, template <typename> class Target, template <typename> class Source>
void DataCopy(const Target<T>& dst, const Source<T>& src, const DataCopyParams& params, const DataCopyEnhancedParams&) {
    DataCopy(dst, src, params);
}

#define NPUSCOPE_DATA_COPY_PAD(Params, Pad)                                                                  \
    template <typename T, PaddingMode mode = PaddingMode::Normal, typename U>                                \
    void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<U>& src, const Params& params,            \
                     const Pad& pad) {                                                                       \
        npuscope::issue_copy(npuscope::padded(npuscope::load(npuscope::Op::LOAD_PAD, dst, src, params), pad) \
                                 .with(npuscope::Option::COMPACT, mode == PaddingMode::Compact));            \
    }                                                                                                        \
    template <typename T, PaddingMode mode = PaddingMode::Normal>                                            \
    void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& params) {          \
        npuscope::issue_copy(npuscope::store(npuscope::Op::STORE_PAD, dst, src, params)                      \
                                 .with(npuscope::Option::COMPACT, mode == PaddingMode::Compact));            \
    }
NPUSCOPE_DATA_COPY_PAD(DataCopyParams, DataCopyPadParams)
NPUSCOPE_DATA_COPY_PAD(DataCopyExtParams, DataCopyPadExtParams<PrimT<T>>)
#undef NPUSCOPE_DATA_COPY_PAD

// Huawei's own layer below DataCopyPad, which some operators call.
template <typename T, typename Params, typename Pad>
void DataCopyPadGm2UBImpl(T* dst, T* src, const Params& params, const Pad& pad) {
    DataCopyPad(npuscope::tensor_at(dst), GlobalTensor<T>{src}, params, pad);
}
template <typename T, typename Params = DataCopyExtParams>
void DataCopyPadUB2GMImpl(T* dst, T* src, const Params& params) {
    DataCopyPad(GlobalTensor<T>{dst}, npuscope::tensor_at(src), params);
}
template <typename T>
void DataCopyGM2UBImpl(T* dst, T* src, const DataCopyParams& params) {
    DataCopy(npuscope::tensor_at(dst), GlobalTensor<T>{src}, params);
}
template <typename T>
void DataCopyUB2GMImpl(T* dst, T* src, const DataCopyParams& params) {
    DataCopy(GlobalTensor<T>{dst}, npuscope::tensor_at(src), params);
}

}  // namespace AscendC
