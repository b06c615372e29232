#include "ascendc/host_api/tiling/template_argument.h"

ASCENDC_TPL_ARGS_DECL(OnesLike, ASCENDC_TPL_UINT_DECL(schMode, 1, ASCENDC_TPL_UI_LIST, 0));
