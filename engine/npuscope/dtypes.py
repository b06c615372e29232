"""Element types, and the names that people give them."""

from __future__ import annotations

from enum import IntEnum
from functools import cached_property
from typing import Any

import ml_dtypes
import numpy as np

from npuscope.support.errors import InputError, shown
from npuscope.support.translation import tr


class DType(IntEnum):
    """An element type. Integers come before floats, which compiled code relies on."""

    BOOL = 0
    UINT8 = 1
    UINT16 = 2
    UINT32 = 3
    UINT64 = 4
    INT4 = 5
    INT8 = 6
    INT16 = 7
    INT32 = 8
    INT64 = 9
    FLOAT16 = 10
    BFLOAT16 = 11
    FLOAT32 = 12
    FLOAT64 = 13

    def __str__(self) -> str:
        return self.name.lower()

    @property
    def numpy(self) -> np.dtype[Any]:
        return _NUMPY[self]

    @cached_property
    def bits(self) -> int:
        return 4 if self is DType.INT4 else 8 * self.size

    @cached_property
    def size(self) -> int:
        """Bytes of one element. Two int4 share a byte."""
        return _NUMPY[self].itemsize

    @cached_property
    def unsigned(self) -> DType:
        """The unsigned integer type of the same size, which holds this one's bits."""
        return DType[f"UINT{8 * self.size}"]

    @property
    def is_float(self) -> bool:
        return self >= DType.FLOAT16

    @property
    def is_signed(self) -> bool:
        return self >= DType.INT4

    @staticmethod
    def parse(dtype: Any) -> DType:
        """The type that a name such as `bf16`, a NumPy dtype or a scalar class stands for."""
        if isinstance(dtype, DType):
            return dtype
        try:
            name = dtype.strip().lower() if isinstance(dtype, str) else np.dtype(dtype).name
        except (TypeError, ValueError):
            name = shown(dtype)
        found = _NAMES.get(name.removeprefix("torch."))
        if found is None:
            known = ", ".join(str(member) for member in DType if member is not DType.INT4)
            raise InputError(
                tr("The dtype {name} is not supported. Use one of {known}.", name=name, known=known)
            )
        return found


_NUMPY: dict[DType, np.dtype[Any]] = {
    member: np.dtype(getattr(ml_dtypes, str(member), str(member))) for member in DType
}

_NAMES = {str(member): member for member in DType if member is not DType.INT4}
_NAMES |= {
    name.replace(long, short): member
    for name, member in _NAMES.items()
    for long, short in [("float", "f"), ("float", "fp"), ("uint", "u")]
}
_NAMES |= {f"i{member.bits}": member for member in (DType.INT8, DType.INT16, DType.INT32, DType.INT64)}
_NAMES |= {"half": DType.FLOAT16, "float": DType.FLOAT32, "double": DType.FLOAT64}
