// How an operator declares its tensors and attributes, and registers its host functions.
#pragma once

#include <list>

#include "npuscope_host/contexts.h"

// A chainable setting that changes nothing here.
#define NPUSCOPE_IGNORED(Name)        \
    template <typename... Arguments> \
    auto& Name(Arguments&&...) { return *this; }

namespace npuscope_host {

template <typename Context>
using Step = ge::graphStatus (*)(Context*);

struct Functions {
    Step<gert::InferShapeContext> infer_shape = nullptr;
    Step<gert::InferDataTypeContext> infer_dtype = nullptr;
    Step<gert::TilingParseContext> parse = nullptr;
    Step<gert::TilingContext> tiling = nullptr;
    void* (*new_compile_info)() = nullptr;
    std::vector<int32_t> inputs_read;
    // They follow the definition's attributes.
    std::vector<const void*> private_attributes;
};
Functions& functions_of(const std::string& op);

// Where the files of two architectures both register a function, those that are linked first hold.
template <typename Function>
void keep_first(Function& kept, Function given) { kept = kept ? kept : given; }

}  // namespace npuscope_host

namespace gert {

class OpImplRegisterV2 {
public:
    explicit OpImplRegisterV2(const char* op) : own_(&npuscope_host::functions_of(op)) {}
    auto& InferShape(npuscope_host::Step<InferShapeContext> step) {
        return npuscope_host::keep_first(own_->infer_shape, step), *this;
    }
    auto& InferDataType(npuscope_host::Step<InferDataTypeContext> step) {
        return npuscope_host::keep_first(own_->infer_dtype, step), *this;
    }
    auto& Tiling(npuscope_host::Step<TilingContext> step, size_t = 0) {
        return npuscope_host::keep_first(own_->tiling, step), *this;
    }
    template <typename CompileInfo>
    auto& TilingParse(npuscope_host::Step<TilingParseContext> step) {
        if (own_->parse) return *this;
        own_->new_compile_info = []() -> void* { return new CompileInfo(); };
        return own_->parse = step, *this;
    }
    OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs);
    auto& TilingInputsDataDependency(std::initializer_list<int32_t> inputs, std::initializer_list<int> = {}) {
        return InputsDataDependency(inputs);
    }
    auto& InferOutDataTypeSameWithFirstInput() {
        return InferDataType([](InferDataTypeContext* context) {
            for (Tensor& output : npuscope_host::node.outputs.tensors) output.dtype = context->GetInputDataType(0);
            return ge::GRAPH_SUCCESS;
        });
    }
    auto& OutputShapeDependOnCompute(std::initializer_list<int32_t>) { return *this; }
    template <typename T>
    auto& PrivateAttr(const char*, const T& value) {
        if constexpr (std::is_convertible_v<T, const char*>) return keep(strdup(value));
        else if constexpr (std::is_same_v<T, std::vector<int64_t>>)
            return keep(new ContinuousVector{value.size(), (new T(value))->data()});
        else if constexpr (std::is_floating_point_v<T>) return keep(new float(value));
        else return keep(new int64_t(value));
    }
    NPUSCOPE_IGNORED(InferShapeRange)
    NPUSCOPE_IGNORED(InferFormat)
    NPUSCOPE_IGNORED(GenSimplifiedKey)
    NPUSCOPE_IGNORED(HostInputs)

private:
    OpImplRegisterV2& keep(const void* value) { return own_->private_attributes.push_back(value), *this; }

    npuscope_host::Functions* own_;
};

}  // namespace gert

#define IMPL_OP(op) static gert::OpImplRegisterV2 NPUSCOPE_UNIQUE = gert::OpImplRegisterV2(#op)
#define IMPL_OP_INFERSHAPE(op) IMPL_OP(op)
#define IMPL_OP_OPTILING(op) IMPL_OP(op)
#define DEVICE_IMPL_OP_OPTILING(op) IMPL_OP(op##OnDevice)

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class FormatCheckOption { DEFAULT, STRICT };
enum class DependScope { ALL, TILING };
enum class InitValueType { INIT_VALUE_UINT64_T };

enum class ScalarType : uint32_t { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

struct ScalarVar {
    template <typename Number>
    ScalarVar(ScalarType type, Number number) : scalar_type(type), whole(int64_t(number)), real(float(number)) {}

    ScalarType scalar_type;
    int64_t whole;
    float real;
};

class OpParamDef {
public:
    OpParamDef& ParamType(Option option) { return need = option, *this; }
    OpParamDef& DataType(const std::vector<ge::DataType>& list);
    OpParamDef& DataTypeList(const std::vector<ge::DataType>& list) { return is_free = true, DataType(list); }
    OpParamDef& Format(const std::vector<ge::Format>& list);
    OpParamDef& FormatList(const std::vector<ge::Format>& list) { return Format({list.at(0)}); }
    OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL);
    OpParamDef& Scalar() { return is_scalar = true, *this; }
    OpParamDef& ScalarList() { return Scalar(); }
    OpParamDef& ValueDepend(Option, DependScope = DependScope::ALL) { return is_read = true, *this; }
    OpParamDef& OutputShapeDependOnCompute() { return is_computed = true, *this; }
    OpParamDef& InitValue(uint64_t value) { return InitValue(ScalarVar(ScalarType::UINT64, value)); }
    OpParamDef& InitValue(const ScalarVar& value) { return initial.assign(1, value), *this; }
    OpParamDef& InitValue(const std::vector<ScalarVar>& values) { return initial = values, *this; }
    OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>&) { return *this; }
    OpParamDef& DataTypeForBinQuery(const std::vector<ge::DataType>&) { return *this; }
    OpParamDef& FormatForBinQuery(const std::vector<ge::Format>&) { return *this; }
    NPUSCOPE_IGNORED(AutoContiguous)
    NPUSCOPE_IGNORED(IgnoreContiguous)
    NPUSCOPE_IGNORED(To)
    NPUSCOPE_IGNORED(Version)
    NPUSCOPE_IGNORED(Comment)

    std::string name, follows, follows_format, follows_shape;
    Option need = REQUIRED;
    std::vector<ge::DataType> dtypes;
    std::vector<ge::Format> formats;
    // A free list combines with every dtype of the other tensors, where a plain one pairs up with theirs.
    bool is_free = false, is_scalar = false, is_read = false, is_computed = false;
    std::vector<ScalarVar> initial;
};

class OpAttrDef {
public:
    OpAttrDef& AttrType(Option option) { return need = option, *this; }
    OpAttrDef& Bool(), &Bool(bool value);
    OpAttrDef& Int(), &Int(int64_t value);
    OpAttrDef& Float(), &Float(float value);
    OpAttrDef& String(), &String(const char* value);
    OpAttrDef& ListBool(), &ListBool(std::vector<bool> values);
    OpAttrDef& ListInt(), &ListInt(std::vector<int64_t> values);
    OpAttrDef& ListFloat(), &ListFloat(std::vector<float> values);
    OpAttrDef& ListListInt(), &ListListInt(std::vector<std::vector<int64_t>> values);
    NPUSCOPE_IGNORED(Version)
    NPUSCOPE_IGNORED(Comment)

    std::string name, kind = "int", default_json = "null";
    Option need = REQUIRED;
};

class OpAICoreConfig {
public:
    OpAICoreConfig(const char* = nullptr);
    OpAICoreConfig(const OpAICoreConfig&);
    OpAICoreConfig& operator=(const OpAICoreConfig&);
    ~OpAICoreConfig();
    OpParamDef& Input(const char* name);
    OpParamDef& Output(const char* name);
    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value);
    NPUSCOPE_IGNORED(DynamicCompileStaticFlag)
    NPUSCOPE_IGNORED(DynamicFormatFlag)
    NPUSCOPE_IGNORED(DynamicRankSupportFlag)
    NPUSCOPE_IGNORED(DynamicShapeSupportFlag)
    NPUSCOPE_IGNORED(NeedCheckSupportFlag)
    NPUSCOPE_IGNORED(PrecisionReduceFlag)

    std::string soc, file, entry;
    std::list<OpParamDef> inputs, outputs;
};

class OpAICoreDef {
public:
    OpAICoreDef& SetTiling(npuscope_host::Step<gert::TilingContext> step) {
        return npuscope_host::functions_of(op).tiling = step, *this;
    }
    OpAICoreDef& AddConfig(const char* soc, const OpAICoreConfig& config = {});
    // Graph mode alone asks these.
    NPUSCOPE_IGNORED(SetCheckSupport)
    NPUSCOPE_IGNORED(GetCheckSupport)
    NPUSCOPE_IGNORED(SetOpSelectFormat)
    NPUSCOPE_IGNORED(SetOpSupportInfo)
    NPUSCOPE_IGNORED(SetOpSpecInfo)
    NPUSCOPE_IGNORED(SetParamGeneralize)
    OpAICoreDef& LaunchWithZeroEleOutputTensors(bool launches) { return launches_empty = launches, *this; }

    bool launches_empty = false;
    std::string op;
    std::list<OpAICoreConfig> configs;
};

class OpDef {
public:
    explicit OpDef(const char* type);
    virtual ~OpDef();
    OpParamDef& Input(const char* name) { return common_.Input(name); }
    OpParamDef& Output(const char* name) { return common_.Output(name); }
    OpAttrDef& Attr(const char* name);
    OpAICoreDef& AICore() { return core_; }
    OpDef& SetInferShape(npuscope_host::Step<gert::InferShapeContext> step) {
        return npuscope_host::functions_of(core_.op).infer_shape = step, *this;
    }
    OpDef& SetInferDataType(npuscope_host::Step<gert::InferDataTypeContext> step) {
        return npuscope_host::functions_of(core_.op).infer_dtype = step, *this;
    }
    NPUSCOPE_IGNORED(SetInferShapeRange)
    NPUSCOPE_IGNORED(EnableFallBack)
    NPUSCOPE_IGNORED(FormatMatchMode)
    NPUSCOPE_IGNORED(Comment)
    std::string npuscope_json() const;

private:
    OpAICoreConfig common_;
    OpAICoreDef core_;
    std::list<OpAttrDef> attributes_;
};

}  // namespace ops

// Graph mode alone asks what these register.
#define FUNC_CHECK_SUPPORTED "check_supported"
#define FUNC_OP_SELECT_FORMAT "op_select_format"
namespace optiling {
struct OpCheckFuncHelper {
    template <typename... Any>
    OpCheckFuncHelper(Any&&...) {}
};
}  // namespace optiling

namespace npuscope_host {
// Definitions are made in main, once the globals that they use exist.
bool add_definition(ops::OpDef* (*make)());
}

#define OP_ADD(Op, ...) \
    static bool NPUSCOPE_UNIQUE = ::npuscope_host::add_definition([]() -> ::ops::OpDef* { return new Op(#Op); })
