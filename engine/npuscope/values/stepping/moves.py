"""Where a step leads: to a row of the same core, or nowhere."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.tiles import TileMap
from npuscope.analysis.work import core_rows
from npuscope.machine.architecture import Pipe
from npuscope.machine.isa import OPS, Family, Op
from npuscope.machine.state import Unit
from npuscope.machine.trace import Trace
from npuscope.machine.views import SRC0
from npuscope.timing.timeline import Timeline

Test = Callable[[slice], NDArray[np.bool_]]
"""Which of some rows will do."""

_SYNCS = [op for op in OPS if op.family is Family.SYNC]
_LONGEST_LOOK = 1 << 17


class Moves:
    """The moves from `row`; `way` is 1 or -1. Without `flags`, they pass over flags and barriers."""

    def __init__(self, trace: Trace, tiles: TileMap, row: int, flags: bool) -> None:
        self._trace, self._tiles, self._row = trace, tiles, row
        self.rows = core_rows(trace, int(trace.core_of(row)))
        self._stops = ~np.isin(trace.forms["op"], _SYNCS) | flags

    def nearby(self, way: int, count: int) -> list[int]:
        """Up to `count` instructions, the nearest first."""
        return list(islice(self._onward(way, _having(self._trace, self._stops)), count))

    def instruction(self, way: int) -> int | None:
        return next(iter(self.nearby(way, 1)), None)

    def same_line(self, way: int) -> int | None:
        site = self._trace.site_of(self._row)
        return next(self._onward(way, self._on_line(site.file, site.line)), None)

    def to_line(self, file: str, line: int) -> int | None:
        """The line's next instruction, or if there is none its last."""
        test = self._on_line(file, line)
        return next(self._onward(1, test), next(self._onward(-1, test), None))

    def tile(self, way: int) -> int | None:
        """The first instruction of the next or the previous tile, which a prefetch may put earlier."""
        group, stops = self._tiles.group, _having(self._trace, self._stops)
        goal = group[self._row] + way
        if not 0 <= goal < len(self._tiles.core) or self._tiles.core[goal] != self._tiles.core[goal - way]:
            return None
        first = next(matching(self.rows, 1, lambda rows: group[rows] == goal), self.rows.stop)
        onward = slice(first, self.rows.stop)
        return next(matching(onward, 1, lambda rows: (group[rows] == goal) & stops(rows)), None)

    def _on_line(self, file: str, line: int) -> Test:
        """A line's flags count only if it has nothing else."""
        forms = forms_on_line(self._trace, file, line)
        return _having(self._trace, forms & self._stops if (forms & self._stops).any() else forms)

    def _onward(self, way: int, test: Test) -> Iterator[int]:
        rows = slice(self._row + 1, self.rows.stop) if way > 0 else slice(self.rows.start, self._row)
        return matching(rows, way, test)


def telling_row(
    trace: Trace,
    timeline: Timeline,
    tiles: TileMap,
    core: int | None = None,
    tile: int | None = None,
    place: tuple[str, int] | None = None,
    window: tuple[float, float] | None = None,
) -> int | None:
    """The first instruction that computes, or else moves data, within as much of a selection as has any."""
    rows, forms = core_rows(trace, core), trace.forms
    tests: list[Test] = []
    if place:
        tests.append(_having(trace, forms_on_line(trace, *place)))
    if core is not None and tile is not None:
        group = np.searchsorted(tiles.core, core) + tile
        tests.append(lambda rows: tiles.group[rows] == group)
    if window:
        tests.append(lambda rows: timeline.in_window(rows, window))
    computes = (forms["pipe"] == Pipe.VECTOR) & (trace.views["nbytes"][:, SRC0] > 0)
    computes |= forms["op"] == Op.MMAD
    works = forms["unit"] != Unit.NONE
    tests += [_having(trace, works), _having(trace, computes | (forms["unit"] == Unit.FUNCTION))]

    kept: list[Test] = []
    found = rows.start if rows.stop > rows.start else None
    for test in tests:
        row = next(matching(rows, 1, _all_of([*kept, test])), None)
        if row is not None:
            # What is picked may lie on any core, but a telling instruction is sought on that one alone.
            found, kept = row, [*kept, test]
            rows = slice(
                row, rows.stop if test not in tests[-2:] else core_rows(trace, trace.core_of(row)).stop
            )
    return found


def forms_on_line(trace: Trace, file: str, line: int) -> NDArray[np.bool_]:
    """A vector function is on the lines of its register operations too."""
    forms = trace.forms
    on_line = np.array([(site.file, site.line) == (file, line) for site in trace.sites], bool)[forms["site"]]
    if on_line[forms["unit"] > Unit.FUNCTION].any():
        bodies = np.array([on_line[body["form"]].any() for body in trace.bodies])
        functions = forms["unit"] == Unit.FUNCTION
        on_line[functions] |= bodies[forms["body"][functions]]
    return on_line


def matching(rows: slice, way: int, test: Test) -> Iterator[int]:
    """The `rows` that pass, from the first or from the last. It looks a little way, and then ever further."""
    first, end, length = rows.start, rows.stop, 256
    while first < end:
        piece = slice(first, min(first + length, end)) if way > 0 else slice(max(end - length, first), end)
        yield from map(int, piece.start + np.flatnonzero(test(piece))[::way])
        first, end = (piece.stop, end) if way > 0 else (first, piece.start)
        length = min(4 * length, _LONGEST_LOOK)


def _having(trace: Trace, chosen_forms: NDArray[Any]) -> Test:
    return lambda rows: chosen_forms.take(trace.form[rows])


def _all_of(tests: list[Test]) -> Test:
    return lambda rows: np.logical_and.reduce([test(rows) for test in tests])
