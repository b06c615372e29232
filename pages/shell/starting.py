"""What a visitor sees until the engine is compiled and loaded. It must not load the engine itself."""

import threading
import time
from importlib import import_module
from pathlib import Path

import streamlit as st
from streamlit.runtime.scriptrunner import add_script_run_ctx

from npuscope.support import warming
from npuscope.support.translation import Language, speaking, tr
from pages.state import language
from pages.state.addresses import page_names

_HERE = Path(__file__).parent
_LOOK_S, _REDRAW_S = 0.05, 0.5
"""Each redraw takes time from the compiler."""
_loaded = threading.Event()


def wait_for_engine() -> None:
    """Call it first in the script, and import the navigation afterwards."""
    # One slot, filled or not, keeps the rest of the page in place from one redraw to the next.
    slot, warmed = st.empty(), warming.begin()
    if _loaded.is_set() and not warmed.holds_up_first_chart:
        return
    st.set_page_config("npuscope")
    with speaking(_language()), slot.container(key="starting"):
        st.html(f"<style>{(_HERE / 'starting.css').read_text('utf-8')}</style>")
        st.image(str(_HERE / "logo.svg"), width=168)
        bar = st.progress(0.0, _progress(warmed)[1])
        if warmed.holds_up_first_chart:
            st.caption(tr("This happens only once on each computer. The first chart then opens by itself."))
        _load_pages()
        drawn_at = 0.0
        while warmed.holds_up_first_chart or not _loaded.is_set():
            if time.monotonic() - drawn_at > _REDRAW_S:
                drawn_at = time.monotonic()
                bar.progress(*_progress(warmed))
            time.sleep(_LOOK_S)
    slot.empty()


def _language() -> Language:
    asked = st.query_params.get("lang")
    return next((name for name in language.NAMES if name == asked), language.preferred())


def _progress(warmed: warming.Warming) -> tuple[float, str]:
    done, planned = len(warmed.done), len(warmed.planned)
    if not warmed.holds_up_first_chart:
        return 1.0, tr("Loading the engine…")
    seconds = int(time.monotonic() - warmed.began)
    if not planned:
        return 0.0, tr("Starting the compiler, {seconds} s so far", seconds=seconds)
    return done / planned, tr(
        "Compiling the engine: {done} of {planned} parts in {seconds} s",
        done=done,
        planned=planned,
        seconds=seconds,
    )


@st.cache_resource(show_spinner=False)
def _load_pages() -> None:
    """Importing them takes seconds, which pass while the compiler is at work."""

    def load() -> None:
        try:
            import_module("pages.shell.navigation")
            page_names()
        finally:
            # The script imports them again, and shows what went wrong.
            _loaded.set()

    # A component is registered on import, and only in a thread that has a visitor.
    add_script_run_ctx(threading.Thread(target=load, daemon=True)).start()
