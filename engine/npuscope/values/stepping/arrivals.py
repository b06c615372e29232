"""On the 950, the copies that land in another core's memory, and when that core finds them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.work import rows_of
from npuscope.machine.footprint import operand_ranges, peer_of
from npuscope.machine.trace import Trace
from npuscope.machine.views import DST, views_of


class Arrivals(NamedTuple):
    """In the machine's order for each core."""

    rows: NDArray[np.int64]
    found_by: NDArray[np.int64]
    """The first row of the other core to come after each. It is sorted."""

    @staticmethod
    def of(trace: Trace) -> "Arrivals":
        rows = rows_of(trace, trace.forms["peer"] > 0)
        if not len(rows):
            return Arrivals(rows, rows)
        turn, count = trace.turn_of(rows), len(trace.turns)
        owner = peer_of(trace, trace.core_of(rows), trace.form[rows])
        keys = np.sort(trace.turns[:, 0] * count + np.arange(count))
        core, following = np.divmod(
            np.append(keys, -count)[np.searchsorted(keys, owner * count + turn)], count
        )
        rows, turn, found_by = (each[core == owner] for each in (rows, turn, trace.turns[following, 1]))
        order = np.lexsort((rows, turn, found_by))
        return Arrivals(rows[order], found_by[order])

    def mark(self, trace: Trace, writer: NDArray[np.int32], row: int) -> NDArray[np.int32]:
        """A copy of `writer`, which has a core's own rows, with what has arrived by the time of `row`."""
        first = trace.first_row[trace.core_of(row)]
        rows, found_by = (each[slice(*np.searchsorted(self.found_by, [first, row + 1]))] for each in self)
        _, from_the_end = np.unique(trace.form[rows][::-1], return_index=True)
        marked = writer.copy()
        for index in np.sort(len(rows) - 1 - from_the_end).tolist():
            form = trace.form[rows[index]]
            for start, end in zip(*operand_ranges(trace, form, DST, views_of(trace, form)[DST]), strict=True):
                marked[start:end][writer[start:end] < found_by[index]] = rows[index]
        return marked
