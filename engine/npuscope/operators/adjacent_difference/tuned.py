"""y[0] = 0 and y[i] = (x[i] != x[i - 1]), in aligned tiles that pass through two buffers."""

from npuscope import asc
from npuscope.asc import reg

LOW, HIGH = reg.HighLowPart.LOWEST, reg.HighLowPart.HIGHEST
INT32_LANES = reg.VECTOR_BYTES // 4
INTEGER_OF_WIDTH = {1: asc.int8, 2: asc.int16, 4: asc.int32, 8: asc.int64}


class Tiling(asc.Struct):
    totalSize = asc.Field(asc.int64)
    coreLength = asc.Field(asc.int64)
    tileLength = asc.Field(asc.int64)
    leadLength = asc.Field(asc.int64)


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
    lead = tiling.leadLength
    pipe.init_buffer(x_queue, 2, (lead + tiling.tileLength) * width)
    pipe.init_buffer(y_queue, 2, tiling.tileLength * out_width)

    first = asc.number(asc.get_block_idx(), asc.int64) * tiling.coreLength
    end = min(first + tiling.coreLength, tiling.totalSize)
    for done in range(0, end - first, tiling.tileLength):
        start = first + done
        # A tile needs one value from before it. Taking a whole `lead` of them keeps the copy aligned.
        length, before = min(tiling.tileLength, end - start), min(lead, start)
        values = x_queue.alloc_tensor(bits)
        burst = asc.DataCopyExtParams(1, (before + length) * width)
        asc.data_copy_pad(
            values[lead - before :], x_gm[start - before :], burst, asc.DataCopyPadExtParams(bits)
        )
        x_queue.enque(values)

        values = x_queue.deque(bits)
        marks = y_queue.alloc_tensor(asc.int32)
        mark_changes(marks, values, lead, x.dtype, words, length)
        x_queue.free_tensor(values)
        if start == 0:
            asc.duplicate(marks, 0, words)
        y_queue.enque(marks)

        marks = y_queue.deque(asc.int32)
        asc.data_copy_pad(y_gm[start * words :], marks, asc.DataCopyExtParams(1, length * out_width))
        y_queue.free_tensor(marks)


@asc.jit
def mark_changes(
    marks: asc.LocalTensor,
    values: asc.LocalTensor,
    lead: int,
    dtype: asc.DataType,
    words: asc.ConstExpr[int],
    length: int,
) -> None:
    """Marks whole registers. Those past `length` are never copied out."""
    lanes = reg.VECTOR_BYTES // dtype.sizeof()
    with reg.vector_function():
        zeros, ones = reg.RegTensor(asc.int32), reg.RegTensor(asc.int32)
        every_word, every_value = reg.create_mask(asc.int32), reg.create_mask(values.dtype)
        reg.duplicate(zeros, 0, every_word)
        reg.duplicate(ones, 1, every_word)
        # Each unaligned load leaves in `carry` what the next one needs, so it is primed only once.
        carry = reg.UnalignReg()
        reg.load_unaligned_pre(carry, values[lead - 1 :])
        # A register of 64-bit values gives only half a register of int32 marks.
        stored = reg.create_mask(asc.int32, reg.MaskPattern.H) if dtype.sizeof() > 4 * words else every_word
        for at in range(0, length, lanes):
            here, before, changed = reg.RegTensor(values.dtype), reg.RegTensor(values.dtype), reg.MaskReg()
            reg.load_aligned(here, values[lead + at :])
            reg.load_unaligned(before, carry, values[lead + at - 1 :])

            # Compared in x's own type: NaN differs from NaN, and −0 equals +0.
            first, second = before.reinterpret_cast(dtype), here.reinterpret_cast(dtype)
            reg.compare(changed, first, second, asc.CMPMODE.NE, every_value)
            for part, mask in enumerate(respaced(changed, dtype.sizeof(), 4 * words)):
                chosen = reg.RegTensor(asc.int32)
                reg.select(chosen, ones, zeros, mask)
                reg.store_aligned(marks[at * words + part * INT32_LANES :], chosen, stored)


@asc.jit
def respaced(
    mask: reg.MaskReg, width: asc.ConstExpr[int], wanted: asc.ConstExpr[int]
) -> tuple[reg.MaskReg, ...]:
    """Masks with a bit every `wanted` bytes, from one with a bit every `width`.

    At 8 bytes only the low word of each lane is chosen, which makes an int64 mark with no Cast.
    """
    if width == wanted:
        return (mask,)
    low, high = reg.MaskReg(), reg.MaskReg()
    if width > wanted:
        reg.mask_pack(low, mask, LOW)
        return (low,)
    reg.mask_unpack(low, mask, LOW)
    reg.mask_unpack(high, mask, HIGH)
    return respaced(low, 2 * width, wanted) + respaced(high, 2 * width, wanted)
