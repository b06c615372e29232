// What the library's headers are read with, in place of those of Huawei's that configure its compiler.
// The macros of our own headers are left as they are, and expand once a kernel's part has been chosen.

#define __ASCENDC_INCLUDE_INTERNAL_HEADERS__
#define __BLOCK_LOCAL__ __BLOCK_LOCAL__
#define __ASC_USE_RESERVED_UBUF__(...)
#define TRACE_START(...)
#define TRACE_STOP(...)
#define K_MAX_SHAPE_DIM 8

// Huawei tests these conditions only on the CPU. Here they stop the kernel, and take no time.
#define ASSERT(...) npuscope_require(__VA_ARGS__, #__VA_ARGS__);
#define ASCENDC_ASSERT(condition, ...) npuscope_require(condition, #condition)
#define ASCENDC_DEBUG_ASSERT(condition, ...) npuscope_require(condition, #condition)
#define ascendc_assert(condition, ...) npuscope_require(condition, #condition)
