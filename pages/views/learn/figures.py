"""Charts that several lessons use."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from npuscope.charts import theme
from npuscope.machine.architecture import Pipe
from npuscope.run import Run
from npuscope.support.translation import tr, trp

HEIGHT = 290
LANES = (Pipe.MTE2, Pipe.VECTOR, Pipe.MTE3)
"""In the order that data passes through them."""


def roles() -> dict[str, str]:
    """What each pipe does, in a word."""
    return {
        "scalar": tr("gives orders"),
        "mte2": trp("lesson", "loads"),
        "vector": trp("lesson", "computes"),
        "mte3": trp("lesson", "stores"),
        "mte1": trp("lesson", "passes on"),
        "cube": trp("lesson", "multiplies"),
        "fix": trp("lesson", "stores"),
    }


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    """A lesson's charts are to be read, so they do not zoom."""
    return {"title": theme.title(title), "fixedrange": True, **options}


def figure(**layout: Any) -> go.Figure:
    return theme.figure(HEIGHT, legend={"itemclick": False, "itemdoubleclick": False}, **layout)


def add_bars(figure: go.Figure, colour: Any, hovers: list[str], **options: Any) -> None:
    """Bars without an outline, which lie flat unless `orientation` says otherwise."""
    usual = {"orientation": "h", "hoverinfo": "text"}
    figure.add_bar(marker={"color": colour, "line_width": 0}, hovertext=hovers, **usual | options)


def time_bars(runs: Mapping[str, Run], current: str, control: str, faults: Mapping[str, str]) -> go.Figure:
    """The time of each run, by its label. `faults` says, by label, what is wrong with a run."""
    times = [run.time_us if run.finished else 0.0 for run in runs.values()]
    notes = [
        " · ".join(filter(None, [theme.format_time(time) if time else None, faults.get(label)]))
        for label, time in zip(runs, times, strict=True)
    ]
    xaxis = axis(tr("Predicted time (µs)"), range=(0, 1.3 * max(times)), showgrid=False)
    return compared(dict(zip(runs, times, strict=True)), notes, current, faults, xaxis, control)


def compared(
    lengths: Mapping[str, float],
    notes: list[Any],
    current: str,
    at_fault: Container[str],
    xaxis: Any,
    control: str,
) -> go.Figure:
    """A bar with a note for each value of the control, by its label. The current one stands out."""
    colours = [
        theme.fade(theme.ALERT if label in at_fault else theme.ACCENT, 1 if label == current else 0.4)
        for label in lengths
    ]
    yaxis = axis(control if current[0].isdigit() else "", type="category", autorange="reversed")
    return figure(xaxis=xaxis, yaxis=yaxis).add_bar(
        y=[f"<b>{label}</b>" if label == current else label for label in lengths],
        x=list(lengths.values()),
        text=notes,
        orientation="h",
        width=min(0.68, 0.17 * len(lengths)),
        marker_color=colours,
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )


def work_of(run: Run) -> pd.DataFrame:
    """The instructions that move or compute data."""
    table = run.instructions
    return table[table[["bytes_in", "bytes_out", "vector_repeats"]].any(axis=1)]


def pipe_lanes(run: Run, until_us: float) -> go.Figure:
    """A lane for each pipe of a single core, with a numbered bar for its work on each tile."""
    spans = work_of(run).groupby(["pipe", "tile"], observed=True).agg({"start_us": "min", "end_us": "max"})
    lanes = _lanes(run, LANES, until_us)
    for lane, pipe in enumerate(LANES):
        own = pd.DataFrame(spans.xs(pipe.key))
        hovers = [
            tr("Tile {tile}: {start} to {end} µs", tile=tile, start=f"{start:.2f}", end=f"{end:.2f}")
            for tile, start, end in own.itertuples()
        ]
        _add_spans(lanes, lane, pipe, own, hovers, text=own.index)
    return lanes


def instruction_lanes(run: Run, pipes: Sequence[Pipe], until_us: float) -> go.Figure:
    """A lane for each of some pipes of a single core, with a bar for each instruction."""
    table, lanes = run.instructions, _lanes(run, pipes, until_us)
    works = run.trace.views["nbytes"].max(axis=1)[run.trace.form[table.index]]
    for lane, pipe in enumerate(pipes):
        own = table[(works > 0) & (table["pipe"] == pipe.key)].reset_index()
        hovers = [
            tr("{op}: {start} to {end} µs", op=op, start=f"{start:.2f}", end=f"{end:.2f}")
            for op, start, end in own[["op", "start_us", "end_us"]].itertuples(index=False)
        ]
        _add_spans(lanes, lane, pipe, own, hovers)
    return lanes


def _lanes(run: Run, pipes: Sequence[Pipe], until_us: float) -> go.Figure:
    labels = [f"{pipe.title}<br>{roles()[pipe.key]}" for pipe in pipes]
    lanes = figure(
        showlegend=False,
        barmode="overlay",
        xaxis=axis(tr("Predicted time (µs)"), range=(0, 1.02 * until_us), showgrid=True),
        yaxis=axis(
            tickvals=list(range(len(pipes))), ticktext=labels, range=(len(pipes) - 0.5, -0.5), showgrid=False
        ),
    )
    mark(lanes, theme.format_time(run.time_us), x=run.time_us)
    return lanes


def _add_spans(
    lanes: go.Figure, lane: int, pipe: Pipe, spans: pd.DataFrame, hovers: list[str], **look: Any
) -> None:
    # A copy starts during the latency of the one before. Each bar begins where that one ends.
    starts = spans["start_us"].clip(lower=spans["end_us"].shift(fill_value=0))
    add_bars(
        lanes,
        [theme.fade(pipe.colour, 0.78 if number % 2 else 1) for number in spans.index],
        hovers,
        y=[lane] * len(spans),
        base=starts,
        x=spans["end_us"] - starts,
        width=0.56,
        textposition="inside",
        insidetextanchor="middle",
        textangle=0,
        textfont={"color": "white", "weight": 600},
        **look,
    )


def mark(figure: go.Figure, text: str, colour: str = theme.MUTED, **at: float) -> None:
    """A dashed line across the plot, at `x=` or at `y=`, with a label."""
    line = {"color": colour, "width": 1.2, "dash": "dash"}
    label = {"text": text, "showarrow": False, "font_color": colour, "xanchor": "right", "yanchor": "bottom"}
    if "x" in at:
        figure.add_shape(type="line", x0=at["x"], x1=at["x"], y0=0, y1=1, yref="y domain", line=line)
        figure.add_annotation(y=1, yref="y domain", **at, **label)
    else:
        figure.add_shape(type="line", y0=at["y"], y1=at["y"], x0=0, x1=1, xref="x domain", line=line)
        figure.add_annotation(x=1, xref="x domain", **at, **label)
