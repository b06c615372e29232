"""What the machine needs from a front end.

A front end runs one core's scalar program. For each Ascend C call it fills the core's `call` record
and calls the compiled routine `step.step(core)`. On `Status.OK` it goes on, reading `core.result` if the
call has one. On any other status it returns that status from `resume`, and when resumed issues the same
call again (with its operation counts at zero). Its last call is `Op.EXIT`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Protocol

from numpy.typing import NDArray

from npuscope.machine.architecture import NO_CUBE, CubeSizes
from npuscope.machine.isa import Arch
from npuscope.machine.spaces import LocalSpace, local_space
from npuscope.machine.trace import Site


class Status(IntEnum):
    OK = 0
    DONE = 1
    PAUSE = 2
    """The front end's own: return it every few milliseconds of pure scalar work, so that limits hold."""
    DECODE = 3
    FULL = 4
    SERVICE = 5
    STORE = 6
    SYNC_ALL = 7
    POLL = 8
    FAULT = 9
    WAIT = 10


@dataclass(frozen=True)
class Target:
    """What the machine needs to know of a chip."""

    name: str
    arch: Arch
    cores: int
    ub_bytes: int
    ub_usable_bytes: int
    cube: CubeSizes = NO_CUBE

    @property
    def space(self) -> LocalSpace:
        return local_space(self.ub_bytes, self.cube)


class Trap(Exception):
    """Stops a kernel. `kind` is that of the finding, and `site` defaults to the core's last call."""

    def __init__(self, kind: str, message: str, site: int | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message
        self.site = site


class Frontend(Protocol):
    """A kernel bound to its arguments."""

    @property
    def sites(self) -> Sequence[Site]: ...

    @property
    def sources(self) -> Mapping[str, str]: ...

    @property
    def auto_sync(self) -> bool: ...

    def start(self, core: NDArray[Any], block: int, blocks: int) -> Callable[[], int]:
        """Prepare a program on `core`, an array of one `state.CORE`, and return its `resume`.

        `block` numbers the cores of the launch. Where a block has several, the record says which this is.

        `resume` returns a Status or raises Trap. It releases the GIL, and may be called from any thread.
        """
        ...
