// Sorting, in descending order. Its results are 8-byte pairs of a score and an index.
#pragma once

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
    int64_t validBit = 0, repeatTimes = 1;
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
void Sort32(NPUSCOPE_DST_SRC, const LocalTensor<uint32_t>& indices, int64_t repeats, NPUSCOPE_HERE) {
    NPUSCOPE_RECORD(T, SORT32).on(dst.address, src.address, indices.address).counted(32 * repeats).issue();
}

// These chips sort the scores as they are, so Huawei's call reads neither of the last two.
template <typename T>
void Concat(LocalTensor<T>& joined, const LocalTensor<T>& src, const LocalTensor<T>&, int64_t) {
    joined = src;
}

template <typename T, bool isFullSort>
void Sort(NPUSCOPE_DST_SRC, const LocalTensor<uint32_t>& indices, const LocalTensor<T>& work, int64_t repeats,
          NPUSCOPE_HERE) {
    auto record = npuscope::typed<T>(at, isFullSort ? npuscope::Op::SORT : npuscope::Op::SORT32);
    npuscope::Scratch scratch(work.template ReinterpretCast<uint8_t>());
    scratch.bytes =
        isFullSort ? 32 * repeats * npuscope::PAIR : 0;  // a copy of every pair, whatever its size
    scratch.issue(record.on(dst.address, src.address, indices.address).counted(32 * repeats));
}

template <typename T>
void Extract(const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices, const LocalTensor<T>& pairs,
             int64_t repeats, NPUSCOPE_HERE) {
    uint64_t kept;
    GatherMask(scores, pairs, sizeof(T) == 2 ? 3 : 1, false, 0, {1, repeats, 8, 0}, kept, at);
    PipeBarrier<PIPE_V>(at);
    GatherMask(indices, pairs.template ReinterpretCast<uint32_t>(), 2, false, 0, {1, repeats, 8, 0}, kept,
               at);
}

// The lists join the destination one at a time.
template <typename T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params,
             NPUSCOPE_HERE) {
    if (params.ifExhaustedSuspension) {
        npuscope_trap(at.line, "misuse",
                      NPUSCOPE_TR("npuscope does not have the MrgSort that stops when a list runs out."));
    }
    if (params.validBit != 3 && params.validBit != 7 && params.validBit != 15) {
        npuscope_trap(at.line, "misuse",
                      NPUSCOPE_TR("MrgSort's validBit is 3, 7 or 15, for two, three or four lists."));
    }
    const int64_t lists[] = {src.src1.address, src.src2.address, src.src3.address, src.src4.address};
    for (int64_t repeat = 0, skipped = 0; repeat < params.repeatTimes; ++repeat) {
        int64_t merged = params.elementLengths[0];
        for (int list = 1; list < MRG_SORT_ELEMENT_LEN && params.validBit >> list & 1; ++list) {
            if (list > 1) PipeBarrier<PIPE_V>(at);
            auto record = NPUSCOPE_RECORD(T, MRG_SORT).counted(merged);
            record.on(dst.address + skipped, (list > 1 ? dst.address : lists[0]) + skipped,
                      lists[list] + skipped);
            record.set(&npuscope::Call::length, params.elementLengths[list]).issue();
            merged += params.elementLengths[list];
        }
        skipped += merged * npuscope::PAIR;
    }
}
// Only the form that stops reports how far it got.
template <typename T, bool stops = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const uint16_t* lengths, uint32_t*,
             int64_t valid, int64_t repeats, NPUSCOPE_HERE) {
    MrgSort(dst, src, MrgSort4Info(lengths, stops, valid, repeats), at);
}

}  // namespace AscendC
