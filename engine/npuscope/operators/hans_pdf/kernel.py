"""A histogram of every element's top byte, counted one symbol at a time."""

from npuscope import asc

BINS = 256
BLOCK = 64
TILE = 4096
PDF_BYTES = BINS * 4


class Tiling(asc.Struct):
    processCoreDim = asc.Field(asc.int64)
    processLoopPerCore = asc.Field(asc.int64)
    processLoopLastCore = asc.Field(asc.int64)


@asc.jit
def hans_pdf(x: asc.GlobalAddress, pdf: asc.GlobalAddress, tiling: Tiling) -> None:
    core = asc.number(asc.get_block_idx(), asc.int64)
    if core >= tiling.processCoreDim:
        return
    is_last = core == tiling.processCoreDim - 1
    length = BLOCK * (tiling.processLoopLastCore if is_last else tiling.processLoopPerCore)

    # Only the bits matter, so bfloat16 is read as float16.
    width = x.dtype.sizeof()
    real = asc.float32 if width == 4 else asc.float16
    x_gm, pdf_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x.reinterpret_cast(real) + core * BLOCK * tiling.processLoopPerCore, length)
    pdf_gm.set_global_buffer(pdf, BINS)

    pipe = asc.TPipe()
    input_queue = asc.TQue(asc.TPosition.VECIN, 1)
    pdf_queue = asc.TQue(asc.TPosition.VECOUT, 1)
    match_queue = asc.TQue(asc.TPosition.VECIN, 1)
    gather_queue = asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(input_queue, 1, TILE * width)
    pipe.init_buffer(pdf_queue, 1, PDF_BYTES)
    pipe.init_buffer(match_queue, 1, TILE // 8)
    pipe.init_buffer(gather_queue, 1, TILE * width)
    tile = input_queue.alloc_tensor(real)
    pdf_local = pdf_queue.alloc_tensor(asc.int32)
    gathered = gather_queue.alloc_tensor(real)
    matches = match_queue.alloc_tensor(asc.uint8)

    # Every core clears the shared PDF, and none adds to it before all have.
    counts = asc.array(asc.int32, BINS)
    asc.duplicate(pdf_local, 0, BINS)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy_pad(pdf_gm, pdf_local, asc.DataCopyParams(1, PDF_BYTES, 0, 0))
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.sync_all()

    rest = length % TILE
    for start in range(0, length - rest, TILE):
        count_tile(x_gm[start:], TILE, tile, matches, gathered, counts)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    if rest > 0:
        count_tile(x_gm[length - rest :], rest, tile, matches, gathered, counts)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    # Add this core's counts to the shared PDF.
    for symbol in range(BINS):
        pdf_local.set_value(symbol, counts[symbol])
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.set_atomic_add(asc.int32)
    asc.data_copy_pad(pdf_gm, pdf_local, asc.DataCopyParams(1, PDF_BYTES, 0, 0))
    asc.set_atomic_none()

    gather_queue.free_tensor(gathered)
    pdf_queue.free_tensor(pdf_local)
    input_queue.free_tensor(tile)
    asc.sync_all()
    pipe.reset()


@asc.jit
def count_tile(
    source: asc.GlobalTensor,
    length: int,
    tile: asc.LocalTensor,
    matches: asc.LocalTensor,
    gathered: asc.LocalTensor,
    counts: asc.Array,
) -> None:
    width = tile.dtype.sizeof()
    asc.data_copy_pad(tile, source, asc.DataCopyParams(1, length * width), asc.DataCopyPadParams(True))
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    bits = asc.uint32 if width == 4 else asc.uint16
    symbols, pattern = tile.reinterpret_cast(bits), matches.reinterpret_cast(bits)
    unused = gathered.reinterpret_cast(bits)
    event = asc.get_tpipe_ptr().fetch_event_id(asc.HardEvent.V_S)
    asc.shift_right(symbols, symbols, 8 * (width - 1), length)
    asc.pipe_barrier(asc.PipeID.PIPE_V)

    if length * width % 256 == 0:
        # One pass over the whole tile for each symbol, from 0 up to the largest that it holds.
        seen = 0
        for symbol in range(BINS):
            if seen == length:
                break
            # The chip compares floats, so the symbol goes in as the subnormal with the same bits.
            asc.compare_scalar(matches, tile, asc.bit_cast(symbol, tile.dtype), asc.CMPMODE.EQ, length)
            asc.pipe_barrier(asc.PipeID.PIPE_V)
            found = asc.gather_mask(unused, symbols, pattern, True, length, asc.GatherMaskParams(1, 1, 8, 0))
            asc.pipe_barrier(asc.PipeID.PIPE_V)
            asc.set_flag(asc.HardEvent.V_S, event)
            asc.wait_flag(asc.HardEvent.V_S, event)
            counts[symbol] += found
            seen += found
    else:
        # compare_scalar takes whole 256-byte repeats only, so a ragged tile is read value by value.
        for index in range(length):
            counts[symbols.get_value(index)] += 1
