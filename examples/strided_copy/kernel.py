"""y = x[:, start : start + width], as when one head is cut from a fused QKV projection.

One copy moves many rows, skipping the gap between them in GM. Two halves of a buffer
take turns, with the flags that a queue would set written out by hand.

Try: rows_per_tile = 1, which pays a copy's latency on every row. Or delete a pair of flags.
"""

import asc


@asc.jit
def strided_copy(
    x: asc.GlobalAddress,
    y: asc.GlobalAddress,
    rows: int,
    columns: int,
    start: int,
    width: int,
    rows_per_core: int,
    rows_per_tile: int,
):
    first = asc.get_block_idx() * rows_per_core
    end = first + rows_per_core
    if end > rows:
        end = rows

    x_gm = asc.GlobalTensor()
    y_gm = asc.GlobalTensor()
    x_gm.set_global_buffer(x + start)
    y_gm.set_global_buffer(y)

    # Lengths, and gaps in GM, are in bytes. In UB every row starts on a 32-byte block.
    row_bytes = width * x.dtype.sizeof()
    gap_bytes = (columns - width) * x.dtype.sizeof()
    tile = rows_per_tile * ((row_bytes + 31) // 32 * 32) // x.dtype.sizeof()
    pipe = asc.TPipe()
    buffer = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(buffer, 2 * tile * x.dtype.sizeof())
    halves = buffer.get(x.dtype)
    no_padding = asc.DataCopyPadExtParams(x.dtype, False, 0, 0, 0)

    # Each half has two flags: MTE3_MTE2 says that it is free, and MTE2_MTE3 that it is full.
    asc.set_flag(asc.HardEvent.MTE3_MTE2, 0)
    asc.set_flag(asc.HardEvent.MTE3_MTE2, 1)
    for row in range(first, end, rows_per_tile):
        count = rows_per_tile
        if row + count > end:
            count = end - row
        half = (row - first) // rows_per_tile % 2
        wide_row = asc.number(row, asc.int64)  # an int has 32 bits, and an offset may need more
        apart = asc.DataCopyExtParams(count, row_bytes, gap_bytes, 0, 0)
        together = asc.DataCopyExtParams(count, row_bytes, 0, 0, 0)

        asc.wait_flag(asc.HardEvent.MTE3_MTE2, half)
        asc.data_copy_pad(halves[half * tile :], x_gm[wide_row * columns :], apart, no_padding)
        asc.set_flag(asc.HardEvent.MTE2_MTE3, half)

        asc.wait_flag(asc.HardEvent.MTE2_MTE3, half)
        asc.data_copy_pad(y_gm[wide_row * width :], halves[half * tile :], together)
        asc.set_flag(asc.HardEvent.MTE3_MTE2, half)
    asc.wait_flag(asc.HardEvent.MTE3_MTE2, 0)
    asc.wait_flag(asc.HardEvent.MTE3_MTE2, 1)
