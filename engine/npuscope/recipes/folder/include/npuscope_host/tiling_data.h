// Tiling structs that are declared with macros, and tiling keys that encode template arguments.
#pragma once

#include <type_traits>
#include <utility>

#include "npuscope_host/definition.h"

namespace npuscope {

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

// `values` start with an ASCENDC_TPL_UI_* kind if the key holds an index into them, and are empty otherwise.
struct KeyField {
    const char* name;
    uint64_t bits;
    std::vector<int64_t> values;
};
uint64_t tiling_key(const std::vector<KeyField>& fields, const std::vector<int64_t>& arguments);

}  // namespace npuscope

// The fields lie as in the kernel's plain struct, so saving is one copy.
#define BEGIN_TILING_DATA_DEF(Name)                                                                \
    class Name {                                                                                   \
    public:                                                                                        \
        static constexpr const char* npuscope_name = #Name;                                        \
        static constexpr int npuscope_first = __COUNTER__ + 1;                                     \
        Name() = default;                                                                          \
        explicit Name(void* target) { SetDataPtr(target); }                                        \
        ~Name() { ::npuscope::release_tiling(this, sizeof(*this)); }                               \
        size_t GetDataSize() const { return sizeof(*this); }                                       \
        void SetDataPtr(void* target) { ::npuscope::bind_tiling(target, this, sizeof(*this)); }    \
        void SaveToBuffer(void* target, size_t capacity) const {                                   \
            ::npuscope::save_tiling(target, capacity, this, sizeof(*this));                        \
        }
#define NPUSCOPE_MEMBER(Type, name, length)                                                \
    static std::string npuscope_member(::npuscope::Field<__COUNTER__ - npuscope_first>) { \
        return ::npuscope::member(::npuscope::type_name<Type>(), #name, length);           \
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
    static bool NPUSCOPE_UNIQUE = ::npuscope::register_struct(#op, ::npuscope::type_name<Struct>().c_str());

#define TEMPLATE_ARGUMENT_H
#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_INPUT(index) (100000000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (900000000 + (index))
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) ::npuscope::KeyField{#name, bits, {__VA_ARGS__}}
#define ASCENDC_TPL_BOOL_DECL(name, ...) ::npuscope::KeyField{#name, 1}
#define ASCENDC_TPL_DTYPE_DECL(name, ...) ::npuscope::KeyField{#name, 8}
#define ASCENDC_TPL_DATATYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_ARGS_DECL(op, ...) static const std::vector<::npuscope::KeyField> npuscope_key_fields{__VA_ARGS__}
// As in Huawei's build, it is the kernel that is held to the selection.
#define ASCENDC_TPL_SEL(...)
#define GET_TPL_TILING_KEY(...) ::npuscope::tiling_key(npuscope_key_fields, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
