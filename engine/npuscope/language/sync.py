"""Flags and barriers."""

from npuscope.language.enums import HardEvent, PipeID
from npuscope.language.intrinsic import instruction
from npuscope.machine.isa import Op


@instruction(Op.SET_FLAG)
def set_flag(event: HardEvent, event_id: int = 0) -> None:
    """Raise a flag once everything earlier on the event's first pipe has finished."""


@instruction(Op.WAIT_FLAG)
def wait_flag(event: HardEvent, event_id: int = 0) -> None:
    """Stall the event's second pipe until the flag is up, then clear it."""


@instruction(Op.PIPE_BARRIER)
def pipe_barrier(pipe: PipeID) -> None:
    """Make later work on `pipe` wait for earlier work on it. PIPE_ALL drains every pipe."""
