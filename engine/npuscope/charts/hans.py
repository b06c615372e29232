"""The HANS histogram as it builds up."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go

from npuscope.analysis.wording import format_percent
from npuscope.charts import theme
from npuscope.charts.selection import NOTHING, Selection
from npuscope.dtypes import DType
from npuscope.hans.codec import BINS
from npuscope.hans.counting import read_counting
from npuscope.machine.architecture import Pipe
from npuscope.record import Record
from npuscope.support.translation import marked, tr, trp

Restyle = tuple[dict[str, Any], list[int]]
"""The arguments of `Plotly.restyle`: values by attribute, and the traces that take them."""

SYMBOL_TITLE = marked("Top byte, and the value at which its range starts")

_COUNTED = Pipe.VECTOR.colour
_LANDED = Pipe.MTE3.colour
_TO_COME = theme.fade(theme.MUTED, 0.25)
_NEGATIVE = BINS // 2
_MOST_TICKS = 12


def pdf_chart(
    run: Record, time_us: float = math.inf, log: bool = False, occupied_only: bool = False
) -> go.Figure:
    """The 256 bins at a moment: what the cores have counted, and what has landed in the shared PDF."""
    counting = read_counting(run)
    pdf, landed, counted = counting.pdf, counting.landed([time_us])[0], counting.counted([time_us])[0][0]
    starts, ranges = symbol_labels(run.trace.tensors[0].dtype)
    symbols = np.flatnonzero(pdf) if occupied_only else np.arange(BINS)
    places = np.flatnonzero(pdf[symbols])
    hovers = [
        tr(
            "<b>0x{symbol:02X}</b> · {ranges}<br>{pdf:,} values, {share} of all",
            symbol=symbol,
            ranges=ranges[symbol],
            pdf=pdf[symbol],
            share=format_percent(pdf[symbol] / pdf.sum()),
        )
        for symbol in symbols[places]
    ]
    layers = [
        (tr("To come"), pdf, _TO_COME),
        (tr("Counted in a core"), counted, _COUNTED),
        (tr("Landed in the PDF"), landed, _LANDED),
    ]
    ticks = np.arange(0, len(symbols), math.ceil(len(symbols) / _MOST_TICKS) if occupied_only else 16)
    margin = max(0.5, (12 - len(symbols)) / 2)
    figure = theme.figure(
        330,
        barmode="overlay",
        hovermode="x",
        hoverdistance=6,
        legend=theme.PLAIN_LEGEND | {"traceorder": "reversed"},
        xaxis={
            "title": theme.title(tr(SYMBOL_TITLE)),
            "range": (-margin, len(symbols) - 1 + margin),
            "tickvals": ticks,
            "ticktext": [f"{symbol:02X}<br>{starts[symbol]}" for symbol in symbols[ticks]],
            "tickangle": 0,
            "ticks": "outside",
            "ticklen": 3,
            "tickcolor": theme.MUTED,
        },
        yaxis=theme.fixed_axis(
            trp("lesson", "Values"),
            type="log" if log else "linear",
            range=(-0.3, math.log10(pdf.max()) * 1.14) if log else (0, pdf.max() * 1.1),
            dtick=1 if log else None,
            tickformat="~s",
        ),
    )
    for name, counts, colour in layers:
        hover = {"hovertext": hovers, "hoverinfo": "text"} if counts is pdf else {"hoverinfo": "skip"}
        marker = {"color": colour, "line_width": 0}
        figure.add_bar(x=places, y=counts[symbols[places]], name=name, marker=marker, width=0.86, **hover)
    _mark_signs(figure, int(np.searchsorted(symbols, _NEGATIVE)), len(symbols), margin)
    if counting.tries_every_symbol and not occupied_only:
        _mark_last_pass(figure, int(places[-1]))
    return figure


def _mark_signs(figure: go.Figure, positives: int, bins: int, margin: float) -> None:
    label = {"y": 1, "yref": "paper", "xanchor": "left", "yanchor": "top", "showarrow": False, "xshift": 4}
    if positives:
        figure.add_annotation(text=tr("Positive"), x=-margin, font_color=theme.MUTED, **label)
    if positives < bins:
        start = positives - 0.5 if positives else -margin
        shade = {"fillcolor": theme.fade(theme.MUTED, 0.08), "line_width": 0, "layer": "below"}
        figure.add_shape(type="rect", x0=start, x1=bins - 1 + margin, y0=0, y1=1, yref="paper", **shade)
        figure.add_annotation(text=tr("Negative"), x=start, font_color=theme.MUTED, **label)


def _mark_last_pass(figure: go.Figure, symbol: int) -> None:
    edge, room = symbol + 1, symbol < 0.8 * BINS
    line = {"color": theme.MUTED, "width": 1, "dash": "dot"}
    figure.add_shape(type="line", x0=edge, x1=edge, y0=0, y1=0.88, yref="paper", line=line)
    figure.add_annotation(
        text=tr("Passes run from 00<br>as far as {symbol:02X}", symbol=symbol),
        x=edge,
        y=0.88,
        yref="paper",
        xanchor="left" if room else "right",
        yanchor="top",
        xshift=4 if room else -4,
        align="left" if room else "right",
        showarrow=False,
        font_color=theme.MUTED,
    )


def symbol_labels(dtype: DType) -> tuple[list[str], list[str]]:
    """For each top byte, the value of least magnitude that has it, and the range of all that do."""
    first_bits = np.arange(_NEGATIVE + 1, dtype=f"u{dtype.size}") << (dtype.bits - 8)
    with np.errstate(invalid="ignore"):
        edges = [float(edge) for edge in first_bits.view(dtype.numpy).astype(np.float32)]
    starts, ranges = [], []
    for sign in "+−":
        for low, high in pairwise(edges):
            if not math.isfinite(low):
                starts.append("NaN" if math.isnan(low) else f"{sign}∞")
                ranges.append("NaN" if math.isnan(low) else tr("{sign}∞ and NaN", sign=sign))
                continue
            digits = 3 if 1 <= low < 1000 else 2 if 1e-9 < low < 1e9 else 1
            starts.append(sign + _magnitude(low, digits))
            end = tr("{sign}∞, and NaN", sign=sign) if high < low else sign + _magnitude(high, 4)
            ranges.append(tr("{sign}{magnitude} to {end}", sign=sign, magnitude=_magnitude(low, 4), end=end))
    return starts, ranges


def _magnitude(value: float, digits: int) -> str:
    mantissa, _, exponent = f"{value:.{digits}g}".replace("inf", "∞").partition("e")
    return f"{mantissa}e{int(exponent)}".replace("-", "−") if exponent else mantissa


def cores_chart(run: Record, time_us: float = math.inf, picked: Selection = NOTHING) -> go.Figure:
    """How far each core has counted at a moment, and whose atomic add has landed."""
    counting = read_counting(run)
    cores = np.arange(len(counting.added))
    shares = counting.counted([time_us])[1][0] / counting.added.sum(axis=1)
    tiles = np.bincount(counting.tile_core)
    hovers = [
        tr(
            "<b>Core {core}</b><br>{tiles:,} tiles; its add lands at {landed_us:,.2f} µs",
            core=core,
            tiles=tiles[core],
            landed_us=counting.landed_us[core],
        )
        for core in cores
    ]
    figure = theme.figure(
        330,
        barmode="overlay",
        showlegend=False,
        margin={"r": 18, "t": 38, "b": 62},
        hovermode="y",
        xaxis=theme.fixed_axis(tr("Share counted"), tickformat=".0%", range=(0, 1), dtick=0.5),
        yaxis=theme.bare_axis(
            tr("Core"), range=(max(len(cores), 8) - 0.5, -0.5), tickvals=cores[:: math.ceil(len(cores) / 8)]
        ),
    )
    bar = {"y": cores, "orientation": "h", "width": 0.72, "marker_line_width": 0}
    figure.add_bar(x=np.ones(len(cores)), marker_color=_TO_COME, hovertext=hovers, hoverinfo="text", **bar)
    colours = np.where(counting.landed_us <= time_us, _LANDED, _COUNTED)
    opacity = np.where((cores == picked.core) | (picked.core is None), 1, 0.35)
    return figure.add_bar(x=shares, marker_color=colours, marker_opacity=opacity, hoverinfo="skip", **bar)


def restyles(run: Record, times_us: Sequence[float]) -> list[tuple[Restyle, Restyle]]:
    """For each time, what turns `pdf_chart` and `cores_chart` into the charts of that moment."""
    counting = read_counting(run)
    occupied = counting.pdf > 0
    by_symbol, by_core = counting.counted(times_us)
    counted, landed = by_symbol[:, occupied].tolist(), counting.landed(times_us)[:, occupied].tolist()
    shares = np.round(by_core / counting.added.sum(axis=1), 3).tolist()
    colours = np.where(counting.landed_us <= np.reshape(times_us, (-1, 1)), _LANDED, _COUNTED).tolist()
    return [
        (
            ({"y": [counted[step], landed[step]]}, [1, 2]),
            ({"x": [shares[step]], "marker.color": [colours[step]]}, [1]),
        )
        for step in range(len(times_us))
    ]
