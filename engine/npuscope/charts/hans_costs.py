"""What counting the HANS histogram costs, and what the codec makes of it."""

import math
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from npuscope.charts import theme
from npuscope.charts.selection import NOTHING, Selection
from npuscope.hans.codec import CompressedSize, entropy_bits
from npuscope.hans.counting import read_counting
from npuscope.hans.stream import StreamSize
from npuscope.machine.architecture import Pipe
from npuscope.record import Record
from npuscope.support.translation import marked, tr, trp

_COUNTED = Pipe.VECTOR.colour
_MOST_POINTS = 1024
_PARTS = {
    marked("Low bytes"): marked("All but the top byte of each value, stored unchanged"),
    marked("Top bytes"): marked("As they are, as packed ranks, or at their entropy"),
    marked("Tails"): marked("The header, and each core's final state, which holds its last ranks"),
    marked("Widths"): marked("The bit width of each block of 64"),
    marked("Spilled"): marked("Top bytes that did not fit in fixed, stored unchanged"),
}


def passes_chart(run: Record, picked: Selection = NOTHING) -> go.Figure:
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
    scope = tr(" and the next {count}, on average", count=group - 1) if group > 1 else ""
    hovers = [
        f"<b>{tr('Core {core}, tile {tile}', core=core, tile=tile)}</b>{scope}<br>"
        + (
            tr("{found:.3g} distinct symbols, {made:.3g} passes", found=found, made=made)
            if made
            else tr("{found:.3g} distinct symbols, read value by value on the Scalar pipe", found=found)
        )
        for (core, tile), made, found in zip(places, passes, distinct, strict=True)
    ]
    figure = theme.figure(
        250,
        barmode="overlay",
        bargap=0.2 if tiles <= 64 else 0,
        hovermode="x",
        xaxis={
            "title": theme.title(
                tr("Tile of {tile_length:,} values, in the tensor's order", tile_length=counting.tile_length)
            ),
            "tickformat": ",d",
        },
        yaxis=theme.fixed_axis(trp("over a tile", "Passes"), rangemode="tozero"),
    )
    bar = {"x": firsts + (group - 1) / 2, "marker_line_width": 0}
    hover = {"customdata": places, "hovertext": hovers, "hoverinfo": "text"}
    figure.add_bar(
        y=passes, name=trp("over a tile", "Passes"), marker_color=theme.fade(_COUNTED, 0.35), **hover, **bar
    )
    figure.add_bar(y=distinct, name=tr("Distinct symbols"), marker_color=_COUNTED, hoverinfo="skip", **bar)
    if picked.core is not None:
        own = np.flatnonzero(counting.tile_core == picked.core)
        own = own if picked.tile is None else own[picked.tile :][:1]
        outline = {"color": theme.ACCENT, "width": 2}
        figure.add_shape(
            type="rect", x0=own[0] - 0.5, x1=own[-1] + 0.5, y0=0, y1=1, yref="paper", line=outline
        )
    return figure


def size_chart(size: StreamSize, pdf: NDArray[Any]) -> go.Figure:
    """The tensor as it is, as HANS stores it, and as an ideal coder of the top byte would."""
    values = size.original - size.mantissa
    rows = (tr("Original"), "HANS", tr("Entropy limit"))
    parts = {
        "Low bytes": (theme.fade(theme.MUTED, 0.4), (size.mantissa,) * 3),
        "Top bytes": (theme.ACCENT, (values, size.ranks, math.ceil(values * entropy_bits(pdf) / 8))),
        "Tails": (theme.fade(theme.ACCENT, 0.5), (0, size.tails, 0)),
        "Widths": (theme.CATEGORIES[1], (0, size.widths, 0)),
    }
    if size.spilled:
        parts["Spilled"] = (theme.ALERT, (0, size.spilled, 0))
    totals = np.sum([amounts for _, amounts in parts.values()], axis=0)
    figure = theme.figure(
        250,
        barmode="stack",
        bargap=0.42,
        legend=theme.PLAIN_LEGEND | {"x": -0.25, "traceorder": "normal"},
        xaxis=theme.bare_axis(
            tr("Share of the original size"),
            range=(0, 1.45 * totals.max() / size.original),
            tickvals=np.arange(0, 1.01, 0.25),
            tickformat=".0%",
        ),
        yaxis=theme.bare_axis(autorange="reversed"),
    )
    for name, (colour, amounts) in parts.items():
        figure.add_bar(
            y=rows,
            x=np.divide(amounts, size.original),
            name=tr(name),
            orientation="h",
            marker={"color": colour, "line_width": 0},
            hovertext=[
                tr(
                    "<b>{part}</b>: {amount:,} bytes<br>{about}",
                    part=tr(name),
                    amount=amount,
                    about=tr(_PARTS[name]),
                )
                for amount in amounts
            ],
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
        xaxis=theme.fixed_axis(tr("Bits a top byte"), dtick=1),
        yaxis=theme.fixed_axis(trp("of 64 values", "Blocks"), tickformat=".0%"),
    )
    return figure.add_bar(
        x=np.arange(1, len(blocks) + 1),
        y=blocks / blocks.sum(),
        customdata=blocks,
        marker={"color": theme.ACCENT, "line_width": 0},
        hovertemplate=theme.hover(
            tr(
                "<b>{bits} bits</b><br>{blocks} blocks, {share}",
                bits="%{x}",
                blocks="%{customdata:,}",
                share="%{y:.1%}",
            )
        ),
    )
