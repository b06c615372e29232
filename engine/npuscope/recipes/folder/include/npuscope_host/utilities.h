// The helpers of opbase that operators use most, for those who have no checkout of it.
#pragma once

#include "npuscope_host/contexts.h"

namespace Ops::Base {

// A divisor of zero leaves the number as it is.
template <typename T>
constexpr T FloorDiv(T x, T y) { return y ? x / y : x; }
template <typename T>
constexpr T CeilDiv(T x, T y) { return y ? x / y + (x % y != 0 && (x < 0) == (y < 0)) : x; }
template <typename T>
constexpr T CeilAlign(T x, T unit) { return CeilDiv(x, unit) * unit; }
template <typename T>
constexpr T FloorAlign(T x, T unit) { return unit ? x / unit * unit : 0; }

template <typename Context>
uint32_t GetAivCoreNum(Context*) { return npuscope_host::chip.cores; }
template <typename Context>
uint32_t GetAicCoreNum(Context*) { return npuscope_host::chip.cube_cores(); }
template <typename Context>
uint32_t GetUbSize(Context*) { return npuscope_host::chip.ub_bytes; }
template <typename Context>
uint32_t GetUbBlockSize(Context*) { return 32; }
template <typename Context>
uint32_t GetVRegSize(Context*) { return 256; }
template <typename Context>
uint32_t GetCacheLineSize(Context*) { return 256; }
template <typename Context>
uint32_t GetSimtMaxThreadNum(Context*) { return 2048; }
template <typename Context>
uint32_t GetSimtMaxDCacheSize(Context*) { return 128 << 10; }
template <typename Context>
uint32_t GetSectorCacheLineSize(Context*) { return 128; }
template <typename Context>
uint32_t GetNddmaDcacheSize(Context*) { return 8192; }
template <typename Context>
uint32_t GetWorkspaceSize(Context*) { return 16 << 20; }
template <typename... Context>
bool IsRegbaseSocVersion(Context...) { return npuscope_host::chip.has_registers(); }

const gert::Shape& EnsureNotScalar(const gert::Shape& shape);
inline bool IsUnknownRank(const gert::Shape& shape) { return shape.GetDimNum() == 1 && shape[0] == -2; }
inline void SetUnknownRank(gert::Shape& shape) { shape = {-2}; }
bool IsUnknownShape(const gert::Shape& shape);
void SetUnknownShape(int64_t rank, gert::Shape& shape);

bool BroadcastShape(const gert::Shape* left, const gert::Shape* right, gert::Shape* result);
bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result);
ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context);
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context);
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs);
// The axes are the second input, and the first attribute says whether they stay.
ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context);

}  // namespace Ops::Base

namespace npuscope_host {

ge::graphStatus reduced(const gert::Shape& shape, std::vector<int64_t> axes, bool keep, gert::Shape& result);
// False unless the tensor is there and holds 32-bit or 64-bit integers.
bool integers(const gert::Tensor* tensor, gert::Shape& values);

}  // namespace npuscope_host

namespace Ops::Base {

template <typename T>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* shape, const T* axes, int32_t count, gert::Shape* result) {
    return npuscope_host::reduced(*shape, {axes, axes + count}, true, *result);
}
template <typename T>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* shape, const T* axes, int32_t count, gert::Shape* result) {
    return npuscope_host::reduced(*shape, {axes, axes + count}, false, *result);
}

template <typename T>
void GetValueToShape(const gert::Tensor* tensor, gert::Shape& values) { npuscope_host::integers(tensor, values); }
template <typename Context>
bool GetConstIntToShape(Context* context, int64_t input, gert::Shape& values) {
    return npuscope_host::integers(context->GetInputTensor(input), values);
}
template <typename Context, typename T>
bool GetConstInt(Context* context, int64_t input, T& value) {
    gert::Shape values;
    return GetConstIntToShape(context, input, values) && (value = T(values[0]), true);
}

struct fp16_t {
    uint16_t val;
    operator float() const;
};

struct bfloat16 {
    uint16_t value;
    operator float() const;
};

}  // namespace Ops::Base
