"""Follows bytes that nothing has written, until they reach GM or steer the program.

An instruction whose sources are all sound costs a look at a few cells. Only the rest touch the shadows.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.checks.walks.tables import (
    JUNK,
    PEER,
    SPOILS,
    WRITES,
    Cells,
    Footprints,
    Rows,
    bytes_at,
    cell_at,
)
from npuscope.machine.architecture import Memory
from npuscope.machine.call import TENSOR_SHIFT
from npuscope.machine.isa import REGISTERS, REPEAT, Op
from npuscope.machine.shadows.lanes import ALL_BITS, UB, fill, junk_in, shadow_at
from npuscope.machine.shadows.matrices import flow_conversion, flow_copy, flow_product
from npuscope.machine.shadows.registers import flow_step, taint_step
from npuscope.machine.shadows.rows import flow, land, load, loads_junk, note_leak, store
from npuscope.machine.state import Unit
from npuscope.machine.units.units import carry_out
from npuscope.machine.views import ADDRESS, DST, SRC0, SRC1, Role, Trait
from npuscope.support.jit import compiled, view

FRESH, MIXED, SOUND, CLEARED = range(4)
"""A cell's state. Its shadows are up to date only if it is MIXED or CLEARED."""


class Shadow(NamedTuple):
    member: int
    """Which core of its block is walked."""
    memories: NDArray[np.int64]
    """By core of the block, as are the states."""
    states: NDArray[np.uint8]
    plane: int
    """Room to work in, as large as the local space."""
    fresh: NDArray[np.uint16]
    """By block: the shadow of a byte that was never written."""
    filler: NDArray[np.uint16]
    """By form: the shadow of the junk that it makes, or zero."""


class SideTables(NamedTuple):
    steps: NDArray[Any]
    first_step: NDArray[np.int64]
    step_taints: NDArray[np.int32]
    """By step: zero, or the shadow of what it loads or stores past a byte of UB; and that byte."""
    has_taints: NDArray[np.bool_]
    """By body."""
    address_lists: NDArray[np.int64]
    tensor_bytes: NDArray[np.int64]
    tensor_shadows: NDArray[np.int64]
    """The address of each tensor's shadows, or zero for one in which nothing can find junk."""
    is_scratch: NDArray[np.int64]
    needs_values: bool
    """No value decides where junk goes in a Cube core."""


@compiled
def walk_junk(
    cores: NDArray[Any],
    forms: NDArray[Any],
    views: NDArray[Any],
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
    core, memory, starts = cores[0], shadow.memories[shadow.member], cells.starts
    for row in range(first, end):
        index = rows.form[row]
        operands = range(touched.first[index], touched.first[index + 1])
        form, address, value = forms[index], rows.address[row], rows.value[row]
        placed, target, second = views[index, ADDRESS], views[index, DST], views[index, SRC1]
        unit, junk, dirty = form.unit, 0, False
        spreads = unit == Unit.REDUCE or unit == Unit.REARRANGE
        if target.traits & Trait.LISTED.value:
            for line in range(32):
                core.addresses[line] = side.address_lists[form.body, line]
        in_gm = room = scratch = 0
        if placed.memory == Memory.GM:
            tensor, offset = divmod(address, 1 << TENSOR_SHIFT)
            room, in_gm = side.tensor_bytes[tensor - 1] - offset, side.tensor_shadows[tensor - 1]
            in_gm = shadow_at(in_gm, offset) if in_gm else 0
            scratch = side.is_scratch[tensor - 1] * form.writes_gm
        leak = leaks[index, scratch, 0]
        if in_gm and (unit == Unit.COPY_IN or unit == Unit.RESHAPE):
            dirty = loads_junk(form, in_gm) != 0
        elif in_gm and (form.op == Op.SET_GM_VALUE or (unit == Unit.THREADS and form.writes_gm)):
            fill(in_gm, 0, placed.nbytes, 0)
        elif in_gm and unit == Unit.ACCESS and junk_in(in_gm, 0, placed.nbytes):
            note_leak(leak, row, address, junk_in(in_gm, 0, placed.nbytes), placed.nbytes)
        elif unit == Unit.FUNCTION and (shadow.filler[index] or side.has_taints[form.body]):
            dirty = True
            fill(memory, 0, REGISTERS * REPEAT, shadow.filler[index])

        # Look at what it reads; bring the shadows up to date; let the junk flow, and sum up what it wrote.
        for stage in range(3):
            if stage == 1 and not dirty:
                continue
            if stage == 2 and in_gm and unit == Unit.CONVERT:
                land(form, leaks[index, scratch, 1], 0, in_gm, row, address)
            if stage == 2 and dirty:
                abroad = shadow.memories[form.peer - 1] if form.peer else memory
                if unit == Unit.COPY_OUT:
                    store(form, leak, memory, row, room)
                elif unit == Unit.COPY_IN:
                    load(form, memory, in_gm)
                elif unit == Unit.RESHAPE or unit == Unit.IMG2COL:
                    flow_copy(core, form, memory, abroad, in_gm, shadow.plane)
                elif unit == Unit.MMAD:
                    flow_product(form, memory, views[index, SRC0].bits, shadow.plane)
                elif unit == Unit.CONVERT:
                    flow_conversion(form, leak, memory, abroad, in_gm, row)
                else:
                    flow(core, form, leak, memory, row, address, value, junk)
            if stage == 2 and in_gm and unit == Unit.COPY_OUT:
                land(form, leaks[index, scratch, 1], memory if dirty else 0, in_gm, row, address)
            if stage == 2 and unit == Unit.FUNCTION:
                for number in range(side.first_step[form.body], side.first_step[form.body + 1]):
                    step = side.steps[number]
                    inner = forms[step.form]
                    if dirty:
                        flow_step(core, inner, memory, step.address, step.value, step.active)
                    if side.step_taints[number, 0]:
                        taint, limit = side.step_taints[number, 0], side.step_taints[number, 1]
                        taint_step(inner, memory, max(step.address, limit), step.address + step.value, taint)
                    counted = inner.op == Op.STORE_UNALIGNED
                    carry_out(core, inner, step.address, step.active if counted else step.value)

            for each in operands:
                operand = touched.operands[each]
                writes = operand.uses & WRITES
                if not operand.uses & JUNK or (stage == 0 and writes) or (stage == 2 and not writes):
                    continue
                owner = form.peer - 1 if operand.uses & PEER else shadow.member
                home, states = shadow.memories[owner], shadow.states[owner]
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
                                stale = view(shadow_at(home, UB + at), length, np.uint16)
                                for byte in range(length):
                                    stale[byte] = shadow.fresh[(at + byte) >> 5]
                            elif state == SOUND:
                                fill(home, UB + at, length, 0)
                            states[cell] = MIXED if state < SOUND else CLEARED
                            offsets = second.role == Role.OFFSETS and operand.base == second.start
                            if state < SOUND and not writes and (offsets or spreads):
                                junk = junk_in(home, UB + at, length) | ALL_BITS
                                if offsets and leak.row != row:
                                    note_leak(leak, row, at, junk, length)
                        elif operand.taint:
                            fill(home, UB + at, length, operand.taint)
                            states[cell] = MIXED
                        elif operand.uses & SPOILS:
                            flowed = dirty and unit != Unit.COPY_IN and 0 <= at - target.start < target.nbytes
                            if not flowed:
                                fill(home, UB + at, length, shadow.filler[index])
                            states[cell] = MIXED
                        elif dirty:
                            states[cell] = MIXED if junk_in(home, UB + at, length) else CLEARED
                        elif state < SOUND:
                            states[cell] = SOUND
                        cell += 1
        if side.needs_values:
            carry_out(core, form, address, value)
