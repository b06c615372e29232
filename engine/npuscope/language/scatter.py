"""Scatter on the 950's tensors: a loop over registers, as Huawei's is in C++."""

from npuscope.language import reg
from npuscope.language.datatypes import DataType, uint16, uint32, uint64
from npuscope.language.intrinsic import instruction
from npuscope.language.reg import MaskReg, RegTensor
from npuscope.language.tensors import LocalTensor
from npuscope.machine.call import Option
from npuscope.machine.isa import REPEAT, Op

_OFFSETS = REPEAT // 4
"""In a register."""


@instruction(Op.DEINTERLEAVE)
def _low_halves(dst: RegTensor, src0: RegTensor, src1: RegTensor, dtype: DataType) -> None: ...


@instruction(Op.UNPACK, options=Option.CONTINUED)
def _widen(dst: RegTensor, src: RegTensor, dtype: DataType) -> None: ...


@instruction(Op.STORE_SCATTERED)
def _store_scattered(pointer: LocalTensor, src: RegTensor, indices: RegTensor, mask: MaskReg) -> None: ...


def _indices(offsets: LocalTensor, size: int, every: MaskReg) -> RegTensor:
    indices = RegTensor(uint32)
    reg.load_aligned(indices, offsets)
    if size > 1:
        reg.shift_right(indices, indices, 3 if size == 8 else size // 2, every)
    return indices


def scatter(dst: LocalTensor, src: LocalTensor, dst_offset: LocalTensor, dst_base: int, count: int) -> None:
    """Put each element of `src` at `dst_base` plus its uint32 of `dst_offset`, in bytes from `dst`."""
    size = src.dtype.sizeof()
    lane = uint16 if size == 1 else src.dtype
    with reg.vector_function():
        left, every, values = count, reg.create_mask(uint32), RegTensor(src.dtype)
        for start in range(0, count, REPEAT // lane.sizeof()):
            mask, left = reg.update_mask(lane, left)
            indices = _indices(dst_offset[start:], size, every)
            if size == 1:
                reg.load_unpacked(values, src[start:])
            else:
                reg.load_aligned(values, src[start:])
            if size < 4:
                _low_halves(indices, indices, _indices(dst_offset[start + _OFFSETS :], size, every), uint16)
            elif size == 8:
                _widen(indices, indices, uint64)
            _store_scattered(dst[dst_base // size :], values, indices, mask)
