"""The work that each form of instruction does, and ways to pick rows and add it up."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.architecture import Pipe
from npuscope.machine.picking import picked, picked_pieces
from npuscope.machine.trace import Site, Trace
from npuscope.support import spill
from npuscope.support.jit import compiled

COUNTS = ("instructions", "bytes_in", "bytes_out", "vector_repeats", "active_lanes", "total_lanes")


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
    return picked(trace, chosen_forms, core_rows(trace, core))


def rows_with_value(
    trace: Trace, chosen_forms: NDArray[np.bool_], values: Sequence[int]
) -> NDArray[np.int64]:
    """Those of them whose value is among `values`."""
    kept = (rows[np.isin(trace.value[rows], values)] for rows in picked_pieces(trace, chosen_forms))
    return spill.joined(kept, np.int64, len(trace))


def forms_of(trace: Trace, rows: NDArray[np.int64]) -> NDArray[np.bool_]:
    """By form: whether any of the rows has it."""
    found = np.zeros(len(trace.forms), bool)
    for piece in spill.pieces(0, len(rows)):
        found[trace.form[rows[piece]]] = True
    return found


def issue_counts(trace: Trace, cores: int | NDArray[np.int64] | None = None) -> NDArray[np.int64]:
    """How often each form is issued: by one core, by some, or by all."""
    counts = np.zeros(len(trace.forms), np.int64)
    for core in cores.tolist() if isinstance(cores, np.ndarray) else [cores]:
        _count(trace.form[core_rows(trace, core)], counts)
    return counts


def form_lines(trace: Trace) -> tuple[list[tuple[str, int]], NDArray[np.int32]]:
    """The (file, line) of every site and caller, sorted and distinct, and each form's index into those."""
    places = sorted({each for site in trace.sites for each in lines_to(site)})
    index = {place: number for number, place in enumerate(places)}
    of_site = np.array([index[site.file, site.line] for site in trace.sites], np.int32)
    return places, of_site[trace.forms["site"]]


def lines_to(site: Site) -> list[tuple[str, int]]:
    """The kernel's own lines on a site's call stack, from the entry inwards."""
    return [*((frame.file, frame.line) for frame in site.callers), (site.file, site.line)]


def forms_under(trace: Trace, line: tuple[str, int]) -> NDArray[np.bool_]:
    """By form: whether the line issues it, itself or through a call."""
    return np.array([line in lines_to(site) for site in trace.sites], bool)[trace.forms["site"]]


def utilisation(active_lanes: Any, total_lanes: Any) -> Any:
    """Active lanes over all lanes; NaN where there is no vector work."""
    return active_lanes / np.where(total_lanes > 0, total_lanes, np.nan)


@compiled
def _count(form: NDArray[np.int32], counts: NDArray[np.int64]) -> None:
    # np.bincount would first copy the column at twice its size.
    for row in range(len(form)):
        counts[form[row]] += 1
