"""The host tiling of AdjacentDifference."""

from npuscope.machine.isa import BLOCK, REPEAT
from npuscope.support.errors import InputError
from npuscope.support.integers import ceil_div
from npuscope.support.translation import tr

_LINE = 512
_LEAD = 128
"""The 950 copies fastest from addresses that are a multiple of this."""
_TUNED_TILE_BYTES = 32 << 10
_LEAST_CORE_BYTES = 24 << 10


def adjacent_difference_tiling(
    size: int, width: int, out_width: int, cores: int, ub_bytes: int
) -> dict[str, int]:
    """`AdjacentDifferenceTilingData`.

    Like upstream it budgets for the two queues alone, so the largest tiles overfill the UB by up to 96 bytes.
    """
    per_block = BLOCK // width
    tile = min(max(size // cores, REPEAT // width), ub_bytes // (width + out_width))
    if tile < per_block:
        raise InputError(
            tr(
                "adjacent_difference needs a chip with at least {needed} bytes of UB.",
                needed=per_block * (width + out_width),
            )
        )
    return {"totalSize": size, "tilingNum": tile - tile % per_block, "coreNum": cores}


def tuned_tiling(size: int, width: int, out_width: int, cores: int, ub_bytes: int) -> dict[str, int]:
    """One stretch a core, in tiles that start on a 512-byte line of both tensors."""
    step, both = _LINE // min(width, out_width), width + out_width
    lead = _LEAD // width
    fitting = (ub_bytes // 2 - _LEAD) // both // step
    if fitting < 1:
        needed = 2 * (step * both + _LEAD)
        raise InputError(
            tr("adjacent_difference needs a chip with at least {needed:,} usable bytes of UB.", needed=needed)
        )
    # Starting a core costs more than a few KiB take to copy.
    share = ceil_div(max(ceil_div(size, cores), _LEAST_CORE_BYTES // both), step)
    tiles = ceil_div(share, min(fitting, _TUNED_TILE_BYTES // both // step))
    return {
        "totalSize": size,
        "coreLength": share * step,
        "tileLength": ceil_div(share, tiles) * step,
        "leadLength": lead,
    }
