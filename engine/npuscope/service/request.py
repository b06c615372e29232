"""What a page asks of the run cache."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

from npuscope.recipe import Recipe
from npuscope.run import Run
from npuscope.service import footprint
from npuscope.service.admission import LIGHT_BYTES
from npuscope.support.errors import KernelFault
from npuscope.support.jit_builds import running_time
from npuscope.support.limits import Limits, Progress

_TRIAL_SECONDS = 3.0


@dataclass(frozen=True)
class Request:
    """A recipe to run within limits. It runs in a thread of its own, so nothing in it may call Streamlit."""

    recipe: Recipe[Run]
    limits: Limits
    key: Hashable
    """All that decides the instructions but for the chip, with files as they were at the asking. One that
    depends on an upload holds something that no other session can make."""
    peak_bytes: int = 0
    """About how much memory the run takes, which decides its queue."""
    check: Callable[[Run], object] | None = None
    """Given the new run, which it may refuse."""
    whole: Request | None = None
    """For a trial, what queues in its place if the run reaches the trial's limits."""

    @property
    def execution(self) -> Hashable:
        """Equal for requests that differ only in timing."""
        return self.key, (self.whole or self).limits, replace(self.recipe.chip.target, name="")

    def execute(self, progress: Progress | None = None) -> Run:
        limits, began = self.limits, running_time()
        try:
            run = self.recipe.run(limits=limits, progress=progress)
        except KernelFault as fault:
            at_limit = len(fault.run.trace) >= limits.instructions or running_time() - began >= limits.seconds
            if self.whole and at_limit:
                raise Outgrown(self.whole) from None
            raise
        if self.check:
            self.check(run)
        return run

    def by_trial(self) -> Request:
        """For a kernel of unknown length: it starts as a light run, and queues again if it is not."""
        limits = self.limits
        heavy = replace(self, peak_bytes=self.peak_bytes + footprint.estimate(limits.instructions, 0))
        rows = min((LIGHT_BYTES - self.peak_bytes) // footprint.ROW_BYTES, limits.instructions)
        if rows < 1:
            return heavy
        trial = replace(limits, instructions=rows, seconds=min(limits.seconds, _TRIAL_SECONDS))
        return replace(self, limits=trial, whole=heavy)


class Outgrown(Exception):
    """Raised by `execute` when the run passes `peak_bytes`. `larger` has the same key, and queues again."""

    def __init__(self, larger: Request) -> None:
        self.larger = larger
