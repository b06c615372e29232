"""How much memory a row's run takes, and a smaller run that shows the same."""

import math
from dataclasses import replace

from npuscope.measured.calibration.measurements import Measurement

_TENSORS = {"add": 3, "binary": 3, "add4": 5, "read_bands": 1, "read_all": 1, "adjacent_difference": 3}
"""By kernel, where it is not two: tensors of the row's size."""


def tensor_bytes(row: Measurement) -> int:
    """About the size of all tensors of a built-in or a published kernel's row."""
    if row.shape is None or row.dtype is None:
        return 0
    if row.kernel == "matmul" and (n := row.settings.get("n", "")).isdigit():
        rows, depth = math.prod(row.shape[:-1]), row.shape[-1]
        return (rows * depth + (rows + depth) * int(n)) * row.dtype.size
    return math.prod(row.shape) * row.dtype.size * _TENSORS.get(row.kernel.rpartition(":")[2], 2)


def shrunk(row: Measurement, most_bytes: int) -> Measurement:
    """A published row on the start of its tensors, if that brings it within `most_bytes`.

    L2 shrinks with them, so that it fills as early in the run.
    """
    if tensor_bytes(row) <= most_bytes or not row.shape:
        return row
    setting = "copies" if "copies" in row.settings else "rows"
    length = int(row.settings.get(setting, row.shape[0]))
    # Every core must keep whole tiles.
    band = (row.cores or 1) * int(row.settings["tile_rows"]) if "tile_rows" in row.settings else 64
    for parts in range(math.ceil(tensor_bytes(row) / most_bytes), length // band + 1):
        if not length % (parts * band):
            return replace(
                row,
                chip=row.chip.replace(l2_bytes=row.chip.l2_bytes // parts),
                shape=(row.shape[0] // parts, *row.shape[1:]),
                settings={**row.settings, setting: str(length // parts)},
                fraction=row.fraction / parts,
            )
    return row
