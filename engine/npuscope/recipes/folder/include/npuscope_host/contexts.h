// What shape inference and tiling are given: one node of a graph, with its tensors and attributes.
#pragma once

#include <cstring>
#include <map>

#include "npuscope_host/graph.h"
#include "npuscope_host/platform.h"

namespace gert {

enum TensorPlacement { kOnDeviceHbm, kOnHost, kFollowing };
enum TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

// Also a tensor's description, which has the same getters.
class Tensor {
public:
    const StorageShape& GetShape() const { return shape; }
    const Shape& GetOriginShape() const { return shape.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shape.GetStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), dtype); }
    ge::DataType GetDataType() const { return dtype; }
    void SetDataType(ge::DataType other) { dtype = other; }
    const StorageFormat& GetFormat() const { return format; }
    ge::Format GetOriginFormat() const { return format.GetOriginFormat(); }
    ge::Format GetStorageFormat() const { return format.format; }
    TensorPlacement GetPlacement() const { return kOnHost; }
    // Ends the program with a request for the values, unless they came with this one.
    void* GetAddr() const;
    template <typename T>
    T* GetData() const { return static_cast<T*>(GetAddr()); }

    StorageShape shape;
    ge::DataType dtype;
    StorageFormat format;
    int64_t number;
    char* values;
};
using CompileTimeTensorDesc = Tensor;

struct ContinuousVector {
    size_t GetSize() const { return size; }
    size_t GetCapacity() const { return size; }
    const void* GetData() const { return items; }
    void* MutableData() { return items; }

    size_t size;
    void* items;
};

template <typename T>
struct TypedContinuousVector : ContinuousVector {
    const T* GetData() const { return static_cast<const T*>(items); }
    T* MutableData() { return static_cast<T*>(items); }
};

struct ContinuousVectorVector {
    size_t GetSize() const { return rows.size(); }
    const ContinuousVector* Get(size_t index) const { return index < rows.size() ? rows[index] : nullptr; }

    std::vector<const ContinuousVector*> rows;
};

// As in Huawei's runtime, nothing checks that an attribute is read as the type that it has.
struct RuntimeAttrs {
    template <typename T>
    const T* GetAttrPointer(size_t index) const {
        return index < values.size() ? static_cast<const T*>(values[index]) : nullptr;
    }
    size_t GetAttrNum() const { return values.size(); }
    auto GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    auto GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    auto GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    auto GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    auto GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
    auto GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
    auto GetListListInt(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }

    std::vector<const void*> values;
};

struct AnchorInstanceInfo {
    size_t GetInstanceNum() const { return count; }
    size_t GetInstanceStart() const { return first; }

    size_t first, count;
};

class TilingData {
public:
    size_t GetCapacity() const { return sizeof bytes; }
    size_t GetDataSize() const { return size; }
    void SetDataSize(size_t used) { size = used; }
    void* GetData() { return bytes; }
    template <typename T>
    ge::graphStatus Append(const T* items, size_t count) {
        if (size + count * sizeof(T) > sizeof bytes) return ge::GRAPH_FAILED;
        memcpy(bytes + size, items, count * sizeof(T));
        size += count * sizeof(T);
        return ge::GRAPH_SUCCESS;
    }
    template <typename T>
    ge::graphStatus Append(const T& item) { return Append(&item, 1); }

    size_t size = 0;
    alignas(64) char bytes[1 << 16] = {};
};

}  // namespace gert

namespace npuscope_host {

// A node's inputs or outputs. The definition's index names a group: no tensor, one, or a list of them.
struct Side {
    static constexpr size_t FLAT = -1;

    // With FLAT, `index` counts the tensors that are there, whatever their groups.
    gert::Tensor* find(size_t index, size_t member = FLAT);
    const gert::AnchorInstanceInfo* group(size_t index) const;

    std::vector<gert::Tensor> tensors;
    std::vector<gert::AnchorInstanceInfo> groups;
};

struct Node {
    std::string type;
    Side inputs, outputs;
    gert::RuntimeAttrs attributes;
    fe::PlatFormInfos platform;
    void* compile_info = nullptr;
    gert::TilingData tiling;
    uint64_t key = 0;
    // The template arguments of each key that has been made, by name.
    std::map<uint64_t, std::map<std::string, int64_t>> key_arguments;
    uint32_t blocks = 0;
    bool needs_atomic = false;
    // Whether our stand-in for the closed library chose the tiles.
    bool is_estimated = false;
    uint32_t schedule_mode = 0, local_memory_bytes = 0;
    size_t workspaces[16] = {}, workspace_count = 0;
};
extern Node node;

inline const gert::Tensor* whole(gert::Tensor* tensor) { return tensor; }
inline const gert::StorageShape* shapes(gert::Tensor* tensor) { return tensor ? &tensor->shape : nullptr; }
inline gert::Shape* shape(gert::Tensor* tensor) { return tensor ? &tensor->shape.MutableShape() : nullptr; }
inline const gert::Shape* fixed_shape(gert::Tensor* tensor) { return shape(tensor); }
inline ge::DataType dtype(gert::Tensor* tensor) { return tensor ? tensor->dtype : ge::DT_UNDEFINED; }
inline const gert::Stride* strides(gert::Tensor* tensor) {
    static const gert::Stride none;
    return tensor ? &none : nullptr;
}
inline gert::Range<gert::Shape>* range(gert::Tensor*) { return nullptr; }

}  // namespace npuscope_host

#define NPUSCOPE_INPUT_GETTERS(What, part)                                                                  \
    auto GetInput##What(size_t i) const { return npuscope_host::part(npuscope_host::node.inputs.find(i)); }           \
    auto GetRequiredInput##What(size_t i) const { return GetDynamicInput##What(i, 0); }                     \
    auto GetOptionalInput##What(size_t i) const { return GetDynamicInput##What(i, 0); }                     \
    auto GetDynamicInput##What(size_t i, size_t member) const -> decltype(npuscope_host::part(nullptr)) {        \
        return npuscope_host::part(npuscope_host::node.inputs.find(i, member));                                       \
    }
#define NPUSCOPE_OUTPUT_GETTER(What, part) \
    auto GetOutput##What(size_t i) const { return npuscope_host::part(npuscope_host::node.outputs.find(i)); }

namespace gert {

class ExtendedKernelContext {
public:
    const char* GetNodeName() const { return npuscope_host::node.type.c_str(); }
    const char* GetNodeType() const { return GetNodeName(); }
    const RuntimeAttrs* GetAttrs() const { return &npuscope_host::node.attributes; }
    NPUSCOPE_INPUT_GETTERS(Desc, whole)
    NPUSCOPE_INPUT_GETTERS(Tensor, whole)
    NPUSCOPE_OUTPUT_GETTER(Desc, whole)
    size_t GetComputeNodeInputNum() const { return npuscope_host::node.inputs.tensors.size(); }
    size_t GetComputeNodeOutputNum() const { return npuscope_host::node.outputs.tensors.size(); }
    auto GetIrInputInstanceInfo(size_t index) const { return npuscope_host::node.inputs.group(index); }
    auto GetIrOutputInstanceInfo(size_t index) const { return npuscope_host::node.outputs.group(index); }

    // The context is its own ComputeNodeInfo.
    const ExtendedKernelContext* GetComputeNodeInfo() const { return this; }
    size_t GetInputsNum() const { return GetComputeNodeInputNum(); }
    size_t GetOutputsNum() const { return GetComputeNodeOutputNum(); }
    size_t GetIrInputsNum() const { return npuscope_host::node.inputs.groups.size(); }
    size_t GetIrOutputsNum() const { return npuscope_host::node.outputs.groups.size(); }
    auto GetInputInstanceInfo(size_t index) const { return GetIrInputInstanceInfo(index); }
    auto GetOutputInstanceInfo(size_t index) const { return GetIrOutputInstanceInfo(index); }
    auto GetInputTdInfo(size_t index) const { return GetInputDesc(index); }
    auto GetOutputTdInfo(size_t index) const { return GetOutputDesc(index); }
    Tensor* MutableOutputTdInfo(size_t index) const { return npuscope_host::node.outputs.find(index); }
};
using ComputeNodeInfo = ExtendedKernelContext;
using KernelContext = ExtendedKernelContext;
using TensorRange = Range<Tensor>;

class InferShapeContext : public ExtendedKernelContext {
public:
    NPUSCOPE_INPUT_GETTERS(Shape, fixed_shape)
    NPUSCOPE_OUTPUT_GETTER(Shape, shape)
};

// Shapes are always known here, so range inference compiles but never runs.
class InferShapeRangeContext : public ExtendedKernelContext {
public:
    NPUSCOPE_INPUT_GETTERS(ShapeRange, range)
    NPUSCOPE_OUTPUT_GETTER(ShapeRange, range)
    Range<Tensor>* GetInputTensorRange(size_t) const { return nullptr; }
    Range<Tensor>* GetRequiredInputTensorRange(size_t) const { return nullptr; }
    Range<Tensor>* GetOptionalInputTensorRange(size_t) const { return nullptr; }
};

class InferDataTypeContext : public ExtendedKernelContext {
public:
    NPUSCOPE_INPUT_GETTERS(DataType, dtype)
    NPUSCOPE_OUTPUT_GETTER(DataType, dtype)
    ge::graphStatus SetOutputDataType(size_t index, ge::DataType dtype) {
        Tensor* output = npuscope_host::node.outputs.find(index);
        if (output) output->dtype = dtype;
        return output ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
    }
};

class TilingParseContext : public ExtendedKernelContext {
public:
    fe::PlatFormInfos* GetPlatformInfo() const { return &npuscope_host::node.platform; }
    const char* GetCompiledJson() const { return "{}"; }
    template <typename T>
    T* GetCompiledInfo() const { return static_cast<T*>(npuscope_host::node.compile_info); }
};

class TilingContext : public ExtendedKernelContext {
public:
    NPUSCOPE_INPUT_GETTERS(Shape, shapes)
    NPUSCOPE_OUTPUT_GETTER(Shape, shapes)
    fe::PlatFormInfos* GetPlatformInfo() const { return &npuscope_host::node.platform; }
    template <typename T = void>
    const T* GetCompileInfo() const { return static_cast<const T*>(npuscope_host::node.compile_info); }
    // As a process that has not asked for repeatable results.
    int32_t GetDeterministic() const { return 0; }
    int32_t GetDeterministicLevel() const { return 0; }

    // Every tensor here is contiguous: none is a view, and none has strides of its own.
    bool InputIsView(size_t) const { return false; }
    bool OutputIsView(size_t) const { return false; }
    bool RequiredInputIsView(size_t) const { return false; }
    bool OptionalInputIsView(size_t) const { return false; }
    bool DynamicInputIsView(size_t, size_t) const { return false; }
    NPUSCOPE_INPUT_GETTERS(Stride, strides)
    NPUSCOPE_OUTPUT_GETTER(Stride, strides)

    TilingData* GetRawTilingData() const { return &npuscope_host::node.tiling; }
    template <typename T>
    T* GetTilingData() const {
        if (sizeof(T) > GetRawTilingData()->GetCapacity()) return nullptr;
        GetRawTilingData()->SetDataSize(sizeof(T));
        return static_cast<T*>(GetRawTilingData()->GetData());
    }
    size_t* GetWorkspaceSizes(size_t count) const {
        if (count > sizeof npuscope_host::node.workspaces / sizeof(size_t)) return nullptr;
        npuscope_host::node.workspace_count = count;
        return npuscope_host::node.workspaces;
    }
    size_t GetWorkspaceNum() const { return npuscope_host::node.workspace_count; }
    uint64_t GetTilingKey() const { return npuscope_host::node.key; }
    uint32_t GetBlockDim() const { return npuscope_host::node.blocks; }
    ge::graphStatus SetTilingKey(uint64_t key) { return npuscope_host::node.key = key, ge::GRAPH_SUCCESS; }
    ge::graphStatus SetBlockDim(uint32_t blocks) { return npuscope_host::node.blocks = blocks, ge::GRAPH_SUCCESS; }
    ge::graphStatus SetSimdNumBlocks(uint32_t blocks) { return SetBlockDim(blocks); }
    bool NeedAtomic() const { return npuscope_host::node.needs_atomic; }
    ge::graphStatus SetNeedAtomic(bool needs) { return npuscope_host::node.needs_atomic = needs, ge::GRAPH_SUCCESS; }

    uint32_t GetScheduleMode() const { return npuscope_host::node.schedule_mode; }
    ge::graphStatus SetScheduleMode(uint32_t mode) {
        return npuscope_host::node.schedule_mode = mode, ge::GRAPH_SUCCESS;
    }
    uint32_t GetLocalMemorySize() const { return npuscope_host::node.local_memory_bytes; }
    ge::graphStatus SetLocalMemorySize(uint32_t bytes) {
        return npuscope_host::node.local_memory_bytes = bytes, ge::GRAPH_SUCCESS;
    }
    ge::graphStatus SetDynUBufSize(uint32_t bytes) { return SetLocalMemorySize(bytes); }

    // These are for the AI CPU and for graph mode, and mean nothing to a vector kernel.
    ge::graphStatus SetAicpuBlockDim(uint32_t) { return ge::GRAPH_SUCCESS; }
    ge::graphStatus SetTilingCond(int32_t) { return ge::GRAPH_SUCCESS; }
};

}  // namespace gert
