// The C API's loads and stores of the 950's registers.
#pragma once

#include "npuscope/register_intrinsics.h"

using vector_load_unalign = vector_align;
using vector_store_unalign = vector_align;
using addr_reg = vector_address;
using iter_reg = vector_address;

namespace npuscope {

// loop_indices.py gives the counters of the loops around the call, after a zero.
template <size_t loops, typename... Strides>
Offset offset_in_loops(int64_t element_bytes, const int64_t (&counters)[loops], Strides... strides) {
    static_assert(loops == 1 + sizeof...(strides),
                  NPUSCOPE_TR("An address register takes one stride for each for loop around it in its function."));
    Offset offset;
    int loop = 0;
    ((offset.step = strides * element_bytes, offset.bytes += counters[++loop] * offset.step), ...);
    return offset;
}

// A number counts elements of the pointer, but for a mask bytes.
template <typename R, typename T>
T* displaced(T* pointer, int64_t offset) {
    return past(pointer, std::is_same_v<R, Predicate> ? offset : offset * int64_t(sizeof(T)));
}
template <typename R, typename T>
T* displaced(T* pointer, Offset offset) {
    return past(pointer, offset.bytes);
}

// The number of the distribution that is this instruction, for a register of R.
template <Op op, typename R, size_t count>
constexpr int distribution_in(const Distribution (&table)[count]) {
    constexpr int bytes = op == Op::LOAD_UNPACKED4 ? 4 * sizeof(LaneOf<R>) : sizeof(LaneOf<R>);
    int number = 0;
    while (number < int(count) && (table[number].op != op || (table[number].bytes && table[number].bytes != bytes)))
        ++number;
    return number < int(count) ? number : -1;
}
template <typename Dist, int number>
constexpr Dist checked_distribution() {
    static_assert(number >= 0, NPUSCOPE_TR("This load or store does not take elements of that width."));
    return Dist(number);
}
template <Op op, typename R>
constexpr auto load_dist = checked_distribution<AscendC::Reg::LoadDist, distribution_in<op, R>(LOADS)>();
template <Op op, typename R>
constexpr auto store_dist = checked_distribution<AscendC::Reg::StoreDist, distribution_in<op, R>(STORES)>();

template <Op op, typename R>
void load_as(R& dst, const volatile void* src) {
    using AscendC::Reg::MaskDist;
    if constexpr (!std::is_same_v<R, Predicate>) load_registers<load_dist<op, R>, 1>(dst, dst, src);
    else if constexpr (op == Op::LOAD_UPSAMPLED) load_mask(MaskDist::DIST_US, dst, src);
    else if constexpr (op == Op::LOAD_DOWNSAMPLED) load_mask(MaskDist::DIST_DS, dst, src);
    else if constexpr (op == Op::LOAD_ALIGNED) load_mask(MaskDist::DIST_NORM, dst, src);
    else static_assert(!sizeof(R), NPUSCOPE_TR("This load or store does not take elements of that width."));
}

}  // namespace npuscope

#define NPUSCOPE_DEFINE(name, bytes)                                      \
    template <size_t loops, typename... Strides>                          \
    addr_reg name(const int64_t (&counters)[loops], Strides... strides) { \
        return npuscope::offset_in_loops(bytes, counters, strides...);    \
    }
NPUSCOPE_DEFINE(asc_update_addr_reg_b8, 1) NPUSCOPE_DEFINE(asc_create_iter_reg_b8, 1)
NPUSCOPE_DEFINE(asc_update_addr_reg_b16, 2) NPUSCOPE_DEFINE(asc_create_iter_reg_b16, 2)
NPUSCOPE_DEFINE(asc_update_addr_reg_b32, 4) NPUSCOPE_DEFINE(asc_create_iter_reg_b32, 4)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_REGISTER AscendC::Reg::RegTensor<T>
#define NPUSCOPE_AT(R, pointer) npuscope::displaced<R>(pointer, offset)

// `version` is the end of an old name.
#define NPUSCOPE_DEFINE(name, version, OP)                                    \
    template <typename R, typename P, typename Offset = int>                  \
    void name##version(R& dst, P* src, Offset offset = 0) {                   \
        npuscope::load_as<npuscope::Op::OP>(dst, NPUSCOPE_AT(R, src));        \
    }                                                                         \
    template <typename R, typename P>                                         \
    void name##_postupdate##version(R& dst, P*& src, int32_t offset) {        \
        name##version(dst, src), src = NPUSCOPE_AT(R, src);                   \
    }
NPUSCOPE_DEFINE(asc_loadalign, , LOAD_ALIGNED)
NPUSCOPE_DEFINE(asc_loadalign_upsample, , LOAD_UPSAMPLED)
NPUSCOPE_DEFINE(asc_loadalign_downsample, , LOAD_DOWNSAMPLED)
NPUSCOPE_DEFINE(asc_loadalign_unpack, , LOAD_UNPACKED)
NPUSCOPE_DEFINE(asc_loadalign_unpack4, , LOAD_UNPACKED4) NPUSCOPE_DEFINE(asc_loadalign_unpack, _v2, LOAD_UNPACKED4)
NPUSCOPE_DEFINE(asc_loadalign_brc_elem, , LOAD_BROADCAST) NPUSCOPE_DEFINE(asc_loadalign_brc, , LOAD_BROADCAST)
NPUSCOPE_DEFINE(asc_loadalign_brc_datablock, , LOAD_BLOCK) NPUSCOPE_DEFINE(asc_loadalign_brc, _v2, LOAD_BLOCK)
NPUSCOPE_DEFINE(asc_loadalign_brc_elem2datablock, , LOAD_TO_BLOCKS) NPUSCOPE_DEFINE(asc_loadalign_brc, _v3, LOAD_TO_BLOCKS)
#undef NPUSCOPE_DEFINE

template <typename R, typename P, typename Offset = int>
void asc_loadalign_deintlv(R& even, R& odd, P* src, Offset offset = 0) {
    npuscope::load_registers<npuscope::load_dist<npuscope::Op::LOAD_DEINTERLEAVED, R>, 2>(even, odd, NPUSCOPE_AT(R, src));
}
template <typename R, typename P>
void asc_loadalign_deintlv_postupdate(R& even, R& odd, P*& src, int32_t offset) {
    asc_loadalign_deintlv(even, odd, src), src += offset;
}

#define NPUSCOPE_BY_BLOCKS(P, MODE) <P, AscendC::Reg::DataCopyMode::DATA_BLOCK_COPY, AscendC::Reg::PostLiteral::POST_MODE_##MODE>
#define NPUSCOPE_STRIDES uint16_t block_stride, uint16_t repeat_stride, const vector_bool &mask
template <typename R, typename P>
void asc_loadalign(R& dst, P* src, NPUSCOPE_STRIDES) {
    AscendC::Reg::LoadAlign NPUSCOPE_BY_BLOCKS(P, NORMAL)(dst, src, block_stride, repeat_stride, mask);
}
template <typename R, typename P>
void asc_loadalign_postupdate(R& dst, P*& src, NPUSCOPE_STRIDES) {
    AscendC::Reg::LoadAlign NPUSCOPE_BY_BLOCKS(P, UPDATE)(dst, src, block_stride, repeat_stride, mask);
}
template <typename R, typename P>
void asc_storealign(P* dst, R& src, NPUSCOPE_STRIDES) {
    AscendC::Reg::StoreAlign NPUSCOPE_BY_BLOCKS(P, NORMAL)(dst, src, block_stride, repeat_stride, mask);
}
// Huawei's too takes this pointer by value, and so moves only its own copy.
template <typename R, typename P>
void asc_storealign_postupdate(P* dst, R& src, NPUSCOPE_STRIDES) {
    AscendC::Reg::StoreAlign NPUSCOPE_BY_BLOCKS(P, UPDATE)(dst, src, block_stride, repeat_stride, mask);
}
#undef NPUSCOPE_STRIDES
#undef NPUSCOPE_BY_BLOCKS

#define NPUSCOPE_DEFINE(name, version, OP)                                                                 \
    template <typename P, typename T>                                                                      \
    void name##version(P* dst, NPUSCOPE_REGISTER& src, const vector_bool& mask) {                          \
        npuscope::store_register<npuscope::store_dist<npuscope::Op::OP, NPUSCOPE_REGISTER>>(dst, src, mask); \
    }                                                                                                      \
    template <typename P, typename T, typename Offset>                                                     \
    void name##version(P* dst, NPUSCOPE_REGISTER& src, Offset offset, const vector_bool& mask) {           \
        name##version(NPUSCOPE_AT(T, dst), src, mask);                                                     \
    }                                                                                                      \
    template <typename P, typename T>                                                                      \
    void name##_postupdate##version(P*& dst, NPUSCOPE_REGISTER& src, int32_t offset, const vector_bool& mask) { \
        name##version(dst, src, mask), dst += offset;                                                      \
    }
NPUSCOPE_DEFINE(asc_storealign, , STORE_ALIGNED)
NPUSCOPE_DEFINE(asc_storealign_pack, , STORE_PACKED)
NPUSCOPE_DEFINE(asc_storealign_pack_quarter, , STORE_PACKED4) NPUSCOPE_DEFINE(asc_storealign_pack, _v2, STORE_PACKED4)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(name, DIST)                                                                \
    template <typename P, typename Offset = int>                                                   \
    void name(P* dst, const vector_bool& src, Offset offset = 0) {                                 \
        npuscope::store_mask(AscendC::Reg::MaskDist::DIST, NPUSCOPE_AT(vector_bool, dst), src);    \
    }                                                                                              \
    template <typename P>                                                                          \
    void name##_postupdate(P*& dst, const vector_bool& src, int32_t offset) {                      \
        name(dst, src), dst = NPUSCOPE_AT(vector_bool, dst);                                       \
    }
NPUSCOPE_DEFINE(asc_storealign, DIST_NORM)
NPUSCOPE_DEFINE(asc_storealign_pack, DIST_PACK)
#undef NPUSCOPE_DEFINE

template <typename P, typename R, typename Offset = int>
void asc_storealign_1st(P* dst, R& src, Offset offset = 0) {
    npuscope::store_register<npuscope::store_dist<npuscope::Op::STORE_FIRST, R>>(NPUSCOPE_AT(R, dst), src, {});
}
template <typename P, typename R>
void asc_storealign_1st_postupdate(P*& dst, R& src, int32_t offset) {
    asc_storealign_1st(dst, src), dst += offset;
}
template <typename P, typename R, typename Offset = int>
void asc_storealign_intlv(P* dst, R& even, R& odd, Offset offset = 0) {
    npuscope::store_registers<npuscope::store_dist<npuscope::Op::INTERLEAVE, R>>(NPUSCOPE_AT(R, dst), even, odd);
}

// These take their arguments in the order of the C++ call.
#define NPUSCOPE_DEFINE(name, Call) \
    template <typename... Arguments> void name(Arguments&&... arguments) { AscendC::Reg::Call(arguments...); }
NPUSCOPE_DEFINE(asc_load, Load) NPUSCOPE_DEFINE(asc_store, Store)
NPUSCOPE_DEFINE(asc_loadunalign_pre, LoadUnAlignPre) NPUSCOPE_DEFINE(asc_loadunalign, LoadUnAlign)
NPUSCOPE_DEFINE(asc_loadunalign_postupdate, LoadUnAlign)
NPUSCOPE_DEFINE(asc_gather, Gather) NPUSCOPE_DEFINE(asc_gather_datablock, GatherB) NPUSCOPE_DEFINE(asc_scatter, Scatter)
NPUSCOPE_DEFINE(asc_storeunalign_post_postupdate, StoreUnAlignPost)
#undef NPUSCOPE_DEFINE

template <typename R, typename P, typename I>
void asc_gather_datablock(R& dst, P&& src, I& index) {
    vector_bool all = pset_b8(PAT_ALL);
    AscendC::Reg::GatherB(dst, src, index, all);
}
template <typename T, typename P, typename I, typename M>
void asc_scatter(NPUSCOPE_REGISTER& src, P&& dst, I& index, M&& mask) {
    AscendC::Reg::Scatter(dst, src, index, mask);
}

template <typename P, typename R>
void asc_storeunalign(P* dst, vector_align& carry, R& src, uint32_t count) {
    npuscope::store_run(dst, src, carry, count);
}
template <typename Pointer, typename R, typename... Step>
void asc_storeunalign_postupdate(Pointer&& dst, vector_align& carry, R& src, Step&&... step) {
    AscendC::Reg::StoreUnAlign(dst, src, carry, step...);
}
template <typename P>
void asc_storeunalign_post(P* dst, vector_align& carry) {
    AscendC::Reg::StoreUnAlignPost(dst, carry);
}
template <typename P, typename Offset>
void asc_storeunalign_post(P* dst, vector_align& carry, Offset offset) {
    npuscope::end_run(NPUSCOPE_AT(P, dst), carry);
}

#undef NPUSCOPE_AT
#undef NPUSCOPE_REGISTER
