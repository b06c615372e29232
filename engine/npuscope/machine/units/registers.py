"""The 950's register operations.

Each routine leaves the number of lanes that it worked on in `core.active`.
"""

from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.call import Option
from npuscope.machine.isa import BLOCK, REPEAT, Op
from npuscope.machine.state import ACTIVE, CORE, LANES_A, LANES_B, LANES_C, LANES_OUT, STAGE, Outcome
from npuscope.machine.trace import FORM
from npuscope.machine.units.arithmetic import compute
from npuscope.machine.units.convert import move_element, narrow, widen
from npuscope.machine.units.lanes import count_up
from npuscope.machine.units.memory import move_bytes, register_at, size_of, strided, ub_at, unsigned_like
from npuscope.machine.units.operands import mask_bit, spread_scalar
from npuscope.machine.units.predicates import apply_predicate, clear_register
from npuscope.machine.units.reductions import add_pairs, best_lane
from npuscope.machine.units.register_shuffles import follows_origins, register_shuffle
from npuscope.support.jit import inlined, routine, view


@routine(CORE, FORM, int, int)
def _read(core: Any, form: Any, lanes: int, number: int) -> int:
    """A narrower type than the lane sits at `layout` within it."""
    ratio = REPEAT // form.lanes // size_of(form.read_as)
    widen(core.scratch + lanes, register_at(core, number), form.lanes * ratio, form.read_as)
    read = view(core.scratch + lanes, form.lanes * ratio, np.int64)
    for lane in range(form.lanes if ratio > 1 else 0):
        read[lane] = read[lane * ratio + form.layout]
    return 0


@inlined
def _long_arithmetic(scratch: int, form: Any) -> None:
    """A subtraction adds the complement, and its carry says that it did not borrow."""
    a, b = view(scratch + LANES_A, form.lanes, np.int64), view(scratch + LANES_B, form.lanes, np.int64)
    c, out = view(scratch + LANES_C, form.lanes, np.int64), view(scratch + LANES_OUT, form.lanes, np.int64)
    subtracts = form.mode & 1
    for lane in range(form.lanes):
        carry = c[lane] & 1 if form.reads_dst else subtracts
        total = (a[lane] & 0xFFFFFFFF) + ((b[lane] ^ -subtracts) & 0xFFFFFFFF) + carry
        exact = a[lane] * b[lane] if form.op == Op.MUL_HIGH else total
        out[lane] = exact if form.op == Op.ADD_WITH_CARRY else exact >> 32


@inlined
def _cast_pairs(core: Any, form: Any) -> None:
    """Each lane holds two elements, which on one side have 4 bits."""
    scratch, widens = core.scratch, form.read_as == DType.UINT8
    narrow(scratch + STAGE, scratch + LANES_A, form.lanes, form.read_as)
    widen(scratch + LANES_A, scratch + STAGE, 2 * form.lanes, DType.INT4.value if widens else form.src_dtype)
    compute(core, form, 2 * form.lanes)
    narrow(scratch + STAGE, scratch + LANES_OUT, 2 * form.lanes, form.dtype if widens else DType.INT4.value)
    widen(scratch + LANES_OUT, scratch + STAGE, form.lanes, form.write_as)


@inlined
def _work_out(core: Any, form: Any, value: int) -> int:
    op, lanes = form.arithmetic, form.lanes
    if op == Op.CREATE_VEC_INDEX:
        count_up(core, form, value, 0, lanes)
        out = view(core.scratch + LANES_OUT, lanes, np.int64)
        for lane in range(lanes >> 1 if form.mode else 0):
            out[lane], out[lanes - 1 - lane] = out[lanes - 1 - lane], out[lane]
    elif Op.MUL_HIGH.value <= op <= Op.CARRY.value:
        _long_arithmetic(core.scratch, form)
    elif form.round_lanes:
        _cast_pairs(core, form)
    else:
        return compute(core, form, lanes)
    return Outcome.FINE.value


@routine(CORE, FORM, int)
def register_lanes(core: Any, form: Any, value: int) -> int:
    op, lanes, scratch = form.arithmetic, form.lanes, core.scratch
    apply_predicate(core, form)
    width = REPEAT // lanes
    if form.src0 >= 0:
        _read(core, form, LANES_A, form.src0)
    if form.src1 >= 0:
        _read(core, form, LANES_B, form.src1)
    else:
        spread_scalar(core, LANES_B, value, lanes, DType.FLOAT16.value if op == Op.CAST else form.read_as)
    if form.reads_dst:
        widen(scratch + LANES_C, register_at(core, form.dst), lanes, form.write_as)
    elif op == Op.SELECT:
        widen(scratch + LANES_C, scratch + ACTIVE, lanes, DType.UINT8.value)
        core.active = lanes
    outcome = _work_out(core, form, value)

    target, size = register_at(core, form.dst), size_of(form.write_as)
    if core.active == lanes and size == width:
        narrow(target, scratch + LANES_OUT, lanes, form.write_as)
        return outcome
    narrow(scratch + STAGE, scratch + LANES_OUT, lanes, form.write_as)
    if not form.options & Option.MERGE.value:
        clear_register(target)
    elif size < width and form.src2 >= 0:
        # A narrowing Cast merges by its narrow lanes, and has zeros for those between its results.
        bits, kept = view(register_at(core, form.src2), REPEAT, np.uint8), view(target, REPEAT, np.uint8)
        for byte in range(REPEAT):
            kept[byte] *= 1 - (bits[byte & -size] & 1)
    active, within = view(scratch + ACTIVE, lanes, np.uint8), form.layout * size if size < width else 0
    for lane in range(lanes):
        if active[lane]:
            move_element(target + lane * width + within, scratch + STAGE + lane * size, size)
    return outcome


@routine(CORE, FORM)
def register_reduce(core: Any, form: Any) -> int:
    """The results of the groups come first, then zeros. A whole register's extreme has its index next."""
    apply_predicate(core, form)
    widen(core.scratch + LANES_A, register_at(core, form.src0), form.lanes, form.dtype)
    lanes = view(core.scratch + LANES_A, form.lanes, np.int64)
    target = register_at(core, form.dst)
    groups = form.lanes // form.round_lanes
    clear_register(target)
    if form.arithmetic == Op.ADD:
        active = view(core.scratch + ACTIVE, form.lanes, np.uint8)
        for lane in range(form.lanes):
            lanes[lane] *= active[lane]
        add_pairs(core, core.scratch + LANES_A, form.lanes, groups, form.write_as)
    else:
        best = 0
        for group in range(groups):
            best = best_lane(core, form, group * form.round_lanes, (group + 1) * form.round_lanes)
            lanes[group] = lanes[best] if best >= 0 else form.accepts
        if groups == 1:
            lanes[1] = max(best, 0)
            narrow(target + size_of(form.dtype), core.scratch + LANES_A + 8, 1, unsigned_like(form.dtype))
    narrow(target, core.scratch + LANES_A, groups, form.write_as)
    return Outcome.FINE.value


@inlined
def _load(core: Any, form: Any, address: int, value: int) -> int:
    op, size = form.op, size_of(form.dtype)
    # A whole register may be read although the data ends sooner, even at the end of the UB.
    if not 0 <= address < core.ub_bytes:
        return Outcome.OUTSIDE_UB.value
    if op == Op.LOAD_UNALIGNED_PRE:
        move_bytes(register_at(core, form.src1), ub_at(core, address & -BLOCK, BLOCK), BLOCK)
        return Outcome.FINE.value
    target = register_at(core, form.dst)
    if op == Op.LOAD_UNALIGNED:
        cached, skip = register_at(core, form.src1), address & (BLOCK - 1)
        move_bytes(target, ub_at(core, address, REPEAT), REPEAT)
        move_bytes(target, cached + skip, BLOCK - skip)
        move_bytes(
            cached, ub_at(core, (address + REPEAT - min(max(value, 0), REPEAT)) & -BLOCK, BLOCK), BLOCK
        )
    elif address & ((size if op == Op.LOAD_BROADCAST else BLOCK) - 1):
        return Outcome.MISALIGNED.value
    elif op == Op.LOAD_ALIGNED:
        move_bytes(target, ub_at(core, address, REPEAT), REPEAT)
    elif op == Op.LOAD_BLOCKS:
        apply_predicate(core, form)
        clear_register(target)
        active, per_block = view(core.scratch + ACTIVE, form.lanes, np.uint8), BLOCK // size
        for lane in range(form.lanes):
            block = lane // per_block
            if active[lane]:
                source = address + block * form.src0_block * BLOCK
                if source + BLOCK > core.ub_bytes:
                    return Outcome.OUTSIDE_UB.value
                move_bytes(target + block * BLOCK, ub_at(core, source, BLOCK), BLOCK)
    else:
        clear_register(target)
        pitch, stride = (size, 0) if op == Op.LOAD_BROADCAST else (2 * size, size)
        for lane in range(REPEAT // pitch):
            move_element(target + lane * pitch, ub_at(core, address + lane * stride, size), size)
    return Outcome.FINE.value


@inlined
def _store(core: Any, form: Any, address: int, value: int) -> int:
    """Leaves in `core.result` the bytes from the address to the end of the last element written."""
    op, size, source = form.op, size_of(form.dtype), register_at(core, form.src0)
    reach = apply_predicate(core, form)
    if op == Op.STORE_FIRST or op == Op.STORE_UNALIGNED:
        reach = core.active = 1 if op == Op.STORE_FIRST else min(max(value, 0), form.lanes)
    elif address & ((form.lanes if op == Op.STORE_MASK else BLOCK) - 1):
        return Outcome.MISALIGNED.value
    if reach == 0:
        return Outcome.FINE.value
    kept = size_of(form.write_as)
    core.result = strided(0, form.dst_block, (reach - 1) * kept) + kept
    if not 0 <= address <= core.ub_bytes - max(core.result, min(reach * kept, BLOCK)):
        return Outcome.OUTSIDE_UB.value
    if core.active == reach and kept == size and form.dst_block == 1:
        move_bytes(ub_at(core, address, core.result), source, core.result)
        return Outcome.FINE.value
    active = view(core.scratch + ACTIVE, reach, np.uint8)
    for lane in range(reach):
        if active[lane]:
            at = strided(address, form.dst_block, lane * kept)
            move_element(ub_at(core, at, kept), source + lane * size, kept)
    return Outcome.FINE.value


@routine(CORE, FORM, int, int)
def register_memory(core: Any, form: Any, address: int, value: int) -> int:
    if follows_origins(form.op):
        return register_shuffle(core, form, address, value)
    return _store(core, form, address, value) if form.src0 >= 0 else _load(core, form, address, value)


@routine(CORE, FORM, int)
def register_mask(core: Any, form: Any, value: int) -> int:
    op, size = form.op, size_of(form.dtype)
    out = view(core.scratch + STAGE, REPEAT, np.uint8)
    a = view(register_at(core, max(form.src0, 0)), REPEAT, np.uint8)
    half = form.mode * REPEAT // 2
    clear_register(core.scratch + STAGE)
    if op == Op.UPDATE_MASK:
        left = value & 0xFFFFFFFF
        end = min(left * size, REPEAT)
        for bit in range(REPEAT):
            out[bit] = (np.uint8(bit) & np.uint8(size - 1) == 0) & (np.int16(bit) < np.int16(end))
        core.result = max(left - form.lanes, 0)
    elif op == Op.CREATE_MASK:
        for chosen in range(form.rounds):
            out[chosen * form.round_lanes * size] = 1
    elif op == Op.MOVE_MASK:
        for bit in range(REPEAT):
            out[bit] = mask_bit(form, bit // size)
    elif op == Op.MASK_PACK:
        for bit in range(REPEAT // 2):
            out[half + bit] = a[2 * bit]
    elif op == Op.MASK_UNPACK:
        pairs, bits = view(core.scratch + STAGE, REPEAT // 2, np.uint16), a[half:]
        for bit in range(REPEAT // 2):
            pairs[bit] = bits[bit]
    else:
        # `accepts` is the operation's truth table.
        b = view(register_at(core, max(form.src1, 0)), REPEAT, np.uint8)
        governing = view(register_at(core, max(form.src2, 0)), REPEAT, np.uint8)
        for bit in range(REPEAT):
            truth = form.accepts >> (2 * (a[bit] & 1) + (b[bit] & 1))
            out[bit] = truth & (governing[bit] | (form.src2 < 0)) & 1
    move_bytes(register_at(core, form.dst), core.scratch + STAGE, REPEAT)
    return Outcome.FINE.value
