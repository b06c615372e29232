"""How junk moves through the 950's register operations. A lane under a junk mask bit is junk."""

from typing import Any

import numpy as np

from npuscope.machine.call import Option
from npuscope.machine.isa import BLOCK, REPEAT, Op
from npuscope.machine.shadows.absorbing import absorb, can_absorb
from npuscope.machine.shadows.lanes import (
    ALL_BITS,
    OUT,
    PICKS,
    SOUND,
    UB,
    C,
    combine,
    fetch,
    fill,
    junk_in,
    merge,
    move,
    register,
    shadow_at,
)
from npuscope.machine.state import ACTIVE, CORE, ORIGINS, Outcome, Unit
from npuscope.machine.trace import FORM
from npuscope.machine.units.memory import register_at, size_of, strided
from npuscope.machine.units.register_shuffles import (
    IN_UB,
    KEPT,
    find_origins,
    follows_origins,
    is_indexed,
    takes_bits,
)
from npuscope.support.jit import inlined, routine, view


@inlined
def _is_junk(memory: int, number: int) -> bool:
    return number >= 0 and junk_in(memory, number * REPEAT, REPEAT) != 0


@inlined
def _lanes(core: Any, form: Any, memory: int) -> None:
    width, selects = REPEAT // form.lanes, form.arithmetic == Op.SELECT
    mask = view(register(memory, form.src2), REPEAT, np.uint16)
    real = view(register_at(core, max(form.src2, 0)), REPEAT, np.uint8)
    third = form.dst if form.reads_dst else SOUND
    if selects:
        picks = view(register(memory, PICKS), REPEAT, np.uint16)
        picked = view(register(memory, C), REPEAT, np.uint16)
        third = C
        for lane in range(form.lanes):
            picks[lane], picked[lane] = real[lane * width] & 1, mask[lane * width]
    combine(memory, form, form.src0, form.src1, third, 0)
    for side in range(2 if can_absorb(form) else 0):
        own, other = (form.src1, form.src0) if side else (form.src0, form.src1)
        result, values = register(memory, OUT), register_at(core, own)
        absorb(form, result, register(memory, own), register(memory, other), values, 1, REPEAT)
    out = view(register(memory, OUT), REPEAT, np.uint16)
    old = view(register(memory, form.dst), REPEAT, np.uint16)
    merges = form.options & Option.MERGE.value
    size = size_of(form.write_as)
    within = form.layout * size if size < width else 0
    if form.src2 >= 0 and not selects:
        for lane in range(form.lanes):
            at = lane * width
            bit = at + form.layout * size_of(form.read_as) % width
            for byte in range(at, at + width):
                if mask[bit] or not (real[bit] & 1 and 0 <= byte - at - within < size):
                    out[byte] = mask[bit] if mask[bit] or not merges else old[byte]
    move(memory, form.dst * REPEAT, OUT * REPEAT, REPEAT)


@inlined
def _across(core: Any, form: Any, memory: int) -> None:
    """Reductions and counts. Each result is junk if a lane or a mask bit that goes into it is."""
    op, width, size = form.op, REPEAT // form.lanes, size_of(form.write_as)
    mask = view(register(memory, form.src2), REPEAT, np.uint16)
    real = view(register_at(core, max(form.src2, 0)), REPEAT, np.uint8)
    out, junk = view(register(memory, OUT), REPEAT, np.uint16), 0
    move(memory, OUT * REPEAT, (form.dst if form.reads_dst else SOUND) * REPEAT, REPEAT)
    for lane in range(form.lanes):
        if op == Op.UNSQUEEZE:
            fill(memory, OUT * REPEAT + lane * size, size, junk)
        elif op == Op.MASK_BITS and mask[lane * width]:
            out[lane >> 3] = merge(out[lane >> 3], (mask[lane * width] & ~ALL_BITS) | 1 << (lane & 7))
        if form.src0 >= 0 and (form.src2 < 0 or real[lane * width] & 1):
            junk = max(junk, junk_in(memory, form.src0 * REPEAT + lane * width, width))
        junk = max(junk, mask[lane * width])
        if form.unit == Unit.REGISTER_REDUCE and (lane + 1) % form.round_lanes == 0:
            has_index = form.arithmetic != Op.ADD and form.round_lanes == form.lanes
            fill(memory, OUT * REPEAT + lane // form.round_lanes * size, size * (1 + has_index), junk)
            junk = 0
    if op == Op.HISTOGRAM and junk:
        fill(memory, OUT * REPEAT, REPEAT, junk)
    move(memory, form.dst * REPEAT, OUT * REPEAT, REPEAT)


@routine(CORE, FORM, int, int, int)
def _shuffle(core: Any, form: Any, memory: int, address: int, reach: int) -> int:
    """A lane that a junk index or mask bit has placed is junk."""
    if find_origins(core, form, address, reach) != Outcome.FINE:
        return 0
    op, width, size = form.op, REPEAT // form.lanes, size_of(form.read_as)
    origins = view(core.scratch + ORIGINS, form.lanes, np.int64)
    active = view(core.scratch + ACTIVE, form.lanes, np.uint8)
    mask = view(register(memory, form.src2), REPEAT, np.uint16)
    shadows = view(shadow_at(memory, 0), UB + core.ub_bytes, np.uint16)
    fill(memory, OUT * REPEAT, REPEAT, 0)
    for lane in range(form.lanes):
        at, origin = OUT * REPEAT + lane * width, origins[lane]
        byte = form.dst * REPEAT + lane * width if origin == KEPT else origin >> 3
        byte += UB - IN_UB if byte >= IN_UB else 0
        junk = 0 if op == Op.SQUEEZE else np.int64(mask[lane * width])
        if active[lane] and op == Op.LOAD_GATHERED_BLOCKS:
            junk = max(junk, junk_in(memory, form.src1 * REPEAT + lane * width // BLOCK * 4, 4))
        elif active[lane] and (is_indexed(op) or op == Op.GATHER_LANES):
            junk = max(junk, junk_in(memory, form.src1 * REPEAT + lane * width, width))
        if op == Op.STORE_SCATTERED:
            at, byte = byte, form.src0 * REPEAT + lane * width
        if min(at, byte) >= 0 and takes_bits(op):
            shadows[at] = shadows[byte] | ALL_BITS if shadows[byte] >> (origin & 7) & 1 else 0
        elif min(at, byte) >= 0:
            move(memory, at, byte, size)
        if junk and at >= 0:
            fill(memory, at, size, junk | ALL_BITS)  # type: ignore[arg-type]
    kept = 0
    for lane in range(form.lanes if op == Op.SQUEEZE else 0):
        if mask[lane * width]:
            fill(memory, OUT * REPEAT + kept * width, REPEAT - kept * width, mask[lane * width] | ALL_BITS)
            break
        kept += active[lane]
    if form.dst >= 0:
        move(memory, form.dst * REPEAT, OUT * REPEAT, REPEAT)
    return 0


@inlined
def _load(core: Any, form: Any, memory: int, address: int) -> None:
    op, size, target = form.op, size_of(form.dtype), form.dst * REPEAT
    if op == Op.LOAD_BROADCAST:
        fill(memory, target, REPEAT, junk_in(memory, UB + address, size))
    elif op == Op.LOAD_UNPACKED:
        fill(memory, target, REPEAT, 0)
        for at in range(0, REPEAT // 2, size):
            move(memory, target + 2 * at, UB + address + at, size)
    elif op == Op.LOAD_BLOCKS:
        fetch(core, memory, form.dst, address, form.src0_block)
    elif op == Op.LOAD_ALIGNED or op == Op.LOAD_UNALIGNED:
        move(memory, target, UB + address, REPEAT)
    else:
        fill(memory, target, REPEAT, 0)


@inlined
def _store(core: Any, form: Any, memory: int, address: int, reach: int, active: int) -> None:
    size = size_of(form.dtype)
    if (
        active * size == reach
        and size_of(form.write_as) == size
        and form.dst_block == 1
        and not _is_junk(memory, form.src2)
    ):
        move(memory, UB + address, form.src0 * REPEAT, reach)
        return
    mask = view(register(memory, form.src2), REPEAT, np.uint16)
    real = view(register_at(core, max(form.src2, 0)), REPEAT, np.uint8)
    ub = view(shadow_at(memory, UB), core.ub_bytes, np.uint16)
    source = view(register(memory, form.src0), REPEAT, np.uint16)
    kept = size_of(form.write_as)
    for lane in range(form.lanes):
        at, junk = strided(address, form.dst_block, lane * kept), mask[lane * size]
        if at < address + reach and (junk or form.src2 < 0 or real[lane * size] & 1):
            for byte in range(kept):
                ub[at + byte] = junk | ALL_BITS if junk else source[lane * size + byte]


@inlined
def _mask(core: Any, form: Any, memory: int) -> None:
    op, half, out = form.op, form.mode * REPEAT // 2, view(register(memory, OUT), REPEAT, np.uint16)
    a = view(register(memory, form.src0), REPEAT, np.uint16)
    b = view(register(memory, form.src1), REPEAT, np.uint16)
    governing = view(register(memory, form.src2), REPEAT, np.uint16)
    fill(memory, OUT * REPEAT, REPEAT, 0)
    if op == Op.MASK_PACK:
        for bit in range(REPEAT // 2):
            out[half + bit] = a[2 * bit]
    elif op == Op.MASK_UNPACK:
        for bit in range(REPEAT // 2):
            out[2 * bit] = a[half + bit]
    else:
        first = view(register_at(core, max(form.src0, 0)), REPEAT, np.uint8)
        second = view(register_at(core, max(form.src1, 0)), REPEAT, np.uint8)
        enabled = view(register_at(core, max(form.src2, 0)), REPEAT, np.uint8)
        # A sound 0 settles an And, and a sound 1 an Or.
        settles = 0 if op == Op.MASK_AND else 1 if op == Op.MASK_OR else 2
        for bit in range(REPEAT):
            settled = (not a[bit] and first[bit] & 1 == settles) or (
                not b[bit] and second[bit] & 1 == settles
            )
            counts = (form.src2 < 0 or enabled[bit] & 1) and not settled
            out[bit] = max(governing[bit], max(a[bit], b[bit]) if counts else 0)
    move(memory, form.dst * REPEAT, OUT * REPEAT, REPEAT)


@routine(CORE, FORM, int, int, int, int)
def flow_step(core: Any, form: Any, memory: int, address: int, reach: int, active: int) -> int:
    unit = form.unit
    if follows_origins(form.op):
        _shuffle(core, form, memory, address, reach)
    elif unit == Unit.REGISTER_MEMORY and form.src0 >= 0:
        _store(core, form, memory, address, reach, active)
    elif form.dst < 0:
        return 0
    elif unit == Unit.REGISTER_MEMORY:
        _load(core, form, memory, address)
    elif not (
        _is_junk(memory, form.src0)
        or _is_junk(memory, form.src1)
        or _is_junk(memory, form.src2)
        or ((form.reads_dst or form.options & Option.MERGE.value) and _is_junk(memory, form.dst))
    ):
        fill(memory, form.dst * REPEAT, REPEAT, 0)
    elif unit == Unit.REGISTER_LANES:
        _lanes(core, form, memory)
    elif unit == Unit.REGISTER_REDUCE or unit == Unit.REGISTER_COUNT:
        _across(core, form, memory)
    elif unit == Unit.REGISTER_MASK:
        _mask(core, form, memory)
    else:
        fill(memory, form.dst * REPEAT, REPEAT, 0)
    return 0


@inlined
def taint_step(form: Any, memory: int, start: int, end: int, junk: int) -> None:
    """Spoil the register that a step has loaded, or else those bytes of what it has stored."""
    if form.dst >= 0:
        fill(memory, form.dst * REPEAT, REPEAT, junk)
    else:
        fill(memory, UB + start, end - start, junk)
