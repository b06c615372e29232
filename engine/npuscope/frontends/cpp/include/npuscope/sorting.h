// Sorting, in descending order. Its results are 8-byte pairs of a score and an index.
#pragma once

#include "npuscope/gathers.h"

namespace AscendC {

constexpr int32_t MRG_SORT_ELEMENT_LEN = 4;

template <typename T>
struct MrgSortSrcList {
    LocalTensor<T> src1, src2, src3, src4;
    MrgSortSrcList() {}
    MrgSortSrcList(LocalTensor<T> a, LocalTensor<T> b, LocalTensor<T> c, LocalTensor<T> d)
        : src1(a), src2(b), src3(c), src4(d) {}
};

struct MrgSort4Info {
    uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    int32_t repeatTimes = 1;
    MrgSort4Info() {}
    MrgSort4Info(const uint16_t* lengths, bool stops, int64_t valid, int64_t times)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(stops),
          validBit(valid),
          repeatTimes(times) {}
};

template <typename T>
constexpr uint32_t GetSortLen(uint32_t scores) {
    return scores * npuscope::PAIR / sizeof(T);
}
template <typename T>
constexpr uint32_t GetSortOffset(uint32_t scores) {
    return GetSortLen<T>(scores);
}

template <typename T>
void Sort32(NPUSCOPE_ONE_SOURCE, const LocalTensor<uint32_t>& indices, int64_t repeats) {
    NPUSCOPE_RECORD(T, SORT32).on(dst.address, src.address, indices.address).counted(32 * repeats).issue();
}

// These chips sort the scores as they are, so Huawei's call reads neither of the last two.
template <typename T>
void Concat(LocalTensor<T>& joined, const LocalTensor<T>& src, const LocalTensor<T>&, int64_t) {
    joined = src;
}

template <typename T, bool isFullSort>
void Sort(NPUSCOPE_ONE_SOURCE, const LocalTensor<uint32_t>& indices, const LocalTensor<T>& work,
          int64_t repeats) {
    auto record = npuscope::typed<T>(isFullSort ? npuscope::Op::SORT : npuscope::Op::SORT32);
    record.on(dst.address, src.address, indices.address, work.address).counted(32 * repeats);
    // The scratch gets a copy of every pair, whatever its size.
    record.set(&npuscope::Call::dst_gap, isFullSort ? 32 * repeats * npuscope::PAIR : 0)
        .with(npuscope::Option::SCRATCH)
        .issue();
}

template <typename T>
void Extract(const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices, const LocalTensor<T>& pairs,
             int64_t repeats) {
    uint64_t kept;
    GatherMask(scores, pairs, sizeof(T) == 2 ? 3 : 1, false, 0, {1, repeats, 8, 0}, kept);
    PipeBarrier<PIPE_V>();
    GatherMask(indices, pairs.template ReinterpretCast<uint32_t>(), 2, false, 0, {1, repeats, 8, 0}, kept);
}

}  // namespace AscendC

namespace npuscope {

// Orders scores as the machine does.
template <typename T>
int64_t rank_at(int64_t address) {
    using Bits = std::conditional_t<sizeof(T) == 2, int16_t, int32_t>;
    Bits bits = peek<Bits>(address);
    return bits < 0 ? -(bits & std::numeric_limits<Bits>::max()) : bits;
}

// Shortens the lists to what a merge takes from each before one of them runs out.
template <typename T>
void stop_at_first_end(const Address* lists, int64_t* lengths, int count) {
    auto last_of = [&](int list) { return rank_at<T>(lists[list] + (lengths[list] - 1) * PAIR); };
    int first = -1;
    for (int list = 0; list < count; ++list) {
        if (lengths[list] && (first < 0 || last_of(list) > last_of(first))) first = list;
    }
    int64_t last = first < 0 ? 0 : last_of(first);
    for (int list = 0; list < count; ++list) {
        // Of equal scores, that of the earlier list goes first.
        int64_t taken = 0, least = last + (list > first);
        while (taken < lengths[list] && (list == first || rank_at<T>(lists[list] + taken * PAIR) >= least))
            ++taken;
        lengths[list] = taken;
    }
}

}  // namespace npuscope

namespace AscendC {

// The lists join the destination one at a time.
template <typename T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params) {
    if (params.validBit != 3 && params.validBit != 7 && params.validBit != 15)
        npuscope_trap("misuse",
                      NPUSCOPE_TR("MrgSort's validBit is 3, 7 or 15, for two, three or four lists."));
    const npuscope::Address lists[] = {src.src1.address, src.src2.address, src.src3.address,
                                       src.src4.address};
    int64_t lengths[MRG_SORT_ELEMENT_LEN] = {}, count = __builtin_popcount(params.validBit);
    for (int list = 0; list < count; ++list) lengths[list] = params.elementLengths[list];
    int repeats = uint8_t(params.repeatTimes);
    if (params.ifExhaustedSuspension) {
        npuscope::stop_at_first_end<PrimT<T>>(lists, lengths, count);
        npuscope::modes().merged = lengths[0] | lengths[1] << 16 | lengths[2] << 32 | lengths[3] << 48;
        repeats = repeats > 0;
    }
    for (int64_t repeat = 0, skipped = 0; repeat < repeats; ++repeat) {
        int64_t merged = lengths[0];
        for (int list = 1; list < count; merged += lengths[list++]) {
            if (list > 1) PipeBarrier<PIPE_V>();
            auto record =
                NPUSCOPE_RECORD(T, MRG_SORT).counted(merged).with(npuscope::Option::CONTINUED, list > 1);
            record.on(dst.address.moved(skipped), (list > 1 ? dst.address : lists[0]).moved(skipped),
                      lists[list].moved(skipped));
            record.set(&npuscope::Call::length, lengths[list]).issue();
        }
        skipped += merged * npuscope::PAIR;
    }
}

inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth) {
    int64_t taken = npuscope::modes().merged;
    first = taken, second = taken >> 16, third = taken >> 32, fourth = taken >> 48;
}

// Only the form that stops reports how far it got.
template <typename T, bool stops = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const uint16_t* lengths,
             uint32_t* taken, int64_t valid, int64_t repeats) {
    MrgSort(dst, src, MrgSort4Info(lengths, stops, valid, repeats));
    for (int list = 0; stops && list < MRG_SORT_ELEMENT_LEN; ++list)
        taken[list] = uint16_t(npuscope::modes().merged >> 16 * list);
}

}  // namespace AscendC
