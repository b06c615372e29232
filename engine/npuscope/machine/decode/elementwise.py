"""Arithmetic, Compare and Select, on UB tensors and on registers."""

from npuscope.dtypes import DType
from npuscope.machine.call import Option, Span
from npuscope.machine.decode.compound import FIRST_STEP, add_later_steps, source_dtype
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
    Saturation,
    SelectMode,
)
from npuscope.machine.state import Unit
from npuscope.machine.views import Role, Trait
from npuscope.support.integers import ceil_div
from npuscope.support.translation import marked, tr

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
    Op.SUBS: Op.SUB,
    Op.DIVS: Op.DIV,
    Op.ANDS: Op.AND,
    Op.ORS: Op.OR,
    Op.PRELU: Op.LEAKY_RELU,
    Op.SHIFT_LEFT_BY: Op.SHIFT_LEFT,
    Op.SHIFT_RIGHT_BY: Op.SHIFT_RIGHT,
    **FIRST_STEP,
}
_ACCUMULATING = (Op.MUL_ADD_DST, Op.FUSED_MUL_ADD)
_FLUSHING_ON_950 = (Op.EXP, Op.LN, Op.SQRT, Op.RSQRT, Op.DIV, Op.DIVS, Op.RECIPROCAL)
_SOURCES = {Family.FILL: (), Family.BINARY: ("src0", "src1")}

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
    dtype = draft.dtype
    if dtype.is_float:
        narrow = (DType.FLOAT16, DType.BFLOAT16) if draft.target.arch is Arch.A2 else (DType.FLOAT16,)
        return draft.saturates(Saturation.FLOATS) and dtype in narrow
    # The 950 builds 64-bit arithmetic from carries, which wrap.
    overflows = draft.form.arithmetic in (Op.ADD, Op.SUB, Op.MUL) and dtype.size < 8
    return draft.saturates(Saturation.INTEGERS) and overflows


def _place_scalar(draft: Draft, dtype: DType) -> None:
    """The 950 takes one element of a tensor for a scalar, and a scalar on either side."""
    if not draft.has(Option.SCALAR_IN_UB) and not draft.has(Option.SCALAR_FIRST):
        return
    if draft.target.arch is Arch.A2 or draft.call.span == Span.PREDICATE or draft.form.src1 >= 0:
        raise draft.lacks(tr("{op} with its scalar first, or in a tensor", op=draft.op.label))
    if draft.has(Option.SCALAR_IN_UB) and draft.form.repeats:
        draft.place("src1", dtype.size, dtype.size, dtype=dtype)


def _apply_width_rules(draft: Draft, widest: DType) -> None:
    """Refuse the mask forms that a width lacks, and narrow the A2's 32-bit And and Or to 16 bits."""
    op, dtype = draft.op, draft.dtype
    masked = draft.call.span in (Span.LANES, Span.BITS)
    if masked and widest.size in (1, 8) and op is not Op.COPY:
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
    _apply_width_rules(draft, max(draft.dtype, source_dtype(draft), key=lambda dtype: dtype.size))
    op, form, dtype, arch = draft.op, draft.form, draft.dtype, draft.target.arch
    form.arithmetic = _ARITHMETIC.get(op, op)
    form.src_dtype = source = source_dtype(draft)
    add_later_steps(draft)
    if op is Op.TRUNCATE and not RoundMode.CAST_RINT <= form.mode <= RoundMode.CAST_TRUNC:
        raise Trap("misuse", tr("Truncate takes CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND or CAST_TRUNC."))
    if op in (Op.COPY, Op.DUPLICATE):
        form.read_as = form.write_as = dtype.unsigned
    else:
        form.read_as, form.write_as, form.saturate = source, dtype, _saturates(draft)
    form.reads_dst = form.arithmetic in _ACCUMULATING
    flushes = arch is Arch.A5 and op in _FLUSHING_ON_950 and dtype.is_float
    form.flush = flushes and not draft.has(Option.KEEP_SUBNORMALS)

    cover(draft, source if source.size > dtype.size else dtype, Unit.LANES)
    two_tensors = (
        op in MATH_OF_TWO and member(Operands, form.mode, marked("pair of operands")) is Operands.TENSORS
    )
    sources = _SOURCES.get(Family.BINARY if two_tensors else op.family, ("src0",))
    for name in ("dst", *sources):
        place_lanes(draft, name, dtype if name == "dst" else source, *_stride_bits(op))
    _place_scalar(draft, source)
    if op is not Op.CREATE_VEC_INDEX:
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
    _place_scalar(draft, dtype)
    if draft.call.span == Span.PREDICATE:
        name_register(draft, "dst", Trait.PACKED)
        return
    if to_register:
        name_compare_mask(draft, "dst", **packed_bits(draft))
        return
    draft.place("dst", form.repeats * form.lanes // 8, **packed_bits(draft))
    form.dense = all(is_contiguous(draft, name) and not overlaps_dst(draft, name) for name in sources)
    whole = form.dense and form.repeats and form.last_lanes == form.lanes and form.src1 < 0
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
    _place_scalar(draft, dtype)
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
