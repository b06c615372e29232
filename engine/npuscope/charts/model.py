"""A whole model: every tensor's exponent histogram, and what HANS saves."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from npuscope.charts import theme
from npuscope.charts.hans import SYMBOL_TITLE, symbol_labels
from npuscope.dtypes import DType
from npuscope.hans.codec import BINS
from npuscope.hans.rates import PLANNED, PUBLISHED
from npuscope.hans.survey import Survey
from npuscope.hans.verdict import Verdict
from npuscope.machine.architecture import Pipe
from npuscope.support.translation import marked, tr, trp

ORDERS = (marked("Kind"), marked("Name"), marked("Entropy"))
MOST_ROWS = 2000
"""Of a model with more float tensors, the heatmap shows the largest."""

_COUNT, _SAVED, _SPILLED = Pipe.VECTOR.colour, theme.ACCENT, theme.ALERT
_MOST_LABELS = 26
_LABEL_LETTERS = 48


def rows(survey: Survey, order: str = ORDERS[0]) -> list[str]:
    """The heatmap's tensors, from the top. Those of one kind differ only in their layer's number."""
    table = survey.tensors.loc[survey.pdfs.index]
    table = table[table["elements"].rank(method="first", ascending=False) <= MOST_ROWS]
    if order == "Entropy":
        return list(table.sort_values("entropy_bits", kind="stable").index)
    return sorted(table.index, key=_kind) if order == "Kind" else list(table.index)


def _kind(name: str) -> str:
    return re.sub(r"(?<![^./])\d+(?![^./])", "*", name)


def heatmap(survey: Survey, order: str = ORDERS[0], picked: str | None = None) -> go.Figure:
    """A row a tensor, beside its entropy and its size. A point's y is the escaped name of its tensor."""
    names = rows(survey, order)
    table, counts = survey.tensors.loc[names], survey.pdfs.loc[names].to_numpy()
    labels = [theme.escape(name) for name in names]
    symbols = np.flatnonzero(counts.any(axis=0))
    shares = (counts[:, symbols] / counts.sum(axis=1, keepdims=True)).astype(np.float32)
    columns, ticks = _columns(symbols.tolist(), set(table["dtype"]))
    places, words, edges = _row_labels(names, order)
    every = math.ceil(len(symbols) / 14)
    beside: dict[str, Any] = {"showgrid": True, "nticks": 4}
    figure = theme.figure(
        min(480, 150 + 26 * len(names)),
        showlegend=False,
        margin={"t": 34},
        hovermode="closest",
        xaxis=theme.bare_axis(
            tr(SYMBOL_TITLE),
            domain=(0, 0.7),
            type="category",
            tickvals=columns[::every],
            ticktext=ticks[::every],
            tickangle=0,
        ),
        xaxis2=theme.fixed_axis(tr("Entropy (bits)"), domain=(0.725, 0.85), **beside),
        xaxis3=theme.fixed_axis(tr("HANS size"), domain=(0.875, 1), tickformat=".0%", **beside),
        yaxis={
            "type": "category",
            "range": (len(names) - 0.5, -0.5),
            "tickvals": [labels[place] for place in places],
            "ticktext": words,
            "showgrid": False,
        },
    )
    above = {"x": 0.7, "xanchor": "right", "y": 1.01, "yanchor": "bottom", "len": 0.2, "xpad": 0, "ypad": 2}
    figure.add_heatmap(
        x=columns,
        y=labels,
        # The root brings out the rare symbols, which set the blocks' widths.
        z=np.sqrt(np.where(shares > 0, shares, np.nan)),
        customdata=shares,
        zmin=0,
        zmax=1,
        colorscale=[(0, theme.fade(_COUNT, 0.07)), (0.6, theme.fade(_COUNT, 1)), (1, theme.ACCENT)],
        colorbar={
            "orientation": "h",
            "thickness": 7,
            "outlinewidth": 0,
            **above,
            "tickvals": np.sqrt([0.01, 0.1, 0.4, 0.9]),
            "ticktext": ["1 %", "10 %", "40 %", "90 %"],
        },
        hovertemplate=theme.hover(
            "<b>%{y}</b>", "%{x}", tr("{share} of its values", share="%{customdata:.3~%}")
        ),
    )
    taken = (table["refusal"] == "").to_numpy()
    dots = {"y": labels, "mode": "markers"}
    size = 4 if len(names) > 60 else 8
    figure.add_scatter(
        x=table["entropy_bits"],
        xaxis="x2",
        marker={"size": size, "color": np.where(taken, _COUNT, theme.fade(theme.MUTED, 0.6))},
        hovertemplate=theme.hover("<b>%{y}</b>", tr("{bits} bits a top byte", bits="%{x:.2f}")),
        **dots,
    )
    figure.add_scatter(
        x=table["share"],
        xaxis="x3",
        marker={"size": size, "color": _SAVED},
        customdata=table["compressed_bytes"].astype(float),
        hovertemplate=theme.hover(
            "<b>%{y}</b>", tr("{size} B, {share} of its size", size="%{customdata:,}", share="%{x:.1%}")
        ),
        **dots,
    )
    _mark_signs(figure, int(np.searchsorted(symbols, BINS // 2)), len(symbols))
    across = {"xref": "paper", "x0": 0, "x1": 1}
    for edge in edges:
        rule = {"color": theme.fade(theme.MUTED, 0.3), "width": 1}
        figure.add_shape(type="line", y0=edge - 0.5, y1=edge - 0.5, line=rule, **across)
    if picked in names:
        row, reach = names.index(picked), max(0.5, len(names) / 200)
        outline = {"color": Pipe.MTE3.colour, "width": 1.5}
        figure.add_shape(type="rect", y0=row - reach, y1=row + reach, line=outline, **across)
    return figure


def _columns(symbols: Sequence[int], dtypes: set[str]) -> tuple[list[str], list[str]]:
    """Each symbol's hover text and tick. A top byte means the same in bfloat16 and float32 alone."""
    if "float16" in dtypes and len(dtypes) > 1:
        return [f"0x{symbol:02X}" for symbol in symbols], [f"{symbol:02X}" for symbol in symbols]
    starts, ranges = symbol_labels(DType.parse(min(dtypes)))
    return (
        [f"0x{symbol:02X} · {ranges[symbol]}" for symbol in symbols],
        [f"{symbol:02X}<br>{starts[symbol]}" for symbol in symbols],
    )


def _row_labels(names: list[str], order: str) -> tuple[list[int], list[str], list[int]]:
    """The rows that get a label, their labels, and the rows at which another kind starts."""

    def short(name: str) -> str:
        return theme.escape(name if len(name) <= _LABEL_LETTERS else f"…{name[1 - _LABEL_LETTERS :]}")

    if order != "Kind" or len(names) <= _MOST_LABELS:
        places = list(range(0, len(names), math.ceil(len(names) / _MOST_LABELS)))
        return places, [short(names[place]) for place in places], []
    places, words, edges, start, room = [], [], [], 0, len(names) / _MOST_LABELS
    for kind, count in Counter(map(_kind, names)).items():
        middle = start + count // 2
        if not places or middle - places[-1] >= room:
            places.append(middle)
            words.append(short(kind if count > 1 else names[start]))
        if count >= room / 2:
            edges += [start, start + count]
        start += count
    return places, words, sorted(set(edges) - {0, len(names)})


def _mark_signs(figure: go.Figure, positives: int, bins: int) -> None:
    label = {"y": 1, "yref": "paper", "xanchor": "left", "yanchor": "bottom", "showarrow": False}
    if positives:
        figure.add_annotation(text=tr("Positive"), x=-0.5, font_color=theme.MUTED, **label)
    if positives < bins:
        edge, line = positives - 0.5, {"color": theme.MUTED, "width": 1, "dash": "dot"}
        figure.add_annotation(text=tr("Negative"), x=edge, font_color=theme.MUTED, **label)
        figure.add_shape(type="line", x0=edge, x1=edge, y0=0, y1=1, yref="paper", line=line)


def trade_off_chart(survey: Survey, verdict: Verdict) -> go.Figure:
    """Device bytes saved and bytes spilled, against the size of `fixed`."""
    table = survey.trade_off[survey.trade_off.index <= max(1, verdict.fixed)]
    figure = theme.figure(
        230,
        hovermode="x",
        legend=theme.PLAIN_LEGEND,
        xaxis=theme.fixed_axis(tr("Size of fixed (bytes a value)")),
        yaxis=theme.fixed_axis(tr("Share of the original"), tickformat=".0%"),
    )
    for name, column, colour in [
        (trp("bytes", "Saved"), "saved_bytes", _SAVED),
        (tr("Spilled"), "spilled_bytes", _SPILLED),
    ]:
        figure.add_scatter(
            x=table.index,
            y=table[column] / verdict.original_bytes,
            name=name,
            mode="lines",
            line={"color": colour, "width": 2},
            hovertext=[f"{name}: {theme.format_bytes(amount)}" for amount in table[column]],
            hoverinfo="x+text",
        )
        chosen = getattr(verdict, column) / verdict.original_bytes
        marker = {"color": colour, "size": 9}
        figure.add_scatter(x=[verdict.fixed], y=[chosen], marker=marker, hoverinfo="skip", showlegend=False)
    line = {"color": theme.MUTED, "width": 1, "dash": "dot"}
    return figure.add_shape(
        type="line", x0=verdict.fixed, x1=verdict.fixed, y0=0, y1=1, yref="paper", line=line
    )


def reuse_chart(verdict: Verdict) -> go.Figure:
    """The compressed size, by where its PDF comes from."""
    losses = {
        tr("Its own"): 0,
        tr("The model's"): verdict.pooled_pdf_loss_bytes,
        tr("The first's"): verdict.first_pdf_loss_bytes,
    }
    sizes = [verdict.compressed_bytes + loss for loss in losses.values()]
    shares = [size / verdict.original_bytes for size in sizes]
    hovers = [f"{size:,} B" for size in sizes]
    figure = _bars(list(losses), shares, [f"{share:.2%}".replace("%", " %") for share in shares], hovers)
    return figure.update_xaxes(title=theme.title(tr("Compressed size, by PDF")), tickformat=".0%", dtick=0.25)


def link_chart(verdict: Verdict) -> go.Figure:
    """The link speed below which HANS pays, by each published pair of rates."""
    speeds = [rates.break_even_gb_s(verdict.share) for rates in PUBLISHED]
    hovers = [
        tr(
            "<b>Encode {encode:.4g} GB/s, decode {decode:.4g} GB/s</b>",
            encode=rates.encode_gb_s,
            decode=rates.decode_gb_s,
        )
        + "<br>"
        + re.sub(r"([:.]) |([：。])(?=.)", r"\1\2<br>", tr(rates.source))
        for rates in PUBLISHED
    ]
    titles = [tr(rates.title) for rates in PUBLISHED]
    figure = _bars(titles, speeds, [f"{speed:.3g}" for speed in speeds], hovers, PUBLISHED.index(PLANNED))
    return figure.update_xaxes(title=theme.title(tr("Break-even link speed (GB/s)")))


def _bars(
    titles: list[str], values: list[float], texts: list[str], hovers: list[str], main: int = 0
) -> go.Figure:
    figure = theme.figure(
        230,
        bargap=0.5,
        xaxis=theme.bare_axis(range=(0, 1.4 * max(values) or 1)),
        yaxis=theme.bare_axis(autorange="reversed"),
    )
    colours = [theme.fade(_SAVED, 1 if place == main else 0.45) for place in range(len(values))]
    return figure.add_bar(
        x=values,
        y=titles,
        orientation="h",
        marker={"color": colours, "line_width": 0},
        text=texts,
        textposition="outside",
        cliponaxis=False,
        hovertext=hovers,
        hoverinfo="text",
    )
