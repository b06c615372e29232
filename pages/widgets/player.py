"""A play button and a time slider, under charts that show one moment of a run."""

from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st

from npuscope.charts.theme import time_decimals

_FRAME_S = 0.15


@dataclass
class _Player:
    moments: list[float] = field(default_factory=list)
    step: int = 0
    playing: bool = False
    page_is_stale: bool = False

    @property
    def at_end(self) -> bool:
        return self.step == len(self.moments) - 1

    def toggle(self) -> None:
        if self.at_end and not self.playing:
            self.step = 0
        self.playing, self.page_is_stale = not self.playing, True

    def seek(self) -> None:
        self.step = st.session_state["player-time"]


def play(moments: list[float], frame: Callable[[float], str]) -> None:
    """Draw `frame` at one of `moments`, at first the last. It returns a caption for that moment.

    Playing and seeking redraw the frame alone, not the page.
    """
    player = _player()
    if player.moments != moments:
        player.moments, player.step, player.playing = moments, len(moments) - 1, False
    player.page_is_stale = False
    labels = _labels(moments)

    @st.fragment(run_every=_FRAME_S if player.playing else None)
    def draw() -> None:
        if player.playing and player.at_end:
            player.toggle()
        # A fragment's timer starts and stops only with a redraw of the page.
        if player.page_is_stale:
            st.rerun()
        player.step += player.playing
        caption = frame(moments[player.step])
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            label, icon = ("Pause", "pause") if player.playing else ("Play", "play_arrow")
            st.button(
                label,
                key="player-toggle",
                icon=f":material/{icon}:",
                type="primary",
                on_click=player.toggle,
                width=96,
            )
            st.session_state["player-time"] = player.step
            st.select_slider(
                "Predicted time",
                range(len(moments)),
                format_func=labels.__getitem__,
                key="player-time",
                on_change=player.seek,
                label_visibility="collapsed",
            )
            st.caption(caption, width=190)

    draw()


def redraw_page() -> None:
    """For a callback inside a frame whose effect reaches beyond it."""
    _player().page_is_stale = True


def _player() -> _Player:
    return st.session_state.setdefault("player", _Player())


def _labels(moments: list[float]) -> list[str]:
    """With enough decimals to tell the moments apart, which the slider relies on."""
    decimals = time_decimals((0, moments[-1]))
    while len({f"{moment:.{decimals}f}" for moment in moments}) < len(moments):
        decimals += 1
    return [f"{moment:,.{decimals}f} µs" for moment in moments]
