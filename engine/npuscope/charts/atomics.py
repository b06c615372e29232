"""The queue of cores at the atomic copies."""

from __future__ import annotations

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from npuscope.analysis.atomics import atomic_table
from npuscope.analysis.bins import bin_edges, binned_sum
from npuscope.analysis.cores import core_title, core_words
from npuscope.analysis.places import line_words
from npuscope.analysis.wording import format_bytes, format_time
from npuscope.charts import theme
from npuscope.charts.memory import BINS, time_figure
from npuscope.charts.selection import NOTHING, Selection
from npuscope.machine.architecture import Pipe
from npuscope.machine.trace import Trace
from npuscope.record import Record
from npuscope.support.translation import tr

_MOST_BARS = 700
_MOST_LINKS = 200
_MOST_ROWS = 128
_COPYING = Pipe.MTE3.colour
_WAITING = theme.fade(theme.ALERT, 0.5)


def atomic_queue(run: Record, picked: Selection = NOTHING) -> go.Figure:
    """Each core's atomic copies, and its waits for the core ahead.

    With no window picked, and atomic copies in only a small part of the run, it shows that part.
    """
    atomics = atomic_table(run)
    window = picked.window or _busy_span(run)
    cores = run.trace.cores
    figure = time_figure(run, window, int(np.clip(90 + 6 * cores, 180, 380)))
    in_view = atomics[(atomics["end_us"] >= window[0]) & (atomics["ready_us"] <= window[1])]
    if len(in_view) > _MOST_BARS:
        figure.add_traces(_shares(in_view, cores, window))
    elif len(in_view):
        figure.add_traces(_bars(in_view, run.trace))
    else:
        figure.add_annotation(text=tr("No atomic copy in view"), showarrow=False, xref="paper", yref="paper")
    if picked.core is not None:
        band = {"y0": picked.core - 0.5, "y1": picked.core + 0.5, "fillcolor": theme.fade(theme.ACCENT, 0.25)}
        figure.add_shape(type="rect", xref="paper", x0=0, x1=1, line_width=0, layer="below", **band)
    ticks = list(range(0, cores, core_tick(run.trace.blocks) * run.trace.mix.size))
    return figure.update_layout(
        barmode="overlay",
        bargap=0.2,
        showlegend=True,
        yaxis={
            "range": (cores - 0.5, -0.5),
            "tickvals": ticks,
            "ticktext": [core_title(run.trace, core) for core in ticks],
            "showgrid": False,
        },
    )


def core_tick(count: int) -> int:
    """The power of two between ticks that gives an axis of cores about eight."""
    return 1 << ((count - 1) // 8).bit_length()


def _busy_span(run: Record) -> tuple[float, float]:
    atomics = atomic_table(run)
    first, last = atomics["ready_us"].min(), atomics["end_us"].max()
    if atomics.empty or last - first > run.time_us / 2:
        return 0.0, run.time_us
    margin = 0.02 * (last - first)
    return max(first - margin, 0.0), min(last + margin, run.time_us)


def _bars(atomics: pd.DataFrame, trace: Trace) -> list[go.Bar | go.Scatter]:
    held = atomics[atomics["holder"].notna()]
    waits = [
        tr(
            "<b>{core} waits {time}</b> at {line}<br>"
            "behind {holder}, on bytes {first:,} to {last:,} of {tensor}",
            core=core_title(trace, each["core"]),
            time=format_time(each["wait_us"]),
            line=theme.escape(line_words(trace.sources, each["file"], each["line"])),
            holder=core_words(trace, each["holder"]),
            first=each["shared_offset"],
            last=each["shared_offset"] + each["shared_bytes"] - 1,
            tensor=theme.escape(each["tensor"]),
        )
        for each in held.to_dict("records")
    ]
    copies = [
        tr(
            "<b>{core} copies {size}</b> at {line}<br>into {tensor} from byte {offset:,}, in {time}",
            core=core_title(trace, each["core"]),
            size=format_bytes(each["bytes"]),
            line=theme.escape(line_words(trace.sources, each["file"], each["line"])),
            tensor=theme.escape(each["tensor"]),
            offset=each["offset"],
            time=format_time(each["end_us"] - each["start_us"]),
        )
        for each in atomics.to_dict("records")
    ]
    traces = [
        go.Bar(
            name=name,
            base=rows[begin],
            x=rows[end] - rows[begin],
            y=rows["core"],
            orientation="h",
            width=0.8,
            marker={"color": colour, "line_width": 0},
            hovertext=texts,
            hovertemplate="%{hovertext}<extra></extra>",
        )
        for name, rows, begin, end, colour, texts in [
            (tr("Waiting"), held, "ready_us", "start_us", _WAITING, waits),
            (tr("Copying"), atomics, "start_us", "end_us", _COPYING, copies),
        ]
    ]
    if 0 < len(held) <= _MOST_LINKS:
        gaps = np.full(len(held), np.nan)
        links = go.Scatter(
            name=tr("Hand-over"),
            x=np.c_[held["start_us"], held["start_us"], gaps].ravel(),
            y=np.c_[held["holder"].to_numpy(float), held["core"], gaps].ravel(),
            mode="lines",
            line={"color": theme.MUTED, "width": 1},
            hoverinfo="skip",
        )
        traces.append(links)
    return traces


def _shares(atomics: pd.DataFrame, cores: int, window: tuple[float, float]) -> list[go.Heatmap | go.Bar]:
    """Too many copies for a bar each: the share of each bin that a core spends waiting, and copying."""
    together = -(-cores // _MOST_ROWS)
    band, bands = atomics["core"].to_numpy() // together, -(-cores // together)
    ready, start, end = (atomics[name].to_numpy() for name in ("ready_us", "start_us", "end_us"))
    waiting, copying = (
        np.minimum(binned_sum(*span, 1 / together, band, bands, window, BINS), 1).astype(np.float32)
        for span in [(ready, start), (start, end)]
    )
    grid = {
        "x": bin_edges(window, BINS),
        "y0": (together - 1) / 2,
        "dy": together,
        "zmin": 0,
        "zmax": 1,
        "ygap": int(bands <= 64),
        "showscale": False,
    }
    hover = theme.hover(
        tr("<b>{core}</b> at {time} µs", core="%{y}", time="%{x}"),
        tr("Waiting {waiting}, copying {copying}", waiting="%{customdata:.0%}", copying="%{z:.0%}"),
    )
    return [
        go.Heatmap(
            z=waiting, colorscale=[(0, theme.fade(theme.ALERT, 0)), (1, _WAITING)], hoverinfo="skip", **grid
        ),
        go.Heatmap(
            z=copying, customdata=waiting, colorscale=theme.ramp(_COPYING, 0), hovertemplate=hover, **grid
        ),
        go.Bar(name=tr("Waiting"), x=[None], y=[None], marker_color=_WAITING),
        go.Bar(name=tr("Copying"), x=[None], y=[None], marker_color=_COPYING),
    ]
