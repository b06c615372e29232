"""The frame of every page: its menus, the sidebar, and what it shows when there is no run."""

import gc
import json
from collections.abc import Callable
from pathlib import Path

import streamlit as st

from npuscope.support.errors import Error
from npuscope.support.translation import Language, speaking, tr, trp
from pages.shell import menus
from pages.shell.share import share_button
from pages.shell.stock_words import stock_words
from pages.sidebar import choosing
from pages.state import baseline, language, picks, screen, settings
from pages.state.addresses import HOME, page_named, page_names
from pages.widgets.buttons import DOWNLOAD_SCRIPT
from pages.widgets.problems import show_problem
from pages.widgets.text import plain

_HERE = Path(__file__).parent
_STYLE, _ICON, _LOGO, _BACK_SCRIPT, _WORDS_SCRIPT = (
    (_HERE / name).read_text("utf-8")
    for name in ("style.css", "icon.svg", "logo.svg", "back.js", "stock_words.js")
)


def main() -> None:
    """Draw the page that the browser asks for."""
    with speaking(_settle_language()):
        # Before the menus, or else the browser fetches the page's own icon from another host.
        st.set_page_config(page_icon=_ICON, layout="wide", initial_sidebar_state=272)
        page = menus.navigate(page_names())
        st.set_page_config(f"{page.title} · npuscope")
        st.logo(_LOGO)
        name = page.url_path or HOME
        with st.container(key="script"):
            speak = f"npuscopeSpeak(...{json.dumps([language.TAGS[language.current()], stock_words()])});"
            script = "\n".join((_BACK_SCRIPT, DOWNLOAD_SCRIPT, _WORDS_SCRIPT, speak))
            st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
        st.html(f"<style>{_STYLE}{menus.mark(name, page.title)}</style>")
    draw(page.run, name)
    _freeze_libraries()


@st.cache_resource(show_spinner=False)
def _freeze_libraries() -> None:
    """Streamlit collects garbage after each redraw, which takes 0.25 s if it walks all that is loaded."""
    gc.collect()
    gc.freeze()


def draw(show: Callable[[], None], name: str) -> None:
    """Draw the sidebar, and the page of that name beside it."""
    has_controls = page_named(name).sidebar
    with speaking(_settle_language()):
        _arrive(name)
        notes = st.empty()
        with st.sidebar:
            top = st.container(horizontal=True, horizontal_alignment="distribute", key="sidebar-top")
            with top:
                settings.switch("lang", tr("Language"), language.NAMES, language.preferred(), keeps_zoom=True)
            aside = st.container(key="sidebar-notes")
            if language.current() == "zh":
                aside.caption(language.MODEL_TRANSLATED)
            with st.container(key="run-controls"):
                if has_controls:
                    choosing.choose()
                else:
                    baseline.carry(choosing.controls)
        screen.clear()
        try:
            show()
        except Error as problem:
            show_problem(problem)
        # Drawn last, when the page has settled what is on screen.
        with top:
            share_button()
        if has_controls and (caveat := _caveat(screen.current())):
            key = "sidebar-followed" if screen.current().follows_sidebar else "sidebar-idle"
            aside.container(key=key).caption(plain(caveat))
        if ignored := settings.finish():
            listing = tr("Ignored in this link: {ignored}.", ignored=trp("list", "; ").join(ignored))
            notes.info(plain(listing), icon=":material/link_off:")


def _settle_language() -> Language:
    """The language of this drawing. It is known before the page is, since the menus need it."""
    asked = settings.upcoming("lang")
    chosen = next((each for each in language.NAMES if each == asked), language.preferred())
    language.choose(chosen)
    settings.visitor().language = chosen
    return chosen


def _arrive(name: str) -> None:
    arrival = settings.begin(name)
    if arrival == "address":
        picks.come_from_the_address()
        baseline.come_from_the_address()
        return
    if arrival == "page":
        settings.reset(settings.family("zoom"))
        picks.belong_to(None)
    # At once, so that Back undoes a change whose page takes a while to draw.
    settings.publish()


def _caveat(shown: screen.Screen) -> str | None:
    """What keeps the sidebar from being taken for a description of what is on screen."""
    if shown.request and not shown.is_sidebars:
        return tr("On screen is {name}, not the run below.", name=shown.title)
    return None if shown.follows_sidebar else tr("What is on screen does not depend on the run below.")
