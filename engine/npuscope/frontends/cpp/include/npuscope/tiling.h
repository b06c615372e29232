// Tiling data, tiling keys and the workspace. The build reads the `__npuscope_*__` marks, and takes them out.
#pragma once

#include "npuscope/constants.h"
#include "npuscope/tiling_keys.h"

enum KernelMetaType {
    KERNEL_TYPE_AIV_ONLY,
    KERNEL_TYPE_AIC_ONLY,
    KERNEL_TYPE_MIX_AIV_1_0,
    KERNEL_TYPE_MIX_AIC_1_0,
    KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2,
    KERNEL_TYPE_AICORE,
    KERNEL_TYPE_VECTORCORE,
    KERNEL_TYPE_MIX_AICORE,
    KERNEL_TYPE_MIX_VECTOR_CORE,
    KERNEL_TYPE_MAX
};

namespace npuscope {

// See wrapper.py.
template <typename Pointer>
void take_system_part(Pointer& workspace) {
    CoreState& core = *npuscope_core();
    core.workspace = (uint8_t*)workspace, core.system_workspace_bytes = AscendC::RESERVED_WORKSPACE;
    if (workspace)
        const_cast<std::remove_const_t<Pointer>&>(workspace) =
            Pointer(core.workspace + core.system_workspace_bytes);
}

template <typename... Keys>
constexpr bool is_among(uint64_t key, Keys... keys) {
    return ((key == uint64_t(keys)) || ...);
}

template <typename T>
T read_tiling(const void* bytes) {
    T tiling;
    __builtin_memcpy((void*)&tiling, bytes, sizeof(T));
    return tiling;
}

}  // namespace npuscope

// A tiling that is known at compile time comes as an array of bytes.
template <typename T>
constexpr T convert_from_bytes(const uint8_t* bytes) {
    struct {
        uint8_t each[sizeof(T)];
    } whole = {};
    for (size_t at = 0; at < sizeof(T); ++at) whole.each[at] = bytes[at];
    return __builtin_bit_cast(T, whole);
}

#define REGISTER_TILING_DEFAULT(...) __npuscope_default_tiling__(__VA_ARGS__)
// The condition tells only the host how large a tiling is: the kernel names the struct that it reads.
#define REGISTER_TILING_FOR_TILINGKEY(condition, ...) __npuscope_tiling__(__VA_ARGS__)
#define REGISTER_NONE_TILING
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, pointer) \
    __npuscope_tiling__(Struct) auto name = ::npuscope::read_tiling<Struct>(pointer)
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, pointer) \
    __npuscope_tiling__(Struct) auto* name = (Struct*)(pointer)
#define GET_TILING_DATA_MEMBER(Struct, member, name, pointer) \
    __npuscope_tiling__(Struct) auto name = ::npuscope::read_tiling<Struct>(pointer).member
#define COPY_TILING_WITH_STRUCT(Struct, pointer, name)                   \
    const auto npuscope_##name = ::npuscope::read_tiling<Struct>(pointer); \
    const Struct* name = &npuscope_##name;
#define COPY_TILING_WITH_ARRAY(T, length, pointer, name)                       \
    struct npuscope_##name##_t { T items[length]; };                           \
    COPY_TILING_WITH_STRUCT(npuscope_##name##_t, pointer, npuscope_##name##_copy) \
    const T(*name)[length] = &npuscope_##name##_copy->items;
#define GET_TILING_DATA(name, pointer) auto name = ::npuscope::read_tiling<__npuscope_tiling_type__>(pointer)

// The older way to declare a tiling, from which Huawei's tools make a plain struct for the kernel.
#define BEGIN_TILING_DATA_DEF(Name) struct Name {
#define TILING_DATA_FIELD_DEF(Type, name) Type name;
#define TILING_DATA_FIELD_DEF_ARR(Type, length, name) Type name[length];
#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) Type name;
#define END_TILING_DATA_DEF \
    }                       \
    ;
#define REGISTER_TILING_DATA_CLASS(op, Struct) __npuscope_host_tiling__(op, Struct)
namespace optiling {}
using namespace optiling;

#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(...) (::npuscope::is_among(TILING_KEY_VAR, __VA_ARGS__))
#define KERNEL_TASK_TYPE_DEFAULT(type) __npuscope_kernel_type__(type);
#define KERNEL_TASK_TYPE(key, type) __npuscope_keyed_type__(key, type);

namespace AscendC {

constexpr int32_t AIC = 1, AIV = 2, MIX = 3;

inline uint8_t* GetSysWorkSpacePtr() { return npuscope_core()->workspace; }
// The chip does not read the argument. Here it serves where the launch has named no workspace.
inline uint8_t* GetUserWorkspace(uint8_t* workspace) {
    uint8_t* start = GetSysWorkSpacePtr() ? GetSysWorkSpacePtr() : workspace;
    return start ? start + npuscope_core()->system_workspace_bytes : nullptr;
}
inline void SetSysWorkspace(uint8_t* workspace) {
    if (!GetSysWorkSpacePtr()) npuscope_core()->workspace = workspace;
}
// The 950 does nothing here.
inline void SetSysWorkspaceForce(uint8_t* workspace) {
    if (__NPU_ARCH__ == 2201) npuscope_core()->workspace = workspace;
}

}  // namespace AscendC
using AscendC::GetSysWorkSpacePtr;

constexpr int32_t g_coreType = npuscope::ON_CUBE ? AscendC::AIC : AscendC::AIV;
#ifdef __DAV_CUBE__
#define SPLIT_CORE_CUBE
#define ASCEND_IS_AIC constexpr(true)
#define ASCEND_IS_AIV constexpr(false)
#else
#define SPLIT_CORE_VEC
#define ASCEND_IS_AIC constexpr(false)
#define ASCEND_IS_AIV constexpr(true)
#endif
#define ASCEND_IS_NOT_AIV ASCEND_IS_AIC
#define ASCEND_IS_NOT_AIC ASCEND_IS_AIV
