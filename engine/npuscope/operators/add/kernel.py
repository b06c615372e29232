"""z = x + y. Each tile is loaded, added and stored, and queues hand it from pipe to pipe."""

from npuscope import asc


@asc.jit
def add(
    x: asc.GlobalAddress,
    y: asc.GlobalAddress,
    z: asc.GlobalAddress,
    total_length: int,
    block_length: int,
    tile_length: int,
    buffer_num: asc.ConstExpr[int],
) -> None:
    first = asc.number(asc.get_block_idx(), asc.int64) * block_length
    length = block_length
    if first + length > total_length:
        length = total_length - first

    x_gm = asc.GlobalTensor()
    y_gm = asc.GlobalTensor()
    z_gm = asc.GlobalTensor()
    x_gm.set_global_buffer(x + first, length)
    y_gm.set_global_buffer(y + first, length)
    z_gm.set_global_buffer(z + first, length)

    # With two buffers a queue, the next tile loads while this one is added and the last one is stored.
    pipe = asc.TPipe()
    x_queue = asc.TQue(asc.TPosition.VECIN, buffer_num)
    y_queue = asc.TQue(asc.TPosition.VECIN, buffer_num)
    z_queue = asc.TQue(asc.TPosition.VECOUT, buffer_num)
    pipe.init_buffer(x_queue, buffer_num, tile_length * x.dtype.sizeof())
    pipe.init_buffer(y_queue, buffer_num, tile_length * y.dtype.sizeof())
    pipe.init_buffer(z_queue, buffer_num, tile_length * z.dtype.sizeof())

    for start in range(0, length, tile_length):
        count = tile_length
        if start + count > length:
            count = length - start
        copy_in(x_gm[start:], y_gm[start:], x_queue, y_queue, count)
        compute(x_queue, y_queue, z_queue, z.dtype, count)
        copy_out(z_gm[start:], z_queue, count)


@asc.jit
def copy_in(
    x_gm: asc.GlobalTensor, y_gm: asc.GlobalTensor, x_queue: asc.TQue, y_queue: asc.TQue, count: int
) -> None:
    # data_copy would round down to whole 32-byte blocks; data_copy_pad takes any length.
    burst = asc.DataCopyExtParams(1, count * x_gm.dtype.sizeof(), 0, 0, 0)
    no_padding = asc.DataCopyPadExtParams(x_gm.dtype, False, 0, 0, 0)
    x_local = x_queue.alloc_tensor(x_gm.dtype)
    y_local = y_queue.alloc_tensor(y_gm.dtype)
    asc.data_copy_pad(x_local, x_gm, burst, no_padding)
    asc.data_copy_pad(y_local, y_gm, burst, no_padding)
    x_queue.enque(x_local)
    y_queue.enque(y_local)


@asc.jit
def compute(
    x_queue: asc.TQue, y_queue: asc.TQue, z_queue: asc.TQue, dtype: asc.ConstExpr[asc.DataType], count: int
) -> None:
    x_local = x_queue.deque(dtype)
    y_local = y_queue.deque(dtype)
    z_local = z_queue.alloc_tensor(dtype)
    asc.add(z_local, x_local, y_local, count)
    z_queue.enque(z_local)
    x_queue.free_tensor(x_local)
    y_queue.free_tensor(y_local)


@asc.jit
def copy_out(z_gm: asc.GlobalTensor, z_queue: asc.TQue, count: int) -> None:
    z_local = z_queue.deque(z_gm.dtype)
    asc.data_copy_pad(z_gm, z_local, asc.DataCopyExtParams(1, count * z_gm.dtype.sizeof(), 0, 0, 0))
    z_queue.free_tensor(z_local)
