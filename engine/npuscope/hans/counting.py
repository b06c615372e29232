"""How a run of `hans_pdf` arrived at its histogram, read from the trace alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.work import rows_of
from npuscope.hans.codec import BINS, BLOCK
from npuscope.machine.isa import CompareMode, Op
from npuscope.machine.picking import picked_pieces
from npuscope.machine.trace import Trace
from npuscope.machine.views import SRC0, views_of
from npuscope.record import Record, remembered
from npuscope.support import spill
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

_COUNT_BYTES = 4


@dataclass(frozen=True, eq=False)
class Counting:
    """Each core counts its tiles into a private histogram, then adds that to the shared PDF."""

    found_us: NDArray[np.float64]
    """When some values were counted. The next three say where, which and how many."""
    found_core: NDArray[np.int32]
    found_symbol: NDArray[np.uint8]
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
        steps = len(times_us)
        by_symbol, by_core = np.zeros((steps + 1, BINS)), np.zeros((steps + 1, len(self.added)))
        for piece in spill.pieces(0, len(self.found_us)):
            step, count = np.searchsorted(times_us, self.found_us[piece]), self.found_count[piece]
            for gains, keys in ((by_symbol, self.found_symbol), (by_core, self.found_core)):
                cells = step * gains.shape[1] + keys[piece]
                gains += np.bincount(cells, count, gains.size).reshape(gains.shape)
        return by_symbol[:steps].cumsum(axis=0).astype(np.int64), by_core[:steps].cumsum(axis=0).astype(
            np.int64
        )

    def moments(self, total_us: float, steps: int = 64) -> list[float]:
        """Times worth stopping at. The adds land in a short burst at the end, so each gets its own stop."""
        landings = np.unique(self.landed_us)
        shown = landings[np.unique(np.linspace(0, len(landings) - 1, steps).round().astype(int))]
        return np.unique([*np.linspace(0, landings[0], steps, endpoint=False), *shown, total_us]).tolist()


@remembered
def read_counting(run: Record) -> Counting:
    """For a run of `hans_pdf` that finished."""
    if not run.is_built_in or run.name != "hans_pdf" or run.fault:
        raise InputError(tr("This needs a finished run of hans_pdf, not this run of {name}.", name=run.name))
    trace, ends = run.trace, run.timeline.end
    # Loads may run ahead, but each tile's counting starts with its shift.
    compares, gathers, shifts = (
        _rows(trace, op) for op in (Op.COMPARE_SCALAR, Op.GATHER_MASK, Op.SHIFT_RIGHT)
    )
    _require(
        len(compares) == len(gathers) > 0, len(shifts) <= sum(each.nbytes for each in trace.tensors) // BLOCK
    )
    keeps_equal = bool(trace.forms["mode"][trace.form[compares[0]]] == CompareMode.EQ)

    tapes = [spill.Tape(dtype) for dtype in (np.float64, np.int32, np.uint8, np.int64)]
    tile_ends, holds = (
        np.zeros(len(shifts)),
        spill.zeros(len(shifts) * BINS, bool, len(trace)).reshape(-1, BINS),
    )
    for found, symbols, counts in _finds(trace, compares, gathers, keeps_equal):
        tile = np.searchsorted(shifts, found) - 1
        _require(symbols >= 0, symbols < BINS, tile >= 0)
        np.maximum.at(tile_ends, tile, ends[found])
        holds[tile, symbols] = True
        for tape, column in zip(tapes, (ends[found], trace.core_of(found), symbols, counts), strict=True):
            tape.append(column, len(trace))
    distinct = holds.sum(axis=1)
    _require(len(distinct), distinct)

    adds, added = _atomic_adds(trace)
    found_us, found_core, found_symbol, found_count = (tape.whole() for tape in tapes)
    return Counting(
        found_us=found_us,
        found_core=found_core,
        found_symbol=found_symbol,
        found_count=found_count,
        added=added,
        landed_us=ends[adds],
        tile_core=trace.core_of(shifts),
        tile_end_us=tile_ends,
        passes=np.diff(np.searchsorted(gathers, shifts), append=len(gathers)),
        distinct=distinct,
        tile_length=int(trace.forms["active_lanes"][trace.form[shifts]].max()),
        tries_every_symbol=keeps_equal,
    )


def _rows(trace: Trace, op: Op) -> NDArray[np.int64]:
    return rows_of(trace, trace.forms["op"] == op)


def _require(*conditions: Any) -> None:
    # A saved run may bear this operator's name and hold any trace.
    if not all(map(np.all, conditions)):
        raise InputError(tr("This run is named hans_pdf, but its instructions do not count a histogram."))


def _finds(
    trace: Trace, compares: NDArray[np.int64], gathers: NDArray[np.int64], keeps_equal: bool
) -> Iterator[tuple[NDArray[np.int64], ...]]:
    """Piece by piece: the rows that count some values, their symbols, and how many."""
    # A gather keeps the values that equal the symbol of the compare before it, or all the others.
    for piece in spill.pieces(0, len(gathers)):
        rows = gathers[piece]
        kept = trace.value[rows]
        matched = kept if keeps_equal else trace.forms["active_lanes"][trace.form[rows]] - kept
        hit = np.flatnonzero(matched > 0)
        yield rows[hit], trace.value[compares[piece][hit]], matched[hit]
    # Upstream reads a ragged tile value by value. The tuned kernel's reads count nothing.
    for reads in picked_pieces(trace, (trace.forms["op"] == Op.GET_VALUE) & keeps_equal):
        yield reads, trace.value[reads], np.ones_like(reads)


def _atomic_adds(trace: Trace) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """By core: the row of its add, and the counts that this carries."""
    adds = rows_of(trace, np.isin(trace.forms["op"], (Op.STORE, Op.STORE_PAD)) & (trace.forms["atomic"] > 0))
    _require(len(adds) == trace.cores)
    added, first_count = (
        np.zeros((trace.cores, BINS), np.int64),
        views_of(trace, trace.form[adds[0]])[SRC0].start,
    )
    for writes in picked_pieces(trace, trace.forms["op"] == Op.SET_VALUE):
        bins = (trace.address[writes] - first_count) // _COUNT_BYTES
        _require(bins >= 0, bins < BINS)
        np.maximum.at(added, (trace.core_of(writes), bins), trace.value[writes])
    _require(added.any())
    return adds, added
