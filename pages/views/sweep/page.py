"""The Sweep page."""

import streamlit as st

from npuscope.support.translation import tr
from pages.state import settings
from pages.views.sweep.grid import show_sweep
from pages.views.sweep.search import recipe_of
from pages.views.sweep.tuning import show_tuning
from pages.widgets.current import current_run


def show() -> None:
    run = current_run()
    recipe = recipe_of(run)
    top = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        modes = {"Sweep": tr("Sweep"), "Tune": tr("Tune")}
        mode = settings.switch("sweep.mode", tr("Mode"), modes, "Sweep")
        controls = st.container(horizontal=True, vertical_alignment="bottom", key="sweep-controls")
    (show_sweep if mode == "Sweep" else show_tuning)(run, recipe, top, controls)
