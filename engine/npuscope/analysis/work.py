"""The work that each form of instruction does, and ways to pick rows and add it up."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.architecture import Pipe
from npuscope.machine.trace import Trace
from npuscope.support.jit import compiled

COUNTS = ("instructions", "bytes_in", "bytes_out", "vector_repeats", "active_lanes", "total_lanes")

_PIECE = 1 << 16
"""Rows looked at together, so that picking a few takes no memory for each of the rest."""


def form_work(trace: Trace) -> dict[str, NDArray[np.int64]]:
    """Each of COUNTS, for one issue of each form."""
    forms = trace.forms
    vector = forms["pipe"] == Pipe.VECTOR
    return {
        "instructions": np.ones(len(forms), np.int64),
        "bytes_in": forms["gm_bytes"] * (forms["writes_gm"] == 0),
        "bytes_out": forms["gm_bytes"] * forms["writes_gm"],
        "vector_repeats": forms["repeats"] * vector,
        "active_lanes": forms["active_lanes"] * vector,
        "total_lanes": forms["total_lanes"] * vector,
    }


def core_rows(trace: Trace, core: int | None) -> slice:
    """The rows of one core, or of all."""
    if core is None:
        return slice(0, len(trace))
    return slice(int(trace.first_row[core]), int(trace.first_row[core + 1]))


def rows_of(trace: Trace, chosen_forms: NDArray[np.bool_], core: int | None = None) -> NDArray[np.int64]:
    """The rows whose form is chosen."""
    if not chosen_forms.any():
        return np.empty(0, np.int64)
    rows = core_rows(trace, core)
    pieces = [
        first + np.flatnonzero(chosen_forms.take(trace.form[first : min(first + _PIECE, rows.stop)]))
        for first in range(rows.start, rows.stop + 1, _PIECE)
    ]
    return np.concatenate(pieces)


def issue_counts(trace: Trace, core: int | None = None) -> NDArray[np.int64]:
    """How often each form is issued."""
    counts = np.zeros(len(trace.forms), np.int64)
    _count(trace.form[core_rows(trace, core)], counts)
    return counts


def form_lines(trace: Trace) -> tuple[list[tuple[str, int]], NDArray[np.int32]]:
    """The (file, line) of every site, sorted and without repeats, and each form's index into those."""
    places = sorted({(site.file, site.line) for site in trace.sites})
    index = {place: number for number, place in enumerate(places)}
    of_site = np.array([index[site.file, site.line] for site in trace.sites], np.int32)
    return places, of_site[trace.forms["site"]]


def utilisation(active_lanes: Any, total_lanes: Any) -> Any:
    """Active lanes over all lanes; NaN where there is no vector work."""
    return active_lanes / np.where(total_lanes > 0, total_lanes, np.nan)


@compiled
def _count(form: NDArray[np.int32], counts: NDArray[np.int64]) -> None:
    # np.bincount would first copy the column at twice its size.
    for row in range(len(form)):
        counts[form[row]] += 1
