"""Shows a chart, and brings its zoom and clicks back to Python."""

import math
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import plotly.graph_objects as go
import streamlit as st

from pages.state import settings

_CONFIG = {"displayModeBar": False, "showTips": False, "doubleClick": False}
_LISTENER = Path(__file__).with_suffix(".js").read_text("utf-8")
_RANGE = re.compile(r"([xy])([2-9]|[1-9]\d)?:([^_]+)_([^_]+)")
_MOST_DECADES = 100

Ranges = dict[str, tuple[float, float]]
"""By plotly's name for an axis."""


class Click(NamedTuple):
    """The point under a click. `meta` is its trace's."""

    x: Any
    y: Any
    customdata: Any
    meta: Any


def chart(
    figure: go.Figure,
    key: str,
    *,
    on_click: Callable[[Click], None] | None = None,
    alt: str | None = None,
) -> None:
    """Show a figure. `key` is letters, digits and hyphens, and unique on the page.

    Its zoom is the setting `zoom.KEY`. `on_click` runs before the redraw.
    """
    ranges: Ranges = settings.read(f"zoom.{key}", partial(_ranges, figure), {})
    if ranges:
        # Sessions may share the figure.
        figure = go.Figure(figure)
        figure.update_layout({axis: {"range": ends, "autorange": False} for axis, ends in ranges.items()})
    with st.container(key=f"chart-{key}", gap=None):
        st.plotly_chart(figure, key=key, config=_CONFIG, alt=alt)
        _listen(key, on_click, ranges)


def _ranges(figure: go.Figure, text: str) -> Ranges:
    """From text such as `x:10_20,y2:0_1.5`."""
    ranges = {}
    for part in text.split(","):
        if (found := _RANGE.fullmatch(part)) is None:
            raise ValueError(part)
        axis, first, last = f"{found[1]}axis{found[2] or ''}", float(found[3]), float(found[4])
        if axis not in figure.layout or not 0 < abs(last - first) < math.inf:
            raise ValueError(part)
        # The range of a log axis is in powers of ten.
        if figure.layout[axis].type == "log" and max(abs(first), abs(last)) > _MOST_DECADES:
            raise ValueError(part)
        ranges[axis] = first, last
    return ranges


def _written(ranges: Ranges) -> str | None:
    parts = []
    for axis, (first, last) in ranges.items():
        decimals = max(0, 3 - math.floor(math.log10(abs(last - first) or 1)))
        parts.append(f"{axis.replace('axis', '')}:{first:.{decimals}f}_{last:.{decimals}f}")
    return ",".join(parts) or None


def _listen(key: str, on_click: Callable[[Click], None] | None, ranges: Ranges) -> None:
    # Streamlit reports only selections, which cannot pan and cannot click on a heatmap.
    events = f"events-{key}"

    def zoomed() -> None:
        if not (event := st.session_state[events].get("zoom")):
            return
        settings.update(
            **{f"zoom.{key}": _written(ranges | dict(event["ranges"])) if event["ranges"] else None}
        )

    def clicked() -> None:
        if on_click and (point := st.session_state[events].get("click")):
            on_click(Click(*map(point.get, Click._fields)))

    st.components.v2.component("npuscope.chart_events", js=_LISTENER)(
        key=events,
        data={"chart": f".st-key-chart-{key}", "clicks": on_click is not None},
        on_zoom_change=zoomed,
        on_click_change=clicked,
    )
