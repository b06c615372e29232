"""How far from a prediction the device's time may lie, by what the run leans on.

Each mechanism gets the mean error of the published rows that lean on it, as they were predicted with their
family left out of the fit. One factor then widens all of those until the ranges hold COVERAGE of the rows.
"""

import csv
import math
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.support.resources import app_root
from npuscope.timing.chip import CUBE_FIGURES, Chip
from npuscope.timing.estimates import SharesByFigures, estimated_shares

COVERAGE = 0.82

_FIGURES = {
    "start": "launch_ns core_start_ns cold_core_ns page_walk_ns cube_cold_core_ns",
    "shared_bandwidth": "hbm_gb_s l2_gb_s l2_write_gb_s cube_l2_gb_s",
    "copies": "read_gb_s hit_bytes_per_cycle write_gb_s write_bytes_per_cycle write_latency_ns crowding_ns"
    " cube_read_gb_s cube_hit_bytes_per_cycle fixpipe_bytes_per_cycle",
    "bursts": "copy_interval_cycles burst_cycles ragged_read_cycles ragged_write_cycles"
    " scattered_write_cycles cube_burst_cycles",
    "other_cores": "atomic_ns sync_all_ns cross_flag_ns",
}
_MECHANISM_OF = {figure: name for name, figures in _FIGURES.items() for figure in figures.split()}
MECHANISMS = (*_FIGURES, "vector", "scalar", "estimates")
"""The Cube's own work counts as `vector`, since its runs are judged apart."""
LEANING_COLUMNS = [f"on_{name}" for name in MECHANISMS]
"""Of a table of errors."""

_ESTIMATES_WIDTH = math.log(2)
"""No row says how good an estimate is, so its part of the time may be half or twice."""
_PRIOR_ROWS = 3
"""A mechanism that few rows lean on is taken to be as this many average rows."""


def leanings(shares: SharesByFigures, chip: Chip) -> NDArray[np.float64]:
    """The share of the critical path that each of MECHANISMS decides."""
    found = dict.fromkeys(MECHANISMS, 0.0)
    for figures, share in shares.items():
        if estimated_shares({figures: share}, chip):
            found["estimates"] += share
        else:
            computes = figures[0].startswith("ops.") or figures[0] in CUBE_FIGURES
            found[_MECHANISM_OF.get(figures[0], "vector" if computes else "scalar")] += share
    return np.array(list(found.values()))


class Doubt(NamedTuple):
    """By MECHANISMS: the logarithm of the factor by which a time that leans only on it may be off."""

    widths: NDArray[np.float64]

    @staticmethod
    def of(leaned_on: NDArray[np.float64], errors: NDArray[np.float64]) -> "Doubt":
        """From each row's `leanings`, and its relative error."""
        misses, known = np.abs(np.log1p(errors)), leaned_on[:, :-1]
        typical = (misses @ known + _PRIOR_ROWS * misses.mean()) / (known.sum(axis=0) + _PRIOR_ROWS)
        needed = (misses - _ESTIMATES_WIDTH * leaned_on[:, -1]) / np.maximum(known @ typical, 1e-9)
        return Doubt(np.append(max(float(np.quantile(needed, COVERAGE)), 1) * typical, _ESTIMATES_WIDTH))

    def factor(self, leaned_on: NDArray[np.float64]) -> NDArray[np.float64]:
        """The device's time is likely between the prediction divided by this, and multiplied by it."""
        return np.asarray(np.exp(leaned_on @ self.widths))


@cache
def published_doubt(on_cube: bool = False) -> Doubt:
    """From the rows that use the Cube, or from those that do not."""
    # Every verdict needs this, and pandas would take ten times as long.
    text = (app_root() / "profiles" / "measurements" / "errors.csv").read_text("utf-8")
    rows: list[Mapping[str, str]] = [
        row
        for row in csv.DictReader(text.splitlines())
        if row["left_out_error"] and (float(row["predicted_cube_us"]) > 0) == on_cube
    ]
    columns = np.array([[float(row[name]) for name in (*LEANING_COLUMNS, "left_out_error")] for row in rows])
    return Doubt.of(columns[:, :-1], columns[:, -1])
