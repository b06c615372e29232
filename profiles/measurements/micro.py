"""Microbenchmarks, each of which exercises one part of the chip. Their results mean nothing."""

from npuscope import asc


@asc.jit
def global_tensor(address: asc.GlobalAddress):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@asc.jit
def at(dtype: asc.DataType, address: int, elements: int):
    return asc.LocalTensor(dtype, asc.TPosition.VECCALC, address, elements)


@asc.jit
def read_tile(local: asc.LocalTensor, source: asc.GlobalTensor, rows: int, columns: int, pitch: int):
    size = source.dtype.sizeof()
    bursts = asc.DataCopyExtParams(rows, columns * size, (pitch - columns) * size, 0)
    asc.data_copy_pad(local, source, bursts, asc.DataCopyPadExtParams(source.dtype))


@asc.jit(auto_sync=False)
def read_bands(
    x: asc.GlobalAddress,
    rows: int,
    columns: int,
    tile_rows: asc.ConstExpr[int],
    tile_columns: asc.ConstExpr[int],
    walks: int = 1,
    slices: int = 1,
):
    """Each core reads its band of rows `walks` times, one slice of the columns after another."""
    source, local = global_tensor(x), at(x.dtype, 0, tile_rows * tile_columns)
    band, width = rows // asc.get_block_num(), columns // slices
    first = asc.get_block_idx() * band
    for left in range(0, columns, width):
        for _ in range(walks):
            for row in range(first, first + band, tile_rows):
                for column in range(left, left + width, tile_columns):
                    wide = min(tile_columns, columns - column)
                    read_tile(local, source[row * columns + column :], tile_rows, wide, columns)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


@asc.jit(auto_sync=False)
def read_all(x: asc.GlobalAddress, rotate: asc.ConstExpr[bool]):
    """Every core reads every band of 128 × 512, past L2. With `rotate`, each starts at its own."""
    source, local, bands = global_tensor(x), at(x.dtype, 0, 128 * 64), asc.get_block_num()
    source.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    for step in range(bands):
        band = (step + asc.get_block_idx()) % bands if rotate else step
        for column in range(0, 512, 64):
            read_tile(local, source[band * 128 * 512 + column :], 128, 64, 512)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


@asc.jit(auto_sync=False)
def copy_stream(x: asc.GlobalAddress, y: asc.GlobalAddress, copies: int):
    """Reads and writes of 32,768 elements, each behind a barrier on its own pipe."""
    source, target, local = global_tensor(x), global_tensor(y), at(x.dtype, 0, 32768)
    for start in range(0, copies * 32768, 32768):
        asc.data_copy(local, source[start:], 32768)
        asc.pipe_barrier(asc.PipeID.PIPE_MTE2)
        asc.data_copy(target[start:], local, 32768)
        asc.pipe_barrier(asc.PipeID.PIPE_MTE3)


@asc.jit(auto_sync=False)
def bank_add(src0: int, src1: int, dst: int, src0_block: int = 1, src0_repeat: int = 8):
    """A thousand float32 Adds of 64 repeats, at the given UB addresses."""
    x, y, z = at(asc.float32, src0, 4096), at(asc.float32, src1, 4096), at(asc.float32, dst, 4096)
    strides = asc.BinaryRepeatParams(1, src0_block, 1, 8, src0_repeat, 8)
    for _ in range(1000):
        asc.add(z, x, y, 64, 64, strides)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


@asc.jit(auto_sync=False)
def vector_loop(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, op: asc.ConstExpr[str]):
    """Ten thousand count-mode calls on 256 elements, or as many rounds of four transcendental ones."""
    a, b, c = at(x.dtype, 0, 256), at(x.dtype, 512, 256), at(x.dtype, 1024, 256)
    asc.data_copy(a, global_tensor(x), 256)
    if op != "transcendental":
        asc.data_copy(b, global_tensor(y), 256)
    for _ in range(10000):
        if op == "transcendental":
            asc.exp(b, a, 256)
            asc.ln(b, b, 256)
            asc.sqrt(b, b, 256)
            asc.rsqrt(b, b, 256)
        else:
            {"add": asc.add, "mul": asc.mul, "max": asc.max, "min": asc.min}[op](c, a, b, 256)
    asc.data_copy(global_tensor(z), b if op == "transcendental" else c, 256)


@asc.jit
def scalar_chain(y: asc.GlobalAddress, steps: int):
    """Dependent multiply-then-add steps on the scalar pipe. From a constant, they would fold away."""
    value, local = asc.number(steps, asc.float32), at(y.dtype, 0, 8)
    for _ in range(steps):
        value = value * 0.999 + 0.001
    local.set_value(0, value)
    asc.data_copy(global_tensor(y), local, 8)


@asc.jit
def empty(function: asc.ConstExpr[bool] = False):
    """Nothing, or one vector function with nothing in it."""
    if function:
        with asc.reg.vector_function():
            pass
