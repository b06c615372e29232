"""Navigation, the sidebar, and what a page shows when there is no run."""

import gc
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

import streamlit as st

from npuscope.support.errors import Error
from npuscope.support.translation import speaking
from pages.shell.share import share_button
from pages.sidebar import choosing
from pages.state import baseline, language, settings
from pages.state.addresses import HOME, entry, home, page_named, page_names
from pages.widgets.problems import show_problem
from pages.widgets.text import plain

_HERE = Path(__file__).parent
_BACK_SCRIPT = (_HERE / "back.js").read_text("utf-8")
_STARTING = "Starting. The very first start compiles the engine, which takes about half a minute."


def main() -> None:
    """Draw the page that the browser asks for."""
    st.set_page_config("npuscope", str(_HERE / "icon.svg"), layout="wide", initial_sidebar_state=272)
    st.logo(str(_HERE / "logo.svg"))
    with st.spinner(_STARTING, show_time=True):
        names = page_names()
    # Streamlit serves the default page at the root alone, so the first page is listed again under its name.
    # The top bar marks only the entry that it has, so that is the root for a visitor who came by the root.
    came_by = urlsplit(st.context.url or "").path.rpartition("/")[2]
    by_name = st.session_state.setdefault("home by name", came_by in names)
    entries = [*map(entry, names), home(at_root=by_name, visibility="hidden")]
    page = st.navigation(entries, position="top")
    with st.container(key="script"):
        st.html(f"<script>{_BACK_SCRIPT}</script>", unsafe_allow_javascript=True)
    draw(page.run, page.url_path or HOME)
    _freeze_libraries()


@st.cache_resource(show_spinner=False)
def _freeze_libraries() -> None:
    """Streamlit collects garbage after each redraw, which takes 0.25 s if it walks all that is loaded."""
    gc.collect()
    gc.freeze()


def draw(show: Callable[[], None], name: str) -> None:
    """Draw the sidebar, and the page of that name beside it."""
    st.html(_HERE / "style.css")
    settings.begin(name)
    notes = st.empty()
    with st.sidebar:
        top = st.container(horizontal=True, horizontal_alignment="distribute", key="sidebar-top")
        with top:
            label = "Language of lessons and tooltips"
            language.choose(settings.switch("lang", label, language.NAMES, language.preferred()))
        if language.current() == "zh":
            st.caption(language.MODEL_TRANSLATED)
        if page_named(name).sidebar:
            choosing.choose()
        else:
            baseline.carry(choosing.controls)
    with speaking(language.current()):
        try:
            show()
        except Error as problem:
            show_problem(problem)
    if page_named(name).sidebar:
        # Drawn last, when the page has settled what there is to share.
        with top:
            share_button()
    if ignored := settings.finish():
        notes.info(plain(f"Ignored in this link: {'; '.join(ignored)}."), icon=":material/link_off:")
