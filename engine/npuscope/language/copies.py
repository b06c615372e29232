"""Copies between memories, and the modes that govern them."""

from collections.abc import Sequence
from typing import Any, overload

from npuscope.language.cube_params import DataCopyCO12DstParams, Nd2NzParams
from npuscope.language.datatypes import DataType
from npuscope.language.enums import CacheLine, DcciDst, PaddingMode, TPosition
from npuscope.language.intrinsic import instruction, kernel_only
from npuscope.language.params import (
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyPadParams,
    DataCopyParams,
    SliceInfo,
)
from npuscope.language.tensors import BaseTensor, GlobalTensor, LocalTensor
from npuscope.machine.isa import Atomic, Op


@overload
def data_copy(dst: BaseTensor, src: BaseTensor, count: int) -> None: ...
@overload
def data_copy(dst: BaseTensor, src: BaseTensor, repeat_params: DataCopyParams) -> None: ...
@overload
def data_copy(
    dst: BaseTensor, src: BaseTensor, intri_params: Nd2NzParams | DataCopyCO12DstParams
) -> None: ...
@overload
def data_copy(
    dst: BaseTensor,
    src: BaseTensor,
    slice_list1: Sequence[SliceInfo],
    slice_list2: Sequence[SliceInfo],
    dim_value: int,
) -> None: ...
def data_copy(*arguments: Any, **keywords: Any) -> None:
    """Copy whole 32-byte blocks: between GM and UB or L1, or between two local memories.

    `count` elements round *down*. With Nd2NzParams rows become fractals, on their way from GM to L1.
    """
    kernel_only()


@overload
def data_copy_pad(
    dst: LocalTensor,
    src: GlobalTensor,
    data_copy_params: DataCopyParams | DataCopyExtParams,
    pad_params: DataCopyPadParams | DataCopyPadExtParams,
    padding_mode: PaddingMode = PaddingMode.NORMAL,
) -> None: ...
@overload
def data_copy_pad(
    dst: GlobalTensor,
    src: LocalTensor,
    data_copy_params: DataCopyParams | DataCopyExtParams,
    padding_mode: PaddingMode = PaddingMode.NORMAL,
) -> None: ...
def data_copy_pad(*arguments: Any, **keywords: Any) -> None:
    """Copy any number of bytes. A load fills each burst up to a whole block; a store is exact."""
    kernel_only()


def set_pad_value(padding_value: float, pos: TPosition = TPosition.MAX) -> None:
    """The padding of loads that do not give their own. `number(value, dtype)` says its type."""
    kernel_only()


@instruction(Op.SET_ATOMIC, mode=Atomic.ADD)
def set_atomic_add(dtype: DataType | None = None) -> None:
    """Make every later store add to GM, as elements of `dtype`."""


@instruction(Op.SET_ATOMIC, mode=Atomic.MAX)
def set_atomic_max(dtype: DataType | None = None) -> None:
    """Make every later store keep the larger value."""


@instruction(Op.SET_ATOMIC, mode=Atomic.MIN)
def set_atomic_min(dtype: DataType | None = None) -> None:
    """Make every later store keep the smaller value."""


@instruction(Op.SET_ATOMIC, mode=Atomic.NONE)
def set_atomic_none() -> None:
    """Go back to plain stores."""


@instruction(Op.SET_ATOMIC_TYPE)
def set_atomic_type(dtype: DataType) -> None:
    """Change the type of atomic stores, and not their operation."""


@overload
def data_cache_clean_and_invalid(entire_type: CacheLine, dcci_dst: DcciDst, dst: GlobalTensor) -> None: ...
@overload
def data_cache_clean_and_invalid(
    entire_type: CacheLine, dst: GlobalTensor, dcci_dst: DcciDst | None = None
) -> None: ...
@instruction(Op.CLEAN_CACHE)
def data_cache_clean_and_invalid(*arguments: Any, **keywords: Any) -> None:
    """Write back and drop what `get_value` and `set_value` on GM left in the core's data cache."""
