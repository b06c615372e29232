"""Which bytes of one of a core's memories hold live data, and when.

A byte is live from the start of the instruction that writes it to the end of the last one that reads what was
written. Every access but a SetValue counts as whole 32-byte blocks. The memory is followed in cells: runs of
bytes that no access of the core divides.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.bins import Window, deposit, levels, new_steps, scale
from npuscope.analysis.buffers import buffers_in
from npuscope.analysis.work import core_rows, forms_of, issue_counts, rows_of
from npuscope.machine.architecture import Memory
from npuscope.machine.footprint import local_operands, merged, operand_ranges
from npuscope.machine.isa import BLOCK
from npuscope.machine.picking import picked_pieces
from npuscope.machine.trace import Trace
from npuscope.machine.views import ADDRESS, Trait, View
from npuscope.support.jit import compiled
from npuscope.timing.timeline import Timeline

_MOST_BANDS = 160

_FIXED, _TO_RESULT, _ELEMENT, _BLOCK = range(4)
_ACCESS = np.dtype([(name, np.int64) for name in ("writes", "reach", "start", "end", "element_bytes")])
"""By `reach`: the bytes from `start` up to `end`; as many elements of those as the row's result says; the
element at the row's address; or the block around that."""
_CELL = np.dtype(
    [
        *((name, np.int64) for name in ("address", "bytes", "band", "held", "read", "written")),
        *((name, np.float64) for name in ("since", "until")),
    ]
)
"""`held` bytes were written at `since`, and last read at `until`. `read` and `written` are running totals."""
_MARK = np.dtype([(name, np.int64) for name in ("row", "first", "end", "read", "written")])
"""A note of the running totals of some cells, taken before a row."""


@dataclass(frozen=True, eq=False)
class Liveness:
    edges: NDArray[np.int64]
    """The addresses that divide the memory into bands. No band crosses the edge of a buffer."""
    live: NDArray[np.float64]
    """Mean live bytes, by band and time bin."""
    bytes_read: NDArray[np.int64]
    """For each of the core's buffers, in the trace's order: the traffic while it was reserved."""
    bytes_written: NDArray[np.int64]


def liveness(
    trace: Trace, timeline: Timeline, core: int, window: Window, bins: int, memory: Memory = Memory.UB
) -> Liveness:
    buffers = buffers_in(trace, memory, core)
    bounds = np.stack(_whole_blocks(buffers["address"], buffers["address"] + buffers["bytes"]))
    first_access, accesses = _accesses(trace, core, memory)
    edges = [[0, BLOCK], *bounds, accesses["start"], accesses["end"]]
    edges += _scalar_edges(trace, core) if memory is Memory.UB else []
    cuts = np.flatnonzero(np.bincount(np.concatenate(edges)))
    aligned = cuts[cuts % BLOCK == 0]
    bands = np.union1d(aligned[:: -(-len(aligned) // _MOST_BANDS)], [*bounds.ravel(), cuts[-1]])

    cells = np.zeros(len(cuts) - 1, _CELL)
    cells["address"], cells["bytes"] = cuts[:-1], np.diff(cuts)
    cells["band"] = np.searchsorted(bands, cuts[:-1], side="right") - 1
    cell_at = np.zeros(cuts[-1] + 1, np.int64)
    cell_at[cuts] = np.arange(len(cuts))

    marks = np.zeros(2 * len(buffers), _MARK)
    rows, marks["row"] = _rows(trace, core, np.concatenate([buffers["first_row"], buffers["end_row"]]))
    marks["first"], marks["end"] = np.tile(cell_at[bounds], 2)
    steps = new_steps(len(bands) - 1, bins)
    _follow(
        tuple(column[rows] for column in (trace.address, trace.value)),
        trace.form[rows],
        (timeline.start[rows], timeline.end[rows]),
        first_access,
        accesses,
        cell_at,
        cells,
        marks,
        np.argsort(marks["row"], kind="stable"),
        steps,
        *scale(window, bins),
    )
    before, after = np.split(marks, 2)
    traffic = (after[name] - before[name] for name in ("read", "written"))
    return Liveness(bands, levels(steps), *traffic)


def _sent_to(trace: Trace, core: int) -> Iterator[NDArray[np.int64]]:
    """The rows of each other core of the block that write into this one's memories."""
    within = core % trace.mix.size
    if (sends := trace.forms["peer"] == within + 1).any():
        others = (other for other in range(core - within, core - within + trace.mix.size) if other != core)
        yield from (rows_of(trace, sends, other) for other in others)


def _rows(trace: Trace, core: int, marked: NDArray[np.int64]) -> tuple[Any, NDArray[np.int64]]:
    """Those that touch a core's memories, in the order that they ran, and where `marked` ones stand."""
    own, sent = core_rows(trace, core), list(_sent_to(trace, core))
    if not sent:
        return own, marked - own.start
    rows = np.concatenate([np.arange(own.start, own.stop), *sent])
    order = np.lexsort((rows, trace.turn_of(rows)))
    places = np.r_[0, np.argsort(order)[: own.stop - own.start] + 1]
    return rows[order], places[(marked - own.start).clip(0, own.stop - own.start)]


def _accesses(trace: Trace, core: int, memory: Memory) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """What forms do to the core's memory. Form `f` has, in order, those from `first[f]` to `first[f + 1]`."""
    counts, issued = np.zeros(len(trace.forms) + 1, np.int64), issue_counts(trace, core) > 0
    for rows in _sent_to(trace, core):
        issued |= forms_of(trace, rows)
    accesses: list[tuple[int, ...]] = []
    for index in np.flatnonzero(issued & (trace.views["memory"] == memory).any(axis=1)):
        of_form = _form_accesses(trace, int(index), memory)
        counts[index + 1] = len(of_form)
        accesses += of_form
    return np.cumsum(counts), np.array(accesses, _ACCESS)


def _form_accesses(trace: Trace, index: int, memory: Memory) -> list[tuple[int, ...]]:
    accesses: list[tuple[int, ...]] = []
    origin = trace.space.starts[memory]
    for operand, view, writes in local_operands(trace, index):
        if view.memory != memory:
            continue
        if operand == ADDRESS:
            accesses.append((writes, _ELEMENT if writes else _BLOCK, 0, 0, view.nbytes))
            continue
        for start, end in zip(
            *merged(*_whole_blocks(*operand_ranges(trace, index, operand, view))), strict=True
        ):
            accesses.append(
                (
                    writes,
                    _TO_RESULT if view.per_value else _FIXED,
                    start - origin,
                    end - origin,
                    view.per_value,
                )
            )
    return accesses


def _scalar_edges(trace: Trace, core: int) -> Iterator[NDArray[np.int64]]:
    """The edges of the elements that the core sets, and of the blocks that it gets from or sets in."""
    placed = View.of_columns(trace.views[:, ADDRESS])
    for rows in picked_pieces(trace, placed.memory == Memory.UB, core_rows(trace, core)):
        address, form = trace.address[rows], trace.form[rows]
        ends, sets = address + placed.nbytes[form], placed.has(Trait.WRITES)[form]
        edges = (
            address[sets],
            ends[sets],
            *_whole_blocks(address, address + 1),
            _whole_blocks(address, ends)[1],
        )
        yield np.flatnonzero(np.bincount(np.concatenate(edges)))


def _whole_blocks(starts: Any, ends: Any) -> tuple[Any, Any]:
    return starts // BLOCK * BLOCK, -(-ends // BLOCK) * BLOCK


@compiled
def _follow(
    operands: Any,
    form: NDArray[np.int32],
    times: Any,
    first_access: NDArray[np.int64],
    accesses: NDArray[Any],
    cell_at: NDArray[np.int64],
    cells: NDArray[Any],
    marks: NDArray[Any],
    mark_order: NDArray[np.int64],
    steps: NDArray[np.float64],
    origin: float,
    bins_per_us: float,
) -> None:
    (address, result), (start, end) = operands, times
    marked = 0
    for row in range(len(form) + 1):
        while marked < len(marks) and (marks[mark_order[marked]].row <= row or row == len(form)):
            mark = marks[mark_order[marked]]
            for index in range(mark.first, mark.end):
                mark.read += cells[index].read
                mark.written += cells[index].written
            marked += 1
        if row == len(form):
            break
        for number in range(first_access[form[row]], first_access[form[row] + 1]):
            access = accesses[number]
            low, high = access.start, access.end
            if access.reach == _ELEMENT:
                low, high = address[row], address[row] + access.element_bytes
            elif access.reach == _BLOCK:
                low, high = address[row] & -BLOCK, (address[row] & -BLOCK) + BLOCK
            limit = low + result[row] * access.element_bytes if access.reach == _TO_RESULT else high
            for index in range(cell_at[low], cell_at[high]):
                cell = cells[index]
                touched = min(cell.bytes, limit - cell.address)
                if touched <= 0:
                    break
                if access.writes:
                    deposit(steps[cell.band], origin, bins_per_us, cell.since, cell.until, float(cell.held))
                    # An instruction that works in place has just read the cell until its own end.
                    cell.since = cell.until = max(start[row], cell.until)
                    cell.held = touched
                    cell.written += touched
                else:
                    cell.until = max(cell.until, end[row])
                    cell.read += touched
    for cell in cells:
        deposit(steps[cell.band], origin, bins_per_us, cell.since, cell.until, float(cell.held))
