"""The scalar pipe's clock, followed row by row as the scheduler keeps it.

The timeline does not record when rows were issued, to stay small, so whatever needs that works it out here.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.architecture import PIPE_SLOTS, Pipe
from npuscope.machine.isa import Op
from npuscope.machine.trace import Trace
from npuscope.support.jit import inlined
from npuscope.timing.chip import Chip

_SCALAR = int(Pipe.SCALAR)

Queues = tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.float64]]
"""By pipe: a ring of the ends of its last rows, the next place in that ring, and the end of its work."""


def clock_forms(trace: Trace, costs: NDArray[Any], fields: list[Any]) -> NDArray[Any]:
    """A record for each form, with what the clock needs filled in and a caller's own `fields` zero."""
    own = [("issue", np.float64), *((name, np.int16) for name in ("pipe", "blocks_scalar", "syncs_all"))]
    forms = np.zeros(len(trace.forms), np.dtype(own + fields, align=True))
    forms["issue"], forms["syncs_all"] = costs["issue"], trace.forms["op"] == Op.SYNC_ALL
    forms["pipe"], forms["blocks_scalar"] = trace.forms["pipe"], trace.forms["blocks_scalar"]
    return forms


def new_queues(chip: Chip) -> Queues:
    return np.empty((PIPE_SLOTS, chip.queue_depth)), np.empty(PIPE_SLOTS, np.int64), np.empty(PIPE_SLOTS)


@inlined
def start_core(queues: Queues) -> None:
    ends, next_place, worked_until = queues
    for pipe in range(PIPE_SLOTS):
        next_place[pipe], worked_until[pipe] = 0, 0.0
        for place in range(ends.shape[1]):
            ends[pipe, place] = 0.0


@inlined
def issuing_time(form: Any, rates: Any, scalar_ops: int, float_ops: int) -> float:
    return form.issue + scalar_ops * rates.scalar_op + float_ops * rates.float_op


@inlined
def resumes(queues: Queues, form: Any, rates: Any, issued: float, end: float) -> float:
    """When the scalar pipe goes on from a row that it has issued at `issued`, and that ends at `end`."""
    if form.pipe == _SCALAR:
        return end
    ends, next_place, _ = queues
    place = next_place[form.pipe]
    resumed = end + rates.flag if form.blocks_scalar else max(issued, ends[form.pipe, place])
    ends[form.pipe, place] = end
    next_place[form.pipe] = place + 1 if place + 1 < ends.shape[1] else 0
    return resumed
