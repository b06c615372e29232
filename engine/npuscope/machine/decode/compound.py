"""Instructions that do two things in one pass, such as AddRelu and MulCast, or that read a narrower type."""

from npuscope.dtypes import DType
from npuscope.machine.call import Option, Span
from npuscope.machine.decode.draft import Draft, member, round_up
from npuscope.machine.decode.spans import cover, place_lanes
from npuscope.machine.isa import BLOCK, Arch, Op, RoundMode
from npuscope.machine.state import Unit
from npuscope.machine.views import Trait
from npuscope.support.translation import marked, tr

FIRST_STEP = {
    **dict.fromkeys((Op.ADD_RELU, Op.ADD_RELU_CAST, Op.ADD_DEQ_RELU), Op.ADD),
    **dict.fromkeys((Op.SUB_RELU, Op.SUB_RELU_CAST, Op.ABS_SUB, Op.EXP_SUB), Op.SUB),
    **dict.fromkeys((Op.MUL_CAST, Op.MULS_CAST), Op.MUL),
    Op.MUL_ADD_RELU: Op.FUSED_MUL_ADD,
}
_LAST_STEP = {op: Op.RELU for op in FIRST_STEP if "RELU" in op.name} | {
    Op.ABS_SUB: Op.ABS,
    Op.EXP_SUB: Op.EXP,
}

_F16, _F32 = DType.FLOAT16, DType.FLOAT32
_RELU_CASTS = {(_F16, DType.INT8), (DType.INT16, DType.INT8), (_F32, _F16)}
CONVERSIONS = {
    Op.ADD_RELU_CAST: _RELU_CASTS,
    Op.SUB_RELU_CAST: _RELU_CASTS,
    Op.MUL_CAST: {(_F16, DType.INT8), (_F16, DType.UINT8)},
    Op.MULS_CAST: {(_F32, _F16)},
    Op.ADD_DEQ_RELU: {(DType.INT32, _F16)},
    Op.CAST_DEQUANT: {(DType.INT16, DType.INT8), (DType.INT16, DType.UINT8)},
}
"""The dtypes, from and to, of those that end with a cast."""
_FROM_INT64 = (Op.ADD_RELU_CAST, Op.SUB_RELU_CAST, Op.MUL_CAST)
"""On the 950, to int32 and float32."""
_WIDENING = (Op.AXPY, Op.MUL_ADD_DST, Op.EXP_SUB)
_DEQUANT_TABLE_BYTES = 16 * 8


def source_dtype(draft: Draft) -> DType:
    op, target = draft.op, draft.dtype
    source = member(DType, draft.call.src_dtype, marked("dtype"))
    if op in CONVERSIONS:
        is_wide = op in _FROM_INT64 and source is DType.INT64 and target.size == 4
        allowed = (source, target) in CONVERSIONS[op] or (is_wide and draft.target.arch is Arch.A5)
    elif source in (DType.BOOL, target) or op not in _WIDENING:
        return target
    else:
        allowed = (source, target) == (_F16, _F32) and (draft.call.span != Span.PREDICATE or op is Op.EXP_SUB)
    if not allowed:
        raise draft.lacks(tr("{op} from {source} to {dtype}", op=op.label, source=source, dtype=target))
    return source


def add_later_steps(draft: Draft) -> None:
    form = draft.form
    form.then, form.casts = _LAST_STEP.get(draft.op, 0), draft.op in CONVERSIONS
    if form.casts:
        form.mode = RoundMode.CAST_ROUND if draft.op is Op.MULS_CAST else RoundMode.CAST_RINT


def cast_dequant(draft: Draft) -> None:
    """Each block of int16 gives half a block of bytes."""
    form = draft.form
    form.src_dtype = form.read_as = source = source_dtype(draft)
    form.mode, form.half_blocks = RoundMode.CAST_RINT, True
    cover(draft, source, Unit.LANES)
    if not form.repeats:
        return
    place_lanes(draft, "src0", source)
    place_lanes(draft, "dst", source)
    start, nbytes = (
        form.dst + BLOCK // 2 * draft.has(Option.UPPER_HALF),
        round_up(form.dst_bytes) - BLOCK // 2,
    )
    draft.mark(
        "dst", Trait.HALF_BLOCKS, dtype=draft.dtype, bits=8, length=form.lanes, start=start, nbytes=nbytes
    )
    if draft.has(Option.SCALAR_IN_UB):
        draft.place("src1", _DEQUANT_TABLE_BYTES, dtype=DType.UINT64)
