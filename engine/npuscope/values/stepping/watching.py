"""Any buffer's values, whether or not the instruction touches it."""

from dataclasses import replace

import numpy as np

from npuscope.analysis.work import core_rows
from npuscope.dtypes import DType
from npuscope.machine.architecture import Memory
from npuscope.machine.isa import Op
from npuscope.machine.views import ADDRESS, DST, Trait, View, memory_steps, views_of
from npuscope.values.stepping.history import Moment
from npuscope.values.stepping.matrices import as_matrix
from npuscope.values.stepping.moves import matching
from npuscope.values.stepping.places import Buffer
from npuscope.values.stepping.strips import Group, Strip, contiguous


def watched(moment: Moment, buffer: Buffer, dtype: DType | None) -> Group:
    """Any buffer as elements of `dtype`: before and after if the instruction writes to it, or else once."""
    layout = contiguous(buffer.start, buffer.end - buffer.start, dtype)
    if moment.row not in moment.after.writer[buffer.start : buffer.end]:
        return Group("element", [Strip("now", buffer.title, layout, moment.after)])
    before = Strip("before", buffer.title, layout, moment.before)
    return Group("element", [before, Strip("after", buffer.title, layout, moment.after, moment.before)])


def watched_matrix(moment: Moment, buffer: Buffer) -> Group | None:
    """A buffer as the matrix that the nearest Mmad takes it for, or that a copy to NZ last made of it."""
    trace, row = moment.trace, moment.row
    rows, operands = core_rows(trace, int(trace.core_of(row))), View.of_columns(trace.views[:, :ADDRESS])
    inside = (operands.nbytes > 0) & (buffer.start <= operands.start) & (operands.start < buffer.end)
    telling = inside.any(axis=1) & np.isin(trace.forms["op"], (Op.MMAD, Op.ND_TO_NZ, Op.DN_TO_NZ))
    if not telling.any():
        return None
    ways = [(slice(rows.start, row + 1), -1), (slice(row, rows.stop), 1)]
    # What L0A and L0B are loaded with is for the next Mmad.
    for near, way in ways[:: -1 if trace.space.locate(buffer.start)[0] in (Memory.L0A, Memory.L0B) else 1]:
        for found in matching(near, way, lambda rows: telling[trace.form[rows]]):
            index = trace.form[found]
            operand = int(inside[index].argmax())
            layout, grid = as_matrix(trace.forms[index], operand, views_of(trace, index)[operand])
            strips = watched(moment, buffer, layout.dtype).strips
            grid = grid._replace(axes="ij")
            return Group("matrix", [replace(strip, layout=layout, grid=grid) for strip in strips])
    return None


def likely_dtype(moment: Moment, buffer: Buffer) -> DType | None:
    """The type that a buffer was last written as; None for packed bits, and bytes if it never was."""
    trace, row = moment.trace, moment.after.writer[buffer.start : buffer.end].max()
    if row < 0:
        return DType.UINT8
    form, target = trace.forms[trace.form[row]], views_of(trace, trace.form[row])[DST]
    if target.has(Trait.BY_STEPS):
        stores = memory_steps(trace.bodies[form["body"]], trace.views, stores=True)
        nearest = np.abs(stores["address"] - buffer.start).argmin()
        return DType(trace.views["dtype"][stores["form"][nearest], ADDRESS])
    return None if target.has(Trait.PACKED) else DType(form["dtype"])
