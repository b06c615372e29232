"""How busy each pipe of each core is over a stretch of time, in bins. One pass, at any trace size."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.clock import clock_forms, issuing_time, new_queues, resumes, start_core
from npuscope.machine.architecture import PIPE_SLOTS, Pipe
from npuscope.record import Record
from npuscope.support.jit import compiled, inlined
from npuscope.timing.costs import chip_rates, form_costs
from npuscope.timing.timeline import Cause

_SCALAR, _BY_ATOMIC = int(Pipe.SCALAR), int(Cause.ATOMIC)
_BUSY, _WAITING, _CONTENDED, _PICKED, _SPARE = range(5)
_CELL = np.dtype([("shares", np.float32, 5), ("longest", np.float32), ("line", np.int32)])


class Activity:
    """Arrays by pipe, lane and bin. `cores` are dealt to `lanes` in order, and a lane holds their mean.

    `busy` and `waiting` are shares of a bin. `contended` is the part of the waiting that atomics cause, and
    `picked` the part of the work that `picked_forms` do. `line` is that of the bin's longest instruction.
    The Scalar pipe is busy, too, while it computes for an instruction and issues it.
    """

    def __init__(
        self,
        run: Record,
        window: tuple[float, float],
        bins: int,
        cores: range,
        lanes: int,
        picked_forms: NDArray[np.bool_],
    ) -> None:
        trace, timeline = run.trace, run.timeline
        self.window = window
        self.bin_us = (window[1] - window[0]) / bins
        lane_of_core = np.arange(len(cores)) * lanes // len(cores)
        self.first_core = cores.start + np.searchsorted(lane_of_core, np.arange(lanes))
        cells = np.zeros((lanes, PIPE_SLOTS, bins), _CELL)
        forms, rates = _forms(run, picked_forms), chip_rates(run.chip, trace.auto_sync)

        def fill(first: int, end: int) -> None:
            lanes_of = lane_of_core[first - cores.start : end - cores.start]
            _bin(
                cells,
                (float(window[0]), 1 / self.bin_us),
                (trace.first_row[first : end + 1], timeline.core_start[first:end], lanes_of),
                forms,
                rates,
                (trace.form, trace.scalar_ops, trace.float_ops),
                (timeline.ready, timeline.start, timeline.end, timeline.cause),
                new_queues(run.chip),
            )

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(fill, self.first_core, [*self.first_core[1:], cores.stop]))
        shares = cells["shares"] / np.bincount(lane_of_core).astype(np.float32)[:, None, None, None]
        self.busy, self.waiting, self.contended, self.picked, _ = np.minimum(shares, 1).transpose(3, 1, 0, 2)
        self.line = cells["line"].swapaxes(0, 1)


def _forms(run: Record, picked: NDArray[np.bool_]) -> NDArray[Any]:
    trace = run.trace
    forms = clock_forms(trace, form_costs(trace, run.chip), [("also", np.int16), ("line", np.int32)])
    forms["line"] = np.array([site.line for site in trace.sites], np.int32)[trace.forms["site"]]
    forms["also"] = np.where(picked, _PICKED, _SPARE)
    return forms


@inlined
def _cover(lane: Any, scale: Any, begin: float, end: float, share: int, also: int, line: int) -> None:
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
            cell.longest, cell.line = weight, line
        begin = index + 1.0


@compiled
def _bin(
    cells: Any, scale: Any, cores: Any, forms: Any, chip: Any, trace: Any, timeline: Any, queues: Any
) -> None:
    first_row, core_start, lane_of_core = cores
    form, scalar_ops, float_ops = trace
    ready, start, end, cause = timeline
    _, _, worked_until = queues
    rates, origin, horizon = chip[0], scale[0], scale[0] + cells.shape[2] / scale[1]
    for core in range(len(lane_of_core)):
        start_core(queues)
        lanes, clock, set_up = cells[lane_of_core[core]], core_start[core], rates.core_start
        for row in range(first_row[core], first_row[core + 1]):
            if clock >= horizon:
                break
            each = forms[form[row]]
            pipe, line = each.pipe, each.line
            issued = clock + set_up + issuing_time(each, rates, scalar_ops[row], float_ops[row])
            resumed = resumes(queues, each, rates, issued, end[row])
            if max(end[row], resumed) > origin:
                _cover(lanes[_SCALAR], scale, clock, min(issued, end[row]), _BUSY, each.also, line)
                if pipe != _SCALAR and resumed > issued:
                    _cover(lanes[_SCALAR], scale, issued, resumed, _WAITING, _SPARE, line)
                waited = end[row] if each.syncs_all else start[row]
                if waited > ready[row]:
                    also = _CONTENDED if cause[row] == _BY_ATOMIC else _SPARE
                    _cover(lanes[pipe], scale, ready[row], waited, _WAITING, also, line)
                if end[row] > waited:
                    # Copies on one pipe overlap, and the time that two share counts once.
                    _cover(
                        lanes[pipe], scale, max(waited, worked_until[pipe]), end[row], _BUSY, each.also, line
                    )
                    worked_until[pipe] = max(worked_until[pipe], end[row])
            clock, set_up = resumed, 0.0
