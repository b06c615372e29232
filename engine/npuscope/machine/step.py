"""The way into the machine: `step` takes the call that a front end has left in the core."""

from typing import Any

from npuscope.dtypes import DType
from npuscope.machine.call import Option
from npuscope.machine.frontend import Status
from npuscope.machine.homes import byte_of
from npuscope.machine.isa import BLOCK, Arch, Op, Saturation
from npuscope.machine.state import CORE, ENTRY, Unit
from npuscope.machine.units.compare_mask import complete_select
from npuscope.machine.units.cross_flags import cross_flag, sync_mixed
from npuscope.machine.units.cube_calls import cube_call
from npuscope.machine.units.declarations import declare_again, note_served
from npuscope.machine.units.issue import append_row, issue, issue_step, seal_function
from npuscope.machine.units.lookup import find_entry
from npuscope.machine.units.memory import size_of
from npuscope.machine.units.queues import note_unlock, queue_call
from npuscope.support.jit import inlined, routine, view


@inlined
def _set_state(core: Any, form: Any) -> None:
    """The mask register is not set here: every entry says what it leaves there."""
    op, call = form.op, core.call
    if op == Op.GET_GATHERED:
        core.result = core.gathered
    elif op == Op.BEGIN_FUNCTION:
        core.in_function, core.function_site, core.step_count = 1, call.site, 0
    elif op == Op.SET_ADDRESS:
        core.addresses[form.flag] = byte_of(call.address)
    else:
        core.state_writes += 1
        if op == Op.SET_MASK_COUNT or op == Op.SET_MASK_NORM:
            core.counter_mode, core.counter_site = op == Op.SET_MASK_COUNT, call.site
        elif op == Op.SET_ATOMIC or op == Op.SET_ATOMIC_TYPE:
            if op == Op.SET_ATOMIC:
                core.atomic, core.atomic_site = form.mode, call.site
            if form.dtype != DType.BOOL:
                core.atomic_dtype = form.dtype
        elif op == Op.SET_PAD_VALUE:
            core.pad_value, core.has_pad_value = call.value, 1
        elif op == Op.SET_CUBE_REGISTER:
            core.cube_registers[form.mode] = call.value
        elif op == Op.SET_DEQ_SCALE:
            core.deq_scale = call.value
        elif op == Op.SET_SATURATION:
            core.saturate = call.value & (2 * Saturation.BY_CALL.value - 1)


@inlined
def _complete_operands(core: Any) -> bool:
    """Take from the core what a call leaves implicit, and say whether it is one that may."""
    call = core.call
    if call.op == Op.LOAD_PAD:
        if call.options & Option.PAD.value:
            core.pad_value, core.has_pad_value = call.value, 1
            # With isPad, the 950 fills the last block even when it is given no padding.
            if (
                core.arch == Arch.A5
                and not call.left_pad | call.right_pad | call.options & Option.COMPACT.value
            ):
                call.right_pad = (-call.length & (BLOCK - 1)) // size_of(call.dtype)
        call.value = core.pad_value
        call.options |= Option.PAD.value * core.has_pad_value
    elif call.op == Op.CAST or call.op == Op.ADD_DEQ_RELU:
        call.value = core.deq_scale
    elif call.op == Op.SELECT:
        complete_select(core, call)
    elif call.op == Op.VECTOR_FUNCTION:
        seal_function(core)
    elif call.op == Op.TRANS_DATA_TO_5HD:
        call.mask_low = 0
        for index in range(32):
            call.mask_low = call.mask_low * 0x2545F4914F6CDD1D + core.addresses[index]
    else:
        return call.options & Option.KEEP_MASK.value != 0
    return True


@inlined
def _count_and_set_mask(core: Any, entry: Any) -> None:
    entry.issued += 1
    if entry.sets_mask:
        core.counter_mode, core.mask_low, core.mask_high = entry.counter_mode, entry.mask_low, entry.mask_high


@inlined
def step_again(core: Any, entry: Any, address: int, value: int) -> int:
    """`step` for an entry that was `repeatable`, if the call's key is the same, with its state.

    It reads no call record, which saves half the time of a short instruction. The caller adds its scalar
    work to the core's.
    """
    form = entry.form
    core.call.site, core.call.address = form.site, address
    is_plain = form.unit == Unit.NONE and form.op != Op.CLEAN_CACHE and not form.absent_from & core.kind
    if is_plain and core.row_count < core.row_capacity:
        append_row(core, entry, address, value)
    else:
        status = issue(core, entry, address, value)
        if status != Status.OK:
            return status
    _count_and_set_mask(core, entry)
    if entry.sets_mask:
        core.mask_site = 0
    return Status.OK.value


@routine(CORE)
def step(core: Any) -> int:
    """Returns a Status; `frontend.py` says what to do with it."""
    call = core.call
    # Loops and addresses inside a vector function are the vector unit's own work.
    if not core.in_function:
        core.scalar_ops += call.scalar_ops
        core.float_ops += call.float_ops
    call.scalar_ops = call.float_ops = core.repeatable = 0
    if core.served:
        core.served = 0
        note_served(core)
        return Status.OK.value

    if Op.ND_TO_NZ <= call.op <= Op.FIXPIPE:
        return cube_call(core)
    if call.op == Op.SYNC_ALL and not core.missing:
        return sync_mixed(core)

    is_implicit = _complete_operands(core)
    address = find_entry(core, call)
    if address == 0:
        return Status.DECODE.value
    entry = view(address, 1, ENTRY)[0]
    unit, status = entry.form.unit, Status.OK.value
    if call.op >= Op.CROSS_SET:
        return cross_flag(core, entry, 0)
    if unit <= Unit.FUNCTION:
        status = issue(core, entry, call.address, call.value)
    elif unit < Unit.STATE:
        status = issue_step(core, entry, call.address, call.value)
    elif unit == Unit.STATE:
        _set_state(core, entry.form)
    elif unit == Unit.QUEUE:
        status = queue_call(core, entry)
    elif unit == Unit.SERVICE and not declare_again(core):
        status = Status.SERVICE.value
    if status != Status.OK:
        return status

    _count_and_set_mask(core, entry)
    if entry.sets_mask and not call.options & Option.KEEP_MASK.value:
        core.mask_site = call.site + 1 if call.op == Op.SET_VECTOR_MASK else 0
    if unit == Unit.FUNCTION:
        core.in_function = 0
    elif call.op == Op.SYNC_ALL:
        return Status.SYNC_ALL.value
    elif call.op == Op.UNLOCK and not entry.form.absent_from & core.kind:
        note_unlock(core, entry)
    elif call.op == Op.EXIT:
        return Status.DONE.value
    elif unit < Unit.FUNCTION and not is_implicit:
        core.repeatable = address
    return status
