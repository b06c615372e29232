"""The Gantt chart: every pipe of every core above, and one core's instructions below, on one time axis."""

from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from npuscope.analysis.bookmarks import rows_near
from npuscope.analysis.cores import CoreGroup, core_groups, core_label, core_title, pipes_of
from npuscope.analysis.tiles import tile_map
from npuscope.analysis.wording import counted
from npuscope.analysis.work import core_rows
from npuscope.charts import gantt_marks, theme
from npuscope.charts.activity import Activity
from npuscope.charts.describe import Describer
from npuscope.charts.gantt_marks import BAR_HEIGHT, DIMMED, WAIT_HEIGHT, Mark
from npuscope.charts.selection import NOTHING, Selection
from npuscope.charts.theme import ACCENT, ALERT, MUTED, fade
from npuscope.machine.architecture import Pipe
from npuscope.machine.trace import Trace
from npuscope.record import Record

MOST_INSTRUCTIONS = 400
"""A lane with more than this in view is drawn in bins."""

_MOST_ARROWS = 150
_MOST_LANES = 64
_CHIP_BINS = 500
_CORE_BINS = 1000
_BAND_HEIGHT = 0.9
_HEADING = 0.55
"""Of a band: the room for the heading of a second kind of core."""
_CHIP_DOMAIN, _CORE_DOMAIN = (0.43, 1.0), (0.0, 0.355)
_MIXED_DOMAINS = (0.33, 1.0), (0.0, 0.275)
_MIXED_PIXELS = 200
_LABEL_PIXELS = 82
_PALER = 0.76


class _Band(NamedTuple):
    """One pipe of all the cores of a kind."""

    group: CoreGroup
    pipe: Pipe
    top: float


def gantt(run: Record, picked: Selection = NOTHING, height: int = 620) -> go.Figure:
    """The selection's window and core, with its tile or line picked out. By default, the last core to end."""
    total_us = max(run.time_us, 1e-3)
    window = picked.span(total_us)
    core = core_in_focus(run, picked)
    forms = _picked_forms(run, picked)
    bands, pipes, is_mixed = _bands(run), pipes_of(run, core), len(core_groups(run)) > 1
    chip_domain, core_domain = _MIXED_DOMAINS if is_mixed else (_CHIP_DOMAIN, _CORE_DOMAIN)
    core_marks, detail = _core_marks(run, core, picked, forms, window)
    axis = theme.bare_axis(ticks="", tickfont={"size": 10, "color": MUTED})
    figure = theme.figure(
        height + _MIXED_PIXELS * is_mixed,
        # A margin that may grow makes plotly draw everything twice.
        margin={"l": _LABEL_PIXELS, "r": 14, "t": 26, "b": 44, "autoexpand": False},
        xaxis=theme.time_axis(window, total_us) | {"anchor": "y2"},
        yaxis=axis
        | {
            "domain": chip_domain,
            "range": (bands[-1].top + _BAND_HEIGHT, 0),
            **_core_ticks(run.trace, bands),
        },
        yaxis2=axis
        | {
            "domain": core_domain,
            "range": (len(pipes) - 0.5, -0.5),
            "showticklabels": False,
            "zeroline": False,
        },
        barmode="overlay",
        hovermode="closest",
        hoverdistance=3,
        dragmode="zoom",
        legend=theme.PLAIN_LEGEND | {"x": 1, "xanchor": "right", "font": {"size": 11}},
        annotations=_labels(run, bands, core, picked, detail, core_domain[1]),
        shapes=_backdrop(bands, len(pipes)) + _pointers(bands, core) + _tile_outline(run, picked),
    )
    chip_marks = _chip_marks(run, bands, picked, forms, window)
    # plotly drops an axis that has no trace, so the key belongs to both.
    key = [entry | {"yaxis": "y2" if number else "y"} for number, entry in enumerate(_key(run.trace))]
    return figure.add_traces([*chip_marks, *(mark | {"yaxis": "y2"} for mark in core_marks), *key])


def core_in_focus(run: Record, picked: Selection) -> int:
    """The picked core, or else the one that ends last and so sets the time."""
    return int(np.argmax(run.timeline.core_end)) if picked.core is None else picked.core


def _bands(run: Record) -> list[_Band]:
    bands: list[_Band] = []
    for number, group in enumerate(core_groups(run)):
        first = len(bands) + number * _HEADING
        bands += [_Band(group, pipe, first + lane) for lane, pipe in enumerate(group.pipes)]
    return bands


def _picked_forms(run: Record, picked: Selection) -> NDArray[np.bool_]:
    """The forms written on the picked line; all, if none is picked."""
    sites = [picked.has_line(site.file, site.line) for site in run.trace.sites]
    return np.array(sites, np.bool_)[run.trace.forms["site"]]


def _chip_marks(
    run: Record, bands: list[_Band], picked: Selection, forms: NDArray[np.bool_], window: tuple[float, float]
) -> list[Mark]:
    marks, dimmed = [], picked.line is not None
    for group in core_groups(run):
        activity = Activity(run, window, _CHIP_BINS, group.cores, min(len(group.cores), _MOST_LANES), forms)
        for _, pipe, top in (band for band in bands if band.group is group):
            marks += gantt_marks.band(run.trace, activity, pipe, top, _BAND_HEIGHT, dimmed, meta="core")
    return marks


def _core_marks(
    run: Record, core: int, picked: Selection, forms: NDArray[np.bool_], window: tuple[float, float]
) -> tuple[list[Mark], str]:
    """The marks of one core's lanes, and a few words on how much they show."""
    trace, timeline = run.trace, run.timeline
    span = core_rows(trace, core)
    near = rows_near(run, core, window)
    rows = near.start + np.flatnonzero(timeline.in_window(near, window, waits=True))
    pipe_of_row = trace.forms["pipe"].astype(np.int8)[trace.form[rows]]
    pipes = pipes_of(run, core)
    lanes = {pipe: rows[pipe_of_row == pipe] for pipe in pipes}
    exact = {pipe: lane for pipe, lane in lanes.items() if len(lane) <= MOST_INSTRUCTIONS}

    marks: list[Mark] = []
    activity = Activity(run, window, _CORE_BINS, range(core, core + 1), 1, forms)
    for place, pipe in enumerate(pipes):
        # Issuing belongs to no bar, so the Scalar lane keeps a thin band under its instructions.
        if pipe not in exact or pipe is Pipe.SCALAR:
            height = WAIT_HEIGHT if pipe in exact else BAR_HEIGHT
            marks += gantt_marks.band(
                trace, activity, pipe, place - height / 2, height, picked.line is not None
            )
    describer = Describer(run)
    drawn = np.concatenate([rows[:0], *exact.values()])
    for pipe, lane in exact.items():
        opacity = _opacity(run, lane, drawn, forms, picked.tile)
        marks += gantt_marks.instructions(run, describer, pipe, pipes.index(pipe), lane, opacity, window)
    held = _held_by_another_pipe(run, drawn, span, window)
    if 0 < len(held) <= _MOST_ARROWS:
        marks.append(gantt_marks.arrows(run, held, pipes))

    detail = f"{counted(len(rows), 'instruction')} in view"
    return marks, detail if len(exact) == len(lanes) else f"{detail}; drag to see each one"


def _opacity(
    run: Record, rows: NDArray[np.int64], drawn: NDArray[np.int64], forms: NDArray[np.bool_], tile: int | None
) -> NDArray[np.float64]:
    """What is not picked is dimmed. Every other tile is paler, which shows how far one pipe is ahead."""
    tiles, group = tile_map(run).tile, tile_map(run).group
    first = tiles[group[drawn]].min() if tile is None and len(drawn) else tile or 0
    own = tiles[group[rows]]
    picked = forms[run.trace.form[rows]] & ((own == tile) | (tile is None))
    return np.where(picked, np.where((own - first) % 2, _PALER, 1.0), DIMMED)


def _held_by_another_pipe(
    run: Record, rows: NDArray[np.int64], core: slice, window: tuple[float, float]
) -> NDArray[np.int64]:
    trace, timeline = run.trace, run.timeline
    start, blamed = timeline.start[rows], timeline.blame[rows]
    waited = (start > timeline.ready[rows]) & (start >= window[0]) & (start <= window[1])
    rows = rows[waited & (blamed >= core.start) & (blamed < core.stop)]
    pipes = trace.forms["pipe"]
    return rows[pipes[trace.form[rows]] != pipes[trace.form[timeline.blame[rows]]]]


def core_position(core: Any, cores: int) -> Any:
    """How far down a band a core's lane is. `core` may be an array."""
    return (core + 0.5) / cores * _BAND_HEIGHT


def _core_ticks(trace: Trace, bands: list[_Band]) -> dict[str, Any]:
    """Each band is labelled with its first and last core, moved in so that neighbours do not touch."""
    ticks = {}
    for group, _, top in bands:
        count, margin = len(group.cores), 0.06 if trace.mix.size == 1 else 0.1
        for lane in range(count) if count <= 4 else (0, count - 1):
            position = np.clip(core_position(lane, count), margin, _BAND_HEIGHT - margin)
            ticks[top + position] = core_label(trace, group.cores[lane])
    return {"tickvals": list(ticks), "ticktext": list(ticks.values())}


def _labels(
    run: Record, bands: list[_Band], core: int, picked: Selection, detail: str, core_top: float
) -> list[dict[str, Any]]:
    trace = run.trace
    left = {"xref": "paper", "x": 0, "xanchor": "left", "xshift": -_LABEL_PIXELS, "showarrow": False}

    def heading(title: str, aside: str, **place: Any) -> dict[str, Any]:
        text = f"<b>{title}</b>  <span style='color:{MUTED};font-size:12px'>{aside}</span>"
        return left | {"yanchor": "bottom", "yshift": 3, "font": {"size": 13}, "text": text, **place}

    def name(pipe: Pipe, axis: str, y: float) -> dict[str, Any]:
        return left | {
            "yref": axis,
            "y": y,
            "text": f"<span style='color:{pipe.colour}'>■</span> {pipe.title}",
        }

    labels = []
    for group, _, top in (band for band in bands if band.pipe is Pipe.SCALAR):
        count, noun = len(group.cores), ("Cube " if group.is_cube else "vector ") * trace.mix.cubes + "core"
        title = f"All {count:,} {noun}s" if count > 1 else f"The one {noun}"
        lanes = "by pipe, with a lane for each core" if count > 1 else "how busy each pipe is"
        labels.append(
            heading(title, lanes, **({"yref": "y", "y": top} if top else {"yref": "paper", "y": 1}))
        )
    why = "ends last · " if picked.core is None and trace.cores > 1 else ""
    title = core_title(trace, core) if trace.mix.cubes else f"Core {core}"
    labels.append(heading(title, why + detail, yref="paper", y=core_top))
    labels += [name(pipe, "y", top + _BAND_HEIGHT / 2) for _, pipe, top in bands]
    return labels + [name(pipe, "y2", lane) for lane, pipe in enumerate(pipes_of(run, core))]


def _backdrop(bands: list[_Band], lanes: int) -> list[dict[str, Any]]:
    shade = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "layer": "below", "line": {"width": 0}}
    shade["fillcolor"] = fade(MUTED, 0.055)
    above = [shade | {"yref": "y", "y0": band.top, "y1": band.top + _BAND_HEIGHT} for band in bands]
    return above + [shade | {"yref": "y2", "y0": lane - 0.44, "y1": lane + 0.44} for lane in range(lanes)]


def _pointers(bands: list[_Band], core: int) -> list[dict[str, Any]]:
    """A small triangle beside the core's lane in each band of its kind."""
    look = {"type": "path", "path": "M3,0L9,4L9,-4Z", "fillcolor": ACCENT, "line": {"width": 0}}
    place = {"xref": "paper", "xanchor": 1, "xsizemode": "pixel", "yref": "y", "ysizemode": "pixel"}
    return [
        look | place | {"yanchor": top + core_position(np.searchsorted(group.cores, core), len(group.cores))}
        for group, _, top in bands
        if core in group.cores
    ]


def _tile_outline(run: Record, picked: Selection) -> list[dict[str, Any]]:
    if picked.core is None or picked.tile is None:
        return []
    rows = tile_map(run).rows(run.trace, picked.core, picked.tile)
    span = {"x0": run.timeline.start[rows].min(), "x1": run.timeline.end[rows].max()}
    look = {"line": {"color": ACCENT, "width": 1}, "fillcolor": fade(ACCENT, 0.07), "layer": "below"}
    lanes = {"y0": -0.5, "y1": len(pipes_of(run, picked.core)) - 0.5}
    return [{"type": "rect", "xref": "x", "yref": "y2", **lanes, **span, **look}]


def _key(trace: Trace) -> list[Mark]:
    entries: dict[str, Mark] = {
        "Waiting": {"symbol": "square", "color": fade(MUTED, 0.4)},
        "Atomic wait": {"symbol": "square", "color": fade(ALERT, 0.6)},
        "Flag or barrier": {"symbol": "diamond", "color": MUTED, "size": 6},
        "What ended a wait": {"symbol": "triangle-down", "color": MUTED, "size": 7},
    }
    if trace.mix.size > 1:
        entries["Waiting"]["color"] = fade(MUTED, 0.25)
        entries = {"Cross-core wait": {"symbol": "square", "color": gantt_marks.CROSS_WAIT}} | entries
    unseen = {"type": "scatter", "mode": "markers", "x": [None], "y": [None]}
    return [unseen | {"name": name, "marker": {"size": 9} | marker} for name, marker in entries.items()]
