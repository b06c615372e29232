"""Checks of the options that many public functions take."""

from typing import Any

from npuscope.support.errors import InputError, shown
from npuscope.timing.timeline import L2_STATES


def check_progress(progress: Any) -> None:
    if progress is not None and not callable(progress):
        raise InputError("progress must be a function that takes the fraction done.")


def check_l2(l2: Any) -> None:
    if not isinstance(l2, str) or l2 not in L2_STATES:
        raise InputError(f"l2 must be one of {', '.join(L2_STATES)}, not {shown(l2)}.")
