// Gathers, Brcb, and the interpolation that is built from them.
#pragma once

#include "npuscope/elementwise.h"

namespace npuscope {

inline uint64_t gather_mask(Record& record, bool counts, int64_t mask,
                            const AscendC::GatherMaskParams& params) {
    record.counted(mask).with(Option::REDUCE_MODE, counts);
    record.set(&Call::repeats, NPUSCOPE_GIVEN(params, repeatTimes));
    record.block_strides(0, NPUSCOPE_GIVEN(params, src0BlockStride));
    record.repeat_strides(0, NPUSCOPE_GIVEN(params, src0RepeatStride),
                          NPUSCOPE_GIVEN(params, src1RepeatStride));
    return record.issue().value;
}

}  // namespace npuscope

namespace AscendC {

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
            int64_t base, int64_t count) {
    auto record = NPUSCOPE_RECORD(T, GATHER).on(dst.address, src.address, offsets.address);
    record.set(&npuscope::Call::length, base).counted(count).issue();
}
template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
            int64_t base, npuscope::Mask mask, int64_t repeats, int64_t dstRepStride) {
    auto record = NPUSCOPE_RECORD(T, GATHER).on(dst.address, src.address, offsets.address);
    record.set(&npuscope::Call::length, base).masked(mask, repeats).repeat_strides(dstRepStride).issue();
}

// Neither chip reads it.
enum class GatherMaskMode { VERSION_V1, VERSION_V2 };
constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;

// The 910B takes the width of the lanes from the pattern.
template <typename T, typename U, GatherMaskMode = GatherMaskMode::VERSION_V2>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern,
                bool reduceMode, int64_t mask, const GatherMaskParams& params, uint64_t& kept) {
    static_assert(sizeof(PrimT<T>) == sizeof(PrimT<U>) || (__NPU_ARCH__ == 2201 && sizeof(U) > 1),
                  NPUSCOPE_TR("GatherMask needs a pattern whose elements are as wide as those of src."));
    using Lane = std::conditional_t<sizeof(PrimT<T>) == sizeof(PrimT<U>), T, U>;
    auto record = NPUSCOPE_RECORD(Lane, GATHER_MASK).on(dst.address, src.address, pattern.address);
    kept = npuscope::gather_mask(record, reduceMode, mask, params);
}
template <typename T, GatherMaskMode = GatherMaskMode::VERSION_V2>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t pattern, bool reduceMode,
                int64_t mask, const GatherMaskParams& params, uint64_t& kept) {
    if (!pattern) npuscope_trap("misuse", NPUSCOPE_TR("GatherMask has the built-in patterns 1 to 7, not 0."));
    auto record = NPUSCOPE_RECORD(T, GATHER_MASK).on(dst.address, src.address).in_mode(pattern);
    kept = npuscope::gather_mask(record, reduceMode, mask, params);
}

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats,
          const BrcbRepeatParams& strides) {
    auto record =
        NPUSCOPE_RECORD(T, BRCB).on(dst.address, src.address).set(&npuscope::Call::repeats, repeats);
    record.block_strides(NPUSCOPE_GIVEN(strides, dstBlkStride));
    record.repeat_strides(NPUSCOPE_GIVEN(strides, dstRepStride)).issue();
}

struct GatherRepeatParams {
    uint16_t dstRepStride;
    uint8_t dstBlkStride;
    // The chip reads none of these.
    uint32_t blockNumber = 8;
    uint8_t src0BlkStride = 1, src1BlkStride = 1, src0RepStride = 8, src1RepStride = 8;
    bool repeatStrideMode = false, strideSizeMode = false;
    GatherRepeatParams() : GatherRepeatParams(1, 8) {}
    GatherRepeatParams(uint8_t block, uint8_t repeat) : dstRepStride(repeat), dstBlkStride(block) {}
};

template <typename T>
void Gatherb(NPUSCOPE_ONE_SOURCE, const LocalTensor<uint32_t>& offsets, int64_t repeats,
             const GatherRepeatParams& strides) {
    auto record = NPUSCOPE_RECORD(T, GATHER_BLOCKS).on(dst.address, src.address, offsets.address);
    record.span = int64_t(npuscope::Span::BURSTS), record.repeats = repeats;
    record.block_strides(strides.dstBlkStride).repeat_strides(strides.dstRepStride).issue();
}

// Gathers `across` repeats for each of `down` rows, weighs them, and sums each row's.
template <typename T, typename Lanes>
void BilinearInterpolation(NPUSCOPE_ONE_SOURCE, const LocalTensor<uint32_t>& offsets,
                           const LocalTensor<T>& weights, Lanes mask, uint8_t across, bool weighs_blocks,
                           uint16_t dstBlkStride, uint16_t row_elements, uint8_t down,
                           const LocalTensor<uint8_t>& scratch) {
    int64_t lanes = npuscope::elements_in<T>(npuscope::REPEAT), repeats = across * down;
    LocalTensor<T> terms = scratch.ReinterpretCast<T>(), spread = terms[repeats * lanes];
    Gatherb(terms, src, offsets, repeats, {});
    Brcb(spread, weights, DivCeil(repeats * (weighs_blocks ? 8 : 1), 8), {}), PipeBarrier<PIPE_V>();
    Mul(terms, spread, terms, lanes, repeats, {1, weighs_blocks, 1, 8, weighs_blocks ? 8 : 1, 8}),
        PipeBarrier<PIPE_V>();
    for (int64_t first = 0; across > 1 && first < repeats * lanes; first += across * lanes)
        Add(terms[first], terms[first + lanes], terms[first], mask, across - 1, {1, 1, 1, 0, 8, 0});
    PipeBarrier<PIPE_V>();
    Adds(dst, terms, 0, mask, down,
         {dstBlkStride, 1, npuscope::bytes_of<T>(row_elements) / npuscope::BLOCK, 8 * across});
}

}  // namespace AscendC
