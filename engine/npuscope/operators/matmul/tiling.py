"""The host's choice of tiles for `matmul`."""

import math
from itertools import product

from npuscope.machine.cube import SIDE
from npuscope.operators.description import Job
from npuscope.support.errors import InputError
from npuscope.support.integers import ceil_div
from npuscope.support.translation import tr

_SUM_BYTES = 4
_SHORTEST_BURST = 128
"""Bytes. Narrower tiles would waste what GM delivers."""
_L1_SET_ASIDE = 2048
"""Bytes for the bias, and for what the system keeps."""


def sizes(job: Job) -> tuple[int, int, int]:
    """m, k and n."""
    return math.prod(job.shape[:-1]), job.shape[-1], job.knobs["n"] or job.shape[-1]


def _whole_fractals(length: int) -> int:
    return max(1, ceil_div(length, SIDE)) * SIDE


def _spread(job: Job, most_m: int, most_n: int) -> tuple[int, int]:
    """The tile with the least to load, of those that need no more turns of the cores than the largest."""
    m, _, n = sizes(job)

    def turns(tile: tuple[int, int]) -> int:
        return ceil_div(ceil_div(m, tile[0]) * ceil_div(n, tile[1]), job.cores)

    step = SIDE if job.knobs["transpose_weight"] else _SHORTEST_BURST // job.dtype.size
    tiles = product(range(SIDE, most_m + 1, SIDE), [*range(step, most_n, step), most_n])
    return min(tiles, key=lambda each: (turns(each), sum(each)))


def tile(job: Job) -> dict[str, int]:
    (m, k, n), knobs, cube = sizes(job), job.knobs, job.cube
    buffers, size = knobs["buffers"], job.dtype.size
    tile_m, tile_n = _spread(
        job, min(knobs["tile_m"], _whole_fractals(m)), min(knobs["tile_n"], _whole_fractals(n))
    )
    # A tile that the host has narrowed would otherwise make Mmads too short to hide their own flags.
    deeper = min(knobs["tile_m"] // tile_m, knobs["tile_n"] // tile_n)
    in_l0 = min(cube.l0a // tile_m, cube.l0b // tile_n) // (buffers * size)
    in_l1 = (cube.l1 - _L1_SET_ASIDE) // (buffers * size * (tile_m + tile_n))
    tile_k = min(knobs["tile_k"] * deeper, in_l0, in_l1, _whole_fractals(k)) // SIDE * SIDE
    sum_buffers = min(buffers, cube.l0c // (tile_m * tile_n * _SUM_BYTES))
    if tile_k <= 0 or not sum_buffers:
        raise InputError(
            tr(
                "A tile of {rows} × {columns} does not fit the Cube's memories: L0C has {l0c:,} bytes, and "
                "each sum takes 4. Lower tile_m or tile_n.",
                rows=tile_m,
                columns=tile_n,
                l0c=cube.l0c,
            )
        )
    steps = min(knobs["l1_steps"], in_l1 // tile_k, ceil_div(k, tile_k))
    return {
        "m": m,
        "k": k,
        "n": n,
        "tile_m": tile_m,
        "tile_n": tile_n,
        "tile_k": tile_k,
        "slab_k": steps * tile_k,
        "band": knobs["band"],
        "buffer_num": buffers,
        "sum_buffers": sum_buffers,
    }
