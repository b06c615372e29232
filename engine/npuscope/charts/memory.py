"""Occupancy of a core's memories, and DMA bandwidth over time."""

from __future__ import annotations

import itertools
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from npuscope.analysis.bandwidth import bandwidth
from npuscope.analysis.bins import bin_edges
from npuscope.analysis.buffers import reserved_bytes
from npuscope.analysis.cores import core_title
from npuscope.analysis.occupancy import NEVER_READ, NEVER_USED, NEVER_WRITTEN, Occupancy, occupancy
from npuscope.analysis.places import line_words
from npuscope.analysis.wording import format_bytes, format_rate
from npuscope.charts import theme
from npuscope.charts.selection import NOTHING, Selection
from npuscope.machine.architecture import Memory, Pipe
from npuscope.record import Record
from npuscope.support.translation import marked, tr

BINS = 600

_LEFT, _RIGHT = 112, 62
"""Margins, the same in every chart so that their time axes line up."""
_LABEL_LENGTH = 17
_LEAST_HEIGHT = 0.11
"""The share of the map that a small buffer is enlarged to."""
_MOST_STRIPS = 64
_NOTES = {
    NEVER_USED: marked("reserved, never used"),
    NEVER_READ: marked("written, never read"),
    NEVER_WRITTEN: marked("read, never written"),
}


class Strip(NamedTuple):
    """The addresses from `low` up to `high`, and the buffers that cover them."""

    low: int
    high: int
    buffers: list[dict[Any, Any]]
    """Rows of `Occupancy.buffers`."""
    colour: str
    """The buffers of one line share one."""

    @property
    def name(self) -> str:
        return ", ".join(dict.fromkeys(each["name"] for each in self.buffers))

    @property
    def site(self) -> Any:
        """The file and line of its first buffer."""
        return _site(self.buffers)

    @property
    def reserved_us(self) -> tuple[float, float]:
        """From when and until when."""
        first = min((each["start_us"] for each in self.buffers), default=0.0)
        return first, max((each["end_us"] for each in self.buffers), default=-1.0)


def shown_core(run: Record, picked: Selection = NOTHING, memory: Memory = Memory.UB) -> int:
    """The picked core, or else of those that reserve most, the last to finish."""
    if picked.core is not None:
        return picked.core
    is_other_kind = run.trace.mix.is_cube(np.arange(run.trace.cores)) == (memory is Memory.UB)
    # A tie goes to the first core, as on the timeline.
    return int(np.lexsort((-run.timeline.core_end, -reserved_bytes(run.trace, memory), is_other_kind))[0])


def occupancy_in_view(run: Record, picked: Selection = NOTHING, memory: Memory | None = None) -> Occupancy:
    core = shown_core(run, picked, memory or Memory.UB)
    return occupancy(run.trace, run.timeline, core, picked.span(run.time_us), BINS, memory)


def time_figure(run: Record, window: tuple[float, float], height: int, titled: bool = True) -> go.Figure:
    """An empty figure whose time axis lines up with the others' on the page."""
    axis = theme.time_axis(window, run.time_us) | ({} if titled else {"title": None, "ticksuffix": " µs"})
    margin = {"l": _LEFT, "r": _RIGHT, "t": 26, "b": 8}
    return theme.figure(height, xaxis=axis, yaxis={"automargin": False, "fixedrange": True}, margin=margin)


def ub_map(run: Record, picked: Selection = NOTHING, occupied: Occupancy | None = None) -> go.Figure:
    """One core's named buffers, address against time: pale while reserved, solid while holding live data.

    Small buffers are enlarged, so the address axis is linear only within each. `occupied` saves computing
    `occupancy_in_view` again.
    """
    occupied = occupied or occupancy_in_view(run, picked)
    strips = strips_of(occupied)
    figure = time_figure(run, picked.span(run.time_us), min(230 + 12 * max(len(strips) - 6, 0), 620), False)
    if not strips:
        return figure
    sizes = np.array([strip.high - strip.low for strip in strips])
    heights = np.maximum(sizes / sizes.sum(), min(_LEAST_HEIGHT, 0.8 / len(strips)))
    tops = np.cumsum([0, *heights]) / heights.sum()

    notes = []
    for strip, top, bottom in zip(strips, tops, tops[1:], strict=False):
        figure.add_trace(_strip_heatmap(run, occupied, strip, top + 0.004, bottom - 0.004))
        if len(uses := {each["use"] for each in strip.buffers}) == 1 and (note := _NOTES.get(uses.pop())):
            notes.append(
                {"text": tr(note), "x": 0.5, "xref": "paper", "y": (top + bottom) / 2, "showarrow": False}
            )
    axis = {"range": (1, 0), "showgrid": False, "fixedrange": True, "automargin": False}
    # Plotly draws an axis only if a trace uses it.
    figure.add_scatter(x=[None], y=[None], yaxis="y2", showlegend=False)
    return figure.update_layout(
        margin={"t": 14},
        annotations=notes,
        xaxis={"showgrid": False},
        yaxis=axis | {"tickvals": (tops[:-1] + tops[1:]) / 2, "ticktext": [*map(_label, strips)]},
        yaxis2=axis
        | {
            "overlaying": "y",
            "side": "right",
            "tickvals": tops,
            "ticktext": [f"0x{address:X}" for address in (*(strip.low for strip in strips), strips[-1].high)],
            "tickfont": {"size": 10, "color": theme.MUTED},
        },
    )


def ub_curve(run: Record, picked: Selection = NOTHING, occupied: Occupancy | None = None) -> go.Figure:
    """One core's bytes reserved and bytes holding live data, against the memory's capacity."""
    occupied = occupied or occupancy_in_view(run, picked)
    figure = time_figure(run, picked.span(run.time_us), 170, titled=False)
    reserved, capacity = occupied.reserved, run.trace.space.sizes[occupied.memory]
    steps = np.r_[0, reserved["time_us"], run.time_us]
    # Repeating the level at each bin lets the hover find it anywhere.
    times = np.union1d(steps if len(steps) < BINS else [], occupied.times)
    levels = np.r_[0, reserved["bytes"], 0][np.searchsorted(steps, times, side="right") - 1]
    hover = "%{y:,.2f} KiB"
    figure.add_trace(_area(tr("Reserved"), times, levels / 1024, theme.MUTED, 0.14, hover))
    figure.add_trace(
        _area(tr("Live"), occupied.times, occupied.live.sum(axis=0) / 1024, theme.ACCENT, 0.55, hover)
    )
    _add_limit(figure, capacity / 1024, tr("Capacity"))
    top = max(capacity, levels.max()) / 1024
    return figure.update_layout(
        hovermode="x unified",
        yaxis={"range": (0, 1.06 * top), "ticksuffix": " KiB", "tickvals": np.arange(5) * capacity / 4096},
    )


def dma_bandwidth(run: Record, picked: Selection = NOTHING) -> go.Figure:
    """Bytes in and out of all cores, stacked, against the chip's peak. A picked core is drawn as a line."""
    window, chip = picked.span(run.time_us), run.chip
    figure = time_figure(run, window, 230)
    times, rates = bin_edges(window, BINS), bandwidth(run.trace, run.timeline, window, BINS)
    hover = "%{y:,.1f} GB/s"
    out = Pipe.MTE3 if run.trace.mix.vectors else Pipe.FIX
    stores = "Out" if run.trace.mix.size > 1 else f"Out ({out.title})"
    for name, rate, pipe in [("In (MTE2)", rates[0], Pipe.MTE2), (stores, rates[1], out)]:
        area = _area(name, times, rate, pipe.colour, 0.6, hover)
        figure.add_trace(area.update(stackgroup="all", fill=None, line={"width": 0}))
    if picked.core is not None:
        own = bandwidth(run.trace, run.timeline, window, BINS, picked.core).sum(axis=0)
        figure.add_trace(_area(core_title(run.trace, picked.core), times, own, theme.ACCENT, 0, hover))
    _add_limit(figure, chip.hbm_gb_s, tr("HBM peak<br>{rate}", rate=format_rate(chip.hbm_gb_s * 1000, 1)))
    top = max(chip.hbm_gb_s, rates.sum(axis=0).max())
    use, l2 = ("read", chip.l2_gb_s) if rates[0].sum() >= rates[1].sum() else ("write", chip.l2_write_gb_s)
    if top > 0.75 * l2 > chip.hbm_gb_s:
        top = max(top, l2)
        _add_limit(figure, l2, f"L2 {use}<br>{format_rate(l2 * 1000, 1)}", theme.MUTED)
    return figure.update_layout(
        hovermode="x unified",
        legend={"traceorder": "normal"},
        yaxis={"range": (0, 1.08 * top), "ticksuffix": " GB/s", "tickformat": ",.0f", "nticks": 6},
    )


def strips_of(occupied: Occupancy) -> list[Strip]:
    """The memory up to the highest address in use, cut at the edges of the buffers."""
    buffers = occupied.buffers
    low, high = buffers["address"].to_numpy(), (buffers["address"] + buffers["bytes"]).to_numpy()
    top = occupied.addresses[1:][occupied.live.any(axis=1)].max(initial=high.max(initial=0))
    # Bands are whole blocks, and a tensor at a fixed address need not be.
    edges = np.unique(occupied.addresses[np.searchsorted(occupied.addresses, [0, *low, *high, top])])
    edges = np.union1d(edges[:: -(-len(edges) // (_MOST_STRIPS + 1))], edges[-1:])
    rows = buffers.to_dict("records")
    # The Cube's memories are seen together, so each starts at another colour.
    first = max(occupied.memory - Memory.L1, 0) + 2 * (occupied.memory > Memory.L1)
    colours = dict(
        zip(
            dict.fromkeys(_site([each]) for each in rows),
            itertools.islice(itertools.cycle(theme.CATEGORIES), first, None),
            strict=False,
        )
    )
    strips = []
    for start, end in itertools.pairwise(edges.tolist()):
        own = [rows[each] for each in np.flatnonzero((low < end) & (high > start))]
        strips.append(Strip(start, end, own, colours.get(_site(own), theme.MUTED)))
    return strips


def _site(buffers: list[dict[Any, Any]]) -> Any:
    return (buffers[0]["file"], buffers[0]["line"]) if buffers else ()


def _label(strip: Strip) -> str:
    names = strip.name
    if len(names) > _LABEL_LENGTH:
        names = f"{names[: _LABEL_LENGTH - 5]}…{names[-4:]}"
    return theme.escape(names)


def _strip_heatmap(run: Record, occupied: Occupancy, strip: Strip, top: float, bottom: float) -> go.Heatmap:
    first, end = np.searchsorted(occupied.addresses, [strip.low, strip.high])
    addresses, times, buffers = occupied.addresses[first : end + 1], occupied.times, strip.buffers
    live = occupied.live[first:end] / np.diff(addresses)[:, None]
    reserved = (times[1:] > strip.reserved_us[0]) & (times[:-1] < strip.reserved_us[1])
    titles = [
        tr(
            "<b>{name}</b>, {size} at 0x{address:X}, {line}",
            name=theme.escape(each["name"]),
            size=format_bytes(each["bytes"]),
            address=each["address"],
            line=theme.escape(line_words(run.trace.sources, each["file"], each["line"])),
        )
        for each in buffers[:4]
    ]
    about = "<br>".join(titles) or tr("No buffer, from 0x{low:X}", low=strip.low)
    return go.Heatmap(
        x=times,
        y=np.interp(addresses, (strip.low, strip.high), (top, bottom)),
        z=np.where(reserved | (live > 0), live, np.nan).astype(np.float32),
        zmin=0,
        zmax=1,
        colorscale=theme.ramp(strip.colour, 0.14),
        showscale=False,
        hoverongaps=False,
        hovertemplate=f"{about}<br>At %{{x}}: %{{z:.0%}} live<extra></extra>",
        meta=list(strip.site),
    )


def _area(name: str, times: Any, values: Any, colour: str, opacity: float, hover: str) -> go.Scatter:
    """A curve of steps. Where `times` are the edges of bins, the last value holds to the last edge."""
    return go.Scatter(
        name=name,
        x=times,
        y=np.pad(values, (0, len(times) - len(values)), "edge").astype(np.float32),
        mode="lines",
        line={"shape": "hv", "width": 1, "color": colour},
        fill="tozeroy" if opacity else None,
        fillcolor=theme.fade(colour, opacity),
        hovertemplate=hover,
    )


def _add_limit(figure: go.Figure, level: float, label: str, colour: str = theme.ALERT) -> None:
    line = {"color": colour, "width": 1, "dash": "dash"}
    figure.add_shape(type="line", xref="paper", x0=0, x1=1, y0=level, y1=level, line=line)
    place = {"x": 1, "xref": "paper", "xanchor": "left", "y": level, "align": "left"}
    figure.add_annotation(text=label, showarrow=False, font={"color": colour, "size": 11}, **place)
