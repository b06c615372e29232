// Tensors are views: an address and a length.
#pragma once

#include "npuscope/params.h"

namespace AscendC {

enum class TPosition { GM, VECIN = 9, VECOUT, VECCALC, LCM = VECCALC, MAX };
using QuePosition = TPosition;
enum class Hardware { GM, UB, MAX };
enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode { READ = 1, WRITE, RW };
enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC };

template <typename T>
using PrimT = T;

}  // namespace AscendC

namespace npuscope {

constexpr Position position_of(AscendC::TPosition position) {
    using AscendC::TPosition;
    if (position == TPosition::VECIN) return Position::VECIN;
    return position == TPosition::VECOUT ? Position::VECOUT : Position::VECCALC;
}

constexpr int64_t BYPASSED = 1;  // the mode of a scalar access that goes round the cache

}  // namespace npuscope

namespace AscendC {

template <typename T>
struct LocalTensor {
    using PrimType = T;

    // A tensor that was never given memory lies outside the UB, so that using it is reported.
    npuscope::Address address{-npuscope::BLOCK};
    int64_t bytes = 0;
    TPosition position = TPosition::VECCALC;

    LocalTensor() {}
    LocalTensor(npuscope::Result place, TPosition where)
        : address(place.value), bytes(place.bytes), position(where) {}
    LocalTensor(TPosition where, int64_t start, int64_t elements, NPUSCOPE_HERE)
        : address(start), bytes(npuscope::bytes_of<T>(elements)), position(where) {
        npuscope::Record record(at, npuscope::Op::DECLARE_TENSOR);
        record.on(start).in_mode(npuscope::position_of(where)).set(&npuscope::Call::length, bytes);
        address.word = record.issue().value;
    }

    LocalTensor operator[](int64_t index) const {
        // The device's offset has 32 bits, so an index that has wrapped below zero steps back.
        int64_t skipped = npuscope::bytes_of<T>(int32_t(index));
        return {{address.moved(skipped).word, bytes - skipped}, position};
    }
    template <typename U>
    LocalTensor<U> ReinterpretCast() const {
        return {{address.word, bytes}, position};
    }

    T GetValue(int64_t index, NPUSCOPE_HERE) const {
        return npuscope::from_bits<T>(element(at, npuscope::Op::GET_VALUE, index).issue().value);
    }
    template <typename S>
    void SetValue(int64_t index, S value, NPUSCOPE_HERE) const {
        T converted = static_cast<T>(value);
        element(at, npuscope::Op::SET_VALUE, index).scalar(converted).issue();
    }
    T& operator()(int64_t index, NPUSCOPE_HERE) const {
        // GetValue reports an element that lies outside the tensor's buffer, or the UB.
        if (index < 0 || npuscope::bytes_of<T>(index) >= bytes || address < 0) GetValue(index, at);
        return *(T*)GetPhyAddr(index);
    }

    uint64_t GetPhyAddr(int64_t index = 0) const {
        npuscope_expose(address.word);
        return uint64_t(npuscope_core()->ub) + (*this)[index].address;
    }
    void SetUserTag(int32_t tag, NPUSCOPE_HERE) const {
        npuscope::Record(at, npuscope::Op::SET_USER_TAG).on(address).scalar(tag).issue();
    }
    int32_t GetUserTag(NPUSCOPE_HERE) const {
        return npuscope::Record(at, npuscope::Op::GET_USER_TAG).on(address).issue().value;
    }
    uint32_t GetSize() const { return npuscope::elements_in<T>(bytes); }
    uint32_t GetLength() const { return bytes; }
    int32_t GetPosition() const { return int32_t(position); }
    void SetSize(int64_t elements) { bytes = npuscope::bytes_of<T>(elements); }
    void SetBufferLen(int64_t length) { bytes = length; }
    template <typename U>
    void SetAddrWithOffset(const LocalTensor<U>& source, int64_t index) {
        *this = source[index].template ReinterpretCast<T>();
        bytes = source.bytes;
    }

private:
    npuscope::Record element(npuscope::Site at, npuscope::Op op, int64_t index) const {
        return npuscope::typed<T>(at, op).set(&npuscope::Call::address, (*this)[index].address.word);
    }
};

template <typename T>
struct GlobalTensor {
    using PrimType = T;

    T* pointer = nullptr;
    uint64_t elements = 0;
    bool bypasses_reads = false, bypasses_writes = false;

    void SetGlobalBuffer(T* buffer) { pointer = buffer; }
    void SetGlobalBuffer(T* buffer, uint64_t size) { pointer = buffer, elements = size; }
    template <CacheRwMode direction = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode mode) {
        if (direction != CacheRwMode::WRITE) bypasses_reads = mode == CacheMode::CACHE_MODE_DISABLE;
        if (direction != CacheRwMode::READ) bypasses_writes = mode == CacheMode::CACHE_MODE_DISABLE;
    }

    GlobalTensor operator[](int64_t index) const {
        return {GetPhyAddr(index), elements, bypasses_reads, bypasses_writes};
    }
    template <typename U>
    GlobalTensor<U> ReinterpretCast() const {
        return {(U*)pointer, elements * sizeof(T) / sizeof(U), bypasses_reads, bypasses_writes};
    }

    std::remove_cv_t<T> GetValue(int64_t index, NPUSCOPE_HERE) const {
        auto record = NPUSCOPE_RECORD(T, GET_GM_VALUE);
        return npuscope::from_bits<std::remove_cv_t<T>>(record.pointing(GetPhyAddr(index)).issue().value);
    }
    template <typename S>
    void SetValue(int64_t index, S value, NPUSCOPE_HERE) const {
        T converted = static_cast<T>(value);
        NPUSCOPE_RECORD(T, SET_GM_VALUE).pointing(GetPhyAddr(index)).scalar(converted).issue();
    }
    T& operator()(int64_t index) const { return *GetPhyAddr(index); }

    T* GetPhyAddr(int64_t index = 0) const { return (T*)(uint64_t(pointer) + npuscope::bytes_of<T>(index)); }
    uint64_t GetSize() const { return elements; }
};

template <typename T>
T ReadGmByPassDCache(T* pointer, NPUSCOPE_HERE) {
    auto record = NPUSCOPE_RECORD(T, GET_GM_VALUE).in_mode(npuscope::BYPASSED);
    return npuscope::from_bits<std::remove_cv_t<T>>(record.pointing(pointer).issue().value);
}
template <typename T>
void WriteGmByPassDCache(T* pointer, npuscope::Same<T> value, NPUSCOPE_HERE) {
    auto record = NPUSCOPE_RECORD(T, SET_GM_VALUE).in_mode(npuscope::BYPASSED);
    record.pointing(pointer).scalar(value).issue();
}

template <Hardware memory = Hardware::UB>
struct LocalMemAllocator {
    static_assert(memory == Hardware::UB, NPUSCOPE_TR("LocalMemAllocator hands out only the UB."));

    template <TPosition position, typename T>
    LocalTensor<T> Alloc(int64_t elements, NPUSCOPE_HERE) {
        LocalTensor<T> tensor(position, top, elements, at);
        npuscope_core()->ub_top = npuscope::whole_blocks(top += tensor.bytes);
        return tensor;
    }
    template <TPosition position, typename T, uint32_t elements>
    LocalTensor<T> Alloc(NPUSCOPE_HERE) {
        return Alloc<position, T>(elements, at);
    }
    template <typename T>
    LocalTensor<T> Alloc(int64_t elements, NPUSCOPE_HERE) {
        return Alloc<TPosition::VECCALC, T>(elements, at);
    }
    template <typename T, uint32_t elements>
    LocalTensor<T> Alloc(NPUSCOPE_HERE) {
        return Alloc<T>(elements, at);
    }
    uint32_t GetCurAddr() const { return top; }

private:
    int64_t top = 0;
};

// A list of tensors, laid out as on the device because kernels also read it by hand. arguments.py
// packs it.
template <typename T>
struct TensorDesc {
    const uint64_t* words = nullptr;
    T* data = nullptr;
    uint64_t* shape = nullptr;
    void SetShapeAddr(uint64_t* lengths) { shape = lengths; }
    T* GetDataPtr() const { return data; }
    uint64_t GetDim() const { return uint32_t(words[0]); }
    uint64_t GetShape(uint32_t axis) const { return words[1 + axis]; }
    GlobalTensor<T> GetDataObj() const { return {GetDataPtr()}; }
};

struct ListTensorDesc {
    ListTensorDesc() {}
    // The chip too reads the list's own header, whatever length and shape size it is given.
    ListTensorDesc(void* list, uint32_t = 0, uint32_t = 0) : words((const uint64_t*)list) {}
    void Init(void* list, uint32_t = 0, uint32_t = 0) { words = (const uint64_t*)list; }
    uint32_t GetSize() const { return words[1] >> 32; }
    template <typename T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index, NPUSCOPE_HERE) const {
        if (index >= GetSize())
            npuscope_trap(at.line, "out-of-bounds",
                          NPUSCOPE_TR("This index is past the end of the tensor list."));
        desc.data = (T*)words[words[0] / 8 + index];
        for (desc.words = words + 1; index; --index) desc.words += 1 + (desc.GetDim() ? desc.GetDim() : 1);
        for (uint64_t axis = 0; desc.shape && axis < desc.GetDim(); ++axis) desc.shape[axis] = desc.GetShape(axis);
    }
    template <typename T>
    T* GetDataPtr(uint32_t index, NPUSCOPE_HERE) const {
        TensorDesc<T> desc;
        GetDesc(desc, index, at);
        return desc.GetDataPtr();
    }

private:
    const uint64_t* words = nullptr;
};

}  // namespace AscendC

namespace npuscope {
using AscendC::GlobalTensor, AscendC::LocalTensor;
}
