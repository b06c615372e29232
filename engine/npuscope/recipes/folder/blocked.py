"""FRACTAL_NZ, in which a model keeps its weights so that they reach L1 in plain copies."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.formats.shapes import Shape
from npuscope.machine.isa import BLOCK
from npuscope.support.integers import ceil_div

NAME, NUMBER = "FRACTAL_NZ", 29
_ROWS = 16


def blocked_shape(shape: Shape, element_bytes: int) -> Shape:
    """The last two axes become four: across the fractals, down them, and one's rows and columns."""
    *batch, rows, columns = shape
    width = BLOCK // element_bytes
    return (*batch, ceil_div(columns, width), ceil_div(rows, _ROWS), _ROWS, width)


def blocked(matrix: NDArray[Any]) -> NDArray[Any]:
    """Zeros fill the last fractals."""
    *batch, across, down, _, width = blocked_shape(matrix.shape, matrix.itemsize)
    padded = np.zeros((*batch, down * _ROWS, across * width), matrix.dtype)
    padded[..., : matrix.shape[-2], : matrix.shape[-1]] = matrix
    return np.ascontiguousarray(np.moveaxis(padded.reshape(*batch, down, _ROWS, across, width), -2, -4))
