"""Comparing an output with its reference."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Tolerance(NamedTuple):
    """An element may be off by `atol + rtol * abs(expected)`."""

    rtol: float = 0.0
    atol: float = 0.0


def mismatches(
    actual: NDArray[Any], expected: ArrayLike, tolerance: Tolerance | None = None
) -> NDArray[np.bool_]:
    """Which elements differ: in any bit, or by more than a tolerance. `expected` has the same shape.

    Any NaN matches any other, as no chip promises a payload.
    """
    ours, theirs = (np.ascontiguousarray(each, actual.dtype).reshape(-1) for each in (actual, expected))
    bits = f"u{ours.itemsize}"
    differ = ours.view(bits) != theirs.view(bits)
    ours, theirs = ours[differ], theirs[differ]
    with np.errstate(all="ignore"):
        excused = (ours != ours) & (theirs != theirs)
        if tolerance is not None:
            wanted = theirs.astype(np.float64)
            gap = np.abs(ours.astype(np.float64) - wanted)
            # Two 64-bit integers that differ may be the same double.
            gap = np.maximum(gap, 1) if ours.dtype.kind in "iu" else gap
            excused |= np.isfinite(wanted) & (gap <= tolerance.atol + tolerance.rtol * np.abs(wanted))
    differ[differ] = ~excused
    return differ.reshape(actual.shape)


def matches(actual: NDArray[Any], expected: ArrayLike, tolerance: Tolerance | None = None) -> bool:
    """Whether shape and dtype agree, and there are no `mismatches`."""
    expected = np.asarray(expected)
    alike = (actual.shape, actual.dtype.name) == (expected.shape, expected.dtype.name)
    return alike and not mismatches(actual, expected, tolerance).any()


def same_bits(actual: NDArray[Any], expected: ArrayLike) -> bool:
    return matches(actual, expected)
