"""Turns each head's halves (a, b) into (a * cos - b * sin, b * cos + a * sin), by its token's angles.

A row is one head. Heads are short, so a call takes one repeat from each of many rows. Each half is copied
as a burst of its own, which aligns it in UB whatever its length.
"""

from npuscope import asc

CALC = asc.TPosition.VECCALC
BLOCK = 32
LANES = 64  # float32 values in one repeat


@asc.jit
def rotary_embedding(
    x: asc.GlobalAddress,
    cos: asc.GlobalAddress,
    sin: asc.GlobalAddress,
    y: asc.GlobalAddress,
    heads: int,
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
    cos_gm, sin_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + offset)
    y_gm.set_global_buffer(y + offset)
    cos_gm.set_global_buffer(cos)
    sin_gm.set_global_buffer(sin)

    pipe, tile, half, half_pitch = asc.TPipe(), tile_rows * pitch, width // 2, pitch // 2
    tile_tokens = (tile_rows + heads - 2) // heads + 1
    x_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    cos_queue, sin_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(x_queue, buffer_num, tile * x.dtype.sizeof())
    pipe.init_buffer(y_queue, buffer_num, tile * x.dtype.sizeof())
    pipe.init_buffer(cos_queue, buffer_num, tile_tokens * half_pitch * 4)
    pipe.init_buffer(sin_queue, buffer_num, tile_tokens * half_pitch * 4)
    values_buf, by_sin_buf = asc.TBuf(CALC), asc.TBuf(CALC)
    values, by_sin = floats(pipe, values_buf, tile), floats(pipe, by_sin_buf, tile)

    # A repeat stride of 0 gives every half the same angles.
    each_half = asc.BinaryRepeatParams(1, 1, 1, half_pitch // 8, half_pitch // 8, 0)
    each_head = asc.BinaryRepeatParams(1, 1, 1, pitch // 8, pitch // 8, pitch // 8)
    for start in range(0, own_rows, tile_rows):
        rows, at = least(tile_rows, own_rows - start), asc.number(start, asc.int64) * width
        token, skipped = (first + start) // heads, (first + start) % heads
        tokens = (skipped + rows - 1) // heads + 1
        load(x_queue, x_gm[at:], 2 * rows, half, half_pitch)
        load(cos_queue, cos_gm[asc.number(token, asc.int64) * half :], tokens, half, half_pitch)
        load(sin_queue, sin_gm[asc.number(token, asc.int64) * half :], tokens, half, half_pitch)
        take(values, x_queue, x.dtype, rows * pitch)

        cosines, sines = cos_queue.deque(asc.float32), sin_queue.deque(asc.float32)
        row = 0
        for number in range(tokens):
            # The tile may start or end among a token's heads.
            end = least((number + 1) * heads - skipped, rows)
            for column in range(0, half, LANES):
                lanes, halves = least(LANES, half - column), 2 * (end - row)
                here, angle = row * pitch + column, number * half_pitch + column
                asc.mul(by_sin[here:], values[here:], sines[angle:], lanes, halves, each_half)
                asc.mul(values[here:], values[here:], cosines[angle:], lanes, halves, each_half)
            row = end
        cos_queue.free_tensor(cosines)
        sin_queue.free_tensor(sines)

        for column in range(0, half, LANES):
            lanes, a, b = least(LANES, half - column), column, half_pitch + column
            asc.sub(values[a:], values[a:], by_sin[b:], lanes, rows, each_head)
            asc.add(values[b:], values[b:], by_sin[a:], lanes, rows, each_head)
        give(y_queue, values, x.dtype, rows * pitch)
        store(y_gm[at:], y_queue, 2 * rows, half, half_pitch)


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
