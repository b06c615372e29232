"""Races on GM: between cores, between one core's pipes, and through the scalar cache."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.checks.gm_walk import GmWalk
from npuscope.checks.pipes import VERBS, remedy
from npuscope.checks.subject import Paired, grouped
from npuscope.checks.walks.cores import ATOMIC, WRITE
from npuscope.checks.walks.tables import Hazard
from npuscope.machine.architecture import Pipe
from npuscope.machine.cache import CACHE_LINE
from npuscope.machine.isa import Op
from npuscope.machine.replay import Replay
from npuscope.machine.trace import Severity, split_gm
from npuscope.machine.views import SRC0

_MOST_COMPARED = 8192
"""Pairs of stores, for each pair of lines, whose bytes are compared. Any more are taken to differ."""
_CLEAN = "DataCacheCleanAndInvalid"


def gm_races(gm: GmWalk) -> Iterator[Paired]:
    found = []
    for group in _causes(gm.accesses, gm.events):
        first = gm.events[group[0]]
        later, earlier = gm.accesses[[first["later"], first["earlier"]]]
        lines = frozenset((later["site"], earlier["site"]))
        found.append((_race(gm, gm.events[group]), lines, later["core"] != earlier["core"]))
    # The SyncAll that two lines lack between cores would order them on one core as well.
    between_cores = {lines for race, lines, apart in found if apart and race.severity == "error"}
    yield from (race for race, lines, apart in found if apart or lines not in between_cores)
    yield from _lost_lines(gm)


def _shared(gm: GmWalk, later: Any, earlier: Any, address: int) -> tuple[int, int, int]:
    """The tensor and the bytes around `address` that two accesses have in common."""
    ends = [
        each["start"] + (address - each["start"]) // each["pitch"] * each["pitch"] + each["length"]
        for each in (later, earlier)
    ]
    tensor = int(np.searchsorted(gm.bases, address, "right")) - 1
    return tensor, address - int(gm.bases[tensor]), int(min(ends) - gm.bases[tensor])


def _race(gm: GmWalk, events: NDArray[Any]) -> Paired:
    subject = gm.subject
    address, hazard, *pair = events[0].item()
    later, earlier = gm.accesses[pair]
    row, other = int(later["row"]), int(earlier["row"])
    place = subject.gm_place(*_shared(gm, later, earlier, address))
    theirs = f"{subject.label(other)} on {subject.line(other, row)}"
    if hazard == Hazard.STALE:
        message = (
            f"{subject.label(row)} reads {place} through a line of core {later['core']}'s scalar cache that "
            f"{subject.line(int(gm.line_loads['row'][pair[0]]), row)} loaded, and so may miss what core "
            f"{earlier['core']}'s {theirs} stored there. Call {_CLEAN} on this address before reading it."
        )
        return subject.finding("race", "error", row, message, len(events), other_row=other)
    verb, other_verb = VERBS[hazard]
    same_core, harmless = later["core"] == earlier["core"], False
    cached = earlier["kind"] == WRITE and earlier["cleaned_row"] >= 0
    if cached and (same_core or earlier["epoch"] < later["epoch"]):
        message = (
            f"{subject.label(row)} {verb} {place} while what {theirs} stored there may still be in core "
            f"{earlier['core']}'s scalar cache. Call {_CLEAN} on this address after the SetValue."
        )
    elif same_core:
        message = (
            f"{Hazard(hazard).name} on GM: {subject.label(row)} on {Pipe(later['pipe']).word} {verb} "
            f"{place} while {theirs} may still be {other_verb} it. "
            f"{remedy(subject.trace, earlier['pipe'], later['pipe'])}"
        )
    elif later["kind"] == earlier["kind"] == WRITE:
        cores = sorted((earlier["core"], later["core"]))
        message = f"Cores {cores[0]} and {cores[1]} both write {place}, unordered"
        if harmless := _store_equal_bytes(gm, events):
            message += ". They store the same bytes, so the result is right. Let one core do it."
        else:
            message += ". Either may land last. Give each core its own bytes, with DataCopyPad."
    else:
        doing = "updating" if earlier["kind"] == ATOMIC else other_verb
        message = (
            f"Between cores: core {later['core']} "
            f"{'updates' if later['kind'] == ATOMIC else verb} {place} while core {earlier['core']}'s "
            f"{theirs} may be {doing} it. Put SyncAll between them, or give each core its own bytes."
        )
    severity: Severity = "warning" if harmless else "error"
    return subject.finding("race", severity, row, message, len(events), other_row=other)


def _store_equal_bytes(gm: GmWalk, events: NDArray[Any]) -> bool:
    """Whether each later store leaves as they were the bytes that it shares with the earlier one."""
    replay, trace = Replay(gm.subject.trace), gm.subject.trace
    if len(events) > _MOST_COMPARED:
        return False
    for _, _, *pair in events.tolist():
        later, earlier = gm.accesses[pair]
        tensor, offset = split_gm(int(trace.address[later["row"]]))
        offsets = _offsets(later)
        into = np.flatnonzero(_covers(earlier, later["start"] + offsets))
        replay.run_to(int(later["row"]))
        before = replay.gm(tensor).take(offset + offsets[into], mode="clip")
        if later["pipe"] == Pipe.SCALAR:
            sent = trace.value[later["row"], None].view(np.uint8)[into]
        else:
            sent = replay.ub(int(later["core"]))[gm.subject.views(later["row"])[SRC0].address_of(into)]
        if np.any((before != sent) & (offset + offsets[into] < trace.tensors[tensor].nbytes)):
            return False
    return True


def _lost_lines(gm: GmWalk) -> Iterator[Paired]:
    """The scalar cache writes back whole lines, and so undoes others' stores to the rest of a line."""
    subject = gm.subject
    if Op.SET_GM_VALUE not in subject.trace.forms["op"]:
        return
    stores, loads = (each.compress(gm.accesses["kind"] >= ATOMIC) for each in (gm.accesses, gm.line_loads))
    scalar = stores["cleaned_row"] >= 0
    sides = (gm.accesses["site"][gm.events[name]] for name in ("later", "earlier"))
    told = set(map(frozenset, np.unique(np.column_stack([*sides]), axis=0).tolist()))
    stores["start"][scalar] &= -CACHE_LINE
    stores["length"][scalar] = stores["pitch"][scalar] = CACHE_LINE
    _, _, events = gm.walk(stores, loads)
    events = events[scalar[events["later"]] | scalar[events["earlier"]]]
    for group in _causes(stores, events):
        address, hazard, *pair = events[group[0]].item()
        setter, other = stores[pair if scalar[pair[0]] else pair[::-1]]
        if frozenset((setter["site"], other["site"])) in told:
            continue
        tensor, offset, _ = _shared(gm, setter, other, address)
        line = offset & -CACHE_LINE
        place = subject.gm_place(tensor, line, min(line + CACHE_LINE, subject.trace.tensors[tensor].nbytes))
        row, other_row, same_core = int(setter["row"]), int(other["row"]), setter["core"] == other["core"]
        message = (
            f"SetValue on core {setter['core']} and {subject.label(other_row)} on core {other['core']} "
            f"({subject.line(other_row, row)}) store to one {CACHE_LINE}-byte line, {place}. The scalar "
            "cache writes back the whole line, so one may undo the other. Store with DataCopyPad, or "
            f"keep them {CACHE_LINE} bytes apart."
        )
        if hazard == Hazard.STALE:
            message += f" Or call {_CLEAN} before the SetValue, since the line was loaded earlier."
        severity: Severity = "warning" if same_core else "error"
        yield subject.finding("race", severity, row, message, len(group), other_row=other_row)


def _offsets(access: Any) -> NDArray[np.int64]:
    return (np.arange(access["rounds"])[:, None] * access["pitch"] + np.arange(access["length"])).ravel()


def _covers(access: Any, addresses: NDArray[np.int64]) -> NDArray[np.bool_]:
    burst, byte = np.divmod(addresses - access["start"], access["pitch"])
    return (burst >= 0) & (burst < access["rounds"]) & (byte < access["length"])


def _causes(accesses: NDArray[Any], events: NDArray[Any]) -> list[NDArray[np.int64]]:
    """Between cores, which of two lines came first is the machine's choice, and no new cause."""
    sides, cores = (WRITE + 1) * accesses["site"] + accesses["kind"], accesses["core"]
    later, earlier = sides[events["later"]], sides[events["earlier"]]
    apart = cores[events["later"]] != cores[events["earlier"]]
    swap, stale = apart & (later < earlier), events["hazard"] == Hazard.STALE
    return grouped(apart, np.where(swap, earlier, later), np.where(swap, later, earlier), stale)
