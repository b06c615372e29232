"""A tensor that a loop declares again is answered here, without a stop for the allocator."""

from typing import Any

from npuscope.machine.call import Option
from npuscope.machine.isa import Op
from npuscope.machine.state import RECENT_DECLARATIONS
from npuscope.machine.units.lookup import mix
from npuscope.support.jit import inlined


@inlined
def _slot(core: Any) -> Any:
    return core.declared[mix(core.call.site, core.call.dst) & (RECENT_DECLARATIONS - 1)]


@inlined
def _only_names(call: Any) -> bool:
    return bool(call.op == Op.DECLARE_TENSOR and not call.options & Option.ALLOCATE.value and call.length > 0)


@inlined
def declare_again(core: Any) -> bool:
    """Whether the allocator has this very tensor already. If so, the result is set."""
    call, slot = core.call, _slot(core)
    if _only_names(call) and slot.site == call.site and slot.dst == call.dst and slot.length == call.length:
        core.result, core.result_bytes = slot.result, call.length
        return True
    return False


@inlined
def note_served(core: Any) -> None:
    call, slot = core.call, _slot(core)
    if _only_names(call):
        slot.site, slot.dst, slot.length, slot.result = call.site, call.dst, call.length, core.result
    elif call.op == Op.RESET_PIPE:
        for index in range(RECENT_DECLARATIONS):
            core.declared[index].length = 0
