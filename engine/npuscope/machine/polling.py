"""Cores that spin on GM until another core writes there.

A core that keeps rereading the same addresses is set aside. If another core then stores to them, the
spinning is cut from its trace, and the read that follows waits on the writer instead.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.architecture import Pipe
from npuscope.machine.cache import CACHE_LINE, ENTIRE_CACHE, is_cached
from npuscope.machine.core import Core
from npuscope.machine.decode.simt import is_simt
from npuscope.machine.frontend import Trap
from npuscope.machine.isa import Op
from npuscope.machine.picking import picked
from npuscope.machine.stall import NEVER_ENDS
from npuscope.machine.trace import ABSENT, Finding, Trace, split_gm
from npuscope.machine.units.issue import POLL_BYTES
from npuscope.support.translation import tr

_LONGEST_LOOP = 4096
"""Rows of a spin that are searched for the addresses it reads."""
_PATIENCE_GROWTH = 4
_FAIR_TRIAL = 4096
"""Rereads that every spinning core is allowed. Beyond them, one core stands for all in the same loop."""
_SHARE_OF_LIMIT, _SHARE_OF_HIGH_LIMIT, _MANY_ROWS = 32, 200, 2_000_000
"""A poll is given up when it has used one part in so many of the instructions that a run may issue. Past
many rows the smaller part holds, since all of them are searched and the user waits."""
_MOST_TRIED = 16
"""Of the reads of one line, when asking whether it polls."""


def _gm_ranges(
    address: NDArray[np.int64], forms: NDArray[Any], form: NDArray[np.int32]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    return address, address + forms["gm_high"][form]


def _touched(rows: NDArray[Any], forms: NDArray[Any], writes: bool) -> NDArray[np.int64]:
    rows = rows[((forms["gm_high"] > 0) & (forms["writes_gm"] == writes))[rows["form"]]]
    return np.stack(_gm_ranges(rows["address"], forms, rows["form"]), axis=1)


def _stale_sites(rows: NDArray[Any], forms: NDArray[Any]) -> set[int]:
    """Where a loop reads through the scalar cache a line that it never invalidates."""
    cleans = rows[(forms["op"] == Op.CLEAN_CACHE)[rows["form"]]]
    if (forms["mode"][cleans["form"]] == ENTIRE_CACHE).any():
        return set()
    reads = rows[is_cached(forms)[rows["form"]]]
    stale = ~np.isin(reads["address"] // CACHE_LINE, cleans["address"] // CACHE_LINE)
    return set(forms["site"][reads["form"][stale]].tolist())


def _length_of_loop(streak: NDArray[Any], last: NDArray[Any], forms: NDArray[Any], top: int) -> int:
    """How many of a streak of rereads belong to the loop of its `last` rows, which reads `top` first."""
    reads = (forms["gm_high"] > 0)[streak["form"]]
    foreign = np.flatnonzero(reads & ~np.isin(streak["address"], last["address"]))
    tops = np.flatnonzero(reads & (streak["address"] == top))
    return len(streak) - int(tops[tops > foreign.max(initial=-1)].min(initial=len(streak)))


class Spin:
    """A core that has been set aside, and the GM ranges that it watches."""

    def __init__(self, core: Core, forms: NDArray[Any], turn: int) -> None:
        self.core = core
        self._unseen_turn = turn
        streak = core.rows_between(int(core.state["spin_row"]), core.rows)
        rows = streak[max(len(streak) // 2, len(streak) - _LONGEST_LOOP) :]
        self._first_row = core.rows - _length_of_loop(streak, rows, forms, int(core.state["spin_address"]))
        self._watched = np.unique(_touched(rows, forms, writes=False), axis=0)
        issued = forms[np.unique(rows["form"])]
        self.sites = frozenset(issued["site"][issued["gm_high"] > 0].tolist())
        self.stale_sites = _stale_sites(rows, forms)
        self._looks = bool(np.isin(issued["op"], (Op.GET_VALUE, Op.GET_GM_VALUE, Op.GATHER_MASK)).any())

    def is_answered(
        self, cores: Sequence[Core], turns: Sequence[tuple[int, int, int]], forms: NDArray[Any]
    ) -> bool:
        """Whether a core has stored to the watched ranges since this was last asked."""
        unseen, self._unseen_turn = turns[self._unseen_turn :], len(turns)
        for block, first, end in unseen:
            stored = _touched(cores[block].rows_between(first, end), forms, writes=True)
            if any(((stored[:, 0] < high) & (low < stored[:, 1])).any() for low, high in self._watched):
                return True
        return False

    def cut(self) -> None:
        self.core.rewind(self._first_row)
        self.core.state["rereads"], self.core.stall = 0, None

    def insist(self) -> None:
        """Nobody else can move, so let it run longer: it may not be waiting for anything."""
        self.core.state["patience"] = min(int(self.core.state["patience"]) * _PATIENCE_GROWTH, 1 << 48)

    @property
    def has_had_a_trial(self) -> bool:
        """A loop that never looks at what it reads waits for nothing, and so is always let run."""
        return self._looks and self.core.state["rereads"] > _FAIR_TRIAL

    def is_hopeless(self, instructions: int) -> bool:
        spun = self.core.rows - self._first_row
        allowed = max(min(instructions // _SHARE_OF_LIMIT, _MANY_ROWS), instructions // _SHARE_OF_HIGH_LIMIT)
        return self.core.stall is not None or (self._looks and spun > allowed)

    def deadlock(self) -> Trap:
        rereads = int(self.core.state["rereads"])
        message = tr(
            "{message} It was stopped after {rereads:,} reads; the limit instructions sets how many are "
            "allowed.",
            message=tr(NEVER_ENDS),
            rereads=rereads,
        )
        return self.core.stall or Trap("deadlock", message, self.core.site)


def worth_insisting(spins: Collection[Spin], instructions: int) -> list[Spin]:
    """Of spins that no store has answered, those that may yet end by themselves."""
    in_order = sorted(spins, key=lambda spin: spin.core.block)
    first_in_loop = {spin.sites: spin for spin in reversed(in_order) if not spin.core.stall}
    return [
        spin
        for spin in in_order
        if not spin.is_hopeless(instructions)
        and (not spin.has_had_a_trial or first_in_loop[spin.sites] is spin)
    ]


@dataclass
class Polls:
    """The sites at which a core has been seen to wait for another's store."""

    sites: set[int] = field(default_factory=set)
    stale_sites: set[int] = field(default_factory=set)

    def add(self, spin: Spin) -> None:
        self.sites |= spin.sites
        self.stale_sites |= spin.stale_sites


def _answers(trace: Trace, reads: NDArray[np.int64]) -> NDArray[np.int64]:
    """(read, store): the last store to a read's bytes that each other core had made by then."""
    if not len(reads):
        return np.empty((0, 2), np.int64)
    stores = picked(trace, trace.forms["writes_gm"] > 0)
    low, high = _gm_ranges(trace.address[reads], trace.forms, trace.form[reads])
    store_low, store_high = _gm_ranges(trace.address[stores], trace.forms, trace.form[stores])
    near = (store_low < high.max()) & (low.min() < store_high)
    stores, store_low, store_high = stores[near], store_low[near], store_high[near]
    store_turn, writer = trace.turn_of(stores), trace.core_of(stores)

    edges: list[tuple[int, int]] = []
    readers = zip(reads.tolist(), trace.turn_of(reads), trace.core_of(reads), low, high, strict=True)
    for row, turn, core, start, end in readers:
        seen = (store_turn < turn) & (writer != core) & (store_low < end) & (start < store_high)
        last_by_writer = dict(zip(writer[seen].tolist(), stores[seen].tolist(), strict=True))
        edges += [(row, store) for store in last_by_writer.values()]
    return np.array(edges, np.int64).reshape(-1, 2)


def with_handoffs(trace: Trace, polls: Polls) -> Trace:
    if not polls.sites:
        return trace
    forms = trace.forms
    polling = np.isin(forms["site"], list(polls.sites)) & (forms["gm_high"] > 0) & (forms["writes_gm"] == 0)
    handoffs = _answers(trace, picked(trace, polling))
    message = tr(
        "This loop waits for another core, but reads its own scalar cache, so on a device it may "
        "never see the store. Call DataCacheCleanAndInvalid on this address in the loop, or use "
        "ReadGmByPassDCache."
    )
    answered, findings = forms["site"][trace.form[handoffs[:, 0]]], list(trace.findings)
    for site in sorted(polls.stale_sites):
        if len(rows := np.unique(handoffs[answered == site, 0])):
            place = trace.sites[site]
            findings.append(
                Finding("race", "error", place.file, place.line, message, len(rows), row=rows[0].item())
            )
    handoffs = np.concatenate([trace.handoffs, handoffs])
    return replace(
        trace, handoffs=handoffs[np.argsort(handoffs[:, 0], kind="stable")], findings=tuple(findings)
    )


def _epochs(trace: Trace, rows: NDArray[np.int64]) -> NDArray[np.int64]:
    syncs = picked(trace, trace.forms["op"] == Op.SYNC_ALL)
    return np.searchsorted(syncs, rows) - np.searchsorted(syncs, trace.first_row[trace.core_of(rows)])


def _after_a_flag(trace: Trace, reads: NDArray[np.int64], stores: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether each read has waited for a cross-core flag since the store. Such a read is no poll."""
    is_wait, is_scalar = trace.forms["op"] == Op.CROSS_WAIT, trace.forms["pipe"] == Pipe.SCALAR

    def last_of(chosen: NDArray[np.bool_]) -> NDArray[np.int64]:
        waits = np.append(ABSENT, picked(trace, chosen))
        return waits[np.searchsorted(waits, reads) - 1]

    last = np.where(is_scalar[trace.form[reads]], last_of(is_wait & is_scalar), last_of(is_wait))
    return np.asarray(
        (trace.core_of(last) == trace.core_of(reads)) & (trace.turn_of(last) > trace.turn_of(stores))
    )


def contested_stores(trace: Trace, exchanged: NDArray[np.bool_], polls: Polls) -> dict[int, list[int]]:
    """By core, which of its stores, counted from 0, another core read with no SyncAll between.

    Such a read is a race, or else a poll that did not have to wait. Known polls are left out.
    """
    if trace.cores < 2 or not exchanged.any():
        return {}
    forms = trace.forms
    small = (forms["gm_high"] > 0) & (forms["gm_high"] <= POLL_BYTES) & (forms["writes_gm"] == 0)
    reads = picked(trace, small & ~is_simt(forms) & ~np.isin(forms["site"], list(polls.sites)))
    every_store = picked(trace, forms["writes_gm"] > 0)
    reads, stores = (rows[exchanged[split_gm(trace.address[rows])[0]]] for rows in (reads, every_store))
    if not len(reads):
        return {}
    # Cut GM where any of these accesses begins or ends. A read is suspect if other cores store in its cells.
    edges = [_gm_ranges(trace.address[rows], forms, trace.form[rows]) for rows in (reads, stores)]
    cuts = np.unique(np.concatenate([*edges[0], *edges[1]]))
    (low, high), (store_low, store_high) = (
        _epochs(trace, rows) * len(cuts) + np.searchsorted(cuts, ranges)
        for rows, ranges in zip((reads, stores), edges, strict=True)
    )

    def overlapping(read_group: Any, store_group: Any) -> Any:
        span = max(high.max(), store_high.max()) + 1
        starts, ends = (np.sort(store_group * span + edge) for edge in (store_low, store_high))
        before = np.searchsorted(ends, read_group * span + low, "right")
        return np.searchsorted(starts, read_group * span + high) - before

    reads = reads[overlapping(0, 0) > overlapping(trace.core_of(reads), trace.core_of(stores))]
    # One core's wait is enough to show that a line polls, so a few reads of each line are tried.
    site = forms["site"][trace.form[reads]]
    tried = [reads[site == each] for each in np.unique(site)]
    tried = [rows[np.unique(np.linspace(0, len(rows) - 1, _MOST_TRIED).astype(int))] for rows in tried]
    pairs = _answers(trace, np.concatenate([reads[:0], *tried]))
    answers = np.unique(pairs[~_after_a_flag(trace, *pairs.T), 1])
    cores = trace.core_of(answers)
    ordinals = np.searchsorted(every_store, answers) - np.searchsorted(every_store, trace.first_row[cores])
    return {core: ordinals[cores == core].tolist() for core in np.unique(cores).tolist()}
