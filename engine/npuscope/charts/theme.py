"""The look that all charts share: colours, axes, and how numbers and users' text are written.

Every colour reads on a light and on a dark page, and backgrounds are transparent, so no chart needs to
know the theme. Leave font and grid colours unset: the app fills in its own.
"""

import html
import math
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from npuscope.analysis.wording import format_bytes as format_bytes
from npuscope.analysis.wording import format_count as format_count
from npuscope.analysis.wording import format_percent as format_percent
from npuscope.analysis.wording import format_rate as format_rate
from npuscope.analysis.wording import format_time as format_time
from npuscope.support.translation import tr

ACCENT = "#7A6FF0"
"""What is picked, and data that belongs to no pipe."""
ALERT = "#E0592A"
"""Limits, faults and contention."""
MUTED = "#868E9B"
"""Waiting, reference lines and secondary labels."""
CATEGORIES = ("#7A6FF0", "#3FB1C9", "#E0785A", "#8FAE3E", "#B86BD1", "#C2A061", "#5E81AC", "#D9668A")
"""For things that are not pipes, such as buffers."""
PLAIN_LEGEND = {"itemclick": False, "itemdoubleclick": False}
"""A legend that only explains: a click on it hides nothing."""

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
    style: dict[str, Any] = {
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
    # Merged here because plotly's `update_layout` is several times slower than its constructor.
    for key, value in layout.items():
        style[key] = style[key] | value if isinstance(value, dict) and key in style else value
    return go.Figure(layout=style)


def title(text: str) -> dict[str, Any]:
    """An axis's title."""
    return {"text": text, "standoff": 13, "font": {"size": 12}}


def fixed_axis(name: str | None = None, **more: Any) -> dict[str, Any]:
    """An axis that does not zoom, with `name` as its title."""
    return {"fixedrange": True} | ({"title": title(name)} if name else {}) | more


def bare_axis(name: str | None = None, **more: Any) -> dict[str, Any]:
    """A fixed axis without a grid."""
    return fixed_axis(name, showgrid=False, **more)


def rows_axis(labels: Sequence[str], rows: int = 0, **more: Any) -> dict[str, Any]:
    """A y axis with a label at 0, 1, ... from the top, and room for at least `rows` of them."""
    span = (max(len(labels), rows) - 0.5, -0.5)
    return bare_axis(tickvals=list(range(len(labels))), ticktext=labels, range=span) | more


def time_axis(window: tuple[float, float], total_us: float) -> dict[str, Any]:
    """An x axis in microseconds that shows `window` of a run. In the app, all such axes zoom together."""
    return {
        "range": window,
        "minallowed": 0,
        "maxallowed": total_us,
        "title": title(tr("Predicted time (µs)")),
        "tickformat": ",~f",
        "hoverformat": f",.{time_decimals(window)}f",
        "showgrid": True,
    }


def time_decimals(window: tuple[float, float]) -> int:
    """The decimals of a microsecond that tell two pixels of `window` apart."""
    return max(0, 3 - math.floor(math.log10(max(window[1] - window[0], 1e-3))))


def hover(*lines: str) -> str:
    """A hover template without the trace's name beside it."""
    return f"{'<br>'.join(lines)}<extra></extra>"


def escape(text: object) -> str:
    """Users' text, safe in a hover, a hover template, a label or a legend."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")
