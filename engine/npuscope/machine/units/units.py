"""Hands a decoded instruction to the unit that carries it out."""

from typing import Any

from npuscope.machine.state import CORE, Outcome, Unit
from npuscope.machine.trace import FORM
from npuscope.machine.units.copies import access, copy_in, copy_out, move_within
from npuscope.machine.units.lanes import find_equal, run_lanes
from npuscope.machine.units.library import rearrange, spoil_scratch
from npuscope.machine.units.memory import address_of, call_at
from npuscope.machine.units.rearrange import gather_mask, shuffle
from npuscope.machine.units.reductions import reduce_partly, reduce_whole
from npuscope.machine.units.register_counts import register_count
from npuscope.machine.units.register_shuffles import register_shuffle
from npuscope.machine.units.registers import register_lanes, register_mask, register_memory, register_reduce
from npuscope.machine.units.threads import thread_access
from npuscope.support.jit import inlined, routine


@inlined
def _leaving_junk(core: Any, form: Any, outcome: int) -> int:
    if form.scratch_piece:
        spoil_scratch(core, form)
    return outcome


@routine(CORE, FORM, int, int)
def carry_out(core: Any, form: Any, address: int, value: int) -> int:
    """Returns an Outcome. A row of the trace is all that it needs, so this also replays."""
    unit = form.unit
    core.result = core.active = 0
    if unit == Unit.LANES:
        return _leaving_junk(core, form, run_lanes(core, form, value))
    if unit == Unit.FIND_EQUAL:
        return find_equal(core, form, value)
    if unit == Unit.GATHER_MASK:
        return gather_mask(core, form)
    if unit == Unit.COPY_IN:
        return copy_in(core, form, address, value)
    if unit == Unit.COPY_OUT:
        return copy_out(core, form, address)
    if unit == Unit.MOVE:
        return move_within(core, form, value)
    if unit == Unit.ACCESS:
        return access(core, form, address, value)
    if unit == Unit.THREADS:
        return thread_access(core, form, address, value)
    if Unit.RESHAPE <= unit <= Unit.CONVERT:
        if not core.cube_units:
            return Outcome.NO_PEER.value
        return call_at(core.cube_units, (address_of(core), address_of(form), address, value))
    if unit == Unit.SHUFFLE:
        return shuffle(core, form)
    if unit == Unit.REARRANGE:
        return _leaving_junk(core, form, rearrange(core, form))
    if unit == Unit.PARTIAL_REDUCE:
        return _leaving_junk(core, form, reduce_partly(core, form))
    if unit == Unit.REDUCE:
        return reduce_whole(core, form)
    if unit == Unit.REGISTER_LANES:
        return register_lanes(core, form, value)
    if unit == Unit.REGISTER_MEMORY:
        return register_memory(core, form, address, value)
    if unit == Unit.REGISTER_MASK:
        return register_mask(core, form, value)
    if unit == Unit.REGISTER_REDUCE:
        return register_reduce(core, form)
    if unit == Unit.REGISTER_SHUFFLE:
        return register_shuffle(core, form, 0, 0)
    if unit == Unit.REGISTER_COUNT:
        return register_count(core, form)
    return Outcome.FINE.value
