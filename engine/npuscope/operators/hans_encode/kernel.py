"""The HANS encoder. Each value's top byte is coded as its rank; its other bytes go to `mantissa`.

A block of 64 ranks takes as many bits as its largest. Each position of a tile has a state, into which tile
after tile shifts its rank, and a block that holds over 16 bits flushes the low 16 of its states. A state
stays below 2^24, so float32 holds it exactly, and a product is a shift that may differ for each block.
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
MAGIC = 12138


@asc.jit
def hans_encode(
    x: asc.GlobalAddress,
    pdf: asc.GlobalAddress,
    mantissa: asc.GlobalAddress,
    fixed: asc.GlobalAddress,
    var: asc.GlobalAddress,
    workspace: asc.GlobalAddress,
    core_blocks: int,
    last_blocks: int,
    slot_bytes: int,
    last_slot_bytes: int,
    reshuff: asc.ConstExpr[bool],
) -> None:
    core, cores, size = asc.get_block_idx(), asc.get_block_num(), x.dtype.sizeof()
    length = BLOCK * (last_blocks if core == cores - 1 else core_blocks)
    room = last_slot_bytes if core == cores - 1 else slot_bytes
    first = asc.number(core, asc.int64) * core_blocks * BLOCK
    x_gm, pdf_gm, mantissa_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    fixed_gm, var_gm, slot_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + first)
    pdf_gm.set_global_buffer(pdf)
    mantissa_gm.set_global_buffer(mantissa + first * (size - 1))
    fixed_gm.set_global_buffer(fixed)
    var_gm.set_global_buffer(var)
    if reshuff:
        slot_gm.set_global_buffer(workspace + asc.number(core, asc.int64) * slot_bytes)
    else:
        slot_gm.set_global_buffer(fixed + (asc.number(core, asc.int64) * slot_bytes + HEADER_BYTES))

    pipe = asc.TPipe()
    x_queue, table_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECIN, 1)
    bytes_queue, record_queue = asc.TQue(asc.TPosition.VECOUT, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_queue, 2, TILE * size)
    pipe.init_buffer(table_queue, 1, 4 * BINS)
    pipe.init_buffer(bytes_queue, 2, TILE * (size - 1))
    pipe.init_buffer(record_queue, 2, TAIL_BYTES)
    halves_buf, picked_buf = asc.TBuf(CALC), asc.TBuf(CALC)
    halves = reserve(pipe, halves_buf, asc.float16, TILE * size)
    picked = reserve(pipe, picked_buf, asc.float16, TILE * (size - 1))
    states_buf, ranks_buf = asc.TBuf(CALC), asc.TBuf(CALC)
    states, ranks = reserve(pipe, states_buf, asc.float32, TILE), reserve(pipe, ranks_buf, asc.float32, TILE)
    rank_of_buf, spread_buf = asc.TBuf(CALC), asc.TBuf(CALC)
    rank_of = reserve(pipe, rank_of_buf, asc.float32, BINS)
    spread = reserve(pipe, spread_buf, asc.float32, 8 * BLOCKS)
    bits_buf, widths_buf = asc.TBuf(CALC), asc.TBuf(CALC)
    bits = reserve(pipe, bits_buf, asc.float32, BLOCKS)
    widths = reserve(pipe, widths_buf, asc.float32, BLOCKS)
    powers_buf, full_buf = asc.TBuf(CALC), asc.TBuf(CALC)
    powers = reserve(pipe, powers_buf, asc.float32, BLOCKS)
    full = reserve(pipe, full_buf, asc.float32, BLOCKS)
    small_buf = asc.TBuf(CALC)
    small = reserve(pipe, small_buf, asc.float32, BLOCKS)
    # The bytes as float16 are done with by the time that whole numbers are needed.
    whole = halves.reinterpret_cast(asc.int32)

    # A bit for each byte of a repeat: the last of every value is its top byte.
    is_top_buf, is_low_buf = asc.TBuf(CALC), asc.TBuf(CALC)
    is_top, is_low = reserve(pipe, is_top_buf, asc.uint16, 16), reserve(pipe, is_low_buf, asc.uint16, 16)
    if size == 2:
        asc.duplicate(is_top, 0xAAAA, 16)
    else:
        asc.duplicate(is_top, 0x8888, 16)
    asc.bitwise_not(is_low, is_top, 16)
    asc.duplicate(states, 0.0, TILE)
    asc.duplicate(bits, 0.0, BLOCKS)

    load(table_queue, pdf_gm, BINS)
    load(x_queue, x_gm, TILE)
    counts = table_queue.deque(asc.int32)
    rank_symbols(rank_of, counts)
    table_queue.free_tensor(counts)

    used, coded = 0, 0
    for start in range(0, length, TILE):
        count = least(TILE, length - start)
        widen(halves, x_queue, x.dtype, count)
        # The scalar pipe will wait for this tile, so the next one's load goes first.
        if start + TILE < length:
            load(x_queue, x_gm[start + TILE :], least(TILE, length - start - TILE))
        pick(picked, halves, is_low, count * size)
        store_bytes(
            mantissa_gm[asc.number(start, asc.int64) * (size - 1) :], bytes_queue, picked, count * (size - 1)
        )

        # From the first tile that does not fit on, the top bytes wait for the pass that spills them.
        if coded == start:
            pick(picked, halves, is_top, count * size)
            look_up(ranks, rank_of, picked, whole, count)
            find_widths(widths, powers, ranks, count // BLOCK)
            record_bytes = WORD_BYTES * (1 + count_full(full, small, bits, widths))
            if used + record_bytes + WORD_BYTES + TAIL_BYTES <= room:
                shift_in(states, ranks, powers, spread, count)
                record = record_queue.alloc_tensor(asc.uint16)
                flush(record, states, full, whole, small, spread)
                asc.cast(
                    record.reinterpret_cast(asc.int16)[record_bytes // 2 - BLOCKS :],
                    widths,
                    asc.RoundMode.CAST_RINT,
                    BLOCKS,
                )
                record_queue.enque(record)
                store(slot_gm[used:], record_queue, record_bytes)
                asc.add(bits, bits, widths, BLOCKS)
                asc.axpy(bits, full, -16.0, BLOCKS)
                used += record_bytes
                coded += count

    if room >= TAIL_BYTES:
        store_tail(slot_gm[used:], record_queue, states, bits, whole)
        used += TAIL_BYTES

    # Where a core's spilled bytes go, and its packed payload, depends on all the cores before it.
    store_word(fixed_gm[4 * (PAYLOADS + core) :], record_queue, used)
    store_word(fixed_gm[4 * (SPILLS + core) :], record_queue, length - coded)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.sync_all()
    load(table_queue, fixed_gm[4 * PAYLOADS :], HEADER_BYTES - 4 * PAYLOADS)
    words = table_queue.deque(asc.int32)
    spills = words[SPILLS - PAYLOADS :]

    if core == 0:
        blocks = (cores - 1) * core_blocks + last_blocks
        store_totals(fixed_gm, record_queue, blocks, asc.number(add_up(spills, cores) // BLOCK, asc.int32))
    if coded < length:
        place = add_up(spills, core)
        for start in range(coded, length, TILE):
            count = least(TILE, length - start)
            load(x_queue, x_gm[start:], count)
            widen(halves, x_queue, x.dtype, count)
            pick(picked, halves, is_top, count * size)
            store_bytes(var_gm[place + (start - coded) :], bytes_queue, picked, count)
    if reshuff:
        move(
            fixed_gm[add_up(words, core) + HEADER_BYTES :], slot_gm, halves.reinterpret_cast(asc.uint8), used
        )
    table_queue.free_tensor(words)


@asc.jit
def widen(halves: asc.LocalTensor, queue: asc.TQue, dtype: asc.ConstExpr[asc.DataType], count: int) -> None:
    """Each byte of the next tile as a float16, since gather_mask cannot pick single bytes."""
    tile = queue.deque(dtype)
    asc.cast(halves, tile.reinterpret_cast(asc.uint8), asc.RoundMode.CAST_NONE, count * dtype.sizeof())
    queue.free_tensor(tile)


@asc.jit
def pick(picked: asc.LocalTensor, halves: asc.LocalTensor, pattern: asc.LocalTensor, count: int) -> None:
    asc.gather_mask(picked, halves, pattern, False, 0, asc.GatherMaskParams(1, count // 128, 8, 0))


@asc.jit
def store_bytes(target: asc.GlobalTensor, queue: asc.TQue, halves: asc.LocalTensor, count: int) -> None:
    narrow = queue.alloc_tensor(asc.uint8)
    asc.cast(narrow, halves, asc.RoundMode.CAST_RINT, count)
    queue.enque(narrow)
    store(target, queue, count)


@asc.jit
def look_up(
    ranks: asc.LocalTensor,
    rank_of: asc.LocalTensor,
    symbols: asc.LocalTensor,
    offsets: asc.LocalTensor,
    count: int,
) -> None:
    asc.muls(symbols, symbols, 4.0, count)
    asc.cast(offsets, symbols, asc.RoundMode.CAST_RINT, count)
    asc.gather(ranks, rank_of, offsets.reinterpret_cast(asc.uint32), 0, count)


@asc.jit
def find_widths(
    widths: asc.LocalTensor, powers: asc.LocalTensor, ranks: asc.LocalTensor, blocks: int
) -> None:
    """Each block's width w, and 2^w. A float's exponent is its bit length, plus 126."""
    asc.duplicate(powers, 0.5, BLOCKS)  # for the blocks that a short tile lacks, whose width is 0
    asc.whole_reduce_max(powers, ranks, BLOCK, blocks, 1, 1, 8, asc.ReduceOrder.ORDER_ONLY_VALUE)
    asc.maxs(powers, powers, 1.0, blocks)
    exponents = powers.reinterpret_cast(asc.int32)
    asc.shift_right(exponents, exponents, 23, BLOCKS)
    asc.cast(widths, exponents, asc.RoundMode.CAST_RINT, BLOCKS)
    asc.adds(widths, widths, -126.0, BLOCKS)
    asc.shift_left(exponents, exponents, 23, BLOCKS)
    asc.muls(powers, powers, 2.0, BLOCKS)


@asc.jit
def count_full(
    full: asc.LocalTensor, work: asc.LocalTensor, bits: asc.LocalTensor, widths: asc.LocalTensor
) -> int:
    """`full` gets 1 for each block that this tile takes past 16 bits, and 0 for the others."""
    asc.add(full, bits, widths, BLOCKS)
    asc.adds(full, full, -16.0, BLOCKS)
    asc.maxs(full, full, 0.0, BLOCKS)
    asc.mins(full, full, 1.0, BLOCKS)
    asc.whole_reduce_sum(work, full, BLOCKS, 1, 1, 1, 8)
    return asc.number(work.get_value(0), asc.int32)


@asc.jit
def shift_in(
    states: asc.LocalTensor,
    ranks: asc.LocalTensor,
    powers: asc.LocalTensor,
    spread: asc.LocalTensor,
    count: int,
) -> None:
    scale_blocks(states, powers, spread)
    asc.add(states, states, ranks, count)


@asc.jit
def flush(
    record: asc.LocalTensor,
    states: asc.LocalTensor,
    full: asc.LocalTensor,
    whole: asc.LocalTensor,
    work: asc.LocalTensor,
    spread: asc.LocalTensor,
) -> None:
    """Move the low 16 bits of the full blocks' states to the record."""
    # Read as uint16, a block is one repeat, and its low words are every second lane.
    patterns, by_block = work.reinterpret_cast(asc.int32), spread.reinterpret_cast(asc.int32)
    asc.cast(patterns, full, asc.RoundMode.CAST_RINT, BLOCKS)
    asc.muls(patterns, patterns, 0x55555555, BLOCKS)
    asc.brcb(by_block, patterns, BLOCKS // 8, asc.BrcbRepeatParams(1, 8))
    asc.cast(whole, states, asc.RoundMode.CAST_RINT, TILE)
    words, keep = whole.reinterpret_cast(asc.uint16), spread.reinterpret_cast(asc.uint16)
    asc.gather_mask(record, words, keep, False, 0, asc.GatherMaskParams(1, BLOCKS, 8, 1))

    asc.muls(work, full, 1 / WORD - 1, BLOCKS)
    asc.adds(work, work, 1.0, BLOCKS)
    scale_blocks(states, work, spread)
    asc.cast(states, states, asc.RoundMode.CAST_FLOOR, TILE)


@asc.jit
def scale_blocks(states: asc.LocalTensor, factors: asc.LocalTensor, spread: asc.LocalTensor) -> None:
    asc.brcb(spread, factors, BLOCKS // 8, asc.BrcbRepeatParams(1, 8))
    asc.mul(states, states, spread, BLOCK, BLOCKS, asc.BinaryRepeatParams(1, 1, 0, 8, 8, 1))


@asc.jit
def store_tail(
    target: asc.GlobalTensor,
    queue: asc.TQue,
    states: asc.LocalTensor,
    bits: asc.LocalTensor,
    whole: asc.LocalTensor,
) -> None:
    """The states as uint16, and how many bits each block's hold."""
    tail = queue.alloc_tensor(asc.uint16)
    asc.cast(whole, states, asc.RoundMode.CAST_RINT, TILE)
    asc.gather_mask(
        tail, whole.reinterpret_cast(asc.uint16), 1, False, 0, asc.GatherMaskParams(1, BLOCKS, 8, 0)
    )
    asc.cast(tail[TILE:].reinterpret_cast(asc.int32), bits, asc.RoundMode.CAST_RINT, BLOCKS)
    queue.enque(tail)
    store(target, queue, TAIL_BYTES)


@asc.jit
def store_word(target: asc.GlobalTensor, queue: asc.TQue, value: int) -> None:
    word = queue.alloc_tensor(asc.int32)
    asc.duplicate(word, value, 8)
    queue.enque(word)
    store(target, queue, 4)


@asc.jit
def store_totals(header: asc.GlobalTensor, queue: asc.TQue, blocks: int, spilled_blocks: int) -> None:
    store_word(header, queue, MAGIC * asc.get_block_num())
    store_word(header[4:], queue, asc.get_block_num())
    store_word(header[8:], queue, blocks)
    store_word(header[12:], queue, blocks - spilled_blocks)
    store_word(header[16:], queue, spilled_blocks)


@asc.jit
def move(target: asc.GlobalTensor, source: asc.GlobalTensor, piece: asc.LocalTensor, count: int) -> None:
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    for start in range(0, count, 4 * TILE):
        asc.data_copy(piece, source[start:], least(4 * TILE, count - start))
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(target[start:], piece, least(4 * TILE, count - start))
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)


@asc.jit
def rank_symbols(ranks: asc.LocalTensor, pdf: asc.LocalTensor) -> None:
    """Each symbol's place by falling count, with ties to the lower. Few occur, so insertion sorts them."""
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
        ranks.set_value(symbols[rank + 1], asc.number(rank, asc.float32))
    for rank in range(found, BINS):
        ranks.set_value(absent[rank - found], asc.number(rank, asc.float32))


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
