"""A run under its chip's roofs, and the class in which Huawei's profiler would put it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.bandwidth import traffic_table
from npuscope.analysis.cores import core_groups
from npuscope.analysis.products import form_products, times_at_peak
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
    """A vector operation is one active lane of one repeat, and a multiply-add is two of the Cube's.

    Rates are for the whole chip.
    """

    time_us: float
    operations: int
    bytes: int
    peak_gop_s: float
    """With every core passing full repeats of this kernel's types at the highest rate."""
    memory: str
    """"HBM", or "L2" for a warm start on tensors that fit, or where Cube cores read them many times."""
    memory_gb_s: float
    busiest_pipe: Pipe
    busiest_share: float
    """Of the time that the cores of its kind run."""
    cube_operations: int = 0
    cube_peak_gop_s: float = 0.0
    """With every Cube at its peak for this kernel's types."""

    @property
    def vector_share(self) -> float:
        return self.operations / self.peak_gop_s / 1e3 / self.time_us if self.operations else 0.0

    @property
    def cube_share(self) -> float:
        return (
            self.cube_operations / self.cube_peak_gop_s / 1e3 / self.time_us if self.cube_operations else 0.0
        )

    @property
    def compute_share(self) -> float:
        return max(self.vector_share, self.cube_share)

    @property
    def is_of_cube(self) -> bool:
        """Whether the Cube's is the nearer of the two roofs on computing."""
        return bool(self.cube_peak_gop_s) and self.cube_share >= self.vector_share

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
        unit = "Cube" if self.is_of_cube else trp("roof", "vector")
        roof = unit if self.compute_share > self.memory_share else self.memory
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
    memory, nbytes = _memory_roof(run, int(issues @ (work["bytes_in"] + work["bytes_out"])))
    on_core = timeline.core_end - timeline.core_start
    busy = np.max(
        [
            timeline.busy[each.cores].sum(axis=0) / (on_core[each.cores].sum() or 1)
            for each in core_groups(run)
        ],
        axis=0,
    )
    return Roofline(
        time_us=float(timeline.time_us),
        operations=operations,
        bytes=nbytes,
        peak_gop_s=float(lanes * _REPEATS_PER_CYCLE[chip.arch] * chip.cores * chip.mhz / 1e3),
        memory=memory,
        memory_gb_s=chip.l2_gb_s if memory == "L2" else chip.hbm_gb_s,
        busiest_pipe=Pipe(int(np.argmax(busy))),
        busiest_share=min(float(busy.max()), 1.0),
        **(_cube_roof(run, issues) if trace.mix.cubes else {}),
    )


def _memory_roof(run: Record, moved: int) -> tuple[str, int]:
    """The memory whose roof is nearer, and the bytes that pass it.

    Cube cores read each tile many times, and L2 serves all but the first: HBM need see a byte only once.
    """
    trace, chip = run.trace, run.chip
    if run.l2 == "warm" and sum(tensor.nbytes for tensor in trace.tensors) <= chip.l2_bytes:
        return "L2", moved
    if not trace.mix.cubes:
        return "HBM", moved
    traffic = traffic_table(trace)
    once = int(np.minimum(traffic["bytes_in"] + traffic["bytes_out"], traffic["bytes"]).sum())
    return ("HBM", once) if once / chip.hbm_gb_s >= moved / chip.l2_gb_s else ("L2", moved)


def _cube_roof(run: Record, issues: NDArray[np.int64]) -> dict[str, Any]:
    trace, chip = run.trace, run.chip
    products, time_us = (
        int(issues @ form_products(trace)["multiply_adds"]),
        issues @ times_at_peak(trace, chip)[0],
    )
    a_microsecond = products / time_us if products else chip.cube_macs * chip.mhz
    peak = 2 * a_microsecond * trace.mix.at_once(chip.cores) / 1e3
    return {"cube_operations": 2 * products, "cube_peak_gop_s": float(peak)}
