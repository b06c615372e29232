// The C API's calls that work on the 950's registers alone.
#pragma once

#include "npuscope/register_intrinsics.h"

#define NPUSCOPE_DEFINE(_, T) using vector_##T = AscendC::Reg::RegTensor<T>;
NPUSCOPE_REGISTER_TYPES(NPUSCOPE_DEFINE)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(bits)                                                                            \
    inline vector_bool asc_update_mask_b##bits(uint32_t& count) { return plt_b##bits(count, POST_UPDATE); } \
    inline vector_bool asc_create_mask_b##bits(AscendC::Reg::MaskPattern pattern) { return pset_b##bits(pattern); }
NPUSCOPE_DEFINE(8) NPUSCOPE_DEFINE(16) NPUSCOPE_DEFINE(32)
#undef NPUSCOPE_DEFINE

inline vector_bool asc_get_mask_spr_b16() { return AscendC::Reg::MoveMask<uint16_t>(); }
inline vector_bool asc_get_mask_spr_b32() { return AscendC::Reg::MoveMask<uint32_t>(); }
inline void asc_mem_bar(MEM_TYPE type) { mem_bar(type); }
inline void asc_clear_ar_spr() { AscendC::ClearSpr<AscendC::SpecialPurposeReg::AR>(); }
inline int64_t asc_get_ar_spr() { return AscendC::GetSpr<AscendC::SpecialPurposeReg::AR>(); }
inline int64_t asc_get_squeeze_status() { return asc_get_ar_spr(); }

// These take their arguments in the order of the C++ call.
#define NPUSCOPE_DEFINE(name, ...)               \
    template <typename... Arguments>             \
    void name(Arguments&&... arguments) {        \
        using namespace AscendC::Reg;            \
        AscendC::Reg::__VA_ARGS__(arguments...); \
    }
#define NPUSCOPE_LISTED(_, name, Call) NPUSCOPE_DEFINE(asc_##name, Call)
NPUSCOPE_OF_ONE_REGISTER(NPUSCOPE_LISTED)
NPUSCOPE_OF_TWO_OPERANDS(NPUSCOPE_LISTED)
#undef NPUSCOPE_LISTED
NPUSCOPE_DEFINE(asc_addc, AddC) NPUSCOPE_DEFINE(asc_subc, SubC) NPUSCOPE_DEFINE(asc_mull, Mull)
NPUSCOPE_DEFINE(asc_select, Select) NPUSCOPE_DEFINE(asc_copy, Move)
NPUSCOPE_DEFINE(asc_duplicate, Duplicate) NPUSCOPE_DEFINE(asc_duplicate_scalar, Duplicate)
NPUSCOPE_DEFINE(asc_arange, Arange) NPUSCOPE_DEFINE(asc_arange_descend, Arange<DefaultType, IndexOrder::DECREASE_ORDER>)
NPUSCOPE_DEFINE(asc_exp_sub, ExpSub) NPUSCOPE_DEFINE(asc_exp_sub_v2, ExpSub<DefaultType, DefaultType, RegLayout::ONE>)
NPUSCOPE_DEFINE(asc_muls, MulsCast<half, float, float>) NPUSCOPE_DEFINE(asc_muls_v2, MulsCast<half, float, float, RegLayout::ONE>)
NPUSCOPE_DEFINE(asc_pair_reduce_sum, PairReduceSum) NPUSCOPE_DEFINE(asc_unsqueeze, Unsqueeze)
NPUSCOPE_DEFINE(asc_squeeze, Squeeze) NPUSCOPE_DEFINE(asc_squeeze_v2, Squeeze<DefaultType, AscendC::Reg::GatherMaskMode::STORE_REG>)
NPUSCOPE_DEFINE(asc_squeeze_with_status, Squeeze<DefaultType, AscendC::Reg::GatherMaskMode::STORE_REG>)

#define NPUSCOPE_ROUND(name, MODE) NPUSCOPE_DEFINE(name, Truncate<DefaultType, AscendC::RoundMode::CAST_##MODE>)
NPUSCOPE_ROUND(asc_ceil, CEIL) NPUSCOPE_ROUND(asc_floor, FLOOR) NPUSCOPE_ROUND(asc_rint, RINT)
NPUSCOPE_ROUND(asc_round, ROUND) NPUSCOPE_ROUND(asc_trunc, TRUNC)
#undef NPUSCOPE_ROUND

#define NPUSCOPE_COMPARE(name, MODE)                                    \
    NPUSCOPE_DEFINE(name, Compare<DefaultType, AscendC::CMPMODE::MODE>) \
    NPUSCOPE_DEFINE(name##_scalar, Compares<DefaultType, AscendC::CMPMODE::MODE>)
NPUSCOPE_COMPARE(asc_eq, EQ) NPUSCOPE_COMPARE(asc_ne, NE) NPUSCOPE_COMPARE(asc_lt, LT)
NPUSCOPE_COMPARE(asc_le, LE) NPUSCOPE_COMPARE(asc_gt, GT) NPUSCOPE_COMPARE(asc_ge, GE)
#undef NPUSCOPE_COMPARE

#define NPUSCOPE_REDUCE(name, TYPE) \
    NPUSCOPE_DEFINE(name, Reduce<ReduceType::TYPE>) NPUSCOPE_DEFINE(name##_datablock, ReduceDataBlock<ReduceType::TYPE>)
NPUSCOPE_REDUCE(asc_reduce_sum, SUM) NPUSCOPE_REDUCE(asc_reduce_max, MAX) NPUSCOPE_REDUCE(asc_reduce_min, MIN)
#undef NPUSCOPE_REDUCE

#define NPUSCOPE_COUNT(name, TYPE)                                                                        \
    NPUSCOPE_DEFINE(name##_bin0, Histograms<uint8_t, uint16_t, HistogramsBinType::BIN0, HistogramsType::TYPE>) \
    NPUSCOPE_DEFINE(name##_bin1, Histograms<uint8_t, uint16_t, HistogramsBinType::BIN1, HistogramsType::TYPE>)
NPUSCOPE_COUNT(asc_frequency_histogram, FREQUENCY) NPUSCOPE_COUNT(asc_cumulative_histogram, ACCUMULATE)
#undef NPUSCOPE_COUNT

#define NPUSCOPE_WEAVE(name, Call)                                                                  \
    NPUSCOPE_DEFINE(name, Call) NPUSCOPE_DEFINE(name##_b8, Call<uint8_t>)                           \
    NPUSCOPE_DEFINE(name##_b16, Call<uint16_t>) NPUSCOPE_DEFINE(name##_b32, Call<uint32_t>)
NPUSCOPE_WEAVE(asc_intlv, Interleave) NPUSCOPE_WEAVE(asc_deintlv, DeInterleave)
#undef NPUSCOPE_WEAVE
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(name, Call, PART)                                                    \
    template <typename R, typename S>                                                        \
    void name(R& dst, S&& src) {                                                             \
        using namespace AscendC::Reg;                                                        \
        if constexpr (std::is_same_v<R, vector_bool>) Call<HighLowPart::PART>(dst, src);     \
        else Call<DefaultType, DefaultType, HighLowPart::PART>(dst, src);                    \
    }
NPUSCOPE_DEFINE(asc_pack, Pack, LOWEST) NPUSCOPE_DEFINE(asc_pack_v2, Pack, HIGHEST)
NPUSCOPE_DEFINE(asc_unpack_lower, UnPack, LOWEST) NPUSCOPE_DEFINE(asc_unpack_upper, UnPack, HIGHEST)
#undef NPUSCOPE_DEFINE

template <typename T, typename Part>
void asc_copy(vector_bool& dst, AscendC::Reg::RegTensor<T>& src, Part&& part) {
    npuscope::mask_from_register(dst, src, part);
}
