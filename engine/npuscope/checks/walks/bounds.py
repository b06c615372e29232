"""Holds each local operand to the buffer in which it starts, and to that buffer's state in its queue."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.checks.walks.tables import BOUNDS, Footprints, Rows, bytes_at
from npuscope.machine.isa import Op
from npuscope.support.jit import compiled

OVERRUN, NO_BUFFER, FREED = range(3)
_BLOCK_SHIFT = 5
_FREES, _TAKE_BACK = int(Op.FREE_TENSOR), (int(Op.ALLOC_TENSOR), int(Op.FREE_EVENTS), int(Op.RESET_POOL))
"""The calls that wait for a freed buffer. After either of the last two, AllocTensor leaves no row."""

BREACH = np.dtype([(name, np.int64) for name in ("count", "row", "buffer", "start", "end", "freed_row")])
"""How often one operand broke one rule, and the first time that it did."""


class Layout(NamedTuple):
    changes: NDArray[np.int64]
    """(row, buffer, whether it opens), in order of row, closings first."""
    extents: NDArray[np.int64]
    """Each buffer's first byte and its end."""
    owners: NDArray[np.int32]
    """By block: of the open buffers over it the one that reaches furthest, or -1."""
    freed_at: NDArray[np.int64]
    """By buffer: the row of its FreeTensor, or -1."""
    passed: NDArray[np.int64]
    """By form: the state of the layout in which it last broke no rule."""


@compiled
def walk_buffers(
    rows: Rows,
    touched: Footprints,
    is_flag: NDArray[np.bool_],
    layout: Layout,
    breaches: NDArray[Any],
) -> None:
    owners, extents, changes = layout.owners, layout.extents, layout.changes
    change = open_buffers = version = 0
    for row in range(len(rows.form)):
        while change < len(changes) and changes[change, 0] <= row:
            buffer, opens = changes[change, 1], changes[change, 2]
            start, end = extents[buffer, 0], extents[buffer, 1]
            for block in range(start >> _BLOCK_SHIFT, ((end - 1) >> _BLOCK_SHIFT) + 1):
                if not opens:
                    owners[block] = -1
                elif owners[block] < 0 or extents[owners[block], 1] < end:
                    owners[block] = buffer
            open_buffers += 2 * opens - 1
            change, version = change + 1, version + 1
        form = rows.form[row]
        if is_flag[form]:
            call = rows.value[row]
            if call == _FREES or call in _TAKE_BACK:
                buffer = owners[rows.address[row] >> _BLOCK_SHIFT]
                if buffer >= 0:
                    layout.freed_at[buffer] = row if call == _FREES else -1
                version += 1
        elif open_buffers and layout.passed[form] != version:
            layout.passed[form] = version
            for index in range(touched.first[form], touched.first[form + 1]):
                operand = touched.operands[index]
                if operand.by_address or operand.by_value:
                    layout.passed[form] = -1
                if not operand.uses & BOUNDS:
                    continue
                start = bytes_at(touched, operand, operand.first, rows, row)[0]
                end = bytes_at(touched, operand, operand.end - 1, rows, row)[1]
                buffer = owners[start >> _BLOCK_SHIFT]
                rule = NO_BUFFER if buffer < 0 else OVERRUN if end > extents[buffer, 1] else FREED
                if end == start or (rule == FREED and layout.freed_at[buffer] < 0):
                    continue
                layout.passed[form] = -1
                breach = breaches[index, rule]
                if breach.count == 0:
                    breach.row, breach.buffer, breach.start, breach.end = row, buffer, start, end
                    breach.freed_row = layout.freed_at[buffer]
                breach.count += 1
