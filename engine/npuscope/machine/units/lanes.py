"""Runs the elementwise instructions: read lanes, compute, write lanes, repeat by repeat."""

from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.call import Option, Span
from npuscope.machine.floats import decode_float, round_to
from npuscope.machine.isa import BLOCK, Arch, Op, RoundMode, SelectMode
from npuscope.machine.state import ACTIVE, CHUNK, CORE, LANES_A, LANES_B, LANES_C, LANES_OUT, STAGE, Outcome
from npuscope.machine.trace import FORM
from npuscope.machine.units.arithmetic import compute
from npuscope.machine.units.compare_mask import compare_mask, load_for_select
from npuscope.machine.units.convert import move_element, narrow
from npuscope.machine.units.memory import equal_lanes, size_of, ub_at
from npuscope.machine.units.operands import apply_mask, read_lanes, spread_scalar, write_lanes
from npuscope.support.jit import inlined, routine, view


@routine(CORE, FORM, int, int, int)
def count_up(core: Any, form: Any, first: int, repeat: int, count: int) -> int:
    """CreateVecIndex. The library adds to earlier blocks and repeats, so float rounding accumulates."""
    if form.dtype < DType.FLOAT16:
        integers = view(core.scratch + LANES_OUT, count, np.int64)
        for lane in range(count):
            integers[lane] = first + repeat * form.lanes + lane
        return 0
    floats, per_block = view(core.scratch + LANES_OUT, count, np.float64), form.lanes // 8
    by_block = core.arch == Arch.A2 and form.span != Span.BITS
    for lane in range(count):
        if repeat:
            exact = floats[lane] + form.lanes
        elif by_block and lane >= per_block:
            exact = floats[lane - per_block] + per_block
        else:
            exact = decode_float(first, form.dtype) + lane
        floats[lane] = round_to(exact, form.dtype, RoundMode.CAST_RINT.value)
    return 0


@inlined
def _gather(core: Any, form: Any, count: int) -> int:
    """Turn the offsets in B into the elements that they point at, and keep the furthest in `result`."""
    offsets = view(core.scratch + LANES_B, count, np.int64)
    out = view(core.scratch + LANES_OUT, count, np.int64)
    active, size = view(core.scratch + ACTIVE, count, np.uint8), size_of(form.dtype)
    outcome, gapless = Outcome.FINE.value, form.repeats == 1 or form.dst_repeat == 8
    for lane in range(count):
        out[lane] = 0
        if active[lane]:
            offset = form.src0 + offsets[lane]
            if offset + size > core.ub_bytes:
                return Outcome.OUTSIDE_UB.value
            if offset & (size - 1):
                return Outcome.MISALIGNED.value
            move_element(core.scratch + LANES_OUT + 8 * lane, ub_at(core, offset, size), size)
            core.result = max(core.result, offsets[lane] + size)
            # Decoding has reported a table that starts within the destination.
            if gapless and form.src0 < form.dst <= offset < form.dst + form.dst_bytes:
                outcome = Outcome.NOTICE.value
    return outcome


@inlined
def _read_picks(core: Any, form: Any, repeat: int, count: int) -> None:
    first = 0 if form.mode == SelectMode.VSEL_CMPMASK_SPR else repeat * form.lanes
    source = ub_at(core, form.src2 + (first >> 3), (count + 7) >> 3)
    if form.mode == SelectMode.VSEL_CMPMASK_SPR and core.arch == Arch.A2:
        source = compare_mask(core)
    bits = view(source, (count + 7) >> 3, np.uint8)
    picks = view(core.scratch + LANES_C, count, np.int64)
    for lane in range(count):
        picks[lane] = bits[lane >> 3] >> (lane & 7)


@inlined
def _write_bits(core: Any, form: Any, repeat: int, count: int) -> None:
    """A compare writes whole repeats of bits, with 0 for the lanes that took no part."""
    lanes = max((count + form.lanes - 1) // form.lanes, 1) * form.lanes
    narrow(core.scratch + STAGE, core.scratch + LANES_OUT, count, DType.UINT8.value)
    truths, active = view(core.scratch + STAGE, lanes, np.uint8), view(core.scratch + ACTIVE, lanes, np.uint8)
    for lane in range(lanes):
        truths[lane] &= active[lane] & (lane < count)
    words = view(ub_at(core, form.dst + repeat * form.lanes // 8, lanes // 8), lanes // 32, np.uint32)
    for word in range(len(words)):
        words[word] = equal_lanes(core.scratch + STAGE + 32 * word, 1, 1, np.uint8)


@routine(CORE, FORM, int)
def run_lanes(core: Any, form: Any, value: int) -> int:
    op, reach = form.arithmetic, apply_mask(core, form)
    joined = CHUNK // form.lanes if form.dense else 1
    if form.src1 < 0:
        scalar_type = DType.FLOAT16.value if op == Op.CAST else form.read_as
        spread_scalar(core, LANES_B, value, min(joined, form.repeats) * form.lanes, scalar_type)
    if op == Op.SELECT and core.arch == Arch.A2 and not form.options & Option.CMP_MASK.value:
        load_for_select(core, form, value)
    worst, repeat = Outcome.FINE.value, 0
    while repeat < form.repeats:
        repeats = min(joined, form.repeats - repeat)
        last = min(reach, form.last_lanes) if repeat + repeats == form.repeats else reach
        count = (repeats - 1) * form.lanes + last
        dst = form.dst + repeat * form.dst_repeat * BLOCK
        if form.src0 >= 0 and op != Op.GATHER:
            src0 = form.src0 + repeat * form.src0_repeat * BLOCK
            read_lanes(core, LANES_A, src0, form.src0_block, count, form.read_as)
        if form.src1 >= 0:
            src1 = form.src1 + repeat * form.src1_repeat * BLOCK
            src1_type = DType.UINT32.value if op == Op.GATHER else form.read_as
            read_lanes(core, LANES_B, src1, form.src1_block, count, src1_type)
        if form.reads_dst:
            read_lanes(core, LANES_C, dst, form.dst_block, count, form.write_as)
        elif op == Op.SELECT:
            _read_picks(core, form, repeat, count)

        if op == Op.GATHER:
            outcome = _gather(core, form, count)
        elif op == Op.CREATE_VEC_INDEX:
            outcome = count_up(core, form, value, repeat, count)
        else:
            outcome = compute(core, form, count)
        if outcome > Outcome.NOTICE:
            return outcome
        worst |= outcome

        if op == Op.COMPARE:
            _write_bits(core, form, repeat, count)
        else:
            write_lanes(core, form, dst, count)
        repeat += repeats
    return worst


@inlined
def _lacks(source: int, count: int, wanted: int, dtype: Any) -> bool:
    lanes, nearest = view(source, count, dtype), dtype(1)
    for lane in range(count):
        nearest = min(nearest, dtype(lanes[lane] ^ dtype(wanted)))
    return nearest != 0


@routine(CORE, FORM, int)
def find_equal(core: Any, form: Any, value: int) -> int:
    """CompareScalar for equality over contiguous 16- or 32-bit elements, on their bits: the hot path."""
    size = size_of(form.dtype)
    keep = (1 << (8 * size)) - 1
    if form.dtype >= DType.FLOAT16:
        infinity = 0x7C00 if form.dtype == DType.FLOAT16 else 0x7F80 << (8 * size - 16)
        magnitude = value & (keep >> 1)
        if magnitude == 0:
            keep, value = keep >> 1, 0
        elif magnitude > infinity:
            keep, value = 0, 1
    words = view(ub_at(core, form.dst, form.dst_bytes), form.dst_bytes // 4, np.uint32)
    source = ub_at(core, form.src0, form.src0_bytes)
    # Most values that a histogram asks for are absent, and seeing that takes a third of the time.
    skims, count = keep == (1 << (8 * size)) - 1, 32 * len(words)
    if skims and (
        _lacks(source, count, value, np.uint16) if size == 2 else _lacks(source, count, value, np.uint32)
    ):
        for word in range(len(words)):
            words[word] = 0
    elif size == 2:
        for word in range(len(words)):
            words[word] = equal_lanes(source + 64 * word, keep, value, np.uint16)
    else:
        for word in range(len(words)):
            words[word] = equal_lanes(source + 128 * word, keep, value, np.uint32)
    return Outcome.FINE.value
