"""The look that all charts share: colours, axes, and how numbers and users' text are written.

Every colour reads on a light and on a dark page, and backgrounds are transparent, so no chart needs to
know the theme. Leave font and grid colours unset: the app fills in its own.
"""

import html
import math
from typing import Any

import plotly.graph_objects as go

from npuscope.machine.isa import Pipe

PIPES = (Pipe.SCALAR, Pipe.VECTOR, Pipe.MTE2, Pipe.MTE3)
PIPE_NAMES = {Pipe.SCALAR: "Scalar", Pipe.VECTOR: "Vector", Pipe.MTE2: "MTE2", Pipe.MTE3: "MTE3"}
# After Okabe and Ito's palette for colour-blind readers.
PIPE_COLOURS = {Pipe.SCALAR: "#CC79A7", Pipe.VECTOR: "#2B87D1", Pipe.MTE2: "#0FA97F", Pipe.MTE3: "#E69F00"}

ACCENT = "#7A6FF0"
"""What is picked, and data that belongs to no pipe."""
ALERT = "#E0592A"
"""Limits, faults and contention."""
MUTED = "#868E9B"
"""Waiting, reference lines and secondary labels."""
CATEGORIES = ("#7A6FF0", "#3FB1C9", "#E0785A", "#8FAE3E", "#B86BD1", "#C2A061", "#5E81AC", "#D9668A")
"""For things that are not pipes, such as buffers."""

_FONT = "Source Sans, Source Sans Pro, system-ui, sans-serif"
_TRANSPARENT = "rgba(0,0,0,0)"


def fade(colour: str, opacity: float) -> str:
    """A `#rrggbb` colour that lets the page show through."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity:g})"


def ramp(colour: str, faintest: float = 0.08) -> list[tuple[float, str]]:
    """A colour scale from nearly the page's background to `colour`."""
    return [(0, fade(colour, faintest)), (1, fade(colour, 1))]


def figure(height: int = 320, **layout: Any) -> go.Figure:
    """An empty figure in the house style. `layout` is plotly's, and overrides it."""
    axis = {"automargin": True, "zeroline": False, "gridcolor": fade(MUTED, 0.18)}
    styled = go.Figure(
        layout={
            "template": {"layout": {"xaxis": axis, "yaxis": axis}},
            "height": height,
            "margin": {"l": 8, "r": 8, "t": 28, "b": 8},
            "font": {"family": _FONT, "size": 12},
            "colorway": CATEGORIES,
            "paper_bgcolor": _TRANSPARENT,
            "plot_bgcolor": _TRANSPARENT,
            "hoverlabel": {"align": "left", "namelength": 0},
            "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        }
    )
    return styled.update_layout(**layout) if layout else styled


def time_axis(window: tuple[float, float], total_us: float) -> dict[str, Any]:
    """An x axis in microseconds that shows `window` of a run. In the app, all such axes zoom together."""
    return {
        "range": window,
        "minallowed": 0,
        "maxallowed": total_us,
        "title": {"text": "Predicted time (µs)", "standoff": 6, "font": {"size": 12}},
        "tickformat": ",~f",
        "hoverformat": f",.{time_decimals(window)}f",
        "showgrid": True,
    }


def time_decimals(window: tuple[float, float]) -> int:
    """The decimals of a microsecond that tell two pixels of `window` apart."""
    return max(0, 3 - math.floor(math.log10(max(window[1] - window[0], 1e-3))))


def escape(text: object) -> str:
    """Users' text, safe in a hover, a hover template, a label or a legend."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def _scaled(value: float, base: int, units: tuple[str, ...]) -> str:
    """Three significant digits, in the largest of `units` that leaves a whole part."""
    for unit in units:
        if abs(value) < base - 0.5 or unit == units[-1]:
            break
        value /= base
    digits = f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:.3g}"
    return f"{digits} {unit}".rstrip()


def format_time(microseconds: float) -> str:
    """Such as `840 ns`, `12.3 µs` or `1.6 ms`."""
    return _scaled(round(microseconds * 1000, 2), 1000, ("ns", "µs", "ms", "s")) if microseconds else "0 µs"


def format_bytes(count: float) -> str:
    """Such as `96 B` or `1.5 MiB`."""
    return _scaled(count, 1024, ("B", "KiB", "MiB", "GiB", "TiB"))


def format_count(count: float) -> str:
    """Exact up to `99,999`, and then such as `4.72 M`."""
    return f"{count:,.0f}" if abs(count) < 100_000 else _scaled(count, 1000, ("", "k", "M", "G", "T"))


def format_percent(share: float) -> str:
    """A share of 1, such as `94 %`. Only all is `100 %`, and only nothing is `0 %`."""
    percent = 100 * share
    if 0 < percent < 0.1:
        return "< 0.1 %"
    if 99.5 <= percent < 100 - 1e-9:
        return f"{min(percent, 99.9):.1f} %"
    return f"{percent:.2g} %" if abs(percent) < 10 else f"{percent:.0f} %"


def format_rate(byte_count: float, microseconds: float) -> str:
    """Bandwidth in decimal units, as data sheets give it, such as `1.21 TB/s`."""
    return _scaled(byte_count / microseconds if microseconds else 0, 1000, ("MB/s", "GB/s", "TB/s"))
