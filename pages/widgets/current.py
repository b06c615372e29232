"""The run that every page shows."""

import sys
import time
from collections.abc import Callable

import streamlit as st

from npuscope.analysis.wording import sentences
from npuscope.run import Run
from npuscope.service import compiling
from npuscope.service.request import Request
from npuscope.service.run_cache import RunCache
from npuscope.support.translation import tr
from pages.state import audience, choice, picks, screen
from pages.widgets.problems import show_fault

_QUIET_S = 0.6
"""A run that ends sooner than this shows no progress."""
_PROGRESS_EVERY_S = 0.15
_SWITCH_INTERVAL_S = 0.0005
"""A page asks for the GIL again after each of thousands of NumPy calls, and waits this long for each."""


def current_run(shows_fault: bool = True) -> Run:
    """The run that the sidebar describes, as the one on screen. Call it once, first thing in `show()`.

    It shows progress, and the fault of a kernel that stopped early, whose trace so far it returns. Where
    there is no run it raises an Error, which the shell shows in place of the page.
    """
    picks.belong_to(None)
    request = choice.current().request
    run, shown = run_of(request, shows_fault), screen.current()
    shown.request, shown.is_sidebars = request, True
    return run


def on_screen(run: Run, title: str | None = None) -> None:
    """Say that the page shows this run from `run_of`, and not the sidebar's. Share then exports it.

    A page that zooms or picks in it also calls `picks.belong_to`, in place of `current_run`.
    """
    shown = screen.current()
    shown.request, shown.title, shown.is_sidebars = cache().request_of(run), title or run.name, False


def run_of(request: Request, shows_fault: bool = True) -> Run:
    """Any request's run, from the cache that all sessions share, with progress while it is made.

    A kernel that stops early gives its trace so far.
    """
    status = _Status()
    run = cache().run(request, status.show)
    status.slot.empty()
    if shows_fault:
        show_fault(run, status.slot)
    return run


def recall(run: Run) -> Callable[[], Run]:
    """What a callback holds in place of a run from `run_of`, and calls when it fires.

    Streamlit keeps a page's callbacks for as long as its tab is open. One that held the run itself would
    keep it in memory after the cache has let it go.
    """
    return cache().recall(run)


def wait_for_room(nbytes: int) -> None:
    """Queue as for a run of that size, before other work that takes as much memory."""
    status = _Status()
    cache().admission.wait(nbytes, status.show)
    cache().trim()
    status.slot.empty()


@st.cache_resource(show_spinner=False)
def cache() -> RunCache:
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    return RunCache(audience.budget())


class _Status:
    def __init__(self) -> None:
        # One slot, filled or not, keeps the rest of the page in place from one redraw to the next.
        self.slot = st.empty()
        self._began = self._shown = time.monotonic()

    def show(self, place: int, share: float = 0.0) -> None:
        now = time.monotonic()
        if now - self._began > _QUIET_S and now - self._shown > _PROGRESS_EVERY_S:
            self._shown = now
            self.slot.progress(min(share, 1.0), _progress_text(place, share, now - self._began))


def _progress_text(place: int, share: float, seconds: float) -> str:
    if compiling.is_compiling():
        return sentences(tr(compiling.MESSAGE), tr("{seconds:.0f} s so far.", seconds=seconds))
    if place:
        turn = tr("You are next") if place == 1 else tr("You are number {place} in the queue", place=place)
        return tr(
            "Waiting for memory that other runs are using. {turn}; {seconds:.0f} s so far.",
            turn=turn,
            seconds=seconds,
        )
    if share >= 1:
        return tr("Scheduling the trace…")
    return tr("Running the kernel… {share:.0%}", share=share) if share else tr("Preparing the inputs…")
