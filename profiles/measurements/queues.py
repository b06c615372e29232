"""Ordinary queue kernels, which read their tiling from GM: elements a core, and elements of the last core."""

from npuscope import asc

TILE = 8192


@asc.jit
def my_range(tiling: asc.GlobalAddress):
    fields = asc.GlobalTensor()
    fields.set_global_buffer(tiling)
    core, each = asc.get_block_idx(), fields.get_value(0)
    return core * each, each if core < asc.get_block_num() - 1 else fields.get_value(1)


@asc.jit
def copy_in(queue: asc.TQue, address: asc.GlobalAddress, count: int):
    source, local = asc.GlobalTensor(), queue.alloc_tensor(address.dtype)
    source.set_global_buffer(address, count)
    burst = asc.DataCopyParams(1, count * address.dtype.sizeof(), 0, 0)
    asc.data_copy_pad(local, source, burst, asc.DataCopyPadParams())
    queue.enque(local)


@asc.jit
def copy_out(queue: asc.TQue, address: asc.GlobalAddress, count: int):
    target, local = asc.GlobalTensor(), queue.deque(address.dtype)
    target.set_global_buffer(address, count)
    asc.data_copy_pad(target, local, asc.DataCopyParams(1, count * address.dtype.sizeof(), 0, 0))
    queue.free_tensor(local)


@asc.jit
def new_queue(pipe: asc.TPipe, position: asc.TPosition, dtype: asc.DataType):
    queue = asc.TQue(position, 1)
    pipe.init_buffer(queue, 2, TILE * dtype.sizeof())
    return queue


@asc.jit
def relu(x: asc.GlobalAddress, y: asc.GlobalAddress, tiling: asc.GlobalAddress):
    first, length = my_range(tiling)
    pipe = asc.TPipe()
    inputs = new_queue(pipe, asc.TPosition.VECIN, x.dtype)
    outputs = new_queue(pipe, asc.TPosition.VECOUT, y.dtype)
    for start in range(first, first + length, TILE):
        count = min(TILE, first + length - start)
        copy_in(inputs, x + start, count)
        source, target = inputs.deque(x.dtype), outputs.alloc_tensor(y.dtype)
        asc.relu(target, source, count)
        outputs.enque(target)
        inputs.free_tensor(source)
        copy_out(outputs, y + start, count)


@asc.jit
def add4(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    c: asc.GlobalAddress,
    d: asc.GlobalAddress,
    y: asc.GlobalAddress,
    tiling: asc.GlobalAddress,
):
    first, length = my_range(tiling)
    pipe, scratch = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
    inputs = [new_queue(pipe, asc.TPosition.VECIN, y.dtype) for _ in range(4)]
    pipe.init_buffer(scratch, TILE * y.dtype.sizeof())
    outputs = new_queue(pipe, asc.TPosition.VECOUT, y.dtype)
    for start in range(first, first + length, TILE):
        count = min(TILE, first + length - start)
        for index, address in enumerate((a, b, c, d)):
            copy_in(inputs[index], address + start, count)
        terms = [queue.deque(y.dtype) for queue in inputs]
        partial, target = scratch.get(y.dtype), outputs.alloc_tensor(y.dtype)
        asc.add(partial, terms[0], terms[1], count)
        asc.add(partial, partial, terms[2], count)
        asc.add(target, partial, terms[3], count)
        outputs.enque(target)
        for index, queue in enumerate(inputs):
            queue.free_tensor(terms[index])
        copy_out(outputs, y + start, count)
