"""The compiled form of a kernel: a scalar program over 64-bit registers, and the calls that it issues."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.trace import Site


class Code(IntEnum):
    """`dst = a op b`, where all name registers. Constants are registers too. Floats are held as float64."""

    MOVE = 0
    ADD = auto()
    SUB = auto()
    MUL = auto()
    OFFSET = auto()
    """a + b * c"""
    AND = auto()
    OR = auto()
    XOR = auto()
    SHIFT_LEFT = auto()
    SHIFT_RIGHT = auto()
    SHIFT_RIGHT_UNSIGNED = auto()
    EXTEND_SIGN = auto()
    """From all but the top b bits."""
    LESS = auto()
    LESS_EQUAL = auto()
    EQUAL = auto()
    NOT_EQUAL = auto()
    SELECT = auto()
    """b if a else c"""
    DIVIDE = auto()
    REMAINDER = auto()
    DIVIDE_UNSIGNED = auto()
    REMAINDER_UNSIGNED = auto()

    FLOAT_ADD = auto()
    FLOAT_SUB = auto()
    FLOAT_MUL = auto()
    FLOAT_DIVIDE = auto()
    FLOAT_SQRT = auto()
    FLOAT_LESS = auto()
    FLOAT_LESS_EQUAL = auto()
    FLOAT_EQUAL = auto()
    FLOAT_NOT_EQUAL = auto()
    TO_FLOAT = auto()
    """Of an integer, unsigned if b."""
    TO_INTEGER = auto()
    """Rounded by mode c and saturated to 64 bits, unsigned if b."""
    ROUND_FLOAT32 = auto()
    ENCODE = auto()
    """The bits of a in dtype b, rounded by mode c."""
    DECODE = auto()

    LOAD = auto()
    """Element a of the c registers that start at number b."""
    STORE = auto()
    """Register dst goes to element a of the c registers that start at number b."""
    FILL = auto()
    """a goes to all the c registers that start at number b."""
    CALL = auto()
    """Issue call record a, with patches b up to c. The result goes to dst and dst + 1."""
    TRAP = auto()

    JUMP = auto()
    """This and all that follow go to the operation numbered dst."""
    JUMP_LESS = auto()
    JUMP_LESS_EQUAL = auto()
    JUMP_EQUAL = auto()
    JUMP_NOT_EQUAL = auto()
    NEXT = auto()
    """Add step c to counter a, and jump unless it has reached b."""


OPERATION = np.dtype(
    [(name, np.uint32) for name in ("code", "dst", "a", "b", "c")] + [("cost", np.int64)], align=True
)
"""`cost` is the work of optimised code that is charged here: integer work, plus FLOAT_COST for float work."""

FLOAT_COST = 1 << 32

PATCH = np.dtype([("field", np.uint32), ("register", np.uint32)])
"""A field of a call record that is known only at run time."""

DISCARD, BLOCK_INDEX, BLOCK_COUNT, FIRST_FREE = 0, 2, 3, 4
"""Fixed registers. Results that nobody reads go to DISCARD and the register after it."""

FRAME = np.dtype([(name, np.int64) for name in ("at", "cost", "fuel", "loop", "reads")], align=True)
"""Where a core's program stands. It pauses at a backward jump, `loop`, once `fuel` operations have run.
`cost` is the work since its last call; `reads` counts the calls whose result it took."""

TRAPPED = -1
"""What the interpreter returns, instead of a Status, when the operation at `at` cannot be done."""


@dataclass(frozen=True, eq=False)
class Program:
    """A kernel compiled for one set of dtypes and constants."""

    operations: NDArray[Any]
    calls: NDArray[np.int64]
    """One call record a row, with the fields that are known at compile time."""
    patches: NDArray[Any]
    registers: NDArray[np.int64]
    """Their first contents."""
    arguments: tuple[int, ...]
    """The register of each scalar argument."""
    site_of: tuple[int, ...]
    """For each operation."""
    messages: Mapping[int, str]
    """For each TRAP."""
    sites: tuple[Site, ...]
    sources: Mapping[str, str]
