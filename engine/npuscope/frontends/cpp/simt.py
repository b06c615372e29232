"""What the build does for SIMT code, and how what its threads stored comes into the trace."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from npuscope.machine.decode.simt import WRITING
from npuscope.machine.picking import picked_pieces
from npuscope.machine.trace import Trace

_SIGNS = re.compile(
    r"[Ss]imt|dim3|threadIdx|gridDim|warpSize|asc_(syncthreads|atomic_\w+)|(half|float)2|bfloat16x2_t|ASCRT_\w+"
    r"|__(u?mul\w*hi|(float|half|bfloat16|u?int|ushort)(2|_as_)\w+)|(sqrt|exp|log|pow|floor|ceil|fabs|fm(ax|in|od))f"
    r"|is(nan|inf|finite)|cooperative_groups|__(cvta|cce_simt|asc)_\w+|__trap|\w*float8\w*x2_t|asc_(ld|st|shfl|dcci)\w*"
    r"|laneid"
)
_HEADERS = re.compile(r'\n# \d+ "[^"\n]*/npuscope/simt\w*\.h" 3\n(?:(?!# \d).*\n)*?(?=\s*# \d)')
_WARP_CALL = re.compile(
    r"(asc_|__)shfl\w*|asc_(all|any|ballot|activemask|reduce_(add|max|min))|Warp\w+(Sync|Mask)"
    r"|cooperative_groups|ub_variable"
)

_WITH_TRACED_STORES = ("sincosf", "sincospif", "modff", "frexpf", "remquof")
"""The C library's would write through their pointers unseen."""
_BUILT_IN = ("expf", "logf", "sqrtf", "floorf", "ceilf", "rintf", "roundf", "fabsf", "fmaxf", "fminf")
"""The device compiler has each with two underscores too, which glibc declares and does not define."""
RENAMED = {name: f"::npuscope::simt::{name}" for name in _WITH_TRACED_STORES} | {
    f"__{name}": f"::{name}" for name in _BUILT_IN
}

_SHORT_MATHS = "r?sqrt|rcp|exp(2|10)?|log(2|10)?|uintdiv"
_LONG_MATHS = (
    r"a?(sin|cos|tan)(h|pi|2)?|sincos(pi)?|expm1|log1p|pow|r?cbrt|r?hypot|erf\w*?|[lt]gamma|normcdf(inv)?"
    r"|f?mod|remainder|remquo|cyl_?bessel\w+?|[jy][01n]"
)
_MATHS = {4: re.compile(_SHORT_MATHS), 24: re.compile(_LONG_MATHS)}
"""By the operations that each is taken for: an estimate, since Huawei publishes none."""
_MATHS_CALL = re.compile(r"(?:__)?([a-z]\w+)f|h2?([a-z]\w+)")


def is_used(tokens: Sequence[str], plain: Sequence[str]) -> bool:
    """`plain` are the tokens as they are compiled."""
    names = {token for token, two_before in zip(tokens[2:], tokens, strict=False) if two_before != "std"}
    is_named = any(_SIGNS.fullmatch(name) or name in RENAMED for name in names)
    return is_named or any("::npuscope::simt::" in token for token in plain)


def without_headers(text: str) -> str:
    """They take time to compile, and names such as `blockDim` that other kernels use for their own ends."""
    return _HEADERS.sub("\n", text)


def has_warp_calls(tokens: Iterable[str]) -> bool:
    """Or a variable in UB, through which lanes may talk as well."""
    return any(map(_WARP_CALL.fullmatch, set(tokens)))


def operations_of_call(name: str, namespace: str) -> int:
    """Those of a maths function of SIMT's, or zero."""
    match = _MATHS_CALL.fullmatch(name)
    stem = name.lower() if namespace == "Simt" else match and (match[1] or match[2])
    return next((operations for operations, names in _MATHS.items() if stem and names.fullmatch(stem)), 0)


def with_thread_stores(trace: Trace, by_core: Mapping[int, bytes]) -> Trace:
    """Until now, a row's value counts from the first of its own core's bytes."""
    pieces = [by_core.get(core, b"") for core in range(trace.cores)]
    starts = np.cumsum([0, *map(len, pieces)])
    for rows in picked_pieces(trace, np.isin(trace.forms["op"], WRITING)):
        trace.value[rows] += starts[trace.core_of(rows)]
    return replace(trace, thread_stores=np.frombuffer(b"".join(pieces), np.uint8))
