// npuscope's stand-in for the Ascend C API. Each call passes one record to the machine, where its rules live.
#pragma once

#include "npuscope/copies.h"
#include "npuscope/copies_nd.h"
#include "npuscope/copies_sliced.h"
#include "npuscope/cores.h"
#include "npuscope/crosslane.h"
#include "npuscope/cube_intrinsics.h"
#include "npuscope/debug.h"
#include "npuscope/dequant.h"
#include "npuscope/elementwise.h"
#include "npuscope/gathers.h"
#include "npuscope/group_barrier.h"
#include "npuscope/interleaves.h"
#include "npuscope/intrinsics.h"
#include "npuscope/launch.h"
#include "npuscope/library_utilities.h"
#include "npuscope/limits.h"
#include "npuscope/pipe.h"
#include "npuscope/queues.h"
#include "npuscope/registers.h"
#include "npuscope/scalars.h"
#include "npuscope/sort_intrinsics.h"
#include "npuscope/sync.h"
#include "npuscope/tensor_lists.h"
#include "npuscope/threads.h"
#include "npuscope/tiling.h"
#include "npuscope/transposes.h"

#if __NPU_ARCH__ == 2201
#include "npuscope/vector_intrinsics.h"
#else
#include "npuscope/register_intrinsics.h"
#include "npuscope/register_loops.h"
#include "npuscope/simt.h"
#include "npuscope/ssbuf.h"
#endif

// With a checkout of asc-devkit, the build puts here what the kernel uses of Huawei's own library.
#ifdef NPUSCOPE_DEVKIT
#include "npuscope/library_cube.h"
#else
#include "npuscope/library.h"
#endif
