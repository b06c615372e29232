"""The Timeline page."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from npuscope.analysis.tables import lines_of
from npuscope.analysis.wording import counted
from npuscope.charts.critical import path_overlay
from npuscope.charts.gantt import core_in_focus, gantt
from npuscope.charts.selection import Selection
from npuscope.run import Run
from pages.state import language, selection, settings
from pages.state.addresses import go_to
from pages.views.timeline.core_tables import core_table, tile_table
from pages.widgets.chart import Click, chart
from pages.widgets.current import current_run, recall
from pages.widgets.listing import listing
from pages.widgets.run_figures import run_figures
from pages.widgets.terms import term
from pages.widgets.text import figure_row, headline, section
from pages.widgets.toolbar import toolbar

_FIGURES = (
    *("Predicted time", "Estimated", "Instructions", "DMA in", "DMA out", "Bandwidth"),
    *("Repeats", "Mask use", "Atomic wait", "Output"),
)
_TOUR = {"en": "New to NPUs? Take the tour", "zh": "初次接触 NPU？从这里入门"}


def show() -> None:
    run = current_run()
    picked = selection.current(run)
    with st.container(horizontal=True, horizontal_alignment="distribute", key="answer"):
        before_stop = f"The kernel issued {counted(len(run.trace), 'instruction')} before it stopped"
        headline(str(run.verdict) if run.finished else before_stop)
        _tour_button()
    figure_row(*run_figures(run, *_FIGURES))
    with st.container(horizontal=True, vertical_alignment="center"):
        shows_path = settings.toggle("critical", "Critical path", help=term("critical path"))
        hint = "Drag to zoom, double-click to reset. Click a core or an instruction to pick it."
        toolbar(run, picked, hint, beside=partial(_step_button, run, picked))
    figure = gantt(run, picked)
    if shows_path:
        figure.add_traces(path_overlay(run, picked))
    chart(
        figure,
        "gantt",
        zooms_time=True,
        on_click=partial(_pick, recall(run)),
        alt="Gantt chart of every core and pipe",
    )

    core = core_in_focus(run, picked)
    section(
        f"Time on each line, {_scope(run, picked)}",
        "Busy time, coloured by pipe; grey is waiting. Click a line to pick it.",
    )
    listing(run, _lines(run, picked), picked, run.trace.cores if picked.core is None else 1, 420)
    section("Cores (times in µs)", term("core"))
    core_table(run, picked)
    section(f"Tiles of core {core} (times in µs)", term("tile"))
    tile_table(run, core, picked)


def _tour_button() -> None:
    """Newcomers arrive with no settings, and see it until they change one."""
    if settings.query() in ("", "lang=en", "lang=zh") and st.button(
        _TOUR[language.current()], key="tour", icon=":material/school:", type="primary"
    ):
        go_to("learn")


def _pick(run: Callable[[], Run], click: Click) -> None:
    if click.meta == "core":
        selection.pick_core(int(click.customdata[0]))
    elif click.meta == "instruction":
        row = int(click.customdata)
        site = run().trace.site_of(row)
        selection.pick_line(site.file, site.line)
        st.session_state["clicked row"] = row


def _step_button(run: Run, picked: Selection) -> None:
    """The stepper opens on the instruction that was clicked, or else on a telling one of the picked line."""
    if picked.line is None:
        return
    if st.button("Open in the stepper", key="chip-step", icon=":material/step:", type="primary"):
        row = st.session_state.get("clicked row", len(run.trace))
        settings.update(at_row=row if _is_picked(run, row, picked) else None)
        go_to("step")


def _is_picked(run: Run, row: int, picked: Selection) -> bool:
    if row >= len(run.trace):
        return False
    site = run.trace.site_of(row)
    is_on_line = (site.file, site.line) == (picked.file, picked.line)
    return is_on_line and picked.core in (None, run.trace.core_of(row))


def _scope(run: Run, picked: Selection) -> str:
    if picked.core is None:
        return "mean of all cores" if run.trace.cores > 1 else "core 0"
    return f"core {picked.core}" if picked.tile is None else f"tile {picked.tile} of core {picked.core}"


def _lines(run: Run, picked: Selection) -> pd.DataFrame:
    if picked.core is None:
        return run.lines
    rows = None if picked.tile is None else run.tile_map.rows(run.trace, picked.core, picked.tile)
    return lines_of(run, picked.core, rows)
