"""When each scalar access to GM has its line loaded into the core's data cache, and written back."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.work import rows_of
from npuscope.machine.cache import CACHE_LINE, ENTIRE_CACHE
from npuscope.machine.isa import Op
from npuscope.machine.trace import Trace


def next_cleans(trace: Trace, ignored: NDArray[np.bool_], rows: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each row, the next that cleans its line, or else its core's last."""
    cleans = rows_of(trace, (trace.forms["op"] == Op.CLEAN_CACHE) & ~ignored)
    entire = trace.forms["mode"][trace.form[cleans]] == ENTIRE_CACHE
    whole, single = np.append(cleans[entire], len(trace)), cleans[~entire]
    ends = np.minimum(whole[np.searchsorted(whole, rows)], trace.first_row[trace.core_of(rows) + 1] - 1)

    _, lines = np.unique(trace.address[np.concatenate([rows, single])] // CACHE_LINE, return_inverse=True)
    own, theirs = np.split(lines * len(trace), [len(rows)])
    by_line = np.append(np.sort(theirs + single), np.iinfo(np.int64).max)
    return np.minimum(ends, by_line[np.searchsorted(by_line, own + rows)] - own)


def line_loads(accesses: NDArray[Any]) -> NDArray[Any]:
    """The accesses, with each cached one replaced by the access that brought its line into the cache."""
    cached = np.flatnonzero(accesses["cleaned_row"] >= 0)
    if not len(cached):
        return accesses
    line, cleaned = accesses["start"][cached] // CACHE_LINE, accesses["cleaned_row"][cached]
    order = np.lexsort((line, cleaned))
    is_first = np.r_[True, (np.diff(line[order]) != 0) | (np.diff(cleaned[order]) != 0)]
    loads = np.arange(len(accesses))
    loads[cached[order]] = cached[order][is_first][np.cumsum(is_first) - 1]
    return accesses.take(loads)
