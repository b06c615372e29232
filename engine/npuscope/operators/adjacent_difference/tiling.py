"""The host tiling of AdjacentDifference."""

from npuscope.errors import InputError
from npuscope.machine.isa import BLOCK, REPEAT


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
            f"adjacent_difference needs a chip with at least {per_block * (width + out_width)} bytes of UB."
        )
    return {"totalSize": size, "tilingNum": tile - tile % per_block, "coreNum": cores}
