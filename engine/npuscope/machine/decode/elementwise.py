"""Arithmetic, Cast, Compare and Select, on UB tensors and on registers."""

from npuscope.dtypes import DType
from npuscope.machine.call import Option, Span
from npuscope.machine.casts import cast_modes
from npuscope.machine.decode.copies import copy_rows, name_compare_mask
from npuscope.machine.decode.draft import ALL_LANES, Draft, member
from npuscope.machine.decode.spans import (
    cover,
    cover_count,
    cover_masked,
    is_contiguous,
    join_repeats,
    name_register,
    overlaps_dst,
    packed_bits,
    place_lanes,
)
from npuscope.machine.frontend import Trap
from npuscope.machine.isa import (
    MATH_OF_TWO,
    REPEAT,
    Arch,
    CompareMode,
    Family,
    Op,
    Operands,
    RoundMode,
    SelectMode,
)
from npuscope.machine.state import Unit
from npuscope.machine.views import Role, Trait
from npuscope.support.integers import ceil_div
from npuscope.support.translation import marked, tr, trp

# An operation with a scalar is its two-tensor twin, with the scalar in every lane. Relu's scalar is zero.
_ARITHMETIC = {
    Op.ADDS: Op.ADD,
    Op.MULS: Op.MUL,
    Op.MAXS: Op.MAX,
    Op.MINS: Op.MIN,
    Op.RELU: Op.MAX,
    Op.COMPOSED_XOR: Op.XOR,
    Op.AXPY: Op.MUL_ADD_DST,
    Op.COMPARE_SCALAR: Op.COMPARE,
}
_ACCUMULATING = (Op.MUL_ADD_DST, Op.FUSED_MUL_ADD)
_FLUSHING_ON_950 = (Op.EXP, Op.LN, Op.SQRT, Op.RSQRT, Op.DIV, Op.RECIPROCAL)
_SOURCES = {Family.FILL: (), Family.BINARY: ("src0", "src1")}

_NONE_IS_RINT = {
    (DType.FLOAT32, DType.FLOAT16),
    (DType.FLOAT16, DType.INT8),
    (DType.FLOAT16, DType.UINT8),
    (DType.INT16, DType.FLOAT16),
    (DType.INT32, DType.FLOAT32),
}
"""Casts on registers, from and to, that take CAST_NONE as CAST_RINT."""

_LESS, _EQUAL, _GREATER, _UNORDERED = 1, 2, 4, 8
_ACCEPTS = {
    CompareMode.LT: _LESS,
    CompareMode.GT: _GREATER,
    CompareMode.EQ: _EQUAL,
    CompareMode.LE: _LESS | _EQUAL,
    CompareMode.GE: _GREATER | _EQUAL,
    CompareMode.NE: _LESS | _GREATER,
}


def _saturates(draft: Draft) -> bool:
    return bool(draft.state.saturate) and draft.dtype in (DType.FLOAT16, DType.BFLOAT16)


def _source_dtype(draft: Draft) -> DType:
    """Only Axpy and MulAddDst may read a narrower type than they write."""
    source = member(DType, draft.call.src_dtype, "dtype")
    if source in (DType.BOOL, draft.dtype) or draft.form.arithmetic != Op.MUL_ADD_DST:
        return draft.dtype
    if (source, draft.dtype) != (DType.FLOAT16, DType.FLOAT32) or draft.call.span == Span.PREDICATE:
        raise draft.lacks(
            tr("{op} from {source} to {dtype}", op=draft.op.label, source=source, dtype=draft.dtype)
        )
    return source


def _apply_width_rules(draft: Draft) -> None:
    """Refuse the mask forms that a width lacks, and narrow the A2's 32-bit And and Or to 16 bits."""
    op, dtype = draft.op, draft.dtype
    masked = draft.call.span in (Span.LANES, Span.BITS)
    if masked and dtype.size in (1, 8) and op is not Op.COPY:
        raise draft.lacks(
            tr("mask form of {op} for {dtype}", op=op.label, dtype=dtype), tr(" Use the count form.")
        )
    if draft.target.arch is Arch.A2 and op in (Op.AND, Op.OR) and dtype.size == 4:
        if masked:
            raise draft.lacks(
                tr("mask form of {op} for {dtype}", op=op.label, dtype=dtype),
                tr(" Reinterpret the tensors as uint16."),
            )
        message = tr(
            "On the {chip}, {op} counts 16-bit lanes whatever the dtype, so it covers half of "
            "the {count} {dtype} elements. Reinterpret the tensors as uint16 and double the count.",
            chip=draft.target.name,
            op=op.label,
            count=draft.call.count,
            dtype=dtype,
        )
        draft.remark("truncated", "warning", "halves", message)
        draft.form.dtype = draft.dtype = DType.UINT16


def _stride_bits(op: Op) -> tuple[int, int]:
    """The widths of the block stride and the repeat stride in the call's parameter struct."""
    if op is Op.COPY:
        return 16, 16
    return (8, 8) if op.family is Family.BINARY else (16, 8)


def arithmetic(draft: Draft) -> None:
    if draft.op is Op.COPY and draft.call.bursts and draft.call.span == Span.BITS:
        copy_rows(draft)
        return
    _apply_width_rules(draft)
    op, form, dtype, arch = draft.op, draft.form, draft.dtype, draft.target.arch
    form.arithmetic = _ARITHMETIC.get(op, op)
    form.src_dtype = source = _source_dtype(draft)
    if op in (Op.COPY, Op.DUPLICATE):
        form.read_as = form.write_as = dtype.unsigned
    else:
        form.read_as, form.write_as, form.saturate = source, dtype, _saturates(draft)
    form.reads_dst = form.arithmetic in _ACCUMULATING
    flushes = arch is Arch.A5 and op in _FLUSHING_ON_950 and dtype.is_float
    form.flush = flushes and not draft.has(Option.KEEP_SUBNORMALS)

    cover(draft, dtype, Unit.LANES)
    two_tensors = (
        op in MATH_OF_TWO and member(Operands, form.mode, marked("pair of operands")) is Operands.TENSORS
    )
    sources = _SOURCES.get(Family.BINARY if two_tensors else op.family, ("src0",))
    for name in ("dst", *sources):
        place_lanes(draft, name, dtype if name == "dst" else source, *_stride_bits(op))
    if op is not Op.CREATE_VEC_INDEX:
        join_repeats(draft)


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


def _cover_whole_repeats(draft: Draft) -> None:
    """The A2 compares whole repeats only, and ignores the mask."""
    call, form = draft.call, draft.form
    if call.span == Span.COUNT:
        tail = form.active_lanes % form.lanes
        cover_count(draft, form.active_lanes - tail)
        if tail:
            message = tr(
                "{op} works on whole {repeat}-byte repeats, so the last {tail} of {count} elements "
                "are not compared. Round the count up to a multiple of {lanes}.",
                op=draft.op.label,
                repeat=REPEAT,
                tail=tail,
                count=call.count,
                lanes=form.lanes,
            )
            draft.remark("truncated", "error", "tail", message)
    else:
        cover_masked(draft, ALL_LANES, form.repeats if draft.state.counter_mode else call.repeats & 0xFF)
    form.unit = Unit.LANES if form.repeats else Unit.NONE


def _cover_one_repeat(draft: Draft) -> None:
    form = draft.form
    if draft.dtype not in (DType.FLOAT16, DType.FLOAT32):
        raise draft.lacks(
            tr("Compare into the compare mask for {dtype}", dtype=draft.dtype), tr(" Give it a destination.")
        )
    if form.repeats > 1:
        cover_count(draft, form.lanes)


def compare(draft: Draft) -> None:
    op, form, dtype, on_a2 = draft.op, draft.form, draft.dtype, draft.target.arch is Arch.A2
    mode = member(CompareMode, draft.call.mode, "CMPMODE")
    if on_a2 and dtype is DType.INT32 and mode is not CompareMode.EQ:
        raise draft.lacks(
            tr("{op} for {dtype}", op=f"{op.label} {mode.name}", dtype=dtype),
            tr(" There int32 compares with EQ only."),
        )
    form.arithmetic, form.write_as = Op.COMPARE, dtype.unsigned
    form.accepts = _ACCEPTS[mode] | (_UNORDERED if mode is CompareMode.NE and not on_a2 else 0)

    cover(draft, dtype, Unit.LANES)
    to_register = draft.has(Option.CMP_MASK)
    if to_register:
        _cover_one_repeat(draft)
    elif on_a2:
        _cover_whole_repeats(draft)
    sources = ("src0", "src1") if op is Op.COMPARE else ("src0",)
    for name in sources:
        place_lanes(draft, name, dtype, block_bits=8 if op is Op.COMPARE else 16)
    if draft.call.span == Span.PREDICATE:
        name_register(draft, "dst", Trait.PACKED)
        return
    if to_register:
        name_compare_mask(draft, "dst", **packed_bits(draft))
        return
    draft.place("dst", form.repeats * form.lanes // 8, **packed_bits(draft))
    form.dense = all(is_contiguous(draft, name) and not overlaps_dst(draft, name) for name in sources)
    whole = form.dense and form.repeats and form.last_lanes == form.lanes
    if whole and op is Op.COMPARE_SCALAR and mode is CompareMode.EQ and dtype.size in (2, 4):
        form.unit = Unit.FIND_EQUAL


def select(draft: Draft) -> None:
    form, dtype = draft.form, draft.dtype
    form.read_as = form.write_as = dtype.unsigned
    cover(draft, dtype, Unit.LANES)
    on_registers = draft.call.span == Span.PREDICATE
    mode = SelectMode.VSEL_TENSOR_TENSOR_MODE if on_registers else member(SelectMode, form.mode, "SELMODE")
    sources = ("src0",) if mode is SelectMode.VSEL_TENSOR_SCALAR_MODE else ("src0", "src1")
    for name in ("dst", *sources):
        place_lanes(draft, name, dtype, block_bits=8)
    if on_registers or not form.repeats:
        draft.mark("src2", role=Role.MASK)
        return

    reuses_bits = mode is SelectMode.VSEL_CMPMASK_SPR and form.repeats > 1
    lanes = form.lanes if reuses_bits else (form.repeats - 1) * form.lanes + form.last_lanes
    in_register = mode is SelectMode.VSEL_CMPMASK_SPR and draft.has(Option.CMP_MASK)
    picks = packed_bits(draft, shared=mode is SelectMode.VSEL_CMPMASK_SPR) | {"role": Role.MASK}
    if in_register:
        if dtype.size == 1:
            raise draft.lacks(tr("Select by the compare mask for {dtype}", dtype=dtype))
        name_compare_mask(draft, "src2", **picks)
    else:
        draft.place("src2", ceil_div(lanes, 8), **picks)
    join_repeats(draft)
    form.dense = form.dense and not reuses_bits and not overlaps_dst(draft, "src2")
    if reuses_bits and not in_register:
        message = tr(
            "Select in mode 0 reuses mask bits 0-{lanes} in all {repeats} repeats; the bits after "
            "them are never read. Use VSEL_TENSOR_TENSOR_MODE for a bit per element.",
            lanes=form.lanes - 1,
            repeats=form.repeats,
        )
        draft.remark("misuse", "warning", "mode 0", message)
