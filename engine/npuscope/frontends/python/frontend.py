"""A compiled kernel with its arguments, as the machine drives it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.frontends.python.builder import ARCH, IS_CUBE
from npuscope.frontends.python.bytecode import (
    BLOCK_COUNT,
    BLOCK_INDEX,
    FLOAT_COST,
    FRAME,
    TRAPPED,
    Code,
    Program,
)
from npuscope.frontends.python.interpreter import interpret
from npuscope.frontends.python.portability import Use
from npuscope.frontends.traps import divided_by_zero, out_of_steps
from npuscope.frontends.words import worded
from npuscope.machine.architecture import Mix
from npuscope.machine.frontend import Status, Trap
from npuscope.machine.stall import Stall, fingerprint
from npuscope.machine.trace import Site
from npuscope.support.limits import Limits
from npuscope.support.translation import tr

_FUEL = 2_000_000
"""Operations between pauses: a few milliseconds."""
_PROBES = 8
"""Loop passes watched at each pause for a state that repeats."""
_POLL_PROBES = 400
"""The same for a poll that nobody has answered, whose pass may loop over a flag of each core."""
_STOPS_BETWEEN_WATCHES = 16
"""Long instructions and SyncAll take much time and little fuel, so the stops that they cause count too."""
_NO_LOOP = -1


@dataclass(frozen=True, eq=False)
class BoundKernel:
    """The `Frontend` of a Python kernel."""

    program: Program
    registers: NDArray[np.int64]
    auto_sync: bool
    limits: Limits
    beyond_pyasc: tuple[Use, ...]
    mix: Mix

    @property
    def sites(self) -> Sequence[Site]:
        return self.program.sites

    @property
    def sources(self) -> Mapping[str, str]:
        return self.program.sources

    def start(self, core: NDArray[Any], block: int, blocks: int) -> Callable[[], int]:
        return _Block(self, core, blocks).resume


class _Block:
    def __init__(self, kernel: BoundKernel, core: NDArray[Any], blocks: int) -> None:
        self.program = program = kernel.program
        self.step_limit = min(kernel.limits.scalar_steps, FLOAT_COST // 2 - 4 * _FUEL)
        self.registers = kernel.registers.copy()
        self.registers[IS_CUBE] = is_cube = core[0]["is_cube"]
        alike = 1 if is_cube else kernel.mix.vectors
        self.registers[BLOCK_INDEX] = core[0]["group"] * alike + core[0]["sub_block"]
        self.registers[BLOCK_COUNT] = blocks
        self.registers[ARCH] = core[0]["arch"]
        frames = np.zeros(1, FRAME)
        self.frame = frames[0]
        self.fuel = self.frame["fuel"] = max(1, int(min(_FUEL, self.step_limit // 4)))
        self.state = core[0]
        self.status: int = Status.OK
        self.stops, self.probes = 0, _PROBES
        self.reads_at: dict[tuple[int, int], int] = {}
        """The count of reads when a watched pass last ended at this jump, with registers of this hash."""
        self.row_at: dict[tuple[int, int, bytes], int] = {}
        """The row at which it did so with this fingerprint of the core."""
        tables = program.operations, program.calls, program.patches
        self.arguments = (*tables, self.registers, frames, core, core["call"].ctypes.data)

    def resume(self) -> int:
        if self.status in (Status.STORE, Status.SYNC_ALL, Status.POLL):
            # Other cores have run, and may have changed GM.
            self.row_at.clear()
        if self.status == Status.POLL and self.state["rereads"]:
            self.frame["fuel"], self.probes = 0, _POLL_PROBES
        elif self.status in (Status.PAUSE, Status.SYNC_ALL):
            self.stops += 1
            if self.stops % _STOPS_BETWEEN_WATCHES == 0:
                self.frame["fuel"] = 0
        self.status = Status.OK
        while True:
            self.frame["loop"] = _NO_LOOP
            status = interpret(*self.arguments)
            if status == TRAPPED:
                raise self._trap()
            # The machine pauses too, but at a call, where equal registers say nothing of a loop.
            if self.frame["loop"] == _NO_LOOP:
                self.status = status
                return status
            self._check_progress()
            self.probes -= 1
            if not self.probes:
                self._stop_watching()
                return status

    def _stop_watching(self) -> None:
        self.reads_at.clear()
        self.row_at.clear()
        self.frame["fuel"], self.probes = self.fuel, _PROBES

    def _check_progress(self) -> None:
        """The fuel stays spent while this watches, so the program stops at every backward jump."""
        at, reads = int(self.frame["loop"]), int(self.frame["reads"])
        place = (at, hash(self.registers.tobytes()))
        if self.reads_at.get(place) == reads:
            message = tr(
                "This loop never ends: a pass changes no variable and reads no memory. Check its exit."
            )
            raise Trap("deadlock", message, self.program.site_of[at])
        if place in self.reads_at:
            whole = (*place, fingerprint(self.state))
            if (first_row := self.row_at.get(whole)) is not None:
                self._stop_watching()
                raise Stall(self.program.site_of[at], first_row)
            self.row_at[whole] = int(self.state["rows_before"] + self.state["row_count"])
        self.reads_at[place] = reads
        if sum(divmod(int(self.frame["cost"]), FLOAT_COST)) > self.step_limit:
            raise out_of_steps(self.step_limit, self.program.site_of[at])

    def _trap(self) -> Trap:
        at = int(self.frame["at"])
        operation, site = self.program.operations[at], self.program.site_of[at]
        if operation["code"] == Code.TRAP:
            return Trap("misuse", worded(self.program.messages[at]), site)
        if operation["code"] in (Code.LOAD, Code.STORE):
            index, length = self.registers[operation["a"]], self.registers[operation["c"]]
            return Trap(
                "out-of-bounds",
                tr(
                    "Index {index} is outside a local array of {length} elements.", index=index, length=length
                ),
                site,
            )
        return divided_by_zero(site)
