"""Races among the loads and stores of one vector function.

Its accesses to UB overtake one another unless a LocalMemBar of their kinds stands between them, they go
through the same register, or the later one stores what was computed from the earlier.
"""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.work import rows_of
from npuscope.checks.operands import is_raw_access
from npuscope.checks.subject import Paired, Subject
from npuscope.checks.walks.tables import Hazard
from npuscope.machine.isa import REPEAT, Op
from npuscope.machine.state import Unit
from npuscope.machine.trace import Trace
from npuscope.machine.views import DST, Trait, View, memory_steps, views_of
from npuscope.support.translation import marked, tr

_WORDS = {
    Hazard.RAW: (
        marked("this load reads what the store on {line} may still be writing"),
        "VEC_STORE, VEC_LOAD",
    ),
    Hazard.WAR: (
        marked("this store overwrites what the load on {line} may still be reading"),
        "VEC_LOAD, VEC_STORE",
    ),
    Hazard.WAW: (
        marked("this store may land before the one on {line}, to the same bytes"),
        "VEC_STORE, VEC_STORE",
    ),
}
_ANY_BARRIER = len(_WORDS)


def function_races(subject: Subject, ignored: NDArray[np.bool_]) -> Iterator[Paired]:
    trace, forms = subject.trace, subject.trace.forms
    found: dict[tuple[Hazard, int, int], list[int]] = {}
    first_site: dict[int, int] = {}
    for index in np.flatnonzero(
        (forms["unit"] == Unit.FUNCTION) & (trace.views["nbytes"][:, DST] > 0)
    ).tolist():
        body = trace.bodies[forms["body"][index]]
        if _may_race(trace, index, body):
            for hazard, *pair in set(_hazards(trace, body, ignored)):
                # Each call of a helper has sites of its own, and the first on a line stands for all.
                site, other = (
                    first_site.setdefault(int(subject.line_of_form[step]), int(forms["site"][step]))
                    for step in pair
                )
                found.setdefault((hazard, site, other), []).append(index)
    for (hazard, site, other), functions in sorted(found.items()):
        rows = rows_of(trace, np.isin(np.arange(len(forms)), functions))
        problem, kinds = _WORDS[hazard]
        problem = tr(problem, line=subject.line_of_site(other))
        message = tr(
            "{hazard} within a vector function: {problem}. Add LocalMemBar<{kinds}> between them.",
            hazard=hazard.name,
            problem=problem,
            kinds=kinds,
        )
        if len(rows):
            yield subject.finding("race", "error", rows[0], message, len(rows), site=site, other_site=other)


def _may_race(trace: Trace, function: int, body: NDArray[Any]) -> bool:
    stored, loaded, *_ = views_of(trace, function)
    if loaded.meets(stored):
        return True
    stores = memory_steps(body, trace.views, stores=True)
    stores = stores[np.argsort(stores["address"])]
    return bool((np.diff(stores["address"]) < stores["value"][:-1]).any())


def _step_fields(trace: Trace, index: int) -> tuple[int, int, View, int, int, tuple[int, ...]]:
    """Its op, mode and side in UB, the bytes of a stored lane, and the registers that it writes and reads."""
    op, mode = trace.forms[["op", "mode"]][index].item()
    target, first, second, mask, in_ub = views_of(trace, index)
    kept = target.start if target.has(Trait.READS) or target.has(Trait.MERGES) else -1
    return op, mode, in_ub, first.bits // 8, target.start, (first.start, second.start, mask.start, kept)


def _spare_steps(trace: Trace, body: NDArray[Any]) -> set[int]:
    """Those that only feed stores of no lanes, as in the pass too many that an unrolled loop may make."""
    operands = {}
    for form in np.unique(body["form"]).tolist():
        *views, in_ub = views_of(trace, form)
        read = {each.start for each in views if each.memory and each.traits & (Trait.READS | Trait.MERGES)}
        operands[form] = (
            views[DST].start,
            read,
            in_ub.has(Trait.WRITES),
            trace.forms["op"][form] == Op.SQUEEZE,
        )
    needed, dropped, spare = set[int](), set[int](), set[int]()
    for step, (form, reach) in reversed([*enumerate(body[["form", "value"]].tolist())]):
        target, read, stores, counts = operands[form]
        if reach == 0 if stores else target in dropped and target not in needed and not counts:
            spare.add(step)
            dropped = dropped - {target} | read
        else:
            needed, dropped = needed - {target} | read, dropped - {target}
    return spare


def _hazards(
    trace: Trace, body: NDArray[Any], ignored: NDArray[np.bool_]
) -> Iterator[tuple[Hazard, int, int]]:
    """Each with the forms of the later and the earlier step.

    A load takes a whole register even where the data ends sooner, so only its first byte counts.
    """
    fields = {number: _step_fields(trace, number) for number in np.unique(body["form"]).tolist()}
    form_of, is_raw = body["form"].tolist(), is_raw_access(trace, body["form"]).tolist()
    spare = cache(partial(_spare_steps, trace, body))
    # By byte: the last store that reached it, the last that surely covered it, and the last load from it.
    stored, covered, loaded = np.full((3, trace.ub_bytes + REPEAT), -1, np.int32)
    barriers = [-1] * (_ANY_BARRIER + 1)
    # By register: the last load that its value comes from, and the last store that was done before that.
    origins: dict[int, tuple[int, int]] = {}
    register_of: dict[int, int] = {}

    def unordered(hazard: Hazard, earlier: int, later: int) -> bool:
        if earlier <= barriers[hazard]:
            return False
        # Any barrier is taken to order an access through a raw pointer.
        if (is_raw[earlier] or is_raw[later]) and earlier < barriers[-1]:
            return False
        return register_of[earlier] != register_of[later] and spare().isdisjoint((earlier, later))

    for step, (address, reach, form, active) in enumerate(body.tolist()):
        op, mode, in_ub, size, dst, sources = fields[form]
        if op == Op.LOCAL_MEM_BAR and not ignored[form]:
            # Its mode has a bit for each hazard that it prevents, or is zero for all.
            for hazard in range(len(barriers)):
                if hazard == _ANY_BARRIER or not mode or mode >> hazard & 1:
                    barriers[hazard] = step
        elif not in_ub.memory and dst >= 0:
            loads, stores = zip(*(origins.get(each, (-1, -1)) for each in sources), strict=True)
            origins[dst] = max(loads), max(stores)
        elif dst >= 0:
            register_of[step], writer = dst, int(stored[address])
            if unordered(Hazard.RAW, writer, step):
                yield Hazard.RAW, form, form_of[writer]
            origins[dst], loaded[address] = (step, max(barriers[Hazard.RAW], writer)), step
        elif in_ub.per_value and reach and in_ub.block == 1:
            register_of[step], (load, store) = sources[0], origins.get(sources[0], (-1, -1))
            place = slice(address, address + reach)
            stored[place] = step
            if active * size < reach:
                continue
            reader, writer = int(loaded[place].max()), int(covered[place].max())
            if reader > load and unordered(Hazard.WAR, reader, step):
                yield Hazard.WAR, form, form_of[reader]
            if writer > store and unordered(Hazard.WAW, writer, step):
                yield Hazard.WAW, form, form_of[writer]
            covered[place] = step
