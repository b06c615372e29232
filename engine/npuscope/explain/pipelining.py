"""A trace as it would be if each stream had two buffers of its own, and each load came a tile earlier.

The new buffers lie in copies of UB past its end, where they meet nothing else and keep their bank groups.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from npuscope.analysis.work import rows_of
from npuscope.explain import edits
from npuscope.explain.edits import Rows
from npuscope.explain.streams import FIRST_STEP, Footprints, Stream
from npuscope.machine.architecture import Pipe, event
from npuscope.machine.isa import FLAG_IDS, OPS, Op
from npuscope.machine.trace import Trace
from npuscope.machine.units.packing import COLUMNS
from npuscope.machine.views import ADDRESS


class _Slot(IntEnum):
    """What may stand at a row of the old trace, in order."""

    WAIT = 0
    ROW = 1
    SET = 2
    WAIT_FOR_ROOM = 3
    NEXT_LOAD = 4
    NEXT_SET = 5


_SLOTS = len(_Slot)


def pipelined(trace: Trace, footprints: Footprints, streams: Sequence[Stream]) -> tuple[Trace, Rows]:
    """The changed trace, and the old one's flags that the streams' own take the place of.

    `trace` has the rows and the operands that `footprints` was made from.
    """
    spare = _spare_flags(footprints, streams)
    order = _SLOTS * np.arange(len(trace)) + _Slot.ROW
    ids = np.setdiff1d(np.arange(FLAG_IDS), trace.forms["flag"])[::-1]
    flags = list[NDArray[np.int64]]()
    for number, stream in enumerate(streams):
        if stream.is_loaded:
            follows = np.flatnonzero(np.diff(trace.core_of(stream.firsts)) == 0)
            order[stream.firsts[follows + 1]] = _SLOTS * stream.firsts[follows] + _Slot.NEXT_LOAD
        flags += _flags(trace, stream, order[stream.firsts], ids[2 * number : 2 * number + 2])
    changed, new_row = _in_order(_in_own_buffers(trace, streams), order, np.concatenate(flags))
    return edits.without(changed, np.sort(new_row[spare])), spare


def _in_own_buffers(trace: Trace, streams: Sequence[Stream]) -> Trace:
    _, row, key = np.concatenate([stream.claims for stream in streams]).T
    copy = np.concatenate([1 + 2 * number + each.claims[:, 0] % 2 for number, each in enumerate(streams)])
    (rows, at), (keys, column) = (np.unique(each, return_inverse=True) for each in (row, key))
    shifts = np.zeros((len(rows), len(keys)), np.int32)
    shifts[at, column] = copy * trace.ub_bytes
    form, address, bodies = trace.form[rows], trace.address.copy(), list(trace.bodies)
    changes: dict[Any, Any] = {"body": trace.forms["body"][form]}
    for operand, shift in zip(keys.tolist(), shifts.T, strict=True):
        if operand == ADDRESS:
            address[rows] += shift
        elif operand < FIRST_STEP:
            changes[operand, "start"] = trace.views["start"][form, operand] + shift
    functions = np.flatnonzero(trace.forms["op"][form] == Op.VECTOR_FUNCTION)
    moves = np.column_stack([changes["body"], shifts])[functions]
    moves, index = np.unique(moves, axis=0, return_inverse=True)
    changes["body"][functions] = len(bodies) + index.ravel()
    for old, *by_key in moves.tolist():
        bodies.append(body := trace.bodies[old].copy())
        for step, shift in zip(keys - FIRST_STEP, by_key, strict=True):
            body["address"][body["form"] == step] += shift
    wider = replace(
        trace, ub_bytes=(1 + 2 * len(streams)) * trace.ub_bytes, address=address, bodies=tuple(bodies)
    )
    return edits.with_each_row(wider, rows, changes)


def _flags(trace: Trace, stream: Stream, fills: Rows, ids: Rows) -> Iterator[NDArray[np.int64]]:
    """Tables of (order, site, op, source, target, id): what a queue of two buffers would issue.

    `fills` says where the first row of each tile now stands.
    """
    tiles, rows, _ = stream.claims.T
    uses = pd.DataFrame({"tile": tiles, "pipe": trace.forms["pipe"][trace.form[rows]], "row": rows})
    tile, pipe, first, last = (
        uses.groupby(["tile", "pipe"])["row"].agg(["min", "max"]).reset_index().to_numpy().T
    )
    filler, site = (trace.forms[name][trace.form[stream.firsts]] for name in ("pipe", "site"))

    def pairs(kept: Any, source: Any, target: Any, sets: Any, waits: Any) -> Iterator[NDArray[np.int64]]:
        for op, order in ((Op.SET_FLAG, sets), (Op.WAIT_FLAG, waits)):
            columns = np.broadcast_arrays(order, site[tile], int(op), source, target, ids[tile % 2])
            yield np.column_stack(columns)[kept & (source != target)]

    yield from pairs(stream.is_loaded, filler[tile], pipe, fills[tile] + 1, _SLOTS * first + _Slot.WAIT)
    cores, again = trace.core_of(stream.firsts), np.minimum(tile + 2, len(fills) - 1)
    is_reused = (again == tile + 2) & (cores[again] == cores[tile])
    yield from pairs(is_reused, pipe, filler[again], _SLOTS * last + _Slot.SET, fills[again] - 1)


def _spare_flags(footprints: Footprints, streams: Sequence[Stream]) -> Rows:
    """The pairs that tell of copies, or hold back loads, of which all are now a stream's."""
    trace = footprints.trace
    rows = rows_of(trace, np.isin(trace.forms["op"], (Op.SET_FLAG, Op.WAIT_FLAG)))
    names = ["source", "target", "flag"]
    flags = pd.DataFrame({name: trace.forms[name][trace.form[rows]] for name in ("op", *names)})
    flags["core"], flags["row"] = trace.core_of(rows), rows
    flags["turn"] = flags.groupby(["core", "op", *names]).cumcount()
    is_set = flags["op"] == Op.SET_FLAG
    pairs = flags[is_set].merge(flags[~is_set], on=["core", "turn", *names])
    source, target, sets, waits = (pairs[name].to_numpy() for name in ("source", "target", "row_x", "row_y"))

    claimed = np.concatenate([stream.claims[:, 1] for stream in streams])
    work = np.flatnonzero(np.array([bool(each) for each in footprints.touches])[footprints.kind])

    def is_covered(copies: NDArray[np.bool_], rows: Rows, before: bool) -> NDArray[np.bool_]:
        """Whether the nearest copy on the core is claimed, and so are those that go out with it."""
        is_copy = copies[footprints.kind[work]]
        if not is_copy.any():
            return np.zeros(len(rows), bool)
        own = work[is_copy]
        batch = np.cumsum(~is_copy)[is_copy] + trace.core_of(own)
        is_whole = ~np.isin(batch, batch[~np.isin(own, claimed)])
        nearest = (np.searchsorted(own, rows) - before).clip(0, len(own) - 1)
        return (
            is_whole[nearest]
            & (trace.core_of(own[nearest]) == trace.core_of(rows))
            & ((own[nearest] < rows) == before)
        )

    applies = np.array([source == Pipe.MTE2, source == Pipe.MTE3, target == Pipe.MTE2])
    holds = np.array(
        [
            is_covered(footprints.loads, sets, before=True),
            is_covered(footprints.stores, sets, before=True),
            is_covered(footprints.loads, waits, before=False),
        ]
    )
    spare = applies.any(axis=0) & (holds | ~applies).all(axis=0)
    return np.concatenate([sets[spare], waits[spare]])


def _in_order(trace: Trace, order: Rows, flags: NDArray[np.int64]) -> tuple[Trace, Rows]:
    """The rows and the new flags, sorted. It also gives where each old row has gone."""
    kinds, kind = np.unique(flags[:, 1:], axis=0, return_inverse=True)
    made = [_flag_form(*each) for each in kinds.tolist()]
    order = np.concatenate([order, flags[:, 0]])
    by_order = np.argsort(order, kind="stable")
    added = dict.fromkeys(COLUMNS, np.zeros(len(flags))) | {"form": len(trace.forms) + kind.ravel()}
    columns = {
        name: np.append(getattr(trace, name), added[name].astype(dtype))[by_order]
        for name, dtype in COLUMNS.items()
    }

    def moved(edges: Rows) -> Rows:
        return np.searchsorted(order[by_order], _SLOTS * edges)

    buffers, turns = trace.buffers.copy(), trace.turns.copy()
    buffers["first_row"], buffers["end_row"] = moved(buffers["first_row"]), moved(buffers["end_row"])
    turns[:, 1:] = moved(turns[:, 1:])
    changed = replace(
        trace,
        first_row=moved(trace.first_row),
        forms=np.concatenate([trace.forms, *(form[None] for form, _ in made)]),
        views=np.concatenate([trace.views, *(views[None] for _, views in made)]),
        buffers=buffers,
        turns=turns,
        **columns,  # type: ignore[arg-type]
    )
    return changed, np.argsort(by_order)


def _flag_form(site: int, op: int, source: int, target: int, flag: int) -> edits.Form:
    pipe = source if op == Op.SET_FLAG else target
    return edits.new_form(
        site, OPS[op], pipe, {}, source=source, target=target, mode=event(source, target), flag=flag
    )
