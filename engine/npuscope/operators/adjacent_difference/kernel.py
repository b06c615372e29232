"""y[0] = 0 and y[i] = (x[i] != x[i - 1]), compared a 256-byte register at a time."""

from npuscope import asc
from npuscope.asc import reg

LOW, HIGH = reg.HighLowPart.LOWEST, reg.HighLowPart.HIGHEST
INT32_LANES = reg.VECTOR_BYTES // 4
INTEGER_OF_WIDTH = {1: asc.int8, 2: asc.int16, 4: asc.int32, 8: asc.int64}


class Tiling(asc.Struct):
    totalSize = asc.Field(asc.int64)
    tilingNum = asc.Field(asc.int64)
    coreNum = asc.Field(asc.int64)


@asc.jit(auto_sync=False)
def adjacent_difference(x: asc.GlobalAddress, y: asc.GlobalAddress, tiling: Tiling) -> None:
    # x moves as integers of its width, and y as one or two int32 words an element.
    width, out_width = x.dtype.sizeof(), y.dtype.sizeof()
    bits, words = INTEGER_OF_WIDTH[width], out_width // 4
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x.reinterpret_cast(bits))
    y_gm.set_global_buffer(y.reinterpret_cast(asc.int32))

    pipe = asc.TPipe()
    x_queue = asc.TQue(asc.TPosition.VECIN, 1)
    y_queue = asc.TQue(asc.TPosition.VECOUT, 1)
    zero_buffer = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(x_queue, 1, tiling.tilingNum * width)
    pipe.init_buffer(y_queue, 1, tiling.tilingNum * out_width + (64 if words == 2 else 0))
    pipe.init_buffer(zero_buffer, out_width)

    # Neighbouring tiles share one element, and are dealt to the cores in turn.
    core, step = asc.number(asc.get_block_idx(), asc.int64), tiling.tilingNum - 1
    for tile in range(core, (tiling.totalSize + step - 2) // step, tiling.coreNum):
        start = step * tile
        length = min(tiling.tilingNum, tiling.totalSize - start)
        values = x_queue.alloc_tensor(bits)
        burst = asc.DataCopyExtParams(1, length * width)
        asc.data_copy_pad(values, x_gm[start:], burst, asc.DataCopyPadExtParams(bits))
        x_queue.enque(values)

        # For int64, the int32 marks go in the buffer's second half, and are widened from there in place.
        values = x_queue.deque(bits)
        result = y_queue.alloc_tensor(asc.int32)
        marks = result[(length + 7) // 8 * 8 :] if words == 2 else result
        mark_changes(marks, values, x.dtype, length)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        x_queue.free_tensor(values)
        if words == 2:
            asc.cast(result.reinterpret_cast(asc.int64), marks, asc.RoundMode.CAST_NONE, length - 1)
        y_queue.enque(result)

        result = y_queue.deque(asc.int32)
        burst = asc.DataCopyExtParams(1, (length - 1) * out_width)
        asc.data_copy_pad(y_gm[(start + 1) * words :], result, burst)
        y_queue.free_tensor(result)

    if core == 0 and tiling.totalSize > 0:
        zero = zero_buffer.get(asc.int32)
        asc.duplicate(zero, 0, words)
        event = pipe.fetch_event_id(asc.HardEvent.V_MTE3)
        asc.set_flag(asc.HardEvent.V_MTE3, event)
        asc.wait_flag(asc.HardEvent.V_MTE3, event)
        asc.data_copy_pad(y_gm, zero, asc.DataCopyExtParams(1, out_width))


@asc.jit
def mark_changes(marks: asc.LocalTensor, values: asc.LocalTensor, dtype: asc.DataType, length: int) -> None:
    """The last mark compares against whatever follows the tile, and is never copied out."""
    lanes = reg.VECTOR_BYTES // dtype.sizeof()
    with reg.vector_function():
        zeros, ones = reg.RegTensor(asc.int32), reg.RegTensor(asc.int32)
        every_lane = reg.create_mask(asc.int32)
        reg.duplicate(zeros, 0, every_lane)
        reg.duplicate(ones, 1, every_lane)
        left = length
        for at in range(0, length, lanes):
            active, left = reg.update_mask(values.dtype, left)
            here, after = reg.RegTensor(values.dtype), reg.RegTensor(values.dtype)
            carry, changed = reg.UnalignReg(), reg.MaskReg()
            reg.load_aligned(here, values[at:])
            reg.load_unaligned_pre(carry, values[at + 1 :])
            reg.load_unaligned(after, carry, values[at + 1 :])

            # Compared in x's own type: NaN differs from NaN, and −0 equals +0.
            first, second = here.reinterpret_cast(dtype), after.reinterpret_cast(dtype)
            reg.compare(changed, first, second, asc.CMPMODE.NE, active)
            parts = [selected(ones, zeros, mask) for mask in for_int32_lanes(changed, dtype)]
            for part, mask in enumerate(for_int32_lanes(active, dtype)):
                reg.store_aligned(marks[at + part * INT32_LANES :], parts[part], mask)


@asc.jit
def selected(ones: reg.RegTensor, zeros: reg.RegTensor, mask: reg.MaskReg) -> reg.RegTensor:
    marks = reg.RegTensor(asc.int32)
    reg.select(marks, ones, zeros, mask)
    return marks


@asc.jit
def for_int32_lanes(mask: reg.MaskReg, dtype: asc.DataType) -> tuple[reg.MaskReg, ...]:
    """A mask has one bit a byte, so one made for `dtype` must be packed or unpacked to steer int32 lanes."""
    if dtype.sizeof() == 4:
        return (mask,)
    low, high = reg.MaskReg(), reg.MaskReg()
    if dtype.sizeof() == 8:
        reg.mask_pack(low, mask, LOW)
        return (low,)
    if dtype.sizeof() == 2:
        reg.mask_unpack(low, mask, LOW)
        reg.mask_unpack(high, mask, HIGH)
        return low, high
    first, second, third, fourth = reg.MaskReg(), reg.MaskReg(), reg.MaskReg(), reg.MaskReg()
    reg.mask_unpack(low, mask, LOW)
    reg.mask_unpack(first, low, LOW)
    reg.mask_unpack(second, low, HIGH)
    reg.mask_unpack(high, mask, HIGH)
    reg.mask_unpack(third, high, LOW)
    reg.mask_unpack(fourth, high, HIGH)
    return first, second, third, fourth
