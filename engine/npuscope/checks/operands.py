"""What each form touches in the local space, as flat tables. Forms of one shape share their ranges."""

from collections.abc import Container, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.checks.used_loads import used_ranges
from npuscope.checks.walks.tables import (
    OPERAND,
    Cells,
    Footprints,
    Rows,
    Use,
    cut_local,
    index_cells,
    no_edges,
)
from npuscope.machine.architecture import Memory
from npuscope.machine.decode.simt import IN_UB
from npuscope.machine.footprint import local_accesses, local_operands, merged, operand_ranges
from npuscope.machine.isa import Op
from npuscope.machine.matrix_places import SHAPING, side_reads
from npuscope.machine.state import Unit
from npuscope.machine.trace import Trace
from npuscope.machine.views import ADDRESS, VIEW, Role, Trait, memory_steps, views_of

_CHECKED = Use.RACES | Use.BOUNDS | Use.JUNK
_OWN_SITE = -1
_RAW_POINTER = 1
_SHAPING = ["last_lanes", "mask_low", "mask_high", "body"]
"""What a form's ranges depend on, beside its views."""

_Operand = tuple[Use, int, int, Any, Any, int, int]
"""Uses, site, the operand whose start is its base, starts and ends past that, `by_address` and `by_value`."""


def footprints(trace: Trace, exact: Container[int] = ()) -> Footprints:
    """In the `exact` bodies, lanes that are loaded and then masked off do not race. That is slow to find."""
    forms, bases = trace.forms, trace.views["start"].copy()
    bases[:, ADDRESS] = 0
    shaping = [*_SHAPING, *(SHAPING if trace.mix.cubes else ())]
    shapes = np.zeros(len(forms), [("views", VIEW, bases.shape[1]), ("form", np.int64, len(shaping))])
    shapes["views"], shapes["form"] = trace.views, np.column_stack([forms[name] for name in shaping])
    shapes["views"]["start"] = 0
    keys = shapes.view(f"V{shapes.itemsize}")
    _, examples, shape_of = np.unique(keys, return_index=True, return_inverse=True)

    listed, ranges, counts, used = [], [np.empty((0, 2), np.int64)], [], 0
    for example in examples.tolist():
        operands = list(_operands(trace, example, exact))
        counts.append(len(operands))
        for uses, site, base, starts, ends, by_address, by_value in operands:
            listed.append((uses, site, base, used, used + len(starts), by_address, by_value, 0))
            ranges.append(np.column_stack([starts, ends]))
            used += len(starts)

    of_shape = np.cumsum([0, *counts])
    each = np.diff(of_shape)[shape_of]
    first = np.concatenate([[0], np.cumsum(each)])
    form = np.repeat(np.arange(len(forms)), each)
    table = np.array(listed, OPERAND)[of_shape[shape_of[form]] + np.arange(first[-1]) - first[form]]
    table["base"] = bases[form, table["base"]]
    table["site"] = np.where(table["site"] == _OWN_SITE, forms["site"][form], table["site"])
    return Footprints(first.astype(np.int32), table, np.concatenate(ranges).astype(np.int32))


def local_cells(trace: Trace, touched: Footprints, rows: Rows, by_element: bool = False) -> Cells:
    """Unless `by_element`, a SetValue stands for its cell, which every other pipe takes whole anyway."""
    edges, varies = no_edges(trace.local_bytes), trace.views["per_value"].any(axis=1)
    varies |= np.isin(trace.forms["op"], IN_UB)
    cut_local(edges, touched, rows, varies | (by_element & (trace.forms["op"] == Op.SET_VALUE)))
    return index_cells(edges)


def shared_operands(trace: Trace, touched: Footprints) -> NDArray[np.bool_]:
    """Those that one core writes in another, and those of the owners that may meet these."""
    operands = touched.operands
    is_abroad = operands["uses"] & Use.PEER > 0
    if not is_abroad.any():
        return is_abroad
    starts = operands["base"] + touched.ranges[operands["first"], 0]
    ends = operands["base"] + touched.ranges[operands["end"] - 1, 1]
    ends[(operands["by_address"] | operands["by_value"]) > 0] = trace.ub_bytes
    lows, highs = merged(starts[is_abroad], ends[is_abroad])
    meets = np.searchsorted(highs, starts, "right") < np.searchsorted(lows, ends)
    return np.asarray(is_abroad | (meets & (operands["uses"] & Use.RACES > 0)))


def _operands(trace: Trace, index: int, exact: Container[int]) -> Iterator[_Operand]:
    """Reads come first, and then writes in the order in which they take effect."""
    if trace.forms["unit"][index] == Unit.FUNCTION:
        yield from _function_operands(trace, index, trace.forms["body"][index] in exact)
        return
    for start, end in side_reads(trace.forms[index]) if trace.mix.cubes else ():
        yield Use.RACES | Use.JUNK, _OWN_SITE, ADDRESS, [start], [end], 0, 0
    for operand, view, writes in local_operands(trace, index):
        uses = (_CHECKED & ~(Use.BOUNDS * view.has(Trait.UNBOUNDED))) | Use.WRITES * writes
        if view.has(Trait.PEER):
            uses = Use.JUNK | Use.WRITES | Use.PEER
        if view.per_value:
            yield uses, _OWN_SITE, operand, [0], [0], 0, view.per_value
            continue
        spoils, padded = writes and view.has(Trait.SPOILS), view.has(Trait.PADDED)
        starts, ends = (edges - view.start for edges in operand_ranges(trace, index, operand, view))
        if len(starts):
            yield (
                uses | Use.SPOILS * (spoils and not padded),
                _OWN_SITE,
                operand,
                starts,
                ends,
                operand == ADDRESS,
                0,
            )
        if spoils and padded and view.span > view.length:
            rounds = np.arange(view.rounds) * view.pitch
            data = rounds + view.lead
            padding = merged([rounds, data + view.length], [data, rounds + view.span])
            yield Use.JUNK | Use.WRITES | Use.SPOILS, _OWN_SITE, operand, *padding, 0, 0


def _function_operands(trace: Trace, index: int, is_exact: bool) -> Iterator[_Operand]:
    """A load takes a whole register even where the data ends sooner, so only its start is held to bounds."""
    body = trace.bodies[trace.forms["body"][index]]
    loads, stores = (memory_steps(body, trace.views, each) for each in (False, True))
    for access in local_accesses(trace, index):
        if access.writes:
            uses = Use.RACES | Use.JUNK | Use.WRITES | Use.SPOILS * _reads_unset_register(trace, body)
            yield uses, _OWN_SITE, ADDRESS, access.starts, access.ends, 0, 0
            continue
        yield Use.JUNK, _OWN_SITE, ADDRESS, access.starts, access.ends, 0, 0
        addresses = np.sort(loads["address"])
        starts, ends = used_ranges(trace, body) if is_exact else (access.starts, access.ends)
        last = np.maximum(addresses[np.searchsorted(addresses, ends) - 1], starts)
        if len((needed := merged(starts, np.minimum(ends, _buffer_ends(trace, last))))[0]):
            yield Use.RACES, _OWN_SITE, ADDRESS, *needed, 0, 0
    loads["value"] = 1
    steps = np.concatenate([loads, stores[stores["value"] > 0]])
    for form in np.unique(steps["form"]).tolist():
        own = steps[steps["form"] == form]
        uses = Use.BOUNDS | Use.WRITES * views_of(trace, form)[ADDRESS].has(Trait.WRITES)
        # One line may use several raw pointers, and all have the same form.
        buffers = _buffer_ends(trace, own["address"]) * is_raw_access(trace, form)
        for part in (own[buffers == each] for each in np.unique(buffers)):
            start, end = part["address"].min(), (part["address"] + part["value"]).max()
            yield uses, int(trace.forms["site"][form]), ADDRESS, [start], [end], 0, 0


def is_raw_access(trace: Trace, forms: Any) -> Any:
    """Whether steps of a vector function go through a raw pointer."""
    is_single = np.isin(trace.forms["op"][forms], (Op.LOAD_BROADCAST, Op.STORE_FIRST))
    return is_single & (trace.forms["mode"][forms] == _RAW_POINTER)


def _reads_unset_register(trace: Trace, body: NDArray[Any]) -> bool:
    """Whether a step reads a register that no earlier step of its function has written."""
    written: set[int] = set()
    numbers, first_steps = np.unique(body["form"], return_index=True)
    for form in numbers[np.argsort(first_steps)]:
        views = [
            view
            for view in views_of(trace, form)
            if view.memory == Memory.REGISTERS and view.role != Role.CARRY
        ]
        if {view.start for view in views if view.has(Trait.READS) or view.has(Trait.MERGES)} - written:
            return True
        written |= {view.start for view in views if view.has(Trait.WRITES)}
    return False


def _buffer_ends(trace: Trace, addresses: NDArray[np.int64]) -> NDArray[np.int64]:
    starts, ends = trace.buffers["address"], trace.buffers["address"] + trace.buffers["bytes"]
    order = np.argsort(starts)
    furthest = np.concatenate([[0], np.maximum.accumulate(ends[order])])
    found = furthest[np.searchsorted(starts[order], addresses, "right")]
    return np.where(found > addresses, found, trace.ub_bytes)
