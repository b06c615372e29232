"""Replay a trace through a chip's pipes and memory system. `docs/timing.md` describes the model."""

import mmap
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.architecture import PIPE_SLOTS
from npuscope.machine.trace import Trace
from npuscope.machine.unit_flags import unit_flag_waits
from npuscope.support import spill
from npuscope.support.mappings import filling
from npuscope.timing import state
from npuscope.timing.chip import Chip
from npuscope.timing.costs import DISPATCH_SHARE, chip_rates, cold_start_us, form_costs
from npuscope.timing.events import simulate
from npuscope.timing.residency import Residency, Seating
from npuscope.timing.state import LINE, NOBODY, PAGE_SHIFT, PENDING, Cores, Kind, Line, Memory, Queue, Rows
from npuscope.timing.timeline import Cause, Timeline, check_l2, check_startup

_ROWS_WORTH_THREADS = 1_000_000
_CORES_FOR_HUGE_PAGES = 64
"""Each core works in pages of its own, so more would hold too much of a long timeline in memory."""


def schedule(
    trace: Trace,
    chip: Chip,
    l2: str = "cold",
    startup: str = "model",
    site_scale: NDArray[np.float64] | None = None,
) -> Timeline:
    """Predict when each row runs.

    L2 starts `cold` (empty), `warm` (as the same launch leaves it) or `dirty` (full of another kernel's
    output), or as a `Residency` says, and then the timeline has what is `left`. `startup` is one of
    STARTUPS. `site_scale` multiplies the time of what is written at each site.
    """
    check_l2(l2)
    check_startup(startup)
    in_model = startup == "model"
    cold_us = cold_start_us(trace.blocks, chip, trace.mix) if in_model else 0.0
    rows = _rows(trace, form_costs(trace, chip, site_scale))
    rates = chip_rates(chip, trace, cold_us)
    slots = min(trace.blocks, trace.mix.at_once(chip.cores)) * trace.mix.size
    capacity = l2_lines(chip, startup)
    memory, seating = _memory(trace, capacity * LINE, slots, l2 == "dirty"), None
    if isinstance(l2, Residency):
        seating = Seating(l2, [tensor.name for tensor in trace.tensors], memory.first_line, capacity)
        memory = _seated(memory, seating)
    tally = np.zeros(1, state.TALLY)
    # A warm start is the second of two launches: only the lines in L2 carry over.
    for _ in range(2 if l2 == "warm" else 1):
        cores = _cores(trace, chip, slots, int(rows.costs["flag"].max(initial=0)) + 1)
        rows.cause.fill(PENDING)
        memory.servers.fill(0)
        memory.walked.fill(not in_model)
        with filling(
            (rows.ready, rows.start, rows.end, rows.blame) if slots <= _CORES_FOR_HUGE_PAGES else ()
        ):
            simulate(rows, cores, memory, rates, tally)
    stuck = _settle_deadlock(rows, cores)
    report = chip.launch_ns * (1 - DISPATCH_SHARE) / 1e3
    return Timeline(
        ready=rows.ready,
        start=rows.start,
        end=rows.end,
        blame=rows.blame,
        cause=rows.cause,
        core_start=cores.core_start,
        core_end=cores.core_end,
        busy=cores.busy,
        waiting=cores.waiting,
        time_us=float(cores.core_end.max(initial=0.0)) + report,
        stuck=stuck,
        bound=rows.bound,
        placed=cores.placed,
        cold_us=cold_us,
        left=seating.left(memory.lines == Line.DIRTY, int(tally["cursor"][0])) if seating else None,
    )


def l2_lines(chip: Chip, startup: str) -> int:
    """How many lines of L2 a launch has to itself."""
    return int(chip.l2_bytes * (chip.l2_share if startup == "model" else 1)) // LINE


def _rows(trace: Trace, costs: NDArray[Any]) -> Rows:
    edges = np.concatenate([np.reshape(trace.handoffs, (-1, 2)), unit_flag_waits(trace)])
    polls, writers = np.array(edges[np.argsort(edges[:, 0], kind="stable")].T, np.int64, order="C")
    columns = (trace.first_row, trace.form, trace.address, trace.scalar_ops, trace.float_ops)
    results = [spill.zeros(len(trace), dtype) for dtype in ("f8", "f8", "f8", "i4", "u1", "u1")]
    if len(trace) > _ROWS_WORTH_THREADS and not spill.is_long(len(trace)):
        _take_pages(results)
    given = map(np.ascontiguousarray, (*columns, trace.forms, trace.views))
    return Rows._make((*given, costs, polls, writers, *results))


def _take_pages(columns: Sequence[NDArray[Any]]) -> None:
    """The system clears each page at its first use, which the scheduler's one thread would wait for."""
    threads = os.cpu_count() or 1
    parts = [
        part
        for column in columns
        for part in np.array_split(column.view(np.uint8)[:: mmap.PAGESIZE], threads)
    ]
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(np.copyto, parts, repeat(np.uint8(0))))


def _cores(trace: Trace, chip: Chip, slots: int, flags: int) -> Cores:
    return Cores(
        cores=np.zeros(slots, state.CORE),
        lanes=np.zeros(slots * PIPE_SLOTS, state.LANE),
        queues=np.empty((slots * PIPE_SLOTS, 1 << (chip.queue_depth - 1).bit_length()), np.int32),
        flags=np.empty((slots, flags), state.FLAG),
        scalar_cache=np.empty((slots, state.SCALAR_LINES), np.int64),
        awake=np.empty(slots, np.int64),
        placed=np.full(trace.cores, NOBODY, np.int32),
        core_start=np.zeros(trace.cores),
        core_end=np.full(trace.cores, np.nan),
        busy=np.zeros((trace.cores, PIPE_SLOTS)),
        waiting=np.zeros((trace.cores, PIPE_SLOTS)),
    )


def _memory(trace: Trace, l2_bytes: int, slots: int, dirty: bool) -> Memory:
    sizes = [tensor.nbytes for tensor in trace.tensors] or [0]
    first_line = np.cumsum([1, *(size // LINE + 1 for size in sizes)])
    first_page = np.cumsum([0, *((size >> PAGE_SHIFT) + 1 for size in sizes)])
    lines = np.zeros(first_line[-1], np.uint8)
    lines[0] = Line.DIRTY if dirty else Line.CLEAN
    return Memory(
        servers=np.empty(len(Queue), state.SERVER),
        events=np.empty((len(Queue), slots * PIPE_SLOTS), state.EVENT),
        first_line=first_line,
        lines=lines,
        residents=np.zeros(min(l2_bytes // LINE, len(lines)), np.int32),
        first_page=first_page,
        walked=np.empty(first_page[-1], np.bool_),
    )


def _seated(memory: Memory, seating: Seating) -> Memory:
    lines = np.zeros(seating.count, np.uint8)
    lines[0] = lines[seating.clean] = Line.CLEAN
    lines[seating.dirty] = Line.DIRTY
    return memory._replace(lines=lines, residents=seating.residents)


def _settle_deadlock(rows: Rows, cores: Cores) -> NDArray[np.int64]:
    """End the blocks that could not finish, put the rows that never ran there, and list where pipes stand."""
    unfinished = np.flatnonzero(np.isnan(cores.core_end))
    stuck = []
    for block in unfinished[cores.placed[unfinished] != NOBODY]:
        slot = cores.placed[block]
        core, lanes = cores.cores[slot], cores.lanes[slot * PIPE_SLOTS :][:PIPE_SLOTS]
        cores.core_end[block] = max(core["clock"], lanes["done"].max())
        if core["row"] < core["end_row"]:
            stuck.append(core["row"])
        for pipe in range(1, PIPE_SLOTS):
            if lanes[pipe]["taken"] < lanes[pipe]["issued"]:
                ring = cores.queues[slot * PIPE_SLOTS + pipe]
                stuck.append(ring[lanes[pipe]["taken"] % len(ring)])
    if len(unfinished):
        never = cores.placed == NOBODY
        cores.core_start[never] = cores.core_end[never] = np.nanmax(cores.core_end)
    for block in unfinished:
        for span in spill.pieces(rows.first_row[block], rows.first_row[block + 1]):
            pending = rows.cause[span] >= PENDING
            for column in (rows.ready, rows.start, rows.end):
                column[span][pending] = cores.core_end[block]
            rows.blame[span][pending] = NOBODY
            rows.cause[span][pending] = Cause.ISSUE
    waits = {Kind.WAIT: Cause.FLAG, Kind.SYNC_ALL: Cause.SYNC_ALL, Kind.DRAIN: Cause.BARRIER}
    for row in stuck:
        rows.cause[row] = waits.get(rows.costs["kind"][rows.form[row]], Cause.ISSUE)
    return np.array(sorted(stuck), np.int64)
