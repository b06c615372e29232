"""Reductions of each repeat, block or pair, and of a whole tensor or register."""

import math
import struct

from npuscope.dtypes import DType
from npuscope.machine.call import Option, Span
from npuscope.machine.decode.draft import Draft, member, round_up
from npuscope.machine.decode.spans import IN_LANES, cover, name_register, place_lanes, place_strided
from npuscope.machine.isa import BLOCK, REPEAT, Arch, Op, ReduceOrder, Saturation
from npuscope.machine.state import Unit
from npuscope.machine.views import Role, Trait
from npuscope.support.integers import ceil_div, signed_word

_ENDINGS = {"REDUCE_SUM": Op.ADD, "REDUCE_MAX": Op.MAX, "REDUCE_MIN": Op.MIN}
_ARITHMETIC = {op: combine for op in Op for ending, combine in _ENDINGS.items() if op.name.endswith(ending)}
_WHOLE_EXTREMES = (Op.WHOLE_REDUCE_MAX, Op.WHOLE_REDUCE_MIN)
_BLOCKWISE = (Op.BLOCK_REDUCE_SUM, Op.BLOCK_REDUCE_MAX, Op.BLOCK_REDUCE_MIN)
SUMMED_AS = {DType.INT16: DType.INT32, DType.UINT16: DType.UINT32}
_LANEWISE_REPEATS = 4
_PAIRS = {
    ReduceOrder.ORDER_VALUE_INDEX: Trait.PAIRS,
    ReduceOrder.ORDER_INDEX_VALUE: Trait.PAIRS | Trait.INDEX_FIRST,
}


def _saturates(draft: Draft) -> bool:
    return (
        draft.saturates(Saturation.FLOATS)
        and draft.dtype is DType.FLOAT16
        and _ARITHMETIC[draft.op] is Op.ADD
    )


def partial_reduce(draft: Draft) -> None:
    op, form = draft.op, draft.form
    form.write_as = SUMMED_AS.get(draft.dtype, draft.dtype) if op is Op.WHOLE_REDUCE_SUM else draft.dtype
    size = form.write_as.size
    form.arithmetic, form.saturate = _ARITHMETIC[op], _saturates(draft)
    cover(draft, draft.dtype, Unit.PARTIAL_REDUCE)
    place_lanes(draft, "src0", draft.dtype, repeat_bits=16)
    form.mode = order = (
        member(ReduceOrder, form.mode, "ReduceOrder")
        if op in _WHOLE_EXTREMES
        else ReduceOrder.ORDER_ONLY_VALUE
    )
    results = form.lanes // 2 if op is Op.PAIR_REDUCE_SUM else 8 if op in _BLOCKWISE else 1
    result_bytes = {ReduceOrder.ORDER_ONLY_VALUE: size, ReduceOrder.ORDER_ONLY_INDEX: 4}.get(order, 2 * size)
    form.round_lanes, form.burst_bytes = form.lanes // results, results * result_bytes
    form.dst_repeat = 1 if draft.call.span == Span.COUNT else draft.wrapped("dst_repeat", 16, "dstRepStride")
    form.ub_pitch = form.dst_repeat * form.burst_bytes
    if form.repeats:
        # On the A2 a group of lanes that is wholly masked leaves its result alone.
        traits = _PAIRS.get(order, 0) | Trait.MASKED * (draft.target.arch is Arch.A2)
        shape = {"rounds": form.repeats, "pitch": form.ub_pitch, "lanes": results, "bits": 8 * result_bytes}
        dtype = DType.UINT32 if order is ReduceOrder.ORDER_ONLY_INDEX else form.write_as
        nbytes = (form.repeats - 1) * form.ub_pitch + form.burst_bytes
        draft.place("dst", nbytes, min(form.burst_bytes, 32), traits=traits, dtype=dtype, **shape)


def result_of_no_lanes(dtype: DType, arithmetic: Op) -> int:
    """As the bits of a lane."""
    if dtype.is_float:
        return int(struct.unpack("q", struct.pack("d", -math.inf if arithmetic is Op.MAX else math.inf))[0])
    lowest = -(1 << (dtype.bits - 1)) if dtype.is_signed else 0
    return signed_word(lowest if arithmetic is Op.MAX else lowest + (1 << dtype.bits) - 1)


def reduce(draft: Draft) -> None:
    call, form, dtype, on_a2 = draft.call, draft.form, draft.dtype, draft.target.arch is Arch.A2
    form.arithmetic = _ARITHMETIC[draft.op]
    cover(draft, dtype, Unit.REDUCE, repeat_bits=31)
    if call.span == Span.PREDICATE:
        name_register(draft, "dst")
        name_register(draft, "src0")
        form.accepts, form.round_lanes = result_of_no_lanes(dtype, form.arithmetic), form.lanes
        return
    form.saturate = _saturates(draft)
    counted, sums = call.span == Span.COUNT, form.arithmetic is Op.ADD
    stride = 8 if counted else draft.wrapped("src0_repeat", 16, "srcRepStride")
    place_strided(draft, "src0", dtype, 1, stride, IN_LANES)
    if not form.repeats:
        return
    if sums:
        form.options &= ~Option.WITH_INDEX
    traits, nbytes = (Trait.PAIRS, 2 * dtype.size) if form.options & Option.WITH_INDEX else (0, dtype.size)
    draft.place("dst", nbytes, dtype.size, traits=traits, bits=8 * nbytes)
    form.dense = sums and counted and not on_a2 and 1 < form.repeats <= _LANEWISE_REPEATS
    accumulates = sums and on_a2 and (counted or (draft.has(Option.KEEP_MASK) and form.repeats == 1))
    form.blocks_scalar = accumulates or draft.has(Option.WAITS)
    if sums and not (form.dense or accumulates or (not on_a2 and form.repeats == 1)):
        _place_work(draft, form.repeats * dtype.size)
    elif on_a2 and not sums:
        _place_work_of_extremes(draft, max(call.count // form.lanes, 1) if counted else form.repeats)


def waits_for_result(draft: Draft) -> bool:
    """Whether Huawei's code for a decoded call reads the result on the scalar pipe."""
    form, counted = draft.form, draft.form.span == Span.COUNT
    if form.unit != Unit.REDUCE or draft.has(Option.LIBRARY):
        return False
    if draft.target.arch is not Arch.A2:
        return form.arithmetic is Op.ADD and counted and draft.dtype.is_float
    if form.arithmetic is Op.ADD:
        return bool(counted or form.repeats <= form.lanes)
    return bool(form.repeats > 1 or not draft.has(Option.WITH_INDEX))


def _place_work(draft: Draft, nbytes: int) -> None:
    draft.place("src1", nbytes, role=Role.WORK, traits=Trait.WRITES | Trait.SPOILS)


def _place_work_of_extremes(draft: Draft, repeats: int) -> None:
    """Each round leaves a value and an index a repeat. For the final index, all rounds are kept."""
    pair = 2 * draft.dtype.size
    first = nbytes = round_up(repeats * pair)
    while repeats > 1 and draft.has(Option.WITH_INDEX):
        repeats = ceil_div(repeats * pair, REPEAT)
        nbytes += round_up(repeats * pair)
    # Saved runs may have had room for the first round only.
    room = (draft.target.ub_bytes - draft.call.src1) // BLOCK * BLOCK
    _place_work(draft, max(first, min(nbytes, room)))
