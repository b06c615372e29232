"""Shadows, and how junk moves through the lanes of each vector instruction.

Every byte of UB and of the registers has a 16-bit shadow: zero if the byte is sound, or else its junk bits
in the low half and the number of their origin in the high half. `memory` is the address of the shadows,
the registers' first. Where real values decide the flow, they are read from `core` before it runs the row.
"""

from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.call import Option
from npuscope.machine.isa import BLOCK, REGISTERS, REPEAT, Op, SelectMode
from npuscope.machine.shadows.absorbing import absorb, can_absorb
from npuscope.machine.state import CORE
from npuscope.machine.trace import FORM
from npuscope.machine.units.memory import move_bytes, size_of, strided, ub_at
from npuscope.machine.units.operands import mask_bit, placed_byte
from npuscope.support.jit import inlined, routine, view

SOUND, A, B, C, PICKS, OUT = range(REGISTERS, REGISTERS + 6)
"""Working registers. SOUND stays zero."""
UB = (OUT + 2) * REPEAT
ALL_BITS = 0xFF
_NONE, _ALL, _SOME = range(3)
"""How many of a repeat's lanes are junk."""


@inlined
def shadow_at(memory: int, index: int) -> int:
    return memory + 2 * index


@inlined
def register(memory: int, number: int) -> int:
    return shadow_at(memory, (SOUND if number < 0 else number) * REPEAT)


@inlined
def move(memory: int, target: int, source: int, count: int) -> None:
    move_bytes(memory + 2 * target, memory + 2 * source, 2 * count)


@inlined
def merge(first: Any, second: Any) -> Any:
    return np.uint16(max(first, second) | ((first | second) & np.uint16(ALL_BITS)))


@routine(int, int, int, int)
def fill(memory: int, first: int, count: int, junk: int) -> int:
    filled = view(shadow_at(memory, first), count, np.uint16)
    for byte in range(count):
        filled[byte] = junk
    return 0


@routine(int, int, int)
def junk_in(memory: int, first: int, count: int) -> int:
    """The shadow of a byte that is computed from all of these."""
    among, worst = view(shadow_at(memory, first), count, np.uint16), np.uint16(0)
    for byte in range(count):
        worst = max(worst, among[byte])
    return int(worst) | ALL_BITS if worst else 0


@inlined
def is_active(form: Any, repeat: int, lane: int) -> bool:
    return mask_bit(form, lane) != 0 and (repeat < form.repeats - 1 or lane < form.last_lanes)


@inlined
def _bits(dtype: int) -> int:
    return 4 if dtype == DType.INT4 or dtype >= DType.FLOAT4_E2M1 else 8 * size_of(dtype)


@routine(CORE, int, int, int, int)
def fetch(core: Any, memory: int, number: int, start: int, block_stride: int) -> int:
    """Copy one repeat of an operand into a register. Blocks that no lane needs may lie outside the UB."""
    for block in range(REPEAT // BLOCK):
        source = start + block * block_stride * BLOCK
        if source < core.ub_bytes:
            move(memory, number * REPEAT + block * BLOCK, UB + source, BLOCK)
    return number


@routine(int, FORM, int, int, int, int)
def combine(memory: int, form: Any, a: int, b: int, c: int, packed: int) -> int:
    """Fill OUT from three registers. Select takes PICKS, and has their shadows in `c`, one for each lane.

    Where `packed`, narrow elements lie side by side as in UB, and not one in each lane.
    """
    first = view(register(memory, a), REPEAT, np.uint16)
    second = view(register(memory, b), REPEAT, np.uint16)
    third = view(register(memory, c), REPEAT, np.uint16)
    out = view(register(memory, OUT), REPEAT, np.uint16)
    op, width = form.arithmetic, REPEAT // form.lanes
    most, least = np.uint16(0), np.uint16(0xFFFF)
    for byte in range(REPEAT):
        out[byte] = merge(merge(first[byte], second[byte]), third[byte])
        most, least = max(most, out[byte]), min(least, out[byte])
    bytewise = op == Op.AND or op == Op.OR or op == Op.XOR or op == Op.NOT or op == Op.COPY
    if not most:
        return _NONE
    if bytewise:
        return _SOME
    if most == least and most & ALL_BITS == ALL_BITS and op != Op.SELECT:
        return _ALL
    picks, size = (
        view(register(memory, PICKS), REPEAT, np.uint16),
        size_of(form.src_dtype if packed else form.read_as),
    )
    pitch = _bits(form.src_dtype) if packed else 8 * width
    within = 0 if packed or size == width else form.layout * size
    for lane in range(form.lanes):
        at, junk = (lane * pitch >> 3) + within, np.uint16(0)
        if op == Op.SELECT:
            junk = third[lane]
            for byte in range(at, at + size):
                junk = max(junk, first[byte] if picks[lane] else second[byte])
        else:
            junk = third[lane * width]
            for byte in range(at, at + size):
                junk = max(junk, first[byte], second[byte])
        for byte in range(lane * width, (lane + 1) * width):
            out[byte] = junk | ALL_BITS if junk else 0
    return _SOME


@routine(CORE, FORM, int)
def flow_lanes(core: Any, form: Any, memory: int) -> int:
    op, lanes, ub = form.arithmetic, form.lanes, view(shadow_at(memory, UB), core.ub_bytes + BLOCK, np.uint16)
    out = view(register(memory, OUT), REPEAT, np.uint16)
    picks = view(register(memory, PICKS), REPEAT, np.uint16)
    picked = view(register(memory, C), REPEAT, np.uint16)
    width, size, bits = REPEAT // lanes, size_of(form.dtype), _bits(form.dtype)
    real = view(core.ub, core.ub_bytes, np.uint8)
    for repeat in range(form.repeats):
        dst, a, b, c = form.dst + repeat * form.dst_repeat * BLOCK, SOUND, SOUND, SOUND
        count = form.last_lanes if repeat == form.repeats - 1 else lanes
        if op == Op.GATHER:
            offsets = view(core.ub + form.src1 + repeat * form.src1_repeat * BLOCK, count, np.uint32)
            sharing = max(form.round_lanes, 1)
            for lane in range(count):
                source = form.src0 + np.int64(offsets[lane // sharing]) + lane % sharing * size
                # Offsets are data, which in a saved run may not be what the kernel ran on.
                if is_active(form, repeat, lane) and source + size <= core.ub_bytes:
                    move(memory, A * REPEAT + lane * size, UB + source, size)
            a = A
        else:
            if form.src0 >= 0:
                a = fetch(core, memory, A, form.src0 + repeat * form.src0_repeat * BLOCK, form.src0_block)
            if form.options & Option.SCALAR_IN_UB.value:
                b = B
                fill(memory, B * REPEAT, REPEAT, junk_in(memory, UB + form.src1, form.src1_bytes))
            elif form.src1 >= 0:
                b = fetch(core, memory, B, form.src1 + repeat * form.src1_repeat * BLOCK, form.src1_block)
            if form.options & Option.SCALAR_FIRST.value:
                a, b = b, a
        if form.reads_dst:
            c = fetch(core, memory, C, dst, form.dst_block)
        elif op == Op.SELECT:
            first, c = 0 if form.mode == SelectMode.VSEL_CMPMASK_SPR else repeat * lanes, C
            for lane in range(count):
                at, bit = form.src2 + ((first + lane) >> 3), 1 << (lane & 7)
                picks[lane], picked[lane] = real[at] & bit, ub[at] if ub[at] & bit else 0
        extent = combine(memory, form, a, b, c, 1)
        for side in range(2 if extent != _NONE and can_absorb(form) else 0):
            stride, block = (
                (form.src1_repeat, form.src1_block) if side else (form.src0_repeat, form.src0_block)
            )
            start = (form.src1 if side else form.src0) + repeat * stride * BLOCK
            own, other = register(memory, A + side), register(memory, B - side)
            absorb(form, register(memory, OUT), own, other, core.ub + start, block, core.ub_bytes - start)

        whole = count == lanes and form.mask_low & form.mask_high == -1 and form.dst_block == 1
        if op == Op.COMPARE:
            first = form.dst + (repeat * lanes >> 3)
            alike = extent == _NONE or (
                extent == _ALL and count == lanes and form.mask_low & form.mask_high == -1
            )
            fill(memory, UB + first, lanes >> 3, out[0] if alike else 0)
            for lane in range(0 if alike else count):
                if out[lane * width] and is_active(form, repeat, lane):
                    ub[first + (lane >> 3)] |= 1 << (lane & 7)
                    ub[first + (lane >> 3)] = merge(ub[first + (lane >> 3)], out[lane * width] & ~ALL_BITS)
        elif whole and not form.half_blocks and (size == width or extent != _SOME):
            move(memory, UB + dst, OUT * REPEAT, lanes * bits >> 3)
        else:
            for lane in range(count):
                if is_active(form, repeat, lane):
                    at = strided(dst, form.dst_block, placed_byte(form, lane * bits >> 3))
                    for byte in range(size):
                        ub[at + byte] = out[lane * width + byte]
    return 0


@routine(CORE, FORM, int)
def flow_partial_reduction(core: Any, form: Any, memory: int) -> int:
    size = size_of(form.dtype)
    groups = form.lanes // form.round_lanes
    a = view(register(memory, A), REPEAT, np.uint16)
    result = form.burst_bytes // groups
    for repeat in range(form.repeats):
        fetch(core, memory, A, form.src0 + repeat * form.src0_repeat * BLOCK, form.src0_block)
        for group in range(groups):
            junk, written = 0, core.arch != 0
            for lane in range(group * form.round_lanes, (group + 1) * form.round_lanes):
                if is_active(form, repeat, lane):
                    written = True
                    for byte in range(size):
                        junk = max(junk, a[lane * size + byte])
            if written:
                at = UB + form.dst + repeat * form.ub_pitch + group * result
                fill(memory, at, result, junk | ALL_BITS if junk else 0)
    return 0


@routine(CORE, FORM, int, int)
def flow_gather_mask(core: Any, form: Any, memory: int, kept: int) -> int:
    """Returns the address of the first junk pattern bit plus one. From there on every element is junk."""
    size = size_of(form.dtype)
    ub = view(shadow_at(memory, UB), core.ub_bytes, np.uint16)
    real = ub_at(core, 0, 0)
    period, done = 1 if form.mode == 7 else 2 if form.mode <= 2 else 4, 0
    phase = 0 if form.mode == 7 else form.mode - 1 if form.mode <= 2 else form.mode - 3
    for round_ in range(form.rounds):
        for lane in range(form.round_lanes):
            keep = lane & (period - 1) == phase
            if form.mode == 0:
                at, bit = form.src1 + round_ * form.src1_repeat * BLOCK + (lane >> 3), 1 << (lane & 7)
                if ub[at] & bit:
                    fill(memory, UB + form.dst + done * size, (kept - done) * size, ub[at] | ALL_BITS)
                    return at + 1
                keep = view(real + at, 1, np.uint8)[0] & bit != 0
            if keep and done < kept:
                source = strided(form.src0 + round_ * form.src0_repeat * BLOCK, form.src0_block, lane * size)
                move(memory, UB + form.dst + done * size, UB + source, size)
                done += 1
    return 0


@routine(CORE, FORM, int)
def flow_shuffle(core: Any, form: Any, memory: int) -> int:
    size = size_of(form.dtype)
    if form.op == Op.BRCB:
        for element in range(8 * form.repeats):
            block = form.dst + ((element >> 3) * form.dst_repeat + (element & 7) * form.dst_block) * BLOCK
            fill(memory, UB + block, BLOCK, junk_in(memory, UB + form.src0 + element * size, size))
        return 0
    listed, width = form.op == Op.TRANS_DATA_TO_5HD, min(BLOCK, 16 * size)
    for round_ in range(form.rounds):
        step = (round_ + (form.rounds == 1)) * BLOCK
        for line in range(16):
            block = (
                core.addresses[16 + line] + step * form.src0_repeat if listed else form.src0 + line * BLOCK
            )
            for column in range(width // size):
                move(memory, OUT * REPEAT + (16 * column + line) * size, UB + block + column * size, size)
        for line in range(16):
            block = core.addresses[line] + step * form.dst_repeat if listed else form.dst + line * BLOCK
            move(memory, UB + block, OUT * REPEAT + line * width, width)
    return 0
