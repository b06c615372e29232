"""Rules about work on the vector pipe."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.wording import format_count
from npuscope.analysis.work import rows_of
from npuscope.explain import edits
from npuscope.explain.rules.case import Advice, Case
from npuscope.explain.sentences import Evidence, Fix
from npuscope.explain.what_if import time_of
from npuscope.machine.architecture import Memory, Pipe
from npuscope.machine.call import Span
from npuscope.machine.isa import BLOCK, OPS, REPEAT, Family, Op
from npuscope.machine.views import DST, SRC0, SRC1, Trait, View, views_of
from npuscope.timing.vector import among, call_cycles

_LARGE_REDUCTION = 8
"""Repeats."""
_CAN_KEEP_MASK = among(Family.UNARY, Family.BINARY, Family.WITH_SCALAR, Family.FILL, Family.CAST)
_FOLDS = {
    Op.REDUCE_SUM: (Op.ADD, Op.WHOLE_REDUCE_SUM),
    Op.REDUCE_MAX: (Op.MAX, Op.WHOLE_REDUCE_MAX),
    Op.REDUCE_MIN: (Op.MIN, Op.WHOLE_REDUCE_MIN),
}


def pass_through(case: Case) -> Iterator[Advice]:
    moves = (case.forms["op"] == Op.MOVE) & (case.forms["pipe"] == Pipe.VECTOR) & (case.issues > 0)
    if moves.any() and not case.issues @ (case.vector_work & ~moves):
        yield Advice(
            "pass-through",
            *case.about_calls(moves, Evidence.PASS_THROUGH(count=case.issues @ moves)),
            Fix.BIND_QUEUES(),
            time_of(case.run, edits.without(case.trace, rows_of(case.trace, moves))),
        )


def body_and_tail(case: Case) -> Iterator[Advice]:
    def is_split(rows: edits.Rows) -> NDArray[np.bool_]:
        full = case.of("active_lanes", rows) == case.of("total_lanes", rows)
        repeats, dst = case.of("repeats", rows), case.view_of(DST, "start", rows)
        split = full[:-1] & ~full[1:] & (repeats[1:] == 1) & (np.diff(case.of("op", rows)) == 0)
        return split & (np.diff(dst) == case.view_of(DST, "nbytes", rows[:-1])) & (np.diff(rows) <= 2)

    masked = case.vector_work & np.isin(case.forms["span"], (Span.LANES, Span.BITS))
    bodies, tails = case.neighbours(masked, is_split)
    if len(tails):
        joined = edits.with_rows(
            case.trace, bodies, {"repeats": case.forms["repeats"] + 1, "span": Span.COUNT}
        )
        yield Advice(
            "body-and-tail",
            *case.about_calls(case.forms_of(tails), Evidence.BODY_AND_TAIL(count=len(tails))),
            Fix.COUNT_FORM(),
            time_of(case.run, edits.without(joined, tails)),
        )


def repeated_masks(case: Case) -> Iterator[Advice]:
    if not case.is_a2:
        return

    def keeps_mask(rows: edits.Rows) -> NDArray[np.bool_]:
        counted = (case.of("span", rows) == Span.COUNT) & _CAN_KEEP_MASK[case.of("op", rows)]
        same = (np.diff(case.of("active_lanes", rows)) == 0) & (np.diff(case.of("lanes", rows)) == 0)
        return same & counted[1:] & counted[:-1] & (np.diff(case.trace.core_of(rows)) == 0)

    _, again = case.neighbours(case.vector_work, keeps_mask)
    if len(again):
        yield Advice(
            "repeated-mask",
            *case.about_calls(case.forms_of(again), Evidence.REPEATED_MASK(count=format_count(len(again)))),
            Fix.KEEP_MASK(),
            time_of(case.run, edits.with_rows(case.trace, again, {"span": Span.LANES})),
        )


def large_reductions(case: Case) -> Iterator[Advice]:
    forms = case.forms
    large = np.isin(forms["op"], list(_FOLDS)) & (forms["active_lanes"] >= _LARGE_REDUCTION * forms["lanes"])
    large &= case.issues > 0
    if large.any():
        folded = {
            int(index): _folded(forms[index], views_of(case.trace, int(index)))
            for index in np.flatnonzero(large)
        }
        yield Advice(
            "large-reduction",
            *case.about_calls(
                large,
                Evidence.LARGE_REDUCTION(count=case.issues @ large, most=forms["active_lanes"][large].max()),
            ),
            Fix.FOLD(),
            time_of(case.run, edits.replaced(case.trace, folded)),
        )


def _folded(form: Any, views: list[View]) -> list[edits.Form]:
    """The calls that give a reduction's result by halving. The scalar pipe still waits for the last."""
    fold, finish = _FOLDS[OPS[form["op"]]]
    lanes = int(form["lanes"])
    source = View(
        Memory.UB,
        traits=Trait.READS | Trait.BANKED,
        start=views[SRC0].start,
        pitch=REPEAT,
        bits=views[SRC0].bits,
    )

    def call(op: Op, repeats: int, operands: dict[int, View], **fields: int) -> edits.Form:
        fields |= {"repeats": repeats, "lanes": lanes, "active_lanes": repeats * lanes, "span": Span.LANES}
        return edits.new_form(
            form["site"], op, Pipe.VECTOR, operands | {SRC0: source}, dtype=form["dtype"], **fields
        )

    calls, left = [], -(-int(form["active_lanes"]) // lanes)
    in_place = source._replace(traits=Trait.WRITES | Trait.BANKED)
    while left > 1:
        half, left = left // 2, left - left // 2
        calls.append(
            call(fold, half, {DST: in_place, SRC1: source._replace(start=source.start + left * REPEAT)})
        )
    return [*calls, call(finish, 1, {DST: views[DST]}, blocks_scalar=form["blocks_scalar"])]


def bank_conflicts(case: Case) -> Iterator[Advice]:
    forms, groups = case.forms, case.chip.bank_groups
    calls = case.vector_work & (forms["op"] != Op.VECTOR_FUNCTION) & (case.issues > 0)
    # An odd stride visits every group, and sources half the groups apart never meet.
    views = case.trace.views
    start, block = views["start"].T, views["block"].T
    changes = {(operand, "block"): block[operand] | (block[operand] > 0) for operand in (DST, SRC0, SRC1)}
    apart = (start[SRC0] - start[SRC1]) // BLOCK + groups // 2
    separate = (start[SRC1] >= 0) & (start[SRC1] != start[SRC0])
    changes[SRC1, "start"] = start[SRC1] + separate * (apart % groups) * BLOCK
    moved = edits.with_forms(case.trace, calls, changes).views
    saved = call_cycles(forms, views, case.chip) - call_cycles(forms, moved, case.chip)
    if (clashing := saved > 0).any():
        yield Advice(
            "bank-conflict",
            *case.about_calls(
                clashing,
                Evidence.BANK_CONFLICT(count=format_count(case.issues[clashing].sum()), cycles=saved.max()),
            ),
            Fix.MOVE_SOURCE(size=groups // 2 * BLOCK),
            time_of(case.run, edits.with_forms(case.trace, clashing, changes)),
        )


def unaligned_set_up(case: Case) -> Iterator[Advice]:
    prepares = case.forms["op"] == Op.LOAD_UNALIGNED_PRE
    bodies, spare_forms = [], []
    for body in case.trace.bodies:
        keep = np.ones(len(body), bool)
        site = np.where(prepares[body["form"]], case.forms["site"][body["form"]], -1)
        for each in np.unique(site[site >= 0]):
            steps = np.flatnonzero(site == each)
            keep[steps[1:][np.diff(body["address"][steps]) == REPEAT]] = False
        bodies.append(body[keep])
        spare_forms += body["form"][~keep][:1].tolist()
    if spare_forms:
        yield Advice(
            "unaligned-set-up",
            *case.lines[case.line_of_form[spare_forms[0]]],
            Evidence.UNALIGNED_SET_UP(),
            Fix.HOIST(),
            time_of(case.run, replace(case.trace, bodies=tuple(bodies))),
        )


RULES = (pass_through, body_and_tail, repeated_masks, large_reductions, bank_conflicts, unaligned_set_up)
