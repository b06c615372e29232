"""A profiler for Huawei Ascend vector kernels that needs no NPU and no vendor SDK."""

from npuscope.errors import Error, InputError, KernelFault, SourceError
from npuscope.limits import Limits

__all__ = ["Error", "InputError", "KernelFault", "Limits", "SourceError"]
