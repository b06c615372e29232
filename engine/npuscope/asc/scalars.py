"""Scalar work: the core's place in the launch, conversions, loops and local arrays."""

import builtins
from collections.abc import Sequence
from typing import Any

import numpy as np

from npuscope.asc.datatypes import DataType, float32
from npuscope.asc.intrinsic import kernel_only
from npuscope.errors import InputError
from npuscope.machine.isa import BLOCK, RoundMode

range = builtins.range


def static_range(start: int, stop: int | None = None, step: int = 1, /) -> builtins.range:
    """A range whose loop is unrolled, so that its variable is a compile-time constant."""
    return builtins.range(start) if stop is None else builtins.range(start, stop, step)


def get_block_idx() -> int:
    """This core's number, from 0."""
    kernel_only()


def get_block_num() -> int:
    """The number of cores in the launch."""
    kernel_only()


def get_data_block_size_in_bytes() -> int:
    return BLOCK


def ascend_is_aiv() -> bool:
    """Every core of a vector kernel is a vector core."""
    return True


def ascend_is_aic() -> bool:
    return False


def get_sub_block_idx() -> int:
    """In a vector kernel each block is one core."""
    return 0


def get_sub_block_num() -> int:
    return 1


def get_task_ratio() -> int:
    return 1


def number(value: float, dtype: DataType) -> Any:
    """`value` as a scalar of `dtype`, converted as C does: integers wrap, and floats truncate to them.

    In Python it takes NumPy scalars and arrays too.
    """
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray(value).astype(dtype.element.numpy)[()]
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"Give a number, or an array of them: {error}.") from None


def bit_cast(value: float, dtype: DataType) -> Any:
    """The scalar of `dtype` that has the bits of `value`. A plain float counts as float32.

    A wider value gives its low bits, and a narrower one is filled with zeros. In Python it takes NumPy
    scalars and arrays too.
    """
    array = np.asarray(number(value, float32) if type(value) is float else value)
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    return array.view(f"u{array.itemsize}").astype(f"u{dtype.sizeof()}").view(dtype.element.numpy)[()]


def scalar_cast(value_in: float, dtype: DataType, round_mode: RoundMode) -> Any:
    """Convert a float with a given rounding. Integers saturate."""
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
