"""What a page shows that needs a finished run and has none."""

import streamlit as st

from pages.state.addresses import go_to
from pages.widgets.text import headline


def show_stopped(sentence: str) -> None:
    headline(sentence)
    if st.button("See what went wrong", key="to-checks", icon=":material/fact_check:", type="primary"):
        go_to("checks")
