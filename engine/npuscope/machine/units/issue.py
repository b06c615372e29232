"""Issues one instruction: carries it out, and appends its row."""

from typing import Any

import numpy as np

from npuscope.machine.frontend import Status
from npuscope.machine.homes import byte_of, strays
from npuscope.machine.isa import Op
from npuscope.machine.state import CORE, ENTRY, RECENT_READS, ROW, UNTIL_MMAD, Outcome, Unit
from npuscope.machine.trace import STEP
from npuscope.machine.units.lookup import mix
from npuscope.machine.units.memory import resolve_alias
from npuscope.machine.units.register_shuffles import is_indexed
from npuscope.machine.units.units import carry_out
from npuscope.support.jit import inlined, routine, view

POLL_BYTES = 8192
"""Reads larger than this are never taken for polling."""
_WORK_BETWEEN_PAUSES = 1 << 20


@inlined
def notice(core: Any, entry: Any, address: int) -> None:
    if entry.noticed == 0 or core.block < entry.notice_core:
        entry.notice_core, entry.notice_row = core.block, core.rows_before + core.row_count
        entry.notice_address = address
    entry.noticed += 1


@inlined
def fault(core: Any, entry: Any, outcome: int) -> int:
    core.outcome, core.outcome_form = outcome, entry.id
    return Status.FAULT.value


@inlined
def _spins(core: Any, address: int) -> bool:
    """Whether the core has long read nothing but the same addresses, and is at the top of that loop."""
    slot = mix(0, address) & (RECENT_READS - 1)
    for probe in range(RECENT_READS):
        seen = core.recent_reads[(slot + probe) & (RECENT_READS - 1)]
        if seen == address:
            if core.rereads == 0:
                core.spin_row, core.spin_address = core.rows_before + core.row_count, address
            core.rereads += 1
            # The core may have left the loop in which it began to reread, for another.
            if core.rereads == 2 * core.patience:
                core.spin_address = address
            return core.rereads > core.patience and address == core.spin_address
        if seen == 0:
            core.recent_reads[(slot + probe) & (RECENT_READS - 1)] = address
            core.rereads = 0
            return False
    for slot in range(RECENT_READS):
        core.recent_reads[slot] = 0
    core.rereads = 0
    return False


@inlined
def append_row(core: Any, entry: Any, address: int, value: int) -> None:
    row = view(core.rows, core.row_capacity, ROW)[np.uint64(core.row_count)]
    row.address, row.value, row.form = address, value, entry.id
    row.scalar_ops, row.float_ops = min(core.scalar_ops, 0xFFFFFFFF), min(core.float_ops, 0xFFFFFFFF)
    core.row_count += 1
    core.scalar_ops = core.float_ops = core.queue_calls = core.buffer_inits = core.state_writes = 0


@routine(CORE, ENTRY, int, int)
def issue(core: Any, entry: Any, address: int, value: int) -> int:
    """Returns a Status. Unless that is OK or FAULT, nothing has happened yet."""
    form = entry.form
    if form.absent_from & core.kind:
        # Huawei's calls do nothing on the other kind of core.
        core.result = 0
        if core.missing and form.unit != Unit.NONE:
            notice(core, entry, address)
        return Status.OK.value
    if core.row_count == core.row_capacity:
        return Status.FULL.value
    if form.unit != Unit.NONE:
        if core.work > _WORK_BETWEEN_PAUSES:
            core.work = 0
            return Status.PAUSE.value
        if form.gm_high:
            address = resolve_alias(core, address)
        elif form.unit == Unit.ACCESS or form.unit == Unit.THREADS:
            if strays(address):
                notice(core, entry, address)
            address = byte_of(address)
        if form.writes_gm:
            if core.stores >= core.store_limit:
                return Status.STORE.value
            core.stores, core.rereads = core.stores + 1, 0
        elif form.unit == Unit.MMAD:
            if core.store_limit == UNTIL_MMAD:
                return Status.STORE.value
            core.products += form.m * form.k * form.n
        elif form.peer and not core.store_limit:
            return Status.STORE.value
        elif 0 < form.gm_high <= POLL_BYTES and form.unit != Unit.THREADS and _spins(core, address):
            return Status.POLL.value
        core.work += form.repeats + form.bursts + (form.gm_bytes >> 8) + (form.m * form.n >> 6)
        outcome = carry_out(core, form, address, value)
        if outcome > Outcome.NOTICE:
            return fault(core, entry, outcome)
        if outcome == Outcome.NOTICE:
            notice(core, entry, address)
        op = form.op
        if (
            op == Op.GATHER_MASK
            or form.arithmetic == Op.GATHER
            or op == Op.GET_VALUE
            or op == Op.GET_GM_VALUE
        ):
            value = core.result
    elif form.op == Op.CLEAN_CACHE:
        address = resolve_alias(core, address)
    append_row(core, entry, address, value)
    return Status.OK.value


@inlined
def issue_step(core: Any, entry: Any, address: int, value: int) -> int:
    """A register operation goes to the body of its vector function."""
    if core.step_count == core.step_capacity:
        return Status.FULL.value
    given, address = address, byte_of(address)
    outcome = carry_out(core, entry.form, address, value)
    if outcome > Outcome.NOTICE:
        return fault(core, entry, outcome)
    if outcome == Outcome.NOTICE:
        notice(core, entry, address)
    step = view(core.steps, core.step_capacity, STEP)[core.step_count]
    stores = entry.form.unit == Unit.REGISTER_MEMORY and entry.form.src0 >= 0
    if stores and core.result and strays(given):
        notice(core, entry, given)
    step.address, step.form, step.active = address, entry.id, core.active
    step.value = core.result if stores else value
    if is_indexed(entry.form.op):
        step.address, step.value = address + core.result_bytes, core.result
    core.step_count += 1
    core.work += 1
    return Status.OK.value


@inlined
def seal_function(core: Any) -> None:
    """Key the call that ends a vector function by its whole body."""
    words = view(core.steps, 3 * core.step_count, np.int64)
    first, second = 1, 2
    for index in range(len(words)):
        first, second = mix(first, words[index]), (second + words[index]) * 0x2545F4914F6CDD1D
    call = core.call
    call.site, call.count, call.mask_low, call.mask_high = core.function_site, core.step_count, first, second
