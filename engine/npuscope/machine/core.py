"""One core of a launch: runs its front end, and serves what the machine asks for on the way."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.allocator import Allocator
from npuscope.machine.architecture import VECTOR_ONLY, Mix
from npuscope.machine.decode.draft import Remark
from npuscope.machine.decoder import Decoder
from npuscope.machine.diagnose import leftovers, trap_for
from npuscope.machine.frontend import Frontend, Status, Target, Trap
from npuscope.machine.memories import CoreMemory, GlobalMemory
from npuscope.machine.rows import IssuedRows
from npuscope.machine.stall import Stall
from npuscope.machine.trace import STEP
from npuscope.support import spill
from npuscope.support.jit_builds import running_time
from npuscope.support.limits import Limits
from npuscope.support.translation import tr

_FIRST_BUFFER, _LARGEST_BUFFER = 1 << 9, 1 << 14
_MOST_ROWS = 2_000_000_000
"""Whatever the limit: a timeline names rows in 31 bits."""
_MAX_FUNCTION_STEPS = 1 << 22


@dataclass
class Launch:
    """What the cores of one launch share."""

    frontend: Frontend
    target: Target
    limits: Limits
    memory: GlobalMemory
    decoder: Decoder
    blocks: int
    threads: int
    deadline: float
    mix: Mix = VECTOR_ONLY
    cores: list["Core"] = field(default_factory=list)
    abandoned: bool = False
    tape: spill.Tape = field(default_factory=lambda: spill.Tape(np.uint32), init=False)
    """The packed rows of all cores."""
    rows: int = field(default=0, init=False)
    """Of all cores, when they were last counted."""


class Core:
    def __init__(self, launch: Launch, memory: CoreMemory) -> None:
        self.block = block = int(memory.state["block"])
        """Its number among the cores of the launch."""
        self.status: int = Status.OK
        self.trap: Trap | None = None
        self.stall: Stall | None = None
        """Set while the core polls, and is sure to go on polling until another core stores."""
        self.site = 0
        """Of the last call."""
        self.rows = 0
        self.issued = IssuedRows(launch.tape)
        self.remarks: list[tuple[int, int, Remark]] = []
        """With their site and row."""
        self.signals: list[tuple[int, int, int]] = []
        """The mode, id and row of the cross-core flags that it has set, until the driver takes them."""
        self.awaited = (0, 0)
        """The mode and id of the one that it last waited for."""
        self.allocator = Allocator(launch.target, launch.frontend.sites, launch.mix.kind_of(block))
        self._launch = launch
        self._memory: CoreMemory | None = memory
        self.state: Any = memory.state
        self._steps = np.empty(0, STEP)
        self._resume: Any = launch.frontend.start(self._memory.record, block, launch.blocks)

    def advance(self, store_limit: int) -> Iterator[None]:
        """Run until the core needs the others, ends or traps. Yields now and then, for progress.

        It also stops before a store to GM, once it has made `store_limit` of them since its start.
        """
        state = self.state
        state["table"], state["store_limit"] = self._launch.decoder.table.address, store_limit
        try:
            while True:
                self.status = status = self._run()
                self._note_position()
                if count := state["signal_count"]:
                    self.signals += state["signals"][:count].tolist()
                    state["signal_count"] = 0
                if status == Status.WAIT:
                    self.awaited = int(state["awaited_mode"]), int(state["awaited_flag"])
                if status == Status.DECODE:
                    self._launch.decoder.learn(
                        state, self._steps[: state["step_count"]], (self.block, self.rows)
                    )
                elif status == Status.SERVICE:
                    self._remark(self.allocator.serve(state, self.rows))
                    state["served"] = 1
                elif status == Status.FULL:
                    self._make_room()
                elif status == Status.FAULT:
                    raise trap_for(
                        state, self._launch.decoder.forms, self._launch.memory, self._launch.target
                    )
                elif status != Status.PAUSE:
                    break
                self._check_clock()
                if status in (Status.PAUSE, Status.FULL):
                    yield
        except Trap as trap:
            self._note_position()
            self.status, self.trap = Status.FAULT, trap.with_traceback(None)
        if self.status == Status.DONE:
            self.remarks += [(site, self.rows - 1, remark) for site, remark in leftovers(state)]
            self.retire()

    def retire(self) -> None:
        """Give back the UB, and pack the last rows."""
        self.issued.pack(self.rows, 0, self._launch.rows)
        self._memory = self.state = self._resume = None
        self._steps = np.empty(0, STEP)

    def rows_between(self, first: int, end: int) -> NDArray[Any]:
        return self.issued.between(first, end, len(self._launch.decoder.forms))

    def rewind(self, rows: int) -> None:
        """Forget the rows after the first `rows`."""
        self.issued.rewind(rows, len(self._launch.decoder.forms))
        self.rows = rows
        self._offer_buffer()

    def _offer_buffer(self) -> None:
        state, issued = self.state, self.issued
        state["rows"], state["row_capacity"] = issued.buffer.ctypes.data, len(issued.buffer)
        state["rows_before"], state["row_count"] = issued.packed, self.rows - issued.packed

    def _run(self) -> int:
        try:
            return int(self._resume())
        except Stall as stall:
            self._note_position()
            forms = self._launch.decoder.forms[self.rows_between(stall.first_row, self.rows)["form"]]
            if forms["writes_gm"].any():
                return Status.PAUSE
            # Only a loop that counts as polling ever lets the other cores run.
            if not forms["gm_high"].any() or not self.state["rereads"]:
                raise
            self.stall, self.state["patience"] = stall, self.state["rereads"]
            return Status.PAUSE

    def _note_position(self) -> None:
        self.rows = int(self.state["rows_before"] + self.state["row_count"])
        self.site = int(self.state["call"]["site"])

    def _remark(self, remarks: Iterator[Remark]) -> None:
        self.remarks += [(self.site, self.rows, remark) for remark in remarks]

    def _check_clock(self) -> None:
        if self._launch.abandoned or running_time() > self._launch.deadline:
            raise Trap(
                "deadlock",
                tr(
                    "The kernel was still running after {seconds:g} s. If it is not in an endless "
                    "loop, raise the limit seconds.",
                    seconds=self._launch.limits.seconds,
                ),
            )

    def _make_room(self) -> None:
        state, launch = self.state, self._launch
        if state["in_function"] and state["step_count"] == len(self._steps):
            if len(self._steps) >= _MAX_FUNCTION_STEPS:
                raise Trap(
                    "deadlock",
                    tr(
                        "A vector function is still running after {count:,} operations.",
                        count=len(self._steps),
                    ),
                )
            self._steps = np.concatenate([self._steps, np.empty(max(len(self._steps), 4096), STEP)])
            state["steps"], state["step_capacity"] = self._steps.ctypes.data, len(self._steps)
            return
        room = limit = min(launch.limits.instructions, _MOST_ROWS)
        if self.rows:
            launch.rows = sum(core.rows for core in launch.cores)
            room -= launch.rows
        if room <= 0:
            raise Trap(
                "deadlock",
                tr(
                    "The kernel has issued {limit:,} instructions without ending. If it is not in an "
                    "endless loop, use a smaller input or raise the limit instructions.",
                    limit=limit,
                ),
            )
        spill.require_room(launch.rows)
        self.issued.pack(
            self.rows, min(max(3 * self.rows, _FIRST_BUFFER), _LARGEST_BUFFER, room), launch.rows
        )
        self._offer_buffer()
