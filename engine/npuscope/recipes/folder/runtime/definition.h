// Collects what the folder's files declare and register.
#pragma once

#include "json.h"

namespace npuscope_host {

// The folder's own globals call these as they are made, in any order.
std::vector<ops::OpDef* (*)()>& definitions() {
    static std::vector<ops::OpDef* (*)()> all;
    return all;
}

std::vector<std::string>& struct_declarations() {
    static std::vector<std::string> all;
    return all;
}

std::vector<std::vector<std::string>>& registered_structs() {
    static std::vector<std::vector<std::string>> all;
    return all;
}

Functions& functions_of(const std::string& op) {
    static std::map<std::string, Functions> all;
    return all[op];
}

bool add_definition(ops::OpDef* (*make)()) { return definitions().push_back(make), true; }

bool register_struct(const char* op, const char* name) { return registered_structs().push_back({op, name}), true; }

void declare_struct(const char* name, const std::string& members) {
    struct_declarations().push_back(json(std::vector<std::string>{name, members}));
}

std::string member(const std::string& type, const char* name, size_t length) {
    return type + " " + name + (length ? "[" + std::to_string(length) + "]; " : "; ");
}

template <typename Part>
Part& named(std::list<Part>& parts, const char* name) {
    for (Part& part : parts) {
        if (part.name == name) return part;
    }
    parts.emplace_back().name = name;
    return parts.back();
}

std::string scalar_json(const ops::ScalarVar& scalar) {
    bool is_real = scalar.scalar_type >= ops::ScalarType::FLOAT32;
    return "[" + json(uint32_t(scalar.scalar_type)) + "," + (is_real ? json(scalar.real) : json(scalar.whole)) + "]";
}

std::string tensor_json(const ops::OpParamDef& tensor) {
    return json_object({{"name", json(tensor.name)}, {"need", json(tensor.need)}, {"follows", json(tensor.follows)},
                        {"dtypes", json(tensor.dtypes)}, {"formats", json(tensor.formats)},
                        {"is_free", json(tensor.is_free)}, {"is_scalar", json(tensor.is_scalar)},
                        {"is_read", json(tensor.is_read)}, {"is_computed", json(tensor.is_computed)},
                        {"follows_format", json(tensor.follows_format)}, {"follows_shape", json(tensor.follows_shape)},
                        {"initial", json_list(tensor.initial, scalar_json)}});
}

std::string config_json(const ops::OpAICoreConfig& config) {
    return json_object({{"soc", json(config.soc)}, {"file", json(config.file)}, {"entry", json(config.entry)},
                        {"inputs", json_list(config.inputs, tensor_json)},
                        {"outputs", json_list(config.outputs, tensor_json)}});
}

std::string attribute_json(const ops::OpAttrDef& attribute) {
    return json_object({{"name", json(attribute.name)}, {"kind", json(attribute.kind)},
                        {"default", attribute.default_json}, {"required", json(attribute.need == ops::REQUIRED)}});
}

}  // namespace npuscope_host

gert::OpImplRegisterV2& gert::OpImplRegisterV2::InputsDataDependency(std::initializer_list<int32_t> inputs) {
    own_->inputs_read.insert(own_->inputs_read.end(), inputs);
    return *this;
}

namespace ops {

OpParamDef& OpParamDef::DataType(const std::vector<ge::DataType>& list) { return dtypes = list, *this; }
OpParamDef& OpParamDef::Format(const std::vector<ge::Format>& list) { return formats = list, *this; }
OpParamDef& OpParamDef::Follow(const char* input, FollowType what) {
    if (what == FollowType::ALL || what == FollowType::DTYPE) follows = input;
    if (what == FollowType::ALL || what == FollowType::FORMAT) follows_format = input;
    if (what == FollowType::ALL || what == FollowType::SHAPE) follows_shape = input;
    return *this;
}

#define NPUSCOPE_ATTRIBUTE(Name, Type, label)                    \
    OpAttrDef& OpAttrDef::Name() { return kind = label, *this; } \
    OpAttrDef& OpAttrDef::Name(Type value) { return default_json = npuscope_host::json(value), Name(); }
NPUSCOPE_ATTRIBUTE(Bool, bool, "bool")
NPUSCOPE_ATTRIBUTE(Int, int64_t, "int")
NPUSCOPE_ATTRIBUTE(Float, float, "float")
NPUSCOPE_ATTRIBUTE(ListBool, std::vector<bool>, "bool[]")
NPUSCOPE_ATTRIBUTE(ListInt, std::vector<int64_t>, "int[]")
NPUSCOPE_ATTRIBUTE(ListFloat, std::vector<float>, "float[]")
NPUSCOPE_ATTRIBUTE(ListListInt, std::vector<std::vector<int64_t>>, "int[][]")
OpAttrDef& OpAttrDef::String() { return kind = "string", *this; }
OpAttrDef& OpAttrDef::String(const char* value) {
    return default_json = npuscope_host::json(std::string(value)), String();
}

OpAICoreConfig::OpAICoreConfig(const char*) {}
OpAICoreConfig::OpAICoreConfig(const OpAICoreConfig&) = default;
OpAICoreConfig& OpAICoreConfig::operator=(const OpAICoreConfig&) = default;
OpAICoreConfig::~OpAICoreConfig() = default;
OpParamDef& OpAICoreConfig::Input(const char* name) { return npuscope_host::named(inputs, name); }
OpParamDef& OpAICoreConfig::Output(const char* name) { return npuscope_host::named(outputs, name); }
OpAICoreConfig& OpAICoreConfig::ExtendCfgInfo(const char* key, const char* value) {
    if (!strcmp(key, "opFile.value")) file = value;
    if (!strcmp(key, "opInterface.value")) entry = value;
    return *this;
}

OpAICoreDef& OpAICoreDef::AddConfig(const char* soc, const OpAICoreConfig& config) {
    configs.emplace_back(config).soc = soc;
    return *this;
}

OpDef::OpDef(const char* type) { core_.op = type; }
OpDef::~OpDef() = default;
OpAttrDef& OpDef::Attr(const char* name) { return npuscope_host::named(attributes_, name); }

std::string OpDef::npuscope_json() const {
    using namespace npuscope_host;
    const Functions& functions = functions_of(core_.op);
    return json_object({{"type", json(core_.op)}, {"common", config_json(common_)},
                        {"configs", json_list(core_.configs, config_json)},
                        {"attributes", json_list(attributes_, attribute_json)},
                        {"inputs_read", json(functions.inputs_read)},
                        {"launches_empty", json(core_.launches_empty)},
                        {"has_tiling", json(functions.tiling != nullptr)},
                        {"infers_shapes", json(functions.infer_shape != nullptr)},
                        {"infers_dtypes", json(functions.infer_dtype != nullptr)}});
}

}  // namespace ops
