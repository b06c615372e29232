"""The compare mask, a 128-bit register. It is kept at an address past the UB, which no operand can name."""

from typing import Any

import numpy as np

from npuscope.machine.call import Option
from npuscope.machine.isa import CMP_MASK_BYTES, Op, SelectMode
from npuscope.machine.state import UB_SLACK
from npuscope.machine.units.memory import move_bytes, size_of, ub_at
from npuscope.support.jit import inlined, view

CMP_MASK_PAST_UB = UB_SLACK - CMP_MASK_BYTES


@inlined
def compare_mask(core: Any) -> int:
    return ub_at(core, core.ub_bytes + CMP_MASK_PAST_UB, CMP_MASK_BYTES)


@inlined
def complete_select(core: Any, call: Any) -> None:
    """A Select without a mask argument finds its scalar, or the address of its bits, in the register."""
    if call.op != Op.SELECT or not call.options & Option.CMP_MASK.value:
        return
    word = view(compare_mask(core), 1, np.uint32)[0]
    if call.mode == SelectMode.VSEL_TENSOR_SCALAR_MODE:
        call.value = word
    elif call.mode == SelectMode.VSEL_TENSOR_TENSOR_MODE:
        # An offset into the UB, or the low half of a pointer from GetPhyAddr.
        call.src2 = (word - core.ub) & 0xFFFFFFFF if word >> 20 else word


@inlined
def load_for_select(core: Any, form: Any, value: int) -> None:
    """On the A2 every other Select first puts the same there itself."""
    register = compare_mask(core)
    if form.mode == SelectMode.VSEL_CMPMASK_SPR:
        move_bytes(register, ub_at(core, form.src2, CMP_MASK_BYTES), CMP_MASK_BYTES)
    elif form.mode == SelectMode.VSEL_TENSOR_TENSOR_MODE:
        view(register, 4, np.uint32)[:] = form.src2
    elif size_of(form.dtype) == 2:
        view(register, 8, np.uint16)[:] = value
    else:
        view(register, 4, np.uint32)[:] = value
