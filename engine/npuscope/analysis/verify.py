"""Comparing an output with its reference."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def same_bits(actual: NDArray[Any], expected: ArrayLike) -> bool:
    """Whether shape, dtype and every bit agree. Any NaN matches any other, as no chip promises a payload."""
    expected = np.asarray(expected)
    if (actual.shape, actual.dtype.name) != (expected.shape, expected.dtype.name):
        return False
    ours, theirs = (np.ascontiguousarray(each, actual.dtype).reshape(-1) for each in (actual, expected))
    bits = f"u{ours.itemsize}"
    differ = ours.view(bits) != theirs.view(bits)
    ours, theirs = ours[differ], theirs[differ]
    with np.errstate(invalid="ignore"):
        return bool(np.all((ours != ours) & (theirs != theirs)))
