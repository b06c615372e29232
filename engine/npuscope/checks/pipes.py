"""Races in a core's own memories, within a pipe and between pipes, and flags that do not pair up."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.wording import sentences
from npuscope.analysis.work import rows_of
from npuscope.checks.remedies import LARGE_PRODUCT, within_core
from npuscope.checks.subject import Paired, Subject, all_events, grouped
from npuscope.checks.walks.pipes import CELL, CLOCK, FLAG, ORDER, PLAN, Action, walk_pipes
from npuscope.checks.walks.tables import HEAD_START, Hazard
from npuscope.machine.architecture import PIPE_SLOTS, QUEUE_PIPES, Memory, Pipe, event_name
from npuscope.machine.cube import SIDE
from npuscope.machine.isa import FLAG_IDS, Arch, Op, Position, SelectMode
from npuscope.machine.state import Unit
from npuscope.machine.trace import ABSENT, Severity, Trace
from npuscope.machine.unit_flags import unit_flag_waits
from npuscope.machine.views import DST, Role, gm_reach
from npuscope.support import spill
from npuscope.support.translation import marked, tr

VERBS = {
    Hazard.RAW: (marked("reads"), marked("writing")),
    Hazard.WAR: (marked("writes"), marked("reading")),
    Hazard.WAW: (marked("writes"), marked("writing")),
}


_BYTES_AN_ACCESS = 250
"""What all the checks together hold for each access to GM, roughly."""


class Echoes(NamedTuple):
    """What waits for other cores tell a core of its own pipes, which those had waited for in turn."""

    rows: NDArray[np.int64]
    clocks: NDArray[np.int32]


_NO_ECHOES = Echoes(np.empty(0, np.int64), np.empty((0, PIPE_SLOTS), np.int32))


@dataclass(frozen=True, eq=False)
class PipeWalk:
    events: NDArray[Any]
    rows: NDArray[np.int64]
    """Those that matter to other cores: accesses to GM or to what a peer writes, and cross-core sets."""
    clocks: NDArray[np.int32]
    """For each of those, the last row of each pipe that is complete when it starts."""
    ignored: NDArray[np.bool_]
    """The forms whose synchronisation counts for nothing."""
    echoes: Echoes


def walk(
    subject: Subject,
    ignored: NDArray[np.bool_] | None = None,
    skipped: NDArray[np.int64] | None = None,
    echoes: Echoes = _NO_ECHOES,
) -> PipeWalk:
    """`skipped` are rows of work that count for nothing."""
    trace, rows = subject.trace, subject.rows
    if ignored is None:
        ignored = np.zeros(len(trace.forms), bool)
    plans, flags = _plans(subject, ignored)
    timed = rows_of(trace, plans["is_timed"] > 0)
    spill.require_memory(_BYTES_AN_ACCESS * len(timed), len(trace))
    clocks, leads = np.empty(len(timed) + len(echoes.rows), CLOCK), _leads(trace, timed, echoes)
    clocks["rows"][len(timed) :] = echoes.clocks
    if skipped is not None:
        rows, plans = rows._replace(form=rows.form.copy()), np.append(plans, np.zeros(1, PLAN))
        rows.form[skipped] = len(plans) - 1

    def attempt(events: NDArray[Any]) -> int:
        order, states = np.zeros(1, ORDER), np.zeros(len(subject.cells.starts), CELL)
        order["auto_sync"], states["rows"] = trace.auto_sync, -1
        tables = rows, plans, subject.touched, subject.cells
        reported = np.full(2 * len(subject.lines), -1, np.int32)
        return walk_pipes(
            trace.first_row,
            *tables,
            states,
            order,
            np.zeros(flags, FLAG),
            reported,
            clocks,
            leads,
            events,
        )

    return PipeWalk(all_events(trace, attempt), timed, clocks["rows"][: len(timed)], ignored, echoes)


def _leads(trace: Trace, timed: NDArray[np.int64], echoes: Echoes) -> NDArray[np.int64]:
    """For `walk_pipes`. The clocks of the echoes come after those of the timed rows."""
    rows, awaited = unit_flag_waits(trace).T
    by_unit_flag = rows, np.searchsorted(timed, awaited), trace.forms["pipe"][trace.form[awaited]], awaited
    by_echo = np.broadcast_arrays(echoes.rows, len(timed) + np.arange(len(echoes.rows)), Pipe.SCALAR, ABSENT)
    leads = np.concatenate([np.column_stack(by_unit_flag), np.column_stack(by_echo)])
    return np.append(leads[np.argsort(leads[:, 0])], [[ABSENT] * 4], axis=0)


def _plans(subject: Subject, ignored: NDArray[np.bool_]) -> tuple[NDArray[Any], int]:
    trace = subject.trace
    forms, op = trace.forms, trace.forms["op"]
    barrier = (op == Op.PIPE_BARRIER) | (op == Op.SYNC_ALL)
    actions = {
        Action.ACCESS: (forms["unit"] != Unit.NONE) | (op == Op.CROSS_SET) | (op == Op.CROSS_WAIT),
        Action.SET: op == Op.SET_FLAG,
        Action.WAIT: op == Op.WAIT_FLAG,
        Action.DRAIN: barrier & ~ignored & (forms["target"] == Pipe.ALL),
        Action.BARRIER: barrier & ~ignored,
        Action.EXIT: op == Op.EXIT,
    }
    plans = np.zeros(len(forms), PLAN)
    plans["action"] = np.select(list(actions.values()), list(actions), Action.NOTHING)
    flags, plans["flag"] = np.unique(
        forms["mode"] * is_flag(op) * FLAG_IDS + forms["flag"], return_inverse=True
    )
    plans["pipe"], plans["target"], plans["site"] = forms["pipe"], forms["target"], subject.line_of_form
    plans["ignored"], plans["holds_scalar"] = ignored, forms["blocks_scalar"]
    plans["is_timed"] = (gm_reach(trace.views) > 0) | (op == Op.CROSS_SET) | (forms["unit_flag"] > 0)
    plans["is_timed"][np.searchsorted(subject.touched.first, np.flatnonzero(subject.shared), "right") - 1] = 1
    fractals = -(-forms["m"] // SIDE) * -(-forms["n"] // SIDE)
    plans["settles"] = (op == Op.MMAD) & (fractals >= LARGE_PRODUCT)
    plans["is_library"] = (trace.views["role"] == Role.SCRATCH).any(axis=1)
    # The library's Select in modes 1 and 2 has barriers of its own.
    own_barrier = (op == Op.SELECT) & (forms["mode"] != SelectMode.VSEL_CMPMASK_SPR)
    in_order = trace.auto_sync or trace.arch is Arch.A5
    plans["fenced"] = (forms["pipe"] == Pipe.VECTOR) & (own_barrier | in_order)
    # Huawei's Fixpipe loads its next scales with no barrier after the store that reads the last.
    plans["fenced"] |= trace.views["memory"][:, DST] == Memory.FIXPIPE
    # Matmul lays each transposed square of bytes over the padding of the last, and relies on their order.
    in_library = np.array([bool(site.library) for site in trace.sites] if trace.mix.cubes else [False])
    plans["fenced"] |= (forms["pipe"] == Pipe.MTE1) & in_library.take(forms["site"], mode="clip")
    return plans, len(flags)


def is_flag(op: NDArray[np.int64]) -> NDArray[np.bool_]:
    return (op == Op.SET_FLAG) | (op == Op.WAIT_FLAG)


def _causes(
    subject: Subject, walked: PipeWalk, counts: Callable[[NDArray[Any]], NDArray[np.bool_]]
) -> list[tuple[Any, int]]:
    """Of the events that count, for each hazard and pair of lines: the first, and their number."""
    found: dict[tuple[int, ...], tuple[Any, int]] = {}
    for piece in spill.pieces(0, len(walked.events)):
        events = walked.events[piece][counts(walked.events[piece])]
        lines = (subject.line_of_form[subject.trace.form[events[name]]] for name in ("later", "earlier"))
        keys = events["hazard"], *lines
        for group in grouped(*keys):
            cause = tuple(key[group[0]] for key in keys)
            first, count = found.get(cause, (events[group[0]].copy(), 0))
            found[cause] = first, count + len(group)
    return [found[cause] for cause in sorted(found)]


def is_race(events: NDArray[Any]) -> NDArray[np.bool_]:
    return events["hazard"] % HEAD_START <= Hazard.WAW


def racing_bodies(subject: Subject, walked: PipeWalk) -> set[int]:
    """Those of the vector functions whose loads race."""
    trace, found = subject.trace, set[int]()
    for piece in spill.pieces(0, len(walked.events)):
        events = walked.events[piece][is_race(walked.events[piece])]
        readers = np.where(events["hazard"] == Hazard.WAR, events["earlier"], events["later"])
        forms = trace.forms[np.unique(trace.form[readers])]
        found.update(forms["body"][forms["unit"] == Unit.FUNCTION].tolist())
    return found


def _excuse(subject: Subject, event: Any) -> str:
    """Why kernels get away with a race, if they do."""
    later, earlier = subject.form(event["later"]), subject.form(event["earlier"])
    if event["hazard"] == Hazard.WAR and later["pipe"] == earlier["pipe"] == Pipe.VECTOR:
        return tr("Kernels get away with it, since the pipe starts its instructions in order.")
    if later["pipe"] == earlier["pipe"] == Pipe.MTE1:
        return tr("Kernels get away with it: Huawei's Matmul too relies on MTE1 writing in order.")
    # The rows of one SIMT function do not really follow one another.
    if event["hazard"] >= HEAD_START and later["unit"] != Unit.THREADS:
        return tr("Kernels get away with it, since work that was issued after the SetValue has to end first.")
    return ""


def local_races(subject: Subject, walked: PipeWalk) -> Iterator[Paired]:
    told = set()
    for event, count in _causes(subject, walked, is_race):
        address, hazard, row, other = event.item()
        hazard %= HEAD_START
        if (cause := (hazard, *subject.line_of_form[subject.trace.form[[row, other]]].tolist())) in told:
            continue
        told.add(cause)
        if subject.form(other)["op"] == Op.SET_VALUE:
            address = max(address, int(subject.trace.address[other]))
        verb, doing = map(tr, VERBS[hazard])
        pipe, source = (Pipe(subject.form(each)["pipe"]) for each in (row, other))
        where = tr("from {source} to {pipe}", source=source.word, pipe=pipe.word)
        where = tr("within {pipe}", pipe=pipe.word) if pipe == source else where
        call, place, theirs = subject.label(row), subject.place(row, address), subject.mention(other)
        message = sentences(
            tr(
                "{hazard} {where}: {call} {verb} {place} while {theirs} may still be {doing} it.",
                hazard=Hazard(hazard).name,
                where=where,
                call=call,
                verb=verb,
                place=place,
                theirs=theirs,
                doing=doing,
            ),
            within_core(subject, other, row),
            _about_queue(subject, row, address, source, pipe),
            excuse := _excuse(subject, event),
        )
        severity: Severity = "warning" if excuse else "error"
        yield subject.finding("race", severity, row, message, count, other_row=other)


def _about_queue(subject: Subject, row: int, address: int, source: int, pipe: int) -> str:
    """A sentence on why the queue that holds `address` did not order the two pipes, if it is a queue's."""
    buffer, trace = subject.buffer_at(row, address), subject.trace
    if source == pipe or Pipe.SCALAR in (source, pipe):
        return ""
    if buffer is None or buffer["position"] == Position.VECCALC:
        return ""
    # A TBuf may have a position too, but only a queue's name is on flags.
    name = trace.sites[buffer["site"]].name
    on_flags = {trace.sites[site].name for site in trace.forms["site"][is_flag(trace.forms["op"])].tolist()}
    if buffer["slots"] < 2 and not (name and name in on_flags):
        return ""
    producer, consumer = QUEUE_PIPES[position := Position(buffer["position"])]
    if (source, pipe) == (producer, consumer):
        return tr(
            "Its queue does that for work between an EnQue and its DeQue: fill it first, and use it after."
        )
    if (source, pipe) == (consumer, producer):
        return tr(
            "Its queue does that if FreeTensor comes after the last use, and AllocTensor before the next."
        )
    kind = "TQueBind" if position is Position.VECIN_VECOUT else tr("{position} queue", position=position.name)
    first, second = producer.word, consumer.word
    if {source, pipe} != {Pipe.MTE2, Pipe.MTE3} or position > Position.VECIN_VECOUT:
        return tr("A {kind} orders only {first} and {second}.", kind=kind, first=first, second=second)
    return tr(
        "A {kind} orders only {first} and {second}: to copy straight through, use TQueBind.",
        kind=kind,
        first=first,
        second=second,
    )


def unpaired_flags(subject: Subject, walked: PipeWalk) -> Iterator[Paired]:
    def is_unpaired(events: NDArray[Any]) -> NDArray[np.bool_]:
        # A queue leaves its last flags set by design, and marks its own rows with the call.
        by_hand = subject.trace.value[events["later"]] == 0
        return (events["hazard"] == Hazard.SET_TWICE) | ((events["hazard"] == Hazard.LEFT_SET) & by_hand)

    for event, count in _causes(subject, walked, is_unpaired):
        _, hazard, row, other = event.item()
        form = subject.form(row)
        flag = tr(
            "{event_name} id {flag}", event_name=event_name(form["source"], form["target"]), flag=form["flag"]
        )
        if queue := subject.trace.site_of(row).name:
            flag = tr("{flag} of {queue}", flag=flag, queue=queue)
        if hazard == Hazard.LEFT_SET:
            message = tr(
                "{flag} is still set at kernel end, and would release a wait in the next kernel "
                "too early. Add a WaitFlag for it, or skip the last SetFlag.",
                flag=flag,
            )
            yield subject.finding("leftover", "warning", row, message, count)
            continue
        change = tr("Wait for it first, or use another id.")
        if subject.trace.value[row] or subject.trace.value[other]:
            change = tr("A queue is using that id: take yours from AllocEventID.")
        message = tr(
            "{flag} is set again while the set on {line} has had no WaitFlag. A flag is one bit, "
            "so the kernel may hang. {change}",
            flag=flag,
            line=subject.line(other),
            change=change,
        )
        yield subject.finding("misuse", "warning", row, message, count, other_row=other)
