"""Sound operands that settle a result whatever the other holds: 0 in And and Mul, and 1 in Or."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.call import Option
from npuscope.machine.isa import REPEAT, Op
from npuscope.machine.trace import FORM
from npuscope.machine.units.memory import size_of, strided
from npuscope.support.jit import inlined, routine, view

FINITE_ORIGINS = 31
"""Junk whose origin is no higher is a copy of the kernel's own data, so it brings no NaN of its own."""
_BITS = 0xFF
_F16, _BF16, _F32 = int(DType.FLOAT16), int(DType.BFLOAT16), int(DType.FLOAT32)


def pads_with_data(forms: NDArray[Any]) -> NDArray[np.bool_]:
    """Given no padding, DataCopyPad fills the last block with the burst's first element."""
    return (forms["op"] == Op.LOAD_PAD) & (forms["left_pad"] == 0) & (forms["right_pad"] == 0)


@inlined
def can_absorb(form: Any) -> bool:
    is_plain = form.src0 >= 0 and form.src1 >= 0 and not form.options & Option.SCALAR_IN_UB.value
    return is_plain and (form.op == Op.AND or form.op == Op.OR or form.op == Op.MUL)


@routine(FORM, int, int, int, int, int, int)
def absorb(form: Any, result: int, own: int, other: int, real: int, block_stride: int, room: int) -> int:
    """Clear what one source settles in a repeat's result. The first three are addresses of shadows.

    `real` is the address of that source's values, of which `room` bytes may be read.
    """
    out, sound = view(result, REPEAT, np.uint16), view(own, REPEAT, np.uint16)
    junk, values = view(other, REPEAT, np.uint16), view(real, room, np.uint8)
    size = size_of(form.dtype) if form.op == Op.MUL else 1
    is_float = form.op == Op.MUL and (form.dtype == _F16 or form.dtype == _BF16 or form.dtype == _F32)
    for lane in range(0, REPEAT, size):
        at, unsettled = strided(0, block_stride, lane), 0
        if at + size > room:
            continue
        for byte in range(size):
            unsigned = values[at + byte] & _BITS >> (is_float and byte == size - 1)
            unsettled |= (unsigned ^ _BITS * (form.op == Op.OR)) | sound[lane + byte] & _BITS
            unsettled |= is_float and junk[lane + byte] >> 8 > FINITE_ORIGINS
        for byte in range(lane, lane + size):
            left = out[byte] & (_BITS * (unsettled != 0) if form.op == Op.MUL else unsettled)
            out[byte] = out[byte] & ~_BITS | left if left else 0
    return 0
