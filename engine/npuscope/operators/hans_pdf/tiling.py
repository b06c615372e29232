"""The host tiling of HansEncode, whose first phase is the histogram."""

from typing import Any

from npuscope.hans.codec import BINS, BLOCK, HEADER_BYTES, core_spans
from npuscope.hans.stream import host_bound
from npuscope.machine.isa import REPEAT
from npuscope.support.errors import InputError
from npuscope.support.integers import ceil_div
from npuscope.support.translation import tr

_TUNED_TILE_BYTES = 32 << 10
_TUNED_BUFFERS = 4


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
    spans = core_spans(size, cores)
    used = len(spans)
    if fixed_bytes is None:
        fixed_bytes = ceil_div(size, 2)
    if var_bytes is None:
        var_bytes = host_bound(size, used) - fixed_bytes
    blocks, last_blocks = ((span.stop - span.start) // BLOCK for span in (spans[0], spans[-1]))
    slot, spare_bytes = divmod(fixed_bytes - HEADER_BYTES, used)
    return {
        "processCoreDim": used,
        "processLoopPerCore": blocks,
        "processLoopLastCore": last_blocks,
        "fixedLengthPerCore": slot,
        "fixedLengthLastCore": slot + spare_bytes,
        "varLength": var_bytes,
        "statistic": statistic,
        "reshuff": False,
    }


def tuned_tile_length(width: int, ub_bytes: int) -> int:
    """The tuned kernel's tile: two to load into and two to count in, beside a bit a value and the PDF."""
    # A step is whole repeats of values, and whole blocks of their bits.
    step = REPEAT
    step_bytes = _TUNED_BUFFERS * step * width + step // 8
    steps = (ub_bytes - 4 * BINS) // step_bytes
    if steps < 1:
        raise InputError(
            tr(
                "hans_pdf needs a chip with at least {needed:,} usable bytes of UB.",
                needed=step_bytes + 4 * BINS,
            )
        )
    return min(steps * step, _TUNED_TILE_BYTES // width)
