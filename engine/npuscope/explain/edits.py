"""Traces as a changed kernel would have left them. They are for scheduling and checking, not for values."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.architecture import Pipe
from npuscope.machine.isa import Op
from npuscope.machine.trace import ABSENT, FORM, Trace
from npuscope.machine.views import OPERANDS, UNUSED, VIEW, View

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


def with_rows(trace: Trace, rows: Rows, changes: Changes) -> Trace:
    """Some rows changed. A value is one number, or one for each of `rows`."""
    columns = np.column_stack(np.broadcast_arrays(trace.form[rows], *changes.values())).astype(np.int64)
    # Unique on one void column is many times quicker than on rows of integers.
    packed = columns.view(f"V{columns.itemsize * columns.shape[1]}").ravel()
    _, first, index = np.unique(packed, return_index=True, return_inverse=True)
    forms, views = (np.concatenate([table, table[columns[first, 0]]]) for table in (trace.forms, trace.views))
    for field, values in zip(changes, columns[first, 1:].T, strict=True):
        _column(forms, views, field)[len(trace.forms) :] = values
    form = trace.form.copy()
    form[rows] = len(trace.forms) + index
    return replace(trace, form=form, forms=forms, views=views)


def without(trace: Trace, rows: Rows) -> Trace:
    """Some rows gone. The scalar work that led up to them stays."""
    carries = np.any([trace.forms[name] for name in _EARLIER_WORK], axis=0)[trace.form[rows]]
    idle = with_rows(trace, rows[carries], {"op": Op.SET_MASK_NORM, "pipe": Pipe.SCALAR, "blocks_scalar": 0})
    counts = np.ones(len(trace), np.int8)
    counts[rows[~carries]] = 0
    return _repeated(idle, counts)[0]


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
    longer, place = _repeated(trace, lengths[trace.form])
    form = (first[longer.form] + place).astype(np.int32)
    return replace(longer, form=form, forms=np.concatenate(forms), views=np.concatenate(views))


def _repeated(trace: Trace, counts: NDArray[np.int8]) -> tuple[Trace, Rows]:
    """Each row as often as `counts` says, and each new row's place among its repeats."""
    moved = np.append(0, np.cumsum(counts, dtype=np.int64))
    source = np.repeat(np.arange(len(trace)), counts)

    def carried(work: NDArray[np.uint32]) -> NDArray[np.uint32]:
        return np.diff(np.cumsum(work, dtype=np.int64)[source], prepend=0).astype(np.uint32)

    buffers, turns = trace.buffers.copy(), trace.turns.copy()
    for name in ("first_row", "end_row"):
        buffers[name] = moved[buffers[name].clip(0, len(trace))]
    turns[:, 1:] = moved[turns[:, 1:]]
    changed = replace(
        trace,
        first_row=moved[trace.first_row],
        form=trace.form[source],
        address=trace.address[source],
        value=trace.value[source],
        scalar_ops=carried(trace.scalar_ops),
        float_ops=carried(trace.float_ops),
        buffers=buffers,
        turns=turns,
        handoffs=moved[trace.handoffs],
    )
    return changed, np.arange(len(source)) - moved[source]
