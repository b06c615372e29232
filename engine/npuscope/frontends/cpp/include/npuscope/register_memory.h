// Loads and stores of the 950's registers, under their old names (DataCopy...) and their new ones.
#pragma once

namespace AscendC::Reg {

enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode { DATA_BLOCK_COPY };
enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };
enum class LoadDist {
    DIST_NORM,
    DIST_BRC_B8,
    DIST_BRC_B16,
    DIST_BRC_B32,
    DIST_UNPACK_B8,
    DIST_UNPACK_B16,
    DIST_UNPACK_B32
};
enum class StoreDist {
    DIST_NORM,
    DIST_NORM_B8,
    DIST_NORM_B16,
    DIST_NORM_B32,
    DIST_FIRST_ELEMENT_B8,
    DIST_FIRST_ELEMENT_B16,
    DIST_FIRST_ELEMENT_B32,
    DIST_PACK_B16,
    DIST_PACK_B32,
    DIST_PACK_B64
};

}  // namespace AscendC::Reg

namespace npuscope {

template <typename T>
Record on_memory(Site at, Op op, const T* pointer) {
    return typed<T>(at, op).set(&Call::address, ub_offset(uint64_t(pointer)));
}

// With POST_MODE_UPDATE the pointer moves on after the access; otherwise the step is an offset.
template <AscendC::Reg::PostLiteral post, typename P>
P* stepped(P*& pointer, int64_t step) {
    return post == AscendC::Reg::PostLiteral::POST_MODE_UPDATE ? (pointer += step) - step : pointer + step;
}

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

#define NPUSCOPE_DEFINE(Load, Store)                                                                       \
    template <typename T = void, LoadDist dist = LoadDist::DIST_NORM, typename U, typename P>              \
    void Load(RegTensor<U>& dst, const P* src, NPUSCOPE_HERE) {                                            \
        npuscope::load_register<dist>(at, dst, src);                                                       \
    }                                                                                                      \
    template <typename T, PostLiteral post, LoadDist dist = LoadDist::DIST_NORM, typename U, typename P>   \
    void Load(RegTensor<U>& dst, P*& src, int32_t step, NPUSCOPE_HERE) {                                   \
        npuscope::load_register<dist>(at, dst, npuscope::stepped<post>(src, step));                        \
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
    void Store(P*& dst, const RegTensor<U>& src, int32_t step, const MaskReg& mask, NPUSCOPE_HERE) {       \
        npuscope::store_register<dist>(at, npuscope::stepped<post>(dst, step), src, mask);                 \
    }                                                                                                      \
    template <typename T, DataCopyMode, typename U, typename P>                                            \
    void Store(P* dst, const RegTensor<U>& src, int64_t stride, const MaskReg& mask, NPUSCOPE_HERE) {      \
        auto record = npuscope::on_memory(at, npuscope::Op::STORE_BLOCKS, dst).block_strides(stride);      \
        record.on(0, src.number, 0, mask.number).issue();                                                  \
    }
NPUSCOPE_DEFINE(DataCopy, DataCopy)
NPUSCOPE_DEFINE(LoadAlign, StoreAlign)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_POST PostLiteral post = PostLiteral::POST_MODE_UPDATE
#define NPUSCOPE_DEFINE(LoadPre, Load, Store, StorePost)                                                    \
    template <typename T>                                                                                   \
    void LoadPre(UnalignReg& carry, const T* src, NPUSCOPE_HERE) {                                          \
        npuscope::on_memory(at, npuscope::Op::LOAD_UNALIGNED_PRE, src).on(0, 0, carry.number).issue();      \
    }                                                                                                       \
    template <typename T = void, typename U, typename P>                                                    \
    void Load(RegTensor<U>& dst, UnalignReg& carry, const P* src, NPUSCOPE_HERE) {                          \
        npuscope::on_memory(at, npuscope::Op::LOAD_UNALIGNED, src).on(dst.number, 0, carry.number).issue(); \
    }                                                                                                       \
    template <typename T = void, NPUSCOPE_POST, typename U, typename P>                                     \
    void Load(RegTensor<U>& dst, UnalignReg& carry, P*& src, uint32_t step, NPUSCOPE_HERE) {                \
        static_assert(post == PostLiteral::POST_MODE_UPDATE,                                                \
                      NPUSCOPE_TR("{call} has no POST_MODE_NORMAL.", #Load));                               \
        Load(dst, carry, npuscope::stepped<post>(src, step), at);                                           \
    }                                                                                                       \
    template <typename T = void, NPUSCOPE_POST, typename U, typename P>                                     \
    void Store(P*& dst, const RegTensor<U>& src, UnalignReg& carry, uint32_t step, NPUSCOPE_HERE) {         \
        static_assert(post == PostLiteral::POST_MODE_UPDATE,                                                \
                      NPUSCOPE_TR("{call} has no POST_MODE_NORMAL.", #Store));                              \
        auto record =                                                                                       \
            npuscope::on_memory(at, npuscope::Op::STORE_UNALIGNED, npuscope::stepped<post>(dst, step));     \
        record.on(0, src.number, carry.number, npuscope::NO_MASK).scalar(step).issue();                     \
    }                                                                                                       \
    template <typename T, NPUSCOPE_POST>                                                                    \
    void StorePost(T*& dst, UnalignReg& carry, int32_t step, NPUSCOPE_HERE) {                               \
        T* end = npuscope::stepped<post>(dst, step);                                                        \
        npuscope::on_memory(at, npuscope::Op::STORE_UNALIGNED_POST, end).on(0, 0, carry.number).issue();    \
    }
NPUSCOPE_DEFINE(DataCopyUnAlignPre, DataCopyUnAlign, DataCopyUnAlign, DataCopyUnAlignPost)
NPUSCOPE_DEFINE(LoadUnAlignPre, LoadUnAlign, StoreUnAlign, StoreUnAlignPost)
#undef NPUSCOPE_DEFINE
#undef NPUSCOPE_POST

// The mode has a bit for each pair of vector accesses that is ordered, or else 8.
template <MemType first, MemType then>
void LocalMemBar(NPUSCOPE_HERE) {
    constexpr auto is_all = [](MemType type) {
        return type == MemType::VEC_ALL || type == MemType::SCALAR_ALL;
    };
    constexpr auto is_vector = [](MemType type) {
        return type <= MemType::VEC_LOAD || type == MemType::VEC_ALL;
    };
    constexpr auto loads = [](MemType type) {
        return type == MemType::VEC_LOAD || type == MemType::SCALAR_LOAD;
    };
    static_assert(is_all(first) == is_all(then) && (is_vector(first) || is_vector(then)) &&
                      !(loads(first) && loads(then)),
                  NPUSCOPE_TR("LocalMemBar does not take this pair of MemTypes."));
    constexpr int pairs = !is_vector(first) || !is_vector(then) ? 8
                          : is_all(first)                       ? 7
                          : loads(then)                         ? 1
                          : loads(first)                        ? 2
                                                                : 4;
    npuscope::Record(at, npuscope::Op::LOCAL_MEM_BAR).in_mode(pairs).issue();
}

}  // namespace AscendC::Reg
