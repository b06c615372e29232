// The graph engine's vocabulary: statuses, element types, formats and shapes.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#define NPUSCOPE_PASTED_(left, right) left##right
#define NPUSCOPE_UNIQUE_(prefix, number) NPUSCOPE_PASTED_(prefix, number)
#define NPUSCOPE_UNIQUE NPUSCOPE_UNIQUE_(npuscope_registration_, __COUNTER__)

// Name, number and bits.
#define NPUSCOPE_DATA_TYPES(X)                                                                              \
    X(FLOAT, 0, 32) X(FLOAT16, 1, 16) X(INT8, 2, 8) X(INT32, 3, 32) X(UINT8, 4, 8) X(INT16, 6, 16)          \
    X(UINT16, 7, 16) X(UINT32, 8, 32) X(INT64, 9, 64) X(UINT64, 10, 64) X(DOUBLE, 11, 64) X(BOOL, 12, 8)    \
    X(STRING, 13, 0) X(DUAL_SUB_INT8, 14, 8) X(DUAL_SUB_UINT8, 15, 8) X(COMPLEX64, 16, 64)                  \
    X(COMPLEX128, 17, 128) X(QINT8, 18, 8) X(QINT16, 19, 16) X(QINT32, 20, 32) X(QUINT8, 21, 8)             \
    X(QUINT16, 22, 16) X(RESOURCE, 23, 64) X(STRING_REF, 24, 0) X(DUAL, 25, 40) X(VARIANT, 26, 64)          \
    X(BF16, 27, 16) X(UNDEFINED, 28, 0) X(INT4, 29, 4) X(UINT1, 30, 1) X(INT2, 31, 2) X(UINT2, 32, 2)       \
    X(COMPLEX32, 33, 32) X(HIFLOAT8, 34, 8) X(FLOAT8_E5M2, 35, 8) X(FLOAT8_E4M3FN, 36, 8)                   \
    X(FLOAT8_E8M0, 37, 8) X(FLOAT6_E3M2, 38, 6) X(FLOAT6_E2M3, 39, 6) X(FLOAT4_E2M1, 40, 4)                 \
    X(FLOAT4_E1M2, 41, 4) X(HIFLOAT4, 42, 4) X(MAX, 43, 0)

#define NPUSCOPE_FORMATS(X)                                                                                 \
    X(NCHW, 0) X(NHWC, 1) X(ND, 2) X(NC1HWC0, 3) X(FRACTAL_Z, 4) X(NC1HWC0_C04, 12) X(FRACTAL_Z_C04, 13)    \
    X(CHWN, 14) X(HWCN, 16) X(C1HWNCoC0, 25) X(NDHWC, 27) X(FRACTAL_NZ, 29) X(NCDHW, 30) X(DHWCN, 31)       \
    X(NDC1HWC0, 32) X(FRACTAL_Z_3D, 33) X(CN, 34) X(NC, 35) X(DHWNC, 36) X(RESERVED, 40) X(ALL, 41)         \
    X(NULL, 42) X(NCL, 47) X(FRACTAL_NZ_C0_16, 50) X(FRACTAL_NZ_C0_32, 51) X(MD, 44)                     \
    X(FRACTAL_NZ_C0_2, 52) X(FRACTAL_NZ_C0_4, 53) X(FRACTAL_NZ_C0_8, 54) X(MAX, 255)

#define NPUSCOPE_C_TYPE(name, number, bits) C_DT_##name = number,
#define NPUSCOPE_C_FORMAT(name, number) C_FORMAT_##name = number,
enum C_DataType { NPUSCOPE_DATA_TYPES(NPUSCOPE_C_TYPE) };
enum C_Format { NPUSCOPE_FORMATS(NPUSCOPE_C_FORMAT) };

namespace ge {

using graphStatus = uint32_t;
using Status = uint32_t;
using char_t = char;
using float32_t = float;
using float64_t = double;
constexpr graphStatus GRAPH_SUCCESS = 0, SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF, FAILED = 0xFFFFFFFF,
                      GRAPH_PARAM_INVALID = 50331649, GRAPH_PARAM_OUT_OF_RANGE = 50331650,
                      GRAPH_NULL_PTR = 50331655, PARAM_INVALID = 1343225857;
constexpr int64_t UNKNOWN_DIM = -1, UNKNOWN_DIM_NUM = -2;
const std::vector<int64_t> UNKNOWN_SHAPE = {-1}, UNKNOWN_RANK = {-2};
constexpr int32_t kDataTypeSizeBitOffset = 1000;

#define NPUSCOPE_TYPE(name, number, bits) DT_##name = number,
#define NPUSCOPE_FORMAT(name, number) FORMAT_##name = number,
enum DataType { NPUSCOPE_DATA_TYPES(NPUSCOPE_TYPE) };
enum Format { NPUSCOPE_FORMATS(NPUSCOPE_FORMAT) };

// Bytes, or kDataTypeSizeBitOffset plus the bits of a type that is smaller than a byte.
int GetSizeByDataType(DataType dtype);
int64_t GetSizeInBytes(int64_t elements, DataType dtype);
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xFF; }
inline int32_t GetSubFormat(int32_t format) { return (format >> 8) & 0xFFFF; }

template <typename Left, typename Right, typename Result>
bool AddOverflow(Left left, Right right, Result& sum) { return __builtin_add_overflow(left, right, &sum); }
template <typename Left, typename Right, typename Result>
bool MulOverflow(Left left, Right right, Result& product) { return __builtin_mul_overflow(left, right, &product); }

class AscendString {
public:
    AscendString(const char* text = "") : text_(text ? text : "") {}
    const char* GetString() const { return text_.c_str(); }
    size_t GetLength() const { return text_.size(); }
    bool operator==(const AscendString& other) const { return text_ == other.text_; }
    bool operator!=(const AscendString& other) const { return text_ != other.text_; }
    bool operator<(const AscendString& other) const { return text_ < other.text_; }

private:
    std::string text_;
};

struct TypeUtils {
    static bool GetDataTypeLength(DataType dtype, uint32_t& length);
    static std::string DataTypeToSerialString(DataType dtype);
    static std::string FormatToSerialString(Format format);
    static AscendString DataTypeToAscendString(DataType dtype) { return DataTypeToSerialString(dtype).c_str(); }
    static AscendString FormatToAscendString(Format format) { return FormatToSerialString(format).c_str(); }
};

const char* GetFormatName(Format format);

// The shape that the library's size queries take.
class Shape {
public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& lengths) : lengths_(lengths) {}
    size_t GetDimNum() const { return lengths_.size(); }
    int64_t GetDim(size_t axis) const { return axis < lengths_.size() ? lengths_[axis] : 0; }
    graphStatus SetDim(size_t axis, int64_t length) {
        return axis < lengths_.size() ? (lengths_[axis] = length, GRAPH_SUCCESS) : GRAPH_FAILED;
    }
    std::vector<int64_t> GetDims() const { return lengths_; }
    int64_t GetShapeSize() const {
        int64_t size = !lengths_.empty();
        for (int64_t length : lengths_) size *= length;
        return size;
    }

private:
    std::vector<int64_t> lengths_;
};

// Only graph mode calls the functions that take these, so they are declared and no more.
struct TensorDesc {
    Shape GetShape() const, GetOriginShape() const;
    DataType GetDataType() const;
    Format GetFormat() const, GetOriginFormat() const;
};

struct Operator {
    TensorDesc GetInputDesc(const std::string& name) const, GetInputDesc(uint32_t index) const;
    TensorDesc GetOutputDesc(const std::string& name) const, GetOutputDesc(uint32_t index) const;
    TensorDesc GetInputDescByName(const char* name) const, GetOutputDescByName(const char* name) const;
    template <typename T>
    graphStatus GetAttr(const std::string& name, T& value) const;
};

}  // namespace ge

namespace gert {

class Shape {
public:
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = INT64_MIN;

    Shape() = default;
    Shape(const std::initializer_list<int64_t>& lengths) {
        for (int64_t length : lengths) AppendDim(length);
    }
    size_t GetDimNum() const { return rank_; }
    void SetDimNum(size_t rank) { rank_ = rank; }
    int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? lengths_[axis] : kInvalidDimValue; }
    void SetDim(size_t axis, int64_t length) {
        if (axis >= kMaxDimNum) return;
        lengths_[axis] = length;
        if (axis >= rank_) rank_ = axis + 1;
    }
    Shape& AppendDim(int64_t length) {
        SetDim(rank_, length);
        return *this;
    }
    const int64_t& operator[](size_t axis) const { return lengths_[axis]; }
    int64_t& operator[](size_t axis) { return lengths_[axis]; }
    bool IsScalar() const { return rank_ == 0; }
    void SetScalar() { rank_ = 0; }
    int64_t GetShapeSize() const;
    bool operator==(const Shape& other) const;
    bool operator!=(const Shape& other) const { return !(*this == other); }

private:
    size_t rank_ = 0;
    int64_t lengths_[kMaxDimNum] = {};
};

class Stride : public Shape {
public:
    using Shape::Shape;
    int64_t GetStride(size_t axis) const { return GetDim(axis); }
    void SetStride(size_t axis, int64_t stride) { SetDim(axis, stride); }
    Stride& AppendStride(int64_t stride) { return AppendDim(stride), *this; }
};

class StorageShape {
public:
    StorageShape() = default;
    StorageShape(const std::initializer_list<int64_t>& origin, const std::initializer_list<int64_t>& storage)
        : origin_(origin), storage_(storage) {}
    const Shape& GetShape() const { return origin_; }
    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    Shape& MutableShape() { return origin_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }
    bool operator==(const StorageShape& other) const {
        return origin_ == other.origin_ && storage_ == other.storage_;
    }
    bool operator!=(const StorageShape& other) const { return !(*this == other); }

private:
    Shape origin_, storage_;
};

struct ExpandDimsType {};

struct StorageFormat {
    StorageFormat(ge::Format storage = ge::FORMAT_ND) : format(storage) {}
    StorageFormat(ge::Format, ge::Format storage, ExpandDimsType) : format(storage) {}

    ge::Format format;
    ge::Format GetOriginFormat() const { return format == ge::FORMAT_FRACTAL_NZ ? ge::FORMAT_ND : format; }
    ge::Format GetStorageFormat() const { return format; }
};

template <typename T>
class Range {
public:
    Range(T* low = nullptr, T* high = nullptr) : low_(low), high_(high) {}
    T* GetMin() const { return low_; }
    T* GetMax() const { return high_; }
    void SetMin(T* low) { low_ = low; }
    void SetMax(T* high) { high_ = high; }

private:
    T *low_, *high_;
};

}  // namespace gert
