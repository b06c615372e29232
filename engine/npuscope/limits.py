"""How much one run may take."""

from dataclasses import dataclass, fields

from npuscope.errors import InputError


@dataclass(frozen=True)
class Limits:
    """Bounds on one run. Pass other values as `limits=` to `profile` or `launch`."""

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
            value = getattr(self, field.name)
            if not isinstance(value, int | float) or not value > 0:
                raise InputError(f"The limit {field.name} must be a positive number, not {value!r}.")
