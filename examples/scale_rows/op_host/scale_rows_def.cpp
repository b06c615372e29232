// y = x * alpha * scale, where the optional scale has one value for each column of x.
#include "register/op_def_registry.h"

namespace ops {

class ScaleRows : public OpDef {
public:
    explicit ScaleRows(const char* name) : OpDef(name) {
        const std::vector<ge::DataType> dtypes = {ge::DT_FLOAT, ge::DT_FLOAT16};
        const std::vector<ge::Format> formats = {ge::FORMAT_ND, ge::FORMAT_ND};
        Input("x").ParamType(REQUIRED).DataType(dtypes).Format(formats);
        Input("scale").ParamType(OPTIONAL).DataType(dtypes).Format(formats);
        Output("y").ParamType(REQUIRED).DataType(dtypes).Format(formats);
        Attr("alpha").AttrType(OPTIONAL).Float(0.5);
        AICore().AddConfig("ascend910b");
        AICore().AddConfig("ascend950");
    }
};

OP_ADD(ScaleRows);

}  // namespace ops
