"""Register operations that move lanes, between registers or by a pattern or an index in UB."""

from npuscope.dtypes import DType
from npuscope.machine.architecture import Memory
from npuscope.machine.call import NO_MASK, Option
from npuscope.machine.decode.draft import Draft, member
from npuscope.machine.decode.spans import cover_register, name_register
from npuscope.machine.isa import BLOCK, REPEAT, Op
from npuscope.machine.state import Unit
from npuscope.machine.units.register_shuffles import is_indexed, takes_bits
from npuscope.machine.views import Role, Trait
from npuscope.support.translation import marked, tr

_LOADED_BYTES = {
    Op.LOAD_UNPACKED4: REPEAT // 4,
    Op.LOAD_UPSAMPLED: REPEAT // 2,
    Op.LOAD_DOWNSAMPLED: 2 * REPEAT,
    Op.LOAD_DEINTERLEAVED: 2 * REPEAT,
    Op.LOAD_BLOCK: BLOCK,
}
_MASK_BYTES = (BLOCK, BLOCK // 2, 2 * BLOCK)
"""By MaskDist."""
_OF_MASKS = (Op.MASK_INTERLEAVE, Op.MASK_DEINTERLEAVE, Op.MASK_SELECT)
_OF_TWO = (Op.INTERLEAVE, Op.DEINTERLEAVE, *_OF_MASKS)
_MASKED = (Op.SQUEEZE, Op.DUPLICATE_LANE, Op.MASK_SELECT)


def _element_type(draft: Draft) -> DType:
    """Of what is moved, which may be narrower than a lane."""
    op, dtype = draft.op, draft.dtype
    if takes_bits(op) or op is Op.LOAD_UNPACKED4:
        return DType.UINT8
    if op is Op.UNPACK:
        return DType.parse(f"u{max(dtype.bits // 2, 8)}")
    is_narrow = is_indexed(op) and member(DType, draft.call.src_dtype, marked("dtype")).size < dtype.size
    return DType(draft.call.src_dtype) if is_narrow else dtype


def _modes(draft: Draft) -> int:
    if draft.op is Op.MASK_FROM_REGISTER:
        return 8 * draft.dtype.size
    return len(_MASK_BYTES) if draft.op is Op.LOAD_MASK else 2


def shuffle(draft: Draft) -> None:
    op, form, element = draft.op, draft.form, _element_type(draft)
    if not 0 <= form.mode < _modes(draft):
        raise draft.lacks(tr("{op} for part {part}", op=op.label, part=form.mode))
    if op not in _MASKED and not is_indexed(op):
        draft.call.src2 = NO_MASK
    if op is not Op.DUPLICATE_LANE:
        draft.call.options = form.options = form.options & ~Option.MERGE
    in_ub = op <= Op.STORE_SCATTERED
    lane = DType.UINT8 if takes_bits(op) else draft.dtype
    cover_register(draft, lane, Unit.REGISTER_MEMORY if in_ub else Unit.REGISTER_SHUFFLE)
    form.src_dtype, form.read_as = element, element.unsigned
    if op is Op.MASK_SELECT:
        draft.mark("src2", role=Role.MASK)

    packed = Trait.PACKED * (op in _OF_MASKS)
    if op is Op.STORE_SCATTERED:
        name_register(draft, "src0")
    else:
        name_register(draft, "dst", packed | Trait.PACKED * takes_bits(op))
    if not in_ub:
        name_register(draft, "src0", packed, dtype=element if op is Op.UNPACK else draft.dtype)
    if op in _OF_TWO:
        name_register(draft, "src1", packed)
    elif is_indexed(op) or op is Op.GATHER_LANES:
        index = DType.UINT32 if op is Op.LOAD_GATHERED_BLOCKS else lane.unsigned
        name_register(draft, "src1", role=Role.INDICES, dtype=index)
    if in_ub:
        _describe_access(draft, element)


def _describe_access(draft: Draft, element: DType) -> None:
    op, form = draft.op, draft.form
    if is_indexed(op):
        form.burst_bytes = BLOCK if op is Op.LOAD_GATHERED_BLOCKS else element.size
        traits = Trait.INDEXED | Trait.WRITES * (op is Op.STORE_SCATTERED)
        shape = {"dtype": element, "lanes": form.lanes, "block": 0, "per_value": 1}
        draft.describe("address", Memory.UB, 0, traits=traits, **shape)
        return
    nbytes = _MASK_BYTES[form.mode] if op is Op.LOAD_MASK else _LOADED_BYTES.get(op, 8 * element.size)
    form.burst_bytes = min(nbytes, BLOCK)
    draft.describe("address", Memory.UB, 0, dtype=element, length=nbytes)
