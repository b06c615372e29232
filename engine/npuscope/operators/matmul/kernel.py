"""y = x @ weight + bias on the Cube cores, which take the tiles of y in turn.

    GM --data_copy--> L1 --load_data--> L0A, L0B --mmad--> L0C --fixpipe--> GM
          MTE2              MTE1                   Cube           Fixpipe

A tile's sums stay in L0C while it goes along k. L1 takes a slab of x and one of the weights, `slab_k` deep,
and each mmad multiplies `tile_k` of that. With two buffers in every queue, the four pipes work at once.

The Cube works on fractals of 16 rows of 32 bytes, so a ragged tile is rounded up to those. The rows and
columns that this adds hold junk, which fixpipe leaves behind.
"""

from npuscope import asc

SIDE = 16  # rows of a fractal
BLOCK = 32
LONGEST_PITCH = 65535  # elements between rows that one copy to L1 can step over


@asc.jit(kernel_type=asc.runtime.config.KernelType.AIC_ONLY)
def matmul(
    x: asc.GlobalAddress,
    weight: asc.GlobalAddress,
    bias: asc.GlobalAddress,
    y: asc.GlobalAddress,
    m: int,
    k: int,
    n: int,
    tile_m: int,
    tile_n: int,
    tile_k: int,
    slab_k: int,
    band: int,
    buffer_num: asc.ConstExpr[int],
    sum_buffers: asc.ConstExpr[int],
    transpose_weight: asc.ConstExpr[bool],
    has_bias: asc.ConstExpr[bool],
) -> None:
    x_gm, weight_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    weight_gm.set_global_buffer(weight)
    y_gm.set_global_buffer(y)

    pipe, size = asc.TPipe(), x.dtype.sizeof()
    x_l1, weight_l1 = asc.TQue(asc.TPosition.A1, 1), asc.TQue(asc.TPosition.B1, 1)
    l0a, l0b = asc.TQue(asc.TPosition.A2, 1), asc.TQue(asc.TPosition.B2, 1)
    l0c = asc.TQue(asc.TPosition.CO1, 1)
    pipe.init_buffer(x_l1, buffer_num, tile_m * slab_k * size)
    pipe.init_buffer(weight_l1, buffer_num, slab_k * tile_n * size)
    pipe.init_buffer(l0a, buffer_num, tile_m * tile_k * size)
    pipe.init_buffer(l0b, buffer_num, tile_k * tile_n * size)
    pipe.init_buffer(l0c, sum_buffers, tile_m * tile_n * 4)
    if has_bias:
        bias_gm = asc.GlobalTensor()
        bias_gm.set_global_buffer(bias)
        bias_l1, bias_table = asc.TQue(asc.TPosition.C1, 1), asc.TQue(asc.TPosition.C2, 1)
        pipe.init_buffer(bias_l1, 1, round_up(tile_n, BLOCK) * bias.dtype.sizeof())
        pipe.init_buffer(bias_table, 1, round_up(tile_n, BLOCK) * 4)
    asc.set_load_data_repeat(asc.LoadDataRepeatParam(1, 0, 0))

    down, across = asc.ceildiv(m, tile_m), asc.ceildiv(n, tile_n)
    for tile in range(asc.get_block_idx(), down * across, asc.get_block_num()):
        # Tiles are numbered down the columns of a band, so cores that run together share their reads in L2.
        first, within = tile // (band * across) * band, tile % (band * across)
        height = least(band, down - first)
        top, left = (first + within % height) * tile_m, within // height * tile_n
        rows, columns = least(tile_m, m - top), least(tile_n, n - left)
        high, wide = round_up(rows, SIDE), round_up(columns, SIDE)

        if has_bias:
            load_bias(bias_table, bias_l1, bias_gm[left:], columns)
        sums = l0c.alloc_tensor(asc.float32)
        for slab in range(0, k, slab_k):
            depth = least(slab_k, k - slab)
            x_slab = x_l1.alloc_tensor(x.dtype)
            load_l1(x_slab, x_gm[offset(top, k, slab) :], rows, depth, k)
            x_l1.enque(x_slab)
            weight_slab = weight_l1.alloc_tensor(x.dtype)
            if transpose_weight:
                load_l1(weight_slab, weight_gm[offset(left, k, slab) :], columns, depth, k)
            else:
                load_l1(weight_slab, weight_gm[offset(slab, n, left) :], depth, columns, n)
            weight_l1.enque(weight_slab)

            x_slab, weight_slab = x_l1.deque(x.dtype), weight_l1.deque(x.dtype)
            for start in range(0, depth, tile_k):
                step = least(tile_k, depth - start)
                load_left(l0a, x_slab, high, start, step)
                if transpose_weight:
                    load_right_as_it_lies(l0b, weight_slab, wide, start, step)
                else:
                    load_right(l0b, weight_slab, round_up(depth, SIDE), wide, start, step)

                a, b = l0a.deque(x.dtype), l0b.deque(x.dtype)
                product = asc.MmadParams(
                    high, wide, step, unit_flag=0, cmatrix_source=False, cmatrix_init_val=False
                )
                if slab + start > 0:
                    if high * wide < 10 * SIDE * SIDE:
                        # So small a product may still be on its way to L0C when the next one reads it.
                        asc.pipe_barrier(asc.PipeID.PIPE_M)
                    asc.mmad(sums, a, b, product)
                elif has_bias:
                    table = bias_table.deque(asc.float32)
                    asc.mmad(sums, a, b, table, product)
                    bias_table.free_tensor(table)
                else:
                    afresh = asc.MmadParams(
                        high, wide, step, unit_flag=0, cmatrix_source=False, cmatrix_init_val=True
                    )
                    asc.mmad(sums, a, b, afresh)
                l0a.free_tensor(a)
                l0b.free_tensor(b)
            x_l1.free_tensor(x_slab)
            weight_l1.free_tensor(weight_slab)
        l0c.enque(sums)
        store(y_gm[offset(top, n, left) :], l0c, rows, columns, n)


@asc.jit
def load_l1(slab: asc.LocalTensor, source: asc.GlobalTensor, rows: int, columns: int, pitch: int) -> None:
    """Rows in GM become columns of fractals in L1: the format NZ."""
    high = round_up(rows, SIDE)
    if pitch <= LONGEST_PITCH:
        asc.data_copy(slab, source, asc.Nd2NzParams(1, rows, columns, 0, pitch, high, 1, 0))
    else:
        one_row = asc.Nd2NzParams(1, 1, columns, 0, columns, high, 1, 0)
        for row in range(rows):
            target = slab[row * (BLOCK // source.dtype.sizeof()) :]
            asc.data_copy(target, source[offset(row, pitch, 0) :], one_row)


@asc.jit
def load_left(queue: asc.TQue, slab: asc.LocalTensor, high: int, start: int, step: int) -> None:
    """`step` columns of a slab. The 3D load orders the fractals as the chip wants: ZZ, or on the 950 NZ."""
    tile, deep = queue.alloc_tensor(slab.dtype), round_up(step, BLOCK // slab.dtype.sizeof())
    part = asc.LoadData3DParamsV2(l1_w=high, channel_size=deep, m_extension=high, k_extension=deep)
    asc.load_data(tile, slab[start * high :], part)
    queue.enque(tile)


@asc.jit
def load_right(queue: asc.TQue, slab: asc.LocalTensor, high: int, wide: int, start: int, step: int) -> None:
    """`step` rows of a slab. L0B holds the format ZN, in which each fractal is transposed."""
    tile = queue.alloc_tensor(slab.dtype)
    part = asc.LoadData3DParamsV2(
        l1_w=high,
        channel_size=wide,
        m_start_pt=start,
        m_extension=round_up(step, SIDE),
        k_extension=wide,
        en_transpose=True,
    )
    asc.load_data(tile, slab, part)
    queue.enque(tile)


@asc.jit
def load_right_as_it_lies(queue: asc.TQue, slab: asc.LocalTensor, wide: int, start: int, step: int) -> None:
    """The NZ of transposed weights is already the ZN of the weights."""
    tile = queue.alloc_tensor(slab.dtype)
    fractals = wide // SIDE * asc.ceildiv(step, BLOCK // slab.dtype.sizeof())
    asc.load_data(tile, slab[start * wide :], asc.LoadData2DParams(0, fractals, 1))
    queue.enque(tile)


@asc.jit
def load_bias(table_queue: asc.TQue, queue: asc.TQue, source: asc.GlobalTensor, columns: int) -> None:
    """By way of L1 to the bias table, which holds float32."""
    row = queue.alloc_tensor(source.dtype)
    asc.data_copy(row, source, asc.Nd2NzParams(1, 1, columns, 0, columns, 1, 1, 0))
    queue.enque(row)
    row, table = queue.deque(source.dtype), table_queue.alloc_tensor(asc.float32)
    asc.data_copy(table, row, round_up(columns, BLOCK))
    table_queue.enque(table)
    queue.free_tensor(row)


@asc.jit
def store(target: asc.GlobalTensor, queue: asc.TQue, rows: int, columns: int, pitch: int) -> None:
    """Fixpipe rounds the sums, and turns their fractals back into rows."""
    if target.dtype == asc.float32:
        rounding = asc.QuantModes.NoQuant
    elif target.dtype == asc.float16:
        rounding = asc.QuantModes.F322F16
    else:
        rounding = asc.QuantModes.F322BF16
    sums = queue.deque(asc.float32)
    asc.fixpipe(target, sums, asc.FixpipeParamsV220(columns, rows, round_up(rows, SIDE), pitch, rounding))
    queue.free_tensor(sums)


@asc.jit
def offset(row: int, pitch: int, column: int) -> int:
    return asc.number(row, asc.int64) * pitch + column


@asc.jit
def round_up(count: int, step: int) -> int:
    return asc.ceildiv(count, step) * step


@asc.jit
def least(first: int, second: int) -> int:
    return first if first < second else second
