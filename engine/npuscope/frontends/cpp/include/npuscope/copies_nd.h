// The 950's copies of up to five dimensions (NDDMA). The machine gets pieces of two.
#pragma once

#include "npuscope/copies.h"

namespace npuscope {

// Strides count elements.
struct Axis {
    int64_t size, src_stride, dst_stride;
};

struct Box {
    static constexpr int MOST_AXES = 5;
    Axis axes[MOST_AXES];
    int rank = 0;

    // `record` has the operation, and where the box starts on both sides.
    void issue(Record record, int64_t element_bytes) {
        if (find([](Axis axis) { return !axis.size; }) >= 0) return;
        while (join_two()) {}
        int first = find([](Axis axis) { return axis.src_stride == 1 && axis.dst_stride == 1; });
        int64_t run = take(first).size;
        // Bursts that follow one another in the UB are quicker to check, unless there are only a few.
        int next = find([=](Axis axis) { return axis.dst_stride == run && axis.size >= 16; });
        Axis bursts = take(next < 0 ? longest() : next);
        record.span = int64_t(Span::WIDE_BURSTS), record.bursts = bursts.size,
        record.length = run * element_bytes;
        record.src_gap = bursts.src_stride * element_bytes,
        record.dst_gap = bursts.dst_stride * element_bytes;
        issue_from(rank - 1, record, element_bytes);
    }

private:
    template <typename Test>
    int find(Test holds) const {
        for (int at = 0; at < rank; ++at) {
            if (holds(axes[at])) return at;
        }
        return -1;
    }
    int longest() const {
        int best = rank - 1;
        for (int at = 0; at < rank; ++at) best = axes[at].size > axes[best].size ? at : best;
        return best;
    }
    Axis take(int at) {
        if (at < 0) return {1, 1, 1};
        Axis taken = axes[at];
        for (--rank; at < rank; ++at) axes[at] = axes[at + 1];
        return taken;
    }
    bool join_two() {
        if (int single = find([](Axis axis) { return axis.size == 1; }); single >= 0)
            return take(single), true;
        for (int inner = 0; inner < rank; ++inner) {
            Axis axis = axes[inner];
            int outer = find([=](Axis other) {
                return other.src_stride == axis.src_stride * axis.size &&
                       other.dst_stride == axis.dst_stride * axis.size;
            });
            if (outer >= 0 && outer != inner) return axes[inner].size *= axes[outer].size, take(outer), true;
        }
        return false;
    }
    void issue_from(int at, Record& record, int64_t element_bytes) const {
        if (at < 0) return record.issue(), void(record.with(Option::CONTINUED));
        bool is_local = record.op == int64_t(Op::MOVE_PIECE);
        Address dst{record.dst}, src{record.src0};
        int64_t global = record.address;
        for (int64_t index = 0; index < axes[at].size; ++index) {
            int64_t from = index * axes[at].src_stride * element_bytes;
            record.dst = dst.moved(index * axes[at].dst_stride * element_bytes).word;
            record.src0 = is_local ? src.moved(from).word : 0, record.address = global ? global + from : 0;
            issue_from(at - 1, record, element_bytes);
        }
    }
};

}  // namespace npuscope

namespace AscendC {

struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xFFFF;
    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad, loopRpSize = unsetPad;
    bool ascOptimize = false;
};
using MultiCopyConfig = NdDmaConfig;
constexpr NdDmaConfig kDefaultNdDmaConfig, kDefaultMultiCopyConfig;

template <uint8_t rank>
struct MultiCopyLoopInfo {
    static_assert(rank >= 1 && rank <= npuscope::Box::MOST_AXES,
                  NPUSCOPE_TR("A copy has 1 to 5 dimensions."));
    uint64_t loopSrcStride[rank] = {};
    uint32_t loopDstStride[rank] = {}, loopSize[rank] = {};
    uint8_t loopLpSize[rank] = {}, loopRpSize[rank] = {};
};
template <typename T, uint8_t rank>
struct MultiCopyParams {
    MultiCopyLoopInfo<rank> loopInfo;
    T constantValue;
};
template <uint8_t rank>
using NdDmaLoopInfo = MultiCopyLoopInfo<rank>;
template <typename T, uint8_t rank>
using NdDmaParams = MultiCopyParams<T, rank>;

}  // namespace AscendC

namespace npuscope {

// Each axis has its data, its left padding and its right padding, and each choice of those is a box.
template <typename T, uint8_t rank>
void copy_boxes(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const AscendC::MultiCopyParams<T, rank>& params,
                const AscendC::NdDmaConfig& config) {
    const auto& loops = params.loopInfo;
    int boxes = 1;
    bool is_started = false;
    for (int axis = 0; axis < rank; ++axis) boxes *= loops.loopSize[axis] ? 3 : 0;
    for (int number = 0; number < boxes; ++number) {
        Box box;
        bool fills = number && !config.isNearestValueMode;
        int64_t from = 0, to = 0;
        for (int axis = 0, rest = number; axis < rank; ++axis, rest /= 3) {
            int64_t left = config.loopLpSize == config.unsetPad ? loops.loopLpSize[axis] : config.loopLpSize;
            int64_t right = config.loopRpSize == config.unsetPad ? loops.loopRpSize[axis] : config.loopRpSize;
            int64_t size = loops.loopSize[axis], part = rest % 3;
            int64_t src_stride = loops.loopSrcStride[axis], dst_stride = loops.loopDstStride[axis];
            int64_t length = part == 0 ? size : part == 1 ? left : right;
            if (!length) break;
            box.axes[box.rank++] = {length, fills ? dst_stride : part ? 0 : src_stride, dst_stride};
            from += part == 2 ? (size - 1) * src_stride : 0;
            to += (part == 0 ? left : part == 1 ? 0 : left + size) * dst_stride;
        }
        if (box.rank < rank) continue;
        auto record = typed<T>(fills ? Op::PAD_PIECE : Op::LOAD_PIECE).on(dst[to].address);
        if (fills) record.scalar(params.constantValue);
        else record.pointing(src.GetPhyAddr(from)).with(Option::BYPASS_L2, src.bypasses_reads);
        box.issue(record.with(Option::CONTINUED, is_started), sizeof(T));
        is_started = true;
    }
}

}  // namespace npuscope

namespace AscendC {

template <typename T, uint8_t rank, const NdDmaConfig& config = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const MultiCopyParams<T, rank>& params) {
    npuscope::copy_boxes(dst, src, params, config);
}

}  // namespace AscendC
