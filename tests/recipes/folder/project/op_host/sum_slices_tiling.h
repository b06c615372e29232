#include "register/tilingdata_base.h"

namespace optiling {

constexpr int MAX_PARTS = 4;

BEGIN_TILING_DATA_DEF(Window)
TILING_DATA_FIELD_DEF(uint8_t, parts);
TILING_DATA_FIELD_DEF(int64_t, first);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(WindowOp, Window)

BEGIN_TILING_DATA_DEF(TilingData)
TILING_DATA_FIELD_DEF(uint32_t, length);
TILING_DATA_FIELD_DEF_STRUCT(Window, window);
TILING_DATA_FIELD_DEF_ARR(float, MAX_PARTS, weights);
TILING_DATA_FIELD_DEF(uint16_t, calls);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(SumSlices, TilingData)

}  // namespace optiling
