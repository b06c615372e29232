"""Doubles x, and stores the result twice: with DataCopy, and with DataCopyPad."""

from npuscope import asc


@asc.jit
def tail(x: asc.GlobalAddress, plain: asc.GlobalAddress, padded: asc.GlobalAddress, length: int) -> None:
    x_gm, plain_gm, padded_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x, length)
    plain_gm.set_global_buffer(plain, length)
    padded_gm.set_global_buffer(padded, length)

    size = length * x.dtype.sizeof()
    pipe = asc.TPipe()
    x_queue = asc.TQue(asc.TPosition.VECIN, 1)
    y_queue = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_queue, 1, size)
    pipe.init_buffer(y_queue, 1, size)
    exactly = asc.DataCopyExtParams(1, size, 0, 0, 0)

    x_ub = x_queue.alloc_tensor(x.dtype)
    asc.data_copy_pad(x_ub, x_gm, exactly, asc.DataCopyPadExtParams(x.dtype, False, 0, 0, 0))
    x_queue.enque(x_ub)

    x_ub = x_queue.deque(x.dtype)
    y_ub = y_queue.alloc_tensor(x.dtype)
    asc.add(y_ub, x_ub, x_ub, length)
    y_queue.enque(y_ub)
    x_queue.free_tensor(x_ub)

    y_ub = y_queue.deque(x.dtype)
    asc.data_copy(plain_gm, y_ub, length)
    asc.data_copy_pad(padded_gm, y_ub, exactly)
    y_queue.free_tensor(y_ub)
