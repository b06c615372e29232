"""What every page opens with: its answer in one sentence, and a row of figures."""

from typing import NamedTuple

import streamlit as st

from pages.state.language import tooltip
from pages.widgets.markup import plain as plain


class Figure(NamedTuple):
    """One figure of a row. `help` is its one-line tooltip, usually from TERMS."""

    label: str
    value: str
    help: str


def headline(sentence: str) -> None:
    st.header(plain(sentence), anchor=False)


def figure_row(*figures: Figure) -> None:
    with st.container(horizontal=True, horizontal_alignment="distribute", key=f"figures-{figures[0].label}"):
        for figure in figures:
            st.metric(figure.label, plain(figure.value), help=tooltip(figure.help), width="content")


def section(title: str, help: str | None = None) -> None:
    """The heading of a chart or a table."""
    st.subheader(plain(title), anchor=False, help=tooltip(help), width="content")
