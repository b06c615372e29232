"""A copy of more than two dimensions comes as pieces of two, which may start at any element."""

from npuscope.machine.architecture import Memory, Pipe
from npuscope.machine.call import Span
from npuscope.machine.decode.copies import bursts_shape, move_bursts
from npuscope.machine.decode.draft import Draft
from npuscope.machine.frontend import Trap
from npuscope.machine.isa import Op
from npuscope.machine.state import Unit
from npuscope.machine.views import Trait
from npuscope.support.translation import tr

WITHIN_UB = (Op.MOVE_PIECE, Op.INTERLEAVE_PIECE, Op.DEINTERLEAVE_PIECE)
PIECES = (Op.LOAD_PIECE, Op.PAD_PIECE, *WITHIN_UB)
_MAX_PITCH = 1 << 44


def piece(draft: Draft) -> None:
    call, form, size = draft.call, draft.form, draft.dtype.size
    fits = call.bursts > 0 and call.length > 0 and call.bursts * call.length <= draft.target.ub_bytes
    in_range = min(call.src_gap, call.dst_gap) >= 0 and (call.bursts - 1) * call.src_gap < _MAX_PITCH
    if not (fits and in_range and call.span == Span.WIDE_BURSTS) or call.length % size:
        message = tr("{op} moves more than the UB holds. Check its sizes and strides.", op=draft.op.label)
        raise Trap("out-of-bounds", message)
    form.bursts, form.burst_bytes = call.bursts, call.length
    form.gm_pitch, form.ub_pitch = call.src_gap, call.dst_gap
    written, read = ((form.bursts - 1) * pitch + call.length for pitch in (form.ub_pitch, form.gm_pitch))
    draft.place("dst", written, size, **bursts_shape(draft, form.ub_pitch))
    source = bursts_shape(draft, form.gm_pitch, Trait.BURSTS)
    if draft.op in WITHIN_UB:
        draft.place("src0", read, size, **source)
        move_bursts(draft)
    elif draft.op is Op.PAD_PIECE:
        form.pipe, form.unit = Pipe.MTE2, Unit.MOVE
    else:
        form.pipe, form.unit = Pipe.MTE2, Unit.COPY_IN
        form.gm_bytes, form.gm_high = form.bursts * call.length, read
        draft.describe("address", Memory.GM, 0, read, **source)
