"""Races on GM: between cores, between one core's pipes, and through the scalar cache."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.wording import sentences
from npuscope.checks.gm_walk import GmWalk
from npuscope.checks.pipes import VERBS
from npuscope.checks.remedies import between_cores, within_core
from npuscope.checks.subject import Paired, Subject, grouped
from npuscope.checks.walks.cores import ATOMIC, WRITE
from npuscope.checks.walks.tables import Hazard
from npuscope.machine.architecture import Pipe
from npuscope.machine.cache import CACHE_LINE
from npuscope.machine.isa import Op
from npuscope.machine.replay import Replay
from npuscope.machine.trace import Severity, Trace, split_gm
from npuscope.support.translation import tr

_MOST_COMPARED = 8192
"""Pairs of stores, for each pair of lines, whose bytes are compared. Any more are taken to differ."""
_CLEAN = "DataCacheCleanAndInvalid"


def gm_races(gm: GmWalk) -> Iterator[Paired]:
    found = []
    for group in causes(gm.accesses, gm.events):
        first = gm.events[group[0]]
        later, earlier = gm.accesses[[first["later"], first["earlier"]]]
        if _is_message(gm, later) and _is_message(gm, earlier):
            continue
        lines = frozenset((later["site"], earlier["site"]))
        found.append((_race(gm, gm.events[group]), lines, later["core"] != earlier["core"]))
    # The SyncAll that two lines lack between cores would order them on one core as well.
    across = {lines for race, lines, apart in found if apart and race.severity == "error"}
    yield from (race for race, lines, apart in found if apart or lines not in across)
    yield from _lost_lines(gm)


def _is_message(gm: GmWalk, access: Any) -> bool:
    """The 950's Matmul relies on two stores to one message landing together, which no kernel can mend."""
    is_uncached = access["pipe"] == Pipe.SCALAR and access["cleaned_row"] < 0
    return is_uncached and bool(gm.subject.trace.site_of(int(access["row"])).library)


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
    call, theirs = subject.label(row), subject.mention(other)
    core, other_core = later["core"], earlier["core"]
    if hazard == Hazard.STALE:
        loaded_on = subject.line(int(gm.line_loads["row"][pair[0]]))
        message = tr(
            "{call} reads {place} through a line of {core}'s scalar cache that {loaded_on} "
            "loaded, and so may miss what {other_core}'s {theirs} stored there. Call {clean} "
            "on this address before reading it.",
            call=call,
            place=place,
            core=subject.core(core),
            loaded_on=loaded_on,
            other_core=subject.core(other_core),
            theirs=theirs,
            clean=_CLEAN,
        )
        return subject.finding("race", "error", row, message, len(events), other_row=other)
    verb, doing = map(tr, VERBS[hazard])
    harmless, cached = False, earlier["kind"] == WRITE and earlier["cleaned_row"] >= 0
    if cached and (core == other_core or earlier["epoch"] < later["epoch"]):
        message = tr(
            "{call} {verb} {place} while what {theirs} stored there may still be in "
            "{other_core}'s scalar cache. Call {clean} on this address after the SetValue.",
            call=call,
            verb=verb,
            place=place,
            theirs=theirs,
            other_core=subject.core(other_core),
            clean=_CLEAN,
        )
    elif core == other_core:
        pipe = Pipe(later["pipe"]).word
        message = tr(
            "{hazard} on GM: {call} on {pipe} {verb} {place} while {theirs} may still be {doing} "
            "it. {remedy}",
            hazard=Hazard(hazard).name,
            call=call,
            pipe=pipe,
            verb=verb,
            place=place,
            theirs=theirs,
            doing=doing,
            remedy=within_core(subject, other, row),
        )
    elif later["kind"] == earlier["kind"] == WRITE:
        harmless = store_equal_bytes(subject, gm.accesses, events, partial(_in_gm, subject.trace))
        message = both_write(subject, other, row, place, harmless)
    else:
        verb = tr("updates") if later["kind"] == ATOMIC else verb
        doing = tr("updating") if earlier["kind"] == ATOMIC else doing
        message = tr(
            "Between cores: {core} {verb} {place} while {other_core}'s {theirs} may be {doing} it.",
            core=subject.core(core),
            verb=verb,
            place=place,
            other_core=subject.core(other_core),
            theirs=theirs,
            doing=doing,
        )
        message = sentences(message, between_cores(subject, other, row))
    severity: Severity = "warning" if harmless else "error"
    return subject.finding("race", severity, row, message, len(events), other_row=other)


def both_write(subject: Subject, other: int, row: int, place: str, harmless: bool) -> str:
    trace = subject.trace
    first, second = cores = np.sort(trace.core_of([other, row]))
    if harmless:
        outcome = tr("They store the same bytes, so the result is right. Let one core do it.")
    elif trace.mix.is_cube(cores).any() or subject.form(row)["peer"]:
        outcome = sentences(tr("Either may land last."), between_cores(subject, other, row))
    else:
        outcome = tr("Either may land last. Give each core its own bytes, with DataCopyPad.")
    if trace.mix.cubes:
        names = {"first": subject.core(first), "second": subject.core(second)}
        return sentences(
            tr("{first} and {second} both write {place}, unordered.", place=place, **names), outcome
        )
    names = {"first": first, "second": second}
    return sentences(
        tr("Cores {first} and {second} both write {place}, unordered.", place=place, **names), outcome
    )


def _in_gm(trace: Trace, replay: Replay, access: Any) -> NDArray[np.uint8]:
    tensor, offset = split_gm(int(trace.address[access["row"]]))
    return replay.gm(tensor)[offset:]


def store_equal_bytes(
    subject: Subject,
    accesses: NDArray[Any],
    events: NDArray[Any],
    memory_at: Callable[[Replay, Any], NDArray[np.uint8]],
) -> bool:
    """Whether each later store leaves as they were the bytes that it shares with the earlier one.

    `memory_at` gives the bytes from an access's start on.
    """
    replay = Replay(subject.trace)
    if len(events) > _MOST_COMPARED:
        return False
    for group in grouped(events["later"]):
        later = accesses[events["later"][group[0]]]
        offsets = _offsets(later)
        shared = [_covers(each, later["start"] + offsets) for each in accesses[events["earlier"][group]]]
        replay.run_to(int(later["row"]))
        memory = memory_at(replay, later)
        places = offsets[np.any(shared, axis=0) & (offsets < len(memory))]
        before = memory[places]
        replay.run_through(int(later["row"]))
        if np.any(before != memory[places]):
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
    for group in causes(stores, events):
        address, hazard, *pair = events[group[0]].item()
        setter, other = stores[pair if scalar[pair[0]] else pair[::-1]]
        if frozenset((setter["site"], other["site"])) in told:
            continue
        tensor, offset, _ = _shared(gm, setter, other, address)
        line = offset & -CACHE_LINE
        place = subject.gm_place(tensor, line, min(line + CACHE_LINE, subject.trace.tensors[tensor].nbytes))
        row, other_row, same_core = int(setter["row"]), int(other["row"]), setter["core"] == other["core"]
        other_core = other["core"]
        message = tr(
            "SetValue on {core} and {label} on {other_core} ({line}) store to one "
            "{cache_line}-byte line, {place}. The scalar cache writes back the whole line, so one "
            "may undo the other. Store with DataCopyPad, or keep them {cache_line} bytes apart.",
            core=subject.core(setter["core"]),
            label=subject.label(other_row),
            other_core=subject.core(other_core),
            line=subject.line(other_row),
            cache_line=CACHE_LINE,
            place=place,
        )
        if hazard == Hazard.STALE:
            message = sentences(
                message,
                tr("Or call {clean} before the SetValue, since the line was loaded earlier.", clean=_CLEAN),
            )
        severity: Severity = "warning" if same_core else "error"
        yield subject.finding("race", severity, row, message, len(group), other_row=other_row)


def _offsets(access: Any) -> NDArray[np.int64]:
    return (np.arange(access["rounds"])[:, None] * access["pitch"] + np.arange(access["length"])).ravel()


def _covers(access: Any, addresses: NDArray[np.int64]) -> NDArray[np.bool_]:
    burst, byte = np.divmod(addresses - access["start"], access["pitch"])
    return (burst >= 0) & (burst < access["rounds"]) & (byte < access["length"])


def causes(accesses: NDArray[Any], events: NDArray[Any]) -> list[NDArray[np.int64]]:
    """Between cores, which of two lines came first is the machine's choice, and no new cause."""
    sides, cores = (WRITE + 1) * accesses["site"] + accesses["kind"], accesses["core"]
    later, earlier = sides[events["later"]], sides[events["earlier"]]
    apart = cores[events["later"]] != cores[events["earlier"]]
    swap, stale = apart & (later < earlier), events["hazard"] == Hazard.STALE
    return grouped(apart, np.where(swap, earlier, later), np.where(swap, later, earlier), stale)
