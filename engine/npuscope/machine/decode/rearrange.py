"""Gather, GatherMask, Brcb, the transposes, Broadcast and sorting."""

from typing import Any

from npuscope.dtypes import DType
from npuscope.machine.architecture import Pipe
from npuscope.machine.call import Option, Span
from npuscope.machine.decode.draft import Draft
from npuscope.machine.decode.spans import IN_LANES, cover, cover_count, place_strided, strided_bytes
from npuscope.machine.frontend import Trap
from npuscope.machine.isa import BLOCK, PAIR, REPEAT, Op
from npuscope.machine.state import Unit
from npuscope.machine.views import Role, Trait
from npuscope.support.integers import ceil_div
from npuscope.support.translation import tr

_MAX_GATHER_PASSES = 1 << 22


def gather(draft: Draft) -> None:
    call, form, dtype = draft.call, draft.form, draft.dtype
    form.read_as = form.write_as = dtype.unsigned
    cover(draft, dtype, Unit.LANES)
    dst_repeat = 8 if call.span == Span.COUNT else draft.wrapped("dst_repeat", 16, "dstRepStride")
    place_strided(draft, "dst", dtype, 1, dst_repeat, IN_LANES)
    place_strided(draft, "src1", DType.UINT32, 1, form.lanes * 4 // BLOCK, IN_LANES)
    draft.mark("src1", role=Role.OFFSETS)
    if form.repeats:
        _place_table(draft, call.src0 + draft.wrapped("length", 32, "srcBaseAddr"), dtype.size)


def _place_table(draft: Draft, start: int, unit: int) -> None:
    """How far the offsets reach is known only row by row."""
    draft.place("src0", max(draft.target.ub_bytes - start, unit), unit, start, per_value=1)


def gather_blocks(draft: Draft) -> None:
    """A Gather in which the `round_lanes` lanes of a block share an offset."""
    form, dtype = draft.form, draft.dtype
    form.read_as = form.write_as = dtype.unsigned
    form.pipe, form.arithmetic = Pipe.VECTOR, Op.GATHER
    form.lanes, form.round_lanes = REPEAT // dtype.size, BLOCK // dtype.size
    cover_count(draft, draft.wrapped("repeats", 8, "repeatTime") * form.lanes)
    if not form.repeats:
        return
    form.unit, form.src1_block, form.src1_repeat = Unit.LANES, 1, 1
    block = draft.wrapped("dst_block", 8, "dstBlkStride") or 1
    place_strided(draft, "dst", dtype, block, draft.wrapped("dst_repeat", 16, "dstRepStride"), IN_LANES)
    draft.place(
        "src1", form.repeats * BLOCK, dtype=DType.UINT32, role=Role.OFFSETS, rounds=form.repeats, lanes=8
    )
    _place_table(draft, draft.call.src0, BLOCK)


def gather_mask(draft: Draft) -> None:
    call, form, dtype = draft.call, draft.form, draft.dtype
    if not 0 <= call.mode <= 7:
        raise Trap("misuse", tr("GatherMask has the built-in patterns 1 to 7, not {mode}.", mode=call.mode))
    form.pipe, form.lanes = Pipe.VECTOR, REPEAT // dtype.size
    mask = draft.wrapped("count", 32, "mask")
    form.round_lanes = mask if draft.has(Option.REDUCE_MODE) else form.lanes
    form.rounds = draft.wrapped("repeats", 16, "repeatTimes")
    form.src0_block = draft.wrapped("src0_block", 8, "src0BlockStride")
    form.src0_repeat = draft.wrapped("src0_repeat", 16, "src0RepeatStride")
    form.src1_repeat = draft.wrapped("src1_repeat", 8, "src1RepeatStride")
    cover_count(draft, form.round_lanes)
    form.repeats, form.active_lanes, form.total_lanes = (
        form.rounds * per_round for per_round in (form.repeats, form.active_lanes, form.total_lanes)
    )
    if not form.repeats:
        # Even with nothing to look at, the call reports a count.
        form.unit, form.rounds = Unit.GATHER_MASK, 0
        return
    if form.repeats > _MAX_GATHER_PASSES:
        raise Trap(
            "out-of-bounds",
            tr("GatherMask covers {repeats} repeats, far more than a UB holds.", repeats=form.repeats),
        )
    form.unit = Unit.GATHER_MASK

    def place_rounds(operand: str, stride: int, span: int, **shape: Any) -> None:
        shape |= {"rounds": form.rounds, "pitch": stride * BLOCK, "lanes": form.round_lanes}
        draft.place(operand, (form.rounds - 1) * stride * BLOCK + span, **shape)

    span = strided_bytes(form.round_lanes, dtype, form.src0_block)
    place_rounds("src0", form.src0_repeat, span, traits=Trait.LANEWISE, block=form.src0_block)
    if call.mode == 0:
        span = ceil_div(form.round_lanes, 8)
        place_rounds("src1", form.src1_repeat, span, traits=Trait.LANEWISE | Trait.PACKED, role=Role.PATTERN)
    # How much is written is known only row by row.
    room = max(draft.target.ub_bytes - call.dst, dtype.size)
    draft.place("dst", min(form.active_lanes * dtype.size, room), per_value=dtype.size)


def _place_listed(draft: Draft, operand: str, blocks: tuple[int, ...]) -> None:
    form = draft.form
    stride = draft.wrapped(f"{operand}_repeat", 16, f"{operand}RepStride")
    setattr(form, f"{operand}_repeat", stride)
    # With a single repeat the stride is applied once before it.
    first, last = (1, 1) if form.rounds == 1 else (0, form.rounds - 1)
    width = min(BLOCK, 16 * draft.dtype.size)
    for block in blocks:
        draft.place(operand, width, width, start=block + last * stride * BLOCK)
    start = min(blocks) + first * stride * BLOCK
    shape = {"rounds": form.rounds, "pitch": stride * BLOCK, "length": 16 * width}
    nbytes = max(blocks) + last * stride * BLOCK + width - start
    draft.place(operand, nbytes, width, start=start, traits=Trait.LISTED | Trait.UNBOUNDED, **shape)


def shuffle(draft: Draft) -> None:
    form, size = draft.form, draft.dtype.size
    form.pipe, form.lanes = Pipe.VECTOR, REPEAT // size
    form.rounds = 1 if draft.op is Op.TRANSPOSE else draft.wrapped("repeats", 8, "repeatTime")
    cover_count(draft, form.rounds * form.lanes * (1 if draft.op is Op.BRCB else 2))
    if not form.rounds:
        return
    form.unit = Unit.SHUFFLE
    if draft.op is Op.BRCB:
        block = draft.wrapped("dst_block", 16, "dstBlkStride")
        repeat = draft.wrapped("dst_repeat", 16, "dstRepStride")
        place_strided(draft, "dst", draft.dtype, block, repeat)
        draft.place("src0", 8 * form.rounds * size, traits=Trait.SPREADS, rounds=8 * form.rounds, lanes=1)
    elif draft.op is Op.TRANSPOSE:
        for operand in ("dst", "src0"):
            place_strided(draft, operand, draft.dtype, 1, 8)
    else:
        _place_listed(draft, "dst", draft.addresses[:16])
        _place_listed(draft, "src0", draft.addresses[16:])


def whole_tensor(draft: Draft) -> None:
    """`rounds` are Broadcast's copies of a row, or the sorted groups; each has `round_lanes` elements."""
    call, form, size = draft.call, draft.form, draft.dtype.size
    if min(call.count, call.length, call.bursts, call.repeats) < 0:
        raise Trap("out-of-bounds", tr("{op} was given a negative length.", op=draft.op.label))
    form.pipe, form.lanes = Pipe.VECTOR, REPEAT // size
    pairs = {"traits": Trait.PAIRS, "bits": 8 * PAIR}
    operands: dict[str, tuple[int, Any]]
    if draft.op is Op.BROADCAST:
        elements = call.bursts * call.repeats * call.length
        rows = {"traits": Trait.SPREADS, "rounds": call.bursts, "lanes": call.length}
        operands = {"dst": (elements * size, {}), "src0": (call.bursts * call.length * size, rows)}
        form.rounds, form.round_lanes = call.repeats, call.length
    elif draft.op is Op.MRG_SORT:
        elements = call.count + call.length
        counts = {"dst": elements, "src0": call.count, "src1": call.length}
        operands = {operand: (count * PAIR, pairs) for operand, count in counts.items()}
    else:
        elements = call.count
        operands = {
            "dst": (elements * PAIR, pairs),
            "src0": (elements * size, {}),
            "src1": (elements * 4, {"role": Role.INDICES, "dtype": DType.UINT32}),
        }
        form.round_lanes = min(32, elements) if draft.op is Op.SORT32 else elements
        form.rounds = ceil_div(elements, max(form.round_lanes, 1))
    if elements:
        for operand, (nbytes, shape) in operands.items():
            alignment = PAIR if draft.op is Op.MRG_SORT and operand != "dst" else BLOCK
            draft.place(operand, nbytes, alignment, **shape)
        form.unit = Unit.REARRANGE
    # The chip merges up to four lists in one pass, so a list that joins later costs only its own length.
    cover_count(draft, call.length if draft.op is Op.MRG_SORT and draft.has(Option.CONTINUED) else elements)
