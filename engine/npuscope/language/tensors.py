"""Pointers and tensors: typed views of global memory (GM) and of a core's own memories."""

# Where the constructor refuses Python, the methods need no body.
# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from npuscope.language.datatypes import DataType
from npuscope.language.enums import CacheMode, CacheRwMode, TPosition
from npuscope.language.intrinsic import kernel_only
from npuscope.language.scalars import Array


class GlobalAddress:
    """A pointer into GM: what an array argument is inside the kernel. `x + n` moves it by n elements."""

    dtype: DataType

    def __add__(self, offset: int) -> GlobalAddress:
        kernel_only()

    def __sub__(self, offset: int) -> GlobalAddress:
        kernel_only()

    def reinterpret_cast(self, dtype: DataType) -> GlobalAddress:
        """The same address, pointing at another type."""
        kernel_only()


class ShapeInfo:
    """The lengths of a tensor's axes, for calls that work on rows."""

    def __init__(self, shape: Array, original_shape: Array | None = None) -> None:
        self._shape = shape
        self._original = shape if original_shape is None else original_shape

    def shape(self, dim: int) -> int:
        return int(self._shape[dim])

    def original_shape(self, dim: int) -> int:
        return int(self._original[dim])


def get_shape_size(shape_info: ShapeInfo) -> int:
    """The product of the axes' lengths."""
    size = 1
    for axis in range(len(shape_info._shape)):
        size *= shape_info.shape(axis)
    return size


class BaseTensor:
    dtype: DataType

    def get_shape_info(self) -> ShapeInfo:
        kernel_only()

    def set_shape_info(self, shape_info: ShapeInfo) -> None:
        kernel_only()

    def __getitem__(self, offset: int | slice) -> Self:
        """`t[k:]`, or `t[k]`: the view that starts k elements further on."""
        kernel_only()

    def __call__(self, index: int) -> Any:
        """The same as `get_value`."""
        kernel_only()

    def get_size(self) -> int:
        """The length in elements."""
        kernel_only()

    def reinterpret_cast(self, dtype: DataType) -> Self:
        """The same bytes as another type."""
        kernel_only()


class GlobalTensor(BaseTensor):
    """A view of GM. It has no address or dtype until `set_global_buffer`."""

    def __init__(self) -> None:
        kernel_only()

    def set_global_buffer(self, buffer: GlobalAddress | None, buffer_size: int = 0) -> None:
        """Point at `buffer`. The length, in elements, bounds no copy."""

    def set_l2_cache_hint(
        self, mode: CacheMode = CacheMode.CACHE_MODE_NORMAL, rw_mode: CacheRwMode = CacheRwMode.RW
    ) -> None:
        """With CACHE_MODE_DISABLE, later copies from or to this tensor bypass L2."""

    def get_phy_addr(self, offset: int = 0) -> GlobalAddress: ...

    def get_value(self, offset: int) -> Any:
        """Read one element on the scalar pipe, through the core's data cache."""

    def set_value(self, offset: int, value: float) -> None:
        """Write one element on the scalar pipe, through the core's data cache."""


class LocalTensor(BaseTensor):
    """A view of UB or of a memory of the Cube. Queues hand these out; the constructor takes an address."""

    def __init__(
        self, dtype: DataType, pos: TPosition = TPosition.VECIN, addr: int = 0, tile_size: int = 0
    ) -> None:
        kernel_only()

    def get_value(self, index: int) -> Any:
        """Read one element on the scalar pipe."""

    def set_value(self, index: int, value: float) -> None:
        """Write one element on the scalar pipe."""

    def get_phy_addr(self, offset: int = 0) -> int:
        """The byte address, within its memory, of element `offset`."""

    def get_length(self) -> int:
        """The length in bytes."""

    def get_position(self) -> int:
        """The TPosition that the tensor came from."""

    def set_size(self, size: int = 0) -> None:
        """Set the length in elements."""

    def set_buffer_len(self, data_len: int) -> None:
        """Set the length in bytes."""

    def set_addr_with_offset(self, src: LocalTensor, offset: int) -> None:
        """Point at element `offset` of `src`."""

    def get_user_tag(self) -> int: ...

    def set_user_tag(self, tag: int = 0) -> None:
        """Attach a number to the tensor's buffer. It is -1 until then, and passes through queues."""


class LocalTensorAuto(LocalTensor):
    """A tensor that the compiler places in UB, and synchronises wherever it passes from pipe to pipe."""

    def __init__(self, dtype: DataType, shape: int | Sequence[int]) -> None:
        kernel_only()
