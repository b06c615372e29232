"""Copies between GM and UB, and the scalar pipe's own loads and stores."""

from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.call import Option
from npuscope.machine.isa import BLOCK, Op
from npuscope.machine.state import CHUNK, CORE, LANES_A, LANES_B, LANES_OUT, STAGE, Outcome
from npuscope.machine.trace import FORM
from npuscope.machine.units.arithmetic import float_arithmetic, integer_arithmetic
from npuscope.machine.units.convert import move_element, narrow, widen
from npuscope.machine.units.memory import claim_gm, gm_at, move_bytes, size_of, ub_at
from npuscope.support.jit import inlined, routine, view


@inlined
def _fill(core: Any, start: int, end: int, element: int, size: int) -> None:
    filled = view(ub_at(core, start, end - start), end - start, np.uint8)
    pattern = view(element, size, np.uint8)
    for byte in range(end - start):
        filled[byte] = pattern[byte & (size - 1)]


@routine(CORE, FORM, int, int)
def copy_in(core: Any, form: Any, address: int, pad_value: int) -> int:
    outcome = claim_gm(core, form, address)
    if outcome > Outcome.NOTICE:
        return outcome
    size, length, stage = size_of(form.dtype), form.burst_bytes, core.scratch + STAGE
    if form.op == Op.LOAD and address & (size - 1):
        return Outcome.MISALIGNED.value
    view(stage, 1, np.int64)[0] = pad_value
    # The chip pads 64-bit elements as pairs of 32-bit ones.
    size = min(size, 4)
    compact = form.options & Option.COMPACT.value
    for burst in range(form.bursts):
        start = form.dst + burst * form.ub_pitch
        data = start + form.left_pad
        move_bytes(ub_at(core, data, length), gm_at(core, address + burst * form.gm_pitch, length), length)
        if form.op == Op.LOAD_PAD and (not compact or burst == form.bursts - 1):
            origin = form.dst if compact else start
            end = origin + ((data + length + form.right_pad - origin + BLOCK - 1) & -BLOCK)
            filler = stage if form.left_pad + form.right_pad + compact else ub_at(core, data, size)
            _fill(core, start, data, filler, size)
            _fill(core, data + length, end, filler, size)
    return outcome


@routine(CORE, FORM, int, int, int)
def combine(core: Any, form: Any, target: int, source: int, nbytes: int) -> int:
    """An atomic store."""
    dtype, size = form.atomic_dtype, size_of(form.atomic_dtype)
    elements, done = nbytes // size, 0
    while done < elements:
        count = min(CHUNK, elements - done)
        widen(core.scratch + LANES_A, target + done * size, count, dtype)
        widen(core.scratch + LANES_B, source + done * size, count, dtype)
        if dtype >= DType.FLOAT16:
            float_arithmetic(core.scratch, form.arithmetic, count)
        else:
            integer_arithmetic(core.scratch, form.arithmetic, count, dtype)
        narrow(target + done * size, core.scratch + LANES_OUT, count, dtype)
        done += count
    return 0


@routine(CORE, FORM, int)
def copy_out(core: Any, form: Any, address: int) -> int:
    outcome = claim_gm(core, form, address)
    if outcome > Outcome.NOTICE:
        return outcome
    if form.op == Op.STORE and address & (size_of(form.dtype) - 1):
        return Outcome.MISALIGNED.value
    for burst in range(form.bursts):
        target = gm_at(core, address + burst * form.gm_pitch, form.burst_bytes)
        source = ub_at(core, form.src0 + burst * form.ub_pitch, form.burst_bytes)
        if form.atomic:
            combine(core, form, target, source, form.burst_bytes)
        else:
            move_bytes(target, source, form.burst_bytes)
    return outcome


@routine(CORE, FORM, int)
def move_within(core: Any, form: Any, pad_value: int) -> int:
    length, stage = form.burst_bytes, core.scratch + STAGE
    view(stage, 1, np.int64)[0] = pad_value
    # Only Copy has block strides.
    step = BLOCK if form.op == Op.COPY else length
    for burst in range(form.bursts):
        start, source = form.dst + burst * form.ub_pitch, form.src0 + burst * form.gm_pitch
        if form.arithmetic == Op.PAD_PIECE:
            _fill(core, start, start + length, stage, size_of(form.dtype))
            continue
        for byte in range(0, length, step):
            nbytes = min(step, length - byte)
            target = ub_at(core, start + byte * form.dst_block, nbytes)
            move_bytes(target, ub_at(core, source + byte * form.src0_block, nbytes), nbytes)
    return Outcome.FINE.value


@routine(CORE, FORM, int, int)
def access(core: Any, form: Any, address: int, value: int) -> int:
    size, stage = size_of(form.dtype), core.scratch + STAGE
    outcome = Outcome.FINE.value
    if form.gm_high:
        outcome = claim_gm(core, form, address)
        if outcome > Outcome.NOTICE:
            return outcome
        element = gm_at(core, address, size)
    elif 0 <= address <= core.ub_bytes - size:
        element = ub_at(core, address, size)
    else:
        return Outcome.OUTSIDE_UB.value
    word = view(stage, 1, np.int64)
    gets = form.op == Op.GET_VALUE or form.op == Op.GET_GM_VALUE
    if gets or form.atomic:
        word[0] = 0
        move_element(stage, element, size)
        core.result = word[0]
    word[0] = value
    if form.atomic and form.arithmetic != Op.COPY:
        combine(core, form, element, stage, size)
    elif not gets:
        move_element(element, stage, size)
    return outcome
