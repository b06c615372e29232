"""What is being run."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from npuscope.run import Run
from npuscope.support.limits import Progress as Progress
from npuscope.timing.chip import Chip

Work = Callable[[Progress], Run]


@dataclass(frozen=True)
class Workload:
    """A launch that pages can show: a built-in operator's, or any other kernel's.

    `key` stands for all that decides the instructions, apart from the chip. One that depends on an upload
    holds something that no other session can make. `execute(progress)` runs in a thread of its own, so it
    must not call Streamlit.
    """

    key: Hashable
    chip: Chip
    l2: str
    execute: Work
    set_knobs: Callable[[Mapping[str, Any]], None] | None = None
    """How to change its knobs, unless each is the setting of its name."""
    peak_bytes: int = 0
    """About how much memory the run takes, which decides its queue."""
    left_out: tuple[str, ...] = ()
    """The names of the files that it needs and that no link carries."""
    set_chip: Callable[[str], None] | None = None
    """How to move it to a built-in chip, unless that is the setting `chip`."""

    @property
    def execution(self) -> Hashable:
        """Equal for workloads that differ only in timing."""
        return self.key, replace(self.chip.target, name="")


class Outgrown(Exception):
    """Raised by `execute` when the run passes `peak_bytes`. `larger` has the same key, and queues again."""

    def __init__(self, larger: Workload) -> None:
        self.larger = larger
