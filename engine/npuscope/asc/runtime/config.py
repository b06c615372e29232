"""The values of `kernel_type`."""

from npuscope.language.enums import KernelType

__all__ = ["KernelType"]
