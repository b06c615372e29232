"""y = silu(gate) * up, where silu(g) = g / (1 + exp(-g)).

No element depends on another, so the tensors are cut into tiles without regard to their rows. Fused like
this, each value crosses the bus once, where a SiLU and then a Mul would store and load silu(gate) too.
"""

from npuscope import asc

CALC = asc.TPosition.VECCALC


@asc.jit
def swiglu(
    gate: asc.GlobalAddress,
    up: asc.GlobalAddress,
    y: asc.GlobalAddress,
    total_length: int,
    block_length: int,
    tile_length: int,
    buffer_num: asc.ConstExpr[int],
) -> None:
    first = asc.number(asc.get_block_idx(), asc.int64) * block_length
    length = block_length
    if first + length > total_length:
        length = total_length - first
    gate_gm, up_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    gate_gm.set_global_buffer(gate + first)
    up_gm.set_global_buffer(up + first)
    y_gm.set_global_buffer(y + first)

    pipe = asc.TPipe()
    gate_queue, up_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECIN, 1)
    y_queue = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(gate_queue, buffer_num, tile_length * y.dtype.sizeof())
    pipe.init_buffer(up_queue, buffer_num, tile_length * y.dtype.sizeof())
    pipe.init_buffer(y_queue, buffer_num, tile_length * y.dtype.sizeof())
    values_buf, work_buf = asc.TBuf(CALC), asc.TBuf(CALC)
    values, work = floats(pipe, values_buf, tile_length), floats(pipe, work_buf, tile_length)

    for start in range(0, length, tile_length):
        count = least(tile_length, length - start)
        load(gate_queue, gate_gm[start:], count)
        load(up_queue, up_gm[start:], count)

        # In float16, exp would overflow from -g = 11.1 on.
        take(values, gate_queue, y.dtype, count)
        asc.muls(work, values, -1.0, count)
        asc.exp(work, work, count)
        asc.adds(work, work, 1.0, count)
        asc.div(values, values, work, count)
        take(work, up_queue, y.dtype, count)
        asc.mul(values, values, work, count)

        give(y_queue, values, y.dtype, count)
        store(y_gm[start:], y_queue, count)


@asc.jit
def load(queue: asc.TQue, source: asc.GlobalTensor, count: int) -> None:
    tile = queue.alloc_tensor(source.dtype)
    burst = asc.DataCopyExtParams(1, count * source.dtype.sizeof(), 0, 0, 0)
    asc.data_copy_pad(tile, source, burst, asc.DataCopyPadExtParams(source.dtype, False, 0, 0, 0))
    queue.enque(tile)


@asc.jit
def store(target: asc.GlobalTensor, queue: asc.TQue, count: int) -> None:
    tile = queue.deque(target.dtype)
    asc.data_copy_pad(target, tile, asc.DataCopyExtParams(1, count * target.dtype.sizeof(), 0, 0, 0))
    queue.free_tensor(tile)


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
def floats(pipe: asc.TPipe, buffer: asc.TBuf, count: int) -> asc.LocalTensor:
    pipe.init_buffer(buffer, 4 * count)
    return buffer.get(asc.float32)


@asc.jit
def least(first: int, second: int) -> int:
    return first if first < second else second
