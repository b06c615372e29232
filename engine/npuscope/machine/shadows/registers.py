"""How junk moves through the 950's register operations. A lane under a junk mask bit is junk."""

from typing import Any

import numpy as np

from npuscope.machine.call import Option
from npuscope.machine.isa import REPEAT, Op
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
    move,
    register,
    shadow_at,
)
from npuscope.machine.state import CORE, Unit
from npuscope.machine.trace import FORM
from npuscope.machine.units.memory import register_at, size_of, strided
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
def _reduce(core: Any, form: Any, memory: int) -> None:
    size, junk = size_of(form.dtype), 0
    mask = view(register(memory, form.src2), REPEAT, np.uint16)
    real = view(register_at(core, max(form.src2, 0)), REPEAT, np.uint8)
    for at in range(0, REPEAT, size):
        if form.src2 < 0 or real[at] & 1:
            junk = max(junk, junk_in(memory, form.src0 * REPEAT + at, size))
        junk = max(junk, mask[at])
    fill(memory, form.dst * REPEAT, REPEAT, 0)
    fill(memory, form.dst * REPEAT, size if form.arithmetic == Op.ADD else 2 * size, junk)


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
    if active * size == reach and form.dst_block == 1 and not _is_junk(memory, form.src2):
        move(memory, UB + address, form.src0 * REPEAT, reach)
        return
    mask = view(register(memory, form.src2), REPEAT, np.uint16)
    real = view(register_at(core, max(form.src2, 0)), REPEAT, np.uint8)
    ub = view(shadow_at(memory, UB), core.ub_bytes, np.uint16)
    source = view(register(memory, form.src0), REPEAT, np.uint16)
    kept = size // 2 if form.op == Op.STORE_PACKED else size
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
    if unit == Unit.REGISTER_MEMORY and form.src0 >= 0:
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
    elif unit == Unit.REGISTER_REDUCE:
        _reduce(core, form, memory)
    elif unit == Unit.REGISTER_MASK:
        _mask(core, form, memory)
    else:
        fill(memory, form.dst * REPEAT, REPEAT, 0)
    return 0
