"""Decoding backwards: for each form, a call that decodes to it. Saved runs hold these."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.architecture import event
from npuscope.machine.call import Option, Span
from npuscope.machine.cube import GIVEN
from npuscope.machine.decode.draft import round_up
from npuscope.machine.decode.pieces import PIECES
from npuscope.machine.isa import BLOCK, OPS, PAIR, Family, Op
from npuscope.machine.state import Unit
from npuscope.machine.trace import FORM_FIELDS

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
    named = (SimpleNamespace(**dict(zip(FORM_FIELDS, form.item(), strict=True))) for form in forms)
    return np.fromiter((tuple(_call_of(form).values()) for form in named), STORED_CALL, len(forms))


def _call_of(form: SimpleNamespace) -> _Call:
    call = {name: getattr(form, name) for name in _AS_IN_FORM} | dict.fromkeys(_WORKED_OUT, 0)
    call["dst_gap"], call["saturate"] = form.scratch_room, form.control
    if form.pieces:
        return call | {name: getattr(form, f"given_{name}") for name in GIVEN}
    family, size = OPS[form.op].family, DType(form.dtype).size
    call["in_function"] = form.unit >= Unit.FUNCTION or form.span == Span.PREDICATE
    if family is Family.SYNC:
        return call | _sync(form)
    if form.op == Op.UPDATE_GM_VALUE:
        return call | {"count": form.atomic, "atomic": 0, "atomic_dtype": 0}
    if call["in_function"]:
        return call | {"count": form.layout}
    if form.op in PIECES:
        return call | {"length": form.burst_bytes, "src_gap": form.gm_pitch, "dst_gap": form.ub_pitch}
    if family is Family.SIMT:
        return call | {"count": form.issues, "length": form.burst_bytes, "atomic": 0, "atomic_dtype": 0}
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
        # A wait from a pipe to itself was decoded as a barrier.
        return {"op": form.arithmetic, "mode": event(form.target, form.target)}
    if form.op in (Op.CROSS_SET, Op.CROSS_WAIT):
        return {"count": form.flag, "repeats": form.pipe}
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
