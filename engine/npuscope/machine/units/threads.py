"""The bytes that the threads of a SIMT function touched."""

from typing import Any

from npuscope.machine.isa import Op
from npuscope.machine.state import Outcome
from npuscope.machine.units.memory import claim_gm, gm_at, move_bytes, ub_at
from npuscope.support.jit import inlined


@inlined
def thread_access(core: Any, form: Any, address: int, stored_at: int) -> int:
    """In a run the threads have stored already. A replay has `Trace.thread_stores` to do it from."""
    outcome, length = Outcome.FINE.value, form.burst_bytes
    if form.gm_high:
        outcome = claim_gm(core, form, address)
    elif not 0 <= address <= core.ub_bytes - length:
        outcome = Outcome.OUTSIDE_UB.value
    if outcome <= Outcome.NOTICE and core.thread_stores and (form.writes_gm or form.op == Op.SIMT_WRITE):
        target = gm_at(core, address, length) if form.gm_high else ub_at(core, address, length)
        move_bytes(target, core.thread_stores + stored_at, length)
    return outcome
