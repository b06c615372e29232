"""The bytes that a vector function uses of those that it loads. A load has no mask, but what follows has."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.architecture import Memory
from npuscope.machine.footprint import Ranges, function_ranges, merged
from npuscope.machine.isa import MaskPattern, Op
from npuscope.machine.state import Unit
from npuscope.machine.trace import ABSENT, Trace
from npuscope.machine.views import ADDRESS, DST, Role, Trait, views_of

_LOADS_IN_ORDER = (Op.LOAD_ALIGNED, Op.LOAD_UNALIGNED, Op.LOAD_UNPACKED, Op.LOAD_UNPACKED4)


def used_ranges(trace: Trace, body: NDArray[Any]) -> Ranges:
    shares = _used_shares(trace, body)
    partly = shares < 1
    starts, ends = function_ranges(body[~partly], trace.views, writes=False)
    address, length = body["address"][partly], trace.views["length"][body["form"][partly], ADDRESS]
    return merged(np.append(starts, address), np.append(ends, address + np.ceil(shares[partly] * length)))


def _used_shares(trace: Trace, body: NDArray[Any]) -> NDArray[np.float64]:
    """By step: less than 1 for a load whose every reader is masked down to the first lanes."""
    steps = {form: _Step(trace, form) for form in np.unique(body["form"]).tolist()}
    shares, loaded_by, leading = dict[int, float](), dict[int, int](), set[int]()
    for number, (form, active) in enumerate(body[["form", "active"]].tolist()):
        step = steps[form]
        share = active / step.lanes if step.predicate in leading else 1
        for load in (loaded_by[each] for each in step.sources if each in loaded_by):
            shares[load] = max(shares.get(load, 0), share)
        loaded_by.pop(step.target, None)
        leading.discard(step.target)
        if step.loads:
            loaded_by[step.target] = number
        if step.masks_a_tail:
            leading.add(step.target)
    found = np.ones(len(body))
    found[list(shares)] = list(shares.values())
    return found


class _Step:
    def __init__(self, trace: Trace, index: int) -> None:
        op, unit, mode, self.lanes = trace.forms[["op", "unit", "mode", "lanes"]][index].item()
        views = views_of(trace, index)
        registers = [each for each in views if each.memory == Memory.REGISTERS]
        self.target, self.loads = views[DST].start, op in _LOADS_IN_ORDER
        self.sources = [each.start for each in registers if each.traits & (Trait.READS | Trait.MERGES)]
        has_gaps = op == Op.CREATE_MASK and mode in (MaskPattern.M3, MaskPattern.M4)
        self.masks_a_tail = op in (Op.UPDATE_MASK, Op.CREATE_MASK) and not has_gaps
        by_lane = unit in (Unit.REGISTER_LANES, Unit.REGISTER_REDUCE) or op in (
            Op.STORE_ALIGNED,
            Op.STORE_PACKED,
        )
        by_lane &= op != Op.SELECT and not views[DST].has(Trait.MERGES)
        self.predicate = next((x.start for x in registers if by_lane and x.role == Role.PREDICATE), ABSENT)
