"""The lanes that a mask register enables. It keeps each of its 256 bits in a byte of its own."""

from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.isa import REPEAT
from npuscope.machine.state import ACTIVE, CORE, PARTIALS
from npuscope.machine.trace import FORM
from npuscope.machine.units.convert import narrow, widen
from npuscope.machine.units.memory import register_at, size_of
from npuscope.support.jit import inlined, routine, view


@inlined
def clear_register(register: int) -> None:
    words = view(register, REPEAT // 8, np.int64)
    for word in range(REPEAT // 8):
        words[word] = 0


@routine(CORE, FORM)
def apply_predicate(core: Any, form: Any) -> int:
    """Set a byte of ACTIVE for each lane. Returns the lanes up to the last active one."""
    active = view(core.scratch + ACTIVE, form.lanes, np.uint8)
    if form.src2 < 0:
        for lane in range(form.lanes):
            active[lane] = 1
    else:
        # A widening Cast obeys the bit of the source element that its layout picks.
        picked = form.layout * size_of(form.read_as) % size_of(form.mask_dtype)
        widen(core.scratch + PARTIALS, register_at(core, form.src2) + picked, form.lanes, form.mask_dtype)
        narrow(core.scratch + ACTIVE, core.scratch + PARTIALS, form.lanes, DType.UINT8.value)
    total = 0
    for lane in range(form.lanes):
        active[lane] &= 1
        total += active[lane]
    core.active, reach = total, form.lanes
    while reach and not active[reach - 1]:
        reach -= 1
    return reach
