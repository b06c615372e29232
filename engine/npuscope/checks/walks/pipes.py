"""Happens-before among one core's pipes, and the accesses to its memories that it leaves unordered.

Rows rise from core to core, so whatever an earlier core left in a cell counts as complete.
"""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.checks.walks.tables import (
    HEAD_START,
    LEFT_SET,
    RACES,
    RAW,
    SET_TWICE,
    SPOILS,
    WAR,
    WAW,
    WRITES,
    Cells,
    Footprints,
    Rows,
    bytes_at,
    cell_at,
    record,
)
from npuscope.machine.architecture import PIPE_SLOTS, Pipe
from npuscope.support.jit import compiled, inlined, routine

SCALAR, _VECTOR = int(Pipe.SCALAR), int(Pipe.VECTOR)
_WRITER = PIPE_SLOTS
_SETS_KEPT = 8


class Action(IntEnum):
    NOTHING = 0
    ACCESS = 1
    SET = 2
    WAIT = 3
    BARRIER = 4
    DRAIN = 5
    EXIT = 6


_ACCESS, _SET, _WAIT, _BARRIER, _DRAIN, _EXIT = range(Action.ACCESS, Action.EXIT + 1)

_PLAN_FIELDS = (
    *("action", "pipe", "target", "flag", "site"),
    *("ignored", "is_timed", "fenced", "settles", "holds_scalar", "is_library"),
)
PLAN = np.dtype([(name, np.int32) for name in _PLAN_FIELDS], align=True)
"""What a form does to the order. A `fenced` form starts after all that came before it on its pipe, and one
that `settles` is complete for all that follows there. One that `is_timed` has its clock kept."""

CELL = np.dtype([("rows", np.int32, (PIPE_SLOTS + 1,)), ("pipe", np.int32)], align=True)
"""Each pipe's last read since the last write; then that write, and its pipe."""

CLOCK = np.dtype([("rows", np.int32, (PIPE_SLOTS,))], align=True)
"""By pipe, the last row that is certainly complete."""

ORDER = np.dtype(
    [("known", CLOCK, (PIPE_SLOTS,)), ("latest", np.int32, (PIPE_SLOTS,)), ("auto_sync", np.int32)],
    align=True,
)
"""For each pipe, what is complete before anything that it starts from now on; and its last row of work."""

FLAG = np.dtype(
    [("sets", CLOCK, (_SETS_KEPT,)), ("made", np.int32), ("taken", np.int32), ("last", np.int32)], align=True
)
"""What its latest sets knew, how many sets and waits there were, and the row of the last set."""


@routine(ORDER, int, CLOCK, int, int)
def _follow(order: Any, pipe: int, clock: Any, leader: int, row: int) -> int:
    """Make `pipe` wait for a clock, and for the pipe `leader` up to `row`.

    The scalar pipe issues everything, so what it has waited for holds for every pipe.
    """
    for each in range(pipe, PIPE_SLOTS if pipe == SCALAR else pipe + 1):
        known = order.known[each]
        for source in range(PIPE_SLOTS):
            known.rows[source] = max(known.rows[source], clock.rows[source])
        known.rows[leader] = max(known.rows[leader], row)
    return 0


@routine(ORDER, int)
def _drain(order: Any, row: int) -> int:
    for pipe in range(PIPE_SLOTS):
        order.latest[pipe] = row
        for source in range(PIPE_SLOTS):
            order.known[pipe].rows[source] = row
    return 0


@inlined
def _has_head_start(known: Any, cell: Any, slot: int) -> bool:
    found = False
    for source in range(SCALAR + 1, PIPE_SLOTS if slot == _WRITER and cell.pipe == SCALAR else 0):
        found |= known.rows[source] > cell.rows[slot]
    return found


@inlined
def _unordered(order: Any, cell: Any, pipe: int, row: int, writes: int) -> int:
    """A bit for each of the cell's rows that an access may overtake. Auto-sync adds its flags here.

    A write is held against the reads since the last write, or against that write if there are none.
    """
    found, read_since = 0, False
    for slot in range(0 if writes else _WRITER, _WRITER + 1):
        other, source = cell.rows[slot], cell.pipe if slot == _WRITER else slot
        if other > order.known[pipe].rows[source] and pipe + source and not (slot == _WRITER and read_since):
            if order.auto_sync and (pipe == SCALAR or source == SCALAR):
                _follow(order, pipe, order.known[source], source, row - 1)
            else:
                found |= 1 << slot
        read_since |= other >= 0
    return found


@compiled
def walk_pipes(
    first_row: NDArray[np.int64],
    rows: Rows,
    plans: NDArray[Any],
    touched: Footprints,
    cells: Cells,
    states: NDArray[Any],
    orders: NDArray[Any],
    flags: NDArray[Any],
    reported: NDArray[np.int32],
    clocks: NDArray[Any],
    leads: NDArray[np.int64],
    events: NDArray[Any],
) -> int:
    """Returns the number of events. `clocks` gets what each timed row knew when it started.

    `leads` has (row, the number of a clock that it waits for, a pipe, and the row of that which it waits for
    too), and then one of no row.
    """
    order, count, timed, led = orders[0], 0, 0, 0
    for core in range(len(first_row) - 1):
        for flag in flags:
            flag.made = flag.taken = 0
        _drain(order, first_row[core] - 1)
        for row in range(first_row[core], first_row[core + 1]):
            form = rows.form[row]
            plan = plans[form]
            action, pipe, flag = plan.action, plan.pipe, flags[plan.flag]
            known, latest = order.known[pipe], row if pipe == SCALAR else order.latest[pipe]
            if action == _ACCESS:
                order.latest[pipe] = row
                if plan.fenced:
                    known.rows[pipe] = latest
                if row == leads[led, 0]:
                    _follow(order, pipe, clocks[leads[led, 1]], leads[led, 2], leads[led, 3])
                    led += 1
                # All of the row's operands are checked before any is recorded.
                for recording in range(2):
                    for index in range(touched.first[form], touched.first[form + 1]):
                        operand = touched.operands[index]
                        writes = operand.uses & WRITES
                        for piece in range(operand.first, operand.end if operand.uses & RACES else 0):
                            start, end = bytes_at(touched, operand, piece, rows, row)
                            at = cell_at(cells, start)
                            while start < end:
                                cell = states[at]
                                found = 0 if recording else _unordered(order, cell, pipe, row, writes)
                                # The library has vector barriers of its own around its scratch.
                                if found and operand.uses & SPOILS and plan.is_library:
                                    found &= ~(1 << _VECTOR | (cell.pipe == _VECTOR) << _WRITER)
                                for slot in range(_WRITER + 1 if found else 0):
                                    ahead = _has_head_start(known, cell, slot)
                                    cause = 2 * plans[rows.form[cell.rows[slot]]].site + ahead
                                    if found >> slot & 1 and reported[cause] != row:
                                        reported[cause] = row
                                        hazard = WAR if slot < _WRITER else WAW if writes else RAW
                                        hazard += HEAD_START * ahead
                                        count = record(events, count, hazard, row, cell.rows[slot], start)
                                if recording and writes:
                                    for reader in range(SCALAR + 1, PIPE_SLOTS):
                                        cell.rows[reader] = -1
                                    cell.rows[_WRITER], cell.pipe = row, pipe
                                # A scalar read is over before anything else is issued.
                                elif recording and pipe != SCALAR:
                                    cell.rows[pipe] = row
                                at += 1
                                start = cells.starts[at]
                if plan.is_timed:
                    clocks[timed] = known
                    timed += 1
                if plan.settles:
                    known.rows[pipe] = row
                if plan.holds_scalar:
                    _follow(order, SCALAR, known, pipe, row)
            elif action == _SET:
                # A wait that was issued first has held its pipe until now.
                if flag.made < flag.taken and not plan.ignored:
                    _follow(order, plan.target, known, pipe, latest)
                elif flag.made > flag.taken:
                    count = record(events, count, SET_TWICE, row, flag.last, 0)
                made = flag.sets[flag.made & (_SETS_KEPT - 1)]
                for source in range(PIPE_SLOTS):
                    done = latest if source == pipe else known.rows[source]
                    made.rows[source] = -1 if plan.ignored else done
                flag.made, flag.last = flag.made + 1, row
            elif action == _WAIT:
                if flag.taken < flag.made and not plan.ignored:
                    _follow(order, pipe, flag.sets[flag.taken & (_SETS_KEPT - 1)], pipe, -1)
                flag.taken += 1
            elif action == _BARRIER:
                known.rows[pipe] = latest
            elif action == _DRAIN:
                _drain(order, row)
            elif action == _EXIT:
                for flag in flags:
                    if flag.made > flag.taken:
                        count = record(events, count, LEFT_SET, flag.last, flag.last, 0)
    return count
