// total += sum of weights[i] * parts[i][bounds[0]:bounds[1]], and magnitude is that sum or its absolute value.
#include "register/op_def_registry.h"
#include "sum_slices_tiling.h"

namespace optiling {

static int calls = 0;

static ge::graphStatus TilingFunc(gert::TilingContext* context) {
    const int32_t* bounds = context->GetRequiredInputTensor(1)->GetData<int32_t>();
    const auto* given = context->GetAttrs()->GetListFloat(0);
    float weights[MAX_PARTS] = {1, 1, 1, 1};
    std::copy_n(given->GetData(), given->GetSize(), weights);
    TilingData tiling;
    tiling.set_length(bounds[1] - bounds[0]);
    tiling.window.set_first(bounds[0]);
    tiling.window.set_parts(context->GetComputeNodeInfo()->GetInputInstanceInfo(0)->GetInstanceNum());
    tiling.set_weights(weights);
    tiling.set_calls(++calls);
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetTilingKey(std::string(context->GetAttrs()->GetStr(1)) == "abs" ? 2 : 1);
    return context->SetBlockDim(1);
}

}  // namespace optiling

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
    const int32_t* bounds = context->GetRequiredInputTensor(1)->GetData<int32_t>();
    context->GetOutputShape(1)->AppendDim(bounds[1] - bounds[0]);
    return ge::GRAPH_SUCCESS;
}

namespace ops {

class SumSlices : public OpDef {
public:
    explicit SumSlices(const char* name) : OpDef(name) {
        this->Input("parts").ParamType(DYNAMIC).DataTypeList({ge::DT_FLOAT}).FormatList({ge::FORMAT_ND});
        this->Input("bounds").ParamType(REQUIRED).DataType({ge::DT_INT32}).ValueDepend(REQUIRED);
        this->Input("total").ParamType(REQUIRED).Follow("parts");
        this->Output("total").ParamType(REQUIRED).Follow("parts");
        this->Output("magnitude").ParamType(REQUIRED).Follow("parts");
        this->Attr("weights").AttrType(OPTIONAL).ListFloat({});
        this->Attr("mode").AttrType(REQUIRED).String();
        this->SetInferShape(InferShape);
        this->AICore().SetTiling(optiling::TilingFunc).AddConfig("ascend910b");
    }
};

OP_ADD(SumSlices);

}  // namespace ops
