"""Shows a chart, and brings its zoom and clicks back to Python."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import plotly.graph_objects as go
import streamlit as st

from pages.widgets import selection

_CONFIG = {"displayModeBar": False, "showTips": False, "doubleClick": False}
_LISTENER = Path(__file__).with_suffix(".js").read_text("utf-8")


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
    zooms_time: bool = False,
    on_click: Callable[[Click], None] | None = None,
    alt: str | None = None,
) -> None:
    """Show a figure. `key` is letters, digits and hyphens, and unique on the page.

    With `zooms_time`, the x axis is a `theme.time_axis`: a drag sets the selection's window, so that the page
    redraws with the detail in it, and a double click shows the whole run. `on_click` runs before the redraw.
    """
    config = _CONFIG if zooms_time else _CONFIG | {"doubleClick": "reset"}
    with st.container(key=f"chart-{key}", gap=None):
        st.plotly_chart(figure, key=key, config=config, alt=alt)
        if zooms_time or on_click:
            _listen(key, zooms_time, on_click)


def _listen(key: str, zooms_time: bool, on_click: Callable[[Click], None] | None) -> None:
    # Streamlit reports only selections, which cannot pan and cannot click on a heatmap.
    events = f"events-{key}"

    def zoomed() -> None:
        if event := st.session_state[events].get("zoom"):
            selection.zoom(event["window"])

    def clicked() -> None:
        if on_click and (point := st.session_state[events].get("click")):
            on_click(Click(*map(point.get, Click._fields)))

    st.components.v2.component("npuscope.chart_events", js=_LISTENER)(
        key=events,
        data={"chart": f".st-key-chart-{key}", "zooms": zooms_time, "clicks": on_click is not None},
        on_zoom_change=zoomed,
        on_click_change=clicked,
    )
