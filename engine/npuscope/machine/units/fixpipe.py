"""Copies that convert their elements: Fixpipe, and the load of a 16-bit bias."""

from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.floats import decode_float, largest
from npuscope.machine.isa import Arch
from npuscope.machine.state import CHUNK, CORE, LANES_A, LANES_OUT, PARTIALS, Outcome
from npuscope.machine.trace import FORM
from npuscope.machine.units.cast_small import cast_small
from npuscope.machine.units.convert import move_element, narrow, widen
from npuscope.machine.units.copies import combine
from npuscope.machine.units.memory import claim_gm, move_bytes, size_of
from npuscope.machine.units.reshape import layouts_of, offset_of, target_of
from npuscope.support.jit import inlined, routine, view


@inlined
def _quantised(number: float, word: int, form: Any, shifts: bool) -> float:
    """The word has a 19-bit scale, a shift and its switch, a 9-bit offset, and whether bytes are signed."""
    if shifts and word >> 36 & 1:
        number = min(max(int(number) >> ((word >> 32 & 15) + 1), -32768), 32767)
    scaled = np.float64(np.float32(number) * np.float32(decode_float(word & 0xFFFFE000, DType.FLOAT32.value)))
    if form.dtype >= DType.FLOAT16:
        return scaled
    whole = int(min(max(np.rint(scaled), -256.0), 255.0)) if scaled == scaled else 0
    lowest = -128 * (word >> 46 & 1)
    return min(max(whole + (word << 18 >> 55), lowest), lowest + 255)


@inlined
def _convert(core: Any, form: Any, elements: int, column: int, count: int, word: int) -> None:
    """In place, from the type that is read to the type that is written."""
    lanes, is_whole = core.scratch + LANES_A, form.read_as == DType.INT32
    numbers, integers = view(lanes, count, np.float64), view(lanes, count, np.int64)
    widen(lanes, elements, count, form.read_as)
    for lane in range(count if is_whole else 0):
        numbers[lane] = integers[lane]
    for lane in range(count if form.relu else 0):
        numbers[lane] = 0.0 if numbers[lane] <= 0 else numbers[lane]
    words = view(core.ub + form.src1 + 8 * column, count, np.int64)
    for lane in range(count if form.scaled else 0):
        own = words[lane] if form.src1 >= 0 else word
        numbers[lane] = _quantised(numbers[lane], own, form, is_whole and core.arch == Arch.A2)
    if form.write_as > DType.FLOAT64:
        cast_small(core, form, count)
        narrow(elements, core.scratch + LANES_OUT, count, DType.UINT8.value)
        return
    if form.write_as < DType.FLOAT16:
        for lane in range(count):
            integers[lane] = np.int64(numbers[lane])
    elif form.saturate:
        most = largest(form.write_as)
        for lane in range(count):
            numbers[lane] = min(max(numbers[lane], -most), most) if numbers[lane] == numbers[lane] else 0.0
    narrow(elements, lanes, count, form.write_as)


@routine(CORE, FORM, int, int)
def convert(core: Any, form: Any, address: int, word: int) -> int:
    outcome = claim_gm(core, form, address) if form.gm_high else Outcome.FINE.value
    if outcome > Outcome.NOTICE:
        return outcome
    target, source, (origin, to) = target_of(core, form, address), core.ub + form.src0, layouts_of(form)
    if not target:
        return Outcome.NO_PEER.value
    read, written, elements = size_of(form.read_as), size_of(form.write_as), core.scratch + PARTIALS
    read_run = min(1 << origin.column_shift, CHUNK)
    run = min(1 << to.column_shift, CHUNK) if to.column_inner == 1 else 1
    is_as_it_was = form.read_as == form.write_as and not (form.relu or form.scaled or form.saturate)
    for row in range(form.m):
        for left in range(0, form.n, CHUNK):
            count = min(CHUNK, form.n - left)
            for lane in range(0, count, read_run):
                first = source + offset_of(origin, 0, row, left + lane) * read
                move_bytes(elements + lane * read, first, min(read_run, count - lane) * read)
            if not is_as_it_was:
                _convert(core, form, elements, left, count, word)
            for lane in range(0, count, run):
                at, nbytes = (
                    target + offset_of(to, 0, row, left + lane) * written,
                    min(run, count - lane) * written,
                )
                if form.atomic:
                    combine(core, form, at, elements + lane * written, nbytes)
                else:
                    move_element(at, elements + lane * written, nbytes)
    return outcome
