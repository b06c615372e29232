"""Comparing an output with its reference."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike, NDArray

from npuscope.criteria import Tolerance
from npuscope.support.spill import pieces

_RELATIVE = {"float64": 1e-9, "float32": 1e-4, "float16": 4e-3, "bfloat16": 2e-2}
_RELATIVE |= {"float8_e4m3fn": 0.13, "float8_e5m2": 0.26}
"""One rounding of an 8-bit result, a few of a 16-bit one, and a long sum's error in a wider one."""
_SAMPLE = 1 << 16


def suitable_tolerance(expected: NDArray[Any]) -> Tolerance | None:
    """Integers must be exact. A float near 0 may be off by as much as one of the median magnitude."""
    if (rtol := _RELATIVE.get(expected.dtype.name)) is None:
        return None
    with np.errstate(invalid="ignore"):
        sizes = np.abs(expected.flat[:: expected.size // _SAMPLE | 1].astype(np.float64))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    finest = float(ml_dtypes.finfo(expected.dtype).smallest_subnormal)
    return Tolerance(rtol, max(rtol * float(np.median(sizes)) if len(sizes) else 0.0, finest))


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
    if not alike(actual, expected):
        return False
    ours, theirs = np.ravel(actual), np.ravel(expected)
    return not any(mismatches(ours[each], theirs[each], tolerance).any() for each in pieces(0, len(ours)))


def alike(actual: NDArray[Any], expected: ArrayLike) -> bool:
    return kind_of(actual) == kind_of(np.asarray(expected))


def kind_of(array: NDArray[Any]) -> str:
    """Such as `64x128 float16`."""
    return f"{'x'.join(map(str, array.shape)) or '()'} {array.dtype.name}"


def element_name(name: str, shape: tuple[int, ...], index: int) -> str:
    """Such as `y[3, 17]`."""
    return f"{name}[{', '.join(map(str, np.unravel_index(index, shape or (1,))))}]"


def value_text(value: Any) -> str:
    """With the digits that tell it from its neighbours in its own dtype."""
    return f"{float(value):.4g}" if value.dtype.name == "bfloat16" else str(value)
