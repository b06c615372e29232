"""How junk moves through sorts. A junk score may go anywhere, but a junk index only goes with its score."""

from typing import Any

import numpy as np

from npuscope.machine.isa import PAIR
from npuscope.machine.shadows.lanes import UB, fill, junk_in, move
from npuscope.machine.state import CORE
from npuscope.machine.trace import FORM
from npuscope.machine.units.library import score_at, sort_rank
from npuscope.machine.units.memory import size_of, ub_at
from npuscope.support.jit import routine, view

_INDEX = PAIR // 2
"""The bytes of an index, and its place in a pair."""


@routine(CORE, FORM, int)
def flow_sort(core: Any, form: Any, memory: int) -> int:
    size = size_of(form.dtype)
    for first in range(0, form.active_lanes, form.round_lanes):
        end = min(first + form.round_lanes, form.active_lanes)
        spoilt = junk_in(memory, UB + form.src0 + first * size, (end - first) * size)
        fill(memory, UB + form.dst + first * PAIR, (end - first) * PAIR, spoilt)
        for lane in range(first, first if spoilt else end):
            junk = junk_in(memory, UB + form.src1 + lane * _INDEX, _INDEX)
            if junk:
                own, place = sort_rank(score_at(core, form, lane, size), size), first
                for other in range(first, end):
                    place += sort_rank(score_at(core, form, other, size), size) + (other < lane) > own
                fill(memory, UB + form.dst + place * PAIR + _INDEX, _INDEX, junk)
    return 0


@routine(CORE, FORM, int)
def flow_merge(core: Any, form: Any, memory: int) -> int:
    """From the back, as the unit merges."""
    size, left, right = size_of(form.dtype), form.src0_bytes // PAIR, form.src1_bytes // PAIR
    spoilt = 0
    for pair in range(left + right):
        start = form.src0 + pair * PAIR if pair < left else form.src1 + (pair - left) * PAIR
        spoilt = max(spoilt, junk_in(memory, UB + start, size))
    if spoilt:
        return fill(memory, UB + form.dst, form.dst_bytes, spoilt)
    first = view(ub_at(core, max(form.src0, 0), form.src0_bytes), left, np.int64)
    second = view(ub_at(core, max(form.src1, 0), form.src1_bytes), right, np.int64)
    while left or right:
        if not right or (left and sort_rank(first[left - 1], size) < sort_rank(second[right - 1], size)):
            left -= 1
            source = form.src0 + left * PAIR
        else:
            right -= 1
            source = form.src1 + right * PAIR
        move(memory, UB + form.dst + (left + right) * PAIR, UB + source, PAIR)
    return 0
