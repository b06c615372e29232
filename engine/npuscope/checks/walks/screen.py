"""A quick look for uninitialised bytes, cell by cell. It may suspect a sound kernel, but misses none."""

import numpy as np
from numpy.typing import NDArray

from npuscope.checks.walks.tables import (
    JUNK,
    PEER,
    SPOILS,
    WRITES,
    Cells,
    Footprints,
    Rows,
    bytes_at,
    cell_at,
)
from npuscope.support.jit import compiled


@compiled
def may_leak(
    first_row: NDArray[np.int64],
    rows: Rows,
    touched: Footprints,
    cells: Cells,
    is_outlet: NDArray[np.bool_],
    sound_on: NDArray[np.int32],
    set_on: NDArray[np.int32],
) -> bool:
    """Whether a form that `is_outlet` reads anything computed from junk.

    `sound_on` has, by cell, the core on which it is sound; `set_on`, by byte, the core that set it.
    """
    for core in range(len(first_row) - 1):
        any_set = False
        for row in range(first_row[core], first_row[core + 1]):
            form, dirty = rows.form[row], False
            for index in range(touched.first[form], touched.first[form + 1]):
                operand = touched.operands[index]
                for piece in range(operand.first, operand.end if operand.uses & (JUNK | PEER) == JUNK else 0):
                    start, end = bytes_at(touched, operand, piece, rows, row)
                    cell = cell_at(cells, start)
                    while start < end:
                        stop = min(cells.starts[cell + 1], end)
                        if operand.uses & WRITES:
                            mark = -1 if dirty or operand.uses & SPOILS else core
                            any_set |= operand.by_address != 0
                            for byte in range(
                                start, stop if operand.by_address or (any_set and mark < 0) else 0
                            ):
                                set_on[byte] = mark
                            if not operand.by_address:
                                sound_on[cell] = mark
                        elif sound_on[cell] != core:
                            while start < stop and set_on[start] == core:
                                start += 1
                            dirty |= start < stop
                            if start == stop and not operand.by_address:
                                sound_on[cell] = core
                        start, cell = stop, cell + 1
            if dirty and is_outlet[form]:
                return True
    return False
