"""The seven cast modes, for Python callers. The machine's own Cast does the work."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.errors import InputError
from npuscope.machine.isa import RoundMode
from npuscope.tileop.constants import CastMode
from npuscope.tileop.helpers import round_mode


def cast(values: Any, dtype: Any, mode: CastMode = CastMode.CAST_NONE) -> NDArray[Any]:
    """`values` in another dtype, as the vector unit converts them. Plain numbers count as float32."""
    from npuscope.machine.numerics import cast as machine_cast

    # A RoundMode has the same names under other numbers, so it would round the wrong way in silence.
    if isinstance(mode, RoundMode) or np.ndim(mode) or mode not in list(CastMode):
        raise InputError(f"mode must be a CastMode, such as CastMode.CAST_RINT; not {mode!r}.")
    try:
        with np.errstate(over="ignore"):
            array = np.asarray(values, getattr(values, "dtype", np.float32))
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"cast takes numbers or an array of them: {error}.") from error
    return machine_cast(array, DType.parse(dtype), round_mode(mode))
