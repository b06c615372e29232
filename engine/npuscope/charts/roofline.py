"""The roofline chart."""

import math

import numpy as np
import plotly.graph_objects as go

from npuscope.charts import theme
from npuscope.charts.theme import ACCENT, MUTED, fade, format_percent, format_rate
from npuscope.explain.roofline import NEAR, roofline
from npuscope.machine.architecture import Pipe
from npuscope.record import Record
from npuscope.support.translation import tr


def roofline_chart(run: Record, height: int = 330) -> go.Figure:
    """Operations a second against operations a byte. A run that lacks either sits at the chart's edge."""
    roof, chip = roofline(run), run.chip
    unit, bandwidth = Pipe.CUBE if roof.is_of_cube else Pipe.VECTOR, roof.memory_gb_s
    operations, peak = (
        (roof.cube_operations, roof.cube_peak_gop_s)
        if roof.is_of_cube
        else (roof.operations, roof.peak_gop_s)
    )
    rates, scale = ("Top/s", 1e3) if roof.is_of_cube else ("Gop/s", 1)
    ridge = peak / bandwidth
    intensity = (
        operations / roof.bytes if operations and roof.bytes else ridge * 100 ** (1 if operations else -1)
    )
    rate = max(roof.share, 1e-4) * min(peak, intensity * bandwidth)
    low, high = min(intensity, ridge) / 8, max(intensity, ridge) * 8
    x = np.array([low, ridge, high])
    y = np.minimum(peak, x * bandwidth)
    other, other_gb_s = ("L2", chip.l2_gb_s) if roof.memory == "HBM" else ("HBM", chip.hbm_gb_s)

    def line(x: object, y: object, name: str, **style: object) -> dict[str, object]:
        look = {"type": "scatter", "mode": "lines", "line": style, "hoverinfo": "skip"}
        return look | {"x": x, "y": np.asarray(y) / scale, "name": name}

    memory = Pipe.MTE2.colour
    near = {"fill": "toself", "fillcolor": fade(MUTED, 0.2)}
    marks = [
        line(x[:2], y[:2], f"{roof.memory} {format_rate(bandwidth * 1e3, 1)}", color=memory, width=2),
        line(
            [low, peak / other_gb_s],
            [low * other_gb_s, peak],
            f"{other} {format_rate(other_gb_s * 1e3, 1)}",
            color=fade(memory, 0.6),
            width=1.2,
            dash="dot",
        ),
        line(
            [min(ridge, peak / other_gb_s), high],
            [peak, peak],
            f"{unit.title} {float(f'{peak / 1e3:.3g}'):,g} Top/s",
            color=unit.colour,
        ),
        line([*x, *x[::-1]], [*y, *y[::-1] * NEAR], tr("Top 20 %"), width=0) | near,
        line([intensity] * 2, [rate, min(peak, intensity * bandwidth)], "", color=ACCENT, width=1, dash="dot")
        | {"showlegend": False},
        {
            "type": "scatter",
            "mode": "markers+text",
            "x": [intensity],
            "y": [rate / scale],
            "marker": {"color": ACCENT, "size": 12},
            "text": [" " + tr("{share} of the roof", share=format_percent(roof.share))],
            "textposition": "bottom right",
            "textfont": {"color": ACCENT},
            "hovertext": tr(
                "{operations:,} operations<br>{bytes:,} bytes", operations=operations, bytes=roof.bytes
            ),
            "hoverinfo": "text",
            "showlegend": False,
        },
    ]

    def axis(title: str, first: float, last: float) -> dict[str, object]:
        span = math.log10(first), math.log10(last)
        ticks = "D2" if roof.is_of_cube and last < 200 * first else 1
        return theme.fixed_axis(title, type="log", range=span, dtick=ticks, tickformat=",~g", showgrid=True)

    title = (
        tr("{unit} operations a byte", unit=unit.title)
        if operations
        else tr("{unit} operations a byte (this run has none)", unit=unit.title)
    )
    return theme.figure(
        height,
        xaxis=axis(title, low, high),
        yaxis=axis(rates, min(rate, y[0]) / 2 / scale, max(peak, rate) * 2 / scale),
    ).add_traces(marks)
