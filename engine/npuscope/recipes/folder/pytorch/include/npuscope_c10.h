// What at::Tensor is made of: checks, element types, options and storages.
#pragma once

#include <optional>

#include "npuscope_host/all.h"

#define TORCH_CHECK(condition, ...) \
    if (!(condition)) ::c10::refuse(__FILE__, __LINE__, #condition, ##__VA_ARGS__);
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
#define AT_ERROR(...) TORCH_CHECK(false, __VA_ARGS__)
#define TORCH_WARN(...)

// Name, the graph engine's dtype, and the short name.
#define NPUSCOPE_SCALAR_TYPES(X)                                                                        \
    X(Byte, UINT8, UInt8) X(Char, INT8, Int8) X(Short, INT16, Int16) X(Int, INT32, Int32)               \
    X(Long, INT64, Int64) X(Half, FLOAT16, Float16) X(Float, FLOAT, Float32) X(Double, DOUBLE, Float64) \
    X(Bool, BOOL, Boolean) X(BFloat16, BF16, Bf16) X(ComplexFloat, COMPLEX64, Complex64)                \
    X(ComplexDouble, COMPLEX128, Complex128)

namespace c10 {

using std::nullopt;
using std::optional;
using std::string_view;

struct Refused {};

template <typename... Parts>
[[noreturn]] void refuse(const char* file, int line, const char* condition, const Parts&... parts) {
    std::ostringstream text;
    (text << ... << parts);
    npuscope_host::log_error(file, line, sizeof...(parts) ? text.str() : condition);
    throw Refused();
}

#define NPUSCOPE_ENUMERATOR(Name, dtype, Short) Name = ge::DT_##dtype,
enum class ScalarType { NPUSCOPE_SCALAR_TYPES(NPUSCOPE_ENUMERATOR) };
#define NPUSCOPE_CONSTANTS(Name, dtype, Short) constexpr ScalarType k##Name = ScalarType::Name, k##Short = k##Name;
NPUSCOPE_SCALAR_TYPES(NPUSCOPE_CONSTANTS)
inline size_t elementSize(ScalarType type) { return ge::GetSizeByDataType(ge::DataType(type)); }
inline std::ostream& operator<<(std::ostream& out, ScalarType type) {
    return out << Ops::Base::ToString(ge::DataType(type));
}

enum class DeviceType { CPU, PrivateUse1 };
constexpr DeviceType kCPU = DeviceType::CPU, kPrivateUse1 = DeviceType::PrivateUse1;

struct Device {
    Device(DeviceType type = kCPU, int = 0) : kind(type) {}
    DeviceType type() const { return kind; }
    int index() const { return 0; }
    bool is_cpu() const { return kind == kCPU; }
    bool operator==(Device other) const { return kind == other.kind; }
    bool operator!=(Device other) const { return kind != other.kind; }

    DeviceType kind;
};

struct TensorOptions {
    TensorOptions(ScalarType type = kFloat) : type(type) {}
    TensorOptions(DeviceType place) : place(place) {}
    ScalarType dtype() const { return type; }
    Device device() const { return place; }
    TensorOptions dtype(ScalarType other) const { return TensorOptions(other).device(place); }
    TensorOptions device(Device other) const {
        TensorOptions options = *this;
        return options.place = other, options;
    }
    TensorOptions pinned_memory(bool) const { return *this; }

    ScalarType type = kFloat;
    Device place;
};

struct IntArrayRef : std::vector<int64_t> {
    IntArrayRef(std::vector<int64_t> lengths = {}) : vector(lengths) {}
    IntArrayRef(std::initializer_list<int64_t> lengths) : vector(lengths) {}
    IntArrayRef(int64_t length) : vector{length} {}
    std::vector<int64_t> vec() const { return *this; }
    bool equals(const IntArrayRef& other) const { return *this == other; }
};
inline std::ostream& operator<<(std::ostream& out, const IntArrayRef& lengths) {
    for (int64_t length : lengths) out << length << ' ';
    return out;
}

// It holds every int64_t and every double.
using Scalar = long double;

}  // namespace c10

namespace npuscope_host {

// None is ever freed, so that a launch can tell which one a pointer is in.
struct Storage {
    char* bytes;
    size_t size;
    c10::ScalarType type;
    c10::IntArrayRef shape;
};
inline std::vector<Storage> storages;

inline c10::Scalar load(c10::ScalarType type, const char* at) {
    using T = c10::ScalarType;
    uint32_t bits = type == T::Half || type == T::BFloat16 ? *(uint16_t*)at : 0, wide = bits << 16;
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    switch (type) {
        case T::Byte: case T::Bool: return *(uint8_t*)at;
        case T::Char: return *(int8_t*)at;
        case T::Short: return *(int16_t*)at;
        case T::Int: return *(int32_t*)at;
        case T::Long: return *(int64_t*)at;
        case T::Float: return *(float*)at;
        case T::Double: return *(double*)at;
        case T::BFloat16: return *(float*)&wide;
        case T::Half:
            if (exponent == 31) return fraction ? NAN : bits >> 15 ? -INFINITY : INFINITY;
            return std::ldexp((bits >> 15 ? -1.0 : 1.0) * (fraction + (exponent ? 1024 : 0)),
                              std::max(exponent, 1) - 25);
        default: throw std::invalid_argument(Ops::Base::ToString(ge::DataType(type)));
    }
}

// To the nearest 16-bit float that has this many bits of fraction.
inline uint16_t rounded(double number, int fraction) {
    int bias = (1 << (14 - fraction)) - 1, infinity = (2 * bias + 1) << fraction, sign = std::signbit(number) << 15;
    if (!std::isfinite(number)) return sign | infinity | std::isnan(number) << (fraction - 1);
    int exponent = number ? std::max(std::ilogb(number), 1 - bias) : 1 - bias;
    int64_t steps = std::llrint(std::ldexp(std::fabs(number), fraction - exponent));
    return sign | std::min<int64_t>((int64_t(exponent + bias - 1) << fraction) + steps, infinity);
}

inline void store(c10::ScalarType type, char* at, c10::Scalar number) {
    using T = c10::ScalarType;
    int64_t whole = type == T::Bool ? number != 0 : int64_t(number);
    if (type == T::Float) *(float*)at = number;
    else if (type == T::Double) *(double*)at = number;
    else if (type == T::Half || type == T::BFloat16) *(uint16_t*)at = rounded(number, type == T::Half ? 10 : 7);
    else memcpy(at, &whole, std::min(c10::elementSize(type), sizeof whole));
}

}  // namespace npuscope_host
