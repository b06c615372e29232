"""Results that take reruns to work out, kept for as long as their run is."""

from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from npuscope.run import Run

Result = TypeVar("Result")

_KEPT: WeakKeyDictionary[Run, dict[str, Any]] = WeakKeyDictionary()


def remembered(run: Run, name: str, work: Callable[[], Result]) -> Result:
    """What `work` gave for this run before, or else gives now. The result must not hold the run."""
    kept = _KEPT.setdefault(run, {})
    if name not in kept:
        kept[name] = work()
    return kept[name]
