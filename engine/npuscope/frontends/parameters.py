"""A kernel's parameters, and what is true of their values in either language."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from npuscope.dtypes import DType

JUNK_BYTE = 0xA5
"""What fills the GM that nobody has filled."""


@dataclass(frozen=True)
class Parameter:
    """`dtype` is that of a scalar or constant whose annotation gives one. A struct has `fields`."""

    name: str
    kind: Literal["tensor", "scalar", "constant", "struct"]
    dtype: DType | None = None
    default: Any = None
    required: bool = True
    fields: tuple[Parameter, ...] = ()
    annotated: bool = True
    """Without an annotation, the argument decides what the parameter is."""
    struct: Any = field(default=None, repr=False)
    """A Python kernel's class for a struct."""


def names_workspace(name: str) -> bool:
    return bool(re.search(r"work_?space|^ws$", name, re.IGNORECASE))


def limits_of(dtype: DType) -> tuple[int, int]:
    bits = 1 if dtype is DType.BOOL else dtype.bits
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if dtype.is_signed else (0, (1 << bits) - 1)
