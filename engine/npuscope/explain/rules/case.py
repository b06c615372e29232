"""What a rule looks at, and what it gives back."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.places import place
from npuscope.analysis.work import form_lines, forms_of, issue_counts, rows_of
from npuscope.explain.edits import Rows
from npuscope.explain.path import path_table
from npuscope.explain.roofline import NEAR, roofline
from npuscope.explain.sentences import Evidence, Part, joined
from npuscope.machine.architecture import Memory, Pipe
from npuscope.machine.decode.simt import is_simt
from npuscope.machine.isa import Arch
from npuscope.machine.picking import picked_pieces
from npuscope.machine.trace import split_gm
from npuscope.machine.views import DST, SRC0, SRC1
from npuscope.record import Record
from npuscope.support import spill
from npuscope.support.caches import cached_property
from npuscope.timing.cube import on_cube_core

LEAST_GAIN = 0.02
"""Of the run's time. Any change moves the order of copies, and with it the time, by up to about this."""
LEAST_RETILING_GAIN = 0.05
"""For a run that is at its roof: some other tiling nearly always gains a little, at one shape."""
_BYTES_A_COPY = 150
"""What a rule holds for each, roughly."""
_RETILINGS = (
    "small-copies",
    "large-tiles",
    "small-tiles",
    "misaligned-copies",
    "idle-cores",
    "too-many-cores",
)


@dataclass(frozen=True)
class Advice:
    """`time_us` is the time after the fix, or NaN where that cannot be simulated."""

    rule: str
    file: str
    line: int
    evidence: str
    fix: str
    time_us: float = math.nan
    knob: str | None = None
    value: Any = None


class Case:
    """A finished run, with what several rules need of it."""

    def __init__(self, run: Record) -> None:
        self.run, self.trace, self.chip, self.forms = run, run.trace, run.chip, run.trace.forms
        self.lines, self.line_of_form = form_lines(run.trace)
        self.issues = issue_counts(run.trace)
        self.is_a2 = run.chip.arch is Arch.A2
        self.copies = (self.forms["gm_bytes"] > 0) & ~is_simt(self.forms)
        self.ub_copies = self.copies & ~on_cube_core(self.forms)
        self.vector_work = (self.forms["pipe"] == Pipe.VECTOR) & (self.forms["repeats"] > 0)

    @cached_property
    def copy_rows(self) -> Rows:
        spill.require_memory(_BYTES_A_COPY * int(self.issues @ self.copies), len(self.trace))
        return rows_of(self.trace, self.copies)

    @cached_property
    def ub_copy_rows(self) -> Rows:
        rows = self.copy_rows
        return rows[self.ub_copies[self.trace.form[rows]]] if self.trace.mix.cubes else rows

    @property
    def vector_cores(self) -> int:
        return self.trace.blocks * self.trace.mix.vectors

    @cached_property
    def on_path(self) -> dict[tuple[str, int], float]:
        """The critical path's time on each line."""
        times: Any = path_table(self.run).groupby(["file", "line"])["time_us"].sum()
        return dict(times.items())

    def of(self, name: str, rows: Rows) -> NDArray[np.int64]:
        """A field of the rows' forms."""
        return self.forms[name][self.trace.form[rows]]

    def view_of(self, operand: int, name: str, rows: Rows) -> NDArray[np.int64]:
        """A field of the views of one operand of the rows."""
        return self.trace.views[name][self.trace.form[rows], operand]

    def forms_of(self, rows: Rows) -> NDArray[np.bool_]:
        return forms_of(self.trace, rows)

    def neighbours(
        self, forms: NDArray[np.bool_], test: Callable[[Rows], NDArray[np.bool_]]
    ) -> tuple[Rows, Rows]:
        """Of the rows of some forms, the earlier and the later of each two in a row that pass a test.

        `test` is given a stretch of those rows, and answers for each but the last and the one after it.
        """
        earlier, later, last = spill.Tape(np.int64), spill.Tape(np.int64), np.empty(0, np.int64)
        for piece in picked_pieces(self.trace, forms):
            rows, last = np.append(last, piece), piece[-1:]
            passed = test(rows)
            earlier.append(rows[:-1][passed], len(self.trace))
            later.append(rows[1:][passed], len(self.trace))
        return earlier.whole(), later.whole()

    def main_line(self, forms: NDArray[np.bool_]) -> tuple[str, int]:
        """Of these forms' lines, the one with most of the critical path, or else the most often issued."""
        issues = np.bincount(self.line_of_form[forms], self.issues[forms])
        ranked = [(self.on_path.get(self.lines[n], 0.0), issues[n], -n) for n in np.flatnonzero(issues)]
        return self.lines[-max(ranked)[2]]

    def about_copies(self, forms: NDArray[np.bool_], evidence: str) -> tuple[str, int, str]:
        """The main line of some copies, and the evidence with the names of their tensors."""
        numbers = np.unique(
            split_gm(self.trace.address[self.copy_rows[forms[self.trace.form[self.copy_rows]]]])[0]
        )
        names = [self.trace.tensors[number].name for number in numbers.tolist()]
        return *self.main_line(forms), f"{evidence} {Evidence.OF_TENSORS(tensors=joined(names))}"

    def about_calls(self, forms: NDArray[np.bool_], evidence: str) -> tuple[str, int, str]:
        """The main line of some vector calls, and the evidence with the buffers that it names there."""
        line = self.main_line(forms)
        views = self.trace.views[forms & (self.line_of_form == self.lines.index(line))][:, [DST, SRC0, SRC1]]
        starts = np.unique(views["start"][(views["memory"] == Memory.UB) & (views["nbytes"] > 0)])
        sites = [self.trace.sites[site] for site in np.unique(self.buffer_sites(starts)) if site >= 0]
        names = [site.name for site in sites if site.name]
        return *line, f"{evidence} {Evidence.ON_BUFFERS(queues=joined(names))}" if names else evidence

    def buffer_sites(self, addresses: NDArray[np.int64]) -> NDArray[np.int64]:
        """The site that made the buffer around each local address, or -1 if none did or several have."""
        found = np.full(len(addresses), -1)
        is_taken = np.zeros(len(addresses), bool)
        distinct = np.unique(self.trace.buffers[["site", "address", "bytes"]]).tolist()
        for site, start, nbytes in distinct:
            inside = (start <= addresses) & (addresses < start + nbytes)
            found[inside] = np.where(is_taken[inside], -1, site)
            is_taken |= inside
        return found

    def buffer_words(self, site: int) -> str:
        made = self.trace.sites[site]
        return made.name or Part.QUEUE(line=place(self.trace.sources, made.file, made.line))

    def line_words(self, file: str, line: int) -> str:
        """In English, as all advice is."""
        name = place(self.trace.sources, file, line)
        return Part.LINE(line=name) if name.isdigit() else name

    def gains(self, rule: str, time_us: float) -> bool:
        """Whether a rule's fix, after which the run takes `time_us`, is worth advising."""
        polish = rule in _RETILINGS and roofline(self.run).share > NEAR
        return time_us <= (1 - (LEAST_RETILING_GAIN if polish else LEAST_GAIN)) * self.run.time_us
