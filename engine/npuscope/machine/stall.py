"""Loops that read memory, and go round with the core exactly as it was."""

import hashlib
from ctypes import c_char
from typing import Any

from npuscope.machine.frontend import Trap
from npuscope.support.translation import marked, tr

NEVER_ENDS = marked(
    "This loop never ends: what it reads stays the same, and no core that is running will change "
    "it. Check its exit, and the store that it waits for."
)

_CARRIED = (
    "counter_mode", "mask_low", "mask_high", "pad_value", "deq_scale", "saturate", "gathered",
    "addresses", "events_taken", "queues", "buffers", "cube_registers",
)  # fmt: skip
"""What one call leaves in the core for a later one, apart from the UB."""


class Stall(Trap):
    """The program and its core are as they were at `first_row`, so only a change in GM can end this loop.

    Unlike after other traps, the front end can be resumed.
    """

    def __init__(self, site: int, first_row: int) -> None:
        super().__init__("deadlock", tr(NEVER_ENDS), site)
        self.first_row = first_row


def fingerprint(state: Any) -> bytes:
    """Equal for two moments at which a core holds the same UB, modes and queues."""
    ub = (c_char * int(state["ub_bytes"])).from_address(int(state["ub"]))
    carried = b"".join(state[name].tobytes() for name in _CARRIED)
    return hashlib.sha256(ub).digest() + carried
