// Kernels include this for intrinsics. Those that we have come with kernel_operator.h.
