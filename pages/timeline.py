"""Timeline: when every pipe of every core works and waits, and which lines the time goes to."""

import streamlit as st

from npuscope.charts.theme import format_count, format_time
from pages.widgets import TERMS, Figure, Page, current_run, figure_row, headline, main, section, selection

PAGE = Page("Timeline", ":material/view_timeline:", order=10)


def show() -> None:
    run = current_run()
    picked = selection.current(run)
    headline(str(run.verdict))
    figure_row(
        Figure("Predicted time", format_time(run.time_us), TERMS["time"]),
        Figure("Instructions", format_count(len(run.trace)), TERMS["instruction"]),
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        section("Cores", TERMS["core"])
        selection.chips(picked)
    st.dataframe(run.cores)


if __name__ == "__main__":
    main()
