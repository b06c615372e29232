"""Whether operands that leave their buffer do any harm, which the chip itself does not mind.

What an overrun writes outside its buffer, and what it computes from outside, is followed as junk is.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.work import issue_counts
from npuscope.checks.operands import is_raw_access
from npuscope.checks.shadowing import Shadowing, Sources
from npuscope.checks.subject import Subject
from npuscope.checks.walks.tables import OPERAND, Footprints, Use
from npuscope.machine.architecture import Memory
from npuscope.machine.footprint import Ranges, merged, touched_lanes
from npuscope.machine.isa import BLOCK, Op
from npuscope.machine.matrix_places import MATRIX_UNITS, element_bits, window_bits
from npuscope.machine.shadows.absorbing import FINITE_ORIGINS
from npuscope.machine.shadows.lanes import ALL_BITS
from npuscope.machine.state import Unit
from npuscope.machine.trace import Finding, Trace
from npuscope.machine.views import ADDRESS, DST, SRC0, SRC1, SRC2, Trait, View, views_of

_TAINTS = [origin << 8 | ALL_BITS for origin in range(FINITE_ORIGINS + 1, 256)]
_IN_ORDER = Trait.LANEWISE | Trait.SPREADS | Trait.BURSTS
"""The elements of such a source go to the destination in their order."""


class Overrun(NamedTuple):
    operand: int
    """Its place in `Footprints.operands`."""
    form: int
    limit: int
    """The first of its bytes that is not in its buffer, or that lies in its call's destination."""


def harmless(subject: Subject, suspects: Mapping[Hashable, Sequence[Overrun]]) -> set[Hashable]:
    """Those whose overruns neither reach GM nor steer the program."""
    trace = subject.trace
    followed = [key for key, own in suspects.items() if all(_is_followed(subject, each) for each in own)]
    if not followed or _has_blind_spots(trace):
        return set()
    keys = dict(zip(_TAINTS, followed, strict=False))
    overruns = [(taint, each) for taint, key in keys.items() for each in suspects[key]]
    touched = _with_taints(subject, overruns)
    shadowing = Shadowing(subject, touched)
    for taint, overrun in overruns:
        if trace.forms["op"][overrun.form] == Op.VECTOR_FUNCTION:
            first = shadowing.first_step[trace.forms["body"][overrun.form]]
            shadowing.step_taints[first + _steps_past(subject, overrun)] = taint, overrun.limit
    fresh, filler = (
        np.zeros(count, np.uint16) for count in (trace.local_bytes // BLOCK + 1, len(trace.forms))
    )
    no_junk = Sources(fresh, filler, [None] * len(trace.tensors), [False] * len(trace.tensors))
    # One taint hides another where they mix, so the rest are followed again without each that gets out.
    while (
        keys and (found := next((x for x in shadowing.leaks(no_junk) if x["count"].any()), None)) is not None
    ):
        leaked = list(keys.keys() & (found["junk"][found["count"] > 0] | ALL_BITS).tolist() or keys)
        keys = {taint: key for taint, key in keys.items() if taint not in leaked}
        touched.operands["uses"][np.isin(touched.operands["taint"], leaked)] = 0
        shadowing.step_taints[np.isin(shadowing.step_taints[:, 0], leaked)] = 0
    return set(keys.values())


def overlaps_behind(subject: Subject, told: Finding) -> list[Overrun]:
    """The sources that run into their destination, if those are all that a finding of the machine counts."""
    trace, touched, found = subject.trace, subject.touched, []
    if (told.kind, told.severity) != ("misuse", "error") or told.row < 0:
        return []
    form = subject.form(told.row)
    for index in np.flatnonzero(
        (trace.forms["site"] == form["site"]) & (trace.forms["op"] == form["op"])
    ).tolist():
        target, *sources, _ = views_of(trace, index)
        for start in {each.start for each in sources if each.meets(target) and each.start < target.start}:
            own = touched.operands[touched.first[index] : touched.first[index + 1]]
            operand = touched.first[index] + np.argmax(own["base"] == start)
            found.append(Overrun(int(operand), index, target.start))
    counted = issue_counts(trace)[list({each.form for each in found})].sum() if found else 0
    return found if counted == told.count and form["unit"] in (Unit.LANES, Unit.PARTIAL_REDUCE) else []


def _has_blind_spots(trace: Trace) -> bool:
    """Junk is not followed into SIMT threads, nor into the scalar code of a vector function."""
    raw_loads = is_raw_access(trace, np.flatnonzero(trace.forms["op"] == Op.LOAD_BROADCAST))
    return Op.SIMT_READ in trace.forms["op"] or bool(raw_loads.any())


def _is_followed(subject: Subject, overrun: Overrun) -> bool:
    """Not if only some rows of its form leave the buffer, nor if what it reads goes straight out."""
    operand, target = subject.touched.operands[overrun.operand], subject.trace.views[overrun.form, DST]
    stays_here = operand["uses"] & Use.WRITES or (target["nbytes"] and not target["traits"] & Trait.PEER)
    return bool(stays_here and not operand["by_address"])


def _steps_past(subject: Subject, overrun: Overrun) -> NDArray[np.int64]:
    trace, operand = subject.trace, subject.touched.operands[overrun.operand]
    body, writes = trace.bodies[trace.forms["body"][overrun.form]], operand["uses"] & Use.WRITES
    kind = trace.views["traits"][body["form"], ADDRESS] & (Trait.WRITES if writes else Trait.READS) > 0
    start, end = subject.touched.ranges[operand["first"]]
    is_own = kind & (trace.forms["site"][body["form"]] == operand["site"])
    is_own &= (start <= body["address"]) & (body["address"] < end)
    return np.flatnonzero(is_own & (body["address"] + (body["value"] if writes else 1) > overrun.limit))


def _with_taints(subject: Subject, overruns: Sequence[tuple[int, Overrun]]) -> Footprints:
    """The footprints, with no other junk, and a last operand for the bytes that each overrun spoils."""
    trace, touched = subject.trace, subject.touched
    added, forms, ranges, used = [], [], [touched.ranges], len(touched.ranges)
    for taint, (index, form, limit) in sorted(overruns, key=lambda each: each[1].form):
        if trace.forms["op"][form] == Op.VECTOR_FUNCTION:
            continue
        operand = touched.operands[index]
        start, reads = int(operand["base"]), not operand["uses"] & Use.WRITES
        if reads:
            own = touched.operands[touched.first[form] : touched.first[form + 1]]
            operand = own[own["uses"] & Use.WRITES > 0][-1]
        if reads and trace.forms["unit"][form] in MATRIX_UNITS:
            pieces = np.column_stack(_matrix_results(trace, form, start, limit)) - operand["base"]
        else:
            pieces = touched.ranges[operand["first"] : operand["end"]].copy()
            spoilt = _first_result(trace, form, start, limit) if reads else limit
            pieces[:, 0] = np.maximum(pieces[:, 0], spoilt - operand["base"])
        uses, end = Use.JUNK | Use.WRITES, used + len(pieces)
        added.append((uses, operand["site"], operand["base"], used, end, 0, operand["by_value"], taint))
        forms.append(form)
        ranges.append(pieces)
        used = end
    operands = np.insert(touched.operands, touched.first[1:][forms], np.array(added, OPERAND))
    operands["uses"] &= ~int(Use.SPOILS)
    first = touched.first + np.searchsorted(forms, np.arange(len(touched.first)))
    return Footprints(first.astype(np.int32), operands, np.concatenate(ranges).astype(np.int32))


def _first_result(trace: Trace, index: int, start: int, limit: int) -> int:
    """The first byte of a form's destination that comes from past `limit`, in the sources at `start`."""
    form, views = trace.forms[index], views_of(trace, index)
    target, found = views[DST], trace.ub_bytes
    for source in views:
        if source.start != start or not source.has(Trait.READS) or source.memory != Memory.UB:
            continue
        if not source.traits & _IN_ORDER or target.per_value:
            return target.start
        places, addresses = _elements(form, source)
        first = places[8 * addresses + source.bits > 8 * limit].min(initial=_count(source))
        places, addresses = _elements(form, target)
        found = addresses[(places + 1) * _count(source) > first * _count(target)].min(initial=found)
    return int(found)


def _matrix_results(trace: Trace, index: int, start: int, limit: int) -> Ranges:
    """The bytes of a form's destination that come from past `limit`, in the source at `start`."""
    form, views = trace.forms[index], views_of(trace, index)
    operand = next(each for each in (SRC0, SRC1, SRC2, DST) if views[each].start == start)
    results = element_bits(form, DST, views[DST])
    if form["unit"] == Unit.IMG2COL:
        is_past = window_bits(form, views[SRC0]) >= 8 * limit
    else:
        is_past = element_bits(form, operand, views[operand]) >= 8 * limit
    if form["unit"] == Unit.MMAD and operand in (SRC0, SRC1):
        is_past = np.asarray(is_past.any(axis=2 if operand == SRC0 else 1, keepdims=True))
    spoilt = results[np.broadcast_to(is_past, results.shape)]
    return merged(spoilt // 8, -(-(spoilt + views[DST].bits) // 8))


def _elements(form: Any, view: View) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Of each that is touched: its place among all of the view's, and its address."""
    rounds, lanes = touched_lanes(form, view)
    return rounds * view.lanes + lanes, view.byte_of(rounds, lanes)


def _count(view: View) -> int:
    return view.rounds * view.lanes
