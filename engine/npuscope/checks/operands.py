"""What each form touches in UB, as flat tables. Forms that differ only in place share their ranges."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.checks.walks.tables import OPERAND, Cells, Footprints, Role, Rows, cut_ub, index_cells, no_edges
from npuscope.dtypes import DType
from npuscope.machine.call import Option
from npuscope.machine.footprint import merged, ub_accesses
from npuscope.machine.isa import OPS, Op
from npuscope.machine.state import Unit
from npuscope.machine.trace import Trace

_NAMES = ("dst", "src0", "src1", "src2", "")
"""What an operand's ranges are counted from. The last stands for address zero."""
_PLACE = ("site", "queue_calls", "buffer_inits", "state_writes", *_NAMES[:-1])
_CHECKED = Role.RACES | Role.BOUNDS | Role.JUNK
_OWN_SITE = -1

_Operand = tuple[Role, int, str, Any, Any, int, int]
"""Role, site, the name of its base, starts and ends past that base, `by_address` and `by_value`."""


def footprints(trace: Trace) -> Footprints:
    forms = trace.forms
    shapes = forms.copy()
    for name in _PLACE:
        shapes[name] = 0
    keys = shapes.view(f"V{forms.itemsize}")
    _, examples, shape_of = np.unique(keys, return_index=True, return_inverse=True)

    listed, ranges, counts, used = [], [np.empty((0, 2), np.int64)], [], 0
    for example in examples.tolist():
        operands = list(_operands(trace, example))
        counts.append(len(operands))
        for role, site, name, starts, ends, by_address, by_value in operands:
            listed.append((role, site, _NAMES.index(name), used, used + len(starts), by_address, by_value))
            ranges.append(np.column_stack([starts, ends]))
            used += len(starts)

    of_shape = np.cumsum([0, *counts])
    each = np.diff(of_shape)[shape_of]
    first = np.concatenate([[0], np.cumsum(each)])
    form = np.repeat(np.arange(len(forms)), each)
    table = np.array(listed, OPERAND)[of_shape[shape_of[form]] + np.arange(first[-1]) - first[form]]
    bases = np.stack([*(forms[name] for name in _NAMES[:-1]), np.zeros(len(forms), np.int64)])
    table["base"] = bases[table["base"], form]
    table["site"] = np.where(table["site"] == _OWN_SITE, forms["site"][form], table["site"])
    return Footprints(first.astype(np.int32), table, np.concatenate(ranges).astype(np.int32))


def ub_cells(trace: Trace, touched: Footprints, rows: Rows, by_element: bool = False) -> Cells:
    """Unless `by_element`, a SetValue stands for its cell, which every other pipe takes whole anyway."""
    edges, varying = no_edges(trace.ub_bytes), [Op.GATHER, Op.GATHER_MASK] + [Op.SET_VALUE] * by_element
    cut_ub(edges, touched, rows, np.isin(trace.forms["op"], varying))
    return index_cells(edges)


def _operands(trace: Trace, index: int) -> Iterator[_Operand]:
    """Reads come first, and then writes in the order in which they take effect."""
    form = trace.forms[index]
    op, size = OPS[form["op"]], DType(form["dtype"]).size
    if op in (Op.GET_VALUE, Op.SET_VALUE):
        yield _CHECKED | Role.WRITES * (op is Op.SET_VALUE), _OWN_SITE, "", [0], [size], 1, 0
    elif form["unit"] == Unit.FUNCTION:
        yield from _function_operands(trace, index)
    elif Unit.NONE < form["unit"] < Unit.FUNCTION:
        for access in ub_accesses(trace, index):
            name, role = access.operand, _CHECKED | Role.WRITES * access.writes
            if (op, name) in ((Op.GATHER, "src0"), (Op.GATHER_MASK, "dst")):
                yield role, _OWN_SITE, name, [0], [0], 0, size if access.writes else 1
                continue
            if op is Op.TRANS_DATA_TO_5HD:
                role &= ~Role.BOUNDS
            elif access.writes and name != "dst":
                role |= Role.SPOILS
                if name == "src2" and form["options"] & Option.FREE_UB:
                    role &= ~Role.BOUNDS
            if len(access.starts):
                yield role, _OWN_SITE, name, access.starts - form[name], access.ends - form[name], 0, 0
        if op is Op.LOAD_PAD:
            yield from _filler(form)


def _filler(form: Any) -> Iterator[_Operand]:
    """The bytes that DataCopyPad adds to its data are junk, unless the kernel chose their value."""
    compact, left = form["options"] & Option.COMPACT, form["left_pad"]
    if (compact or left or form["right_pad"]) and form["options"] & Option.PAD:
        return
    bursts = np.arange(1 if compact else form["bursts"]) * form["ub_pitch"]
    data, filled = form["gm_bytes" if compact else "burst_bytes"], form["dst_bytes"] - bursts[-1]
    starts, ends = merged([bursts, bursts + left + data], [bursts + left, bursts + filled])
    if len(starts):
        yield Role.JUNK | Role.WRITES | Role.SPOILS, _OWN_SITE, "dst", starts, ends, 0, 0


def _function_operands(trace: Trace, index: int) -> Iterator[_Operand]:
    """A load takes a whole register even where the data ends sooner, so only its start is held to bounds."""
    forms, body = trace.forms, trace.bodies[trace.forms["body"][index]]
    steps = body[forms["unit"][body["form"]] == Unit.REGISTER_MEMORY]
    stores = forms["src0"][steps["form"]] >= 0
    for access in ub_accesses(trace, index):
        if access.writes:
            role = Role.RACES | Role.JUNK | Role.WRITES | Role.SPOILS * _reads_unset_register(body, forms)
            yield role, _OWN_SITE, "", access.starts, access.ends, 0, 0
            continue
        yield Role.JUNK, _OWN_SITE, "", access.starts, access.ends, 0, 0
        loads = np.sort(steps["address"][~stores])
        last = np.maximum(loads[np.searchsorted(loads, access.ends) - 1], access.starts)
        needed = merged(access.starts, np.minimum(access.ends, _buffer_ends(trace, last)))
        yield Role.RACES, _OWN_SITE, "", *needed, 0, 0
    reach = np.where(stores, steps["value"], 1)
    for step_form in np.unique(steps["form"][reach > 0]).tolist():
        chosen = (steps["form"] == step_form) & (reach > 0)
        start, end = steps["address"][chosen].min(), (steps["address"] + reach)[chosen].max()
        role = Role.BOUNDS | Role.WRITES * bool(forms["src0"][step_form] >= 0)
        yield role, int(forms["site"][step_form]), "", [start], [end], 0, 0


def _reads_unset_register(body: NDArray[Any], forms: NDArray[Any]) -> bool:
    """Whether a step reads a register that no earlier step of its function has written."""
    written: set[int] = set()
    numbers, first_steps = np.unique(body["form"], return_index=True)
    for form in forms[numbers[np.argsort(first_steps)]]:
        merges = form["reads_dst"] or form["options"] & Option.MERGE
        # On memory, `src1` is the register that carries an unaligned remainder.
        second = -1 if form["unit"] == Unit.REGISTER_MEMORY else form["src1"]
        if {form["src0"], second, form["src2"], form["dst"] if merges else -1} - written - {-1}:
            return True
        written.add(form["dst"])
    return False


def _buffer_ends(trace: Trace, addresses: NDArray[np.int64]) -> NDArray[np.int64]:
    starts, ends = trace.buffers["address"], trace.buffers["address"] + trace.buffers["bytes"]
    order = np.argsort(starts)
    furthest = np.concatenate([[0], np.maximum.accumulate(ends[order])])
    found = furthest[np.searchsorted(starts[order], addresses, "right")]
    return np.where(found > addresses, found, trace.ub_bytes)
