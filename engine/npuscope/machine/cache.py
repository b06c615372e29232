"""The scalar pipe's data cache, as far as the checks need it. It changes no value in the machine."""

from typing import Any

from numpy.typing import NDArray

from npuscope.machine.isa import Op

CACHE_LINE = 64
BYPASSED = 1
"""The `mode` of a scalar access to GM that goes round the cache."""
ENTIRE_CACHE = 1
"""The `mode` of a DataCacheCleanAndInvalid that is not for a single line."""


def is_cached(forms: NDArray[Any]) -> Any:
    scalar = (forms["op"] == Op.GET_GM_VALUE) | (forms["op"] == Op.SET_GM_VALUE)
    return scalar & (forms["mode"] != BYPASSED)
