// Aligned and indexed loads and stores of registers, under their old names (DataCopy...) and their new ones.
#pragma once

#include "npuscope/register_types.h"

namespace AscendC::Reg {

enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode { DATA_BLOCK_COPY };
enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };
enum class MaskDist { DIST_NORM, DIST_US, DIST_DS, DIST_PACK = 1 };

// Each distribution, its instruction, and the bytes of its elements (0 for those of the register's type).
#define NPUSCOPE_LOADS(X)                                                                          \
    X(NORM, LOAD_ALIGNED, 0) X(BLK, LOAD_BLOCK, 0) X(UNPACK4_B8, LOAD_UNPACKED4, 4)                \
    X(BRC_B8, LOAD_BROADCAST, 1) X(BRC_B16, LOAD_BROADCAST, 2) X(BRC_B32, LOAD_BROADCAST, 4)       \
    X(UNPACK_B8, LOAD_UNPACKED, 1) X(UNPACK_B16, LOAD_UNPACKED, 2) X(UNPACK_B32, LOAD_UNPACKED, 4) \
    X(DINTLV_B8, LOAD_DEINTERLEAVED, 1) X(DINTLV_B16, LOAD_DEINTERLEAVED, 2)                       \
    X(DINTLV_B32, LOAD_DEINTERLEAVED, 4) X(US_B8, LOAD_UPSAMPLED, 1) X(US_B16, LOAD_UPSAMPLED, 2)  \
    X(DS_B8, LOAD_DOWNSAMPLED, 1) X(DS_B16, LOAD_DOWNSAMPLED, 2) X(E2B_B16, LOAD_TO_BLOCKS, 2)     \
    X(E2B_B32, LOAD_TO_BLOCKS, 4)
#define NPUSCOPE_STORES(X)                                                                         \
    X(NORM, STORE_ALIGNED, 0) X(PACK4_B32, STORE_PACKED4, 4)                                       \
    X(NORM_B8, STORE_ALIGNED, 1) X(NORM_B16, STORE_ALIGNED, 2) X(NORM_B32, STORE_ALIGNED, 4)       \
    X(FIRST_ELEMENT_B8, STORE_FIRST, 1) X(FIRST_ELEMENT_B16, STORE_FIRST, 2)                       \
    X(FIRST_ELEMENT_B32, STORE_FIRST, 4) X(PACK_B16, STORE_PACKED, 2) X(PACK_B32, STORE_PACKED, 4) \
    X(PACK_B64, STORE_PACKED, 8) X(INTLV_B8, INTERLEAVE, 1) X(INTLV_B16, INTERLEAVE, 2)            \
    X(INTLV_B32, INTERLEAVE, 4)

#define NPUSCOPE_DEFINE(NAME, OP, bytes) DIST_##NAME,
enum class LoadDist { NPUSCOPE_LOADS(NPUSCOPE_DEFINE) };
enum class StoreDist { NPUSCOPE_STORES(NPUSCOPE_DEFINE) };
#undef NPUSCOPE_DEFINE

template <typename T>
AddrReg CreateAddrReg(uint16_t index, uint32_t stride) {
    return {uint32_t(index * stride * sizeof(T)), uint32_t(stride * sizeof(T))};
}
template <typename T, typename... Inner>
AddrReg CreateAddrReg(uint16_t index, uint32_t stride, uint16_t next, uint32_t next_stride, Inner... inner) {
    static_assert(sizeof...(inner) <= 4, NPUSCOPE_TR("An AddrReg follows at most four loops."));
    AddrReg offset = CreateAddrReg<T>(next, next_stride, inner...);
    offset.bytes += index * stride * sizeof(T);
    return offset;
}

}  // namespace AscendC::Reg

namespace npuscope {

struct Distribution {
    Op op;
    int bytes;
};
#define NPUSCOPE_DEFINE(NAME, OP, bytes) {Op::OP, bytes},
constexpr Distribution LOADS[] = {NPUSCOPE_LOADS(NPUSCOPE_DEFINE)}, STORES[] = {NPUSCOPE_STORES(NPUSCOPE_DEFINE)};
#undef NPUSCOPE_DEFINE
#undef NPUSCOPE_STORES
#undef NPUSCOPE_LOADS

inline Record on_memory(Op op, DType dtype, const volatile void* pointer) {
    return Record(op, dtype).set(&Call::address, ub_offset(uint64_t(pointer)));
}

template <typename T>
T* past(T* pointer, int64_t bytes) {
    return (T*)(uint64_t(pointer) + bytes);
}

// With POST_MODE_UPDATE the pointer moves on after the access; otherwise the step is an offset.
template <AscendC::Reg::PostLiteral post, typename T>
T* stepped(T*& pointer, int64_t bytes) {
    if (post == AscendC::Reg::PostLiteral::POST_MODE_NORMAL) return past(pointer, bytes);
    return past(pointer = past(pointer, bytes), -bytes);
}

// With two registers, the second is `other`.
template <AscendC::Reg::LoadDist dist, int registers, typename R>
void load_registers(R& dst, R& other, const volatile void* src) {
    constexpr Distribution load = R::REG_NUM > 1 ? Distribution{Op::LOAD_DEINTERLEAVED, 0} : LOADS[int(dist)];
    static_assert((load.op == Op::LOAD_DEINTERLEAVED) == (registers * R::REG_NUM == 2),
                  NPUSCOPE_TR("DIST_DINTLV and DIST_INTLV take two registers, and no other distribution does."));
    Record record = on_memory(load.op, load.bytes ? moved_as<LaneOf<R>>(load.bytes) : part_of<R>, src);
    record.on(dst.reg[0].number).issue();
    if (load.op == Op::LOAD_DEINTERLEAVED) record.on(other.reg[R::REG_NUM - 1].number).in_mode(1).issue();
}

// The second half goes `apart` bytes after the first.
inline void store_interleaved(DType part, void* dst, Numbers src, Numbers mask, int64_t apart = REPEAT) {
    Halves lanes(src, part);
    Register enabled;
    for (int half = 0; half < 2; ++half) {
        if (mask.low >= 0) lanewise(glue(Op::MASK_INTERLEAVE, part, half), enabled, mask, mask, {});
        Record record = on_memory(Op::STORE_ALIGNED, part, past(dst, half * apart));
        record.on(0, lanes.of[half].number, 0, mask.low < 0 ? NO_MASK : enabled.number).issue();
    }
}

template <AscendC::Reg::StoreDist dist, typename R>
void store_register(void* dst, R& src, const Predicate& mask, int64_t apart = REPEAT) {
    constexpr Distribution store = STORES[int(dist)];
    static_assert(store.op != Op::INTERLEAVE,
                  NPUSCOPE_TR("DIST_DINTLV and DIST_INTLV take two registers, and no other distribution does."));
    // Huawei's code gives the mask of a 64-bit lane to both its halves.
    constexpr bool is_whole = !store.bytes || (store.op == Op::STORE_ALIGNED && sizeof(LaneOf<R>) == 8);
    if (R::REG_NUM > 1) return store_interleaved(part_of<R>, dst, src, mask, apart < REPEAT ? apart : REPEAT);
    Record record = on_memory(store.op, is_whole ? part_of<R> : moved_as<LaneOf<R>>(store.bytes), dst);
    record.on(0, src.reg[0].number, 0, mask.number).issue();
}

template <AscendC::Reg::StoreDist dist, typename R>
void store_registers(void* dst, R& even, R& odd) {
    static_assert(STORES[int(dist)].op == Op::INTERLEAVE && R::REG_NUM == 1,
                  NPUSCOPE_TR("DIST_DINTLV and DIST_INTLV take two registers, and no other distribution does."));
    Numbers both = even;
    both.high = odd.reg[0].number;
    store_interleaved(moved_as<LaneOf<R>>(STORES[int(dist)].bytes), dst, both, {});
}

inline void load_mask(AscendC::Reg::MaskDist dist, Predicate& mask, const volatile void* src) {
    on_memory(Op::LOAD_MASK, DType::UINT8, src).in_mode(dist).on(mask.number).issue();
}

inline void store_mask(AscendC::Reg::MaskDist dist, void* dst, const Predicate& mask) {
    Register bits;
    lanewise(glue(Op::MASK_BITS, int(dist) ? DType::UINT16 : DType::UINT8), bits, {}, {}, mask);
    on_memory(Op::STORE_MASK, DType::UINT8, dst).in_mode(dist).on(0, bits.number).issue();
}

// A gather or a scatter. Lanes of 64 bits take indices of 32 bits too.
template <typename T, typename R, typename I>
void by_index(Op op, T* base, R& lanes, I& index, const Predicate& mask) {
    constexpr int width = sizeof(LaneOf<R>) < 2 ? 2 : sizeof(LaneOf<R>);
    constexpr int index_width = sizeof(LaneOf<I>) / I::REG_NUM;
    static_assert(index_width == width / R::REG_NUM || (width == 8 && index_width == 4),
                  NPUSCOPE_TR("These indices do not have the width that {call} needs.", "Gather, Scatter"));
    Record record = on_memory(op, moved_as<LaneOf<R>>(width), base).set(&Call::src_dtype, int64_t(moved_as<T>()));
    Numbers offsets = index.reg[0], data = lanes, none;
    Register widened;
    if (R::REG_NUM == 1 && index_width < width) {
        lanewise(glue(Op::UNPACK, DType::UINT64), widened, offsets, {}, {});
        offsets = widened;
    }
    bool stores = op == Op::STORE_SCATTERED;
    lanewise(record, stores ? none : data, stores ? data : none, offsets, mask);
}

}  // namespace npuscope

namespace AscendC::Reg {

#define NPUSCOPE_STEPPED(pointer, elements) npuscope::stepped<post>(pointer, int64_t(elements) * int64_t(sizeof(T)))
#define NPUSCOPE_OFFSET(pointer) npuscope::past(pointer, offset.bytes)

#define NPUSCOPE_DEFINE(Load, Store)                                                                          \
    template <typename T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, typename U>                      \
    void Load(U& dst, T* src) {                                                                               \
        npuscope::load_registers<dist, 1>(dst, dst, src);                                                     \
    }                                                                                                         \
    template <typename T = DefaultType, PostLiteral post, LoadDist dist = LoadDist::DIST_NORM, typename U>    \
    void Load(U& dst, T*& src, int32_t step) {                                                                \
        npuscope::load_registers<dist, 1>(dst, dst, NPUSCOPE_STEPPED(src, step));                             \
    }                                                                                                         \
    template <typename T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, typename U>                      \
    void Load(U& dst, T* src, AddrReg offset) {                                                               \
        npuscope::load_registers<dist, 1>(dst, dst, NPUSCOPE_OFFSET(src));                                    \
    }                                                                                                         \
    template <typename T = DefaultType, LoadDist dist, typename U>                                            \
    void Load(U& even, U& odd, T* src, AddrReg offset = {}) {                                                 \
        npuscope::load_registers<dist, 2>(even, odd, NPUSCOPE_OFFSET(src));                                   \
    }                                                                                                         \
    template <typename T = DefaultType, PostLiteral post, LoadDist dist, typename U>                          \
    void Load(U& even, U& odd, T*& src, int32_t step) {                                                       \
        npuscope::load_registers<dist, 2>(even, odd, NPUSCOPE_STEPPED(src, step));                            \
    }                                                                                                         \
    template <typename T = DefaultType, DataCopyMode, typename U>                                             \
    void Load(U& dst, T* src, uint32_t stride, const MaskReg& mask) {                                         \
        npuscope::Record record = npuscope::on_memory(npuscope::Op::LOAD_BLOCKS, npuscope::part_of<U>, src);  \
        record.block_strides(0, stride).on(dst.reg[0].number, 0, 0, mask.number).issue();                     \
    }                                                                                                         \
    template <typename T = DefaultType, DataCopyMode mode, PostLiteral post, typename U>                      \
    void Load(U& dst, T*& src, uint32_t stride, uint32_t blocks, const MaskReg& mask) {                       \
        Load<T, mode>(dst, npuscope::stepped<post>(src, (blocks & 0xFFFF) * npuscope::BLOCK), stride, mask);  \
    }                                                                                                         \
    template <typename T, MaskDist dist = MaskDist::DIST_NORM>                                                \
    void Load(MaskReg& mask, T* src) {                                                                        \
        npuscope::load_mask(dist, mask, src);                                                                 \
    }                                                                                                         \
    template <typename T, MaskDist dist = MaskDist::DIST_NORM>                                                \
    void Load(MaskReg& mask, T* src, AddrReg offset) {                                                        \
        npuscope::load_mask(dist, mask, NPUSCOPE_OFFSET(src));                                                \
    }                                                                                                         \
    template <typename T, PostLiteral post, MaskDist dist = MaskDist::DIST_NORM>                              \
    void Load(MaskReg& mask, T*& src, int32_t bytes) {                                                        \
        npuscope::load_mask(dist, mask, npuscope::stepped<post>(src, bytes));                                 \
    }                                                                                                         \
    template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename U>                    \
    void Store(T* dst, U& src, const MaskReg& mask) {                                                         \
        npuscope::store_register<dist>(dst, src, mask);                                                       \
    }                                                                                                         \
    template <typename T = DefaultType, PostLiteral post, StoreDist dist = StoreDist::DIST_NORM, typename U>  \
    void Store(T*& dst, U& src, int32_t step, const MaskReg& mask) {                                          \
        npuscope::store_register<dist>(NPUSCOPE_STEPPED(dst, step), src, mask, uint32_t(step) * sizeof(T));   \
    }                                                                                                         \
    template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename U>                    \
    void Store(T* dst, U& src, AddrReg offset, const MaskReg& mask) {                                         \
        npuscope::store_register<dist>(NPUSCOPE_OFFSET(dst), src, mask);                                      \
    }                                                                                                         \
    template <typename T = DefaultType, StoreDist dist, typename U>                                           \
    void Store(T* dst, U& even, U& odd, const MaskReg&) {                                                     \
        npuscope::store_registers<dist>(dst, even, odd);                                                      \
    }                                                                                                         \
    template <typename T = DefaultType, StoreDist dist, typename U>                                           \
    void Store(T* dst, U& even, U& odd, AddrReg offset, const MaskReg&) {                                     \
        npuscope::store_registers<dist>(NPUSCOPE_OFFSET(dst), even, odd);                                     \
    }                                                                                                         \
    template <typename T = DefaultType, DataCopyMode, typename U>                                             \
    void Store(T* dst, U& src, uint32_t stride, const MaskReg& mask) {                                        \
        npuscope::Record record = npuscope::on_memory(npuscope::Op::STORE_BLOCKS, npuscope::part_of<U>, dst); \
        record.block_strides(stride).on(0, src.reg[0].number, 0, mask.number).issue();                        \
    }                                                                                                         \
    template <typename T = DefaultType, DataCopyMode mode, PostLiteral post, typename U>                      \
    void Store(T*& dst, U& src, uint32_t stride, uint32_t blocks, const MaskReg& mask) {                      \
        Store<T, mode>(npuscope::stepped<post>(dst, (blocks & 0xFFFF) * npuscope::BLOCK), src, stride, mask); \
    }                                                                                                         \
    template <typename T, MaskDist dist = MaskDist::DIST_NORM>                                                \
    void Store(T* dst, MaskReg& mask, AddrReg offset = {}) {                                                  \
        npuscope::store_mask(dist, NPUSCOPE_OFFSET(dst), mask);                                               \
    }                                                                                                         \
    template <typename T, PostLiteral post, MaskDist dist = MaskDist::DIST_NORM>                              \
    void Store(T*& dst, MaskReg& mask, int32_t bytes) {                                                       \
        npuscope::store_mask(dist, npuscope::stepped<post>(dst, bytes), mask);                                \
    }
NPUSCOPE_DEFINE(DataCopy, DataCopy)
NPUSCOPE_DEFINE(LoadAlign, StoreAlign)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(Gather, GatherB, Scatter)                                                          \
    template <typename T0 = DefaultType, typename T1, typename T2 = DefaultType, typename T3, typename T4> \
    void Gather(T3& dst, T1* base, T4& index, const MaskReg& mask) {                                       \
        npuscope::by_index(npuscope::Op::LOAD_GATHERED, base, dst, index, mask);                           \
    }                                                                                                      \
    template <typename T = DefaultType, typename U, typename S>                                            \
    void GatherB(U& dst, T* base, S& index, const MaskReg& mask) {                                         \
        auto record = npuscope::on_memory(npuscope::Op::LOAD_GATHERED_BLOCKS, npuscope::part_of<U>, base); \
        npuscope::lanewise(record.set(&npuscope::Call::src_dtype, record.dtype), dst, {}, index, mask);    \
    }                                                                                                      \
    template <typename T = DefaultType, typename U = DefaultType, typename S, typename V>                  \
    void Scatter(T* base, S& src, V& index, const MaskReg& mask) {                                         \
        npuscope::by_index(npuscope::Op::STORE_SCATTERED, base, src, index, mask);                         \
    }
NPUSCOPE_DEFINE(Gather, GatherB, Scatter)
NPUSCOPE_DEFINE(DataCopyGather, DataCopyGatherB, DataCopyScatter)
#undef NPUSCOPE_DEFINE

// The mode has a bit for each pair of vector accesses that is ordered, or else 8.
template <MemType first, MemType then>
void LocalMemBar() {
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
    npuscope::Record(npuscope::Op::LOCAL_MEM_BAR).in_mode(pairs).issue();
}

}  // namespace AscendC::Reg
