"""The 950's loads, stores and mask operations, and the row that stands for a whole vector function."""

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.architecture import Memory, Pipe
from npuscope.machine.decode import register_sums
from npuscope.machine.decode.draft import Draft, member
from npuscope.machine.decode.register_shuffles import shuffle
from npuscope.machine.decode.spans import cover_register, name_register
from npuscope.machine.decode.unaligned import broken_runs
from npuscope.machine.footprint import function_ranges
from npuscope.machine.isa import BLOCK, REPEAT, MaskPattern, Op
from npuscope.machine.state import Unit
from npuscope.machine.units.register_shuffles import follows_origins
from npuscope.machine.views import Role, Trait
from npuscope.support.integers import ceil_div
from npuscope.support.translation import tr

_OPERANDS = {
    Op.LOAD_ALIGNED: ("dst",),
    Op.LOAD_BROADCAST: ("dst",),
    Op.LOAD_UNPACKED: ("dst",),
    Op.LOAD_BLOCKS: ("dst",),
    Op.LOAD_UNALIGNED_PRE: ("src1",),
    Op.LOAD_UNALIGNED: ("dst", "src1"),
    Op.STORE_ALIGNED: ("src0",),
    Op.STORE_FIRST: ("src0",),
    Op.STORE_PACKED: ("src0",),
    Op.STORE_PACKED4: ("src0",),
    Op.STORE_MASK: ("src0",),
    Op.STORE_BLOCKS: ("src0",),
    Op.STORE_UNALIGNED: ("src0", "src1"),
}
_MASK_OPERANDS = {
    Op.CREATE_MASK: ("dst",),
    Op.UPDATE_MASK: ("dst",),
    Op.MOVE_MASK: ("dst",),
    Op.MASK_PACK: ("dst", "src0"),
    Op.MASK_UNPACK: ("dst", "src0"),
    Op.MASK_AND: ("dst", "src0", "src1"),
    Op.MASK_OR: ("dst", "src0", "src1"),
    Op.MASK_XOR: ("dst", "src0", "src1"),
    Op.MASK_NOT: ("dst", "src0"),
}
# Bit 2a + b is the result for the bits a and b.
_TRUTH_TABLES = {Op.MASK_AND: 0b1000, Op.MASK_OR: 0b1110, Op.MASK_XOR: 0b0110, Op.MASK_NOT: 0b0011}
_MASKED_MEMORY = (Op.LOAD_BLOCKS, Op.STORE_ALIGNED, Op.STORE_PACKED, Op.STORE_PACKED4, Op.STORE_BLOCKS)


def _pattern(pattern: MaskPattern, lanes: int) -> tuple[int, int]:
    """How many lanes a pattern sets, and how far apart."""
    if pattern.name.startswith("VL"):
        return min(int(pattern.name[2:]), lanes), 1
    if pattern in (MaskPattern.M3, MaskPattern.M4):
        return ceil_div(lanes, int(pattern.name[1])), int(pattern.name[1])
    return {MaskPattern.ALL: lanes, MaskPattern.H: lanes // 2, MaskPattern.Q: lanes // 4}.get(pattern, 0), 1


def register_only(draft: Draft) -> None:
    if follows_origins(draft.op):
        shuffle(draft)
    else:
        register_sums.DECODERS.get(draft.op, _access_or_mask)(draft)


def _access_or_mask(draft: Draft) -> None:
    op, form = draft.op, draft.form
    form.pipe, form.lanes, form.dst_block = Pipe.VECTOR, REPEAT // draft.dtype.size, 1
    form.unit = Unit.REGISTER_MEMORY if op in _OPERANDS else Unit.REGISTER_MASK
    if op in _MASKED_MEMORY:
        cover_register(draft, draft.dtype, Unit.REGISTER_MEMORY)
    elif op in _TRUTH_TABLES:
        form.accepts = _TRUTH_TABLES[op]
        if draft.call.src2 >= 0:
            name_register(draft, "src2", Trait.PACKED, role=Role.PREDICATE)
    elif op in (Op.STORE_UNALIGNED_POST, Op.LOCAL_MEM_BAR):
        form.unit = Unit.REGISTER_ORDER
        # Runs of the first format did not keep the Post's register.
        if op is Op.STORE_UNALIGNED_POST and draft.call.src1 >= 0:
            name_register(draft, "src1", role=Role.CARRY)
    for operand in _OPERANDS.get(op, ()):
        name_register(draft, operand, role=Role.CARRY if operand == "src1" else Role.DATA)
    for operand in _MASK_OPERANDS.get(op, ()):
        name_register(draft, operand, Trait.PACKED)

    if op is Op.LOAD_BLOCKS:
        form.src0_block = draft.wrapped("src0_block", 16, "dataBlockStride")
    elif op is Op.STORE_BLOCKS:
        form.dst_block = draft.wrapped("dst_block", 16, "dataBlockStride")
    elif op is Op.STORE_MASK:
        form.lanes = BLOCK // 2 if form.mode else BLOCK
    elif op is Op.MOVE_MASK:
        form.mask_low, form.mask_high = draft.call.mask_low, draft.call.mask_high
    elif op is Op.CREATE_MASK:
        form.rounds, form.round_lanes = _pattern(member(MaskPattern, form.mode, "MaskPattern"), form.lanes)
    elif op in (Op.MASK_PACK, Op.MASK_UNPACK):
        form.mode = int(form.mode != 0)
        half, spaced = ("dst", "src0") if op is Op.MASK_PACK else ("src0", "dst")
        draft.mark(half, lead=form.mode * REPEAT // 2, length=REPEAT // 2, lanes=REPEAT // 2)
        draft.mark(spaced, bits=16, lanes=REPEAT // 2)
    elif (op, draft.dtype.size) in ((Op.STORE_PACKED, 1), (Op.LOAD_UNPACKED, 8)):
        raise draft.lacks(tr("{op} for {dtype}", op=op.label, dtype=draft.dtype))
    if op in _OPERANDS:
        _describe_access(draft)


def _describe_access(draft: Draft) -> None:
    """The side of a load or a store that is in UB. A store's step says how far it reaches."""
    op, form, dtype = draft.op, draft.form, draft.dtype
    stores, by_blocks = form.src0 >= 0, op in (Op.LOAD_BLOCKS, Op.STORE_BLOCKS)
    traits, lanes = Trait.WRITES * stores | Trait.BANKED * by_blocks, form.lanes
    if op is Op.LOAD_BROADCAST:
        lanes = 1
    elif op is Op.LOAD_UNPACKED:
        lanes //= 2
        draft.mark("dst", bits=2 * dtype.bits, lanes=lanes)
    elif op in (Op.STORE_PACKED, Op.STORE_PACKED4):
        form.write_as = dtype = DType.parse(f"u{dtype.bits // (2 if op is Op.STORE_PACKED else 4)}")
    elif op is Op.LOAD_UNALIGNED_PRE:
        traits, lanes = Trait.IN_BLOCK, BLOCK // dtype.size
        name_register(draft, "src1", Trait.WRITES, role=Role.CARRY, length=BLOCK)
    block = form.src0_block if op is Op.LOAD_BLOCKS else form.dst_block
    draft.describe(
        "address", Memory.UB, 0, traits=traits, dtype=dtype, lanes=lanes, block=block, per_value=stores
    )


def function(draft: Draft) -> None:
    """Each masked operation of the body counts as one repeat."""
    form, body, forms, views = draft.form, draft.body, draft.body_forms, draft.body_views
    assert body is not None and forms is not None and views is not None
    form.pipe, form.unit = Pipe.VECTOR, Unit.FUNCTION
    masked = forms["repeats"][body["form"]] > 0
    form.repeats, form.active_lanes = int(masked.sum()), int(body["active"][masked].sum())
    form.total_lanes = int(forms["total_lanes"][body["form"]].sum())
    for cause, message in dict(broken_runs(body, forms)).items():
        draft.remark("misuse", "error", cause, message)
    for operand, writes in (("dst", True), ("src0", False)):
        starts, ends = function_ranges(body, views, writes)
        if len(starts):
            first, end = int(starts.min()), int(np.minimum(ends.max(), draft.target.ub_bytes))
            draft.place(operand, end - first, alignment=1, start=first, traits=Trait.BY_STEPS)
