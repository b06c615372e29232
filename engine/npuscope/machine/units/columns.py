"""Turns chunks of rows into the trace's columns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.state import ROW
from npuscope.support.jit import compiled, view


@compiled
def copy_rows(
    chunk: int,
    count: int,
    first: int,
    renumbered: NDArray[np.int32],
    columns: tuple[NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any]],
) -> None:
    form, address, value, scalar_ops, float_ops = columns
    rows = view(chunk, count, ROW)
    for index in range(count):
        row, at = rows[index], first + index
        form[at], value[at], scalar_ops[at] = renumbered[row.form], row.value, row.scalar_ops
        # Pages of zeros that are never written take no memory.
        if row.address:
            address[at] = row.address
        if row.float_ops:
            float_ops[at] = row.float_ops
