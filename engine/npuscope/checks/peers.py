"""On the 950, copies into the UB or the L1 of another core of the block: their races and their overruns."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.wording import sentences
from npuscope.analysis.work import rows_of
from npuscope.checks.accesses import walk_accesses
from npuscope.checks.cores import both_write, causes, store_equal_bytes
from npuscope.checks.handoffs import Handoffs
from npuscope.checks.pipes import VERBS, PipeWalk
from npuscope.checks.remedies import between_cores, within_core
from npuscope.checks.subject import Paired, Subject, by_cause
from npuscope.checks.walks.cores import ACCESS, COPY_READ, WRITE
from npuscope.checks.walks.tables import Hazard, Use
from npuscope.machine.architecture import PIPE_SLOTS, VECTOR_CORE
from npuscope.machine.footprint import peer_of
from npuscope.machine.replay import Replay
from npuscope.machine.views import DST, views_of
from npuscope.support.translation import tr


def peer_events(subject: Subject, pipes: PipeWalk, handoffs: Handoffs) -> tuple[NDArray[Any], NDArray[Any]]:
    """The accesses, and their unordered pairs. A core's within its own memories are left out."""
    trace, accesses = subject.trace, _accesses(subject, pipes)
    handoffs.place(accesses)
    room = trace.cores * trace.local_bytes
    *_, events = walk_accesses(subject, accesses, accesses, handoffs.views, room, len(VECTOR_CORE.pipes))
    later, earlier = (accesses[events[name]] for name in ("later", "earlier"))
    is_abroad = later["start"] // trace.local_bytes != later["core"]
    return accesses, events[(later["core"] != earlier["core"]) | is_abroad]


def peer_races(subject: Subject, pipes: PipeWalk, handoffs: Handoffs) -> Iterator[Paired]:
    if not subject.shared.any():
        return
    accesses, events = peer_events(subject, pipes, handoffs)
    # The flag that two cores lack would order the copies of one of them as well.
    are_apart = accesses["core"][events["later"]] != accesses["core"][events["earlier"]]
    if (are_apart & (events["hazard"] != Hazard.WAW)).any():
        events = events[are_apart]
    yield from (_race(subject, accesses, events[group]) for group in causes(accesses, events))


def _race(subject: Subject, accesses: NDArray[Any], events: NDArray[Any]) -> Paired:
    local_bytes, (address, hazard, *pair) = subject.trace.local_bytes, events[0].item()
    (row, other), (core, other_core) = (accesses[name][pair].tolist() for name in ("row", "core"))
    owner, byte = divmod(address, local_bytes)
    place = tr(
        "{place} on {core}",
        place=subject.place(subject.row_meanwhile(row, owner), byte),
        core=subject.core(owner),
    )

    def memory_at(replay: Replay, access: Any) -> NDArray[np.uint8]:
        return replay.local(access["start"] // local_bytes)[access["start"] % local_bytes :]

    harmless = False
    if hazard == Hazard.WAW and core != other_core:
        harmless = store_equal_bytes(subject, accesses, events, memory_at)
        message = both_write(subject, other, row, place, harmless)
    else:
        verb, doing = map(tr, VERBS[hazard])
        message = tr(
            "On {core}, {call} {verb} {place}, while on {other_core} {theirs} may be {doing} it.",
            core=subject.core(core),
            call=subject.label(row),
            verb=verb,
            place=place,
            other_core=subject.core(other_core),
            theirs=subject.mention(other),
            doing=doing,
        )
        message = sentences(
            message, (within_core if core == other_core else between_cores)(subject, other, row)
        )
    return subject.finding(
        "race", "warning" if harmless else "error", row, message, len(events), other_row=other
    )


def _accesses(subject: Subject, pipes: PipeWalk) -> NDArray[Any]:
    """One for each range of each operand that is shared. The cores' local spaces are laid end to end."""
    trace, touched = subject.trace, subject.touched
    chosen = np.flatnonzero(subject.shared)
    pieces, operand = _spread(touched.operands["first"][chosen], touched.operands["end"][chosen])
    operands = touched.operands[chosen[operand]]
    of_form = np.searchsorted(chosen[operand], touched.first)

    by_turn = np.argsort(trace.turn_of(pipes.rows), kind="stable")
    forms = trace.form[pipes.rows[by_turn]]
    entry, place = _spread(of_form[forms], of_form[forms + 1])
    timed, forms, operands, (start, end) = (
        by_turn[place],
        forms[place],
        operands[entry],
        touched.ranges[pieces[entry]].T,
    )
    rows = pipes.rows[timed]
    cores = trace.core_of(rows)
    owner = np.where(operands["uses"] & Use.PEER, peer_of(trace, cores, forms), cores)

    accesses = np.zeros(len(rows), ACCESS)
    accesses["start"] = owner * trace.local_bytes + operands["base"] + start
    accesses["start"] += operands["by_address"] * trace.address[rows]
    accesses["length"] = accesses["pitch"] = end - start + operands["by_value"] * trace.value[rows]
    accesses["rounds"], accesses["cleaned_row"] = 1, -1
    accesses["kind"] = np.where(operands["uses"] & Use.WRITES, WRITE, COPY_READ)
    accesses["row"] = accesses["done_row"] = rows
    accesses["core"], accesses["pipe"] = cores, trace.forms["pipe"][forms]
    accesses["party"] = cores * PIPE_SLOTS + accesses["pipe"]
    accesses["site"], accesses["timed"] = subject.line_of_form[forms], timed
    accesses["clock"] = pipes.clocks[timed]
    return accesses


def _spread(firsts: NDArray[Any], ends: NDArray[Any]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Every number of the ranges, and which range it is of."""
    counts = ends - firsts
    owner = np.repeat(np.arange(len(counts)), counts)
    return np.arange(counts.sum()) + (firsts - np.cumsum(counts) + counts)[owner], owner


def peer_overruns(subject: Subject) -> list[Paired]:
    """The owner's buffers count whenever it holds them, since the two cores are not in step."""
    trace, found = subject.trace, []
    rows = rows_of(trace, trace.forms["peer"] > 0)
    forms, firsts, counts = np.unique(trace.form[rows], return_index=True, return_counts=True)
    for form, row, count in zip(forms.tolist(), rows[firsts].tolist(), counts.tolist(), strict=True):
        target, owner = views_of(trace, form)[DST], peer_of(trace, int(trace.core_of(row)), form)
        held = trace.buffers[trace.buffers["core"] == owner]
        held = held[(held["address"] <= target.start) & (target.start < held["address"] + held["bytes"])]
        if not target.nbytes or not len(held):
            continue
        buffer = held[(held["address"] + held["bytes"]).argmax()]
        if (beyond := target.start + target.nbytes - buffer["address"] - buffer["bytes"]) > 0:
            message = tr(
                "{call} writes {beyond} B past the end of {name} on {owner}, which has {bytes} B. Make "
                "the buffer larger, or check the call's length, offset and strides.",
                call=subject.label(row),
                beyond=beyond,
                name=subject.buffer_name(buffer),
                owner=subject.core(owner),
                bytes=buffer["bytes"],
            )
            site = int(buffer["site"])
            found.append(
                (None, subject.finding("out-of-bounds", "error", row, message, count, other_site=site))
            )
    return by_cause(found)
