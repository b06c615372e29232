"""Cast, on UB tensors and on registers."""

from npuscope.dtypes import DType
from npuscope.machine.call import Option, Span
from npuscope.machine.casts import cast_modes
from npuscope.machine.decode.draft import Draft, member
from npuscope.machine.decode.spans import cover, cover_register, join_repeats, name_register, place_lanes
from npuscope.machine.isa import Arch, RoundMode, Saturation
from npuscope.machine.state import Unit
from npuscope.support.translation import tr, trp

_NONE_IS_RINT = {
    (DType.FLOAT32, DType.FLOAT16),
    (DType.FLOAT16, DType.INT8),
    (DType.FLOAT16, DType.UINT8),
    (DType.FLOAT16, DType.INT4),
    (DType.INT16, DType.FLOAT16),
    (DType.INT32, DType.FLOAT32),
}
"""Casts on the 950, from and to, that take CAST_NONE as CAST_RINT."""


def _saturation(draft: Draft, source: DType) -> int:
    """The bits of Saturation that apply: the core's, or under BY_CALL those of the call's SatMode."""
    control: int = draft.state.saturate
    if draft.saturates(Saturation.BY_CALL):
        control &= Saturation.KEEPS_NAN
        if draft.has(Option.NO_SATURATION):
            control |= Saturation.CASTS_WRAP
        elif source.size > draft.dtype.size or source is DType.BFLOAT16:
            control |= Saturation.FLOATS
    only_saturates = not source.is_float and source.bits < draft.dtype.bits
    return control & ~Saturation.CASTS_WRAP if only_saturates else control


def code_type(dtype: DType) -> DType:
    """The lanes of a small float hold its codes."""
    return dtype if not dtype.is_small_float else DType.INT4 if dtype.bits == 4 else DType.UINT8


def _in_pairs(draft: Draft, source: DType) -> None:
    """In a register, two elements of 4 bits are a byte in the 32-bit lane of their two of 16."""
    form, widens = draft.form, source.bits == 4
    cover_register(draft, DType.UINT32, Unit.REGISTER_LANES)
    form.read_as, form.write_as = (DType.UINT8, DType.UINT32) if widens else (DType.UINT32, DType.UINT8)
    form.round_lanes = 2
    for operand, dtype in (("dst", draft.dtype), ("src0", source)):
        is_packed = dtype.bits == 4
        shape = {"dtype": DType.UINT8 if is_packed else dtype, "lead": form.layout * is_packed}
        name_register(draft, operand, bits=32, **shape)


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
    if draft.target.arch is Arch.A5 and mode not in modes:
        if modes == (RoundMode.CAST_NONE,) and draft.call.span == Span.PREDICATE:
            # The chip reads no rounding for this pair.
            form.mode = mode = RoundMode.CAST_NONE
        elif mode is RoundMode.CAST_NONE and (source, target) in _NONE_IS_RINT:
            form.mode = mode = RoundMode.CAST_RINT
    if mode not in modes:
        names = trp("list", ", ").join(allowed.name for allowed in modes)
        raise draft.lacks(
            tr("Cast from {source} to {target} with {mode}", source=source, target=target, mode=mode.name),
            tr(" There it takes {names}.", names=names),
        )
    form.src_dtype, form.read_as, form.write_as = source, code_type(source), code_type(target)
    form.accepts = _saturation(draft, source)
    if not draft.saturates(Saturation.BY_CALL):
        form.options &= ~Option.NO_SATURATION
    form.saturate = bool(form.accepts & Saturation.FLOATS) and target in (DType.FLOAT16, DType.BFLOAT16)
    if (source, target) == (DType.INT32, DType.FLOAT16):
        form.mode = RoundMode.CAST_NONE

    if draft.call.span == Span.PREDICATE and 4 in (source.bits, target.bits):
        _in_pairs(draft, source)
        return
    cover(draft, max(source, target, key=lambda dtype: dtype.bits), Unit.LANES)
    place_lanes(draft, "dst", target)
    place_lanes(draft, "src0", source)
    join_repeats(draft)
