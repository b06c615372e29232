"""Register operations that count or gather the bits of a mask: Unsqueeze, Histograms, and a mask's bytes."""

from typing import Any

import numpy as np

from npuscope.machine.isa import REPEAT, Op
from npuscope.machine.state import ACTIVE, CORE, LANES_A, LANES_OUT, Outcome
from npuscope.machine.trace import FORM
from npuscope.machine.units.convert import narrow
from npuscope.machine.units.memory import register_at
from npuscope.machine.units.predicates import apply_predicate
from npuscope.support.jit import routine, view

BINS = REPEAT // 2


@routine(CORE, FORM)
def register_count(core: Any, form: Any) -> int:
    apply_predicate(core, form)
    active = view(core.scratch + ACTIVE, form.lanes, np.uint8)
    out, counts = (
        view(core.scratch + LANES_OUT, REPEAT, np.int64),
        view(core.scratch + LANES_A, 256, np.int64),
    )
    target = register_at(core, form.dst)
    for lane in range(REPEAT):
        out[lane] = counts[lane] = 0
    if form.op == Op.HISTOGRAM:
        values, old = view(register_at(core, form.src0), REPEAT, np.uint8), view(target, BINS, np.uint16)
        for lane in range(REPEAT):
            counts[values[lane]] += active[lane]
        for value in range(1, 256 if form.mode & 2 else 0):
            counts[value] += counts[value - 1]
        for lane in range(BINS):
            out[lane] = old[lane] + counts[(form.mode & 1) * BINS + lane]
    elif form.op == Op.UNSQUEEZE:
        for lane in range(1, form.lanes):
            out[lane] = out[lane - 1] + active[lane - 1]
    else:
        for lane in range(form.lanes):
            out[lane >> 3] |= np.int64(active[lane]) << (lane & 7)
    narrow(target, core.scratch + LANES_OUT, form.round_lanes, form.write_as)
    return Outcome.FINE.value
