"""The HANS decoder. It starts from each core's tail, and undoes the encoder's tiles from last to first.

A block that has no bits left once this tile's are taken off was flushed here, so it first takes its word
back. Then the low bits of each state are a rank, which a table turns into the value's top byte.
"""

from npuscope import asc

CALC = asc.TPosition.VECCALC
BINS = 256
BLOCK = 64  # values that share a width: one repeat of float32
TILE = 4096
BLOCKS = TILE // BLOCK
WORD = 65536.0
WORD_BYTES = 2 * BLOCK  # what one block flushes; a tile's widths take as much
TAIL_BYTES = 2 * TILE + 4 * BLOCKS
HEADER_BYTES = 512
PAYLOADS, SPILLS = 8, 64  # where each core's word is in the header
RECORD_BYTES = WORD_BYTES * (BLOCKS + 1)  # the longest record


@asc.jit
def hans_decode(
    x: asc.GlobalAddress,  # never read: it is what the stream was made from, for y to be checked against
    pdf: asc.GlobalAddress,
    mantissa: asc.GlobalAddress,
    fixed: asc.GlobalAddress,
    var: asc.GlobalAddress,
    y: asc.GlobalAddress,
    core_blocks: int,
    last_blocks: int,
    slot_bytes: int,
    reshuff: asc.ConstExpr[bool],
) -> None:
    core, size = asc.get_block_idx(), y.dtype.sizeof()
    length = BLOCK * (last_blocks if core == asc.get_block_num() - 1 else core_blocks)
    first = asc.number(core, asc.int64) * core_blocks * BLOCK
    pdf_gm, mantissa_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    fixed_gm, var_gm = asc.GlobalTensor(), asc.GlobalTensor()
    pdf_gm.set_global_buffer(pdf)
    mantissa_gm.set_global_buffer(mantissa + first * (size - 1))
    y_gm.set_global_buffer(y + first)
    fixed_gm.set_global_buffer(fixed)
    var_gm.set_global_buffer(var)

    integer = asc.int16
    if size == 4:
        integer = asc.int32
    pipe = asc.TPipe()
    table_queue, stream_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECIN, 1)
    low_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(table_queue, 2, 4 * BINS)
    pipe.init_buffer(stream_queue, 2, TAIL_BYTES)
    pipe.init_buffer(low_queue, 2, TILE * (size - 1))
    pipe.init_buffer(y_queue, 2, TILE * size)
    states_buf, work_buf = asc.TBuf(CALC), asc.TBuf(CALC)
    states, work = reserve(pipe, states_buf, asc.float32, TILE), reserve(pipe, work_buf, asc.float32, TILE)
    whole_buf, tops_buf = asc.TBuf(CALC), asc.TBuf(CALC)
    whole, tops = reserve(pipe, whole_buf, asc.int32, TILE), reserve(pipe, tops_buf, integer, TILE)
    halves_buf, symbol_of_buf = asc.TBuf(CALC), asc.TBuf(CALC)
    halves = reserve(pipe, halves_buf, asc.float16, TILE * (size - 1))
    symbol_of = reserve(pipe, symbol_of_buf, integer, BINS)
    bits_buf, widths_buf = asc.TBuf(CALC), asc.TBuf(CALC)
    bits = reserve(pipe, bits_buf, asc.float32, BLOCKS)
    widths = reserve(pipe, widths_buf, asc.float32, BLOCKS)
    empty_buf, small_buf = asc.TBuf(CALC), asc.TBuf(CALC)
    empty = reserve(pipe, empty_buf, asc.float32, BLOCKS)
    small = reserve(pipe, small_buf, asc.float32, BLOCKS)
    spread_buf, flags_buf = asc.TBuf(CALC), asc.TBuf(CALC)
    spread = reserve(pipe, spread_buf, asc.float32, 8 * BLOCKS)
    flags = reserve(pipe, flags_buf, asc.uint8, 32)
    thirds = whole
    if size == 4:
        thirds_buf = asc.TBuf(CALC)
        thirds = reserve(pipe, thirds_buf, asc.int32, TILE)
        every_third(thirds)

    load(table_queue, fixed_gm, HEADER_BYTES)
    header = table_queue.deque(asc.int32)
    load(table_queue, pdf_gm, BINS)
    end, coded = header.get_value(PAYLOADS + core), length - header.get_value(SPILLS + core)
    slot = asc.number(core, asc.int64) * slot_bytes
    if reshuff:
        slot = add_up(header[PAYLOADS:], core)
    slot_gm = fixed_gm[slot + HEADER_BYTES :]

    if coded < length:
        place = add_up(header[SPILLS:], core)
        for start in range(coded, length, TILE):
            count = least(TILE, length - start)
            load(stream_queue, var_gm[place + (start - coded) :], count)
            load(low_queue, mantissa_gm[asc.number(start, asc.int64) * (size - 1) :], count * (size - 1))
            widen(halves, stream_queue, count)
            asc.cast(tops, halves, asc.RoundMode.CAST_RINT, count)
            widen(halves, low_queue, count * (size - 1))
            join(y_queue, tops, halves, thirds, work, whole, count)
            store(y_gm[start:], y_queue, count)
    table_queue.free_tensor(header)

    counts = table_queue.deque(asc.int32)
    if coded > 0:
        end -= TAIL_BYTES
        load(stream_queue, slot_gm[end:], TAIL_BYTES)
        sort_symbols(symbol_of, counts)
        tail = stream_queue.deque(asc.int16)
        load_record(stream_queue, slot_gm, end)
        read_words(states, tail, work, TILE)
        asc.cast(bits, tail[TILE:].reinterpret_cast(asc.int32), asc.RoundMode.CAST_RINT, BLOCKS)
        stream_queue.free_tensor(tail)
    table_queue.free_tensor(counts)

    tiles = (coded + TILE - 1) // TILE
    for done in range(tiles):
        start = (tiles - 1 - done) * TILE
        count = least(TILE, coded - start)
        load(low_queue, mantissa_gm[asc.number(start, asc.int64) * (size - 1) :], count * (size - 1))
        window, last = stream_queue.deque(asc.int16), least(end, RECORD_BYTES) // 2 - BLOCKS
        asc.cast(widths, window[last:], asc.RoundMode.CAST_NONE, BLOCKS)
        asc.sub(bits, bits, widths, BLOCKS)
        # Before the first tile every block is empty, and none was flushed.
        if start > 0:
            flushed = count_empty(empty, flags, small, bits)
            end -= WORD_BYTES * (1 + flushed)
            load_record(stream_queue, slot_gm, end)
            if flushed > 0:
                read_words(
                    work,
                    window[last - BLOCK * flushed :],
                    whole.reinterpret_cast(asc.float32),
                    BLOCK * flushed,
                )
                refill(states, work, empty, flags, small, spread)
                asc.axpy(bits, empty, 16.0, BLOCKS)
        stream_queue.free_tensor(window)

        shift_out(work, states, widths, small, spread)
        look_up(tops, symbol_of, work, whole, count)
        widen(halves, low_queue, count * (size - 1))
        join(y_queue, tops, halves, thirds, work, whole, count)
        store(y_gm[start:], y_queue, count)


@asc.jit
def load_record(queue: asc.TQue, slot: asc.GlobalTensor, end: int) -> None:
    """Only a record's own widths tell its length, so load as much as the longest takes."""
    length = least(end, RECORD_BYTES)
    load(queue, slot[end - length :], length)


@asc.jit
def read_words(values: asc.LocalTensor, words: asc.LocalTensor, work: asc.LocalTensor, count: int) -> None:
    """uint16 as float32. Only int16 casts, so what comes out negative gets 65,536 added."""
    asc.cast(values, words, asc.RoundMode.CAST_NONE, count)
    asc.mins(work, values, 0.0, count)
    asc.maxs(work, work, -1.0, count)
    asc.axpy(values, work, -WORD, count)


@asc.jit
def count_empty(
    empty: asc.LocalTensor, flags: asc.LocalTensor, work: asc.LocalTensor, bits: asc.LocalTensor
) -> int:
    """Mark the blocks that have no bits left: with 1 in `empty`, and with a bit of `flags`."""
    asc.compare_scalar(flags, bits, 0.0, asc.CMPMODE.LE, BLOCKS)
    asc.duplicate(work, 1.0, BLOCKS)
    asc.select(empty, flags, work, 0.0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, BLOCKS)
    asc.whole_reduce_sum(work, empty, BLOCKS, 1, 1, 1, 8)
    return asc.number(work.get_value(0), asc.int32)


@asc.jit
def refill(
    states: asc.LocalTensor,
    words: asc.LocalTensor,
    empty: asc.LocalTensor,
    flags: asc.LocalTensor,
    work: asc.LocalTensor,
    spread: asc.LocalTensor,
) -> None:
    """Shift each empty block's word back in. The words are packed, so the scalar pipe deals them out."""
    left = flags.reinterpret_cast(asc.int64).get_value(0)
    asc.muls(work, empty, WORD - 1, BLOCKS)
    asc.adds(work, work, 1.0, BLOCKS)
    scale_blocks(states, states, work, spread)
    # Neighbours tend to flush together, and a run of them is one call.
    taken, run = 0, 0
    for block in range(BLOCKS + 1):
        if block < BLOCKS and left & 1 != 0:
            run += 1
        elif run > 0:
            own = states[(block - run) * BLOCK :]
            asc.add(own, own, words[taken * BLOCK :], run * BLOCK)
            taken += run
            run = 0
        left = left >> 1


@asc.jit
def shift_out(
    ranks: asc.LocalTensor,
    states: asc.LocalTensor,
    widths: asc.LocalTensor,
    powers: asc.LocalTensor,
    spread: asc.LocalTensor,
) -> None:
    """Divide each state by 2^w. The remainder is a rank."""
    power_of_two(powers, widths, -1.0)
    scale_blocks(ranks, states, powers, spread)
    asc.cast(states, ranks, asc.RoundMode.CAST_FLOOR, TILE)
    asc.sub(ranks, ranks, states, TILE)
    power_of_two(powers, widths, 1.0)
    scale_blocks(ranks, ranks, powers, spread)


@asc.jit
def power_of_two(powers: asc.LocalTensor, widths: asc.LocalTensor, sign: float) -> None:
    """2^(sign * w), exactly: it is written straight into the float's exponent."""
    asc.muls(powers, widths, sign, BLOCKS)
    asc.adds(powers, powers, 127.0, BLOCKS)
    exponents = powers.reinterpret_cast(asc.int32)
    asc.cast(exponents, powers, asc.RoundMode.CAST_RINT, BLOCKS)
    asc.shift_left(exponents, exponents, 23, BLOCKS)


@asc.jit
def scale_blocks(
    results: asc.LocalTensor, values: asc.LocalTensor, factors: asc.LocalTensor, spread: asc.LocalTensor
) -> None:
    asc.brcb(spread, factors, BLOCKS // 8, asc.BrcbRepeatParams(1, 8))
    asc.mul(results, values, spread, BLOCK, BLOCKS, asc.BinaryRepeatParams(1, 1, 0, 8, 8, 1))


@asc.jit
def look_up(
    tops: asc.LocalTensor,
    symbol_of: asc.LocalTensor,
    ranks: asc.LocalTensor,
    offsets: asc.LocalTensor,
    count: int,
) -> None:
    asc.cast(offsets, ranks, asc.RoundMode.CAST_RINT, count)
    asc.muls(offsets, offsets, tops.dtype.sizeof(), count)
    asc.gather(tops, symbol_of, offsets.reinterpret_cast(asc.uint32), 0, count)


@asc.jit
def widen(halves: asc.LocalTensor, queue: asc.TQue, count: int) -> None:
    """The queue's next bytes as float16, the only type that uint8 casts to."""
    narrow = queue.deque(asc.uint8)
    asc.cast(halves, narrow, asc.RoundMode.CAST_NONE, count)
    queue.free_tensor(narrow)


@asc.jit
def join(
    queue: asc.TQue,
    tops: asc.LocalTensor,
    lows: asc.LocalTensor,
    thirds: asc.LocalTensor,
    work: asc.LocalTensor,
    spare: asc.LocalTensor,
    count: int,
) -> None:
    """Queue the values that have these top bytes and these other bytes."""
    values = queue.alloc_tensor(tops.dtype)
    if tops.dtype == asc.int16:
        asc.cast(values, lows, asc.RoundMode.CAST_RINT, count)
        asc.shift_left(tops.reinterpret_cast(asc.uint16), tops.reinterpret_cast(asc.uint16), 8, count)
    else:
        # Three bytes add up exactly in float32.
        picked = spare.reinterpret_cast(asc.float16)
        asc.duplicate(work, 0.0, count)
        for byte in asc.static_range(3):
            asc.gather(picked, lows, thirds.reinterpret_cast(asc.uint32), 2 * (2 - byte), count)
            asc.muls(work, work, 256.0, count)
            asc.axpy(work, picked, 1.0, count)
        asc.cast(values, work, asc.RoundMode.CAST_RINT, count)
        asc.shift_left(tops.reinterpret_cast(asc.uint32), tops.reinterpret_cast(asc.uint32), 24, count)
    asc.add(values, values, tops, count)
    queue.enque(values)


@asc.jit
def every_third(offsets: asc.LocalTensor) -> None:
    """The byte offsets of every third float16: one block from the scalar pipe, doubled again and again."""
    for lane in range(8):
        offsets.set_value(lane, 6 * lane)
    done = 8
    while done < TILE:
        asc.adds(offsets[done:], offsets, 6 * done, done)
        done = 2 * done


@asc.jit
def sort_symbols(order: asc.LocalTensor, pdf: asc.LocalTensor) -> None:
    """The symbols by falling count, with ties to the lower. Few occur, so an insertion sort will do."""
    counts, symbols = asc.array(asc.int32, BINS + 1), asc.array(asc.int32, BINS + 1)
    absent = asc.array(asc.int32, BINS)
    counts[0] = 2**31 - 1  # stops every search
    found = 0
    for symbol in range(BINS):
        count = pdf.get_value(symbol)
        if count > 0:
            place = found
            while counts[place] < count:
                counts[place + 1] = counts[place]
                symbols[place + 1] = symbols[place]
                place -= 1
            counts[place + 1] = count
            symbols[place + 1] = symbol
            found += 1
        else:
            absent[symbol - found] = symbol
    for rank in range(found):
        order.set_value(rank, asc.number(symbols[rank + 1], order.dtype))
    for rank in range(found, BINS):
        order.set_value(rank, asc.number(absent[rank - found], order.dtype))


@asc.jit
def add_up(words: asc.LocalTensor, count: int) -> int:
    total = asc.number(0, asc.int64)
    for index in range(count):
        total += words.get_value(index)
    return total


@asc.jit
def load(queue: asc.TQue, source: asc.GlobalTensor, count: int) -> None:
    tile = queue.alloc_tensor(source.dtype)
    asc.data_copy(tile, source, count)
    queue.enque(tile)


@asc.jit
def store(target: asc.GlobalTensor, queue: asc.TQue, count: int) -> None:
    tile = queue.deque(target.dtype)
    asc.data_copy_pad(target, tile, asc.DataCopyExtParams(1, count * target.dtype.sizeof(), 0, 0, 0))
    queue.free_tensor(tile)


@asc.jit
def reserve(
    pipe: asc.TPipe, room: asc.TBuf, dtype: asc.ConstExpr[asc.DataType], count: int
) -> asc.LocalTensor:
    pipe.init_buffer(room, count * dtype.sizeof())
    return room.get(dtype)


@asc.jit
def least(first: int, second: int) -> int:
    return first if first < second else second
