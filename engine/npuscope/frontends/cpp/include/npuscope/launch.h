// What the build appends to a kernel uses this to call its entry, and to describe its parameters to Python.
#pragma once

#include <typeinfo>
#include <utility>

#include "npuscope/debug.h"

namespace npuscope {

// An array is followed by its element, and a struct by its fields and an END. layouts.py reads these.
enum class Shape { NUMBER, ARRAY, STRUCT, END, POINTER, DEFAULTS };
using Note = void (*)(Shape shape, const char* name, int64_t offset, int64_t detail);

template <typename Member>
using IfField = std::enable_if_t<std::is_member_object_pointer_v<Member>>;

template <typename T>
constexpr bool is_number = std::is_arithmetic_v<T> || std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;

// Defined by the build, which tries every name that could be a field.
template <typename T>
void describe_fields(Note note);

template <typename Given>
void describe(Note note, const char* name, int64_t offset) {
    using T = std::remove_cv_t<Given>;
    if constexpr (std::is_array_v<T>) {
        note(Shape::ARRAY, name, offset, std::extent_v<T>);
        describe<std::remove_extent_t<T>>(note, "", 0);
    } else if constexpr (std::is_enum_v<T>) {
        describe<std::underlying_type_t<T>>(note, name, offset);
    } else if constexpr (is_number<T>) {
        note(Shape::NUMBER, name, offset, int64_t(dtype_of<T>()));
    } else if constexpr (std::is_class_v<T> || std::is_union_v<T>) {
        note(Shape::STRUCT, name, offset, sizeof(T));
        describe_fields<T>(note);
        note(Shape::END, "", 0, 0);
    } else {
        note(Shape::POINTER, name, offset, 0);
    }
}

template <typename T>
void describe_whole(Note note, const char* name) {
    if constexpr (std::is_class_v<T> && std::is_default_constructible_v<T>) {
        static const T defaults = T();
        note(Shape::DEFAULTS, name, int64_t(&defaults), sizeof(T));
    }
    describe<T>(note, name, 0);
}

template <typename Void, typename... Parameters>
void describe_parameters(Void (*)(Parameters...), Note note) {
    (describe_whole<std::decay_t<Parameters>>(note, ""), ...);
}

template <typename Void, typename... Parameters, size_t... index>
void call_with(Void (*entry)(Parameters...), void** arguments, std::index_sequence<index...>) {
    entry(*static_cast<std::decay_t<Parameters>*>(arguments[index])...);
}

template <typename Void, typename... Parameters>
void call(Void (*entry)(Parameters...), void** arguments) {
    static_assert(std::is_void_v<Void>,
                  NPUSCOPE_TR("A kernel returns nothing. Write its result to a tensor."));
    call_with(entry, arguments, std::index_sequence_for<Parameters...>());
}

long host_clock() noexcept __asm__("clock");

// The build gives a kernel this for `clock()`, and host code keeps its own.
inline uint64_t clock() { return npuscope_core()->ub ? AscendC::GetSystemCycle() : host_clock(); }

// An array that is declared `__gm__`: see spaces.py.
template <typename Array>
Array& gm_array(const char* name, const std::remove_cv_t<Array>& values) {
    using T = std::remove_cv_t<std::remove_all_extents_t<Array>>;
    DType dtype = DType::UINT8;
    if constexpr (is_number<T>) dtype = dtype_of<T>();
    return *static_cast<Array*>(npuscope_place_in_gm(name, (const void*)&values, sizeof(Array), int64_t(dtype)));
}
template <typename T, size_t length>
auto& gm_array_of(const char* name, const std::remove_cv_t<T> (&values)[length]) {
    return gm_array<T[length]>(name, values);
}

// What sample_main.py offers to a sample's `main`.
struct Host {
    void* (*allocate)(size_t bytes);
    void (*fill)(const void* place);  // says that main has put something there
    int64_t (*launch)(const char* listed, void* closure, int64_t blocks, const char* name,
                      const int64_t* pointers, const char* bytes, int64_t byte_count);
    int64_t cores, ub_bytes, argc;
    char** argv;
};
inline const Host* host;

// Unwinds `main`, after a fault or a refusal.
struct Stopped {};

template <typename T>
int64_t address_in(const T& argument) {
    if constexpr (std::is_pointer_v<T>) return int64_t(argument);
    return 0;
}

// Work for a stream. It is done at once, unless the stream is being captured: see acl/acl_mdl.h.
struct Task {
    const char* name;
    virtual void run() = 0;
    virtual ~Task() = default;
};
inline bool (*capture)(const void* stream, Task* task);

template <typename Work>
void submit(const void* stream, const char* name, Work work) {
    struct Own : Task {
        Work work;
        explicit Own(const Work& given) : work(given) {}
        void run() override { work(); }
    };
    Task* task = new Own(work);
    task->name = name;
    if (!capture || !capture(stream, task)) task->run(), delete task;
}

// Every launch that `main` may make. Its name finds it in the build for the other kind of core too.
struct Listed {
    static inline const Listed* last;
    const char* name;
    void (*entry)(void** closure);
    const Listed* previous;
    Listed(const char* called, void (*run)(void**))
        : name(called), entry(run), previous(std::exchange(last, this)) {}
};
template <typename Closure>
inline const Listed listed{typeid(Closure).name(),
                           [](void** self) { (*reinterpret_cast<Closure*>(self))(); }};

// `kernel<<<blocks, ...>>>(arguments)` becomes `launcher(a lambda that calls it, its name, blocks, ...)(arguments)`.
// Between the blocks and the stream stands a size of dynamic UB, or in older code a null pointer.
template <typename Kernel, typename Unused = int, typename Stream = void*>
auto launcher(Kernel kernel, const char* name, int64_t blocks, Unused = {}, Stream stream = {}) {
    return [=](auto... arguments) {
        submit((const void*)address_in(stream), name, [=]() mutable {
            auto closure = [&] { kernel(arguments...); };
            const int64_t pointers[sizeof...(arguments) + 64] = {address_in(arguments)...};
            char bytes[(1 + ... + sizeof(arguments))], *end = bytes;
            ((__builtin_memcpy(end, (const void*)&arguments, sizeof(arguments)), end += sizeof(arguments)), ...);
            if (!host->launch(listed<decltype(closure)>.name, &closure, blocks, name, pointers, bytes, end - bytes))
                throw Stopped();
        });
    };
}

template <typename Main>
int run_main(Main* main, const Host* given) {
    host = given;
    try {
        if constexpr (std::is_invocable_v<Main>) return main();
        else return main(host->argc, host->argv);
    } catch (Stopped) {
        return 1;
    }
}

}  // namespace npuscope
