"""What Huawei's library calls do besides giving their result: to their scratch, their source and the mask."""

from npuscope.dtypes import DType
from npuscope.machine.call import Option, Span
from npuscope.machine.decode.draft import ALL_LANES, Draft, MaskState, round_up
from npuscope.machine.isa import BLOCK, Arch, Family, Op
from npuscope.machine.state import Unit
from npuscope.machine.views import Role, Trait
from npuscope.support.translation import tr

_TEMPORARIES = {
    **dict.fromkeys((Op.LN, Op.LOG10, Op.SILU, Op.HYPOT), (0, 0)),
    **dict.fromkeys((Op.FLOOR, Op.CEIL, Op.ROUND, Op.TRUNC, Op.LOG2), (1, 0)),
    **dict.fromkeys((Op.SIGMOID, Op.SIGN, Op.COMPOSED_XOR), (1, 1)),
    **dict.fromkeys((Op.FRAC, Op.AXPY), (2, 0)),
    **dict.fromkeys((Op.SINH, Op.TANH, Op.ACOSH, Op.ATANH), (2, 1)),
    **dict.fromkeys((Op.SIN, Op.COS, Op.ERF, Op.EXP), (4, 3)),
    **dict.fromkeys((Op.ASIN, Op.ACOS), (3, 4)),
    **dict.fromkeys((Op.ATAN, Op.ERFC), (6, 5)),
    Op.GELU: (2, 2),
    Op.FMOD: (3, 0),
    Op.COSH: (3, 2),
    Op.ASINH: (3, 3),
    Op.TAN: (5, 4),
    Op.POWER: (7, 4),
    Op.LGAMMA: (13, 8),
}
"""Into how many temporaries the A2 divides its scratch, for 16-bit and for 32-bit elements. The 950 works
in registers, except for Exp."""
_IN_OWN_TYPE = (Op.SIGMOID, Op.SIGN, Op.COMPOSED_XOR, Op.GELU)
"""The others' temporaries are float32."""
_PACKED = (Op.TAN, Op.ASINH, Op.ACOSH, Op.ATANH)
"""Their temporaries follow one another, where the others' are spread over the whole scratch."""
_SPLIT_ELEMENTS = 32

_REUSING = (Op.SIN, Op.COS, Op.EXP, Op.LGAMMA)
"""In float32 these take the source as one of their temporaries, if they may. The others never do."""
_LEAVING_COUNT = (Op.LN, Op.LOG2, Op.LOG10, Op.SILU, Op.COMPOSED_XOR)
"""They go back to the normal mask mode, but leave their count in the mask register."""
_WRITING_EARLY = {
    *((op, DType.FLOAT32) for op in (Op.SILU, Op.SIGN, Op.FRAC, Op.FMOD, Op.ASIN, Op.ACOS)),
    *((op, DType.FLOAT16) for op in (Op.SILU, Op.SIGN)),
}
"""They read their source again after writing to their destination."""

_SCRATCH_OPTIONS = Option.SCRATCH | Option.FREE_UB | Option.REUSE_SOURCE


def side_effects(draft: Draft) -> None:
    """Complete a decoded call. The form keeps only the scratch options that take effect."""
    form, on_a2 = draft.form, draft.target.arch is Arch.A2
    form.options &= ~_SCRATCH_OPTIONS
    if draft.has(Option.UNALIGNED):
        draft.remarks = [remark for remark in draft.remarks if remark.kind != "misaligned"]
    if on_a2 and draft.has(Option.LIBRARY) and form.unit == Unit.PARTIAL_REDUCE:
        draft.mask_after = MaskState(False, ALL_LANES)
    if not draft.has(Option.SCRATCH) or form.unit not in (Unit.LANES, Unit.PARTIAL_REDUCE, Unit.REARRANGE):
        return
    if draft.op not in _TEMPORARIES:
        # Such a call says how much it spoils. A Mul ends SwiGLU and GeGLU, which on the 950 need no scratch.
        _take_scratch(draft, on_a2 or draft.op is not Op.MUL, 1, _room(draft))
    elif draft.call.span == Span.COUNT and (on_a2 or draft.op is Op.EXP):
        _function(draft)
    elif draft.op is Op.COMPOSED_XOR:
        form.op = Op.XOR


def _room(draft: Draft) -> int:
    call = draft.call
    free = draft.target.ub_bytes - call.src2 if draft.has(Option.FREE_UB) else call.dst_gap
    return int(max(min(call.dst_gap, free), 0))


def _function(draft: Draft) -> None:
    op, form, dtype, on_a2 = draft.op, draft.form, draft.dtype, draft.target.arch is Arch.A2
    pieces = _TEMPORARIES[op][DType(form.src_dtype).size > 2] if on_a2 else 1
    if on_a2 and op in _LEAVING_COUNT:
        draft.mask_after = MaskState(False, form.active_lanes)
    if (op, dtype) in _WRITING_EARLY and form.dst in (form.src0, form.src1):
        message = tr(
            "On the {chip}, {op} reads its source again after it has written to its destination, "
            "so in place its result is wrong. Give it another destination.",
            chip=draft.target.name,
            op=op.label,
        )
        draft.remark("misuse", "error", "in place", message)
    reuses = on_a2 and draft.has(Option.REUSE_SOURCE) and op in _REUSING and dtype is DType.FLOAT32
    element = dtype.size if op in _IN_OWN_TYPE else 4
    _take_scratch(draft, pieces - reuses, element, form.active_lanes * element)
    if reuses and form.scratch_piece and form.src0 != form.dst:
        form.options |= Option.REUSE_SOURCE
        draft.mark("src0", Trait.WRITES | Trait.SPOILS)


def _take_scratch(draft: Draft, pieces: int, element: int, wanted: int) -> None:
    """Leave junk in the first `wanted` bytes of each of `pieces` equal parts."""
    call, form, room, is_free = draft.call, draft.form, _room(draft), draft.has(Option.FREE_UB)
    if not pieces or not wanted or (is_free and not call.dst_gap):
        return
    name = draft.op.label if draft.op.family is Family.MATH else tr("This call")
    if is_free and call.src2 == 0:
        message = tr(
            "{name} takes its scratch from the UB that no TPipe buffer has taken, which here "
            "starts at byte 0, over the tensors at fixed addresses. Give it a scratch tensor.",
            name=name,
        )
        draft.remark("misuse", "warning", "scratch", message)
        return
    pitch = room
    if draft.op in _TEMPORARIES:
        share = room // pieces
        pitch = share - share % (_SPLIT_ELEMENTS * element) or share - share % BLOCK
        pitch = min(pitch, round_up(wanted)) if draft.op in _PACKED else pitch
    if not pitch:
        where = tr("free UB") if is_free else tr("scratch")
        message = tr(
            "{name} has {room} B of {where}, too little for its {pieces} temporaries. Give it more.",
            name=name,
            room=room,
            where=where,
            pieces=pieces,
        )
        draft.remark("ub-overflow", "error", "scratch", message)
        return
    form.scratch_room, form.scratch_pitch, form.scratch_piece = room, pitch, min(wanted, pitch)
    form.options |= call.options & (Option.SCRATCH | Option.FREE_UB)
    traits = Trait.WRITES | Trait.SPOILS | Trait.UNBOUNDED * is_free
    shape = {"role": Role.SCRATCH, "rounds": pieces, "pitch": pitch, "length": form.scratch_piece}
    draft.place("src2", (pieces - 1) * pitch + form.scratch_piece, alignment=1, traits=traits, **shape)
