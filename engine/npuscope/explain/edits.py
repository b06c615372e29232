"""Traces as a changed kernel would have left them. They are for scheduling and checking, not for values."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.work import forms_of
from npuscope.machine.architecture import Pipe
from npuscope.machine.call import Option
from npuscope.machine.isa import Op
from npuscope.machine.trace import ABSENT, FORM, Trace
from npuscope.machine.units.packing import COLUMNS, Columns, dense_of
from npuscope.machine.views import OPERANDS, UNUSED, VIEW, View
from npuscope.support import spill
from npuscope.support.jit import compiled
from npuscope.support.mappings import filling

Rows = NDArray[np.int64]
Form = tuple[Any, Any]
"""A form and its views."""
Changes = Mapping[Any, Any]
"""New values: by a field of the forms, or by an operand and a field of its views."""

_EARLIER_WORK = ("queue_calls", "buffer_inits", "state_writes")
"""Fields of a form that count scalar work done before it, which stays when the instruction goes."""


def new_form(site: int, op: Op, pipe: int, operands: Mapping[int, View], **fields: int) -> Form:
    form = np.zeros((), FORM)
    for name, value in ({"site": site, "op": op, "pipe": pipe, "body": ABSENT} | fields).items():
        form[name] = value
    return form, np.array([operands.get(operand, UNUSED) for operand in range(len(OPERANDS))], VIEW)


def _column(forms: NDArray[Any], views: NDArray[Any], field: Any) -> NDArray[Any]:
    return forms[field] if isinstance(field, str) else views[field[1]][:, field[0]]


def with_forms(trace: Trace, chosen: NDArray[np.bool_], changes: Changes) -> Trace:
    """The chosen forms changed. A value is one number, or one for each form of the trace."""
    forms, views = trace.forms.copy(), trace.views.copy()
    for field, value in changes.items():
        np.copyto(_column(forms, views, field), value, where=chosen)
    return replace(trace, forms=forms, views=views)


def bypassing_l2(trace: Trace, chosen: NDArray[np.bool_]) -> Trace:
    return with_forms(trace, chosen, {"options": trace.forms["options"] | Option.BYPASS_L2})


def with_rows(trace: Trace, rows: Rows, changes: Changes) -> Trace:
    """Some rows changed, however many. The values are as for `with_forms`."""
    if not len(rows):
        return trace
    chosen = forms_of(trace, rows)
    changed, twin = with_forms(trace, chosen, changes), len(trace.forms) + np.cumsum(chosen) - 1
    form = spill.copied(trace.form)
    for piece in spill.pieces(0, len(rows)):
        form[rows[piece]] = twin[trace.form[rows[piece]]]
    return replace(
        trace,
        form=form,
        forms=np.concatenate([trace.forms, changed.forms[chosen]]),
        views=np.concatenate([trace.views, changed.views[chosen]]),
    )


def with_each_row(trace: Trace, rows: Rows, changes: Changes) -> Trace:
    """Some rows changed, each by values of its own."""
    columns = np.column_stack(np.broadcast_arrays(trace.form[rows], *changes.values())).astype(np.int64)
    # Unique on one void column is many times quicker than on rows of integers.
    packed = columns.view(f"V{columns.itemsize * columns.shape[1]}").ravel()
    _, first, index = np.unique(packed, return_index=True, return_inverse=True)
    forms, views = (np.concatenate([table, table[columns[first, 0]]]) for table in (trace.forms, trace.views))
    for field, values in zip(changes, columns[first, 1:].T, strict=True):
        _column(forms, views, field)[len(trace.forms) :] = values
    form = spill.copied(trace.form)
    form[rows] = len(trace.forms) + index
    return replace(trace, form=form, forms=forms, views=views)


def without(trace: Trace, rows: Rows) -> Trace:
    """Some rows gone. The scalar work that led up to them stays."""
    carries = np.any([trace.forms[name] for name in _EARLIER_WORK], axis=0)
    counts, idle = spill.zeros(len(trace), np.int8), spill.Tape(np.int64)
    counts.fill(1)
    for piece in spill.pieces(0, len(rows)):
        counts[rows[piece]] = stays = carries[trace.form[rows[piece]]]
        idle.append(rows[piece][stays], len(trace))
    nothing = dict.fromkeys(("blocks_scalar", "matrices", "unit_flag"), 0)
    trace = with_rows(trace, idle.whole(), {"op": Op.SET_MASK_NORM, "pipe": Pipe.SCALAR} | nothing)
    return _repeated(trace, counts, np.arange(len(trace.forms)))


def replaced(trace: Trace, sequences: Mapping[int, Sequence[Form]]) -> Trace:
    """Each issue of some forms turned into a sequence of others."""
    forms, views, lengths = [trace.forms], [trace.views], np.ones(len(trace.forms), np.int8)
    first = np.arange(len(trace.forms))
    for index, sequence in sequences.items():
        first[index], lengths[index] = sum(map(len, forms)), len(sequence)
        forms.append(np.array([form for form, _ in sequence], FORM))
        views.append(np.array([operands for _, operands in sequence], VIEW))
        for name in _EARLIER_WORK:
            forms[-1][name] = trace.forms[name][index] * (np.arange(len(sequence)) == 0)
    counts = spill.zeros(len(trace), np.int8)
    for piece in spill.pieces(0, len(trace)):
        counts[piece] = lengths[trace.form[piece]]
    return replace(_repeated(trace, counts, first), forms=np.concatenate(forms), views=np.concatenate(views))


def _repeated(trace: Trace, counts: NDArray[np.int8], first_form: NDArray[np.int64]) -> Trace:
    """Each row as often as `counts` says, with the forms from the `first_form` of its own on."""
    buffers, turns = trace.buffers.copy(), trace.turns.copy()
    held = [buffers[name].clip(0, len(trace)) for name in ("first_row", "end_row")]
    named = np.unique(np.concatenate([trace.first_row, *held, turns[:, 1:].ravel(), trace.handoffs.ravel()]))
    places, total = np.empty_like(named), int(counts.sum(dtype=np.int64))
    columns = {name: spill.zeros(total, dtype) for name, dtype in COLUMNS.items()}
    old = tuple(getattr(trace, name) for name in COLUMNS)
    with filling(dense_of(new := tuple(columns.values()))):
        _repeat(old, counts, first_form, new, named, places)

    def moved(rows: Rows) -> Rows:
        return places[np.searchsorted(named, rows)]

    buffers["first_row"], buffers["end_row"] = map(moved, held)
    turns[:, 1:] = moved(turns[:, 1:])
    sides = {"first_row": moved(trace.first_row), "handoffs": moved(trace.handoffs)}
    return replace(trace, buffers=buffers, turns=turns, **sides, **columns)  # type: ignore[arg-type]


@compiled
def _repeat(
    old: Columns, counts: NDArray[np.int8], first_form: Rows, new: Columns, named: Rows, places: Rows
) -> None:
    """`places` gets where each of the `named` rows goes. The last of those is the end of the trace."""
    form, address, value, scalar_ops, float_ops = old
    new_form, new_address, new_value, new_scalar_ops, new_float_ops = new
    at = integers = floats = found = 0
    for row in range(len(form)):
        if row == named[found]:
            places[found], found = at, found + 1
        integers, floats = integers + scalar_ops[row], floats + float_ops[row]
        for repeat in range(counts[row]):
            new_form[at], new_value[at], new_scalar_ops[at] = (
                first_form[form[row]] + repeat,
                value[row],
                integers,
            )
            # Pages of zeros that are never written cost nothing.
            if address[row]:
                new_address[at] = address[row]
            if floats:
                new_float_ops[at] = floats
            at, integers, floats = at + 1, 0, 0
    places[found] = at
