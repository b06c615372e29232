"""Vector instructions that move elements to other lanes: GatherMask, Brcb and the transposes."""

from typing import Any

import numpy as np

from npuscope.machine.isa import BLOCK, Op
from npuscope.machine.state import CORE, STAGE, Outcome
from npuscope.machine.trace import FORM
from npuscope.machine.units.convert import move_element
from npuscope.machine.units.memory import (
    count_bits,
    lowest_bit,
    move_bytes,
    shift_in_zeros,
    size_of,
    strided,
    ub_at,
)
from npuscope.support.jit import inlined, routine, view


@inlined
def _numbered_pattern(number: int) -> int:
    if number <= 2:
        return 0x5555555555555555 << (number - 1)
    return 0x1111111111111111 << (number - 3) if number <= 6 else -1


@inlined
def _keep_lanes(target: int, source: int, bits: int, size: int, block_stride: int) -> None:
    while bits:
        move_element(target, strided(source, block_stride, lowest_bit(bits) * size), size)
        target, bits = target + size, bits & (bits - 1)


@routine(CORE, FORM)
def gather_mask(core: Any, form: Any) -> int:
    size, words = size_of(form.dtype), (form.round_lanes + 63) >> 6
    target, block_stride = form.dst, form.src0_block
    numbered, last_word = _numbered_pattern(form.mode) if form.mode else 0, -form.round_lanes & 63
    for round_ in range(form.rounds):
        source = ub_at(core, form.src0 + round_ * form.src0_repeat * BLOCK, 0)
        pattern_at = form.src1 + round_ * form.src1_repeat * BLOCK if form.mode == 0 else 0
        pattern = view(ub_at(core, pattern_at, 0), words, np.int64)
        if not numbered:
            # Most patterns of a histogram are empty, and this loop vectorises.
            any_bits = 0
            for word in range(words):
                any_bits |= pattern[word]
            if not any_bits:
                continue
        for word in range(words):
            bits = numbered if numbered else pattern[word]
            if not bits:
                continue
            bits &= shift_in_zeros(-1, last_word) if word == words - 1 else -1
            nbytes = count_bits(bits) * size
            if target + nbytes > core.ub_bytes:
                return Outcome.OUTSIDE_UB.value
            kept, lanes = ub_at(core, target, nbytes), source + 64 * word * size * block_stride
            # With constants, the common case compiles to a load and a store a lane.
            if size == 2 and block_stride == 1:
                _keep_lanes(kept, lanes, bits, 2, 1)
            else:
                _keep_lanes(kept, lanes, bits, size, block_stride)
            target += nbytes
    core.result = core.gathered = (target - form.dst) >> lowest_bit(size)
    return Outcome.FINE.value


@routine(CORE, FORM)
def shuffle(core: Any, form: Any) -> int:
    size, stage = size_of(form.dtype), core.scratch + STAGE
    per_block = BLOCK // size
    if form.op == Op.BRCB:
        for element in range(8 * form.repeats):
            block = form.dst + ((element >> 3) * form.dst_repeat + (element & 7) * form.dst_block) * BLOCK
            source = ub_at(core, form.src0 + element * size, size)
            for lane in range(per_block):
                move_element(ub_at(core, block + lane * size, size), source, size)
        return Outcome.FINE.value

    listed = form.op == Op.TRANS_DATA_TO_5HD
    width = min(BLOCK, 16 * size)
    for round_ in range(form.rounds):
        for row in range(16):
            block = form.src0 + row * BLOCK
            if listed:
                block = core.addresses[16 + row] + (round_ + (form.rounds == 1)) * form.src0_repeat * BLOCK
            for column in range(width // size):
                move_element(
                    stage + (16 * column + row) * size, ub_at(core, block + column * size, size), size
                )
        for row in range(16):
            block = form.dst + row * BLOCK
            if listed:
                block = core.addresses[row] + (round_ + (form.rounds == 1)) * form.dst_repeat * BLOCK
            move_bytes(ub_at(core, block, width), stage + row * width, width)
    return Outcome.FINE.value
