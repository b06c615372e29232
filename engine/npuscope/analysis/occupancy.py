"""One of a core's memories over time: its named buffers, the bytes reserved and the bytes live."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from npuscope.analysis.bins import Window, bin_edges
from npuscope.analysis.buffers import buffers_in, memories_of, reservations
from npuscope.analysis.liveness import Liveness, liveness
from npuscope.analysis.work import core_rows
from npuscope.machine.architecture import Memory
from npuscope.machine.trace import Trace
from npuscope.support.translation import tr
from npuscope.timing.timeline import Timeline

USED, NEVER_USED, NEVER_READ, NEVER_WRITTEN = "used", "never used", "never read", "never written"


@dataclass(frozen=True, eq=False)
class Occupancy:
    core: int
    memory: Memory
    times: NDArray[np.float64]
    """The edges of the time bins."""
    addresses: NDArray[np.int64]
    """The edges of the address bands."""
    live: NDArray[np.float64]
    """Mean live bytes, by band and bin."""
    reserved: pd.DataFrame
    """`bytes` from each `time_us` on."""
    buffers: pd.DataFrame
    """`name`, `address`, `bytes`, `file`, `line`, `start_us`, `end_us`, `bytes_written`, `bytes_read` and
    `use`. A buffer that is reserved again at the same place, as in a loop, has one row."""


def occupancy(
    trace: Trace,
    timeline: Timeline,
    core: int,
    window: Window | None = None,
    bins: int = 600,
    memory: Memory | None = None,
) -> Occupancy:
    """By default of the UB, or on a Cube core of L1."""
    window, memory = window or (0.0, timeline.time_us), memory or memories_of(trace, core)[0]
    followed = liveness(trace, timeline, core, window, bins, memory)
    cores, rows, reserved = reservations(trace, memory)
    mine = cores == core
    changes = pd.DataFrame({"time_us": _reached(trace, timeline, core, rows[mine]), "bytes": reserved[mine]})
    changes = changes.drop_duplicates("time_us", keep="last").reset_index(drop=True)
    buffers = _buffer_table(trace, timeline, core, memory, followed)
    return Occupancy(core, memory, bin_edges(window, bins), followed.edges, followed.live, changes, buffers)


def _buffer_table(
    trace: Trace, timeline: Timeline, core: int, memory: Memory, followed: Liveness
) -> pd.DataFrame:
    """In NumPy, since the first screen waits for it and pandas takes tens of milliseconds over a few rows."""
    each = buffers_in(trace, memory, core)
    keys = np.stack([each[name] for name in ("address", "bytes", "site", "slot", "slots")], axis=1)
    kinds, kind = np.unique(keys, axis=0, return_inverse=True)
    order = np.argsort(kind, kind="stable")
    firsts = np.searchsorted(kind[order], np.arange(len(kinds)))

    def over(how: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        return how.reduceat(values[order], firsts)

    sites = [trace.sites[site] for site in kinds[:, 2]]
    names = [
        (site.name or tr("line {line}", line=site.line)) + (f"[{slot}]" if slots > 1 else "")
        for site, (slot, slots) in zip(sites, kinds[:, 3:], strict=True)
    ]
    written, read = over(np.add, followed.bytes_written), over(np.add, followed.bytes_read)
    uses = np.array([NEVER_USED, NEVER_WRITTEN, NEVER_READ, USED])
    return pd.DataFrame(
        {
            "name": pd.array(names, "str"),
            "address": kinds[:, 0],
            "bytes": kinds[:, 1],
            "file": pd.array([site.file for site in sites], "str"),
            "line": np.array([site.line for site in sites], np.int64),
            "start_us": over(np.minimum, _reached(trace, timeline, core, each["first_row"])),
            "end_us": over(np.maximum, _reached(trace, timeline, core, each["end_row"])),
            "bytes_written": written,
            "bytes_read": read,
            "use": uses[2 * (written > 0) + (read > 0)],
        }
    )


def _reached(trace: Trace, timeline: Timeline, core: int, rows: NDArray[np.int64]) -> NDArray[np.float64]:
    """For each row, when the first of the core's instructions from that row on starts."""
    own = core_rows(trace, core)
    cuts, index = np.unique(np.clip(rows, own.start, own.stop), return_inverse=True)
    inside = cuts < own.stop
    times = np.full(len(cuts), timeline.core_end[core])
    if inside.any():
        times[inside] = np.minimum.reduceat(timeline.start[own], cuts[inside] - own.start)
    times[cuts == own.start] = timeline.core_start[core]
    return np.minimum.accumulate(times[::-1])[::-1][index]
