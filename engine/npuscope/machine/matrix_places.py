"""Where the elements of the Cube's operands lie. A view only covers them, and may take in gaps."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.cube import FRACTAL, GIVEN, PARAMETERS, SIDE
from npuscope.machine.isa import BLOCK, Op
from npuscope.machine.layouts import LAYOUT_FIELDS, Axis, Layout, layout_of
from npuscope.machine.state import Unit
from npuscope.machine.trace import ABSENT
from npuscope.machine.units.img2col import feature_map, output_size, repeats_of
from npuscope.machine.views import DST, SRC0, SRC1, Trait, View
from npuscope.support.integers import ceil_div

MATRIX_UNITS = (Unit.RESHAPE, Unit.IMG2COL, Unit.MMAD, Unit.CONVERT)
SHAPING = (
    *("unit", "matrices", "m", "k", "n", "left_pad", "right_pad"),
    *(f"{side}_{name}" for side in ("from", "to") for name in LAYOUT_FIELDS),
)
"""What the places of a form's elements depend on, beside its views."""
MX_GROUP = 32
"""Elements along K that share a scale."""

Shape = tuple[int, int, int]
"""Matrices, rows and columns."""


def is_sparse(form: Any) -> bool:
    return bool(form["unit"] == Unit.MMAD and form["right_pad"] and not form["left_pad"])


def arrangement(form: Any, operand: int, view: View) -> tuple[Layout, Shape]:
    """Of an operand of one of MATRIX_UNITS, without its padding. A feature map has a row for each block."""
    unit, matrices, m, k, n = form[["unit", "matrices", "m", "k", "n"]].item()
    if unit == Unit.MMAD and operand == SRC0:
        return layout_of(form, "from"), (1, m, k)
    if unit == Unit.MMAD and operand == SRC1:
        return layout_of(form, "to").transposed(), (1, ceil_div(k, 2) if is_sparse(form) else k, n)
    if unit == Unit.MMAD and operand == DST:
        return Layout(Axis.even(SIDE), Axis.of(SIDE, ceil_div(m, SIDE) * SIDE * SIDE)), (1, m, n)
    if unit == Unit.MMAD or operand == SRC1:
        return Layout.plain(0), (1, 1, n)
    if view.has(Trait.WRITES):
        return layout_of(form, "to"), (matrices, m, n)
    if unit == Unit.IMG2COL:
        return Layout.plain(width := 8 * BLOCK // view.bits), (1, view.nbytes // BLOCK, width)
    return layout_of(form, "from"), (matrices, m, n)


def element_bits(form: Any, operand: int, view: View) -> NDArray[np.int64]:
    """By matrix, row and column: the bit at which each element starts."""
    layout, shape = arrangement(form, operand, view)
    return np.asarray(8 * view.start + layout.offsets(*shape) * view.bits)


def window_bits(form: Any, source: View) -> NDArray[np.int64]:
    """For each element that img2col makes: the bit of the feature map that it is, or ABSENT for padding."""
    names = (*PARAMETERS[Op.LOAD_3D], "fmatrix", "repeat")
    given = SimpleNamespace(**{name: int(form[f"given_{x}"]) for name, x in zip(names, GIVEN, strict=False)})
    across, down, left, right, top, bottom = feature_map(given.fmatrix)
    (stride, _, along_k), width = repeats_of(given.repeat), 8 * BLOCK // source.bits
    out_w = output_size(across + left + right, given.filter_w, given.dilation_w, given.stride_w)
    out_h = output_size(down + top + bottom, given.filter_h, given.dilation_h, given.stride_h)
    repeat, row, column = np.ogrid[: form["matrices"], : form["m"], : form["n"]]
    block, lane = np.divmod(given.k_start + column + repeat * stride * width * along_k, width)
    plane, tap = np.divmod(block, given.filter_w * given.filter_h)
    line, place = np.divmod(given.m_start + row + repeat * stride * SIDE * (1 - along_k), out_w)
    y = line * given.stride_h + tap // given.filter_w * given.dilation_h - top
    x = place * given.stride_w + tap % given.filter_w * given.dilation_w - left
    byte = ((plane * down + y) * across + x) * BLOCK
    byte = (form["left_pad"] + byte) % form["right_pad"] if form["right_pad"] else byte
    is_data = (
        (line < out_h) & (y >= 0) & (y < down) & (x >= 0) & (x < across) & (plane * width < given.channels)
    )
    return np.where(is_data, 8 * (source.start + byte) + lane * source.bits, ABSENT)


def copied_bytes(form: Any, operand: int, view: View) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The starts and ends of what one side of a copy touches, with the zeros that fill up its rows."""
    layout, (matrices, rows, columns) = arrangement(form, operand, view)
    if form["unit"] == Unit.RESHAPE and operand == DST:
        columns += 8 * int(form["right_pad"]) // view.bits
    loops = [(matrices, layout.batch), *layout.rows.loops(rows), *layout.columns.loops(columns)]
    starts, length = np.array([layout.start]), 1
    for count, step in sorted(loops, key=lambda loop: abs(loop[1])):
        if step == length:
            length *= count
        elif step:
            starts = np.add.outer(step * np.arange(count), starts).ravel()
    return view.start + starts * view.bits // 8, view.start - (-(starts + length) * view.bits // 8)


def index_bits(form: Any, column: int) -> NDArray[np.int64]:
    """Of a sparse product: where the two bits lie that place each kept weight of a column of B."""
    block, lane = np.divmod(np.arange(ceil_div(int(form["k"]), 2)), BLOCK)
    columns = ceil_div(int(form["n"]), SIDE) * SIDE
    return np.asarray(8 * form["right_pad"] + 2 * ((block * columns + column) * BLOCK + lane))


def side_reads(form: Any) -> list[tuple[int, int]]:
    """The start and end of the scales or indices that an Mmad reads beside its operands."""
    unit, m, k, n, of_a, of_b = form[["unit", "m", "k", "n", "left_pad", "right_pad"]].item()
    if unit != Unit.MMAD or not of_b:
        return []
    if not of_a:
        return [(of_b, of_b + ceil_div(k, 2 * BLOCK) * ceil_div(n, SIDE) * FRACTAL // 4)]
    return [(at, at + ceil_div(size, SIDE) * SIDE * k // MX_GROUP) for at, size in ((of_a, m), (of_b, n))]
