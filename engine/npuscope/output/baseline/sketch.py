"""An output in a few kilobytes: enough to tell whether it is the same, or has stayed within its tolerance.

Each element is measured in steps of its tolerance, and the steps are summed in groups with fixed random
signs. One element that moves too far moves its group's sum by over a step, while roundings mostly cancel.
"""

from __future__ import annotations

import base64
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.criteria import Tolerance
from npuscope.judging.outputs import tolerance_of
from npuscope.judging.stores import left_as_junk
from npuscope.judging.verify import kind_of
from npuscope.output.baseline.outline import digest
from npuscope.output.saved.criteria import pack_tolerance, read_tolerance
from npuscope.output.saved.fields import Fields, require
from npuscope.record import Record

_GROUPS = 4096
_PIECE = 256 * _GROUPS
_ONE_STEP = 1 + 1e-6
_TINY = 1e-300


@dataclass(frozen=True)
class Sketch:
    kind: str
    values: str
    """A digest. Every NaN counts as the same."""
    holes: str
    """A digest of where the NaNs, the infinities and the elements that were never written are."""
    tolerance: Tolerance | None
    sums: NDArray[np.float64]
    """Empty for an output that must keep every bit."""

    @staticmethod
    def of(run: Record, name: str, like: Sketch | None = None) -> Sketch:
        """It can be compared with the one that it is made `like`."""
        array = run.outputs[name]
        tolerance = like.tolerance if like else tolerance_of(run, name, array)
        flat, junk = array.reshape(-1), left_as_junk(run.trace, name, array).reshape(-1)
        with np.errstate(invalid="ignore"):
            is_nan, infinite = flat != flat, np.flatnonzero(np.isinf(flat))
        holes = digest(np.packbits(is_nan), np.packbits(junk), infinite, flat[infinite])
        sums = _sums(flat, tolerance) if tolerance and any(tolerance) else np.empty(0)
        return Sketch(kind_of(array), digest(flat[~is_nan] if is_nan.any() else flat), holes, tolerance, sums)

    def is_same(self, other: Sketch) -> bool:
        return (self.values, self.holes) == (other.values, other.holes)

    def is_near(self, other: Sketch) -> bool:
        if self.holes != other.holes or not 0 < len(self.sums) == len(other.sums):
            return False
        return bool((np.abs(self.sums - other.sums) <= _ONE_STEP).all())

    def packed(self) -> dict[str, Any]:
        sums = base64.b64encode(self.sums.astype("<f8").tobytes()).decode()
        return {**vars(self), "tolerance": pack_tolerance(self.tolerance), "sums": sums}

    @staticmethod
    def read(stored: Fields) -> Sketch:
        raw = stored.get("sums", bytes)
        require(len(raw) % 8 == 0, f"{stored.place}.sums is cut short")
        kind, values, holes = (stored.get(key, str) for key in ("kind", "values", "holes"))
        return Sketch(kind, values, holes, read_tolerance(stored, "tolerance"), np.frombuffer(raw, "<f8"))


def _sums(flat: NDArray[Any], tolerance: Tolerance) -> NDArray[np.float64]:
    sums, random = np.zeros(_GROUPS), np.random.PCG64(0)
    for first in range(0, flat.size, _PIECE):
        steps = _in_steps(flat[first : first + _PIECE], tolerance)
        steps[random.random_raw(len(steps)) >> np.uint64(63) == 1] *= -1
        sums += np.pad(steps, (0, -len(steps) % _GROUPS)).reshape(-1, _GROUPS).sum(axis=0)
    return sums[: flat.size]


def _in_steps(values: NDArray[Any], tolerance: Tolerance) -> NDArray[np.float64]:
    """A scale on which `atol + rtol * abs(x)` is one step, at every x."""
    rtol, atol = tolerance.rtol, max(tolerance.atol, _TINY)
    with np.errstate(all="ignore"):
        x = values.astype(np.float64)
        steps = np.sign(x) * (np.log(atol + rtol * np.abs(x)) - np.log(atol)) / rtol if rtol else x / atol
    return np.nan_to_num(steps, posinf=0, neginf=0)
