"""A trace's forms, stored as the Ascend C calls that they came from.

A form is the machine's own business, and native code trusts every field of it. So a file holds none: opening
one decodes its calls again. That checks them by the same rules as a kernel's, and fills in whatever fields
a later release has added.
"""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.call import KEY_FIELDS, Option, Span
from npuscope.machine.decode import decode
from npuscope.machine.decode.draft import Draft, round_up
from npuscope.machine.frontend import Target, Trap
from npuscope.machine.isa import BLOCK, FLAG_IDS, OPS, PAIR, Arch, Atomic, Family, Op, Pipe, event
from npuscope.machine.state import STATE_BYTES, Unit
from npuscope.machine.trace import FORM, FORM_FIELDS
from npuscope.output.saved.fields import Damaged, require

_AS_IN_FORM = (
    *("site", "op", "dtype", "src_dtype", "mode", "options", "span", "dst", "src0", "src1", "src2"),
    *("repeats", "mask_low", "mask_high", "bursts", "body"),
    *("dst_block", "src0_block", "src1_block", "dst_repeat", "src0_repeat", "src1_repeat"),
    *("atomic", "atomic_dtype", "saturate", "queue_calls", "buffer_inits", "state_writes"),
)
_WORKED_OUT = (
    *("count", "length", "src_gap", "dst_gap", "left_pad", "right_pad"),
    *("counter_mode", "in_function"),
)
STORED_CALL = np.dtype([(name, np.int64) for name in (*_AS_IN_FORM, *_WORKED_OUT)])
"""The fields of `machine/call.py`, with the machine's state spelt out. These columns are the format."""

_Call = dict[str, int]
_WORD = (1 << 64) - 1


def calls_of(forms: NDArray[Any]) -> NDArray[Any]:
    """For each form, a call that decodes to it."""
    named = (SimpleNamespace(**dict(zip(FORM_FIELDS, form.item(), strict=True))) for form in forms)
    return np.fromiter((tuple(_call_of(form).values()) for form in named), STORED_CALL, len(forms))


def _call_of(form: SimpleNamespace) -> _Call:
    call = {name: getattr(form, name) for name in _AS_IN_FORM} | dict.fromkeys(_WORKED_OUT, 0)
    call["dst_gap"] = form.scratch_room
    family, size = OPS[form.op].family, DType(form.dtype).size
    call["in_function"] = form.unit >= Unit.FUNCTION or form.span == Span.PREDICATE
    if family is Family.SYNC:
        return call | _sync(form)
    if call["in_function"]:
        return call | {"count": form.layout}
    if family is Family.COPY:
        return call | _copy(form, size)
    if family in (Family.GATHER_MASK, Family.SHUFFLE):
        return call | {"repeats": form.rounds, "count": form.round_lanes}
    if form.op == Op.BROADCAST:
        rows = form.src0_bytes // max(form.round_lanes * size, 1)
        return call | {"repeats": form.rounds, "length": form.round_lanes, "bursts": rows}
    if form.op == Op.MRG_SORT:
        return call | {"count": form.src0_bytes // PAIR, "length": form.src1_bytes // PAIR}
    return call | _lanes(form)


def _copy(form: SimpleNamespace, size: int) -> _Call:
    length = form.burst_bytes
    if form.op in (Op.LOAD_PAD, Op.STORE_PAD):
        filled = (
            length if form.options & Option.COMPACT else round_up(form.left_pad + length + form.right_pad)
        )
        gaps = form.gm_pitch - length, (form.ub_pitch - filled) // BLOCK
    else:
        gaps = (form.gm_pitch - length) // BLOCK, (form.ub_pitch - length) // BLOCK
        length //= BLOCK
    src_gap, dst_gap = gaps[::-1] if form.op in (Op.STORE, Op.STORE_PAD) else gaps
    pads = {"left_pad": form.left_pad // size, "right_pad": form.right_pad // size}
    return {
        "count": form.burst_bytes // size,
        "length": length,
        "src_gap": src_gap,
        "dst_gap": dst_gap,
    } | pads


def _sync(form: SimpleNamespace) -> _Call:
    if form.arithmetic != form.op:
        # A wait from the vector pipe to itself was decoded as a barrier.
        return {"op": form.arithmetic, "mode": event(Pipe.VECTOR, Pipe.VECTOR)}
    # As for a queue's flag, whose id may be a lock's.
    return {"count": form.flag, "length": 1}


def _lanes(form: SimpleNamespace) -> _Call:
    if form.span == Span.COUNT or OPS[form.op].family is Family.REARRANGE:
        return {"count": form.active_lanes}
    if form.mask_low & form.mask_high == -1:
        return {"counter_mode": 1, "mask_low": form.active_lanes, "mask_high": 0}
    if form.span == Span.LANES and not form.options & Option.KEEP_MASK:
        return {"mask_low": (form.mask_low & _WORD).bit_count() + (form.mask_high & _WORD).bit_count()}
    return {}


def forms_of(
    calls: NDArray[Any],
    target: Target,
    bodies: Sequence[NDArray[Any]],
    address_lists: Sequence[tuple[int, ...]],
) -> NDArray[Any]:
    """Raises Damaged for a call that no kernel could have issued."""
    _check_state(calls, target)
    forms = np.zeros(len(calls), FORM)
    # One body under many calls would be gone through again for each.
    unread = 8 * sum(map(len, bodies)) + (1 << 20)
    for number, stored in enumerate(calls):
        call = dict(zip(STORED_CALL.names or (), stored.item(), strict=True))
        call["state"] = int.from_bytes(bytes(call.get(name, 0) for name in STATE_BYTES), "little")
        try:
            draft = Draft([call.get(name, 0) for name in KEY_FIELDS], target)
            if draft.op is Op.VECTOR_FUNCTION:
                draft.body, draft.body_forms = _entry(bodies, call["body"]), forms
                draft.form.body, unread = call["body"], unread - len(draft.body)
                require(unread >= 0, "its vector functions repeat one another")
                _check_steps(draft.body, forms[:number], target.ub_bytes)
            elif draft.op is Op.TRANS_DATA_TO_5HD:
                draft.addresses, draft.form.body = _entry(address_lists, call["body"]), call["body"]
            decode(draft)
        except Trap as trap:
            raise Damaged(f"it holds an impossible instruction ({trap.message.rstrip('.')})") from None
        forms[number] = tuple(vars(draft.form).values())
    require(forms["unit"] < Unit.STATE, "it holds a call that is no instruction")
    require((forms["flag"] >= 0) & (forms["flag"] < FLAG_IDS), "a flag has an impossible id")
    return forms


def _entry(table: Sequence[Any], index: int) -> Any:
    require(0 <= index < len(table), "an instruction points past a side table")
    return table[index]


def _check_state(calls: NDArray[Any], target: Target) -> None:
    """The decoder takes the machine's word for these."""
    most = {
        "counter_mode": 1,
        "saturate": 1,
        "atomic": max(Atomic),
        "in_function": int(target.arch is Arch.A5),
    }
    for name in set(STATE_BYTES) & set(STORED_CALL.names or ()):
        require((calls[name] >= 0) & (calls[name] <= most.get(name, 255)), f"{name} is out of range")
    added = calls["atomic_dtype"][calls["atomic"] > 0]
    require(np.isin(added, list(Op.SET_ATOMIC.dtypes[target.arch])), "an atomic copy has an impossible dtype")


def _check_steps(body: NDArray[Any], forms: NDArray[Any], ub_bytes: int) -> None:
    form, address, reach = body["form"], body["address"], body["value"]
    require((form >= 0) & (form < len(forms)), "a vector function points past the instructions")
    unit = forms["unit"][form]
    require(unit > Unit.FUNCTION, "a vector function holds an instruction that is not for registers")
    require((body["active"] >= 0) & (body["active"] <= forms["lanes"][form]), "a mask has too many lanes")
    stores = forms["src0"][form] >= 0
    loads_inside = (address >= 0) & (address < ub_bytes)
    # A store with an empty mask may point anywhere.
    stores_inside = np.where(reach == 0, abs(address >> 48) <= 1, loads_inside & (reach > 0))
    stores_inside &= (reach == 0) | (reach <= ub_bytes - address)
    inside = np.where(stores, stores_inside, loads_inside)
    require(inside[unit == Unit.REGISTER_MEMORY], "a vector function reaches outside the UB")
