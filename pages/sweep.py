"""Sweep: the launch at many settings, as lines or a heatmap, and a tuner that looks for the fastest."""

import streamlit as st

from pages.shell.navigation import Page, main
from pages.state import settings
from pages.views.sweep.grid import show_sweep
from pages.views.sweep.search import recipe_of
from pages.views.sweep.tuning import show_tuning
from pages.widgets.current import current_run

PAGE = Page("Sweep", ":material/ssid_chart:", order=16)


def show() -> None:
    run = current_run()
    recipe = recipe_of(run)
    top = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        mode = settings.choice(
            "sweep.mode",
            "Mode",
            ("Sweep", "Tune"),
            "Sweep",
            st.segmented_control,
            required=True,
            label_visibility="collapsed",
        )
        controls = st.container(horizontal=True, vertical_alignment="bottom")
    (show_sweep if mode == "Sweep" else show_tuning)(run, recipe, top, controls)


if __name__ == "__main__":
    main()
