// The C API: other names for the instructions that kernel_operator.h has.
#pragma once

#include "npuscope/c_api_copies.h"
#include "npuscope/c_api_cube.h"

#if __NPU_ARCH__ == 2201
#include "npuscope/c_api_vectors.h"
#else
#include "npuscope/c_api_casts.h"
#include "npuscope/c_api_loads.h"
#include "npuscope/c_api_registers.h"
#endif
