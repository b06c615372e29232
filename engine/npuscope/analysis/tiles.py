"""Which tile each instruction belongs to, inferred from the trace alone. docs/metrics.md gives the rule."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from npuscope.machine.architecture import Memory, Pipe
from npuscope.machine.call import TENSOR_SHIFT
from npuscope.machine.decode.simt import is_simt
from npuscope.machine.isa import BLOCK, Op
from npuscope.machine.picking import picked_pieces
from npuscope.machine.trace import Trace, split_gm
from npuscope.machine.views import ADDRESS, DST, SRC0, Trait, View, memory_steps
from npuscope.record import Record, remembered
from npuscope.support import spill
from npuscope.support.jit import compiled
from npuscope.timing.cube import on_cube_core

NO_TILE = -1

_FOLLOW, _WAIT, _LOAD, _STORE, _COMPUTE, _GET, _SET = range(7)
_OPERANDS = ADDRESS
_ANY_TENSOR = -2
"""A Cube core's tile is what leads up to a result, wherever that goes."""
_ROLE = np.dtype(
    [
        *((name, np.int32) for name in ("kind", "pipe", "first_block", "end_block", "starts_buffer")),
        ("reads", np.int32, _OPERANDS),
        ("writes", np.int32, _OPERANDS),
    ]
)
"""What the rule needs of a form: a copy's UB blocks, and the first block of each operand, or -1."""


@dataclass(frozen=True, eq=False)
class TileMap:
    """Row `r` belongs to tile `tile[group[r]]` of core `core[group[r]]`.

    Groups are in order of core and tile. A core that does no work has one group, whose tile is NO_TILE.
    """

    group: NDArray[np.int32]
    core: NDArray[np.int32]
    tile: NDArray[np.int32]

    def rows(self, trace: Trace, core: int, tile: int) -> NDArray[np.int64]:
        """The rows of one tile, which need not be adjacent in a kernel that prefetches."""
        group, pieces = (
            np.searchsorted(self.core, core) + tile,
            spill.pieces(*trace.first_row[core : core + 2]),
        )
        found = (piece.start + np.flatnonzero(self.group[piece] == int(group)) for piece in pieces)
        return spill.joined(found, np.int64, len(trace))


@remembered
def tile_map(run: Record) -> TileMap:
    trace = run.trace
    roles = _roles(trace)
    leads = np.tile(
        _lead(trace, np.where(on_cube_core(trace.forms), _FOLLOW, roles["kind"])), (trace.cores, 1)
    )
    leads[trace.mix.is_cube(np.arange(trace.cores))] = _STORE, _ANY_TENSOR
    group = spill.zeros(len(trace), np.int32)
    tiles = np.empty(trace.cores, np.int32)
    owners = np.empty(max(trace.ub_bytes // BLOCK, roles["end_block"].max(initial=0)) + 1, np.int32)
    _assign(trace.first_row, trace.form, trace.address, roles, leads, owners, group, tiles)
    core = np.repeat(np.arange(trace.cores, dtype=np.int32), np.maximum(tiles, 1))
    tile = np.arange(len(core)) - np.searchsorted(core, core)
    return TileMap(group, core, np.where(tiles[core] > 0, tile, NO_TILE).astype(np.int32))


def _roles(trace: Trace) -> NDArray[Any]:
    forms, views = trace.forms, View.of_columns(trace.views)
    op, pipe, moves = forms["op"], forms["pipe"], (forms["gm_bytes"] > 0) & ~is_simt(forms)
    stores, by_scalar = views.has(Trait.WRITES)[:, ADDRESS], views.memory[:, ADDRESS] == Memory.UB
    roles = np.zeros(len(forms), _ROLE)
    roles["pipe"] = pipe
    kinds = {
        _WAIT: np.isin(op, (Op.WAIT_FLAG, Op.CROSS_WAIT)) & (pipe != Pipe.SCALAR),
        _LOAD: moves & ~stores,
        _STORE: moves | (op == Op.FIXPIPE),
        _GET: by_scalar & ~stores,
        _SET: by_scalar,
        _COMPUTE: (op == Op.VECTOR_FUNCTION) | (views.nbytes[:, DST] > 0),
    }
    roles["kind"] = np.select(list(kinds.values()), list(kinds), _FOLLOW)

    first_block = np.where(views.nbytes > 0, views.start // BLOCK, -1)
    roles["reads"] = roles["writes"] = -1
    roles["reads"][:, : ADDRESS - SRC0], roles["writes"][:, 0] = (
        first_block[:, SRC0:ADDRESS],
        first_block[:, DST],
    )
    for index in np.flatnonzero(op == Op.VECTOR_FUNCTION):
        for name in ("reads", "writes"):
            blocks = _first_blocks(
                memory_steps(trace.bodies[forms["body"][index]], trace.views, name == "writes")
            )
            roles[name][index, : len(blocks)] = blocks

    in_ub = np.where(moves & stores, trace.views[:, SRC0], trace.views[:, DST])
    roles["first_block"] = in_ub["start"] // BLOCK * moves
    roles["end_block"] = -(-(in_ub["start"] + in_ub["nbytes"]) // BLOCK) * moves
    roles["starts_buffer"] = np.isin(in_ub["start"], trace.buffers["address"])
    return roles


def _first_blocks(steps: NDArray[Any]) -> NDArray[np.int64]:
    """Where the first few register loads, or stores, of a vector function begin."""
    _, firsts = np.unique(steps["form"], return_index=True)
    return np.unique(steps["address"][firsts] // BLOCK)[:_OPERANDS]


def _lead(trace: Trace, kind: NDArray[Any]) -> tuple[int, int]:
    """Whether loads or stores mark the tiles, and those of which tensor."""
    load_count, loaded = _most_copied(trace, kind == _LOAD)
    store_count, stored = _most_copied(trace, kind == _STORE)
    return (_STORE, stored) if store_count > 2 * load_count else (_LOAD, loaded)


def _most_copied(trace: Trace, copies: NDArray[np.bool_]) -> tuple[int, int]:
    """Of tensors that tie, the first to be copied."""
    counts: Counter[int] = Counter()
    for rows in picked_pieces(trace, copies):
        tensors = split_gm(trace.address[rows])[0]
        each = np.bincount(tensors)
        counts.update({tensor: int(each[tensor]) for tensor in pd.unique(tensors).tolist()})
    tensor, count = counts.most_common(1)[0] if counts else (-1, 0)
    return count, tensor


@compiled
def _assign(
    first_row: NDArray[np.int64],
    form: NDArray[np.int32],
    address: NDArray[np.int64],
    roles: NDArray[Any],
    leads: NDArray[np.int64],
    owners: NDArray[np.int32],
    group: NDArray[np.int32],
    tiles: NDArray[np.int32],
) -> None:
    """`owners` holds the group whose data each UB block has. Groups of earlier cores are below `base`."""
    spare = len(owners) - 1
    for block in range(len(owners)):
        owners[block] = -1
    base = 0
    for core in range(len(tiles)):
        lead_kind, lead_tensor = leads[core, 0], leads[core, 1]
        opened = working = base - 1
        current = base
        worked = computed = unread = False
        lead_block = -1
        after_work = first_row[core]
        for row in range(first_row[core], first_row[core + 1]):
            role = roles[form[row]]
            kind = role.kind
            if kind > _WAIT:
                tensor = (address[row] >> TENSOR_SHIFT) - 1
                lead = kind == lead_kind and (tensor == lead_tensor or lead_tensor == _ANY_TENSOR)
                if lead:
                    if computed or role.starts_buffer or role.first_block <= lead_block or opened < base:
                        opened += 1
                    lead_block, computed, unread = role.first_block, False, True
                elif kind >= _COMPUTE:
                    computed = True

                if lead_kind == _STORE:
                    current = max(opened, base) if kind == _STORE else opened + 1
                elif kind == _LOAD:
                    current = max(opened, base)
                    for block in range(role.first_block, role.end_block):
                        owners[block] = current if lead else -1
                else:
                    owner = owners[min(address[row] // BLOCK, spare)] if kind == _GET else -1
                    for block in role.reads:
                        if 0 <= block < spare:
                            owner = max(owner, owners[block])
                    if owner >= base:
                        working = max(working, owner)
                    elif unread:
                        working = min(working + 1, opened)
                    unread = False
                    current = owner if kind == _STORE and owner >= base else max(working, base)
                    for block in role.writes:
                        if 0 <= block < spare:
                            owners[block] = current if owner >= base else -1
                    if kind == _SET:
                        owners[min(address[row] // BLOCK, spare)] = -1

                if current != group[max(row - 1, 0)]:
                    for earlier in range(after_work, row):
                        waiter = roles[form[earlier]]
                        if waiter.kind == _WAIT and waiter.pipe == role.pipe:
                            group[earlier] = current
                after_work, worked = row + 1, True
            group[row] = current

        last = max(opened, base)
        if lead_kind == _STORE:
            for row in range(first_row[core], first_row[core + 1]):
                group[row] = min(group[row], last)
        tiles[core] = last - base + 1 if worked else 0
        base = last + 1
