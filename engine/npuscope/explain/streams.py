"""Tiles that stream through UB: the instructions that use each one, by the bytes that they touch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.explain.edits import Rows
from npuscope.machine.architecture import Memory, Pipe
from npuscope.machine.footprint import local_accesses
from npuscope.machine.isa import BLOCK, Op
from npuscope.machine.trace import Trace
from npuscope.machine.views import ADDRESS, DST, OPERANDS, Trait
from npuscope.support.caches import cached_property
from npuscope.support.integers import ceil_div

FIRST_STEP = len(OPERANDS)


class Touch(NamedTuple):
    """`key` is an operand, or FIRST_STEP plus the form of a vector function's step."""

    key: int
    start: int
    end: int
    writes: bool

    @property
    def bits(self) -> int:
        return _bits(self.start, self.end)


class _Claim(NamedTuple):
    """Of a tile's instructions, the index and key of each operand that goes with the tile."""

    operands: list[tuple[int, int]]
    is_shared: bool = False
    """Whether its place in UB also serves something else."""


@dataclass(frozen=True, eq=False)
class Stream:
    """Tiles that take turns in one place, in program order. A load fills each, or a store ends it."""

    firsts: Rows
    """The row that begins to fill each tile."""
    claims: NDArray[np.int64]
    """(tile, row, key) of every operand that is the tile's."""
    is_loaded: bool
    start: int
    more_bytes: int
    """The UB that it lacks for two buffers of its own."""


class Footprints:
    """What each row touches in UB. Rows of one `kind` touch the same."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._by_row = (trace.views["memory"][:, ADDRESS] == Memory.UB) & (trace.forms["pipe"] == Pipe.SCALAR)
        code = trace.form.astype(np.int64) * trace.ub_bytes + trace.address * self._by_row[trace.form]
        _, self._examples, self.kind = np.unique(code, return_index=True, return_inverse=True)
        forms = trace.forms[trace.form[self._examples]]
        self.loads = (forms["gm_bytes"] > 0) & (forms["pipe"] == Pipe.MTE2)
        self.stores = (forms["gm_bytes"] > 0) & (forms["pipe"] == Pipe.MTE3)

    @cached_property
    def touches(self) -> list[list[Touch]]:
        """By kind, in the order in which they take effect."""
        return [list(self._touches(row)) for row in self._examples.tolist()]

    def _touches(self, row: int) -> Iterator[Touch]:
        trace, form = self.trace, int(self.trace.form[row])
        if trace.forms["op"][form] != Op.VECTOR_FUNCTION:
            for each in local_accesses(trace, form, row if self._by_row[form] else None):
                if len(each.starts) and each.view.memory == Memory.UB and not each.view.has(Trait.PEER):
                    yield Touch(each.operand, int(each.starts[0]), int(each.ends[-1]), each.writes)
            return
        body = trace.bodies[trace.forms["body"][form]]
        for step in dict.fromkeys(body["form"].tolist()):
            if (traits := trace.views["traits"][step, ADDRESS]) & (Trait.READS | Trait.WRITES):
                own, writes = body[body["form"] == step], bool(traits & Trait.WRITES)
                # A load takes a whole register even where the data ends sooner.
                ends = own["address"] + (own["value"] if writes else 1)
                yield Touch(FIRST_STEP + step, int(own["address"].min()), int(ends.max()), writes)

    def _near(self, start: int, end: int, only_writes: bool = False) -> NDArray[np.bool_]:
        """By kind: whether it touches those bytes."""
        return np.array(
            [
                any(x.start < end and start < x.end and x.writes >= only_writes for x in each)
                for each in self.touches
            ]
        )

    def loaded(self, loads: Rows) -> Stream | None:
        """What some loads bring. None if an instruction reads a tile together with other bytes."""
        into = self.trace.views[self.trace.form[loads], DST]
        places, size = np.unique(into["start"]).tolist(), _whole_blocks(int(into["nbytes"].max()))
        claims, is_shared = [np.column_stack([np.arange(len(loads)), loads, np.full(len(loads), DST)])], False
        for start in places:
            tiles = np.flatnonzero(into["start"] == start)
            rows = np.flatnonzero(self._near(start, start + size)[self.kind])
            follow = partial(self._after_load, _bits(start, start + size))
            if (found := self._claims(rows, tiles, loads[tiles], follow)) is None:
                return None
            claims.append(found[0])
            is_shared |= found[1]
        lacking = 2 if is_shared else max(2 - len(places), 0)
        return Stream(loads, np.concatenate(claims), True, places[0], lacking * size)

    def _after_load(self, place: int, kinds: Sequence[int]) -> _Claim | None:
        live, operands, is_shared = place, [], False
        for index, kind in enumerate(kinds[1:], 1):
            for touch in self.touches[kind]:
                bits = touch.bits
                if not bits & ~live and not self.loads[kind]:
                    operands.append((index, touch.key))
                elif bits & live and not touch.writes:
                    return None
                elif bits & place:
                    live, is_shared = live & ~bits, True
        return _Claim(operands, is_shared)

    def stored(self, start: int) -> Stream | None:
        """The results that are stored from an address. None if one is loaded, or builds on the one before."""
        end = _whole_blocks(max(x.end for each in self.touches for x in each if x.start == start))
        rows = np.flatnonzero(self._near(start, end)[self.kind])
        writes = self._near(start, end, only_writes=True)
        turns = rows[(writes | self.stores)[self.kind[rows]]]
        is_write = writes[self.kind[turns]]
        goes_on = np.append(False, is_write[:-1] & (np.diff(self.trace.core_of(turns)) == 0))
        firsts = turns[is_write & ~goes_on]
        found = self._claims(
            rows, np.arange(len(firsts)), firsts, partial(self._up_to_store, _bits(start, end))
        )
        return Stream(firsts, found[0], False, start, end - start) if found and len(firsts) else None

    def _up_to_store(self, place: int, kinds: Sequence[int]) -> _Claim | None:
        written, operands = 0, []
        for index, kind in enumerate(kinds):
            for touch in self.touches[kind]:
                if not (bits := touch.bits) & place:
                    continue
                if self.loads[kind] or bits & ~(place if touch.writes else written):
                    return None
                written |= _bits(touch.start, _whole_blocks(touch.end))
                operands.append((index, touch.key))
        return _Claim(operands)

    def _claims(
        self, rows: Rows, tiles: Rows, firsts: Rows, follow: Callable[[Sequence[int]], _Claim | None]
    ) -> tuple[NDArray[np.int64], bool] | None:
        """A tile has the `rows` from its first to the next one's. Tiles with like rows are followed once."""
        ends = np.minimum(
            np.append(firsts[1:], len(self.trace)), self.trace.first_row[self.trace.core_of(firsts) + 1]
        )
        begins, kinds = np.searchsorted(rows, firsts), self.kind[rows]
        alike: dict[bytes, list[int]] = {}
        for number, (begin, end) in enumerate(zip(begins, np.searchsorted(rows, ends), strict=True)):
            alike.setdefault(kinds[begin:end].tobytes(), []).append(number)
        claims, is_shared = [np.empty((0, 3), np.int64)], False
        for pattern, numbers in alike.items():
            if (claim := follow(np.frombuffer(pattern, kinds.dtype).tolist())) is None:
                return None
            index, key = np.array(claim.operands, np.int64).reshape(-1, 2).T
            columns = np.broadcast_arrays(tiles[numbers, None], rows[begins[numbers, None] + index], key)
            claims.append(np.stack(columns, axis=-1).reshape(-1, 3))
            is_shared |= claim.is_shared
        return np.concatenate(claims), is_shared


def _bits(start: int, end: int) -> int:
    """A set of bytes, as an integer with a bit for each."""
    return (1 << end) - (1 << start)


def _whole_blocks(nbytes: int) -> int:
    return int(ceil_div(nbytes, BLOCK)) * BLOCK
