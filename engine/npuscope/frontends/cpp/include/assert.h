// Takes the place of the C library's, so that a failed assert stops the kernel and not its process.
#include "npuscope/runtime.h"

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(condition, ...) ((condition) ? (void)0 : npuscope_fail(#condition, ""))
#endif
