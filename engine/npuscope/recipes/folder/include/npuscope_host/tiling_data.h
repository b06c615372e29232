// Tiling structs that are declared with macros.
#pragma once

#include <cstring>
#include <type_traits>
#include <utility>

#include "npuscope_host/graph.h"

namespace npuscope_host {

template <int number>
struct Field {};

// These collect the plain structs that the kernel is given, as Huawei's build does.
void declare_struct(const char* name, const std::string& members);
bool register_struct(const char* op, const char* name);
std::string member(const std::string& type, const char* name, size_t length);

template <typename T, int... number>
const char* declared(std::integer_sequence<int, number...>) {
    declare_struct(T::npuscope_name, (std::string() + ... + T::npuscope_member(Field<number>())));
    return T::npuscope_name;
}

template <typename T>
std::string type_name() {
    if constexpr (std::is_class_v<T>) {
        return declared<T>(std::make_integer_sequence<int, T::npuscope_fields>());
    } else if constexpr (std::is_same_v<T, bool>) {
        return "bool";
    } else if constexpr (std::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? "float" : "double";
    } else {
        return (std::is_unsigned_v<T> ? "uint" : "int") + std::to_string(8 * sizeof(T)) + "_t";
    }
}

void save_tiling(void* target, size_t capacity, const void* tiling, size_t bytes);
// A tiling that is bound to a buffer is copied there when it ends, or when the tiling function does.
void bind_tiling(void* target, const void* tiling, size_t bytes);
void release_tiling(const void* tiling, size_t bytes);

}  // namespace npuscope_host

// The fields lie as in the kernel's plain struct, so saving is one copy.
#define BEGIN_TILING_DATA_DEF(Name)                                                                \
    class Name {                                                                                   \
    public:                                                                                        \
        static constexpr const char* npuscope_name = #Name;                                        \
        static constexpr int npuscope_first = __COUNTER__ + 1;                                     \
        Name() = default;                                                                          \
        explicit Name(void* target) { SetDataPtr(target); }                                        \
        ~Name() { ::npuscope_host::release_tiling(this, sizeof(*this)); }                               \
        size_t GetDataSize() const { return sizeof(*this); }                                       \
        void SetDataPtr(void* target) { ::npuscope_host::bind_tiling(target, this, sizeof(*this)); }    \
        void SaveToBuffer(void* target, size_t capacity) const {                                   \
            ::npuscope_host::save_tiling(target, capacity, this, sizeof(*this));                        \
        }
#define NPUSCOPE_MEMBER(Type, name, length)                                                \
    static std::string npuscope_member(::npuscope_host::Field<__COUNTER__ - npuscope_first>) { \
        return ::npuscope_host::member(::npuscope_host::type_name<Type>(), #name, length);           \
    }
#define TILING_DATA_FIELD_DEF(Type, name)             \
    Type name##_ = {};                                \
    void set_##name(Type value) { name##_ = value; }  \
    Type get_##name() const { return name##_; }       \
    NPUSCOPE_MEMBER(Type, name, 0)
#define TILING_DATA_FIELD_DEF_ARR(Type, length, name)                                 \
    Type name##_[length] = {};                                                        \
    void set_##name(const Type* values) { memmove(name##_, values, sizeof name##_); } \
    Type* get_##name() { return name##_; }                                            \
    NPUSCOPE_MEMBER(Type, name, length)
#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) \
    Type name;                                   \
    NPUSCOPE_MEMBER(Type, name, 0)
#define END_TILING_DATA_DEF                                              \
    static constexpr int npuscope_fields = __COUNTER__ - npuscope_first; \
    };
#define REGISTER_TILING_DATA_CLASS(op, Struct) \
    static bool NPUSCOPE_UNIQUE = ::npuscope_host::register_struct(#op, ::npuscope_host::type_name<Struct>().c_str());
