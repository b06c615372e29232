"""Register operations that add up lanes or mask bits, and the 32-bit parts of longer arithmetic."""

from npuscope.dtypes import DType
from npuscope.machine.decode.draft import Draft
from npuscope.machine.decode.reductions import SUMMED_AS, result_of_no_lanes
from npuscope.machine.decode.spans import cover_register, name_register
from npuscope.machine.isa import BLOCK, REPEAT, Op
from npuscope.machine.state import Unit
from npuscope.machine.views import Trait

_REDUCTIONS = {
    Op.SUM_WIDENED: Op.ADD,
    Op.SUM_PAIRS: Op.ADD,
    Op.SUM_BLOCKS: Op.ADD,
    Op.MAX_OF_BLOCKS: Op.MAX,
    Op.MIN_OF_BLOCKS: Op.MIN,
}


def _reduce(draft: Draft) -> None:
    op, form, dtype = draft.op, draft.form, draft.dtype
    cover_register(draft, dtype, Unit.REGISTER_REDUCE)
    form.arithmetic = _REDUCTIONS[op]
    form.write_as = SUMMED_AS.get(dtype, dtype) if form.arithmetic is Op.ADD else dtype
    form.round_lanes = {Op.SUM_WIDENED: form.lanes, Op.SUM_PAIRS: 2}.get(op, BLOCK // dtype.size)
    form.accepts = result_of_no_lanes(dtype, form.arithmetic)
    name_register(draft, "dst", dtype=form.write_as)
    name_register(draft, "src0")


def _count(draft: Draft) -> None:
    op, form = draft.op, draft.form
    cover_register(draft, draft.dtype, Unit.REGISTER_COUNT)
    form.write_as = {Op.HISTOGRAM: DType.UINT16, Op.MASK_BITS: DType.UINT8}.get(op, draft.dtype)
    form.round_lanes, form.reads_dst = REPEAT // form.write_as.size, op is Op.HISTOGRAM
    name_register(draft, "dst", dtype=form.write_as)
    if op is Op.HISTOGRAM:
        name_register(draft, "src0")


def _long_arithmetic(draft: Draft) -> None:
    op, form = draft.op, draft.form
    cover_register(draft, draft.dtype, Unit.REGISTER_LANES)
    form.reads_dst = op is not Op.MUL_HIGH and bool(form.mode & 2)
    name_register(draft, "dst", Trait.PACKED * (op is Op.CARRY))
    name_register(draft, "src0")
    name_register(draft, "src1")


DECODERS = {
    **dict.fromkeys(_REDUCTIONS, _reduce),
    **dict.fromkeys((Op.HISTOGRAM, Op.UNSQUEEZE, Op.MASK_BITS), _count),
    **dict.fromkeys((Op.MUL_HIGH, Op.ADD_WITH_CARRY, Op.CARRY), _long_arithmetic),
}
