"""A call of the Cube core takes what its registers hold, and may come to several rows."""

from typing import Any

from npuscope.machine.cube import CubeRegister
from npuscope.machine.frontend import Status
from npuscope.machine.isa import Op
from npuscope.machine.state import CORE, ENTRY
from npuscope.machine.units.issue import issue
from npuscope.machine.units.lookup import find_entry
from npuscope.support.jit import inlined, routine, view

_FMATRIX, _, _PADDING, _REPEAT, _BOUNDARY, _ND, _CHANNEL, _QUANT, _FPC, _HF32, _TIES, _ = map(
    int, CubeRegister
)


@inlined
def _take_registers(core: Any) -> int:
    """Returns the value of the row."""
    call, held = core.call, core.cube_registers
    if call.op == Op.LOAD_3D:
        call.src_gap, call.dst_gap, call.left_pad = (
            held[_FMATRIX + (call.mode & 1)],
            held[_REPEAT],
            held[_BOUNDARY],
        )
        return held[_PADDING]
    if call.op == Op.FIXPIPE:
        call.src_gap, call.dst_gap, call.left_pad = held[_ND], held[_CHANNEL], held[_FPC]
        return held[_QUANT]
    if call.op == Op.MMAD:
        call.src_gap = held[_HF32] & 1 | (held[_TIES] & 1) << 1
    return call.value


@routine(CORE)
def cube_call(core: Any) -> int:
    """A piece that is out stays out, if the next one needs the driver."""
    call, status, value = core.call, Status.OK.value, _take_registers(core)
    while status == Status.OK:
        call.right_pad = core.piece
        found = find_entry(core, call)
        if not found:
            return Status.DECODE.value
        entry = view(found, 1, ENTRY)[0]
        status = issue(core, entry, call.address + entry.form.gm_offset, value)
        if status == Status.OK:
            entry.issued += 1
            core.piece += 1
            if core.piece >= entry.form.pieces:
                core.piece = call.src_gap = call.dst_gap = call.left_pad = call.right_pad = 0
                break
    return status
