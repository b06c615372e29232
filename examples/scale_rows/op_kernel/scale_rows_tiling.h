// What the host and the kernel share.
#pragma once

#include <cstdint>

#include "ascendc/host_api/tiling/template_argument.h"

struct ScaleRowsTiling {
    int64_t rows;
    int64_t rowsPerCore;
    uint32_t rowsPerTile;
    uint32_t columns;
    uint32_t paddedColumns;  // A row in the UB ends on a 32-byte block.
    float alpha;
};

ASCENDC_TPL_ARGS_DECL(ScaleRows, ASCENDC_TPL_BOOL_DECL(hasScale, 0, 1));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_BOOL_SEL(hasScale, 0, 1)));
