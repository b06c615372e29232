"""Races on GM: between cores, between one core's pipes, and through the scalar cache."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.work import rows_of
from npuscope.checks.native.cores import ACCESS, ATOMIC, COPY_READ, SCALAR_READ, WRITE, cut_gm, walk_cores
from npuscope.checks.native.tables import Cells, Hazard, index_cells, no_edges
from npuscope.checks.pipes import VERBS, PipeWalk, remedy
from npuscope.checks.subject import PIPE_WORDS, Paired, Subject, all_events, grouped
from npuscope.machine.isa import Op, Pipe
from npuscope.machine.replay import Replay
from npuscope.machine.trace import Trace, split_gm

CACHE_LINE = 64
MOST_COMPARED = 256
"""Pairs of stores, for each pair of lines, whose bytes are compared."""
_MOST_SLOTS = 1 << 24
_SIGNALS = 4
"""A view's lane for the copies that polls wait for. Seeing one land says nothing of the copies before it."""
_CLEAN = "DataCacheCleanAndInvalid"


class GmWalk:
    """The accesses to the tensors that the kernel writes, in the order in which the machine made them."""

    def __init__(self, subject: Subject, pipes: PipeWalk, ignored: NDArray[np.bool_]) -> None:
        self.subject = subject
        trace = subject.trace
        room = [(tensor.nbytes // CACHE_LINE + 2) * CACHE_LINE * tensor.written for tensor in trace.tensors]
        self.bases = np.cumsum([0, *room])
        """Where each tensor starts, in the addresses that accesses and cells count."""
        accesses = _accesses(subject, pipes, self.bases, ignored)
        self._views = _follow_handoffs(trace, accesses)
        # A poll is itself the synchronisation: it is meant to meet the store that it waits for.
        polls = np.isin(accesses["site"], subject.line_of_form[trace.form[trace.handoffs[:, 0]]])
        self.accesses = accesses[~polls | (accesses["kind"] >= ATOMIC)]
        self.cells, self._last, self.events = self._walk(self.accesses)

    def _walk(self, accesses: NDArray[Any]) -> tuple[Cells, NDArray[np.int32], NDArray[Any]]:
        edges = no_edges(int(self.bases[-1]))
        cut_gm(edges, accesses)
        cells = index_cells(edges)
        # Where only SyncAll orders cores, the last two cores to read a cell speak for all of them.
        width = max(2, min(self._views.shape[1], _MOST_SLOTS // len(cells.starts)))
        last = np.empty((len(cells.starts), WRITE * width + 1), np.int32)

        def attempt(events: NDArray[Any]) -> int:
            last.fill(-1)
            reported = np.full(2 * len(self.subject.lines), -1, np.int32)
            auto_sync = bool(self.subject.trace.auto_sync)
            return walk_cores(accesses, cells, last, self._views, reported, auto_sync, events)

        return cells, last, all_events(attempt)

    def last_stores(self) -> NDArray[np.int64]:
        """By cell: the row that stored to it last, or -1."""
        width = self._last.shape[1] // WRITE
        return np.append(self.accesses["row"], -1)[
            np.maximum(self._last[:, -1], self._last[:, ATOMIC * width])
        ]

    def races(self) -> Iterator[Paired]:
        for group in _causes(self.accesses, self.events):
            yield self._race(self.events[group])
        yield from self._lost_lines()

    def _shared(self, later: Any, earlier: Any, address: int) -> tuple[int, int, int]:
        """The tensor and the bytes around `address` that two accesses have in common."""
        ends = [
            each["start"] + (address - each["start"]) // each["pitch"] * each["pitch"] + each["length"]
            for each in (later, earlier)
        ]
        tensor = int(np.searchsorted(self.bases, address, "right")) - 1
        return tensor, address - int(self.bases[tensor]), int(min(ends) - self.bases[tensor])

    def _race(self, events: NDArray[Any]) -> Paired:
        subject = self.subject
        address, hazard, *pair = events[0].item()
        later, earlier = self.accesses[pair]
        row, other = int(later["row"]), int(earlier["row"])
        place, (verb, other_verb) = subject.gm_place(*self._shared(later, earlier, address)), VERBS[hazard]
        theirs = f"{subject.label(other)} on {subject.line(other, row)}"
        same_core, harmless = later["core"] == earlier["core"], False
        cached = earlier["kind"] == WRITE and earlier["pipe"] == Pipe.SCALAR
        if cached and (same_core or earlier["epoch"] < later["epoch"]):
            message = (
                f"{subject.label(row)} {verb} {place} while what {theirs} stored there may still be in core "
                f"{earlier['core']}'s scalar cache. Call {_CLEAN} after the SetValue."
            )
        elif same_core:
            message = (
                f"{Hazard(hazard).name} on GM: {subject.label(row)} on {PIPE_WORDS[later['pipe']]} {verb} {place} "
                f"while {theirs} may still be {other_verb} it. "
                f"{remedy(subject.trace, earlier['pipe'], later['pipe'])}"
            )
        elif later["kind"] == earlier["kind"] == WRITE:
            cores = sorted((earlier["core"], later["core"]))
            message = f"Cores {cores[0]} and {cores[1]} both write {place}, unordered"
            if harmless := self._store_equal_bytes(events):
                message += ". They store the same bytes, so the result is right. Let one core do it."
            else:
                message += ", so either may land last. Give each core its own bytes: DataCopyPad writes an exact length."
        else:
            doing = "updating" if earlier["kind"] == ATOMIC else other_verb
            message = (
                f"{Hazard(hazard).name} between cores: core {later['core']} "
                f"{'updates' if later['kind'] == ATOMIC else verb} {place} while core {earlier['core']}'s {theirs} "
                f"may be {doing} it. Put SyncAll between them, or give each core its own bytes."
            )
        severity = "warning" if harmless else "error"
        return subject.finding("race", severity, row, message, len(events), other_row=other)  # type: ignore[arg-type]

    def _store_equal_bytes(self, events: NDArray[Any]) -> bool:
        """Whether each later store leaves as they were the bytes that it shares with the earlier one."""
        replay, trace = Replay(self.subject.trace), self.subject.trace
        sample = np.unique(np.linspace(0, len(events) - 1, MOST_COMPARED).astype(np.int64))
        for _, _, *pair in events[sample].tolist():
            later, earlier = self.accesses[pair]
            tensor, offset = split_gm(int(trace.address[later["row"]]))
            into = np.flatnonzero(_covers(earlier, later["start"] + (offsets := _offsets(later))))
            replay.run_to(int(later["row"]))
            before = replay.gm(tensor).take(offset + offsets[into], mode="clip")
            form = self.subject.form(later["row"])
            if later["pipe"] == Pipe.SCALAR:
                sent = trace.value[later["row"], None].view(np.uint8)[into]
            else:
                burst, byte = np.divmod(into, form["burst_bytes"])
                sent = replay.ub(int(later["core"]))[form["src0"] + burst * form["ub_pitch"] + byte]
            if np.any((before != sent) & (offset + offsets[into] < trace.tensors[tensor].nbytes)):
                return False
        return True

    def _lost_lines(self) -> Iterator[Paired]:
        """The scalar cache writes back whole lines, and so undoes others' stores to the rest of a line."""
        subject = self.subject
        stores = self.accesses[self.accesses["kind"] >= ATOMIC]
        scalar = stores["pipe"] == Pipe.SCALAR
        if not scalar.any():
            return
        told = {frozenset(pair) for pair in self._site_pairs()}
        stores["start"][scalar] &= -CACHE_LINE
        stores["length"][scalar] = stores["pitch"][scalar] = CACHE_LINE
        events = self._walk(stores)[2]
        events = events[scalar[events["later"]] | scalar[events["earlier"]]]
        for group in _causes(stores, events):
            address, _, *pair = events[group[0]].item()
            setter, other = stores[pair if scalar[pair[0]] else pair[::-1]]
            if frozenset((setter["site"], other["site"])) in told:
                continue
            tensor, offset, _ = self._shared(setter, other, address)
            line = offset & -CACHE_LINE
            place = subject.gm_place(
                tensor, line, min(line + CACHE_LINE, subject.trace.tensors[tensor].nbytes)
            )
            row, other_row, same_core = int(setter["row"]), int(other["row"]), setter["core"] == other["core"]
            message = (
                f"SetValue on core {setter['core']} and {subject.label(other_row)} on core {other['core']} "
                f"({subject.line(other_row, row)}) store to one {CACHE_LINE}-byte line, {place}. The scalar cache "
                "writes back the whole line, so one may undo the other. Store with DataCopyPad, or keep them "
                f"{CACHE_LINE} bytes apart."
            )
            severity = "warning" if same_core else "error"
            yield subject.finding("race", severity, row, message, len(group), other_row=other_row)  # type: ignore[arg-type]

    def _site_pairs(self) -> set[tuple[int, int]]:
        sites = (self.accesses["site"][self.events[name]].tolist() for name in ("later", "earlier"))
        return set(zip(*sites, strict=True))


def _offsets(access: Any) -> NDArray[np.int64]:
    return (np.arange(access["bursts"])[:, None] * access["pitch"] + np.arange(access["length"])).ravel()


def _covers(access: Any, addresses: NDArray[np.int64]) -> NDArray[np.bool_]:
    burst, byte = np.divmod(addresses - access["start"], access["pitch"])
    return (burst >= 0) & (burst < access["bursts"]) & (byte < access["length"])


def _causes(accesses: NDArray[Any], events: NDArray[Any]) -> list[NDArray[np.int64]]:
    """Between cores, which of two lines came first is the machine's choice, and no new cause."""
    sides, cores = 4 * accesses["site"] + accesses["kind"], accesses["core"]
    later, earlier = sides[events["later"]], sides[events["earlier"]]
    apart = cores[events["later"]] != cores[events["earlier"]]
    swap = apart & (later < earlier)
    return grouped(apart, np.where(swap, earlier, later), np.where(swap, later, earlier))


def _accesses(
    subject: Subject, pipes: PipeWalk, bases: NDArray[np.int64], ignored: NDArray[np.bool_]
) -> NDArray[Any]:
    trace, forms = subject.trace, subject.trace.forms
    tensor, offset = split_gm(trace.address[pipes.gm_rows])
    kept = np.flatnonzero(np.diff(bases)[tensor] > 0)
    by_row = np.argsort(trace.turns[:, 1])
    turn = by_row[np.searchsorted(trace.turns[by_row, 1], pipes.gm_rows[kept], "right") - 1]
    kept = kept[np.argsort(turn, kind="stable")]
    rows = pipes.gm_rows[kept]

    of_form = np.zeros(len(forms), ACCESS)
    scalar = forms["pipe"] == Pipe.SCALAR
    joined = (forms["bursts"] < 2) | (forms["gm_pitch"] <= forms["burst_bytes"])
    of_form["bursts"] = np.where(joined, 1, forms["bursts"])
    of_form["length"] = np.where(joined, forms["gm_high"], forms["burst_bytes"])
    of_form["pitch"] = np.where(joined, forms["gm_high"], forms["gm_pitch"])
    kinds = {ATOMIC: forms["atomic"] > 0, WRITE: forms["writes_gm"] > 0, SCALAR_READ: scalar}
    of_form["kind"] = np.select(list(kinds.values()), list(kinds), COPY_READ)
    of_form["site"] = subject.line_of_form
    of_form["pipe"] = of_form["lane"] = forms["pipe"]

    accesses = of_form[trace.form[rows]]
    accesses["start"], accesses["clock"] = bases[tensor[kept]] + offset[kept], pipes.clocks[kept]
    accesses["row"], accesses["core"] = rows, trace.core_of(rows)
    done = rows.copy()
    cached = (accesses["kind"] == WRITE) & (accesses["pipe"] == Pipe.SCALAR)
    if cached.any():
        cleans = np.append(rows_of(trace, (forms["op"] == Op.CLEAN_CACHE) & ~ignored), len(trace))
        ends = trace.first_row[accesses["core"][cached] + 1] - 1
        done[cached] = np.minimum(cleans[np.searchsorted(cleans, rows[cached])], ends)
    accesses["done_row"] = done
    accesses["epoch"], accesses["done_epoch"] = _epochs(
        trace, ignored, np.stack([rows, done]), accesses["core"]
    )
    return accesses


def _epochs(trace: Trace, ignored: NDArray[np.bool_], rows: Any, cores: Any) -> NDArray[np.int64]:
    """How many SyncAll calls come before each row. One that any core ignores counts for none."""
    syncs = rows_of(trace, trace.forms["op"] == Op.SYNC_ALL)
    before_core = np.searchsorted(syncs, trace.first_row)
    ordinal = np.arange(len(syncs)) - before_core[trace.core_of(syncs)]
    counts = np.ones(len(syncs) + 1, np.int64)
    counts[0] = counts[ordinal[ignored[trace.form[syncs]]] + 1] = 0
    return np.cumsum(counts)[np.searchsorted(syncs, rows) - before_core[cores]]


def _follow_handoffs(trace: Trace, accesses: NDArray[Any]) -> NDArray[np.int32]:
    """Give each access its views: by core and pipe, the last row that its core's polls show to be done.

    View 0 and column 0 show nothing.
    """
    reads, first_edge = np.unique(trace.handoffs[:, 0], return_index=True)
    involved = np.unique(trace.core_of(trace.handoffs))
    views = np.full((len(reads) + 1, len(involved) + 1, _SIGNALS + 1), -1, np.int32)
    if not len(reads):
        return views
    cores = accesses["core"]
    accesses["column"] = (np.searchsorted(involved, cores) + 1) * np.isin(cores, involved)
    read_pipe = trace.forms["pipe"][trace.form[reads]]
    for side, pipe in enumerate((Pipe.SCALAR, Pipe.MTE2)):
        numbers = np.concatenate([[0], np.flatnonzero(read_pipe == pipe) + 1])
        polled = np.append(-1, reads)[numbers]
        known = accesses["row"] - 1 if pipe is Pipe.SCALAR else accesses["clock"][:, pipe]
        latest = np.searchsorted(polled, known, "right") - 1
        accesses["views"][:, side] = numbers[latest] * (polled[latest] >= trace.first_row[cores])

    by_row = np.argsort(accesses["row"])
    reader, writer = by_row[np.searchsorted(accesses["row"][by_row], trace.handoffs)].T
    accesses["lane"][writer[accesses["pipe"][writer] == Pipe.MTE3]] = _SIGNALS
    writers = np.split(writer, first_edge[1:])
    previous: dict[tuple[int, int], int] = {}
    for number in np.argsort(reader[first_edge]).tolist():
        stores, view = accesses[writers[number]], views[number + 1]
        chain = int(cores[reader[first_edge[number]]]), int(read_pipe[number])
        view[:] = views[[previous.get(chain, 0), *stores["views"].ravel()]].max(axis=0)
        complete = np.column_stack([stores["clock"], stores["row"]])
        complete[:, Pipe.SCALAR] = stores["done_row"]
        np.maximum.at(view, stores["column"], complete)
        previous[chain] = number + 1
    return views
