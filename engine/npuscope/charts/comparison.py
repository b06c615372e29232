"""Two runs side by side, and how much each of a chip's parameters matters to one."""

import math
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from npuscope.charts import gantt_marks, theme
from npuscope.charts.activity import Activity
from npuscope.charts.critical import bar_label, bar_list, row_bars
from npuscope.charts.theme import ACCENT, ALERT, CATEGORIES, MUTED, fade, format_time
from npuscope.explain.what_if import time_moved
from npuscope.machine.architecture import PIPE_SLOTS, PIPES
from npuscope.record import Record

_BINS = 360
_MOST_LANES = 12
_MOST_BARS = 8
_LEAST_US = 5e-5
_SECOND = PIPE_SLOTS + 1.0
"""Where the second run's bands begin, in bands."""
_QUICK = {"ygap": 0, "zsmooth": "fast"}
"""A heatmap drawn as one small picture, and not cell by cell, keeps up with a slider."""
_FASTER = CATEGORIES[1]


def signed_time(microseconds: float) -> str:
    """Such as `+1.2 µs` or `−840 ns`."""
    size = round(abs(microseconds), 4)
    return f"{'−' if microseconds < 0 else '+'}{format_time(size)}" if size else "±0"


def two_timelines(before: Record, after: Record, window: tuple[float, float] | None = None) -> go.Figure:
    """Every pipe of both runs, with a lane for each core or group of cores, on one time axis."""
    total_us = max(before.time_us, after.time_us, 1e-3)
    window = window or (0.0, total_us)
    marks, shapes, labels = [], [], []
    for run, top, name, colour in ((before, 0.0, "Baseline", MUTED), (after, _SECOND, "What if", ACCENT)):
        cores, forms = run.trace.cores, np.zeros(len(run.trace.forms), bool)
        activity = Activity(run, window, _BINS, range(cores), min(cores, _MOST_LANES), forms)
        for pipe in PIPES:
            marks += [x | _QUICK for x in gantt_marks.band(activity, pipe, top + pipe, 0.88, False)]
        span = {"x1": run.time_us, "y0": top, "y1": top + max(PIPES) + 0.88, "layer": "below"}
        shapes += [
            span | {"type": "rect", "x0": 0, "fillcolor": fade(MUTED, 0.055), "line": {"width": 0}},
            span | {"type": "line", "x0": run.time_us, "line": {"color": colour, "width": 2}},
        ]
        words = f"<b>{name}</b>  <span style='color:{colour}'>{format_time(run.time_us)}</span>"
        place = {"xref": "paper", "x": 0, "xanchor": "left", "y": top, "yanchor": "bottom"}
        labels.append(place | {"text": words, "showarrow": False, "font": {"size": 13}})
    return theme.figure(
        350,
        margin={"l": 58, "r": 14, "t": 24, "b": 44, "autoexpand": False},
        xaxis=theme.time_axis(window, total_us),
        yaxis=theme.bare_axis(
            range=(_SECOND + PIPE_SLOTS, 0),
            tickvals=[top + pipe + 0.44 for top in (0, _SECOND) for pipe in PIPES],
            ticktext=[pipe.title for pipe in PIPES] * 2,
        ),
        shapes=shapes,
        annotations=labels,
    ).add_traces(marks)


def moved_chart(before: Record, after: Record, by: str) -> go.Figure:
    """How the critical path's time changed, by "line", "pipe" or "cause". The bars add up to the change."""
    table = time_moved(before, after, by)
    table = table[table["change_us"].abs() >= _LEAST_US]
    entries = table.to_dict("records")
    labels = [bar_label(by, entry) for entry in entries]
    if len(entries) > _MOST_BARS:
        kept = _MOST_BARS - 1
        labels[kept:] = [f"{len(entries) - kept} others"]
        entries[kept:] = [table.iloc[kept:][["before_us", "after_us", "change_us"]].sum().to_dict()]
    changes = [entry["change_us"] for entry in entries]
    hovers = [f"{format_time(x['before_us'])} → {format_time(x['after_us'])}" for x in entries]
    colours = [_FASTER if change < 0 else ALERT for change in changes]
    bars = row_bars(list(range(len(changes))), changes, hovers, color=colours)
    amounts = [signed_time(change) for change in changes]
    figure = bar_list(labels, amounts, _MOST_BARS, 66, shapes=[_zero_line(len(labels))])
    # A margin that may grow makes plotly draw everything twice.
    figure.layout.margin.update(l=220 if by == "line" else 80, autoexpand=False)
    return figure.add_traces([bars])


def tornado(table: pd.DataFrame, time_us: float) -> go.Figure:
    """`table` is `what_if.sensitivity` of a run that takes `time_us`."""
    marks, words = [], []
    for name, colour in (("halved", CATEGORIES[5]), ("doubled", ACCENT)):
        times = table[f"{name}_us"].to_numpy()
        shares = [_signed_share(time / time_us - 1) for time in times]
        words.append([f"<span style='color:{colour}'>{share}</span>" for share in shares])
        hover = [
            f"{parameter} {name}: {'the kernel cannot run' if math.isnan(time) else format_time(time)}"
            for parameter, time in zip(table["parameter"], times, strict=True)
        ]
        bars = row_bars(list(range(len(times))), times / time_us - 1, hover, color=colour)
        marks.append(bars | {"name": name.capitalize()})
    # Where both changes go the same way, neither bar may hide the other.
    same_side = (table["halved_us"] - time_us) * (table["doubled_us"] - time_us) > 0
    for mark, offset in zip(marks, (-0.31, 0), strict=True):
        mark |= {"width": np.where(same_side, 0.31, 0.62), "offset": np.where(same_side, offset, -0.31)}
    amounts = [" / ".join(pair) for pair in zip(*words, strict=True)]
    figure = bar_list(list(table["parameter"]), amounts, len(table), 122, shapes=[_zero_line(len(table))])
    return figure.update_layout(barmode="overlay", showlegend=True, legend=theme.PLAIN_LEGEND).add_traces(
        marks
    )


def _signed_share(share: float) -> str:
    if math.isnan(share):
        return "fails"
    return (
        "0"
        if abs(share) < 5e-4
        else f"{'−' if share < 0 else '+'}{theme.format_percent(max(abs(share), 1e-3))}"
    )


def _zero_line(rows: int) -> dict[str, Any]:
    line = {"color": MUTED, "width": 1}
    return {"type": "line", "x0": 0, "x1": 0, "y0": -0.5, "y1": rows - 0.5, "line": line}
