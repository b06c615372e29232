"""The Cube's operands as the matrices that they stand for, whatever the order of their fractals."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.architecture import Memory
from npuscope.machine.isa import BLOCK, Op
from npuscope.machine.matrix_places import arrangement, element_bits, is_sparse, window_bits
from npuscope.machine.state import Unit
from npuscope.machine.trace import split_gm
from npuscope.machine.views import ADDRESS, DST, SRC0, SRC1, SRC2, Trait, View
from npuscope.values.stepping.history import Moment
from npuscope.values.stepping.places import Buffers
from npuscope.values.stepping.strips import Grid, Group, InGm, Layout, Strip

_AXES = {SRC0: "ik", SRC1: "kj", SRC2: "_j", DST: "ij"}
"""Of an Mmad's operands."""


def format_name(form: Any, operand: int, view: View) -> str:
    """Such as ND or NZ: the order of the fractals, and then that within one. Empty where it has no name."""
    layout, (matrices, *shape) = arrangement(form, operand, view)
    rows, columns = layout.rows, layout.columns
    if shape[0] == 1 or form["op"] == Op.MOVE or (form["unit"] == Unit.IMG2COL and operand == SRC0):
        return ""
    if max(rows.shift, columns.shift) > BLOCK.bit_length():
        return "ND" if columns.inner == 1 else "DN"
    if matrices > 1 or rows.outer == columns.outer:
        return ""
    return ("Z" if columns.outer < rows.outer else "N") + ("Z" if columns.inner == 1 else "N")


def as_matrix(form: Any, operand: int, view: View) -> tuple[Layout, Grid]:
    """Several matrices lie one below another. Mmad's have the padding of their fractals, turned off."""
    layout, (matrices, rows, columns) = arrangement(form, operand, view)
    dtype, shape, axes = DType(view.dtype), (matrices * rows, columns), "ij" if operand != SRC1 else "_j"
    fractal = [1 << axis.shift if axis.shift <= BLOCK.bit_length() else 0 for axis in layout[:2]]
    fractal = fractal if all(fractal) else [0, 0]
    if form["unit"] == Unit.MMAD:
        axes, is_vector = _AXES[operand], operand == SRC2 or (operand == SRC0 and not fractal[0])
        padded = (
            shape if is_vector else [size + -size % side for size, side in zip(shape, fractal, strict=True)]
        )
        bits = 8 * view.start + layout.offsets(1, *padded)[0] * view.bits
    else:
        bits = element_bits(form, operand, view).reshape(shape)
    if form["op"] == Op.MOVE and dtype is DType.UINT8:
        bits = bits[:, :: (dtype := DType(form["dtype"])).size]
        shape = bits.shape
    height, width = fractal
    grid = Grid(
        len(bits), bits.shape[1], shape[0], shape[1], height, width, axes, format_name(form, operand, view)
    )
    return _laid_out(bits, dtype, grid), grid


def _laid_out(bits: NDArray[np.int64], dtype: DType, grid: Grid) -> Layout:
    def is_used(lanes: Any) -> Any:
        return (lanes // grid.columns < grid.used_rows) & (lanes % grid.columns < grid.used_columns)

    return Layout(dtype, bits.size, bits.ravel().take, is_used)


def matrix_group(moment: Moment, buffers: Buffers) -> Group:
    operands = _Matrices(moment, buffers)
    return Group("matrix", operands.multiplied() if moment.form["unit"] == Unit.MMAD else operands.copied())


class _Matrices:
    def __init__(self, moment: Moment, buffers: Buffers) -> None:
        self.moment, self.buffers = moment, buffers
        self.form, self.views = moment.form, moment.views

    def multiplied(self) -> list[Strip]:
        second = "B (2 of 4)" if is_sparse(self.form) else "B"
        strips = [self._read("A", SRC0), self._read(second, SRC1)]
        if self.views[SRC2].nbytes:
            strips.append(self._read("bias", SRC2))
        elif self.views[DST].has(Trait.READS):
            strips.append(self._read("C before", DST))
        return [*strips, self._written("C after")]

    def copied(self) -> list[Strip]:
        form, (target, source, scales, _, far) = self.form, self.views
        if not source.nbytes:
            # What a load found in GM is what it has put in place.
            found, grid = as_matrix(form, ADDRESS, far)
            placed = found._replace(locate=as_matrix(form, DST, target)[0].locate)
            strips = [
                Strip("src", self._gm_place(), placed, self.moment.after.data, None, self._gm(found), grid)
            ]
        elif form["unit"] == Unit.IMG2COL:
            layout, grid = as_matrix(form, DST, target)
            windows = layout._replace(locate=window_bits(form, source).ravel().take)
            grid = grid._replace(height=0, width=0, format="")
            strips = [Strip("src", self.buffers.place(source.start), windows, self.moment.before, grid=grid)]
        else:
            strips = [self._read("src", SRC0)]
        strips += [self._read("scales", SRC1)] if scales.nbytes else []
        return strips + (self._sent() if self.moment.far else [self._written("dst after")])

    def _read(self, role: str, operand: int) -> Strip:
        layout, grid = as_matrix(self.form, operand, view := self.views[operand])
        return Strip(role, self.buffers.place(view.start), layout, self.moment.before, grid=grid)

    def _written(self, role: str) -> Strip:
        layout, grid = as_matrix(self.form, DST, view := self.views[DST])
        return Strip(
            role, self.buffers.place(view.start), layout, self.moment.after, self.moment.before, grid=grid
        )

    def _sent(self) -> list[Strip]:
        """What goes to GM or to another core. The moment has its rounds one after another."""
        assert self.moment.far
        operand, (before, after) = ADDRESS if self.form["writes_gm"] else DST, self.moment.far
        view = self.views[operand]
        layout, grid = as_matrix(self.form, operand, view)
        packed = layout._replace(locate=lambda lanes: 8 * view.position_of(layout.locate(lanes) // 8))
        if view.memory == Memory.GM:
            place, far = self._gm_place(), self._gm(layout)
        else:
            place, far = self.buffers.place_abroad(self.moment.row, view.start), None
        held = [Strip("dst before", place, packed, before, None, far, grid)] if self.form["atomic"] else []
        return [*held, Strip("dst after", place, packed, after, before if len(before) else None, far, grid)]

    def _gm(self, layout: Layout) -> InGm:
        number, start = split_gm(int(self.moment.trace.address[self.moment.row]))
        return InGm(self.moment.trace.tensors[number], lambda lanes: start + layout.locate(lanes) // 8)

    def _gm_place(self) -> str:
        """From the first element to the last, by axis if the matrix is a rectangle of its tensor."""
        view, (number, start) = self.views[ADDRESS], split_gm(int(self.moment.trace.address[self.moment.row]))
        tensor = self.moment.trace.tensors[number]
        line = tensor.shape[-1] * tensor.dtype.size if tensor.shape else 0
        if len(tensor.shape) < 2 or view.rounds * view.length == view.nbytes < line or not line:
            return tensor.slice_name(start, start + view.nbytes)
        ends = np.minimum([start, start + view.nbytes - 1], tensor.nbytes - 1) // tensor.dtype.size
        ranges = np.unravel_index(ends, tensor.shape)
        if any(last < first for first, last in ranges):
            return tensor.slice_name(start, start + view.nbytes)
        return f"{tensor.name}[{', '.join(str(a) if a == b else f'{a}:{b + 1}' for a, b in ranges)}]"
