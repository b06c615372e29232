"""A kernel's parameters, and what is true of their values in either language."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.frontends.words import worded
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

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


def is_whole_in(dtype: DType, value: float) -> bool:
    low, high = limits_of(dtype)
    return low <= value <= high and value == int(value)


def as_real(value: float, dtype: DType) -> NDArray[Any]:
    """Rounded to a float dtype. An int may be too large even for float64."""
    with np.errstate(over="ignore"):
        real = max(-1e308, min(value, 1e308)) if isinstance(value, int) else value
        return np.array(real, np.float64).astype(dtype.numpy)


def require_given(owner: str, parameters: Iterable[Parameter], given: Container[str]) -> None:
    if missing := [each.name for each in parameters if each.required and each.name not in given]:
        raise InputError(
            tr("{owner} needs a value for {name}.", owner=worded(owner), name=", ".join(missing))
        )
