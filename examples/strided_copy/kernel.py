"""y = x[:, start : start + width], as when one head is cut from a fused QKV projection.

One copy moves many rows, skipping the gap between them in GM. Nothing is computed, so
one queue hands each tile straight from the load to the store.

Try: rows_per_tile = 1, which pays a copy's latency on every row. Or a width of 8.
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
    pipe = asc.TPipe()
    queue = asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 2)
    pipe.init_buffer(queue, 2, rows_per_tile * ((row_bytes + 31) // 32 * 32))

    for row in range(first, end, rows_per_tile):
        count = rows_per_tile
        if row + count > end:
            count = end - row

        loading = queue.alloc_tensor(x.dtype)
        apart = asc.DataCopyExtParams(count, row_bytes, gap_bytes, 0, 0)
        no_padding = asc.DataCopyPadExtParams(x.dtype, False, 0, 0, 0)
        asc.data_copy_pad(loading, x_gm[row * columns :], apart, no_padding)
        queue.enque(loading)

        storing = queue.deque(x.dtype)
        together = asc.DataCopyExtParams(count, row_bytes, 0, 0, 0)
        asc.data_copy_pad(y_gm[row * width :], storing, together)
        queue.free_tensor(storing)
