"""The machine's own Cast, for callers outside a kernel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.architecture import NO_CUBE
from npuscope.machine.decode.cast import code_type
from npuscope.machine.isa import Arch, RoundMode
from npuscope.machine.memories import CoreMemory, GlobalMemory
from npuscope.machine.spaces import local_space
from npuscope.machine.state import CHUNK, LANES_A, LANES_B, LANES_OUT
from npuscope.machine.trace import FORM
from npuscope.machine.units.cast import cast_lanes
from npuscope.machine.units.convert import narrow, widen
from npuscope.machine.units.memory import size_of
from npuscope.machine.units.operands import spread_scalar
from npuscope.support.jit import compiled


@compiled
def _cast(cores: NDArray[Any], forms: NDArray[Any], target: int, source: int, elements: int) -> None:
    core, form = cores[0], forms[0]
    spread_scalar(core, LANES_B, core.deq_scale, 1, DType.FLOAT16.value)
    for first in range(0, elements, CHUNK):
        count = min(CHUNK, elements - first)
        widen(core.scratch + LANES_A, source + first * size_of(form.src_dtype), count, form.read_as)
        cast_lanes(core, form, count)
        narrow(target + first * size_of(form.dtype), core.scratch + LANES_OUT, count, form.write_as)


def cast(array: NDArray[Any], dtype: DType, mode: RoundMode, arch: Arch = Arch.A2) -> NDArray[Any]:
    """By Cast's rules, whether or not a chip has the pair. A float cast to its own type becomes whole."""
    source_type, target_type = DType.parse(array.dtype), DType.parse(dtype)
    source = np.asarray(array, source_type.numpy, order="C")
    target = np.empty(source.shape, target_type.numpy)
    form = np.zeros(1, FORM)
    form["src_dtype"], form["dtype"], form["mode"] = source_type, target_type, mode
    form["read_as"], form["write_as"] = code_type(source_type), code_type(target_type)
    core = CoreMemory(0, arch, local_space(0, NO_CUBE), GlobalMemory({}))
    _cast(core.record, form, target.ctypes.data, source.ctypes.data, source.size)
    return target
