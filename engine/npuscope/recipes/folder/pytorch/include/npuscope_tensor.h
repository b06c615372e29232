// A small stand-in for at::Tensor: strided views of host memory, with what launching code asks of them.
#pragma once

#include "npuscope_c10.h"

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
    int64_t numel() const {
        return std::accumulate(shape_.begin(), shape_.end(), int64_t(is_defined_), std::multiplies<>());
    }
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
        int64_t length = size(axis);
        auto within = [&](int64_t at) { return std::clamp<int64_t>(at < 0 ? at + length : at, 0, length); };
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
        bool has_rows = dim() && source.dtype() == dtype() && stride(-1) == 1 && source.stride(-1) == 1;
        for (int64_t at = 0, count = numel(), step = has_rows ? size(-1) : 1; at < count; at += step) {
            if (source.dtype() == dtype()) memmove(element(at), source.element(at), step * element_size());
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
        for (int64_t at = 0; at < indices.numel(); ++at) {
            picked.select(axis, at).copy_(select(axis, indices.number(at)));
        }
        return picked;
    }
    const Tensor& index_copy_(int64_t axis, const Tensor& indices, const Tensor& source) const {
        for (int64_t at = 0; at < indices.numel(); ++at) {
            select(axis, indices.number(at)).copy_(source.select(axis, at));
        }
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
        for (int64_t at = 0, count = numel(); at < count; ++at) {
            npuscope_host::store(dtype(), element(at), change(number(at)));
        }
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
inline Tensor full(IntArrayRef shape, Scalar number, TensorOptions options = {}) {
    return empty(shape, options).fill_(number);
}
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
