"""What is picked, as controls for the pages that have no live timeline."""

from collections.abc import Callable

import streamlit as st

from npuscope.analysis.cores import core_title
from npuscope.analysis.places import line_title
from npuscope.analysis.wording import format_time
from npuscope.charts.selection import Selection
from npuscope.machine.trace import Trace
from npuscope.run import Run
from npuscope.support.translation import tr
from pages.widgets.buttons import setting_button
from pages.widgets.text import plain


def chips(picked: Selection, trace: Trace) -> None:
    """What is picked, as buttons that each let go of one thing. Put them in a horizontal container."""
    labels = {
        "core": picked.core is not None and core_title(trace, picked.core),
        "at_tile": picked.tile is not None and tr("Tile {tile}", tile=picked.tile),
        "line": picked.file and picked.line and line_title(trace.sources, picked.file, picked.line),
        "window": picked.window
        and tr("{time} in view", time=format_time(picked.window[1] - picked.window[0])),
    }
    for name, label in labels.items():
        if label:
            setting_button(plain(label), f"chip-{name}", {name: None}, icon=":material/close:")


def core_select(run: Run, core: int, key: str, width: int, pick: Callable[[int], None]) -> None:
    st.session_state[key] = core
    titles = [core_title(run.trace, each) for each in range(run.trace.cores)]
    st.selectbox(
        tr("Core"),
        range(run.trace.cores),
        format_func=titles.__getitem__,
        key=key,
        on_change=lambda: pick(st.session_state[key]),
        label_visibility="collapsed",
        width=width,
    )
