"""The time of a 950 vector function: an out-of-order window over two arithmetic units and the UB's ports."""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.views import ADDRESS
from npuscope.support.jit import compiled

UNITS = 2
"""Arithmetic units, so that two independent operations issue a cycle."""


class Resource(IntEnum):
    ARITHMETIC = 0
    PORTS = 1
    SPECIAL = 2
    """The slow functions (Exp, Ln, Sqrt, Div), beside which plain arithmetic goes on."""
    FENCE = 3
    """LocalMemBar: nothing later starts before everything earlier has ended."""


STEP_COST = np.dtype(
    [
        *((name, np.float64) for name in ("occupancy", "latency")),
        *((name, np.int64) for name in ("resource", "written")),
        ("read", np.int64, ADDRESS),
    ]
)
"""A register operation, with the registers that it writes and reads (-1 for none)."""

_PORTS, _SPECIAL, _FENCE = int(Resource.PORTS), int(Resource.SPECIAL), int(Resource.FENCE)


@compiled
def body_cycles(
    steps: NDArray[np.int32],
    costs: NDArray[Any],
    window: float,
    available: NDArray[np.float64],
    retired: NDArray[np.float64],
) -> float:
    """Cycles from the first of `steps` (forms) to the end of the last.

    A step enters once the one `window` places before it has retired, takes its turn on its resource, and
    waits for its operands. `available` (one more than there are registers) and `retired` are scratch.
    """
    for register in range(len(available)):
        available[register] = 0.0
    whole = int(window)
    arithmetic = ports = special = fence = last = 0.0
    for place in range(len(steps)):
        cost = costs[steps[place]]
        start = fence
        if place > whole:
            newer = retired[place - whole]
            start = max(start, newer - (window - whole) * (newer - retired[place - whole - 1]))
        if cost.resource == _FENCE:
            retired[place] = fence = last
            continue
        if cost.resource == _PORTS:
            start = ports = max(ports, start) + cost.occupancy
        elif cost.resource == _SPECIAL:
            arithmetic = max(arithmetic, start) + 1 / UNITS
            start = special = max(special + cost.occupancy, arithmetic)
        else:
            start = arithmetic = max(arithmetic, start) + cost.occupancy
        for operand in range(ADDRESS):
            start = max(start, available[cost.read[operand] + 1])
        if cost.written >= 0:
            available[cost.written + 1] = start + cost.latency
        retired[place] = last = max(last, start + cost.latency)
    return last
