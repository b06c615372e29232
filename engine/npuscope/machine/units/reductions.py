"""Reductions. Sums are trees over adjacent lanes, rounded to the element type at every level."""

import math
from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.call import Option
from npuscope.machine.floats import bits_of, float_of, largest
from npuscope.machine.isa import BLOCK, Arch, Op, ReduceOrder
from npuscope.machine.state import ACTIVE, CORE, LANES_A, LANES_B, LANES_OUT, PARTIALS, STAGE, Outcome
from npuscope.machine.trace import FORM
from npuscope.machine.units.arithmetic import order_bias
from npuscope.machine.units.convert import move_element, narrow, round_lanes
from npuscope.machine.units.memory import move_bytes, size_of, ub_at, unsigned_like
from npuscope.machine.units.operands import apply_mask, read_lanes
from npuscope.support.jit import inlined, routine, view


@routine(CORE, int, int, int, int)
def add_pairs(core: Any, lanes: int, count: int, sums: int, dtype: int) -> int:
    """Fold `count` lanes in place, by adding neighbours, until `sums` are left."""
    floats, integers = view(lanes, count, np.float64), view(lanes, count, np.int64)
    while count > sums:
        count >>= 1
        for i in range(count):
            if dtype >= DType.FLOAT16:
                floats[i] = floats[2 * i] + floats[2 * i + 1]
            else:
                integers[i] = integers[2 * i] + integers[2 * i + 1]
        round_lanes(lanes, core.scratch + STAGE, count, dtype)
    return 0


@routine(CORE, FORM, int, int, int)
def _sum(core: Any, form: Any, lanes: int, count: int, sums: int) -> int:
    """`add_pairs`, which with saturation on keeps every level within the type's range."""
    if not form.saturate:
        return add_pairs(core, lanes, count, sums, form.write_as)
    floats, limit = view(lanes, count, np.float64), largest(form.dtype)
    while count > sums:
        add_pairs(core, lanes, count, count >> 1, form.dtype)
        count >>= 1
        for i in range(count):
            floats[i] = 0.0 if floats[i] != floats[i] else min(max(floats[i], -limit), limit)
    return 0


@inlined
def _rank(lane: int, form: Any) -> int:
    """An integer that is larger for the lane that Max or Min prefers. NaN beats everything."""
    if form.dtype < DType.FLOAT16:
        ordered = lane ^ order_bias(form.dtype)
    elif math.isnan(float_of(lane)):
        return (1 << 63) - 1
    else:
        ordered = lane ^ ((lane >> 63) & ((1 << 63) - 1))
    return ordered if form.arithmetic == Op.MAX else ~ordered


@routine(CORE, FORM, int, int)
def best_lane(core: Any, form: Any, first: int, end: int) -> int:
    """The first active lane of A in a range that has its maximum or minimum; -1 if none is active."""
    lanes, active = view(core.scratch + LANES_A, end, np.int64), view(core.scratch + ACTIVE, end, np.uint8)
    best, best_rank = -1, 0
    for lane in range(first, end):
        if active[lane] and (best < 0 or _rank(lanes[lane], form) > best_rank):
            best, best_rank = lane, _rank(lanes[lane], form)
    return best


@routine(CORE, FORM, int, int)
def _read_repeat(core: Any, form: Any, repeat: int, reach: int) -> int:
    """Read a repeat into A, with zeros in the lanes that take no part."""
    count = min(reach, form.last_lanes) if repeat == form.repeats - 1 else reach
    read_lanes(
        core, LANES_A, form.src0 + repeat * form.src0_repeat * BLOCK, form.src0_block, count, form.dtype
    )
    lanes = view(core.scratch + LANES_A, form.lanes, np.int64)
    active = view(core.scratch + ACTIVE, form.lanes, np.uint8)
    for lane in range(form.lanes):
        active[lane] &= lane < count
        lanes[lane] *= active[lane]
    return 0


@routine(CORE, int, int, int)
def _put(core: Any, offset: int, lane: int, dtype: int) -> int:
    """Returns the bits that it has written."""
    stage, size = core.scratch + STAGE, size_of(dtype)
    view(core.scratch + LANES_OUT, 1, np.int64)[0], view(stage, 1, np.int64)[0] = lane, 0
    narrow(stage, core.scratch + LANES_OUT, 1, dtype)
    if offset >= 0:
        move_element(ub_at(core, offset, size), stage, size)
    return view(stage, 1, np.int64)[0]


@routine(CORE, FORM)
def reduce_partly(core: Any, form: Any) -> int:
    """`round_lanes` neighbours give each result, and those of successive repeats are `ub_pitch` apart."""
    reach, size, width = apply_mask(core, form), size_of(form.write_as), form.round_lanes
    groups, lanes = form.lanes // width, view(core.scratch + LANES_A, form.lanes, np.int64)
    nothing = (
        0 if form.arithmetic == Op.ADD else bits_of(-math.inf if form.arithmetic == Op.MAX else math.inf)
    )
    order, index_type = form.mode, unsigned_like(form.dtype)
    extreme, extreme_index = 0, -1
    for repeat in range(form.repeats):
        _read_repeat(core, form, repeat, reach)
        if form.arithmetic == Op.ADD:
            _sum(core, form, core.scratch + LANES_A, form.lanes, groups)
        for group in range(groups):
            best = best_lane(core, form, group * width, (group + 1) * width)
            if best < 0 and core.arch == Arch.A2:
                continue
            result = nothing if best < 0 else lanes[group if form.arithmetic == Op.ADD else best]
            if groups == 1 and (extreme_index < 0 or _rank(result, form) > _rank(extreme, form)):
                extreme, extreme_index = result, repeat * form.lanes + best
            target = form.dst + repeat * form.ub_pitch + group * size
            if order == ReduceOrder.ORDER_ONLY_INDEX:
                _put(core, target, best, DType.UINT32.value)
                continue
            _put(core, target + size * (order == ReduceOrder.ORDER_INDEX_VALUE), result, form.write_as)
            if order != ReduceOrder.ORDER_ONLY_VALUE:
                _put(core, target + size * (order == ReduceOrder.ORDER_VALUE_INDEX), best, index_type)
    core.result = _put(core, -1, extreme, form.write_as) | extreme_index << 32
    return Outcome.FINE.value


@inlined
def _sum_lanewise(core: Any, form: Any, reach: int) -> int:
    """The 950 adds up to four repeats lane by lane first, which is one tree over their interleaved lanes."""
    lanes = view(core.scratch + LANES_A, form.lanes, np.int64)
    woven = view(core.scratch + LANES_B, 4 * form.lanes, np.int64)
    for repeat in range(4):
        if repeat < form.repeats:
            _read_repeat(core, form, repeat, reach)
        for lane in range(form.lanes):
            woven[4 * lane + repeat] = lanes[lane] if repeat < form.repeats else 0
    _sum(core, form, core.scratch + LANES_B, 4 * form.lanes, 1)
    return woven[0]


@inlined
def _sum_repeats(core: Any, form: Any, reach: int) -> int:
    """Repeats are added left to right where there is no work tensor, and as a tree where there is."""
    partials, waiting = core.scratch + PARTIALS, 0
    for repeat in range(form.repeats):
        _read_repeat(core, form, repeat, reach)
        _sum(core, form, core.scratch + LANES_A, form.lanes, 1)
        move_bytes(partials + 8 * waiting, core.scratch + LANES_A, 8)
        waiting += 1
        done = repeat + 1
        while waiting > 1 and (form.src1 < 0 or done & 1 == 0 or repeat == form.repeats - 1):
            waiting, done = waiting - 1, done >> 1
            _sum(core, form, partials + 8 * (waiting - 1), 2, 1)
    return view(partials, 1, np.int64)[0]


@routine(CORE, FORM)
def reduce_whole(core: Any, form: Any) -> int:
    reach, size = apply_mask(core, form), size_of(form.dtype)
    result, index = 0, -1
    if form.arithmetic == Op.ADD:
        result = _sum_lanewise(core, form, reach) if form.dense else _sum_repeats(core, form, reach)
    else:
        # The index counts the elements that the repeat stride steps over.
        per_repeat = form.src0_repeat * BLOCK // size
        for repeat in range(form.repeats):
            _read_repeat(core, form, repeat, reach)
            best = best_lane(core, form, 0, form.lanes)
            lane = view(core.scratch + LANES_A, form.lanes, np.int64)[best]
            if index < 0 or _rank(lane, form) > _rank(result, form):
                result, index = lane, repeat * per_repeat + best
    # What the library leaves in the work tensor is unspecified, so a kernel that relies on it must go wrong.
    work = view(ub_at(core, max(form.src1, 0), form.src1_bytes), form.src1_bytes, np.uint8)
    for byte in range(len(work)):
        work[byte] = 0xCD
    core.result = _put(core, form.dst, result, form.dtype)
    if form.options & Option.WITH_INDEX.value:
        _put(core, form.dst + size, index, unsigned_like(form.dtype))
    return Outcome.FINE.value
