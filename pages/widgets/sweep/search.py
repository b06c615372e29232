"""A sweep or a tuning under way, which outlives redraws of its page and can be stopped."""

import threading
import time
from collections.abc import Callable, Hashable
from typing import Any

import streamlit as st

from npuscope.errors import Error
from npuscope.sweeps.axes import CHIP, Settings, figure_of
from pages.widgets import changes, settings

_ABANDONED_AFTER_S = 60.0
_REDRAW_S = 0.5


class _Stopped(Exception):
    pass


class Search(threading.Thread):
    """`work(search)` calls `advance` after each run, and may keep what it has so far in `result`."""

    def __init__(self, question: Hashable, work: Callable[["Search"], None]) -> None:
        super().__init__(daemon=True)
        self.question = question
        self.launches = {_launch()}
        """What the sidebar described at the start, and after each point that was opened from here."""
        self.runs = 0
        self.result: Any = None
        self.problem: Error | None = None
        self.stopped = False
        self.watched_at = time.monotonic()
        self._work = work

    def run(self) -> None:
        try:
            self._work(self)
        except _Stopped:
            self.stopped = True
        except Error as problem:
            self.problem = problem

    def advance(self, runs: int) -> None:
        self.runs = runs
        if self.stopped or time.monotonic() - self.watched_at > _ABANDONED_AFTER_S:
            raise _Stopped

    def stop(self) -> None:
        self.stopped = True

    @property
    def is_running(self) -> bool:
        return self.is_alive() and not self.stopped


def _launch() -> Hashable:
    workload = st.session_state["workload"]
    return workload.key, workload.chip, workload.l2


def find(question: Hashable) -> Search | None:
    """This session's search, if it asks that about the launch in the sidebar. Any other is stopped."""
    search: Search | None = st.session_state.get("search")
    if search is None:
        return None
    if st.session_state.pop("search applied", False):
        search.launches.add(_launch())
    if search.question == question and _launch() in search.launches:
        return search
    search.stop()
    return None


def start(question: Hashable, work: Callable[[Search], None]) -> Search:
    if earlier := st.session_state.get("search"):
        earlier.stop()
    search = st.session_state["search"] = Search(question, work)
    search.start()
    return search


def button(found: Search | None, label: str, on_start: Callable[[], Any]) -> None:
    if found and found.is_running:
        st.button("Stop", icon=":material/stop:", on_click=found.stop)
    elif found is None or found.stopped:
        st.button(label, icon=":material/play_arrow:", type="primary", on_click=on_start)


def apply(chosen: Settings) -> None:
    """From a callback: make one of the search's own settings the current run. The search stays valid."""
    figures = {figure: value for axis, value in chosen.items() if (figure := figure_of(axis))}
    knobs = {axis: value for axis, value in chosen.items() if axis != CHIP and not figure_of(axis)}
    changes.apply(knobs=knobs, figures=figures)
    if CHIP in chosen:
        settings.update(chip=chosen[CHIP])
    st.session_state["search applied"] = True


def watch(search: Search, draw: Callable[[], None]) -> None:
    """Draw again and again while the search runs, and the whole page once more when it ends."""
    was_running = search.is_running

    @st.fragment(run_every=_REDRAW_S if was_running else None)
    def redraw() -> None:
        search.watched_at = time.monotonic()
        if (was_running and not search.is_running) or "search applied" in st.session_state:
            st.rerun()
        draw()

    if search.problem:
        raise search.problem
    redraw()
