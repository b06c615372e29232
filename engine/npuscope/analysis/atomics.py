"""Atomic contention: which core waited for which, on which bytes, and for how long."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from npuscope.analysis.instructions import place_columns
from npuscope.analysis.work import rows_of
from npuscope.machine.isa import Atomic
from npuscope.machine.trace import Trace, split_gm
from npuscope.machine.views import gm_reach
from npuscope.record import Record, remembered
from npuscope.timing.timeline import Cause, Timeline


def atomic_waits(trace: Trace, timeline: Timeline) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The rows of the atomic copies, and how long another core's copy held each one up."""
    rows = rows_of(trace, (trace.forms["atomic"] > Atomic.NONE) & (trace.forms["gm_bytes"] > 0))
    held = timeline.cause[rows] == Cause.ATOMIC
    return rows, (timeline.start[rows] - timeline.ready[rows]) * held


def worst_core_wait(trace: Trace, timeline: Timeline) -> float:
    """The most that any one core waits at atomic copies, which can stand beside the task's time."""
    rows, waits = atomic_waits(trace, timeline)
    return float(np.bincount(timeline.placed[trace.core_of(rows)].clip(0), waits).max(initial=0))


@remembered
def atomic_table(run: Record) -> pd.DataFrame:
    """One row for each atomic copy, in the order that they start."""
    trace, timeline = run.trace, run.timeline
    rows, waits = atomic_waits(trace, timeline)
    order = np.argsort(timeline.start[rows], kind="stable")
    rows, waits = rows[order], waits[order]
    free = (timeline.cause[rows] != Cause.ATOMIC) | (timeline.blame[rows] < 0)
    holders = np.where(free, rows, timeline.blame[rows])
    low, high = _extent(trace, rows)
    holder_low, holder_high = _extent(trace, holders)
    shared_low = np.maximum(low, holder_low)
    tensor, offset = split_gm(low)

    def if_held(values: NDArray[np.int64]) -> pd.arrays.IntegerArray:
        return pd.arrays.IntegerArray(values.astype(np.int64), free)

    return pd.DataFrame(
        {
            "row": rows,
            "core": trace.core_of(rows),
            **place_columns(trace, trace.form[rows]),
            "tensor": pd.Categorical.from_codes(tensor, pd.Index([each.name for each in trace.tensors])),
            "offset": offset,
            "bytes": trace.forms["gm_bytes"][trace.form[rows]],
            "ready_us": timeline.start[rows] - waits,
            "start_us": timeline.start[rows],
            "end_us": timeline.end[rows],
            "wait_us": waits,
            "holder": if_held(trace.core_of(holders)),
            "shared_offset": if_held(offset + shared_low - low),
            "shared_bytes": if_held(np.maximum(np.minimum(high, holder_high) - shared_low, 0)),
        }
    )


def contention_table(atomics: pd.DataFrame) -> pd.DataFrame:
    """The waits of an atomic table, summed for each core, holder and tensor, longest first.

    The bytes that the two cores shared lie from `first_byte` up to `end_byte`.
    """
    waits = atomics[atomics["holder"].notna()]
    waits = waits.assign(shared_end=waits["shared_offset"] + waits["shared_bytes"])
    pairs = waits.groupby(["core", "holder", "tensor"], observed=True).agg(
        waits=("wait_us", "size"),
        wait_us=("wait_us", "sum"),
        first_byte=("shared_offset", "min"),
        end_byte=("shared_end", "max"),
    )
    return pairs.sort_values("wait_us", ascending=False, kind="stable").reset_index()


def _extent(trace: Trace, rows: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    form, address = trace.form[rows], trace.address[rows]
    return address, address + gm_reach(trace.views)[form]
