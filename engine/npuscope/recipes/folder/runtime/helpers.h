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

void PlatFormInfos::GetLocalMemSize(LocalMemType memory, uint64_t& bytes) const {
    const npuscope_host::Chip& chip = npuscope_host::chip;
    // In the order of LocalMemType.
    const uint64_t sizes[] = {chip.l0a_bytes, chip.l0b_bytes, chip.l0c_bytes,     chip.l1_bytes,   chip.l2_bytes,
                              chip.ub_bytes,  64ull << 30,    chip.fixpipe_bytes, chip.bias_bytes, 0};
    bytes = sizes[int(memory)];
}

bool PlatFormInfos::GetPlatformRes(const std::string&, const std::string& key, std::string& value) const {
    const npuscope_host::Chip& chip = npuscope_host::chip;
    const std::map<std::string, std::string> known = {
        {"Short_SoC_version", chip.has_registers() ? "Ascend950" : "Ascend910B"},
        {"SoC_version", chip.has_registers() ? "Ascend950PR" : "Ascend910B1"},
        {"core_type_list", "CubeCore,VectorCore"},
        {"cube_core_cnt", std::to_string(chip.cube_cores())},
        {"l2_size", std::to_string(chip.l2_bytes)},
        {"NpuArch", std::to_string(uint32_t(chip.arch))},
        {"vector_core_cnt", std::to_string(chip.cores)},
        {"ai_core_cnt", std::to_string(chip.cube_cores())},
        {"ub_size", std::to_string(chip.ub_bytes)},
        {"l1_size", std::to_string(chip.l1_bytes)},
        {"l0_a_size", std::to_string(chip.l0a_bytes)},
        {"l0_b_size", std::to_string(chip.l0b_bytes)},
        {"l0_c_size", std::to_string(chip.l0c_bytes)},
        {"bt_size", std::to_string(chip.bias_bytes)},
        {"fb0_size", std::to_string(chip.fixpipe_bytes)},
        {"cube_vector_combine", "split"},
        // Tilings tell the chips apart by these: whether the first is there, and whether the second has bf16.
        {"Intrinsic_fix_pipe_l0c2out", "f32,s32,f16"},
        {"Intrinsic_data_move_l12bt", chip.has_registers() ? "f32,s32,f16,bf16" : "f32,s32,f16"},
        {"ubblock_size", "32"}};
    return known.count(key) && (value = known.at(key), true);
}

PlatformInfoManager& PlatformInfoManager::Instance() {
    static PlatformInfoManager manager;
    return manager;
}

uint32_t PlatformInfoManager::GetPlatformInfoWithOutSocVersion(PlatformInfo& info, OptionalInfo& optional) {
    PlatFormInfos().GetPlatformRes("version", "Short_SoC_version", optional.soc_version);
    const npuscope_host::Chip& chip = npuscope_host::chip;
    info = {{optional.soc_version, optional.soc_version}, {chip.cube_cores(), chip.cores}, {chip.ub_bytes}};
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

namespace npuscope_host {

gert::Tensor* Side::find(size_t index, size_t member) {
    if (member == FLAT) return index < tensors.size() ? &tensors[index] : nullptr;
    return group(index) && member < groups[index].count ? &tensors[groups[index].first + member] : nullptr;
}

const gert::AnchorInstanceInfo* Side::group(size_t index) const {
    return index < groups.size() ? &groups[index] : nullptr;
}

std::string filled_in(const char* sentence, std::initializer_list<Part> parts) {
    std::string text;
    for (const Part& part : parts) {
        while (*sentence && *sentence != '%') text += *sentence++;
        *sentence ? void(++sentence) : void(text += ' ');
        text += part.text;
    }
    return text + sentence;
}

void save_tiling(void* target, size_t capacity, const void* tiling, size_t bytes) {
    if (memcpy_s(target, capacity, tiling, bytes))
        throw std::length_error(NPUSCOPE_TR("the tiling does not fit its buffer"));
}

std::map<std::pair<const void*, size_t>, void*>& bound_tilings() {
    static auto* all = new std::map<std::pair<const void*, size_t>, void*>;
    return *all;
}

void bind_tiling(void* target, const void* tiling, size_t bytes) {
    if (target) bound_tilings()[{tiling, bytes}] = target;
}

void release_tiling(const void* tiling, size_t bytes) {
    if (auto bound = bound_tilings().extract({tiling, bytes})) memmove(bound.mapped(), tiling, bytes);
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
    std::map<std::string, int64_t> named;
    for (size_t at = 0; at < fields.size() && at < arguments.size(); shift += fields[at++].bits) {
        int64_t code = fields[at].values.empty() ? arguments[at] : index_in(fields[at].values, arguments[at]);
        if (code < 0) {
            throw std::invalid_argument(
                filled_in(NPUSCOPE_TR("ASCENDC_TPL_ARGS_DECL does not list {value} for {name}", "%", "%"),
                          {arguments[at], fields[at].name}));
        }
        key |= uint64_t(code) << shift;
        named[fields[at].name] = arguments[at];
    }
    node.key_arguments[key] = named;
    return key;
}

}  // namespace npuscope_host

namespace Ops::Base {

std::string ToString(const gert::Shape& shape) {
    std::string text;
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) text += (axis ? ", " : "") + std::to_string(shape[axis]);
    return "[" + text + "]";
}

std::string ToString(const std::vector<const gert::Shape*>& shapes) {
    std::string text;
    for (const gert::Shape* shape : shapes) text += (text.empty() ? "" : ", ") + (shape ? ToString(*shape) : "nil");
    return "[" + text + "]";
}

}  // namespace Ops::Base
