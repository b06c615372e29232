// Tensors are views: an address and a length.
#pragma once

#include "npuscope/params.h"
#include "npuscope/scalars.h"
#include "npuscope/shapes.h"

namespace AscendC {

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode { READ = 1, WRITE, RW };

using TTagType = int32_t;
// It holds an npuscope::Address.
using TBufHandle = uint8_t*;

// It lies over the first members of a LocalTensor. One that the kernel fills in has no `memory` and no
// `home`.
struct TBuffAddr {
    union {
        TBufHandle bufferHandle;
        struct {
            uint32_t bufferAddr : npuscope::MEMORY_SHIFT, memory : 32 - npuscope::MEMORY_SHIFT, home;
        };
    };
    uint32_t dataLen, upper_length;
    uint8_t logicPos;
    TBuffAddr(TBufHandle handle = nullptr, uint32_t bytes = 0, TPosition position = TPosition::GM)
        : bufferHandle(handle), dataLen(bytes), upper_length(0), logicPos(uint8_t(position)) {}
};

}  // namespace AscendC

namespace npuscope {

constexpr Position position_of(AscendC::TPosition position) {
    using AscendC::TPosition;
    switch (position) {
#define NPUSCOPE_CASE(NAME) \
    case TPosition::NAME:   \
        return Position::NAME;
        NPUSCOPE_CASE(VECIN)
        NPUSCOPE_CASE(VECOUT)
        NPUSCOPE_CASE(A1)
        NPUSCOPE_CASE(B1)
        NPUSCOPE_CASE(C1)
        NPUSCOPE_CASE(A2)
        NPUSCOPE_CASE(B2)
        NPUSCOPE_CASE(C2)
        NPUSCOPE_CASE(CO1)
        NPUSCOPE_CASE(C2PIPE2GM)
        NPUSCOPE_CASE(TSCM)
#undef NPUSCOPE_CASE
        case TPosition::SHM:
            return Position::A1;
        case TPosition::GM:
        case TPosition::CO2:
            npuscope_trap("misuse",
                          NPUSCOPE_TR("On these chips GM and CO2 hold no buffers. Use a GlobalTensor."));
        default:
            return Position::VECCALC;
    }
}

constexpr Memory memory_at(AscendC::TPosition position) {
    constexpr Memory memories[] = {Memory::GM,  Memory::UB,  Memory::L1,   Memory::L0A,
                                   Memory::L0B, Memory::L0C, Memory::BIAS, Memory::FIXPIPE};
    return memories[int(AscendC::GetPhyType(position))];
}

// What `a + b` and its kin give for tensors: the instruction is issued when it is assigned to one.
struct Expression {
    Record record;
};

// In register_loops.h.
template <typename T>
void issue_on_complex(Record record);

// The count form of a call whose destination has elements of T.
template <typename T>
void issue_counted(Record& record, int64_t count) {
    if constexpr (is_complex<T> && !ON_A2) issue_on_complex<T>(record.counted(count));
    else record.counted(count).issue();
}

}  // namespace npuscope

namespace AscendC {

template <typename T>
struct LocalTensor {
    using PrimType = PrimT<T>;

    union {
        struct {
            npuscope::Address address;
            int64_t bytes;
            TPosition position;
        };
        TBuffAddr address_;
    };
    ShapeInfo shapeInfo_;

    // A tensor that was never given memory lies outside the UB, so that using it is reported.
    LocalTensor() : LocalTensor({-npuscope::BLOCK, 0}, TPosition::VECCALC) {}
    LocalTensor(npuscope::Result place, TPosition where)
        : address{place.value}, bytes(place.bytes), position(where) {}
    LocalTensor(TPosition where, int64_t start, int64_t elements)
        : bytes(npuscope::bytes_of<T>(elements)), position(where) {
        npuscope::Record record(npuscope::Op::DECLARE_TENSOR);
        record.in_mode(npuscope::position_of(where))
            .on(npuscope::address_in(npuscope::memory_at(where), npuscope::ub_offset(uint32_t(start))))
            .set(&npuscope::Call::length, bytes);
        address.word = record.issue().value;
    }

    LocalTensor operator[](int64_t index) const {
        // The device's offset has 32 bits, so an index that has wrapped below zero steps back.
        int64_t skipped = npuscope::bytes_of<T>(int32_t(index));
        LocalTensor rest({address.moved(skipped).word, bytes - skipped}, position);
        if (shapeInfo_.shapeDim) rest.shapeInfo_ = shapeInfo_;
        return rest;
    }
    void operator=(npuscope::Expression result) {
        result.record.dst = address.word;
        npuscope::issue_counted<PrimType>(result.record, result.record.count ? result.record.count : GetSize());
    }
    template <typename U>
    LocalTensor<U> ReinterpretCast() const {
        return {{address.word, bytes}, position};
    }

    PrimType GetValue(int64_t index) const {
        return npuscope::from_bits<PrimType>(element(npuscope::Op::GET_VALUE, index).issue().value);
    }
    template <typename S>
    void SetValue(int64_t index, S value) const {
        auto converted = static_cast<PrimType>(value);
        element(npuscope::Op::SET_VALUE, index).scalar(converted).issue();
    }
    PrimType& operator()(int64_t index) const {
        // GetValue reports an element that lies outside the tensor's buffer, or the UB.
        if (index < 0 || npuscope::bytes_of<T>(index) >= bytes || address < 0) GetValue(index);
        return *(PrimType*)GetPhyAddr(index);
    }

    uint64_t GetPhyAddr(int64_t index = 0) const {
        if (npuscope::memory_of(address) != npuscope::Memory::UB) return (*this)[index].address_.bufferAddr;
        npuscope_expose(address.word);
        return uint64_t(npuscope_core()->ub) + address.moved(npuscope::bytes_of<T>(int32_t(index)));
    }
    void SetUserTag(int32_t tag) const {
        npuscope::Record(npuscope::Op::SET_USER_TAG).on(address).scalar(tag).issue();
    }
    int32_t GetUserTag() const {
        return npuscope::Record(npuscope::Op::GET_USER_TAG).on(address).issue().value;
    }
    uint32_t GetSize() const { return npuscope::elements_in<T>(bytes); }
    uint32_t GetLength() const { return bytes; }
    int32_t GetPosition() const { return int32_t(position); }
    void SetSize(int64_t elements) { bytes = npuscope::bytes_of<T>(elements); }
    void SetShapeInfo(const ShapeInfo& info) { shapeInfo_ = info; }
    ShapeInfo GetShapeInfo() const { return shapeInfo_; }
    TBufHandle GetBufferHandle() const { return TBufHandle(address.word); }
    // With no length, nothing says where the tensor ends.
    void SetAddr(const TBuffAddr& place) {
        TPosition where = TPosition(place.logicPos);
        if (place.home) *this = {{int64_t(place.bufferHandle), place.dataLen}, where};
        else if (place.dataLen)
            *this = LocalTensor(where, place.bufferAddr, npuscope::elements_in<T>(place.dataLen));
        else *this = {{npuscope::address_in(npuscope::memory_at(where), place.bufferAddr).word, 0}, where};
    }
    void InitBuffer(uint32_t bufferOffset, uint32_t bufferSize) {
        *this = LocalTensor(position, bufferOffset, bufferSize);
    }
    void SetBufferLen(int64_t length) { bytes = length; }
    template <typename U>
    void SetAddrWithOffset(const LocalTensor<U>& source, int64_t index) {
        *this = source[index].template ReinterpretCast<T>();
        bytes = source.bytes;
    }

private:
    npuscope::Record element(npuscope::Op op, int64_t index) const {
        return npuscope::typed<T>(op).set(&npuscope::Call::address,
                                          address.moved(npuscope::bytes_of<T>(int32_t(index))).word);
    }
};

template <typename T>
struct GlobalTensor {
    using PrimType = PrimT<T>;

    union {
        PrimType* pointer = nullptr;
        PrimType* address_;
    };
    uint64_t elements = 0;
    bool bypasses_reads = false, bypasses_writes = false;
    ShapeInfo shapeInfo_;

    void SetGlobalBuffer(PrimType* buffer) { pointer = buffer; }
    void SetGlobalBuffer(PrimType* buffer, uint64_t size) { pointer = buffer, elements = size; }
    void SetAddr(uint64_t offset) { pointer = GetPhyAddr(offset); }
    template <CacheRwMode direction = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode mode) {
        if (direction != CacheRwMode::WRITE) bypasses_reads = mode == CacheMode::CACHE_MODE_DISABLE;
        if (direction != CacheRwMode::READ) bypasses_writes = mode == CacheMode::CACHE_MODE_DISABLE;
    }

    GlobalTensor operator[](int64_t index) const {
        GlobalTensor rest{{GetPhyAddr(index)}, elements, bypasses_reads, bypasses_writes};
        if (shapeInfo_.shapeDim) rest.shapeInfo_ = shapeInfo_;
        return rest;
    }
    template <typename U>
    GlobalTensor<U> ReinterpretCast() const {
        return {{(PrimT<U>*)pointer},
                elements * sizeof(PrimType) / sizeof(PrimT<U>),
                bypasses_reads,
                bypasses_writes};
    }

    std::remove_cv_t<PrimType> GetValue(int64_t index) const {
        auto record = NPUSCOPE_RECORD(T, GET_GM_VALUE);
        return npuscope::from_bits<std::remove_cv_t<PrimType>>(
            record.pointing(GetPhyAddr(index)).issue().value);
    }
    template <typename S>
    void SetValue(int64_t index, S value) const {
        auto converted = static_cast<PrimType>(value);
        NPUSCOPE_RECORD(T, SET_GM_VALUE).pointing(GetPhyAddr(index)).scalar(converted).issue();
    }
    PrimType& operator()(int64_t index) const { return *GetPhyAddr(index); }

    PrimType* GetPhyAddr(int64_t index = 0) const {
        return (PrimType*)(uint64_t(pointer) + npuscope::bytes_of<T>(index));
    }
    void SetShapeInfo(const ShapeInfo& info) { shapeInfo_ = info; }
    ShapeInfo GetShapeInfo() const { return shapeInfo_; }
    uint64_t GetSize() const { return elements; }
};

template <typename T>
T ReadGmByPassDCache(T* pointer) {
    auto record = NPUSCOPE_RECORD(T, GET_GM_VALUE).in_mode(npuscope::BYPASSED);
    return npuscope::from_bits<std::remove_cv_t<T>>(record.pointing(pointer).issue().value);
}
template <typename T>
void WriteGmByPassDCache(T* pointer, npuscope::Same<T> value) {
    auto record = NPUSCOPE_RECORD(T, SET_GM_VALUE).in_mode(npuscope::BYPASSED);
    record.pointing(pointer).scalar(value).issue();
}

// The 950's scalar pipe updates GM round its cache. Each returns what the element held.
#define NPUSCOPE_DEFINE(Name, KIND)                                                                   \
    template <typename T>                                                                             \
    T Name(T* address, npuscope::Same<T> value) {                                                     \
        auto record = NPUSCOPE_RECORD(T, UPDATE_GM_VALUE).pointing(address).scalar(value);            \
        return npuscope::from_bits<T>(record.counted(int64_t(npuscope::Atomic::KIND)).issue().value); \
    }
NPUSCOPE_DEFINE(AtomicAdd, ADD)
NPUSCOPE_DEFINE(AtomicMax, MAX)
NPUSCOPE_DEFINE(AtomicMin, MIN)
NPUSCOPE_DEFINE(AtomicExch, EXCHANGE)
#undef NPUSCOPE_DEFINE
// No other core runs between the two.
template <typename T>
T AtomicCas(T* address, npuscope::Same<T> expected, npuscope::Same<T> value) {
    static_assert(std::is_unsigned_v<T>, NPUSCOPE_TR("AtomicCas takes uint32_t or uint64_t."));
    T old = AtomicAdd(address, 0);
    return old == expected ? AtomicExch(address, value) : old;
}

}  // namespace AscendC

namespace npuscope {

using AscendC::GlobalTensor, AscendC::LocalTensor, AscendC::PrimT;

template <typename>
constexpr bool is_global = false;
template <typename T>
constexpr bool is_global<GlobalTensor<T>> = true;

// The tensor at a raw pointer into the UB.
template <typename T>
LocalTensor<T> tensor_at(const T* pointer) {
    int64_t start = ub_offset(uint64_t(pointer));
    return {{start, npuscope_core()->ub_usable_bytes - start}, AscendC::TPosition::VECCALC};
}

// Reads what Huawei's call gets from a special register, at no cost.
template <typename T>
T peek(int64_t address) {
    Untraced guard;
    if (address < 0 || address + int64_t(sizeof(T)) > npuscope_core()->ub_usable_bytes) return T();
    return *(const T*)(npuscope_core()->ub + address);
}

}  // namespace npuscope
