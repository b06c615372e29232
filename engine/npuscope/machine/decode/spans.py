"""Which lanes a vector call covers: the count, mask and bitwise forms, mask state and strides."""

from typing import Any

from npuscope.dtypes import DType
from npuscope.machine.architecture import Memory, Pipe
from npuscope.machine.call import NO_MASK, Option, Span
from npuscope.machine.decode.draft import ALL_LANES, Draft, MaskState
from npuscope.machine.frontend import Trap
from npuscope.machine.isa import BLOCK, REGISTERS, REPEAT, Family
from npuscope.machine.state import Unit
from npuscope.machine.views import Role, Trait
from npuscope.support.integers import ceil_div, signed_word
from npuscope.support.translation import marked, tr

_MAX_REPEATS = 1 << 16
_WORD = (1 << 64) - 1
IN_LANES = Trait.LANEWISE | Trait.MASKED


def first_lanes(count: int) -> int:
    """The mask that enables so many lanes."""
    return (1 << min(count & _WORD, 128)) - 1


def mask_argument(draft: Draft) -> MaskState:
    """The mask that a call in a mask form works under."""
    call, counter_mode = draft.call, bool(draft.state.counter_mode)
    low, high = call.mask_low & _WORD, call.mask_high & _WORD
    if call.span == Span.LANES and not draft.has(Option.KEEP_MASK):
        return MaskState(counter_mode, low if counter_mode else first_lanes(low))
    return MaskState(counter_mode, low | high << 64)


def cover_count(draft: Draft, count: int) -> None:
    form = draft.form
    form.repeats = ceil_div(count, form.lanes)
    form.last_lanes = count - (form.repeats - 1) * form.lanes if count else 0
    form.mask_low = form.mask_high = -1
    form.active_lanes, form.total_lanes = count, form.repeats * form.lanes


def cover_masked(draft: Draft, bits: int, repeats: int) -> None:
    form = draft.form
    full = (1 << min(form.lanes, 128)) - 1
    bits &= full
    cover_count(draft, repeats * form.lanes if bits else 0)
    if bits != full:
        form.mask_low, form.mask_high = signed_word(bits), signed_word(bits >> 64)
        # With 256 lanes the upper half repeats the mask's high word.
        per_repeat = bits.bit_count() + (2 * (bits >> 64).bit_count() if form.lanes > 128 else 0)
        form.active_lanes = form.repeats * per_repeat


def cover(draft: Draft, widest: DType, unit: Unit, repeat_bits: int = 8) -> None:
    """Work out repeats and lanes. In the count form every operand is contiguous."""
    call, form = draft.call, draft.form
    form.pipe, form.lanes = Pipe.VECTOR, REPEAT // widest.size
    if call.span == Span.PREDICATE:
        cover_register(draft, widest, Unit.REGISTER_LANES if unit is Unit.LANES else Unit.REGISTER_REDUCE)
        return
    if call.span == Span.COUNT:
        if call.count < 0:
            raise Trap(
                "out-of-bounds",
                tr("{op} was given the negative count {count}.", op=draft.op.label, count=call.count),
            )
        cover_count(draft, draft.wrapped("count", 32, "count"))
    elif call.span in (Span.LANES, Span.BITS):
        mask = mask_argument(draft)
        if mask.counter_mode:
            cover_count(draft, mask.bits & 0xFFFFFFFF)
        else:
            repeats = draft.wrapped("repeats", repeat_bits, "repeatTime", marked("; use the count form"))
            cover_masked(draft, mask.bits, repeats)
    else:
        raise Trap("misuse", tr("{op} takes a count or a mask.", op=draft.op.label))
    if form.repeats > _MAX_REPEATS:
        message = tr(
            "{op} covers {repeats} repeats, far more than a UB holds.",
            op=draft.op.label,
            repeats=form.repeats,
        )
        if call.span != Span.COUNT and draft.state.counter_mode:
            message += tr(
                " In counter mode the mask is a count: set it by SetVectorMask with MaskMode::COUNTER."
            )
        raise Trap("out-of-bounds", message)
    form.unit = unit if form.repeats else Unit.NONE


def cover_register(draft: Draft, widest: DType, unit: Unit) -> None:
    form = draft.form
    form.pipe, form.unit, form.mask_dtype = Pipe.VECTOR, unit, widest.unsigned
    form.lanes = form.last_lanes = form.total_lanes = REPEAT // widest.size
    form.repeats, form.mask_low, form.mask_high = 1, -1, -1
    form.layout = draft.call.count % (widest.size // min(widest.size, form.dtype.size, form.src_dtype.size))
    if draft.call.src2 != NO_MASK:
        name_register(draft, "src2", Trait.PACKED, role=Role.PREDICATE)


def name_register(draft: Draft, operand: str, traits: int = 0, **shape: Any) -> None:
    """A mask register is PACKED, but keeps each of its bits in a byte."""
    number = getattr(draft.call, operand)
    if not 0 <= number < REGISTERS:
        raise Trap(
            "misuse", tr("A vector function may name at most {registers} registers.", registers=REGISTERS)
        )
    setattr(draft.form, operand, number)
    traits |= Trait.MERGES * (operand == "dst" and draft.has(Option.MERGE))
    shape = {"length": REPEAT, "bits": 8 if traits & Trait.PACKED else 0} | shape
    draft.describe(operand, Memory.REGISTERS, number, traits=traits, **shape)


def _reach(draft: Draft) -> int:
    """Lanes of a repeat up to its last active one."""
    form = draft.form
    bits = (form.mask_low & _WORD) | (form.mask_high & _WORD) << 64
    if bits == ALL_LANES:
        return int(form.lanes)
    return int(bits.bit_length() + (128 if form.lanes > 128 and bits >> 64 else 0))


def strided_bytes(lanes: int, dtype: DType, block_stride: int) -> int:
    """From the start of a repeat to the end of its first `lanes` lanes."""
    nbytes = ceil_div(lanes * dtype.bits, 8)
    blocks = ceil_div(nbytes, BLOCK)
    return max(nbytes + (blocks - 1) * (block_stride - 1) * BLOCK, min(nbytes, BLOCK))


def place_lanes(draft: Draft, operand: str, dtype: DType, block_bits: int = 16, repeat_bits: int = 8) -> None:
    """Give an operand its strides and its place. The bits are the widths of the stride fields."""
    form = draft.form
    if draft.call.span == Span.PREDICATE:
        width = REPEAT // form.lanes
        name_register(draft, operand, dtype=dtype, bits=8 * width, lead=form.layout * dtype.size % width)
        return
    if draft.call.span == Span.COUNT:
        block, repeat = 1, form.lanes * dtype.bits // (8 * BLOCK)
    else:
        block = draft.wrapped(f"{operand}_block", block_bits, f"{operand}BlkStride")
        repeat = draft.wrapped(f"{operand}_repeat", repeat_bits, f"{operand}RepStride")
    # A library call's estimate covers its bank conflicts.
    banked = Trait.BANKED * (draft.op.family is not Family.MATH)
    place_strided(draft, operand, dtype, block, repeat, IN_LANES | banked)


def place_strided(draft: Draft, operand: str, dtype: DType, block: int, repeat: int, traits: int = 0) -> None:
    form = draft.form
    setattr(form, f"{operand}_block", block)
    setattr(form, f"{operand}_repeat", repeat)
    if not form.repeats:
        return
    lanes, pitch = _reach(draft), repeat * BLOCK
    extent = (form.repeats - 1) * pitch + strided_bytes(min(lanes, form.last_lanes), dtype, block)
    if form.repeats > 1:
        # Repeats may overlap, so a whole one can reach past a short last one.
        extent = max(extent, (form.repeats - 2) * pitch + strided_bytes(lanes, dtype, block))
    shape = {"rounds": form.repeats, "pitch": pitch, "lanes": form.lanes, "block": block}
    draft.place(operand, extent, traits=traits, dtype=dtype, **shape)


def packed_bits(draft: Draft, shared: bool = False) -> dict[str, Any]:
    """The shape of an operand with a bit for each lane. All repeats have the same bits, if `shared`."""
    form = draft.form
    shape = {"rounds": form.repeats, "lanes": form.lanes, "pitch": 0 if shared else form.lanes // 8}
    return shape | {"traits": Trait.PACKED | Trait.LANEWISE}


def is_contiguous(draft: Draft, operand: str) -> bool:
    return draft.views[operand].is_one_stretch and draft.form.mask_low & draft.form.mask_high == -1


def overlaps_dst(draft: Draft, operand: str) -> bool:
    return draft.views[operand].meets(draft.views["dst"])


def join_repeats(draft: Draft) -> None:
    """Let repeats run as one stretch where that changes no result."""
    form, target = draft.form, draft.views["dst"]
    form.dense = form.unit == Unit.LANES
    for name, view in draft.views.items():
        if form.dense and view.traits & Trait.MASKED:
            in_place = view.start == target.start and view.bits == target.bits
            form.dense = is_contiguous(draft, name) and (in_place or not view.meets(target))
