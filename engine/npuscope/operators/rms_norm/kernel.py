"""y = x / sqrt(mean(x²) + epsilon) * gamma, row by row, in float32.

It is made for the short rows of attention heads, so a call takes one repeat from each of many rows.
"""

from npuscope import asc

CALC = asc.TPosition.VECCALC
BLOCK = 32
LANES = 64  # float32 values in one repeat


@asc.jit
def rms_norm(
    x: asc.GlobalAddress,
    gamma: asc.GlobalAddress,
    y: asc.GlobalAddress,
    epsilon: float,
    total_rows: int,
    core_rows: int,
    tile_rows: int,
    width: int,
    pitch: int,
    buffer_num: asc.ConstExpr[int],
) -> None:
    first = asc.get_block_idx() * core_rows
    own_rows = least(core_rows, total_rows - first)
    offset = asc.number(first, asc.int64) * width
    x_gm, gamma_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + offset)
    gamma_gm.set_global_buffer(gamma)
    y_gm.set_global_buffer(y + offset)

    pipe, tile = asc.TPipe(), tile_rows * pitch
    x_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_queue, buffer_num, tile * x.dtype.sizeof())
    pipe.init_buffer(y_queue, buffer_num, tile * x.dtype.sizeof())
    values_buf, weights_buf, lanes_buf = asc.TBuf(CALC), asc.TBuf(CALC), asc.TBuf(CALC)
    values, weights = floats(pipe, values_buf, tile), floats(pipe, weights_buf, pitch)
    lanes, groups = floats(pipe, lanes_buf, tile_rows * LANES), (tile_rows + 7) // 8
    roots_buf, spread_buf = asc.TBuf(CALC), asc.TBuf(CALC)
    roots, spread = floats(pipe, roots_buf, groups * 8), floats(pipe, spread_buf, groups * LANES)

    into_lanes = asc.BinaryRepeatParams(1, 1, 1, 8, pitch // 8, pitch // 8)
    # A stride of 0 repeats a row's root along the row, and gives every row the same weights.
    by_root = asc.BinaryRepeatParams(1, 1, 0, pitch // 8, pitch // 8, 1)
    by_weights = asc.BinaryRepeatParams(1, 1, 1, pitch // 8, pitch // 8, 0)
    load(x_queue, gamma_gm, 1, width, pitch)
    take(weights, x_queue, x.dtype, width)
    for start in range(0, own_rows, tile_rows):
        rows, at = least(tile_rows, own_rows - start), asc.number(start, asc.int64) * width
        load(x_queue, x_gm[at:], rows, width, pitch)
        take(values, x_queue, x.dtype, rows * pitch)

        asc.duplicate(lanes, 0.0, rows * LANES)
        for column in range(0, width, LANES):
            own = values[column:]
            asc.mul_add_dst(lanes, own, own, least(LANES, width - column), rows, into_lanes)
        asc.whole_reduce_sum(roots, lanes, LANES, rows, 1, 1, 8)
        asc.muls(roots, roots, 1.0 / asc.number(width, asc.float32), rows)
        asc.adds(roots, roots, epsilon, rows)
        asc.sqrt(roots, roots, rows)

        asc.brcb(spread, roots, (rows + 7) // 8, asc.BrcbRepeatParams(1, 8))
        for column in range(0, width, LANES):
            own, active = values[column:], least(LANES, width - column)
            asc.div(own, own, spread, active, rows, by_root)
            asc.mul(own, own, weights[column:], active, rows, by_weights)
        give(y_queue, values, x.dtype, rows * pitch)
        store(y_gm[at:], y_queue, rows, width, pitch)


@asc.jit
def load(queue: asc.TQue, source: asc.GlobalTensor, rows: int, width: int, pitch: int) -> None:
    """Rows that touch in GM start `pitch` elements apart in UB."""
    size = source.dtype.sizeof()
    tile = queue.alloc_tensor(source.dtype)
    bursts = asc.DataCopyExtParams(rows, width * size, 0, (pitch - width) * size // BLOCK, 0)
    asc.data_copy_pad(tile, source, bursts, asc.DataCopyPadExtParams(source.dtype, False, 0, 0, 0))
    queue.enque(tile)


@asc.jit
def take(values: asc.LocalTensor, queue: asc.TQue, dtype: asc.ConstExpr[asc.DataType], count: int) -> None:
    """The queue's next tile, as float32."""
    tile = queue.deque(dtype)
    if dtype == asc.float32:
        # A cast from float32 to float32 would round to whole numbers.
        asc.muls(values, tile, 1.0, count)
    else:
        asc.cast(values, tile, asc.RoundMode.CAST_NONE, count)
    queue.free_tensor(tile)


@asc.jit
def give(queue: asc.TQue, values: asc.LocalTensor, dtype: asc.ConstExpr[asc.DataType], count: int) -> None:
    """Queue float32 values as a tile of `dtype`."""
    tile = queue.alloc_tensor(dtype)
    if dtype == asc.float32:
        asc.muls(tile, values, 1.0, count)
    else:
        asc.cast(tile, values, asc.RoundMode.CAST_RINT, count)
    queue.enque(tile)


@asc.jit
def store(target: asc.GlobalTensor, queue: asc.TQue, rows: int, width: int, pitch: int) -> None:
    size = target.dtype.sizeof()
    tile = queue.deque(target.dtype)
    bursts = asc.DataCopyExtParams(rows, width * size, (pitch - width) * size // BLOCK, 0, 0)
    asc.data_copy_pad(target, tile, bursts)
    queue.free_tensor(tile)


@asc.jit
def floats(pipe: asc.TPipe, buffer: asc.TBuf, count: int) -> asc.LocalTensor:
    pipe.init_buffer(buffer, 4 * count)
    return buffer.get(asc.float32)


@asc.jit
def least(first: int, second: int) -> int:
    return first if first < second else second
