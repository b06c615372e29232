"""The table by which the runtime adds up scalar work. scalar_work.h is the other half.

A state is the points of the optimised code at which a core may be, and is known by its first row.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from npuscope.frontends.scalar_work import END, NONE, Point, Work, reached

_State = tuple[Point, ...]
_LAST = (-1, 0, 0, 0)
_MOST_POINTS = 16
"""In a state. Markers seldom leave any doubt, and this bounds the states where they do."""


def table_of(starts: Sequence[Point], markers: int) -> bytes:
    """Rows of a marker, the state that it leads to, and the integer and floating-point work on the way.

    Row `n` is for the marker `n` where no state expects it: at the top of a function that is not inlined.
    """
    points = reached(starts)
    unexpected = {point.marker: ((point,), point.work) for point in reversed(points)} | _moves(starts)
    unexpected.pop(END, None)
    moves: dict[_State, dict[int, tuple[_State, Work]]] = {}
    first_row: dict[_State, int] = {}
    waiting, size = [state for state, _ in unexpected.values()], markers + 1
    while waiting:
        if (state := waiting.pop()) not in moves:
            is_crowded = len(moves) > _MOST_POINTS * len(points)
            moves[state] = _moves(state[:1] if is_crowded else state)
            first_row[state], size = size, size + len(moves[state]) + 1
            waiting += [following for following, _ in moves[state].values()]
    table = np.full((size, len(_LAST)), _LAST, np.int32)
    for marker, (state, work) in unexpected.items():
        table[marker] = marker, first_row[state], *work
    for state, row in first_row.items():
        for offset, (marker, (following, work)) in enumerate(moves[state].items()):
            table[row + offset] = marker, first_row[following], *work
    return table.tobytes()


def _moves(state: Iterable[Point]) -> dict[int, tuple[_State, Work]]:
    ways = defaultdict[int, dict[Point, Work]](dict)
    for point in state:
        for following, work in point.onward.items():
            ways[following.marker].setdefault(following, work.plus(following.work))
    return {
        marker: (tuple(each)[:_MOST_POINTS], max(each.values(), key=sum, default=NONE))
        for marker, each in ways.items()
    }
