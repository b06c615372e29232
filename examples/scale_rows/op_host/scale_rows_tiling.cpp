// Shares whole rows among the cores, and fills the UB with as many rows as fit.
#include "../op_kernel/scale_rows_tiling.h"

#include "log/log.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"
#include "util/math_util.h"

namespace optiling {

constexpr int64_t BLOCK_BYTES = 32, MAX_BURSTS = 4095, TILES_IN_UB = 4, RESERVED_BYTES = 256;

static ge::graphStatus Tiling(gert::TilingContext* context) {
    const gert::Shape& x = context->GetInputShape(0)->GetStorageShape();
    OP_CHECK_IF(x.IsScalar() || x.GetShapeSize() == 0, OP_LOGE(context, "x needs a row of at least one element"),
                return ge::GRAPH_FAILED);
    const int64_t columns = x.GetDim(x.GetDimNum() - 1), rows = x.GetShapeSize() / columns;
    const gert::StorageShape* scale = context->GetOptionalInputShape(1);
    OP_CHECK_IF(scale && scale->GetStorageShape().GetShapeSize() != columns,
                OP_LOGE(context, "scale needs %ld elements, one for each column", columns), return ge::GRAPH_FAILED);

    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    const int64_t elementBytes = ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
    const int64_t rowBytes = Ops::Base::CeilAlign(columns * elementBytes, BLOCK_BYTES);
    const int64_t fitting = (int64_t(ubBytes) - RESERVED_BYTES - rowBytes) / (TILES_IN_UB * rowBytes);
    OP_CHECK_IF(fitting < 1, OP_LOGE(context, "rows of %ld bytes do not fit a UB of %lu", rowBytes, ubBytes),
                return ge::GRAPH_FAILED);

    auto* tiling = context->GetTilingData<ScaleRowsTiling>();
    tiling->rows = rows;
    tiling->columns = columns;
    tiling->paddedColumns = rowBytes / elementBytes;
    tiling->rowsPerCore = Ops::Base::CeilDiv<int64_t>(rows, platform.GetCoreNumAiv());
    tiling->rowsPerTile = std::min({fitting, tiling->rowsPerCore, MAX_BURSTS});
    tiling->alpha = *context->GetAttrs()->GetFloat(0);
    context->SetBlockDim(Ops::Base::CeilDiv(rows, tiling->rowsPerCore));
    context->SetTilingKey(GET_TPL_TILING_KEY(scale != nullptr));
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(ScaleRows).Tiling(Tiling);

}  // namespace optiling
