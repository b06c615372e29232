"""The critical path: on a time axis, over the Gantt chart, and summed by line, pipe or cause."""

from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from npuscope.analysis.wording import shortened
from npuscope.charts import theme
from npuscope.charts.gantt import core_in_focus, core_position
from npuscope.charts.gantt_marks import DIMMED, Mark
from npuscope.charts.selection import NOTHING, Selection
from npuscope.charts.theme import ALERT, MUTED, escape, fade, format_percent, format_time
from npuscope.explain.path import CAUSES, OUTSIDE, PLACES, Stretches, path_table, stretches
from npuscope.machine.architecture import PIPES
from npuscope.record import Record

PLACE_NAMES = {pipe.key: pipe.title for pipe in PIPES} | {"launch": "Launch"}
PLACE_COLOURS = {pipe.key: pipe.colour for pipe in PIPES} | {"launch": MUTED}

_MOST_PIECES = 900
_MOST_BARS = 8
_SOURCE_LETTERS = 34


def _pieces(path: Stretches, window: tuple[float, float]) -> pd.DataFrame:
    """The stretches in view, neighbours alike joined. Too many are sampled at even times."""
    first, last = np.searchsorted(path.end, window[0], "right"), np.searchsorted(path.start, window[1])
    index = np.arange(first, last)
    start, end = path.start[index], path.end[index]
    if len(index) > _MOST_PIECES:
        edges = np.linspace(*window, _MOST_PIECES + 1)
        start, end = edges[:-1], edges[1:]
        index = np.searchsorted(path.end, (start + end) / 2).clip(max=len(path.end) - 1)
    facts = pd.DataFrame({name: getattr(path, name)[index] for name in ("core", "place", "cause", "line")})
    heads = np.flatnonzero(facts.ne(facts.shift()).any(axis=1))
    return facts.iloc[heads].assign(start=start[heads], end=np.append(start[heads[1:]], end[-1:]))


def path_overlay(run: Record, selection: Selection) -> list[Mark]:
    """A line to add to `gantt`: through the lanes of all cores, and along those of the core in focus."""
    pieces = _pieces(stretches(run), selection.span(run.time_us))
    core, place = pieces["core"].to_numpy(), pieces["place"].to_numpy()
    heights = {
        "y": np.where(place != OUTSIDE, place + core_position(core, run.trace.cores), np.nan),
        "y2": np.where(core == core_in_focus(run, selection), place + 0.4, np.nan),
    }
    times = pieces[["start", "end"]].to_numpy()
    look = {"type": "scatter", "mode": "lines", "hoverinfo": "skip", "name": "Critical path"}
    marks = []
    for axis, height in heights.items():
        apart = np.column_stack([height, height, np.full(len(height), np.nan)]).ravel()
        line = {"color": ALERT, "width": 3}
        marks.append(look | {"x": times[:, [0, 1, 1]].ravel(), "y": apart, "yaxis": axis, "line": line})
        if len(pieces) <= _MOST_PIECES / 6:
            joins = {"x": times.ravel(), "y": height.repeat(2), "line": line | {"width": 1}}
            marks.append(look | joins | {"yaxis": axis})
    return [mark | {"showlegend": number == 0} for number, mark in enumerate(marks)]


def path_chart(run: Record, selection: Selection = NOTHING) -> go.Figure:
    """The path alone, with a lane for each pipe. At every moment exactly one lane has a bar."""
    path, window = stretches(run), selection.span(run.time_us)
    pieces, causes = _pieces(path, window), list(CAUSES)
    picked = [selection.has_line(*line) for line in path.lines]
    lanes = [OUTSIDE, *PIPES]
    marks: list[Mark] = []
    if len(pieces) <= _MOST_PIECES / 6:
        steps = {
            "x": pieces[["start", "end"]].to_numpy().ravel(),
            "y": np.repeat([lanes.index(place) for place in pieces["place"]], 2),
        }
        line = {"color": fade(MUTED, 0.6), "width": 1}
        marks.append(
            {"type": "scatter", "mode": "lines", "line": line, "hoverinfo": "skip", "zorder": -1} | steps
        )
    for lane, place in enumerate(lanes):
        own = pieces[pieces["place"] == place]
        words = [
            f"<b>{_line_name(*path.lines[line]) if line >= 0 else 'Launch'}</b>"
            f"{f' on core {core}' * (core >= 0)}<br>{CAUSES[causes[cause]]}"
            for core, cause, line in zip(own["core"], own["cause"], own["line"], strict=True)
        ]
        opacity = np.where(np.array([*picked, selection.line is None])[own["line"]], 1, DIMMED)
        lengths, colour = (own["end"] - own["start"]).to_numpy(), PLACE_COLOURS[PLACES[place]]
        bars = row_bars(np.full(len(own), lane), lengths, words, color=colour, opacity=opacity)
        marks.append(bars | {"base": own["start"].to_numpy()})
    return theme.figure(
        200,
        margin={"l": 58, "r": 14, "t": 6, "b": 44, "autoexpand": False},
        xaxis=theme.time_axis(window, run.time_us),
        yaxis=theme.rows_axis([PLACE_NAMES[PLACES[place]] for place in lanes], showgrid=None),
        barmode="overlay",
        showlegend=False,
    ).add_traces(marks)


def _line_name(file: str, line: int) -> str:
    return f"{escape(PurePath(file).name)}:{line}"


def bar_label(by: str, entry: Any) -> str:
    """What a row of a table that is summed `by` line, pipe or cause is called on an axis."""
    if by != "line":
        return PLACE_NAMES[entry[by]] if by == "pipe" else entry[by][0].upper() + entry[by][1:]
    if not entry["line"]:
        return "Launch and start-up"
    short = shortened(entry["source"], _SOURCE_LETTERS)
    return f"<span style='color:{MUTED}'>{escape(short)}</span>  <b>{entry['line']}</b>"


def path_sums(run: Record, by: str) -> go.Figure:
    """The path's time by "line", "pipe" or "cause", each bar split by pipe. The bars add up to the run."""
    keys = ["file", "line", "source"] if by == "line" else [by]
    table = path_table(run).fillna({"line": 0}).assign(place=lambda table: table["pipe"])
    sums = table.pivot_table("time_us", keys, "place", "sum", fill_value=0)
    sums = sums.iloc[np.argsort(-sums.sum(axis=1).to_numpy(), kind="stable")]
    entries = sums.index.to_frame().to_dict("records")
    labels = [bar_label(by, entry) for entry in entries]
    notes = [f"<br>{CAUSES[entry[by]]}" if by == "cause" else "" for entry in entries]
    if len(sums) > _MOST_BARS:
        kept = _MOST_BARS - 1
        labels[kept:], notes[kept:], entries[kept:] = [f"{len(sums) - kept} others"], [""], [{}]
        sums = pd.concat([sums.iloc[:kept], sums.iloc[kept:].sum().to_frame().T])
    totals, rows = sums.sum(axis=1).to_numpy(), list(range(len(sums)))
    picks = [[entry.get("file"), entry.get("line")] for entry in entries]
    bars = []
    for place in (place for place in PLACE_NAMES if place in sums):
        hovers = [
            f"<b>{format_time(time)}</b> on {PLACE_NAMES[place]}{note}"
            for time, note in zip(sums[place], notes, strict=True)
        ]
        bars.append(
            row_bars(rows, sums[place].to_numpy(), hovers, color=PLACE_COLOURS[place]) | {"customdata": picks}
        )
    amounts = [
        f"{format_time(total)} · <span style='color:{MUTED}'>{format_percent(total / run.time_us)}</span>"
        for total in totals
    ]
    return bar_list(labels, amounts, max(len(labels), 1), 104, barmode="stack").add_traces(bars)


def row_bars(rows: Any, lengths: Any, hovers: list[str], **marker: Any) -> Mark:
    place = {"type": "bar", "orientation": "h", "x": lengths, "y": rows, "width": 0.62}
    return place | {"marker": marker | {"line": {"width": 0}}, "hovertext": hovers, "hoverinfo": "text"}


def bar_list(
    labels: list[str], amounts: list[str], rows: int, amount_pixels: int, **layout: Any
) -> go.Figure:
    """Axes for `rows` horizontal bars at y = 0, 1, ..., each with a label before it and an amount after."""
    beside = {"xref": "paper", "x": 1, "xanchor": "left", "xshift": 6, "showarrow": False}
    return theme.figure(
        28 * rows + 8,
        margin={"l": 4, "r": amount_pixels, "t": 4, "b": 4},
        xaxis=theme.fixed_axis(visible=False),
        yaxis=theme.rows_axis(labels, rows, ticklabelstandoff=6),
        annotations=[beside | {"y": row, "text": amount} for row, amount in enumerate(amounts)],
        showlegend=False,
        **layout,
    )
