"""A sequence of launches: on one timeline, on each chip, and what fusing would save."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import NDArray

from npuscope.analysis.cores import core_groups, in_order, pipes_of
from npuscope.analysis.verdict import bound_title
from npuscope.analysis.wording import format_range, shortened
from npuscope.charts import theme
from npuscope.charts.activity import Activity
from npuscope.machine.architecture import PIPE_SLOTS, Pipe
from npuscope.record import Record
from npuscope.support.translation import tr

LAUNCH_BARS = "launches"
"""The `meta` of the bars, whose `customdata` starts with the launch's number."""
_BINS = 900
_BAR_ROWS = 1.9
_LETTERS_ACROSS, _FEWEST_LETTERS = 160, 7
_INK = "#1C2029"
_SIDE_HEIGHT = 236

Colours = Mapping[str, str]


class ChipBar(NamedTuple):
    name: str
    title: str
    launches: pd.DataFrame


def kernel_colours(launches: pd.DataFrame) -> dict[str, str]:
    """In an order that no time decides, so that a kernel keeps its colour from chip to chip."""
    return dict(
        zip((kernel for kernel, _ in Counter(launches["kernel"]).most_common()), cycle(theme.CATEGORIES))
    )


def timeline(launches: pd.DataFrame, runs: Sequence[Record], colours: Colours) -> go.Figure:
    """A bar for each launch, above a strip for each pipe."""
    total = float(launches["time_us"].sum())
    pipes = in_order(pipe for run in runs for pipe in pipes_of(run))
    figure = theme.figure(
        150 + 21 * len(pipes),
        xaxis=theme.time_axis((0, total), total) | {"showgrid": False},
        yaxis=theme.bare_axis(
            tickvals=[-1.55, *range(len(pipes))],
            ticktext=[tr("Kernel"), *(tr(pipe.title) for pipe in pipes)],
            range=(len(pipes) - 0.5, -0.6 - _BAR_ROWS),
        ),
        barmode="overlay",
        hovermode="closest",
        legend=theme.PLAIN_LEGEND,
        uniformtext={"mode": "hide", "minsize": 10},
    )
    for kernel, colour in colours.items():
        own = launches[launches["kernel"] == kernel]
        facts = [
            [
                number,
                theme.escape(x["launch"]),
                theme.format_time(x["time_us"]),
                theme.format_percent(x["share"]),
                bound_title(x["bound"]),
            ]
            for number, x in zip(own.index, own.to_dict("records"), strict=True)
        ]
        figure.add_bar(
            name=theme.escape(kernel),
            meta=LAUNCH_BARS,
            orientation="h",
            base=own["start_us"],
            x=own["time_us"],
            y=[-1.55] * len(own),
            width=_BAR_ROWS - 0.2,
            text=list(map(_launch_label, own["launch"], own["time_us"], own["share"])),
            customdata=facts,
            **_labelled(colour),
            hovertemplate=theme.hover(
                f"<b>%{{customdata[1]}}</b> · {theme.escape(kernel)}",
                "%{customdata[2]} · %{customdata[3]} · %{customdata[4]}",
            ),
        )
    edges, busy = _strips(launches["start_us"].tolist(), runs, total)
    for row, pipe in enumerate(pipes):
        figure.add_heatmap(
            x=edges,
            y=[row - 0.42, row + 0.42],
            z=busy[pipe][None],
            zmin=0,
            zmax=1,
            colorscale=theme.ramp(pipe.colour, 0.05),
            showscale=False,
            hovertemplate=theme.hover(tr("{pipe}: %{{z:.0%}} busy at %{{x}} µs", pipe=tr(pipe.title))),
        )
    return figure


def _launch_label(name: str, time_us: float, share: float) -> str:
    """A bar hides a text that does not fit, so a long name is cut."""
    room = max(round(share * _LETTERS_ACROSS), _FEWEST_LETTERS)
    return f"{theme.escape(shortened(name, room))}<br>{theme.format_time(time_us)}"


def _labelled(colour: str) -> dict[str, Any]:
    """Bars that have their text inside, where it fits."""
    return {
        "marker": {"color": _tint(colour), "line": {"color": colour, "width": 1}},
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "textfont": {"size": 11, "color": _INK},
    }


def _tint(colour: str) -> str:
    """Pale and opaque, so that dark text reads on it whatever the page's colour."""
    return "#" + bytes((value + 255) // 2 for value in bytes.fromhex(colour[1:])).hex()


def _strips(
    starts: Sequence[float], runs: Sequence[Record], total: float
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The edges of bins that no launch straddles, and by pipe and bin the busy share."""
    edges, parts = [], []
    for start, run in zip(starts, runs, strict=True):
        bins = max(round(_BINS * run.time_us / total), 8)
        edges.append(start + np.linspace(0, run.time_us, bins, endpoint=False))
        parts.append(_busy(run, bins))
    return np.concatenate([*edges, [total]]), np.concatenate(parts, axis=1).astype(np.float32)


def _busy(run: Record, bins: int) -> NDArray[Any]:
    """Of all the chip's cores of one kind. Where both kinds have a pipe, the busier counts."""
    busy, nothing = np.zeros((PIPE_SLOTS, bins)), np.zeros(len(run.trace.forms), np.bool_)
    for group in core_groups(run):
        means = Activity(run, (0.0, run.time_us), bins, group.cores, 1, nothing).busy[:, 0]
        for pipe in group.pipes:
            np.maximum(busy[pipe], means[pipe] * len(group.cores) / group.on_chip, out=busy[pipe])
    return np.minimum(busy, 1)


def chips(bars: Sequence[ChipBar], colours: Colours, picked: str) -> go.Figure:
    """A bar for each chip, divided by kernel. A point's `customdata` starts with the chip's name."""
    totals = [float(bar.launches["time_us"].sum()) for bar in bars]
    labels = [f"<b>{theme.escape(x.title)}</b>" if x.name == picked else theme.escape(x.title) for x in bars]
    figure = theme.figure(
        _SIDE_HEIGHT,
        barmode="stack",
        showlegend=False,
        hovermode="closest",
        margin={"t": 4},
        uniformtext={"mode": "hide", "minsize": 10},
        xaxis=theme.fixed_axis(tr("Predicted time (µs)"), range=(0, 1.16 * max(totals)), tickformat=",~f"),
        yaxis=theme.rows_axis(labels, 5),
    )
    for kernel, colour in colours.items():
        times = [float(x.launches["time_us"][x.launches["kernel"] == kernel].sum()) for x in bars]
        shares = [theme.format_percent(time / total) for time, total in zip(times, totals, strict=True)]
        figure.add_bar(
            orientation="h",
            x=times,
            y=list(range(len(bars))),
            width=0.7,
            text=shares,
            customdata=[[bar.name, theme.format_time(time)] for bar, time in zip(bars, times, strict=True)],
            **_labelled(colour),
            hovertemplate=theme.hover(f"<b>{theme.escape(kernel)}</b>", "%{customdata[1]} · %{text}"),
        )
    _end_labels(figure, totals, list(map(theme.format_time, totals)))
    return figure


def saving(fusion: Mapping[Any, Any]) -> str:
    """A time, or a range if overlap could save more."""
    least, most = fusion["saved_us"], fusion["most_us"]
    return theme.format_time(least) if least == most else format_range(least, most)


def fusions(best: pd.DataFrame) -> go.Figure:
    """What some pairs would save, and by what. `most_us` is the longer of their two savings."""
    figure = theme.figure(
        _SIDE_HEIGHT - 28,
        barmode="relative",
        hovermode="closest",
        margin={"t": 22},
        legend=theme.PLAIN_LEGEND | {"traceorder": "normal"},
        xaxis=theme.fixed_axis(
            tr("Time saved (µs)"), range=(0, 1.3 * best["most_us"].max()), tickformat=",~f"
        ),
        yaxis=theme.rows_axis(
            [theme.escape(f"{a} + {b}") for a, b in zip(best["first"], best["second"], strict=True)], 5
        ),
    )
    parts = (
        (tr("One launch less"), best["launch_us"], theme.MUTED),
        (tr("Copies spared"), best["traffic_us"], Pipe.MTE2.colour),
        (
            tr("Overlap, at most"),
            (best["overlapped_us"] - best["saved_us"]).fillna(0),
            theme.fade(theme.ACCENT, 0.36),
        ),
    )
    for name, times, colour in parts:
        if times.any():
            figure.add_bar(
                name=name,
                orientation="h",
                x=times,
                y=list(range(len(best))),
                width=0.66,
                marker_color=colour,
                customdata=list(map(theme.format_time, times)),
                hovertemplate=theme.hover(f"{name}: %{{customdata}}"),
            )
    figure.update_layout(showlegend=True)
    _end_labels(figure, best["most_us"].tolist(), list(map(saving, best.to_dict("records"))))
    return figure


def _end_labels(figure: go.Figure, ends: Sequence[float], texts: Sequence[str]) -> None:
    figure.add_scatter(
        x=ends,
        y=list(range(len(ends))),
        text=[f" {text}" for text in texts],
        mode="text",
        textposition="middle right",
        cliponaxis=False,
        hoverinfo="skip",
        showlegend=False,
    )
