"""Scalar work: the core's place in the launch, conversions, loops and local arrays."""

import builtins
import contextlib
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.language.datatypes import DataType, float32
from npuscope.language.intrinsic import kernel_only
from npuscope.machine.isa import BLOCK, RoundMode
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

range = builtins.range


def static_range(start: int, stop: int | None = None, step: int = 1, /) -> builtins.range:
    """A range whose loop is unrolled, so that its variable is a compile-time constant."""
    return builtins.range(start) if stop is None else builtins.range(start, stop, step)


def get_block_idx() -> int:
    """This core's number among those of its kind, from 0. So two vector cores of a block differ."""
    kernel_only()


def get_block_num() -> int:
    """The number of blocks in the launch."""
    kernel_only()


def get_data_block_size_in_bytes() -> int:
    return BLOCK


def ceildiv(x: int, y: int) -> int:
    return (x + y - 1) // y


def static_assert(test: bool, message: str | None = None) -> None:
    """Refuse the kernel unless `test`, a compile-time constant, holds."""
    kernel_only()


def ascend_is_aiv() -> bool:
    """Whether this is a vector core. It is a compile-time constant."""
    kernel_only()


def ascend_is_aic() -> bool:
    """Whether this is a Cube core. It is a compile-time constant."""
    kernel_only()


def get_sub_block_idx() -> int:
    """Which of its block's vector cores this is; 0 on a Cube core."""
    kernel_only()


def get_task_ratio() -> int:
    """How many cores of this kind a block has."""
    kernel_only()


def get_sub_block_num() -> int:
    return get_task_ratio()


def number(value: float, dtype: DataType) -> Any:
    """`value` as a scalar of `dtype`, converted as C does: integers wrap, and floats truncate to them.

    In Python it takes NumPy scalars and arrays too.
    """
    target = _numpy_type(dtype)
    array = as_numbers(value, beyond_64_bits=dtype.is_float())
    with np.errstate(over="ignore", invalid="ignore"):
        return array.astype(target)[()]


def bit_cast(value: float, dtype: DataType) -> Any:
    """The scalar of `dtype` that has the bits of `value`. A plain float counts as float32.

    A wider value gives its low bits, and a narrower one is filled with zeros. In Python it takes NumPy
    scalars and arrays too.
    """
    array, target = as_numbers(number(value, float32) if type(value) is float else value), _numpy_type(dtype)
    return array.view(f"u{array.itemsize}").astype(f"u{target.itemsize}").view(target)[()]


def as_numbers(value: Any, beyond_64_bits: bool = False) -> NDArray[Any]:
    """An array of a supported dtype. Integers that fit none become float64, if that is allowed."""
    with contextlib.suppress(TypeError, ValueError, OverflowError, InputError):
        array = np.asarray(value)
        if beyond_64_bits and array.dtype == object and all(isinstance(each, Real) for each in array.flat):
            return array.astype(np.float64)
        return array.astype(DType.parse(array.dtype).numpy, copy=False)
    raise InputError(tr("Give real numbers that fit a dtype: one, or an array of them."))


def _numpy_type(dtype: Any) -> np.dtype[Any]:
    if not isinstance(dtype, DataType):
        raise InputError(
            tr("Give a dtype of asc, such as asc.int32, not a {kind}.", kind=type(dtype).__name__)
        )
    return dtype.element.numpy


def scalar_cast(value_in: float, dtype: DataType, round_mode: RoundMode) -> Any:
    """Convert a float with a given rounding. Integers saturate."""
    kernel_only()


def scalar_get_count_of_value(value_in: int, count_value: int) -> int:
    """How many of the 64 bits are `count_value`."""
    kernel_only()


def scalar_get_sff_value(value_in: int, count_value: int) -> int:
    """The lowest bit that is `count_value`, or -1."""
    kernel_only()


def scalar_count_leading_zero(value_in: int) -> int:
    kernel_only()


def count_bits_cnt_same_as_sign_bit(value_in: int) -> int:
    """How many bits after the sign are like it, or -1 if all are."""
    kernel_only()


def trap() -> None:
    """Stop the kernel with a fault."""
    kernel_only()


class Array:
    """A small array in the core's scalar memory. Make one with `array`."""

    dtype: DataType

    def __len__(self) -> int:
        kernel_only()

    def __getitem__(self, index: int) -> Any:
        kernel_only()

    def __setitem__(self, index: int, value: float) -> None:
        kernel_only()


def array(dtype: DataType, length_or_values: int | Sequence[float], fill_value: float = 0) -> Array:
    """A local array with the given values, or of a length known at compile time."""
    kernel_only()
