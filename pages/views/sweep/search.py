"""A sweep or a tuning under way, which outlives redraws of its page and can be stopped."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import streamlit as st

from npuscope.recipe import Recipe
from npuscope.run import Run
from npuscope.search.axes import CHIP, Settings, figure_of, with_settings
from npuscope.support.errors import Error, InputError
from pages.state import audience
from pages.widgets import changes, current, footprint
from pages.widgets.text import plain

_ABANDONED_AFTER_S = 60.0
_REDRAW_S = 0.5


class _Stopped(Exception):
    pass


class Search(threading.Thread):
    """`work(search)` calls `advance` after each run, and may keep what it has so far in `result`."""

    def __init__(self, question: Hashable, work: Callable[["Search"], None], knobs: Settings) -> None:
        super().__init__(daemon=True)
        self.question = question
        self.knobs = knobs
        """As the recipe had them at the start."""
        self.launches = {_launch()}
        """What the sidebar described at the start, and after each point that was opened from here."""
        self.runs = 0
        self.result: Any = None
        self.problem: Error | None = None
        self.stopped = False
        self.watched_at = time.monotonic()
        self.place = 0
        """In the queue for memory, or 0."""
        self._work: Callable[[Search], None] | None = work
        self._cache, self._is_local = current.cache(), audience.is_local()
        self._largest = footprint.largest(audience.limits())

    def run(self) -> None:
        work, self._work = self._work, None
        try:
            if work:
                work(self)
        except _Stopped:
            self.stopped = True
        except Error as problem:
            self.problem = problem.with_traceback(None)

    def executor(self, run_bytes: int | None = None) -> AbstractContextManager[Executor | None]:
        """Where its runs are made. Without their size, the local user gets a process for each core."""
        if run_bytes is None and self._is_local:
            return nullcontext()
        return _InTurn(self, self._largest if run_bytes is None else run_bytes)

    def in_turn(self, run_bytes: int, work: Callable[[], Any]) -> Any:
        """Each run queues by itself, so that others get their turn between two of them."""
        try:
            self._cache.admission.wait(run_bytes, self._waiting)
            self.place = 0
            self._cache.trim()
            return work()
        finally:
            self._cache.admission.leave()

    def _waiting(self, place: int) -> None:
        self.place = place
        self.advance(self.runs)

    def advance(self, runs: int) -> None:
        self.runs = runs
        if self.stopped or time.monotonic() - self.watched_at > _ABANDONED_AFTER_S:
            raise _Stopped

    def stop(self) -> None:
        self.stopped = True

    @property
    def is_running(self) -> bool:
        return self.is_alive() and not self.stopped


class _InTurn(ThreadPoolExecutor):
    """One run at a time, in this process."""

    def __init__(self, search: Search, run_bytes: int) -> None:
        super().__init__(1)
        self._in_turn = partial(search.in_turn, run_bytes)

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        return super().submit(self._in_turn, partial(work, *arguments, **named))


def recipe_of(run: Run) -> Recipe[Run]:
    if run.recipe is None:
        raise InputError("This run has no knobs to vary. Choose an operator or a launch file.")
    return run.recipe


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


def start(question: Hashable, work: Callable[[Search], None], knobs: Settings) -> Search:
    if earlier := st.session_state.get("search"):
        earlier.stop()
    search = st.session_state["search"] = Search(question, work, knobs)
    search.start()
    return search


def button(found: Search | None, label: str, on_start: Callable[[], Any]) -> None:
    if found and found.is_running:
        st.button("Stop", icon=":material/stop:", on_click=found.stop)
    elif found is None or found.stopped:
        st.button(label, icon=":material/play_arrow:", type="primary", on_click=on_start)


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

    @st.fragment(run_every=_REDRAW_S if was_running else None)
    def redraw() -> None:
        search.watched_at = time.monotonic()
        if (was_running and not search.is_running) or "search applied" in st.session_state:
            st.rerun()
        if refusal := st.session_state.pop("search refused", None):
            st.toast(plain(f"That setting has no run to open. {refusal}"), icon=":material/block:")
        if search.place and search.is_running:
            st.caption(f"Waiting for memory that other runs are using: number {search.place} in the queue.")
        draw()

    if search.problem:
        raise search.problem
    redraw()
