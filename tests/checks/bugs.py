"""Eleven faults from public fixes to Ascend C operators, reduced. `fixed` turns each into its sound twin."""

import asc

IN, OUT, CALC = asc.TPosition.VECIN, asc.TPosition.VECOUT, asc.TPosition.VECCALC


@asc.jit
def gm(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@asc.jit
def scratch(dtype, count):
    buffer = asc.TBuf(CALC)
    asc.get_tpipe_ptr().init_buffer(buffer, count * dtype.sizeof())
    return buffer.get(dtype)


@asc.jit
def pair(event):
    asc.set_flag(event, 0)
    asc.wait_flag(event, 0)


@asc.jit
def filled(dtype, count, value):
    tensor = scratch(dtype, count)
    asc.duplicate(tensor, value, count)
    pair(asc.HardEvent.V_MTE3)
    return tensor


@asc.jit
def exactly(count, dtype):
    return asc.DataCopyExtParams(1, count * dtype.sizeof(), 0, 0, 0)


@asc.jit
def dropped_tail(y: asc.GlobalAddress, width: int, fixed: asc.ConstExpr[bool]):
    row = filled(asc.float32, 16, 1.0)
    if fixed:
        asc.data_copy_pad(gm(y), row, exactly(width, asc.float32))
    else:
        asc.data_copy(gm(y), row, width)  # fault


@asc.jit
def trampling_tail(y: asc.GlobalAddress, fixed: asc.ConstExpr[bool]):
    tile = filled(asc.float32, 32, 1.0)
    for start in range(0, 40, 32):
        asc.data_copy(gm(y)[start:], tile, min(32, 40 - start) if fixed else 32)  # fault


@asc.jit
def trampled_neighbour(y: asc.GlobalAddress, fixed: asc.ConstExpr[bool]):
    core = asc.get_block_idx()
    share = filled(asc.float16, 16, 1.0 + core)
    count = 11 if fixed or core == 1 else 16
    asc.data_copy_pad(gm(y)[11 * core :], share, exactly(count, asc.float16))  # fault


@asc.jit
def wrapped_length(x: asc.GlobalAddress, y: asc.GlobalAddress, fixed: asc.ConstExpr[bool]):
    tile = scratch(asc.float32, 16392)
    if fixed:
        asc.data_copy_pad(tile, gm(x), exactly(16385, asc.float32), asc.DataCopyPadExtParams(asc.float32))
    else:
        asc.data_copy_pad(tile, gm(x), asc.DataCopyParams(1, 4 * 16385), asc.DataCopyPadParams())  # fault
    pair(asc.HardEvent.MTE2_MTE3)
    asc.data_copy_pad(gm(y), tile, exactly(16385, asc.float32))


@asc.jit
def wrapped_repeats(y: asc.GlobalAddress, fixed: asc.ConstExpr[bool]):
    zeros = scratch(asc.float32, 19200)
    if fixed:
        asc.duplicate(zeros, 0.0, 19200)
    else:
        asc.duplicate(zeros, 0.0, 64, 300, 1, 8)  # fault
    pair(asc.HardEvent.V_MTE3)
    asc.data_copy(gm(y), zeros, 19200)  # other


@asc.jit
def wrapped_stride(x: asc.GlobalAddress, y: asc.GlobalAddress, fixed: asc.ConstExpr[bool]):
    source, rows = scratch(asc.float16, 256), filled(asc.float16, 8192, 0.0)
    asc.data_copy(source, gm(x), 256)
    pair(asc.HardEvent.MTE2_V)
    if fixed:
        asc.copy(rows, source, 128, 2, asc.CopyRepeatParams(1, 1, 256, 8))
    else:
        asc.muls(rows, source, 1.0, 128, 2, asc.UnaryRepeatParams(1, 1, 256, 8))  # fault
    pair(asc.HardEvent.V_MTE3)
    asc.data_copy(gm(y), rows, 8192)


@asc.jit
def out_of_vecin(x: asc.GlobalAddress, y: asc.GlobalAddress, fixed: asc.ConstExpr[bool]):
    queue = asc.TQueBind(IN, OUT, 1) if fixed else asc.TQue(IN, 1)
    asc.TPipe().init_buffer(queue, 2, 256)
    for start in range(0, 320, 64):
        tile = queue.alloc_tensor(asc.float32)
        asc.data_copy(tile, gm(x)[start:], 64)  # fault
        queue.enque(tile)
        tile = queue.deque(asc.float32)
        asc.data_copy(gm(y)[start:], tile, 64)  # other
        queue.free_tensor(tile)


@asc.jit
def fill_then_store(y: asc.GlobalAddress, count: int, fixed: asc.ConstExpr[bool]):
    ones = scratch(asc.float32, 4096)
    asc.duplicate(ones, 1.0, count)  # other
    if fixed:
        pair(asc.HardEvent.V_MTE3)
    asc.data_copy_pad(gm(y), ones, exactly(count, asc.float32))  # fault


@asc.jit
def cast_then_compare(x, y, fixed):
    halves, singles, bits = scratch(asc.float16, 256), scratch(asc.float32, 256), scratch(asc.uint8, 32)
    asc.data_copy(halves, gm(x), 256)
    pair(asc.HardEvent.MTE2_V)
    asc.cast(singles, halves, asc.RoundMode.CAST_NONE, 256)  # other
    if fixed:
        asc.pipe_barrier(asc.PipeID.PIPE_V)
    asc.compare_scalar(bits, singles, 100.0, asc.CMPMODE.LT, 256)  # fault
    pair(asc.HardEvent.V_MTE3)
    asc.data_copy(gm(y), bits, 32)


@asc.jit(auto_sync=False)
def no_vector_barrier(x: asc.GlobalAddress, y: asc.GlobalAddress, fixed: asc.ConstExpr[bool]):
    cast_then_compare(x, y, fixed)


@asc.jit
def automatic_vector_barrier(x: asc.GlobalAddress, y: asc.GlobalAddress, fixed: asc.ConstExpr[bool]):
    cast_then_compare(x, y, fixed)


@asc.jit
def flag_left_set(y: asc.GlobalAddress, fixed: asc.ConstExpr[bool]):
    ones = filled(asc.float32, 8, 1.0)
    for turn in range(4):
        if not fixed or turn < 3:
            asc.set_flag(asc.HardEvent.V_MTE3, turn % 2)  # fault
        if turn > 0:
            asc.wait_flag(asc.HardEvent.V_MTE3, (turn - 1) % 2)
        asc.data_copy(gm(y)[8 * turn :], ones, 8)


@asc.jit
def oversized_buffers(y: asc.GlobalAddress, length: int, fixed: asc.ConstExpr[bool]):
    pipe, tiles, diagonal = asc.TPipe(), asc.TQue(IN, 2), asc.TQue(IN, 2)
    pipe.init_buffer(tiles, 2, 65536)
    pipe.init_buffer(diagonal, 2, 4 * (128 if fixed else length))  # fault
    asc.data_copy(gm(y), filled(asc.float32, 8, 1.0), 8)


@asc.jit
def reused_mask_bits(bits: asc.GlobalAddress, y: asc.GlobalAddress, fixed: asc.ConstExpr[bool]):
    ones, twos = filled(asc.float16, 256, 1.0), filled(asc.float16, 256, 2.0)
    picks, chosen = scratch(asc.uint8, 32), scratch(asc.float16, 256)
    asc.data_copy(picks, gm(bits), 32)
    pair(asc.HardEvent.MTE2_V)
    mode = asc.SelMode.VSEL_TENSOR_TENSOR_MODE if fixed else asc.SelMode.VSEL_CMPMASK_SPR
    asc.select(chosen, picks, ones, twos, mode, 256)  # fault
    pair(asc.HardEvent.V_MTE3)
    asc.data_copy(gm(y), chosen, 256)
