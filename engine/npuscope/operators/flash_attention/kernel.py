"""y = softmax(scale * q @ k.T) @ v for each head, without ever holding a whole row of scores.

A task is `tile_q` queries of one head, and a step takes `tile_kv` of its keys through four stages:

    early  Cube core     scores = q @ k.T
           vector cores  weights = exp(scale * scores - top)
    late   Cube core     values = weights @ v
           vector cores  total = total * decay + values

`top` is each row's largest score so far. When it rises, all that was summed before is too large by one
factor, which `decay` takes out. A task's last step divides the total by the sum of its weights.

The two vector cores take half of the rows each. The 910B has no path between them and the Cube core, so each
stage leaves its result in a workspace in GM, and sets a flag. The early stages run `lookahead` steps
ahead of the late ones, so neither kind of core waits for the step that the other has only just begun.
"""

import math

from npuscope import asc

CALC = asc.TPosition.VECCALC
SIDE = 16  # rows of a fractal
LANES = 64  # float32 values in one repeat
OPERAND = 32768  # bytes of a matrix in L1, L0A or L0B
STRIP = 8192  # scores that a vector core works on at a time
MOST_ROWS = 64  # of one vector core

WITHIN_BLOCK = 2  # the mode of a flag between a Cube core and both its vector cores
SCORES_READY, WEIGHTS_READY, VALUES_READY = 0, 1, 2
SUBTRACT, MULTIPLY, DIVIDE = 0, 1, 2


@asc.jit(kernel_type=asc.runtime.config.KernelType.MIX_AIC_1_2)
def flash_attention(
    q: asc.GlobalAddress,
    k: asc.GlobalAddress,
    v: asc.GlobalAddress,
    y: asc.GlobalAddress,
    scores_workspace: asc.GlobalAddress,
    weights_workspace: asc.GlobalAddress,
    values_workspace: asc.GlobalAddress,
    scale: float,
    batch: int,
    length: int,
    kv_length: int,
    heads: int,
    kv_heads: int,
    head_dim: int,
    q_pitch: int,
    head_pitch: int,
    tile_q: int,
    tile_kv: int,
    chunk: int,
    causal: asc.ConstExpr[bool],
    lookahead: asc.ConstExpr[int],
) -> None:
    q_gm, k_gm, v_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    scores_gm, weights_gm, values_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    q_gm.set_global_buffer(q)
    k_gm.set_global_buffer(k)
    v_gm.set_global_buffer(v)
    y_gm.set_global_buffer(y)
    scores_gm.set_global_buffer(scores_workspace)
    weights_gm.set_global_buffer(weights_workspace)
    values_gm.set_global_buffer(values_workspace)
    slots, wide, kv_pitch = lookahead + 1, round_up(head_dim, SIDE), kv_heads * head_dim

    # Both kinds of core set up every buffer, and each then uses those in its own memories.
    pipe = asc.TPipe()
    l1, l0c = asc.TQue(asc.TPosition.A1, 1), asc.TQue(asc.TPosition.CO1, 1)
    l0a, l0b = asc.TQue(asc.TPosition.A2, 1), asc.TQue(asc.TPosition.B2, 1)
    pipe.init_buffer(l1, 8, OPERAND)
    pipe.init_buffer(l0a, 2, OPERAND)
    pipe.init_buffer(l0b, 2, OPERAND)
    pipe.init_buffer(l0c, 2, 2 * OPERAND)
    loaded, computed = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(loaded, 2, 4 * STRIP)
    pipe.init_buffer(computed, 2, 2 * STRIP)
    total_buf, ahead_buf, work_buf, tally_buf = asc.TBuf(CALC), asc.TBuf(CALC), asc.TBuf(CALC), asc.TBuf(CALC)
    total, ahead_by = floats(pipe, total_buf, STRIP), floats(pipe, ahead_buf, MOST_ROWS * LANES)
    work, tallies = floats(pipe, work_buf, STRIP // 8), floats(pipe, tally_buf, (3 + 2 * slots) * MOST_ROWS)
    # A number for each row. A step's decay and the sum of its weights wait in a slot for its late stage.
    top, new_top, weight_sum = tallies, tallies[MOST_ROWS:], tallies[2 * MOST_ROWS :]
    decays, step_sums = tallies[3 * MOST_ROWS :], tallies[(3 + slots) * MOST_ROWS :]
    if asc.ascend_is_aic():
        asc.set_load_data_repeat(asc.LoadDataRepeatParam(1, 0, 0))
    else:
        count_ahead(ahead_by, causal, asc.ceildiv(tile_q, 2))

    block, blocks = asc.get_block_idx() // asc.get_task_ratio(), asc.get_block_num()
    side = asc.number(asc.get_sub_block_idx(), asc.int32)
    tiles = asc.ceildiv(length, tile_q)
    tasks = tiles * batch * heads
    # The task and the first key of the next step: for the early stages, and for the late ones.
    next_task, next_key = asc.array(asc.int32, 2), asc.array(asc.int32, [0, 0])
    next_task[0] = block
    next_task[1] = block
    turn = asc.number(0, asc.int32)
    while next_task[1] < tasks:
        for late in asc.static_range(2):
            task, key, step = next_task[late], next_key[late], turn - late * lookahead
            if task < tasks and step >= 0:
                # Under a causal mask the last queries take longest. So they come first, and the tasks are
                # dealt out to the blocks to and fro.
                first = (tiles - 1 - task // (batch * heads)) * tile_q
                sequence, head, rows = task // heads % batch, task % heads, least(tile_q, length - first)
                last_seen = first + kv_length - length if causal else kv_length - 1
                keys = last_seen + rows if causal else kv_length
                columns, is_last = least(tile_kv, keys - key), key + tile_kv >= keys
                next_task[late] = 2 * blocks * (task // blocks + 1) - 1 - task if is_last else task
                next_key[late] = 0 if is_last else key + tile_kv

                q_at = offset(sequence * length, heads * head_dim, head * head_pitch)
                q_at += offset(first, q_pitch, 0)
                kv_at = offset(sequence * kv_length + key, kv_pitch, head // (heads // kv_heads) * head_dim)
                slot, pitch = step % slots, round_up(columns, LANES)
                place = (block * slots + slot) * tile_q
                scores, weights = scores_gm[place * tile_kv :], weights_gm[place * tile_kv :]
                values = values_gm[place * wide :]

                if asc.ascend_is_aic():
                    if late == 0:
                        load_left(l0a, l1, q_gm[q_at:], rows, head_dim, q_pitch)
                        find_scores(scores, k_gm[kv_at:], l1, l0a, l0b, l0c,
                                    rows, columns, head_dim, kv_pitch, chunk)  # fmt: skip
                        asc.cross_core_set_flag(SCORES_READY, WITHIN_BLOCK, asc.PipeID.PIPE_FIX)
                    else:
                        asc.cross_core_wait_flag(WEIGHTS_READY, WITHIN_BLOCK, asc.PipeID.PIPE_MTE2)
                        find_values(values, weights, v_gm[kv_at:], l1, l0a, l0b, l0c,
                                    rows, columns, head_dim, kv_pitch, chunk)  # fmt: skip
                        asc.cross_core_set_flag(VALUES_READY, WITHIN_BLOCK, asc.PipeID.PIPE_FIX)
                else:
                    skipped = side * asc.ceildiv(rows, 2)
                    own = least(asc.ceildiv(rows, 2), rows - skipped)
                    decay, step_sum = decays[slot * MOST_ROWS :], step_sums[slot * MOST_ROWS :]
                    if late == 0:
                        asc.cross_core_wait_flag(SCORES_READY, WITHIN_BLOCK, asc.PipeID.PIPE_MTE2)
                        if key == 0:
                            asc.duplicate(top, -math.inf, MOST_ROWS)
                        for row in range(0, own, STRIP // pitch // 8 * 8):
                            count, at = least(STRIP // pitch // 8 * 8, own - row), skipped + row
                            strip = load(loaded, scores[at * pitch :], count * pitch)
                            hide(strip, ahead_by, work, count, pitch, last_seen - key + (at if causal else 0))
                            weigh(strip, scale, top[row:], new_top[row:], step_sum[row:], work, count, pitch)
                            store(weights[at * pitch :], computed, strip, count, pitch, pitch, pitch)
                            loaded.free_tensor(strip)
                        asc.cross_core_set_flag(WEIGHTS_READY, WITHIN_BLOCK, asc.PipeID.PIPE_MTE3)
                        if own > 0:
                            raise_top(top, new_top, decay, own)
                    else:
                        asc.cross_core_wait_flag(VALUES_READY, WITHIN_BLOCK, asc.PipeID.PIPE_MTE2)
                        if own > 0:
                            strip = load(loaded, values[skipped * wide :], own * wide)
                            add_step(total, weight_sum, strip, step_sum, decay, work, own, wide, key == 0)
                            loaded.free_tensor(strip)
                            if is_last:
                                by_row(DIVIDE, total, weight_sum, work, own, wide)
                                target = y_gm[q_at + offset(skipped, q_pitch, 0) :]
                                store(target, computed, total, own, head_dim, wide, q_pitch)
        turn += 1


# The Cube core. It rounds each matrix up to whole fractals, and what that adds is junk.


@asc.jit
def find_scores(
    scores: asc.GlobalTensor, k: asc.GlobalTensor,
    l1: asc.TQue, l0a: asc.TQue, l0b: asc.TQue, l0c: asc.TQue,
    rows: int, columns: int, head_dim: int, kv_pitch: int, chunk: int,
) -> None:  # fmt: skip
    """The queries stay in L0A while the keys go by."""
    queries = l0a.deque(k.dtype)
    for start in range(0, columns, chunk):
        count = least(chunk, columns - start)
        load_keys(l0b, l1, k[start * kv_pitch :], count, head_dim, kv_pitch)
        sums = l0c.alloc_tensor(asc.float32)
        multiply(sums, queries, l0b, rows, head_dim, count, True)
        store_sums(scores[start:], l0c, sums, rows, count, round_up(columns, LANES))
    l0a.free_tensor(queries)


@asc.jit
def find_values(
    values: asc.GlobalTensor, weights: asc.GlobalTensor, v: asc.GlobalTensor,
    l1: asc.TQue, l0a: asc.TQue, l0b: asc.TQue, l0c: asc.TQue,
    rows: int, columns: int, head_dim: int, kv_pitch: int, chunk: int,
) -> None:  # fmt: skip
    """The sums stay in L0C while the weights and v go by."""
    sums = l0c.alloc_tensor(asc.float32)
    for start in range(0, columns, chunk):
        count = least(chunk, columns - start)
        load_values(l0b, l1, v[start * kv_pitch :], count, head_dim, kv_pitch)
        load_left(l0a, l1, weights[start:], rows, count, round_up(columns, LANES))
        part = l0a.deque(v.dtype)
        multiply(sums, part, l0b, rows, count, head_dim, start == 0)
        l0a.free_tensor(part)
    store_sums(values, l0c, sums, rows, head_dim, round_up(head_dim, SIDE))


@asc.jit
def to_l1(queue: asc.TQue, source: asc.GlobalTensor, rows: int, columns: int, pitch: int) -> asc.LocalTensor:
    matrix = queue.alloc_tensor(source.dtype)
    asc.data_copy(matrix, source, asc.Nd2NzParams(1, rows, columns, 0, pitch, round_up(rows, SIDE), 1, 0))
    queue.enque(matrix)
    return queue.deque(source.dtype)


@asc.jit
def load_left(
    l0a: asc.TQue, l1: asc.TQue, source: asc.GlobalTensor, rows: int, columns: int, pitch: int
) -> None:
    """The 3D load orders the fractals as the chip wants: ZZ, or on the 950 NZ."""
    matrix, tile = to_l1(l1, source, rows, columns, pitch), l0a.alloc_tensor(source.dtype)
    high, wide = round_up(rows, SIDE), round_up(columns, SIDE)
    whole = asc.LoadData3DParamsV2(l1_w=high, channel_size=wide, m_extension=high, k_extension=wide)
    asc.load_data(tile, matrix, whole)
    l0a.enque(tile)
    l1.free_tensor(matrix)


@asc.jit
def load_keys(
    l0b: asc.TQue, l1: asc.TQue, source: asc.GlobalTensor, rows: int, columns: int, pitch: int
) -> None:
    """L0B holds its matrix transposed, so k.T goes there as it lies."""
    matrix, tile = to_l1(l1, source, rows, columns, pitch), l0b.alloc_tensor(source.dtype)
    fractals = asc.ceildiv(rows, SIDE) * asc.ceildiv(columns, SIDE)
    asc.load_data(tile, matrix, asc.LoadData2DParams(0, fractals, 1))
    l0b.enque(tile)
    l1.free_tensor(matrix)


@asc.jit
def load_values(
    l0b: asc.TQue, l1: asc.TQue, source: asc.GlobalTensor, rows: int, columns: int, pitch: int
) -> None:
    matrix, tile = to_l1(l1, source, rows, columns, pitch), l0b.alloc_tensor(source.dtype)
    high, wide = round_up(rows, SIDE), round_up(columns, SIDE)
    whole = asc.LoadData3DParamsV2(
        l1_w=high, channel_size=wide, m_extension=high, k_extension=wide, en_transpose=True
    )
    asc.load_data(tile, matrix, whole)
    l0b.enque(tile)
    l1.free_tensor(matrix)


@asc.jit
def multiply(
    sums: asc.LocalTensor, left: asc.LocalTensor, l0b: asc.TQue, m: int, k: int, n: int, afresh: bool
) -> None:
    right, high, wide = l0b.deque(left.dtype), round_up(m, SIDE), round_up(n, SIDE)
    if high * wide < 10 * SIDE * SIDE:
        # So small a product may still be on its way to L0C when the next one reads it.
        asc.pipe_barrier(asc.PipeID.PIPE_M)
    product = asc.MmadParams(high, wide, k, unit_flag=0, cmatrix_source=False, cmatrix_init_val=afresh)
    asc.mmad(sums, left, right, product)
    l0b.free_tensor(right)


@asc.jit
def store_sums(
    target: asc.GlobalTensor, l0c: asc.TQue, sums: asc.LocalTensor, rows: int, columns: int, pitch: int
) -> None:
    l0c.enque(sums)
    sums = l0c.deque(asc.float32)
    asc.fixpipe(
        target, sums, asc.FixpipeParamsV220(round_up(columns, SIDE), rows, round_up(rows, SIDE), pitch)
    )
    l0c.free_tensor(sums)


# The vector cores. A strided call takes 64 columns of every row: one repeat for each.


@asc.jit
def count_ahead(table: asc.LocalTensor, causal: asc.ConstExpr[bool], rows: int) -> None:
    """How far each column is ahead of the last that its row may see, if the first row sees only column 0."""
    for column in range(8):
        table.set_value(column, asc.number(column, asc.float32))
    for doubling in asc.static_range(3):
        asc.adds(table[8 << doubling :], table, 8.0 * 2**doubling, 8 << doubling)
    for doubling in asc.static_range(6):
        filled = 1 << doubling
        if filled < rows:
            asc.adds(table[filled * LANES :], table, 0.0 - filled if causal else 0.0, filled * LANES)


@asc.jit
def hide(
    scores: asc.LocalTensor,
    ahead_by: asc.LocalTensor,
    work: asc.LocalTensor,
    rows: int,
    pitch: int,
    limit: int,
) -> None:
    """Make -inf of later keys, and of the junk past the last. The first row sees columns up to `limit`."""
    seen, apart = work.reinterpret_cast(asc.uint8), pitch // 8
    for column in range(0 if limit < 0 else (limit + 1) // LANES * LANES, pitch, LANES):
        part, ahead = scores[column:], asc.number(limit - column, asc.float32)
        asc.compare_scalar(seen, ahead_by, ahead, asc.CMPMODE.LE, rows * LANES)
        strides = asc.BinaryRepeatParams(1, 1, 1, apart, apart, 8)
        asc.select(part, seen, part, -math.inf, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, LANES, rows, strides)


@asc.jit
def weigh(
    scores: asc.LocalTensor, scale: float, top: asc.LocalTensor, new_top: asc.LocalTensor,
    sums: asc.LocalTensor, work: asc.LocalTensor, rows: int, pitch: int,
) -> None:  # fmt: skip
    """Turn scores into weights. Reducing a whole repeat is slow, so each block of 8 is reduced first."""
    repeats, blocks = rows * pitch // LANES, pitch // 8
    asc.muls(scores, scores, scale, rows * pitch)
    asc.block_reduce_max(work, scores, repeats, LANES, 1, 1, 8)
    asc.whole_reduce_max(new_top, work, blocks, rows, 1, 1, blocks // 8, asc.ReduceOrder.ORDER_ONLY_VALUE)
    asc.max(new_top, new_top, top, rows)
    by_row(SUBTRACT, scores, new_top, work, rows, pitch)
    asc.exp(scores, scores, rows * pitch)
    asc.block_reduce_sum(work, scores, repeats, LANES, 1, 1, 8)
    asc.whole_reduce_sum(sums, work, blocks, rows, 1, 1, blocks // 8)


@asc.jit
def raise_top(top: asc.LocalTensor, new_top: asc.LocalTensor, decay: asc.LocalTensor, rows: int) -> None:
    asc.sub(decay, top, new_top, rows)
    asc.exp(decay, decay, rows)
    asc.muls(top, new_top, 1.0, rows)


@asc.jit
def add_step(
    total: asc.LocalTensor, weight_sum: asc.LocalTensor, values: asc.LocalTensor, step_sum: asc.LocalTensor,
    decay: asc.LocalTensor, work: asc.LocalTensor, rows: int, pitch: int, is_first: bool,
) -> None:  # fmt: skip
    if is_first:
        asc.muls(total, values, 1.0, rows * pitch)
        asc.muls(weight_sum, step_sum, 1.0, rows)
    else:
        by_row(MULTIPLY, total, decay, work, rows, pitch)
        asc.add(total, total, values, rows * pitch)
        asc.fused_mul_add(weight_sum, decay, step_sum, rows)


@asc.jit
def by_row(
    operation: int, values: asc.LocalTensor, per_row: asc.LocalTensor, work: asc.LocalTensor,
    rows: int, pitch: int,
) -> None:  # fmt: skip
    """brcb gives each row a block of its own number, which a block stride of 0 repeats along the row."""
    asc.brcb(work, per_row, asc.ceildiv(rows, 8), asc.BrcbRepeatParams(1, 8))
    strides = asc.BinaryRepeatParams(1, 1, 0, pitch // 8, pitch // 8, 1)
    for column in range(0, pitch, LANES):
        part, lanes = values[column:], least(LANES, pitch - column)
        if operation == SUBTRACT:
            asc.sub(part, part, work, lanes, rows, strides)
        elif operation == MULTIPLY:
            asc.mul(part, part, work, lanes, rows, strides)
        else:
            asc.div(part, part, work, lanes, rows, strides)


@asc.jit
def load(queue: asc.TQue, source: asc.GlobalTensor, count: int) -> asc.LocalTensor:
    strip = queue.alloc_tensor(asc.float32)
    asc.data_copy(strip, source, count)
    queue.enque(strip)
    return queue.deque(asc.float32)


@asc.jit
def store(
    target: asc.GlobalTensor, queue: asc.TQue, values: asc.LocalTensor,
    rows: int, columns: int, pitch: int, target_pitch: int,
) -> None:  # fmt: skip
    """Round rows of float32, which lie `pitch` apart, to the target's 16 bits."""
    strip = queue.alloc_tensor(target.dtype)
    asc.cast(strip, values, asc.RoundMode.CAST_RINT, rows * pitch)
    queue.enque(strip)
    strip = queue.deque(target.dtype)
    bursts = asc.DataCopyExtParams(rows, 2 * columns, 0, 2 * (target_pitch - columns), 0)
    asc.data_copy_pad(target, strip, bursts)
    queue.free_tensor(strip)


@asc.jit
def floats(pipe: asc.TPipe, buffer: asc.TBuf, count: int) -> asc.LocalTensor:
    pipe.init_buffer(buffer, 4 * count)
    return buffer.get(asc.float32)


# Both kinds of core.


@asc.jit
def offset(row: int, pitch: int, column: int) -> int:
    return asc.number(row, asc.int64) * pitch + column


@asc.jit
def round_up(count: int, step: int) -> int:
    return asc.ceildiv(count, step) * step


@asc.jit
def least(first: int, second: int) -> int:
    return first if first < second else second
