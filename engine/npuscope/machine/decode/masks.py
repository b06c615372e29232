"""What Huawei's API does with the mask register on the way to an instruction, and what it leaves there.

The A2's calls go through the register. The 950's are loops on registers, which mostly leave it alone.
"""

from npuscope.machine.call import Option, Span
from npuscope.machine.decode.draft import ALL_LANES, Draft, MaskState, member
from npuscope.machine.decode.spans import first_lanes, mask_argument
from npuscope.machine.frontend import Trap
from npuscope.machine.isa import BLOCK, REPEAT, Arch, Family, MaskMode, Op
from npuscope.support.integers import ceil_div, signed_word
from npuscope.support.translation import tr

_NORMAL = MaskState(counter_mode=False, bits=ALL_LANES)
_COUNT_BITS = 0xFFFFFFFF
_EVERY_OTHER, _EVERY_FOURTH = ALL_LANES // 3, ALL_LANES // 15
_MASKED = (
    *(Family.UNARY, Family.BINARY, Family.WITH_SCALAR, Family.FILL, Family.CAST, Family.MATH),
    *(Family.COMPARE, Family.SELECT, Family.GATHER, Family.PARTIAL_REDUCE, Family.REDUCE),
)
_BUILT_ON_BIT_MASKS = (Op.GATHER, Op.CREATE_VEC_INDEX, Op.REDUCE_MAX, Op.REDUCE_MIN)
"""The A2's count forms that loop over the mask form, and so never enter counter mode."""


def apply_masks(draft: Draft) -> MaskState | None:
    """Rewrite a call as the instruction that it comes to. Returns the register after it, if that changes."""
    op, on_a2 = draft.op, draft.target.arch is Arch.A2
    if op is Op.SET_VECTOR_MASK:
        return _set_vector_mask(draft)
    if op in (Op.BRCB, Op.GATHER_MASK) and draft.has(Option.KEEP_MASK):
        _as_intrinsic(draft)
        return None
    if op is Op.RESET_MASK or (op is Op.BRCB and on_a2):
        return _in_same_mode(draft, ALL_LANES)
    if op is Op.GATHER_MASK:
        return _after_gather_mask(draft)
    if op in (Op.BROADCAST, Op.SORT) and on_a2:
        return _NORMAL
    if op.family not in _MASKED or draft.call.span not in (Span.COUNT, Span.LANES, Span.BITS):
        return None
    if draft.call.span == Span.COUNT:
        return _count_form(draft)
    after = _mask_form_on_a2(draft) if on_a2 else _mask_form_on_950(draft)
    if op is Op.COPY and draft.state.counter_mode:
        _copy_by_count(draft)
    return after


def _in_same_mode(draft: Draft, bits: int) -> MaskState:
    return MaskState(bool(draft.state.counter_mode), bits)


def _lanes(draft: Draft) -> int:
    return REPEAT // draft.dtype.size


def _drop_keep_mask(draft: Draft) -> None:
    draft.call.options &= ~Option.KEEP_MASK
    draft.form.options &= ~Option.KEEP_MASK


def _give_bits(draft: Draft, bits: int) -> None:
    draft.call.span = draft.form.span = Span.BITS
    draft.call.mask_low, draft.call.mask_high = signed_word(bits), signed_word(bits >> 64)


def _as_intrinsic(draft: Draft) -> None:
    """The bare instruction leaves the register alone. In counter mode, GatherMask reads its count there."""
    _drop_keep_mask(draft)
    if draft.op is Op.GATHER_MASK and draft.state.counter_mode:
        draft.call.count = draft.call.mask_low & _COUNT_BITS
        draft.call.options = draft.form.options = draft.call.options | Option.REDUCE_MODE


def _set_vector_mask(draft: Draft) -> MaskState:
    call = draft.call
    if call.span != Span.LANES:
        return mask_argument(draft)
    if member(MaskMode, call.mode, "MaskMode") is MaskMode.COUNTER:
        return _in_same_mode(draft, call.mask_low & _COUNT_BITS)
    fills_repeat = call.mask_low == REPEAT * 8 // draft.dtype.bits != 64
    return _in_same_mode(draft, ALL_LANES if fills_repeat else first_lanes(call.mask_low))


def _after_gather_mask(draft: Draft) -> MaskState | None:
    pattern, size = draft.call.mode, draft.dtype.size
    if draft.target.arch is Arch.A2:
        return MaskState(counter_mode=False, bits=draft.call.count & _COUNT_BITS)
    if not 1 <= pattern <= 6 or size == 1:
        return None
    bits = _EVERY_OTHER << (pattern - 1) if pattern <= 2 else _EVERY_FOURTH << (pattern - 3)
    return _in_same_mode(draft, bits & first_lanes(_lanes(draft)))


def _count_form(draft: Draft) -> MaskState | None:
    op, call, on_a2 = draft.op, draft.call, draft.target.arch is Arch.A2
    has_switch = op is Op.REDUCE_SUM or (op.family is Family.WITH_SCALAR and op is not Op.AXPY)
    if on_a2 and has_switch and draft.has(Option.KEEP_MASK):
        _under_kernels_mask(draft)
        return None
    _drop_keep_mask(draft)
    if not on_a2 or op.family is Family.COMPARE or (op.family is Family.REDUCE and not call.count):
        return None
    if op not in _BUILT_ON_BIT_MASKS:
        return _NORMAL
    bits = _left_by_loop(draft)
    if bits is None:
        return None
    _require_normal_mode(draft)
    return _in_same_mode(draft, bits)


def _under_kernels_mask(draft: Draft) -> None:
    """With `isSetMask=false` the count is a dummy, and the call is one contiguous repeat."""
    call = draft.call
    if draft.op is Op.REDUCE_SUM:
        if not call.count:
            return
        if draft.state.counter_mode:
            call.count = call.mask_low & _COUNT_BITS
            return
    call.span = draft.form.span = Span.BITS
    call.repeats = call.dst_block = call.src0_block = 1
    call.dst_repeat = call.src0_repeat = REPEAT // BLOCK


def _left_by_loop(draft: Draft) -> int | None:
    """The mask of the last instruction of a count form that is a loop."""
    count, lanes = draft.call.count, _lanes(draft)
    repeats, tail = divmod(count, lanes)
    if count <= 0:
        return None
    if draft.op is Op.GATHER:
        if repeats > 255:
            message = tr(
                "Gather keeps its {repeats} whole repeats in 8 bits, so the {chip} leaves most "
                "of these {count} elements out. Gather at most {lanes} at a time.",
                repeats=repeats,
                chip=draft.target.name,
                count=count,
                lanes=255 * lanes,
            )
            draft.remark("truncated", "error", "repeats", message)
        return first_lanes(tail or lanes)
    if draft.op is Op.CREATE_VEC_INDEX:
        return first_lanes(tail or lanes) if count > lanes else _left_by_first_repeat(count, lanes)
    if count <= lanes:
        return first_lanes(count)
    return first_lanes(2) if tail else _left_by_extremes(draft, repeats, first_lanes(lanes))


def _left_by_first_repeat(count: int, lanes: int) -> int | None:
    """CreateVecIndex writes one block from the scalar pipe, and adds to it for each of the others."""
    per_block = lanes // 8
    return first_lanes(count % per_block or per_block) if count > per_block else None


def _left_by_extremes(draft: Draft, repeats: int, first_mask: int) -> int:
    """ReduceMax and ReduceMin end by going over every other lane of their values and indices."""
    if repeats == 1:
        return first_mask
    pairs = ceil_div(2 * repeats, _lanes(draft))
    last = repeats if pairs == 1 and draft.has(Option.WITH_INDEX) else pairs
    return _EVERY_OTHER & first_lanes(2 * last)


def _require_normal_mode(draft: Draft) -> None:
    if draft.state.counter_mode:
        message = tr(
            "On the {chip}, {op} sets masks of one bit a lane, which counter mode takes for "
            "counts. Call SetMaskNorm before it.",
            chip=draft.target.name,
            op=draft.op.label,
        )
        draft.remark("misuse", "error", "counter mode", message)


def _mask_form_on_a2(draft: Draft) -> MaskState | None:
    op, call = draft.op, draft.call
    if draft.has(Option.KEEP_MASK):
        return None
    if op.family is Family.COMPARE and not draft.has(Option.CMP_MASK):
        # It neither reads its mask nor stores it, so its own repeats count.
        draft.state.counter_mode = 0
        return None
    if call.span == Span.LANES and draft.state.counter_mode:
        _length_in_counter_mode(draft)
    after, lanes = mask_argument(draft), _lanes(draft)
    if op is Op.CREATE_VEC_INDEX and call.repeats <= 1:
        bits = _left_by_first_repeat(call.mask_low, lanes) if call.span == Span.LANES else None
        return None if bits is None else _in_same_mode(draft, bits)
    if op.family is not Family.REDUCE:
        return after
    if not after.bits:
        return None
    if call.repeats <= 1:
        return after
    _require_normal_mode(draft)
    if op is not Op.REDUCE_SUM:
        return _in_same_mode(draft, _left_by_extremes(draft, call.repeats, after.bits))
    sums = ceil_div(call.repeats, lanes)
    return MaskState(counter_mode=False, bits=call.repeats if sums == 1 else first_lanes(sums))


def _length_in_counter_mode(draft: Draft) -> None:
    length = draft.call.mask_low
    bits = first_lanes(length)
    message = tr(
        "On the {chip}, {op} stores the mask {length} as that many bits, which counter mode "
        "takes for {bits:,} elements. Call SetMaskNorm first, or give the count as the array "
        "{{{length}, 0}}.",
        chip=draft.target.name,
        op=draft.op.label,
        length=length,
        bits=bits & _COUNT_BITS,
    )
    if bits > draft.target.ub_bytes:
        raise Trap("out-of-bounds", message)
    if bits != length:
        draft.remark("misuse", "error", "counter mode", message)
    _give_bits(draft, bits)


def _mask_form_on_950(draft: Draft) -> MaskState | None:
    compares_tensors = draft.op is Op.COMPARE and not draft.has(Option.CMP_MASK)
    if compares_tensors and draft.call.span == Span.LANES and draft.has(Option.KEEP_MASK):
        # It takes an integer mask at its word, whatever isSetMask says.
        draft.call.mask_low = draft.call.count
        _drop_keep_mask(draft)
    stores = draft.call.span == Span.BITS or draft.op is Op.GATHER
    if draft.state.counter_mode:
        stores = draft.call.span == Span.BITS and draft.op.family in (Family.SELECT, Family.PARTIAL_REDUCE)
    return mask_argument(draft) if stores and not draft.has(Option.KEEP_MASK) else None


def _copy_by_count(draft: Draft) -> None:
    """Unlike any other call, Copy in counter mode makes all its repeats, each of the counted elements."""
    call, count = draft.call, mask_argument(draft).bits & _COUNT_BITS
    call.repeats = rows = draft.wrapped("repeats", 8, "repeatTime")
    if count <= min(_lanes(draft), 128) or not rows:
        draft.state.counter_mode = 0
        _give_bits(draft, first_lanes(count))
    elif rows == 1:
        call.dst_repeat, call.src0_repeat = 8 * call.dst_block, 8 * call.src0_block
    else:
        call.bursts = rows
        _give_bits(draft, rows * count)
