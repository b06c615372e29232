"""z = x + adds * y, one tile after another."""

from npuscope import asc


@asc.jit
def stream(
    x: asc.GlobalAddress,
    y: asc.GlobalAddress,
    z: asc.GlobalAddress,
    length: int,
    tile: int,
    adds: int,
    buffers: asc.ConstExpr[int],
) -> None:
    x_gm, y_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x, length)
    y_gm.set_global_buffer(y, length)
    z_gm.set_global_buffer(z, length)

    pipe = asc.TPipe()
    x_queue = asc.TQue(asc.TPosition.VECIN, buffers)
    y_queue = asc.TQue(asc.TPosition.VECIN, buffers)
    z_queue = asc.TQue(asc.TPosition.VECOUT, buffers)
    pipe.init_buffer(x_queue, buffers, tile * x.dtype.sizeof())
    pipe.init_buffer(y_queue, buffers, tile * y.dtype.sizeof())
    pipe.init_buffer(z_queue, buffers, tile * z.dtype.sizeof())

    for start in range(0, length, tile):
        x_ub = x_queue.alloc_tensor(x.dtype)
        y_ub = y_queue.alloc_tensor(y.dtype)
        asc.data_copy(x_ub, x_gm[start:], tile)
        asc.data_copy(y_ub, y_gm[start:], tile)
        x_queue.enque(x_ub)
        y_queue.enque(y_ub)

        x_ub = x_queue.deque(x.dtype)
        y_ub = y_queue.deque(y.dtype)
        z_ub = z_queue.alloc_tensor(z.dtype)
        asc.add(z_ub, x_ub, y_ub, tile)
        for _ in range(adds - 1):
            asc.add(z_ub, z_ub, y_ub, tile)
        z_queue.enque(z_ub)
        x_queue.free_tensor(x_ub)
        y_queue.free_tensor(y_ub)

        z_ub = z_queue.deque(z.dtype)
        asc.data_copy(z_gm[start:], z_ub, tile)
        z_queue.free_tensor(z_ub)
