"""How junk moves through the Cube's instructions.

A row of junk in A spoils one row of the product, and a column of B one column. So the padding of fractals,
which is often junk, stays in the padding of the result.
"""

from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.cube import SIDE
from npuscope.machine.isa import BLOCK
from npuscope.machine.layouts import LAYOUT
from npuscope.machine.matrix_places import MX_GROUP
from npuscope.machine.shadows.lanes import ALL_BITS, UB, fill, junk_in, merge, shadow_at
from npuscope.machine.shadows.rows import LEAK, note_leak
from npuscope.machine.state import CORE, Unit
from npuscope.machine.trace import FORM
from npuscope.machine.units.memory import size_of
from npuscope.machine.units.reshape import layouts_of, move_matrices, offset_of
from npuscope.machine.units.units import carry_out
from npuscope.support.jit import inlined, routine, view

_ALL_FOUR = 0x0001_0001_0001_0001
"""Times a shadow, those of an element of L0C."""


@routine(CORE, FORM, int, int)
def _move_junk_bits(core: Any, form: Any, memory: int, plane: int) -> int:
    """Let the machine itself move the junk bits, where whole shadows would not keep together."""
    origin, real = junk_in(memory, UB + form.src0, form.src0_bytes) & ~ALL_BITS, core.ub
    bits = view(plane, max(form.src0 + form.src0_bytes, form.dst + form.dst_bytes), np.uint8)
    shadows = view(shadow_at(memory, UB), len(bits), np.uint16)
    for byte in range(form.src0, form.src0 + form.src0_bytes):
        bits[byte] = shadows[byte] & ALL_BITS
    for byte in range(form.dst, form.dst + form.dst_bytes):
        bits[byte] = shadows[byte] & ALL_BITS
    core.ub = plane
    carry_out(core, form, 0, 0)
    core.ub = real
    for byte in range(form.dst, form.dst + form.dst_bytes):
        shadows[byte] = max(origin, shadows[byte] & ~ALL_BITS) | bits[byte] if bits[byte] else 0
    return 0


@routine(CORE, FORM, int, int, int, int)
def flow_copy(core: Any, form: Any, memory: int, target_memory: int, in_gm: int, plane: int) -> int:
    """`plane` is room for a byte of each byte of the local space."""
    if form.unit == Unit.IMG2COL or (form.element_bits < 8 and form.src0 >= 0):
        return _move_junk_bits(core, form, memory, plane)
    target = shadow_at(target_memory, UB + form.dst)
    move_matrices(form, target, in_gm or shadow_at(memory, UB + form.src0), 2 * form.element_bits)
    for row in range(form.m if form.right_pad else 0):
        fill(
            target, offset_of(layouts_of(form)[1], 0, row, form.n) * form.element_bits >> 3, form.right_pad, 0
        )
    return 0


@routine(int, LAYOUT, int, int, int)
def _junk_in_line(shadows: int, layout: Any, line: int, depth: int, bits: int) -> int:
    """Of a row of A or a column of B. What lies past `depth` takes no part in the product."""
    width, junk = 8 * BLOCK // bits, 0
    for first in range(0, depth, width):
        nbytes = (min(width, depth - first) * bits + 7) >> 3
        junk = max(junk, junk_in(shadows, offset_of(layout, 0, line, first) * bits >> 3, nbytes))
    return junk


@inlined
def _junk_in_scales(memory: int, scales: int, line: int, depth: int) -> int:
    pairs, junk = depth // (2 * MX_GROUP), 0
    for pair in range(pairs):
        junk = max(
            junk, junk_in(memory, UB + scales + ((line >> 4) * pairs + pair) * BLOCK + (line & 15) * 2, 2)
        )
    return junk


@routine(FORM, int, int, int)
def flow_product(form: Any, memory: int, bits: int, plane: int) -> int:
    """`bits` is the size of an element of A and B."""
    (left, right), rows, columns = layouts_of(form), form.rounds, -(-form.n // SIDE) * SIDE
    is_scaled, is_sparse = form.left_pad > 0, form.right_pad > 0 and form.left_pad == 0
    of_column, depth = view(plane, columns, np.int64), (form.k + 1) >> 1 if is_sparse else form.k
    for column in range(columns):
        junk = _junk_in_line(shadow_at(memory, UB + form.src1), right, column, depth, bits)
        if is_scaled:
            junk = max(junk, _junk_in_scales(memory, form.right_pad, column, form.k))
        for block in range(-(-depth // BLOCK) if is_sparse else 0):
            junk = max(junk, junk_in(memory, UB + form.right_pad + (block * columns + column) * 8, 8))
        if form.src2 >= 0:
            junk = max(junk, junk_in(memory, UB + form.src2 + 4 * column, 4))
        of_column[column] = junk * _ALL_FOUR
    stride = -(-form.m // SIDE) * SIDE
    result = view(shadow_at(memory, UB + form.dst), stride * columns, np.uint64)
    kept = np.uint64(-form.reads_dst)
    for row in range(rows):
        junk = _junk_in_line(shadow_at(memory, UB + form.src0), left, row, form.k, bits)
        if is_scaled:
            junk = max(junk, _junk_in_scales(memory, form.left_pad, row, form.k))
        of_row = np.uint64(junk * _ALL_FOUR)
        for first in range(0, columns, SIDE):
            at = first * stride + row * SIDE
            for lane in range(SIDE):
                result[at + lane] = max(result[at + lane] & kept, of_row, np.uint64(of_column[first + lane]))
    return 0


@inlined
def _before_padding(count: int) -> int:
    """Up to the first line of the last fractal: a store in NZ may take the rest only to fill that up."""
    return ((count - 1) & -SIDE) + 1


@routine(FORM, LEAK, int, int, int, int)
def flow_conversion(form: Any, leak: Any, memory: int, target_memory: int, in_gm: int, row: int) -> int:
    """`in_gm` has the shadows of a destination in GM, which have been landed on, unless it is zero."""
    target = in_gm if form.writes_gm else shadow_at(target_memory, UB + form.dst)
    (origin, to), read, written = layouts_of(form), size_of(form.read_as), size_of(form.write_as)
    source, stores = view(shadow_at(memory, UB + form.src0), form.src0_bytes, np.uint16), form.writes_gm
    is_tiled = to.column_shift <= 5 and to.column_inner == 1 and to.row_inner <= 2 * SIDE
    rows, columns = (_before_padding(form.m), _before_padding(form.n)) if is_tiled else (form.m, form.n)
    first = first_junk = found = 0
    for line in range(form.m):
        for column in range(form.n):
            at, junk = offset_of(origin, 0, line, column) * read, 0
            for byte in range(at, at + read):
                junk = max(junk, source[byte])
            if form.src1 >= 0:
                junk = max(junk, junk_in(memory, UB + form.src1 + 8 * column, size_of(DType.UINT64.value)))
            junk = junk | ALL_BITS if junk else 0
            if junk and stores and line < rows and column < columns:
                first, first_junk = (first, first_junk) if found else (form.src0 + at, junk)
                found += written
            if target and (junk or not stores):
                element = view(
                    shadow_at(target, offset_of(to, 0, line, column) * written), written, np.uint16
                )
                for byte in range(written):
                    element[byte] = merge(element[byte], np.uint16(junk)) if stores else junk
    if found:
        leak.whole_blocks = 1
        note_leak(leak, row, first, first_junk, found)
    return 0
