"""A sweep's table as lines or as a heatmap."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import NDArray

from npuscope.analysis.buffers import CUBE_FILLED, reserved_key
from npuscope.charts import theme
from npuscope.machine.architecture import EVERY_PIPE, Pipe
from npuscope.support.translation import tr, trp

Axes = Mapping[str, Sequence[Any]]

_HEIGHT = 420
_LOG_FROM = 16
"""Positive values that span this factor, and are unevenly spaced, get a log axis."""
_LABELLED_CELLS = 200


def measures(table: pd.DataFrame | None = None) -> dict[str, str]:
    """The columns of a sweep that a chart can show, with their titles: those that `table` has, or all."""
    pipes = [pipe for pipe in EVERY_PIPE if pipe is not Pipe.SCALAR]
    titles = {
        "time_us": tr("Predicted time (µs)"),
        **{f"{pipe.key}_busy_us": tr("{pipe} busy per core (µs)", pipe=pipe.title) for pipe in pipes},
        "cube_utilisation": tr("Cube utilisation"),
        "fractal_utilisation": tr("Share of the fractals filled"),
        "atomic_wait_us": tr("Atomic wait, summed over cores (µs)"),
        **{reserved_key(each): tr("{memory} reserved (B)", memory=each.name) for each in CUBE_FILLED[:4]},
        "ub_reserved_bytes": tr("UB reserved (B)"),
        "mask_utilisation": tr("Mask use"),
        "instructions": tr("Instructions of all cores"),
    }
    return {name: title for name, title in titles.items() if table is None or name in table}


def fastest(table: pd.DataFrame) -> pd.Series | None:
    """Of the points that compute what the present run does."""
    sound = table[table["same_output"]]
    return sound.iloc[int(np.argmin(sound["time_us"]))] if len(sound) else None


def sweep_lines(table: pd.DataFrame, axes: Axes, measure: str = "time_us") -> go.Figure:
    """Along the first axis, a line for each value of the second. A point's customdata is its row."""
    across, *others = axes
    scale = _x_axis(axes[across])
    figure = theme.figure(
        _HEIGHT,
        xaxis={"title": theme.title(theme.escape(across)), **scale},
        yaxis={
            "title": theme.title(measures()[measure]),
            "rangemode": "tozero",
            "showticklabels": len(table) > 0,
        },
        showlegend=bool(others) or bool((table["error"] != "").any()),
    )

    def add(points: pd.DataFrame, y: Any, **style: Any) -> None:
        x = points[across].map(theme.escape) if scale["type"] == "category" else points[across]
        hover = {"hovertext": _hovers(points, axes, measure), "hoverinfo": "text"}
        figure.add_scatter(x=list(x), y=y, customdata=list(points.index), **hover, **style)

    sound, failed = table[table["error"] == ""], table[table["error"] != ""]
    for number, value in enumerate(axes[others[0]] if others else [None]):
        points = sound[sound[others[0]].isin([value])] if others else sound
        colour = theme.CATEGORIES[number % len(theme.CATEGORIES)]
        name = theme.escape(f"{others[0]} = {value}" if others else measures()[measure])
        add(points, points[measure], name=name, mode="lines+markers", marker={"color": colour, "size": 8})
    if len(failed):
        marker = {"symbol": "x-thin", "size": 9, "line": {"color": theme.ALERT, "width": 2}}
        add(
            failed,
            [0] * len(failed),
            name=trp("failure", "Error"),
            mode="markers",
            marker=marker,
            cliponaxis=False,
        )
    if (best := fastest(table)) is not None:
        ring = {"symbol": "circle-open", "size": 18, "color": theme.MUTED, "line": {"width": 2}}
        add(table.loc[[best.name]], [best[measure]], name=tr("Fastest"), mode="markers", marker=ring)
    return figure


def sweep_heatmap(table: pd.DataFrame, axes: Axes, measure: str = "time_us") -> go.Figure:
    """Two axes. Cells that have not run are blank. A cell's customdata is its row."""
    across, down = axes
    places = {name: {value: place for place, value in enumerate(axes[name])} for name in axes}
    shape = len(axes[down]), len(axes[across])
    values, rows, hovers = np.full(shape, np.nan), np.full(shape, -1), np.full(shape, "", object)
    labels, failed = np.full(shape, "", object), np.full(shape, np.nan)
    best = fastest(table)
    for (row, point), hover in zip(table.iterrows(), _hovers(table, axes, measure), strict=True):
        cell = places[down][point[down]], places[across][point[across]]
        rows[cell], hovers[cell] = row, hover
        if point["error"]:
            failed[cell], labels[cell] = 1, "×"
        else:
            values[cell], label = point[measure], _number(point[measure])
            labels[cell] = f"<b>★ {label}</b>" if best is not None and row == best.name else label

    def ticks(name: str) -> dict[str, Any]:
        every = -(-len(axes[name]) // 20)
        text = [theme.escape(value) for value in axes[name][::every]]
        marks = {"tickvals": list(range(0, len(axes[name]), every)), "ticktext": text}
        return {"title": theme.title(theme.escape(name)), "showgrid": False, **marks}

    figure = theme.figure(_HEIGHT, xaxis=ticks(across), yaxis=ticks(down))
    cells = {"customdata": rows.tolist(), "hovertext": hovers.tolist(), "hoverinfo": "text"}
    shared = cells | {"xgap": 2, "ygap": 2, "hoverongaps": False}
    faint = theme.fade(theme.ALERT, 0.15)
    figure.add_heatmap(z=failed, colorscale=[(0, faint), (1, faint)], showscale=False, **shared)
    bar = {"title": {"text": measures()[measure], "side": "right"}, "thickness": 12, "outlinewidth": 0}
    figure.add_heatmap(z=values, colorscale=_colours(values), colorbar=bar, **shared)
    if values.size <= _LABELLED_CELLS:
        y, x = np.indices(shape).reshape(2, -1)
        figure.add_scatter(x=x, y=y, text=labels.ravel(), mode="text", hoverinfo="skip", showlegend=False)
        figure.update_layout(xaxis_range=(-0.5, shape[1] - 0.5), yaxis_range=(-0.5, shape[0] - 0.5))
    return figure


def _colours(values: NDArray[np.float64]) -> list[tuple[float, str]]:
    """Evenly spaced in ratio, so that one slow corner does not flatten the rest."""
    positive = values[values > 0]
    span = max(positive.max() / positive.min(), 1.01) if len(positive) else 2
    shares = np.linspace(0, 1, 9)
    stops = np.round((span**shares - 1) / (span - 1), 9)
    return [
        (stop, theme.fade(theme.ACCENT, 0.06 + 0.7 * share))
        for stop, share in zip(stops, shares, strict=True)
    ]


def _x_axis(values: Sequence[Any]) -> dict[str, Any]:
    """The range is that of all values, so that the chart stands still while it fills in."""
    if len(values) < 3 or not all(type(value) in (int, float) for value in values):
        names = [theme.escape(value) for value in values]
        return {"type": "category", "categoryarray": names, "range": (-0.5, len(names) - 0.5)}
    low, high, gaps = min(values), max(values), np.diff(sorted(values))
    is_log = low > 0 and high >= _LOG_FROM * low and gaps.max() > 4 * gaps.min()
    ends = np.log10([low, high]) if is_log else np.array([low, high], float)
    margin = 0.03 * (ends[1] - ends[0])
    ticks = {"tickvals": list(values)} if len(values) <= 16 else {}
    return {
        "type": "log" if is_log else "linear",
        "range": (ends[0] - margin, ends[1] + margin),
        "tickformat": ",~f",
        **ticks,
    }


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def _hovers(points: pd.DataFrame, axes: Axes, measure: str) -> list[str]:
    hovers = []
    for point in points.to_dict("records"):
        where = theme.escape(", ".join(f"{name} = {point[name]}" for name in axes))
        reason = "<br>".join(map(theme.escape, textwrap.wrap(point["error"][:400], 60)))
        other = "" if point["same_output"] else f"<br>{tr('It computes something else, so it cannot win.')}"
        outcome = reason or f"{measures()[measure]}: {_number(point[measure])}{other}"
        hovers.append(f"<b>{where}</b><br>{outcome}")
    return hovers
