"""One core's pipes. Each runs on, ahead of the other cores, until it needs a time not yet known."""

from typing import Any

import numpy as np

from npuscope.machine.architecture import PIPE_SLOTS, Pipe
from npuscope.machine.views import ADDRESS, DST, Trait
from npuscope.support.jit import inlined
from npuscope.timing.state import NOBODY, PENDING, SCALAR_LINE_SHIFT, SCALAR_LINES, Cores, Kind, Rows
from npuscope.timing.timeline import Cause

# numba unifies plain integers faster than enum members.
_SET, _WAIT, _BARRIER, _READ, _WRITE, _UB_ACCESS, _GM_ACCESS, _CLEAN_CACHE, _DRAIN, _SYNC_ALL = range(
    Kind.SET, Kind.SYNC_ALL + 1
)
_BY_ISSUE, _BY_PIPE, _BY_QUEUE, _BY_FLAG, _BY_BARRIER, _BY_AUTO_SYNC = range(Cause.ISSUE, Cause.SYNC_ALL)
_BY_POLL, _BY_CROSS_FLAG, _BY_UNIT_FLAG = range(Cause.POLL, Cause.UNIT_FLAG + 1)
_SCALAR, _MTE3 = int(Pipe.SCALAR), int(Pipe.MTE3)
_GOES_PAST_FLAGS = 1 << Pipe.MTE2 | 1 << Pipe.MTE1 | 1 << Pipe.CUBE

BLOCKED = -2
"""In place of a row: the one to wait for has no end yet."""


_index = np.uint64
"""numba tests a signed index for being negative, at every use of it."""


@inlined
def _raise_flag(flag: Any, row: int) -> None:
    if not flag.raised:
        flag.oldest = row
    flag.raised += 1


@inlined
def _take_flag(rows: Rows, flag: Any, number: int) -> int:
    """Consume the oldest set of a raised flag, and return its row."""
    taken = flag.oldest
    flag.raised -= 1
    while flag.raised:
        flag.oldest += 1
        cost = rows.costs[rows.form[flag.oldest]]
        if cost.kind == _SET and cost.flag == number:
            break
    return taken


@inlined
def _last_awaited(rows: Rows, core: Any, row: int) -> int:
    """The last to end of the rows that hand over to this one; NOBODY if there are none, or BLOCKED."""
    low, high = 0, len(rows.polls)
    while low < high:
        middle = (low + high) >> 1
        if rows.polls[middle] < row:
            low = middle + 1
        else:
            high = middle
    last = NOBODY
    while low < len(rows.polls) and rows.polls[low] == row:
        writer = rows.writers[low]
        if rows.cause[writer] & PENDING:
            core.polling += not core.polling or core.polled != writer
            core.polled = writer
            return BLOCKED
        if last < 0 or rows.end[writer] > rows.end[last]:
            last = writer
        low += 1
    return last


@inlined
def _await_flag(
    rows: Rows, state: Cores, rates: Any, slot: int, row: int, number: int
) -> tuple[int, int, float]:
    """The set that a wait takes, or BLOCKED; the Cause; and how long the flag is on its way."""
    if number < 0:
        return _last_awaited(rows, state.cores[slot], row), _BY_CROSS_FLAG, rates.cross_flag
    flag = state.flags[_index(slot), _index(number)]
    return _take_flag(rows, flag, number) if flag.raised else BLOCKED, _BY_FLAG, rates.flag


@inlined
def _last_conflict(rows: Rows, state: Cores, depth: int, slot: int, row: int, now: float) -> int:
    """Of the instructions in flight that conflict with a scalar UB access, the last to end; or BLOCKED."""
    access = rows.views[rows.form[row], ADDRESS]
    low, high = rows.address[row], rows.address[row] + access.nbytes
    operands = ADDRESS if access.traits & Trait.WRITES.value else DST + 1
    last = NOBODY
    for index in range(PIPE_SLOTS * slot + 1, PIPE_SLOTS * slot + _MTE3 + 1):
        lane = state.lanes[index]
        if lane.taken == lane.issued and lane.done <= now:
            continue
        for place in range(lane.issued - 1, max(lane.issued - depth, 0) - 1, -1):
            other = state.queues[index, place & (state.queues.shape[1] - 1)]
            pending = rows.cause[other] & PENDING
            if not pending and rows.end[other] <= now:
                continue
            hit = False
            for operand in range(operands):
                view = rows.views[rows.form[other], operand]
                hit |= view.start < high and low < view.start + view.nbytes
            if hit:
                if pending:
                    return BLOCKED
                if last < 0 or rows.end[other] > rows.end[last]:
                    last = other
                break
    return last


@inlined
def last_in_flight(state: Cores, slot: int) -> int:
    """The row of a core's other pipes that ends last; NOBODY if they ran none, or BLOCKED."""
    last, done = NOBODY, 0.0
    for index in range(PIPE_SLOTS * slot + 1, PIPE_SLOTS * slot + PIPE_SLOTS):
        lane = state.lanes[index]
        if lane.taken < lane.issued:
            return BLOCKED
        if lane.issued and lane.done >= done:
            last, done = lane.done_row, lane.done
    return last


@inlined
def run_scalar(rows: Rows, state: Cores, rates: Any, slot: int) -> bool:
    """Issue rows until the scalar pipe blocks. Returns whether it moved."""
    core = state.cores[slot]
    row, clock, blame, cause = core.row, core.clock, core.blame, core.cause
    ring = state.queues.shape[1] - 1
    busy = waited = 0.0
    while not core.at_sync:
        if core.held_by >= 0:
            if rows.cause[core.held_by] & PENDING:
                break
            resume = rows.end[core.held_by] + rates.flag
            waited += resume - clock
            clock, blame, cause = resume, core.held_by, _BY_AUTO_SYNC
            core.held_by = NOBODY
        if row == core.end_row:
            break
        at = _index(row)
        cost = rows.costs[_index(rows.form[at])]
        arithmetic = rows.scalar_ops[at] * rates.scalar_op + rows.float_ops[at] * rates.float_op
        work = cost.issue + cost.scale * arithmetic
        ready = clock + work
        kind, duration = cost.kind, cost.duration
        holder, why, delay = NOBODY, _BY_QUEUE, 0.0

        if cost.pipe != _SCALAR:
            index = _index(PIPE_SLOTS * slot + cost.pipe)
            lane = state.lanes[index]
            if lane.issued >= rates.depth:
                holder = state.queues[index, _index((lane.issued - rates.depth) & ring)]
                if rows.cause[_index(holder)] & PENDING:
                    break
                room = rows.end[_index(holder)]
                if room > ready:
                    waited += room - ready
                    ready, blame, cause = room, holder, why
            state.queues[index, _index(lane.issued & ring)] = row
            lane.issued += 1
            rows.ready[at], rows.blame[at], rows.cause[at] = ready, blame, cause | PENDING
            if cost.blocks_scalar:
                core.held_by = row
            busy += work
            clock = ready
            row += 1
            continue

        if kind == _WAIT:
            holder, why, delay = _await_flag(rows, state, rates, slot, row, cost.flag)
        elif kind == _SET:
            _raise_flag(state.flags[_index(slot), _index(cost.flag)], row)
        elif kind == _UB_ACCESS and rates.auto_sync:
            holder = _last_conflict(rows, state, rates.depth, slot, row, ready)
            why, delay = _BY_AUTO_SYNC, rates.flag
        elif kind >= _DRAIN:
            holder, why = last_in_flight(state, slot), _BY_BARRIER
        elif kind >= _GM_ACCESS:
            holder, why = _last_awaited(rows, core, row), _BY_POLL
            line = rows.address[at] >> SCALAR_LINE_SHIFT
            if kind == _CLEAN_CACHE:
                state.scalar_cache[slot, line % SCALAR_LINES] = NOBODY
            elif holder != BLOCKED and state.scalar_cache[slot, line % SCALAR_LINES] != line:
                state.scalar_cache[slot, line % SCALAR_LINES] = line
                duration += cost.scale * rates.gm_access
        if holder == BLOCKED:
            break
        start = ready
        if holder >= 0 and rows.end[holder] + delay > ready:
            start, blame, cause = rows.end[holder] + delay, holder, why
        rows.ready[at], rows.start[at], rows.blame[at] = ready, start, blame
        busy += work
        waited += start - ready
        if kind == _SYNC_ALL:
            rows.cause[at] = cause | PENDING
            core.at_sync = 1
            clock = start
            break
        clock = start + duration
        rows.end[at], rows.cause[at] = clock, cause
        busy += duration
        blame, cause = row, _BY_ISSUE
        row += 1
    moved = row != core.row
    core.row, core.clock, core.blame, core.cause = row, clock, blame, cause
    state.busy[_index(core.block), _SCALAR] += busy
    state.waiting[_index(core.block), _SCALAR] += waited
    return moved


@inlined
def run_pipe(rows: Rows, state: Cores, rates: Any, slot: int, pipe: int) -> None:
    """Take rows from a pipe's queue until it is empty, blocked, or has a copy for the memory system."""
    core, index = state.cores[_index(slot)], _index(PIPE_SLOTS * slot + pipe)
    lane, own = state.lanes[index], (_index(core.block), _index(pipe))
    # In variables, since any store to a column might change a record.
    taken, issued, free, free_row = lane.taken, lane.issued, lane.free, lane.free_row
    done, done_row, busy, waiting = lane.done, lane.done_row, state.busy[own], state.waiting[own]
    while taken < issued:
        row = state.queues[index, _index(taken & (state.queues.shape[1] - 1))]
        at = _index(row)
        cost = rows.costs[_index(rows.form[at])]
        kind = cost.kind
        if free > rows.ready[at]:
            ready, blame, cause = free, free_row, _BY_PIPE
        else:
            ready, blame, cause = rows.ready[at], rows.blame[at], rows.cause[at] & (PENDING - 1)
        holder, why, delay = NOBODY, _BY_BARRIER, 0.0
        if kind == _WAIT:
            holder, why, delay = _await_flag(rows, state, rates, slot, row, cost.flag)
        elif kind == _SET:
            _raise_flag(state.flags[_index(slot), _index(cost.flag)], row)
            holder, why = done_row, _BY_PIPE
        elif kind == _BARRIER:
            holder = done_row
        elif kind == _READ:
            holder, why = _last_awaited(rows, core, row), _BY_POLL
        elif cost.overlap:
            holder, why = _last_awaited(rows, core, row), _BY_UNIT_FLAG
            if holder >= 0:
                delay = -min(cost.overlap, rows.costs[rows.form[holder]].overlap)
        if holder == BLOCKED:
            break
        start = ready
        if holder >= 0 and rows.end[holder] + delay > ready:
            start, blame, cause = rows.end[holder] + delay, holder, why
        rows.ready[at], rows.start[at], rows.blame[at] = start if kind == _SET else ready, start, blame
        if kind >= _READ:
            rows.cause[at] = cause | PENDING
            lane.copy = row
            break
        through = start + cost.duration
        end = through + cost.latency
        rows.end[at], rows.cause[at] = end, cause
        busy += cost.busy
        if kind != _SET:
            waiting += start - ready
        # Later reads and products start while a flag waits for earlier ones; later writes do not.
        if kind != _SET or not _GOES_PAST_FLAGS >> pipe & 1:
            free, free_row = through, row
        if end >= done:
            done, done_row = end, row
        taken += 1
    lane.taken, lane.free, lane.free_row, lane.done, lane.done_row = taken, free, free_row, done, done_row
    state.busy[own], state.waiting[own] = busy, waiting
