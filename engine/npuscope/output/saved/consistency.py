"""What compiled code takes for granted of a trace and a timeline, checked before it sees them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.architecture import Kinds, Memory
from npuscope.machine.call import TENSOR_SHIFT
from npuscope.machine.decode.simt import WRITING
from npuscope.machine.isa import BLOCK, MAX_BUFFERS, OPS, Family, Op, Position
from npuscope.machine.state import Unit
from npuscope.machine.trace import ABSENT, Trace
from npuscope.machine.views import ADDRESS, View, bursts_of, gm_reach
from npuscope.output.saved.fields import require
from npuscope.support import spill
from npuscope.support.translation import marked
from npuscope.timing.timeline import Bound, Cause, Timeline

_PIECE = 1 << 16
_STRAY_ADDRESS = marked("an address lies outside the UB")
_STRAY_GATHER = marked("a gather lies outside the UB")
_STRAY_STORE = marked("it lacks the bytes that a SIMT function stored")
_SYNCS = [op for op in OPS if op.family is Family.SYNC]


def within(values: NDArray[Any], low: Any, high: Any) -> bool:
    """Whether all lie from `low` to `high`. NaN does not."""
    if np.ndim(low) or np.ndim(high):
        return bool(((values >= low) & (values <= high)).all())
    return not values.size or bool(values.min() >= low and values.max() <= high)


def check_trace(trace: Trace) -> None:
    first_row, rows = trace.first_row, len(trace)
    ordered = within(first_row, 0, rows) and (np.diff(first_row) >= 0).all()
    require(
        ordered and first_row[0] == 0 and first_row[-1] == rows, marked("its cores do not share out its rows")
    )
    require(trace.cores % trace.mix.size == 0, marked("its cores do not make whole blocks"))
    require(within(trace.form, 0, len(trace.forms) - 1), marked("a row points past the instructions"))
    require(
        within(trace.forms["site"], 0, len(trace.sites) - 1), marked("an instruction points past the lines")
    )
    for body in trace.bodies:
        require(within(body["form"], 0, len(trace.forms) - 1), marked("a step points past the instructions"))
    _check_rows(trace)
    _check_buffers(trace)
    _check_turns(trace)
    _check_handoffs(trace)


def _check_rows(trace: Trace) -> None:
    forms = trace.forms
    views, placed = View.of_columns(trace.views), View.of_columns(trace.views[:, ADDRESS])
    in_ub = np.select(
        [placed.memory == Memory.UB, np.isin(forms["op"], _SYNCS)],
        [trace.ub_bytes - placed.nbytes, trace.space.nbytes],
        ABSENT,
    )
    result = np.where(views.per_value, views.nbytes // np.maximum(views.per_value, 1), ABSENT).max(axis=1)
    kept = np.where(np.isin(forms["op"], WRITING), len(trace.thread_stores) - placed.nbytes, ABSENT)
    is_kept = (kept >= 0) | ~np.isin(forms["op"], WRITING)
    reach, on_registers = gm_reach(trace.views), forms["unit"] > Unit.FUNCTION
    ends = np.array([-(-tensor.nbytes // BLOCK) * BLOCK for tensor in trace.tensors], np.int64)
    stores, written = forms["writes_gm"] > 0, np.array([tensor.written for tensor in trace.tensors], bool)
    for first in range(0, len(trace), _PIECE):
        form, address, value = (x[first : first + _PIECE] for x in (trace.form, trace.address, trace.value))
        form = form.astype(np.intp)
        require(~on_registers[form], marked("a register operation stands outside a vector function"))
        require(is_kept[form], _STRAY_STORE)
        # A vector core has no room for the Cube's memories.
        is_cube = (
            trace.mix.is_cube(trace.core_of(np.arange(first, first + len(form))))
            if trace.mix.cubes
            else False
        )
        kind = np.where(is_cube, Kinds.CUBE, Kinds.VECTOR)
        require(
            forms["absent_from"][form] & kind == 0, marked("a core runs an instruction of the other kind")
        )
        checks = (address, in_ub, _STRAY_ADDRESS), (value, result, _STRAY_GATHER), (value, kept, _STRAY_STORE)
        for column, bounds, problem in checks:
            most = bounds[form]
            require((most < 0) | ((column >= 0) & (column <= most)), problem)
        in_gm = np.flatnonzero(reach[form])
        tensor, offset = np.divmod(address[in_gm], 1 << TENSOR_SHIFT)
        require(within(tensor, 1, len(ends)), marked("an address lies in no tensor"))
        require(offset + reach[form[in_gm]] <= ends[tensor - 1], marked("an address lies outside its tensor"))
        require(
            written[tensor - 1] | ~stores[form[in_gm]], marked("a store goes to a tensor that is not written")
        )


def _check_buffers(trace: Trace) -> None:
    buffers = trace.buffers
    bounds = {
        "core": trace.cores - 1,
        "site": len(trace.sites) - 1,
        "address": trace.local_bytes,
        "bytes": trace.local_bytes - buffers["address"],
        "position": max(Position),
        "slot": MAX_BUFFERS,
        "slots": MAX_BUFFERS,
    }
    for name, most in bounds.items():
        require(within(buffers[name], 0, most), marked("a buffer's {name} is out of range"), name=name)
    first, end = trace.first_row[buffers["core"]], trace.first_row[buffers["core"] + 1]
    own = within(buffers["first_row"], first, end) and within(buffers["end_row"], buffers["first_row"], end)
    require(own, marked("a buffer is held during another core's rows"))


def _check_turns(trace: Trace) -> None:
    """Sorted by core alone, the turns must go through every row once, in order."""
    core, first, end = trace.turns[np.argsort(trace.turns[:, 0], kind="stable")].T
    chained = np.array_equal(np.append(first, len(trace)), np.append(0, end)) and (first < end).all()
    require(chained, marked("its order of execution does not cover its rows"))
    require(
        (trace.core_of(first) == core) & (trace.core_of(end - 1) == core),
        marked("a core runs another's rows"),
    )


def _check_handoffs(trace: Trace) -> None:
    require(within(trace.handoffs, 0, len(trace) - 1), marked("a poll points past the rows"))
    reads, stores = trace.handoffs.T
    require(np.diff(reads) >= 0, marked("its polls are out of order"))
    forms, (read_turn, store_turn) = trace.forms, trace.turn_of([reads, stores])
    reading = ((gm_reach(trace.views) > 0) & (forms["writes_gm"] == 0))[trace.form[reads]]
    answered = (forms["writes_gm"][trace.form[stores]] > 0) & (store_turn < read_turn)
    apart = trace.core_of(reads) != trace.core_of(stores)
    waits, sets = (forms["op"][trace.form[rows]] for rows in (reads, stores))
    signalled = (waits == Op.CROSS_WAIT) & (sets == Op.CROSS_SET) & (store_turn < read_turn)
    require(
        signalled | (reading & answered & apart),
        marked("a poll is not answered by another core's earlier store"),
    )


def work(trace: Trace) -> float:
    """Passes of 256 bytes, bursts and register operations: what scheduling and replaying take time by."""
    forms = trace.forms
    each = (forms["repeats"] + bursts_of(trace.views).rounds + (forms["gm_bytes"] >> 8)).astype(np.float64)
    each += np.maximum(forms["matrices"], forms["k"] / 256) * forms["m"] * forms["n"] / 128
    functions = forms["unit"] == Unit.FUNCTION
    each[functions] = np.array([len(body) for body in trace.bodies], np.float64)[forms["body"][functions]]
    return sum(each.take(trace.form[first : first + _PIECE]).sum() for first in range(0, len(trace), _PIECE))


def check_timeline(timeline: Timeline, trace: Trace, chip_cores: int) -> None:
    rows, total = len(trace), timeline.time_us
    for times in (timeline.ready, timeline.start, timeline.end, timeline.core_start, timeline.core_end):
        require(within(times, 0, total * (1 + 1e-9)), marked("a time lies outside the run"))
    require(timeline.cold_us <= total, marked("a time lies outside the run"))
    for spent in (timeline.busy, timeline.waiting):
        require(within(spent, -1e-6 * total, 1e6 * total), marked("a pipe's time is impossible"))
    require(within(timeline.cause, 0, max(Cause)), marked("a wait has an unknown cause"))
    require(within(timeline.bound, 0, max(Bound)), marked("a copy has an unknown bound"))
    require(len(timeline.stuck) <= timeline.busy.size, marked("more pipes are stuck than there are"))
    require(within(timeline.stuck, 0, rows - 1), marked("its deadlock points past the rows"))
    require(
        within(timeline.placed, ABSENT, chip_cores - 1), marked("a block ran on a core that the chip lacks")
    )
    require(within(timeline.blame, ABSENT, rows - 1), marked("a row waits for one that does not exist"))
    require(
        not _has_circle(timeline.blame, timeline.start), marked("its rows wait for one another in a circle")
    )


def _has_circle(blame: NDArray[np.int32], start: NDArray[np.float64]) -> bool:
    """Nothing waits for what starts later, so a circle lies among rows that start together."""
    # Its last entry is where chains end.
    ahead = spill.zeros(len(blame) + 1, np.int32)
    ahead[-1] = ABSENT
    for first in range(0, len(blame), _PIECE):
        blamed, own = blame[first : first + _PIECE], start[first : first + _PIECE]
        waits, theirs = blamed != ABSENT, start.take(blamed)
        require(~waits | (theirs <= own), marked("a row waits for one that starts later"))
        ahead[:-1][first : first + _PIECE] = np.where(waits & (theirs == own), blamed, ABSENT)

    def goes_on(piece: NDArray[np.int32]) -> bool:
        rows = np.flatnonzero(piece != ABSENT)
        piece[rows] = reached = ahead[piece[rows]]
        return bool((reached != ABSENT).any())

    # Each round at least doubles how far every chain has been followed.
    pieces = [ahead[first : first + _PIECE] for first in range(0, len(blame), _PIECE)]
    for _ in range(len(blame).bit_length() + 1):
        pieces = list(filter(goes_on, pieces))
    return bool(pieces)
