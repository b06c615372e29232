// The bodies of the stand-ins' helpers.
#pragma once

namespace {

int bits_of(ge::DataType dtype) {
#define NPUSCOPE_BITS(name, number, bits) if (dtype == number) return bits;
    NPUSCOPE_DATA_TYPES(NPUSCOPE_BITS)
    return 0;
}

}  // namespace

namespace ge {

int GetSizeByDataType(DataType dtype) {
    int bits = bits_of(dtype);
    return !bits ? -1 : bits < 8 ? kDataTypeSizeBitOffset + bits : bits / 8;
}

int64_t GetSizeInBytes(int64_t elements, DataType dtype) {
    return elements < 0 || !bits_of(dtype) ? -1 : (elements * bits_of(dtype) + 7) / 8;
}

bool TypeUtils::GetDataTypeLength(DataType dtype, uint32_t& length) {
    if (bits_of(dtype)) length = GetSizeByDataType(dtype);
    return bits_of(dtype);
}

std::string TypeUtils::DataTypeToSerialString(DataType dtype) {
#define NPUSCOPE_TYPE_NAME(name, number, bits) if (dtype == number) return "DT_" #name;
    NPUSCOPE_DATA_TYPES(NPUSCOPE_TYPE_NAME)
    return "UNDEFINED";
}

std::string TypeUtils::FormatToSerialString(Format format) { return GetFormatName(format); }

const char* GetFormatName(Format format) {
#define NPUSCOPE_FORMAT_NAME(name, number) if (format == number) return #name;
    NPUSCOPE_FORMATS(NPUSCOPE_FORMAT_NAME)
    return "RESERVED";
}

}  // namespace ge

int64_t gert::Shape::GetShapeSize() const {
    int64_t size = 1;
    for (size_t axis = 0; axis < rank_; ++axis) {
        if (__builtin_mul_overflow(size, GetDim(axis), &size)) return kInvalidDimValue;
    }
    return size;
}

bool gert::Shape::operator==(const Shape& other) const {
    return rank_ == other.rank_ && std::equal(lengths_, lengths_ + std::min(rank_, kMaxDimNum), other.lengths_);
}

namespace fe {

// Vector kernels use none of the other memories, but some tilings check that they are there.
void PlatFormInfos::GetLocalMemSize(LocalMemType memory, uint64_t& bytes) const {
    switch (memory) {
        case LocalMemType::UB: bytes = npuscope::chip.ub_bytes; break;
        case LocalMemType::L2: bytes = npuscope::chip.l2_bytes; break;
        case LocalMemType::HBM: bytes = 64ull << 30; break;
        case LocalMemType::L1: bytes = 512 << 10; break;
        case LocalMemType::L0_C: bytes = 128 << 10; break;
        default: bytes = 64 << 10;
    }
}

bool PlatFormInfos::GetPlatformRes(const std::string&, const std::string& key, std::string& value) const {
    const npuscope::Chip& chip = npuscope::chip;
    const std::map<std::string, std::string> known = {
        {"Short_SoC_version", chip.has_registers() ? "Ascend950" : "Ascend910B"},
        {"NpuArch", std::to_string(uint32_t(chip.arch))},
        {"vector_core_cnt", std::to_string(chip.cores)},
        {"ai_core_cnt", std::to_string(chip.cube_cores())},
        {"ub_size", std::to_string(chip.ub_bytes)},
        {"ubblock_size", "32"}};
    return known.count(key) && (value = known.at(key), true);
}

PlatformInfoManager& PlatformInfoManager::Instance() {
    static PlatformInfoManager manager;
    return manager;
}

uint32_t PlatformInfoManager::GetPlatformInfoWithOutSocVersion(PlatformInfo& info, OptionalInfo& optional) {
    PlatFormInfos().GetPlatformRes("version", "Short_SoC_version", optional.soc_version);
    info = {{optional.soc_version}, {npuscope::chip.cube_cores(), npuscope::chip.cores}};
    return 0;
}

}  // namespace fe

errno_t memset_s(void* target, size_t capacity, int value, size_t count) {
    return target && count <= capacity ? (memset(target, value, count), EOK) : ERANGE;
}

errno_t memcpy_s(void* target, size_t capacity, const void* source, size_t count) {
    return target && source && count <= capacity ? (memmove(target, source, count), EOK) : ERANGE;
}

errno_t strcpy_s(char* target, size_t capacity, const char* source) {
    return memcpy_s(target, capacity, source, strlen(source) + 1);
}

errno_t strcat_s(char* target, size_t capacity, const char* source) {
    return strcpy_s(target + strlen(target), capacity - strlen(target), source);
}

namespace npuscope {

gert::Tensor* Side::find(size_t index, size_t member) {
    if (member == FLAT) return index < tensors.size() ? &tensors[index] : nullptr;
    return group(index) && member < groups[index].count ? &tensors[groups[index].first + member] : nullptr;
}

const gert::AnchorInstanceInfo* Side::group(size_t index) const {
    return index < groups.size() ? &groups[index] : nullptr;
}

void save_tiling(void* target, size_t capacity, const void* tiling, size_t bytes) {
    if (memcpy_s(target, capacity, tiling, bytes))
        throw std::length_error(NPUSCOPE_TR("the tiling does not fit its buffer"));
}

// The place of `value` among a field's ranges and then its list, or -1.
int64_t index_in(const std::vector<int64_t>& declared, int64_t value) {
    int64_t index = 0;
    size_t at = 1;
    if (declared[0] != ASCENDC_TPL_UI_LIST) {
        for (at = 2; at < size_t(2 + 2 * declared.at(1)); at += 2) {
            if (declared.at(at) <= value && value <= declared.at(at + 1)) return index + value - declared[at];
            index += declared.at(at + 1) - declared[at] + 1;
        }
    }
    auto found = std::find(declared.begin() + at, declared.end(), value);
    return found == declared.end() ? -1 : index + (found - declared.begin() - at);
}

uint64_t tiling_key(const std::vector<KeyField>& fields, const std::vector<int64_t>& arguments) {
    uint64_t key = 0, shift = 0;
    for (size_t at = 0; at < fields.size() && at < arguments.size(); shift += fields[at++].bits) {
        int64_t code = fields[at].values.empty() ? arguments[at] : index_in(fields[at].values, arguments[at]);
        if (code < 0) {
            throw std::invalid_argument(
                filled_in(NPUSCOPE_TR("ASCENDC_TPL_ARGS_DECL does not list {value} for {name}", "%", "%"),
                          arguments[at], fields[at].name));
        }
        key |= uint64_t(code) << shift;
    }
    return key;
}

ge::graphStatus reduced(const gert::Shape& shape, std::vector<int64_t> axes, bool keep, gert::Shape& result) {
    int64_t rank = shape.GetDimNum(), bound = std::max<int64_t>(rank, 1);
    for (int64_t& axis : axes) {
        if (axis < -bound || axis >= bound) {
            log_invalid("", 0, NPUSCOPE_TR("a tensor of rank {rank} has no axis {axis}", "%", "%"), rank, axis);
            return ge::GRAPH_FAILED;
        }
        axis += axis < 0 ? bound : 0;
    }
    gert::Shape left;
    for (int64_t axis = 0; axis < rank; ++axis) {
        bool goes = axes.empty() || std::count(axes.begin(), axes.end(), axis);
        if (!goes || keep) left.AppendDim(goes ? 1 : shape[axis]);
    }
    return result = left, ge::GRAPH_SUCCESS;
}

bool integers(const gert::Tensor* tensor, gert::Shape& values) {
    if (!tensor) return false;
    bool is_wide = tensor->dtype == ge::DT_INT64 || tensor->dtype == ge::DT_UINT64;
    if (!is_wide && tensor->dtype != ge::DT_INT32 && tensor->dtype != ge::DT_UINT32) return false;
    values.SetScalar();
    for (int64_t at = 0; at < tensor->GetShapeSize(); ++at) {
        values.AppendDim(is_wide ? tensor->GetData<int64_t>()[at] : tensor->GetData<int32_t>()[at]);
    }
    return true;
}

}  // namespace npuscope

namespace Ops::Base {

const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
    static const gert::Shape one = {1};
    return shape.IsScalar() ? one : shape;
}

bool IsUnknownShape(const gert::Shape& shape) { return std::count(&shape[0], &shape[0] + shape.GetDimNum(), -1); }

void SetUnknownShape(int64_t rank, gert::Shape& shape) {
    for (shape.SetScalar(); rank-- > 0;) shape.AppendDim(-1);
}

std::string ToString(const gert::Shape& shape) {
    std::string text;
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) text += (axis ? ", " : "") + std::to_string(shape[axis]);
    return "[" + text + "]";
}

bool BroadcastShape(const gert::Shape* left, const gert::Shape* right, gert::Shape* result) {
    if (left->GetDimNum() < right->GetDimNum()) std::swap(left, right);
    gert::Shape both = *left;
    for (size_t axis = 0; axis < right->GetDimNum(); ++axis) {
        int64_t &length = both[left->GetDimNum() - right->GetDimNum() + axis], other = (*right)[axis];
        if (length == 1) length = other;
        if (other != 1 && other != length) {
            npuscope::log_invalid("", 0, NPUSCOPE_TR("{left} and {right} do not broadcast", "%", "%"),
                                  ToString(*left), ToString(*right));
            return false;
        }
    }
    return *result = both, true;
}

bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result) {
    gert::Shape all;
    for (const gert::Shape* shape : shapes) {
        if (!shape || !BroadcastShape(&all, shape, &all)) return false;
    }
    return *result = all, true;
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs) {
    std::vector<const gert::Shape*> shapes;
    for (size_t input = 0; input < inputs; ++input) shapes.push_back(context->GetInputShape(input));
    for (size_t output = 0; output < context->GetOutputsNum(); ++output) {
        if (!BroadcastShape(shapes, context->GetOutputShape(output))) return ge::GRAPH_FAILED;
    }
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) { return InferShape4Broadcast(context, 2); }
ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) { return InferShape4Broadcast(context, 1); }

ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context) {
    gert::Shape axes;
    npuscope::integers(context->GetInputTensor(1), axes);
    const bool* keep = context->GetAttrs()->GetBool(0);
    return npuscope::reduced(*context->GetInputShape(0), {&axes[0], &axes[0] + axes.GetDimNum()}, keep && *keep,
                             *context->GetOutputShape(0));
}

fp16_t::operator float() const {
    int exponent = val >> 10 & 31, fraction = val & 1023;
    float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                                : std::ldexp(float(fraction + (exponent ? 1024 : 0)), std::max(exponent, 1) - 25);
    return val >> 15 ? -size : size;
}

bfloat16::operator float() const {
    uint32_t bits = uint32_t(value) << 16;
    float number;
    return memcpy(&number, &bits, sizeof number), number;
}

}  // namespace Ops::Base
