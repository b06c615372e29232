"""What a core's copies found in GM where the launch itself changes it, and what other cores copied to it.

A core that reads only tensors that nothing writes can be replayed alone. For any other copy, all cores are
replayed once in the machine's order, and the bytes that it met are noted, so that it never needs them again.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.work import rows_of
from npuscope.machine.decode.simt import is_simt
from npuscope.machine.isa import BLOCK, Op
from npuscope.machine.memories import CoreMemory, GlobalMemory
from npuscope.machine.replay import carry_out_rows
from npuscope.machine.state import GM_TENSOR
from npuscope.machine.trace import Trace, split_gm
from npuscope.machine.views import ADDRESS, DST, Trait, View, gm_reach, views_of
from npuscope.values.stepping.arrivals import Arrivals

Bytes = NDArray[np.uint8]

JOURNAL_BYTES = 4 << 20
_ENTRY_BYTES = 400
"""What keeping an entry takes beyond its bytes."""


class Tensors:
    """GM for a replay. It has working copies of the `copied` tensors, and shares those that nothing writes.

    The machine refuses a copy on any other tensor, so a replay passes over it.
    """

    def __init__(self, trace: Trace, copied: Collection[int] = ()) -> None:
        self._trace = trace
        self._table = np.zeros(max(len(trace.tensors), 1), GM_TENSOR)
        self.contents: dict[int, Bytes] = {}
        for number, tensor in enumerate(trace.tensors):
            if tensor.initial is None or (tensor.written and number not in copied):
                continue
            contents = np.ascontiguousarray(tensor.initial)
            # A copy may run on to the end of a tensor's last block.
            if number in copied:
                contents = np.concatenate([contents, np.zeros(BLOCK, np.uint8)])
            self.contents[number] = contents
            self._table[number] = (contents.ctypes.data, tensor.nbytes, 0, 0, 0)

    def new_block(self, block: int) -> list[CoreMemory]:
        """Its cores as a kernel finds them. They may be used for as long as these tensors are kept."""
        cores = CoreMemory.replaying_block(self._trace, block, GlobalMemory({}))
        for core in cores:
            core.state["tensors"], core.state["tensor_count"] = (
                self._table.ctypes.data,
                len(self._trace.tensors),
            )
        return cores

    def stored_by(self, core: CoreMemory, row: int) -> Bytes:
        """The bursts of a store to a tensor that has no copy here, which is carried out to find them."""
        trace, in_gm = self._trace, views_of(self._trace, self._trace.form[row])[ADDRESS]
        tensor, offset = split_gm(int(trace.address[row]))
        table, landed = self._table.copy(), np.zeros(in_gm.nbytes, np.uint8)
        table[tensor] = (landed.ctypes.data - offset, trace.tensors[tensor].nbytes, 0, 0, 0)
        core.state["tensors"] = table.ctypes.data
        carry_out_rows(trace, core, row, row + 1)
        core.state["tensors"] = self._table.ctypes.data
        return _rounds(landed, 0, in_gm).flatten()


@dataclass(eq=False)
class Journal:
    """Serves the rows from `first` up to `end`. `opening` is the core as `first` finds it."""

    first: int
    end: int
    opening: tuple[Bytes, Bytes, Bytes] | None = None
    loaded: dict[int, Bytes] = field(default_factory=dict)
    """By row: a load's destination, once it is done."""
    stored: dict[int, tuple[Bytes, Bytes]] = field(default_factory=dict)
    """By row: a store's bursts in GM or in another core, before and after."""
    arrived: dict[int, list[tuple[int, Bytes]]] = field(default_factory=dict)
    """By row: the start and the bytes of what other cores have copied to its own since the row before."""


def copies_of(core: CoreMemory) -> tuple[Bytes, Bytes, Bytes]:
    return core.local.copy(), core.registers.copy(), core.compare_mask.copy()


def journal_around(trace: Trace, row: int, capacity: int = JOURNAL_BYTES) -> Journal:
    """A journal of the whole run if that fits in `capacity` bytes, or else of the rows on either side."""
    forms, on_gm, arrivals = trace.forms, _dependent_rows(trace), Arrivals.of(trace)
    own = np.concatenate([on_gm, rows_of(trace, forms["peer"] > 0)])
    # What a row does is noted for the row that needs it: itself, and the first of a peer to find it.
    rows, needing = np.concatenate([own, arrivals.rows]), np.concatenate([own, arrivals.found_by])
    order = np.argsort(needing, kind="stable")
    rows, needing = rows[order], needing[order]
    sizes = _ENTRY_BYTES + np.where(forms["writes_gm"], 2 * forms["gm_bytes"], trace.views["nbytes"][:, DST])
    taken = np.concatenate([[0], np.cumsum(sizes[trace.form[rows]])])
    here = int(np.searchsorted(needing, row))
    before = max(min(taken[here] - capacity // 2, taken[-1] - capacity), 0)
    low = int(np.searchsorted(taken, before))
    high = min(max(int(np.searchsorted(taken, before + capacity, "right")) - 1, here + 1), len(rows))
    high = max(high, int(np.searchsorted(needing, row, "right")))
    journal = Journal(
        int(needing[low - 1]) + 1 if low else 0, int(needing[high]) if high < len(rows) else len(trace)
    )
    if len(rows):
        tensors = Tensors(trace, np.unique(split_gm(trace.address[on_gm])[0]).tolist())
        _record(trace, journal, tensors, rows[low:high], needing[low:high])
    return journal


def _dependent_rows(trace: Trace) -> NDArray[np.int64]:
    """Copies and scalar stores on a tensor that is read and written, and loads past a tensor's end."""
    forms, reach = trace.forms, gm_reach(trace.views)
    read = np.array([tensor.initial is not None for tensor in trace.tensors], bool)
    written = np.array([tensor.written for tensor in trace.tensors], bool)
    nbytes = np.array([tensor.nbytes for tensor in trace.tensors], np.int64)
    if not (read & (written | (nbytes % BLOCK > 0))).any():
        return np.empty(0, np.int64)
    rows = rows_of(trace, (reach > 0) & (forms["op"] != Op.GET_GM_VALUE) & ~is_simt(forms))
    tensor, offset = split_gm(trace.address[rows])
    overruns = offset + reach[trace.form[rows]] > nbytes[tensor]
    return rows[read[tensor] & (written[tensor] | overruns)]


def _record(
    trace: Trace, journal: Journal, tensors: Tensors, rows: NDArray[np.int64], needing: NDArray[np.int64]
) -> None:
    running: dict[int, list[CoreMemory]] = {}
    stops = np.union1d(rows, [journal.first] if journal.first else rows)
    noted, left, size = set(rows.tolist()), len(stops), trace.mix.size
    found_by = dict(np.column_stack([rows, needing])[rows != needing].tolist())
    turns_left = np.bincount(trace.turns[:, 0] // size)
    for number, row, end in trace.turns.tolist():
        block, member = divmod(number, size)
        cores = running.pop(block, None) or tensors.new_block(block)
        for stop in stops[slice(*np.searchsorted(stops, [row, end]))].tolist():
            carry_out_rows(trace, cores[member], row, stop)
            row = stop
            if stop == journal.first:
                journal.opening = copies_of(cores[member])
            if stop in noted:
                _note(trace, journal, tensors, cores, stop, found_by.get(stop))
                row += 1
            if not (left := left - 1):
                return
        carry_out_rows(trace, cores[member], row, end)
        turns_left[block] -= 1
        if turns_left[block]:
            running[block] = cores


def _note(
    trace: Trace, journal: Journal, tensors: Tensors, cores: list[CoreMemory], row: int, found_by: int | None
) -> None:
    target, *_, in_gm = views_of(trace, trace.form[row])
    core, peer = cores[trace.core_of(row) % len(cores)], trace.forms["peer"][trace.form[row]]
    covered = (cores[peer - 1] if peer else core).local[target.start :][: target.nbytes]
    if not (peer or in_gm.has(Trait.WRITES)):
        carry_out_rows(trace, core, row, row + 1)
        journal.loaded[row] = covered.copy()
        return
    tensor, offset = split_gm(int(trace.address[row]))
    bursts = _rounds(covered, 0, target) if peer else _rounds(tensors.contents[tensor], offset, in_gm)
    before = bursts.flatten()
    carry_out_rows(trace, core, row, row + 1)
    journal.stored[row] = before, bursts.flatten()
    if found_by is not None:
        journal.arrived.setdefault(found_by, []).append((target.start, covered.copy()))


def _rounds(memory: Bytes, start: int, view: View) -> Bytes:
    return np.ndarray((view.rounds, view.length), np.uint8, memory, start, (view.pitch, 1))
