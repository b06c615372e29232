"""Follows bytes that nothing has written, until they reach GM or steer the program.

An instruction whose sources are all sound costs a look at a few cells. Only the rest touch the shadows.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.checks.walks.registers import flow_step
from npuscope.checks.walks.shadow import (
    ALL_BITS,
    UB,
    fill,
    flow_gather_mask,
    flow_lanes,
    flow_partial_reduction,
    flow_shuffle,
    junk_in,
    merge,
    move,
    shadow_at,
)
from npuscope.checks.walks.tables import JUNK, SPOILS, WRITES, Cells, Footprints, Rows, bytes_at, cell_at
from npuscope.machine.call import TENSOR_SHIFT
from npuscope.machine.isa import BLOCK, REGISTERS, REPEAT, Op
from npuscope.machine.state import CORE, Unit
from npuscope.machine.trace import FORM
from npuscope.machine.units.memory import move_bytes, size_of
from npuscope.machine.units.units import carry_out
from npuscope.support.jit import compiled, inlined, routine, view

FRESH, MIXED, SOUND, CLEARED = range(4)
"""A cell's state. Its shadows are up to date only if it is MIXED or CLEARED."""

_LEAK_FIELDS = ("count", "bytes", "whole_blocks", "row", "address", "junk", "last_row", "last_address")
LEAK = np.dtype([(name, np.int64) for name in _LEAK_FIELDS])
"""How often a form let junk out, how much, whether that was more than padding, and the first and last time.

`address` is in UB, or else is the GM address of junk that the instruction itself found there.
"""


class Shadow(NamedTuple):
    memory: int
    states: NDArray[np.uint8]
    fresh: NDArray[np.uint16]
    """By block: the shadow of a byte that was never written."""
    filler: NDArray[np.uint16]
    """By form: the shadow of the junk that it makes, or zero."""


class SideTables(NamedTuple):
    steps: NDArray[Any]
    first_step: NDArray[np.int64]
    address_lists: NDArray[np.int64]
    tensor_bytes: NDArray[np.int64]
    tensor_shadows: NDArray[np.int64]
    """The address of each tensor's shadows, or zero for one in which nothing can find junk."""
    is_scratch: NDArray[np.int64]


@inlined
def _leak(leak: Any, row: int, address: int, junk: int, nbytes: int) -> None:
    if leak.count == 0 or row < leak.row:
        leak.row, leak.address, leak.junk = row, address, junk
    leak.last_row, leak.last_address = row, address
    leak.count += 1
    leak.bytes += nbytes


@routine(FORM, LEAK, int, int, int)
def _store(form: Any, leak: Any, memory: int, row: int, room: int) -> int:
    """`room` is the bytes that the tensor has from the row's address on."""
    first = nbytes = 0
    for burst in range(form.bursts):
        start = form.src0 + burst * form.ub_pitch
        length = max(min(form.burst_bytes, room - burst * form.gm_pitch), 0)
        sent, found = view(shadow_at(memory, UB + start), length, np.uint16), 0
        for byte in range(length):
            found += sent[byte] != 0
        if found:
            byte = 0
            while not sent[byte]:
                byte += 1
            first = first if nbytes else start + byte
            leak.whole_blocks |= byte <= (length - 1) & -BLOCK
            nbytes += found
    if nbytes:
        _leak(leak, row, first, view(shadow_at(memory, UB + first), 1, np.uint16)[0], nbytes)
    return 0


@routine(FORM, int)
def _loads_junk(form: Any, in_gm: int) -> int:
    """`in_gm` is the address of the shadow of the row's first byte."""
    junk = 0
    for burst in range(form.bursts):
        junk |= junk_in(in_gm, burst * form.gm_pitch, form.burst_bytes)
    return junk


@routine(FORM, int, int)
def _load(form: Any, memory: int, in_gm: int) -> int:
    padded = (form.left_pad + form.burst_bytes + form.right_pad + BLOCK - 1) & -BLOCK
    for burst in range(form.bursts):
        start = form.dst + burst * form.ub_pitch
        fill(memory, UB + start, min(padded, form.dst + form.dst_bytes - start), 0)
        source = shadow_at(in_gm, burst * form.gm_pitch)
        move_bytes(shadow_at(memory, UB + start + form.left_pad), source, 2 * form.burst_bytes)
    return 0


@routine(FORM, LEAK, int, int, int, int)
def _land(form: Any, leak: Any, sent_from: int, in_gm: int, row: int, address: int) -> int:
    """Update the shadows of the GM that a copy stores to. `sent_from` is zero if it sends no junk."""
    found = first = junk = 0
    for burst in range(form.bursts):
        target = view(shadow_at(in_gm, burst * form.gm_pitch), form.burst_bytes, np.uint16)
        sent = view(shadow_at(sent_from, UB + form.src0 + burst * form.ub_pitch), form.burst_bytes, np.uint16)
        for byte in range(form.burst_bytes):
            kept = target[byte] if form.atomic else np.uint16(0)
            if kept and not found:
                first, junk = address + burst * form.gm_pitch + byte, int(kept)
            found += kept != 0
            target[byte] = merge(kept, sent[byte]) if sent_from else kept
    if found:
        _leak(leak, row, first, junk, found)
    return 0


@routine(CORE, FORM, LEAK, int, int, int, int, int)
def _flow(core: Any, form: Any, leak: Any, memory: int, row: int, address: int, value: int, junk: int) -> int:
    """`junk` is some of what a reduction or a sort reads, and spoils all that it writes."""
    unit = form.unit
    if unit == Unit.LANES or unit == Unit.FIND_EQUAL:
        flow_lanes(core, form, memory)
    elif unit == Unit.MOVE:
        for burst in range(form.bursts):
            target, source = form.dst + burst * form.ub_pitch, form.src0 + burst * form.gm_pitch
            move(memory, UB + target, UB + source, form.burst_bytes)
    elif unit == Unit.GATHER_MASK:
        steered = flow_gather_mask(core, form, memory, value)
        if steered:
            _leak(leak, row, steered - 1, view(shadow_at(memory, UB + steered - 1), 1, np.uint16)[0], 1)
    elif unit == Unit.SHUFFLE:
        flow_shuffle(core, form, memory)
    elif unit == Unit.PARTIAL_REDUCE:
        flow_partial_reduction(core, form, memory)
    elif form.op == Op.BROADCAST:
        length = form.round_lanes * size_of(form.dtype)
        for copy in range(form.dst_bytes // length):
            move(memory, UB + form.dst + copy * length, UB + form.src0 + copy // form.rounds * length, length)
    elif unit == Unit.REDUCE or unit == Unit.REARRANGE:
        fill(memory, UB + form.dst, form.dst_bytes, junk)
    elif unit == Unit.ACCESS:
        junk = junk_in(memory, UB + address, size_of(form.dtype))
        if junk:
            _leak(leak, row, address, junk, size_of(form.dtype))
    return 0


@compiled
def walk_junk(
    cores: NDArray[Any],
    forms: NDArray[Any],
    rows: Rows,
    first: int,
    end: int,
    touched: Footprints,
    cells: Cells,
    side: SideTables,
    shadow: Shadow,
    leaks: NDArray[Any],
) -> None:
    """Walk rows of one core, and carry them out again: real values decide what a Select or a mask lets by.

    `leaks` goes by form; by whether it stores to scratch memory; and by whether it adds to junk there.
    """
    core, memory, states, starts = cores[0], shadow.memory, shadow.states, cells.starts
    for row in range(first, end):
        index = rows.form[row]
        operands = range(touched.first[index], touched.first[index + 1])
        form, address, value = forms[index], rows.address[row], rows.value[row]
        unit, junk, dirty = form.unit, 0, False
        spreads = unit == Unit.REDUCE or unit == Unit.REARRANGE
        if form.op == Op.TRANS_DATA_TO_5HD:
            for line in range(32):
                core.addresses[line] = side.address_lists[form.body, line]
        in_gm = room = scratch = 0
        if form.gm_high:
            tensor, offset = divmod(address, 1 << TENSOR_SHIFT)
            room, in_gm = side.tensor_bytes[tensor - 1] - offset, side.tensor_shadows[tensor - 1]
            in_gm = shadow_at(in_gm, offset) if in_gm else 0
            scratch = side.is_scratch[tensor - 1] * form.writes_gm
        leak = leaks[index, scratch, 0]
        if in_gm and unit == Unit.COPY_IN:
            dirty = _loads_junk(form, in_gm) != 0
        elif in_gm and form.op == Op.SET_GM_VALUE:
            fill(in_gm, 0, form.gm_high, 0)
        elif in_gm and form.op == Op.GET_GM_VALUE and junk_in(in_gm, 0, form.gm_high):
            _leak(leak, row, address, junk_in(in_gm, 0, form.gm_high), form.gm_high)
        elif unit == Unit.FUNCTION and shadow.filler[index]:
            dirty = True
            fill(memory, 0, REGISTERS * REPEAT, shadow.filler[index])

        # Look at what it reads; bring the shadows up to date; let the junk flow, and sum up what it wrote.
        for stage in range(3):
            if stage == 1 and not dirty:
                continue
            if stage == 2 and dirty:
                if unit == Unit.COPY_OUT:
                    _store(form, leak, memory, row, room)
                elif unit == Unit.COPY_IN:
                    _load(form, memory, in_gm)
                else:
                    _flow(core, form, leak, memory, row, address, value, junk)
            if stage == 2 and in_gm and unit == Unit.COPY_OUT:
                _land(form, leaks[index, scratch, 1], memory if dirty else 0, in_gm, row, address)
            if stage == 2 and unit == Unit.FUNCTION:
                for number in range(side.first_step[form.body], side.first_step[form.body + 1]):
                    step = side.steps[number]
                    inner = forms[step.form]
                    if dirty:
                        flow_step(core, inner, memory, step.address, step.value, step.active)
                    counted = inner.op == Op.STORE_UNALIGNED
                    carry_out(core, inner, step.address, step.active if counted else step.value)

            for each in operands:
                operand = touched.operands[each]
                writes = operand.role & WRITES
                if not operand.role & JUNK or (stage == 0 and writes) or (stage == 2 and not writes):
                    continue
                for piece in range(operand.first, operand.end):
                    low, high = bytes_at(touched, operand, piece, rows, row)
                    cell = cell_at(cells, low)
                    while max(starts[cell], low) < high:
                        at, state = starts[cell], states[cell]
                        length = starts[cell + 1] - at
                        if stage == 0:
                            dirty |= state < SOUND
                        elif stage == 1:
                            if state == FRESH:
                                stale = view(shadow_at(memory, UB + at), length, np.uint16)
                                for byte in range(length):
                                    stale[byte] = shadow.fresh[(at + byte) >> 5]
                            elif state == SOUND:
                                fill(memory, UB + at, length, 0)
                            states[cell] = MIXED if state < SOUND else CLEARED
                            offsets = form.op == Op.GATHER and operand.base == form.src1
                            if state < SOUND and not writes and (offsets or spreads):
                                junk = junk_in(memory, UB + at, length) | ALL_BITS
                                if offsets and leak.row != row:
                                    _leak(leak, row, at, junk, length)
                        elif operand.role & SPOILS:
                            flowed = dirty and unit != Unit.COPY_IN and 0 <= at - form.dst < form.dst_bytes
                            if not flowed:
                                fill(memory, UB + at, length, shadow.filler[index])
                            states[cell] = MIXED
                        elif dirty:
                            states[cell] = MIXED if junk_in(memory, UB + at, length) else CLEARED
                        elif state < SOUND:
                            states[cell] = SOUND
                        cell += 1
        carry_out(core, form, address, value)
