// ListTensorDesc and TensorDesc.
#pragma once

#include "npuscope/tensors.h"

namespace AscendC {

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
    uint64_t GetIndex() const { return words[0] >> 32; }
    uint64_t GetShape(uint32_t axis) const { return words[1 + axis]; }
    GlobalTensor<T> GetDataObj() const { return {GetDataPtr()}; }
};

struct ListTensorDesc {
    ListTensorDesc() {}
    // The chip too reads the list's own header, whatever length and shape size it is given.
    ListTensorDesc(void* list, uint32_t = 0, uint32_t = 0) : words((const uint64_t*)list) {}
    void Init(void* list, uint32_t = 0, uint32_t = 0) { words = (const uint64_t*)list; }
    // The first entry has the count, or else the index 0, and then the last has the last index.
    uint32_t GetSize() const {
        uint32_t count = words[1] >> 32, rank = words[1];
        return count || words[0] <= 8 ? count : (words[words[0] / 8 - 1 - (rank ? rank : 1)] >> 32) + 1;
    }
    template <typename T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index) const {
        if (index >= GetSize())
            npuscope_trap("out-of-bounds", NPUSCOPE_TR("This index is past the end of the tensor list."));
        desc.data = (T*)words[words[0] / 8 + index];
        for (desc.words = words + 1; index; --index) desc.words += 1 + (desc.GetDim() ? desc.GetDim() : 1);
        for (uint64_t axis = 0; desc.shape && axis < desc.GetDim(); ++axis)
            desc.shape[axis] = desc.GetShape(axis);
    }
    template <typename T>
    T* GetDataPtr(uint32_t index) const {
        TensorDesc<T> desc;
        GetDesc(desc, index);
        return desc.GetDataPtr();
    }

private:
    const uint64_t* words = nullptr;
};

}  // namespace AscendC
