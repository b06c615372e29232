"""Kernels whose traces use the side tables that the built-in operators leave empty."""

import asc


@asc.jit
def gm(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@asc.jit
def scratch(pipe, dtype, count):
    buffer = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(buf=buffer, len=count * dtype.sizeof())
    return buffer.get(dtype)


@asc.jit
def drain():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


@asc.jit
def gathering(x: asc.GlobalAddress, offsets: asc.GlobalAddress, y: asc.GlobalAddress):
    """Gathers from a buffer of which it loads only half, so junk reaches y."""
    pipe = asc.TPipe()
    values, places = scratch(pipe, x.dtype, 128), scratch(pipe, offsets.dtype, 64)
    found = scratch(pipe, x.dtype, 64)
    asc.data_copy(values, gm(x), 64)
    asc.data_copy(places, gm(offsets), 64)
    drain()
    asc.gather(found, values, places, 0, 64)
    drain()
    asc.data_copy(gm(y), found, 64)


@asc.jit
def polling(flag: asc.GlobalAddress, y: asc.GlobalAddress):
    if asc.get_block_idx() == 0:
        while gm(flag).get_value(0) == 0:
            pass
        gm(y).set_value(0, 7)
    else:
        gm(flag).set_value(0, 1)


@asc.jit
def overrunning(x: asc.GlobalAddress, y: asc.GlobalAddress):
    values = scratch(asc.TPipe(), x.dtype, 512)
    asc.data_copy(values, gm(x), 64)
    drain()
    asc.data_copy(gm(y), values, 512)


@asc.jit
def stuck(x: asc.GlobalAddress, y: asc.GlobalAddress):
    values = scratch(asc.TPipe(), x.dtype, 64)
    asc.data_copy(values, gm(x), 64)
    asc.wait_flag(asc.HardEvent.MTE2_MTE3, 0)
    asc.data_copy(gm(y), values, 64)


@asc.jit
def mixture(x: asc.GlobalAddress, y: asc.GlobalAddress):
    """One instruction for each of the machine's units. Half of `a` is never loaded."""
    pipe = asc.TPipe()
    a, b, c = scratch(pipe, x.dtype, 1024), scratch(pipe, x.dtype, 1024), scratch(pipe, x.dtype, 1024)
    bits = scratch(pipe, asc.uint16, 256)
    asc.data_copy_pad(a, gm(x), asc.DataCopyExtParams(2, 500, 12, 0, 0), asc.DataCopyPadExtParams(x.dtype))
    drain()
    asc.data_copy(b, a, 1024)
    asc.add(c, a, b, mask=100, repeat_times=3, repeat_params=asc.BinaryRepeatParams())
    asc.compare_scalar(bits.reinterpret_cast(asc.uint8), a, 3.0, asc.CMPMODE.EQ, 256)
    asc.select(c, bits, a, b, asc.SelMode.VSEL_TENSOR_TENSOR_MODE, 256)
    asc.gather_mask(b, a, bits, True, 256, asc.GatherMaskParams(1, 1, 8, 0))
    asc.cast(b.reinterpret_cast(asc.float32), c, asc.RoundMode.CAST_NONE, 100)
    asc.transpose(b, a)
    asc.brcb(c, a, 2, asc.BrcbRepeatParams(1, 8))
    asc.whole_reduce_max(b, c, 128, 2, 1, 1, 8)
    asc.reduce_sum(b[16:], a, c, 700)
    b.set_value(1, a.get_value(2))
    drain()
    asc.data_copy(gm(y), b, 256)
