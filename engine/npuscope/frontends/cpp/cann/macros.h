// What the library's headers are read with, in place of those of Huawei's that configure its compiler.
// The macros of our own headers are left as they are, and expand once a kernel's part has been chosen.

#define __ASCENDC_INCLUDE_INTERNAL_HEADERS__
#define __BLOCK_LOCAL__ __BLOCK_LOCAL__
#define __ASC_USE_RESERVED_UBUF__(...)
#define TRACE_START(...)
#define TRACE_STOP(...)
#define K_MAX_SHAPE_DIM 8

// As on the device: Huawei tests these only in its build for the CPU.
#define ASSERT(...)
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)
#define ASCENDC_REPORT_NOT_SUPPORT(...)
#define ascendc_assert(...)
