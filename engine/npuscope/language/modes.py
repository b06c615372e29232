"""The state that vector calls consult: the mask register and the arithmetic modes."""

from typing import Any, overload

from npuscope.language.datatypes import DataType
from npuscope.language.enums import MaskMode
from npuscope.language.intrinsic import instruction, kernel_only
from npuscope.language.params import VdeqInfo
from npuscope.language.tensors import LocalTensor
from npuscope.machine.call import Span
from npuscope.machine.isa import Op

MASK_PLACEHOLDER = 0
"""The `mask` to give a call with `is_set_mask=False`."""


@instruction(Op.SET_MASK_COUNT)
def set_mask_count() -> None:
    """Read the mask register as the total number of elements."""


@instruction(Op.SET_MASK_NORM)
def set_mask_norm() -> None:
    """Read the mask register as one bit a lane."""


@instruction(Op.RESET_MASK)
def reset_mask() -> None:
    """Enable every lane."""


@overload
def set_vector_mask(length: int, dtype: DataType, mode: MaskMode = MaskMode.NORMAL) -> None: ...
@overload
def set_vector_mask(
    mask_high: int, mask_low: int, dtype: DataType, mode: MaskMode = MaskMode.NORMAL
) -> None: ...
@instruction(Op.SET_VECTOR_MASK, span=Span.LANES)
def set_vector_mask(*arguments: Any, **keywords: Any) -> None:
    """Load the mask register, for calls with `is_set_mask=False`. The high word comes first."""


@overload
def set_deq_scale(scale: float) -> None: ...
@overload
def set_deq_scale(scale: float, offset: int, sign_mode: bool) -> None: ...
@overload
def set_deq_scale(vdeq: LocalTensor, vdeq_info: VdeqInfo) -> None: ...
def set_deq_scale(*arguments: Any, **keywords: Any) -> None:
    """A scale alone is for casts from int32 to float16. The other two are for `cast_deq` of int16."""
    kernel_only()


@instruction(Op.SET_SATURATION)
def set_saturation_flag(enabled: bool) -> None:
    """Make 16-bit float results saturate instead of becoming infinite or NaN."""
