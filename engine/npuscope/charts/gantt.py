"""The Gantt chart: every pipe of every core above, and one core's instructions below, on one time axis."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from npuscope.analysis.bookmarks import rows_near
from npuscope.analysis.tiles import tile_map
from npuscope.analysis.wording import counted
from npuscope.analysis.work import core_rows
from npuscope.charts import gantt_marks, theme
from npuscope.charts.activity import Activity
from npuscope.charts.describe import Describer
from npuscope.charts.gantt_marks import BAR_HEIGHT, DIMMED, WAIT_HEIGHT, Mark
from npuscope.charts.selection import NOTHING, Selection
from npuscope.charts.theme import ACCENT, ALERT, MUTED, fade
from npuscope.machine.architecture import PIPE_SLOTS, PIPES, Pipe
from npuscope.record import Record

MOST_INSTRUCTIONS = 400
"""A lane with more than this in view is drawn in bins."""

_MOST_ARROWS = 150
_MOST_LANES = 64
_CHIP_BINS = 500
_CORE_BINS = 1000
_BAND_HEIGHT = 0.9
_CHIP_DOMAIN, _CORE_DOMAIN = (0.43, 1.0), (0.0, 0.355)
_LABEL_PIXELS = 82
_PALER = 0.76


def gantt(run: Record, picked: Selection = NOTHING, height: int = 620) -> go.Figure:
    """The selection's window and core, with its tile or line picked out. By default, the last core to end."""
    total_us = max(run.time_us, 1e-3)
    window = picked.span(total_us)
    core = core_in_focus(run, picked)
    forms = _picked_forms(run, picked)
    core_marks, detail = _core_marks(run, core, picked, forms, window)
    axis = theme.bare_axis(ticks="", tickfont={"size": 10, "color": MUTED})
    figure = theme.figure(
        height,
        # A margin that may grow makes plotly draw everything twice.
        margin={"l": _LABEL_PIXELS, "r": 14, "t": 26, "b": 44, "autoexpand": False},
        xaxis=theme.time_axis(window, total_us) | {"anchor": "y2"},
        yaxis=axis
        | {"domain": _CHIP_DOMAIN, "range": (max(PIPES) + _BAND_HEIGHT, 0), **_core_ticks(run.trace.cores)},
        yaxis2=axis
        | {
            "domain": _CORE_DOMAIN,
            "range": (PIPE_SLOTS - 0.5, -0.5),
            "showticklabels": False,
            "zeroline": False,
        },
        barmode="overlay",
        hovermode="closest",
        hoverdistance=3,
        dragmode="zoom",
        legend=theme.PLAIN_LEGEND | {"x": 1, "xanchor": "right", "font": {"size": 11}},
        annotations=_labels(run, core, picked, detail),
        shapes=_backdrop() + _pointers(core, run.trace.cores) + _tile_outline(run, picked),
    )
    chip_marks = _chip_marks(run, picked, forms, window)
    # plotly drops an axis that has no trace, so the key belongs to both.
    key = [entry | {"yaxis": "y2" if number else "y"} for number, entry in enumerate(_key())]
    return figure.add_traces([*chip_marks, *(mark | {"yaxis": "y2"} for mark in core_marks), *key])


def core_in_focus(run: Record, picked: Selection) -> int:
    """The picked core, or else the one that ends last and so sets the time."""
    return int(np.argmax(run.timeline.core_end)) if picked.core is None else picked.core


def _picked_forms(run: Record, picked: Selection) -> NDArray[np.bool_]:
    """The forms written on the picked line; all, if none is picked."""
    sites = [picked.has_line(site.file, site.line) for site in run.trace.sites]
    return np.array(sites, np.bool_)[run.trace.forms["site"]]


def _chip_marks(
    run: Record, picked: Selection, forms: NDArray[np.bool_], window: tuple[float, float]
) -> list[Mark]:
    cores = range(run.trace.cores)
    activity = Activity(run, window, _CHIP_BINS, cores, min(len(cores), _MOST_LANES), forms)
    dimmed = picked.line is not None
    bands = [gantt_marks.band(activity, pipe, int(pipe), _BAND_HEIGHT, dimmed, meta="core") for pipe in PIPES]
    return [mark for band in bands for mark in band]


def _core_marks(
    run: Record, core: int, picked: Selection, forms: NDArray[np.bool_], window: tuple[float, float]
) -> tuple[list[Mark], str]:
    """The marks of one core's lanes, and a few words on how much they show."""
    trace, timeline = run.trace, run.timeline
    span = core_rows(trace, core)
    near = rows_near(run, core, window)
    rows = near.start + np.flatnonzero(timeline.in_window(near, window, waits=True))
    pipe_of_row = trace.forms["pipe"].astype(np.int8)[trace.form[rows]]
    lanes = {pipe: rows[pipe_of_row == pipe] for pipe in PIPES}
    exact = {pipe: lane for pipe, lane in lanes.items() if len(lane) <= MOST_INSTRUCTIONS}

    marks: list[Mark] = []
    activity = Activity(run, window, _CORE_BINS, range(core, core + 1), 1, forms)
    for pipe in PIPES:
        # Issuing belongs to no bar, so the Scalar lane keeps a thin band under its instructions.
        if pipe not in exact or pipe is Pipe.SCALAR:
            height = WAIT_HEIGHT if pipe in exact else BAR_HEIGHT
            marks += gantt_marks.band(activity, pipe, pipe - height / 2, height, picked.line is not None)
    describer = Describer(run)
    drawn = np.concatenate([rows[:0], *exact.values()])
    for pipe, lane in exact.items():
        opacity = _opacity(run, lane, drawn, forms, picked.tile)
        marks += gantt_marks.instructions(run, describer, pipe, lane, opacity, window)
    held = _held_by_another_pipe(run, drawn, span, window)
    if 0 < len(held) <= _MOST_ARROWS:
        marks.append(gantt_marks.arrows(run, held))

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


def _core_ticks(cores: int) -> dict[str, Any]:
    """Each band is labelled with its first and last core, moved in so that neighbours do not touch."""
    shown = range(cores) if cores <= 4 else (0, cores - 1)
    positions = np.clip([core_position(core, cores) for core in shown], 0.06, _BAND_HEIGHT - 0.06)
    return {
        "tickvals": [pipe + position for pipe in PIPES for position in positions],
        "ticktext": [str(core) for _ in PIPES for core in shown],
    }


def _labels(run: Record, core: int, picked: Selection, detail: str) -> list[dict[str, Any]]:
    cores = run.trace.cores
    left = {"xref": "paper", "x": 0, "xanchor": "left", "xshift": -_LABEL_PIXELS, "showarrow": False}
    heading = left | {"yref": "paper", "yanchor": "bottom", "yshift": 3, "font": {"size": 13}}

    def aside(words: str) -> str:
        return f"  <span style='color:{MUTED};font-size:12px'>{words}</span>"

    why = "ends last · " if picked.core is None and cores > 1 else ""
    title = f"All {cores:,} cores" if cores > 1 else "The one core"
    lanes = "by pipe, with a lane for each core" if cores > 1 else "how busy each pipe is"
    labels = [
        heading | {"y": _CHIP_DOMAIN[1], "text": f"<b>{title}</b>{aside(lanes)}"},
        heading | {"y": _CORE_DOMAIN[1], "text": f"<b>Core {core}</b>{aside(why + detail)}"},
    ]
    for pipe in PIPES:
        name = f"<span style='color:{pipe.colour}'>■</span> {pipe.title}"
        labels += [
            left | {"yref": "y", "y": pipe + _BAND_HEIGHT / 2, "text": name},
            left | {"yref": "y2", "y": int(pipe), "text": name},
        ]
    return labels


def _backdrop() -> list[dict[str, Any]]:
    shade = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "layer": "below", "line": {"width": 0}}
    shade["fillcolor"] = fade(MUTED, 0.055)
    bands = [shade | {"yref": "y", "y0": int(pipe), "y1": pipe + _BAND_HEIGHT} for pipe in PIPES]
    return bands + [shade | {"yref": "y2", "y0": pipe - 0.44, "y1": pipe + 0.44} for pipe in PIPES]


def _pointers(core: int, cores: int) -> list[dict[str, Any]]:
    """A small triangle beside the core's lane in each band."""
    look = {"type": "path", "path": "M3,0L9,4L9,-4Z", "fillcolor": ACCENT, "line": {"width": 0}}
    place = {"xref": "paper", "xanchor": 1, "xsizemode": "pixel", "yref": "y", "ysizemode": "pixel"}
    return [look | place | {"yanchor": pipe + core_position(core, cores)} for pipe in PIPES]


def _tile_outline(run: Record, picked: Selection) -> list[dict[str, Any]]:
    if picked.core is None or picked.tile is None:
        return []
    rows = tile_map(run).rows(run.trace, picked.core, picked.tile)
    span = {"x0": run.timeline.start[rows].min(), "x1": run.timeline.end[rows].max()}
    look = {"line": {"color": ACCENT, "width": 1}, "fillcolor": fade(ACCENT, 0.07), "layer": "below"}
    return [{"type": "rect", "xref": "x", "yref": "y2", "y0": -0.5, "y1": PIPE_SLOTS - 0.5, **span, **look}]


def _key() -> list[Mark]:
    entries: dict[str, Mark] = {
        "Waiting": {"symbol": "square", "color": fade(MUTED, 0.4)},
        "Atomic wait": {"symbol": "square", "color": fade(ALERT, 0.6)},
        "Flag or barrier": {"symbol": "diamond", "color": MUTED, "size": 6},
        "What ended a wait": {"symbol": "triangle-down", "color": MUTED, "size": 7},
    }
    unseen = {"type": "scatter", "mode": "markers", "x": [None], "y": [None]}
    return [unseen | {"name": name, "marker": {"size": 9} | marker} for name, marker in entries.items()]
