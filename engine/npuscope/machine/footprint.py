"""The bytes of a core's memories, and the lanes, that an instruction touches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.architecture import CUBE_MEMORIES, Memory
from npuscope.machine.isa import BLOCK, REPEAT
from npuscope.machine.matrix_places import MATRIX_UNITS, copied_bytes
from npuscope.machine.state import Unit
from npuscope.machine.trace import Trace
from npuscope.machine.views import ADDRESS, DST, SRC0, SRC1, SRC2, Trait, View, memory_steps, views_of
from npuscope.support.integers import ceil_div

Ranges = tuple[NDArray[np.int64], NDArray[np.int64]]

_LOCAL = frozenset((Memory.UB, *CUBE_MEMORIES))
_COPIES_OF_MATRICES = frozenset(MATRIX_UNITS) - {Unit.MMAD}
_IN_ORDER = (
    *((operand, Trait.READS) for operand in (DST, SRC0, SRC2, SRC1, ADDRESS)),
    *((operand, Trait.WRITES) for operand in (SRC2, SRC1, SRC0, DST, ADDRESS)),
)


@dataclass(frozen=True, eq=False)
class Access:
    """The bytes `starts[i]` up to `ends[i]` of one operand: sorted, and neither touching nor overlapping."""

    writes: bool
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    operand: int
    view: View


def merged(starts: Any, ends: Any) -> Ranges:
    starts, ends = (np.ravel(edge).astype(np.int64) for edge in np.broadcast_arrays(starts, ends))
    order = np.flatnonzero(ends > starts)
    order = order[np.argsort(starts[order], kind="stable")]
    starts, ends = starts[order], np.maximum.accumulate(ends[order])
    gap_before = np.ones(len(starts) + 1, bool)
    gap_before[1:-1] = starts[1:] > ends[:-1]
    return starts[gap_before[:-1]], ends[gap_before[1:]]


def active_lanes(form: Any) -> NDArray[np.bool_]:
    """For each repeat of a form on UB tensors, the lanes that do work."""
    repeats, lanes = int(form["repeats"]), int(form["lanes"])
    words = np.array([form["mask_low"], *[form["mask_high"]] * 3], "<i8")
    mask = np.unpackbits(words.view(np.uint8), bitorder="little")[:lanes].astype(bool)
    active = np.tile(mask, (repeats, 1))
    if repeats:
        by_round = form["unit"] in (Unit.GATHER_MASK, Unit.MOVE)
        period = repeats // int(form["rounds"]) if by_round else repeats
        active[period - 1 :: period, int(form["last_lanes"]) :] = False
    return active


def touched_lanes(form: Any, view: View) -> tuple[NDArray[np.int64], ...]:
    """The round and the lane of each element that an operand touches, in order."""
    if not view.has(Trait.MASKED):
        return np.nonzero(np.ones((view.rounds, view.lanes), bool))
    return np.nonzero(active_lanes(form).reshape(view.rounds, view.lanes, -1).any(axis=2))


def listed_blocks(addresses: Sequence[int], operand: int, view: View) -> NDArray[np.int64]:
    """By round, the 16 blocks of a LISTED operand. `addresses` has the destination's, then the source's."""
    blocks = np.array(addresses[:16] if operand == DST else addresses[16:])
    return view.byte_of(np.arange(view.rounds)[:, None], 0) + blocks - blocks.min()


def function_ranges(body: NDArray[Any], views: NDArray[Any], writes: bool) -> Ranges:
    """What the loads, or the stores, of a vector function's body cover."""
    steps = memory_steps(body, views, writes)
    traits, length, block = (views[name][steps["form"], ADDRESS] for name in ("traits", "length", "block"))
    address, indexed = steps["address"], traits & Trait.INDEXED > 0
    loaded, apart = length - address % BLOCK * (traits & Trait.IN_BLOCK > 0), (block != 1) & ~indexed
    ends = address + np.where(writes | indexed, steps["value"], loaded)
    blocks = address[apart, None] + np.arange(REPEAT // BLOCK) * block[apart, None] * BLOCK
    block_ends = np.minimum(blocks + BLOCK, ends[apart, None]) if writes else blocks + BLOCK
    return merged(np.append(address[~apart], blocks), np.append(ends[~apart], block_ends))


def local_operands(trace: Trace, form_index: int) -> Iterator[tuple[int, View, bool]]:
    """Each operand in the local space, its view, and whether it is written.

    Reads come first, then writes as they take effect. One with Trait.PEER is in another core's space.
    """
    views = views_of(trace, form_index)
    for operand, trait in _IN_ORDER:
        if (view := views[operand]).nbytes and view.memory in _LOCAL and view.has(trait):
            yield operand, view, trait is Trait.WRITES


def peer_of(trace: Trace, cores: Any, forms: Any) -> Any:
    """The core in whose memory a form of a core writes, if it has a `peer`."""
    return cores - cores % trace.mix.size + trace.forms["peer"][forms] - 1


def local_accesses(trace: Trace, form_index: int, row: int | None = None) -> list[Access]:
    """What a form reads and writes in the local space, reads first.

    Without a row, an operand that the row places gives nothing, and one whose length the row decides reaches
    to the end of its buffer.
    """
    return [
        Access(writes, *operand_ranges(trace, form_index, operand, view, row), operand, view)
        for operand, view, writes in local_operands(trace, form_index)
        if operand != ADDRESS or row is not None
    ]


def operand_ranges(trace: Trace, form_index: int, operand: int, view: View, row: int | None = None) -> Ranges:
    form = trace.forms[form_index]
    start = view.start + (trace.address[row] if operand == ADDRESS and row is not None else 0)
    if view.per_value:
        end = _end_of_buffer(trace, view) if row is None else start + trace.value[row] * view.per_value
        return merged(start, end)
    if view.has(Trait.BY_STEPS):
        starts, ends = function_ranges(trace.bodies[form["body"]], trace.views, view.has(Trait.WRITES))
        return merged(starts, np.minimum(ends, trace.ub_bytes))
    if view.has(Trait.LISTED):
        starts = listed_blocks(trace.address_lists[form["body"]], operand, view)
        return merged(starts, starts + view.length // 16)
    if trace.mix.cubes and form["unit"] in _COPIES_OF_MATRICES:
        return merged(*copied_bytes(form, operand, view))
    is_whole = view.has(Trait.LANEWISE) and view.is_one_stretch and form["mask_low"] & form["mask_high"] == -1
    if view.block != 1 or (view.has(Trait.MASKED) and not is_whole):
        starts = view.byte_of(*touched_lanes(form, view))
        return merged(starts, starts + ceil_div(view.bits, 8))
    if view.rounds == 1 or view.pitch <= view.length:
        return np.array([start]), np.array([start + view.nbytes])
    starts = start + np.arange(view.rounds) * view.pitch
    return merged(starts, starts + view.span)


def _end_of_buffer(trace: Trace, view: View) -> int:
    starts, ends = trace.buffers["address"], trace.buffers["address"] + trace.buffers["bytes"]
    around = ends[(starts <= view.start) & (view.start < ends)]
    return min(view.start + view.nbytes, around.max() if len(around) else trace.ub_bytes)
