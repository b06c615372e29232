"""Calls that Huawei's library builds from several instructions, written here in the kernel language.

The results are those of the reference. The instructions, and so the predicted times, are our own choice.
"""

from npuscope.language.crosslane import trans_data_to_5hd, whole_reduce_sum
from npuscope.language.datatypes import DataType, uint16
from npuscope.language.elementwise import add, copy, muls
from npuscope.language.enums import HardEvent, Hardware, PipeID, TPosition, TransposeType
from npuscope.language.intrinsic import Mask, instruction
from npuscope.language.params import (
    BinaryRepeatParams,
    CopyRepeatParams,
    TransDataTo5HDParams,
    TransposeParamsExt,
)
from npuscope.language.queues import get_tpipe_ptr
from npuscope.language.sync import pipe_barrier, set_flag, wait_flag
from npuscope.language.tensors import LocalTensor
from npuscope.machine.isa import Op
from npuscope.support.translation import tr

_HALVES = 16
"""16-bit elements in a block."""
_BLOCKS = 8
"""Blocks in a repeat."""


def flag_pair(event: HardEvent) -> None:
    """Make the event's second pipe wait for its first, here."""
    event_id = get_tpipe_ptr().fetch_event_id(event)
    set_flag(event, event_id)
    wait_flag(event, event_id)


class LocalMemAllocator:
    """Places tensors one after another from a memory's start, without padding and without a TPipe."""

    def __init__(self, hard: Hardware = Hardware.UB) -> None:
        self._next = 0

    def get_cur_addr(self) -> int:
        return self._next

    def alloc(self, pos: TPosition, data_type: DataType, tile_size: int) -> LocalTensor:
        address = self._next
        self._next += tile_size * data_type.sizeof()
        return LocalTensor(data_type, pos, address, tile_size)


@instruction(Op.DUPLICATE)
def _fill_scratch(
    dst: LocalTensor, scalar: float, count: int, temp_buffer: LocalTensor, spoilt_bytes: int
) -> None: ...


def _leave_junk(scratch: LocalTensor, nbytes: int) -> None:
    """Huawei's call writes at least this much of its scratch."""
    _fill_scratch(scratch.reinterpret_cast(uint16), 0, _HALVES, scratch, nbytes)
    pipe_barrier(PipeID.PIPE_V)


@instruction(Op.TRANSPOSE)
def _transpose(dst: LocalTensor, src: LocalTensor) -> None: ...


def transpose(
    dst: LocalTensor,
    src: LocalTensor,
    shared_tmp_buffer: LocalTensor | None = None,
    params: TransposeParamsExt | None = None,
) -> None:
    """Transpose one 16 × 16 matrix of 16-bit elements, or with `params` go between NCHW and NHWC."""
    if params is None or params.transpose_type == TransposeType.TRANSPOSE_ND2ND_B16:
        _transpose(dst, src)
        return
    rows, columns = params.c_size, params.h_size * params.w_size
    if params.transpose_type == TransposeType.TRANSPOSE_NHWC2NCHW:
        rows, columns = columns, rows
    assert src.dtype.sizeof() == 2, tr("transpose takes 16-bit elements.")
    assert rows % _HALVES == 0 and columns % _HALVES == 0, tr("C and H × W must be multiples of 16.")
    if shared_tmp_buffer is not None:
        _leave_junk(shared_tmp_buffer, params.c_size * 2 * _HALVES * _HALVES)
    for image in range(0, params.n_size * rows * columns, rows * columns):
        for row in range(0, rows, _HALVES):
            for column in range(0, columns, _HALVES):
                targets = [dst[image + (column + i) * rows + row :] for i in range(_HALVES)]
                sources = [src[image + (row + i) * columns + column :] for i in range(_HALVES)]
                trans_data_to_5hd(targets, sources, TransDataTo5HDParams())


def repeat_reduce_sum(
    dst: LocalTensor,
    src: LocalTensor,
    repeat_time: int,
    mask: int,
    dst_blk_stride: int,
    src_blk_stride: int,
    dst_rep_stride: int,
    src_rep_stride: int,
    is_set_mask: bool = True,
) -> None:
    """`whole_reduce_sum` by another name. The chip does not read `dst_blk_stride`."""
    whole_reduce_sum(dst, src, mask, repeat_time, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask)


def bilinear_interpolation(
    dst: LocalTensor,
    src0: LocalTensor,
    src0_offset: LocalTensor,
    src1: LocalTensor,
    mask: Mask,
    h_repeat: int,
    repeat_mode: bool,
    dst_blk_stride: int,
    v_r_offset: int,
    v_repeat: int,
    shared_tmp_buffer: LocalTensor,
) -> None:
    """For each of `v_repeat` outputs, sum `h_repeat` repeats of float16 blocks, gathered and weighted.

    A repeat has one weight in `src1`, or with `repeat_mode` one for each block.
    """
    weighted = shared_tmp_buffer.reinterpret_cast(dst.dtype)
    flag_pair(HardEvent.V_S)
    for v in range(v_repeat):
        total = dst[v * v_r_offset :]
        for h in range(h_repeat):
            repeat = v * h_repeat + h
            for block in range(_BLOCKS):
                weight = src1.get_value(_BLOCKS * repeat + block if repeat_mode else repeat)
                start = src0_offset.get_value(_BLOCKS * repeat + block) // src0.dtype.sizeof()
                muls(weighted[_HALVES * block :], src0[start:], weight, _HALVES)
            pipe_barrier(PipeID.PIPE_V)
            if h == 0:
                copy(total, weighted, mask, 1, CopyRepeatParams(dst_blk_stride, 1, _BLOCKS, _BLOCKS))
            else:
                add(total, weighted, total, mask, 1, BinaryRepeatParams(dst_blk_stride, 1, dst_blk_stride))
            pipe_barrier(PipeID.PIPE_V)
    _leave_junk(shared_tmp_buffer, 2 * _HALVES * _BLOCKS)
