"""The stepper's matrices as plain data: a window of each one's values, and a map of the whole."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.charts.step import LANE_KINDS, lane_kinds, strip_cells
from npuscope.machine.isa import Op
from npuscope.machine.matrix_places import side_reads
from npuscope.values.stepping.history import Moment
from npuscope.values.stepping.places import Buffers
from npuscope.values.stepping.strips import Grid, Group, Strip
from npuscope.values.stepping.words import value_texts

_ROWS, _COLUMNS = 6, 16
"""Of a window. The page shows as many of its columns as fit."""
_MAPPED = 48
"""The most rows or columns of a map."""
_TERMS = 3


def matrix_sheet(
    moment: Moment, buffers: Buffers, group: Group, first: int | None, in_hex: bool = False
) -> dict[str, Any]:
    """All the windows share a corner. `first` counts to it through the columns, the rows and then K."""
    sizes = dict.fromkeys("kij", 1)
    for grid in (strip.grid for strip in group.strips if strip.grid):
        for axis, size in zip(grid.axes, (grid.rows, grid.columns), strict=True):
            sizes[axis] = max(sizes.get(axis, 1), size)
    shape = [sizes[axis] for axis in "kij"]
    corner = np.unravel_index(first if first and first < np.prod(shape) else 0, shape)
    at = dict(zip("kij_", [*map(int, corner), 0], strict=True))
    return {
        "at": at,
        "sizes": sizes,
        "rows": _ROWS,
        "columns": _COLUMNS,
        "hex": in_hex,
        "matrices": [_matrix(moment, buffers, strip, at, in_hex) for strip in group.strips],
        "sum": _sum(moment, group, at) if moment.form["op"] == Op.MMAD and len(group.strips) > 2 else "",
    }


def _matrix(
    moment: Moment, buffers: Buffers, strip: Strip, at: dict[str, int], in_hex: bool
) -> dict[str, Any]:
    grid = strip.grid
    assert grid
    top, left = (min(at[axis], size - 1) for axis, size in zip(grid.axes, grid[:2], strict=True))
    rows, columns = (
        np.arange(top, min(top + _ROWS, grid.rows)),
        np.arange(left, min(left + _COLUMNS, grid.columns)),
    )
    return strip_cells(moment, buffers, strip, _lanes(grid, rows, columns), in_hex) | {
        "grid": grid._asdict(),
        "size": " ".join([f"{grid.used_rows:,} × {grid.used_columns:,}", grid.format]).strip(),
        "rows": rows.tolist(),
        "columns": columns.tolist(),
        "map": _map(moment, strip, grid),
    }


def _lanes(grid: Grid, rows: NDArray[Any], columns: NDArray[Any]) -> NDArray[np.int64]:
    return np.add.outer(rows * grid.columns, columns).ravel()


def _map(moment: Moment, strip: Strip, grid: Grid) -> list[list[tuple[str, int]]]:
    """Rows of stretches, from an even sample that takes in the last row and column."""
    rows, columns = (
        np.linspace(0, size - 1, min(size, _MAPPED)).round().astype(np.int64) for size in grid[:2]
    )
    kinds = lane_kinds(strip, strip.cells(moment.trace, _lanes(grid, rows, columns))).reshape(len(rows), -1)
    stretches = []
    for line in kinds:
        starts = np.flatnonzero(np.diff(line, prepend=-1))
        widths = np.diff(starts, append=len(line)).tolist()
        stretches.append(
            [(LANE_KINDS[kind], width) for kind, width in zip(line[starts], widths, strict=True)]
        )
    return stretches


def _sum(moment: Moment, group: Group, at: dict[str, int]) -> str:
    """The corner of the result, written out. Scales and sparse indices would not fit in a line."""
    (a, b, *start, result), (m, k, n) = group.strips, moment.form[["m", "k", "n"]].item()
    i, j = at["i"], at["j"]
    if i >= m or j >= n or side_reads(moment.form):
        return ""

    def text(strip: Strip, row: int, column: int) -> str:
        assert strip.grid
        lane = np.array([row % strip.grid.rows * strip.grid.columns + column])
        return value_texts(strip.cells(moment.trace, lane).raw, strip.layout.dtype, digits=5)[0].replace(
            "-", "−"
        )

    depths = range(k) if k <= _TERMS + 1 else [*range(_TERMS), k - 1]
    factors = [(text(a, i, depth), text(b, depth, j)) for depth in depths]
    terms = [" × ".join(f"({each})" if each[0] == "−" else each for each in pair) for pair in factors]
    terms[-1:-1] = ["…"] * (k > len(terms))
    return (
        f"C[{i}, {j}] = {' + '.join([*(text(each, i, j) for each in start), *terms])} = {text(result, i, j)}"
    )
