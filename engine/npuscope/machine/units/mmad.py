"""Mmad: both operands are widened to rows of float32, which holds each exactly, and BLAS multiplies them."""

from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.cube import SIDE, Product
from npuscope.machine.isa import BLOCK, Op
from npuscope.machine.layouts import LAYOUT
from npuscope.machine.small_floats import FIRST, VALUES
from npuscope.machine.state import CORE, STAGE, Outcome
from npuscope.machine.trace import FORM
from npuscope.machine.units.blas import multiply
from npuscope.machine.units.fractals import add_floats, widen_halves
from npuscope.machine.units.memory import address_of, move_bytes, size_of
from npuscope.machine.units.reshape import GIVEN_AT, column_offset, given_record, layouts_of, row_offset
from npuscope.support.jit import inlined, routine, view

_GIVEN = given_record(Op.MMAD, "hf32")
_EXACT_DEPTH = 1024
"""So many products of bytes add up to at most 2²⁴, which float32 holds exactly."""
_E8M0 = DType.FLOAT8_E8M0FNU - FIRST
_LARGEST = float(np.finfo(np.float32).max)
_ZEROS = np.zeros(SIDE, np.float32)
_ROWS_TOGETHER = 8
"""More rows at a power of two apart would push one another out of the processor's cache."""
_index = np.uint64


@inlined
def _bits_of(dtype: int) -> int:
    return 4 if dtype == DType.INT4 or dtype >= DType.FLOAT4_E2M1 else 8 * size_of(dtype)


@inlined
def _widen_small(target: int, source: int, dtype: int) -> None:
    """A block of elements of 8 or 4 bits."""
    codes, numbers = view(source, BLOCK, np.uint8), view(target, 2 * BLOCK, np.float32)
    if dtype == DType.INT8:
        for byte in range(BLOCK):
            numbers[byte] = np.int8(codes[byte])
    elif _bits_of(dtype) == 8:
        for byte in range(BLOCK):
            numbers[byte] = VALUES[dtype - FIRST, codes[byte]]
    else:
        for lane in range(2 * BLOCK):
            code = np.int64(codes[lane >> 1]) >> 4 * (lane & 1) & 15
            numbers[lane] = (code ^ 8) - 8 if dtype == DType.INT4 else VALUES[dtype - FIRST, code]


@routine(int, int, LAYOUT, int, int, int, int)
def _unpack(target: int, source: int, layout: Any, rows: int, blocks: int, pitch: int, dtype: int) -> int:
    bits = _bits_of(dtype)
    width = 8 * BLOCK // bits
    step = layout.row_inner * bits >> 3
    for top in range(0, rows, SIDE):
        for block in range(blocks):
            read = source + ((row_offset(layout, top) + column_offset(layout, block * width)) * bits >> 3)
            written = target + 4 * (top * pitch + block * width)
            if bits == 16:
                for row in range(min(SIDE, rows - top)):
                    widen_halves(written + 4 * row * pitch, read + row * step, dtype == DType.BFLOAT16)
                continue
            for row in range(min(SIDE, rows - top)):
                if bits == 32:
                    move_bytes(written + 4 * row * pitch, read + row * step, BLOCK)
                else:
                    _widen_small(written + 4 * row * pitch, read + row * step, dtype)
    return 0


@inlined
def _round_to_hf32(matrix: int, count: int, fraction: int, ties_to_zero: int) -> None:
    words, dropped = view(matrix, count, np.uint32), 23 - fraction
    for index in range(count):
        word = np.int64(words[index])
        rounded = word + (1 << (dropped - 1)) - 1 + (0 if ties_to_zero else word >> dropped & 1)
        words[index] = word if word & 0x7F800000 == 0x7F800000 else rounded & -(1 << dropped)


@inlined
def _saturate(matrix: int, count: int, largest: float) -> None:
    numbers = view(matrix, count, np.float32)
    for index in range(count):
        numbers[index] = (
            min(max(numbers[index], -largest), largest) if numbers[index] == numbers[index] else 0
        )


@inlined
def _scale(matrix: int, scales: int, rows: int, depth: int) -> None:
    """Each 32 elements of a row share a power of two. These lie in fractals of 16 rows and two columns."""
    numbers, codes = view(matrix, rows * depth, np.float32), view(scales, SIDE * depth * rows, np.uint8)
    for row in range(rows):
        for group in range(depth // 32):
            code = codes[((row >> 4) * (depth // 64) + (group >> 1)) * BLOCK + (row & 15) * 2 + (group & 1)]
            for lane in range(row * depth + 32 * group, row * depth + 32 * group + 32):
                numbers[lane] *= VALUES[_E8M0, code]


@inlined
def _spread(matrix: int, indices: int, rows: int, kept: int, pitch: int) -> None:
    """Put each pair of the `kept` weights of a row where its indices say, among four."""
    numbers, codes = view(matrix, rows * pitch, np.float32), view(indices, rows * kept // 4, np.uint8)
    for row in range(rows):
        for pair in range(kept // 2 - 1, -1, -1):
            byte = codes[((pair >> 4) * rows + row) * 8 + (pair >> 1 & 7)] >> 4 * (pair & 1)
            first, second = numbers[row * pitch + 2 * pair], numbers[row * pitch + 2 * pair + 1]
            for lane in range(4):
                picked = first * (lane == byte & 3) + second * (lane == (byte >> 2 & 3) + 1)
                numbers[row * pitch + 4 * pair + lane] = picked


@inlined
def _add_floats(
    result: int, product: int, bias: int, rows: int, columns: int, stride: int, start: int
) -> None:
    """`start` is 0 for zeros, 1 for the bias and 2 for what the result holds."""
    for top in range(0, rows, _ROWS_TOGETHER):
        for left in range(0, columns, SIDE):
            for row in range(top, min(top + _ROWS_TOGETHER, rows)):
                at = result + 4 * (left * stride + row * SIDE)
                before = at if start == 2 else bias + 4 * left if start else np.int64(_ZEROS.ctypes.data)
                add_floats(at, before, product + 4 * (row * columns + left))


@inlined
def _add_integers(
    result: Any, product: Any, bias: Any, rows: int, columns: int, stride: int, start: int
) -> None:
    for left in range(0, columns, SIDE):
        for row in range(rows):
            at, first = _index(left * stride + row * SIDE), _index(row * columns + left)
            for lane in range(_index(0), _index(SIDE)):
                before = (
                    result[at + lane] if start == 2 else bias[_index(left) + lane] if start else np.int32(0)
                )
                total = np.int64(before) + np.int32(product[first + lane])
                result[at + lane] = min(max(total, -(1 << 31)), (1 << 31) - 1)


@routine(CORE, FORM)
def mmad(core: Any, form: Any) -> int:
    given, (left, right) = view(address_of(form) + GIVEN_AT, 1, _GIVEN)[0], layouts_of(form)
    width, rows, columns = 8 * BLOCK // _bits_of(form.read_as), form.rounds, -(-form.n // SIDE) * SIDE
    blocks = -(-form.k // width)
    b_blocks = (blocks + 1) >> 1 if given.kind == Product.SPARSE else blocks
    pitch = 2 * b_blocks * width if given.kind == Product.SPARSE else blocks * width
    a = core.matrices
    b = a + 4 * rows * pitch
    product = b + 4 * columns * pitch
    _unpack(a, core.ub + form.src0, left, rows, blocks, pitch, form.read_as)
    _unpack(b, core.ub + form.src1, right, columns, b_blocks, pitch, given.b_dtype)
    if given.kind == Product.SPARSE:
        _spread(b, core.ub + form.right_pad, columns, b_blocks * width, pitch)
    elif given.kind == Product.MX:
        _scale(a, core.ub + form.left_pad, rows, pitch)
        _scale(b, core.ub + form.right_pad, columns, pitch)
    elif form.hf32:
        _round_to_hf32(a, (rows + columns) * pitch, form.hf32, given.hf32 & 2)
    if form.saturate:
        _saturate(a, (rows + columns) * pitch, 65504.0 if form.read_as == DType.FLOAT16 else _LARGEST)

    result, bias, stride = core.ub + form.dst, core.ub + form.src2, -(-form.m // SIDE) * SIDE
    start, cells = 2 if form.reads_dst else int(form.src2 >= 0), stride * columns
    products = view(product, rows * columns, np.float32)
    depth = form.k if form.dtype == DType.FLOAT32 else _EXACT_DEPTH
    for done in range(0, form.k, depth):
        sizes = rows, min(depth, form.k - done), columns
        multiply(core.sgemm, core.scratch + STAGE, product, a + 4 * done, b + 4 * done, sizes, pitch)
        if form.dtype == DType.FLOAT32:
            _add_floats(result, product, bias, rows, columns, stride, start)
        else:
            _add_integers(
                view(result, cells, np.int32),
                products,
                view(bias, columns, np.int32),
                rows,
                columns,
                stride,
                start,
            )
        start = 2
    if form.saturate:
        _saturate(result, cells, _LARGEST)
    return Outcome.FINE.value
