// What torch_npu and AscendCL give code that launches a kernel. launching.py is the other half.
#pragma once

#include <fstream>

#include "npuscope_tensor.h"

using aclError = int;
using aclrtStream = void*;
constexpr aclError ACL_SUCCESS = 0, ACL_ERROR_INVALID_PARAM = 100000;
enum aclDeviceInfo { ACL_DEVICE_INFO_AI_CORE_NUM, ACL_DEVICE_INFO_VECTOR_CORE_NUM, ACL_DEVICE_INFO_L2_SIZE };
enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE
};

inline aclError aclGetDeviceCapability(uint32_t, aclDeviceInfo what, int64_t* answer) {
    const npuscope_host::Chip& chip = npuscope_host::chip;
    const uint64_t answers[] = {chip.cube_cores(), chip.cores, chip.l2_bytes};
    return *answer = answers[what], ACL_SUCCESS;
}
inline aclError aclrtMemcpy(void* target, size_t room, const void* source, size_t bytes, aclrtMemcpyKind) {
    return memcpy_s(target, room, source, bytes) ? ACL_ERROR_INVALID_PARAM : ACL_SUCCESS;
}
inline aclError aclrtMemcpyAsync(void* target, size_t room, const void* source, size_t bytes, aclrtMemcpyKind kind,
                                 void*) {
    return aclrtMemcpy(target, room, source, bytes, kind);
}
inline aclError aclrtSynchronizeStream(aclrtStream) { return ACL_SUCCESS; }

// There is one device and one stream, and a launch is over when it returns.
namespace c10_npu {

struct NPUStream {
    aclrtStream stream(bool = true) const { return nullptr; }
    operator aclrtStream() const { return nullptr; }
    void synchronize() const {}
};
inline NPUStream getCurrentNPUStream(int = 0) { return {}; }
inline aclError GetDevice(int* index) { return *index = 0, ACL_SUCCESS; }
inline void set_device(int) {}

}  // namespace c10_npu

namespace at_npu::native {

class OpCommand {
public:
    static void RunOpApi(const std::string&, std::function<int()> handler, bool = false) {
        TORCH_CHECK(handler() == 0);
    }
    OpCommand& Name(const std::string&) { return *this; }
    OpCommand& SetCustomHandler(std::function<int()> handler) { return handler_ = handler, *this; }
    void Run() { RunOpApi("", handler_); }

private:
    std::function<int()> handler_;
};

}  // namespace at_npu::native

namespace npuscope_host {

// The program stops at the first launch that has not been run. It is then started again, and finds the results.
struct Launch {
    template <typename... Arguments>
    uint32_t operator()(uint32_t blocks, void*, const Arguments&... arguments) const {
        static int made = 0;
        std::string folder = node.attributes.GetStr(node.attributes.GetAttrNum() - 1);
        std::string prefix = folder + "/" + std::to_string(made++) + "-", described;
        bool has_run = std::ifstream(prefix + "done").good();
        ((described += (described.empty() ? "" : ",") + exchanged(arguments, prefix, has_run)), ...);
        if (has_run) return 0;
        std::ofstream("reply") << "{\"kernel\":\"" << kernel << "\",\"blocks\":" << blocks << ",\"arguments\":["
                               << described << "]}" << std::flush;
        _exit(0);
    }

    template <typename T>
    static std::string exchanged(const T& argument, const std::string& prefix, bool has_run) {
        std::ostringstream json;
        if constexpr (std::is_convertible_v<T, const void*>) {
            return exchanged_memory(static_cast<const char*>(static_cast<const void*>(argument)), prefix, has_run);
        } else if constexpr (std::is_floating_point_v<T>) {
            json << "{\"real\":\"" << std::hexfloat << double(argument) << "\"}";
        } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
            json << (std::is_unsigned_v<T> ? std::to_string(uint64_t(argument)) : std::to_string(int64_t(argument)));
        } else {
            json << "{\"bytes\":[";
            for (size_t at = 0; at < sizeof(T); ++at) json << (at ? "," : "") << int(((const uint8_t*)&argument)[at]);
            json << "]}";
        }
        return json.str();
    }

    static std::string exchanged_memory(const char* pointer, const std::string& prefix, bool has_run) {
        if (!pointer) return "null";
        auto holds = [&](const Storage& each) { return each.bytes <= pointer && pointer < each.bytes + each.size; };
        auto storage = std::find_if(storages.begin(), storages.end(), holds);
        TORCH_CHECK(storage != storages.end(), NPUSCOPE_TR("the kernel is given a pointer that is in no tensor"));
        std::string file = prefix + std::to_string(storage - storages.begin());
        if (has_run) std::ifstream(file, std::ios::binary).read(storage->bytes, storage->size);
        else std::ofstream(file, std::ios::binary).write(storage->bytes, storage->size);
        std::ostringstream json;
        json << "{\"storage\":" << storage - storages.begin() << ",\"offset\":" << pointer - storage->bytes
             << ",\"dtype\":" << int(storage->type) << ",\"shape\":[";
        for (size_t axis = 0; axis < storage->shape.size(); ++axis) json << (axis ? "," : "") << storage->shape[axis];
        return json.str() + "]}";
    }

    const char* kernel;
};

// `kernel<<<blocks, l2, stream>>>` becomes this.
template <typename... Unused>
auto configured(const char* kernel, uint32_t blocks, Unused...) {
    return [=](const auto&... arguments) { Launch{kernel}(blocks, nullptr, arguments...); };
}

inline std::optional<at::Tensor> given_tensor(size_t index) {
    const gert::Tensor* given = node.inputs.find(index, 0);
    if (!given) return std::nullopt;
    const gert::Shape& shape = given->GetOriginShape();
    at::Tensor tensor = at::empty(std::vector<int64_t>(&shape[0], &shape[0] + shape.GetDimNum()),
                                  at::TensorOptions(at::ScalarType(given->dtype)).device(at::kPrivateUse1));
    if (tensor.numel()) memcpy(tensor.data_ptr(), given->GetAddr(), tensor.nbytes());
    return tensor;
}

inline at::IntArrayRef given_list(size_t index) {
    auto* list = node.attributes.GetListInt(index);
    return std::vector<int64_t>(list->GetData(), list->GetData() + list->GetSize());
}

}  // namespace npuscope_host

#define ACLRT_LAUNCH_KERNEL(kernel) ::npuscope_host::Launch{#kernel}
