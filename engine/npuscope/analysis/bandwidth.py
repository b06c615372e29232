"""DMA traffic, over time and by tensor."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from npuscope.analysis.bins import Window, binned_sum
from npuscope.analysis.work import rows_of
from npuscope.machine.trace import Trace, split_gm
from npuscope.timing.timeline import Timeline


def bandwidth(
    trace: Trace, timeline: Timeline, window: Window, bins: int, core: int | None = None
) -> NDArray[np.float64]:
    """Mean GB/s in each bin, as two series: into UB, and out of it. A copy moves its bytes evenly."""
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


def _copies(trace: Trace, core: int | None) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_]]:
    """The rows that copy to or from GM, their bytes, and which of them are stores."""
    forms = trace.forms
    rows = rows_of(trace, forms["gm_bytes"] > 0, core)
    form = trace.form[rows]
    return rows, forms["gm_bytes"][form], (forms["writes_gm"] > 0)[form]
