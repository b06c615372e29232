"""Arguments of a launch that share memory."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.formats.shapes import Arrays
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

_OVERLAP_WORK = 100_000
"""Steps that NumPy may spend on deciding whether two strided views overlap."""


def merge_equal_views(arrays: Arrays) -> dict[str, NDArray[Any]]:
    """Make one object of views of the same elements: the machine then gives them one memory."""
    first: dict[tuple[Any, ...], NDArray[Any]] = {}
    return {
        name: first.setdefault((array.ctypes.data, array.shape, array.strides, array.dtype), array)
        for name, array in arrays.items()
    }


def check_writable(arrays: Arrays, written: Sequence[str]) -> None:
    for name in written:
        array = arrays[name]
        if not array.flags.writeable:
            raise InputError(
                tr("The kernel writes {name}, but that array is read-only. Pass a writable copy.", name=name)
            )
        if any(stride == 0 and length > 1 for stride, length in zip(array.strides, array.shape, strict=True)):
            raise InputError(
                tr("The kernel writes {name}, but its elements share memory. Pass a copy.", name=name)
            )
    for name, other in itertools.product(written, arrays):
        if arrays[name] is not arrays[other] and _overlap(arrays[name], arrays[other]):
            raise InputError(
                tr(
                    "The kernel writes {name}, which shares memory with {other}. Pass the very same "
                    "array for both to work in place, or else a copy.",
                    name=name,
                    other=other,
                )
            )


def _overlap(first: NDArray[Any], second: NDArray[Any]) -> bool:
    try:
        return np.shares_memory(first, second, max_work=_OVERLAP_WORK)  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True
