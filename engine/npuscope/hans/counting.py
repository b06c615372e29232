"""How a run of `hans_pdf` arrived at its histogram, read from the trace alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.work import rows_of
from npuscope.hans.codec import BINS
from npuscope.machine.isa import CompareMode, Op
from npuscope.machine.views import SRC0, views_of
from npuscope.record import Record, remembered
from npuscope.support.errors import InputError

_COUNT_BYTES = 4


@dataclass(frozen=True, eq=False)
class Counting:
    """Each core counts its tiles into a private histogram, then adds that to the shared PDF."""

    found_us: NDArray[np.float64]
    """When some values were counted. The next three say where, which and how many."""
    found_core: NDArray[np.int64]
    found_symbol: NDArray[np.int64]
    found_count: NDArray[np.int64]
    added: NDArray[np.int64]
    """By core and symbol: what the core's atomic add carries."""
    landed_us: NDArray[np.float64]
    """By core: when that add has landed."""
    tile_core: NDArray[np.int64]
    """By tile, in the tensor's order, as are the next three."""
    tile_end_us: NDArray[np.float64]
    passes: NDArray[np.int64]
    """Zero for a tile that the scalar pipe reads value by value."""
    distinct: NDArray[np.int64]
    tile_length: int
    tries_every_symbol: bool
    """Whether the passes count up from symbol 0, or take their symbols from the tile."""

    @property
    def pdf(self) -> NDArray[np.int64]:
        return self.added.sum(axis=0)

    @property
    def idle_pass_share(self) -> float:
        """The share of all passes that look for a symbol which the tile does not hold."""
        return float(1 - self.distinct[self.passes > 0].sum() / self.passes.sum())

    def landed(self, times_us: Sequence[float]) -> NDArray[np.int64]:
        """By time and symbol: the shared PDF."""
        return (self.landed_us <= np.reshape(times_us, (-1, 1))) @ self.added

    def counted(self, times_us: Sequence[float]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The values counted so far, by time and symbol and by time and core. The times must rise."""
        step, steps = np.searchsorted(times_us, self.found_us), len(times_us)

        def totals(keys: NDArray[np.int64], length: int) -> NDArray[np.int64]:
            gains = np.bincount(step * length + keys, self.found_count, (steps + 1) * length)
            return gains.reshape(-1, length)[:steps].cumsum(axis=0).astype(np.int64)

        return totals(self.found_symbol, BINS), totals(self.found_core, len(self.added))

    def moments(self, total_us: float, steps: int = 64) -> list[float]:
        """Times worth stopping at. The adds land in a short burst at the end, so each gets its own stop."""
        landings = np.unique(self.landed_us)
        shown = landings[np.unique(np.linspace(0, len(landings) - 1, steps).round().astype(int))]
        return np.unique([*np.linspace(0, landings[0], steps, endpoint=False), *shown, total_us]).tolist()


@remembered
def read_counting(run: Record) -> Counting:
    """For a run of `hans_pdf` that finished."""
    if not run.is_built_in or run.name != "hans_pdf" or run.fault:
        raise InputError(f"This needs a finished run of hans_pdf, not this run of {run.name}.")
    trace, ends = run.trace, run.timeline.end

    def rows(op: Op, where: Any = True) -> NDArray[np.int64]:
        return rows_of(trace, (trace.forms["op"] == op) & where)

    def require(*conditions: Any) -> None:
        # A saved run may bear this operator's name and hold any trace.
        if not all(map(np.all, conditions)):
            raise InputError("This run is named hans_pdf, but its instructions do not count a histogram.")

    # A gather keeps the values that equal the symbol of the compare before it, or all the others.
    compares, gathers = rows(Op.COMPARE_SCALAR), rows(Op.GATHER_MASK)
    require(len(compares) == len(gathers) > 0)
    keeps_equal = bool(trace.forms["mode"][trace.form[compares[0]]] == CompareMode.EQ)
    kept, offered = trace.value[gathers], trace.forms["active_lanes"][trace.form[gathers]]
    matched = kept if keeps_equal else offered - kept
    # Upstream reads a ragged tile value by value. The tuned kernel's reads count nothing.
    reads = rows(Op.GET_VALUE, keeps_equal)
    hit = matched > 0
    found = np.concatenate([gathers[hit], reads])
    symbols = trace.value[np.concatenate([compares[hit], reads])]
    counts = np.concatenate([matched[hit], np.ones_like(reads)])

    stores = np.isin(trace.forms["op"], (Op.STORE, Op.STORE_PAD))
    adds, writes = rows_of(trace, stores & (trace.forms["atomic"] > 0)), rows(Op.SET_VALUE)
    require(len(adds) == trace.cores, symbols >= 0, symbols < BINS)
    added = np.zeros((trace.cores, BINS), np.int64)
    first_count = views_of(trace, trace.form[adds[0]])[SRC0].start
    bins = (trace.address[writes] - first_count) // _COUNT_BYTES
    require(bins >= 0, bins < BINS)
    np.maximum.at(added, (trace.core_of(writes), bins), trace.value[writes])

    # Loads may run ahead, but each tile's counting starts with its shift.
    shifts = rows(Op.SHIFT_RIGHT)
    tile_of_find = np.searchsorted(shifts, found) - 1
    require(added.any(), len(found), np.array_equal(np.unique(tile_of_find), np.arange(len(shifts))))
    tile_ends = np.zeros(len(shifts))
    np.maximum.at(tile_ends, tile_of_find, ends[found])
    return Counting(
        found_us=ends[found],
        found_core=trace.core_of(found),
        found_symbol=symbols,
        found_count=counts,
        added=added,
        landed_us=ends[adds],
        tile_core=trace.core_of(shifts),
        tile_end_us=tile_ends,
        passes=np.diff(np.searchsorted(gathers, shifts), append=len(gathers)),
        distinct=np.bincount(np.unique(tile_of_find * BINS + symbols) // BINS),
        tile_length=int(trace.forms["active_lanes"][trace.form[shifts]].max()),
        tries_every_symbol=keeps_equal,
    )
