"""Copies between a core and global memory: L2 line by line, shared bandwidth, and atomics.

A copy holds its pipe until the core's own port and every shared resource have moved its bytes, and is
complete one latency later.
"""

from typing import Any

from npuscope.machine.architecture import PIPE_SLOTS, Pipe
from npuscope.machine.call import TENSOR_SHIFT, Option
from npuscope.machine.isa import BLOCK
from npuscope.machine.views import ADDRESS
from npuscope.support.jit import inlined
from npuscope.timing.sharing import hold_up, join
from npuscope.timing.state import (
    LINE,
    LINE_SHIFT,
    NOBODY,
    PAGE_SHIFT,
    PENDING,
    Cores,
    Line,
    Memory,
    Queue,
    Rows,
)
from npuscope.timing.timeline import Bound

_READ_MISS, _READ_HIT, _WRITE_MISS, _WRITE_HIT, _INTERVAL, _BURSTS = range(Bound.READ_MISS, Bound.BURSTS + 1)
_RAGGED_READ, _RAGGED_WRITE, _SCATTERED_WRITE, _PAGE_WALK, _CROWDING = range(Bound.RAGGED_READ, len(Bound))
_HBM, _L2_READ, _L2_WRITE = int(Queue.HBM), int(Queue.L2_READ), int(Queue.L2_WRITE)
_ABSENT, _CLEAN, _DIRTY = int(Line.ABSENT), int(Line.CLEAN), int(Line.DIRTY)
_MTE2, _MTE3 = int(Pipe.MTE2), int(Pipe.MTE3)
BETWEEN_STORING_LANES = Pipe.FIX - Pipe.MTE3
"""It is the same from a core's Fixpipe to the next core's MTE3."""
_BYPASS_L2 = int(Option.BYPASS_L2)


@inlined
def _bypasses(memory: Memory, form: Any) -> bool:
    return (form.options & _BYPASS_L2) != 0 or len(memory.residents) == 0


@inlined
def _touch_lines(
    memory: Memory, rates: Any, tally: Any, form: Any, in_gm: Any, address: int
) -> tuple[int, float, int, int]:
    """Pass a copy through L2: the bytes missed, their HBM traffic, the bytes evicted dirty, and new pages."""
    tensor = min(max((address >> TENSOR_SHIFT) - 1, 0), len(memory.first_line) - 2)
    first_line, last_line = memory.first_line[tensor], memory.first_line[tensor + 1] - 1
    bypass = _bypasses(memory, form)
    first_page, last_page = memory.first_page[tensor], memory.first_page[tensor + 1] - 1
    missed, traffic, evicted, walks = 0, 0.0, 0, 0
    for burst in range(in_gm.rounds):
        low = (address & ((1 << TENSOR_SHIFT) - 1)) + burst * in_gm.pitch
        high = low + in_gm.length
        page = min(max(first_page + (low >> PAGE_SHIFT), first_page), last_page)
        walks += not memory.walked[page]
        memory.walked[page] = True
        missed_before = missed
        for line in range(low >> LINE_SHIFT, (high + LINE - 1) >> LINE_SHIFT):
            piece = min(high, (line + 1) << LINE_SHIFT) - max(low, line << LINE_SHIFT)
            if bypass:
                missed += piece
                traffic += max(piece, rates.request_bytes)
                continue
            index = min(max(first_line + line, first_line), last_line)
            if memory.lines[index] == _ABSENT:
                victim = memory.residents[tally.cursor]
                if memory.lines[victim] == _DIRTY:
                    evicted += LINE
                if victim:
                    memory.lines[victim] = _ABSENT
                memory.residents[tally.cursor] = index
                tally.cursor = tally.cursor + 1 if tally.cursor + 1 < len(memory.residents) else 0
                memory.lines[index] = _CLEAN
                missed += piece
                traffic += LINE
            if form.writes_gm:
                memory.lines[index] = _DIRTY
        if missed > missed_before:
            skew = low % rates.alignment
            if skew and skew + in_gm.length > rates.alignment:
                traffic += rates.misaligned_bytes
    return missed, traffic, evicted, walks


@inlined
def _with_bursts(
    rates: Any, cost: Any, form: Any, in_gm: Any, address: int, port: float, bound: int
) -> tuple[float, int]:
    """The time that a copy holds its pipe, given that of its bytes alone, and what decides it."""
    edges = address | in_gm.length | (in_gm.pitch if in_gm.rounds > 1 else 0)
    bursts, by_bursts = cost.bursts, _BURSTS
    port, bound = port + cost.rows, _BURSTS if cost.rows > port else bound
    if form.writes_gm:
        if cost.scattered and edges & (LINE - 1) and in_gm.rounds > 1 and in_gm.pitch > in_gm.length:
            bursts, by_bursts = bursts + in_gm.rounds * cost.scattered, _SCATTERED_WRITE
    elif in_gm.length & (BLOCK - 1) and in_gm.pitch and in_gm.rounds * rates.ragged_read > bursts:
        bursts, by_bursts = in_gm.rounds * rates.ragged_read, _RAGGED_READ
    for least, reason in ((cost.interval, _INTERVAL), (bursts, by_bursts)):
        if least > port:
            port, bound = least, reason
    if not (form.writes_gm and edges & (BLOCK - 1)):
        return port, bound
    # The rest of the block has to be read and merged before the next burst goes out.
    merging = in_gm.rounds * rates.ragged_write
    return port + merging, _RAGGED_WRITE if merging > port else bound


@inlined
def begin(rows: Rows, state: Cores, memory: Memory, rates: Any, tally: Any, index: int, now: float) -> None:
    """Start the transfer of the copy on lane `index`."""
    lane = state.lanes[index]
    form, address = rows.forms[rows.form[lane.copy]], rows.address[lane.copy]
    in_gm, cost = rows.views[rows.form[lane.copy], ADDRESS], rows.costs[rows.form[lane.copy]]
    size, scale = in_gm.rounds * in_gm.length, cost.scale
    missed, hbm, evicted, walks = _touch_lines(memory, rates, tally, form, in_gm, address)
    port, l2 = missed * cost.miss + (size - missed) * cost.hit, size * cost.l2
    if form.writes_gm:
        latency, bound = rates.write_latency, _WRITE_MISS if missed else _WRITE_HIT
        if not _bypasses(memory, form):
            hbm = 0.0
        l2_queue = _L2_WRITE
    else:
        latency, bound = (rates.miss_latency, _READ_MISS) if missed else (rates.hit_latency, _READ_HIT)
        l2_queue = _L2_READ
        for other in range(_MTE2, len(state.lanes), PIPE_SLOTS):
            rival = state.lanes[other]
            if rival.parts and rows.address[rival.copy] >> LINE_SHIFT == address >> LINE_SHIFT:
                hbm *= cost.shared
                l2 *= cost.shared
                break
        lane.reading = missed > 0
        tally.hbm_reads += lane.reading
    # Evicted lines leave by the write path: they hold up the core's next write, or reads once they pile up.
    core = state.cores[index // PIPE_SLOTS]
    core.evicted += evicted
    written_back = core.evicted if form.writes_gm else max(core.evicted - rates.write_back_bytes, 0)
    core.evicted -= written_back
    hbm += written_back * (rates.mixed_write_cost if tally.hbm_reads else rates.pure_write_cost)
    port, bound = _with_bursts(rates, cost, form, in_gm, address, port, bound)
    if walks:
        # Other copies soon need the same page, so the walk holds up all that are using HBM.
        walking = walks * rates.page_walk
        port, bound = port + walking, _PAGE_WALK if walking > port else bound
        hold_up(memory, _HBM, scale * walking)
    # By the cores launched: counting the reads in progress would draw cores into step, as no device shows.
    crowding = rates.crowding * (len(state.cores) - 1) * lane.reading
    rows.bound[lane.copy] = _CROWDING if crowding > port + latency else bound
    lane.transfer_end = now + scale * port
    lane.latency = scale * (latency + crowding)
    for queue, work in ((l2_queue, l2), (_HBM, hbm * rates.hbm)):
        if work > 0 or queue != _HBM:
            lane.parts += 1
            join(memory, queue, now, scale * work, index)


@inlined
def finish(rows: Rows, state: Cores, index: int, now: float) -> None:
    """Record the copy on lane `index`, whose last shared resource is through at `now`, and free the pipe."""
    lane = state.lanes[index]
    row = lane.copy
    lane.free = max(now, lane.transfer_end)
    end = max(lane.free + lane.latency, lane.busy_until)
    block = state.cores[index // PIPE_SLOTS].block
    state.busy[block, index % PIPE_SLOTS] += end - max(rows.start[row], lane.busy_until)
    state.waiting[block, index % PIPE_SLOTS] += rows.start[row] - rows.ready[row]
    rows.end[row] = end
    rows.cause[row] &= PENDING - 1
    lane.busy_until = end
    lane.free_row = row
    if end >= lane.done:
        lane.done = end
        lane.done_row = row
    lane.copy = NOBODY
    lane.taken += 1


@inlined
def _overlap(first: Any, address: int, second: Any, other_address: int) -> bool:
    """Whether two strided stores share a byte."""
    if address + first.nbytes <= other_address or other_address + second.nbytes <= address:
        return False
    for burst in range(first.rounds):
        low = address + burst * first.pitch - other_address
        nearest = min((low + first.length - 1) // max(second.pitch, 1), second.rounds - 1)
        if nearest >= 0 and nearest * second.pitch + second.length > low:
            return True
    return False


@inlined
def atomic_ahead(rows: Rows, state: Cores, tally: Any, index: int) -> int:
    """The lane of the last atomic copy that reached these addresses first and is not through, or NOBODY."""
    lane = state.lanes[index]
    if not lane.ticket:
        tally.tickets += 1
        lane.ticket = tally.tickets
    in_gm, address = rows.views[rows.form[lane.copy], ADDRESS], rows.address[lane.copy]
    ahead, latest = NOBODY, 0
    for other in range(_MTE3, len(state.lanes), BETWEEN_STORING_LANES):
        rival = state.lanes[other]
        if latest < rival.ticket < lane.ticket and _overlap(
            in_gm, address, rows.views[rows.form[rival.copy], ADDRESS], rows.address[rival.copy]
        ):
            ahead, latest = other, rival.ticket
    return ahead
