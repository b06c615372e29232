"""A run under its chip's roofs, and the class in which Huawei's profiler would put it."""

from dataclasses import dataclass

import numpy as np

from npuscope.analysis.wording import format_percent
from npuscope.analysis.work import form_work, issue_counts
from npuscope.machine.architecture import LOADING_PIPES, STORING_PIPES, Pipe
from npuscope.machine.isa import Arch
from npuscope.record import Record, remembered
from npuscope.support.translation import tr, trp

NEAR = 0.8
"""Huawei's threshold, both for reaching a roof and for a pipe being busy."""
_REPEATS_PER_CYCLE = {Arch.A2: 1, Arch.A5: 2}


@dataclass(frozen=True)
class Roofline:
    """An operation is one active lane of one repeat. Rates are for the whole chip."""

    time_us: float
    operations: int
    bytes: int
    peak_gop_s: float
    """With every core passing full repeats of this kernel's types at the highest rate."""
    memory: str
    """"HBM", or "L2" for a warm start on tensors that fit."""
    memory_gb_s: float
    busiest_pipe: Pipe
    busiest_share: float
    """Of the time that the cores run."""

    @property
    def compute_share(self) -> float:
        return self.operations / self.peak_gop_s / 1e3 / self.time_us if self.operations else 0.0

    @property
    def memory_share(self) -> float:
        """Above 1 where L2 keeps writes or serves reads that the HBM never sees."""
        return self.bytes / self.memory_gb_s / 1e3 / self.time_us if self.bytes else 0.0

    @property
    def share(self) -> float:
        """How much of the roof above it the run reaches."""
        return max(self.compute_share, self.memory_share)

    @property
    def verdict(self) -> str:
        """msopprof's class, to hold against its report from a device. Our own verdict is `Run.verdict`."""
        if self.share > NEAR:
            return "compute bound" if self.compute_share > self.memory_share else "memory bound"
        if self.busiest_share < NEAR:
            return "latency bound: pipeline caused"
        copies = self.busiest_pipe in (*LOADING_PIPES, *STORING_PIPES)
        return f"latency bound: {'memory' if copies else 'compute'} caused"

    def __str__(self) -> str:
        roof = trp("roof", "vector") if self.compute_share > self.memory_share else self.memory
        share = format_percent(self.share)
        if self.memory_share > 1:
            return tr("The run reaches {share} of the {roof} roof, helped by L2", share=share, roof=roof)
        return tr("The run reaches {share} of the {roof} roof", share=share, roof=roof)


@remembered
def roofline(run: Record) -> Roofline:
    trace, timeline, chip = run.trace, run.timeline, run.chip
    issues, work = issue_counts(trace), form_work(trace)
    operations = int(issues @ work["active_lanes"])
    full_repeats = issues @ (work["vector_repeats"] * work["active_lanes"] / work["total_lanes"].clip(1))
    lanes = operations / full_repeats if full_repeats else 64
    cached = run.l2 == "warm" and sum(tensor.nbytes for tensor in trace.tensors) <= chip.l2_bytes
    busy = timeline.busy.sum(axis=0) / ((timeline.core_end - timeline.core_start).sum() or 1)
    return Roofline(
        time_us=float(timeline.time_us),
        operations=operations,
        bytes=int(issues @ (work["bytes_in"] + work["bytes_out"])),
        peak_gop_s=float(lanes * _REPEATS_PER_CYCLE[chip.arch] * chip.cores * chip.mhz / 1e3),
        memory="L2" if cached else "HBM",
        memory_gb_s=chip.l2_gb_s if cached else chip.hbm_gb_s,
        busiest_pipe=Pipe(int(np.argmax(busy))),
        busiest_share=min(float(busy.max()), 1.0),
    )
