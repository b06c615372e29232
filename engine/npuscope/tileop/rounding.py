"""What each cast mode, and upstream's scalar helper, makes of some floats."""

from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from npuscope import language as asc
from npuscope.dtypes import DType
from npuscope.language.scalars import as_numbers
from npuscope.tileop.constants import CastMode
from npuscope.tileop.helpers import bf16_to_fp32, fp32_to_bf16_r, round_mode

_HELPERS = {
    (DType.FLOAT32, DType.BFLOAT16): ("Fp32ToBf16R", fp32_to_bf16_r),
    (DType.BFLOAT16, DType.FLOAT32): ("Bf16ToFp32", bf16_to_fp32),
}


def cast(values: Any, dtype: Any, mode: CastMode = CastMode.CAST_NONE) -> NDArray[Any]:
    """`values` in another dtype, by the machine's own Cast. Plain numbers count as float32."""
    from npuscope.machine.numerics import cast as machine_cast  # It loads numba.

    rounding = round_mode(mode)
    array = as_numbers(values if hasattr(values, "dtype") else asc.number(values, asc.float32))
    return machine_cast(array, DType.parse(dtype), rounding)


@dataclass(frozen=True, eq=False)
class Rounded:
    """The results of one cast mode or, where `mode` is None, of a helper."""

    name: str
    mode: CastMode | None
    results: NDArray[Any]
    errors: NDArray[np.float64]
    """Result minus value; zero where both are the same infinity, or both NaN."""
    ulps: NDArray[np.float64]
    """The same in last places of the target; NaN for a value that is outside the target's range."""


def round_every_way(values: NDArray[Any], target: DType) -> list[Rounded]:
    """The seven cast modes in their order, then upstream's helper if it has one for these dtypes."""
    ways: list[tuple[str, CastMode | None, NDArray[Any]]]
    ways = [(mode.name, mode, cast(values, target, mode)) for mode in CastMode]
    if helper := _HELPERS.get((DType.parse(values.dtype), target)):
        ways.append((helper[0], None, helper[1](values)))
    exact = as_doubles(values)
    last_places = _last_places(exact, target)
    rounded = []
    for name, mode, results in ways:
        found = as_doubles(results)
        with np.errstate(invalid="ignore"):
            errors = np.where((found == exact) | (np.isnan(found) & np.isnan(exact)), 0, found - exact)
        rounded.append(Rounded(name, mode, results, errors, errors / last_places))
    return rounded


def helper_departures(rounded: list[Rounded]) -> NDArray[np.int64]:
    """The elements on which upstream's helper is not IEEE 754's rounding to nearest even."""
    nearest, helper = as_doubles(rounded[CastMode.CAST_RINT].results), rounded[-1]
    if helper.mode is not None:
        return np.empty(0, np.int64)
    found = as_doubles(helper.results)
    return np.flatnonzero((found != nearest) & ~(np.isnan(found) & np.isnan(nearest)))


def as_doubles(values: NDArray[Any]) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore"):
        return values.astype(np.float64)


def bits_of(values: NDArray[Any]) -> NDArray[Any]:
    return values.view(f"u{values.itemsize}")


def _last_places(exact: NDArray[np.float64], target: DType) -> NDArray[np.float64]:
    if not target.is_float:
        bounds = np.iinfo(target.numpy)
        return np.where((exact >= bounds.min) & (exact <= bounds.max), 1.0, np.nan)
    kind = ml_dtypes.finfo(target.numpy)
    exponents = np.maximum(np.frexp(exact)[1] - 1, kind.minexp)
    return np.where(np.abs(exact) <= float(kind.max), np.ldexp(1.0, exponents - kind.nmant), np.nan)
