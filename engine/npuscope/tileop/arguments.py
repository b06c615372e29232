"""Checks what Python callers give the helpers. In a kernel, the compiler does that."""

import functools
from collections.abc import Callable
from numbers import Integral
from typing import Any, TypeVar, cast

import numpy as np

from npuscope.machine.isa import RoundMode
from npuscope.support.errors import InputError
from npuscope.support.translation import tr
from npuscope.tileop.constants import MASK_LEN, CastMode

Helper = TypeVar("Helper", bound=Callable[..., Any])


def checked_by(check: Callable[..., None]) -> Callable[[Helper], Helper]:
    """Call `check` first, with the same arguments. Kernels inline the bare helper."""

    def wrap(helper: Helper) -> Helper:
        @functools.wraps(helper)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            check(*arguments, **keywords)
            return helper(*arguments, **keywords)

        return cast(Helper, checked)

    return wrap


def check_mode(mode: Any) -> None:
    # A RoundMode has the same names under other numbers, so it would round the wrong way in silence.
    if not isinstance(mode, Integral) or isinstance(mode, RoundMode) or mode not in list(CastMode):
        raise InputError(tr("mode must be a CastMode, such as CastMode.CAST_RINT."))


def check_lanes(lanes: Any) -> None:
    if not isinstance(lanes, Integral) or not 0 <= int(lanes) <= 2 * MASK_LEN:
        raise InputError(tr("lanes must be a whole number from 0 to {most}.", most=2 * MASK_LEN))


def check_axes(shape: Any, index: Any) -> None:
    for name, numbers in ("shape", shape), ("index", index):
        is_list = isinstance(numbers, tuple | list | range) or np.ndim(numbers) == 1
        if not is_list or not all(isinstance(number, Integral) for number in numbers):
            raise InputError(tr("{name} must be a list of whole numbers, one for each axis.", name=name))
