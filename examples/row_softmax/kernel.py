"""Softmax along each row: exp(x - max) / sum.

A row's maximum and sum reach the next call through the scalar pipe, and get_value has
to wait for the vector pipe each time. The Timeline page shows what those waits cost.

Try: 64 columns, where fixed costs and waits take most of the time; then 8000.
"""

import asc
from asc.language.core.struct import Field, Struct


class Tiling(Struct):
    rows = Field(dtype=asc.int32)
    columns = Field(dtype=asc.int32)
    pitch = Field(dtype=asc.int32)  # a row in UB: columns, up to whole 32-byte blocks
    rows_per_core = Field(dtype=asc.int32)
    rows_per_tile = Field(dtype=asc.int32)


@asc.jit
def row_softmax(x: asc.GlobalAddress, y: asc.GlobalAddress, tiling: Tiling):
    columns = tiling.columns
    first = asc.get_block_idx() * tiling.rows_per_core
    end = first + tiling.rows_per_core
    if end > tiling.rows:
        end = tiling.rows

    x_gm = asc.GlobalTensor()
    y_gm = asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)

    pipe = asc.TPipe()
    x_queue = asc.TQue(asc.TPosition.VECIN, 2)
    y_queue = asc.TQue(asc.TPosition.VECOUT, 2)
    work = asc.TBuf(asc.TPosition.VECCALC)
    result = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(x_queue, 2, tiling.rows_per_tile * tiling.pitch * 4)
    pipe.init_buffer(y_queue, 2, tiling.rows_per_tile * tiling.pitch * 4)
    pipe.init_buffer(work, 1024)
    pipe.init_buffer(result, 32)
    work_ub = work.get(asc.float32)
    result_ub = result.get(asc.float32)

    for row in range(first, end, tiling.rows_per_tile):
        count = tiling.rows_per_tile
        if row + count > end:
            count = end - row

        offset = asc.number(row, asc.int64) * columns
        # One burst a row: each starts on a block in UB, as vector calls need.
        bursts = asc.DataCopyExtParams(count, columns * 4, 0, 0, 0)
        no_padding = asc.DataCopyPadExtParams(asc.float32, False, 0, 0, 0)
        loading = x_queue.alloc_tensor(asc.float32)
        asc.data_copy_pad(loading, x_gm[offset:], bursts, no_padding)
        x_queue.enque(loading)

        x_ub = x_queue.deque(asc.float32)
        y_ub = y_queue.alloc_tensor(asc.float32)
        for index in range(count):
            start = index * tiling.pitch
            softmax(y_ub[start:], x_ub[start:], result_ub, work_ub, columns)
        y_queue.enque(y_ub)
        x_queue.free_tensor(x_ub)

        storing = y_queue.deque(asc.float32)
        asc.data_copy_pad(y_gm[offset:], storing, bursts)
        y_queue.free_tensor(storing)


@asc.jit
def softmax(
    y: asc.LocalTensor,
    x: asc.LocalTensor,
    result: asc.LocalTensor,
    work: asc.LocalTensor,
    count: int,
):
    # Taking the maximum off first keeps exp from overflowing.
    asc.reduce_max(result, x, work, count)
    asc.adds(y, x, 0.0 - read(result), count)
    asc.exp(y, y, count)
    asc.reduce_sum(result, y, work, count)
    asc.muls(y, y, 1.0 / read(result), count)


@asc.jit
def read(result: asc.LocalTensor):
    asc.set_flag(asc.HardEvent.V_S, 0)
    asc.wait_flag(asc.HardEvent.V_S, 0)
    return result.get_value(0)
