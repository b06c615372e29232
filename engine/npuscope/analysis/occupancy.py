"""One core's UB over time: its named buffers, the bytes reserved and the bytes live."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from npuscope.analysis.bins import Window, bin_edges
from npuscope.analysis.buffers import reservations
from npuscope.analysis.liveness import Liveness, liveness
from npuscope.analysis.work import core_rows
from npuscope.machine.trace import Trace
from npuscope.timing.timeline import Timeline

USED, NEVER_USED, NEVER_READ, NEVER_WRITTEN = "used", "never used", "never read", "never written"


@dataclass(frozen=True, eq=False)
class Occupancy:
    core: int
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
    trace: Trace, timeline: Timeline, core: int, window: Window | None = None, bins: int = 600
) -> Occupancy:
    window = window or (0.0, timeline.time_us)
    followed = liveness(trace, timeline, core, window, bins)
    cores, rows, reserved = reservations(trace)
    mine = cores == core
    changes = pd.DataFrame({"time_us": _reached(trace, timeline, core, rows[mine]), "bytes": reserved[mine]})
    changes = changes.drop_duplicates("time_us", keep="last").reset_index(drop=True)
    buffers = _buffer_table(trace, timeline, core, followed)
    return Occupancy(core, bin_edges(window, bins), followed.edges, followed.live, changes, buffers)


def _buffer_table(trace: Trace, timeline: Timeline, core: int, followed: Liveness) -> pd.DataFrame:
    each = pd.DataFrame(trace.buffers[trace.buffers["core"] == core]).assign(
        start_us=lambda table: _reached(trace, timeline, core, table["first_row"].to_numpy()),
        end_us=lambda table: _reached(trace, timeline, core, table["end_row"].to_numpy()),
        bytes_written=followed.bytes_written,
        bytes_read=followed.bytes_read,
    )
    sums = {"start_us": "min", "end_us": "max", "bytes_written": "sum", "bytes_read": "sum"}
    table = each.groupby(["address", "bytes", "site", "slot", "slots"]).agg(sums).reset_index()
    sites = [trace.sites[site] for site in table["site"]]
    names = [
        (site.name or f"line {site.line}") + (f"[{slot}]" if slots > 1 else "")
        for site, slot, slots in zip(sites, table["slot"], table["slots"], strict=True)
    ]
    written, read = table["bytes_written"] > 0, table["bytes_read"] > 0
    table = table.assign(
        name=pd.array(names, "str"),
        file=pd.array([site.file for site in sites], "str"),
        line=np.array([site.line for site in sites], np.int64),
        use=np.select([written & read, written, read], [USED, NEVER_READ, NEVER_WRITTEN], NEVER_USED),
    )
    return table[["name", "address", "bytes", "file", "line", *sums, "use"]]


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
