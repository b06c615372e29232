// Sorts and transposes as the compiler names them, on both chips.
#pragma once

#include "npuscope/sorting.h"
#include "npuscope/transposes.h"

template <typename T>
void vtranspose(T* dst, const T* src) {
    Transpose(npuscope::tensor_at(dst), npuscope::tensor_at(src));
}

// Each has eight of the sixteen blocks of a scatter_vnchwconv. The next one has the others.
enum ub_addr8_t { VA0, VA1, VA2, VA3, VA4, VA5, VA6, VA7 };
inline void set_va_reg_sb(ub_addr8_t which, const uint64_t* blocks) {
    for (int index = 0; index < 8; ++index)
        npuscope::modes().address_lists[8 * which + index] = blocks[index];
}
#define NPUSCOPE_DEFINE(bits)                                                                            \
    inline void scatter_vnchwconv_b##bits(ub_addr8_t dst, ub_addr8_t src, int64_t repeats,               \
                                          int64_t dst_repeat, int64_t src_repeat, bool dst_high = false, \
                                          bool src_high = false) {                                       \
        const uint64_t* lists = npuscope::modes().address_lists;                                         \
        npuscope::trans_data<uint##bits##_t>(lists + 8 * (dst & 6), lists + 8 * (src & 6),               \
                                             {dst_high, src_high, repeats, dst_repeat, src_repeat});     \
    }
NPUSCOPE_DEFINE(8)
NPUSCOPE_DEFINE(16)
NPUSCOPE_DEFINE(32)
#undef NPUSCOPE_DEFINE

template <typename T>
void vbitsort(T* dst, const T* scores, const uint32_t* indices, int64_t repeats) {
    Sort32(npuscope::tensor_at(dst), npuscope::tensor_at(scores), npuscope::tensor_at(indices), repeats);
}
// The repeats are in the top byte.
template <typename T>
void vbs(T* dst, const T* scores, const uint32_t* indices, uint64_t word) {
    vbitsort(dst, scores, indices, word >> 56);
}
template <typename T>
void vmrgsort4(T* dst, T* const* lists, uint8_t repeats, uint16_t first, uint16_t second, uint16_t third,
               uint16_t fourth, bool stops, uint8_t valid) {
    using npuscope::tensor_at;
    const uint16_t lengths[] = {first, second, third, fourth};
    AscendC::MrgSortSrcList<T> sources(tensor_at(lists[0]), tensor_at(lists[1]), tensor_at(lists[2]),
                                       tensor_at(lists[3]));
    MrgSort(tensor_at(dst), sources, AscendC::MrgSort4Info(lengths, stops, valid, repeats));
}
// `lengths` has 16 bits a list. `word` has the repeats, the valid lists from bit 8, and at bit 12 whether to
// stop.
template <typename T>
void vmrgsort4(T* dst, T* const* lists, uint64_t lengths, uint64_t word) {
    vmrgsort4(dst, lists, word, lengths, lengths >> 16, lengths >> 32, lengths >> 48, word >> 12 & 1, word >> 8 & 15);
}
