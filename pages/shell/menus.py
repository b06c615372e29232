"""The five menus, and the mark on the page that is open."""

from typing import get_args
from urllib.parse import urlsplit

import streamlit as st

from npuscope.support.translation import trp
from pages.state.addresses import HOME, Menu, entry, home, page_named


def navigate(names: list[str]) -> st.Page:
    """Draw the menus of these pages, and return the page that the browser asks for."""
    # Streamlit serves the default page at the root alone, so the first page is listed again under its name.
    # A menu marks only the entry that it has, so that is the root for a visitor who came by the root.
    came_by = urlsplit(st.context.url or "").path.rpartition("/")[2]
    by_name = st.session_state.setdefault("home by name", came_by in names)
    titles = _titles()
    sections: dict[str, list[st.Page]] = {title: [] for title in titles.values()}
    for name in names:
        sections[titles[_menu_of(name)]].append(entry(name))
    sections[titles[_menu_of(HOME)]].append(home(at_root=by_name, visibility="hidden"))
    return st.navigation(sections, position="top", expanded=True)


def mark(name: str, title: str) -> str:
    """Style that names the open page beside its menu, or on a phone where the menus would be."""
    menu = _menu_of(name)
    return (
        f':root {{ --open-menu: "{_titles()[menu]}"; --open-page: "{title}"; }}'
        f"[data-testid=stTopNav] > :nth-child({get_args(Menu).index(menu) + 1}) {{"
        " --after-menu: var(--open-page); --menu-tint: rgb(122 111 240 / 0.16); }"
    )


def _menu_of(name: str) -> Menu:
    """A page that is in no menu is a view of the first."""
    return page_named(name).menu or get_args(Menu)[0]


def _titles() -> dict[Menu, str]:
    return {
        "Profile": trp("menu", "Profile"),
        "Debug": trp("menu", "Debug"),
        "Tune": trp("menu", "Tune"),
        "Measure": trp("menu", "Measure"),
        "Learn": trp("menu", "Learn"),
    }
