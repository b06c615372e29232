"""The GM accesses of a run, each with what SyncAll and its core's flags put before it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.work import rows_of
from npuscope.checks.pipes import PipeWalk
from npuscope.checks.scalar_cache import next_cleans
from npuscope.checks.subject import Subject, all_events
from npuscope.checks.walks.cores import ACCESS, ATOMIC, COPY_READ, SCALAR_READ, WRITE, cut_gm, walk_cores
from npuscope.checks.walks.handoffs import Views
from npuscope.checks.walks.tables import Cells, index_cells, no_edges
from npuscope.machine.architecture import Pipe
from npuscope.machine.cache import is_cached
from npuscope.machine.decode.simt import SYNCHRONISED
from npuscope.machine.isa import Op
from npuscope.machine.trace import Trace, split_gm
from npuscope.machine.views import ADDRESS, gm_reach, joined

_MOST_SLOTS = 1 << 24


def list_accesses(subject: Subject, pipes: PipeWalk, bases: NDArray[np.int64]) -> NDArray[Any]:
    """In the machine's order, and only to the tensors that have room between `bases`."""
    trace, forms, ignored = subject.trace, subject.trace.forms, pipes.ignored
    tensor, offset = split_gm(trace.address[pipes.rows])
    # The order that SIMT threads make among themselves, by fences and exchanges, is not followed.
    self_ordered = np.isin(forms["op"], (Op.SIMT_LOAD, Op.SIMT_STORE)) & (forms["mode"] == SYNCHRONISED)
    unseen = (self_ordered & (forms["writes_gm"] == 0)) | (gm_reach(trace.views) == 0)
    kept = np.flatnonzero(~unseen[trace.form[pipes.rows]])
    kept = kept[np.diff(bases)[tensor[kept]] > 0]
    kept = kept[np.argsort(trace.turn_of(pipes.rows[kept]), kind="stable")]
    rows = pipes.rows[kept]

    of_form = np.zeros(len(forms), ACCESS)
    scalar = forms["pipe"] == Pipe.SCALAR
    in_gm = joined(trace.views[:, ADDRESS])
    for name in ("rounds", "length", "pitch"):
        of_form[name] = in_gm[name]
    kinds = {ATOMIC: (forms["atomic"] > 0) | self_ordered, WRITE: forms["writes_gm"] > 0, SCALAR_READ: scalar}
    of_form["kind"] = np.select(list(kinds.values()), list(kinds), COPY_READ)
    of_form["site"] = subject.line_of_form
    of_form["pipe"], of_form["auto_sync"] = forms["pipe"], scalar & trace.auto_sync

    accesses = of_form.take(trace.form[rows])
    accesses["start"], accesses["clock"] = bases[tensor[kept]] + offset[kept], pipes.clocks.take(kept, axis=0)
    accesses["row"], accesses["timed"] = rows, kept
    accesses["core"] = accesses["party"] = trace.core_of(rows)
    if trace.mix.cubes:
        accesses["auto_sync"][trace.mix.is_cube(accesses["core"])] = False
    accesses["cleaned_row"] = -1
    if (cached := is_cached(forms)[trace.form[rows]]).any():
        accesses["cleaned_row"][cached] = next_cleans(trace, ignored, rows[cached])
    done = np.where(cached & (accesses["kind"] == WRITE), accesses["cleaned_row"], rows)
    accesses["done_row"] = done
    accesses["epoch"], accesses["done_epoch"] = _epochs(
        trace, ignored, np.stack([rows, done]), accesses["core"]
    )
    return accesses


def _epochs(trace: Trace, ignored: NDArray[np.bool_], rows: Any, cores: Any) -> NDArray[np.int64]:
    """How many SyncAll calls come before each row. One that any core ignores counts for none."""
    syncs = rows_of(trace, trace.forms["op"] == Op.SYNC_ALL)
    before_core = np.searchsorted(syncs, trace.first_row)
    ordinal = np.arange(len(syncs)) - before_core[trace.core_of(syncs)]
    counts = np.ones(len(syncs) + 1, np.int64)
    counts[0] = counts[ordinal[ignored[trace.form[syncs]]] + 1] = 0
    return np.cumsum(counts)[np.searchsorted(syncs, rows) - before_core[cores]]


def walk_accesses(
    subject: Subject, accesses: NDArray[Any], seen_at: NDArray[Any], views: Views, room: int, parties: int
) -> tuple[Cells, NDArray[np.int32], NDArray[Any]]:
    """The cells that the accesses cut `room` bytes into, the last accesses of each, and the unordered pairs.

    A write is held against the latest reads of so many parties, if there is memory for that.
    """
    edges = no_edges(room)
    cut_gm(edges, accesses)
    cells = index_cells(edges)
    width = max(2, min(parties, _MOST_SLOTS // len(cells.starts)))
    last = np.empty((len(cells.starts), WRITE * width + 1), np.int32)

    def attempt(events: NDArray[Any]) -> int:
        last.fill(-1)
        reported = np.full(2 * len(subject.lines), -1, np.int32)
        return walk_cores(accesses, seen_at, cells, last, views, reported, events)

    return cells, last, all_events(subject.trace, attempt)
