"""The GM accesses of a run, each with what SyncAll, its core's flags and polling put before it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.work import rows_of
from npuscope.checks.pipes import PipeWalk
from npuscope.checks.scalar_cache import next_cleans
from npuscope.checks.subject import Subject
from npuscope.checks.walks.cores import ACCESS, ATOMIC, COPY_READ, SCALAR_READ, WRITE
from npuscope.machine.architecture import PIPE_SLOTS, Pipe
from npuscope.machine.cache import is_cached
from npuscope.machine.decode.simt import SYNCHRONISED
from npuscope.machine.isa import Op
from npuscope.machine.trace import Trace, split_gm
from npuscope.machine.views import ADDRESS, joined

_SIGNALS = PIPE_SLOTS
"""A view's lane for the copies that polls wait for. Seeing one land says nothing of the copies before it."""


def list_accesses(subject: Subject, pipes: PipeWalk, bases: NDArray[np.int64]) -> NDArray[Any]:
    """In the machine's order, and only to the tensors that have room between `bases`."""
    trace, forms, ignored = subject.trace, subject.trace.forms, pipes.ignored
    tensor, offset = split_gm(trace.address[pipes.gm_rows])
    # The order that SIMT threads make among themselves, by fences and exchanges, is not followed.
    self_ordered = np.isin(forms["op"], (Op.SIMT_LOAD, Op.SIMT_STORE)) & (forms["mode"] == SYNCHRONISED)
    unseen = self_ordered & (forms["writes_gm"] == 0)
    kept = np.flatnonzero((np.diff(bases)[tensor] > 0) & ~unseen[trace.form[pipes.gm_rows]])
    kept = kept[np.argsort(trace.turn_of(pipes.gm_rows[kept]), kind="stable")]
    rows = pipes.gm_rows[kept]

    of_form = np.zeros(len(forms), ACCESS)
    scalar = forms["pipe"] == Pipe.SCALAR
    in_gm = joined(trace.views[:, ADDRESS])
    for name in ("rounds", "length", "pitch"):
        of_form[name] = in_gm[name]
    kinds = {ATOMIC: (forms["atomic"] > 0) | self_ordered, WRITE: forms["writes_gm"] > 0, SCALAR_READ: scalar}
    of_form["kind"] = np.select(list(kinds.values()), list(kinds), COPY_READ)
    of_form["site"] = subject.line_of_form
    of_form["pipe"] = of_form["lane"] = forms["pipe"]

    accesses = of_form.take(trace.form[rows])
    accesses["start"], accesses["clock"] = bases[tensor[kept]] + offset[kept], pipes.clocks.take(kept, axis=0)
    accesses["row"], accesses["core"] = rows, trace.core_of(rows)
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


def follow_handoffs(trace: Trace, accesses: NDArray[Any]) -> NDArray[np.int32]:
    """Give each access its views: by core and pipe, the last row that its core's polls show to be done.

    View 0 and column 0 show nothing.
    """
    reads, first_edge = np.unique(trace.handoffs[:, 0], return_index=True)
    involved = np.unique(trace.core_of(trace.handoffs))
    views = np.full((len(reads) + 1, len(involved) + 1, _SIGNALS + 1), -1, np.int32)
    if not len(reads):
        return views
    cores = accesses["core"]
    accesses["column"] = (np.searchsorted(involved, cores) + 1) * np.isin(cores, involved)
    read_pipe = trace.forms["pipe"][trace.form[reads]]
    for side, pipe in enumerate((Pipe.SCALAR, Pipe.MTE2)):
        numbers = np.concatenate([[0], np.flatnonzero(read_pipe == pipe) + 1])
        polled = np.append(-1, reads)[numbers]
        known = accesses["row"] - 1 if pipe is Pipe.SCALAR else accesses["clock"][:, pipe]
        latest = np.searchsorted(polled, known, "right") - 1
        accesses["views"][:, side] = numbers[latest] * (polled[latest] >= trace.first_row[cores])

    by_row = np.argsort(accesses["row"])
    reader, writer = by_row[np.searchsorted(accesses["row"][by_row], trace.handoffs)].T
    accesses["lane"][writer[accesses["pipe"][writer] == Pipe.MTE3]] = _SIGNALS
    writers = np.split(writer, first_edge[1:])
    previous: dict[tuple[int, int], int] = {}
    for number in np.argsort(reader[first_edge]).tolist():
        stores, view = accesses[writers[number]], views[number + 1]
        chain = int(cores[reader[first_edge[number]]]), int(read_pipe[number])
        view[:] = views[[previous.get(chain, 0), *stores["views"].ravel()]].max(axis=0)
        complete = np.column_stack([stores["clock"], stores["row"]])
        complete[:, Pipe.SCALAR] = stores["done_row"]
        np.maximum.at(view, stores["column"], complete)
        previous[chain] = number + 1
    return views
