#pragma once

#if __NPU_ARCH__ != 2201
#include "npuscope/simt_groups.h"
#endif
