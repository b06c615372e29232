// A small stand-in for at::Tensor: strided views of host memory, with what launching code asks of them.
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
            return std::ldexp((bits >> 15 ? -1.0 : 1.0) * (fraction + (exponent ? 1024 : 0)), std::max(exponent, 1) - 25);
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

namespace at {

using namespace c10;

class Tensor;
Tensor empty(IntArrayRef shape, TensorOptions options = {});

class Tensor {
public:
    Tensor() = default;
    Tensor(void* data, IntArrayRef shape, TensorOptions options)
        : data_(static_cast<char*>(data)), shape_(shape), strides_(shape), options_(options), is_defined_(true) {
        for (int64_t axis = dim() - 1, step = 1; axis >= 0; step *= shape[axis--]) strides_[axis] = step;
    }

    bool defined() const { return is_defined_; }
    int64_t dim() const { return shape_.size(); }
    IntArrayRef sizes() const { return shape_; }
    IntArrayRef strides() const { return strides_; }
    int64_t size(int64_t axis) const { return shape_[own(axis)]; }
    int64_t stride(int64_t axis) const { return strides_[own(axis)]; }
    int64_t numel() const { return std::accumulate(shape_.begin(), shape_.end(), int64_t(is_defined_), std::multiplies<>()); }
    int64_t element_size() const { return elementSize(dtype()); }
    int64_t itemsize() const { return element_size(); }
    size_t nbytes() const { return numel() * element_size(); }
    ScalarType dtype() const { return options_.type; }
    ScalarType scalar_type() const { return dtype(); }
    TensorOptions options() const { return options_; }
    Device device() const { return options_.place; }
    bool is_cpu() const { return device().is_cpu(); }
    template <typename T = void>
    T* data_ptr() const { return reinterpret_cast<T*>(data_); }
    template <typename T>
    T item() const { return T(npuscope_host::load(dtype(), data_)); }
    bool is_contiguous() const {
        Tensor packed(data_, shape_, options_);
        for (int64_t axis = 0; axis < dim(); ++axis) {
            if (numel() && shape_[axis] != 1 && strides_[axis] != packed.strides_[axis]) return false;
        }
        return true;
    }

    Tensor slice(int64_t axis, int64_t first = 0, int64_t end = INT64_MAX, int64_t step = 1) const {
        auto within = [length = size(axis)](int64_t at) { return std::clamp<int64_t>(at < 0 ? at + length : at, 0, length); };
        Tensor view = *this;
        view.data_ += within(first) * stride(axis) * element_size();
        view.shape_[own(axis)] = (std::max<int64_t>(within(end) - within(first), 0) + step - 1) / step;
        view.strides_[own(axis)] *= step;
        return view;
    }
    Tensor narrow(int64_t axis, int64_t first, int64_t length) const {
        first += first < 0 ? size(axis) : 0;
        TORCH_CHECK(0 <= first && 0 <= length && first + length <= size(axis));
        return slice(axis, first, first + length);
    }
    Tensor select(int64_t axis, int64_t index) const { return narrow(axis, index, 1).squeeze(axis); }
    Tensor operator[](int64_t index) const { return select(0, index); }
    Tensor squeeze(int64_t axis) const {
        Tensor view = *this;
        if (size(axis) != 1) return view;
        view.shape_.erase(view.shape_.begin() + own(axis));
        view.strides_.erase(view.strides_.begin() + own(axis));
        return view;
    }
    Tensor unsqueeze(int64_t axis) const {
        axis += axis < 0 ? dim() + 1 : 0;
        TORCH_CHECK(0 <= axis && axis <= dim());
        Tensor view = *this;
        view.shape_.insert(view.shape_.begin() + axis, 1);
        view.strides_.insert(view.strides_.begin() + axis, 1);
        return view;
    }
    Tensor transpose(int64_t one, int64_t other) const {
        Tensor view = *this;
        std::swap(view.shape_[own(one)], view.shape_[own(other)]);
        std::swap(view.strides_[own(one)], view.strides_[own(other)]);
        return view;
    }
    Tensor view(IntArrayRef shape) const {
        int64_t known = std::abs(Tensor(data_, shape, options_).numel());
        std::replace(shape.begin(), shape.end(), int64_t(-1), known ? numel() / known : 0);
        TORCH_CHECK(is_contiguous() && Tensor(data_, shape, options_).numel() == numel());
        return {data_, shape, options_};
    }
    Tensor reshape(IntArrayRef shape) const { return contiguous().view(shape); }

    Tensor clone() const { return empty(shape_, options_).copy_(*this); }
    Tensor contiguous() const { return is_contiguous() ? *this : clone(); }
    Tensor pin_memory() const { return *this; }
    Tensor cpu() const { return to(Device(kCPU)); }
    Tensor to(ScalarType type, bool = false) const { return to(device(), type); }
    Tensor to(DeviceType place, bool = false) const { return to(Device(place), dtype()); }
    Tensor to(Device place, bool = false) const { return to(place, dtype()); }
    Tensor to(TensorOptions options, bool = false) const { return to(options.place, options.type); }
    Tensor to(Device place, ScalarType type, bool = false, bool copy = false) const {
        if (!copy && place == device() && type == dtype()) return *this;
        return empty(shape_, TensorOptions(type).device(place)).copy_(*this);
    }
    template <typename Stream>
    void record_stream(Stream) const {}

    // The source is broadcast.
    const Tensor& copy_(Tensor source, bool = false) const {
        while (source.dim() < dim()) source = source.unsqueeze(0);
        TORCH_CHECK(source.dim() == dim());
        for (int64_t axis = 0; axis < dim(); ++axis) {
            TORCH_CHECK(source.size(axis) == size(axis) || source.size(axis) == 1);
            if (source.size(axis) == 1) source.shape_[axis] = size(axis), source.strides_[axis] = 0;
        }
        for (int64_t at = 0, count = numel(); at < count; ++at) {
            if (source.dtype() == dtype()) memmove(element(at), source.element(at), element_size());
            else npuscope_host::store(dtype(), element(at), source.number(at));
        }
        return *this;
    }
    const Tensor& fill_(Scalar number) const { return changed([&](Scalar) { return number; }); }
    const Tensor& zero_() const { return fill_(0); }
    Tensor clamp_min(Scalar least) const { return clone().changed([&](Scalar old) { return std::max(old, least); }); }
    Tensor clamp_max(Scalar most) const { return clone().changed([&](Scalar old) { return std::min(old, most); }); }

    Tensor index_select(int64_t axis, const Tensor& indices) const {
        IntArrayRef shape = shape_;
        shape[own(axis)] = indices.numel();
        Tensor picked = empty(shape, options_);
        for (int64_t at = 0; at < indices.numel(); ++at) picked.select(axis, at).copy_(select(axis, indices.number(at)));
        return picked;
    }
    const Tensor& index_copy_(int64_t axis, const Tensor& indices, const Tensor& source) const {
        for (int64_t at = 0; at < indices.numel(); ++at) select(axis, indices.number(at)).copy_(source.select(axis, at));
        return *this;
    }
    Tensor index(std::initializer_list<Tensor> indices) const { return index_select(0, rows(indices)); }
    const Tensor& index_put_(std::initializer_list<Tensor> indices, const Tensor& source) const {
        return index_copy_(0, rows(indices), source);
    }

private:
    int64_t own(int64_t axis) const {
        TORCH_CHECK(-dim() <= axis && axis < dim(), npuscope_host::filled_in(
            NPUSCOPE_TR("a tensor of rank {rank} has no axis {axis}", "%", "%"), {dim(), axis}));
        return axis < 0 ? axis + dim() : axis;
    }
    char* element(int64_t at) const {
        int64_t offset = 0;
        for (int64_t axis = dim() - 1; axis >= 0; at /= shape_[axis--]) offset += at % shape_[axis] * strides_[axis];
        return data_ + offset * element_size();
    }
    Scalar number(int64_t at) const { return npuscope_host::load(dtype(), element(at)); }
    template <typename Change>
    const Tensor& changed(Change change) const {
        for (int64_t at = 0, count = numel(); at < count; ++at) npuscope_host::store(dtype(), element(at), change(number(at)));
        return *this;
    }
    static Tensor rows(std::initializer_list<Tensor> indices) {
        TORCH_CHECK(indices.size() == 1 && indices.begin()->dim() == 1 && indices.begin()->dtype() != kBool,
                    NPUSCOPE_TR("npuscope indexes a tensor only by one list of rows"));
        return *indices.begin();
    }

    char* data_ = nullptr;
    IntArrayRef shape_, strides_;
    TensorOptions options_;
    bool is_defined_ = false;
};

inline Tensor empty(IntArrayRef shape, TensorOptions options) {
    TORCH_CHECK(std::all_of(shape.begin(), shape.end(), [](int64_t length) { return length >= 0; }));
    size_t size = Tensor(nullptr, shape, options).nbytes();
    char* bytes = static_cast<char*>(memset(new char[size + 1], NPUSCOPE_JUNK_BYTE, size));
    npuscope_host::storages.push_back({bytes, size, options.type, shape});
    return {size ? bytes : nullptr, shape, options};
}
inline Tensor full(IntArrayRef shape, Scalar number, TensorOptions options = {}) { return empty(shape, options).fill_(number); }
inline Tensor zeros(IntArrayRef shape, TensorOptions options = {}) { return full(shape, 0, options); }
inline Tensor ones(IntArrayRef shape, TensorOptions options = {}) { return full(shape, 1, options); }
inline Tensor empty_like(const Tensor& other) { return empty(other.sizes(), other.options()); }
inline Tensor empty_like(const Tensor& other, TensorOptions options) { return empty(other.sizes(), options); }
inline Tensor zeros_like(const Tensor& other) { return empty_like(other).fill_(0); }
inline Tensor ones_like(const Tensor& other) { return empty_like(other).fill_(1); }
inline Tensor from_blob(void* data, IntArrayRef shape, TensorOptions options = {}) { return {data, shape, options}; }
inline TensorOptions dtype(ScalarType type) { return type; }

}  // namespace at

namespace torch { using namespace at; }
inline at::Tensor scalar_to_tensor(c10::Scalar number) { return at::full({}, number, at::kDouble); }
