"""What one core's memories hold over time, buffer by buffer."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.bins import bin_edges, halved
from npuscope.analysis.buffers import memories_of
from npuscope.analysis.liveness import liveness
from npuscope.analysis.occupancy import occupancy
from npuscope.analysis.work import form_lines
from npuscope.charts.memory import strips_of
from npuscope.live.question import Question
from npuscope.machine.architecture import Memory
from npuscope.record import Record, remember
from npuscope.support.translation import tr


class _Layout(NamedTuple):
    """What does not change with the window."""

    strips: list[dict[str, Any]]
    times: NDArray[np.float64]
    reserved: NDArray[np.int64]
    """Bytes before the first of `times`, and from each of them on."""


def holdings(run: Record, asked: Question) -> dict[str, Any]:
    """`live` has the bytes of each of `strips` in each bin, and `reserved` those of each of `memories`."""
    trace, core = run.trace, asked.core or 0
    memories = memories_of(trace, core)
    layouts = remember(run, "memory layouts", lambda: [_layout(run, core, each) for each in memories], core)
    middles, live = bin_edges(asked.window, 2 * asked.bins)[1::2], []
    for memory, layout in zip(memories, layouts, strict=True):
        followed = liveness(trace, run.timeline, core, asked.window, 2 * asked.bins, memory)
        spans = (np.searchsorted(followed.edges, [strip["low"], strip["high"]]) for strip in layout.strips)
        live += [followed.live[first:end].sum(axis=0) for first, end in spans]
    reserved = [each.reserved[np.searchsorted(each.times, middles, "right")] for each in layouts]
    return {
        "core": core,
        "memories": [{"title": tr(each.title), "bytes": trace.space.sizes[each]} for each in memories],
        "strips": [
            strip | {"memory": number} for number, each in enumerate(layouts) for strip in each.strips
        ],
        "live": halved(np.reshape(live, (-1, 2 * asked.bins))).astype(np.float32),
        "reserved": np.concatenate(reserved).astype(np.float32),
    }


def _layout(run: Record, core: int, memory: Memory) -> _Layout:
    occupied = occupancy(run.trace, run.timeline, core, bins=1, memory=memory)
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
