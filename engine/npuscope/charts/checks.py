"""The instructions of a finding among their neighbours in time, and wrong elements by core and tile."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from npuscope.analysis.bookmarks import rows_near
from npuscope.analysis.cores import core_title, group_of
from npuscope.analysis.places import line_words
from npuscope.analysis.tiles import tile_map
from npuscope.charts import gantt_marks, theme
from npuscope.charts.describe import Describer
from npuscope.charts.theme import ALERT, MUTED, escape, fade
from npuscope.machine.isa import OPS
from npuscope.record import Record
from npuscope.support.translation import tr

_MOST_IN_LANE = 60
_HOLDS_LABEL = 0.07
"""The share of the window from which a bar shows its own name."""
_NEIGHBOUR = 0.5
"""The opacity of the instructions that are not the finding's."""
_LANE_PIXELS = 35
_LABEL_PIXELS = 17
_TOP = -0.6
"""Of a core's axis."""
_NARROWEST_US = 0.05
_MOST_TICKS = 10
_MOST_CELLS = (64, 200)
"""Of the map of wrong elements: rows of cores and columns of tiles."""


def window_around(run: Record, rows: list[int]) -> tuple[float, float]:
    """A stretch of time that shows these rows, with a margin."""
    start, end = float(run.timeline.start[rows].min()), float(run.timeline.end[rows].max())
    margin = max(end - start, _NARROWEST_US) * 0.4
    return max(start - margin, 0), min(end + margin, max(run.time_us, _NARROWEST_US))


def spot(run: Record, rows: list[int]) -> go.Figure:
    """One or two rows, outlined, in the pipes of their cores."""
    trace, timeline, window = run.trace, run.timeline, window_around(run, rows)
    cores = sorted({int(trace.core_of(row)) for row in rows})
    describer, marks, shapes, axes = Describer(run), [], [], {}
    lanes = [len(group_of(run, core).pipes) for core in cores]
    labels: list[dict[str, Any]] = []
    for number, core in enumerate(cores):
        axis, span = f"y{number + 1}".removesuffix("1"), rows_near(run, core, window)
        pipes = group_of(run, core).pipes
        top, share = 1 - sum(lanes[:number]) / sum(lanes), len(pipes) / sum(lanes)
        axes[axis.replace("y", "yaxis")] = theme.bare_axis(
            core_title(trace, core),
            domain=(top - share + 0.03 * (top > share), top - 0.03 * (number > 0)),
            range=(len(pipes) - 0.5, _TOP),
            tickvals=list(range(len(pipes))),
            ticktext=[f"{pipe.title} <span style='color:{pipe.colour}'>■</span>" for pipe in pipes],
        )
        near = span.start + np.flatnonzero(timeline.in_window(span, window, waits=True))
        if len(timeline.stuck):
            # What never ran sits at the core's end.
            near = near[(timeline.start[near] < timeline.core_end[core]) | np.isin(near, rows)]
        for lane, pipe in enumerate(pipes):
            own = near[trace.forms["pipe"][trace.form[near]] == pipe]
            distance = np.abs(own[:, None] - np.array(rows)).min(axis=1)
            own = np.sort(own[np.argsort(distance)[:_MOST_IN_LANE]])
            opacity = np.where(np.isin(own, rows), 1.0, _NEIGHBOUR)
            drawn = gantt_marks.instructions(run, describer, pipe, lane, own, opacity, window)
            marks += [mark | {"yaxis": axis} for mark in drawn]
            shapes.append(
                _box(axis, lane, 0.44, xref="paper", x0=0, x1=1, fillcolor=fade(MUTED, 0.055), layer="below")
            )
        for row in (row for row in rows if span.start <= row < span.stop):
            shapes.append(outline := _outline(run, row, axis, window))
            if outline["x1"] - outline["x0"] < _HOLDS_LABEL * (window[1] - window[0]):
                above = sum(label["yref"] == axis for label in labels)
                labels.append(_label(run, row, outline, window) | {"yshift": _LABEL_PIXELS * above})
                shapes.append(_leader(outline))
    headroom = _LABEL_PIXELS * sum(label["yref"] == "y" for label in labels)
    figure = theme.figure(
        50 + headroom + _LANE_PIXELS * sum(lanes),
        margin={"l": 8, "r": 8, "t": 4 + headroom, "b": 46},
        xaxis=theme.time_axis(window, max(run.time_us, window[1])) | {"anchor": axis, "fixedrange": True},
        barmode="overlay",
        hovermode="closest",
        shapes=shapes,
        annotations=labels,
        **axes,
    )
    return figure.add_traces(marks)


def _box(axis: str, lane: int, half_height: float, **look: Any) -> dict[str, Any]:
    span = {"y0": lane - half_height, "y1": lane + half_height}
    return {"type": "rect", "yref": axis, "line": {"width": 0}} | span | look


def _outline(run: Record, row: int, axis: str, window: tuple[float, float]) -> dict[str, Any]:
    lane = group_of(run, run.trace.core_of(row)).pipes.index(run.trace.forms["pipe"][run.trace.form[row]])
    gap = (window[1] - window[0]) / 250
    start, end = run.timeline.start[row] - gap, run.timeline.end[row] + gap
    return _box(axis, lane, 0.4, x0=start, x1=end, line={"color": ALERT, "width": 2})


def _leader(outline: dict[str, Any]) -> dict[str, Any]:
    x, line = (outline["x0"] + outline["x1"]) / 2, {"color": ALERT, "width": 1, "dash": "dot"}
    return outline | {"type": "line", "x0": x, "x1": x, "y0": _TOP, "y1": outline["y0"], "line": line}


def _label(run: Record, row: int, outline: dict[str, Any], window: tuple[float, float]) -> dict[str, Any]:
    """For a bar that is too short to hold its own name. Above the lanes, it covers no other bar."""
    op, site = OPS[run.trace.forms["op"][run.trace.form[row]]], run.trace.site_of(row)
    return {
        "x": (outline["x0"] + outline["x1"]) / 2,
        "xanchor": "left" if outline["x0"] < sum(window) / 2 else "right",
        "y": _TOP,
        "yanchor": "bottom",
        "yref": outline["yref"],
        "text": escape(f"{op.label} · {line_words(run.trace.sources, site.file, site.line)}"),
        "showarrow": False,
        "font": {"size": 12, "color": ALERT, "weight": 600},
        "borderpad": 0,
    }


def wrong_elements(run: Record, groups: pd.DataFrame) -> go.Figure:
    """Every tile of every core, coloured by its wrong elements. `groups` are rows of `Run.mismatches`."""
    tiles, placed = tile_map(run), groups.dropna(subset="core")
    counts = run.trace.cores, max(int(tiles.tile.max(initial=0)) + 1, 1)
    steps = [-(-count // most) for count, most in zip(counts, _MOST_CELLS, strict=True)]
    shape = [-(-count // step) for count, step in zip(counts, steps, strict=True)]
    wrong = np.full(shape, np.nan)
    wrong[tiles.core[tiles.tile >= 0] // steps[0], tiles.tile[tiles.tile >= 0] // steps[1]] = 0
    cells = tuple(
        placed[name].to_numpy(np.int64) // step for name, step in zip(("core", "tile"), steps, strict=True)
    )
    np.add.at(wrong, cells, placed["wrong"].to_numpy())
    cores_axis, tiles_axis = (
        theme.bare_axis(title, ticks="", dtick=1 if count < 8 else None)
        for title, count in zip((tr("Core"), tr("Tile")), counts, strict=True)
    )
    titles = [core_title(run.trace, core) for core in range(0, counts[0], steps[0])]
    if run.trace.mix.cubes:
        ticks = range(0, shape[0], -(-shape[0] // _MOST_TICKS))
        cores_axis |= {
            "title": None,
            "tickvals": [steps[0] * x for x in ticks],
            "ticktext": [titles[x] for x in ticks],
        }
    heatmap = {
        "type": "heatmap",
        "z": wrong,
        "text": [[title] * shape[1] for title in titles],
        "dx": steps[1],
        "dy": steps[0],
        "zmin": 0,
        "zmax": max(np.nanmax(wrong, initial=0), 1),
        "colorscale": [(0, fade(MUTED, 0.16)), (1e-9, fade(ALERT, 0.45)), (1, ALERT)],
        "xgap": 1,
        "ygap": 1,
        "showscale": False,
        "hoverongaps": False,
        "hovertemplate": theme.hover(
            tr("{core}, tile {tile}", core="%{text}", tile="%{x}"),
            tr("<b>{count} wrong</b>", count="%{z:,}"),
        ),
    }
    height = int(np.clip(50 + 22 * shape[0], 110, 290))
    margin, downwards = (
        {"l": 76 if run.trace.mix.cubes else 48, "r": 8, "t": 8, "b": 42},
        cores_axis | {"autorange": "reversed"},
    )
    return theme.figure(height, xaxis=tiles_axis, yaxis=downwards, margin=margin).add_trace(heatmap)
