"""A trace under examination: the tables that the checks share, and the words that they name things by."""

from collections.abc import Callable, Container
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.cores import core_words
from npuscope.analysis.places import line_words
from npuscope.analysis.work import form_lines
from npuscope.checks.operands import footprints, local_cells, shared_operands
from npuscope.checks.walks.tables import EVENT, Cells, Footprints, Rows
from npuscope.machine.isa import OPS, Op
from npuscope.machine.trace import ABSENT, Finding, Severity, Trace, buffer_name
from npuscope.machine.views import View, views_of
from npuscope.support import spill
from npuscope.support.caches import cached_property
from npuscope.support.translation import tr

_FIRST_EVENTS = 1 << 16


@dataclass(frozen=True)
class Paired(Finding):
    """A finding that also knows the file of `other_line`, and the row there if there is one."""

    other_file: str | None = None
    other_row: int = ABSENT
    replaces: Finding | None = None
    """One of the machine's, of which this is a second opinion."""


class Subject:
    def __init__(self, trace: Trace, exact: Container[int] = ()) -> None:
        """`exact` is for `footprints`."""
        self.trace, self._exact = trace, exact
        self.rows = Rows(trace.form, trace.address, trace.value)
        self.lines, self.line_of_form = form_lines(trace)

    @cached_property
    def touched(self) -> Footprints:
        return footprints(self.trace, self._exact)

    @cached_property
    def cells(self) -> Cells:
        return local_cells(self.trace, self.touched, self.rows)

    @cached_property
    def shared(self) -> NDArray[np.bool_]:
        """By operand of `touched`: see `shared_operands`."""
        return shared_operands(self.trace, self.touched)

    def row_meanwhile(self, row: int, core: int) -> int:
        """The last row that a core had come to when the machine carried out `row`, or else its first."""
        trace = self.trace
        if trace.core_of(row) == core:
            return row
        before = trace.turns[: trace.turn_of(row)]
        return int(before[before[:, 0] == core, 2].max(initial=trace.first_row[core] + 1)) - 1

    def form(self, row: int) -> Any:
        return self.trace.forms[self.trace.form[row]]

    def views(self, row: int) -> list[View]:
        return views_of(self.trace, self.trace.form[row])

    def label(self, row: int) -> str:
        op = OPS[self.form(row)["op"]]
        return tr("the vector function") if op is Op.VECTOR_FUNCTION else op.label

    def line(self, row: int) -> str:
        """Such as `line 12`."""
        return self.line_of_site(self.form(row)["site"])

    def line_of_site(self, number: int) -> str:
        site = self.trace.sites[number]
        return line_words(self.trace.sources, site.file, site.line)

    def core(self, number: int) -> str:
        """Such as `core 3`, or `Cube 1`."""
        return core_words(self.trace, int(number))

    def mention(self, row: int) -> str:
        """Such as `Add on line 12`."""
        return tr("{call} on {line}", call=self.label(row), line=self.line(row))

    def finding(
        self,
        kind: str,
        severity: Severity,
        row: int,
        message: str,
        count: int,
        *,
        other_row: int = ABSENT,
        site: int = ABSENT,
        other_site: int = ABSENT,
    ) -> Paired:
        """The sites default to those of the rows."""
        place = self.trace.site_of(row) if site < 0 else self.trace.sites[site]
        message = message[0].upper() + message[1:] if message.startswith("the ") else message
        found = Paired(kind, severity, place.file, place.line, message, int(count), row=int(row))
        if other_site < 0 and other_row < 0:
            return found
        other = self.trace.site_of(other_row) if other_site < 0 else self.trace.sites[other_site]
        return replace(found, other_line=other.line, other_file=other.file, other_row=int(other_row))

    def buffer_at(self, row: int, address: int) -> Any:
        """The buffer that holds a local byte when `row` is issued, or None. Of several, the newest."""
        buffers = self.trace.buffers
        around = (buffers["address"] <= address) & (address < buffers["address"] + buffers["bytes"])
        found = buffers[around & (buffers["first_row"] <= row) & (row < buffers["end_row"])]
        return found[found["first_row"].argmax()] if len(found) else None

    def buffer_name(self, buffer: Any) -> str:
        return buffer_name(buffer, self.trace.sites)

    def place(self, row: int, address: int) -> str:
        """Such as `byte 64 of x_queue`."""
        buffer = self.buffer_at(row, address)
        if buffer is None:
            return self.bare_place(address)
        return tr(
            "byte {byte} of {buffer}", byte=address - buffer["address"], buffer=self.buffer_name(buffer)
        )

    def bare_place(self, address: int) -> str:
        """Such as `L0A byte 512`."""
        memory, byte = self.trace.space.locate(address)
        return tr("{memory} byte {address}", memory=tr(memory.title), address=byte)

    def gm_place(self, tensor: int, start: int, end: int) -> str:
        return self.trace.tensors[tensor].slice_name(start, end)


def all_events(trace: Trace, walk: Callable[[NDArray[Any]], int]) -> NDArray[Any]:
    """What a walk records. It is made a second time if the first found more than there was room for."""
    events = np.empty(_FIRST_EVENTS, EVENT)
    while (count := walk(events)) > len(events):
        events = spill.zeros(count, EVENT, len(trace))
    return events[:count]


def grouped(*keys: NDArray[Any]) -> list[NDArray[np.int64]]:
    """The indices of the entries that agree in every key, group by group. Keys are small and not negative."""
    if not len(keys[0]):
        return []
    code = np.ravel_multi_index(keys, [int(key.max()) + 1 for key in keys])
    order = np.argsort(code, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(code[order])) + 1)


def by_cause(findings: list[tuple[Any, Paired]]) -> list[Paired]:
    """One finding for each cause and pair of lines: the earliest, with the count of all."""
    kept: dict[Any, Paired] = {}
    for cause, found in sorted(findings, key=lambda each: each[1].row):
        key = cause, found.file, found.line, found.other_file, found.other_line
        kept[key] = replace(kept[key], count=kept[key].count + found.count) if key in kept else found
    return list(kept.values())
