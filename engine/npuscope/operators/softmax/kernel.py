"""y = exp(scale * x - m) / sum(exp(scale * x - m)) along each row, where m is the row's largest term.

Taking m off changes no result, and keeps exp from overflowing. A tile is whole rows, computed in float32.
"""

import math

from npuscope import asc

CALC = asc.TPosition.VECCALC
BLOCK = 32
LANES = 64  # float32 values in one repeat


@asc.jit
def softmax(
    x: asc.GlobalAddress,
    y: asc.GlobalAddress,
    scale: float,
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
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + offset)
    y_gm.set_global_buffer(y + offset)

    pipe, tile = asc.TPipe(), tile_rows * pitch
    x_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_queue, buffer_num, tile * x.dtype.sizeof())
    pipe.init_buffer(y_queue, buffer_num, tile * x.dtype.sizeof())
    values_buf, lanes_buf = asc.TBuf(CALC), asc.TBuf(CALC)
    values, lanes = floats(pipe, values_buf, tile), floats(pipe, lanes_buf, tile_rows * LANES)
    groups = (tile_rows + 7) // 8
    per_row_buf, spread_buf = asc.TBuf(CALC), asc.TBuf(CALC)
    per_row, spread = floats(pipe, per_row_buf, groups * 8), floats(pipe, spread_buf, groups * LANES)

    # brcb gives each row a block of its statistic, which strides of 0 then repeat along the row.
    along_row = asc.BinaryRepeatParams(1, 1, 0, 8, 8, 0)
    for start in range(0, own_rows, tile_rows):
        rows, at = least(tile_rows, own_rows - start), asc.number(start, asc.int64) * width
        count = rows * pitch
        load(x_queue, x_gm[at:], rows, width, pitch)
        take(values, x_queue, x.dtype, count)
        asc.muls(values, values, scale, count)

        max_rows(per_row, values, lanes, rows, width, pitch)
        asc.brcb(spread, per_row, (rows + 7) // 8, asc.BrcbRepeatParams(1, 8))
        for row in range(rows):
            own = values[row * pitch :]
            asc.sub(own, own, spread[row * 8 :], LANES, pitch // LANES, along_row)
        asc.exp(values, values, count)

        sum_rows(per_row, values, lanes, rows, width, pitch)
        asc.brcb(spread, per_row, (rows + 7) // 8, asc.BrcbRepeatParams(1, 8))
        for row in range(rows):
            own = values[row * pitch :]
            asc.div(own, own, spread[row * 8 :], LANES, pitch // LANES, along_row)
        give(y_queue, values, x.dtype, count)
        store(y_gm[at:], y_queue, rows, width, pitch)


@asc.jit
def max_rows(
    results: asc.LocalTensor,
    values: asc.LocalTensor,
    lanes: asc.LocalTensor,
    rows: int,
    width: int,
    pitch: int,
) -> None:
    """Each row's maximum. Reducing across lanes is slow, so each row is first folded into one repeat."""
    whole, rest = width // LANES, width % LANES
    asc.duplicate(lanes, -math.inf, rows * LANES)
    # With a repeat stride of 0, every repeat lands on the same lanes.
    folding = asc.BinaryRepeatParams(1, 1, 1, 0, 8, 0)
    for row in range(rows):
        own = lanes[row * LANES :]
        if whole > 0:
            asc.max(own, values[row * pitch :], own, LANES, whole, folding)
        if rest > 0:
            asc.max(own, values[row * pitch + whole * LANES :], own, rest)
    asc.whole_reduce_max(results, lanes, LANES, rows, 1, 1, 8, asc.ReduceOrder.ORDER_ONLY_VALUE)


@asc.jit
def sum_rows(
    results: asc.LocalTensor,
    values: asc.LocalTensor,
    lanes: asc.LocalTensor,
    rows: int,
    width: int,
    pitch: int,
) -> None:
    """Each row's sum. Reducing across lanes is slow, so each row is first folded into one repeat."""
    whole, rest = width // LANES, width % LANES
    asc.duplicate(lanes, 0.0, rows * LANES)
    # With a repeat stride of 0, every repeat lands on the same lanes.
    folding = asc.BinaryRepeatParams(1, 1, 1, 0, 8, 0)
    for row in range(rows):
        own = lanes[row * LANES :]
        if whole > 0:
            asc.add(own, values[row * pitch :], own, LANES, whole, folding)
        if rest > 0:
            asc.add(own, values[row * pitch + whole * LANES :], own, rest)
    asc.whole_reduce_sum(results, lanes, LANES, rows, 1, 1, 8)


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
