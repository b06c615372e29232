"""Where each element of some matrices lies. ND, NZ, ZN and ZZ are all of this one kind."""

from typing import Any, NamedTuple

import numpy as np

from npuscope.machine.cube import SIDE
from npuscope.machine.isa import BLOCK


class Axis(NamedTuple):
    """Runs of `1 << shift` elements that lie `inner` apart. The runs start `outer` apart."""

    shift: int
    outer: int
    inner: int

    @staticmethod
    def of(run: int, outer: int, inner: int = 1) -> "Axis":
        return Axis(run.bit_length() - 1, outer, inner)

    @staticmethod
    def even(step: int) -> "Axis":
        run = 1 << 24 if step == 1 else SIDE
        return Axis.of(run, run * step, step)

    def offset(self, index: Any) -> Any:
        return (index >> self.shift) * self.outer + (index & ((1 << self.shift) - 1)) * self.inner

    def loops(self, count: int) -> list[tuple[int, int]]:
        """The counts and steps that go through so many elements, and through the rest of their last run."""
        run = 1 << self.shift
        if count <= run or self.outer == run * self.inner:
            return [(count, self.inner)]
        return [(run, self.inner), (-(-count // run), self.outer)]


class Layout(NamedTuple):
    """In elements. Matrices start `batch` apart."""

    rows: Axis
    columns: Axis
    start: int = 0
    batch: int = 0

    @staticmethod
    def plain(pitch: int) -> "Layout":
        return Layout(Axis.even(pitch), Axis.even(1))

    @staticmethod
    def fractals(bits: int, down: int, across: int) -> "Layout":
        """The next fractal below is `down` fractals on, and the next to the right `across`."""
        width = 8 * BLOCK // bits
        return Layout(Axis.of(SIDE, down * SIDE * width, width), Axis.of(width, across * SIDE * width))

    def transposed(self) -> "Layout":
        return self._replace(rows=self.columns, columns=self.rows)

    def offsets(self, matrices: int, rows: int, columns: int) -> Any:
        """By matrix, row and column."""
        matrix, row, column = np.ogrid[:matrices, :rows, :columns]
        return self.start + matrix * self.batch + self.rows.offset(row) + self.columns.offset(column)

    def cover(self, matrices: int, rows: int, columns: int) -> "Cover":
        loops = [(matrices, self.batch), *self.rows.loops(rows), *self.columns.loops(columns)]
        first = self.start + sum(min((count - 1) * step, 0) for count, step in loops)
        rounds, pitch, length = 1, 0, 1
        for step, count in sorted((abs(step), count) for count, step in loops if count > 1 and step):
            if rounds > 1 and step == rounds * pitch:
                rounds *= count
                continue
            length += (rounds - 1) * pitch
            rounds, pitch = count, step
            if step <= length:
                rounds, length = 1, length + (count - 1) * step
        return Cover(first, rounds, pitch if rounds > 1 else length, length)

    def fields(self) -> tuple[int, ...]:
        """In the order of LAYOUT_FIELDS."""
        return (*self.rows, *self.columns, self.start, self.batch)


class Cover(NamedTuple):
    """Rounds that take in all of a layout's elements. If those have gaps of two sizes, the smaller too."""

    first: int
    rounds: int
    pitch: int
    length: int


def layout_of(form: Any, side: str) -> Layout:
    """A form's `from` or `to` layout. It counts from the start of that operand's view."""
    numbers = [int(form[f"{side}_{name}"]) for name in LAYOUT_FIELDS]
    return Layout(Axis(*numbers[:3]), Axis(*numbers[3:6]), *numbers[6:])


LAYOUT_FIELDS = (*(f"{axis}_{name}" for axis in ("row", "column") for name in Axis._fields), "start", "batch")
LAYOUT = np.dtype([(name, np.int64) for name in LAYOUT_FIELDS], align=True)
