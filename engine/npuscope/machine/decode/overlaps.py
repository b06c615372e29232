"""Which overlaps of a destination with its sources Huawei's reference forbids.

In general a repeat may work exactly in place, and must not read what an earlier repeat has written.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.call import Option
from npuscope.machine.decode.draft import Draft, round_up
from npuscope.machine.decode.spans import overlaps_dst
from npuscope.machine.footprint import listed_blocks, touched_lanes
from npuscope.machine.isa import BLOCK, Arch, Family, Op, SelectMode
from npuscope.machine.state import Unit
from npuscope.machine.trace import LANE_FIELDS
from npuscope.machine.views import DST, SRC0, Trait, View
from npuscope.support.translation import marked, tr

_ACCUMULATE_INTO_SRC1 = (Op.ADD, Op.SUB, Op.MUL, Op.MAX, Op.MIN)
_ACCUMULATED = (DType.FLOAT16, DType.FLOAT32, DType.INT32)
_MATH_IN_PLACE = (Op.GELU, Op.ROUND, Op.TRUNC)

_AT_ALL = marked("The destination of {op} overlaps its source, which this call does not allow.")
_PARTLY = marked(
    "The destination of {op} partly overlaps a source. Within a repeat the two must be the very same lanes, "
    "or apart."
)
_TOO_SOON = marked(
    "The destination of {op} overlaps a source so that a repeat overwrites what a later one has yet to read."
)

_Lanes = tuple[tuple[str, int], ...]
"""The fields of a form that say which lanes are active."""


def check_overlaps(draft: Draft) -> None:
    """After decoding. The parts of a library call are our own, and are not held to the rules."""
    if not Unit.MOVE <= draft.form.unit <= Unit.REARRANGE or draft.has(Option.LIBRARY) or draft.form.pieces:
        return
    for source in ("src0", "src1", "src2"):
        if draft.form.dst_bytes and overlaps_dst(draft, source) and (fault := _fault(draft, source)):
            message = tr(
                "{overlap} Give the result a place of its own.", overlap=tr(fault, op=draft.op.label)
            )
            # Most of the library's functions do work exactly in place, though the reference says otherwise.
            tolerated = draft.op.family is Family.MATH and getattr(draft.form, source) == draft.form.dst
            # The 950 loads a whole repeat into registers before it stores any of it.
            tolerated |= fault == _PARTLY and draft.form.unit == Unit.LANES and draft.target.arch is Arch.A5
            draft.remark("misuse", "warning" if tolerated else "error", "overlap", message)
            return


def _fault(draft: Draft, source: str) -> str:
    op, form = draft.op, draft.form
    start = getattr(form, source)
    if source == "src2" and (op is not Op.SELECT or form.mode == SelectMode.VSEL_CMPMASK_SPR):
        return ""
    if op is Op.BRCB or op is Op.BROADCAST or (op.family is Family.MATH and op not in _MATH_IN_PLACE):
        return _AT_ALL
    if source == "src1" and draft.has(Option.SCALAR_IN_UB):
        return ""
    if op is Op.GATHER_BLOCKS and source == "src1":
        return _AT_ALL
    if op.family is Family.GATHER and source == "src0":
        # Where the table ends is known only row by row.
        return _AT_ALL if form.dst <= start else ""
    if op is Op.GATHER_MASK:
        # It writes no faster than it reads, so only a head start does harm.
        within = (form.dst - start) % max(form.src0_repeat * BLOCK, form.src0_bytes * (form.rounds == 1), 1)
        is_read = form.src0_block == 1 and within < form.round_lanes * draft.dtype.size
        return _TOO_SOON if source == "src0" and form.dst > start and is_read else ""
    if op is Op.TRANSPOSE:
        return "" if start == form.dst else _PARTLY
    if op is Op.TRANS_DATA_TO_5HD:
        return _fault_of_lists(draft)
    if form.unit == Unit.MOVE:
        return _TOO_SOON if _moves_over_source(*_views(draft, source)) else ""
    if op.family in (Family.REDUCE, Family.REARRANGE):
        return ""
    return _fault_of_lanes(draft, source)


def _fault_of_lanes(draft: Draft, source: str) -> str:
    op, form = draft.op, draft.form
    target, read = _views(draft, source)
    alike = target.bits == read.bits and target.has(Trait.LANEWISE)
    if alike and target.start == read.start and form.dense:
        return ""
    lanes = tuple((name, getattr(form, name)) for name in (*LANE_FIELDS, "unit"))
    meets, partly, too_soon = _compare(lanes, target, read)
    if form.reads_dst and not alike:
        return _AT_ALL if meets else ""
    accumulates = op in _ACCUMULATE_INTO_SRC1 and draft.dtype in _ACCUMULATED and source == "src1"
    if too_soon and not (accumulates and 0 in (form.dst_repeat, form.src1_repeat)):
        return _TOO_SOON
    if op is Op.CAST or form.casts:
        # Huawei's own check allows narrowing in place, and widening from the destination's upper half.
        narrows_in_place = target.bits < read.bits and target.start == read.start
        from_above = target.bits > read.bits and read.start >= target.start + round_up(form.src0_bytes)
        partly &= not (narrows_in_place or from_above)
    elif not alike:
        # Results that are packed lag behind their lanes, and Huawei's own reductions work in place.
        partly = False
    return _PARTLY if partly else ""


def _views(draft: Draft, source: str) -> tuple[View, View]:
    """The destination and a source, counted from the source, so that calls at other places compare equal."""
    target, read = draft.views["dst"], draft.views[source]
    return target._replace(start=target.start - read.start), read._replace(start=0)


def _bytes(lanes: _Lanes, view: View) -> tuple[NDArray[Any], NDArray[Any]]:
    """The repeat and the address of each byte, in order."""
    traits = Trait.MASKED * view.has(Trait.LANEWISE)
    repeat, lane = touched_lanes(dict(lanes), view._replace(traits=traits))
    size = max(view.bits // 8, 1)
    return repeat.repeat(size), (view.byte_of(repeat, lane)[:, None] + np.arange(size)).ravel()


@lru_cache(maxsize=4096)
def _compare(lanes: _Lanes, target: View, source: View) -> tuple[bool, bool, bool]:
    return _conflicts(*_bytes(lanes, target), *_bytes(lanes, source))


def _conflicts(write_turn: Any, written: Any, read_turn: Any, read: Any) -> tuple[bool, bool, bool]:
    """Whether the two meet at all, meet in a repeat without being the same, or meet in a later repeat."""
    low = min(written.min(), read.min())
    span = max(written.max(), read.max()) + 1 - low
    never = read_turn.max() + 1
    first_write = np.full(span, never)
    np.minimum.at(first_write, written - low, write_turn)
    shared = np.isin(read + read_turn * span, written + write_turn * span, kind="sort")
    if len(read) == len(written):
        shared = np.isin(read_turn, read_turn[shared]) & (read != written)
    turn = first_write[read - low]
    return bool((turn < never).any()), bool(shared.any()), bool((turn < read_turn).any())


@lru_cache(maxsize=4096)
def _moves_over_source(target: View, source: View) -> bool:
    """A copy within the UB goes upwards, byte after byte."""
    written, read = _bytes((), target)[1], _bytes((), source)[1]
    turns = np.arange(len(read))
    return _conflicts(turns, written, turns, read)[2]


def _fault_of_lists(draft: Draft) -> str:
    """A repeat may transpose its sixteen blocks onto themselves, in any order."""
    written, read = (
        np.sort(
            listed_blocks(draft.addresses, operand, draft.views[name]) // (draft.views[name].length // 16)
        )
        for operand, name in ((DST, "dst"), (SRC0, "src0"))
    )
    turns = np.arange(draft.form.rounds).repeat(16)
    _, partly, too_soon = _conflicts(turns, written.ravel(), turns, read.ravel())
    return _TOO_SOON if too_soon else _PARTLY if partly else ""
