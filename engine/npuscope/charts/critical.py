"""The critical path: on a time axis, and summed by line, pipe or cause."""

from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import NDArray

from npuscope.analysis.bins import Window, bin_edges, binned_sum, halved
from npuscope.analysis.cores import core_words, pipes_of
from npuscope.analysis.wording import shortened
from npuscope.charts import theme
from npuscope.charts.gantt_marks import Mark
from npuscope.charts.theme import MUTED, escape, fade, format_percent, format_time
from npuscope.explain.path import CAUSES, OUTSIDE, PLACES, Stretches, path_table, stretches
from npuscope.machine.architecture import EVERY_PIPE
from npuscope.record import Record, remembered
from npuscope.support import spill
from npuscope.support.translation import marked, tr

PLACE_NAMES = {pipe.key: pipe.title for pipe in EVERY_PIPE} | {"launch": marked("Launch")}
PLACE_COLOURS = {pipe.key: pipe.colour for pipe in EVERY_PIPE} | {"launch": MUTED}

_MOST_PIECES = 150
_BINS = 1000
_MOST_BARS = 8
_SOURCE_LETTERS = 34
_CAUSE_TITLES = {
    "launch": marked("Launch"),
    "issue": marked("Issue"),
    "pipe busy": marked("Pipe busy"),
    "queue full": marked("Queue full"),
    "flag": marked("Flag"),
    "barrier": marked("Barrier"),
    "auto-sync": marked("Auto-sync"),
    "SyncAll": "SyncAll",
    "atomic": marked("Atomic"),
    "polling": marked("Polling"),
    "cross-core flag": marked("Cross-core flag"),
    "unit flag": "unitFlag",
    "kernel end": marked("Kernel end"),
    "cold start": marked("Cold start"),
    "page walk": marked("Page walk"),
    "part of a block": marked("Part of a block"),
    "part of a line": marked("Part of a line"),
    "crowding": marked("Crowding"),
}


class PathBins(NamedTuple):
    """`shares` is by place and bin. The rest are as in `Stretches`, for the middle of each bin."""

    shares: NDArray[np.float64]
    core: NDArray[Any]
    cause: NDArray[Any]
    line: NDArray[Any]


def path_bins(run: Record, window: Window, bins: int) -> PathBins:
    path = _stretches(run)
    shown, fine = _in_view(path, window), np.zeros((len(PLACES), 2 * bins))
    for some in spill.pieces(shown.start, shown.stop):
        fine += binned_sum(
            path.start[some], path.end[some], 1, path.place[some], len(PLACES), window, 2 * bins
        )
    index = np.searchsorted(path.end, bin_edges(window, 2 * bins)[1::2])
    middles = (
        np.append(column[index[index < len(column)]], np.full((index >= len(column)).sum(), -1))
        for column in (path.core, path.cause, path.line)
    )
    return PathBins(halved(fine), *middles)


@remembered
def _stretches(run: Record) -> Stretches:
    return stretches(run)


def _in_view(path: Stretches, window: Window) -> slice:
    return slice(
        int(np.searchsorted(path.end, window[0], "right")), int(np.searchsorted(path.start, window[1]))
    )


def path_chart(run: Record) -> go.Figure:
    """The path alone, with a lane for each pipe. At every moment it is in exactly one lane."""
    window, lanes = (0.0, max(run.time_us, 1e-3)), [OUTSIDE, *pipes_of(run)]
    path = _stretches(run)
    marks = (
        _path_bars(run, path, lanes) if len(path.start) <= _MOST_PIECES else _path_bands(run, window, lanes)
    )
    return theme.figure(
        50 + 30 * len(lanes),
        margin={"l": 58, "r": 14, "t": 6, "b": 44, "autoexpand": False},
        xaxis=theme.time_axis(window, run.time_us),
        yaxis=theme.rows_axis([tr(PLACE_NAMES[PLACES[place]]) for place in lanes], showgrid=None),
        barmode="overlay",
        showlegend=False,
    ).add_traces(marks)


def _path_bars(run: Record, path: Stretches, lanes: list[int]) -> list[Mark]:
    rows, causes = [lanes.index(place) for place in path.place], list(CAUSES.values())
    steps = {"x": np.column_stack([path.start, path.end]).ravel(), "y": np.repeat(rows, 2)}
    joins = {"type": "scatter", "mode": "lines", "line": {"color": fade(MUTED, 0.6), "width": 1}}
    words = [
        f"<b>{_line_name(*path.lines[line]) if line >= 0 else tr('Launch')}</b>"
        + (" · " + core_words(run.trace, core)) * bool(core >= 0)
        + f"<br>{tr(causes[cause])}"
        for core, cause, line in zip(path.core, path.cause, path.line, strict=True)
    ]
    colours = [PLACE_COLOURS[PLACES[place]] for place in path.place]
    bars = row_bars(rows, path.end - path.start, words, color=colours) | {"base": np.asarray(path.start)}
    return [joins | steps | {"hoverinfo": "skip", "zorder": -1}, bars]


def _path_bands(run: Record, window: Window, lanes: list[int]) -> list[Mark]:
    """Too many stretches for a bar each: the share of each moment that is spent in a lane."""
    shares, bin_us = path_bins(run, window, _BINS).shares.astype(np.float32), window[1] / _BINS
    band = {"type": "heatmap", "x0": bin_us / 2, "dx": bin_us, "zmin": 0, "zmax": 1, "showscale": False}
    return [
        band
        | {
            "z": shares[place, None],
            "y": (lane - 0.31, lane + 0.31),
            "zsmooth": "best",
            "colorscale": theme.ramp(PLACE_COLOURS[PLACES[place]], 0),
            "hovertemplate": "%{x} µs · %{z:.0%}<extra></extra>",
        }
        for lane, place in enumerate(lanes)
    ]


def _line_name(file: str, line: int) -> str:
    return f"{escape(PurePath(file).name)}:{line}"


def bar_label(by: str, entry: Any) -> str:
    """What a row of a table that is summed `by` line, pipe or cause is called on an axis."""
    if by != "line":
        return tr(PLACE_NAMES[entry[by]]) if by == "pipe" else tr(_CAUSE_TITLES[entry[by]])
    if not entry["line"]:
        return tr("Launch and start-up")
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
    notes = [f"<br>{tr(CAUSES[entry[by]])}" if by == "cause" else "" for entry in entries]
    if len(sums) > _MOST_BARS:
        kept = _MOST_BARS - 1
        labels[kept:], notes[kept:], entries[kept:] = (
            [tr("{count} others", count=len(sums) - kept)],
            [""],
            [{}],
        )
        sums = pd.concat([sums.iloc[:kept], sums.iloc[kept:].sum().to_frame().T])
    totals, rows = sums.sum(axis=1).to_numpy(), list(range(len(sums)))
    picks = [[entry.get("file"), entry.get("line")] for entry in entries]
    bars = []
    for place in (place for place in PLACES if place in sums):
        hovers = [
            tr("<b>{time}</b> on {place}", time=format_time(time), place=tr(PLACE_NAMES[place])) + note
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
