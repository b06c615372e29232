"""DataCopy, DataCopyPad, copies of the compare mask, GetValue and SetValue."""

from typing import Any

from npuscope.dtypes import DType
from npuscope.machine.architecture import VECTOR_CORE, Kinds, Memory, Pipe
from npuscope.machine.cache import BYPASSED
from npuscope.machine.call import Option, Span
from npuscope.machine.decode.draft import Draft, member, round_up
from npuscope.machine.decode.spans import strided_bytes
from npuscope.machine.frontend import Trap
from npuscope.machine.isa import BLOCK, CMP_MASK_BYTES, REPEAT, Arch, Atomic, Op
from npuscope.machine.state import Unit
from npuscope.machine.units.compare_mask import CMP_MASK_PAST_UB
from npuscope.machine.views import Trait
from npuscope.support.integers import ceil_div
from npuscope.support.translation import marked, tr

_MAX_BURSTS = 4095
_ENDS = {
    **dict.fromkeys((Op.LOAD, Op.LOAD_PAD), (Memory.GM, Memory.UB)),
    **dict.fromkeys((Op.STORE, Op.STORE_PAD), (Memory.UB, Memory.GM)),
    Op.MOVE: (Memory.UB, Memory.UB),
}
_ALSO_WITH_L1 = {Arch.A2: (Op.LOAD, Op.STORE), Arch.A5: (Op.LOAD, Op.STORE, Op.LOAD_PAD)}
_MAY_OVERLAP = 1
"""The `mode` of the C API's copies, whose strides go from start to start and so may be below a burst."""
_ATOMIC_ARITHMETIC = {Atomic.ADD: Op.ADD, Atomic.MAX: Op.MAX, Atomic.MIN: Op.MIN, Atomic.EXCHANGE: Op.COPY}


def _counted_bytes(draft: Draft) -> int:
    count, size = draft.call.count, draft.dtype.size
    if count < 0:
        raise Trap("out-of-bounds", tr("DataCopy was given the negative count {count}.", count=count))
    nbytes = draft.wrapped("count", 32, "count") * size
    dropped = nbytes % BLOCK
    if dropped:
        message = tr(
            "DataCopy moves whole {block}-byte blocks: {nbytes} B rounds down to {moved} B, "
            "and the last {left} of {count} elements are not copied. Use DataCopyPad.",
            block=BLOCK,
            nbytes=nbytes,
            moved=nbytes - dropped,
            left=dropped // size,
            count=count,
        )
        draft.remark("truncated", "error", "rounds down", message)
    return nbytes - dropped


def burst_parameters(draft: Draft) -> tuple[int, int, int, int]:
    """blockCount, blockLen, srcStride and dstStride, in the API's own units."""
    call = draft.call
    if call.span == Span.COUNT and draft.op not in (Op.LOAD_PAD, Op.STORE_PAD):
        return 1, _counted_bytes(draft) // BLOCK, 0, 0
    if call.span not in (Span.BURSTS, Span.WIDE_BURSTS):
        raise Trap("misuse", tr("{op} takes DataCopyParams or DataCopyExtParams.", op=draft.op.label))
    wide = call.span == Span.WIDE_BURSTS
    bits, advice = (32, "") if wide else (16, marked("; use DataCopyPad with DataCopyExtParams"))
    bursts = draft.wrapped("bursts", 16, "blockCount")
    if bursts > _MAX_BURSTS:
        message = tr(
            "blockCount {bursts} is above the {max_bursts} that one copy can make. Split the copy.",
            bursts=bursts,
            max_bursts=_MAX_BURSTS,
        )
        draft.remark("misuse", "error", "bursts", message)
    length = draft.wrapped("length", bits, "blockLen", advice)
    if not (wide and draft.target.arch is Arch.A5):
        return (
            bursts,
            length,
            draft.wrapped("src_gap", bits, "srcStride", advice),
            draft.wrapped("dst_gap", bits, "dstStride", advice),
        )
    if bursts < 2:
        return bursts, length, 0, 0
    loads = draft.op is Op.LOAD_PAD
    gm_gap, ub_gap = (call.src_gap, call.dst_gap) if loads else (call.dst_gap, call.src_gap)
    lowest_in_ub = -ceil_div(length, BLOCK) if call.mode == _MAY_OVERLAP else 0
    lowest_in_gm = -length if loads or call.mode == _MAY_OVERLAP else 0
    if not (lowest_in_gm <= gm_gap < 1 << 40 and lowest_in_ub <= ub_gap < 1 << 40):
        raise Trap(
            "out-of-bounds",
            tr(
                "The strides {src_gap} and {dst_gap} of this copy are out of range.",
                src_gap=call.src_gap,
                dst_gap=call.dst_gap,
            ),
        )
    return bursts, length, call.src_gap, call.dst_gap


def _paddings(draft: Draft) -> None:
    for field, name in (("left_pad", "leftPadding"), ("right_pad", "rightPadding")):
        nbytes = draft.wrapped(field, 8, name) * draft.dtype.size
        setattr(draft.form, field, nbytes)
        if nbytes > BLOCK:
            draft.remark(
                "misuse",
                "error",
                field,
                tr(
                    "{name} comes to {nbytes} B, above the {block} B allowed.",
                    name=name,
                    nbytes=nbytes,
                    block=BLOCK,
                ),
            )


def _lay_out(draft: Draft, length: int, gm_gap: int, ub_gap: int) -> int:
    """Set the pitches, and return the UB bytes from the first burst to the end of the last."""
    form, compact = draft.form, draft.has(Option.COMPACT)
    if draft.op not in (Op.LOAD_PAD, Op.STORE_PAD):
        form.burst_bytes = filled = length * BLOCK
        form.gm_pitch, form.ub_pitch = (length + gm_gap) * BLOCK, (length + ub_gap) * BLOCK
        return int((form.bursts - 1) * form.ub_pitch + filled)
    if compact and draft.target.arch is Arch.A2:
        raise draft.lacks(tr("compact DataCopyPad for {dtype}", dtype=draft.dtype))
    if length % draft.dtype.size:
        message = tr(
            "blockLen {length} is not a whole number of {dtype} elements. It counts bytes.",
            length=length,
            dtype=draft.dtype,
        )
        draft.remark("misaligned", "warning", "length", message)
    if draft.op is Op.LOAD_PAD and not compact:
        _paddings(draft)
    filled = length if compact else round_up(form.left_pad + length + form.right_pad)
    form.burst_bytes, form.gm_pitch = length, length + gm_gap
    form.ub_pitch = filled + (0 if compact else ub_gap * BLOCK)
    before_last = int((form.bursts - 1) * form.ub_pitch)
    return round_up(before_last + filled) if draft.op is Op.LOAD_PAD else before_last + length


def bursts_shape(draft: Draft, pitch: int, traits: int = 0) -> dict[str, Any]:
    """The shape of one side of a copy. Bursts that end within an element count as bytes."""
    form = draft.form
    dtype = DType(form.atomic_dtype) if form.atomic else draft.dtype
    shape = {"rounds": form.bursts, "pitch": pitch, "length": form.burst_bytes, "traits": traits}
    return shape | {"dtype": DType.UINT8 if form.burst_bytes % dtype.size else dtype}


def _padded_bursts(draft: Draft) -> dict[str, Any]:
    """What DataCopyPad adds to its data is junk, unless the kernel chose its value."""
    form, compact = draft.form, draft.has(Option.COMPACT)
    chosen = (compact or form.left_pad or form.right_pad) and draft.has(Option.PAD)
    shape = bursts_shape(draft, form.ub_pitch, Trait.PADDED | Trait.SPOILS * (not chosen))
    return shape | ({"rounds": 1, "length": form.gm_bytes} if compact else {"lead": form.left_pad})


def move_bursts(draft: Draft) -> None:
    form, size = draft.form, draft.dtype.size
    form.pipe, form.unit, form.lanes = Pipe.VECTOR, Unit.MOVE, REPEAT // size
    form.repeats = form.bursts * ceil_div(form.burst_bytes, REPEAT)
    form.rounds, form.round_lanes = form.bursts, form.burst_bytes // size
    form.active_lanes = form.bursts * form.round_lanes
    form.total_lanes, form.mask_low, form.mask_high = form.repeats * form.lanes, -1, -1
    form.last_lanes = (form.round_lanes - 1) % form.lanes + 1


def copy_rows(draft: Draft) -> None:
    """Copy in counter mode: `bursts` rows, which have `mask_low` elements in all."""
    call, form = draft.call, draft.form
    if not 0 < call.bursts <= min(call.mask_low, _MAX_BURSTS):
        raise Trap(
            "misuse",
            tr(
                "Copy cannot make {bursts} repeats of {mask_low} elements in all.",
                bursts=call.bursts,
                mask_low=call.mask_low,
            ),
        )
    form.bursts, form.burst_bytes = call.bursts, call.mask_low // call.bursts * draft.dtype.size
    form.dst_block = draft.wrapped("dst_block", 16, "dstStride")
    form.src0_block = draft.wrapped("src0_block", 16, "srcStride")
    form.dst_repeat = draft.wrapped("dst_repeat", 16, "dstRepeatSize")
    form.src0_repeat = draft.wrapped("src0_repeat", 16, "srcRepeatSize")
    form.ub_pitch, form.gm_pitch = form.dst_repeat * BLOCK, form.src0_repeat * BLOCK
    for operand, pitch, traits in (("dst", form.ub_pitch, 0), ("src0", form.gm_pitch, Trait.BURSTS)):
        shape, block = bursts_shape(draft, pitch, traits | Trait.BANKED), getattr(form, f"{operand}_block")
        row_bytes = strided_bytes(form.burst_bytes, DType.UINT8, block)
        draft.place(operand, (form.bursts - 1) * pitch + row_bytes, block=block, **shape)
    move_bursts(draft)


def name_compare_mask(draft: Draft, operand: str, **shape: Any) -> None:
    """The operand has the register's address, and covers no bytes of the UB."""
    setattr(draft.form, operand, start := draft.target.ub_bytes + CMP_MASK_PAST_UB)
    draft.describe(operand, Memory.COMPARE_MASK, start, **shape)


def _copy_compare_mask(draft: Draft) -> None:
    tensor, register = ("src0", "dst") if draft.op is Op.SET_CMP_MASK else ("dst", "src0")
    form = draft.form
    form.bursts, form.burst_bytes = 1, CMP_MASK_BYTES
    form.ub_pitch = form.gm_pitch = BLOCK
    draft.place(tensor, CMP_MASK_BYTES, CMP_MASK_BYTES)
    name_compare_mask(draft, register, length=CMP_MASK_BYTES)
    draft.mark("src0", Trait.BURSTS)
    move_bursts(draft)


def make_atomic(draft: Draft) -> None:
    """For a store, if that mode is on."""
    if draft.state.atomic:
        draft.form.atomic, draft.form.atomic_dtype = draft.state.atomic, draft.state.atomic_dtype
        draft.form.arithmetic = _ATOMIC_ARITHMETIC[draft.form.atomic]


def copy(draft: Draft) -> None:
    op, form = draft.op, draft.form
    if op in (Op.SET_CMP_MASK, Op.GET_CMP_MASK):
        _copy_compare_mask(draft)
        return
    source, target = _ENDS[op]
    stores = target is Memory.GM
    form.pipe, form.absent_from = VECTOR_CORE.routes[source, target], Kinds.CUBE
    if draft.memory("src0" if stores else "dst") is Memory.L1 and op in _ALSO_WITH_L1[draft.target.arch]:
        form.absent_from = Kinds.VECTOR
        draft.keep_call()
    bursts, length, src_gap, dst_gap = burst_parameters(draft)
    if not bursts or not length:
        return
    form.bursts = bursts
    ub_bytes = _lay_out(draft, length, *((dst_gap, src_gap) if stores else (src_gap, dst_gap)))
    far_bytes = (bursts - 1) * form.gm_pitch + form.burst_bytes
    if source is target:
        draft.place("dst", ub_bytes, **bursts_shape(draft, form.ub_pitch))
        draft.place("src0", far_bytes, **bursts_shape(draft, form.gm_pitch, Trait.BURSTS))
        move_bursts(draft)
        return
    form.unit, form.writes_gm = Unit.COPY_OUT if stores else Unit.COPY_IN, stores
    form.gm_bytes, form.gm_high = bursts * form.burst_bytes, far_bytes
    if stores:
        make_atomic(draft)
    near = _padded_bursts(draft) if op is Op.LOAD_PAD else bursts_shape(draft, form.ub_pitch)
    draft.place("src0" if stores else "dst", ub_bytes, **near)
    far = bursts_shape(draft, form.gm_pitch, Trait.BURSTS | Trait.WRITES * stores)
    draft.describe("address", Memory.GM, 0, far_bytes, **far)


def access(draft: Draft) -> None:
    form = draft.form
    if draft.op is Op.CLEAN_CACHE:
        return
    form.unit = Unit.ACCESS
    in_gm, sets = (
        draft.op not in (Op.GET_VALUE, Op.SET_VALUE),
        draft.op not in (Op.GET_VALUE, Op.GET_GM_VALUE),
    )
    if draft.op is Op.UPDATE_GM_VALUE:
        form.atomic = member(Atomic, draft.call.count or -1, marked("atomic mode"))
        form.arithmetic, form.atomic_dtype = _ATOMIC_ARITHMETIC[form.atomic], draft.dtype
        form.mode, form.burst_bytes = BYPASSED, draft.dtype.size
    if in_gm:
        form.gm_high, form.writes_gm = draft.dtype.size, sets
    memory, form.absent_from = (Memory.GM, 0) if in_gm else (Memory.UB, Kinds.CUBE)
    draft.describe("address", memory, 0, draft.dtype.size, traits=Trait.WRITES * sets)
