"""Rules about keeping the Cube fed, and at work beside the vector cores."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from npuscope.analysis.bandwidth import form_routes, traffic_table
from npuscope.analysis.products import form_products
from npuscope.analysis.wording import format_bytes, format_percent, format_time
from npuscope.analysis.work import rows_of
from npuscope.explain import edits
from npuscope.explain.edits import Rows
from npuscope.explain.rules.case import Advice, Case
from npuscope.explain.sentences import Evidence, Fix, joined
from npuscope.explain.what_if import time_of
from npuscope.machine.architecture import Memory, Pipe
from npuscope.machine.footprint import merged
from npuscope.machine.isa import EVENT_IDS, MAX_BUFFERS, Op
from npuscope.machine.trace import ABSENT, Trace, split_gm
from npuscope.machine.unit_flags import HANDS_OVER, HOLDS
from npuscope.machine.views import DST

_RETURNS = {
    (Memory.L1,): (Pipe.MTE1, Pipe.MTE2),
    (Memory.L0A, Memory.L0B): (Pipe.CUBE, Pipe.MTE1),
    (Memory.L0C,): (Pipe.FIX, Pipe.CUBE),
}
"""The flags that give each memory's buffers back to the pipe that fills them."""
_RECYCLING = Op.ALLOC_TENSOR, Op.FREE_TENSOR, Op.RESET_PIPE, Op.DESTROY_PIPE
_LEAST_TILES = 3
_RAGGED = 0.8
"""Of its fractals, an Mmad fills less than this."""
_FOURFOLD = 4
_OF_A_STEP = {
    "mmad_cycles": 1 / 4,
    "mmad_latency_cycles": 1 / 4,
    "l1_copy_cycles": 1 / 2,
    "l1_latency_cycles": 1 / 2,
}
_OF_ANY_CORES_STEP = {
    **dict.fromkeys(("issue_cycles", "scalar_op_cycles", "queue_call_cycles", "flag_cycles"), 1 / 4),
    **dict.fromkeys(("read_latency_ns", "hit_latency_ns"), 1 / 2),
}
"""What is left of fixed costs in a quarter of the steps, once half of the loads are gone."""
_LEAST_WAITING = 0.05
"""Of the run's time, for each kind of core, if they are to count as taking turns."""


def _fills(case: Case, memory: Memory) -> NDArray[np.bool_]:
    """By form: whether it writes there."""
    return (case.trace.views["memory"][:, DST] == memory) & (case.issues > 0)


def _used_bytes(case: Case, forms: NDArray[np.bool_]) -> int:
    written = case.trace.views[forms, DST]
    starts, ends = merged(written["start"], written["start"] + written["nbytes"])
    return int((ends - starts).sum())


def _flags_between(case: Case, source: Pipe, target: Pipe) -> Rows:
    forms = case.forms
    is_flag = np.isin(forms["op"], (Op.SET_FLAG, Op.WAIT_FLAG))
    return rows_of(case.trace, is_flag & (forms["source"] == source) & (forms["target"] == target))


def _second_buffers(case: Case, source: Pipe, target: Pipe) -> tuple[Trace, Rows]:
    """The trace as if each single buffer that such flags give back had a twin, and the waits that go.

    With a twin, a wait takes the flag before last. Queues say which buffer a flag is for. A kernel's own
    flags are taken to be for a single buffer if a call always waits for the same id.
    """
    trace, rows = case.trace, _flags_between(case, source, target)
    single = trace.buffers["address"][trace.buffers["slots"] == 1]
    is_queued = np.isin(trace.value[rows], _RECYCLING)
    by_hand = rows[~is_queued]
    queued = rows[is_queued & np.isin(trace.address[rows], single)]
    if len(queued) and case.is_a2:
        # Event ids are shared among buffers, so each gets a flag of its own, as on the 950.
        rank = np.unique(trace.address[queued], return_inverse=True)[1]
        trace = edits.with_each_row(trace, queued, {"flag": EVENT_IDS + rank % MAX_BUFFERS})
    rows = np.union1d(queued, by_hand[np.isin(case.of("flag", by_hand), _lone_ids(case, by_hand))])
    waits = rows[case.of("op", rows) == Op.WAIT_FLAG]
    channels = np.column_stack([trace.core_of(waits), trace.forms["flag"][trace.form[waits]]])
    _, firsts, counts = np.unique(channels, axis=0, return_index=True, return_counts=True)
    return trace, waits[firsts[counts >= _LEAST_TILES]]


def _lone_ids(case: Case, flags: Rows) -> NDArray[np.int64]:
    """The ids of flags that do not take turns with another at one call, as those of two buffers do."""
    waits = flags[case.of("op", flags) == Op.WAIT_FLAG]
    uses = pd.DataFrame({name: case.of(name, waits) for name in ("site", "flag")}).value_counts()
    often = uses[uses >= _LEAST_TILES * case.trace.blocks].reset_index()
    return np.setdiff1d(often["flag"], often["flag"][often["site"].duplicated(keep=False)])


def single_buffers(case: Case) -> Iterator[Advice]:
    for memories, pipes in _RETURNS.items():
        fills = {memory: _fills(case, memory) for memory in memories}
        used = {memory: _used_bytes(case, forms) for memory, forms in fills.items()}
        trace, first_waits = _second_buffers(case, *pipes)
        if not len(first_waits) or not all(used.values()):
            continue
        line, name = case.main_line(np.any(list(fills.values()), axis=0)), memories[0].name
        if all(2 * used[memory] <= case.trace.space.sizes[memory] for memory in memories):
            name = "L0" if len(memories) > 1 else name
            evidence = Evidence.ONE_PLACE(memory=name, size=format_bytes(sum(used.values())))
            after = time_of(case.run, edits.without(trace, first_waits))
            yield Advice(f"single-{name.lower()}", *line, evidence, Fix.SECOND_BUFFER(memory=name), after)
        elif memories == (Memory.L0C,):
            yield from _unit_flags(case, line)


def _unit_flags(case: Case, line: tuple[str, int]) -> Iterator[Advice]:
    """Where L0C has no room for a second result, Fixpipe can still follow the Cube fractal by fractal."""
    trace, timeline = case.trace, case.run.timeline
    rows = rows_of(trace, np.isin(case.forms["op"], (Op.MMAD, Op.FIXPIPE)))
    if case.of("unit_flag", rows).any():
        return
    is_fixpipe = case.of("op", rows) == Op.FIXPIPE
    hands_over = is_fixpipe | np.append(is_fixpipe[1:], False)
    back, forth = _flags_between(case, Pipe.FIX, Pipe.CUBE), _flags_between(case, Pipe.CUBE, Pipe.FIX)
    flagged = edits.with_each_row(trace, rows, {"unit_flag": np.where(hands_over, HANDS_OVER, HOLDS)})
    stood = (timeline.start[back] - timeline.ready[back]).sum() / trace.blocks
    after = time_of(case.run, edits.without(flagged, np.union1d(back, forth)))
    evidence = Evidence.WAITS_FOR_FIXPIPE(time=format_time(stood))
    yield Advice("unit-flag", *line, evidence, Fix.UNIT_FLAG(), after)


def ragged_tiles(case: Case) -> Iterator[Advice]:
    """Full fractals would do the same multiply-adds in fewer Mmads, so those that are spared go."""
    asked, whole = form_products(case.trace).values()
    ragged = (asked < _RAGGED * whole) & (case.issues > 0)
    if not ragged.any():
        return
    share, rows = (
        (case.issues @ (asked * ragged)) / (case.issues @ (whole * ragged)),
        rows_of(case.trace, ragged),
    )
    spared = rows[np.diff(np.floor(share * np.arange(len(rows) + 1))) == 0]
    worst = case.forms[np.argmax(case.issues * (whole - asked) * ragged)]
    sizes = {name: worst[name] for name in "mkn"}
    evidence = Evidence.RAGGED_TILES(count=len(rows), share=format_percent(float(share)), **sizes)
    after = time_of(case.run, edits.without(case.trace, spared))
    yield Advice("ragged-tiles", *case.main_line(ragged), evidence, Fix.WHOLE_FRACTALS(), after)


def small_tiles(case: Case) -> Iterator[Advice]:
    """Results twice as high and as wide take half the loads, in a quarter of the steps."""
    trace, mmads = case.trace, _fills(case, Memory.L0C)
    if not mmads.any():
        return
    largest = int(np.argmax(trace.views["nbytes"][:, DST] * mmads))
    fits = _FOURFOLD * trace.views["nbytes"][largest, DST] <= trace.space.sizes[Memory.L0C]
    results = case.issues @ (case.forms["op"] == Op.FIXPIPE)
    source, target, nbytes = form_routes(trace)
    loads = (source == Memory.GM) & (target == Memory.L1) & (case.issues > 0)
    if not fits or results < _FOURFOLD * trace.blocks or not loads.any():
        return
    rows = rows_of(trace, loads)
    _, place, readers = np.unique(trace.address[rows], return_inverse=True, return_counts=True)
    # Every other reader of an address is spared, and not the same ones at each address.
    again = rows[((_turns(place) + place) % 2 == 1) & (readers[place] > 1)]
    names = {trace.tensors[number].name for number in np.unique(split_gm(trace.address[again])[0]).tolist()}
    traffic = traffic_table(trace)
    traffic = traffic[traffic["tensor"].isin(names) & (traffic["bytes_out"] == 0)]
    if traffic.empty or 3 * nbytes[trace.form[again]].sum() < nbytes[trace.form[rows]].sum():
        return
    to_l0 = rows_of(trace, np.isin(target, (Memory.L0A, Memory.L0B)) & (source == Memory.L1))
    halved = to_l0[_turns(case.of("site", to_l0)) % 2 == 1]
    evidence = Evidence.SMALL_TILES(
        m=case.forms["m"][largest],
        n=case.forms["n"][largest],
        tensors=joined(traffic["tensor"]),
        loads=f"{traffic['bytes_in'].sum() / traffic['bytes'].sum():,.0f}",
    )
    # Vector cores would gain by some of the same figures.
    shares = _OF_A_STEP | ({} if trace.mix.vectors else _OF_ANY_CORES_STEP)
    figures = {key: getattr(case.chip, key) * share for key, share in shares.items()}
    after = time_of(case.run, edits.without(trace, np.union1d(again, halved)), **figures)
    yield Advice("small-tiles", *case.main_line(mmads), evidence, Fix.LARGER_RESULTS(), after)


def _turns(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each key, how many equal ones come before it."""
    return np.asarray(pd.Series(keys).groupby(keys).cumcount(), np.int64)


def _cross_waits(case: Case) -> Rows:
    waits = rows_of(case.trace, case.forms["op"] == Op.CROSS_WAIT)
    return waits[case.trace.value[waits] != Op.SYNC_ALL]


def idle_times(case: Case) -> tuple[float, float]:
    """How long a Cube core, and a vector core, stand at cross-core flags with all their earlier work done."""
    trace, timeline, waits = case.trace, case.run.timeline, _cross_waits(case)
    if not len(waits):
        return 0.0, 0.0
    cuts, core = np.union1d(waits, trace.first_row[trace.first_row < len(trace)]), trace.core_of(waits)
    done = pd.Series(np.maximum.reduceat(timeline.end, cuts)).groupby(trace.core_of(cuts)).cummax().to_numpy()
    before = np.where(waits > trace.first_row[core], done[np.searchsorted(cuts, waits) - 1], 0.0)
    idle = (timeline.start[waits] - np.maximum(timeline.ready[waits], before)).clip(0)
    on_cube = trace.mix.is_cube(core)
    return idle[on_cube].sum() / trace.blocks, idle[~on_cube].sum() / max(case.vector_cores, 1)


def taking_turns(case: Case) -> Iterator[Advice]:
    """With one more buffer between them, each of the Cube core's waits takes the flag before its own."""
    trace, waits, times = case.trace, _cross_waits(case), idle_times(case)
    on_cube = trace.mix.is_cube(trace.core_of(waits))
    if min(times) < _LEAST_WAITING * case.run.time_us or on_cube.sum() < _LEAST_TILES * trace.blocks:
        return
    waiter, setter = trace.handoffs.T
    is_moved = np.isin(waiter, waits[on_cube]) & ~trace.mix.is_cube(trace.core_of(setter))
    channel = [trace.core_of(waiter), trace.core_of(setter), case.of("site", waiter)]
    earlier = pd.Series(setter).groupby(channel).shift(fill_value=ABSENT).to_numpy()
    handoffs = np.column_stack([waiter, np.where(is_moved, earlier, setter)])
    after = time_of(case.run, replace(trace, handoffs=handoffs[handoffs[:, 1] != ABSENT]))
    evidence = Evidence.TAKING_TURNS(time=format_time(times[0]), other_time=format_time(times[1]))
    line = case.main_line(case.forms_of(waits[on_cube]))
    yield Advice("taking-turns", *line, evidence, Fix.WORK_AHEAD(), after)


SINGLE_BUFFERS = ("single-l1", "single-l0", "single-l0c")
RULES = (single_buffers, ragged_tiles, small_tiles, taking_turns)
