"""Reads and writes the lanes of a vector operand, with its strides and mask."""

from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.call import Option
from npuscope.machine.isa import BLOCK
from npuscope.machine.state import ACTIVE, CHUNK, CORE, LANES_OUT, STAGE
from npuscope.machine.trace import FORM
from npuscope.machine.units.convert import move_element, narrow, widen
from npuscope.machine.units.memory import bytes_of, move_bytes, size_of, strided, ub_at
from npuscope.support.jit import inlined, routine, view


@inlined
def mask_bit(form: Any, lane: int) -> int:
    return ((form.mask_low if lane < 64 else form.mask_high) >> (lane & 63)) & 1


@inlined
def placed_byte(form: Any, byte: int) -> int:
    """Where in its repeat a byte of the result goes, before the block stride."""
    if not form.half_blocks:
        return byte
    return byte + (byte & -(BLOCK // 2)) + (BLOCK // 2 if form.options & Option.UPPER_HALF.value else 0)


@routine(CORE, FORM)
def apply_mask(core: Any, form: Any) -> int:
    """Set a byte of ACTIVE for each lane of a repeat. Returns the lanes up to the last active one."""
    active = view(core.scratch + ACTIVE, CHUNK, np.uint8)
    if form.mask_low & form.mask_high == -1:
        for lane in range(CHUNK):
            active[lane] = 1
        return form.lanes
    reach = 0
    for lane in range(form.lanes):
        active[lane] = mask_bit(form, lane)
        reach = lane + 1 if active[lane] else reach
    return reach


@routine(CORE, int, int, int, int, int)
def read_lanes(core: Any, lanes: int, offset: int, block_stride: int, count: int, dtype: int) -> int:
    """Widen `count` elements at a UB offset into the scratch lanes at `lanes`."""
    nbytes = bytes_of(count, dtype)
    if block_stride == 1:
        return widen(core.scratch + lanes, ub_at(core, offset, nbytes), count, dtype)
    for block in range((nbytes + BLOCK - 1) // BLOCK):
        source = ub_at(core, offset + block * block_stride * BLOCK, BLOCK)
        move_bytes(core.scratch + STAGE + block * BLOCK, source, BLOCK)
    return widen(core.scratch + lanes, core.scratch + STAGE, count, dtype)


@routine(CORE, FORM, int, int)
def write_lanes(core: Any, form: Any, offset: int, count: int) -> int:
    """Narrow the active lanes of OUT into the destination."""
    dtype = form.write_as
    is_plain = form.dst_block == 1 and not form.half_blocks and dtype != DType.INT4
    if is_plain and form.mask_low & form.mask_high == -1:
        return narrow(ub_at(core, offset, bytes_of(count, dtype)), core.scratch + LANES_OUT, count, dtype)
    stage = core.scratch + STAGE
    narrow(stage, core.scratch + LANES_OUT, count, dtype)
    active, size = view(core.scratch + ACTIVE, count, np.uint8), size_of(dtype)
    for lane in range(count):
        if active[lane]:
            at = lane >> 1 if dtype == DType.INT4 else lane * size
            target = ub_at(core, strided(offset, form.dst_block, placed_byte(form, at)), size)
            if dtype == DType.INT4:
                pair, nibble = view(target, 1, np.uint8), 15 << (4 * (lane & 1))
                pair[0] = (pair[0] & ~nibble) | (view(stage + at, 1, np.uint8)[0] & nibble)
            else:
                move_element(target, stage + at, size)
    return 0


@inlined
def spread_scalar(core: Any, lanes: int, bits: int, count: int, dtype: int) -> None:
    """Fill scratch lanes with a scalar given by its bits."""
    view(core.scratch + STAGE, 1, np.int64)[0] = bits
    widen(core.scratch + lanes, core.scratch + STAGE, 1, dtype)
    filled = view(core.scratch + lanes, max(count, 1), np.int64)
    first = filled[0]
    for lane in range(count):
        filled[lane] = first
