"""The Cube's work: multiply-adds, how full their fractals are, and how near they come to its peak."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.work import issue_counts, utilisation
from npuscope.machine.cube import SIDE
from npuscope.machine.isa import Op
from npuscope.machine.trace import Trace
from npuscope.record import Record
from npuscope.timing.chip import Chip
from npuscope.timing.cube import fractal_products, peak_products

PRODUCTS = ("multiply_adds", "fractal_multiply_adds")
"""Those that a kernel asks for, and those of the whole fractals that the Cube works through for them."""


def form_products(trace: Trace) -> dict[str, NDArray[np.int64]]:
    """Each of PRODUCTS, for one issue of each form."""
    forms = trace.forms
    whole = fractal_products(forms, trace.views) * (forms["op"] == Op.MMAD)
    area = -(-forms["m"] // SIDE) * -(-forms["n"] // SIDE) * SIDE**2
    # A sparse B holds half of its depth.
    depth = np.where(whole < area * forms["k"], forms["k"] // 2, forms["k"])
    return dict(zip(PRODUCTS, (forms["m"] * depth * forms["n"] * (whole > 0), whole), strict=True))


def times_at_peak(trace: Trace, chip: Chip) -> list[NDArray[np.float64]]:
    """The microseconds that one Cube needs for each of `form_products`, at its peak for their types."""
    a_microsecond = peak_products(trace.forms, chip) * chip.mhz
    return [products / a_microsecond for products in form_products(trace).values()]


def share_of_peak(run: Record) -> float:
    """Of what all the chip's Cubes could do in the run's time."""
    trace, cubes = run.trace, run.trace.mix.at_once(run.chip.cores)
    return float(issue_counts(trace) @ times_at_peak(trace, run.chip)[0]) / cubes / (run.time_us or 1)


def product_columns(trace: Trace, rows: NDArray[np.int64], group: NDArray[Any], count: int) -> dict[str, Any]:
    """PRODUCTS and `fractal_utilisation` of `count` groups. `group` has that of each of the Mmads' `rows`."""
    sums = {name: np.zeros(count, np.int64) for name in PRODUCTS}
    for name, each in form_products(trace).items():
        np.add.at(sums[name], group, each[trace.form[rows]])
    return sums | {"fractal_utilisation": utilisation(*sums.values())}
