"""What is picked as buttons, and the row of controls above a time axis."""

from collections.abc import Callable

import streamlit as st

from npuscope.analysis.wording import format_time
from npuscope.charts.selection import Selection
from npuscope.run import Run
from npuscope.support.translation import tr
from pages.state.selection import NARROWEST_US, zoom
from pages.widgets.buttons import setting_button
from pages.widgets.text import plain


def chips(picked: Selection) -> None:
    """What is picked, as buttons that each let go of one thing. Put them in a horizontal container."""
    labels = {
        "core": picked.core is not None and tr("Core {core}", core=picked.core),
        "at_tile": picked.tile is not None and tr("Tile {tile}", tile=picked.tile),
        "line": picked.line is not None and tr("Line {line}", line=picked.line),
        "window": picked.window
        and tr("{time} in view", time=format_time(picked.window[1] - picked.window[0])),
    }
    for name, label in labels.items():
        if label:
            setting_button(plain(label), f"chip-{name}", {name: None}, icon=":material/close:")


def toolbar(run: Run, picked: Selection, hint: str, beside: Callable[[], None] | None = None) -> None:
    """A row for above a time axis: what is picked, what `beside` draws, a hint, and the window's buttons."""
    start, end = picked.span(run.time_us)
    middle, width = (start + end) / 2, end - start
    moves = {
        "earlier": ("chevron_left", middle - width / 2, width, start > 0),
        "zoom in": ("add", middle, width / 3, width > 2 * NARROWEST_US),
        "zoom out": ("remove", middle, min(width * 3, run.time_us), picked.window is not None),
        "later": ("chevron_right", middle + width / 2, width, end < run.time_us),
    }
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="toolbar"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            chips(picked)
            if beside:
                beside()
            st.caption(hint, width="content")
        for name, (icon, centre, length, possible) in moves.items():
            first = min(max(centre - length / 2, 0), run.time_us - length)
            st.button(
                "",
                key=f"move-{name}",
                help=name.capitalize(),
                icon=f":material/{icon}:",
                disabled=not possible,
                on_click=zoom,
                args=((first, first + length),),
            )


def core_select(run: Run, core: int, key: str, width: int, pick: Callable[[int], None]) -> None:
    st.session_state[key] = core
    st.selectbox(
        tr("Core"),
        range(run.trace.cores),
        format_func=lambda core: tr("Core {core}", core=core),
        key=key,
        on_change=lambda: pick(st.session_state[key]),
        label_visibility="collapsed",
        width=width,
    )
