"""A play button and a time slider that move charts through a run. The browser does it all."""

from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st

from npuscope.charts.theme import time_decimals
from npuscope.support.translation import tr
from pages.state import settings

_STYLE, _SCRIPT = (Path(__file__).with_suffix(suffix).read_text("utf-8") for suffix in (".css", ".js"))
_HTML = """
<div class="player">
  <button type="button"></button>
  <input type="range" min="0">
  <b></b>
  <span></span>
</div>
"""


class Frame(NamedTuple):
    """One moment. `restyles` holds, by the key of a chart, the arguments of `Plotly.restyle` that show it."""

    time_us: float
    caption: str
    restyles: dict[str, Any]


def player(frames: list[Frame], key: str) -> None:
    """The charts must show the last frame. Where it was paused or dragged to is the setting `frame`."""
    decimals = time_decimals((0, frames[-1].time_us))
    data = [
        {"time": f"{frame.time_us:,.{decimals}f} µs", "caption": frame.caption, "restyles": frame.restyles}
        for frame in frames
    ]
    component = st.components.v2.component("npuscope.player", html=_HTML, css=_STYLE, js=_SCRIPT)
    last = len(frames) - 1

    def moved() -> None:
        if (step := st.session_state[key].get("step")) is not None:
            settings.update(frame=None if step == last else step)

    step = settings.read("frame", lambda text: range(len(frames)).index(int(text)), last)
    words = {"play": tr("Play"), "pause": tr("Pause"), "time": tr("Predicted time")}
    component(key=key, data={"frames": data, "step": step, "words": words}, on_step_change=moved)
