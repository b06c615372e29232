"""How much one run may take."""

from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

from npuscope.errors import InputError

_LARGEST = {int: 1 << 62, float: 1e6}
"""What `math.inf` stands for: native counters and the system's timers must be able to hold a limit."""


@dataclass(frozen=True)
class Limits:
    """Bounds on one run. Pass other values as `limits=` to `profile` or `launch`; `math.inf` lifts one."""

    tensor_bytes: int = 4 << 30
    """All global-memory tensors together."""
    instructions: int = 60_000_000
    """Rows of the trace, all cores together."""
    distinct_instructions: int = 500_000
    """Instructions that differ in more than their global-memory address and scalar operand."""
    scalar_steps: int = 500_000_000
    """Scalar operations that one core may do in a row without issuing an instruction."""
    blocks: int = 65_535
    """Blocks in one launch."""
    seconds: float = 60.0
    """Wall-clock time spent executing."""
    process_bytes: int = 8 << 30
    """Memory of the process that runs an Ascend C kernel, beyond its tensors."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value: Any = getattr(self, field.name)
            kind: Any = type(field.default)
            is_positive = isinstance(value, Real) and not isinstance(value, bool) and value > 0  # type: ignore[operator]
            if not is_positive or not (bound := kind(min(value, _LARGEST[kind]))):
                least = "a positive number" + (", 1 or more" if kind is int else "")
                raise InputError(f"The limit {field.name} must be {least}, not {value!r}.")
            object.__setattr__(self, field.name, bound)
