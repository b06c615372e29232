// The program that a folder's host files are linked into. It does one step, in the directory that holds
// `request` (see host.py), and leaves its answer in `reply` and the logged errors in `errors`.
#include <cxxabi.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdarg>

#include "definition.h"
#include "helpers.h"
#ifndef NPUSCOPE_OPBASE
#include "utilities.h"
#endif

namespace npuscope_host {

Chip chip;
Node node;

namespace {

constexpr rlim_t FILE_BYTES = 64 << 20;
FILE* request;

[[noreturn]] void reply(const std::string& answer) {
    FILE* file = fopen("reply", "w");
    fputs(answer.c_str(), file);
    fflush(nullptr);
    _exit(0);
}

int64_t number() {
    int64_t value = 0;
    if (fread(&value, sizeof value, 1, request) != 1) abort();
    return value;
}

// Zeros follow, which end a string and pad a value that is read as a wider type.
char* bytes(int64_t count) {
    char* content = new char[count + 16]();
    if (fread(content, 1, count, request) != size_t(count)) abort();
    return content;
}

// Runs before the folder's own globals are made, which may loop, allocate or ask about the chip.
__attribute__((constructor(101))) void begin() {
    request = fopen("request", "rb");
    rlim_t memory = number(), seconds = number(), tensor_bytes = number();
    // The limit on CPU time ends a program whose parent was killed.
    for (auto [resource, most] : {std::pair{RLIMIT_AS, memory}, {RLIMIT_CPU, seconds}, {RLIMIT_CORE, 0},
                                  {RLIMIT_FSIZE, FILE_BYTES + tensor_bytes}}) {
        rlimit limit = {most, most};
        setrlimit(resource, &limit);
    }
    auto size = [] { return uint64_t(number()); };
    chip = {NpuArch(number()), uint32_t(number()), size(), size(), size(), size(), size(), size(), size(), size()};
}

void read_side(Side& side) {
    for (int64_t groups = number(); groups--;) {
        side.groups.push_back({side.tensors.size(), size_t(number())});
        for (size_t members = side.groups.back().count; members--;) {
            gert::Tensor tensor = {{}, ge::DataType(number()), {ge::Format(number())}, int64_t(side.groups.size() - 1)};
            for (int64_t rank = number(); rank--;) tensor.shape.MutableShape().AppendDim(number());
            for (int64_t rank = number(); rank--;) tensor.shape.MutableStorageShape().AppendDim(number());
            int64_t size = number();
            tensor.values = size < 0 ? nullptr : bytes(size);
            side.tensors.push_back(tensor);
        }
    }
}

const void* read_attribute(int64_t depth) {
    if (depth == 0) return bytes(number());
    size_t count = number();
    if (depth == 1) return new gert::ContinuousVector{count, bytes(number())};
    auto* table = new gert::ContinuousVectorVector;
    while (count--) table->rows.push_back(static_cast<const gert::ContinuousVector*>(read_attribute(1)));
    return table;
}

template <typename Context>
void perform(Step<Context> step) {
    Context context;
    if (step && step(&context) != ge::GRAPH_SUCCESS) reply(json_object({{"refused", "true"}}));
}

std::string shape_json(const gert::Tensor& tensor) {
    const gert::Shape& shape = tensor.GetOriginShape();
    return json(std::vector<int64_t>(&shape[0], &shape[0] + std::min(shape.GetDimNum(), shape.kMaxDimNum)));
}

std::string tiling_json() {
    // Some tilings write their bytes and never say how many.
    size_t size = node.tiling.GetCapacity();
    while (size > node.tiling.size && !node.tiling.bytes[size - 1]) --size;
    return json_object(
        {{"key", json(node.key)},
         {"key_arguments", json_list(node.key_arguments[node.key], [](auto& named) {
              return "[" + json(named.first) + "," + json(named.second) + "]";
          })},
         {"blocks", json(node.blocks)},
         {"schedule_mode", json(node.schedule_mode)},
         {"local_memory_bytes", json(node.local_memory_bytes)},
         {"needs_atomic", json(node.needs_atomic)},
         {"is_estimated", json(node.is_estimated)},
         {"workspaces", json(std::vector<size_t>(node.workspaces, node.workspaces + node.workspace_count))},
         {"data", json(std::vector<uint8_t>(node.tiling.bytes, node.tiling.bytes + size))}});
}

std::string answer(const std::string& step) {
    std::string operators = json_list(definitions(), [](auto make) { return make()->npuscope_json(); });
    if (step == "definition") {
        return json_object({{"operators", operators},
                            {"structs", json_list(struct_declarations(), [](auto& text) { return text; })},
                            {"registered", json(registered_structs())}});
    }
    node.type = bytes(number());
    read_side(node.inputs);
    read_side(node.outputs);
    for (int64_t count = number(); count--;) node.attributes.values.push_back(read_attribute(number()));
    const Functions& functions = functions_of(node.type);
    for (const void* value : functions.private_attributes) node.attributes.values.push_back(value);
    if (step == "shapes") {
        perform(functions.infer_shape);
        return json_object({{"shapes", json_list(node.outputs.tensors, shape_json)}});
    }
    if (step == "dtypes") {
        perform(functions.infer_dtype);
        return json_object({{"dtypes", json_list(node.outputs.tensors, [](auto& each) { return json(each.dtype); })}});
    }
    if (functions.new_compile_info) node.compile_info = functions.new_compile_info();
    perform(functions.parse);
    perform(functions.tiling);
    for (auto [tiling, target] : bound_tilings()) memmove(target, tiling.first, tiling.second);
    return tiling_json();
}

}  // namespace

void log_error(const char* file, int line, const char* format, ...) {
    static FILE* errors = fopen("errors", "w");
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(errors, "[%s,%d,%s]\n", json(std::string(file)).c_str(), line, json(std::string(text)).c_str());
    fflush(errors);
}

// Stands in for each function that the linker did not find.
void missing(const char* symbol) {
    const char* readable = abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr);
    reply(json_object({{"missing", json(std::string(readable ? readable : symbol))},
                       {"symbol", json(std::string(symbol))}}));
}

}  // namespace npuscope_host

void* gert::Tensor::GetAddr() const {
    if (!values) npuscope_host::reply(npuscope_host::json_object({{"needs", npuscope_host::json(number)}}));
    return values;
}

int main(int, char** arguments) {
    using namespace npuscope_host;
    try {
        reply(answer(arguments[1]));
    } catch (const std::bad_alloc&) {
        reply(json_object({{"exhausted", "true"}}));
    } catch (const std::exception& error) {
        reply(json_object({{"threw", json(std::string(error.what()))}}));
    }
}
