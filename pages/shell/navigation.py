"""Navigation, the sidebar, and what a page shows when there is no run."""

import gc
import importlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import streamlit as st

from npuscope.support.errors import Error
from pages.shell.share import share_button
from pages.sidebar.operators import operator_workload
from pages.state import language, settings
from pages.widgets import baseline, current
from pages.widgets.problems import show_problem
from pages.widgets.text import plain

_HERE = Path(__file__).parent
_BACK_SCRIPT = (_HERE / "back.js").read_text("utf-8")
_HOME = "timeline"
_STARTING = "Starting. The very first start compiles the engine, which takes about half a minute."


@dataclass(frozen=True)
class Page:
    """A page's entry in the navigation, which sorts by `order`. Its address is its file's name."""

    title: str
    icon: str
    order: int
    sidebar: bool = True
    """Whether the page shows the current run, and so needs its controls."""


def page_names() -> list[str]:
    """The pages' modules, in the order of the navigation."""
    names = [file.stem for file in _HERE.parent.glob("[!_.]*.py")]
    return sorted(names, key=lambda name: _page(name).order)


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
    entries = [*map(_entry, names), _home(at_root=by_name, visibility="hidden")]
    page = st.navigation(entries, position="top")
    with st.container(key="script"):
        st.html(f"<script>{_BACK_SCRIPT}</script>", unsafe_allow_javascript=True)
    draw(page.run, page.url_path or _HOME)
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
            _language_switch()
        if language.current() == "zh":
            st.caption(language.MODEL_TRANSLATED)
        if _page(name).sidebar:
            current.choose(operator_workload)
        else:
            baseline.carry(operator_workload)
    try:
        show()
    except Error as problem:
        show_problem(problem)
    if _page(name).sidebar:
        # Drawn last, when the page has settled what there is to share.
        with top:
            share_button()
    if ignored := settings.finish():
        notes.info(plain(f"Ignored in this link: {'; '.join(ignored)}."), icon=":material/link_off:")


def go_to(name: str) -> None:
    """Leave for another page, with the settings as they are."""
    st.switch_page(_entry(name))


def _language_switch() -> None:
    chosen = settings.choice(
        "lang",
        "Language of lessons and tooltips",
        language.NAMES,
        language.preferred(),
        st.segmented_control,
        format_func=language.NAMES.get,
        required=True,
        label_visibility="collapsed",
    )
    language.choose(chosen)


def _page(name: str) -> Page:
    return importlib.import_module(f"pages.{name}").PAGE


def _entry(name: str) -> st.Page:
    if name == _HOME:
        return _home(at_root=not st.session_state.get("home by name"))
    return _listed(name, url_path=name)


def _home(at_root: bool, **options: Any) -> st.Page:
    return _listed(_HOME, default=at_root, url_path=None if at_root else _HOME, **options)


def _listed(name: str, **options: Any) -> st.Page:
    module = importlib.import_module(f"pages.{name}")
    return st.Page(module.show, title=module.PAGE.title, icon=module.PAGE.icon, **options)
