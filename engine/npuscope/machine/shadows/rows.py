"""How junk moves through one row of a trace, and where it leaks: into GM, or to steer the program."""

from typing import Any

import numpy as np

from npuscope.machine.isa import BLOCK, Op
from npuscope.machine.shadows.lanes import (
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
from npuscope.machine.shadows.sorting import flow_merge, flow_sort
from npuscope.machine.state import CORE, Unit
from npuscope.machine.trace import FORM
from npuscope.machine.units.memory import move_bytes, size_of
from npuscope.support.jit import inlined, routine, view

_TIMES = ("row", "address", "junk", "last_row", "last_address")
LEAK = np.dtype([(name, np.int64) for name in ("count", "bytes", "whole_blocks", "highest_junk", *_TIMES)])
"""How often a form let junk out, how much, whether that was more than padding, and the first and last time.

`address` is in UB, or else is the GM address of junk that the instruction itself found there.
"""


@inlined
def note_leak(leak: Any, row: int, address: int, junk: int, nbytes: int) -> None:
    if leak.count == 0 or row < leak.row:
        leak.row, leak.address, leak.junk = row, address, junk
    leak.last_row, leak.last_address = row, address
    leak.highest_junk = max(leak.highest_junk, junk)
    leak.count += 1
    leak.bytes += nbytes


@routine(FORM, LEAK, int, int, int)
def store(form: Any, leak: Any, memory: int, row: int, room: int) -> int:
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
        note_leak(leak, row, first, view(shadow_at(memory, UB + first), 1, np.uint16)[0], nbytes)
    return 0


@routine(FORM, int)
def loads_junk(form: Any, in_gm: int) -> int:
    """`in_gm` is the address of the shadow of the row's first byte."""
    junk = 0
    for burst in range(form.bursts):
        junk |= junk_in(in_gm, burst * form.gm_pitch, form.burst_bytes)
    return junk


@routine(FORM, int, int)
def load(form: Any, memory: int, in_gm: int) -> int:
    padded = (form.left_pad + form.burst_bytes + form.right_pad + BLOCK - 1) & -BLOCK
    padded = form.burst_bytes if form.op == Op.LOAD_PIECE else padded
    for burst in range(form.bursts):
        start = form.dst + burst * form.ub_pitch
        fill(memory, UB + start, min(padded, form.dst + form.dst_bytes - start), 0)
        source = shadow_at(in_gm, burst * form.gm_pitch)
        move_bytes(shadow_at(memory, UB + start + form.left_pad), source, 2 * form.burst_bytes)
    return 0


@routine(FORM, LEAK, int, int, int, int)
def land(form: Any, leak: Any, sent_from: int, in_gm: int, row: int, address: int) -> int:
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
        note_leak(leak, row, first, junk, found)
    return 0


@routine(CORE, FORM, LEAK, int, int, int, int, int)
def flow(core: Any, form: Any, leak: Any, memory: int, row: int, address: int, value: int, junk: int) -> int:
    """`junk` is some of what a reduction reads, and spoils all that it writes."""
    unit = form.unit
    if unit == Unit.LANES or unit == Unit.FIND_EQUAL:
        flow_lanes(core, form, memory)
    elif unit == Unit.MOVE:
        # Only Copy has block strides.
        step = BLOCK if form.op == Op.COPY else form.burst_bytes
        for burst in range(form.bursts):
            target, source = UB + form.dst + burst * form.ub_pitch, UB + form.src0 + burst * form.gm_pitch
            for byte in range(0, form.burst_bytes, step):
                nbytes = min(step, form.burst_bytes - byte)
                move(memory, target + byte * form.dst_block, source + byte * form.src0_block, nbytes)
    elif unit == Unit.GATHER_MASK:
        steered = flow_gather_mask(core, form, memory, value)
        if steered:
            note_leak(leak, row, steered - 1, view(shadow_at(memory, UB + steered - 1), 1, np.uint16)[0], 1)
    elif unit == Unit.SHUFFLE:
        flow_shuffle(core, form, memory)
    elif unit == Unit.PARTIAL_REDUCE:
        flow_partial_reduction(core, form, memory)
    elif form.op == Op.BROADCAST:
        length = form.round_lanes * size_of(form.dtype)
        for copy in range(form.dst_bytes // length):
            move(memory, UB + form.dst + copy * length, UB + form.src0 + copy // form.rounds * length, length)
    elif form.op == Op.MRG_SORT:
        flow_merge(core, form, memory)
    elif unit == Unit.REARRANGE:
        flow_sort(core, form, memory)
    elif unit == Unit.REDUCE:
        fill(memory, UB + form.dst, form.dst_bytes, junk)
    elif unit == Unit.ACCESS:
        junk = junk_in(memory, UB + address, size_of(form.dtype))
        if junk:
            note_leak(leak, row, address, junk, size_of(form.dtype))
    return 0
