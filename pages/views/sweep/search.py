"""The session's sweep or tuning: starting it, watching it, and opening one of its points."""

import time
from collections.abc import Callable, Hashable
from typing import Any

import pandas as pd
import streamlit as st

from npuscope.recipe import Recipe
from npuscope.run import Run
from npuscope.search.axes import CHIP, Settings, figure_of, with_settings
from npuscope.service.searching import Search
from npuscope.support.errors import Error, InputError
from npuscope.support.translation import language, tr
from pages.state import audience, changes, choice, settings
from pages.widgets import current
from pages.widgets.text import plain

_REDRAW_S = 0.5


def recipe_of(run: Run) -> Recipe[Run]:
    if run.recipe is None:
        raise InputError(tr("This run has no knobs to vary. Choose an operator or a launch file."))
    return run.recipe


def _launch() -> Hashable:
    request = choice.current().request
    return request.key, request.recipe.conditions


def find(question: Hashable) -> Search | None:
    """This session's search, if it asks that about the launch in the sidebar. Any other is stopped."""
    search: Search | None = st.session_state.get("search")
    if search is None:
        return None
    if st.session_state.pop("search applied", False):
        search.launches.add(_launch())
    if search.question == question and _launch() in search.launches:
        return None if search.problem and is_foreign(search) else search
    search.stop()
    return None


def is_foreign(search: Search) -> bool:
    """Whether it was started in another language."""
    return search.language != language()


def readable(search: Search, points: pd.DataFrame) -> pd.DataFrame:
    """A change of language keeps a search's results, but not the reasons that it gave in the other."""
    if not is_foreign(search):
        return points
    unworded = tr("Failed. Run it again for the reason in this language.")
    return points.assign(error=points["error"].where(points["error"] == "", unworded))


def start(question: Hashable, work: Callable[[Search], None], knobs: Settings) -> Search:
    if earlier := st.session_state.get("search"):
        earlier.stop()
    search = Search(question, work, knobs, current.cache(), audience.limits(), audience.is_local())
    search.launches.add(_launch())
    st.session_state["search"] = search
    search.start()
    return search


def button(found: Search | None, label: str, on_start: Callable[[], Any]) -> None:
    if found and found.is_running:
        st.button(tr("Stop"), key="search-stop", icon=":material/stop:", on_click=found.stop)
    elif found is None or found.stopped or is_foreign(found):
        st.button(label, key="search-start", icon=":material/play_arrow:", type="primary", on_click=on_start)


def apply(search: Search, run: Callable[[], Run], chosen: Settings) -> bool:
    """From a callback: make one of the search's own settings the current run. The search stays valid.

    False for a setting that is refused, which no control could hold.
    """
    present = recipe_of(run())
    usual = {knob.name: knob.default for knob in present.knobs()}
    knobs = {}
    try:
        point = with_settings(present, chosen)
        for knob in point.knobs():
            if knob.name in chosen:
                given = chosen[knob.name]
            elif repr(knob.default) != repr(usual.get(knob.name)):
                # It follows the chip, and must do so here only if it did in the search.
                given = search.knobs.get(knob.name)
            else:
                continue
            knobs[knob.name] = None if given is None else point.value_of(knob, given)
    except Error as problem:
        st.session_state["search refused"] = str(problem)
        return False
    if CHIP in chosen:
        changes.move_to(chosen[CHIP])
    changes.apply(knobs, {figure: value for axis, value in chosen.items() if (figure := figure_of(axis))})
    st.session_state["search applied"] = True
    return True


def watch(search: Search, draw: Callable[[], None]) -> None:
    """Draw again and again while the search runs, and the whole page once more when it ends."""
    was_running = search.is_running

    def redraw() -> None:
        search.watched_at = time.monotonic()
        if (was_running and not search.is_running) or "search applied" in st.session_state:
            st.rerun()
        if refusal := st.session_state.pop("search refused", None):
            st.toast(
                plain(tr("That setting has no run to open. {refusal}", refusal=refusal)),
                icon=":material/block:",
            )
        if search.place and search.is_running:
            st.caption(
                tr(
                    "Waiting for memory that other runs are using: number {place} in the queue.",
                    place=search.place,
                )
            )
        draw()

    if search.problem:
        raise search.problem
    settings.fragment(redraw, _REDRAW_S if was_running else None)
