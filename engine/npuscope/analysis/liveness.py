"""Which bytes of one core's UB hold live data, and when.

A byte is live from the start of the instruction that writes it to the end of the last one that reads what was
written. UB is followed in cells: runs of 32-byte blocks that no access of the core divides.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.bins import Window, deposit, levels, new_steps, scale
from npuscope.analysis.work import core_rows, issue_counts, rows_of
from npuscope.dtypes import DType
from npuscope.jit import compiled
from npuscope.machine.footprint import merged, ub_accesses
from npuscope.machine.isa import BLOCK, Op
from npuscope.machine.trace import Trace
from npuscope.timing.timeline import Timeline

_MOST_BANDS = 160

_READ, _WRITE, _AMEND = range(3)
"""To amend is to write part of a block: what the rest of it holds lives on."""
_ACCESS = np.dtype([(name, np.int64) for name in ("kind", "first", "end", "at_row", "element_bytes")])
"""Blocks from `first` up to `end`; or `at_row`, the one at the row's address. An access with `element_bytes`
ends after as many elements as the row's result says."""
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
    """The addresses that divide UB into bands. No band crosses the edge of a buffer."""
    live: NDArray[np.float64]
    """Mean live bytes, by band and time bin."""
    bytes_read: NDArray[np.int64]
    """For each of the core's buffers, in the trace's order: the traffic while it was reserved."""
    bytes_written: NDArray[np.int64]


def liveness(trace: Trace, timeline: Timeline, core: int, window: Window, bins: int) -> Liveness:
    buffers = trace.buffers[trace.buffers["core"] == core]
    bounds = np.stack([buffers["address"] // BLOCK, -(-(buffers["address"] + buffers["bytes"]) // BLOCK)])
    first_access, accesses = _accesses(trace, core)
    scalar_rows = rows_of(trace, np.isin(trace.forms["op"], (Op.GET_VALUE, Op.SET_VALUE)), core)
    singles = np.flatnonzero(np.bincount(trace.address[scalar_rows] // BLOCK))
    cuts = np.unique(
        np.concatenate([[0, 1], *bounds, accesses["first"], accesses["end"], singles, singles + 1])
    )
    bands = np.union1d(cuts[:: -(-len(cuts) // _MOST_BANDS)], [*bounds.ravel(), cuts[-1]])

    cells = np.zeros(len(cuts) - 1, _CELL)
    cells["address"], cells["bytes"] = cuts[:-1] * BLOCK, np.diff(cuts) * BLOCK
    cells["band"] = np.searchsorted(bands, cuts[:-1], side="right") - 1
    cell_of_block = np.searchsorted(cuts, np.arange(cuts[-1] + 1), side="right") - 1

    rows = core_rows(trace, core)
    marks = np.zeros(2 * len(buffers), _MARK)
    marks["row"] = np.concatenate([buffers["first_row"], buffers["end_row"]]) - rows.start
    marks["first"], marks["end"] = np.tile(cell_of_block[bounds], 2)
    steps = new_steps(len(bands) - 1, bins)
    _follow(
        tuple(column[rows] for column in (trace.address, trace.value)),
        trace.form[rows],
        (timeline.start[rows], timeline.end[rows]),
        first_access,
        accesses,
        cell_of_block,
        cells,
        marks,
        np.argsort(marks["row"], kind="stable"),
        steps,
        *scale(window, bins),
    )
    before, after = np.split(marks, 2)
    traffic = (after[name] - before[name] for name in ("read", "written"))
    return Liveness(bands * BLOCK, levels(steps), *traffic)


def _accesses(trace: Trace, core: int) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """What the core's forms do to UB. Form `f` has, in order, those from `first[f]` to `first[f + 1]`."""
    counts = np.zeros(len(trace.forms) + 1, np.int64)
    accesses: list[tuple[int, ...]] = []
    for index in np.flatnonzero(issue_counts(trace, core)):
        of_form = _form_accesses(trace, int(index))
        counts[index + 1] = len(of_form)
        accesses += of_form
    return np.cumsum(counts), np.array(accesses, _ACCESS)


def _form_accesses(trace: Trace, index: int) -> list[tuple[int, ...]]:
    op = trace.forms["op"][index]
    if op in (Op.GET_VALUE, Op.SET_VALUE):
        return [(_READ if op == Op.GET_VALUE else _AMEND, 0, 0, 1, 0)]
    size = DType(trace.forms["dtype"][index]).size
    by_result = {(Op.GATHER_MASK, "dst"): size, (Op.GATHER, "src0"): 1}
    return [
        (_WRITE if access.writes else _READ, first, end, 0, by_result.get((op, access.operand), 0))
        for access in ub_accesses(trace, index)
        for first, end in zip(*merged(access.starts // BLOCK, -(-access.ends // BLOCK)), strict=True)
    ]


@compiled
def _follow(
    operands: Any,
    form: NDArray[np.int32],
    times: Any,
    first_access: NDArray[np.int64],
    accesses: NDArray[Any],
    cell_of_block: NDArray[np.int64],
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
            first = address[row] // BLOCK if access.at_row else access.first
            last = first + 1 if access.at_row else access.end
            limit = (
                first * BLOCK + result[row] * access.element_bytes if access.element_bytes else last * BLOCK
            )
            for index in range(cell_of_block[first], cell_of_block[last]):
                cell = cells[index]
                touched = min(cell.bytes, limit - cell.address)
                if touched <= 0:
                    break
                if access.kind == _READ:
                    cell.read += touched
                    cell.until = max(cell.until, end[row])
                    continue
                cell.written += touched
                if access.kind == _WRITE or not cell.held:
                    deposit(steps[cell.band], origin, bins_per_us, cell.since, cell.until, float(cell.held))
                    # An instruction that works in place has just read the cell until its own end.
                    cell.since = cell.until = max(start[row], cell.until)
                    cell.held = touched
    for cell in cells:
        deposit(steps[cell.band], origin, bins_per_us, cell.since, cell.until, float(cell.held))
