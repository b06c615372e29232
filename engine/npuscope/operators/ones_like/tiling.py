"""The host tiling of OnesLike."""

from npuscope.support.integers import ceil_div

_BYTES_PER_CORE = 4096


def ones_like_tiling(size: int, width: int, cores: int, ub_bytes: int) -> dict[str, int]:
    """`OnesLikeTilingData`: "former" cores take one element more than "tail" cores.

    Upstream never tiles an empty tensor. Here it gets all zeros, on which the kernel stores nothing.
    """
    used = min(cores, ceil_div(size * width, _BYTES_PER_CORE))
    share, spare = divmod(size, used) if used else (0, 0)
    former = spare or used
    tiling: dict[str, int] = {}
    for group, count, length in [("former", former, share + bool(spare)), ("tail", used - former, share)]:
        tile = min(ub_bytes // width // 2, length)
        tiles = ceil_div(length, tile) if length else 0
        tiling |= {
            f"{group}Num": count,
            f"{group}Length": length,
            f"{group}TileNum": tiles,
            f"{group}TileLength": tile,
            f"{group}LastTileLength": length - (tiles - 1) * tile,
        }
    return tiling
