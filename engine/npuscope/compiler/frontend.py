"""A compiled kernel with its arguments, as the machine drives it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.compiler.bytecode import BLOCK_COUNT, BLOCK_INDEX, FLOAT_COST, FRAME, TRAPPED, Code, Program
from npuscope.compiler.interpreter import interpret
from npuscope.limits import Limits
from npuscope.machine.frontend import Status, Trap
from npuscope.machine.trace import Site

_FUEL = 2_000_000
"""Operations between pauses: a few milliseconds."""
_PROBES = 8
"""Loop passes watched at each pause for a state that repeats."""


@dataclass(frozen=True, eq=False)
class BoundKernel:
    """The `Frontend` of a Python kernel."""

    program: Program
    registers: NDArray[np.int64]
    auto_sync: bool
    limits: Limits

    @property
    def sites(self) -> Sequence[Site]:
        return self.program.sites

    @property
    def sources(self) -> Mapping[str, str]:
        return self.program.sources

    def start(self, core: NDArray[Any], block: int, blocks: int) -> Callable[[], int]:
        return _Block(self, core, block, blocks).resume


class _Block:
    def __init__(self, kernel: BoundKernel, core: NDArray[Any], block: int, blocks: int) -> None:
        self.program = program = kernel.program
        self.step_limit = min(kernel.limits.scalar_steps, FLOAT_COST // 2 - 4 * _FUEL)
        self.registers = kernel.registers.copy()
        self.registers[BLOCK_INDEX] = block
        self.registers[BLOCK_COUNT] = blocks
        frames = np.zeros(1, FRAME)
        self.frame = frames[0]
        self.fuel = self.frame["fuel"] = max(1, int(min(_FUEL, self.step_limit // 4)))
        self.seen: list[tuple[int, int, bytes]] = []
        tables = program.operations, program.calls, program.patches
        self.arguments = (*tables, self.registers, frames, core, core["call"].ctypes.data)

    def resume(self) -> int:
        while (status := interpret(*self.arguments)) == Status.PAUSE:
            self._check_progress()
            if len(self.seen) == _PROBES:
                self.seen.clear()
                self.frame["fuel"] = self.fuel
                return status
        if status == TRAPPED:
            raise self._trap()
        return status

    def _check_progress(self) -> None:
        """The fuel stays spent while this watches, so the program stops at every backward jump."""
        at = int(self.frame["loop"])
        state = (at, int(self.frame["reads"]), self.registers.tobytes())
        if state in self.seen:
            message = "This loop never ends: a pass changes no variable and reads no memory. Check its exit."
            raise Trap("deadlock", message, self.program.site_of[at])
        self.seen.append(state)
        if sum(divmod(int(self.frame["cost"]), FLOAT_COST)) > self.step_limit:
            message = (
                f"This loop did more than {self.step_limit:,} scalar operations without issuing an "
                "instruction. Check its exit, or raise the limit scalar_steps."
            )
            raise Trap("deadlock", message, self.program.site_of[at])

    def _trap(self) -> Trap:
        at = int(self.frame["at"])
        operation, site = self.program.operations[at], self.program.site_of[at]
        if operation["code"] == Code.TRAP:
            return Trap("misuse", self.program.messages[at], site)
        if operation["code"] in (Code.LOAD, Code.STORE):
            index, length = self.registers[operation["a"]], self.registers[operation["c"]]
            return Trap(
                "out-of-bounds", f"Index {index} is outside a local array of {length} elements.", site
            )
        return Trap("misuse", "This divides an integer by zero.", site)
