"""The seven cast modes, for Python callers. The machine's own Cast does the work."""

from typing import Any

from numpy.typing import NDArray

from npuscope import language as asc
from npuscope.dtypes import DType
from npuscope.language.scalars import as_numbers
from npuscope.tileop.constants import CastMode
from npuscope.tileop.helpers import round_mode


def cast(values: Any, dtype: Any, mode: CastMode = CastMode.CAST_NONE) -> NDArray[Any]:
    """`values` in another dtype, as the vector unit converts them. Plain numbers count as float32."""
    from npuscope.machine.numerics import cast as machine_cast  # It loads numba.

    rounding = round_mode(mode)
    array = as_numbers(values if hasattr(values, "dtype") else asc.number(values, asc.float32))
    return machine_cast(array, DType.parse(dtype), rounding)
