"""A histogram of every element's top byte, counted by removing one symbol after another from the tile."""

from npuscope import asc

BINS = 256
BLOCK = 64
PDF_BYTES = BINS * 4
REPEAT_BYTES = 256


class Tiling(asc.Struct):
    processCoreDim = asc.Field(asc.int64)
    processLoopPerCore = asc.Field(asc.int64)
    processLoopLastCore = asc.Field(asc.int64)


@asc.jit
def hans_pdf(x: asc.GlobalAddress, pdf: asc.GlobalAddress, tiling: Tiling, tile_length: int) -> None:
    core = asc.number(asc.get_block_idx(), asc.int64)
    is_last = core == tiling.processCoreDim - 1
    length = BLOCK * (tiling.processLoopLastCore if is_last else tiling.processLoopPerCore)

    width = x.dtype.sizeof()
    bits = asc.uint32 if width == 4 else asc.uint16
    x_gm, pdf_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x.reinterpret_cast(bits) + core * BLOCK * tiling.processLoopPerCore, length)
    pdf_gm.set_global_buffer(pdf, BINS)

    pipe = asc.TPipe()
    input_queue = asc.TQue(asc.TPosition.VECIN, 1)
    symbol_buffer = asc.TBuf(asc.TPosition.VECCALC)
    keep_buffer = asc.TBuf(asc.TPosition.VECCALC)
    pdf_buffer = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(input_queue, 2, tile_length * width)
    pipe.init_buffer(symbol_buffer, 2 * tile_length * width)
    pipe.init_buffer(keep_buffer, tile_length // 8)
    pipe.init_buffer(pdf_buffer, PDF_BYTES)
    symbols, keep, counts = symbol_buffer.get(bits), keep_buffer.get(bits), pdf_buffer.get(asc.int32)

    # One core clears the shared PDF while the first tiles load, and none adds to it before that is done.
    load(input_queue, x_gm, min(tile_length, length))
    asc.duplicate(counts, 0, BINS)
    if core == 0:
        wait_for(pipe, asc.HardEvent.V_MTE3)
        asc.data_copy(pdf_gm, counts, BINS)
    asc.sync_all()

    for start in range(0, length, tile_length):
        size = min(tile_length, length - start)
        tile = input_queue.deque(bits)
        if start + size < length:
            load(input_queue, x_gm[start + size :], min(tile_length, length - start - size))
        asc.shift_right(symbols, tile, 8 * (width - 1), size)
        input_queue.free_tensor(tile)
        count_symbols(pipe, symbols, size, tile_length, keep, counts)

    wait_for(pipe, asc.HardEvent.S_MTE3)
    asc.set_atomic_add(asc.int32)
    asc.data_copy(pdf_gm, counts, BINS)
    asc.set_atomic_none()


@asc.jit
def count_symbols(
    pipe: asc.TPipe,
    symbols: asc.LocalTensor,
    size: int,
    half: int,
    keep: asc.LocalTensor,
    counts: asc.LocalTensor,
) -> None:
    """Each pass takes the first value left as its symbol, and moves all others to the buffer's other half.

    So every pass finds something, and since common symbols tend to come first, what is left shrinks fast.
    """
    real = asc.float32 if symbols.dtype.sizeof() == 4 else asc.float16
    lanes = REPEAT_BYTES // real.sizeof()
    left, at = size, 0
    while left > 0:
        values, others = symbols[at:], symbols[half - at :]
        symbol = values.get_value(0)
        # The chip compares floats, in whole repeats. The gather ignores the bits past the last value.
        whole = (left + lanes - 1) // lanes * lanes
        as_real, differs = values.reinterpret_cast(real), keep.reinterpret_cast(asc.uint8)
        asc.compare_scalar(differs, as_real, asc.bit_cast(symbol, real), asc.CMPMODE.NE, whole)
        kept = asc.gather_mask(others, values, keep, True, left, asc.GatherMaskParams(1, 1, 8, 0))
        wait_for(pipe, asc.HardEvent.V_S)
        counts.set_value(symbol, counts.get_value(symbol) + left - kept)
        left, at = kept, half - at


@asc.jit
def load(queue: asc.TQue, source: asc.GlobalTensor, size: int) -> None:
    tile = queue.alloc_tensor(source.dtype)
    asc.data_copy(tile, source, size)
    queue.enque(tile)


@asc.jit
def wait_for(pipe: asc.TPipe, event: asc.HardEvent) -> None:
    number = pipe.fetch_event_id(event)
    asc.set_flag(event, number)
    asc.wait_flag(event, number)
