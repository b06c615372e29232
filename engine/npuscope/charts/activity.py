"""How busy each pipe of each core is over a stretch of time, in bins. One pass, at any trace size."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.bins import Window, deposit, levels, new_steps, scale
from npuscope.analysis.bookmarks import bookmarks_for, open_core
from npuscope.analysis.clock import clock_forms, issuing_time, new_queues, resumes
from npuscope.analysis.products import times_at_peak
from npuscope.analysis.work import form_lines, form_work
from npuscope.machine.architecture import Pipe
from npuscope.machine.trace import ABSENT
from npuscope.record import Record, remembered
from npuscope.support.jit import compiled, inlined
from npuscope.timing.costs import chip_rates, form_costs
from npuscope.timing.state import Kind
from npuscope.timing.timeline import Cause

_SCALAR, _BY_ATOMIC, _BY_CROSS_FLAG = int(Pipe.SCALAR), int(Cause.ATOMIC), int(Cause.CROSS_FLAG)
_BUSY, _WAITING, _CONTENDED, _CROSSED, _PICKED, _SPARE = range(6)
_CELL = np.dtype([("shares", np.float32, _SPARE + 1), ("longest", np.float32), ("place", np.int32)])
_FLOWS = ("bytes_in", "bytes_out", "active_lanes", "total_lanes", "cube_asked_us", "cube_fractals_us")
_FLOW_COUNT = len(_FLOWS)
_ROWS_FOR_A_THREAD = 100_000


class Activity:
    """Arrays by pipe, lane and bin. `cores` are dealt to `lanes` in order, and a lane holds their mean.

    `busy` and `waiting` are shares of a bin. `contended` is the part of the waiting that atomics cause,
    `crossed` the part spent at cross-core flags, and `picked` the part of the work that `picked_forms` do.
    `place` is that of the bin's longest instruction, among `form_lines`. The Scalar pipe is busy, too, while
    it computes for an instruction and issues it.

    `flows` has, by bin, the bytes, the vector lanes and the Cube's `times_at_peak` of all the cores in a
    microsecond. An instruction's are spread evenly over its time.
    """

    def __init__(
        self,
        run: Record,
        window: Window,
        bins: int,
        cores: range | NDArray[np.int64],
        lanes: int,
        picked_forms: NDArray[np.bool_],
    ) -> None:
        trace, timeline = run.trace, run.timeline
        self.window = window
        self.bin_us = (window[1] - window[0]) / bins
        lane_of_core = np.arange(len(cores)) * lanes // len(cores)
        self.first_core = np.asarray(cores)[np.searchsorted(lane_of_core, np.arange(lanes))]
        start, stop = cores[0], cores[-1] + 1
        lane_or_none = np.full(stop - start, ABSENT)
        lane_or_none[np.asarray(cores) - start] = lane_of_core
        cells = np.zeros((lanes, max(trace.pipes) + 1, bins), _CELL)
        self.places, forms = _forms(run)
        forms = forms.copy()
        forms["also"] = np.where(picked_forms, _PICKED, _SPARE)
        rates, marks = chip_rates(run.chip, trace), bookmarks_for(run, window)

        def fill(first: int, end: int) -> NDArray[np.float64]:
            lanes_of = lane_or_none[first - start : end - start]
            steps = new_steps(_FLOW_COUNT, bins)
            _bin(
                (cells, steps),
                scale(window, bins),
                (trace.first_row[first : end + 1], timeline.core_start[first:end], lanes_of),
                forms,
                rates,
                (trace.form, trace.scalar_ops, trace.float_ops),
                (timeline.ready, timeline.start, timeline.end, timeline.cause),
                new_queues(run.chip),
                marks,
            )
            return steps

        rows = trace.first_row[stop] - trace.first_row[start]
        threads = min(os.cpu_count() or 1, lanes, rows // _ROWS_FOR_A_THREAD + 1)
        firsts = self.first_core[np.arange(threads) * lanes // threads]
        with ThreadPoolExecutor(threads) as pool:
            steps = np.sum(list(pool.map(fill, firsts, [*firsts[1:], stop])), axis=0)
        self.flows = {name: levels(each[None])[0] for name, each in zip(_FLOWS, steps, strict=True)}
        shares = np.ascontiguousarray(cells["shares"][..., :_SPARE].transpose(3, 1, 0, 2))
        shares /= np.bincount(lane_of_core).astype(np.float32)[:, None]
        self.busy, self.waiting, self.contended, self.crossed, self.picked = np.minimum(shares, 1, out=shares)
        self.place = cells["place"].swapaxes(0, 1)

    @property
    def line(self) -> NDArray[np.int32]:
        return np.array([line for _, line in self.places] or [0], np.int32)[self.place]


@remembered
def _forms(run: Record) -> tuple[list[tuple[str, int]], NDArray[Any]]:
    trace = run.trace
    own = [("also", np.int16), ("place", np.int32), ("flow", np.int32), ("amounts", np.float64, 2)]
    costs = form_costs(trace, run.chip)
    forms, work = clock_forms(trace, costs, [*own, ("latency", np.float64)]), form_work(trace)
    forms["latency"] = costs["latency"] * (costs["kind"] == Kind.WORK)
    places, forms["place"] = form_lines(trace)
    # An instruction moves bytes, works on lanes or multiplies: it adds to one pair of flows.
    columns = [*(work[name] for name in _FLOWS[:4]), *times_at_peak(trace, run.chip)]
    amounts = np.stack(columns, axis=1).reshape(len(forms), _FLOW_COUNT // 2, 2)
    forms["amounts"] = amounts.sum(axis=1)
    forms["flow"] = np.where(amounts.any(axis=(1, 2)), 2 * amounts.sum(axis=2).argmax(axis=1), -1)
    return places, forms


@inlined
def _cover(lane: Any, scale: Any, begin: float, end: float, share: int, also: int, place: int) -> None:
    """Add a stretch of time to two shares of each bin under it."""
    origin, bins_per_us = scale
    begin, end = max((begin - origin) * bins_per_us, 0.0), min((end - origin) * bins_per_us, float(len(lane)))
    while begin < end:
        index = int(begin)
        cell, covered = lane[index], min(end, index + 1.0) - begin
        cell.shares[share] += covered
        cell.shares[also] += covered
        # Any work names a bin sooner than any wait does.
        weight = covered + (share == _BUSY)
        if weight > cell.longest:
            cell.longest, cell.place = weight, place
        begin = index + 1.0


@compiled
def _bin(
    sums: Any,
    scale: Any,
    cores: Any,
    forms: Any,
    chip: Any,
    trace: Any,
    timeline: Any,
    queues: Any,
    marks: Any,
) -> None:
    cells, steps = sums
    first_row, core_start, lane_of_core = cores
    form, scalar_ops, float_ops = trace
    ready, start, end, cause = timeline
    _, _, worked_until = queues
    rates, origin, horizon = chip[0], scale[0], scale[0] + cells.shape[2] / scale[1]
    for core in range(len(lane_of_core)):
        if lane_of_core[core] < 0:
            continue
        lanes = cells[lane_of_core[core]]
        first, clock, set_up = first_row[core], core_start[core], rates.core_start
        mark = open_core(marks, queues, first, first_row[core + 1], origin)
        if mark >= 0:
            first, clock, set_up = mark * marks[0], marks[1][mark], 0.0
        for row in range(first, first_row[core + 1]):
            if clock >= horizon:
                break
            each = forms[form[row]]
            pipe, place = each.pipe, each.place
            issued = clock + set_up + issuing_time(each, rates, scalar_ops[row], float_ops[row])
            resumed = resumes(queues, each, rates, issued, end[row])
            if max(end[row], resumed) > origin:
                _cover(lanes[_SCALAR], scale, clock, min(issued, end[row]), _BUSY, each.also, place)
                if pipe != _SCALAR and resumed > issued:
                    _cover(lanes[_SCALAR], scale, issued, resumed, _WAITING, _SPARE, place)
                waited = end[row] if each.syncs_all else start[row]
                if waited > ready[row]:
                    also = _CONTENDED if cause[row] == _BY_ATOMIC else _SPARE
                    also = _CROSSED if cause[row] == _BY_CROSS_FLAG else also
                    _cover(lanes[pipe], scale, ready[row], waited, _WAITING, also, place)
                # The Cube's pipes are free again before their results are ready.
                through = end[row] - each.latency
                if through > waited:
                    # Copies on one pipe overlap, and the time that two share counts once.
                    alone = waited if each.latency else max(waited, worked_until[pipe])
                    _cover(lanes[pipe], scale, alone, through, _BUSY, each.also, place)
                    worked_until[pipe] = max(worked_until[pipe], through)
                    for pair in range(2 * (each.flow >= 0)):
                        rate = each.amounts[pair] / (through - waited)
                        deposit(steps[each.flow + pair], origin, scale[1], waited, through, rate)
            clock, set_up = resumed, 0.0
