"""DMA traffic, over time, by tensor and by route."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from npuscope.analysis.bins import Window, binned_sum
from npuscope.analysis.work import issue_counts, rows_of
from npuscope.machine.architecture import Memory, Pipe
from npuscope.machine.trace import Trace, split_gm
from npuscope.machine.views import ADDRESS, DST, SRC0
from npuscope.timing.timeline import Timeline


def bandwidth(
    trace: Trace, timeline: Timeline, window: Window, bins: int, core: int | None = None
) -> NDArray[np.float64]:
    """Mean GB/s in each bin, as two series: into the cores, and out. A copy moves its bytes evenly."""
    rows, moved, stores = _copies(trace, core)
    start = timeline.start[rows]
    lasts = timeline.end[rows] - start
    gb_s = np.divide(moved / 1000, lasts, out=np.zeros(len(rows)), where=lasts > 0)
    return binned_sum(start, start + lasts, gb_s, stores, 2, window, bins)


def traffic_table(trace: Trace) -> pd.DataFrame:
    """For each GM tensor that DMA touches: its `bytes`, `bytes_in`, `bytes_out` and `copies`."""
    rows, moved, stores = _copies(trace, None)
    tensor, count = split_gm(trace.address[rows])[0], len(trace.tensors)
    table = pd.DataFrame(
        {
            "tensor": [each.name for each in trace.tensors],
            "bytes": [each.nbytes for each in trace.tensors],
            "bytes_in": np.bincount(tensor, moved * ~stores, count).astype(np.int64),
            "bytes_out": np.bincount(tensor, moved * stores, count).astype(np.int64),
            "copies": np.bincount(tensor, minlength=count),
        }
    )
    return table[table["copies"] > 0].reset_index(drop=True)


def form_routes(trace: Trace) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """By form: the Memory that it copies from, the one that it copies to, and the bytes, if any."""
    forms, memory = trace.forms, trace.views["memory"]
    source, target = (np.where(memory[:, end], memory[:, end], memory[:, ADDRESS]) for end in (SRC0, DST))
    local = forms["matrices"] * forms["m"] * forms["n"] * trace.views["bits"][:, DST] // 8
    return source, target, np.where(forms["gm_bytes"], forms["gm_bytes"], local)


def route_table(trace: Trace) -> pd.DataFrame:
    """For each `source` and `target` among the memories: the `pipe`, its `bytes` and its `copies`."""
    (source, target, nbytes), issues = form_routes(trace), issue_counts(trace)
    columns = {"pipe": trace.forms["pipe"], "source": source, "target": target}
    forms = pd.DataFrame(columns | {"bytes": nbytes * issues, "copies": issues})
    copies = forms[(forms["bytes"] > 0) & (source > 0) & (target > 0)]
    table = copies.groupby(list(columns), as_index=False).sum()
    names = {end: [Memory(each).name for each in table[end]] for end in ("source", "target")}
    return table.assign(pipe=[Pipe(each).key for each in table["pipe"]], **names)


def _copies(trace: Trace, core: int | None) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_]]:
    """The rows that copy to or from GM, their bytes, and which of them are stores."""
    forms = trace.forms
    rows = rows_of(trace, forms["gm_bytes"] > 0, core)
    form = trace.form[rows]
    return rows, forms["gm_bytes"][form], (forms["writes_gm"] > 0)[form]
