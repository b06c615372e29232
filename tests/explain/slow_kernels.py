"""Kernels with one fault each. With `fixed`, each is as the advice says to write it."""

from npuscope import asc

TILES = 16


@asc.jit
def in_gm(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@asc.jit
def scratch(pipe, elements):
    buffer = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(buffer, 4 * elements)
    return buffer.get(asc.float32)


@asc.jit
def hand_over(event: asc.ConstExpr[asc.HardEvent]):
    asc.set_flag(event, 0)
    asc.wait_flag(event, 0)


@asc.jit
def single_buffer(x: asc.GlobalAddress, y: asc.GlobalAddress, fixed: asc.ConstExpr[int]):
    pipe = asc.TPipe()
    inputs, outputs = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(inputs, 1 + fixed, 16384)  # single-buffer
    pipe.init_buffer(outputs, 1 + fixed, 16384)
    for tile in range(TILES):
        source = inputs.alloc_tensor(asc.float32)
        asc.data_copy(source, in_gm(x + tile * 4096), 4096)
        inputs.enque(source)
        source, result = inputs.deque(asc.float32), outputs.alloc_tensor(asc.float32)
        asc.exp(result, source, 4096)
        inputs.free_tensor(source)
        outputs.enque(result)
        result = outputs.deque(asc.float32)
        asc.data_copy(in_gm(y + tile * 4096), result, 4096)
        outputs.free_tensor(result)


@asc.jit
def needless_barrier(x: asc.GlobalAddress, y: asc.GlobalAddress, fixed: asc.ConstExpr[int]):
    data = scratch(asc.TPipe(), TILES * 1024)
    for tile in range(TILES):
        asc.data_copy(data[tile * 1024 :], in_gm(x + tile * 1024), 1024)
        if not fixed:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)  # needless-barrier
    hand_over(asc.HardEvent.MTE2_MTE3)
    asc.data_copy(in_gm(y), data, TILES * 1024)


@asc.jit
def wide_barrier(x: asc.GlobalAddress, y: asc.GlobalAddress, fixed: asc.ConstExpr[int]):
    data = scratch(asc.TPipe(), TILES * 2048)
    for tile in range(TILES):
        asc.data_copy(data[tile * 2048 :], in_gm(x + tile * 2048), 2048)
        if fixed:
            hand_over(asc.HardEvent.MTE2_MTE3)
        else:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)  # wide-barrier
        asc.data_copy(in_gm(y + tile * 2048), data[tile * 2048 :], 2048)


@asc.jit
def copy_loop(x: asc.GlobalAddress, y: asc.GlobalAddress, fixed: asc.ConstExpr[int]):
    data = scratch(asc.TPipe(), 256 * 64)
    if fixed:
        asc.data_copy(data, in_gm(x), asc.DataCopyParams(256, 8, 8, 0))
    else:
        for row in range(256):
            asc.data_copy(data[row * 64 :], in_gm(x + row * 128), 64)  # copy-loop
    hand_over(asc.HardEvent.MTE2_MTE3)
    asc.data_copy(in_gm(y), data, 256 * 64)


@asc.jit
def ragged_bursts(x: asc.GlobalAddress, y: asc.GlobalAddress, fixed: asc.ConstExpr[int]):
    data = scratch(asc.TPipe(), 2048 * 8)
    if fixed:
        asc.data_copy(data, in_gm(x), 2048 * 8)
    else:
        asc.data_copy(data, in_gm(x), asc.DataCopyParams(2048, 1, 15, 0))  # ragged-bursts


@asc.jit
def round_trip(x: asc.GlobalAddress, y: asc.GlobalAddress, fixed: asc.ConstExpr[int]):
    data = scratch(asc.TPipe(), 16384)
    asc.data_copy(data, in_gm(x), 16384)
    hand_over(asc.HardEvent.MTE2_MTE3)
    if not fixed:
        asc.data_copy(in_gm(y), data, 16384)
        hand_over(asc.HardEvent.MTE3_MTE2)
        asc.data_copy(data, in_gm(y), 16384)  # round-trip
    hand_over(asc.HardEvent.MTE2_V)
    asc.abs(data, data, 16384)
    hand_over(asc.HardEvent.V_MTE3)
    asc.data_copy(in_gm(y), data, 16384)


@asc.jit
def pass_through(x: asc.GlobalAddress, y: asc.GlobalAddress, fixed: asc.ConstExpr[int]):
    data = scratch(asc.TPipe(), 32768)
    asc.data_copy(data, in_gm(x), 16384)
    hand_over(asc.HardEvent.MTE2_V)
    if not fixed:
        asc.data_copy(data[16384:], data, 16384)  # pass-through
    hand_over(asc.HardEvent.V_MTE3)
    asc.data_copy(in_gm(y), data[0 if fixed else 16384 :], 16384)


@asc.jit
def bank_conflict(x: asc.GlobalAddress, y: asc.GlobalAddress, fixed: asc.ConstExpr[int]):
    data = scratch(asc.TPipe(), 32768)
    for _ in range(64):
        asc.add(data[16384:], data, data[8192 + 64 * fixed :], 8000)  # bank-conflict


@asc.jit
def body_and_tail(x: asc.GlobalAddress, y: asc.GlobalAddress, fixed: asc.ConstExpr[int]):
    data = scratch(asc.TPipe(), 32768)
    for _ in range(256):
        if fixed:
            asc.abs(data[16384:], data, 64 * 32 + 8)
        else:
            asc.abs(data[16384:], data, 64, 32, asc.UnaryRepeatParams())
            asc.abs(data[16384 + 2048 :], data[2048:], 8, 1, asc.UnaryRepeatParams())  # body-and-tail


@asc.jit
def repeated_mask(x: asc.GlobalAddress, y: asc.GlobalAddress, fixed: asc.ConstExpr[int]):
    data = scratch(asc.TPipe(), 32768)
    asc.set_vector_mask(64, asc.float32, asc.MaskMode.NORMAL)
    for _ in range(256):
        if fixed:
            asc.abs(data[16384:], data, 64, 4, asc.UnaryRepeatParams(), is_set_mask=False)
        else:
            asc.abs(data[16384:], data, 256)  # repeated-mask


@asc.jit
def shared_lines(x: asc.GlobalAddress, y: asc.GlobalAddress, fixed: asc.ConstExpr[int]):
    data = scratch(asc.TPipe(), 4096)
    asc.set_atomic_add(asc.float32)
    for turn in range(TILES):
        tile = (turn + fixed * asc.get_block_idx()) % TILES
        asc.data_copy(in_gm(y + tile * 4096), data, 4096)  # shared-lines
    asc.set_atomic_none()


@asc.jit
def large_reduction(x: asc.GlobalAddress, y: asc.GlobalAddress):
    data = scratch(asc.TPipe(), 32768)
    for _ in range(16):
        asc.reduce_sum(data[32000:], data, data[16384:], 16384)  # large-reduction


@asc.jit
def uneven_cores(x: asc.GlobalAddress, y: asc.GlobalAddress):
    data = scratch(asc.TPipe(), 4096)
    for tile in range(48 if asc.get_block_idx() == 0 else 2):
        asc.data_copy(data, in_gm(x + tile * 4096), 4096)  # uneven-cores
        hand_over(asc.HardEvent.MTE2_V)
        asc.abs(data, data, 4096)
        hand_over(asc.HardEvent.V_MTE2)
