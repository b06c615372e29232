// Loads and stores of the 950's registers, under their old names (DataCopy...) and their new ones.
#pragma once

namespace npuscope {

template <AscendC::Reg::LoadDist dist, typename T>
void load_register(Site at, const Register& dst, const T* src) {
    // After the plain form, each kind comes in three widths.
    constexpr int kind = (int(dist) + 2) / 3, width = (int(dist) + 2) % 3;
    constexpr Op ops[] = {Op::LOAD_ALIGNED, Op::LOAD_BROADCAST, Op::LOAD_UNPACKED};
    Record record = on_memory(at, ops[kind], src).on(dst.number);
    if (kind && sizeof(T) != 1 << width) record.dtype = int(DType::UINT8) + width;
    record.issue();
}

template <AscendC::Reg::StoreDist dist, typename T>
void store_register(Site at, T* dst, const Register& src, const Register& mask) {
    constexpr int kind = dist == AscendC::Reg::StoreDist::DIST_NORM ? 0 : (int(dist) - 1) / 3;
    constexpr int width = (int(dist) + 2) % 3 + (kind == 2);
    constexpr Op ops[] = {Op::STORE_ALIGNED, Op::STORE_FIRST, Op::STORE_PACKED};
    Record record = on_memory(at, ops[kind], dst).on(0, src.number, 0, mask.number);
    if (int(dist) && sizeof(T) != 1 << width) record.dtype = int(DType::UINT8) + width;
    record.issue();
}

}  // namespace npuscope

namespace AscendC::Reg {

// With POST_MODE_UPDATE the pointer moves on afterwards; otherwise the step is an offset.
#define NPUSCOPE_DEFINE(Load, Store)                                                                       \
    template <typename T = void, LoadDist dist = LoadDist::DIST_NORM, typename U, typename P>              \
    void Load(RegTensor<U>& dst, const P* src, NPUSCOPE_HERE) {                                            \
        npuscope::load_register<dist>(at, dst, src);                                                       \
    }                                                                                                      \
    template <typename T, PostLiteral post, LoadDist dist = LoadDist::DIST_NORM, typename U, typename P>   \
    void Load(RegTensor<U>& dst, P*& src, int64_t step, NPUSCOPE_HERE) {                                   \
        npuscope::load_register<dist>(                                                                     \
            at, dst, post == PostLiteral::POST_MODE_UPDATE ? (src += step) - step : src + step);           \
    }                                                                                                      \
    template <typename T, DataCopyMode, typename U, typename P>                                            \
    void Load(RegTensor<U>& dst, const P* src, int64_t stride, const MaskReg& mask, NPUSCOPE_HERE) {       \
        auto record = npuscope::on_memory(at, npuscope::Op::LOAD_BLOCKS, src).block_strides(0, stride);    \
        record.on(dst.number, 0, 0, mask.number).issue();                                                  \
    }                                                                                                      \
    template <typename T = void, StoreDist dist = StoreDist::DIST_NORM, typename U, typename P>            \
    void Store(P* dst, const RegTensor<U>& src, const MaskReg& mask, NPUSCOPE_HERE) {                      \
        npuscope::store_register<dist>(at, dst, src, mask);                                                \
    }                                                                                                      \
    template <typename T, PostLiteral post, StoreDist dist = StoreDist::DIST_NORM, typename U, typename P> \
    void Store(P*& dst, const RegTensor<U>& src, int64_t step, const MaskReg& mask, NPUSCOPE_HERE) {       \
        npuscope::store_register<dist>(                                                                    \
            at, post == PostLiteral::POST_MODE_UPDATE ? (dst += step) - step : dst + step, src, mask);     \
    }                                                                                                      \
    template <typename T, DataCopyMode, typename U, typename P>                                            \
    void Store(P* dst, const RegTensor<U>& src, int64_t stride, const MaskReg& mask, NPUSCOPE_HERE) {      \
        auto record = npuscope::on_memory(at, npuscope::Op::STORE_BLOCKS, dst).block_strides(stride);      \
        record.on(0, src.number, 0, mask.number).issue();                                                  \
    }
NPUSCOPE_DEFINE(DataCopy, DataCopy)
NPUSCOPE_DEFINE(LoadAlign, StoreAlign)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(LoadPre, Load, Store, StorePost)                                                    \
    template <typename T>                                                                                   \
    void LoadPre(UnalignReg& carry, const T* src, NPUSCOPE_HERE) {                                          \
        npuscope::on_memory(at, npuscope::Op::LOAD_UNALIGNED_PRE, src).on(0, 0, carry.number).issue();      \
    }                                                                                                       \
    template <typename T = void, typename U, typename P>                                                    \
    void Load(RegTensor<U>& dst, UnalignReg& carry, const P* src, NPUSCOPE_HERE) {                          \
        npuscope::on_memory(at, npuscope::Op::LOAD_UNALIGNED, src).on(dst.number, 0, carry.number).issue(); \
    }                                                                                                       \
    template <typename T = void, PostLiteral = PostLiteral::POST_MODE_UPDATE, typename U, typename P>       \
    void Load(RegTensor<U>& dst, UnalignReg& carry, P*& src, int64_t step, NPUSCOPE_HERE) {                 \
        Load(dst, carry, (src += step) - step, at);                                                         \
    }                                                                                                       \
    template <typename T = void, PostLiteral = PostLiteral::POST_MODE_UPDATE, typename U, typename P>       \
    void Store(P*& dst, const RegTensor<U>& src, UnalignReg& carry, int64_t step, NPUSCOPE_HERE) {          \
        auto record = npuscope::on_memory(at, npuscope::Op::STORE_UNALIGNED, (dst += step) - step);         \
        record.on(0, src.number, carry.number).scalar(step).issue();                                        \
    }                                                                                                       \
    template <typename T, PostLiteral = PostLiteral::POST_MODE_UPDATE>                                      \
    void StorePost(T*& dst, UnalignReg& carry, int64_t step, NPUSCOPE_HERE) {                               \
        auto record = npuscope::on_memory(at, npuscope::Op::STORE_UNALIGNED_POST, (dst += step) - step);    \
        record.on(0, 0, carry.number).issue();                                                              \
    }
NPUSCOPE_DEFINE(DataCopyUnAlignPre, DataCopyUnAlign, DataCopyUnAlign, DataCopyUnAlignPost)
NPUSCOPE_DEFINE(LoadUnAlignPre, LoadUnAlign, StoreUnAlign, StoreUnAlignPost)
#undef NPUSCOPE_DEFINE

}  // namespace AscendC::Reg
