"""Any buffer's values, whether or not the instruction touches it."""

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.views import ADDRESS, DST, Trait, memory_steps, views_of
from npuscope.values.stepping.history import Moment
from npuscope.values.stepping.places import Buffer
from npuscope.values.stepping.strips import Group, Strip, contiguous


def watched(moment: Moment, buffer: Buffer, dtype: DType | None) -> Group:
    """Any buffer as elements of `dtype`: before and after if the instruction writes to it, or else once."""
    layout = contiguous(buffer.start, buffer.end - buffer.start, dtype)
    if moment.row not in moment.after.writer[buffer.start : buffer.end]:
        return Group("element", [Strip("now", buffer.title, layout, moment.after)])
    before = Strip("before", buffer.title, layout, moment.before)
    return Group("element", [before, Strip("after", buffer.title, layout, moment.after, moment.before)])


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
