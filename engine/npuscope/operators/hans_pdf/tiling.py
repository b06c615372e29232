"""The host tiling of HansEncode, whose first phase is the histogram."""

from typing import Any

from npuscope.operators.description import ceil_div

BINS = 256
BLOCK = 64
"""Values that share a bit width in the codec. Cores get whole blocks."""
TILE = 4096
CORE_SHARE = 32_768
"""The host takes one core for this many values, so it is also the shortest input."""
HEADER_BYTES = 512
TAIL_BYTES = 8448
"""The coder's state, which ends each core's payload."""


def hans_tiling(
    size: int,
    cores: int,
    fixed_bytes: int | None = None,
    var_bytes: int | None = None,
    statistic: bool = True,
) -> dict[str, Any]:
    """`HansEncodeTilingData`. The histogram reads only the first three fields.

    The two output areas default to half a byte a value in `fixed`, and the rest of the host's bound in `var`.
    """
    used = min(size // CORE_SHARE, cores)
    if fixed_bytes is None:
        fixed_bytes = ceil_div(size, 2)
    if var_bytes is None:
        var_bytes = size + size // BLOCK + TAIL_BYTES * used + HEADER_BYTES - fixed_bytes
    blocks, spare_blocks = divmod(size // BLOCK, used)
    slot, spare_bytes = divmod(fixed_bytes - HEADER_BYTES, used)
    return {
        "processCoreDim": used,
        "processLoopPerCore": blocks,
        "processLoopLastCore": blocks + spare_blocks,
        "fixedLengthPerCore": slot,
        "fixedLengthLastCore": slot + spare_bytes,
        "varLength": var_bytes,
        "statistic": statistic,
        "reshuff": False,
    }


def core_spans(size: int, cores: int) -> list[slice]:
    """The values that each core gets. The last core also takes the blocks left over."""
    tiling = hans_tiling(size, cores)
    starts = [core * tiling["processLoopPerCore"] * BLOCK for core in range(tiling["processCoreDim"])]
    return [slice(start, end) for start, end in zip(starts, [*starts[1:], size], strict=True)]
