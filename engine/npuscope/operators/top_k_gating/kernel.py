"""For each token's row of logits: its k best experts, best first, and their softmax weights.

Each of k rounds finds every row's largest logit, then the lowest expert that has it, and strikes that one
out. All rows of a tile go through a round together, one repeat a row, and the scalar pipe reads nothing.
"""

import math

from npuscope import asc

CALC = asc.TPosition.VECCALC
BLOCK = 32
LANES = 64  # float32 values in one repeat
HUGE = 1e38  # logits are clamped to this, so that they stay above a struck one and subtract without NaN


@asc.jit
def top_k_gating(
    logits: asc.GlobalAddress,
    weights: asc.GlobalAddress,
    experts: asc.GlobalAddress,
    top_k: int,
    renormalize: asc.ConstExpr[bool],
    total_rows: int,
    core_rows: int,
    tile_rows: int,
    width: int,
    pitch: int,
    buffer_num: asc.ConstExpr[int],
) -> None:
    first = asc.get_block_idx() * core_rows
    own_rows = least(core_rows, total_rows - first)
    offset = asc.number(first, asc.int64) * width
    logits_gm, weights_gm, experts_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    logits_gm.set_global_buffer(logits + offset)
    weights_gm.set_global_buffer(weights + asc.number(first, asc.int64) * top_k)
    experts_gm.set_global_buffer(experts + asc.number(first, asc.int64) * top_k)

    pipe, tile, narrow = asc.TPipe(), tile_rows * pitch, tile_rows * LANES
    logits_queue = asc.TQue(asc.TPosition.VECIN, 1)
    weights_queue, experts_queue = asc.TQue(asc.TPosition.VECOUT, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(logits_queue, buffer_num, tile * logits.dtype.sizeof())
    pipe.init_buffer(weights_queue, buffer_num, narrow * logits.dtype.sizeof())
    pipe.init_buffer(experts_queue, buffer_num, narrow * 4)
    scores_buf, ids_buf, work_buf = asc.TBuf(CALC), asc.TBuf(CALC), asc.TBuf(CALC)
    scores = floats(pipe, scores_buf, tile)
    ids = floats(pipe, ids_buf, tile)
    work = floats(pipe, work_buf, tile)
    best_buf, chosen_buf = asc.TBuf(CALC), asc.TBuf(CALC)
    best = floats(pipe, best_buf, narrow)
    chosen = floats(pipe, chosen_buf, narrow)
    groups = (tile_rows + 7) // 8
    per_row_buf, spread_buf = asc.TBuf(CALC), asc.TBuf(CALC)
    per_row, spread = floats(pipe, per_row_buf, groups * 8), floats(pipe, spread_buf, groups * LANES)
    peaks_buf, sums_buf = asc.TBuf(CALC), asc.TBuf(CALC)
    peaks, sums = floats(pipe, peaks_buf, groups * LANES), floats(pipe, sums_buf, groups * LANES)
    bits_buf = asc.TBuf(CALC)
    bits = floats(pipe, bits_buf, tile // 32).reinterpret_cast(asc.uint8)
    number_experts(ids, tile_rows, pitch)

    keep = asc.SelMode.VSEL_TENSOR_SCALAR_MODE
    by_row = asc.BinaryRepeatParams(1, 1, 0, 8, 8, 1)
    for start in range(0, own_rows, tile_rows):
        rows, at = least(tile_rows, own_rows - start), asc.number(start, asc.int64)
        count = rows * pitch
        load(logits_queue, logits_gm[at * width :], rows, width, pitch)
        take(scores, logits_queue, logits.dtype, count)
        # Lanes past the last expert, and NaN, get the lowest score.
        asc.compare_scalar(bits, ids, asc.number(width, asc.float32), asc.CMPMODE.LT, count)
        asc.select(scores, bits, scores, -HUGE, keep, count)
        asc.compare_scalar(bits, scores, -HUGE, asc.CMPMODE.GT, count)
        asc.select(scores, bits, scores, -HUGE, keep, count)
        asc.mins(scores, scores, HUGE, count)

        largest(peaks, per_row, scores, work, rows, pitch)
        if not renormalize:
            subtract(work, scores, peaks, rows, pitch)
            asc.exp(work, work, count)
            total(sums, per_row, work, rows, width, pitch)

        for place in range(top_k):
            largest(spread, per_row, scores, work, rows, pitch)
            note(best[place:], spread, rows)
            subtract(work, scores, spread, rows, pitch)
            asc.compare_scalar(bits, work, 0.0, asc.CMPMODE.EQ, count)
            asc.select(work, bits, ids, math.inf, keep, count)
            smallest(spread, per_row, work, rows, pitch)
            note(chosen[place:], spread, rows)
            subtract(work, ids, spread, rows, pitch)
            asc.compare_scalar(bits, work, 0.0, asc.CMPMODE.NE, count)
            asc.select(scores, bits, scores, -math.inf, keep, count)

        asc.sub(best, best, peaks, top_k, rows, by_row)
        asc.exp(best, best, top_k, rows, asc.UnaryRepeatParams(1, 1, 8, 8))
        if renormalize:
            total(sums, per_row, best, rows, top_k, LANES)
        asc.div(best, best, sums, top_k, rows, by_row)
        give(weights_queue, best, logits.dtype, rows * LANES)
        store(weights_gm[at * top_k :], weights_queue, rows, top_k, LANES)

        numbers = experts_queue.alloc_tensor(asc.int32)
        asc.cast(numbers, chosen, asc.RoundMode.CAST_RINT, rows * LANES)
        experts_queue.enque(numbers)
        store(experts_gm[at * top_k :], experts_queue, rows, top_k, LANES)


@asc.jit
def number_experts(ids: asc.LocalTensor, rows: int, pitch: int) -> None:
    """0, 1, 2 and so on along every row. The scalar pipe writes one block, which vector calls double."""
    for lane in range(8):
        ids.set_value(lane, asc.number(lane, asc.float32))
    done = 8
    while done < pitch:
        asc.adds(ids[done:], ids, asc.number(done, asc.float32), least(done, pitch - done))
        done = 2 * done
    done = pitch
    while done < rows * pitch:
        asc.adds(ids[done:], ids, 0.0, least(done, rows * pitch - done))
        done = 2 * done


@asc.jit
def largest(
    spread: asc.LocalTensor,
    per_row: asc.LocalTensor,
    values: asc.LocalTensor,
    work: asc.LocalTensor,
    rows: int,
    pitch: int,
) -> None:
    """A block of each row's maximum. Rows longer than a repeat are first folded into `work`."""
    stride, only_value = pitch // 8, asc.ReduceOrder.ORDER_ONLY_VALUE
    if pitch == LANES:
        asc.whole_reduce_max(per_row, values, LANES, rows, 1, 1, stride, only_value)
    else:
        each_row = asc.BinaryRepeatParams(1, 1, 1, stride, stride, stride)
        asc.max(work, values, values[LANES:], LANES, rows, each_row)
        for column in range(2 * LANES, pitch, LANES):
            asc.max(work, work, values[column:], LANES, rows, each_row)
        asc.whole_reduce_max(per_row, work, LANES, rows, 1, 1, stride, only_value)
    asc.brcb(spread, per_row, (rows + 7) // 8, asc.BrcbRepeatParams(1, 8))


@asc.jit
def smallest(
    spread: asc.LocalTensor, per_row: asc.LocalTensor, values: asc.LocalTensor, rows: int, pitch: int
) -> None:
    """A block of each row's minimum. It folds `values` in place."""
    stride = pitch // 8
    each_row = asc.BinaryRepeatParams(1, 1, 1, stride, stride, stride)
    for column in range(LANES, pitch, LANES):
        asc.min(values, values, values[column:], LANES, rows, each_row)
    asc.whole_reduce_min(per_row, values, LANES, rows, 1, 1, stride, asc.ReduceOrder.ORDER_ONLY_VALUE)
    asc.brcb(spread, per_row, (rows + 7) // 8, asc.BrcbRepeatParams(1, 8))


@asc.jit
def total(
    spread: asc.LocalTensor,
    per_row: asc.LocalTensor,
    values: asc.LocalTensor,
    rows: int,
    width: int,
    pitch: int,
) -> None:
    """A block of each row's sum. It folds `values` in place."""
    stride = pitch // 8
    each_row = asc.BinaryRepeatParams(1, 1, 1, stride, stride, stride)
    for column in range(LANES, width, LANES):
        asc.add(values, values, values[column:], least(LANES, width - column), rows, each_row)
    asc.whole_reduce_sum(per_row, values, least(LANES, width), rows, 1, 1, stride)
    asc.brcb(spread, per_row, (rows + 7) // 8, asc.BrcbRepeatParams(1, 8))


@asc.jit
def subtract(
    results: asc.LocalTensor, values: asc.LocalTensor, spread: asc.LocalTensor, rows: int, pitch: int
) -> None:
    """Take each row's own block of `spread` off all its lanes."""
    by_row = asc.BinaryRepeatParams(1, 1, 0, pitch // 8, pitch // 8, 1)
    for column in range(0, pitch, LANES):
        asc.sub(results[column:], values[column:], spread, LANES, rows, by_row)


@asc.jit
def note(column: asc.LocalTensor, spread: asc.LocalTensor, rows: int) -> None:
    """Write each row's value into a column. Only a reduction can write to a lane that starts no block."""
    asc.whole_reduce_max(column, spread, 1, rows, LANES, 1, 1, asc.ReduceOrder.ORDER_ONLY_VALUE)


@asc.jit
def load(queue: asc.TQue, source: asc.GlobalTensor, rows: int, width: int, pitch: int) -> None:
    """Rows that touch in GM start `pitch` elements apart in UB."""
    size = source.dtype.sizeof()
    tile = queue.alloc_tensor(source.dtype)
    bursts = asc.DataCopyExtParams(rows, width * size, 0, (pitch - width) * size // BLOCK, 0)
    asc.data_copy_pad(tile, source, bursts, asc.DataCopyPadExtParams(source.dtype, False, 0, 0, 0))
    queue.enque(tile)


@asc.jit
def take(values: asc.LocalTensor, queue: asc.TQue, dtype: asc.ConstExpr[asc.DataType], count: int) -> None:
    """The queue's next tile, as float32."""
    tile = queue.deque(dtype)
    if dtype == asc.float32:
        # A cast from float32 to float32 would round to whole numbers.
        asc.muls(values, tile, 1.0, count)
    else:
        asc.cast(values, tile, asc.RoundMode.CAST_NONE, count)
    queue.free_tensor(tile)


@asc.jit
def give(queue: asc.TQue, values: asc.LocalTensor, dtype: asc.ConstExpr[asc.DataType], count: int) -> None:
    """Queue float32 values as a tile of `dtype`."""
    tile = queue.alloc_tensor(dtype)
    if dtype == asc.float32:
        asc.muls(tile, values, 1.0, count)
    else:
        asc.cast(tile, values, asc.RoundMode.CAST_RINT, count)
    queue.enque(tile)


@asc.jit
def store(target: asc.GlobalTensor, queue: asc.TQue, rows: int, width: int, pitch: int) -> None:
    size = target.dtype.sizeof()
    tile = queue.deque(target.dtype)
    bursts = asc.DataCopyExtParams(rows, width * size, (pitch - width) * size // BLOCK, 0, 0)
    asc.data_copy_pad(target, tile, bursts)
    queue.free_tensor(tile)


@asc.jit
def floats(pipe: asc.TPipe, buffer: asc.TBuf, count: int) -> asc.LocalTensor:
    pipe.init_buffer(buffer, 4 * count)
    return buffer.get(asc.float32)


@asc.jit
def least(first: int, second: int) -> int:
    return first if first < second else second
