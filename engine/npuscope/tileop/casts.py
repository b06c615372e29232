"""The seven cast modes, for Python callers. The machine's own Cast does the work."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.errors import InputError
from npuscope.tileop.constants import CastMode
from npuscope.tileop.helpers import round_mode


def cast(values: Any, dtype: Any, mode: CastMode = CastMode.CAST_NONE) -> NDArray[Any]:
    """`values` in another dtype, as the vector unit converts them. Plain numbers count as float32."""
    from npuscope.machine.numerics import cast as machine_cast

    if mode not in list(CastMode):
        raise InputError(f"mode must be a CastMode, such as CastMode.CAST_RINT; not {mode!r}.")
    array = np.asarray(values, getattr(values, "dtype", np.float32))
    return machine_cast(array, DType.parse(dtype), round_mode(mode))
