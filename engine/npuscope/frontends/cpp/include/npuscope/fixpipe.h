// The copies out of L0C, which may scale and narrow what they move, and the registers that they read.
#pragma once

#include "npuscope/copies.h"
#include "npuscope/cube_loads.h"
#include "npuscope/fixpipe_params.h"

namespace npuscope {

using AscendC::CO2Layout;

// The arguments of the instruction.
struct Fix {
    int64_t n, m, dst_stride, src_stride, unit_flag;
    QuantMode_t quant;
    int64_t relu;
    bool splits;
    CO2Layout layout;
    int64_t dual = 0, sub_block = 0;

    template <typename T, typename U>
    Record record() const {
        return matrix(Op::FIXPIPE, dtype_of<T>(), n, m, dst_stride, src_stride, unit_flag, quant, relu,
                      splits, layout, dual, sub_block)
            .template reading<U>();
    }
    template <typename T, typename U>
    void issue(const LocalTensor<T>& dst, const LocalTensor<U>& src) const {
        issue_on_cube(record<T, U>().on(dst.address, src.address));
    }
    template <typename T, typename U>
    void issue(const GlobalTensor<T>& dst, const LocalTensor<U>& src) const {
        issue_on_cube(record<T, U>()
                          .on(IN_GM, src.address)
                          .pointing(dst.pointer)
                          .with(Option::BYPASS_L2, dst.bypasses_writes));
    }
};

inline void set_matrices(uint16_t count, uint16_t src_stride, uint32_t dst_stride) {
    set_register(CubeRegister::ND_PARA, packed<16>(count, src_stride) | uint64_t(dst_stride) << 32);
}

// With a scale for each column, as many columns go at a time as the Fixpipe buffer has room for.
template <typename Target, typename U, typename S>
void fix_by_columns(const Target& dst, const LocalTensor<U>& src, const LocalTensor<S>& scales, Fix fix) {
    constexpr int64_t most = ON_A2 ? 256 : 1024, burst = 128, size = sizeof(typename Target::PrimType);
    if (!scales_by_column(fix.quant)) return;
    int64_t all = fix.n, step = all <= most ? all : most / 2;
    for (int64_t first = 0; first < all; first += step) {
        fix.n = ::min(step, all - first);
        AscendC::DataCopyParams bursts(1, (fix.n * 8 + burst - 1) / burst, 0, 0);
        copy<S>(Op::MOVE, bursts).on(address_in(Memory::FIXPIPE), scales[first].address).issue();
        set_register(CubeRegister::FPC, 0), pipe_barrier(PIPE_FIX);
        int64_t skipped = fix.layout == CO2Layout::ROW_MAJOR ? first
                          : fix.layout == CO2Layout::COLUMN_MAJOR
                              ? first * fix.dst_stride
                              : first / 16 * fix.dst_stride * BLOCK / size;
        fix.issue(dst[skipped], src[first * fix.src_stride]);
    }
}

// `scales` is one tensor, or none.
template <typename Target, typename U, typename... Scales>
void fixpipe(const Target& dst, const LocalTensor<U>& src, Fix fix, uint64_t scale, const Scales&... scales) {
    if constexpr (!ON_CUBE) return;
    else if constexpr (sizeof...(scales)) fix_by_columns(dst, src, scales..., fix);
    else {
        if (has_one_scale(fix.quant)) set_register(CubeRegister::QUANT_PRE, scale);
        if (!ON_A2 || is_global<Target>) pipe_barrier(PIPE_FIX);
        fix.issue(dst, src);
    }
}

// The 910B writes only NZ to L1, whatever it is asked for.
template <CO2Layout format, typename Target, typename U, typename... Scales>
void fixpipe(const Target& dst, const LocalTensor<U>& src, const AscendC::FixpipeParamsV220& p,
             const Scales&... scales) {
    constexpr CO2Layout layout =
        ON_A2 && (!is_global<Target> || format != CO2Layout::ROW_MAJOR) ? CO2Layout::NZ : format;
    static_assert(layout != CO2Layout::COLUMN_MAJOR,
                  NPUSCOPE_TR("COLUMN_MAJOR takes FixpipeParamsArch3510."));
    if (layout == CO2Layout::ROW_MAJOR) set_matrices(p.ndNum, p.srcNdStride, p.dstNdStride);
    Fix fix{p.nSize,    p.mSize,    p.dstStride, p.srcStride,
            p.unitFlag, p.quantPre, p.reluEn,    p.isChannelSplit && is_global<Target>,
            layout};
    fixpipe(dst, src, fix, p.deqScalar, scales...);
}

template <CO2Layout format, typename Target, typename U, typename... Scales>
void fixpipe(const Target& dst, const LocalTensor<U>& src, const AscendC::FixpipeParamsArch3510<format>& p,
             const Scales&... scales) {
    static_assert(!ON_A2 || !sizeof(U),
                  NPUSCOPE_TR("FixpipeParamsArch3510 needs an Ascend 950, such as the 950pr."));
    if constexpr (format == CO2Layout::ROW_MAJOR)
        set_matrices(p.params.ndNum, p.params.srcNdStride, p.params.dstNdStride);
    if constexpr (format == CO2Layout::COLUMN_MAJOR) {
        set_matrices(p.params.dnNum, p.params.srcNzMatrixStride, p.params.dstDnMatrixStride);
        set_register(CubeRegister::CHANNEL_PARA, uint64_t(p.params.srcNzC0Stride) << 48);
    }
    Fix fix{p.nSize,    p.mSize,    p.dstStride, p.srcStride,
            p.unitFlag, p.quantPre, p.reluEn,    p.isChannelSplit && is_global<Target>,
            format};
    if constexpr (!is_global<Target>) {
        if (memory_of(dst.address) == Memory::UB) fix.dual = p.dualDstCtl, fix.sub_block = p.subBlockId;
    }
    fixpipe(dst, src, fix, p.deqScalar, scales...);
}

#if __NPU_ARCH__ == 2201
template <typename Target, typename U, typename V, typename... Scales>
void fixpipe(const Target& dst, const LocalTensor<U>& src, const AscendC::FixpipeParams<V>& p,
             const Scales&... scales) {
    const AscendC::Nz2NdParams& rows = p.nz2ndParams;
    int64_t m = p.burstLen / 2, burst = p.burstLen * sizeof(typename Target::PrimType) / 4;
    if (rows.nz2ndEn && is_global<Target>) set_matrices(rows.ndNum, rows.srcNdStride, rows.dstNdStride);
    Fix fix{rows.nz2ndEn ? rows.originalNSize : 16 * p.cburstNum,
            m,
            p.dstStride + (rows.nz2ndEn ? 0 : burst),
            16 * (p.srcStride + (m + 15) / 16),
            p.unitFlag,
            p.quantParams.quantPre,
            p.reluEn,
            false,
            CO2Layout(rows.nz2ndEn)};
    if (scales_by_column(fix.quant)) fixpipe(dst, src, fix, 0, scales...);
    else fixpipe(dst, src, fix, p.quantParams.deqScalar);
}
#endif

}  // namespace npuscope

namespace AscendC {

#define NPUSCOPE_FIXPIPE(Target, ...)                                                                     \
    template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR>                        \
    void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const __VA_ARGS__& p) {                 \
        npuscope::fixpipe<config.format>(dst, src, p);                                                    \
    }                                                                                                     \
    template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR, typename S = uint64_t> \
    void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& cbufWorkspace,    \
                 const __VA_ARGS__& p) {                                                                  \
        npuscope::fixpipe<config.format>(dst, src, p, cbufWorkspace);                                     \
    }
#if __NPU_ARCH__ == 2201
#define NPUSCOPE_OF_THIS_CHIP(Target)                                                                  \
    template <typename T, typename U, typename V>                                                      \
    void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const FixpipeParams<V>& p) {         \
        npuscope::fixpipe(dst, src, p);                                                                \
    }                                                                                                  \
    template <typename T, typename U, typename S, typename V>                                          \
    void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& cbufWorkspace, \
                 const FixpipeParams<V>& p) {                                                          \
        npuscope::fixpipe(dst, src, p, cbufWorkspace);                                                 \
    }
#else
#define NPUSCOPE_OF_THIS_CHIP(Target) NPUSCOPE_FIXPIPE(Target, FixpipeParamsArch3510<config.format>)
#endif
// For NZ, DataCopy counts its stride in blocks on both chips, and the 950's instruction in elements.
#define NPUSCOPE_DEFINE(Target)                                                                      \
    NPUSCOPE_FIXPIPE(Target, FixpipeParamsV220)                                                      \
    NPUSCOPE_OF_THIS_CHIP(Target)                                                                    \
    template <typename T, typename U>                                                                \
    void DataCopy(const Target<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& p) { \
        int64_t unit = npuscope::ON_A2 || p.nz2ndEn ? 1 : npuscope::BLOCK / sizeof(PrimT<T>);        \
        npuscope::Fix{p.nSize,    p.mSize,   p.dstStride * unit, p.srcStride,         p.unitFlag,    \
                      p.quantPre, p.reluPre, p.channelSplit,     CO2Layout(p.nz2ndEn)}               \
            .issue(dst, src);                                                                        \
    }
NPUSCOPE_DEFINE(LocalTensor)
NPUSCOPE_DEFINE(GlobalTensor)
#undef NPUSCOPE_DEFINE
#undef NPUSCOPE_OF_THIS_CHIP
#undef NPUSCOPE_FIXPIPE

inline void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride,
                                std::conditional_t<npuscope::ON_A2, uint16_t, uint32_t> dstNdStride) {
    npuscope::set_matrices(ndNum, srcNdStride, dstNdStride);
}
inline void SetFixpipePreQuantFlag(uint64_t config) {
    npuscope::set_register(npuscope::CubeRegister::QUANT_PRE, config);
}

template <typename T>
void SetFixPipeConfig(const LocalTensor<T>& reluPre, const LocalTensor<T>& quantPre,
                      bool isUnitFlag = false) {
    npuscope::set_register(npuscope::CubeRegister::FPC, reluPre.GetPhyAddr() >> 6 |
                                                            quantPre.GetPhyAddr() >> 7 << 8 |
                                                            uint64_t(isUnitFlag) << 63);
}
template <typename T, bool setRelu = false>
void SetFixPipeConfig(const LocalTensor<T>& preData, bool isUnitFlag = false) {
    uint64_t place = preData.GetPhyAddr();
    npuscope::set_register(npuscope::CubeRegister::FPC,
                           (setRelu ? place >> 6 : place >> 7 << 8) | uint64_t(isUnitFlag) << 63);
}

}  // namespace AscendC
