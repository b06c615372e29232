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
    FLOAT8_E4M3FN = 14
    FLOAT8_E5M2 = 15
    FLOAT8_E8M0FNU = 16
    HIFLOAT8 = 17
    FLOAT4_E2M1 = 18
    FLOAT4_E1M2 = 19

    def __str__(self) -> str:
        return self.name.lower()

    @property
    def numpy(self) -> np.dtype[Any]:
        """For a float that NumPy lacks, the bytes that hold it."""
        return _NUMPY[self]

    @cached_property
    def bits(self) -> int:
        return 4 if self is DType.INT4 or self >= DType.FLOAT4_E2M1 else 8 * self.size

    @cached_property
    def size(self) -> int:
        """Bytes of one element. Two of 4 bits share a byte."""
        return _NUMPY[self].itemsize

    @cached_property
    def unsigned(self) -> DType:
        """The unsigned integer type of the same size, which holds this one's bits."""
        return DType[f"UINT{8 * self.size}"]

    @property
    def is_float(self) -> bool:
        return self >= DType.FLOAT16

    @property
    def is_small_float(self) -> bool:
        """Only the 950 has these, and it only moves and casts them."""
        return self > DType.FLOAT64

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
            known = ", ".join(map(str, TENSOR_DTYPES))
            raise InputError(
                tr("The dtype {name} is not supported. Use one of {known}.", name=name, known=known)
            )
        return found


_NUMPY: dict[DType, np.dtype[Any]] = {
    member: np.dtype(getattr(ml_dtypes, str(member), str(member)) if member < DType.HIFLOAT8 else np.uint8)
    for member in DType
}

TENSOR_DTYPES = tuple(member for member in DType if member is not DType.INT4 and member < DType.HIFLOAT8)
"""Those that an array can have. A kernel is given the others as uint8."""

_NAMES = {str(member): member for member in TENSOR_DTYPES}
_NAMES |= {
    name.replace(long, short): member
    for name, member in _NAMES.items()
    for long, short in [("float", "f"), ("float", "fp"), ("uint", "u")]
}
_NAMES |= {f"i{member.bits}": member for member in (DType.INT8, DType.INT16, DType.INT32, DType.INT64)}
_NAMES |= {"half": DType.FLOAT16, "float": DType.FLOAT32, "double": DType.FLOAT64}
_NAMES |= {"float8_e8m0": DType.FLOAT8_E8M0FNU}
