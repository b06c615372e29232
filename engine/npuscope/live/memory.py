"""What one core's UB holds over time, buffer by buffer."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.bins import bin_edges, halved
from npuscope.analysis.liveness import liveness
from npuscope.analysis.occupancy import occupancy
from npuscope.analysis.work import form_lines
from npuscope.charts.memory import strips_of
from npuscope.live.question import Question
from npuscope.record import Record, remember


class _Layout(NamedTuple):
    """What does not change with the window."""

    strips: list[dict[str, Any]]
    times: NDArray[np.float64]
    reserved: NDArray[np.int64]
    """Bytes before the first of `times`, and from each of them on."""


def unified_buffer(run: Record, asked: Question) -> dict[str, Any]:
    """`live` has the bytes of each of `strips` in each bin."""
    core = asked.core or 0
    layout = remember(run, "UB layout", lambda: _layout(run, core), core)
    followed = liveness(run.trace, run.timeline, core, asked.window, 2 * asked.bins)
    live = np.zeros((len(layout.strips), 2 * asked.bins))
    for row, strip in zip(live, layout.strips, strict=True):
        row[:] = followed.live[slice(*np.searchsorted(followed.edges, [strip["low"], strip["high"]]))].sum(
            axis=0
        )
    middles = bin_edges(asked.window, 2 * asked.bins)[1::2]
    return {
        "core": core,
        "strips": layout.strips,
        "live": halved(live).astype(np.float32),
        "reserved": layout.reserved[np.searchsorted(layout.times, middles, "right")].astype(np.float32),
    }


def _layout(run: Record, core: int) -> _Layout:
    occupied = occupancy(run.trace, run.timeline, core, bins=1)
    places = {place: number for number, place in enumerate(form_lines(run.trace)[0])}
    strips = [
        {
            "low": strip.low,
            "high": strip.high,
            "colour": strip.colour,
            "name": strip.name,
            "place": places.get(strip.site, -1),
            **dict(zip(("from", "to"), strip.reserved_us, strict=True)),
        }
        for strip in strips_of(occupied)
    ]
    times = np.append(occupied.reserved["time_us"], run.timeline.core_end[core])
    return _Layout(strips, times, np.r_[0, occupied.reserved["bytes"], 0].astype(np.int64))
