"""Cast, on UB tensors and on registers."""

from npuscope.dtypes import DType
from npuscope.machine.call import Span
from npuscope.machine.casts import cast_modes
from npuscope.machine.decode.draft import Draft, member
from npuscope.machine.decode.spans import cover, join_repeats, place_lanes
from npuscope.machine.frontend import Trap
from npuscope.machine.isa import RoundMode, Saturation
from npuscope.machine.state import Unit
from npuscope.support.translation import tr, trp

_NONE_IS_RINT = {
    (DType.FLOAT32, DType.FLOAT16),
    (DType.FLOAT16, DType.INT8),
    (DType.FLOAT16, DType.UINT8),
    (DType.INT16, DType.FLOAT16),
    (DType.INT32, DType.FLOAT32),
}
"""Casts on registers, from and to, that take CAST_NONE as CAST_RINT."""


def _saturates(draft: Draft) -> bool:
    return draft.saturates(Saturation.FLOATS) and draft.dtype in (DType.FLOAT16, DType.BFLOAT16)


def cast(draft: Draft) -> None:
    form, target = draft.form, draft.dtype
    source = member(DType, draft.call.src_dtype, "dtype")
    mode = member(RoundMode, draft.call.mode, "RoundMode")
    modes = cast_modes(draft.target.arch, source, target)
    if not modes:
        raise draft.lacks(
            tr("Cast from {source} to {target}", source=source, target=target),
            tr(" Cast in two steps, through float16 or float32."),
        )
    if draft.call.span == Span.PREDICATE and mode not in modes:
        if modes == (RoundMode.CAST_NONE,):  # The chip reads no rounding for this pair.
            form.mode = mode = RoundMode.CAST_NONE
        elif mode is RoundMode.CAST_NONE and (source, target) in _NONE_IS_RINT:
            form.mode = mode = RoundMode.CAST_RINT
    if mode not in modes:
        names = trp("list", ", ").join(allowed.name for allowed in modes)
        raise draft.lacks(
            tr("Cast from {source} to {target} with {mode}", source=source, target=target, mode=mode.name),
            tr(" There it takes {names}.", names=names),
        )
    form.src_dtype, form.read_as, form.saturate = source, source, _saturates(draft)
    if (source, target) == (DType.INT32, DType.FLOAT16):
        form.mode = RoundMode.CAST_NONE

    widest = max(source, target, key=lambda dtype: dtype.bits)
    cover(draft, widest, Unit.LANES)
    if draft.call.span == Span.PREDICATE:
        if DType.INT4 in (source, target):
            raise Trap("misuse", tr("Cast on registers of int4 is not supported."))
        form.layout = draft.call.count % (widest.size // min(source.size, target.size))
    place_lanes(draft, "dst", target)
    place_lanes(draft, "src0", source)
    join_repeats(draft)
