"""The scheduler's main loop: cores run ahead on their own, and meet in time order at what they share."""

from typing import Any

from numpy.typing import NDArray

from npuscope.machine.architecture import PIPE_SLOTS, Pipe
from npuscope.support.jit import compiled, inlined
from npuscope.timing.copies import BETWEEN_STORING_LANES, atomic_ahead, begin, finish
from npuscope.timing.pipes import BLOCKED, last_in_flight, run_pipe, run_scalar
from npuscope.timing.sharing import earliest, pop, push
from npuscope.timing.state import NOBODY, PENDING, Cores, Memory, Queue, Rows
from npuscope.timing.timeline import Cause

_HBM, _TIMED = int(Queue.HBM), int(Queue.TIMED)
_SCALAR, _MTE3 = int(Pipe.SCALAR), int(Pipe.MTE3)
_BY_LAUNCH, _BY_ISSUE = int(Cause.LAUNCH), int(Cause.ISSUE)
_BY_SYNC_ALL, _BY_ATOMIC = int(Cause.SYNC_ALL), int(Cause.ATOMIC)


@inlined
def _wake(state: Cores, tally: Any, slot: int) -> None:
    if not state.cores[slot].awake:
        state.cores[slot].awake = 1
        state.awake[tally.awake] = slot
        tally.awake += 1


@inlined
def _launch(rows: Rows, state: Cores, rates: Any, slot: int, block: int, now: float) -> None:
    """Put one of a block's programs on a core that is free from `now`."""
    core = state.cores[slot]
    start = rates.first_launch + block // rates.block_cores * rates.block_launch
    if now <= start:
        core.blame = NOBODY
    start = max(start, now)
    core.block, core.row, core.end_row = block, rows.first_row[block], rows.first_row[block + 1]
    core.clock, core.cause, core.held_by = start + rates.core_start, _BY_LAUNCH, NOBODY
    state.placed[block], state.core_start[block] = slot, start
    state.busy[block, _SCALAR] = rates.core_start
    for index in range(PIPE_SLOTS * slot, PIPE_SLOTS * slot + PIPE_SLOTS):
        lane = state.lanes[index]
        lane.issued = lane.taken = 0
        lane.copy = lane.done_row = lane.waits_for = NOBODY
    for flag in range(state.flags.shape[1]):
        state.flags[slot, flag].raised = 0
    for line in range(state.scalar_cache.shape[1]):
        state.scalar_cache[slot, line] = NOBODY


@inlined
def _release_sync(rows: Rows, state: Cores, rates: Any) -> None:
    """Let every core past the SyncAll at which all now stand."""
    last = state.cores[0].row
    for slot in range(len(state.cores)):
        if rows.start[state.cores[slot].row] > rows.start[last]:
            last = state.cores[slot].row
    for slot in range(len(state.cores)):
        core = state.cores[slot]
        row = core.row
        rows.cause[row] &= PENDING - 1
        if rows.start[row] < rows.start[last]:
            state.waiting[core.block, _SCALAR] += rows.start[last] - rows.start[row]
            rows.start[row], rows.blame[row], rows.cause[row] = rows.start[last], last, _BY_SYNC_ALL
        duration = rows.costs[rows.form[row]].duration
        state.waiting[core.block, _SCALAR] += duration
        rows.end[row] = core.clock = rows.start[row] + duration
        core.row, core.blame, core.cause, core.at_sync = row + 1, row, _BY_ISSUE, 0


@inlined
def _pass_on_addresses(rows: Rows, state: Cores, memory: Memory, index: int, now: float) -> None:
    """Let the atomic copies that wait for lane `index` try again."""
    for other in range(_MTE3, len(state.lanes), BETWEEN_STORING_LANES):
        waiter = state.lanes[other]
        if waiter.waits_for == index:
            waiter.waits_for = NOBODY
            rows.start[waiter.copy], rows.blame[waiter.copy] = now, state.lanes[index].copy
            rows.cause[waiter.copy] = _BY_ATOMIC | PENDING
            push(memory, _TIMED, now, other)


@inlined
def _copy_event(
    rows: Rows, state: Cores, memory: Memory, rates: Any, tally: Any, queue: int, index: int, now: float
) -> bool:
    """Take the copy on a lane one stage on: it arrives, leaves each shared resource, and if atomic lets go
    of its addresses. Returns whether it is through."""
    lane = state.lanes[index]
    atomic = rows.forms[rows.form[lane.copy]].atomic != 0 and index % BETWEEN_STORING_LANES == _MTE3
    if lane.releasing:
        lane.releasing = lane.ticket = 0
        _pass_on_addresses(rows, state, memory, index, now)
        return True
    if queue == _TIMED:
        if atomic:
            lane.waits_for = atomic_ahead(rows, state, tally, index)
        if lane.waits_for == NOBODY:
            begin(rows, state, memory, rates, tally, index, now)
        return False
    if queue == _HBM:
        tally.hbm_reads -= lane.reading
        lane.reading = 0
    lane.parts -= 1
    if lane.parts:
        return False
    if now > lane.transfer_end:
        rows.bound[lane.copy] = queue
    if atomic:
        lane.releasing = 1
        hold = rates.atomic * rows.costs[rows.form[lane.copy]].scale
        push(memory, _TIMED, max(now, lane.transfer_end) + hold, index)
    return not atomic


@inlined
def _exit_if_drained(rows: Rows, state: Cores, memory: Memory, slot: int) -> None:
    """End a block that has issued its last row, once its pipes are done. A trace cut short has no Exit."""
    core, last = state.cores[slot], last_in_flight(state, slot)
    if last != BLOCKED:
        if last >= 0 and rows.end[last] > core.clock:
            core.clock, core.blame = rows.end[last], last
        state.core_end[core.block] = core.clock
        core.polling = 0
        push(memory, _TIMED, core.clock, PIPE_SLOTS * slot)


@inlined
def _may_be_answered(rows: Rows, core: Any) -> bool:
    return core.polling > 1 or (core.polling == 1 and not rows.cause[core.polled] & PENDING)


@compiled
def simulate(rows: Rows, state: Cores, memory: Memory, figures: NDArray[Any], tallies: NDArray[Any]) -> None:
    """Fill in the timeline. It ends when no event is left, so a deadlock leaves rows PENDING.

    An event on a scalar lane says that the core is free for a block; one on another lane is its copy's.
    """
    rates, tally = figures[0], tallies[0]
    slots, blocks = len(state.cores), len(rows.first_row) - 1
    launched = at_sync = 0
    for slot in range(slots):
        push(memory, _TIMED, 0.0, PIPE_SLOTS * slot)

    while True:
        queue, now = earliest(memory)
        if queue < 0:
            return
        index = pop(memory, queue, now)
        if index % PIPE_SLOTS == _SCALAR and launched < blocks:
            first = index // PIPE_SLOTS - index // PIPE_SLOTS % rates.block_cores
            state.cores[first].idle = (state.cores[first].idle + 1) % rates.block_cores
            for slot in range(first, first if state.cores[first].idle else first + rates.block_cores):
                _launch(rows, state, rates, slot, launched, now)
                _wake(state, tally, slot)
                launched += 1
        elif index % PIPE_SLOTS != _SCALAR and _copy_event(
            rows, state, memory, rates, tally, queue, index, now
        ):
            finish(rows, state, index, now)
            _wake(state, tally, index // PIPE_SLOTS)

        may_have_stored = True
        while tally.awake:
            tally.awake -= 1
            slot = state.awake[tally.awake]
            core = state.cores[slot]
            core.awake = core.polling = 0
            at_sync -= core.at_sync
            moved = True
            while moved:
                moved = run_scalar(rows, state, rates, slot)
                for pipe in range(1, rates.pipes):
                    lane = state.lanes[PIPE_SLOTS * slot + pipe]
                    if lane.taken < lane.issued and lane.copy == NOBODY:
                        taken = lane.taken
                        run_pipe(rows, state, rates, slot, pipe)
                        moved |= lane.taken != taken
                        if lane.copy != NOBODY:
                            push(memory, _TIMED, rows.start[lane.copy], PIPE_SLOTS * slot + pipe)
                may_have_stored |= moved
            at_sync += core.at_sync

            released = at_sync == blocks
            if released:
                at_sync = 0
                _release_sync(rows, state, rates)
            elif core.row == core.end_row:
                _exit_if_drained(rows, state, memory, slot)
            if released or (may_have_stored and len(rows.polls)):
                for other in range(slots):
                    if released or _may_be_answered(rows, state.cores[other]):
                        _wake(state, tally, other)
            may_have_stored = False
