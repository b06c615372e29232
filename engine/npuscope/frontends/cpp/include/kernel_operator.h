// npuscope's stand-in for the Ascend C API. Each call passes one record to the machine, where its rules live.
#pragma once

#include "npuscope/copies.h"
#include "npuscope/crosslane.h"
#include "npuscope/debug.h"
#include "npuscope/elementwise.h"
#include "npuscope/intrinsics.h"
#include "npuscope/launch.h"
#include "npuscope/library_utilities.h"
#include "npuscope/queues.h"
#include "npuscope/registers.h"
#include "npuscope/scalars.h"
#include "npuscope/sync.h"
#include "npuscope/tiling.h"

// With a checkout of asc-devkit, the build puts here what the kernel uses of Huawei's own library.
#ifndef NPUSCOPE_DEVKIT
#include "npuscope/library.h"
#endif
