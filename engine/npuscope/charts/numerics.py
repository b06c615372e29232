"""Bits, rounding errors, mask lanes and index arithmetic, as pictures."""

from collections.abc import Sequence
from typing import Any

import ml_dtypes
import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from npuscope.analysis.wording import format_percent
from npuscope.charts import theme
from npuscope.dtypes import DType
from npuscope.machine.architecture import Pipe
from npuscope.support.translation import marked, tr, trp
from npuscope.tileop import MASK_LEN, CastMode, continuous_mask
from npuscope.tileop.rounding import Rounded, bits_of

_FIELD_COLOURS = {
    marked("Sign"): theme.CATEGORIES[4],
    marked("Exponent"): theme.CATEGORIES[1],
    marked("Fraction"): theme.ACCENT,
    marked("Integer"): theme.CATEGORIES[6],
}
_ERROR_BINS = 41
_MOST_CELLS = 64


def bits_chart(value: NDArray[Any], rounded: Sequence[Rounded]) -> go.Figure:
    """The bits of one value, above those of each result. Bits that differ from CAST_RINT's are outlined."""
    rows = [(f"<b>{value.dtype.name}</b>", value), *((way.name, way.results) for way in rounded)]
    nearest = int(bits_of(rounded[CastMode.CAST_RINT].results)[0])
    cells: dict[str, list[tuple[float, int, int, int, bool]]] = {field: [] for field in _FIELD_COLOURS}
    heights = [-0.4, *range(1, len(rows))]
    for height, (_, number) in zip(heights, rows, strict=True):
        bits, fields = int(bits_of(number)[0]), _fields(DType.parse(number.dtype))
        for column, field in enumerate(fields):
            place = len(fields) - 1 - column
            differs = number is not value and bool((bits ^ nearest) >> place & 1)
            cells[field].append((height, column, place, bits >> place & 1, differs))
    figure = theme.figure(
        30 * len(rows) + 50,
        barmode="overlay",
        legend=theme.PLAIN_LEGEND,
        xaxis=theme.bare_axis(visible=False, range=(-0.6, 31.6)),
        yaxis=theme.bare_axis(
            tickvals=heights, ticktext=[name for name, _ in rows], range=(len(rows) - 0.4, -1)
        ),
    )
    for field, colour in _FIELD_COLOURS.items():
        if cells[field]:
            y, x, places, bits, differs = np.array(cells[field]).T
            hovers = [
                tr("Bit {place:.0f}: {field}", place=place, field=tr(field).lower()) for place in places
            ]
            _cells(figure, tr(field), colour, x, y, bits > 0, hovers, digits=True, outlined=differs > 0)
    return figure


def _fields(dtype: DType) -> list[str]:
    """What each bit is, from the highest down."""
    if not dtype.is_float:
        return ["Sign"] * dtype.is_signed + ["Integer"] * (dtype.bits - dtype.is_signed)
    kind = ml_dtypes.finfo(dtype.numpy)
    return ["Sign"] + ["Exponent"] * kind.nexp + ["Fraction"] * kind.nmant


def _cells(
    figure: go.Figure,
    name: str,
    colour: str,
    x: NDArray[Any],
    y: NDArray[Any],
    on: NDArray[np.bool_],
    hovers: Sequence[str],
    digits: bool = False,
    outlined: Any = False,
) -> None:
    """Unit squares, as short bars so that they stretch with the chart."""
    figure.add_bar(
        base=x - 0.45,
        x=np.full(len(x), 0.9),
        y=y,
        width=0.84,
        orientation="h",
        showlegend=False,
        marker={
            "color": np.where(on, theme.fade(colour, 0.62 if digits else 1), theme.fade(colour, 0.13)),
            "line": {"color": theme.ALERT, "width": np.where(outlined, 2, np.zeros(len(x)))},
            "cornerradius": 3,
        },
        hovertext=hovers,
        hoverinfo="text",
    )
    if digits:
        figure.add_scatter(
            x=x, y=y, text=np.where(on, "1", "0"), mode="text", hoverinfo="skip", showlegend=False
        )
    figure.add_bar(x=[None], y=[None], name=name, marker_color=colour, showlegend=bool(name))


def errors_chart(rounded: Sequence[Rounded]) -> go.Figure:
    """For each way of rounding, how its errors are spread, over the values in the target's range."""
    edges = np.linspace(-1.025, 1.025, _ERROR_BINS + 1)
    centres = (edges[:-1] + edges[1:]) / 2
    figure = theme.figure(
        30 * len(rounded) + 100,
        barmode="overlay",
        showlegend=False,
        xaxis=theme.fixed_axis(tr("Result minus value (ulp)"), range=(-1.05, 1.05), dtick=0.5, showgrid=True),
        yaxis=theme.bare_axis(
            tickvals=0.4 - np.arange(len(rounded)),
            ticktext=[way.name for way in rounded],
            range=(0.9 - len(rounded), 1),
        ),
    )
    for row, way in enumerate(rounded):
        counts, _ = np.histogram(np.clip(way.ulps[~np.isnan(way.ulps)], -1, 1), edges)
        figure.add_bar(
            x=centres,
            y=0.8 * counts / max(counts.max(), 1),
            base=-row,
            width=0.046,
            marker={"color": theme.ACCENT if way.mode is not None else theme.CATEGORIES[1], "line_width": 0},
            hovertext=[
                tr(
                    "<b>{way}</b><br>{count:,} values, {share}, are off by about {centre:+.2f} ulp",
                    way=way.name,
                    count=count,
                    share=format_percent(count / max(counts.sum(), 1)),
                    centre=centre,
                )
                for count, centre in zip(counts, centres, strict=True)
            ],
            hoverinfo="text",
        )
    return figure


def mask_chart(lanes: int) -> go.Figure:
    """The 128 lanes of the mask register after `SetContinuousMask(lanes)`. Lanes it misses are outlined."""
    high, low = continuous_mask(lanes)
    lane, per_row = np.arange(2 * MASK_LEN), MASK_LEN // 2
    on = np.array([bool((high << MASK_LEN | low) >> int(bit) & 1) for bit in lane])
    missed = (lane < lanes) & ~on
    states = np.select(
        [on, missed], [trp("lane", "on"), tr("off, though it was asked for")], trp("lane", "off")
    )
    firsts = lane[::per_row]
    figure = theme.figure(
        120,
        barmode="overlay",
        margin={"t": 4},
        showlegend=False,
        xaxis=theme.bare_axis(visible=False, range=(-0.6, per_row - 0.4)),
        yaxis=theme.rows_axis([f"{first}–{first + per_row - 1}" for first in firsts]),
    )
    hovers = [
        tr("Lane {number}: {state}", number=number, state=state)
        for number, state in zip(lane, states, strict=True)
    ]
    _cells(figure, "", Pipe.VECTOR.colour, lane % per_row, lane // per_row, on, hovers, outlined=missed)
    return figure


def offset_chart(shape: Sequence[int], index: Sequence[int]) -> go.Figure:
    """Where an index lands: each row divides the part that the row above it picked."""
    figure = theme.figure(
        36 * len(shape) + 12,
        barmode="overlay",
        margin={"t": 4},
        showlegend=False,
        xaxis=theme.bare_axis(visible=False, range=(0, 1)),
        yaxis=theme.bare_axis(
            tickvals=np.arange(len(shape)),
            ticktext=[
                tr("{at:,} of {length:,}", at=at, length=length)
                for at, length in zip(index, shape, strict=True)
            ],
            range=(len(shape) - 0.6, -0.4),
        ),
    )
    for axis, (length, at) in enumerate(zip(shape, index, strict=True)):
        parts = length if length <= _MOST_CELLS else 1
        bar = {"orientation": "h", "width": 0.56, "marker_line_width": 0, "hoverinfo": "skip"}
        figure.add_bar(
            base=np.arange(parts) / parts + 0.002,
            x=[1 / parts - 0.004] * parts,
            y=[axis] * parts,
            marker_color=theme.fade(theme.MUTED, 0.22),
            **bar,
        )
        width = max(1 / length - 0.004, 0.004)
        start = min(at / length + 0.002, 1 - width)
        figure.add_bar(base=[start], x=[width], y=[axis], marker_color=theme.ACCENT, **bar)
        if axis + 1 < len(shape):
            figure.add_scatter(
                x=[start, start + width, 1, 0],
                y=[axis + 0.28, axis + 0.28, axis + 0.72, axis + 0.72],
                mode="none",
                fill="toself",
                fillcolor=theme.fade(theme.ACCENT, 0.14),
                hoverinfo="skip",
            )
    return figure
