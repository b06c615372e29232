"""The host tiling of ReduceVar, for an input with no elements."""

from typing import Any

from npuscope.support.errors import InputError
from npuscope.support.integers import ceil_div
from npuscope.support.translation import tr

_RESERVED_UB = 16_384
_CACHE_LINE = 256
_LINES_STEP = 4
_FIELDS = (
    *("factorACntPerCore", "factorATotalCnt", "ubFactorA"),
    *("factorRCntPerCore", "factorRTotalCnt", "ubFactorR", "groupR", "outSize", "basicBlock"),
)


def reduce_var_tiling(
    outputs: int, width: int, cores: int, ub_bytes: int, mean: bool
) -> tuple[int, dict[str, Any]]:
    """The block count, and the fields of `ReduceVarTilingData` that the empty case sets."""
    buffer_bytes = (ub_bytes - _RESERVED_UB) // 2 // _CACHE_LINE * _CACHE_LINE
    if buffer_bytes <= 0:
        raise InputError(
            tr(
                "reduce_var_empty needs a chip with at least {needed} bytes of UB.",
                needed=_RESERVED_UB + 2 * _CACHE_LINE,
            )
        )
    if not outputs:
        return cores, {"reduceOpTiling": dict.fromkeys(_FIELDS, 0), "isMeanOut": int(mean)}

    line = min(outputs, _CACHE_LINE // width)
    lines = ceil_div(outputs, line)

    def keeps_half_the_cores_busy(lines_per_chunk: int) -> bool:
        chunks = ceil_div(lines, lines_per_chunk)
        return 2 * (chunks // ceil_div(chunks, cores)) > cores

    fitting = range(_LINES_STEP, min(lines, buffer_bytes // _CACHE_LINE) + 1, _LINES_STEP)
    lines_per_chunk = max(filter(keeps_half_the_cores_busy, fitting), default=1)
    chunks = ceil_div(lines, lines_per_chunk)
    chunks_per_core = ceil_div(chunks, cores)
    split = dict.fromkeys(_FIELDS, 1) | {
        "factorACntPerCore": chunks_per_core,
        "factorATotalCnt": chunks,
        "ubFactorA": lines_per_chunk * line,
        "outSize": outputs,
        "basicBlock": buffer_bytes,
    }
    return ceil_div(chunks, chunks_per_core), {"reduceOpTiling": split, "isMeanOut": int(mean)}
