"""What encoding and decoding cost, and on which links they pay."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from npuscope.charts import theme
from npuscope.hans.steps import STEPS, time_by_step
from npuscope.hans.stream import StreamSize
from npuscope.record import Record
from npuscope.support.translation import tr

_LINKS_GB_S = np.geomspace(0.1, 1000, 161)
_STEP_COLOURS = (theme.fade(theme.MUTED, 0.4), *theme.CATEGORIES[:5], theme.MUTED)


def steps_chart(encode: Record, decode: Record) -> go.Figure:
    """Each kernel's critical path, by step."""
    runs = {tr("Encode"): encode, tr("Decode"): decode}
    figure = theme.figure(
        250,
        barmode="stack",
        bargap=0.42,
        legend=theme.PLAIN_LEGEND | {"traceorder": "normal"},
        xaxis=theme.fixed_axis(tr("Predicted time (µs)")),
        yaxis=theme.bare_axis(autorange="reversed"),
    )
    for step, colour in zip(STEPS, _STEP_COLOURS, strict=True):
        times = [time_by_step(run)[step] for run in runs.values()]
        figure.add_bar(
            y=list(runs),
            x=times,
            name=tr(step),
            orientation="h",
            marker={"color": colour, "line_width": 0},
            hovertext=[
                f"<b>{tr(step)}</b><br>{theme.format_time(time)} · {theme.format_percent(time / run.time_us)}"
                for time, run in zip(times, runs.values(), strict=True)
            ],
            hoverinfo="text",
        )
    return figure


def link_chart(size: StreamSize, codec_us: Mapping[str, float]) -> go.Figure:
    """The time to encode, send and decode, over the time to send as it is: a curve for each named cost."""
    figure = theme.figure(
        250,
        hovermode="x",
        legend=theme.PLAIN_LEGEND,
        showlegend=True,
        xaxis=theme.fixed_axis(tr("Link speed (GB/s)"), type="log", dtick=1, hoverformat=".3~g"),
        yaxis=theme.fixed_axis(tr("Time, against plain sending"), range=(0.5, 1.5), tickformat=".0%"),
    )
    figure.add_hline(y=1, line={"color": theme.MUTED, "width": 1, "dash": "dot"})
    for (name, time_us), colour in zip(codec_us.items(), theme.CATEGORIES, strict=False):
        figure.add_scatter(
            x=_LINKS_GB_S,
            y=size.share + time_us * 1e3 * _LINKS_GB_S / size.original,
            name=name,
            mode="lines",
            line={"color": colour, "width": 2},
            hovertemplate=theme.hover("%{y:.0%}"),
        )
        if even := size.break_even_gb_s(time_us):
            figure.add_scatter(
                x=[even],
                y=[1],
                text=[f"{even:.3g}"],
                mode="markers+text",
                textposition="bottom right" if time_us == min(codec_us.values()) else "top left",
                marker={"color": colour, "size": 8},
                showlegend=False,
                hoverinfo="skip",
            )
    return figure
