"""Register operations that only move lanes: distributions, gathers, scatters, interleaves and packs.

`find_origins` says where each lane comes from, and execution, junk and lineage all follow that. An origin
counts bits, through the registers and from IN_UB on through the UB.
"""

from typing import Any

import numpy as np

from npuscope.machine.call import Option
from npuscope.machine.isa import BLOCK, REGISTERS, REPEAT, Op
from npuscope.machine.state import ACTIVE, CORE, LANES_B, ORIGINS, REGISTER_FILE, STAGE, Outcome
from npuscope.machine.trace import FORM
from npuscope.machine.units.convert import move_element, widen
from npuscope.machine.units.memory import move_bytes, register_at, size_of, ub_at
from npuscope.machine.units.predicates import apply_predicate, clear_register
from npuscope.support.jit import inlined, routine, view

IN_UB = REGISTERS * REPEAT
"""In bytes."""
ZERO, KEPT = -1, -2
"""In place of an origin."""


@inlined
def follows_origins(op: int) -> bool:
    return Op.LOAD_UNPACKED4.value <= op <= Op.MASK_FROM_REGISTER.value


@inlined
def is_indexed(op: int) -> bool:
    """Its step has the address of the first byte that it touches, and in `value` how far it reaches."""
    return Op.LOAD_GATHERED.value <= op <= Op.STORE_SCATTERED.value


@inlined
def takes_bits(op: int) -> bool:
    return op == Op.LOAD_MASK or op == Op.MASK_FROM_REGISTER


@inlined
def _element(form: Any, lane: int) -> int:
    """Which element a lane takes, counting on from the first source into the second."""
    op, lanes, mode = form.op, form.lanes, form.mode
    half, per_block = lanes >> 1, lanes >> 3
    if op == Op.INTERLEAVE or op == Op.MASK_INTERLEAVE:
        return (lane & 1) * lanes + mode * half + (lane >> 1)
    if op == Op.PACK:
        return 2 * (lane - mode * half) if (lane >= half) == mode else ZERO
    if op == Op.UNPACK:
        return mode * lanes + lane
    if op == Op.DUPLICATE_LANE:
        return mode * (lanes - 1)
    if op == Op.MASK_FROM_REGISTER:
        return (mode * lanes + lane) // size_of(form.dtype)
    if op == Op.LOAD_BLOCK:
        return lane & (per_block - 1)
    if op == Op.LOAD_TO_BLOCKS:
        return lane // per_block
    if op == Op.LOAD_UPSAMPLED or (op == Op.LOAD_MASK and mode == 1):
        return lane >> 1
    if op == Op.LOAD_UNPACKED4 or (op == Op.LOAD_MASK and mode == 0):
        return lane
    return 2 * lane + (mode & 1)


@inlined
def _index_into_ub(core: Any, form: Any, address: int, reach: int) -> int:
    """Leaves in `result_bytes` how far past the base the first byte lies, and in `result` the reach."""
    origins, size = view(core.scratch + ORIGINS, form.lanes, np.int64), size_of(form.read_as)
    active = view(core.scratch + ACTIVE, form.lanes, np.uint8)
    indices = view(core.scratch + LANES_B, form.lanes, np.int64)
    offsets = view(register_at(core, form.src1), REPEAT // BLOCK, np.uint32)
    low, end, stray = 1 << 40, 0, 0
    for lane in range(form.lanes):
        origins[lane] = ZERO
        if active[lane]:
            origins[lane] = (indices[lane] & 0xFFFFFFFF) * size
            if form.op == Op.LOAD_GATHERED_BLOCKS:
                offset = np.int64(offsets[lane * size // BLOCK])
                origins[lane], stray = offset + lane * size % BLOCK, stray | offset % BLOCK  # type: ignore[assignment]
            low, end = min(low, origins[lane]), max(end, origins[lane] + size)
    low = min(low, end)
    base = address - low if reach else address
    if base < 0 or base + end > core.ub_bytes:
        return Outcome.OUTSIDE_UB.value
    if stray or base & (form.burst_bytes - 1):
        return Outcome.MISALIGNED.value
    for lane in range(form.lanes):
        origins[lane] = 8 * (IN_UB + base + origins[lane]) if active[lane] else ZERO
    core.result_bytes, core.result = low, end - low
    return Outcome.FINE.value


@routine(CORE, FORM, int, int)
def find_origins(core: Any, form: Any, address: int, reach: int) -> int:
    """For a scatter they are where the lanes go. `burst_bytes` is the alignment that an address needs."""
    op, lanes, size = form.op, form.lanes, size_of(form.read_as)
    origins = view(core.scratch + ORIGINS, lanes, np.int64)
    active = view(core.scratch + ACTIVE, lanes, np.uint8)
    indices = view(core.scratch + LANES_B, lanes, np.int64)
    apply_predicate(core, form)
    if is_indexed(op) or op == Op.GATHER_LANES:
        widen(core.scratch + LANES_B, register_at(core, form.src1), lanes, form.mask_dtype)
    if form.burst_bytes and not 0 <= address < core.ub_bytes:
        return Outcome.OUTSIDE_UB.value
    if is_indexed(op):
        return _index_into_ub(core, form, address, reach)
    if form.burst_bytes and address & (form.burst_bytes - 1):
        return Outcome.MISALIGNED.value
    first = 8 * (IN_UB + address if form.burst_bytes else form.src0 * REPEAT)
    bits, kept = 1 if takes_bits(op) else 8 * size, 0
    for lane in range(lanes):
        origins[lane] = KEPT if form.options & Option.MERGE.value else ZERO
        if op == Op.SQUEEZE:
            if active[lane]:
                origins[kept], kept = first + lane * bits, kept + 1
            continue
        if op == Op.MASK_SELECT:
            element = lane if active[lane] else lanes + lane
        elif op == Op.GATHER_LANES:
            element = indices[lane] & (lanes - 1)
        else:
            element = _element(form, lane) if active[lane] else ZERO
        if element >= lanes and form.src1 >= 0:
            origins[lane] = 8 * form.src1 * REPEAT + (element - lanes) * bits
        elif element >= 0 and first + element * bits < 8 * (IN_UB + core.ub_bytes):
            origins[lane] = first + element * bits
    core.result = kept * size
    return Outcome.FINE.value


@routine(CORE, FORM, int, int)
def register_shuffle(core: Any, form: Any, address: int, reach: int) -> int:
    outcome = find_origins(core, form, address, reach)
    if outcome != Outcome.FINE:
        return outcome
    origins, size = view(core.scratch + ORIGINS, form.lanes, np.int64), size_of(form.read_as)
    width, stage = REPEAT // form.lanes, core.scratch + STAGE
    clear_register(stage)
    for lane in range(form.lanes):
        byte = form.dst * REPEAT + lane * width if origins[lane] == KEPT else origins[lane] >> 3
        if byte < 0:
            continue
        origin = ub_at(core, byte - IN_UB, size) if byte >= IN_UB else core.scratch + REGISTER_FILE + byte
        if form.op == Op.STORE_SCATTERED:
            move_element(origin, register_at(core, form.src0) + lane * width, size)
        elif takes_bits(form.op):
            view(stage, REPEAT, np.uint8)[lane] = view(origin, 1, np.uint8)[0] >> (origins[lane] & 7) & 1
        else:
            move_element(stage + lane * width, origin, size)
    if form.dst >= 0:
        move_bytes(register_at(core, form.dst), stage, REPEAT)
    return outcome
