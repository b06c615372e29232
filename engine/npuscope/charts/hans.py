"""The HANS histogram as it builds up, what counting it costs, and what the codec makes of it."""

import math
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from npuscope.analysis.wording import format_percent
from npuscope.charts import theme
from npuscope.charts.selection import NOTHING, Selection
from npuscope.dtypes import DType
from npuscope.machine.isa import Pipe
from npuscope.operators.hans_pdf.codec import CompressedSize, entropy_bits
from npuscope.operators.hans_pdf.counting import read_counting
from npuscope.operators.hans_pdf.tiling import BINS
from npuscope.run import Run

_COUNTED = theme.PIPE_COLOURS[Pipe.VECTOR]
_LANDED = theme.PIPE_COLOURS[Pipe.MTE3]
_TO_COME = theme.fade(theme.MUTED, 0.25)
_NEGATIVE = BINS // 2
_MOST_POINTS = 1024
_MOST_TICKS = 16
_PARTS = {
    "Lower bytes": "All but the top byte of each value, stored unchanged",
    "Top bytes": "As they are, as packed ranks, or at their entropy",
    "Tails": "The header, and each core's final state, which holds its last ranks",
    "Widths": "The bit width of each block of 64",
}


def _title(text: str) -> dict[str, Any]:
    return {"text": text, "standoff": 10, "font": {"size": 12}}


def pdf_chart(
    run: Run, time_us: float = math.inf, log: bool = False, occupied_only: bool = False
) -> go.Figure:
    """The 256 bins at a moment: what the cores have counted, and what has landed in the shared PDF."""
    counting = read_counting(run)
    pdf, landed, counted = counting.pdf, counting.landed(time_us), counting.counted(time_us).sum(axis=0)
    starts, ranges = _symbol_labels(run.trace.tensors[0].dtype)
    symbols = np.flatnonzero(pdf) if occupied_only else np.arange(BINS)
    places = np.flatnonzero(pdf[symbols])
    hovers = [
        f"<b>0x{symbol:02X}</b> · {ranges[symbol]}<br>{pdf[symbol]:,} values in the end, "
        f"{format_percent(pdf[symbol] / pdf.sum())}<br>{counted[symbol]:,} counted, {landed[symbol]:,} landed"
        for symbol in symbols[places]
    ]
    layers = [
        ("To come", pdf, _TO_COME),
        ("Counted in a core", counted, _COUNTED),
        ("Landed in the PDF", landed, _LANDED),
    ]
    ticks = np.arange(0, len(symbols), math.ceil(len(symbols) / _MOST_TICKS))
    margin = max(0.5, (12 - len(symbols)) / 2)
    figure = theme.figure(
        330,
        barmode="overlay",
        hovermode="x",
        hoverdistance=6,
        legend={"traceorder": "reversed", "itemclick": False, "itemdoubleclick": False},
        uirevision=f"{log} {symbols.tobytes().hex()} {pdf.max()}",
        xaxis={
            "title": _title("Top byte, and the value at which its range starts"),
            "range": (-margin, len(symbols) - 1 + margin),
            "tickvals": ticks,
            "ticktext": [f"{symbol:02X}<br>{starts[symbol]}" for symbol in symbols[ticks]],
            "tickangle": 0,
            "ticks": "outside",
            "ticklen": 3,
            "tickcolor": theme.MUTED,
        },
        yaxis={
            "title": _title("Values"),
            "type": "log" if log else "linear",
            "range": (-0.3, math.log10(pdf.max()) * 1.14) if log else (0, pdf.max() * 1.1),
            "dtick": 1 if log else None,
            "tickformat": "~s",
            "fixedrange": True,
        },
    )
    for name, counts, colour in layers:
        hover = {"hovertext": hovers, "hoverinfo": "text"} if counts is pdf else {"hoverinfo": "skip"}
        marker = {"color": colour, "line_width": 0}
        figure.add_bar(x=places, y=counts[symbols[places]], name=name, marker=marker, width=0.86, **hover)
    _mark_signs(figure, int(np.searchsorted(symbols, _NEGATIVE)), len(symbols), margin)
    if not occupied_only:
        _mark_last_pass(figure, int(places[-1]))
    return figure


def _mark_signs(figure: go.Figure, positives: int, bins: int, margin: float) -> None:
    label = {"y": 1, "yref": "paper", "xanchor": "left", "yanchor": "top", "showarrow": False, "xshift": 4}
    if positives:
        figure.add_annotation(text="Positive", x=-margin, font_color=theme.MUTED, **label)
    if positives < bins:
        start = positives - 0.5 if positives else -margin
        shade = {"fillcolor": theme.fade(theme.MUTED, 0.08), "line_width": 0, "layer": "below"}
        figure.add_shape(type="rect", x0=start, x1=bins - 1 + margin, y0=0, y1=1, yref="paper", **shade)
        figure.add_annotation(text="Negative", x=start, font_color=theme.MUTED, **label)


def _mark_last_pass(figure: go.Figure, symbol: int) -> None:
    edge, room = symbol + 1, symbol < 0.8 * BINS
    line = {"color": theme.MUTED, "width": 1, "dash": "dot"}
    figure.add_shape(type="line", x0=edge, x1=edge, y0=0, y1=0.88, yref="paper", line=line)
    figure.add_annotation(
        text=f"Passes run from 00<br>as far as {symbol:02X}",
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


@cache
def _symbol_labels(dtype: DType) -> tuple[list[str], list[str]]:
    """For each top byte, the value of least magnitude that has it, and the range of all that do."""
    first_bits = np.arange(_NEGATIVE + 1, dtype=f"u{dtype.size}") << (dtype.bits - 8)
    with np.errstate(invalid="ignore"):
        edges = [float(edge) for edge in first_bits.view(dtype.numpy).astype(np.float32)]
    starts, ranges = [], []
    for sign in "+−":
        for low, high in pairwise(edges):
            if not math.isfinite(low):
                starts.append("NaN" if math.isnan(low) else f"{sign}∞")
                ranges.append("NaN" if math.isnan(low) else f"{sign}∞ and NaN")
                continue
            starts.append(sign + _magnitude(low, 2 if not 1 <= low < 1000 else 3))
            end = f"{sign}∞, and NaN" if high < low else sign + _magnitude(high, 4)
            ranges.append(f"{sign}{_magnitude(low, 4)} to {end}")
    return starts, ranges


def _magnitude(value: float, digits: int) -> str:
    mantissa, _, exponent = f"{value:.{digits}g}".replace("inf", "∞").partition("e")
    return f"{mantissa}e{int(exponent)}".replace("-", "−") if exponent else mantissa


def cores_chart(run: Run, time_us: float = math.inf, picked: Selection = NOTHING) -> go.Figure:
    """How far each core has counted at a moment, and whose atomic add has landed."""
    counting = read_counting(run)
    cores = np.arange(len(counting.added))
    shares = counting.counted(time_us).sum(axis=1) / counting.added.sum(axis=1)
    tiles = np.bincount(counting.tile_core)
    done = np.bincount(counting.tile_core[counting.tile_end_us <= time_us], minlength=len(cores))
    hovers = [
        f"<b>Core {core}</b><br>{done[core]:,} of {tiles[core]:,} tiles counted<br>"
        f"its add lands at {counting.landed_us[core]:,.2f} µs"
        for core in cores
    ]
    figure = theme.figure(
        330,
        barmode="overlay",
        showlegend=False,
        margin={"r": 18, "t": 38, "b": 62},
        hovermode="y",
        xaxis={
            "title": _title("Share counted"),
            "tickformat": ".0%",
            "range": (0, 1),
            "dtick": 0.5,
            "fixedrange": True,
        },
        yaxis={
            "title": _title("Core"),
            "range": (max(len(cores), 8) - 0.5, -0.5),
            "tickvals": cores[:: math.ceil(len(cores) / 8)],
            "showgrid": False,
            "fixedrange": True,
        },
    )
    bar = {"y": cores, "orientation": "h", "width": 0.72, "marker_line_width": 0}
    figure.add_bar(x=np.ones(len(cores)), marker_color=_TO_COME, hovertext=hovers, hoverinfo="text", **bar)
    colours = np.where(counting.landed_us <= time_us, _LANDED, _COUNTED)
    opacity = np.where((cores == picked.core) | (picked.core is None), 1, 0.35)
    return figure.add_bar(x=shares, marker_color=colours, marker_opacity=opacity, hoverinfo="skip", **bar)


def passes_chart(run: Run, picked: Selection = NOTHING) -> go.Figure:
    """Passes over each tile, against the symbols that it holds. A point's customdata is its core and tile."""
    counting = read_counting(run)
    tiles = len(counting.passes)
    group = math.ceil(tiles / _MOST_POINTS)
    firsts = np.arange(0, tiles, group)
    within_core = np.arange(tiles) - np.searchsorted(counting.tile_core, counting.tile_core)

    def means(values: NDArray[Any]) -> NDArray[np.float64]:
        return np.add.reduceat(values, firsts) / np.diff(firsts, append=tiles)

    passes, distinct = means(counting.passes), means(counting.distinct)
    places = np.column_stack([counting.tile_core[firsts], within_core[firsts]]).tolist()
    scope = f" and the next {group - 1}, on average" if group > 1 else ""
    hovers = [
        f"<b>Core {core}, tile {tile}</b>{scope}<br>{found:.3g} distinct symbols, "
        + (f"{made:.3g} passes" if made else "read value by value on the Scalar pipe")
        for (core, tile), made, found in zip(places, passes, distinct, strict=True)
    ]
    figure = theme.figure(
        250,
        barmode="overlay",
        bargap=0.2 if tiles <= 64 else 0,
        hovermode="x",
        xaxis={
            "title": _title("Tile of 4,096 values, in the tensor's order"),
            "tickformat": ",d",
        },
        yaxis={
            "title": _title("Passes"),
            "rangemode": "tozero",
            "fixedrange": True,
        },
    )
    bar = {"x": firsts + (group - 1) / 2, "marker_line_width": 0}
    hover = {"customdata": places, "hovertext": hovers, "hoverinfo": "text"}
    figure.add_bar(y=passes, name="Passes", marker_color=theme.fade(_COUNTED, 0.35), **hover, **bar)
    figure.add_bar(y=distinct, name="Distinct symbols", marker_color=_COUNTED, hoverinfo="skip", **bar)
    if picked.core is not None:
        own = np.flatnonzero(counting.tile_core == picked.core)
        own = own if picked.tile is None else own[picked.tile :][:1]
        outline = {"color": theme.ACCENT, "width": 2}
        figure.add_shape(
            type="rect", x0=own[0] - 0.5, x1=own[-1] + 0.5, y0=0, y1=1, yref="paper", line=outline
        )
    return figure


def size_chart(size: CompressedSize, pdf: NDArray[Any]) -> go.Figure:
    """The tensor as it is, as HANS stores it, and as an ideal coder of the top byte would."""
    values = size.original - size.mantissa
    rows = ("Original", "HANS", "Entropy limit")
    parts = {
        "Lower bytes": (theme.fade(theme.MUTED, 0.4), (size.mantissa,) * 3),
        "Top bytes": (theme.ACCENT, (values, size.ranks, math.ceil(values * entropy_bits(pdf) / 8))),
        "Tails": (theme.fade(theme.ACCENT, 0.5), (0, size.tails, 0)),
        "Widths": (theme.CATEGORIES[1], (0, size.widths, 0)),
    }
    totals = np.sum([amounts for _, amounts in parts.values()], axis=0)
    figure = theme.figure(
        250,
        barmode="stack",
        bargap=0.42,
        legend={"traceorder": "normal", "itemclick": False, "itemdoubleclick": False},
        xaxis={
            "title": _title("Share of the original size"),
            "range": (0, 1.3 * totals.max() / size.original),
            "tickvals": np.arange(0, 1.01, 0.25),
            "tickformat": ".0%",
            "showgrid": True,
            "fixedrange": True,
        },
        yaxis={"autorange": "reversed", "fixedrange": True, "showgrid": False},
    )
    for name, (colour, amounts) in parts.items():
        figure.add_bar(
            y=rows,
            x=np.divide(amounts, size.original),
            name=name,
            orientation="h",
            marker={"color": colour, "line_width": 0},
            hovertext=[f"<b>{name}</b>: {amount:,} bytes<br>{_PARTS[name]}" for amount in amounts],
            hoverinfo="text",
        )
    for row, total in zip(rows, totals, strict=True):
        figure.add_annotation(
            text=f"{total:,} B", x=total / size.original, y=row, xanchor="left", xshift=4, showarrow=False
        )
    return figure


def widths_chart(size: CompressedSize) -> go.Figure:
    """How many bits a value the blocks of 64 are coded with."""
    blocks = size.blocks_by_width[1:]
    figure = theme.figure(
        250,
        xaxis={"title": _title("Bits a top byte"), "dtick": 1, "fixedrange": True},
        yaxis={"title": _title("Blocks"), "tickformat": ".0%", "fixedrange": True},
    )
    return figure.add_bar(
        x=np.arange(1, len(blocks) + 1),
        y=blocks / blocks.sum(),
        customdata=blocks,
        marker={"color": theme.ACCENT, "line_width": 0},
        hovertemplate="<b>%{x} bits</b><br>%{customdata:,} blocks, %{y:.1%}<extra></extra>",
    )
