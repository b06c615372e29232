"""`profile`: from an operator's name and its input to a run."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from npuscope.limits import Limits

if TYPE_CHECKING:
    from npuscope.run import Run


def profile(
    operator: str,
    data: Any = None,
    *,
    shape: Any = None,
    dtype: Any = None,
    seed: int = 0,
    chip: Any = None,
    l2: str = "cold",
    limits: Limits | None = None,
    strict: bool = False,
    progress: Callable[[float], None] | None = None,
    **knobs: Any,
) -> Run:
    """Run a built-in operator on `data` (an array, or one for each input), or on seeded inputs.

    `shape`, `dtype`, `chip` and the knobs default to the operator's own. `progress` is called with the
    share of the work done, from 0 to 1.
    """
    raise NotImplementedError
