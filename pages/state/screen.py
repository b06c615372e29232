"""What the page has on screen, which is what Share gives and what the sidebar must not be taken for."""

from dataclasses import dataclass

import streamlit as st

from npuscope.service.request import Request


@dataclass
class Screen:
    request: Request | None = None
    """Of its run, if it has one."""
    title: str = ""
    is_sidebars: bool = False
    follows_sidebar: bool = False
    """Whether the sidebar's controls bear on the page at all."""
    left_out: tuple[str, ...] = ()
    """The page's own files, which no link carries."""


def clear() -> None:
    st.session_state["screen"] = Screen()


def current() -> Screen:
    return st.session_state.setdefault("screen", Screen())
