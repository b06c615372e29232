"""The units that only a block with a Cube core needs.

Cores reach them through their record, so that a vector kernel does not wait for them to compile.
"""

from typing import Any

from npuscope.machine.state import CORE, Unit
from npuscope.machine.trace import FORM
from npuscope.machine.units.fixpipe import convert
from npuscope.machine.units.img2col import img2col
from npuscope.machine.units.mmad import mmad
from npuscope.machine.units.reshape import reshape
from npuscope.support.jit import routine


@routine(CORE, FORM, int, int)
def carry_out_on_cube(core: Any, form: Any, address: int, value: int) -> int:
    if form.unit == Unit.RESHAPE:
        return reshape(core, form, address)
    if form.unit == Unit.MMAD:
        return mmad(core, form)
    if form.unit == Unit.CONVERT:
        return convert(core, form, address, value)
    return img2col(core, form, value)
