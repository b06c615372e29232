"""How much one run may take, and how it reports its progress."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

from npuscope.support.errors import InputError, shown
from npuscope.support.translation import tr

Progress = Callable[[float], None]
"""Called with the fraction done. It may raise, to stop the work."""

_MOST_OF_A_COUNT, _MOST_SECONDS = 1 << 62, 1e6
"""What `math.inf` stands for: compiled counters and the system's timers must be able to hold a limit."""


@dataclass(frozen=True)
class Limits:
    """Bounds on one run. Pass other values as `limits=` to `profile` or `launch`; `math.inf` lifts one."""

    tensor_bytes: int = 4 << 30
    """All global-memory tensors together."""
    instructions: int = 400_000_000
    """Rows of the trace, all cores together."""
    distinct_instructions: int = 500_000
    """Instructions that differ in more than their global-memory address and scalar operand."""
    scalar_steps: int = 500_000_000
    """Scalar operations that one core may do in a row without issuing an instruction."""
    blocks: int = 65_535
    """Blocks in one launch."""
    seconds: float = 120.0
    """Wall-clock time spent executing."""
    process_bytes: int = 8 << 30
    """Memory of the process that runs an Ascend C kernel, beyond its tensors."""

    def __post_init__(self) -> None:
        for field in fields(self):
            bound = _bound(field.name, getattr(self, field.name), type(field.default))
            object.__setattr__(self, field.name, bound)


def _bound(name: str, value: Any, kind: type) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if kind is int and is_number and value >= 1:
        return int(min(value, _MOST_OF_A_COUNT))
    if kind is float and is_number and value > 0:
        return float(min(value, _MOST_SECONDS))
    least = tr("a positive number, 1 or more") if kind is int else tr("a positive number")
    raise InputError(
        tr("The limit {name} must be {least}, not {value}.", name=name, least=least, value=shown(value))
    )


def read_limits(limits: Any) -> Limits:
    """A caller's `limits` argument. None gives the defaults."""
    if not isinstance(limits, Limits | None):
        raise InputError(tr("limits must be an npuscope.Limits, not {name}.", name=type(limits).__name__))
    return limits or Limits()


def check_progress(progress: Any) -> None:
    if progress is not None and not callable(progress):
        raise InputError(tr("progress must be a function that takes the fraction done."))
