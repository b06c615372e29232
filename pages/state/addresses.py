"""The pages by their addresses, and the way from one to another."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

import streamlit as st

from npuscope.support.translation import tr

HOME = "timeline"

Menu = Literal["Profile", "Debug", "Tune", "Measure", "Learn"]


@dataclass(frozen=True)
class Page:
    """A page's entry in the navigation, which sorts by `order`. Its address is its file's name."""

    title: str
    icon: str
    show: Callable[[], None]
    menu: Menu | None
    """None for a page that only its address opens."""
    order: int
    sidebar: bool = True
    """Whether the page shows the current run, and so needs its controls."""


@cache
def page_names() -> list[str]:
    """The pages' modules, in the order of the navigation."""
    names = [file.stem for file in Path(__file__).parents[1].glob("[!_.]*.py")]
    return sorted(names, key=lambda name: page_named(name).order)


def go_to(name: str) -> None:
    """Leave for another page, with the settings as they are."""
    st.switch_page(entry(name))


def page_named(name: str) -> Page:
    return importlib.import_module(f"pages.{name}").PAGE


def entry(name: str) -> st.Page:
    if name == HOME:
        return home(at_root=not st.session_state.get("home by name"))
    return _listed(name, url_path=name, visibility="visible" if page_named(name).menu else "hidden")


def home(at_root: bool, **options: Any) -> st.Page:
    return _listed(HOME, default=at_root, url_path=None if at_root else HOME, **options)


def _listed(name: str, **options: Any) -> st.Page:
    page = page_named(name)
    return st.Page(page.show, title=tr(page.title), icon=page.icon, **options)
