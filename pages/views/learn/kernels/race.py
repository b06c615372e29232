"""y = 2x with no queues: `sync` picks what stands between a tile's load and its Add."""

from npuscope import asc

NOTHING, VECTOR_BARRIER, FLAG, FULL_BARRIER = 0, 1, 2, 3


@asc.jit
def race(x: asc.GlobalAddress, y: asc.GlobalAddress, length: int, tile: int, sync: int) -> None:
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x, length)
    y_gm.set_global_buffer(y, length)

    # Every tile has its own part of UB, so no load can overwrite an earlier tile.
    pipe = asc.TPipe()
    x_buffer = asc.TBuf(asc.TPosition.VECCALC)
    y_buffer = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(x_buffer, length * x.dtype.sizeof())
    pipe.init_buffer(y_buffer, length * y.dtype.sizeof())
    x_ub, y_ub = x_buffer.get(x.dtype), y_buffer.get(y.dtype)

    for at in range(0, length, tile):
        asc.data_copy(x_ub[at:], x_gm[at:], tile)
        if sync == VECTOR_BARRIER:
            asc.pipe_barrier(asc.PipeID.PIPE_V)
        elif sync == FLAG:
            asc.set_flag(asc.HardEvent.MTE2_V, 0)
            asc.wait_flag(asc.HardEvent.MTE2_V, 0)
        elif sync == FULL_BARRIER:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.add(y_ub[at:], x_ub[at:], x_ub[at:], tile)

        asc.set_flag(asc.HardEvent.V_MTE3, 0)
        asc.wait_flag(asc.HardEvent.V_MTE3, 0)
        asc.data_copy(y_gm[at:], y_ub[at:], tile)
