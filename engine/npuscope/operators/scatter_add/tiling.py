"""The host tiling of `scatter_add`."""

import math
from typing import Any

from npuscope.formats.shapes import Shape
from npuscope.support.integers import ceil_div

_AXES = ("n0", "n1", "n2", "rows", "columns")
"""The five axes that `calc_linear_offset` can index."""


def scatter_add_tiling(shape: Shape, cores: int, overlap: float, tile_rows: int) -> dict[str, Any]:
    """Each core gets a slab of the first axis, and `coresPerSlab` neighbours share one slab of the output."""
    length, *inner = shape
    slab = max(1, ceil_div(length, cores))
    used = max(1, ceil_div(length, slab))
    return {
        "coreNum": used,
        "coresPerSlab": 1 + round(overlap * (used - 1)),
        "slabLength": slab,
        "slabSize": slab * math.prod(inner),
        "slabShape": _with_five_axes((slab, *inner)),
        "lastSlabShape": _with_five_axes((length - (used - 1) * slab, *inner)),
        "tileRows": tile_rows,
    }


def _with_five_axes(shape: Shape) -> dict[str, int]:
    """Missing axes have length 1, and surplus ones are merged into the first."""
    if 0 in shape:
        return dict.fromkeys(_AXES, 0)
    *outer, n1, n2, rows, columns = (1, 1, 1, 1, *shape)
    return dict(zip(_AXES, (math.prod(outer), n1, n2, rows, columns), strict=True))
