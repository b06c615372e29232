"""SwiGLU in one pass: y = gate / (1 + exp(-beta * gate)) * up.

As five separate operators, the chain would take every value to GM and back five times.
Fused, a tile is loaded once, goes through all five calls in UB, and is stored once.

Try: buffers = 1, and see the copies and the arithmetic take turns. Or a tile of 256.
"""

import asc


@asc.jit
def swiglu(
    gate: asc.GlobalAddress,
    up: asc.GlobalAddress,
    y: asc.GlobalAddress,
    beta: float,
    length: int,
    per_core: int,
    tile: int,
    buffers: asc.ConstExpr[int],
):
    # This core's share. The last core takes what is left.
    first = asc.number(asc.get_block_idx(), asc.int64) * per_core
    share = per_core
    if first + share > length:
        share = length - first

    gate_gm = asc.GlobalTensor()
    up_gm = asc.GlobalTensor()
    y_gm = asc.GlobalTensor()
    gate_gm.set_global_buffer(gate + first, share)
    up_gm.set_global_buffer(up + first, share)
    y_gm.set_global_buffer(y + first, share)

    pipe = asc.TPipe()
    gate_queue = asc.TQue(asc.TPosition.VECIN, buffers)
    up_queue = asc.TQue(asc.TPosition.VECIN, buffers)
    y_queue = asc.TQue(asc.TPosition.VECOUT, buffers)
    pipe.init_buffer(gate_queue, buffers, tile * y.dtype.sizeof())
    pipe.init_buffer(up_queue, buffers, tile * y.dtype.sizeof())
    pipe.init_buffer(y_queue, buffers, tile * y.dtype.sizeof())

    for start in range(0, share, tile):
        count = tile
        if start + count > share:
            count = share - start
        load(gate_queue, gate_gm[start:], count)
        load(up_queue, up_gm[start:], count)

        gate_ub = gate_queue.deque(y.dtype)
        up_ub = up_queue.deque(y.dtype)
        # The output's buffer holds each step, so the chain needs no UB of its own.
        y_ub = y_queue.alloc_tensor(y.dtype)
        asc.muls(y_ub, gate_ub, 0.0 - beta, count)
        asc.exp(y_ub, y_ub, count)
        asc.adds(y_ub, y_ub, 1.0, count)
        asc.div(y_ub, gate_ub, y_ub, count)
        asc.mul(y_ub, y_ub, up_ub, count)
        y_queue.enque(y_ub)
        gate_queue.free_tensor(gate_ub)
        up_queue.free_tensor(up_ub)

        store(y_gm[start:], y_queue, count)


@asc.jit
def load(queue: asc.TQue, source: asc.GlobalTensor, count: int):
    # data_copy would round a tail down to whole 32-byte blocks.
    tensor = queue.alloc_tensor(source.dtype)
    burst = asc.DataCopyExtParams(1, count * source.dtype.sizeof(), 0, 0, 0)
    no_padding = asc.DataCopyPadExtParams(source.dtype, False, 0, 0, 0)
    asc.data_copy_pad(tensor, source, burst, no_padding)
    queue.enque(tensor)


@asc.jit
def store(target: asc.GlobalTensor, queue: asc.TQue, count: int):
    tensor = queue.deque(target.dtype)
    burst = asc.DataCopyExtParams(1, count * target.dtype.sizeof(), 0, 0, 0)
    asc.data_copy_pad(target, tensor, burst)
    queue.free_tensor(tensor)
