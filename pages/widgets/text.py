"""Text on a page: users' words kept from Markdown, the page's answer, its figures and its headings."""

import re
from typing import NamedTuple

import streamlit as st

_MARKUP = re.compile(r"[\\`*_\[\]<>$~#|&]|:(?=\S)|^[-+](?=\s)")
_LIST_NUMBER = re.compile(r"^(\d+)([.)](?:\s|$))")
_GUESSED = re.compile(
    r"(?<=:)(?=//|[\w+/-]{1,80}:)"  # An address, an emoji or an icon.
    r"|(?<=www)(?=\.)|(?<=\S)(?=@)"  # An address.
    r"|(?<=[-<>~])(?=[-=>](?:[->]|\s|$))",  # An arrow, a dash or a rule.
    re.IGNORECASE,
)
"""Streamlit looks for these after it has read the backslashes, so only an invisible character stops it."""
_WORD_JOINER = "\u2060"


def plain(text: object) -> str:
    """Text that Streamlit's Markdown shows as it is. Use it on whatever a user may have written."""
    line = " ".join(filter(None, map(str.strip, str(text).splitlines())))
    escaped = _MARKUP.sub(r"\\\g<0>", _GUESSED.sub(_WORD_JOINER, line))
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)


class Figure(NamedTuple):
    """One figure of a row. `help` is its one-line tooltip, usually a `term`."""

    label: str
    value: str
    help: str


def headline(sentence: str) -> None:
    st.header(plain(sentence), anchor=False)


def figure_row(*figures: Figure) -> None:
    with st.container(horizontal=True, horizontal_alignment="distribute", key=f"figures-{figures[0].label}"):
        for figure in figures:
            st.metric(figure.label, plain(figure.value), help=figure.help, width="content")


def section(title: str, help: str | None = None) -> None:
    """The heading of a chart or a table."""
    st.subheader(plain(title), anchor=False, help=help, width="content")
