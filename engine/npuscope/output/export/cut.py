"""The cores and the stretch of time that an export covers."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.wording import numbered
from npuscope.record import Record
from npuscope.support.caches import cached_property
from npuscope.support.errors import InputError, shown
from npuscope.support.translation import tr

Cores = int | str | Iterable[int] | None
Window = tuple[float, float] | None

PIECE = 1 << 16
"""Rows that are in memory at once."""
_RANGE = re.compile(r"(\d{1,9})(?:[-–](\d{1,9}))?")


@dataclass(frozen=True, eq=False)
class Cut:
    """Holds each instruction of `cores` that waits or works during `window`."""

    run: Record
    cores: NDArray[np.int64]
    """In rising order."""
    window: Window

    @classmethod
    def of(cls, run: Record, cores: Cores = None, window: Any = None) -> Cut:
        """The cut that a user asks for, checked."""
        return cls(run, _cores(cores, run.trace.cores), _window(window, run.time_us))

    @property
    def is_whole(self) -> bool:
        return self.window is None and len(self.cores) == self.run.trace.cores

    @property
    def span(self) -> tuple[float, float]:
        return self.window or (0.0, self.run.time_us)

    @cached_property
    def live_cores(self) -> NDArray[np.int64]:
        """Those of the cores that run during the window."""
        timeline, cores = self.run.timeline, self.cores
        return cores[self.meets(timeline.core_start[cores], timeline.core_end[cores])]

    @cached_property
    def issues(self) -> NDArray[np.int64]:
        """How many of the instructions have each form."""
        trace = self.run.trace
        counts = np.zeros(len(trace.forms), np.int64)
        for rows in self.pieces():
            counts += np.bincount(trace.form[rows], minlength=len(counts))
        return counts

    def meets(self, start: Any, end: Any) -> NDArray[np.bool_]:
        """Which intervals reach into the window. What takes no time is inside from the window's start on."""
        if self.window is None:
            return np.ones(len(start), bool)
        low, high = self.window
        return np.asarray((start < high) & ((end > low) | (start >= low)))

    def holds(self, rows: NDArray[np.int64]) -> NDArray[np.bool_]:
        if self.window is None:
            return np.ones(len(rows), bool)
        return self.meets(self.run.timeline.ready[rows], self.run.timeline.end[rows])

    def pieces(self, cores: NDArray[np.int64] | None = None) -> Iterator[NDArray[np.int64]]:
        """The rows of the cut, or its rows on some `cores`, a piece at a time."""
        for rows in row_pieces(self.run.trace.first_row, self.live_cores if cores is None else cores):
            if len(kept := rows[self.holds(rows)]):
                yield kept

    def __str__(self) -> str:
        cores = tr("all cores") if len(self.cores) == self.run.trace.cores else numbered("core", self.cores)
        start, end = self.span
        return (
            cores
            if self.window is None
            else tr("{cores}, {start:.10g} to {end:.10g} µs", cores=cores, start=start, end=end)
        )


def row_pieces(first_row: NDArray[np.int64], cores: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
    """All rows of `cores`, in pieces of equal size however long or short the cores are."""
    ends = np.cumsum(first_row[cores + 1] - first_row[cores])
    skipped = first_row[cores + 1] - ends
    for first in range(0, int(ends[-1]) if len(ends) else 0, PIECE):
        places = np.arange(first, min(first + PIECE, ends[-1]))
        low, high = np.searchsorted(ends, places[[0, -1]], side="right")
        lengths = np.diff(np.minimum(ends[low : high + 1], places[-1] + 1), prepend=first)
        yield places + np.repeat(skipped[low : high + 1], lengths)


def _cores(given: Any, count: int) -> NDArray[np.int64]:
    if given is None:
        return np.arange(count)
    chosen = np.zeros(count, bool)
    try:
        for first, last in _ranges(given):
            if not 0 <= first <= last < count:
                missing = first if not 0 <= first < count else last
                raise InputError(
                    tr(
                        "There is no core {missing}: the run has {cores}.",
                        missing=missing,
                        cores=numbered("core", range(count)),
                    )
                )
            chosen[first : last + 1] = True
    except (TypeError, ValueError):
        raise InputError(
            tr("Give the cores as numbers, such as 3 or 0-7,12, not {given}.", given=shown(given))
        ) from None
    if not chosen.any():
        raise InputError(
            tr("Name at least one core: the run has {cores}.", cores=numbered("core", range(count)))
        )
    return np.flatnonzero(chosen)


def _ranges(given: Any) -> Iterator[tuple[int, int]]:
    if not isinstance(given, str):
        for core in [given] if isinstance(given, Integral) else given:
            if isinstance(core, bool):
                raise TypeError(core)
            yield operator.index(core), operator.index(core)
        return
    for part in re.findall(r"[^\s,;，、]+", re.sub(r" ?([-–]) ?", r"\1", " ".join(given.split()))):
        if not (ends := _RANGE.fullmatch(part)) or int(ends[1]) > int(ends[2] or ends[1]):
            raise ValueError(part)
        yield int(ends[1]), int(ends[2] or ends[1])


def _window(given: Any, time_us: float) -> Window:
    if given is None:
        return None
    try:
        start, end = given
        start, end = _time(0 if start is None else start), _time(math.inf if end is None else end)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            tr("Give the window as a start and an end in µs, not {given}.", given=shown(given))
        ) from None
    if start >= end:
        raise InputError(
            tr(
                "The window must end after it starts, and {start:g} to {end:g} µs does not.",
                start=start,
                end=end,
            )
        )
    if start >= time_us or end <= 0:
        raise InputError(
            tr(
                "The window {start:g} to {end:g} µs is outside the run, 0 to {time_us:g} µs.",
                start=start,
                end=end,
                time_us=time_us,
            )
        )
    return None if start <= 0 and end >= time_us else (max(start, 0.0), min(end, time_us))


def _time(given: Any) -> float:
    if isinstance(given, bool) or not isinstance(given, Real) or math.isnan(given):
        raise ValueError(given)
    return float(given)
