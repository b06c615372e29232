"""Each core scales its slab of x and adds it, atomically, to a slab of y that it shares with others."""

from npuscope import asc, tileop


class Shape(asc.Struct):
    n0 = asc.Field(asc.int64, 0)
    n1 = asc.Field(asc.int64, 0)
    n2 = asc.Field(asc.int64, 0)
    rows = asc.Field(asc.int64, 0)
    columns = asc.Field(asc.int64, 0)


class Tiling(asc.Struct):
    coreNum = asc.Field(asc.int64)
    coresPerSlab = asc.Field(asc.int64)
    slabSize = asc.Field(asc.int64)
    slabShape = asc.StructField(Shape)
    lastSlabShape = asc.StructField(Shape)
    tileRows = asc.Field(asc.int64)


@asc.jit
def scatter_add(x: asc.GlobalAddress, y: asc.GlobalAddress, tiling: Tiling, alpha: float) -> None:
    core = asc.number(asc.get_block_idx(), asc.int64)
    slab = tiling.lastSlabShape if core == tiling.coreNum - 1 else tiling.slabShape
    shape = (slab.n0, slab.n1, slab.n2, slab.rows, slab.columns)
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + core * tiling.slabSize)
    y_gm.set_global_buffer(y + core // tiling.coresPerSlab * tiling.slabSize)

    # The chip has no bfloat16 or int8 arithmetic, so those are scaled in a wider type.
    dtype = x.dtype
    work = asc.float32 if dtype == asc.bfloat16 else asc.float16 if dtype == asc.int8 else dtype

    # A tile is a window of the last two axes, and each of its rows is one vector repeat.
    lanes = tileop.REPEAT_BYTE // work.sizeof()
    pipe = asc.TPipe()
    x_queue = asc.TQue(asc.TPosition.VECIN, 2)
    y_queue = asc.TQue(asc.TPosition.VECOUT, 2)
    pipe.init_buffer(x_queue, 2, tiling.tileRows * lanes * dtype.sizeof())
    pipe.init_buffer(y_queue, 2, tiling.tileRows * lanes * dtype.sizeof())
    wide_buffer = asc.TBuf(asc.TPosition.VECCALC)
    if work != dtype:
        pipe.init_buffer(wide_buffer, tiling.tileRows * tileop.REPEAT_BYTE)
    if dtype == asc.bfloat16:
        alpha = tileop.bf16_to_fp32(tileop.fp32_to_bf16_r(alpha))

    tileop.wait_pre_task()
    tileop.set_atomic_addition(dtype)
    for i in range(slab.n0):
        for j in range(slab.n1):
            for k in range(slab.n2):
                for row in range(0, slab.rows, tiling.tileRows):
                    for column in range(0, slab.columns, lanes):
                        at = tileop.calc_linear_offset(shape, (i, j, k, row, column))
                        rows = min(tiling.tileRows, slab.rows - row)
                        columns = min(lanes, slab.columns - column)
                        row_bytes, gap = columns * dtype.sizeof(), (slab.columns - columns) * dtype.sizeof()
                        load(x_queue, x_gm[at:], asc.DataCopyExtParams(rows, row_bytes, gap, 0))
                        scale(y_queue, x_queue, wide_buffer, dtype, work, alpha, rows, columns)
                        accumulate(y_gm[at:], y_queue, asc.DataCopyExtParams(rows, row_bytes, 0, gap))
    asc.set_atomic_none()
    asc.reset_mask()
    tileop.wait_task_fin()


@asc.jit
def load(x_queue: asc.TQue, window: asc.GlobalTensor, bursts: asc.DataCopyExtParams) -> None:
    tile = x_queue.alloc_tensor(window.dtype)
    asc.data_copy_pad(tile, window, bursts, asc.DataCopyPadExtParams(window.dtype))
    x_queue.enque(tile)


@asc.jit
def scale(
    y_queue: asc.TQue,
    x_queue: asc.TQue,
    wide_buffer: asc.TBuf,
    dtype: asc.DataType,
    work: asc.DataType,
    alpha: float,
    rows: int,
    columns: int,
) -> None:
    # set_continuous_mask(128) would enable only 64 lanes.
    if columns == 2 * tileop.MASK_LEN:
        asc.reset_mask()
    else:
        tileop.set_continuous_mask(columns)
    mask = asc.MASK_PLACEHOLDER
    pitch = (columns * dtype.sizeof() + tileop.BLOCK_SIZE - 1) // tileop.BLOCK_SIZE

    tile, scaled = x_queue.deque(dtype), y_queue.alloc_tensor(dtype)
    if work == dtype:
        asc.muls(scaled, tile, alpha, mask, rows, asc.UnaryRepeatParams(1, 1, pitch, pitch), False)
    else:
        wide = wide_buffer.get(work)
        exact = tileop.round_mode(tileop.CastMode.CAST_NONE)
        nearest = tileop.round_mode(tileop.CastMode.CAST_RINT)
        asc.cast(wide, tile, exact, mask, rows, asc.UnaryRepeatParams(1, 1, 8, pitch), False)
        asc.muls(wide, wide, alpha, mask, rows, asc.UnaryRepeatParams(1, 1, 8, 8), False)
        asc.cast(scaled, wide, nearest, mask, rows, asc.UnaryRepeatParams(1, 1, pitch, 8), False)
    y_queue.enque(scaled)
    x_queue.free_tensor(tile)


@asc.jit
def accumulate(window: asc.GlobalTensor, y_queue: asc.TQue, bursts: asc.DataCopyExtParams) -> None:
    scaled = y_queue.deque(window.dtype)
    asc.data_copy_pad(window, scaled, bursts)
    y_queue.free_tensor(scaled)
