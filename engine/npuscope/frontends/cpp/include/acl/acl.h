// The part of AscendCL that a sample's `main` needs to launch a kernel. sample_main.py is the other half.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "npuscope/launch.h"

using aclError = int;
using aclrtStream = void*;
using aclrtContext = void*;
using aclrtEvent = void*;
using aclFloat16 = uint16_t;

constexpr aclError ACL_SUCCESS = 0, ACL_ERROR_NONE = 0, ACL_ERROR_INVALID_PARAM = 100000,
                   ACL_ERROR_BAD_ALLOC = 200000;
enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY };
enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE
};
enum aclrtDevAttr { ACL_DEV_ATTR_VECTOR_CORE_NUM = 201 };
enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL };

// A launch is over when it returns, so devices, contexts and streams have nothing to do.
#define NPUSCOPE_DEFINE(name) \
    template <typename... Arguments> aclError name(Arguments...) { return ACL_SUCCESS; }
NPUSCOPE_DEFINE(aclInit)
NPUSCOPE_DEFINE(aclFinalize)
NPUSCOPE_DEFINE(aclrtSetDevice)
NPUSCOPE_DEFINE(aclrtResetDevice)
NPUSCOPE_DEFINE(aclrtDestroyContext)
NPUSCOPE_DEFINE(aclrtDestroyStream)
NPUSCOPE_DEFINE(aclrtSynchronizeStream)
NPUSCOPE_DEFINE(aclrtSynchronizeDevice)
NPUSCOPE_DEFINE(aclrtGetLastError)
NPUSCOPE_DEFINE(aclrtFree)
NPUSCOPE_DEFINE(aclrtResetDeviceForce)
NPUSCOPE_DEFINE(aclrtSetCurrentContext)
NPUSCOPE_DEFINE(aclrtDestroyStreamForce)
NPUSCOPE_DEFINE(aclrtSynchronizeStreamWithTimeout)
NPUSCOPE_DEFINE(aclrtSynchronizeDeviceWithTimeout)
NPUSCOPE_DEFINE(aclrtPeekAtLastError)
NPUSCOPE_DEFINE(aclrtResetEvent)
NPUSCOPE_DEFINE(aclrtSynchronizeEvent)
NPUSCOPE_DEFINE(aclrtDestroyEvent)
#undef NPUSCOPE_DEFINE

namespace npuscope {
// A handle only has to be other than null, and than the rest.
inline aclError new_handle(void** handle) {
    static uintptr_t made;
    return *handle = (void*)++made, ACL_SUCCESS;
}
}  // namespace npuscope

inline aclError aclrtCreateStream(aclrtStream* stream) { return npuscope::new_handle(stream); }
inline aclError aclrtCreateEvent(aclrtEvent* event) { return npuscope::new_handle(event); }
constexpr uint32_t ACL_EVENT_SYNC = 1;
inline aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }
inline aclError aclrtCreateContext(aclrtContext* context, int32_t) { return npuscope::new_handle(context); }
inline aclError aclrtGetDevice(int32_t* device) { return *device = 0, ACL_SUCCESS; }
inline aclError aclrtGetDeviceCount(uint32_t* count) { return *count = 1, ACL_SUCCESS; }

inline const char* aclGetRecentErrMsg() { return nullptr; }
inline aclError aclrtGetDeviceInfo(uint32_t, aclrtDevAttr, int64_t* cores) {
    return *cores = npuscope::host->cores, ACL_SUCCESS;
}

// The policy picks a page size, and a copy's kind a bus: neither changes a byte.
inline aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy) {
    if (!(*pointer = npuscope::host->allocate(bytes))) throw npuscope::Stopped();
    return ACL_SUCCESS;
}
inline aclError aclrtMallocHost(void** pointer, size_t bytes) {
    return (*pointer = calloc(bytes, 1)) ? ACL_SUCCESS : ACL_ERROR_BAD_ALLOC;
}
inline aclError aclrtFreeHost(void* pointer) { return free(pointer), ACL_SUCCESS; }

inline aclError aclrtMemcpy(void* dst, size_t room, const void* src, size_t bytes, aclrtMemcpyKind) {
    return bytes > room ? ACL_ERROR_INVALID_PARAM : (npuscope::host->fill(dst), memmove(dst, src, bytes), ACL_SUCCESS);
}
inline aclError aclrtMemset(void* dst, size_t room, int32_t byte, size_t bytes) {
    return bytes > room ? ACL_ERROR_INVALID_PARAM : (npuscope::host->fill(dst), memset(dst, byte, bytes), ACL_SUCCESS);
}
inline aclError aclrtMemcpyAsync(void* dst, size_t room, const void* src, size_t bytes, aclrtMemcpyKind kind,
                                 aclrtStream stream) {
    if (bytes > room) return ACL_ERROR_INVALID_PARAM;
    return npuscope::submit(stream, "memcpy", [=] { aclrtMemcpy(dst, room, src, bytes, kind); }), ACL_SUCCESS;
}
inline aclError aclrtMemsetAsync(void* dst, size_t room, int32_t byte, size_t bytes, aclrtStream stream) {
    if (bytes > room) return ACL_ERROR_INVALID_PARAM;
    return npuscope::submit(stream, "memset", [=] { aclrtMemset(dst, room, byte, bytes); }), ACL_SUCCESS;
}

inline aclFloat16 aclFloatToFloat16(float number) { return half(number).bits; }
inline float aclFloat16ToFloat(aclFloat16 bits) { return npuscope::from_bits<half>(bits); }

#include "acl/acl_mdl.h"
