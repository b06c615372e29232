"""Kernels that end badly or use flags oddly. Tests load this file as kernel source."""

from npuscope import asc


@asc.jit
def copy_tiles(x: asc.GlobalAddress, tiles: int):
    pipe, queue, source = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 2), asc.GlobalTensor()
    pipe.init_buffer(queue, 2, 256)
    source.set_global_buffer(x)
    for tile in range(tiles):
        local = queue.alloc_tensor(asc.float32)
        asc.data_copy(local, source[tile * 64 :], 64)
        queue.enque(local)
        local = queue.deque(asc.float32)
        asc.muls(local, local, 2.0, 64)
        queue.free_tensor(local)


@asc.jit
def overrunning(x: asc.GlobalAddress, tiles: int):
    copy_tiles(x, tiles + asc.get_block_idx())


@asc.jit
def stuck(x: asc.GlobalAddress, tiles: int):
    copy_tiles(x, tiles)
    asc.wait_flag(asc.HardEvent.MTE2_V, 5)
    asc.set_flag(asc.HardEvent.V_MTE3, 5)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


@asc.jit
def nothing(x: asc.GlobalAddress, tiles: int):
    pass


@asc.jit
def only_flags(x: asc.GlobalAddress, tiles: int):
    for _ in range(tiles):
        asc.set_flag(asc.HardEvent.S_V, 0)
        asc.wait_flag(asc.HardEvent.S_V, 0)
        asc.set_flag(asc.HardEvent.V_S, 1)
        asc.wait_flag(asc.HardEvent.V_S, 1)
    asc.set_flag(asc.HardEvent.S_V, 0)
