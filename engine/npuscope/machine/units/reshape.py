"""Copies elements from one layout to another, a tile at a time."""

from typing import Any

import numpy as np

from npuscope.machine.cube import ARGUMENTS, PARAMETERS, REGISTER_WORDS, SIDE
from npuscope.machine.isa import BLOCK, Op
from npuscope.machine.layouts import LAYOUT
from npuscope.machine.state import CORE, Outcome
from npuscope.machine.trace import FORM
from npuscope.machine.units.fractals import transpose_halves
from npuscope.machine.units.memory import address_of, claim_gm, gm_at, move_bytes
from npuscope.support.jit import inlined, routine, view

_FIELDS: Any = FORM.fields
_FROM, _TO, GIVEN_AT = (_FIELDS[name][1] for name in ("from_row_shift", "to_row_shift", "given_count"))
_FAR = 1 << 40
"""The length of an array whose bounds the decoder has checked."""
_index = np.uint64


def given_record(op: Op, *registers: str) -> np.dtype[Any]:
    """What lies at GIVEN_AT in a form of that operation."""
    places = [*range(len(PARAMETERS[op])), *range(len(ARGUMENTS), len(ARGUMENTS) + len(REGISTER_WORDS))]
    names = [*PARAMETERS[op], *registers]
    offsets = [8 * place for place in places[: len(names)]]
    return np.dtype({"names": names, "formats": ["i8"] * len(names), "offsets": offsets}, align=True)


@inlined
def layouts_of(form: Any) -> tuple[Any, Any]:
    return view(address_of(form) + _FROM, 1, LAYOUT)[0], view(address_of(form) + _TO, 1, LAYOUT)[0]


@inlined
def row_offset(layout: Any, row: int) -> int:
    return (row >> layout.row_shift) * layout.row_outer + (
        row & ((1 << layout.row_shift) - 1)
    ) * layout.row_inner


@inlined
def column_offset(layout: Any, column: int) -> int:
    within = column & ((1 << layout.column_shift) - 1)
    return (column >> layout.column_shift) * layout.column_outer + within * layout.column_inner


@inlined
def offset_of(layout: Any, matrix: int, row: int, column: int) -> int:
    return layout.start + matrix * layout.batch + row_offset(layout, row) + column_offset(layout, column)


@inlined
def source_of(core: Any, form: Any, address: int) -> int:
    return core.ub + form.src0 if form.src0 >= 0 else gm_at(core, address, form.gm_high)


@inlined
def target_of(core: Any, form: Any, address: int) -> int:
    """Zero for a core that the block lacks."""
    if form.dst < 0:
        return gm_at(core, address, form.gm_high)
    memory = core.peers[form.peer - 1] if form.peer else core.ub
    return memory + form.dst if memory else 0


@inlined
def _by_element(
    kind: Any, into: int, out_of: int, to: Any, origin: Any, at: int, first: int, rows: int, columns: int
) -> None:
    target, source = view(into, _FAR, kind), view(out_of, _FAR, kind)
    to_row, to_column, row_step, column_step = (
        to.row_inner,
        to.column_inner,
        origin.row_inner,
        origin.column_inner,
    )
    if to_row == 1 and column_step == 1 and rows == 16:
        for column in range(columns):
            for row in range(16):
                target[_index(at + column * to_column + row)] = source[
                    _index(first + row * row_step + column)
                ]
        return
    for row in range(rows):
        for column in range(columns):
            element = source[_index(first + row * row_step + column * column_step)]
            target[_index(at + row * to_row + column * to_column)] = element


@inlined
def _by_nibble(
    into: int, out_of: int, to: Any, origin: Any, at: int, first: int, rows: int, columns: int
) -> None:
    target, source = view(into, _FAR, np.uint8), view(out_of, _FAR, np.uint8)
    for row in range(rows):
        for column in range(columns):
            read = first + row * origin.row_inner + column * origin.column_inner
            written = at + row * to.row_inner + column * to.column_inner
            nibble, shift = source[read >> 1] >> 4 * (read & 1) & 15, 4 * (written & 1)
            target[written >> 1] = target[written >> 1] & (0xF0 >> shift) | nibble << shift


@routine(FORM, int, int, int)
def move_matrices(form: Any, target: int, source: int, bits: int) -> int:
    """`bits` is the size of an element. The others are the addresses at which the two views start."""
    origin, to = layouts_of(form)
    # Going down many rows of GM at once would miss the processor's cache in each.
    high = min(1 << min(origin.row_shift, to.row_shift), SIDE)
    wide = 1 << min(origin.column_shift, to.column_shift)
    for matrix in range(form.matrices):
        for top in range(0, form.m, high):
            for left in range(0, form.n, wide):
                at, first = offset_of(to, matrix, top, left), offset_of(origin, matrix, top, left)
                rows, columns = min(high, form.m - top), min(wide, form.n - left)
                if origin.column_inner == 1 and to.column_inner == 1:
                    written, read = target + (at * bits >> 3), source + (first * bits >> 3)
                    to_pitch, pitch, nbytes = (
                        to.row_inner * bits >> 3,
                        origin.row_inner * bits >> 3,
                        columns * bits >> 3,
                    )
                    for row in range(rows):
                        if nbytes == BLOCK:
                            move_bytes(written + row * to_pitch, read + row * pitch, BLOCK)
                        else:
                            move_bytes(written + row * to_pitch, read + row * pitch, nbytes)
                elif bits == 16 and rows == columns == SIDE and origin.column_inner == to.row_inner == 1:
                    transpose_halves(
                        target + 2 * at, 2 * to.column_inner, source + 2 * first, 2 * origin.row_inner
                    )
                elif bits == 16:
                    _by_element(np.uint16, target, source, to, origin, at, first, rows, columns)
                elif bits == 32:
                    _by_element(np.uint32, target, source, to, origin, at, first, rows, columns)
                elif bits == 64:
                    _by_element(np.uint64, target, source, to, origin, at, first, rows, columns)
                elif bits == 8:
                    _by_element(np.uint8, target, source, to, origin, at, first, rows, columns)
                else:
                    _by_nibble(target, source, to, origin, at, first, rows, columns)
    return 0


@routine(CORE, FORM, int)
def reshape(core: Any, form: Any, address: int) -> int:
    outcome = claim_gm(core, form, address) if form.gm_high else Outcome.FINE.value
    if outcome > Outcome.NOTICE:
        return outcome
    target = target_of(core, form, address)
    if not target:
        return Outcome.NO_PEER.value
    move_matrices(form, target, source_of(core, form, address), form.element_bits)
    # On its way to NZ, each row is filled up to a block with zeros.
    for row in range(form.m if form.right_pad else 0):
        after = offset_of(layouts_of(form)[1], 0, row, form.n) * form.element_bits >> 3
        padding = view(target + after, form.right_pad, np.uint8)
        for byte in range(form.right_pad):
            padding[byte] = 0
    return outcome
